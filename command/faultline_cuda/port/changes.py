"""Takes edits to the expanded code, and makes them where that code is written.

A macro's body is never edited, since code that was not read may use it. A macro's argument may
appear several times in the expanded code, and is edited only if every copy gets the same edits."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from faultline_cuda.frontend.lexemes import Lexeme, WrittenFile
from faultline_cuda.port.macros import Expansion
from faultline_cuda.port.project import Project
from faultline_cuda.port.written_edits import AFTER, BEFORE, REPLACE, WrittenEdit

Span = tuple[int, int]
BLANKS = " \t"


class _Unit(NamedTuple):
    """The smallest piece of expanded code that can be edited: a token, or a whole macro call."""

    copy: int | Expansion
    first: Lexeme | None
    last: Lexeme | None


class _Change(NamedTuple):
    lexeme: Lexeme | None
    copy: int | Expansion
    edit: WrittenEdit
    position: int  # In the expanded code.


class Changes:
    def __init__(self, project: Project, frozen: set[Lexeme]) -> None:
        self.project, self._frozen = project, frozen
        self._changes: list[_Change] = []

    def _units(self, span: Span) -> list[_Unit]:
        tokens, indices = self.project.tokens, self.project.indices(*span)
        neighbours = [
            *tokens[max(indices.start - 1, 0) : indices.start],
            *tokens[indices.stop : indices.stop + 1],
        ]
        partial = {use for token in neighbours for use in token.inside}
        units: list[_Unit] = []
        for index in indices:
            token = tokens[index]
            use = next((each for each in token.inside if each not in partial), None)
            unit = _Unit(use, use.first, use.last) if use else _Unit(index, *[token.lexeme] * 2)
            if unit not in units[-1:]:
                units.append(unit)
        return units

    def _is_editable(self, lexeme: Lexeme | None) -> bool:
        is_named = lexeme is not None and lexeme.file.path in self.project.named
        return is_named and lexeme not in self._frozen and lexeme not in self.project.fixed

    def can_edit(self, span: Span) -> bool:
        """Whether the first and the last token of the span can both be edited."""
        units = self._units(span)
        return (
            bool(units) and self._is_editable(units[0].first) and self._is_editable(units[-1].last)
        )

    def is_written_out(self, span: Span) -> bool:
        """Whether `spelling` needs no text from a macro's body, where names may be parameters."""
        ends = [end for unit in self._units(span) for end in (unit.first, unit.last)]
        return None not in ends and self.project.macros.bodies.isdisjoint(ends)

    def macros_in(self, span: Span) -> set[str]:
        """The macros that are called in a span, directly or not."""
        tokens = self.project.tokens
        return {name for index in self.project.indices(*span) for name in tokens[index].hidden}

    def edited_among(self, indices: list[int]) -> set[Lexeme]:
        positions = set(map(self.project.position, indices))
        return {each.lexeme for each in self._changes if each.lexeme and each.position in positions}

    def spelling(self, span: Span) -> str:
        """The span as the user wrote it, on one line and with no comments."""
        text, previous = "", None
        for copy, first, last in self._units(span):
            if first is None or last is None:
                text += " " + self.project.tokens[copy].text if isinstance(copy, int) else ""
            else:
                is_next = previous is not None and previous.file is first.file
                touches = is_next and previous is not None and previous.end == first.start
                written = first.file.text[first.start : last.end]
                text += ("" if touches else " ") + " ".join(written.split())
            previous = last
        return text.strip()

    def _add(self, lexeme: Lexeme | None, unit: _Unit, edit: WrittenEdit, span: Span) -> None:
        self._changes.append(_Change(lexeme, unit.copy, edit, span[0]))

    def wrap(self, span: Span, before: str, after: str) -> None:
        """Puts text around a span. If two wraps start or end together, the earlier is outside."""
        units, order = self._units(span), len(self._changes)
        first, last = units[0].first, units[-1].last
        if before:
            at = first.start if first else 0
            self._add(first, units[0], WrittenEdit(at, BEFORE, order, at, before), span)
        if after:
            at = last.end if last else 0
            self._add(last, units[-1], WrittenEdit(at, AFTER, -order, at, after), span)

    def replace(self, span: Span, text: str, *, left: bool = False, right: bool = False) -> None:
        """Replaces a span but keeps its comments. `left` and `right` remove the blanks there."""
        units = self._units(span)
        for unit, following in zip(units, [*units[1:], None], strict=False):
            start = end = 0
            if unit.first is not None and unit.last is not None:
                start, end, written = unit.first.start, unit.last.end, unit.first.file.text
                if left and unit is units[0]:
                    start = _before_blanks(written, start)
                next_start = following.first.start if following and following.first else 0
                if next_start > end and written[end:next_start].isspace():
                    end = next_start
                elif right or following is not None:
                    end = _after_blanks(written, end)
            given = text if unit is units[0] else ""
            if start and written[start - 1] in BLANKS:  # The token is the first on its line.
                given = given.lstrip(" ")
            if end and written.startswith(" ", end):
                given = given.rstrip(" ")
            self._add(unit.first, unit, WrittenEdit(start, REPLACE, 0, end, given), span)

    def indentation_at(self, position: int) -> str | None:
        """The blanks before a token that starts a line outside any macro, and otherwise None."""
        file, start = self.project.written_at(position)
        before = file.text[file.text.rfind("\n", 0, start) + 1 : start]
        is_in_macro = self.project.tokens[self.project.indices(position, position + 1)[0]].inside
        return None if is_in_macro or before.strip() else before

    def _by_lexeme(self) -> dict[Lexeme | None, dict[int | Expansion, list[_Change]]]:
        found: defaultdict[Lexeme | None, dict[int | Expansion, list[_Change]]] = defaultdict(dict)
        for change in self._changes:
            found[change.lexeme].setdefault(change.copy, []).append(change)
        return found

    def conflicts(self) -> Iterator[tuple[Lexeme | None, int]]:
        """Each written token that is frozen or whose copies disagree, with an edit's position."""
        uses = {use for token in self.project.tokens for use in token.inside}
        counts = Counter(token.lexeme for token in self.project.tokens)
        counts.update(lexeme for use in uses for lexeme in {use.first, use.last})
        for lexeme, copies in self._by_lexeme().items():
            versions = {
                tuple((c.edit.side, c.edit.end, c.edit.text) for c in changes)
                for changes in copies.values()
            }
            if len(versions) > 1 or len(copies) < counts[lexeme] or not self._is_editable(lexeme):
                yield from ((lexeme, changes[0].position) for changes in copies.values())

    def written(self) -> dict[WrittenFile, list[WrittenEdit]]:
        """The edits to make in each file. With no conflicts, any copy of a token has them all."""
        edits: defaultdict[WrittenFile, list[WrittenEdit]] = defaultdict(list)
        for lexeme, copies in self._by_lexeme().items():
            if lexeme is not None:
                edits[lexeme.file] += [change.edit for change in next(iter(copies.values()))]
        return edits


def _before_blanks(text: str, position: int) -> int:
    """Where the blanks before `position` start, unless they are the line's indentation."""
    line = text[text.rfind("\n", 0, position) + 1 : position]
    kept = line.rstrip(BLANKS)
    return position - (len(line) - len(kept)) if kept else position


def _after_blanks(text: str, position: int) -> int:
    """Where the blanks after `position` end, unless a comment or a backslash follows them."""
    end = position
    while text[end : end + 1] in tuple(BLANKS):
        end += 1
    return position if text.startswith(("//", "/*", "\\"), end) else end
