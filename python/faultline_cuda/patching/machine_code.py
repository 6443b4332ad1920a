"""Compares the kernels of two cubins, byte for byte."""

from __future__ import annotations

import re
import struct
import subprocess
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

NOP = 0x918  # In an instruction's low 12 bits. A kernel is padded with these.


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
    # The mark of a file's own namespace changes with the file.
    return [
        re.sub(r"(_INTERNAL_|_GLOBAL__N_)\w+::|\(anonymous namespace\)::", "", name)
        for name in result.stdout.splitlines()
    ]


def kernels_in(cubin: Path) -> dict[str, list[bytes]]:
    """The code of each overload of each name."""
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


def comparison(before: dict[str, list[bytes]], after: dict[str, list[bytes]]) -> list[str]:
    """A line for each kernel. A template's identical instantiations share one."""
    templates = defaultdict(list)
    for name in before:
        templates[re.sub(r"<.*>", "", name)].append(name)
    lines = []
    for template, names in sorted(templates.items()):
        changed = [name for name in names if sorted(before[name]) != sorted(after.get(name, []))]
        same = len(names) - len(changed)
        if same > 0:
            lines.append(
                f"{template}: identical"
                + f" in {same} of {len(names)} instantiations" * (len(names) > 1)
            )
        for name in changed:
            old, new = (sum(map(instruction_count, each.get(name, []))) for each in (before, after))
            lines.append(f"{name}: differs, with {new} instructions for {old}")
    return lines
