"""./dev test: builds what the chosen tests need, and runs them."""

from __future__ import annotations

import re
import subprocess
from collections.abc import Sequence

from tools.dev import builds, durations, suites, system, toolchain
from tools.dev.builds import Test
from tools.dev.suites import Suite

TestsByMode = dict[str, list[Test]]


def suite_of(test: Test) -> Suite:
    """A test that no suite has would never run, so that is an error."""
    found = [suites.BY_NAME[label] for label in test.labels if label in suites.BY_NAME]
    if len(found) != 1:
        raise system.DevError(f"the test {test.name} must have one suite, and has {len(found)}")
    return found[0]


def choose(available: TestsByMode, wanted: Sequence[Suite], names: Sequence[str]) -> TestsByMode:
    """The tests of those suites, and those with these names. Some belong to one mode alone."""
    known = sorted({test.name for tests in available.values() for test in tests})
    modes = " or ".join(available)
    for name in names:
        if name not in known:
            raise system.DevError(
                f"there is no test {name} in {modes} mode. These are there: {', '.join(known)}."
            )
    chosen = {
        mode: [test for test in tests if suite_of(test) in wanted or test.name in names]
        for mode, tests in available.items()
    }
    if not any(chosen.values()):
        raise system.DevError(f"no test of that choice runs in {modes} mode on this device")
    return {mode: tests for mode, tests in chosen.items() if tests}


def refuse_disabled(chosen: TestsByMode) -> None:
    """CTest would pass over them, and still succeed."""
    names = sorted({test.name for tests in chosen.values() for test in tests if test.disabled})
    if names:
        raise system.DevError(
            f"a tool is missing for these tests: {', '.join(names)}. ./dev installs their tools "
            "if there is a conda client, such as micromamba."
        )


def run_tests(
    mode: str, build: builds.Build, tests: Sequence[Test], ctest_arguments: Sequence[str]
) -> bool:
    system.progress(f"\n=== {mode} ===")
    build.make([f"for_{test.name}" for test in tests])
    junit = build.folder / "test-results.xml"
    junit.unlink(missing_ok=True)
    names = "|".join(re.escape(test.name) for test in tests)
    command = ["ctest", "--preset", mode, "--parallel", str(system.JOBS)]
    command += ["--tests-regex", f"^({names})$", "--output-junit", str(junit), *ctest_arguments]
    status = subprocess.call(command, cwd=system.ROOT, stdin=subprocess.DEVNULL)
    if junit.exists():  # Some of ctest's flags only list the tests.
        durations.record(mode, build.folder, junit)
    return status == 0


def test(
    wanted: Sequence[Suite],
    names: Sequence[str],
    modes: Sequence[str],
    ctest_arguments: Sequence[str],
) -> int:
    def configure() -> dict[str, builds.Build]:
        needed = dict.fromkeys(["release", *modes])
        options = ["-DFAULTLINE_TEST_ALL=ON"]
        return {mode: builds.configure(mode, system.BUILD / mode, options) for mode in needed}

    def chosen_in(configured: dict[str, builds.Build]) -> TestsByMode:
        return choose({mode: configured[mode].tests() for mode in modes}, wanted, names)

    toolchain.nvcc()
    toolchain.install("test")
    toolchain.install("dlpack")
    configured = configure()
    chosen = chosen_in(configured)
    tools = [tool for tests in chosen.values() for test in tests for tool in suite_of(test).tools]
    if missing := [tool for tool in dict.fromkeys(tools) if not toolchain.is_installed(tool)]:
        for tool in missing:
            toolchain.require(tool)
        configured = configure()  # So that CMake finds them.
        chosen = chosen_in(configured)
    refuse_disabled(chosen)

    passed = [
        run_tests(mode, configured[mode], tests, ctest_arguments) for mode, tests in chosen.items()
    ]
    emulated = configured["release"].emulated
    print(f"\nDevice code ran on {'the emulator, not on a GPU' if emulated else 'a GPU'}.")
    if tuple(wanted) == suites.QUICK:
        print("Left out, for ./dev test --suite NAME, or --all:")
        for suite in (*suites.THOROUGH, *suites.MATRIX):
            print(f"  {suite.name:15}{suite.subject}")
    if not all(passed):
        raise system.DevError("some tests failed")
    return 0
