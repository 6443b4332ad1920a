"""What the rewriter must leave alone, mostly because it did not compile the last time."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable

from faultline_cuda.porting.source import Place, Source

# How many builds have failed at each line. After one, the rewriter leaves that statement as it was.
# After two, it leaves the whole function.
Failures = Counter[Place]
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
