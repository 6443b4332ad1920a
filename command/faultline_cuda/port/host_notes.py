"""What the user must know about host code that the port could not find, or could not change."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from tree_sitter import Node

from faultline_cuda.frontend.symbols import Kind
from faultline_cuda.port.selection import Selection

Note = tuple[Node, str, str]  # A declaration, the message and the fix.


def host_notes(selection: Selection) -> list[Note]:
    return [*_on_kernels(selection), *_on_structs(selection)]


def _on_structs(selection: Selection) -> Iterator[Note]:
    by_class = defaultdict(list)
    for members in selection.scopes.program.members.values():
        for member in filter(selection.ported.__contains__, members):
            by_class[member.class_name].append(member)
    for name, members in by_class.items():
        host, first = selection.host, members[0].declaration
        if first and host.fills_member(members[0]) and not any(map(host.assignments_to, members)):
            fix = "Also name the file that fills it, or bind its pointers there."
            yield first, f"no host code that fills `{name}` was found", fix


def _on_kernels(selection: Selection) -> Iterator[Note]:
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
            yield kernel.node, f"{stays_raw}: {reason}", "Port it by hand, with its launch."
        elif others:
            yield (
                kernel.node,
                f"{stays_raw}: it is also declared in {others[0]}",
                "Name that file too.",
            )
        elif kernel.name not in launched and selection.ported.intersection(pointers):
            fix = "Name the file that launches it too, or bind its arguments there."
            yield kernel.node, f"no launch of `{kernel.name}` was found", fix
