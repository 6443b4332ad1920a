"""Takes the measurements of ./dev bench. Each function returns plain data, ready for JSON."""

from __future__ import annotations

import hashlib
import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from bench.machine_code import Kernel, read_kernels, short_name
from bench.main_loop import WORK, main_loop
from tools.dev import builds, demo, system, toolchain

Row = dict[str, Any]

ARCHITECTURES = ("80", "90", "120")
CHECKED = "-DFAULTLINE_CHECKED=1"
MDSPAN = ("-Ibench/peers", "-DCCCL_ENABLE_ASSERTIONS")
INCLUDES = ("-Iinclude", "-Iexamples", "-Ibench")
FORMS_WITH_CHECKS = ("checked", "mdspan", "sanitizer")


def nvcc(*arguments: str | Path) -> str:
    return system.run([toolchain.nvcc(), "-std=c++17", *arguments, *INCLUDES], quiet=True)


def sanitizer_flags() -> list[str]:
    """nvcc's own memcheck instrumentation, which was renamed after 13.0."""
    usage = subprocess.check_output([toolchain.nvcc(), "--help"], text=True)
    return ["-fdevice-sanitize=memcheck"] if "device-sanitize" in usage else ["--sanitize=memcheck"]


def forms() -> dict[tuple[str, str], list[str]]:
    """The source and flags of each form of each family of kernels."""
    found: dict[tuple[str, str], list[str]] = {}
    ports = {name: f"examples/{name}/{name}.cu" for name in demo.examples()}
    ports |= {"small": "bench/ports/pointers.cu", "everyday": "bench/ports/everyday_pointers.cu"}
    for family, port in ports.items():
        found[family, "baseline"] = [f"bench/baselines/{family}.cu"]
        found[family, "release"], found[family, "checked"] = [port], [port, CHECKED]
    views = {"small": "bench/ports/views.cu", "everyday": "bench/ports/everyday_views.cu"}
    for family, port in views.items():
        found[family, "views"], found[family, "checked views"] = [port], [port, CHECKED]
        found[family, "mdspan"] = [port, *MDSPAN]
        found[family, "sanitizer"] = [*found[family, "baseline"], *sanitizer_flags()]
    found["small", "64-bit views"] = [views["small"], "-DWIDE_OFFSETS"]
    found["small", "views as arguments"] = [views["small"], "-DAS_ARGUMENTS"]
    found["small", "checked ranges"] = ["bench/ports/ranges.cu", CHECKED]
    return found


def spills_in(log: str) -> dict[str, int]:
    """The bytes that each function's own code spills, from the output of ptxas -v."""
    spills = re.findall(r"Function properties for (\S+)\n.* (\d+) bytes spill stores", log)
    return {short_name(symbol): int(size) for symbol, size in spills}


def loop_figures(name: str, kernel: Kernel) -> Row | None:
    if name not in WORK:
        return None
    loop = main_loop(kernel, WORK[name])
    return {
        "instructions": loop.instructions,
        "units": loop.units,
        "loads_in_flight": loop.loads_in_flight,
    }


def machine_code() -> list[Row]:
    """The forms with no check on every architecture, and the others on sm_90."""

    def measure(family: str, form: str, flags: list[str], architecture: str) -> list[Row]:
        system.progress(f"  {family}, {form}, sm_{architecture}")
        with tempfile.TemporaryDirectory() as folder:
            cubin = Path(folder) / "code.cubin"
            log = nvcc(*flags, f"-arch=sm_{architecture}", "-cubin", "-Xptxas=-v", "-o", cubin)
            kernels, spills = read_kernels(cubin), spills_in(log)
        return [
            {
                "family": family,
                "kernel": name,
                "form": form,
                "architecture": architecture,
                "instructions": len(kernel.body.instructions),
                "digest": hashlib.sha1("\n".join(kernel.instructions).encode()).hexdigest(),
                "registers": kernel.registers,
                "spill_bytes": spills[name],
                "accesses": dict(kernel.body.accesses),
                "loop": loop_figures(name, kernel) if architecture == "90" else None,
            }
            for name, kernel in sorted(kernels.items())
        ]

    jobs = [
        (family, form, flags, architecture)
        for (family, form), flags in forms().items()
        for architecture in (["90"] if form.startswith(FORMS_WITH_CHECKS) else ARCHITECTURES)
    ]
    with ThreadPoolExecutor(system.JOBS) as pool:
        rows = [row for found in pool.map(lambda job: measure(*job), jobs) for row in found]
    baselines = {(row["family"], row["kernel"]) for row in rows if row["form"] == "baseline"}
    return [row for row in rows if (row["family"], row["kernel"]) in baselines]


