"""Asks ptxas about the registers of kernels, with the options that a build gives it."""

from __future__ import annotations

import re
import shlex
from collections.abc import Sequence
from pathlib import Path

from faultline_cuda.toolchain.steps import Steps, run_compiler

LONGEST_ARGUMENT = 100_000  # Linux refuses a command with one of 128 KiB.


def _options(plan: Steps, ptx: Path) -> list[str]:
    """Those of the first step that assembles the file, without its output."""
    for step in plan.steps:
        program, *words = shlex.split(step.command)
        if Path(program).name == "ptxas" and str(ptx) in words:
            output = words.index("-o") if "-o" in words else len(words)
            return [word for word in words[:output] + words[output + 2 :] if word != str(ptx)]
    return []


def register_limit(plan: Steps, ptx: Path) -> int | None:
    given = re.findall(r"-maxrregcount[= ](\d+)", " ".join(_options(plan, ptx)))
    return int(given[-1]) if given else None


def count_registers(plan: Steps, ptx: Path, kernels: Sequence[str]) -> dict[str, int]:
    """For a virtual target, the counts are those of the GPU that it is named for."""
    options = [word.replace("-arch=compute_", "-arch=sm_") for word in _options(plan, ptx)]
    if not options:
        options = ["-arch=" + re.findall(rb"\.target\s+(\w+)", ptx.read_bytes())[0].decode()]
    if len(entries := ",".join(kernels)) < LONGEST_ARGUMENT:
        options.append(f"--entry={entries}")
    command: list[str | Path] = ["ptxas", *options, "-v", ptx, "-o", ptx.with_suffix(".counted")]
    printed = run_compiler(command, plan.environment)
    counts = re.findall(r"Compiling entry function '(\S+)'.*?Used (\d+) registers", printed, re.S)
    return {kernel: int(count) for kernel, count in counts}
