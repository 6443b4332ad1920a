"""The families of small kernels. families.json lists them, and CMake reads it too.

The family NAME has its raw kernels in baselines/NAME.cu, in the namespace NAME::raw, and their
inputs in workloads/NAME.cpp. Its ports, if it has any, are files in ports/. A workload is
named "KERNEL on PORT", or where bench::with_ports is false or there is no port, "KERNEL".
"""

from __future__ import annotations

import json
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Work:
    """One unit of a kernel's work, known by an opcode that only that work has."""

    unit: str
    opcode: str
    count: int = 1


@dataclass(frozen=True)
class Family:
    ports: dict[str, str]  # The file of each kind: "pointers", "views" or "ranges".
    kernels: dict[str, Work]


FAMILIES = {
    name: Family(entry["ports"], {k: Work(**work) for k, work in entry["kernels"].items()})
    for name, entry in json.loads(Path(__file__).with_suffix(".json").read_text()).items()
}
WORK = {name: work for family in FAMILIES.values() for name, work in family.kernels.items()}
