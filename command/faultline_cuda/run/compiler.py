"""The program that runs in place of nvcc or a C++ compiler.

After any failure it falls back on the original command, so a build that worked still works.
"""

from __future__ import annotations

import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

from faultline_cuda.paths import shown
from faultline_cuda.run.folder import Event, RunFolder
from faultline_cuda.toolchain import command_line
from faultline_cuda.toolchain.command_line import COMPILE_ONLY, CommandLine

# The paths of the small programs with which CMake, Meson and configure test a compiler.
CONFIGURE_TEST = re.compile(
    r"CMakeScratch|CMakeTmp|CompilerId|CompilerABI|meson-private|/conftest\."
)


class Compilation:
    def __init__(self, command: CommandLine, run: RunFolder, scratch: Path) -> None:
        self.command, self.run, self.scratch = command, run, scratch
        self._unchecked: dict[str, str] = {}  # Each source that is built without checks, and why.

    def _checked_object(self, source: str) -> Path | None:
        try:
            # Imported late: it loads the C++ parser, which a link or a `--version` does not need.
            from faultline_cuda.run.checked_object import CheckedObject

            folder = Path(tempfile.mkdtemp(dir=self.scratch))
            return CheckedObject(self.command, source, self.run, folder).get()
        except Exception as error:  # Even a bug of ours must not fail the build.
            reason = str(error).strip() or type(error).__name__
            self._unchecked[source] = reason.splitlines()[0]
            return None

    def _write_dependencies(self, source: str, target: Path) -> int:
        """Writes the original source's dependency file, so the build tool knows when to rebuild."""
        command = self.command
        if not command.has("-MD", "-MMD"):
            return 0
        given = [w for a in command.arguments if a.name in ("-MT", "-MQ", "-MP") for w in a.words]
        given += [] if command.has("-MT", "-MQ") else ["-MT", str(target)]
        given += ["-MF", command.value("-MF") or str(target.with_suffix(".d"))]
        mode = "-M" if command.has("-MD") else "-MM"
        words = command.for_one_file().without(*COMPILE_ONLY).words()
        return subprocess.call([*words, mode, *given, source])

    def _compile_unchecked(self, source: str, output: Path) -> int:
        mode = [] if self.command.has("-dc", "-dw") else ["-c"]
        return subprocess.call([*self.command.for_one_file().words(), *mode, source, "-o", output])

    def _place_objects(self, objects: dict[str, Path | None]) -> int:
        """Finishes a command that only compiles, by putting each object where it was asked for."""
        others = [each for each in self.command.inputs() if each not in objects]
        if others and subprocess.call(self.command.without_inputs(objects).words()) != 0:
            return 1
        for source, checked in objects.items():
            target = self.command.object_of(source)
            status = self._write_dependencies(source, target)
            if status != 0 or (checked is None and self._compile_unchecked(source, target) != 0):
                return 1
            if checked is not None:
                shutil.copyfile(checked, target)
                self.run.post(Event(output=str(target.absolute())))
        return 0

    def _link(self, objects: dict[str, Path | None]) -> int:
        """Finishes a command that compiles and links, by linking the objects."""
        output = self.command.output("a.out")
        linked = {}
        for number, (source, checked) in enumerate(objects.items()):
            # The object keeps its source's name, since -lib stores that name in the archive.
            linked[source] = self.scratch / str(number) / f"{Path(source).stem}.o"
            linked[source].parent.mkdir()
            if checked is not None:
                shutil.copyfile(checked, linked[source])
            elif self._compile_unchecked(source, linked[source]) != 0:
                return 1
            if self._write_dependencies(source, output) != 0:
                return 1
        self.run.post(Event(output=str(output.absolute())))
        return subprocess.call(self.command.with_objects(linked).words())

    def finish(self, original: list[str]) -> int:
        objects = {source: self._checked_object(source) for source in self.command.sources()}
        if not any(objects.values()):
            status = subprocess.call(original, close_fds=False)
        elif self.command.has(*COMPILE_ONLY):
            status = self._place_objects(objects)
        else:
            status = self._link(objects)
        for source, reason in self._unchecked.items():
            text = ""  # If the unchecked build failed too, the compiler's own message is enough.
            if status == 0:
                text = f"{shown(source)}: not checked, and built as it was: {reason}"
            self.run.post(Event(text, is_cuda=self.command.is_cuda(source)))
        return status


def _stop_intercepting(run: RunFolder) -> None:
    interceptor = run.settings().interceptor
    entries = re.split("[: ]", os.environ.get("LD_PRELOAD", ""))
    os.environ["LD_PRELOAD"] = ":".join(entry for entry in entries if entry != interceptor)


def _words_from_environment(program: str, words: list[str]) -> list[str]:
    if not command_line.is_nvcc(program):
        return words
    before, after = (
        shlex.split(os.environ.pop(name, ""))
        for name in ("NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS")
    )
    return [*before, *words, *after]


def _should_instrument(command: CommandLine, run: RunFolder) -> bool:
    sources = [str(Path(source).absolute()) for source in command.sources()]
    if command.matches(command_line.MAKES_NO_OBJECT) or any(map(CONFIGURE_TEST.search, sources)):
        return False
    if command.matches(command_line.MAKES_DEVICE_CODE_ALONE):
        for source in sources:
            reason = "it is built with no host code, which would receive its faults"
            run.post(Event(f"{shown(source)}: not checked: {reason}", is_cuda=True))
        return False
    # -c with -o allows one input. A second is a mistake, or the value of an unknown option.
    has_one_output = command.has(*COMPILE_ONLY) and command.has("-o")
    return bool(sources) and not (has_one_output and len(command.inputs()) > 1)


def main() -> int:
    signal.signal(signal.SIGINT, lambda *_: sys.exit(128 + signal.SIGINT))
    sys.setrecursionlimit(10_000)  # A sum of many terms parses to a deep tree.
    run, program = RunFolder.of_this_process(), sys.argv[1]
    _stop_intercepting(run)
    words = _words_from_environment(program, sys.argv[2:])
    try:
        command = CommandLine.read(program, words)
    except (OSError, ValueError):  # The compiler will say what is wrong with its options file.
        command = CommandLine(program, ())
    if not _should_instrument(command, run):
        os.execv(program, [program, *words])
    with tempfile.TemporaryDirectory(prefix="faultline-") as scratch:
        status = Compilation(command, run, Path(scratch)).finish([program, *words])
    return status if status >= 0 else 128 - status
