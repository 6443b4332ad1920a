"""Reads a compiler's command line, as far as it takes to build each of its sources alone."""

from __future__ import annotations

import os
import re
import shlex
import stat
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

CPP_SUFFIXES = (".cpp", ".cc", ".cxx", ".c++", ".C")
SOURCE_SUFFIXES = (".cu", *CPP_SUFFIXES)
# Unless -x names a language, nvcc takes no other input.
NVCC_INPUT = re.compile(r".*\.(cu|c|cc|cxx|cpp|c\+\+|C|i|ii|ptx|cubin|fatbin|o|obj|a|lib|so[.\d]*)")
# The options that take the next word as their value, unless they are written as option=value.
TAKE_A_VALUE = re.compile(
    r"-[oxIDULlOmtzuT]|-M[FTQ]|-X(compiler|linker|ptxas|cudafe|nvlink|archive|fatbin|cicc|clang)"
    r"|-X(assembler|preprocessor)|-i(nclude|system|quote|dirafter|macros|sysroot)|-target|--param"
    r"|-(arch|code|gencode|std|rdc|ccbin|cudart|cudadevrt|odir|optf|maxrregcount|keep-dir|Werror)"
    r"|-(default-stream|diag-\w+|ftz|prec-\w+|fmad|split-compile|compress-mode|target-dir)"
    r"|--(output-file|output-directory|x|include-path|system-include|pre-include|library(-path)?)"
    r"|--((un)?define-macro|(compiler|linker|ptxas|nvlink|archive)-options|options-file|threads)"
    r"|--(gpu-architecture|gpu-code|generate-code|std|relocatable-device-code|compiler-bindir)"
    r"|--(cudart|maxrregcount|keep-dir|Werror|default-stream|diag-\w+|optimize|machine|sysroot)"
    r"|--(dependency-output|dependency-target-name|ftz|prec-\w+|fmad|split-compile)"
    r"|-(arbin|ldir|opt-info|jtd)|--(archiver-binary|(libdevice|target)-directory|optimization-info)"
    r"|--jump-table-density|--?(run-args|dopt|ftemplate-(depth|backtrace-limit)|sanitize|time)"
    r"|--?(split-compile-extended|fdevice-time-trace|frandom-seed)"
)
SHORT_NAMES = {
    "--output-file": "-o",
    "--x": "-x",
    "--compile": "-c",
    "--device-c": "-dc",
    "--device-w": "-dw",
    "--std": "-std",
    "--compiler-bindir": "-ccbin",
    "--threads": "-t",
    "--run-args": "-run-args",
    "--options-file": "-optf",
    "--output-directory": "-odir",
    "--relocatable-device-code": "-rdc",
    "--maxrregcount": "-maxrregcount",
    "--dependency-output": "-MF",
    "--dependency-target-name": "-MT",
    "--generate-dependencies-with-compile": "-MD",
    "--generate-nonsystem-dependencies-with-compile": "-MMD",
    "--generate-dependency-targets": "-MP",
}
COMPILE_ONLY = ("-c", "-dc", "-dw")
DEPENDENCY_OPTIONS = ("-MD", "-MMD", "-MF", "-MT", "-MQ", "-MP")
# Options that say how to link or run the objects. They are dropped when one file is compiled.
LINK_MODES = (
    "-lib",
    "--lib",
    "-run",
    "--run",
    "-run-args",
    "-link",
    "--link",
    "-shared",
    "--shared",
)
KNOWN_FLAGS = (*COMPILE_ONLY, *DEPENDENCY_OPTIONS, *LINK_MODES)
MAKES_DEVICE_CODE_ALONE = re.compile(r"--?(ptx|cubin|fatbin|optix-ir|ltoir)")
STOPS_BEFORE_AN_OBJECT = re.compile(r"-S|--?cuda")
LISTS_HEADERS = re.compile(r"-Wp,-MM?D,.*")
KEEPS_INTERMEDIATES = re.compile(r"--?(keep|save-temps)")
COMPILES_NOTHING = re.compile(
    r"-(E|M|MM|V|###|fsyntax-only|fdevice-syntax-only|dlink|dryrun|clean)"
    r"|--(preprocess|generate(-nonsystem)?-dependencies|device-link|dryrun|version|help)"
)


class Argument(NamedTuple):
    name: str  # The option's short name. Empty for an input file.
    value: str
    words: tuple[str, ...]  # The words as they were on the command line.


def is_stream(path: str) -> bool:
    """Whether it is a pipe or a terminal, which cannot be read twice."""
    try:
        mode = os.stat(path).st_mode  # noqa: PTH116
    except (OSError, ValueError):
        return False
    return not (stat.S_ISREG(mode) or stat.S_ISDIR(mode) or path == os.devnull)


def _takes_next_word(option: str, is_nvcc: bool) -> bool:
    return bool(TAKE_A_VALUE.fullmatch(option)) and (is_nvcc or option not in ("-O", "-Werror"))


