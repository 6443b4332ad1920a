"""Says which accesses are checked, from the flow of bounds and from what the compiler found."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from faultline_cuda.frontend.symbols import Function, Variable
from faultline_cuda.run.pointer_tracking.accesses import Site
from faultline_cuda.run.pointer_tracking.helpers import Overloads
from faultline_cuda.run.pointer_tracking.provenance import Origin
from faultline_cuda.run.pointer_tracking.tracking import Tracking
from faultline_cuda.toolchain.diagnostics import Place

# What native/pointer_tracking/census.cuh makes the compiler print.
WARNING = re.compile(r"census_warning<Site,Operand>\(\) \[with Site=(\d+), Operand=(.*)\]\" was")


class Access(NamedTuple):
    place: Place
    code: str
    why_unchecked: str  # Empty if it is checked.


@dataclass(frozen=True)
class Census:
    sites: list[Site]
    tracking: Tracking
    launched_raw: set[str]  # Kernels of which some launch does not go to the twin.

    def accesses(self, compiler_output: str) -> list[Access]:
        """Those in code that a kernel can reach, and that the compiler instantiated."""
        operands: defaultdict[int, set[str]] = defaultdict(set)
        for number, operand in WARNING.findall(compiler_output):
            operands[int(number)].add(operand)
        probed = {site.function for site in self.sites if site.is_ported}
        discarded = probed - {self.sites[number].function for number in operands}
        live = _reachable(self.tracking, discarded)
        gaps, syntax = _Gaps(self.tracking, live, self.launched_raw), self.tracking.scopes.syntax
        found = []
        for number, site in enumerate(self.sites):
            seen = operands[number] if site.is_ported else {"faultline_run::census_pointer"}
            if site.function.outermost not in live:
                continue
            verdicts = {self._verdict(operand, site, gaps) for operand in sorted(seen)}
            if reasons := [verdict for verdict in verdicts if verdict is not None]:
                place = syntax.source.place(site.node.start_byte)
                found.append(Access(place, syntax.shown(site.node)[:80], max(reasons)))
        return found

    def _verdict(self, operand: str, site: Site, gaps: _Gaps) -> str | None:
        """None where there is no access. A class of the user's has its own inside its operator."""
        name = operand.partition("<")[0].rpartition("::")[2]
        if name == "census_pointer":
            return gaps.first_in(site.origins)
        if name == "census_shaped" or operand.startswith("faultline::"):
            return ""
        is_own = self.tracking.scopes.program.is_indexable_class(name)
        return None if name == "census_no_access" or is_own else f"it goes through a `{name}`"


def _reachable(tracking: Tracking, discarded: set[Function]) -> set[Function]:
    """By name, from the kernels. An operator, a lambda of the host's and a function whose address
    is taken may reach a kernel as a template's argument, which only the host's code names."""
    program = tracking.scopes.program
    roots = [
        each
        for each in program.functions
        if each.is_kernel or not each.name or tracking.shadows.helpers.is_address_taken(each.name)
    ]
    return program.reachable_from(roots, discarded)


class _Gaps:
    """Searches the flow of bounds backwards for a place where they are unknown."""

    def __init__(self, tracking: Tracking, live: set[Function], launched_raw: set[str]) -> None:
        self.tracking, self.shadows, self.live = tracking, tracking.shadows, live
        self.launched_raw = launched_raw

    def first_in(self, origins: Iterable[Origin]) -> str:
        pending, seen = list(origins), set()
        while pending:
            origin = pending.pop()
            if isinstance(origin, str):
                return origin
            if origin not in seen:
                seen.add(origin)
                pending += self._sources_of(origin)
        return ""

    def _sources_of(self, origin: Variable | Overloads | Function) -> list[Origin]:
        if isinstance(origin, Function):
            return self._from_callers(origin, None)
        flows = self.tracking.flows.get(origin, [])
        sources = [each for _, found in flows for each in found.origins]
        if isinstance(origin, Variable) and origin.position is not None and origin.owner:
            sources += self._from_callers(origin.owner, origin)
        return sources

    def _from_callers(self, function: Function, parameter: Variable | None) -> list[Origin]:
        """For one parameter, or with none for the launch's table."""
        if self.shadows.is_twin(function) and function.name not in self.launched_raw:
            return []
        if function.is_kernel:
            return [f"`{function.name}` is launched in a way that cannot carry bounds"]
        if parameter is None and self.shadows.is_functor(function):
            count = len(function.parameters)
            offers = [each for each in self.tracking.functor_calls if len(each.arguments) == count]
            owners: list[Origin] = [self.shadows.table_owner(each.caller) for each in offers]
            return owners or ["the functor is called by code that is not instrumented"]
        group = self.shadows.helpers.of_function(function)
        calls = [c for c in group.calls if c.caller.outermost in self.live] if group else []
        if group is None or group.has_other_calls or not calls:
            name = f"`{function.name or function.shown_name}`"
            return [f"a call of {'its lambda' if function.is_lambda else name} cannot pass bounds"]
        if parameter is None:
            return [self.shadows.table_owner(call.caller) for call in calls]
        index = self.shadows.demands[group].index_of(parameter)
        return [each for call in calls for each in self.tracking.arguments[call, index].origins]
