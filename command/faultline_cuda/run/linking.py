"""Tells a file that has the runtime, and gives a link the libraries that the runtime needs."""

from __future__ import annotations

import mmap
import os
import re
from collections.abc import Iterator
from pathlib import Path

from faultline_cuda.run.folder import VARIABLE
from faultline_cuda.toolchain.command_line import COMPILE_ONLY, CommandLine

MARKS = (VARIABLE.encode() + b"\0", b"faultline_runtime_cudaMalloc\0")


def has_checked_code(file: Path) -> bool:
    """A stripped program still has the name of a variable that the runtime reads, and a thin
    archive has only its members' symbols."""
    if not file.is_file():
        return False
    try:
        with file.open("rb") as data, mmap.mmap(data.fileno(), 0, prot=mmap.PROT_READ) as text:
            return any(text.find(mark) >= 0 for mark in MARKS)
    except (OSError, ValueError):  # An empty file cannot be mapped.
        return False


def _objects_and_archives(command: CommandLine) -> Iterator[Path]:
    """Any word may name one, also among those that go straight to the linker."""
    line = "\0".join(command.words()[1:])
    words = re.sub(r"(^|[\0,])(-[lL])[\0,]", r"\1\2", line).replace(",", "\0").split("\0")
    folders = [word[2:] for word in words if word.startswith("-L")]
    folders += os.environ.get("LIBRARY_PATH", "").split(":")
    for word in [*words, *command.inputs()]:
        if word.startswith("-l"):
            file = word[3:] if word.startswith("-l:") else f"lib{word[2:]}.a"
            yield from (Path(folder, file) for folder in folders)
        elif word.endswith((".o", ".a", ".obj", ".lo")):
            yield Path(word)


def runtime_libraries(command: CommandLine) -> list[str]:
    """Empty unless a host compiler is linking checked code. nvcc names these by itself."""
    if command.is_nvcc or command.has(*COMPILE_ONLY, "-r", "-E", "-S", "-nostdlib"):
        return []
    if not any(map(has_checked_code, _objects_and_archives(command))):
        return []
    cpp = [] if "++" in Path(command.program).name else ["-lstdc++", "-lm"]
    if command.has("-nodefaultlibs"):
        cpp = ["-lstdc++", "-lm", "-lgcc_s"]
    return ["-Wl,--push-state,--as-needed", *cpp, "-ldl", "-lpthread", "-Wl,--pop-state"]
