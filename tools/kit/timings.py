"""The kit's first command. Its steps run one at a time, and compute-sanitizer's come last."""

from __future__ import annotations

import math
import sys

from tools.kit import layout, machine, results
from tools.kit.runner import Runner, Step

# The program of each build whose kernels are timed.
BENCHMARKS = {
    "release": "release/bench/benchmarks",
    "checked": "checked/bench/benchmarks",
    "mdspan": "release/bench/benchmarks_mdspan",
}
SANITIZER = "compute-sanitizer"
RUN = "run"  # The build of the baselines alone, which `faultline run` made.
# With --strict a step fails unless its launches were checked, so no raw time passes for one.
UNDER_RUN = ["faultline", "run", "--strict"]
WITH_CHECKOUT = {"PYTHONPATH": machine.joined(layout.FIXED_ROOT / "command", layout.FIXED_ROOT)}
TRITON_SIZES = ["4096", "32768"]  # The matmul's side and the attention's length fill an H100.
# No workload comes near this, so the inputs of a batch fit on the device together.
BYTES_A_WORKLOAD = 8e9


def program(path: str) -> str:
    return str(layout.FIXED_ROOT / layout.BUILDS / path)


def list_workloads(runner: Runner, build: str) -> list[str]:
    """The program also prints its device."""
    command = [program(f"{RUN}/benchmarks" if build == RUN else BENCHMARKS[build]), "--list"]
    listed = runner.run(Step(f"the device and the {build} workloads", command, 60, build=build))
    return [record["name"] for record in results.of_kind(listed, "workload")]


def under_run(name: str, command: list[str], seconds: float) -> Step:
    command = [*UNDER_RUN, *command]
    name = f"{name}, under faultline run"
    return Step(name, command, seconds, environment=WITH_CHECKOUT, build=RUN)


def time_launches(runner: Runner) -> None:
    for build in ("release", "checked"):
        timer = program(f"{build}/bench/launch_times")
        runner.run(Step(f"{build} launches", [timer, "launches"], 30, build=build))
        for number in range(1, results.REPETITIONS + 1):
            name = f"{build} first binding {number}"
            runner.run(Step(name, [timer, "first-binding"], 30, build=build))
    runner.run(under_run("launches", [program(f"{RUN}/launch_times"), "launches"], 30))


def time_operators(runner: Runner) -> None:
    """With the real driver, so that each time includes the marks on the stream."""
    script = [sys.executable, str(layout.FIXED_ROOT / "bench/with_pytorch/operators.py"), "0"]
    runner.run(Step("PyTorch's operators", script, 40, build="release"))
    logged = ["faultline", "run", *script]
    name = "PyTorch's operators, logged"
    runner.run(Step(name, logged, 90, environment=WITH_CHECKOUT, build="checked"))


def time_triton(runner: Runner) -> None:
    """Most of the second step's time goes to building the command's pass and its runtime."""
    name, script = "Triton's kernels", [sys.executable, "-m", "bench.with_triton.times"]
    script += TRITON_SIZES
    runner.run(Step(name, script, 45, environment=WITH_CHECKOUT, build="release"))
    runner.run(under_run(name, script, 150))


def in_batches(names: list[str], device: results.Record) -> list[list[str]]:
    """A process draws the inputs of its batch on several cores. Neighbours in the list take about
    as long as each other, so they go to different batches."""
    size = max(1, min(machine.CORES, int(device["memory_bytes"] / BYTES_A_WORKLOAD)))
    count = math.ceil(len(names) / size)
    return [names[first::count] for first in range(count)]


def time_kernels(runner: Runner, batches: list[list[str]], listed: dict[str, list[str]]) -> None:
    for number, batch in enumerate(batches, start=1):
        for build, path in BENCHMARKS.items():
            if names := [name for name in batch if name in listed[build]]:
                name = f"{build} kernels, batch {number} of {len(batches)}"
                runner.run(Step(name, [program(path), "--time", *names], 60, build=build))


def time_under_run(runner: Runner, batches: list[list[str]]) -> None:
    for number, batch in enumerate(batches, start=1):
        command = [program(f"{RUN}/benchmarks"), "--time-baselines", *batch]
        runner.run(under_run(f"raw kernels, batch {number} of {len(batches)}", command, 60))


def time_under_sanitizer(runner: Runner, batches: list[list[str]]) -> None:
    """A batch may take about twice its share of the time that is left, and so never all of it."""
    tool = [SANITIZER, "--tool", "memcheck", "--error-exitcode", "1", "--launch-timeout", "60"]
    for done, batch in enumerate(batches):
        step = Step(
            f"raw kernels under {SANITIZER}, batch {done + 1} of {len(batches)}",
            [*tool, program(BENCHMARKS["release"]), "--time-baselines", *batch],
            seconds=2 * runner.seconds_left() / (len(batches) - done + 1),
            prints="ERROR SUMMARY: 0 errors",
            build=SANITIZER,
        )
        runner.run(step)


def take_timings(runner: Runner, device: results.Record, workloads: list[str]) -> None:
    """`workloads` are those of the release build."""
    listed = {build: list_workloads(runner, build) for build in ("checked", "mdspan")}
    batches = in_batches(workloads, device)
    time_launches(runner)
    time_kernels(runner, batches, {"release": workloads, **listed})
    time_under_run(runner, in_batches(list_workloads(runner, RUN), device))
    if not device["emulated"]:  # The emulator would take hours.
        time_operators(runner)
        time_triton(runner)
    time_under_sanitizer(runner, batches)
