"""`faultline check`: lists what a checked build would not check."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from faultline_cuda.check.analysis import Analysis, analyse, merged
from faultline_cuda.check.findings import Finding
from faultline_cuda.check.summary import summary
from faultline_cuda.toolchain.command_line import SOURCE_SUFFIXES
from faultline_cuda.toolchain.nvcc import Nvcc, source_files


def _analyse_all(nvcc: Nvcc, files: list[Path]) -> Analysis:
    """Compiles a header alone only if no source includes it, as a source instantiates more."""
    analysing = partial(analyse, nvcc, files)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        found = merged(
            pool.map(analysing, [file for file in files if file.suffix in SOURCE_SUFFIXES])
        )
        unread = [f for f in files if f.suffix not in SOURCE_SUFFIXES and str(f) not in found.files]
        return merged([found, *pool.map(analysing, unread)])


def _as_json(findings: set[Finding]) -> list[dict[str, object]]:
    return [finding.as_json() for finding in sorted(findings)]


def check(names: Sequence[str], flags: Sequence[str], as_json: bool) -> int:
    files, nvcc = source_files(names), Nvcc.with_flags(flags)
    found = _analyse_all(nvcc, files)
    if as_json:
        print(json.dumps({"gaps": _as_json(found.gaps), "choices": _as_json(found.choices)}))
    else:
        print("".join(f"{gap}\n" for gap in sorted(found.gaps)), end="", flush=True)
    for line in summary(found):
        print(f"faultline: {line}", file=sys.stderr)
    return 1 if found.gaps else 0
