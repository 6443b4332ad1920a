"""RWKV's token mixing and token shift as autograd functions, on Faultline's views.

A fault, in either pass, is a RuntimeError whose text is the report.
"""

from __future__ import annotations

from pathlib import Path
from typing import Any, cast

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

torch.ops.load_library(str(next(Path(__file__).parent.glob("_operators*.so"))))
_operators = torch.ops.wkv_torch

CHECKED: bool = _operators.checked()


class _Wkv(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, r: Tensor, k: Tensor, v: Tensor, w: Tensor, u: Tensor) -> Tensor:
        e = -torch.exp(w)
        y = r.new_empty(r.shape)
        _operators.forward(r, k, v, e, u, y)
        ctx.save_for_backward(r, k, v, e, u)
        return y

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, gy: Tensor) -> tuple[Tensor | None, ...]:
        r, k, v, e, u = ctx.saved_tensors
        gr, gk, gv, gw, workspace = (r.new_empty(r.shape) for _ in range(5))
        gu = r.new_empty(r.shape[0], r.shape[2])
        # Autograd may pass any strides: the gradient of a sum is one number, expanded.
        _operators.backward(r, k, v, e, u, gy.contiguous(), gr, gk, gv, gw, gu, workspace)
        return gr, gk, gv, gw, gu.sum(0).view_as(u)


class _Shift(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, by: int) -> Tensor:
        y = x.new_empty(x.shape)
        _operators.shift(x, y, by)
        ctx.by = by
        return y

    @staticmethod
    def backward(ctx: Any, gy: Tensor) -> tuple[Tensor | None, ...]:
        return shift(gy, -ctx.by), None


def wkv(r: Tensor, k: Tensor, v: Tensor, w: Tensor, u: Tensor) -> Tensor:
    """Bidirectional WKV6 of contiguous float32 CUDA tensors.

    u is [heads, 64], and the others are [batch, tokens, heads * 64].
    """
    return cast(Tensor, _Wkv.apply(r, k, v, w, u))  # type: ignore[no-untyped-call]


def shift(x: Tensor, by: int = 1) -> Tensor:
    """Delays a float32 CPU tensor of [batch, tokens, channels] by `by` tokens, with zero fill."""
    return cast(Tensor, _Shift.apply(x, by))  # type: ignore[no-untyped-call]
