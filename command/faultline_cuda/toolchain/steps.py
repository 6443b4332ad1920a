"""The steps of one compilation, to be run one at a time with the rewriter between them."""

from __future__ import annotations

import os
import re
import shlex
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from faultline_cuda.toolchain.command_line import CommandLine


class StepFailed(Exception):
    """The argument is what the compiler printed."""


@dataclass(frozen=True)
class Step:
    command: str  # For the shell.
    # The preprocessed file that it writes, or the one whose host's or device's code it compiles.
    file: Path | None = None
    is_preprocessor: bool = False
    is_device: bool = False
    stubs: Path | None = None  # The file in which it writes the kernels' stubs.


@dataclass(frozen=True)
class Steps:
    steps: list[Step]
    environment: dict[str, str]
    host_compiler: str
    output: Path

    def run(self, step: Step) -> str:
        """What the step printed."""
        result = subprocess.run(
            step.command,
            shell=True,
            env={**self.environment, "LC_ALL": "C"},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            check=False,
        )
        if result.returncode != 0:
            raise StepFailed(os.fsdecode(result.stdout))
        return os.fsdecode(result.stdout)


def _nvcc_step(line: str) -> Step:
    words = shlex.split(line)
    if "-E" in words:
        return Step(line, Path(words[-1]), is_preprocessor=True)
    inputs = [Path(word) for word in words if word.endswith(".ii")]
    if Path(words[0]).name == "ptxas" and "-arch=compute_" in line:
        # This only checks the PTX, and would warn of a limit that is for the driver's compiler.
        return Step(re.sub(r" -maxrregcount=\d+", "", line))
    if Path(words[0]).name != "cicc":
        return Step(line, inputs[0] if inputs else None)
    # The census needs this step's warnings. The host's pass gives the user's own.
    silencing = ("-w", "--promote_warnings", "--no_warnings")
    line = re.sub(rf"(?<= )({'|'.join(silencing)}|--diag_(suppress|error)[= ]\S+)(?= )", "", line)
    stubs = next((Path(word) for word in words if word.endswith(".stub.c")), None)
    return Step(line, inputs[0], is_device=True, stubs=stubs)


def of_nvcc(command: CommandLine, source: str, flags: Sequence[str], folder: Path) -> Steps:
    """nvcc lists its own steps, and the variables that they need."""
    output = folder / "ported.o"
    mode = [] if command.has("-dc", "-dw") or "-ptx" in flags else ["-c"]
    listing = ["--dryrun", "--keep", "--keep-dir", str(folder), *mode, source, "-o", str(output)]
    # With threads, it lists steps that only it can run.
    program, *given = command.without("--keep", "-keep", "--keep-dir", "-keep-dir", "-t").words()
    result = subprocess.run([program, *flags, *given, *listing], capture_output=True, check=False)
    if result.returncode != 0:
        raise StepFailed(os.fsdecode(result.stderr))
    environment, steps = dict(os.environ), []
    for line in re.findall(r"^#\$ (.*)", os.fsdecode(result.stderr), re.MULTILINE):
        if assignment := re.fullmatch(r"(\w+)=(.*)", line):
            environment[assignment[1]] = assignment[2]
        else:
            steps.append(_nvcc_step(line))
    return Steps(steps, environment, shlex.split(steps[-1].command)[0], output)


def host_command_of_nvcc(command: CommandLine, source: str, folder: Path) -> CommandLine:
    """nvcc hands a C++ file to the host's compiler, in one step."""
    words = shlex.split(of_nvcc(command, source, [], folder).steps[-1].command)
    return CommandLine.read(words[0], words[1:]).for_one_file()


def of_host_compiler(
    command: CommandLine, source: str, flags: Sequence[str], folder: Path
) -> Steps:
    output, preprocessed = folder / "ported.o", folder / "source.ii"
    program, *given = command.without("-x").words()
    preprocess = [program, *flags, *given, "-xc++", "-E", source, "-o", str(preprocessed)]
    # The runtime cannot be merged into an object that holds code for link-time optimisation.
    build = [*command.without("-x", "-include").words(), "-fno-lto", "-c", str(preprocessed)]
    # Comments and macros keep some warnings quiet, and preprocessed code has neither.
    build.append("-w")
    steps = [
        Step(shlex.join(preprocess), preprocessed, is_preprocessor=True),
        Step(shlex.join([*build, "-o", str(output)]), preprocessed),
    ]
    return Steps(steps, dict(os.environ), program, output)
