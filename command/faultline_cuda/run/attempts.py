"""Ports a file and compiles it. The compiler is the judge: what it rejects is left as it was."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path

from faultline_cuda.frontend.skip_list import MAX_ATTEMPTS, blamed_lines
from faultline_cuda.frontend.source import Source
from faultline_cuda.run.pointer_tracking.census import Access
from faultline_cuda.run.pointer_tracking.instrument import (
    Options,
    Ported,
    port_for_device,
    port_for_host,
)
from faultline_cuda.run.pointer_tracking.stubs import watch_launches
from faultline_cuda.toolchain.steps import Step, StepFailed, Steps


class GaveUp(Exception):
    """The argument says why."""


@dataclass
class Built:
    warnings: str = ""
    accesses: list[Access] = field(default_factory=list)
    is_ported: bool = True


def _first_error(output: str) -> str:
    lines = [line for line in output.splitlines() if line.strip()]
    return next((line for line in lines if "error" in line), lines[0] if lines else "")[:300]


class Attempts:
    def __init__(self, steps: Steps, sources: dict[Path, Source], options: Options) -> None:
        self.steps, self.sources, self.options = steps, sources, options
        self._compiled: dict[Step, tuple[bytes, str]] = {}  # What each read, and what it printed.

    def build(self) -> Built:
        for _ in range(MAX_ATTEMPTS):
            built = self._attempt()
            if built is not None:
                return built
        raise GaveUp("it still did not compile after several attempts")

    def build_unported(self) -> Built:
        for step in self.steps.steps:
            if not step.is_preprocessor:
                if step.file is not None:
                    step.file.write_bytes(self.sources[step.file].with_changes([]))
                self.steps.run(step)
        return Built(is_ported=False)

    def _attempt(self) -> Built | None:
        compiling = [step for step in self.steps.steps if not step.is_preprocessor]
        host_file = next(step.file for step in compiling if step.file and not step.is_device)
        host = port_for_host(self.sources[host_file], self.options)
        built = Built()
        for step in compiling:
            source = self.sources[step.file or host_file]
            ported = port_for_device(source, self.options, host.twins) if step.is_device else host
            try:
                output = self._run(step, ported)
            except StepFailed as failure:
                self._back_off(str(failure), source)
                return None
            if ported.census is None:
                built.warnings += output
            else:  # With several targets, the last and so newest stands for all.
                built.accesses = ported.census.accesses(output)
        return built

    def _run(self, step: Step, ported: Ported) -> str:
        """A front end is not run again on the same text."""
        if step.file is None:
            return self.steps.run(step)
        if step not in self._compiled or self._compiled[step][0] != ported.text:
            self._compiled.pop(step, None)
            step.file.write_bytes(ported.text)
            self._compiled[step] = ported.text, self.steps.run(step)
            if step.stubs is not None:
                step.stubs.write_bytes(watch_launches(step.stubs.read_bytes()))
        return self._compiled[step][1]

    def _back_off(self, output: str, source: Source) -> None:
        failures = self.options.failures
        blamed = [place for place in blamed_lines(output, source) if failures[place] < 2]
        if not blamed:
            raise GaveUp(_first_error(output))
        failures.update(blamed)
