"""The ways through a kernel's machine code on which no check fails, and the loops among them."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

from bench.machine_code import Kernel, opcode_of

END = -1  # Where an EXIT leads.
# A fault's record ends with a fence for the host. The thread may then exit, as well as trap.
FENCES_A_RECORD = re.compile(r"MEMBAR\.\w+\.SYS")
# The only function of another module that these kernels call is that of a failed assert.
NEVER_GOES_ON = re.compile(r"BRA(\.U)? 0x\w+|EXIT|RET.*|BPT\.TRAP.*|CALL\.ABS.*")

Edges = Mapping[int, list[int]]  # From an instruction's position to those that may be next.
Cost = tuple[int, ...]


def reached_from(starts: Iterable[int], edges: Edges) -> set[int]:
    reached, waiting = set(), list(starts)
    while waiting:
        if (at := waiting.pop()) not in reached:
            reached.add(at)
            waiting += edges.get(at, [])
    return reached


def reverse(edges: Edges) -> Edges:
    sources: dict[int, list[int]] = {}
    for at, following in edges.items():
        for to in following:
            sources.setdefault(to, []).append(at)
    return sources


def successors(kernel: Kernel) -> Edges:
    """A call leads to the instruction after it, unless its function never returns."""
    branches, calls = dict(kernel.branches), dict(kernel.calls)
    edges: dict[int, list[int]] = {}
    for at, text in enumerate(kernel.instructions):
        edges[at] = [branches[at]] if at in branches else []
        if opcode_of(text).startswith("EXIT"):
            edges[at].append(END)
        if not NEVER_GOES_ON.fullmatch(text):
            edges[at].append(at + 1)
    returns = {at for at, text in enumerate(kernel.instructions) if "RET." in text}
    starts = sorted({*calls.values(), len(kernel.instructions)})
    for start, end in zip(starts, starts[1:]):
        if returns.isdisjoint(range(start, end)):
            for at in (at for at, to in calls.items() if to == start):
                edges[at] = edges[at] if kernel.instructions[at].startswith("@") else []
    return edges


@dataclass(frozen=True)
class Loop:
    first: int
    lasts: list[int]  # The instructions that go back to the first.
    members: set[int]


class Flow:
    """Code that can only end in a trap, or in the record of a fault, is left out."""

    def __init__(self, kernel: Kernel) -> None:
        edges = successors(kernel)
        fences = [at for at, text in enumerate(kernel.instructions) if FENCES_A_RECORD.search(text)]
        in_a_fault = reached_from(fences, edges) - {END}
        sources = reverse({at: to for at, to in edges.items() if at not in in_a_fault})
        live = reached_from([END], sources) & reached_from([0], edges)
        if 0 not in live:
            raise ValueError("the kernel has no way to its end but through a fault")
        self._edges = {at: [to for to in edges.get(at, []) if to in live] for at in live}
        # A test is a choice between going on and failing.
        self.tests = {at for at in live - {END} if self._edges[at] != edges[at]}
        self._forward: dict[int, list[int]] = {}  # The edges that close no loop.
        self._order: list[int] = []  # Each instruction is after all that lead forward to it.
        self.loops = self._find_loops()

    def _find_loops(self) -> list[Loop]:
        """A depth-first search. A jump back in the listing may only be the end of a side block."""
        lasts: dict[int, list[int]] = {}
        self._forward[0] = []
        stack, on_stack = [(0, iter(self._edges[0]))], {0}
        while stack:
            at, following = stack[-1]
            to = next(following, None)
            if to is None:
                on_stack.remove(stack.pop()[0])
                self._order.append(at)
            elif to in on_stack:
                lasts.setdefault(to, []).append(at)
            else:
                self._forward[at].append(to)
                if to not in self._forward:
                    self._forward[to] = []
                    stack.append((to, iter(self._edges[to])))
                    on_stack.add(to)
        self._order.reverse()
        sources = reverse(self._edges)
        return [
            Loop(first, ends, reached_from(ends, {**sources, first: []}) & self.after(first))
            for first, ends in lasts.items()
        ]

    def after(self, start: int) -> set[int]:
        """What can follow an instruction before any loop starts its next pass."""
        return reached_from([start], self._forward)

    def exits(self, loop: Loop) -> list[int]:
        return [to for at in loop.members for to in self._edges[at] if to not in loop.members]

    def cheapest(
        self, starts: Iterable[int], ends: Iterable[int], cost: Callable[[int], Cost]
    ) -> list[int]:
        """The path of least cost that repeats nothing, or an empty one if there is no path."""
        zero = (0,) * len(cost(0))
        # For each position that has been reached: the cost before it, and where it came from.
        best: dict[int, tuple[Cost, int | None]] = dict.fromkeys(starts, (zero, None))
        for at in (at for at in self._order if at in best and at != END):
            total = tuple(map(sum, zip(best[at][0], cost(at))))
            for to in self._forward[at]:
                if to not in best or total < best[to][0]:
                    best[to] = total, at
        last = min((at for at in ends if at in best), key=lambda at: best[at][0], default=None)
        path = []
        while last is not None:
            path.append(last)
            last = best[last][1]
        return [at for at in reversed(path) if at != END]
