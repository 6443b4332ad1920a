"""`faultline run`: starts the command, relays what its compilers report, and sums up."""

from __future__ import annotations

import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import BinaryIO

from faultline_cuda.errors import CommandError
from faultline_cuda.paths import cache_folder
from faultline_cuda.report import records
from faultline_cuda.report.command import fault_text
from faultline_cuda.run.environment import prepare_environment
from faultline_cuda.run.folder import Event, RunFolder
from faultline_cuda.terminal import escaped
from faultline_cuda.toolchain.nvcc import find_nvcc

POLL_SECONDS = 0.1
NOTHING_WAS_CHECKED = """\
faultline: nothing was checked: the command compiled no CUDA source, and launched no checked kernel.
  A prebuilt wheel       build it from source: faultline run pip install --no-build-isolation SOURCE
  An up-to-date build    clean it, so that its compilers run again
  Triton, or PyTorch's   these kernels have no CUDA source to check: try compute-sanitizer"""


def say(text: str) -> None:
    print(f"faultline: {escaped(text)}", file=sys.stderr, flush=True)


def _relay_events(file: BinaryIO, events: list[Event]) -> None:
    while (line := file.readline()).endswith(b"\n"):
        events.append(Event(**json.loads(line)))
        if events[-1].text:
            say(events[-1].text)
    file.seek(-len(line), os.SEEK_CUR)


def _wait_for(
    command: Sequence[str], environment: dict[str, str], folder: RunFolder, events: list[Event]
) -> int:
    try:
        child = subprocess.Popen(command, env=environment, close_fds=False)
    except OSError as error:
        message = f"cannot run {escaped(command[0])}: {error.strerror}."
        if command[0].endswith("nvcc"):
            message += " Put the CUDA toolkit's bin folder on PATH."
        raise CommandError(message) from None
    # The terminal sends its interrupt to the command too, which decides whether to stop.
    signal.signal(signal.SIGINT, lambda *_: None)
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda received, _: child.send_signal(received))
    with folder.events_file.open("rb") as file:
        while child.poll() is None:
            _relay_events(file, events)
            time.sleep(POLL_SECONDS)
        _relay_events(file, events)
    return child.returncode if child.returncode >= 0 else 128 - child.returncode


def _warn_of_checked_files(events: Sequence[Event], cache: Path) -> None:
    outputs = (Path(event.output) for event in events if event.output)
    left = sorted({str(each) for each in outputs if not each.is_relative_to(cache)})
    if left := [each for each in left if Path(each).exists()]:
        listed = ", ".join(left[:3])
        if len(left) > 3:
            listed += f" and {len(left) - 3} more"
        say(
            f"the command left checked files: {listed}. They, and whatever was linked from them, "
            "stay checked until you clean or reinstall. Do not ship or time them."
        )


def _say_if_nothing_was_checked(events: Sequence[Event], folder: RunFolder) -> None:
    if folder.has_launched() or any(event.is_checked for event in events):
        return
    if any(event.is_cuda for event in events):
        say("nothing was checked: no file above was built with checks.")
        return
    print(NOTHING_WAS_CHECKED, file=sys.stderr)
    if find_nvcc() is None:
        say("nvcc was not found either. Install the CUDA toolkit, and put its bin folder on PATH.")


def _show_first_fault(faults: Sequence[records.Fault], folder: Path) -> None:
    print(file=sys.stderr)
    more = f", of {len(faults)} distinct ones" if len(faults) > 1 else ""
    say(f"the first fault{more}. The records are in {folder}")
    print(fault_text(faults[0]), file=sys.stderr)


def run(command: Sequence[str], *, offsets: bool, bounds: str | None) -> int:
    """Returns the command's exit status, or 1 if it succeeded despite a fault."""
    if not command:
        raise CommandError("give a command to run, such as: faultline run python train.py")
    if sys.platform != "linux":
        raise CommandError("checked builds need Linux.")
    cache, events = cache_folder(), list[Event]()
    default_reports = cache / "reports" / f"{time.strftime('%Y%m%d-%H%M%S')}-{os.getpid()}"
    reports = Path(os.environ.get("FAULTLINE_REPORT_DIR") or default_reports).absolute()
    earlier = records.snapshot(reports)
    with tempfile.TemporaryDirectory(prefix="faultline-", ignore_cleanup_errors=True) as path:
        folder = RunFolder(Path(path))
        environment = prepare_environment(folder, cache, offsets=offsets, bounds=bounds)
        environment["FAULTLINE_REPORT_DIR"] = str(reports)
        status = _wait_for(command, environment, folder, events)
        faults = records.faults_since(reports, earlier, on_skip=say)
        _warn_of_checked_files(events, cache)
        # A build that fails has said why, and needs no second message.
        if not faults and not (status != 0 and Event(is_cuda=True) in events):
            _say_if_nothing_was_checked(events, folder)
    # A refused launch does not fail the run: a correct program may try several configurations.
    real_faults = [fault for fault in faults if fault.record["kind"] != "bad_launch"]
    if real_faults or (faults and status != 0):
        _show_first_fault(real_faults or faults, reports)
    return status or int(bool(real_faults))
