"""The steps of one compilation, which a caller runs one at a time and edits files between."""

from __future__ import annotations

import os
import re
import shlex
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from faultline_cuda.toolchain.command_line import CommandLine

# clang warns of the options of a link, in a command that does not link. gcc ignores this.
NO_UNUSED_OPTIONS = "-Wno-unused-command-line-argument"


class StepFailed(Exception):
    """A compiler exited with an error. The exception's text is what it printed."""


def run_compiler(command: str | Sequence[str | Path], environment: Mapping[str, str]) -> str:
    """Runs a shell line or a list of words, and returns what it printed, which is in English."""
    result = subprocess.run(
        command,
        shell=isinstance(command, str),
        env={**environment, "LC_ALL": "C"},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        check=False,
    )
    if result.returncode != 0:
        raise StepFailed(os.fsdecode(result.stdout))
    return os.fsdecode(result.stdout)


@dataclass(frozen=True)
class Step:
    command: str  # A line for the shell.
    # The preprocessed file that the step writes, if it is a preprocessor, or else compiles.
    file: Path | None = None
    is_preprocessor: bool = False
    is_device: bool = False
    stubs: Path | None = None  # Where the step writes each kernel's host stub.
    ptx: Path | None = None  # Where it writes the device's code.
    # What it compiles for, as compute_90a, or assembles for, as sm_90.
    target: str = ""

    @property
    def architecture(self) -> int:
        return int(re.sub(r"\D", "", self.target) or 0)


@dataclass(frozen=True)
class Steps:
    steps: list[Step]
    environment: dict[str, str]
    host_compiler: str

    def run(self, step: Step) -> str:
        """Runs one step, and returns what it printed."""
        return run_compiler(step.command, self.environment)


def _nvcc_step(line: str) -> Step:
    words = shlex.split(line)
    if "-E" in words:
        return Step(line, Path(words[-1]), is_preprocessor=True)
    inputs = [Path(word) for word in words if word.endswith(".ii")]
    target = "".join(re.findall(r" -arch[= ]((?:sm|compute)_\w+)", line)[:1])
    if Path(words[0]).name != "cicc":
        return Step(line, inputs[0] if inputs else None, target=target)
    # `check` reads types from this step's warnings, so none may be silenced or made an error. The
    # user still gets their own warnings, from the step that compiles the host code.
    silencing = ("-w", "--promote_warnings", "--no_warnings")
    line = re.sub(rf"(?<= )({'|'.join(silencing)}|--diag_(suppress|error)[= ]\S+)(?= )", "", line)
    stubs = next((Path(word) for word in words if word.endswith(".stub.c")), None)
    ptx = next((Path(word) for word in words if word.endswith(".ptx")), None)
    return Step(line, inputs[0], is_device=True, stubs=stubs, ptx=ptx, target=target)


def of_nvcc(
    command: CommandLine,
    source: str,
    flags: Sequence[str],
    folder: Path,
    output: Path | None = None,
) -> Steps:
    """The steps that `nvcc --dryrun` lists, with the environment variables that they need."""
    output = output or folder / "output.o"
    mode = [] if command.has("-dc", "-dw") or "-ptx" in flags else ["-c"]
    listing = ["--dryrun", "--keep", "--keep-dir", str(folder), *mode, source, "-o", str(output)]
    # -t is dropped: with several threads, nvcc lists steps that no shell can run.
    keeping = ("--keep", "-keep", "--save-temps", "-save-temps", "--keep-dir", "-keep-dir")
    program, *given = command.without(*keeping, "-t").words()
    result = subprocess.run([program, *flags, *given, *listing], capture_output=True, check=False)
    if result.returncode != 0:
        raise StepFailed(os.fsdecode(result.stderr))
    environment, steps = dict(os.environ), []
    for line in re.findall(r"^#\$ (.*)", os.fsdecode(result.stderr), re.MULTILINE):
        if assignment := re.fullmatch(r"(\w+)=(.*)", line):
            environment[assignment[1]] = assignment[2]
        else:
            steps.append(_nvcc_step(line))
    return Steps(steps, environment, shlex.split(steps[-1].command)[0])


def host_command_of_nvcc(command: CommandLine, source: str, folder: Path) -> CommandLine:
    """The host compiler's command that nvcc would run for a C++ file."""
    words = shlex.split(of_nvcc(command, source, [], folder).steps[-1].command)
    return CommandLine.read(words[0], words[1:]).for_one_file()


def of_host_compiler(
    command: CommandLine, source: str, flags: Sequence[str], folder: Path, output: Path
) -> Steps:
    preprocessed = folder / "source.ii"
    program, *given = command.without("-x").words()
    given.append(NO_UNUSED_OPTIONS)
    preprocess = [program, *flags, *given, "-xc++", "-E", source, "-o", str(preprocessed)]
    # The runtime cannot be merged into an object that holds code for link-time optimisation.
    build = [
        *command.without("-x", "-include", "-save-temps").words(),
        "-fno-lto",
        "-c",
        str(preprocessed),
    ]
    # Comments and macros keep some warnings quiet, and preprocessed code has neither.
    build.append("-w")
    steps = [
        Step(shlex.join(preprocess), preprocessed, is_preprocessor=True),
        Step(shlex.join([*build, "-o", str(output)]), preprocessed),
    ]
    return Steps(steps, dict(os.environ), program)
