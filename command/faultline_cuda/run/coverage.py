"""How many of a file's memory instructions are checked, and a listing of those that are not."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from faultline_cuda.toolchain.diagnostics import Place


class Count(NamedTuple):
    checked: int
    total: int

    def text(self, what: str) -> str:
        """The percentage is rounded down, so that 100% means every instruction."""
        return f"{self.checked} of {self.total} {what} ({100 * self.checked // self.total}%)"


class Unchecked(NamedTuple):
    place: Place
    memory: str
    opcode: str
    reason: str

    def text(self, instructions: int) -> str:
        place = self.place if self.place.file else "an unknown line"
        return f"{place}: {instructions} {self.memory}, {self.opcode}: {self.reason}"


@dataclass
class Coverage:
    counts: dict[str, Count] = field(default_factory=dict)  # For "global" and "other" memory.
    unchecked: Counter[Unchecked] = field(default_factory=Counter)

    def summary(self) -> str:
        parts = [count.text(memory) for memory, count in self.counts.items() if count.total]
        if not parts:
            return "no memory instructions in its device code"
        return f"checks on {' and '.join(parts)} memory instructions"

    def listing(self, unedited_lines: Iterable[Place]) -> str:
        lines = [each.text(count) for each, count in sorted(self.unchecked.items())]
        reason = "no index is checked and nothing is named here: that did not compile"
        lines += [f"{place}: {reason}" for place in sorted(unedited_lines)]
        return "".join(line + "\n" for line in lines)
