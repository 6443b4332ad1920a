"""Finds every launch and every other mention of a kernel."""

from __future__ import annotations

from dataclasses import dataclass, field

from faultline_cuda.frontend.host_calls import calls_of
from faultline_cuda.frontend.kernels import Kernel, find_kernels
from faultline_cuda.frontend.skip_list import SkipList
from faultline_cuda.frontend.tokens import Span, Tokens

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
    name: int | None  # The token that names the kernel, or a variable that holds it.
    opener: int  # The `(` before the arguments.
    arguments: list[Span]
    has_shared_memory: bool


@dataclass
class Uses:
    """The mentions of one kernel. Each number is the index of a token with its name."""

    launches: list[Launch] = field(default_factory=list)
    setters: list[tuple[int, Span]] = field(default_factory=list)  # The name, and the call.
    queries: list[int] = field(default_factory=list)
    addresses: list[int] = field(default_factory=list)
    # Whether it is given to a cooperative launch, or mentioned in skipped code. No other kernel,
    # and no other signature, can be substituted there.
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


def launches_in(tokens: Tokens) -> list[Launch]:
    return list(filter(None, (_launch_at(tokens, at) for at in tokens.find("<<<"))))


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
    """The name of each enumeration, by the span of its body."""
    found = {}
    for at in tokens.find("enum"):
        opener = name = at + 1 + (tokens[at + 1] in ("class", "struct"))
        while tokens[opener] not in ("", "{", ";", "(", ")", "="):
            opener += 1
        if tokens[opener] == "{":
            found[Span(opener, tokens.after(opener))] = tokens[name]
    return found


class KernelUses:
    def __init__(self, tokens: Tokens, skip_list: SkipList) -> None:
        self.tokens, self._skip_list = tokens, skip_list
        self.kernels = find_kernels(tokens)
        self.launches = [
            launch for launch in launches_in(tokens) if not self._is_skipped(launch.whole)
        ]
        self._enumerations = _enumerations(tokens)
        self._launch_at = {launch.name: launch for launch in self.launches}
        self._setter_at = self._kernels_given_to(*SETTERS)
        self._query_at = self._kernels_given_to(*QUERIES)
        self._cooperative_at = self._kernels_given_to("cudaLaunchCooperativeKernel")
        self.of = {name: self._uses_of(kernel) for name, kernel in self.kernels.items()}

    def _is_skipped(self, span: Span) -> bool:
        return self._skip_list.has_statement(*self.tokens.positions(span))

    def _kernels_given_to(self, *functions: str) -> dict[int | None, Span]:
        return {
            kernel_name_in(self.tokens, argument): whole
            for _, whole, arguments in calls_of(self.tokens, self._skip_list, *functions)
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
            elif at in self._cooperative_at or self._is_skipped(Span(at, at + 1)):
                uses.needs_original |= following != "<<<"
            elif tokens[at - 2] != "decltype":
                uses.addresses.append(at)
        return uses
