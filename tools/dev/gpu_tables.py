"""Turns the GPU kit's timings into Markdown tables."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean, median

from tools.dev import system
from tools.dev.markdown import table
from tools.dev.tables import operators_table
from tools.kit import results
from tools.kit.layout import KitError
from tools.kit.results import REPETITIONS, Record, of_kind
from tools.kit.runner import OUT_OF_TIME
from tools.kit.timings import RUN, SANITIZER

COMMAND = "`faultline run`"


def read_timings(file: Path) -> list[Record]:
    """Refuses anything but a finished run of the kit's timings on a GPU."""
    records = results.read(file)
    if records[0].get("part") != "timings":
        raise KitError(f"{file} has the results of the kit's tests. Give its timings.jsonl.")
    try:
        devices = of_kind(records, "device")
        if any(device["emulated"] for device in devices):
            raise KitError(f"{file} comes from the emulator, whose times are not a GPU's")
        if not devices or not workloads(records):
            raise KitError(f"{file} has no kernel's time on a GPU. timings.log says what failed.")
        gpu_tables(records)
    except (LookupError, TypeError, ValueError, ArithmeticError) as error:
        raise KitError(
            f"{file} is damaged: a record is not as the kit writes it ({error!r})"
        ) from None
    return records


@dataclass
class Workload:
    name: str
    times: dict[str, Record]  # By build.

    @property
    def is_example(self) -> bool:
        return (system.ROOT / "examples" / self.name.split("/")[0]).is_dir()

    @property
    def has_port(self) -> bool:
        return "added_kernels" in self.times["release"]

    @property
    def baseline(self) -> str:
        """Its name in the program with no ports. A kernel's ports share one baseline."""
        return re.sub(r" on \w+/", "/", self.name)

    @property
    def raw_seconds(self) -> float:
        return float(median(self.times["release"]["baseline_seconds"]))

    def ratio(self, build: str) -> float | None:
        """A port's is to the baseline in the same process. A tool slows the baseline itself."""
        if build not in self.times:
            return None
        baseline = float(median(self.times[build]["baseline_seconds"]))
        if build in (RUN, SANITIZER):
            return baseline / self.raw_seconds
        return (
            float(median(self.times[build]["port_seconds"])) / baseline if self.has_port else None
        )

    def over_sanitizer(self, build: str) -> float | None:
        ratio, sanitizer = self.ratio(build), self.ratio(SANITIZER)
        return ratio / sanitizer if ratio and sanitizer else None

    def spread(self) -> float:
        """The widest range of one figure's repetitions, over their median."""
        timed = (record for build, record in self.times.items() if build != SANITIZER)
        series = [
            record.get(form) for record in timed for form in ("baseline_seconds", "port_seconds")
        ]
        return max(map(spread_of, filter(None, series)))


def spread_of(seconds: list[float]) -> float:
    return (max(seconds) - min(seconds)) / median(seconds)


def counted(records: list[Record], kind: str) -> list[Record]:
    """compute-sanitizer and --strict give their verdicts only at the end, so the times of a step
    that either has failed do not count."""
    failures = {step["name"]: step["failure"] for step in of_kind(records, "step")}
    return [
        record
        for record in of_kind(records, kind)
        if record["build"] not in (RUN, SANITIZER)
        or failures[record["step"]] in (None, OUT_OF_TIME)
    ]


def workloads(records: list[Record]) -> list[Workload]:
    """Those with a raw time, in the order of their list."""
    found = {each["name"]: Workload(each["name"], {}) for each in of_kind(records, "workload")}
    for record in counted(records, "kernel_time"):
        for workload in found.values():
            name = workload.baseline if record["build"] == RUN else workload.name
            if name == record["workload"]:
                workload.times[record["build"]] = record
    return [workload for workload in found.values() if "release" in workload.times]


def shown(number: float | None, style: str = ".2f") -> str:
    return "" if number is None else format(number, style)


def mean_of(ratios: list[float | None], style: str = ".2f") -> str:
    known = [ratio for ratio in ratios if ratio is not None]
    if not known:
        return ""
    note = "" if len(known) == len(ratios) else f" ({len(known)} of {len(ratios)})"
    return format(geometric_mean(known), style) + note


