"""Reads the record files of a job, and merges the records of each distinct fault."""

from __future__ import annotations

import fnmatch
import io
import os
import stat
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NoReturn

from faultline_cuda.errors import CommandError
from faultline_cuda.report.record_format import Record, parse_record
from faultline_cuda.terminal import escaped

FILE_PATTERN = "faultline-*.jsonl"


@dataclass(frozen=True)
class Fault:
    """The records that share a kind, a name, a file and a line."""

    record: Record  # The earliest of them. Its "report", if it has one, is the text for people.
    hosts: tuple[str, ...]  # The hosts that saw the fault, sorted.
    process_ranks: tuple[int, ...]  # The ranks that saw it, sorted. A process may have no rank.
    process_count: int  # How many processes saw it.


def read_faults(
    *paths: str | os.PathLike[str], on_skip: Callable[[str], object] = warnings.warn
) -> list[Fault]:
    """The distinct faults in some record files, or in folders of them, earliest first.

    `on_skip` gets a message for each line that is not a record. A path that cannot be read raises
    CommandError.
    """
    files: dict[str, Path] = {}
    for path in map(Path, paths):
        for file in _files_named_by(path):
            files.setdefault(os.path.realpath(file), file)
    return _merge(record for file in files.values() for record in _read(file, 0, on_skip))


def snapshot(folder: str | os.PathLike[str]) -> dict[Path, int]:
    """The size of each record file under a folder, which need not exist yet."""
    sizes = {}
    for file in _files_under(Path(folder).absolute(), None):
        with suppress(OSError):  # Another job may be clearing its own files away.
            sizes[file] = file.stat().st_size
    return sizes


def faults_since(
    folder: str | os.PathLike[str],
    earlier: Mapping[Path, int],
    *,
    on_skip: Callable[[str], object] = warnings.warn,
) -> list[Fault]:
    """As read_faults, for what was written under a folder since a snapshot of it."""

    def new_records() -> Iterator[Record]:
        for file, size in snapshot(folder).items():
            start = earlier.get(file, 0)
            if size != start:
                # A file that has shrunk was replaced, so all of it is new.
                yield from _read(file, start if size > start else 0, on_skip)

    return _merge(new_records())


def _refuse(error: OSError) -> NoReturn:
    raise CommandError(
        f"cannot read {escaped(str(error.filename))}: {error.strerror}. "
        f"Give a record file, or a folder that holds {FILE_PATTERN} files."
    ) from error


def _files_named_by(path: Path) -> list[Path]:
    try:
        is_folder = stat.S_ISDIR(path.stat().st_mode)
    except OSError as error:
        _refuse(error)
    return _files_under(path, _refuse) if is_folder else [path]


def _files_under(folder: Path, on_error: Callable[[OSError], None] | None) -> list[Path]:
    return sorted(
        Path(parent, name)
        for parent, _, names in os.walk(folder, onerror=on_error)
        for name in fnmatch.filter(names, FILE_PATTERN)
    )


def _lines(file: Path, start: int) -> Iterator[tuple[int, str]]:
    """Each line from byte `start` on, with its number."""
    try:
        with file.open("rb") as data:
            skipped = 0
            while start > 0 and (part := data.readline(start)):
                start -= len(part)
                skipped += part.endswith(b"\n")
            yield from enumerate(io.TextIOWrapper(data, "utf-8", "replace"), skipped + 1)
    except OSError as error:
        error.filename = file
        _refuse(error)


def _read(file: Path, start: int, on_skip: Callable[[str], object]) -> Iterator[Record]:
    for number, written in _lines(file, start):
        # Files that were joined may each have had a byte order mark.
        if not (line := written.removeprefix("\ufeff").strip()):
            continue
        try:
            yield parse_record(line)
        except ValueError as reason:
            on_skip(f"{escaped(str(file))}:{number}: skipped, not a fault record: {reason}")


@dataclass
class _Group:
    """What is kept of a fault's records, however many there are."""

    order: tuple[bool, str, int]  # Sorts the earliest record among all those read.
    record: Record
    # By host and rank. Containers can share a host name and a pid, and then only ranks differ.
    pids: dict[tuple[str, int | None], set[int]] = field(default_factory=dict)

    def fault(self) -> Fault:
        return Fault(
            record=self.record,
            hosts=tuple(sorted({host for host, _ in self.pids if host})),
            process_ranks=tuple(sorted({rank for _, rank in self.pids if rank is not None})),
            process_count=sum(map(len, self.pids.values())),
        )


def _merge(records: Iterable[Record]) -> list[Fault]:
    groups: dict[tuple[object, ...], _Group] = {}
    for number, record in enumerate(records):
        # Times have one fixed form, so they sort as text. Equal ones keep their order.
        order = (not record["time"], record["time"], number)
        key = (record["kind"], record["name"], record["file"], record["line"])
        group = groups.setdefault(key, _Group(order, record))
        if order < group.order:
            group.order, group.record = order, record
        process = (record["hostname"], record.get("process_rank"))
        group.pids.setdefault(process, set()).add(record["pid"])
    return [group.fault() for group in sorted(groups.values(), key=lambda group: group.order)]
