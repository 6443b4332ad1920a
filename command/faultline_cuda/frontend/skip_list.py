"""What the rewriter must leave alone, mostly because it did not compile the last time."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable

from faultline_cuda.frontend.source import Source
from faultline_cuda.toolchain.diagnostics import Place, errors_with_places

# How many builds have failed at each line. After one, the rewriter leaves that statement as it was.
# After two, it leaves the whole function.
Failures = Counter[Place]
MAX_ATTEMPTS = 6
DID_NOT_COMPILE = "it did not compile with a check"


class Limits:
    def __init__(self, source: Source, failures: Failures) -> None:
        self.has_failed = bool(failures)
        self._statements = dict.fromkeys(source.spans_of(failures), DID_NOT_COMPILE)
        self._functions = source.spans_of(place for place, n in failures.items() if n > 1)

    def leave_statements(self, spans: Iterable[tuple[int, int]], reason: str) -> None:
        self._statements.update(dict.fromkeys(spans, reason))

    def reason_to_leave(self, start: int, end: int) -> str:
        """Empty if there is none."""
        spans = self._statements.items()
        return next((reason for (first, last), reason in spans if first < end and start < last), "")

    def leaves_statement(self, start: int, end: int) -> bool:
        return bool(self.reason_to_leave(start, end))

    def leaves_function(self, start: int, end: int) -> bool:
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
