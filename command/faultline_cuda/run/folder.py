"""The temporary folder through which a run and the compilers under it talk.

A build tool often hides what its compilers print, so they append events to a file here.
"""

from __future__ import annotations

import json
import os
from dataclasses import asdict, dataclass
from pathlib import Path

VARIABLE = "FAULTLINE_RUN_FOLDER"  # The interceptor and the runtime in native/ read it too.


@dataclass(frozen=True)
class Settings:
    cache: str
    fingerprint: str
    offsets: bool
    interceptor: str  # The interceptor's entry in LD_PRELOAD.


@dataclass(frozen=True)
class Event:
    text: str = ""  # A line for the user.
    is_cuda: bool = False  # Whether this is the outcome of a CUDA file's build.
    is_checked: bool = False  # Whether a CUDA file was built with checks.
    output: str = ""  # A checked file that has been written.


@dataclass(frozen=True)
class RunFolder:
    path: Path

    @staticmethod
    def of_this_process() -> RunFolder:
        return RunFolder(Path(os.environ[VARIABLE]))

    def write_settings(self, settings: Settings) -> None:
        (self.path / "settings.json").write_text(json.dumps(asdict(settings)))
        self.events_file.touch()

    def settings(self) -> Settings:
        return Settings(**json.loads((self.path / "settings.json").read_text()))

    @property
    def events_file(self) -> Path:
        return self.path / "events.jsonl"

    def post(self, event: Event) -> None:
        with self.events_file.open("ab", buffering=0) as file:  # One write, so lines never mix.
            file.write(json.dumps(asdict(event)).encode() + b"\n")

    def has_launched(self) -> bool:
        """Whether any checked code has launched a kernel."""
        return (self.path / "launched").exists()
