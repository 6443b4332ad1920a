"""Applies every rule to one preprocessed file."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from faultline_cuda.porting import ambiguities, notes
from faultline_cuda.porting.accesses import Accesses, Site
from faultline_cuda.porting.census import Census
from faultline_cuda.porting.edits import Edits
from faultline_cuda.porting.expressions import Expressions
from faultline_cuda.porting.frames import Frames
from faultline_cuda.porting.functions import Function
from faultline_cuda.porting.functors import add_table_parameters
from faultline_cuda.porting.helpers import Helpers
from faultline_cuda.porting.kernel_uses import KernelUses
from faultline_cuda.porting.launches import Launches
from faultline_cuda.porting.limits import Failures, Limits
from faultline_cuda.porting.members import MemberSelectors
from faultline_cuda.porting.offsets import Offsets
from faultline_cuda.porting.packing import uses_of_packed_members
from faultline_cuda.porting.program import Program
from faultline_cuda.porting.provenance import Provenance
from faultline_cuda.porting.scopes import Scopes
from faultline_cuda.porting.shadows import Shadows
from faultline_cuda.porting.source import Source, literal
from faultline_cuda.porting.tokens import Tokens
from faultline_cuda.porting.tracking import Tracking


@dataclass(frozen=True)
class Options:
    offsets: bool = False
    is_separate: bool = False  # Whether device code is linked across files, as with -rdc.
    failures: Failures = field(default_factory=Failures)


@dataclass(frozen=True)
class Ported:
    text: bytes
    is_changed: bool
    twins: frozenset[str]
    census: Census | None = None


class _Kernels(NamedTuple):
    twins: frozenset[str]
    launched_raw: set[str]  # Those with a launch that did not compile with its bounds.
    functors: set[int]  # Those that take a table.


def _port_for_both_sides(
    tokens: Tokens, limits: Limits, edits: Edits, twins: frozenset[str] | None
) -> _Kernels:
    notes.note_tensors(tokens, limits, edits)
    notes.note_allocations(tokens, limits, edits)
    notes.note_releases(tokens, limits, edits)
    notes.note_graph_readers(tokens, limits, edits)
    uses = KernelUses(tokens, limits)
    twins = uses.choose_twins() if twins is None else twins
    Launches(uses, edits).port(twins)
    # A library that counts a functor's parameters fails far from it, so any failure ends this.
    kernels = [] if limits.has_failed else list(uses.kernels.values())
    raw = {tokens[launch.name] for launch in uses.left_launches if launch.name is not None}
    return _Kernels(twins, raw, add_table_parameters(tokens, kernels, edits))


def port_for_host(source: Source, options: Options) -> Ported:
    """For a C++ file, or nvcc's pass over the host's code. That pass decides which kernels get a
    twin, since it sees every launch."""
    edits = Edits(source)
    kernels = _port_for_both_sides(Tokens(source), Limits(source, options.failures), edits, None)
    return Ported(edits.applied(), bool(edits), kernels.twins)


def _keep_name(kernel: Function, scopes: Scopes, tokens: Tokens, edits: Edits) -> None:
    """In a twin, __func__ still gives the kernel's name."""
    for at in tokens.find("__func__", "__FUNCTION__"):
        span = tokens.starts[at], tokens.ends[at]
        node = kernel.node.descendant_for_byte_range(*span)
        if node is not None and node.byte_range == span and scopes.function_at(node) is kernel:
            edits.replace(*span, literal(kernel.name))


def port_for_device(source: Source, options: Options, twins: frozenset[str]) -> Ported:
    """For one of nvcc's passes over the device's code."""
    tokens, limits, edits = Tokens(source), Limits(source, options.failures), Edits(source)
    kernels = _port_for_both_sides(tokens, limits, edits, twins)
    scopes = Scopes(Program(ambiguities.parse(tokens)))
    packed = uses_of_packed_members(scopes.program, tokens)
    limits.leave_statements(packed, "it uses a member of a packed struct")
    expressions = Expressions(scopes)
    helpers = Helpers(scopes, tokens, limits, options.is_separate)
    shadows = Shadows(Frames(scopes.syntax), helpers, limits, twins, kernels.functors)

    @cache
    def provenance(function: Function) -> Provenance:
        return Provenance(function, expressions, shadows, edits)

    sites: list[Site] = []
    selectors, misread = MemberSelectors(), ambiguities.misread_subscripts(scopes.syntax)
    offsets = Offsets(expressions, limits, provenance)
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
    return Ported(
        edits.applied(), bool(edits), twins, Census(sites, tracking, kernels.launched_raw)
    )
