"""Asks a build for its device tests, and turns them into steps of the GPU kit."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from tools.dev import builds, system
from tools.kit import layout
from tools.kit.device_tests import PYTHON
from tools.kit.runner import Step

PROGRAM_SECONDS = 300  # A Python test compiles programs too, and has as long as the kit does.
# The kit sets these to the compilers of the GPU's machine.
COMPILER_VARIABLES = ("FAULTLINE_TEST_NVCC", "FAULTLINE_TEST_CXX")
# ctest ignores the status of a test that it judges by its output. Those are examples that report a
# fault, and the kit holds them to the status with which they then exit.
STATUS_AFTER_A_REPORT = 1
# Here these run under ./dev shell. The kit uses the PyTorch of the GPU's machine.
PYTORCH_TESTS = Path("tests/pytorch")
# In one process, this test could take most of the kit's time. These parameters get one each.
SPLIT_TESTS = {"checked/port": ["accesses.cu", "correct.cu", "escapes.cu", "ranges.cu"]}


def device_tests(build: builds.Build) -> list[builds.Test]:
    return [test for test in build.tests() if "device" in test.labels]


def step_of(test: builds.Test, mode: str) -> Step:
    name, properties = f"{mode}/{test.name}", test.properties
    if test.disabled:
        raise system.DevError(f"the test {name} is disabled, since a tool that it needs is missing")
    program, *arguments = test.command
    is_python = Path(program).name.startswith("python")
    settings = dict(entry.split("=", 1) for entry in properties.get("ENVIRONMENT", []))
    patterns = properties.get("PASS_REGULAR_EXPRESSION", [])
    return Step(
        name,
        [PYTHON if is_python else program, *arguments],
        seconds=float("inf") if is_python else PROGRAM_SECONDS,
        status=STATUS_AFTER_A_REPORT if patterns else 0,
        prints="|".join(patterns),
        folder=properties["WORKING_DIRECTORY"],
        environment={k: v for k, v in settings.items() if k not in COMPILER_VARIABLES},
    )


def in_parts(step: Step) -> list[Step]:
    """Between them, the parts run each of the step's cases once."""
    selections = {name: f"[{name}]" for name in SPLIT_TESTS.get(step.name, [])}
    if not selections:
        return [step]
    selections["others"] = f"not ({' or '.join(selections.values())})"
    return [
        replace(step, name=f"{step.name}/{name}", command=[*step.command, "-k", selection])
        for name, selection in selections.items()
    ]


def pytorch_steps() -> list[Step]:
    settings = {
        "FAULTLINE_TEST_BUILD": str(layout.FIXED_ROOT / layout.BUILDS / "checked"),
        "PYTHONPATH": f"{layout.FIXED_ROOT / 'command'}:{layout.FIXED_ROOT}",
    }
    files = sorted(file.name for file in (system.ROOT / PYTORCH_TESTS).glob("test_*.py"))
    folder = layout.FIXED_ROOT / PYTORCH_TESTS
    return [
        Step(f"pytorch/{file}", [PYTHON, "-m", "pytest", str(folder / file)], environment=settings)
        for file in files
    ]


def steps(built: dict[str, builds.Build]) -> list[Step]:
    """The slow ones come first: those with PyTorch, and then the other Python tests."""
    found = [step_of(test, mode) for mode, build in built.items() for test in device_tests(build)]
    parts = [part for step in found for part in in_parts(step)]
    return [*pytorch_steps(), *sorted(parts, key=lambda step: step.command[0] != PYTHON)]
