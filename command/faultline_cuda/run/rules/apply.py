"""Applies every rule to one preprocessed file."""

from __future__ import annotations

from faultline_cuda.frontend import ambiguities
from faultline_cuda.frontend.edits import Edits
from faultline_cuda.frontend.expressions import Expressions
from faultline_cuda.frontend.program import Program
from faultline_cuda.frontend.scopes import Scopes
from faultline_cuda.frontend.skip_list import Failures, SkipList
from faultline_cuda.frontend.source import Source
from faultline_cuda.frontend.tokens import Tokens
from faultline_cuda.run.rules import host_annotations
from faultline_cuda.run.rules.indices import Indices
from faultline_cuda.run.rules.launches import note_algorithms, note_launches
from faultline_cuda.run.rules.notes import Notes, note_parameters
from faultline_cuda.run.rules.offsets import Offsets
from faultline_cuda.run.rules.tensors import note_tensors


def host_edits(source: Source, failures: Failures, notes: Notes) -> Edits:
    """For a C++ file, or nvcc's pass over the host's code."""
    tokens, skip_list, edits = Tokens(source), SkipList(source, failures), Edits(source)
    note_tensors(tokens, skip_list, edits)
    host_annotations.note_allocations(tokens, skip_list, edits)
    host_annotations.note_graph_uses(tokens, skip_list, edits)
    note_launches(tokens, skip_list, edits)
    note_algorithms(tokens, skip_list, edits)
    note_parameters(tokens, notes)
    return edits


def device_edits(source: Source, failures: Failures, notes: Notes, *, offsets: bool) -> Edits:
    """For one of nvcc's passes over the device's code."""
    skip_list, edits = SkipList(source, failures), Edits(source)
    expressions = Expressions(Scopes(Program(ambiguities.parse(Tokens(source)))))
    indices = Indices(expressions, skip_list, edits, notes)
    arithmetic = Offsets(expressions, skip_list, edits)
    # Of two wraps around one index the later is outside, and an index is checked once it is formed.
    for function in expressions.scopes.functions if offsets else ():
        assert function.body is not None
        arithmetic.visit(function.body)
    for function in expressions.scopes.functions:
        indices.check_function(function)
    indices.note_arrays()
    return edits
