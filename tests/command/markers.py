"""Reads the markers in programs/: the comments that say what a test expects of their line.

A marker that is mistyped must not drop its case. So a comment after code has to be an exact marker
or a plain sentence, and each case that a program runs has to be marked or be listed as correct.
"""

import json
import re
from collections import Counter
from pathlib import Path
from typing import NamedTuple

PROGRAMS = Path(__file__).resolve().parent / "programs"

CASES = r"\w+(?:::\w+)?(?:, \w+)*"
HOW = "read|write|unknown|misaligned|absent"
GAP = "(raw_pointer|c_array|member_array|escape|library|inline_ptx|mode_difference): ([^;]+)"
FORMS = {
    "faults": rf"faults in ({CASES})(?:: ({HOW}) (\S+)(\[[-\d, ]+\]) of (\[[\d, ]+\]))?",
    "overflows": r"overflows in (\w+): (\d+) ([+*]) (\d+)",
    "refused": r"refused: (\S+): (.+)",
    "overruns": "overruns",
    "crashes": "crashes",
    "gaps": rf"({GAP}(?:; {GAP})*)",
    "chosen": "chosen",
}
NOT_A_MARKER = re.compile(r"[A-Z].*\.|namespace(?: \w+)?|NOLINT\(.*\)")
STARTS_LIKE_A_MARKER = re.compile(rf"(?i)\W*(?:(?:fault|overflow)s? in \S+(?::|$)|refused:|{GAP})")


class Program(NamedTuple):
    forms: tuple[str, ...]  # The markers that some test reads in it.
    headers: tuple[str, ...] = ()  # Those whose markers name its cases.
    correct: tuple[str, ...] = ()  # The cases that have no marker, since they never fault.


# Every program with markers. correct.cu and unchanged.cu have none: their cases are correct.
MARKED = {
    "accesses.cu": Program(("faults",), headers=("helpers.cuh",)),
    "addresses.cu": Program(("faults",)),
    "escapes.cu": Program(("faults",)),
    "launches.cu": Program(("faults",)),
    "ranges.cu": Program(("faults",)),
    "offsets.cu": Program(("overflows",), correct=("meant",)),
    "refusals.cu": Program(("refused", "overruns", "crashes")),
    "gaps.cu": Program(("gaps", "chosen")),
    "mode_differences.cu": Program(("gaps",)),
}
UNMARKED = (
    "correct.cu",
    "unchanged.cu",
    "libraries.cu",
    "cooperative.cu",
    "warpgroups.cu",
    "tuned.cu",
    "hidden.cu",
    "shapes.cu",
    "cases.cuh",
)


class MarkerError(Exception):
    pass


class Marker(NamedTuple):
    form: str
    file: str
    line: int
    fields: tuple[str | None, ...]


class Fault(NamedTuple):
    """The fields after `line` are None in a program that only `port` is tested on."""

    case: str
    file: str
    line: int
    how: str | None
    name: str | None
    index: list[int] | None
    extents: list[int] | None


def markers_in(file, forms):
    for number, text in enumerate(file.read_text().splitlines(), start=1):
        code, slashes, comment = (part.strip() for part in text.partition("//"))
        matches = {form: re.fullmatch(FORMS[form], comment) for form in forms}
        found = [Marker(form, file.name, number, m.groups()) for form, m in matches.items() if m]
        if found and code:
            yield from found
        elif STARTS_LIKE_A_MARKER.match(comment) or (
            code and slashes and not NOT_A_MARKER.fullmatch(comment)
        ):
            raise MarkerError(
                f"{file}:{number}: `{comment}` is not a marker of this file. A comment after "
                "code must be one of its forms in markers.py, or a sentence with a full stop."
            )


def cases_of(program, folder=PROGRAMS):
    """The names in the list that the program's main gives to run_case."""
    listed = (folder / program).read_text().partition("return run_case(")[2]
    return ["".join(name) for name in re.findall(r'CASE(?:_OF)?\(([\w:]+)\)|\{"([\w:]+)",', listed)]


def markers_of(program, folder=PROGRAMS):
    """All the markers of a program, once each of its cases is known to be accounted for."""
    forms, headers, correct = MARKED[program]
    found = [each for file in (program, *headers) for each in markers_in(folder / file, forms)]
    naming = [each for each in found if each.form in ("faults", "overflows")]
    marked = Counter([*correct, *(case for each in naming for case in each.fields[0].split(", "))])
    cases = Counter(cases_of(program, folder))
    if unmarked := cases - marked:
        raise MarkerError(f"{program}: no marker names these cases: {', '.join(unmarked)}")
    if extra := marked - cases:
        raise MarkerError(f"{program}: these are marked twice, or never run: {', '.join(extra)}")
    if missing := set(forms) - {each.form for each in found}:
        raise MarkerError(f"{program}: it has no marker of these forms: {', '.join(missing)}")
    return found


def marked(program, form):
    """The line and the fields of each marker of one form."""
    return [(each.line, *each.fields) for each in markers_of(program) if each.form == form]


def faults_of(program, folder=PROGRAMS):
    return [
        Fault(case, file, line, how, name, *(shape and json.loads(shape) for shape in shapes))
        for _, file, line, (cases, how, name, *shapes) in markers_of(program, folder)
        for case in cases.split(", ")
    ]


def gaps_of(program):
    """The line, the column and the kind of each gap."""
    lines = (PROGRAMS / program).read_text().splitlines()
    return [
        (line, lines[line - 1].index(code) + 1, kind)
        for line, gaps, *_ in marked(program, "gaps")
        for kind, code in re.findall(GAP, gaps)
    ]
