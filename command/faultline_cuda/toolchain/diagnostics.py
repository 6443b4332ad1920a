"""Reads the errors that nvcc and the host compiler print."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

ERROR = re.compile(r"^(?=\S.*?[:)]:? (?:catastrophic |fatal )?error\b)", re.MULTILINE)
WARNING = re.compile(r"^\S.*?[:)]:? (?:warning|remark)\b", re.MULTILINE)
# A place as nvcc prints it, as nvcc prints it in a note on an instantiation, and as gcc does.
PLACE = re.compile(
    r"^(?P<file>\S.*?)\((?P<line>\d+)\): "
    r"|at line (?P<line2>\d+) of (?P<file2>.+?)\s*$"
    r"|^(?P<file3>\S.*?):(?P<line3>\d+):\d+: ",
    re.MULTILINE,
)


class Place(NamedTuple):
    """A line of a source file."""

    file: str
    line: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


def first_error(output: str) -> str:
    lines = [line for line in output.splitlines() if line.strip()]
    return next((line for line in lines if "error" in line), lines[0] if lines else "")[:300]


def errors_with_places(output: str) -> Iterator[tuple[str, list[Place]]]:
    """The text of each error with its notes, and every place that the text names."""
    for error in ERROR.split(output)[1:]:
        text, places = WARNING.split(error)[0], []
        for match in PLACE.finditer(text):
            file = match["file"] or match["file2"] or match["file3"]
            line = match["line"] or match["line2"] or match["line3"]
            places.append(Place(str(Path(file.strip('"')).resolve()), int(line)))
        yield text, places
