"""Makes the checked object of one source file, or finds it in the cache."""

from __future__ import annotations

import json
import os
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from pathlib import Path

from faultline_cuda.frontend.source import Source
from faultline_cuda.paths import NATIVE, digest, include_folder, shown
from faultline_cuda.run import coverage, native
from faultline_cuda.run.attempts import Attempts, Built, GaveUp
from faultline_cuda.run.cache import cached
from faultline_cuda.run.folder import Event, RunFolder
from faultline_cuda.run.pointer_tracking.instrument import Options, instrument_for_host
from faultline_cuda.toolchain import steps
from faultline_cuda.toolchain.command_line import CommandLine

# The most registers a thread can have in a block of 1,024 threads. With this limit, checks cannot
# make a launch fail for lack of registers.
MAX_REGISTERS = 64


@dataclass(frozen=True)
class Outcome:
    checked: int = 0
    total: int = 0
    warnings: str = ""
    is_instrumented: bool = True


class CheckedObject:
    def __init__(self, command: CommandLine, source: str, run: RunFolder, scratch: Path) -> None:
        self.source, self.run, self.scratch = source, run, scratch
        self.settings, self.is_cuda = run.settings(), command.is_cuda(source)
        self.is_ported_by_hand = False
        self.command = command.for_one_file()
        if command.is_nvcc and not self.is_cuda:
            self.command = steps.host_command_of_nvcc(self.command, source, scratch)

    def _steps(self) -> steps.Steps:
        """The steps of a checked build of the source."""
        header = NATIVE / (
            "pointer_tracking/prelude.cuh" if self.is_cuda else "runtime/annotations.hpp"
        )
        flags = [f"-I{include_folder()}", "-include", str(header)]
        flags += ["-DFAULTLINE_CHECKED=1", "-DFAULTLINE_SEPARATE_RUNTIME=1"]
        # A file that does not use Faultline's types can be linked with files of any mode.
        by_hand = self.is_ported_by_hand
        flags += ["-DFAULTLINE_RUN_PORTED_BY_HAND" if by_hand else "-DFAULTLINE_ALLOW_MIXED_MODES"]
        command = self.command.without("-DFAULTLINE_CHECKED", "-DFAULTLINE_SEPARATE_RUNTIME")
        if not self.is_cuda:
            return steps.of_host_compiler(command, self.source, flags, self.scratch)
        # With no -std, nvcc follows the host's compiler, and before version 16 clang chose C++14.
        standard = command.value("-std")
        if not standard and "clang" in command.value("-ccbin"):
            standard = "c++14"
        if re.fullmatch(r"c\+\+(03|11|14)", standard):
            command, flags = command.without("-std"), [*flags, "-std=c++17"]
        registers = min(int(command.value("-maxrregcount") or MAX_REGISTERS), MAX_REGISTERS)
        flags += [f"-maxrregcount={registers}", "-Xcompiler=-fno-lto"]
        return steps.of_nvcc(command.without("-maxrregcount"), self.source, flags, self.scratch)

    def _preprocess(self, plan: steps.Steps) -> dict[Path, bytes]:
        texts = {}
        for step in plan.steps:
            if step.is_preprocessor and step.file is not None:
                plan.run(step)
                texts[step.file] = step.file.read_bytes()
        return texts

    def get(self) -> Path | None:
        """The checked object in the cache. None for a C++ file with nothing to instrument."""
        plan = self._steps()
        texts = self._preprocess(plan)
        self.is_ported_by_hand = any(map(_includes_public_header, texts.values()))
        if self.is_ported_by_hand:
            plan = self._steps()
            texts = self._preprocess(plan)
        elif not self.is_cuda:
            (text,) = texts.values()
            if not instrument_for_host(Source(text), Options()).is_changed:
                return None

        commands = "\n".join(step.command for step in plan.steps).replace(str(self.scratch), "")
        versions = native.run_tool([self.command.program, "--version"])
        identity = [
            self.settings.fingerprint,
            str(self.settings.offsets),
            str(Path.cwd()),
            versions,
        ]
        key = digest(*identity, commands, *texts.values())
        folder = Path(self.settings.cache, "objects", f"{Path(self.source).stem[:64]}-{key}.d")
        was_cached = cached(folder, lambda draft: self._build(plan, texts, draft))
        self._post_outcome(folder, was_cached)
        return folder / "checked.o"

    def _build(self, plan: steps.Steps, texts: dict[Path, bytes], draft: Path) -> None:
        settings, words = self.settings, self.command.words()
        if self.is_cuda:
            self.run.post(Event(f"building {shown(self.source)} with checks"))
        with ThreadPoolExecutor() as pool:
            runtime = pool.submit(native.build_runtime, settings, plan.host_compiler, words)
            built = self._compile(plan, texts)
            native.merge(plan.host_compiler, [plan.output, runtime.result()], draft / "checked.o")
        accesses = coverage.distinct(built.accesses)
        checked = sum(not access.why_unchecked for access in accesses)
        (draft / "unchecked.txt").write_bytes(os.fsencode(coverage.unchecked_listing(accesses)))
        outcome = Outcome(checked, len(accesses), built.warnings, built.is_instrumented)
        (draft / "outcome.json").write_text(json.dumps(asdict(outcome)))

    def _compile(self, plan: steps.Steps, texts: dict[Path, bytes]) -> Built:
        is_separate = self.command.has("-dc") or self.command.value("-rdc") == "true"
        sources = {file: Source(text) for file, text in texts.items()}
        attempts = Attempts(plan, sources, Options(self.settings.offsets, is_separate))
        try:
            return attempts.build()
        except GaveUp:
            # A file that uses Faultline's types must still be built in checked mode, since those
            # types need one layout in all the files of a link.
            if not self.is_ported_by_hand:
                raise
            return attempts.build_uninstrumented()

    def _post_outcome(self, folder: Path, was_cached: bool) -> None:
        outcome = Outcome(**json.loads((folder / "outcome.json").read_text()))
        sys.stderr.buffer.write(os.fsencode(outcome.warnings))
        text = "its tensors and allocations give bounds"
        if self.is_cuda:
            text = coverage.summary(outcome.checked, outcome.total)
        if not outcome.is_instrumented:
            text = "only what was ported by hand is checked"
        if was_cached:
            text += ", from the cache"
        if outcome.checked < outcome.total:
            text += f". The rest are listed in {folder / 'unchecked.txt'}"
        self.run.post(Event(f"{shown(self.source)}: {text}", self.is_cuda, self.is_cuda))


def _includes_public_header(preprocessed: bytes) -> bool:
    """Whether the user includes Faultline. The command's own headers include three public ones,
    kinds.hpp, options.hpp and fault.hpp, so those do not count."""
    public = rb'/faultline/(?!(?:kinds|options|fault)\.hpp)\w+\.(?:hpp|cuh)" 1'
    return re.search(public, preprocessed) is not None
