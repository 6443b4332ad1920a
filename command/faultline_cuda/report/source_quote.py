"""The source that a report quotes: what detail/runtime/output/source_quote.hpp gives."""

from __future__ import annotations

import re
from pathlib import Path

_MAX_SOURCE_BYTES = 160
_REACH = 2


def quote_statement(file: Path, number: int) -> dict[int, str]:
    """A line and up to two of its statement's on each side, keyed by their distance from it."""
    lines = {0: _source_line(file, number)}
    if not lines[0]:
        return {}
    for back in range(1, _REACH + 1):
        earlier = _source_line(file, number - back)
        if not _statement_goes_on(earlier):
            break
        lines[-back] = earlier
    for on in range(1, _REACH + 1):
        later = _source_line(file, number + on)
        if not later or not _statement_goes_on(lines[on - 1]):
            break
        lines[on] = later
    return dict(sorted(lines.items()))


def quote_statement_at(place: str) -> dict[int, str]:
    """The same for `file:line`."""
    parts = re.fullmatch("(.*):([0-9]{1,9})", place, re.DOTALL)
    return quote_statement(Path(parts[1]), int(parts[2])) if parts else {}


def _statement_goes_on(line: str) -> bool:
    code = line.partition("//")[0].rstrip(" ")
    return bool(code) and "#" not in code and not code.endswith((";", "{", "}", "*/", "..."))


def _source_line(file: Path, number: int) -> str:
    """Trimmed, and empty where it cannot be read."""
    try:
        if number < 1 or not file.is_file():
            return ""
        with file.open("rb") as lines:
            line = next((text for n, text in enumerate(lines, 1) if n == number), b"")
    except (OSError, ValueError):
        return ""
    line = line.translate(bytes.maketrans(b"\t\r\n", b"   "))
    line = line.lstrip(b" ")[: _MAX_SOURCE_BYTES + 1].rstrip(b" ")
    if len(line) > _MAX_SOURCE_BYTES:
        end = _MAX_SOURCE_BYTES
        while end > _MAX_SOURCE_BYTES - 3 and line[end] & 0xC0 == 0x80:  # Inside a character.
            end -= 1
        line = line[:end] + b"..."
    return line.decode(errors="surrogateescape")
