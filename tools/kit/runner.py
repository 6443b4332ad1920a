"""Runs the kit's steps, each a process with a time limit, and judges how they end."""

from __future__ import annotations

import contextlib
import math
import os
import re
import shlex
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TextIO

from tools.kit import results

OUT_OF_TIME = "out of time"
LOGGED_CHARACTERS = 100_000  # Of each step, which keeps the whole log to a few megabytes.


@dataclass(frozen=True)
class Step:
    """It passes if it ends in time, with exactly `status`, and its output matches `prints`."""

    name: str
    command: list[str]
    seconds: float = math.inf
    status: int = 0  # A signal's is negative.
    prints: str = ""  # A regular expression.
    folder: str | None = None
    environment: dict[str, str] = field(default_factory=dict)
    build: str | None = None  # Added to each record that the step prints.


def describe(status: int) -> str:
    return f"status {status}" if status >= 0 else f"signal {-status} ({signal.strsignal(-status)})"


def failure_of(step: Step, status: int | None, output: str) -> str | None:
    """`status` is None for a step that had to be stopped."""
    if status is None:
        return OUT_OF_TIME
    if status != step.status:
        return f"expected {describe(step.status)}, got {describe(status)}"
    if not re.search(step.prints, output, re.DOTALL):
        return f"nothing in its output matches {step.prints}"
    return None


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most // 2]}\n[...]\n{text[-most // 2 :]}"


class Runner:
    """Steps may run from several threads. None runs past the deadline."""

    def __init__(
        self, writer: results.Writer, log: TextIO, environment: Mapping[str, str], seconds: float
    ) -> None:
        self.writer = writer
        self._log = log
        self._environment = environment
        self._deadline = time.monotonic() + seconds
        self._lock = threading.Lock()

    def seconds_left(self) -> float:
        return self._deadline - time.monotonic()

    def stop(self) -> None:
        self._deadline = -math.inf

    def run(self, step: Step) -> list[results.Record]:
        """Returns the records that the step printed. They reach the results file as they come."""
        lines: list[str] = []
        records: list[results.Record] = []

        def take(line: str) -> None:
            lines.append(line)
            if record := results.parse(line):
                records.append({**record, "step": step.name, "build": step.build})
                self.writer.add(records[-1])

        start = time.monotonic()
        try:
            status = self._execute(step, take) if self.seconds_left() > 0 else None
            failure = failure_of(step, status, "\n".join(lines))
        except OSError as error:
            failure = f"cannot start it: {error}"
        self._report(step, failure, time.monotonic() - start, "\n".join(lines))
        return records

    def _execute(self, step: Step, take: Callable[[str], None]) -> int | None:
        """The output goes to a file, since a pipe stays open while any child of the step lives."""
        limit = time.monotonic() + step.seconds
        with tempfile.TemporaryDirectory() as scratch:
            output = Path(scratch, "output")
            with output.open("ab") as sink:
                process = subprocess.Popen(
                    step.command,
                    cwd=step.folder,
                    env=self._environment_of(step),
                    stdin=subprocess.DEVNULL,
                    stdout=sink,
                    stderr=sink,
                    start_new_session=True,
                )
            with output.open(errors="replace") as source:
                unfinished = ""
                while process.poll() is None and time.monotonic() < min(limit, self._deadline):
                    time.sleep(0.05)
                    *finished, unfinished = (unfinished + source.read()).split("\n")
                    for line in finished:
                        take(line)
                status = process.poll()
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
                # A process that is stuck in the driver outlives even that signal.
                with contextlib.suppress(subprocess.TimeoutExpired):
                    process.wait(5)
                for line in (unfinished + source.read()).splitlines():
                    take(line)
        return status

    def _environment_of(self, step: Step) -> dict[str, str]:
        """A step's own PYTHONPATH goes before the kit's, and does not replace it."""
        paths = (each.get("PYTHONPATH") for each in (step.environment, self._environment))
        python_path = os.pathsep.join(filter(None, paths))
        return {**self._environment, **step.environment, "PYTHONPATH": python_path}

    def _report(self, step: Step, failure: str | None, seconds: float, output: str) -> None:
        record = {"name": step.name, "failure": failure, "seconds": round(seconds, 1)}
        self.writer.add({"record": "step", **record})
        line = f"FAIL {step.name}: {failure}" if failure else f"PASS {step.name}"
        line += f" ({seconds:.1f} s)"
        text = shortened(output, LOGGED_CHARACTERS)
        with self._lock:
            print(line, flush=True)
            print(f"=== {line}\n$ {shlex.join(step.command)}\n{text}\n", file=self._log, flush=True)