def _parse(words: Sequence[str], is_nvcc: bool) -> Iterator[Argument]:
    remaining = iter(words)
    for word in remaining:
        name, equals, value = word.partition("=")
        written: tuple[str, ...] = (word,)
        if word == "-" or not word.startswith("-"):
            name, value = ("-optf", word[1:]) if word.startswith("@") else ("", word)
        elif re.fullmatch(r"-(o|x|MF|MT).+", word) and not is_nvcc:
            name, value = (word[:3], word[3:]) if word[1] == "M" else (word[:2], word[2:])
        elif re.fullmatch(r"-t\d+", word):
            name, value = word[:2], word[2:]
        elif not equals and _takes_next_word(word, is_nvcc):
            value = next(remaining, "")
            written = (word, value)
        name = SHORT_NAMES.get(name, name)
        files = [] if name != "-optf" else value.split(",") if is_nvcc else [value]
        if not files or any(map(is_stream, files)):
            yield Argument(name, value, written)
            continue
        for file in files:
            yield from _parse(shlex.split(os.fsdecode(Path(file).read_bytes())), is_nvcc)


def _with_values_of_unknown_options(arguments: Sequence[Argument]) -> tuple[Argument, ...]:
    """In nvcc's arguments, a word that cannot be an input is the value of the option before it."""
    has_language = any(each.name == "-x" for each in arguments)
    joined: list[Argument] = []
    for each in arguments:
        may_be_input = NVCC_INPUT.fullmatch(each.value) or each.value == "-"
        may_be_input = may_be_input or (has_language and os.access(each.value, os.F_OK))
        follows_option = joined and joined[-1].name and joined[-1].words == (joined[-1].name,)
        if each.name or may_be_input or not follows_option or joined[-1].name in KNOWN_FLAGS:
            joined.append(each)
        else:
            joined[-1] = Argument(joined[-1].name, each.value, joined[-1].words + each.words)
    return tuple(joined)


@dataclass(frozen=True)
class CommandLine:
    program: str
    arguments: tuple[Argument, ...]

    @staticmethod
    def read(program: str, words: Sequence[str]) -> CommandLine:
        arguments = tuple(_parse(words, is_nvcc(program)))
        if is_nvcc(program):
            arguments = _with_values_of_unknown_options(arguments)
        return CommandLine(program, arguments)

    @property
    def is_nvcc(self) -> bool:
        return is_nvcc(self.program)

    def has(self, *names: str) -> bool:
        return any(argument.name in names for argument in self.arguments)

    def matches(self, pattern: re.Pattern[str]) -> bool:
        return any(pattern.fullmatch(argument.name) for argument in self.arguments)

    def value(self, name: str) -> str:
        values = [argument.value for argument in self.arguments if argument.name == name]
        return values[-1] if values else ""

    def without(self, *names: str) -> CommandLine:
        return replace(self, arguments=tuple(a for a in self.arguments if a.name not in names))

    def with_only(self, *names: str) -> CommandLine:
        return replace(self, arguments=tuple(a for a in self.arguments if a.name in names))

    def with_added(self, *words: str) -> CommandLine:
        return replace(self, arguments=(*self.arguments, *_parse(words, self.is_nvcc)))

    def words(self) -> list[str]:
        return [self.program, *(word for argument in self.arguments for word in argument.words)]

    def inputs(self) -> list[str]:
        return [argument.value for argument in self.arguments if not argument.name]

    def without_inputs(self, inputs: Container[str]) -> CommandLine:
        kept = tuple(each for each in self.arguments if each.name or each.value not in inputs)
        return replace(self, arguments=kept)

    def sources(self) -> list[str]:
        """The inputs that are CUDA or C++ sources."""
        inputs = self.inputs()
        if self.value("-x") in ("cu", "cuda", "c++"):
            return [each for each in inputs if not re.search(r"\.(o|a|so[.\d]*)$", each)]
        return [] if self.has("-x") else [e for e in inputs if e.endswith(SOURCE_SUFFIXES)]

    def is_cuda(self, source: str) -> bool:
        return (self.value("-x") or Path(source).suffix[1:]) in ("cu", "cuda")

    def has_several_languages(self) -> bool:
        """A host compiler's -x applies only to the inputs after it."""
        languages, present = set(), ""
        for each in self.arguments:
            present = each.value if each.name == "-x" else present
            if not each.name:
                languages.add(present)
        return not self.is_nvcc and len(languages | {present}) > 1

    def reads_a_stream(self) -> bool:
        read = [each.value for each in self.arguments if each.name not in ("-o", "-MF")]
        return "-" in self.inputs() or any(map(is_stream, read))

    def object_of(self, source: str) -> Path:
        """The object file that this command makes of a source, if it does not link."""
        return self.output(Path(source).stem + ".o")

    def output(self, default_name: str) -> Path:
        return Path(self.value("-o") or Path(self.value("-odir"), default_name))

    def for_one_file(self) -> CommandLine:
        """The command without inputs, outputs or link modes. -dc stays, as it changes the code."""
        listing = [each.name for each in self.arguments if LISTS_HEADERS.fullmatch(each.name)]
        return self.without("", "-o", "-odir", "-c", *DEPENDENCY_OPTIONS, *LINK_MODES, *listing)

    def with_objects(self, objects: dict[str, Path]) -> CommandLine:
        """The same link command, with each source in `objects` replaced by its object file."""
        arguments = tuple(
            Argument("", str(objects[each.value]), (str(objects[each.value]),))
            if not each.name and each.value in objects
            else each
            for each in self.arguments
        )
        return replace(self, arguments=arguments).without("-x", *DEPENDENCY_OPTIONS)


def is_nvcc(program: str) -> bool:
    return "nvcc" in Path(program).resolve().name
