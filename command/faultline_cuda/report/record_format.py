"""Parses one line of a record file. docs/fault.schema.json describes the record.

It is looser than the schema, since a later release may add fields and kinds of fault.
"""

from __future__ import annotations

import json
import re
from collections.abc import Callable
from typing import Any

Record = dict[str, Any]


def _is_text(value: object) -> bool:
    return isinstance(value, str)


def _is_integer(value: object) -> bool:
    return isinstance(value, int) and not isinstance(value, bool)


def _is_wide_integer(value: object) -> bool:
    """An integer, or the string that stands for one beyond 2^53."""
    return _is_integer(value) or (isinstance(value, str) and bool(re.fullmatch("-?[0-9]+", value)))


def _is_number(value: object) -> bool:
    special = ("NaN", "Infinity", "-Infinity")
    return _is_wide_integer(value) or isinstance(value, float) or value in special


def _is_time(value: object) -> bool:
    """A UTC time in the library's form, or empty. Times are sorted as text, so no other will do."""
    form = r"(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z)?"
    return isinstance(value, str) and bool(re.fullmatch(form, value))


def _list_of(is_item: Callable[[object], bool]) -> Callable[[object], bool]:
    return lambda value: isinstance(value, list) and all(map(is_item, value))


_TEXT = ("a string", _is_text)
_TEXTS = ("a list of strings", _list_of(_is_text))
_INTEGER = ("an integer", _is_integer)
_WIDE_INTEGER = ("an integer", _is_wide_integer)
_INTEGERS = ("a list of integers", _list_of(_is_wide_integer))
_NUMBER = ("a number", _is_number)
_NUMBERS = ("a list of numbers", _list_of(_is_number))
_BOOLEAN = ("true or false", lambda value: isinstance(value, bool))

_REQUIRED = {
    **dict.fromkeys(["version", "dim", "line", "device", "count", "lost", "pid"], _INTEGER),
    **dict.fromkeys(["kind", "name", "space", "access", "file", "function"], _TEXT),
    "hostname": _TEXT,
    "time": ("a time in the form 2026-01-02T03:04:05.006Z", _is_time),
    **dict.fromkeys(["index", "extents", "block", "thread"], _INTEGERS),
}
_OPTIONAL = {
    **dict.fromkeys(["element_type", "bound_at", "launched_at", "formed_at", "operation"], _TEXT),
    **dict.fromkeys(["message", "hint", "bound_note", "kernel", "report"], _TEXT),
    **dict.fromkeys(["parameter", "arguments", "configuration", "model_line"], _TEXT),
    **dict.fromkeys(["backward_node", "forward_line"], _TEXT),
    **dict.fromkeys(["width", "alignment", "length"], _WIDE_INTEGER),
    **dict.fromkeys(["whole_extents", "part_start", "whole_index", "program"], _INTEGERS),
    **dict.fromkeys(["operands", "range"], _NUMBERS),
    "value": _NUMBER,
    "process_rank": _INTEGER,
    **dict.fromkeys(["launch_is_uncertain", "is_autotuning", "thread_is_unknown"], _BOOLEAN),
    **dict.fromkeys(["earlier_launches", "calls", "python_calls"], _TEXTS),
}
KNOWN_FIELDS = {**_REQUIRED, **_OPTIONAL}


def parse_record(line: str) -> Record:
    """Raises ValueError, with the reason, if the line is not a record."""
    try:
        record = json.loads(line)
        json.dumps(record, allow_nan=False)  # Python reads a bare NaN, which JSON does not have.
    except (ValueError, RecursionError):
        raise ValueError("it is not JSON, or was cut short") from None
    if not isinstance(record, dict):
        raise ValueError("it is not a JSON object")
    for field, (expected, is_valid) in KNOWN_FIELDS.items():
        if field not in record:
            if field in _REQUIRED:
                raise ValueError(f'it has no "{field}"')
        elif not is_valid(record[field]):
            raise ValueError(f'its "{field}" is not {expected}')
    return record
