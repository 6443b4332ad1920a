"""One record as a report for people: the text that detail/runtime/output/report_text.hpp gives."""

from __future__ import annotations

import json
from collections.abc import Iterable
from pathlib import Path

from faultline_cuda.report.record_format import KNOWN_FIELDS, Record
from faultline_cuda.report.source_quote import quote_statement, quote_statement_at
from faultline_cuda.terminal import escaped, quoted

_MESSAGE_IN_HEADLINE = ("offset_overflow", "bad_value", "assertion", "unwritten")


def record_text(record: Record) -> str:
    text = f"faultline: {escaped(_headline(record))}"
    if record["kind"] not in _MESSAGE_IN_HEADLINE:
        text += row("why", record.get("message", ""))
    if record["file"]:
        function = f" in {record['function']}" if record["function"] else ""
        text += row("at", f"{record['file']}:{record['line']}{function}")
        text += _source_rows(quote_statement(Path(record["file"]), record["line"]))
    elif record["kind"] != "crash":
        text += row("at", "an unknown line: operator-> cannot see its caller")
    if record.get("formed_at"):
        text += row("via", f"the pointer formed at {record['formed_at']}")
        text += _source_rows(quote_statement_at(record["formed_at"]))
    if record["extents"]:
        text += row("index" if record["index"] else "shape", _storage(record))
    text += row("bound", record.get("bound_note", ""))
    text += row("by", _thread(record))
    text += row("from", _launch(record))
    text += "".join(row("after", launch) for launch in record.get("earlier_launches", []))
    text += row("hint", record.get("hint", ""))
    return text + row("also", _later_fields(record))


def row(label: str, text: str) -> str:
    """A row to append to a report, or nothing if it has no text."""
    return f"\n  {label:5} {escaped(text)}" if text else ""


def _joined(numbers: Iterable[object], separator: str = ", ") -> str:
    return separator.join(map(str, numbers))


def _subject(record: Record) -> str:
    if record["name"]:
        return quoted(record["name"])
    if record["kind"] == "bad_binding":
        return "an unnamed pointer or view"
    if record["kind"] == "absent":
        return "an unnamed null pointer"
    return f"unnamed {record['space']} memory"


def _headline(record: Record) -> str:
    subject, message = _subject(record), record.get("message", "")
    verb = {"read": "read of", "write": "write to"}.get(record["access"], "access to")
    access, kernel = f"{verb} {subject}", record.get("kernel", "")
    crash_place = f"during {kernel}" if kernel else "outside every checked launch"
    headlines = {
        "out_of_bounds": f"out-of-bounds {access}{_bad_index(record)}",
        "misaligned": f"misaligned {access}",
        "offset_overflow": f"integer overflow: {message}",
        "absent": f"{access}, which is absent" if record["name"] else access,
        "bad_value": f"bad value in {subject}: {message}",
        "bad_binding": f"cannot bind {subject}",
        "assertion": f"assertion failed: {message}",
        "bad_launch": f"cannot launch {kernel}",
        "unwritten": message,
        "crash": f"a crash that no check saw, {crash_place}",
    }
    return str(headlines.get(record["kind"], f"{record['kind']} in {subject}"))


def _bad_index(record: Record) -> str:
    dim, index, extents = record["dim"], record["index"], record["extents"]
    if not 0 <= dim < min(len(index), len(extents)):
        return ""
    dimension = f", dim {dim}" if len(extents) > 1 else ""
    return f"{dimension}: index {index[dim]}, extent {extents[dim]}"


def _source_rows(lines: dict[int, str]) -> str:
    return "".join(
        row(">" if distance == 0 and len(lines) > 1 else "|", text)
        for distance, text in lines.items()
    )


def _storage(record: Record) -> str:
    text = f"[{_joined(record['index'])}] of shape " if record["index"] else ""
    text += f"[{_joined(record['extents'])}]"
    if record.get("element_type"):
        text += f", {record['element_type']}"
    # Absent data is nowhere, and a release build cannot tell where data that it refuses is.
    is_refusal_on_host = record["kind"] == "bad_binding" and record["device"] < 0
    if record["kind"] != "absent" and not is_refusal_on_host:
        text += f" in {record['space']} memory"
    return f"{text}, bound at {record['bound_at']}" if record.get("bound_at") else text


def _thread(record: Record) -> str:
    if record["device"] < 0:
        return "the host"
    if record["kind"] in ("unwritten", "crash"):
        return f"device {record['device']}"
    block, thread = _joined(record["block"], ","), _joined(record["thread"], ",")
    text = f"block ({block}) thread ({thread}) on device {record['device']}"
    if record["count"] <= 1:
        return text
    faults = "faults at this line" if record["line"] else "such faults"
    return f"{text}, first of {record['count']} {faults}"


def _launch(record: Record) -> str:
    """It leaves out what the other rows have said."""
    kernel: str = record.get("kernel", "")
    place = record.get("launched_at", "")
    if record["kind"] in ("bad_launch", "crash"):
        return ""
    if not kernel:
        return f"the launch before {place}" if place else ""
    is_own_line = place == f"{record['file']}:{record['line']}"
    return kernel if not place or is_own_line else f"{kernel}, launched at {place}"


def _later_fields(record: Record) -> str:
    return ", ".join(
        f"{field}: {json.dumps(value, ensure_ascii=False)}"
        for field, value in record.items()
        if field not in KNOWN_FIELDS
    )
