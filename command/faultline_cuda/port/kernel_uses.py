"""Finds every launch and every other mention of a kernel."""

from __future__ import annotations

from dataclasses import dataclass, field

from faultline_cuda.frontend.host_calls import calls_of
from faultline_cuda.frontend.kernels import Kernel, find_kernels
from faultline_cuda.frontend.launches import Launch, kernel_name_in, launches_in
from faultline_cuda.frontend.skip_list import SkipList
from faultline_cuda.frontend.tokens import Span, Tokens

# These are given a kernel's address, and do not launch it.
CONFIGURING_CALLS = (
    "cudaFuncSetAttribute",
    "cudaFuncSetCacheConfig",
    "cudaFuncSetSharedMemConfig",
    "cudaFuncGetAttributes",
    "cudaOccupancyMaxActiveBlocksPerMultiprocessor",
    "cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags",
    "cudaOccupancyMaxPotentialBlockSize",
    "cudaOccupancyMaxPotentialBlockSizeWithFlags",
    "cudaOccupancyMaxPotentialBlockSizeVariableSMem",
    "cudaOccupancyAvailableDynamicSMemPerBlock",
)


@dataclass
class Uses:
    launches: list[Launch] = field(default_factory=list)
    is_address_taken: bool = False
    is_cast: bool = False  # Whether its address becomes a void*, or another pointer to data.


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
    def __init__(self, tokens: Tokens) -> None:
        self.tokens = tokens
        self.kernels = find_kernels(tokens)
        self.launches = launches_in(tokens)
        self._enumerations = _enumerations(tokens)
        self._launch_at = {launch.name: launch for launch in self.launches}
        self._configured_at = {
            kernel_name_in(tokens, argument)
            for _, _, arguments in calls_of(tokens, SkipList(tokens.source), *CONFIGURING_CALLS)
            for argument in arguments
        }
        self.of = {name: self._uses_of(kernel) for name, kernel in self.kernels.items()}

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
            elif at not in self._configured_at and tokens[at - 2] != "decltype":
                uses.is_address_taken = True
                first = tokens.start_of_qualified(at)
                before = "".join(tokens.words(Span(max(first - 4, 0), first))).rstrip("&(")
                uses.is_cast |= before.endswith(("*)", "*>"))
        return uses
