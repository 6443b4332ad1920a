"""./dev demo: tells the story in each example's story.json, in three acts."""

from __future__ import annotations

import json
import subprocess
import tempfile
import textwrap
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from tools.dev import builds, shell

# By the exit status of an example program.
OUTCOMES = {0: "nothing visible", 1: "wrong numbers", 3: "crash"}
TOLD = {
    "crash": "It fails with CUDA's bare error, from a later call.",
    "wrong numbers": "It does not crash, and gives wrong numbers.",
    "nothing visible": "Nothing visible happens: the bug goes unnoticed.",
}


@dataclass(frozen=True)
class Story:
    name: str
    order: int
    project: str
    symptom: str
    blamed: str
    faulty: list[str]  # The program's arguments.
    fixed: list[str]
    release: str  # The outcome of the faulty form on the emulator.
    record: dict[str, object]  # Fields that the first fault must have.


def stories() -> dict[str, Story]:
    files = (shell.ROOT / "examples").glob("*/story.json")
    found = [Story(name=file.parent.name, **json.loads(file.read_text())) for file in files]
    return {story.name: story for story in sorted(found, key=lambda story: story.order)}


@dataclass(frozen=True)
class Stage:
    """The built programs, and the device that runs them."""

    device: builds.Build
    folders: dict[str, Path]

    def perform(
        self, story: Story, mode: str, arguments: list[str], reports: str
    ) -> tuple[int, str]:
        program = self.folders[mode] / "examples" / story.name / story.name
        env = self.device.environment()
        env.update(FAULTLINE_QUIET="1", FAULTLINE_ON_FAULT="trap", FAULTLINE_REPORT_DIR=reports)
        result = subprocess.run(
            [program, *arguments],
            env=env,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=False,
        )
        output = result.stdout.replace(f"{shell.ROOT}/", "")
        print(textwrap.indent(f"$ {story.name} {' '.join(arguments)}\n{output}", "    "))
        return result.returncode, output


def tell(story: Story, stage: Stage) -> str | None:
    """Returns the report's headline, or None if an act did not go as told."""
    print(f"\n=== {story.project} ===\n{textwrap.fill(story.symptom, 100)}\n")
    with tempfile.TemporaryDirectory() as reports:
        print("1. The bug, in a release build.\n")
        outcome = OUTCOMES.get(stage.perform(story, "release", story.faulty, reports)[0], "")
        first = outcome == story.release if stage.device.emulated else outcome in TOLD
        print(f"   {TOLD.get(outcome, 'The program did not run.')}\n")

        print("2. The same source, with FAULTLINE_CHECKED=ON.\n")
        status, report = stage.perform(story, "checked", story.faulty, reports)
        lines = [line for file in Path(reports).iterdir() for line in file.read_text().splitlines()]
        second = (
            status == 3 and bool(lines) and story.record.items() <= json.loads(lines[0]).items()
        )

        print("3. The fixed kernel, still checked.\n")
        third = stage.perform(story, "checked", story.fixed, reports)[0] == 0

    for act, as_told in enumerate([first, second, third], start=1):
        if not as_told:
            print(f"Act {act} did not go as told.")
    if not (first and second and third):
        return None
    headline = next(line for line in report.splitlines() if line.startswith("faultline: "))
    return headline.removeprefix("faultline: ")


def print_table(rows: Sequence[Sequence[str]]) -> None:
    widths = [max(len(cell) for cell in column) for column in zip(*rows)]
    for row in rows:
        print("  ".join(cell.ljust(width) for cell, width in zip(row, widths)).rstrip())


def demo(name: str | None) -> int:
    chosen = [stories()[name]] if name else list(stories().values())

    def prepare(mode: str) -> Path:
        build = builds.examples_only(mode)
        build.make([story.name for story in chosen], quiet=True)
        return build.folder

    device = builds.device()
    shell.progress("Building the examples, release and checked")
    with shell.exclusive("demo"), ThreadPoolExecutor() as pool:
        stage = Stage(device, dict(zip(builds.MODES, pool.map(prepare, builds.MODES))))

    if device.emulated:
        print(
            "\nThis runs on the CUDA emulator, not on a GPU. It is stricter than hardware,"
            "\nwhere a small overrun often corrupts its neighbour in silence."
        )
    else:
        print(f"\nThis runs on a GPU (sm_{device.architecture}).")
    headlines = [tell(story, stage) for story in chosen]

    print()
    rows = [(s.project, s.blamed, h or "(not as told)") for s, h in zip(chosen, headlines)]
    print_table([("PROJECT", "THE TRACEBACK BLAMED", "FAULTLINE REPORTS"), *rows])
    return 0 if all(headlines) else 1
