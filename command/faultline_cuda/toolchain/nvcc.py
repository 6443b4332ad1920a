"""The nvcc command with which `check` and `port` compile a user's file."""

from __future__ import annotations

import os
import re
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from faultline_cuda.errors import CommandError
from faultline_cuda.paths import include_folder
from faultline_cuda.toolchain.command_line import MAKES_DEVICE_CODE_ALONE, CommandLine
from faultline_cuda.toolchain.steps import run_compiler

DEFAULT_TARGET = "90"
TARGET_OPTIONS = (
    *("-arch", "-code", "-gencode"),
    *("--gpu-architecture", "--gpu-code", "--generate-code"),
)


def find_nvcc() -> str | None:
    homes = [os.environ.get("CUDA_HOME"), os.environ.get("CUDA_PATH"), "/usr/local/cuda"]
    candidates = [os.environ.get("CUDACXX"), "nvcc", *(f"{h}/bin/nvcc" for h in homes if h)]
    return next(filter(None, map(shutil.which, filter(None, candidates))), None)


def source_files(names: Sequence[str]) -> list[Path]:
    for name in names:
        if not Path(name).is_file():
            found = "is a folder" if Path(name).is_dir() else "does not exist"
            raise CommandError(f"{name} {found}. Name CUDA sources or headers, and flags after --.")
    return list(dict.fromkeys(Path(name).resolve() for name in names))


@dataclass(frozen=True)
class Nvcc:
    """nvcc with the user's flags, but with no input or output, and only their newest target."""

    command: CommandLine
    target: str

    @staticmethod
    def with_flags(flags: Sequence[str]) -> Nvcc:
        program = find_nvcc()
        if program is None:
            raise CommandError("nvcc was not found. Put the CUDA toolkit's bin folder on PATH.")
        given = CommandLine.read(program, flags).for_one_file()
        named = " ".join(each.value for each in given.arguments if each.name in TARGET_OPTIONS)
        targets = re.findall(r"(?:sm|compute)_(\d+[af]?)", named) or [DEFAULT_TARGET]
        target = max(targets, key=lambda name: (int(name.rstrip("af")), name))
        modes = [a.name for a in given.arguments if MAKES_DEVICE_CODE_ALONE.fullmatch(a.name)]
        kept = given.without(*TARGET_OPTIONS, *modes, "-x", "-dc", "-dw", "-DFAULTLINE_CHECKED")
        if re.fullmatch(r"(c\+\+(03|11|14))?", kept.value("-std")):
            kept = CommandLine.read(program, [*kept.without("-std").words()[1:], "-std=c++17"])
        added = ["-x", "cu", f"-arch=sm_{target}", f"-I{include_folder()}"]
        added.append("-DFAULTLINE_SEPARATE_RUNTIME=1")  # Nothing is linked, so skip the runtime.
        if given.has("-dc", "-dw"):
            added.append("-rdc=true")
        words = kept.without("-DFAULTLINE_SEPARATE_RUNTIME").words()[1:]
        return Nvcc(CommandLine.read(program, [*words, *added]), target)

    def run(self, *words: str | Path) -> None:
        run_compiler([*self.command.words(), *words], os.environ)


def does_not_compile(name: str, output: str) -> CommandError:
    """The error for a file that does not compile even unedited and without checks."""
    first_lines = "\n".join(output.strip().splitlines()[:12])
    return CommandError(
        f"{name} does not compile as it is. Give its nvcc flags, such as -I, after --.\n"
        + first_lines
    )
