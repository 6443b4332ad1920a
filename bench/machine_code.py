"""Reads the machine code of CUDA kernels, and compares a port with its raw baseline.

    machine_code.py PORT BASELINE [--identical]

Each is a cubin, or a library with machine code for one architecture.
Every kernel of the baseline is compared with the port's kernel of the same name, namespaces aside.
The exit status is 1 if any port costs more than its baseline.
"""

from __future__ import annotations

import argparse
import re
import subprocess
import sys
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

# An instruction's text, and the upper half of its encoding, which is on the next line.
INSTRUCTION = re.compile(
    r"^\s+/\*[0-9a-f]{4,}\*/\s+(.*?)\s*;.*\n\s+/\* 0x([0-9a-f]+) \*/", re.MULTILINE
)
INSTRUCTION_BYTES = 16
RETURN_ADDRESS_IS_WITHIN = 64  # Instructions of its call.
CHECKED_COPY = "_faultline"  # What `faultline run` adds to a kernel's symbol.
PREDICATE = re.compile(r"^@!?U?P\w+\s+")
# Global, shared, local and generic accesses. LDC reads parameters, and is not counted among them.
MEMORY = re.compile(r"(LD|ST)(G|S|L|SM|GSTS)?(\.|$)|(ATOM|RED)[GS]?(\.|$)")


def opcode_of(instruction: str) -> str:
    """With its modifiers, such as LDG.E.128."""
    return PREDICATE.sub("", instruction).split()[0]


@dataclass(frozen=True)
class Kernel:
    """One kernel's machine code, without the padding at its end."""

    instructions: tuple[str, ...]
    registers: int
    stack_bytes: int
    upper_words: tuple[int, ...] = ()  # Of each instruction's encoding. They say what it waits for.

    @property
    def accesses(self) -> Counter[str]:
        """Loads and stores by opcode, whose modifiers give the width and the read-only flag."""
        opcodes = map(opcode_of, self.instructions)
        return Counter(opcode for opcode in opcodes if MEMORY.match(opcode))

    def jumps(self, opcode: str) -> list[tuple[int, int]]:
        """The positions of each branch or call within the kernel, and of its target."""
        pattern = re.compile(rf"\b{opcode}\S* .*?0x([0-9a-f]+)$")
        matches = ((at, pattern.search(text)) for at, text in enumerate(self.instructions))
        return [(at, int(match[1], 16) // INSTRUCTION_BYTES) for at, match in matches if match]

    def _is_a_call(self, at: int) -> bool:
        """For sm_80, ptxas leaves a long loop by a predicated CALL that sets no return address."""
        returns_to = re.compile(rf"MOV.* {(at + 1) * INSTRUCTION_BYTES:#x}$")
        before = self.instructions[max(at - RETURN_ADDRESS_IS_WITHIN, 0) : at]
        return not PREDICATE.match(self.instructions[at]) or any(map(returns_to.search, before))

    @property
    def calls(self) -> list[tuple[int, int]]:
        return [(at, to) for at, to in self.jumps(r"CALL\.REL") if self._is_a_call(at)]

    @property
    def branches(self) -> list[tuple[int, int]]:
        long_jumps = [(at, to) for at, to in self.jumps(r"CALL\.REL") if not self._is_a_call(at)]
        return self.jumps("BRA") + long_jumps

    @property
    def body(self) -> Kernel:
        """The kernel without the functions that it calls, which the assembler puts after it.

        Under `faultline run` the record of a fault is inlined, so the body includes it."""
        end = min((to for _, to in self.calls), default=len(self.instructions))
        return replace(self, instructions=self.instructions[:end])


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def short_name(symbol: str) -> str:
    """The name and template arguments alone, such as decay_kernel<true>."""
    original = symbol.removesuffix(CHECKED_COPY)
    name = output_of("c++filt", "--no-params", "--no-recurse-limit", original).strip()
    return re.sub(r"\w+::|\(anonymous namespace\)::|\s", "", name) + symbol[len(original) :]


def read_kernels(cubin: Path) -> dict[str, Kernel]:
    usage = output_of("cuobjdump", "--dump-resource-usage", cubin)
    resources = {
        symbol: (int(registers), int(stack))
        for symbol, registers, stack in re.findall(
            r"Function (\S+):\s+REG:(\d+) STACK:(\d+)", usage
        )
    }
    kernels = {}
    for listing in output_of("cuobjdump", "--dump-sass", cubin).split("Function : ")[1:]:
        symbol = listing.split()[0]
        lines = INSTRUCTION.findall(listing)
        while lines[-1][0] == "NOP":
            lines.pop()
        texts = tuple(text for text, _ in lines)
        words = tuple(int(word, 16) for _, word in lines)
        kernels[short_name(symbol)] = Kernel(texts, *resources[symbol], words)
    return kernels


def excesses(
    port: Kernel, baseline: Kernel, known: tuple[int, int], *, identical: bool
) -> list[str]:
    """Each way in which the port is worse than the baseline."""
    found = []
    if len(port.instructions) > len(baseline.instructions) + known[0]:
        found.append("more instructions")
    if port.registers > baseline.registers + known[1]:
        found.append("more registers")
    if port.stack_bytes > baseline.stack_bytes:
        found.append("more stack")
    if port.accesses != baseline.accesses:
        found.append(f"other loads and stores: {dict(port.accesses)} for {dict(baseline.accesses)}")
    if identical and port.instructions != baseline.instructions:
        found.append("other instructions")
    return found


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("port", type=Path)
    parser.add_argument("baseline", type=Path)
    parser.add_argument("--identical", action="store_true", help="require the same instructions")
    parser.add_argument(
        "--known",
        nargs=3,
        action="append",
        default=[],
        metavar=("KERNEL", "INSTRUCTIONS", "REGISTERS"),
        help="an excess that docs/performance.md publishes; any more still fails",
    )
    arguments = parser.parse_args()
    known = {name: (int(length), int(registers)) for name, length, registers in arguments.known}

    ports, baselines = read_kernels(arguments.port), read_kernels(arguments.baseline)
    if not baselines:
        parser.error(f"{arguments.baseline} has no kernels")

    failed = False
    print(f"{'port / baseline':32} {'instructions':>13} {'registers':>11} {'accesses':>11}")
    for name, baseline in sorted(baselines.items()):
        port = ports.get(name)
        if port is None:
            parser.error(f"the port has no kernel for {name}, only {', '.join(ports)}")
        problems = excesses(port, baseline, known.get(name, (0, 0)), identical=arguments.identical)
        failed |= bool(problems)
        print(
            f"{name:32} {len(port.instructions):5} / {len(baseline.instructions):<5}"
            f" {port.registers:4} / {baseline.registers:<4}"
            f" {sum(port.accesses.values()):4} / {sum(baseline.accesses.values()):<4}",
            "; ".join(problems),
        )
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
