"""`faultline check`: lists what a checked build would not check."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from faultline_cuda.building.command_line import CPP_SUFFIXES
from faultline_cuda.building.nvcc import Nvcc, source_files
from faultline_cuda.checking.survey import Survey, survey
from faultline_cuda.findings import Finding, counted

SOURCES = (".cu", *CPP_SUFFIXES)


def merged(surveys: Iterable[Survey]) -> Survey:
    """Files share headers, and a macro repeats an access. Each place is listed once."""
    whole = Survey()
    for each in surveys:
        whole.gaps |= each.gaps
        whole.choices |= each.choices
        whole.files |= each.files
        for kernel, is_instantiated in each.kernels.items():
            whole.kernels[kernel] = is_instantiated or whole.kernels.get(kernel, False)
    whole.gaps = set({gap[:4]: gap for gap in sorted(whole.gaps, reverse=True)}.values())
    return whole


def summary(found: Survey) -> list[str]:
    lines = [
        f"the kernel {kernel.message} is a template that these files do not instantiate, so only "
        "its declared types were seen. Check a file that launches it."
        for kernel, is_instantiated in sorted(found.kernels.items())
        if not is_instantiated
    ]
    errors = sum(gap.kind == "compile_error" for gap in found.gaps)
    if errors:
        return [*lines, f"{counted(errors, 'error')} to mend before every access can be listed."]
    gaps = counted(len(found.gaps), "place is", "places are") if found.gaps else "no place is"
    kernels = counted(len(found.kernels), "kernel")
    choices = f" {counted(len(found.choices), 'use')} of fl::unchecked, by choice."
    return [*lines, f"in {kernels}, {gaps} left unchecked.{choices * bool(found.choices)}"]


def _survey_all(nvcc: Nvcc, files: list[Path]) -> Survey:
    """A header is compiled alone only if no source includes it, since its callers say more."""
    surveying = partial(survey, nvcc, files)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        found = merged(pool.map(surveying, [file for file in files if file.suffix in SOURCES]))
        unread = [f for f in files if f.suffix not in SOURCES and str(f) not in found.files]
        return merged([found, *pool.map(surveying, unread)])


def _as_json(findings: set[Finding]) -> list[dict[str, object]]:
    return [finding._asdict() for finding in sorted(findings)]


def check(names: Sequence[str], flags: Sequence[str], as_json: bool) -> int:
    files, nvcc = source_files(names), Nvcc.with_flags(flags)
    found = _survey_all(nvcc, files)
    if as_json:
        print(json.dumps({"gaps": _as_json(found.gaps), "choices": _as_json(found.choices)}))
    else:
        print("".join(f"{gap}\n" for gap in sorted(found.gaps)), end="", flush=True)
    for line in summary(found):
        print(f"faultline: {line}", file=sys.stderr)
    return 1 if found.gaps else 0
