"""Correct kernels. A comment names each line that a wrong argument can make fault."""

import triton
import triton.language as tl


@triton.jit(do_not_specialize=["shift"])
def copy(source, target, count, step, shift):
    i = tl.arange(0, 128)
    values = tl.load(source + shift + i * step, mask=i < count)  # copy reads
    tl.store(target + i, values, mask=i < count)  # copy writes


@triton.jit
def copy_vectors(wide, target, count):
    i = tl.arange(0, 1024)
    tl.store(target + i, tl.load(wide + i, mask=i < count), mask=i < count)  # vectors


@triton.jit
def product(left, right, out, depth, SIDE: tl.constexpr):
    i = tl.arange(0, SIDE)
    left += i[:, None] * depth + i[None, :]
    right += i[:, None] * SIDE + i[None, :]
    total = tl.zeros((SIDE, SIDE), tl.float32)
    for _ in range(0, depth, SIDE):
        total += tl.dot(tl.load(left), tl.load(right))  # product
        left += SIDE
        right += SIDE * SIDE
    tl.store(out + i[:, None] * SIDE + i[None, :], total)


@triton.jit
def scatter(values, places, sums, count, BLOCK: tl.constexpr):
    """The atomic has another layout than the loads, so its pointers go from thread to thread."""
    i = tl.arange(0, BLOCK)
    targets = sums + tl.load(places + i, mask=i < count)
    tl.atomic_add(targets, tl.load(values + i, mask=i < count), mask=i < count)  # scatter


@triton.jit
def choose(first, second, out, which):
    i = tl.arange(0, 16)
    chosen = first
    if which > 2:
        chosen = second
    cast = (first.to(tl.int64) + 4).to(tl.pointer_type(tl.float32))
    tl.store(out + i, tl.load(chosen + i) + tl.load(cast + i))  # choose


@triton.jit
def through_a_table(table, out):
    i = tl.arange(0, 16)
    listed = tl.load(table).to(tl.pointer_type(tl.float32))
    tl.store(out + i, tl.load(listed + i))  # table


@triton.jit
def by_blocks(tiled, out, rows, CHECKS: tl.constexpr):
    source = tl.make_block_ptr(tiled, (rows, 16), (16, 1), (0, 0), (16, 16), (1, 0))
    tile = tl.load(source, boundary_check=(0,)) if CHECKS else tl.load(source)  # blocks
    target = tl.make_block_ptr(out, (rows, 16), (16, 1), (0, 0), (16, 16), (1, 0))
    tl.store(target, tile, boundary_check=(0,))


@triton.jit
def by_descriptor(unused, described, pair):
    i = tl.arange(0, 16)
    tile = described.load([0, 0])  # descriptor
    tl.store(pair[1] + i[:, None] * 16 + i[None, :], tile * pair[0])  # pair


@triton.jit
def scale_pair(pair, factor):
    i = tl.arange(0, 16)
    tl.store(pair[1] + i, tl.load(pair[0] + i) * factor)  # tuple


@triton.jit
def first_of_each_row(rows, out, step):
    tl.store(out, tl.load(rows + tl.program_id(0) * step))  # rows


@triton.jit
def fill_tiles(tiles, unused, one, columns):
    row, column = tl.program_id(1), tl.program_id(0) * 8 + tl.arange(0, 8)
    tl.store(tiles + row * columns + column, 1.0 * one)  # tiles


@triton.jit
def load_all(pointers):
    return tl.load(pointers)  # helper


@triton.jit(noinline=True)
def load_one(pointer):
    return tl.load(pointer)  # not inlined


@triton.jit
def with_helpers(inlined, called, out):
    i = tl.arange(0, 16)
    values = load_all(inlined + i)  # calls the helper
    tl.store(out + i, values + load_one(called + 15))


@triton.jit
def from_an_address(address, out):
    i = tl.arange(0, 16)
    tl.store(out + i, tl.load(address.to(tl.pointer_type(tl.float32)) + i))


@triton.jit
def with_own_descriptor(source, out):
    described = tl.make_tensor_descriptor(source, [16, 16], [16, 1], [16, 16])  # makes a descriptor
    tl.store(out + tl.arange(0, 16), tl.sum(described.load([0, 0]), 0))


@triton.jit
def add_under_a_lock(lock, total, values):
    i = tl.arange(0, 16)
    while tl.atomic_cas(lock, 0, 1) == 1:
        pass
    tl.store(total + i, tl.load(total + i) + tl.load(values + tl.program_id(0) * 16 + i))
    tl.debug_barrier()
    tl.atomic_xchg(lock, 0)


@triton.jit(do_not_specialize=["start"])
def copy_from_a_multiple_of_four(promised, target, start):
    i = tl.arange(0, 512)
    tl.store(target + i, tl.load(promised + tl.multiple_of(start + i, 4)))  # promise


@triton.jit
def product_from(MATMUL: tl.constexpr, start, left, right, out, rows, columns, depth):
    MATMUL(left + 16 * tl.load(start), right, out, rows, columns, depth, 128, 32)
