"""The kit's results file: one JSON record a line, from a "start" record to an "end" record."""

from __future__ import annotations

import json
import threading
from pathlib import Path
from typing import Any, TextIO

from tools.kit.layout import KitError

Record = dict[str, Any]

FORMAT = "faultline-gpu-kit 1"
REPETITIONS = 5


class Writer:
    """Each record is in the file as soon as it is added, so a run that is killed keeps them."""

    def __init__(self, file: TextIO, **about_the_run: object) -> None:
        self._file = file
        self._lock = threading.Lock()
        self.records: list[Record] = []
        self.add({"record": "start", "format": FORMAT, **about_the_run})

    def add(self, record: Record) -> None:
        with self._lock:
            self.records.append(record)
            print(json.dumps(record), file=self._file, flush=True)

    def finish(self) -> None:
        self.add({"record": "end", "records_before": len(self.records)})


def of_kind(records: list[Record], kind: str) -> list[Record]:
    return [record for record in records if record["record"] == kind]


def parse(line: str) -> Record | None:
    """The record on a line, if it has one."""
    try:
        value = json.loads(line)
    except ValueError:
        return None
    return value if isinstance(value, dict) and "record" in value else None


def read(file: Path) -> list[Record]:
    """The records of a run that reached its end."""
    try:
        lines = file.read_text(errors="replace").splitlines()
    except OSError as error:
        raise KitError(f"cannot read {file}: {error.strerror}") from None
    records = [record for record in map(parse, lines) if record]
    if not records or records[0].get("format") != FORMAT:
        raise KitError(f'{file} is not a results file of the GPU kit, in the format "{FORMAT}"')
    if records[-1]["record"] != "end":
        raise KitError(f"{file} is cut short: it does not end as a finished run does")
    if not len(lines) == len(records) == records[-1].get("records_before", 0) + 1:
        raise KitError(f"{file} is damaged: lines were lost, added or changed after the run")
    return records
