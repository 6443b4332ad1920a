"""Finds every launch and every other mention of a kernel, and decides which kernels get a twin."""

from __future__ import annotations

from dataclasses import dataclass, field

from faultline_cuda.porting.kernels import Kernel, find_kernels
from faultline_cuda.porting.limits import Limits
from faultline_cuda.porting.notes import calls_of
from faultline_cuda.porting.tokens import Span, Tokens

# For each, the position of the kernel among the arguments.
ERASED_LAUNCHES = {"cudaLaunchKernel": 0, "cudaLaunchKernelEx": 1, "cudaLaunchKernelExC": 1}
LIBRARY_NAMES = ("fl", "faultline")
SETTERS = ("cudaFuncSetAttribute", "cudaFuncSetCacheConfig", "cudaFuncSetSharedMemConfig")
QUERIES = (
    "cudaFuncGetAttributes",
    "cudaOccupancyMaxActiveBlocksPerMultiprocessor",
    "cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags",
    "cudaOccupancyMaxPotentialBlockSize",
    "cudaOccupancyMaxPotentialBlockSizeWithFlags",
    "cudaOccupancyMaxPotentialBlockSizeVariableSMem",
    "cudaOccupancyAvailableDynamicSMemPerBlock",
)


@dataclass(eq=False)
class Launch:
    """`k<<<...>>>(...)`"""

    whole: Span
    callee: Span
    name: int | None  # Of the kernel, or of a variable that holds it.
    opener: int  # Of the arguments.
    arguments: list[Span]
    has_shared_memory: bool


@dataclass
class Uses:
    launches: list[Launch] = field(default_factory=list)
    setters: list[tuple[int, Span]] = field(default_factory=list)  # The name, and the call.
    queries: list[int] = field(default_factory=list)
    addresses: list[int] = field(default_factory=list)
    # Whether some use must have the kernel itself: its grid may be sized for it, or it is left.
    needs_original: bool = False


def kernel_name_in(tokens: Tokens, span: Span) -> int | None:
    """The k of `k`, `&a::k<T>` or `(void*)k`."""
    span = tokens.without_casts(span)
    name = tokens.before_template_arguments(span.end - 1)
    first = tokens.start_of_qualified(name)
    is_whole = first == span.first or (first == span.first + 1 and tokens[span.first] == "&")
    return name if is_whole and tokens.is_identifier(name) else None


def _launch_at(tokens: Tokens, chevrons: int) -> Launch | None:
    closer = chevrons + 1
    while tokens.words(Span(closer, closer + 4)) != [">", ">", ">", "("]:
        if tokens[closer] in ("", ";"):
            return None
        closer = tokens.after(closer)
    callee = Span(tokens.start_of_postfix(tokens.before_template_arguments(chevrons - 1)), chevrons)
    geometry, opener = tokens.split(Span(chevrons + 1, closer)), closer + 3
    has_shared_memory = len(geometry) > 2 and tokens.words(geometry[2]) != ["0"]
    whole, name = Span(callee.first, tokens.after(opener)), kernel_name_in(tokens, callee)
    return Launch(whole, callee, name, opener, tokens.items(opener), has_shared_memory)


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


def _scope_of_variable(tokens: Tokens, at: int) -> Span | None:
    """Where a variable or a parameter that is declared at `at` hides a kernel of its name."""
    before = at - 1
    while tokens[before] in ("*", "&", "const", "__restrict__"):
        before -= 1
    is_first = tokens.is_identifier(before) and tokens[at + 1] in ("=", ",", ")", ";", "[", ":")
    is_later = tokens[before] == "," and tokens[at + 1] in ("=", ";", "[")  # int a = 0, k = 1;
    if not (is_first or is_later):
        return None
    end = at
    while tokens[end] not in ("", ")", "}"):
        end = tokens.after(end)
    while tokens[end - 1] not in ("", ";", "}") and tokens[end] != "}":  # To the function's end.
        end = tokens.after(end)
    return Span(at, end)


