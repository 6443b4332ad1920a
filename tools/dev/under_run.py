"""Measures the unedited baselines, built plainly and under `faultline run`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from bench.machine_code import CHECKED_COPY, read_kernels
from tools.dev import baselines, executed, measure, system
from tools.dev.markdown import Row

FOLDER = system.BUILD / "bench"
PLAIN = baselines.Builder(FOLDER, under_run=False)
CHECKED = baselines.Builder(FOLDER, under_run=True)


def machine_code(builder: baselines.Builder, family: str) -> dict[str, Row]:
    source = f"bench/baselines/{family}.cu"
    kernels = read_kernels(builder.object_of(source))
    rows = measure.code_figures(kernels, builder.log_of(source), builder.architecture)
    return {row["kernel"]: {**row, "family": family} for row in rows}


def which_ran(count: Row) -> str:
    if count["copies"] == 0:
        return "original"
    return "copy" if count["copies"] == count["launches"] else "both"


def forms_of(name: str, code: Mapping[str, Row], count: Row | None) -> list[Row]:
    """The form "run" is the kernel that its workload ran, and "copy" is always the checked copy."""
    copy = {**code.get(name + CHECKED_COPY, code[name]), "kernel": name}
    rows = [{**copy, "form": "copy"}]
    if count:
        ran = which_ran(count)
        figures = code[name] if ran == "original" else copy
        rows.append({**figures, "form": "run", "ran": ran, "executed": count["executed"]})
    return rows


def family_rows(family: str, on_emulator: Mapping[str, str]) -> list[Row]:
    """--strict fails unless every launch had its bounds, so no original runs for want of them."""
    raw = executed.count([PLAIN.benchmarks([family])], on_emulator)
    checked = [*baselines.faultline_run("--strict"), str(CHECKED.benchmarks([family]))]
    counts = {row["kernel"]: row for row in executed.count(checked, on_emulator)}
    raw_counts = {row["kernel"]: row["executed"] for row in raw}
    code = machine_code(CHECKED, family)
    rows = []
    for name, baseline in machine_code(PLAIN, family).items():
        rows.append({**baseline, "form": "baseline", "executed": raw_counts.get(name)})
        rows += forms_of(name, code, counts.get(name))
    return rows


def kernels(families: Sequence[str], on_emulator: Mapping[str, str]) -> list[Row]:
    return [row for family in families for row in family_rows(family, on_emulator)]
