"""Records how long each test takes to run, and each target to compile."""

from __future__ import annotations

import json
import re
from collections import defaultdict
from pathlib import Path
from xml.etree import ElementTree

from tools.dev import system

RECORD = system.BUILD / "test-times.json"
SHOWN = 5

Seconds = dict[str, float]


def run_times(junit: Path) -> Seconds:
    cases = ElementTree.parse(junit).iter("testcase")
    return {case.attrib["name"]: round(float(case.attrib["time"]), 1) for case in cases}


def compile_times(build_folder: Path) -> Seconds:
    """By the clock, as each object was last built. Only Ninja keeps such a log."""
    log = build_folder / ".ninja_log"
    steps = re.findall(
        r"^(\d+)\t(\d+)\t\d+\t(.*CMakeFiles/(\w+)\.dir/.*\.o)\t",
        log.read_text() if log.exists() else "",
        re.MULTILINE,
    )
    latest = {file: (target, int(end) - int(start)) for start, end, file, target in steps}
    milliseconds: dict[str, int] = defaultdict(int)
    for target, duration in latest.values():
        milliseconds[target] += duration
    return {target: round(total / 1000, 1) for target, total in milliseconds.items()}


def slowest_first(seconds: Seconds) -> Seconds:
    return dict(sorted(seconds.items(), key=lambda item: -item[1]))


def record(mode: str, build_folder: Path, junit: Path) -> None:
    """Tests that this run left out keep their earlier times."""
    times: dict[str, Seconds] = json.loads(RECORD.read_text()) if RECORD.exists() else {}
    ran = slowest_first(run_times(junit))
    times[f"{mode}: run"] = slowest_first(times.get(f"{mode}: run", {}) | ran)
    times[f"{mode}: compile"] = slowest_first(compile_times(build_folder))
    RECORD.write_text(json.dumps(times, indent=1))
    slowest = ", ".join(f"{name} {seconds:.0f} s" for name, seconds in list(ran.items())[:SHOWN])
    print(f"Slowest: {slowest}. Every time is in {RECORD.relative_to(system.ROOT)}.", flush=True)
