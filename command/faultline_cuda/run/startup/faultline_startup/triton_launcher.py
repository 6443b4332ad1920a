"""Tells the runtime of each launch's tensors and line, and then calls Triton's own launcher.

This runs for every launch. native/triton/launches.hpp has the layout of what it packs.
"""

from __future__ import annotations

import struct
import sys
from collections.abc import Callable, Sequence
from typing import Any

from .launch_sites import SiteFinder
from .run_folder import post_event
from .triton_parameters import Parameter
from .triton_runtime import Runtime

NO_MORE_TENSORS = struct.pack("q", -1)
HIGHEST_RANK = 64
_packers = [struct.Struct(f"{6 + 2 * rank}q").pack for rank in range(HIGHEST_RANK + 1)]
_type_texts: dict[object, tuple[int, int]] = {}  # For each dtype, its text and its size.


def _add_type(runtime: Runtime, tensor: Any) -> tuple[int, int]:
    text = runtime.kept(f"T = {str(tensor.dtype).rpartition('.')[2]}")
    return _type_texts.setdefault(tensor.dtype, (text, tensor.element_size()))


def _tensor_in(argument: Any, members: Sequence[int]) -> Any:
    """Raises an error if there is none. Triton also takes a number, or anything with a data_ptr."""
    for index in members:
        argument = argument[index]
    tensor_class = sys.modules["torch"].Tensor
    if not isinstance(argument, tensor_class):
        argument = argument.base  # Of a descriptor, or of triton.reinterpret.
    if not isinstance(argument, tensor_class):
        raise TypeError
    return argument


def checked_launcher(
    launcher: Any, runtime: Runtime, name: str, function: int, parameters: Sequence[Parameter]
) -> Callable[..., object]:
    paths = [(n, each.tensor_path) for n, each in enumerate(parameters) if each.tensor_path]
    pointers = [(parameter, path[0], path[1:]) for parameter, path in paths]
    plain_tensor = getattr(sys.modules.get("torch"), "Tensor", None)
    site_of_caller, exchange_launch = (
        SiteFinder(runtime, name, function).find,
        runtime.exchange_launch,
    )

    def launch(*arguments: Any) -> object:
        packed = site_of_caller()
        for parameter, position, members in pointers:
            try:
                tensor = arguments[position]
                if type(tensor) is not plain_tensor:
                    tensor = _tensor_in(tensor, members)
                sizes, strides = tensor.shape, tensor.stride()
                text, element_size = _type_texts.get(tensor.dtype) or _add_type(runtime, tensor)
                offset, storage_bytes = tensor.storage_offset(), tensor.untyped_storage().nbytes()
                rank = len(strides)
                packed += _packers[rank](
                    rank, text, parameter, element_size, offset, storage_bytes, *sizes, *strides
                )
            except Exception:  # The runtime then looks for the allocation that it points into.
                continue
        packed += NO_MORE_TENSORS
        outer = exchange_launch(packed)  # One of Triton's launch hooks may launch a kernel too.
        try:
            result = launcher(*arguments)
        finally:
            was_missed = exchange_launch(outer) is not None
        if was_missed and min(arguments[:3]) > 0:  # Triton launches no empty grid.
            post_event("kernel_with_gap", name, "Triton launched it past Faultline's hook")
        return result

    launch.__dict__ = getattr(launcher, "__dict__", {})  # Some libraries read its attributes.
    return launch
