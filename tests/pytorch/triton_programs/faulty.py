"""Launches with one wrong argument each. No two fault at the same line and tensor."""

from concurrent.futures import ThreadPoolExecutor

import kernels
import torch
import triton
import triton.language as tl
from common import VERSION, autotune, numbers, run_cases, zeros


def case_write():
    whole = zeros(128)
    kernels.copy[(1,)](torch.ones(101).cuda(), whole[:100], 101, 1, 0)  # launches the write
    assert whole.cpu().sum() == 100


def case_coordinates():
    kernels.fill_tiles[(2, 4)](zeros(3, 16), None, 1, 16)


def case_vector():
    kernels.copy_vectors[(1,)](numbers(46, dtype=torch.half), zeros(48), 48)


def case_pipelined():
    left, right = numbers(64, 128, dtype=torch.half), numbers(127, 64, dtype=torch.half)
    out = zeros(64, 64)
    kernels.product[(1,)](left, right, out, 128, 64, num_stages=4)
    assert torch.equal(out.cpu(), left.cpu()[:, :127].float() @ right.cpu().float())


def scatter(count, warps):
    places = torch.arange(count, dtype=torch.int32).cuda()
    kernels.scatter[(1,)](numbers(count), places, zeros(count - 1), count, count, num_warps=warps)


def case_through_shared_memory():
    scatter(512, 4)


def through_shuffles():
    scatter(64, 1)


def case_choice():
    kernels.choose[(1,)](numbers(17), numbers(15), zeros(16), 3)


def case_helpers():
    kernels.with_helpers[(1,)](numbers(15), numbers(14), zeros(16))


def case_broken_promise():
    kernels.copy_from_a_multiple_of_four[(1,)](numbers(520), zeros(512), 2)


def case_wrapped_offset():
    kernels.first_of_each_row[(2,)](zeros(4), zeros(1), -(2**31) + 16)


def before_a_view():
    kernels.copy[(1,)](numbers(10, 20)[1], zeros(10), 10, 1, -1)


def empty_tensor():
    kernels.copy[(1,)](zeros(0, 4), zeros(1), 1, 1, 0)


def first_launch_on_threads():
    """The kernel is compiled and not loaded, so all the threads ask for it to be."""

    def overrun(whole):
        kernels.copy[(1,)](source, whole[:100], 101, 1, 0)
        return whole.cpu().sum()

    source = torch.ones(101).cuda()
    kernels.copy.warmup(source, source, 101, 1, 0, grid=(1,))
    # Old launchers fail, with checks or without, on a thread that has no context and loads nothing.
    is_old = triton.__version__.startswith(("2.", "3.0.", "3.1."))
    with ThreadPoolExecutor(8, initializer=torch.cuda.synchronize if is_old else None) as pool:
        assert list(pool.map(overrun, [zeros(128) for _ in range(64)])) == [100] * 64


@autotune([triton.Config({"BLOCK": size}) for size in (16, 64, 32)], key=[])
@triton.heuristics({"UNUSED": lambda _: True})
@triton.jit
def clear(tuned, BLOCK: tl.constexpr, UNUSED: tl.constexpr):
    tl.store(tuned + tl.arange(0, BLOCK), 0.0)  # clear


def case_autotuner():
    clear[(1,)](zeros(63))  # launches the autotuner


if VERSION < (3, 9):

    def case_block_pointer():
        kernels.by_blocks[(1,)](numbers(15, 16), zeros(15, 16), 15, False)


if VERSION >= (3, 3):

    def case_tuple():
        kernels.scale_pair[(1,)]((numbers(16), zeros(15)), 2.0)


def descriptor():
    from triton.tools.tensor_descriptor import TensorDescriptor

    described = TensorDescriptor(numbers(15, 16), [16, 16], [16, 1], [16, 16])
    kernels.by_descriptor[(1,)](None, described, (2, zeros(15, 16)))


run_cases(globals())
