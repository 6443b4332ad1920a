"""`faultline port`: ports files to Faultline's types, and says what that did and did not do."""

from __future__ import annotations

import os
import sys
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path

from faultline_cuda.check.analysis import merged
from faultline_cuda.check.findings import counted
from faultline_cuda.check.summary import summary
from faultline_cuda.errors import CommandError
from faultline_cuda.paths import shown
from faultline_cuda.port.mirror import include_folders
from faultline_cuda.port.plan import Plan, Planner
from faultline_cuda.port.project import Project
from faultline_cuda.port.trial import Outcome, Trial
from faultline_cuda.toolchain.command_line import SOURCE_SUFFIXES
from faultline_cuda.toolchain.nvcc import Nvcc, source_files


def _say(heading: str, lines: Iterable[object] = ()) -> None:
    print(f"faultline: {heading}", *lines, sep="\n", file=sys.stderr)


def _print_patch(plan: Plan) -> None:
    for path, file in sorted(plan.files.items()):
        name = os.fsencode(os.path.relpath(path)).decode("latin-1")
        sys.stdout.buffer.write(file.patch(name).encode("latin-1"))
    sys.stdout.flush()


def _write(plan: Plan) -> None:
    """Writes every file or none. A file that was edited during the builds is not overwritten."""
    for path, file in plan.files.items():
        if not os.access(path, os.W_OK):
            raise CommandError(f"{shown(path)} is read-only, so nothing was changed.")
        if path.read_bytes().decode("latin-1") != file.file.text:
            raise CommandError(f"{shown(path)} was edited meanwhile, so nothing was changed.")
    for path, file in plan.files.items():
        path.write_bytes(file.text().encode("latin-1"))


def _print_outcome(outcome: Outcome, project: Project, target: str) -> None:
    plan, left = outcome.plan, merged(outcome.analyses)
    if plan.requests:
        bindings = counted(len(plan.requests), "binding")
        _say(f"the checked build compiles once you write {bindings}:", plan.requests)
    else:
        _say("the checked build compiles.")
    if outcome.machine_code:
        verdicts = [f"  {line}" for line in outcome.machine_code]
        _say(f"in release, the machine code for sm_{target}:", verdicts)
    fix = "Check its range with fl::checked_raw, or keep it as a choice."
    choices = [c._replace(message=f"`{c.message}` is not checked", fix=fix) for c in left.choices]
    if listed := sorted([*plan.notes, *left.gaps, *choices]):
        _say("what is left:", listed)
    for line in summary(left):
        _say(line)
    if headers := sorted(shown(path) for path in plan.files if path.suffix not in SOURCE_SUFFIXES):
        _say(f"other files that include {' or '.join(headers)} may need porting too.")
    unnamed = {Path(gap.file) for gap in left.gaps}.difference(project.named)
    if others := sorted(map(shown, unnamed)):
        _say(f"only the files that you name are ported. Add {' '.join(others)} to port the rest.")


def _definitions(nvcc: Nvcc) -> list[str]:
    """The NAME=VALUE of each -D. The value is 1 if none is given."""
    found = [
        each.value if each.name in ("-D", "--define-macro") else each.words[0][2:]
        for each in nvcc.command.arguments
        if each.name.startswith(("-D", "--define-macro"))
    ]
    written = (os.fsencode(each).decode("latin-1") for each in found if each)
    return [each if "=" in each else f"{each}=1" for each in written]


def port(names: Sequence[str], flags: Sequence[str], writes: bool) -> int:
    files, nvcc = source_files(names), Nvcc.with_flags(flags)
    project = Project(files, include_folders(nvcc), _definitions(nvcc))
    _say(f"building {' '.join(map(shown, project.translation_units()))} before and after the port.")
    with tempfile.TemporaryDirectory(prefix="faultline-") as scratch:
        outcome = Trial(Planner(project), nvcc, Path(scratch)).run()
    changed = " ".join(sorted(map(shown, outcome.plan.files)))
    if not changed:
        _say("there is nothing to change.")
    elif writes:
        _write(outcome.plan)
        _say(f"ported {changed}.")
    else:
        _print_patch(outcome.plan)
        _say(
            "nothing was changed: --write applies this patch. The places below are those after it."
        )
    _print_outcome(outcome, project, nvcc.target)
    return 0
