"""Finds the ported declarations that may be why some code cannot be edited, or does not compile."""

from __future__ import annotations

from collections.abc import Iterator

from tree_sitter import Node

from faultline_cuda.frontend.symbols import Function, Variable
from faultline_cuda.frontend.syntax import descendants, statement_around
from faultline_cuda.port.pointers import Holder
from faultline_cuda.port.selection import Selection

CONSTRUCTS = ("declaration", "_expression", "_statement", "_definition")
HOLD_STATEMENTS = (
    *("translation_unit", "function_definition", "compound_statement"),
    *("for_statement", "if_statement", "while_statement"),
)


def nearest_suspects(selection: Selection, positions: list[int]) -> set[Holder]:
    found = (candidates & selection.chosen for candidates in _candidate_sets(selection, positions))
    return next(filter(None, found), set())


def _candidate_sets(selection: Selection, positions: list[int]) -> Iterator[set[Holder]]:
    """Sets of declarations that may be to blame, from the cheapest to leave raw to the dearest.

    First come the arrays in these statements, which fl::view can still check. Then everything
    that the statements name, the signatures that they call, their functions, and all members."""
    syntax, functions = selection.syntax, selection.functions
    nearest = {_statement_at(syntax.root, position) for position in positions}
    statements = [each for each in nearest if each.type not in HOLD_STATEMENTS]
    named = {holder for each in statements for holder in _holders_in(selection, each)}
    yield named & selection.arrays
    yield named

    words = {word for each in statements for word in syntax.words(each)}
    called = [function for function in functions if function.name in words]
    yield {holder for function in called for holder in _signature(function)}

    around = [f.node for f in functions if any(_holds(f.node, at) for at in positions)]
    yield {holder for node in around for holder in _holders_in(selection, node)}

    yield {each for each in selection.chosen if isinstance(each, Variable) and each.owner is None}


def _holds(node: Node, position: int) -> bool:
    return node.start_byte <= position < node.end_byte


def _signature(function: Function) -> list[Holder]:
    return [function, *function.parameters]


def _statement_at(root: Node, position: int) -> Node:
    node = root.descendant_for_byte_range(position, position + 1) or root
    while node.parent is not None and not node.type.endswith(CONSTRUCTS):
        node = node.parent
    return statement_around(node) if node.type.endswith("_expression") else node


def _holders_in(selection: Selection, node: Node) -> set[Holder]:
    """The holders that a node names or declares."""
    found: set[Holder] = set()
    for each in descendants(node):
        if each.type in ("identifier", "field_expression"):
            found.update(selection.pointers.variables(each))
    for holder in selection.chosen:
        declared = holder.node if isinstance(holder, Function) else holder.declaration
        if declared is not None and _holds(node, declared.start_byte):
            found.add(holder)
    return found
