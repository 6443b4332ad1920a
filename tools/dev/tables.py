"""Turns the JSON of ./dev bench into Markdown tables."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from statistics import geometric_mean

from bench.main_loop import WORK
from tools.dev import demo
from tools.dev.measure import ARCHITECTURES, Row

Results = dict[str, list[Row]]
Forms = dict[str, Row]


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)


def by_form(rows: Iterable[Row], label: Callable[[Row], str]) -> dict[str, Forms]:
    grouped: dict[str, Forms] = {}
    for row in rows:
        grouped.setdefault(label(row), {})[row["form"]] = row
    return grouped


def kernels(results: Results, family: str, architecture: str = "90") -> dict[str, Forms]:
    """The machine code of each form of each kernel of one family."""
    wanted = (family, architecture)
    rows = (r for r in results["machine_code"] if (r["family"], r["architecture"]) == wanted)
    return by_form(rows, lambda row: row["kernel"])


def against_baselines(found: Iterable[Forms], form: str) -> str:
    """The fewest and the most instructions that a form adds, and the most registers."""
    pairs = [(forms[form], forms["baseline"]) for forms in found]
    if all(port["digest"] == baseline["digest"] for port, baseline in pairs):
        return "identical"
    added = [port["instructions"] - baseline["instructions"] for port, baseline in pairs]
    registers = max(port["registers"] - baseline["registers"] for port, baseline in pairs)
    same_accesses = all(port["accesses"] == baseline["accesses"] for port, baseline in pairs)
    return f"{min(added):+} to {max(added):+} / {registers:+}{'' if same_accesses else ' †'}"


def release_table(results: Results) -> str:
    ports = {f"`{name}`": (name, "release") for name in demo.examples()}
    for family in ("small", "everyday"):
        ports[f"The {family} kernels, on pointers"] = family, "release"
        ports[f"The {family} kernels, on views"] = family, "views"
    ports["The small kernels, on views with 64-bit offsets"] = "small", "64-bit views"
    ports["The small kernels, on views that are arguments"] = "small", "views as arguments"
    rows = [
        [
            name,
            *(against_baselines(kernels(results, family, a).values(), form) for a in ARCHITECTURES),
        ]
        for name, (family, form) in ports.items()
    ]
    return table(["Kernels", *(f"sm_{a}" for a in ARCHITECTURES)], rows)


LOOP_COLUMNS = {
    "baseline": "Baseline",
    "checked": "Pointers",
    "checked views": "Views",
    "checked ranges": "Checked once",
    "mdspan": "mdspan",
    "sanitizer": "nvcc memcheck",
}


def loops_table(results: Results) -> str:
    def figures(row: Row) -> str:
        loop = row["loop"]
        instructions, loads = round(loop["instructions"], 1), round(loop["loads_in_flight"], 1)
        return f"{instructions:g} / {loads:g} / {row['registers']}"

    def mean_ratio(found: Iterable[Forms], form: str) -> str:
        pairs = [
            (forms[form]["loop"], forms["baseline"]["loop"]) for forms in found if form in forms
        ]
        ratios = [port["instructions"] / baseline["instructions"] for port, baseline in pairs]
        return f"**{geometric_mean(ratios):.1f}x**" if ratios and form != "baseline" else ""

    rows = []
    for family in ("small", "everyday"):
        found = kernels(results, family)
        for name in (name for name in WORK if name in found):
            cells = (figures(found[name][f]) if f in found[name] else "" for f in LOOP_COLUMNS)
            rows.append([f"`{name}`, {WORK[name].unit}", *cells])
        means = (mean_ratio(found.values(), form) for form in LOOP_COLUMNS)
        rows.append([f"**The {family} kernels**", *means])
    return table(["Kernel", *LOOP_COLUMNS.values()], rows)


def examples_table(results: Results) -> str:
    rows = []
    ratios: list[float] = []
    for family in demo.examples():
        code = kernels(results, family)
        counts = (row for row in results["executed"] if row["workload"].startswith(f"{family}/"))
        ratio_of = {
            name: forms["checked"]["instructions"] / forms["baseline"]["instructions"]
            for name, forms in by_form(counts, lambda row: row["kernel"]).items()
        }
        ratios += ratio_of.values()
        each = (f"`{name.replace('_kernel', '')}` {ratio:.2f}" for name, ratio in ratio_of.items())
        registers = max(
            k["checked"]["registers"] - k["baseline"]["registers"] for k in code.values()
        )
        spills = sum(
            k["checked"]["spill_bytes"] > k["baseline"]["spill_bytes"] for k in code.values()
        )
        rows.append([f"`{family}`", ", ".join(each), f"{registers:+}", spills])
    rows.append(["**Geometric mean**", f"**{geometric_mean(ratios):.2f}**", "", ""])
    header = ["Example", "Executed PTX, as a multiple of the baseline's", "Registers, at most"]
    return table([*header, "Kernels that now spill"], rows)


def roughly(number: float) -> str:
    """To two figures, which is all that a time on a shared machine is good for."""
    return f"{float(f'{number:.2g}'):,g}"


def host_table(results: Results) -> str:
    chosen = (row for row in results["time"] if row["run_name"].startswith("host/"))
    grouped = by_form(chosen, lambda row: row["run_name"].removeprefix("host/"))
    rows = [[name, roughly(forms["checked"]["cpu_time"])] for name, forms in grouped.items()]
    return table(["On the host, checked", "Nanoseconds"], rows)


def triton_code_table(results: Results) -> str:
    def figures(row: Row) -> str:
        counts = row["accesses"]
        copies = sum(n for opcode, n in counts.items() if opcode.startswith("LDGSTS"))
        vectors = sum(counts.get(opcode, 0) for opcode in ("LDG.E.128", "STG.E.128"))
        kept = f"{vectors} / {copies} / {row['warpgroup_products']}"
        return f"{row['instructions']:,} | {row['registers']} / {row['stack_bytes']} | {kept}"

    rows = [
        [f"`{row['kernel']}`, sm_{row['architecture']}, {row['form']}", figures(row)]
        for row in results["triton"]
        if "kernel" in row
    ]
    header = ["Kernel", "Instructions", "Registers / stack bytes"]
    return table([*header, "16-byte accesses / `cp.async` / `wgmma`"], rows)


def triton_launch_table(results: Results) -> str:
    rows = [
        [row["form"], f"{row['microseconds']:.1f}", f"{row['bytes_gained'] / 1e6:.1f}"]
        for row in results["triton"]
        if "microseconds" in row
    ]
    return table(["A launch with three tensors", "Microseconds", "MB gained in a million"], rows)


def operators_table(plain: Row, logged: Row) -> str:
    rows = []
    for name, before in plain["microseconds"].items():
        after = logged["microseconds"][name]
        rows.append([name, *(f"{each:.1f}" for each in (before, after, after - before))])
    return table(["Microseconds", "Plain", "Under `faultline run`", "Added"], rows)


def operators_on_host(results: Results) -> str:
    plain, logged = results["operators"]
    memory = [f"{row['bytes_gained'] / 1e6:.1f} MB" for row in (logged, plain)]
    gained = "Over ten million operators the process gains {} with the log, and {} without."
    return f"{operators_table(plain, logged)}\n\n{gained.format(*memory)}"


def compile_table(results: Results) -> str:
    rows = []
    for name, k in by_form(results["compile_time"], lambda row: row["file"]).items():
        forms = ("baseline", "release", "checked", "separate runtime")
        rows.append([name, *(roughly(k[form]["seconds"]) for form in forms)])
    return table(["Seconds", "Raw", "Release", "Checked", "Checked, runtime compiled once"], rows)


# By the name that marks each one's place in docs/performance.md.
TABLES: dict[str, Callable[[Results], str]] = {
    "release machine code: instructions / registers added to the baseline's": release_table,
    "main loops on sm_90: hot instructions / loads in flight / registers": loops_table,
    "the examples, checked": examples_table,
    "host time": host_table,
    "compile time": compile_table,
    "Triton's machine code": triton_code_table,
    "Triton's launches": triton_launch_table,
    "PyTorch's operators": operators_on_host,
}
