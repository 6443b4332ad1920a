"""The lines with which `check` and `port` sum up what is left unchecked."""

from __future__ import annotations

from faultline_cuda.check.analysis import Analysis
from faultline_cuda.check.findings import counted


def summary(found: Analysis) -> list[str]:
    lines = [
        f"the kernel {kernel.message} is a template that these files do not instantiate, so only "
        "its declared types were seen. Check a file that launches it."
        for kernel, is_instantiated in sorted(found.kernels.items())
        if not is_instantiated
    ]
    errors = sum(gap.kind == "compile_error" for gap in found.gaps)
    if errors:
        return [*lines, f"{counted(errors, 'error')} to fix before every access can be listed."]
    differences = sum(gap.kind == "mode_difference" for gap in found.gaps)
    unchecked = len(found.gaps) - differences
    gaps = counted(unchecked, "place is", "places are") if unchecked else "no place is"
    kernels = counted(len(found.kernels), "kernel")
    total = f"in {kernels}, {gaps} left unchecked."
    if differences:
        total += f" {counted(differences, 'place')} may give another result when checked."
    if found.choices:
        total += f" {counted(len(found.choices), 'use')} of fl::unchecked, by choice."
    return [*lines, total]
