"""Reads how a pointer or an array is declared, in the forms that a port can rewrite."""

from __future__ import annotations

from typing import NamedTuple

from tree_sitter import Node

from faultline_cuda.frontend.symbols import Variable
from faultline_cuda.frontend.syntax import Syntax, child, is_inside

RESTRICT = frozenset({"__restrict__", "__restrict"})
ENDS = ("identifier", "field_identifier", "type_identifier", "function_declarator")


class Declarator(NamedTuple):
    """`* const * name [M][N]`"""

    stars: list[list[str]]  # The qualifiers after each star, from the left.
    stars_span: tuple[int, int]
    extents: list[Node | None]
    extents_span: tuple[int, int]
    is_named: bool


def _is_a_plain_reference(node: Node) -> bool:
    return node.type == "reference_declarator" and node.named_children[-1].type == "identifier"


def read_declarator(
    syntax: Syntax, declarator: Node, is_function: bool = False
) -> Declarator | None:
    """Returns None for a declarator with parentheses, or a reference to a non-pointer."""
    node: Node | None = declarator
    if declarator.type == "init_declarator":
        node = declarator = child(declarator, "declarator")
    stars: list[list[str]] = []
    extents: list[Node | None] = []
    stars_end = declarator.start_byte
    while node is not None and node.type not in ENDS:
        if stars and not extents and _is_a_plain_reference(node):
            break
        inner = node.child_by_field_name("declarator")
        if node.type.endswith("pointer_declarator") and not extents:
            stars_end = inner.start_byte if inner else node.end_byte
            stars.append(syntax.between(node.start_byte + 1, stars_end).split())
        elif node.type.endswith("array_declarator"):
            extents.insert(0, node.child_by_field_name("size"))
        else:
            return None
        node = inner
    if node is not None and (node.type == "function_declarator") != is_function:
        return None
    extents_span = node.end_byte if node else stars_end, declarator.end_byte
    return Declarator(stars, (declarator.start_byte, stars_end), extents, extents_span, bool(node))


def declarator_of(syntax: Syntax, variable: Variable) -> Declarator | None:
    return read_declarator(syntax, variable.declarator) if variable.declarator else None


def pointer_alias(syntax: Syntax, declaration: Node) -> tuple[Node, Declarator] | None:
    """For `input p` after `using input = const float*`, the aliased type and its declarator.

    None if the name has several definitions, or is defined in a template."""
    name = syntax.name(child(declaration, "type"))
    found: list[tuple[Node, Node | None]] = []
    for alias in syntax.query("[(alias_declaration) (type_definition)] @found"):
        if alias.type == "alias_declaration" and syntax.name(alias) == name:
            meaning = child(alias, "type")
            found.append((meaning, meaning.child_by_field_name("declarator")))
        declarators = alias.children_by_field_name("declarator")
        found += [(alias, each) for each in declarators if syntax.words(each)[-1:] == [name]]
    if len(found) != 1 or found[0][1] is None or is_inside(found[0][0], "template_declaration"):
        return None
    declarator = read_declarator(syntax, found[0][1])
    is_pointer = declarator is not None and declarator.stars and not declarator.extents
    return (found[0][0], declarator) if declarator and is_pointer else None


def faultline_type(syntax: Syntax, declaration: Node | None) -> tuple[str, list[Node]]:
    """("array", [T, N]) for an `fl::array<T, N>`. Empty if the type is not Faultline's."""
    found = declaration.child_by_field_name("type") if declaration else None
    if found is None or not syntax.is_faultline(found):
        return "", []
    while (inner := found.child_by_field_name("name")) and found.type != "template_type":
        found = inner
    arguments = found.child_by_field_name("arguments")
    return syntax.name(found), arguments.named_children if arguments else []
