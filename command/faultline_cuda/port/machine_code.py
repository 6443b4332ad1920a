"""Compares the kernels of two cubins, byte for byte."""

from __future__ import annotations

import re
import struct
import subprocess
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

NOP = 0x918  # The opcode that pads a kernel. An opcode is an instruction's low 12 bits.
Kernels = dict[str, list[bytes]]  # The code of each overload of each name.


def _sections(cubin: bytes) -> Iterator[tuple[str, bytes]]:
    (table,) = struct.unpack_from("<Q", cubin, 0x28)
    size, count, names_index = struct.unpack_from("<HHH", cubin, 0x3A)
    headers = [struct.unpack_from("<I20xQQ", cubin, table + n * size) for n in range(count)]
    for name, start, length in headers:
        at = headers[names_index][1] + name
        yield cubin[at : cubin.index(0, at)].decode("latin-1"), cubin[start : start + length]


def _demangled(names: list[str]) -> list[str]:
    result = subprocess.run(
        ["c++filt", "-p"], input="\n".join(names), capture_output=True, text=True, check=True
    )
    # The name of an anonymous namespace depends on the file's path, so it is removed.
    return [
        re.sub(r"(_INTERNAL_|_GLOBAL__N_)\w+::|\(anonymous namespace\)::", "", name)
        for name in result.stdout.splitlines()
    ]


def kernels_in(cubin: Path) -> Kernels:
    sections = dict(_sections(cubin.read_bytes()))
    # Only a kernel has a bank of constants for its parameters.
    names = [
        name.removeprefix(".nv.constant0.")
        for name in sections
        if name.startswith(".nv.constant0.")
    ]
    found = defaultdict(list)
    for name, readable in sorted(zip(names, _demangled(names), strict=True)):
        found[readable].append(sections[f".text.{name}"])
    return found


def instruction_count(code: bytes) -> int:
    opcodes = [low & 0xFFF for (low,) in struct.iter_unpack("<H14x", code)]
    while opcodes[-1:] == [NOP]:
        opcodes.pop()
    return len(opcodes)


def _verdict(before: Kernels, after: Kernels, names: list[str]) -> str:
    """Says whether the code of one kernel, or of all a template's instantiations, changed."""
    changed = [name for name in names if sorted(before[name]) != sorted(after.get(name, []))]
    if not changed:
        return f"identical in all {len(names)} instantiations" if len(names) > 1 else "identical"

    def counts(name: str) -> tuple[int, int]:
        old, new = (sum(map(instruction_count, each.get(name, []))) for each in (before, after))
        return old, new

    worst = max(changed, key=lambda name: counts(name)[1] / counts(name)[0])
    lengths = "{} instructions before, and {} after".format(*counts(worst))
    if len(names) == 1:
        return f"differs, with {lengths}"
    return (
        f"differs in {len(changed)} of {len(names)} instantiations. At worst, {worst} has {lengths}"
    )


def comparison(before: Kernels, after: Kernels) -> list[str]:
    """A line for each kernel."""
    templates = defaultdict(list)
    for name in before:
        templates[re.sub(r"<.*>", "", name)].append(name)
    return [f"{each}: {_verdict(before, after, templates[each])}" for each in sorted(templates)]
