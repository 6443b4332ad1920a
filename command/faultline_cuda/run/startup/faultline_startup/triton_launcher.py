"""Tells the runtime of each launch's tensors and line, and then calls Triton's own launcher."""

from __future__ import annotations

import functools
import sys
from array import array
from collections.abc import Sequence
from types import CodeType, FrameType
from typing import Any

from .launch_sites import is_launching_file, launching_frame, site_of
from .run_folder import post_event
from .triton_parameters import Parameter
from .triton_runtime import Runtime

MOST_SITES = 256  # Of one kernel. A program that generates code can make more without end.


@functools.lru_cache(maxsize=None)
def _type_of(runtime: Runtime, dtype: object) -> int:
    return runtime.kept(f"T = {str(dtype).rpartition('.')[2]}")


class CheckedLauncher:
    def __init__(
        self, launcher: Any, runtime: Runtime, name: str, function: int, known: Sequence[Parameter]
    ) -> None:
        self._launcher, self._runtime, self._name = launcher, runtime, name
        self._function = function
        self._tensors = [(n, each.tensor_path) for n, each in enumerate(known) if each.tensor_path]
        # An entry holds its code, so that no other can get the same id.
        self._sites: dict[tuple[int, int], tuple[CodeType, tuple[int, ...], bool]] = {}

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "_launcher"), name)

    def __call__(self, *arguments: Any) -> object:
        packed = self._pack(sys._getframe(1), arguments)
        exchange_launch = self._runtime.exchange_launch
        outer = exchange_launch(packed)  # One of Triton's launch hooks may launch a kernel too.
        try:
            result = self._launcher(*arguments)
        finally:
            was_missed = exchange_launch(outer) is not None
        if was_missed and min(arguments[:3]) > 0:  # Triton launches no empty grid.
            post_event("kernel_with_gap", self._name, "Triton launched it past Faultline's hook")
        return result

    def _pack(self, caller: FrameType, arguments: Sequence[Any]) -> bytes:
        """A packed_launch: see native/triton/launches.hpp."""
        frame, is_autotuning = launching_frame(caller)
        key = id(frame.f_code), frame.f_lasti
        _, site, is_generated = self._sites.get(key) or self._add_site(key, frame, caller)
        # Inductor's kernels may read a tensor's storage as another view of it.
        words = array("q", (self._function, *site, is_autotuning, is_generated, 0))
        count_position = len(words) - 1
        for parameter, path in self._tensors:
            try:
                words += self._packed_tensor(parameter, arguments, path)
            except Exception:  # Triton takes a number, or anything with a data_ptr.
                continue
            words[count_position] += 1
        return words.tobytes()

    def _packed_tensor(self, parameter: int, arguments: Any, path: Sequence[int]) -> array[int]:
        tensor = arguments
        for index in path:
            tensor = tensor[index]
        if not hasattr(tensor, "untyped_storage"):
            tensor = tensor.base  # Of a descriptor, or of triton.reinterpret.
        storage, sizes, strides = tensor.untyped_storage(), tensor.size(), tensor.stride()
        if len(sizes) != len(strides):
            raise TypeError("it is not laid out as a tensor is")
        type_and_size = _type_of(self._runtime, tensor.dtype), tensor.element_size()
        place = tensor.data_ptr() - storage.data_ptr(), storage.nbytes()
        return array("q", (parameter, *type_and_size, *place, len(sizes), *sizes, *strides))

    def _add_site(
        self, key: tuple[int, int], frame: FrameType, caller: FrameType
    ) -> tuple[CodeType, tuple[int, ...], bool]:
        if not is_launching_file(caller.f_code.co_filename):
            post_event("launcher_called", self._name)
        if len(self._sites) == MOST_SITES:
            self._sites.clear()
        site, kept = site_of(frame), self._runtime.kept
        words = kept(site.file), site.line, kept(site.model_line)
        entry = self._sites[key] = frame.f_code, words, site.is_generated
        return entry
