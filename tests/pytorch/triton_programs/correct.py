"""Launches that must raise no alarm. The host's result is the reference."""

import kernels
import torch
import triton
import triton.language as tl
from common import VERSION, numbers, run_cases, zeros


def copied(source, count, step, shift=0):
    target = zeros(count)
    kernels.copy[(1,)](source, target, count, step, shift)
    return target.cpu()


def case_masked_lanes():
    for count in (1, 100, 128):
        assert torch.equal(copied(numbers(count), count, 1), numbers(count).cpu())
    wide, target = numbers(48), zeros(48)
    kernels.copy_vectors[(1,)](wide, target, 48)
    assert torch.equal(target.cpu(), wide.cpu())


def case_views():
    matrix = numbers(10, 20)
    assert torch.equal(copied(matrix[:, 3], 10, 20), matrix.cpu()[:, 3])
    assert torch.equal(copied(matrix.t(), 10, 21), matrix.cpu().diagonal())
    assert torch.equal(copied(matrix[9], 20, -1, shift=19), matrix.cpu()[9].flip(0))
    assert torch.equal(copied(matrix[2, 2], 1, 1), matrix.cpu()[2, 2:3])
    assert torch.equal(copied(matrix[0, :1].expand(50), 50, 0), matrix.cpu()[0, :1].expand(50))


def case_a_view_and_its_whole_at_one_address():
    whole = numbers(100)
    kernels.copy[(1,)](whole, whole[:10], 10, 1, 90)
    assert torch.equal(whole.cpu()[:10], whole.cpu()[90:])


def case_a_gather_that_restrides_its_input():
    matrix = numbers(10, 20)
    assert torch.equal(copied(matrix.as_strided((4, 20), (0, 1)), 20, 1, 180), matrix.cpu()[9])


def case_empty_tensors_and_grids():
    assert copied(zeros(0, 4), 0, 1).numel() == 0
    assert copied(numbers(8)[8:], 0, 1).numel() == 0
    kernels.copy[(0,)](zeros(1), zeros(1), 100, 1, 0)


def case_pinned_and_reinterpreted_memory():
    source = numbers(30).cpu()
    assert torch.equal(copied(source.pin_memory(), 30, 1), source)
    bits = source.view(torch.int32).cuda()
    assert torch.equal(copied(triton.reinterpret(bits, tl.float32), 30, 1), source)


def case_the_pipeliner_loads_ahead():
    left, right = numbers(64, 128, dtype=torch.half), numbers(128, 64, dtype=torch.half)
    out = zeros(64, 64)
    assert "cp.async" in kernels.product[(1,)](left, right, out, 128, 64, num_stages=4).asm["ptx"]
    assert torch.equal(out.cpu(), left.cpu().float() @ right.cpu().float())


def case_pointers_that_change_layout():
    for count, warps in ((512, 4), (64, 1)):
        values, sums = numbers(count), zeros(count)
        places = torch.arange(count, dtype=torch.int32).flip(0).cuda()
        kernels.scatter[(1,)](values, places, sums, count, count, num_warps=warps)
        assert torch.equal(sums.cpu(), values.cpu().flip(0))


def case_choices_and_casts():
    first, second, out = numbers(17), numbers(16), zeros(16)
    for which, chosen in ((2, first), (3, second)):
        kernels.choose[(1,)](first, second, out, which)
        assert torch.equal(out.cpu(), chosen.cpu()[:16] + first.cpu()[1:])


def case_programs_that_wait_for_each_other():
    values, total = numbers(3, 16), zeros(16)
    kernels.add_under_a_lock[(3,)](torch.zeros(1, dtype=torch.int32).cuda(), total, values)
    assert torch.equal(total.cpu(), values.cpu().sum(0))


def case_helpers():
    values, out = numbers(16), zeros(16)
    kernels.with_helpers[(1,)](values, values, out)
    assert torch.equal(out.cpu(), values.cpu() + values.cpu()[15])


def case_a_compiled_kernel_is_launched_directly():
    source, target = numbers(100), zeros(100)
    kernel = kernels.copy[(1,)](zeros(100), target, 100, 0, 0)
    kernel[(1, 1, 1)](source, target, 100, 0, 7)
    assert torch.equal(target.cpu(), source.cpu()[7].expand(100))


if VERSION < (3, 9):  # It removed them.

    def case_block_pointers():
        tiled, out = numbers(15, 16), zeros(15, 16)
        kernels.by_blocks[(1,)](tiled, out, 15, True)
        assert torch.equal(out.cpu(), tiled.cpu())


if VERSION >= (3, 3):

    def case_tuples():
        source, target = numbers(16), zeros(16)
        kernels.scale_pair[(1,)]((source, target), 2.0)
        assert torch.equal(target.cpu(), 2 * source.cpu())


run_cases(globals())