def executed(program: Path, build: builds.Build, form: str) -> list[Row]:
    """The PTX instructions that each kernel executes on the emulator."""
    env = {**build.environment(), "CUDA_EMULATOR_COUNTS": "1"}
    log = subprocess.check_output(
        [program, "--count"], env=env, stderr=subprocess.STDOUT, text=True
    )
    rows = []
    for section in log.split("workload ")[1:]:
        for symbol, count in re.findall(r"cuda emulator: (\S+) executed (\d+)", section):
            is_baseline = symbol.startswith(("_ZN8baseline", "_ZN5small3raw", "_ZN8everyday3raw"))
            is_added_to_a_launch = symbol.startswith("_ZN9faultline")
            if is_added_to_a_launch or (is_baseline and form != "release"):
                continue
            row = {"workload": section.splitlines()[0], "kernel": short_name(symbol)}
            rows.append(
                {**row, "form": "baseline" if is_baseline else form, "instructions": int(count)}
            )
    return rows


def timings(program: Path, build: builds.Build, form: str) -> list[Row]:
    """Google Benchmark's medians: the host's costs, and the kernels' if there is a GPU."""
    options = ["--benchmark_format=json", "--benchmark_repetitions=5"]
    output = subprocess.check_output([program, *options], env=build.environment(), text=True)
    found = json.loads(output)["benchmarks"] if output.strip() else []
    return [{**row, "form": form} for row in found if row.get("aggregate_name") == "median"]


def output_in_shell(prefix: Sequence[str], module: str, *arguments: str) -> Any:
    python = ["python", "-m", f"bench.{module}", *arguments]
    command = [sys.executable, "dev", "shell", *prefix, *python]
    result = subprocess.run(command, cwd=system.ROOT, capture_output=True, text=True)
    if result.returncode != 0:
        raise system.DevError(f"{' '.join(python)} failed:\n{result.stderr}")
    return json.loads(result.stdout.splitlines()[-1])


def triton() -> list[Row]:
    """The machine code of two kernels, and then a launch, plainly and under `faultline run`."""
    checked, launches = ["faultline", "run"], ("with_triton.launches", "1000000")
    return [
        *output_in_shell(checked, "with_triton.machine_code"),
        {"form": "baseline", **output_in_shell([], *launches)},
        {"form": "checked", **output_in_shell([*checked, "--strict"], *launches)},
    ]


def operators() -> list[Row]:
    """PyTorch's operators, plainly and under `faultline run`, with a driver that does nothing."""
    script = "with_pytorch.operators", "10000000"
    with tempfile.TemporaryDirectory() as folder:
        source, library = "bench/with_pytorch/null_driver.c", f"{folder}/null_driver.so"
        system.run(["cc", "-O2", "-shared", "-fPIC", source, "-o", library], quiet=True)
        stubbed = ["sh", "-c", f'LD_PRELOAD={library}:$LD_PRELOAD exec "$@"', "sh"]
        return [
            {"form": "baseline", **output_in_shell(stubbed, *script)},
            {"form": "logged", **output_in_shell([*stubbed, "faultline", "run"], *script)},
        ]


def compile_seconds(flags: Sequence[str]) -> float:
    before = os.times()
    with tempfile.TemporaryDirectory() as folder:
        nvcc("bench/compile_time.cu", "-arch=sm_90", "-O2", "-c", *flags, "-o", f"{folder}/a.o")
    after = os.times()
    return sum(after[2:4]) - sum(before[2:4])


def compile_times() -> list[Row]:
    """The least processor time of several compilations, taken in turns."""
    port = "-DWITH_FAULTLINE=1"
    modes = {"baseline": [], "release": [port], "checked": [port, CHECKED]}
    modes["separate runtime"] = [port, CHECKED, "-DFAULTLINE_SEPARATE_RUNTIME=1"]
    rows: list[Row] = []
    for file, flag, count in [("an axpy", "-DWITH_CUB=0", 15), ("with CUB", "-DWITH_CUB=1", 5)]:
        rounds = [[compile_seconds([flag, *m]) for m in modes.values()] for _ in range(count)]
        for form, seconds in zip(modes, zip(*rounds)):
            rows.append({"file": file, "form": form, "seconds": min(seconds)})
    return rows
