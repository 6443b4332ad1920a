"""One record as text for a terminal.

The library renders each report, and stores it in the record's "report" field. This module prints
that. A record from a release that had no such field gets a short form, which lists its fields.
"""

from __future__ import annotations

import json
import re

from faultline_cuda.report.record_format import Record
from faultline_cuda.terminal import escaped, quoted

# The fields that the short form's first rows show.
_HAVE_A_ROW = {"kind", "name", "file", "line", "function", "message", "index", "extents", "hint"}
# The `also` row leaves out those, the version, and what the rows that command.py adds show.
_NOT_REPEATED = {*_HAVE_A_ROW, "version", "hostname", "process_rank", "time", "lost"}


def record_text(record: Record) -> str:
    """The report, safe on a terminal whatever the record holds. No newline ends it."""
    if not record.get("report"):
        return _short_form(record)
    # Only a newline that starts an indented row is kept, so a file cannot forge a second headline.
    return "\n".join(map(escaped, re.split("\n(?=  )", record["report"])))


def row(label: str, text: str) -> str:
    """A row to append to a report, or nothing if it has no text."""
    return f"\n  {label:5} {escaped(text)}" if text else ""


def _short_form(record: Record) -> str:
    text = f"faultline: {escaped(record['kind'])} fault"
    if record["name"]:
        text += f" in {quoted(record['name'])}"
    text += row("why", record.get("message", ""))
    place = f"{record['file']}:{record['line']}" if record["file"] else "an unknown line"
    text += row("at", f"{place} in {record['function']}" if record["function"] else place)
    if record["index"]:
        text += row("index", f"{_list(record['index'])} of shape {_list(record['extents'])}")
    elif record["extents"]:
        text += row("shape", _list(record["extents"]))
    text += row("hint", record.get("hint", ""))
    other_fields = (
        f"{field}: {json.dumps(value, ensure_ascii=False)}"
        for field, value in record.items()
        if field not in _NOT_REPEATED
    )
    return text + row("also", ", ".join(other_fields))


def _list(numbers: list[int | str]) -> str:
    return f"[{', '.join(map(str, numbers))}]"
