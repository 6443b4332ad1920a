"""Triton, its autotuner and torch.compile work here. The CPU is the reference."""

import pytest
import torch
import triton
import triton.language as tl
from torch._inductor.utils import run_and_get_code


def numbers(*shape):
    return torch.rand(*shape, generator=torch.Generator().manual_seed(sum(shape)))


@triton.autotune([triton.Config({"BLOCK": size}) for size in (64, 256)], key=["count"])
@triton.jit
def square(out, x, count, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    value = tl.load(x + i, mask=i < count)
    tl.store(out + i, value * value, mask=i < count)


def test_the_autotuner_times_each_configuration_of_a_masked_kernel():
    x = numbers(300)
    out = torch.full((301,), -1.0, device="cuda")
    square[lambda chosen: (triton.cdiv(300, chosen["BLOCK"]),)](out, x.cuda(), 300)
    assert torch.equal(out.cpu(), torch.cat([x * x, torch.tensor([-1.0])]))
    medians = [quantiles[0] for quantiles in square.configs_timings.values()]
    assert [0 < median < float("inf") for median in medians] == [True, True]


@triton.jit
def product(out, left, right, DEPTH: tl.constexpr):
    """A [32, DEPTH] matrix times a [DEPTH, 32] one."""
    side = tl.arange(0, 32)
    total = tl.zeros((32, 32), tl.float32)
    for first in range(0, DEPTH, 32):
        a = tl.load(left + side[:, None] * DEPTH + first + side[None, :])
        b = tl.load(right + (first + side[:, None]) * 32 + side[None, :])
        total = tl.dot(a, b, total)
    tl.store(out + side[:, None] * 32 + side[None, :], total)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float32], ids=str)
def test_a_product_on_tensor_cores(dtype):
    """Small whole numbers are exact in each of these types, and in TF32."""
    left, right = (numbers(32, 96) * 9).floor() - 4, (numbers(32, 97)[:, 1:].t() * 9).floor() - 4
    out = torch.empty(32, 32, device="cuda")
    kernel = product[(1,)](out, left.to("cuda", dtype), right.contiguous().to("cuda", dtype), 96)
    assert "mma.sync" in kernel.asm["ptx"]
    assert torch.equal(out.cpu(), left @ right)


def test_torch_compile_and_its_gradient():
    def loss_and_gradient(function, device):
        x = numbers(8, 40).to(device).requires_grad_()
        loss = function(x)
        return loss, *torch.autograd.grad(loss, x)

    def loss(x):
        return (x.sin().softmax(1) * x).sum()

    found, sources = run_and_get_code(loss_and_gradient, torch.compile(loss), "cuda")
    assert ["@triton.jit" in source for source in sources] == [True, True]
    expected = loss_and_gradient(loss, "cpu")
    torch.testing.assert_close(found, expected, rtol=1e-4, atol=1e-4, check_device=False)
