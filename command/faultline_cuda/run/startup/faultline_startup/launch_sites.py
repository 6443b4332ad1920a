"""Finds the line of the program that is launching a Triton kernel."""

from __future__ import annotations

import functools
import re
import struct
import sys
from types import CodeType, FrameType

from . import inductor
from .run_folder import post_event
from .triton_runtime import Runtime

LAUNCHERS_CALLER = 2  # How far it is above SiteFinder.find.
MOST_SITES = 256  # Of one kernel. A program that generates code can make more without end.
# The files of Triton's and Inductor's own launching code, some of which they generate.
LAUNCHING_FILES = re.compile(
    r"/triton/(runtime/|compiler/|testing\.py)|/torch/_inductor/|/faultline_startup/|^<string>$"
)


@functools.lru_cache(maxsize=None)
def is_launching_file(file: str) -> bool:
    return LAUNCHING_FILES.search(file) is not None


def _launching_frame(frame: FrameType) -> tuple[FrameType, int, bool]:
    """The program's own frame, how far above this one it is, and whether an autotuner is timing.

    Both autotuners time a function named kernel_call, with a timer that may be the program's. A
    library's own autotuner or heuristic is a method named run, which Triton calls."""
    steps, is_autotuning, is_in_timer = 0, False, False
    while (caller := frame.f_back) is not None:
        code = frame.f_code
        if is_launching_file(code.co_filename):
            if code.co_name == "kernel_call":
                is_autotuning = is_in_timer = True
            elif is_in_timer and code.co_name in ("_bench", "bench"):
                is_in_timer = False
        elif not is_in_timer and not (
            code.co_name == "run" and is_launching_file(caller.f_code.co_filename)
        ):
            break
        frame, steps = caller, steps + 1
    return frame, steps, is_autotuning


class SiteFinder:
    """The sites of one kernel. Each is a packed_launch: see native/triton/launches.hpp."""

    def __init__(self, runtime: Runtime, kernel_name: str, function: int) -> None:
        self._runtime, self._kernel_name, self._function = runtime, kernel_name, function
        # By a frame's depth, code and position. An entry holds the code, to keep its id unique.
        self._sites: dict[tuple[int, int, int], tuple[bytes, CodeType]] = {}
        self._last_depth = LAUNCHERS_CALLER

    def find(self) -> bytes:
        """The launcher calls this. Each frame is slow to get, so it tries the last depth first."""
        depth = self._last_depth
        try:
            frame = sys._getframe(depth)
            return self._sites[depth, id(frame.f_code), frame.f_lasti][0]
        except (KeyError, ValueError):
            caller = sys._getframe(LAUNCHERS_CALLER)
        frame, steps, is_autotuning = _launching_frame(caller)
        self._last_depth = depth = LAUNCHERS_CALLER + steps
        key = depth, id(frame.f_code), frame.f_lasti
        if known := self._sites.get(key):
            return known[0]
        if not is_launching_file(caller.f_code.co_filename):
            post_event("launcher_called", self._kernel_name)
        if len(self._sites) >= MOST_SITES:
            self._sites.clear()
        site = self._site_of(frame.f_code.co_filename, frame.f_lineno, is_autotuning)
        self._sites[key] = site, frame.f_code
        return site

    def _site_of(self, file: str, line: int, is_autotuning: bool) -> bytes:
        is_generated, kept = inductor.is_generated(file), self._runtime.kept
        model_line = inductor.model_line_of(file, line) if is_generated else ""
        # Inductor's kernels may read a tensor's storage as another view of it.
        may_reach_storage = is_generated
        place = kept(file), line, kept(model_line)
        return struct.pack("6q", self._function, *place, is_autotuning, may_reach_storage)
