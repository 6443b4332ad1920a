"""A copy of the user's tree in which some files differ. All the others are links."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from faultline_cuda.toolchain.command_line import Argument, CommandLine
from faultline_cuda.toolchain.nvcc import Nvcc

FOLDER_OPTIONS = ("-I", "--include-path", "-isystem", "--system-include")


def folders_in(argument: Argument) -> list[str]:
    """The folders that an option adds to the include path."""
    if argument.name in FOLDER_OPTIONS:
        return argument.value.split(",")
    return argument.words[0][2:].split(",") if re.match(r"-I.", argument.name) else []


def include_folders(nvcc: Nvcc) -> list[Path]:
    """The user's include folders. Those given by -isystem belong to libraries."""
    ordinary = (each for each in nvcc.command.arguments if "system" not in each.name[:9])
    return [Path(folder).resolve() for each in ordinary for folder in folders_in(each)]


class Mirror:
    def __init__(self, root: Path, files: Iterable[Path], texts: Mapping[Path, str]) -> None:
        """`texts` has the edited files. `files` has every file that may include one of them."""
        self.root = root.resolve()
        self._folders = {folder for file in files for folder in file.parents}
        for folder in sorted(self._folders):
            self.path_of(folder).mkdir(exist_ok=True)
        for folder in self._folders:
            for entry in _entries(folder):
                if entry in texts:
                    self.path_of(entry).write_bytes(texts[entry].encode("latin-1"))
                elif entry not in self._folders and not self.root.is_relative_to(entry):
                    self.path_of(entry).symlink_to(entry)

    def path_of(self, path: Path) -> Path:
        return self.root / path.relative_to(path.anchor)

    def original(self, file: str) -> str:
        return file.removeprefix(str(self.root))

    def with_its_headers(self, nvcc: Nvcc) -> Nvcc:
        """The same command, with its include folders pointing into the mirror."""
        words: list[str] = []
        for argument in nvcc.command.arguments:
            folders = [Path(folder).resolve() for folder in folders_in(argument)]
            option = "-isystem" if "system" in argument.name[:9] else "-I"
            mirrored = [self.path_of(each) if each in self._folders else each for each in folders]
            words += [word for each in mirrored for word in (option, str(each))] or argument.words
        return replace(nvcc, command=CommandLine.read(nvcc.command.program, words))


def _entries(folder: Path) -> list[Path]:
    try:
        return list(folder.iterdir())
    except PermissionError:  # A folder above the project may be searchable but not listable.
        return []
