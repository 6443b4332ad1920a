"""Edits a file's source and compiles it. After an error, tries again without that line's edits."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from faultline_cuda.frontend.edits import Edits
from faultline_cuda.frontend.skip_list import MAX_ATTEMPTS, Failures, blamed_lines
from faultline_cuda.frontend.source import Source
from faultline_cuda.run.rules.apply import device_edits, host_edits
from faultline_cuda.run.rules.notes import Notes
from faultline_cuda.run.targets import can_be_checked
from faultline_cuda.toolchain.diagnostics import first_error
from faultline_cuda.toolchain.steps import Step, StepFailed, Steps


class GaveUp(Exception):
    """No instrumented form of the file compiles. The exception's text says why."""


@dataclass
class Attempts:
    steps: Steps
    sources: dict[Path, Source]
    offsets: bool
    notes: Notes = field(default_factory=Notes)
    failures: Failures = field(default_factory=Failures)
    has_edits: bool = False
    # The text that each step last compiled, and what it printed.
    _compiled: dict[Step, tuple[bytes, str]] = field(default_factory=dict)

    def build(self, finish: Callable[[], str]) -> str:
        """Runs the steps that compile source, and then `finish`. Returns their warnings."""
        for _ in range(MAX_ATTEMPTS):
            source = next(iter(self.sources.values()))
            try:
                warnings = ""
                for step in self.steps.steps:
                    if step.file is not None and not step.is_preprocessor:
                        source = self.sources[step.file]
                        edits = self._edits(step, source)
                        self.has_edits |= bool(edits)
                        printed = self._run(step, step.file, edits.applied())
                        warnings += "" if step.is_device else printed
                return warnings + finish()
            except StepFailed as failure:
                self._skip_failed_lines(str(failure), source)
        raise GaveUp("it still did not compile after several attempts")

    def build_unedited(self) -> None:
        for step in self.steps.steps:
            if not step.is_preprocessor:
                if step.file is not None:
                    step.file.write_bytes(self.sources[step.file].with_insertions())
                self.steps.run(step)

    def _edits(self, step: Step, source: Source) -> Edits:
        if step.is_device and not can_be_checked(step):
            return Edits(source)
        if step.is_device:
            return device_edits(source, self.failures, self.notes, offsets=self.offsets)
        return host_edits(source, self.failures, self.notes)

    def _run(self, step: Step, file: Path, text: bytes) -> str:
        """Runs a step on the edited text, unless it has already compiled that same text."""
        if step not in self._compiled or self._compiled[step][0] != text:
            self._compiled.pop(step, None)
            file.write_bytes(text)
            self._compiled[step] = text, self.steps.run(step)
        return self._compiled[step][1]

    def _skip_failed_lines(self, output: str, source: Source) -> None:
        blamed = [place for place in blamed_lines(output, source) if self.failures[place] < 2]
        if not blamed:
            raise GaveUp(first_error(output))
        self.failures.update(blamed)
