"""Changes to a source, kept by position so that rules need not know of each other."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from faultline_cuda.frontend.source import Source


class _Edit(NamedTuple):
    order: tuple[int, int, int]  # Sorts the edits that share a position.
    span: tuple[int, int]  # The code that the edit applies to.
    removed: int
    text: str


class Edits:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._at: defaultdict[int, list[_Edit]] = defaultdict(list)
        self._count = 0

    def __bool__(self) -> bool:
        return self._count > 0

    def wrap(self, start: int, end: int, before: str, after: str) -> None:
        """Puts text around a span. If two wraps have the same span, the later one is outside."""
        self._count += 1
        self._at[start].append(_Edit((2, -end, -self._count), (start, end), 0, before))
        self._at[end].append(_Edit((0, -start, self._count), (start, end), 0, after))

    def insert(self, position: int, text: str) -> None:
        """Inserts after every wrap that ends here, and before every wrap that starts here."""
        self._count += 1
        self._at[position].append(_Edit((1, 0, self._count), (position - 1, position + 1), 0, text))

    def replace(self, start: int, end: int, text: str) -> None:
        """Replaces a span, which must be within one line so that line numbers do not change."""
        self._count += 1
        self._at[start].append(_Edit((3, 0, self._count), (start, end), end - start, text))

    def copy_of(self, start: int, end: int) -> str:
        """Part of the code with the edits that it has so far, on one line."""
        code, pieces, copied = self._source.code, [], start
        for position in range(start, end + 1):
            for edit in sorted(self._at.get(position, ())):
                if start <= edit.span[0] and edit.span[1] <= end:
                    pieces += [code[copied:position], edit.text]
                    copied = position + edit.removed
        return "".join([*pieces, code[copied:end]]).replace("\n", " ")

    def applied(self) -> bytes:
        return self._source.with_changes(self._in_order())

    def _in_order(self) -> Iterator[tuple[int, int, str]]:
        for position in sorted(self._at):
            for edit in sorted(self._at[position]):
                yield position, edit.removed, edit.text
