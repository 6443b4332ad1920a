"""A preprocessed file, with only the user's own code on view."""

from __future__ import annotations

import os
import re
from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from faultline_cuda.frontend.libraries import is_library
from faultline_cuda.toolchain.diagnostics import Place

LINE_MARKER = re.compile(r'^# (\d+) "((?:[^"\\\n]|\\.)*)"([ \d]*)\n', re.MULTILINE)
DIRECTIVE = re.compile(r"^#.*", re.MULTILINE)


def literal(text: str) -> str:
    """A C++ string literal that holds any name or path."""
    escaped = re.sub(rb'[^ -~]|["\\?]', lambda byte: b"\\%03o" % byte[0][0], os.fsencode(text))
    return f'"{escaped.decode()}"'


def blanked(match: re.Match[str]) -> str:
    return " " * len(match.group())


def _path_in_marker(quoted: str) -> str:
    return os.fsdecode(quoted.encode("latin-1").decode("unicode_escape").encode("latin-1"))


@dataclass(frozen=True)
class _Segment:
    """Consecutive lines of one of the user's files, from one line marker to the next."""

    start: int  # In Source.text.
    whole_start: int  # In the whole preprocessed file.
    place: Place


class Source:
    """Positions are offsets in `text`, which has one character for each byte."""

    def __init__(self, preprocessed: bytes) -> None:
        self._whole = preprocessed.decode("latin-1")
        self._segments: list[_Segment] = []
        self.library_files: set[str] = set()
        self.text = self._gather_user_code()
        # `text` with its directives blanked, so that any part can be copied into an expression.
        self.code = DIRECTIVE.sub(blanked, self.text)
        self._starts = [segment.start for segment in self._segments]

    def _gather_user_code(self) -> str:
        markers = list(LINE_MARKER.finditer(self._whole))
        paths: dict[str, str | None] = {}  # None for a library's file.
        main = Path(_path_in_marker(markers[0][2])).resolve() if markers else Path()
        ends = [marker.start() for marker in markers[1:]] + [len(self._whole)]
        pieces, length = [], 0
        for marker, end in zip(markers, ends, strict=False):
            if marker[2] not in paths:
                paths[marker[2]] = self._user_path(marker, main)
            path = paths[marker[2]]
            if path is not None and marker.end() != end:
                # The marker is kept, so that a copy of these lines still knows where it is from.
                pieces.append(self._whole[marker.start() : end])
                place = Place(path, int(marker[1]) - 1)
                self._segments.append(_Segment(length, marker.start(), place))
                length += end - marker.start()
        return "".join(pieces)

    def _user_path(self, first_marker: re.Match[str], main: Path) -> str | None:
        name = _path_in_marker(first_marker[2])
        # gcc also writes markers for <built-in>, and for the working directory.
        if name.startswith("<") or name.endswith("//"):
            return None
        path = Path(name).resolve()
        is_system_header = "3" in first_marker[3]
        if is_system_header or is_library(path, main):
            self.library_files.add(str(path))
            return None
        return str(path)

    @property
    def user_files(self) -> set[str]:
        return {segment.place.file for segment in self._segments}

    def _segment_at(self, position: int) -> _Segment:
        return self._segments[bisect_right(self._starts, position) - 1]

    def place(self, position: int) -> Place:
        segment = self._segment_at(position)
        return Place(
            segment.place.file, segment.place.line + self.text.count("\n", segment.start, position)
        )

    def spans_of(self, places: Iterable[Place]) -> list[tuple[int, int]]:
        """The spans of `text` that hold these lines. A macro can break one line into several."""
        wanted = set(places)
        files = {place.file for place in wanted}
        spans = []
        for segment, end in zip(self._segments, [*self._starts[1:], len(self.text)], strict=False):
            if segment.place.file not in files:
                continue
            start = segment.start
            for number, line in enumerate(self.text[start:end].split("\n"), segment.place.line):
                is_marker = start == segment.start
                if not is_marker and line and Place(segment.place.file, number) in wanted:
                    spans.append((start, start + len(line)))
                start += len(line) + 1
        return spans

    def name(self, start: int, end: int) -> str:
        """Part of the code on one line, for a report or a message."""
        words = " ".join(self.code[start:end].split())
        return os.fsdecode(words.encode("latin-1"))

    def with_insertions(self, insertions: Iterable[tuple[int, str]] = ()) -> bytes:
        """The whole preprocessed file, with text added at these positions, which are in order."""
        pieces, copied = [], 0
        for position, text in insertions:
            segment = self._segment_at(position)
            whole_position = segment.whole_start + position - segment.start
            pieces += [self._whole[copied:whole_position], text]
            copied = whole_position
        return "".join([*pieces, self._whole[copied:]]).encode("latin-1")
