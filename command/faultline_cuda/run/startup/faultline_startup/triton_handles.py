"""Notices a program that reads a kernel's CUfunction, and so may launch it through the driver."""

from __future__ import annotations

import sys
from dataclasses import dataclass
from typing import Any

from .launch_sites import is_launching_file
from .run_folder import post_event

# Triton reads the handle twice for a launch, and watching slows that. A program takes it soon after
# the first launch, or after the few thousand that an autotuner makes.
MOST_READS = 20_000


@dataclass
class Watch:
    function: int
    kernel_name: str
    reads: int = 0


class WatchedHandle:
    """An attribute of the kernels' class, which Python asks only while a kernel lacks its own."""

    def __init__(self, attribute: str) -> None:
        self._attribute = attribute

    @staticmethod
    def watch(kernel: Any, attribute: str, name: str) -> None:
        kernel.faultline_watch = Watch(getattr(kernel, attribute), name)
        delattr(kernel, attribute)

    def __get__(self, kernel: Any, _class: object) -> object:
        if kernel is None:
            return self
        watch, reader = kernel.faultline_watch, sys._getframe(1)
        if reader.f_code.co_name == "__getattribute__":  # Older releases have their own.
            reader = reader.f_back or reader
        if not is_launching_file(file := reader.f_code.co_filename):
            post_event("handle_taken", watch.kernel_name, f"{file}:{reader.f_lineno}")
        watch.reads += 1
        if watch.reads >= MOST_READS:
            setattr(kernel, self._attribute, watch.function)
        return watch.function