def means_table(timed: list[Workload]) -> str:
    def row(group: list[Workload]) -> list[str]:
        ports = [w for w in group if w.has_port]
        baselines = {w.baseline: w for w in reversed(group)}.values()  # Each counts once.
        return [
            mean_of([w.ratio("release") for w in ports]),
            mean_of([w.ratio("checked") for w in ports]),
            mean_of([w.over_sanitizer("checked") for w in ports], ".3f"),
            mean_of([w.ratio(RUN) for w in baselines]),
            mean_of([w.over_sanitizer(RUN) for w in baselines], ".3f"),
        ]

    ported = [w for w in timed if w.has_port]
    groups = {
        "The examples": [w for w in ported if w.is_example],
        "The small kernels": [w for w in ported if not w.is_example],
        "All of those": ported,
        "The kernels with no port": [w for w in timed if not w.has_port],
    }
    header = ["Geometric mean", "Release / raw", "Checked / raw", f"Checked / {SANITIZER}"]
    header += [f"{COMMAND} / raw", f"{COMMAND} / {SANITIZER}"]
    return table(header, ([name, *row(group)] for name, group in groups.items() if group))


def kernels_table(timed: list[Workload]) -> str:
    def row(w: Workload) -> list[str]:
        added = w.times.get("checked", {}).get("added_kernels")
        return [
            w.name.replace("/", " "),
            f"{w.raw_seconds * 1e6:,.1f}",
            f"{w.times['release']['bytes'] / w.raw_seconds / 1e9:,.0f}",
            f"{w.times['release']['flops'] / w.raw_seconds / 1e9:,.0f}",
            shown(w.ratio("release")),
            shown(w.ratio("checked")) + (f", with {added} added kernels" if added else ""),
            shown(w.ratio(RUN)),
            shown(w.ratio("mdspan")),
            shown(w.ratio(SANITIZER), ",.1f"),
            shown(w.spread(), ".0%"),
        ]

    raw = ["Raw, µs", "GB/s", "GFLOP/s"]
    header = ["Workload", *raw, "Release", "Checked", COMMAND, "mdspan", SANITIZER, "Spread"]
    return table(header, map(row, timed))


def triton_table(records: list[Record]) -> str:
    times = {(each["workload"], each["build"]): each for each in counted(records, "triton_time")}
    rows = []
    for name in (name for name, build in times if build == "release"):
        series = [times[name, b]["seconds"] for b in ("release", RUN) if (name, b) in times]
        raw, *checked = map(median, series)
        rows.append(
            [
                name.replace("/", " "),
                f"{raw * 1e6:,.1f}",
                f"{times[name, 'release']['flops'] / raw / 1e9:,.0f}",
                shown(checked[0] / raw if checked else None),
                shown(max(map(spread_of, series)), ".0%"),
            ]
        )
    return table(["Triton", "Raw, µs", "GFLOP/s", COMMAND, "Spread"], rows) if rows else ""


def launches_table(records: list[Record]) -> str:
    seconds: dict[str, dict[str, list[float]]] = {}
    for record in counted(records, "host_time"):
        by_build = seconds.setdefault(record["what"], {"release": [], "checked": [], RUN: []})
        by_build[record["build"]] += record["seconds"]

    def microseconds(samples: list[float]) -> str:
        return f"{median(samples) * 1e6:,.1f}" if len(samples) == REPETITIONS else ""

    rows = [[what, *map(microseconds, by_build.values())] for what, by_build in seconds.items()]
    return table(["Microseconds", "Release", "Checked", COMMAND], rows)


def gpu_tables(records: list[Record]) -> str:
    start, device, timed = records[0], of_kind(records, "device")[0], workloads(records)
    parts = [
        f"Timed on one {device['name']}, with driver {start['driver']} for CUDA {device['cuda']}, "
        f"on {start['date']} at commit {start['commit']}. "
        f"Each figure is the median of {REPETITIONS} repetitions.",
        means_table(timed),
        "Each time below is a multiple of the raw one. A checked time, in the means too, includes "
        "the kernels that `fl::launch` adds to log a launch and to fill and scan its outputs. "
        f"{COMMAND} is the unedited baseline, and includes the kernels that log each launch. "
        f"The spread is the widest range of one figure's repetitions, {SANITIZER}'s aside.",
        kernels_table(timed),
        triton_table(records),
        launches_table(records),
    ]
    if len(operators := of_kind(records, "operator_times")) == 2:
        parts.append(operators_table(*operators))
    failed = [step for step in of_kind(records, "step") if step["failure"]]
    if failed:
        listed = "; ".join(f"{step['name']} ({step['failure']})" for step in failed)
        parts.append(f"These steps failed, so some figures may be missing: {listed}.")
    return "\n\n".join(filter(None, parts))
