"""Changes to a source, kept by position so that rules need not know of each other."""

from __future__ import annotations

from typing import NamedTuple

from faultline_cuda.frontend.source import Source


class _Insertion(NamedTuple):
    position: int
    order: tuple[int, int, int]  # Sorts those that share a position.
    text: str


class Edits:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._insertions: list[_Insertion] = []

    def __bool__(self) -> bool:
        return bool(self._insertions)

    def wrap(self, start: int, end: int, before: str, after: str) -> None:
        """Puts text around a span. If two wraps have the same span, the later one is outside."""
        count = len(self._insertions)
        self._insertions.append(_Insertion(start, (1, -end, -count), before))
        self._insertions.append(_Insertion(end, (0, -start, count), after))

    def applied(self) -> bytes:
        ordered = sorted(self._insertions)
        return self._source.with_insertions((each.position, each.text) for each in ordered)
