"""./dev demo: checks a kernel with no edit, and tells each example's story in three acts."""

from __future__ import annotations

import json
import re
import shlex
import subprocess
import tempfile
import textwrap
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from tools.dev import builds, shell, toolchain

# By the exit status of an example program.
OUTCOMES = {0: "nothing visible", 1: "wrong numbers", 3: "crash"}
TOLD = {
    "crash": "It fails with CUDA's bare error, from a later call.",
    "wrong numbers": "It does not crash, and gives wrong numbers.",
    "nothing visible": "Nothing visible happens: the bug goes unnoticed.",
}
UNEDITED = Path("examples/no_edit/blur.cu")
# Without it, a source's path starts at the checkout, and that of a patched copy at its build.
PATH_PREFIX = re.compile(rf"{re.escape(str(shell.BUILD))}/demo/\w+/|{re.escape(str(shell.ROOT))}/")


@dataclass(frozen=True)
class Story:
    name: str
    order: int
    project: str
    symptom: str
    blamed: str
    bug: str  # The name of its patch in the example's fixes folder.
    arguments: list[str]
    release: str  # The outcome of the faulty form on the emulator.
    record: dict[str, object]  # Fields that the first fault must have.

    @property
    def faulty_program(self) -> str:
        """The program that is built from a copy with the fix undone."""
        return f"{self.name}_{self.bug}"

    @property
    def fix(self) -> Path:
        return Path("examples", self.name, "fixes", f"{self.bug}.patch")


def stories() -> dict[str, Story]:
    files = (shell.ROOT / "examples").glob("*/story.json")
    found = [Story(name=file.parent.name, **json.loads(file.read_text())) for file in files]
    return {story.name: story for story in sorted(found, key=lambda story: story.order)}


def perform(
    shown: str, command: Sequence[str | Path], env: dict[str, str], folder: str | None = None
) -> tuple[int, str]:
    """Runs a command, and prints it with its output."""
    result = subprocess.run(
        command,
        cwd=folder,
        env=env,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )
    output = PATH_PREFIX.sub("", result.stdout)
    print(textwrap.indent(f"$ {shown}\n{output}", "    "), flush=True)
    return result.returncode, output


@dataclass(frozen=True)
class Stage:
    """The built programs, and the device that runs them."""

    device: builds.Build
    folders: dict[str, Path]

    def perform(self, story: Story, mode: str, name: str, reports: str) -> tuple[int, str]:
        program = self.folders[mode] / "examples" / story.name / name
        env = self.device.environment()
        env.update(FAULTLINE_QUIET="1", FAULTLINE_ON_FAULT="trap", FAULTLINE_REPORT_DIR=reports)
        return perform(shlex.join([name, *story.arguments]), [program, *story.arguments], env)


def tell(story: Story, stage: Stage) -> str | None:
    """Returns the report's headline, or None if an act did not go as told."""
    print(f"\n=== {story.project} ===\n{textwrap.fill(story.symptom, 100)}\n")
    with tempfile.TemporaryDirectory() as reports:
        print("1. The bug, in a release build.\n")
        status = stage.perform(story, "release", story.faulty_program, reports)[0]
        outcome = OUTCOMES.get(status, "")
        first = outcome == story.release if stage.device.emulated else outcome in TOLD
        print(f"   {TOLD.get(outcome, 'The program did not run.')}\n")

        print("2. The same source, with FAULTLINE_CHECKED=ON.\n")
        status, report = stage.perform(story, "checked", story.faulty_program, reports)
        lines = [line for file in Path(reports).iterdir() for line in file.read_text().splitlines()]
        second = (
            status == 3 and bool(lines) and story.record.items() <= json.loads(lines[0]).items()
        )

        print(f"3. The fix, {story.fix}, and the result, still checked.\n")
        print(textwrap.indent((shell.ROOT / story.fix).read_text(), "    "))
        third = stage.perform(story, "checked", story.name, reports)[0] == 0

    for act, as_told in enumerate([first, second, third], start=1):
        if not as_told:
            print(f"Act {act} did not go as told.")
    if not (first and second and third):
        return None
    headline = next(line for line in report.splitlines() if line.startswith("faultline: "))
    return headline.removeprefix("faultline: ")


def check_with_no_edit(device: builds.Build) -> bool:
    """Whether `faultline run` named the fault."""
    print(f"\n=== No edit ===\n{UNEDITED} knows nothing of Faultline.\n")
    python = toolchain.require("command") / "bin/python"
    target = f"-arch=sm_{device.architecture}"
    flags = [target, *(["-cudart=shared", "-no-compress"] if device.emulated else [])]
    env = device.environment()
    env.update(PYTHONPATH=str(shell.ROOT / "command"), FAULTLINE_QUIET="1")
    env.update(FAULTLINE_ON_FAULT="trap", FAULTLINE_CACHE_DIR=str(shell.BUILD / "cache/faultline"))
    shown = f"nvcc {UNEDITED} && ./a.out"
    with tempfile.TemporaryDirectory() as folder:
        script = shlex.join([str(toolchain.nvcc()), *flags, str(shell.ROOT / UNEDITED)])
        plain = ["sh", "-c", f"{script} && ./a.out"]
        checked = [str(python), "-B", "-m", "faultline_cuda", "run", *plain]
        for words, command in [(shown, plain), (f"faultline run sh -c '{shown}'", checked)]:
            output = perform(words, command, env, folder)[1]
    return 'out-of-bounds read of "image": index 1000, extent 1000' in output


def print_table(rows: Sequence[Sequence[str]]) -> None:
    widths = [max(len(cell) for cell in column) for column in zip(*rows)]
    for row in rows:
        print("  ".join(cell.ljust(width) for cell, width in zip(row, widths)).rstrip())


def demo(name: str | None) -> int:
    chosen = [stories()[name]] if name else list(stories().values())

    def prepare(mode: str) -> Path:
        build = builds.examples_only(mode)
        faulty = [story.faulty_program for story in chosen]
        fixed = [story.name for story in chosen] if mode == "checked" else []
        build.make([*faulty, *fixed], quiet=True)
        return build.folder

    device = builds.device()
    if device.emulated:
        print(
            "\nThis runs on the CUDA emulator, not on a GPU. It is stricter than hardware,"
            "\nwhere a small overrun often corrupts its neighbour in silence."
        )
    else:
        print(f"\nThis runs on a GPU (sm_{device.architecture}).")
    opened = name is not None or check_with_no_edit(device)
    shell.progress("\nBuilding the examples that were ported by hand, release and checked")
    with shell.exclusive("demo"), ThreadPoolExecutor() as pool:
        stage = Stage(device, dict(zip(builds.MODES, pool.map(prepare, builds.MODES))))
    headlines = [tell(story, stage) for story in chosen]

    print()
    rows = [(s.project, s.blamed, h or "(not as told)") for s, h in zip(chosen, headlines)]
    print_table([("PROJECT", "THE TRACEBACK BLAMED", "FAULTLINE REPORTS"), *rows])
    return 0 if opened and all(headlines) else 1
