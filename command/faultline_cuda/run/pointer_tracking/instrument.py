"""Applies every rule to one preprocessed file."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from faultline_cuda.frontend import ambiguities
from faultline_cuda.frontend.edits import Edits
from faultline_cuda.frontend.expressions import Expressions
from faultline_cuda.frontend.packing import uses_of_packed_members
from faultline_cuda.frontend.program import Program
from faultline_cuda.frontend.scopes import Scopes
from faultline_cuda.frontend.skip_list import Failures, SkipList
from faultline_cuda.frontend.source import Source, literal
from faultline_cuda.frontend.symbols import Function
from faultline_cuda.frontend.tokens import Tokens
from faultline_cuda.run.pointer_tracking.accesses import Accesses, Site
from faultline_cuda.run.pointer_tracking.census import Census
from faultline_cuda.run.pointer_tracking.frames import Frames
from faultline_cuda.run.pointer_tracking.functors import add_table_parameters
from faultline_cuda.run.pointer_tracking.helpers import Helpers
from faultline_cuda.run.pointer_tracking.launches import Launches
from faultline_cuda.run.pointer_tracking.members import MemberSelectors
from faultline_cuda.run.pointer_tracking.provenance import Provenance
from faultline_cuda.run.pointer_tracking.shadows import Shadows
from faultline_cuda.run.pointer_tracking.tracking import Tracking
from faultline_cuda.run.pointer_tracking.twins import TwinChoice
from faultline_cuda.run.rules import host_annotations
from faultline_cuda.run.rules.offsets import Offsets


@dataclass(frozen=True)
class Options:
    offsets: bool = False
    is_separate: bool = False  # Whether device code is linked across files, as with -rdc.
    failures: Failures = field(default_factory=Failures)


@dataclass(frozen=True)
class Instrumented:
    text: bytes
    is_changed: bool
    checked_copies: frozenset[str]  # The names of the kernels that have one.
    coverage: Census | None = None


class _Kernels(NamedTuple):
    twins: frozenset[str]
    launched_raw: set[str]  # Those with a launch that did not compile with its bounds.
    functors: set[int]  # Those that take a table.


def _port_for_both_sides(
    tokens: Tokens, limits: SkipList, edits: Edits, twins: frozenset[str] | None
) -> _Kernels:
    host_annotations.note_tensors(tokens, limits, edits)
    host_annotations.note_allocations(tokens, limits, edits)
    host_annotations.note_releases(tokens, limits, edits)
    host_annotations.note_graph_readers(tokens, limits, edits)
    uses = TwinChoice(tokens, limits)
    twins = uses.choose_twins() if twins is None else twins
    Launches(uses, edits).port(twins)
    # A library that counts a functor's parameters fails far from it, so any failure ends this.
    kernels = [] if limits.has_failed else list(uses.kernels.values())
    raw = {tokens[launch.name] for launch in uses.left_launches if launch.name is not None}
    return _Kernels(twins, raw, add_table_parameters(tokens, kernels, edits))


def instrument_for_host(source: Source, options: Options) -> Instrumented:
    """For a C++ file, or nvcc's pass over the host's code. That pass decides which kernels get a
    twin, since it sees every launch."""
    edits = Edits(source)
    kernels = _port_for_both_sides(Tokens(source), SkipList(source, options.failures), edits, None)
    return Instrumented(edits.applied(), bool(edits), kernels.twins)


def _keep_name(kernel: Function, scopes: Scopes, tokens: Tokens, edits: Edits) -> None:
    """In a twin, __func__ still gives the kernel's name."""
    for at in tokens.find("__func__", "__FUNCTION__"):
        span = tokens.starts[at], tokens.ends[at]
        node = kernel.node.descendant_for_byte_range(*span)
        if node is not None and node.byte_range == span and scopes.function_at(node) is kernel:
            edits.replace(*span, literal(kernel.name))


def instrument_for_device(source: Source, options: Options, twins: frozenset[str]) -> Instrumented:
    """For one of nvcc's passes over the device's code."""
    tokens, limits, edits = Tokens(source), SkipList(source, options.failures), Edits(source)
    kernels = _port_for_both_sides(tokens, limits, edits, twins)
    scopes = Scopes(Program(ambiguities.parse(tokens)))
    packed = uses_of_packed_members(scopes.program, tokens)
    limits.add_statements(packed, "it uses a member of a packed struct")
    expressions = Expressions(scopes)
    helpers = Helpers(scopes, tokens, limits, options.is_separate)
    shadows = Shadows(Frames(scopes.syntax), helpers, limits, twins, kernels.functors)

    @cache
    def provenance(function: Function) -> Provenance:
        return Provenance(function, expressions, shadows, edits)

    sites: list[Site] = []
    selectors, misread = MemberSelectors(), ambiguities.misread_subscripts(scopes.syntax)
    offsets = Offsets(expressions, limits, edits)
    for function in scopes.functions:
        assert function.body is not None
        if options.offsets:
            offsets.visit(function.body)
        Accesses(provenance(function), limits, selectors, sites).visit_function(misread)
        if shadows.is_twin(function):
            _keep_name(function, scopes, tokens, edits)
    selectors.write(source, edits)
    tracking = Tracking(expressions, shadows, edits, provenance)
    tracking.write()
    return Instrumented(
        edits.applied(), bool(edits), twins, Census(sites, tracking, kernels.launched_raw)
    )
