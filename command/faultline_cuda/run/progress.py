"""Relays the events of a run as they come, and shows that a long compile is still alive."""

from __future__ import annotations

import json
import os
import sys
from pathlib import Path
from typing import BinaryIO

from faultline_cuda.paths import shown
from faultline_cuda.run.folder import Event
from faultline_cuda.terminal import escaped

QUIET_SECONDS = 30


def say(text: str) -> None:
    print(f"faultline: {escaped(text)}", file=sys.stderr, flush=True)


def listed(names: list[str], most: int) -> str:
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


class Progress:
    def __init__(self, file: BinaryIO, now: float) -> None:
        self.events: dict[Event, None] = {}  # Each distinct one, in order.
        self.unfinished: dict[str, tuple[str, float]] = {}  # By source: its pid, and its start.
        self._file, self._last_said = file, now

    def relay(self, now: float) -> None:
        while (line := self._file.readline()).endswith(b"\n"):
            self._add(Event(**json.loads(line)), now)
        self._file.seek(-len(line), os.SEEK_CUR)
        if now - self._last_said < QUIET_SECONDS:
            return
        building = [
            f"{shown(source)} ({now - start:.0f} s)"
            for source, (pid, start) in self.unfinished.items()
            if now - start >= QUIET_SECONDS and Path("/proc", pid).exists()
        ]
        if building:
            self._say(f"still building {listed(building, 3)}", now)

    def _add(self, event: Event, now: float) -> None:
        if event.kind == "started":
            self.unfinished[event.subject] = event.detail, now
        elif event.kind in ("checked", "unchecked", "failed", "finished"):
            self.unfinished.pop(event.subject, None)
        # Each process that loads an extension repeats which of its files are unchecked.
        is_repeated = event.kind in ("unchecked", "operators_not_logged") and event in self.events
        if event.text and not is_repeated:
            self._say(event.text, now)
        self.events[event] = None

    def _say(self, text: str, now: float) -> None:
        say(text)
        self._last_said = now
