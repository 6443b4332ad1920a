"""Runs the programs of triton_programs/."""

import sys

from tests.command.commands import run

PYTHON = sys.executable


def check(programs, command, *options, **settings):
    """`command` is a program, and the cases to run."""
    return run(programs, *options, PYTHON, *command.split(), **settings)


def place_of(programs, file, comment):
    lines = (programs / file).read_text().splitlines()
    [number] = [n for n, line in enumerate(lines, 1) if line.endswith(f"  # {comment}")]
    return f"{programs / file}:{number}"


def place_in(record):
    return f"{record['file']}:{record['line']}"
