"""Tells a file that has the runtime, and gives a link the libraries that the runtime needs."""

from __future__ import annotations

import mmap
from collections.abc import Iterator
from pathlib import Path

from faultline_cuda.run.folder import VARIABLE
from faultline_cuda.toolchain.command_line import COMPILE_ONLY, CommandLine


def has_checked_code(file: Path) -> bool:
    """The runtime reads this variable, whose name stays in a file even when that is stripped."""
    if not file.is_file():
        return False
    try:
        with file.open("rb") as data, mmap.mmap(data.fileno(), 0, prot=mmap.PROT_READ) as text:
            return text.find(VARIABLE.encode() + b"\0") >= 0
    except (OSError, ValueError):  # An empty file cannot be mapped.
        return False


def _values_of(command: CommandLine, option: str) -> list[str]:
    """Those of `-l m`, and of `-lm`."""
    given = (each for each in command.arguments if each.name.startswith(option))
    return ["".join(each.words).removeprefix(option) for each in given]


def _objects_and_archives(command: CommandLine) -> Iterator[Path]:
    yield from (Path(each) for each in command.inputs() if ".so" not in Path(each).suffixes)
    for name in _values_of(command, "-l"):
        file = name[1:] if name.startswith(":") else f"lib{name}.a"
        yield from (Path(folder, file) for folder in _values_of(command, "-L"))


def runtime_libraries(command: CommandLine) -> list[str]:
    """Empty unless a host compiler is linking checked code. nvcc names these by itself."""
    if command.is_nvcc or command.has(*COMPILE_ONLY, "-r", "-E", "-S", "-nostdlib"):
        return []
    if not any(map(has_checked_code, _objects_and_archives(command))):
        return []
    cpp = [] if "++" in Path(command.program).name else ["-lstdc++", "-lm"]
    return ["-Wl,--push-state,--as-needed", *cpp, "-ldl", "-lpthread", "-Wl,--pop-state"]
