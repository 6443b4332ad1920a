"""Turns the JSON of ./dev bench into Markdown tables."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from bench.families import FAMILIES
from tools.dev import demo, kernel_tables
from tools.dev.markdown import Forms, Results, Row, by_form, table
from tools.dev.measure import ARCHITECTURES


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
    for name, family in FAMILIES.items():
        for kind, form in (("pointers", "release"), ("views", "views")):
            if kind in family.ports:
                ports[f"The {name} kernels, on {kind}"] = name, form
    ports["The small kernels, on views with 64-bit offsets"] = "small", "64-bit views"
    ports["The small kernels, on views that are arguments"] = "small", "views as arguments"
    rows = []
    for name, (group, form) in ports.items():
        code = (kernel_tables.machine_code(results, group, a).values() for a in ARCHITECTURES)
        rows.append([name, *(against_baselines(kernels, form) for kernels in code)])
    return table(["Kernels", *(f"sm_{a}" for a in ARCHITECTURES)], rows)


def roughly(number: float) -> str:
    """To two figures, which is all that a time on a shared machine is good for."""
    return f"{float(f'{number:.2g}'):,g}"


def host_table(results: Results) -> str:
    chosen = (row for row in results["time"] if "run_name" in row)
    grouped = by_form(chosen, lambda row: row["run_name"].removeprefix("host/"))
    rows = [[name, roughly(forms["checked"]["cpu_time"])] for name, forms in grouped.items()]
    captured = {row["form"]: row.get("captured_launch_seconds", 0) for row in results["time"]}
    added = 1e9 * (captured["run"] - captured["baseline"])
    rows.append(["added to a raw launch by `faultline run`", roughly(added)])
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
        for row in results["tensor_cores"]
        if row["library"] == "Triton"
    ]
    header = ["Kernel", "Instructions", "Registers / stack bytes"]
    return table([*header, "16-byte accesses / `cp.async` / `wgmma`"], rows)


def triton_launch_table(results: Results) -> str:
    rows = [
        [row["form"], f"{row['microseconds']:.1f}", f"{row['bytes_gained'] / 1e6:.1f}"]
        for row in results["triton"]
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
        forms = ("baseline", "run", "release", "checked", "separate runtime")
        rows.append([name, *(roughly(k[form]["seconds"]) for form in forms)])
    header = ["Seconds", "Raw", "`faultline run`", "Release", "Checked"]
    return table([*header, "Checked, runtime compiled once"], rows)


@dataclass(frozen=True)
class Table:
    make: Callable[[Results], str]
    needs: tuple[str, ...] = ()  # The parts without which there is no table.
    uses: tuple[str, ...] = ()  # The parts without which it has empty columns.


# By the name that marks each one's place in docs/performance.md.
TABLES = {
    "release machine code: instructions / registers added to the baseline's": Table(
        release_table, ("machine_code",)
    ),
    "main loops on sm_90: hot instructions + those outside / loads in flight / registers": Table(
        kernel_tables.loops_table, uses=("machine_code", "run")
    ),
    "executed PTX, as a multiple of the baseline's": Table(
        kernel_tables.executed_table, uses=("executed", "run")
    ),
    "the examples, checked": Table(
        kernel_tables.ported_examples_table, ("executed", "machine_code")
    ),
    "the examples' baselines, under faultline run": Table(
        kernel_tables.unedited_examples_table, ("run",)
    ),
    "tensor-core loops on sm_90: hot instructions + those outside / registers / spills": Table(
        kernel_tables.tensor_cores_table, ("tensor_cores",)
    ),
    "host time": Table(host_table, ("time",)),
    "compile time": Table(compile_table, ("compile_time",)),
    "Triton's machine code": Table(triton_code_table, ("tensor_cores",)),
    "Triton's launches": Table(triton_launch_table, ("triton",)),
    "PyTorch's operators": Table(operators_on_host, ("operators",)),
}


def tables_of(results: Results, parts: Iterable[str]) -> dict[str, str]:
    """Those that show any of these parts."""
    wanted = set(parts)
    return {
        name: each.make(results)
        for name, each in TABLES.items()
        if wanted & {*each.needs, *each.uses} and results.keys() >= set(each.needs)
    }
