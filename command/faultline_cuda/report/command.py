"""faultline report: shows each distinct fault of a job once, earliest first."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Sequence
from itertools import groupby

from faultline_cuda.errors import CommandError
from faultline_cuda.report.record_text import record_text, row
from faultline_cuda.report.records import FILE_PATTERN, Fault, read_faults


def report(paths: Sequence[str | os.PathLike[str]], as_json: bool) -> int:
    """The exit status is 0 if the paths could be read, whatever they hold, and 2 otherwise."""
    try:
        faults = read_faults(*paths, on_skip=lambda message: print(message, file=sys.stderr))
    except CommandError as error:
        print(f"faultline: {error}", file=sys.stderr)
        return 2
    if as_json:
        print(json.dumps([vars(fault) for fault in faults], indent=2))
    elif faults:
        text = "\n\n".join(map(fault_text, faults))
        encoding = sys.stdout.encoding or "utf-8"
        print(text.encode(encoding, errors="backslashreplace").decode(encoding))
    else:
        print(
            "No fault records were found. A checked program that faults writes them to "
            f"{FILE_PATTERN} in the folder that FAULTLINE_REPORT_DIR names."
        )
    return 0


def fault_text(fault: Fault) -> str:
    """The earliest record's report, and the processes that saw the fault. No newline ends it."""
    seen = f"by {fault.process_count} {'process' if fault.process_count == 1 else 'processes'}"
    if fault.hosts:
        seen += f" on {', '.join(fault.hosts)}"
    if fault.process_ranks:
        noun = "rank" if len(fault.process_ranks) == 1 else "ranks"
        seen += f" ({noun} {_ranges(fault.process_ranks)})"
    if fault.record["time"]:
        seen += f", first at {fault.record['time']}"
    text = record_text(fault.record) + row("seen", seen)
    if lost := fault.record["lost"]:
        noun = "fault" if lost == 1 else "faults"
        text += row("lost", f"{lost} more {noun} at other lines could not be recorded")
    return text


def _ranges(ascending: Sequence[int]) -> str:
    """0, 1, 2, 5 becomes "0-2, 5"."""
    groups = groupby(enumerate(ascending), key=lambda pair: pair[1] - pair[0])
    runs = [[number for _, number in group] for _, group in groups]
    return ", ".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)
