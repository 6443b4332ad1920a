"""The program that runs in place of nvcc or a C++ compiler, and decides whether to instrument."""

from __future__ import annotations

import os
import re
import shlex
import signal
import sys
import tempfile
from pathlib import Path
from typing import NoReturn

from faultline_cuda.run.compilation import Compilation, unchecked_event
from faultline_cuda.run.environment import stop_intercepting
from faultline_cuda.run.folder import RunFolder
from faultline_cuda.run.linking import runtime_libraries
from faultline_cuda.toolchain import command_line
from faultline_cuda.toolchain.command_line import COMPILE_ONLY, CommandLine

# The paths of the small programs with which CMake, Meson and configure test a compiler.
CONFIGURE_TEST = re.compile(
    r"CMakeScratch|CMakeTmp|CompilerId|CompilerABI|meson-private|/conftest\."
)


def _words_from_environment(program: str, words: list[str]) -> list[str]:
    if not command_line.is_nvcc(program):
        return words
    before, after = (
        shlex.split(os.environ.pop(name, ""))
        for name in ("NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS")
    )
    return [*before, *words, *after]


def _compiles_users_code(command: CommandLine) -> bool:
    sources = [str(Path(source).absolute()) for source in command.sources()]
    is_test = any(map(CONFIGURE_TEST.search, sources))
    return bool(sources) and not is_test and not command.matches(command_line.COMPILES_NOTHING)


def _why_not_instrumented(command: CommandLine) -> str:
    inputs = [Path(each).resolve() for each in command.inputs()]
    if command.matches(command_line.MAKES_DEVICE_CODE_ALONE):
        return "it is built with no host code, which would receive its faults"
    if command.matches(command_line.STOPS_BEFORE_AN_OBJECT):
        return "the command makes no object"
    if not command.is_nvcc and any(map(command.is_cuda, command.sources())):
        return "only nvcc's CUDA code can be checked"
    if command.reads_a_stream():
        return "the command reads a pipe, which cannot be read twice"
    if command.has_several_languages():
        return "the command names several languages"
    if command.output("a.out").resolve() in inputs:
        return "the command's output is also its input"
    if command.has(*COMPILE_ONLY) and command.has("-o") and len(inputs) > 1:
        return "the command seems to have several inputs. Write each option's value after an ="
    return ""


def _run_unchanged(command: CommandLine, original: list[str]) -> NoReturn:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # The compiler would inherit Python's choice.
    os.execv(command.program, [*original, *runtime_libraries(command)])


def main() -> int:
    for number in (signal.SIGINT, signal.SIGTERM):  # So that the scratch folder is removed.
        signal.signal(number, lambda received, _: sys.exit(128 + received))
    sys.setrecursionlimit(10_000)  # A sum of many terms parses to a deep tree.
    run, program = RunFolder.of_this_process(), sys.argv[1]
    stop_intercepting(run)
    original = [program, *_words_from_environment(program, sys.argv[2:])]
    try:
        command = CommandLine.read(program, original[1:])
    except (OSError, ValueError):  # The compiler will say what is wrong with its options file.
        command = CommandLine(program, ())
    if not _compiles_users_code(command):
        _run_unchanged(command, original)
    if reason := _why_not_instrumented(command):
        for source in filter(command.is_cuda, command.sources()):
            run.post(unchecked_event(command, source, reason))
        _run_unchanged(command, original)
    with tempfile.TemporaryDirectory(prefix="faultline-") as scratch:
        status = Compilation(command, original, run, Path(scratch)).finish()
    return status if status >= 0 else 128 - status
