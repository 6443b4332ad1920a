"""Gives each kernel a twin that takes its arguments' bounds.

The twin is the kernel under another name, with one more parameter. The kernel itself stays as it
was, for other files and for launches that erase their arguments' types.
"""

from __future__ import annotations

from faultline_cuda.frontend.edits import Edits
from faultline_cuda.frontend.host_calls import calls_of
from faultline_cuda.frontend.kernel_uses import KernelUses, Launch
from faultline_cuda.frontend.kernels import Kernel
from faultline_cuda.frontend.skip_list import SkipList
from faultline_cuda.frontend.tokens import Span, Tokens
from faultline_cuda.run.rules.generated_code import RUN

TWIN_SUFFIX = "_faultline"
TABLE_PARAMETER = "faultline_launch"
# For each, the position of the kernel among the arguments.
ERASED_LAUNCHES = {"cudaLaunchKernel": 0, "cudaLaunchKernelEx": 1, "cudaLaunchKernelExC": 1}
LIBRARY_NAMES = ("fl", "faultline")


def _is_library_launch(tokens: Tokens, at: int) -> bool:
    """`fl::launch(`, or `launch(...)(` where a `using` has brought that in."""
    if tokens[at + 1] != "(" or tokens[at - 1] in (".", "->"):
        return False
    if tokens[at - 1] == "::":
        return tokens[at - 2] in LIBRARY_NAMES and tokens.start_of_qualified(at) >= at - 3
    is_in_scope = any(
        tokens[name - 1] == "using" or tokens.words(Span(name - 2, name)) == ["using", "namespace"]
        for name in tokens.find(*LIBRARY_NAMES)
    )
    return is_in_scope and tokens[tokens.after(at + 1)] == "("


def _can_have_twin(kernel: Kernel) -> bool:
    """The twin of a kernel that is only declared here is in its own file, if that is ported."""
    defined = [len(d.parameters) for d in kernel.declarations if d.is_definition]
    declared = [len(d.parameters) for d in kernel.declarations if not d.is_definition]
    if kernel.takes_only_numbers or any("friend" in d.prefix for d in kernel.declarations):
        return False
    if not defined:
        return len(declared) == 1 and not kernel.is_template
    return all(declared.count(count) <= defined.count(count) for count in declared)


class TwinChoice(KernelUses):
    """Decides which kernels get a twin, and how each launch finds it."""

    def __init__(self, tokens: Tokens, limits: SkipList) -> None:
        super().__init__(tokens, limits)
        # These did not compile with their bounds, but can still say that they have none.
        self.left_launches = [
            launch
            for launch in self._all_launches
            if self._is_skipped(launch.whole)
            and not limits.has_function(*tokens.positions(launch.whole))
        ]
        self.erased_launches = [
            (function, whole, arguments[ERASED_LAUNCHES[tokens[function]]])
            for function, whole, arguments in calls_of(tokens, limits, *ERASED_LAUNCHES)
            if len(arguments) > 1
        ]
        self.cooperative_launches = list(calls_of(tokens, limits, "cudaLaunchCooperativeKernel"))
        self.library_launches = [
            at
            for at in tokens.find("launch")
            if _is_library_launch(tokens, at) and not self._is_skipped(Span(at, at + 1))
        ]
        self.by_pointer = self._launches_by_pointer()

    def _launches_by_pointer(self) -> set[Launch]:
        """Code that has a kernel's address may raise its limit on shared memory, which only a
        launch by pointer passes on to the twin. Any other callee that is qualified, or has template
        arguments, is a library's kernel."""
        by_name = {launch for uses in self.of.values() for launch in uses.launches}
        found = {
            launch
            for launch in self.launches
            if launch not in by_name
            and not {"::", ">"} & set(self.tokens.words(launch.callee)[-2:])
        }
        for uses in self.of.values():
            for launch in uses.launches:
                if uses.addresses and launch.has_shared_memory and launch.name is not None:
                    found.add(launch)
                    uses.addresses.append(launch.name)
        return found

    def choose_twins(self) -> frozenset[str]:
        if self.tokens.find("cudaGraphKernelNodeGetParams"):  # It would show the twin's arguments.
            return frozenset()
        return frozenset(name for name in self.kernels if self._should_have_twin(name))

    def _should_have_twin(self, name: str) -> bool:
        kernel, uses = self.kernels[name], self.of[name]
        signatures = [Span(d.whole.first, self.tokens.after(d.opener)) for d in kernel.declarations]
        if (
            uses.needs_original
            or not _can_have_twin(kernel)
            or any(map(self._is_skipped, signatures))
        ):
            return False
        if not kernel.is_defined:
            return bool(uses.launches) and not (uses.addresses or uses.setters or uses.queries)
        # If only a library launches it, the kernel itself must have what checks it can.
        by_address = self.by_pointer or self.erased_launches or self.library_launches
        return bool(uses.launches or by_address or not uses.addresses)


def add_twin(tokens: Tokens, kernel: Kernel, edits: Edits) -> None:
    """__global__ void k(float* x) {...}  ->
    __global__ void k_faultline(launch_table, float* x) {...}  __global__ void k(float* x) {...}"""
    source = tokens.source
    table = f"const __attribute__((grid_constant)) {RUN}launch_table {TABLE_PARAMETER}"
    for declaration in kernel.declarations:
        name_start, name_end = tokens.starts[declaration.name], tokens.ends[declaration.name]
        edits.insert(name_end, TWIN_SUFFIX)
        if tokens[declaration.opener + 1] == "void" and not declaration.parameters:
            edits.replace(
                *tokens.positions(Span(declaration.opener + 1, declaration.opener + 2)), ""
            )
        edits.insert(tokens.ends[declaration.opener], table + "," * bool(declaration.parameters))

        # Attributes are not tokens, so the declaration starts where the last one ended.
        first = declaration.whole.first
        start, end = tokens.ends[first - 1] if first else 0, tokens.ends[declaration.whole.end - 1]
        start = end - len(source.code[start:end].lstrip())
        keyword_end = tokens.ends[first + declaration.prefix.index("__global__")]
        if not kernel.is_defined:
            edits.insert(keyword_end, " __attribute__((weak)) ")
        unused = " __attribute__((unused)) " if keyword_end < name_start else ""
        original = source.text[start:keyword_end] + unused + source.text[keyword_end:end]
        edits.insert(end, source.line_marker(start) + original + source.line_marker(end - 1))
