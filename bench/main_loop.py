"""Finds the instructions that a kernel's main loop runs when no check fails.

    python -m bench.main_loop CUBIN [KERNEL]

prints the figures of each small kernel in the cubin, or lists the hot instructions of one.
"""

from __future__ import annotations

import argparse
import re
from dataclasses import dataclass
from pathlib import Path

from bench.families import WORK, Work
from bench.machine_code import Kernel, opcode_of, read_kernels

LOADS = ("LDG", "LD")  # From global memory, or from an address whose space is not known.


@dataclass(frozen=True)
class MainLoop:
    hot: list[int]  # The positions of its instructions, in the order in which they run.
    units: float  # Of work in one pass. More than 1 means that it is unrolled.
    loads_in_flight: float

    @property
    def instructions(self) -> float:
        """For each unit of work."""
        return len(self.hot) / self.units


def has_opcode(instruction: str, *names: str) -> bool:
    return opcode_of(instruction).split(".")[0] in names


def hot_path(kernel: Kernel, first: int, last: int, work: Work) -> list[int]:
    """Of the forward paths from `first` to `last`, the shortest that does the most work.

    Loads count as work here, so that no guarded one is skipped. A failed check does none, and its
    block is on no such path. The result is empty if there is no path.
    """
    targets = dict(kernel.jumps("BRA"))
    # For each position that has been reached: the work before it, and the path that leads to it.
    best: dict[int, tuple[int, list[int]]] = {first: (0, [])}
    for at in range(first, last):
        if at not in best:
            continue
        text = kernel.instructions[at]
        done, path = best.pop(at)
        done, path = done + has_opcode(text, work.opcode, *LOADS), [*path, at]
        following = [targets[at]] if at in targets else []
        if not re.fullmatch(r"BRA 0x\w+|EXIT|RET.*|BPT\.TRAP.*", text):
            following.append(at + 1)
        for to in following:
            if to not in best or (done, -len(path)) > (best[to][0], -len(best[to][1])):
                best[to] = done, path
    if last not in best:
        return []
    return [at for at in (*best[last][1], last) if kernel.instructions[at] != "NOP"]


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


def main_loop(kernel: Kernel, work: Work) -> MainLoop:
    """The innermost loop that does the most work in a pass, or the kernel if it has no loop."""

    def count(path: list[int], *opcodes: str) -> int:
        return sum(has_opcode(kernel.instructions[at], *opcodes) for at in path)

    loops = [hot_path(kernel, to, at, work) for at, to in kernel.body.jumps("BRA") if to < at]
    loops = [path for path in loops if count(path, work.opcode)]
    paths = [
        path
        for path in loops
        if not any(path[0] <= other[0] and other[-1] < path[-1] for other in loops)
    ]
    if not loops:
        exits = [at for at, text in enumerate(kernel.body.instructions) if has_opcode(text, "EXIT")]
        paths = [hot_path(kernel, 0, at, work) for at in exits]
    hot = max(paths, key=lambda path: (count(path, work.opcode, *LOADS), -len(path)))

    trips = round_trips(kernel, hot)
    if loops:  # A pass may wait for the loads of the one before, so a later pass is measured.
        trips = round_trips(kernel, hot * 3) - round_trips(kernel, hot * 2)
    loads = count(hot, *LOADS)
    return MainLoop(hot, count(hot, work.opcode) / work.count, loads / max(trips, 1))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cubin", type=Path)
    parser.add_argument("kernel", nargs="?", choices=WORK)
    arguments = parser.parse_args()
    for name, kernel in sorted(read_kernels(arguments.cubin).items()):
        if name not in WORK or arguments.kernel not in (None, name):
            continue
        loop = main_loop(kernel, WORK[name])
        print(
            f"{name}: {loop.instructions:.1f} instructions {WORK[name].unit},"
            f" {loop.units:g} a pass, {loop.loads_in_flight:.1f} loads in flight,"
            f" {kernel.registers} registers"
        )
        if arguments.kernel:
            print("\n".join(f"    {kernel.instructions[at]}" for at in loop.hot))


if __name__ == "__main__":
    main()
