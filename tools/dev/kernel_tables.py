"""The tables of what checks cost a CUDA kernel: in its main loop, and in executed PTX."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from statistics import geometric_mean

from bench.families import FAMILIES
from tools.dev import demo
from tools.dev.markdown import Forms, Results, Row, by_form, table

COLUMNS = {
    "baseline": "Baseline",
    "run": "`faultline run`",
    "checked": "Pointers",
    "checked views": "Views",
    "checked ranges": "Checked once",
    "mdspan": "mdspan",
    "sanitizer": "nvcc memcheck",
}
# The column of each program's count, by the port that its workload is named for.
COUNTED_PORTS = {
    ("checked", "pointers"): "checked",
    ("checked", "views"): "checked views",
    ("checked", "ranges"): "checked ranges",
    ("mdspan", "views"): "mdspan",
}
MARKS = {"original": " ‡", "both": " (‡)"}
MARKS_EXPLAINED = (
    "‡ The host proved the launch safe, so the original kernel ran, and not its checked copy. "
    "In brackets, some of its launches did."
)


def machine_code(results: Results, family: str, architecture: str = "90") -> dict[str, Forms]:
    """Each form of each kernel of one family, from the parts that have been measured."""
    rows = [*results.get("machine_code", []), *results.get("run", [])]
    chosen = (r for r in rows if (r["family"], r["architecture"]) == (family, architecture))
    return by_form(chosen, lambda row: row["kernel"])


def counts(results: Results, family: str) -> dict[str, Forms]:
    """The same for the forms whose executed PTX was counted."""
    rows = []
    for row in results.get("executed", []):
        name, _, port = row["workload"].partition("/")[0].partition(" on ")
        is_ours = (
            row["kernel"] in FAMILIES[family].kernels if family in FAMILIES else name == family
        )
        form = COUNTED_PORTS.get((row["form"], port)) if port and not row["is_raw"] else row["form"]
        if is_ours and form:
            rows.append({**row, "form": form})
    rows += (r for r in results.get("run", []) if r["family"] == family and r.get("executed"))
    return by_form(rows, lambda row: row["kernel"])


def mark(row: Row) -> str:
    return MARKS.get(row.get("ran", ""), "")


def explained(text: str) -> str:
    return f"{text}\n\n{MARKS_EXPLAINED}" if "‡" in text else text


def mean_ratio(kernels: Iterable[Forms], form: str, figure: Callable[[Row], float]) -> str:
    """Empty unless every kernel has the form, so that the means in a row can be compared."""
    found = list(kernels)
    if form == "baseline" or not found or any(form not in forms for forms in found):
        return ""
    return f"**{geometric_mean(figure(k[form]) / figure(k['baseline']) for k in found):.2f}x**"


def instructions(loop: Row) -> str:
    hot = f"{round(loop['instructions'], 1):g}"
    return f"{hot} + {loop['outside']}" if loop["outside"] else hot


def loops_table(results: Results) -> str:
    def figures(row: Row) -> str:
        loads = round(row["loop"]["loads_in_flight"], 1)
        return f"{instructions(row['loop'])} / {loads:g} / {row['registers']}{mark(row)}"

    rows = []
    for name, family in FAMILIES.items():
        found = machine_code(results, name)
        for kernel, work in family.kernels.items():
            forms = found.get(kernel, {})
            cells = (figures(forms[form]) if form in forms else "" for form in COLUMNS)
            rows.append([f"`{kernel}`, {work.unit}", *cells])
        kernels = [found.get(kernel, {}) for kernel in family.kernels]
        means = (mean_ratio(kernels, f, lambda row: row["loop"]["instructions"]) for f in COLUMNS)
        rows.append([f"**The {name} kernels**", *means])
    return explained(table(["Kernel", *COLUMNS.values()], rows))


def tensor_cores_table(results: Results) -> str:
    def figures(row: Row) -> str:
        return f"{instructions(row['loop'])} / {row['registers']} / {row['stack_bytes']}"

    found = (row for row in results["tensor_cores"] if row["loop"])
    rows = []
    for name, k in by_form(found, "{0[library]}'s {0[kernel]}, {0[unit]}".format).items():
        ratio = k["checked"]["loop"]["instructions"] / k["baseline"]["loop"]["instructions"]
        rows.append([name, figures(k["baseline"]), figures(k["checked"]), f"{ratio:.2f}x"])
    return table(["Kernel", "Baseline", COLUMNS["run"], "Hot instructions"], rows)


def executed_table(results: Results) -> str:
    columns = [form for form in COLUMNS if form != "sanitizer"]  # It is not in the PTX.

    def cell(forms: Forms, form: str) -> str:
        if form not in forms:
            return ""
        count = forms[form]["executed"]
        if form == "baseline":
            return f"{count:,}"
        return f"{count / forms['baseline']['executed']:.2f}{mark(forms[form])}"

    def means(label: str, kernels: list[Forms]) -> list[str]:
        return [label, *(mean_ratio(kernels, f, lambda row: row["executed"]) for f in columns)]

    rows = []
    so_far: list[Forms] = []
    for number, (name, family) in enumerate(FAMILIES.items()):
        found = counts(results, name)
        kernels = [found.get(kernel, {}) for kernel in family.kernels]
        for kernel, forms in zip(family.kernels, kernels):
            rows.append([f"`{kernel}`", *(cell(forms, form) for form in columns)])
        rows.append(means(f"**The {name} kernels**", kernels))
        so_far += kernels
        if number > 0:
            rows.append(means(f"**All {len(so_far)} above**", so_far))
    return explained(table(["Kernel", *(COLUMNS[form] for form in columns)], rows))


def examples_table(results: Results, counted: str, compiled: str) -> str:
    """`counted` is the form that ran, and `compiled` the one whose registers are shown."""
    rows = []
    ratios: list[float] = []
    for family in demo.examples():
        code = [forms for forms in machine_code(results, family).values() if compiled in forms]
        if not code:
            continue
        each = []
        for name, forms in counts(results, family).items():
            ratios.append(forms[counted]["executed"] / forms["baseline"]["executed"])
            each.append(f"`{name.replace('_kernel', '')}` {ratios[-1]:.2f}{mark(forms[counted])}")
        registers = max(k[compiled]["registers"] - k["baseline"]["registers"] for k in code)
        spills = sum(k[compiled]["spill_bytes"] > k["baseline"]["spill_bytes"] for k in code)
        rows.append([f"`{family}`", ", ".join(each), f"{registers:+}", spills])
    if ratios:
        rows.append(["**Geometric mean**", f"**{geometric_mean(ratios):.2f}**", "", ""])
    header = ["Example", "Executed PTX, as a multiple of the baseline's", "Registers, at most"]
    return explained(table([*header, "Kernels that now spill"], rows))


def ported_examples_table(results: Results) -> str:
    return examples_table(results, "checked", "checked")


def unedited_examples_table(results: Results) -> str:
    return examples_table(results, "run", "copy")
