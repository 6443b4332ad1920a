"""Corrects the parser where C++ is ambiguous.

tree-sitter does not know which names are types, so it sometimes guesses wrong. Each rule here finds
one kind of wrong guess, and respells the parser's input so that the next parse is right. A new
spelling has the length of the old one, so no position moves.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from tree_sitter import Node

from faultline_cuda.frontend.syntax import Syntax, child, is_inside
from faultline_cuda.frontend.tokens import Tokens
from faultline_cuda.frontend.type_names import names_a_number

DECLARED_TYPES = """
    (type_definition declarator: (type_identifier) @found)
    (type_definition declarator: (pointer_declarator declarator: (type_identifier) @found))
    (alias_declaration name: (type_identifier) @found)
    (type_parameter_declaration (type_identifier) @found)
    (struct_specifier name: (type_identifier) @found)
    (class_specifier name: (type_identifier) @found)
"""
TEMPLATES = """
    (template_declaration (declaration declarator: (_ declarator: (identifier) @found)))
    (template_declaration (_ declarator: (function_declarator declarator: (_) @found)))
"""
SUBSCRIPTED = """
    (subscript_expression argument: (identifier) @found)
    (_ type: (type_identifier) @found declarator: (abstract_array_declarator))
"""
LANES = frozenset({"x", "y", "z", "w"})
BEFORE_AN_OPERAND = re.compile(r"\s*[*&]")

Respelling = tuple[int, str]  # A position, and the text to write over it.


def parse(tokens: Tokens) -> Syntax:
    syntax = Syntax(tokens)
    rules = (_products, _casts, _comparisons, _initialisers)
    while True:
        types = syntax.names(DECLARED_TYPES)
        if not syntax.respell([each for rule in rules for each in rule(syntax, types)]):
            return syntax


def _products(syntax: Syntax, types: set[str]) -> Iterator[Respelling]:
    """`(a) * b` was read as a cast of *b. `(a)` becomes one word."""
    variables = syntax.variable_names - types
    for cast in syntax.query("(cast_expression) @found"):
        if syntax.text(child(cast, "type")) in variables:
            yield cast.start_byte, "x" * (cast.children[2].end_byte - cast.start_byte)


def _casts(syntax: Syntax, types: set[str]) -> Iterator[Respelling]:
    """`(T) * p` was read as a product. `(T)` becomes a unary plus."""
    for node in syntax.query("(parenthesized_expression . (identifier) .) @found"):
        name = syntax.name(node)
        is_type = name not in syntax.variable_names and (name in types or names_a_number([name]))
        is_operand = node.parent is not None and node.parent.type == "binary_expression"
        if is_type and is_operand and BEFORE_AN_OPERAND.match(syntax.source.code, node.end_byte):
            yield node.start_byte, "+".ljust(node.end_byte - node.start_byte)


def _comparisons(syntax: Syntax, types: set[str]) -> Iterator[Respelling]:
    """In `i < n && x[i] > -1`, i was read as a template. The `<` becomes a `>`."""
    variables = (syntax.variable_names | LANES) - types - syntax.names(TEMPLATES)
    for node in syntax.query("[(template_function) (template_method)] @found"):
        arguments = child(node, "arguments")
        is_qualified = node.parent is not None and node.parent.type == "qualified_identifier"
        is_expression = re.search(r"&&|\|\||[\[?]", syntax.text(arguments))
        if syntax.name(node) in variables and is_expression and not is_qualified:
            yield arguments.start_byte, ">"


def _initialisers(syntax: Syntax, types: set[str]) -> Iterator[Respelling]:
    """`T v(x[i]);` was read as a function's prototype. The parentheses become braces."""
    variables = syntax.variable_names - types
    for node in syntax.query("(function_declarator parameters: (parameter_list (_)) @found)"):
        first = node.named_children[0]
        is_value = first.type == "parameter_declaration" and syntax.words(first)[0] in variables
        is_named = node.prev_sibling is not None and node.prev_sibling.type == "identifier"
        if is_value and is_named and is_inside(node, "compound_statement") and not node.has_error:
            yield node.start_byte, "{"
            yield node.end_byte - 1, "}"


def misread_subscripts(syntax: Syntax) -> list[Node]:
    """Each x of an `x[i]` that is still taken for part of a type, though x is no constant."""
    constants = {
        word
        for node in syntax.query('(_ (type_qualifier "constexpr") declarator: (_) @found)')
        for word in syntax.words(node)[:2]
    }
    variables = syntax.variable_names - syntax.names(DECLARED_TYPES) - constants
    return [
        node
        for node in syntax.query(SUBSCRIPTED)
        if syntax.name(node) in variables
        and (node.type == "type_identifier" or is_inside(node, "template_argument_list"))
        and not is_inside(node, "decltype", "sizeof_expression", "alignof_expression")
    ]
