"""Finds the instructions that a thread runs when no test fails: in its main loop, and outside it.

    python -m bench.main_loop CUBIN [KERNEL]

prints the figures of each small kernel in a cubin or an object, or lists one's instructions.

Machine code does not say which way a branch goes, so these rules do:

- A thread takes no way that can only end in a fault.
- Of two loops that stand in for each other, it runs the one with fewer tests.
- In that loop it makes every access, and takes the shortest way that does. So it skips a side block
  of tests.
- Outside it, it skips any other loop and any remainder where it can, and again makes every access.
"""

from __future__ import annotations

import argparse
from dataclasses import dataclass
from pathlib import Path

from bench.control_flow import END, Cost, Flow, Loop
from bench.families import WORK, Work
from bench.machine_code import CHECKED_COPY, INSTRUCTION_BYTES, Kernel, opcode_of, read_kernels

LOADS = ("LDG", "LD")  # From global memory, or from an address whose space is not known.
# Local memory is left out, since a side block may reload what was spilled.
ACCESSES = (*LOADS, "LDGSTS", "LDS", "LDSM", "ST", "STG", "STS", "STSM", "ATOMG", "RED", "REDG")


@dataclass(frozen=True)
class MainLoop:
    """Each list has the positions of instructions, in the order in which they run."""

    before: list[int]
    hot: list[int]  # One pass.
    after: list[int]
    units: float  # Of work in one pass. More than 1 means that it is unrolled.
    loads_in_flight: float

    @property
    def instructions(self) -> float:
        """For each unit of work."""
        return len(self.hot) / self.units

    @property
    def outside(self) -> int:
        return len(self.before) + len(self.after)

    def figures(self) -> dict[str, float]:
        names = ("instructions", "outside", "units", "loads_in_flight")
        return {name: getattr(self, name) for name in names}


def has_opcode(instruction: str, *names: str) -> bool:
    return opcode_of(instruction).split(".")[0] in names


def round_trips(kernel: Kernel, path: list[int]) -> int:
    """How many times a thread on this path waits out the whole latency of global memory.

    A load names one of six scoreboards, and an instruction has a mask of those that it waits for.
    """
    trips = 0
    ready_after = [0] * 8
    for at in path:
        scoreboard = kernel.upper_words[at] >> 46 & 7  # 7 stands for none.
        waits_for = kernel.upper_words[at] >> 52 & 63
        trips = max([trips, *(ready_after[n] for n in range(6) if waits_for >> n & 1)])
        if has_opcode(kernel.instructions[at], *LOADS):
            ready_after[scoreboard] = trips + 1
    return trips


class Search:
    def __init__(self, kernel: Kernel, work: Work) -> None:
        self.kernel, self.work, self.flow = kernel, work, Flow(kernel)
        self._loop_starts = {loop.first for loop in self.flow.loops}

    def count(self, path: list[int], *opcodes: str) -> int:
        return sum(has_opcode(self.kernel.instructions[at], *opcodes) for at in path)

    def _cost_inside(self, at: int) -> Cost:
        return -self.count([at], self.work.opcode, *ACCESSES), 1

    def _cost_outside(self, at: int) -> Cost:
        is_avoided = at in self._loop_starts or self.count([at], self.work.opcode)
        return int(is_avoided), *self._cost_inside(at)

    def _without_padding(self, path: list[int]) -> list[int]:
        return [at for at in path if self.kernel.instructions[at] != "NOP"]

    def inside(self, first: int, lasts: list[int]) -> list[int]:
        return self._without_padding(self.flow.cheapest([first], lasts, self._cost_inside))

    def outside(self, starts: list[int], end: int) -> list[int]:
        path = self.flow.cheapest(starts, [end], self._cost_outside)
        return self._without_padding([at for at in path if at != end])

    def innermost_loops(self) -> list[tuple[Loop, list[int]]]:
        """Those that do the work, each with one pass."""
        passes = [(loop, self.inside(loop.first, loop.lasts)) for loop in self.flow.loops]
        working = [(loop, path) for loop, path in passes if self.count(path, self.work.opcode)]
        return [
            (loop, path)
            for loop, path in working
            if not any(other is not loop and other.first in loop.members for other, _ in working)
        ]

    def is_fallback_of(self, path: list[int], other: list[int]) -> bool:
        """Whether a thread runs one of these loops or the other, and the other has fewer tests.

        A variant of a loop for when every load is guarded off has no tests, and does not count."""

        def tests(of: list[int]) -> float:
            return len(self.flow.tests.intersection(of)) / self.count(of, self.work.opcode)

        if other[0] in self.flow.after(path[0]) or path[0] in self.flow.after(other[0]):
            return False
        loads, other_loads = (self.count(each, *LOADS, "LDGSTS") for each in (path, other))
        return tests(other) < tests(path) and (other_loads > 0 or loads == 0)


def main_loop(kernel: Kernel, work: Work) -> MainLoop:
    """Of the innermost loops that run, the one that does the most work in a pass. A kernel with no
    loop is all one pass."""
    search = Search(kernel, work)
    loops = search.innermost_loops()
    running = [
        (loop, path)
        for loop, path in loops
        if not any(search.is_fallback_of(path, other) for _, other in loops)
    ]
    if running:
        loop, hot = max(
            running, key=lambda each: (search.count(each[1], work.opcode, *LOADS), -len(each[1]))
        )
        before = search.outside([0], loop.first)
        after = search.outside(search.flow.exits(loop), END)
        # A pass may wait for the loads of the one before, so a later pass is measured.
        trips = round_trips(kernel, hot * 3) - round_trips(kernel, hot * 2)
    else:
        before, hot, after = [], search.inside(0, [END]), []
        trips = round_trips(kernel, hot)
    units = search.count(hot, work.opcode) / work.count
    if units == 0:
        raise ValueError(f"the kernel runs no {work.opcode}, which is what marks its work")
    return MainLoop(before, hot, after, units, search.count(hot, *LOADS) / max(trips, 1))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cubin", type=Path)
    parser.add_argument("kernel", nargs="?", help=f"such as stream, or stream{CHECKED_COPY}")
    arguments = parser.parse_args()
    for name, kernel in sorted(read_kernels(arguments.cubin).items()):
        work = WORK.get(name.removesuffix(CHECKED_COPY))
        if work is None or arguments.kernel not in (None, name):
            continue
        loop = main_loop(kernel, work)
        print(
            f"{name}: {loop.instructions:.1f} instructions {work.unit}, {loop.units:g} a pass,"
            f" {loop.outside} outside the loop, {loop.loads_in_flight:.1f} loads in flight,"
            f" {kernel.registers} registers"
        )
        parts = {"before": loop.before, "loop": loop.hot, "after": loop.after}
        for part, path in parts.items() if arguments.kernel else ():
            for at in path:
                print(f"  {part:6} {at * INSTRUCTION_BYTES:#06x}  {kernel.instructions[at]}")


if __name__ == "__main__":
    main()