def _enumerations(tokens: Tokens) -> dict[Span, str]:
    """The body and the name of each."""
    found = {}
    for at in tokens.find("enum"):
        opener = name = at + 1 + (tokens[at + 1] in ("class", "struct"))
        while tokens[opener] not in ("", "{", ";", "(", ")", "="):
            opener += 1
        if tokens[opener] == "{":
            found[Span(opener, tokens.after(opener))] = tokens[name]
    return found


class KernelUses:
    def __init__(self, tokens: Tokens, limits: Limits) -> None:
        self.tokens, self._limits = tokens, limits
        self.kernels = find_kernels(tokens)
        found = list(filter(None, (_launch_at(tokens, at) for at in tokens.find("<<<"))))
        self.launches = [launch for launch in found if not self._is_left(launch.whole)]
        # These did not compile with their bounds, but can still say that they have none.
        self.left_launches = [
            launch
            for launch in found
            if self._is_left(launch.whole)
            and not limits.leaves_function(*tokens.positions(launch.whole))
        ]
        self._enumerations = _enumerations(tokens)
        self.erased_launches = [
            (function, whole, arguments[ERASED_LAUNCHES[tokens[function]]])
            for function, whole, arguments in calls_of(tokens, limits, *ERASED_LAUNCHES)
            if len(arguments) > 1
        ]
        self.cooperative_launches = list(calls_of(tokens, limits, "cudaLaunchCooperativeKernel"))
        self.library_launches = [
            at
            for at in tokens.find("launch")
            if _is_library_launch(tokens, at) and not self._is_left(Span(at, at + 1))
        ]
        self._launch_at = {launch.name: launch for launch in self.launches}
        self._setter_at = self._kernels_given_to(*SETTERS)
        self._query_at = self._kernels_given_to(*QUERIES)
        self._cooperative_at = self._kernels_given_to("cudaLaunchCooperativeKernel")
        self.of = {name: self._uses_of(kernel) for name, kernel in self.kernels.items()}
        self.by_pointer = self._launches_by_pointer()

    def _is_left(self, span: Span) -> bool:
        return self._limits.leaves_statement(*self.tokens.positions(span))

    def _kernels_given_to(self, *functions: str) -> dict[int | None, Span]:
        return {
            kernel_name_in(self.tokens, argument): whole
            for _, whole, arguments in calls_of(self.tokens, self._limits, *functions)
            for argument in arguments
        }

    def _uses_of(self, kernel: Kernel) -> Uses:
        tokens, uses = self.tokens, Uses()
        hidden = [d.whole for each in self.kernels.values() for d in each.declarations]
        hidden += self._enumerations
        for at in tokens.find(kernel.name):
            hidden += filter(None, [_scope_of_variable(tokens, at)])
            following = tokens[tokens.after_template_arguments(at + 1)]
            is_another = following in ("(", "::") or tokens[at - 1] in (".", "->", "namespace")
            is_another |= tokens[at - 1] == "::" and tokens[at - 2] in self._enumerations.values()
            if is_another or any(first <= at < end for first, end in hidden):
                continue
            if at in self._launch_at:
                uses.launches.append(self._launch_at[at])
            elif at in self._setter_at:
                uses.setters.append((at, self._setter_at[at]))
            elif at in self._query_at:
                uses.queries.append(at)
            elif at in self._cooperative_at or self._is_left(Span(at, at + 1)):
                uses.needs_original |= following != "<<<"
            elif tokens[at - 2] != "decltype":
                uses.addresses.append(at)
        return uses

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
        if uses.needs_original or not kernel.can_have_twin() or any(map(self._is_left, signatures)):
            return False
        if not kernel.is_defined:
            return bool(uses.launches) and not (uses.addresses or uses.setters or uses.queries)
        # If only a library launches it, the kernel itself must have what checks it can.
        by_address = self.by_pointer or self.erased_launches or self.library_launches
        return bool(uses.launches or by_address or not uses.addresses)
