"""Edits to the text of one file, and the file that they give."""

from __future__ import annotations

import difflib
import re
from collections.abc import Iterable
from typing import NamedTuple

from faultline_cuda.frontend.lexemes import WrittenFile

# The order of the edits that are at one position.
AFTER, NEW_LINES, BEFORE, REPLACE = range(4)


class WrittenEdit(NamedTuple):
    start: int
    side: int
    order: int
    end: int
    text: str


class EditedFile:
    def __init__(self, file: WrittenFile, edits: Iterable[WrittenEdit]) -> None:
        self.file, self._edits = file, sorted(edits)
        self._newline = "\r\n" if file.text.partition("\n")[0].endswith("\r") else "\n"

    def text(self, keeps_lines: bool = False) -> str:
        """The edited file. With `keeps_lines`, all code keeps its original __LINE__."""
        old, pieces, copied = self.file.text, [], 0
        for edit in self._edits:
            text = edit.text.replace("\n", self._newline)
            if keeps_lines and edit.side == NEW_LINES:
                text += f"#line {old.count(chr(10), 0, edit.start) + 1}\n"
            elif keeps_lines:
                text = edit.text.replace("\n", " ") + "\n" * old.count("\n", edit.start, edit.end)
            pieces += [old[copied : edit.start], text]
            copied = max(copied, edit.end)
        return "".join(pieces) + old[copied:]

    def new_position(self, old_position: int) -> int:
        """Where the text at an old position now starts, including what was inserted before it."""
        shift = sum(
            len(edit.text.replace("\n", self._newline)) - (edit.end - edit.start)
            for edit in self._edits
            if (edit.start, edit.side) < (old_position, BEFORE)
        )
        return old_position + shift

    def old_line(self, new_line: int) -> int:
        """The line that a line of the new text comes from."""
        old, added = self.file.text, 0
        for edit in self._edits:
            line = old.count("\n", 0, edit.start) + 1
            if line + added < new_line:
                added += min(edit.text.count("\n"), new_line - line - added)
                added -= old.count("\n", edit.start, edit.end)
        return new_line - added

    def patch(self, name: str) -> str:
        """A unified diff, for `git apply` or `patch -p1`."""
        old, new = (re.findall(r".*\n|.+", text) for text in (self.file.text, self.text()))
        ending = "\t" if " " in name else ""  # A tab tells patch where a name with spaces ends.
        lines = difflib.unified_diff(old, new, f"a/{name}{ending}", f"b/{name}{ending}")
        no_newline = "\n\\ No newline at end of file\n"
        return "".join(line if line.endswith("\n") else line + no_newline for line in lines)
