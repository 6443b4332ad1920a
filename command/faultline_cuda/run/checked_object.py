"""Makes the checked object of one source file, or finds it in the cache."""

from __future__ import annotations

import json
import os
import re
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from pathlib import Path

from faultline_cuda.errors import CommandError
from faultline_cuda.frontend.skip_list import Failures
from faultline_cuda.frontend.source import Source
from faultline_cuda.paths import NATIVE, digest, include_folder, shown
from faultline_cuda.run import native
from faultline_cuda.run.attempts import Attempts, GaveUp
from faultline_cuda.run.cache import cached
from faultline_cuda.run.device_code import DeviceCode
from faultline_cuda.run.folder import Event, RunFolder
from faultline_cuda.run.ptx_pass import CheckedModule
from faultline_cuda.run.rules.apply import host_edits
from faultline_cuda.run.rules.notes import Notes
from faultline_cuda.toolchain import steps
from faultline_cuda.toolchain.command_line import CommandLine
from faultline_cuda.toolchain.nvcc import TARGET_OPTIONS

# The options of a file's nvcc that the runtime's own CUDA file needs too.
RUNTIME_OPTIONS = (
    *TARGET_OPTIONS,
    *("-ccbin", "-no-compress", "--no-compress"),
    *("-allow-unsupported-compiler", "--allow-unsupported-compiler"),
)


@dataclass(frozen=True)
class Outcome:
    summary: str  # Empty for a C++ file that needs no line.
    warnings: str = ""
    listing: str = ""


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
            "source_checks/prelude.cuh" if self.is_cuda else "runtime/annotations.hpp"
        )
        flags = [f"-I{include_folder()}", "-include", str(header)]
        flags += ["-DFAULTLINE_CHECKED=1", "-DFAULTLINE_SEPARATE_RUNTIME=1"]
        if self.settings.offsets:
            flags.append("-DFAULTLINE_RUN_OFFSETS")
        if not self.is_ported_by_hand:  # It can then be linked with files of any mode.
            flags.append("-DFAULTLINE_ALLOW_MIXED_MODES")
        command = self.command.without("-DFAULTLINE_CHECKED", "-DFAULTLINE_SEPARATE_RUNTIME")
        if not self.is_cuda:
            return steps.of_host_compiler(command, self.source, flags, self.scratch)
        # With no -std, nvcc follows the host's compiler, and before version 16 clang chose C++14.
        standard = command.value("-std")
        if not standard and "clang" in command.value("-ccbin"):
            standard = "c++14"
        if re.fullmatch(r"c\+\+(03|11|14)", standard):
            command, flags = command.without("-std"), [*flags, "-std=c++17"]
        if not command.has("-G", "--device-debug", "-lineinfo", "--generate-line-info"):
            flags.append("-lineinfo")
        return steps.of_nvcc(command, self.source, [*flags, "-Xcompiler=-fno-lto"], self.scratch)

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
            # A library's inline code may allocate or launch where the user's own does not.
            may_call_cuda = b'/cuda_runtime_api.h"' in text
            if not (may_call_cuda or host_edits(Source(text), Failures(), Notes())):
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
        was_cached = cached(folder, lambda draft: self._build(plan, texts, key, draft))
        self._post_outcome(folder, was_cached)
        return folder / "checked.o"

    def _build(self, plan: steps.Steps, texts: dict[Path, bytes], key: str, draft: Path) -> None:
        cache, words = Path(self.settings.cache), self.command.words()
        sources = {file: Source(text) for file, text in texts.items()}
        attempts = Attempts(plan, sources, self.settings.offsets)
        with ThreadPoolExecutor() as pool:
            runtime = [pool.submit(native.build_runtime, cache, plan.host_compiler, words)]
            if self.is_cuda:
                self.run.post(Event(f"building {shown(self.source)} with checks"))
                nvcc = self.command.with_only(*RUNTIME_OPTIONS).words()
                runtime.append(pool.submit(native.build_cuda_calls, cache, nvcc, words))
                program = pool.submit(native.build_pass, cache, plan.host_compiler)
                outcome = self._compile_cuda(attempts, program.result, key)
            else:
                outcome = Outcome("its tensors and allocations give bounds", attempts.build(str))
            objects = [each.result() for each in runtime]
        is_hooked = native.merge(plan.host_compiler, plan.output, objects, draft / "checked.o")
        if not (self.is_cuda or is_hooked or attempts.has_edits):
            outcome = Outcome("")
        (draft / "unchecked.txt").write_bytes(os.fsencode(outcome.listing))
        (draft / "outcome.json").write_text(json.dumps(asdict(outcome)))

    def _compile_cuda(self, attempts: Attempts, program: Callable[[], Path], key: str) -> Outcome:
        plan = attempts.steps
        is_relocatable = self.command.has("-dc") or self.command.value("-rdc") == "true"
        code = DeviceCode(
            attempts, program, CheckedModule(key, is_relocatable), self.is_ported_by_hand
        )
        try:
            if any(step.is_device and re.search(r" -o?lto\b", step.command) for step in plan.steps):
                raise GaveUp("its device code is optimised at link time, and has no final PTX")
            warnings = attempts.build(code.finish)
        except (GaveUp, CommandError):
            # A file that uses Faultline's types must still be built in checked mode, since those
            # types need one layout in all the files of a link.
            if not self.is_ported_by_hand:
                raise
            attempts.build_unedited()
            return Outcome("only what was ported by hand is checked")
        found = code.module.coverage
        return Outcome(found.summary(), warnings, found.listing(attempts.failures))

    def _post_outcome(self, folder: Path, was_cached: bool) -> None:
        outcome = Outcome(**json.loads((folder / "outcome.json").read_text()))
        sys.stderr.buffer.write(os.fsencode(outcome.warnings))
        text = f"{shown(self.source)}: {outcome.summary}"
        if was_cached:
            text += ", from the cache"
        if outcome.listing:
            text += f". What is not checked is listed in {folder / 'unchecked.txt'}"
        if outcome.summary:
            self.run.post(Event(text, self.is_cuda, self.is_cuda))


def _includes_public_header(preprocessed: bytes) -> bool:
    """Whether the user includes Faultline. The command's own headers include three public ones,
    kinds.hpp, options.hpp and fault.hpp, so those do not count."""
    public = rb'/faultline/(?!(?:kinds|options|fault)\.hpp)\w+\.(?:hpp|cuh)" 1'
    return re.search(public, preprocessed) is not None
