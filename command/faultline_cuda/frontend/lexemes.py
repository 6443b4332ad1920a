"""Splits a file into tokens as it is written, with its comments, directives and macros."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from faultline_cuda.frontend.tokens import TOKEN

BYTE_ORDER_MARK = "\xef\xbb\xbf"
LEXEME = re.compile(
    r"(?P<skipped>//(?:\\\r?\n|[^\n])* | /\*.*?\*/ | \\[ \t]*\r?\n) | (?P<newline>\n) | \#\# | "
    # TOKEN's first group, a raw string's delimiter, is the third group of this pattern.
    + TOKEN.pattern.replace(r"\1", r"\3"),
    TOKEN.flags,
)


@dataclass(frozen=True, eq=False)
class Lexeme:
    text: str
    file: WrittenFile
    start: int
    end: int


class WrittenFile:
    """Positions are offsets in `text`, which has one character for each byte."""

    def __init__(self, path: Path, text: str | None = None) -> None:
        self.path = path
        self.text = path.read_bytes().decode("latin-1") if text is None else text
        self.start = len(BYTE_ORDER_MARK) if self.text.startswith(BYTE_ORDER_MARK) else 0

    @cached_property
    def lines(self) -> list[list[Lexeme]]:
        """The logical lines: a backslash or a comment can join several lines of the file."""
        lines: list[list[Lexeme]] = [[]]
        for match in LEXEME.finditer(self.text, self.start):
            if match["newline"]:
                lines.append([])
            elif not match["skipped"]:
                lines[-1].append(Lexeme(match[0], self, *match.span()))
        return [line for line in lines if line]

    @cached_property
    def by_line_number(self) -> dict[int, list[Lexeme]]:
        found: dict[int, list[Lexeme]] = {}
        number, counted = 1, 0
        for lexeme in (lexeme for line in self.lines for lexeme in line):
            number += self.text.count("\n", counted, lexeme.start)
            counted = lexeme.start
            found.setdefault(number, []).append(lexeme)
        return found


def line_and_column(text: str, position: int) -> tuple[int, int]:
    """Both count from 1. A column counts characters and not bytes, as an editor does."""
    before = text[text.rfind("\n", 0, position) + 1 : position].encode("latin-1")
    return text.count("\n", 0, position) + 1, len(before.decode("utf-8-sig", "replace")) + 1
