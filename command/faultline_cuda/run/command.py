"""`faultline run`: starts the command, relays what its compilers report, and sums up."""

from __future__ import annotations

import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from faultline_cuda.errors import CommandError
from faultline_cuda.paths import cache_folder
from faultline_cuda.report import records
from faultline_cuda.run.closing import Closing
from faultline_cuda.run.environment import prepare_environment
from faultline_cuda.run.folder import Checks, Operators, RunFolder
from faultline_cuda.run.progress import Progress, say
from faultline_cuda.terminal import escaped

POLL_SECONDS = 0.1


def _plain_pattern(pattern: str) -> str:
    """The pass matches the end of a real path, which has no `.` or `..` in it."""
    if not pattern.strip() or "\t" in pattern:
        raise CommandError("--ignore needs a file, a file:line or a kernel's name.")
    if pattern.endswith("/"):
        pattern += "*"
    return os.path.realpath(pattern) if pattern.startswith(("./", "../", "/")) else pattern


def _wait_for(
    command: Sequence[str], environment: dict[str, str], progress: Progress
) -> tuple[int, bool]:
    """Returns the command's exit status, and whether a signal asked this run to stop."""
    if Path(command[0]).name == "sccache" and not "".join(command[1:2] or "-").startswith("-"):
        command = command[1:]  # The interceptor does this for every later process.
    try:
        child = subprocess.Popen(command, env=environment, close_fds=False)
    except OSError as error:
        message = f"cannot run {escaped(command[0])}: {error.strerror}."
        if command[0].endswith("nvcc"):
            message += " Put the CUDA toolkit's bin folder on PATH."
        raise CommandError(message) from None
    signals = []

    def on_signal(number: int, _frame: object) -> None:
        signals.append(number)
        # The terminal sends its interrupt to the command too, which decides whether to stop.
        if number != signal.SIGINT:
            child.send_signal(number)

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, on_signal)
    while child.poll() is None:
        progress.relay(time.monotonic())
        time.sleep(POLL_SECONDS)
    progress.relay(time.monotonic())
    return child.returncode if child.returncode >= 0 else 128 - child.returncode, bool(signals)


def run(
    command: Sequence[str],
    checks: Checks,
    *,
    bounds: str | None,
    is_strict: bool,
    operators: Operators,
) -> int:
    """Returns the command's exit status, or 1 if it succeeded despite a fault or --strict."""
    if not command:
        raise CommandError("give a command to run, such as: faultline run python train.py")
    if sys.platform != "linux":
        raise CommandError("checked builds need Linux.")
    checks = replace(checks, ignored=sorted(set(map(_plain_pattern, checks.ignored))))
    cache = cache_folder()
    default_reports = cache / "reports" / f"{time.strftime('%Y%m%d-%H%M%S')}-{os.getpid()}"
    reports = Path(os.environ.get("FAULTLINE_REPORT_DIR") or default_reports).absolute()
    earlier = records.snapshot(reports)
    with tempfile.TemporaryDirectory(prefix="faultline-", ignore_cleanup_errors=True) as path:
        folder = RunFolder(Path(path))
        environment = prepare_environment(folder, cache, checks, bounds, operators)
        environment["FAULTLINE_REPORT_DIR"] = str(reports)
        with folder.events_file.open("rb") as file:
            progress = Progress(file, time.monotonic())
            status, was_interrupted = _wait_for(command, environment, progress)
    faults = records.faults_since(reports, earlier, on_skip=say)
    # A refused launch does not fail the run: a correct program may try several configurations.
    real_faults = [fault for fault in faults if fault.record["kind"] != "bad_launch"]

    closing = Closing(progress.events, checks, operators)
    closing.warn_of_checked_files(cache)
    closing.sum_up_kernels()
    # A run that was cut short may yet have built what it seems to lack.
    if not was_interrupted and not progress.unfinished:
        closing.warn_of_options_with_no_effect()
        if not faults:
            closing.say_if_nothing_was_checked()
    fails_strict = is_strict and not closing.passes_strict()
    if real_faults or (faults and status != 0):
        closing.show_faults(real_faults or faults, reports)
    return status or int(bool(real_faults) or fails_strict)
