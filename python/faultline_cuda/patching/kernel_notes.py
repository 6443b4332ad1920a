"""What the user must know about a kernel whose launch the port could not reach."""

from __future__ import annotations

from collections.abc import Iterator

from faultline_cuda.patching.selection import Selection
from faultline_cuda.porting.functions import Function
from faultline_cuda.porting.variables import Kind


def kernel_notes(selection: Selection) -> Iterator[tuple[Function, str, str]]:
    """Each with a message and a mend."""
    host, project = selection.host, selection.pointers.changes.project
    launched = {name for names, _ in host.launches_with_types() for name in names}
    for kernel in (each for each in selection.scopes.functions if each.is_kernel):
        pointers = [each for each in kernel.parameters if each.kind == Kind.POINTER]
        if not pointers or project.path_at(kernel.node.start_byte) not in project.named:
            continue
        declarations = selection.scopes.program.by_name[kernel.name]
        files = [project.path_at(each.node.start_byte) for each in declarations]
        others = [path.name for path in files if path not in project.named]
        stays_raw = f"`{kernel.name}` keeps its raw pointers"
        if reason := host.why_kernel_stays_raw(kernel):
            yield kernel, f"{stays_raw}: {reason}", "Port it by hand, with its launch."
        elif others:
            yield kernel, f"{stays_raw}: it is also declared in {others[0]}", "Name that file too."
        elif kernel.name not in launched and selection.ported.intersection(pointers):
            mend = "Name the file that launches it too, or bind its arguments there."
            yield kernel, f"no launch of `{kernel.name}` was found", mend
