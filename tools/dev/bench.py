"""./dev bench: measures, prints the tables, and can write them into the manual."""

from __future__ import annotations

import json
from pathlib import Path

from tools.dev import builds, gpu_tables, measure, system, tables, toolchain

PARTS = ("executed", "time", "compile_time", "machine_code", "triton", "operators")
RESULTS = system.BUILD / "bench.json"
PAGE = system.ROOT / "docs" / "performance.md"
GPU_TIME = "GPU time"  # The name that marks the place of the GPU's tables on that page.


def configure(mode: str, folder: Path, options: list[str]) -> builds.Build:
    """The presets look for Google Benchmark where this installs it, and then on the system."""
    toolchain.install("bench")
    return builds.configure(mode, folder, options)


def programs(folder: Path, options: list[str]) -> list[tuple[builds.Build, str, str]]:
    """Builds one benchmark program for each mode. Returns their builds, targets and forms."""
    release, checked = (configure(mode, folder / mode, options) for mode in builds.MODES)
    found = [(release, "benchmarks", "release"), (checked, "benchmarks", "checked")]
    found.append((release, "benchmarks_mdspan", "mdspan"))
    for build, target, form in found:
        system.progress(f"  building the {form} program")
        build.make([target, "cuda_emulator"], quiet=True)
    return found


def take(part: str) -> list[measure.Row]:
    if part == "machine_code":
        return measure.machine_code()
    if part == "triton":
        return measure.triton()
    if part == "operators":
        return measure.operators()
    if part == "compile_time":
        return measure.compile_times()
    built = programs(system.BUILD, [])
    if part == "executed" and not built[0][0].emulated:
        built = programs(system.BUILD / "counts", ["-DFAULTLINE_DEVICE=emulator"])
    how = measure.executed if part == "executed" else measure.timings
    return [row for b, name, form in built for row in how(b.folder / "bench" / name, b, form)]


def measure_parts(parts: list[str], results: tables.Results) -> None:
    prefix = toolchain.install("test")
    if prefix:
        toolchain.put_on_path(prefix / "bin")
    for part in PARTS:
        if part in (parts or PARTS) or part not in results:
            system.progress(f"Measuring {part}")
            results[part] = take(part)
            RESULTS.write_text(json.dumps(results, indent=1))


def with_tables(page: str, made: dict[str, str]) -> str:
    """Puts each table between the comment that names it and the next <!-- end -->."""
    for name, table in made.items():
        before, mark, rest = page.partition(f"<!-- {name} -->\n")
        _, end, after = rest.partition("<!-- end -->")
        if mark:
            page = f"{before}{mark}\n{table}\n\n{end}{after}"
    return page


def bench(parts: list[str], gpu_results: Path | None, *, docs: bool) -> int:
    """A part that is not asked for keeps its earlier results, where there are any."""
    results: tables.Results = json.loads(RESULTS.read_text()) if RESULTS.exists() else {}
    if gpu_results:
        results["gpu"] = gpu_tables.read_timings(gpu_results)
        RESULTS.parent.mkdir(exist_ok=True)
        RESULTS.write_text(json.dumps(results, indent=1))
    # With no results from a GPU here, the page keeps those that it has.
    made = {GPU_TIME: gpu_tables.gpu_tables(results["gpu"])} if "gpu" in results else {}
    if parts or not gpu_results:
        measure_parts(parts, results)
        made = {name: make(results) for name, make in tables.TABLES.items()} | made

    for name, table in made.items():
        print(f"\n## {name[0].upper()}{name[1:]}\n\n{table}")
    print(f"\nThe full results are in {RESULTS.relative_to(system.ROOT)}.")
    if docs:
        PAGE.write_text(with_tables(PAGE.read_text(), made))
    return 0
