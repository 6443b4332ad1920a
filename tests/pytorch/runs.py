"""Runs the programs of triton_programs/ and operator_programs/."""

import json
import sys
from pathlib import Path
from tempfile import mkdtemp

from tests.command.commands import run

PYTHON = sys.executable


def check(programs, command, *options, **settings):
    """`command` is a program, and the cases to run."""
    return run(programs, *options, PYTHON, *command.split(), **settings)


def check_children(programs, command, *options, **settings):
    """For a program whose children each print a line of JSON that has their pid.

    Returns those, each with all its records. No two children's records are merged."""
    reports = Path(mkdtemp(dir=programs.parent))
    result = check(programs, command, *options, FAULTLINE_REPORT_DIR=str(reports), **settings)
    files = [file.read_text() for file in reports.iterdir()]
    records = [json.loads(line) for text in files for line in text.splitlines()]
    children = [json.loads(line) for line in result.output.splitlines() if line.startswith("{")]
    for child in children:
        child["records"] = [record for record in records if record["pid"] == child["pid"]]
    return children, result


def place_of(programs, file, comment):
    lines = (programs / file).read_text().splitlines()
    [number] = [n for n, line in enumerate(lines, 1) if line.endswith(f"  # {comment}")]
    return f"{programs / file}:{number}"


def place_in(record):
    return f"{record['file']}:{record['line']}"
