import triton
import triton.language as tl


@triton.jit
def double_from_a_table(table, y, BLOCK: tl.constexpr):
    """A pointer that is loaded from memory has no check."""
    i = tl.arange(0, BLOCK)
    x = tl.load(table).to(tl.pointer_type(tl.float32))
    tl.store(y + i, 2 * tl.load(x + i))


@triton.jit
def root(x, y, BLOCK: tl.constexpr):
    i = tl.arange(0, BLOCK)
    tl.store(y + i, tl.sqrt(tl.load(x + i)))
