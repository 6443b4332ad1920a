"""Instruments a file and compiles it. After an error, tries again without that line's edits."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path

from faultline_cuda.frontend.skip_list import MAX_ATTEMPTS, blamed_lines
from faultline_cuda.frontend.source import Source
from faultline_cuda.run.pointer_tracking.census import Access
from faultline_cuda.run.pointer_tracking.instrument import (
    Instrumented,
    Options,
    instrument_for_device,
    instrument_for_host,
)
from faultline_cuda.run.pointer_tracking.stubs import watch_launches
from faultline_cuda.toolchain.steps import Step, StepFailed, Steps


class GaveUp(Exception):
    """No instrumented form of the file compiles. The exception's text says why."""


@dataclass
class Built:
    warnings: str = ""
    accesses: list[Access] = field(default_factory=list)
    is_instrumented: bool = True


def _first_error(output: str) -> str:
    lines = [line for line in output.splitlines() if line.strip()]
    return next((line for line in lines if "error" in line), lines[0] if lines else "")[:300]


class Attempts:
    def __init__(self, steps: Steps, sources: dict[Path, Source], options: Options) -> None:
        self.steps, self.sources, self.options = steps, sources, options
        # The text that each step last compiled, and what it printed.
        self._compiled: dict[Step, tuple[bytes, str]] = {}

    def build(self) -> Built:
        for _ in range(MAX_ATTEMPTS):
            built = self._attempt()
            if built is not None:
                return built
        raise GaveUp("it still did not compile after several attempts")

    def build_uninstrumented(self) -> Built:
        for step in self.steps.steps:
            if not step.is_preprocessor:
                if step.file is not None:
                    step.file.write_bytes(self.sources[step.file].with_changes([]))
                self.steps.run(step)
        return Built(is_instrumented=False)

    def _attempt(self) -> Built | None:
        compiling = [step for step in self.steps.steps if not step.is_preprocessor]
        host_file = next(step.file for step in compiling if step.file and not step.is_device)
        host = instrument_for_host(self.sources[host_file], self.options)
        built = Built()
        for step in compiling:
            source = self.sources[step.file or host_file]
            edited = (
                instrument_for_device(source, self.options, host.checked_copies)
                if step.is_device
                else host
            )
            try:
                output = self._run(step, edited)
            except StepFailed as failure:
                self._skip_failed_lines(str(failure), source)
                return None
            if edited.coverage is None:
                built.warnings += output
            else:  # With several targets, the last one's coverage is reported.
                built.accesses = edited.coverage.accesses(output)
        return built

    def _run(self, step: Step, edited: Instrumented) -> str:
        """Runs a step on the edited text, unless it has already compiled that same text."""
        if step.file is None:
            return self.steps.run(step)
        if step not in self._compiled or self._compiled[step][0] != edited.text:
            self._compiled.pop(step, None)
            step.file.write_bytes(edited.text)
            self._compiled[step] = edited.text, self.steps.run(step)
            if step.stubs is not None:
                step.stubs.write_bytes(watch_launches(step.stubs.read_bytes()))
        return self._compiled[step][1]

    def _skip_failed_lines(self, output: str, source: Source) -> None:
        failures = self.options.failures
        blamed = [place for place in blamed_lines(output, source) if failures[place] < 2]
        if not blamed:
            raise GaveUp(_first_error(output))
        failures.update(blamed)
