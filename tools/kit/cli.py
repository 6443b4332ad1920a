"""The kit's command line."""

from __future__ import annotations

import argparse
import json
import signal
import sys
import time
from pathlib import Path

from tools.kit import device_tests, layout, machine, results, timings
from tools.kit.runner import Runner, Step

KIT = Path(__file__).resolve().parents[2]


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(
        prog=f"python3 {layout.NAME}",
        description="Each part writes PART.jsonl, with its results, and PART.log, with what its "
        "steps printed. The status is 0 if every step passed.",
    )
    top.add_argument("part", choices=["timings", "tests"])
    top.add_argument("folder", nargs="?", type=Path, default=Path(), help="for those two files")
    top.add_argument("--seconds", type=float, default=560, help="its limit (default: %(default)s)")
    top.add_argument(
        "--only", nargs="+", metavar="TEST", help="of the tests, such as checked/views"
    )
    return top


def chosen_tests(manifest: results.Record, names: list[str] | None) -> list[Step]:
    steps = {test["name"]: Step(**test) for test in manifest["tests"]}
    for name in names or []:
        if name not in steps:
            raise layout.KitError(f"there is no test {name}. These are here: {', '.join(steps)}.")
    return [steps[name] for name in names or steps]


def run_part(runner: Runner, part: str, architecture: str, tests: list[Step]) -> None:
    workloads = timings.list_workloads(runner, "release")
    devices = results.of_kind(runner.writer.records, "device")
    if not devices:
        raise layout.KitError(f"the kit's programs cannot use a GPU here. {part}.log says why.")
    device = devices[0]
    print(f"The device is {'the emulator, not a GPU' if device['emulated'] else device['name']}.")
    if str(device["architecture"]) != architecture:
        raise layout.KitError(
            f"the kit is for sm_{architecture}, and this GPU is sm_{device['architecture']}. "
            f"Build it with ./dev gpu-kit --architecture {device['architecture']}."
        )
    if part == "timings":
        timings.take_timings(runner, device, workloads)
    else:
        device_tests.run_tests(runner, tests)


def run_kit(arguments: argparse.Namespace) -> int:
    start = time.monotonic()
    manifest = json.loads((KIT / layout.MANIFEST).read_text())
    tests = chosen_tests(manifest, arguments.only)
    machine.prepare(KIT)
    about = {"part": arguments.part, "commit": manifest["commit"]}
    about |= {"date": time.strftime("%Y-%m-%d"), "driver": machine.driver_version()}

    arguments.folder.mkdir(parents=True, exist_ok=True)
    results_file = arguments.folder / f"{arguments.part}.jsonl"
    log_file = results_file.with_suffix(".log")
    with results_file.open("w") as file, log_file.open("w", encoding="utf-8") as log:
        writer = results.Writer(file, **about)
        seconds = arguments.seconds - (time.monotonic() - start)
        runner = Runner(writer, log, machine.environment(), seconds)
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: runner.stop())
        run_part(runner, arguments.part, manifest["architecture"], tests)
        writer.finish()

    steps = results.of_kind(writer.records, "step")
    failed = [step for step in steps if step["failure"]]
    seconds = time.monotonic() - start
    print(f"\n{len(steps) - len(failed)} of {len(steps)} steps passed, in {seconds:.0f} s.")
    for step in failed:
        print(f"  {step['name']}: {step['failure']}")
    print(f"The results are in {results_file}, and the steps' output is in {log_file}.")
    return 1 if failed else 0


def main() -> int:
    try:
        return run_kit(parser().parse_args())
    except (layout.KitError, OSError) as error:
        print(f"{layout.NAME}: {error}", file=sys.stderr)
        return 2
