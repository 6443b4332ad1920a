"""Finds the line of the program that is launching a Triton kernel."""

from __future__ import annotations

import functools
import re
from types import FrameType
from typing import NamedTuple

from . import inductor

# The files of Triton's and Inductor's own launching code, some of which they generate.
LAUNCHING_FILES = re.compile(
    r"/triton/(runtime/|compiler/|testing\.py)|/torch/_inductor/|/faultline_startup/|^<string>$"
)


class Site(NamedTuple):
    file: str
    line: int
    model_line: str
    is_generated: bool


@functools.lru_cache(maxsize=None)
def is_launching_file(file: str) -> bool:
    return LAUNCHING_FILES.search(file) is not None


def launching_frame(frame: FrameType) -> tuple[FrameType, bool]:
    """The program's own frame, at or above this one, and whether an autotuner is timing a launch.

    Both autotuners time a function named kernel_call, with a timer that may be the program's. A
    library's own autotuner or heuristic is a method named run, which Triton calls."""
    is_autotuning = is_in_timer = False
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
        frame = caller
    return frame, is_autotuning


def site_of(frame: FrameType) -> Site:
    file, line = frame.f_code.co_filename, frame.f_lineno
    if not inductor.is_generated(file):
        return Site(file, line, "", is_generated=False)
    return Site(file, line, inductor.model_line_of(file, line), is_generated=True)
