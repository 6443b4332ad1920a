"""The code that must not be edited, mostly because an edit to it did not compile."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable

from faultline_cuda.frontend.source import Source
from faultline_cuda.toolchain.diagnostics import Place, errors_with_places

# How many builds have failed at each line. After one failure, the statement on that line is
# skipped. After two, its whole function is.
Failures = Counter[Place]
MAX_ATTEMPTS = 6  # The builds of one file, each with more skipped than the last.
DID_NOT_COMPILE = "it did not compile with a check"


class SkipList:
    def __init__(self, source: Source, failures: Failures | None = None) -> None:
        failures = failures or Failures()
        self.has_failed = bool(failures)
        self._statements = dict.fromkeys(source.spans_of(failures), DID_NOT_COMPILE)
        self._functions = source.spans_of(place for place, n in failures.items() if n > 1)

    def add_statements(self, spans: Iterable[tuple[int, int]], reason: str) -> None:
        self._statements.update(dict.fromkeys(spans, reason))

    def reason_for(self, start: int, end: int) -> str:
        """Why code that overlaps this span is skipped. Empty if it is not."""
        spans = self._statements.items()
        return next((reason for (first, last), reason in spans if first < end and start < last), "")

    def has_statement(self, start: int, end: int) -> bool:
        return bool(self.reason_for(start, end))

    def has_function(self, start: int, end: int) -> bool:
        return any(first < end and start < last for first, last in self._functions)


def blamed_lines(output: str, source: Source) -> set[Place]:
    """For each error, the first line that it names in the user's own code."""
    blamed = set()
    for _, places in errors_with_places(output):
        for place in places:
            if source.spans_of([place]):
                blamed.add(place)
                break
    return blamed
