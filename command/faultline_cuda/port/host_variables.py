"""Where a variable in host code is declared, and which mentions of it do nothing but read it.

Mentions are found from tokens, and only the forms of a read are listed. Any other mention may
change the variable, make an alias of it, or declare another of the same name."""

from __future__ import annotations

import re
from collections import defaultdict
from typing import NamedTuple

from tree_sitter import Node

from faultline_cuda.frontend.symbols import Kind, Variable
from faultline_cuda.frontend.syntax import ancestors, around, child, is_inside, operator
from faultline_cuda.frontend.type_names import names_a_number
from faultline_cuda.frontend.variables import declared_by
from faultline_cuda.port.host_code import HostCode
from faultline_cuda.port.project import Project

DECLARATIONS = "[(declaration) (parameter_declaration) (optional_parameter_declaration)] @found"
SCOPES = (
    *("compound_statement", "for_statement", "if_statement", "while_statement", "switch_statement"),
    *("lambda_expression", "function_definition", "template_declaration"),
)
# Nodes that use only the values of their children.
TAKE_VALUES = (
    *("subscript_expression", "subscript_argument_list", "unary_expression", "sizeof_expression"),
    *("condition_clause", "kernel_call_syntax", "new_declarator", "lambda_capture_specifier"),
)
# The libraries' functions and classes that take a number or a pointer by value.
BY_VALUE = re.compile(
    r"cu(da|blas|rand|fft|sparse)[A-Z]\w*|[mc]alloc|mem(cpy|set|cmp)|f?printf|assert"
)


class Local(NamedTuple):
    variable: Variable
    declaration: Node
    scope: Node


class HostVariables:
    def __init__(self, host: HostCode, project: Project) -> None:
        self.host, self.tokens, self.project = host, host.tokens, project
        self.program, self.syntax = host.scopes.program, host.scopes.syntax
        self._locals: defaultdict[str, list[Local]] = defaultdict(list)
        for node in self.syntax.query(DECLARATIONS):
            if scope := _scope_of(node):
                for variable in declared_by(self.syntax, node, self.program.aliases):
                    self._locals[variable.name].append(Local(variable, node, scope))
        self._parameters: defaultdict[str, list[list[Node]]] = defaultdict(list)
        for node in self.syntax.query("(function_declarator) @found"):
            if not is_inside(node, "compound_statement"):
                name = self.syntax.name(child(node, "declarator"))
                self._parameters[name].append(child(node, "parameters").named_children)

    def node_at(self, at: int) -> Node:
        root = self.syntax.root
        return root.descendant_for_byte_range(self.tokens.starts[at], self.tokens.ends[at]) or root

    def in_scope(self, at: int) -> list[Local]:
        """The locals and parameters that the name at a token may mean."""
        position = self.tokens.starts[at]
        named = self._locals.get(self.tokens[at], ())
        return [
            each for each in named if each.declaration.start_byte < position < each.scope.end_byte
        ]

    def local(self, at: int) -> Local | None:
        """What the name at a token means, if one local or parameter of that name is in scope."""
        found = self.in_scope(at)
        declarator = found[0].variable.declarator if len(found) == 1 else None
        return found[0] if declarator and declarator.end_byte <= self.tokens.starts[at] else None

    def mentions(self, name: str, start: int, end: int) -> list[Node] | None:
        """The mentions of a variable in a span. None if another build may have more."""
        if any(name in words for words in self.project.unread_in(start, end)):
            return None
        found = (at for at in self.tokens.find(name) if start <= self.tokens.starts[at] < end)
        return [self.node_at(at) for at in found if self.tokens[at - 1] not in (".", "->")]

    def uses(self, local: Local) -> list[Node] | None:
        """The mentions of a local's name in its scope, after its declarator."""
        declarator = local.variable.declarator or local.declaration
        return self.mentions(local.variable.name, declarator.end_byte, local.scope.end_byte)

    def is_read(self, node: Node, is_constant: bool = False) -> bool:
        """Whether this mention of a number or a pointer only reads it."""
        whole, parent = around(node)
        if node.type != "identifier" or parent.has_error:
            return False
        return self._takes_the_value(whole, parent, is_constant)

    def _takes_the_value(self, whole: Node, parent: Node, is_constant: bool) -> bool:
        cast = self.syntax.cast(parent) or self.syntax.cast(parent.parent or parent)
        if cast is not None and whole == cast.operand:
            return "&" not in self.syntax.words(cast.type)
        is_last = whole == parent.named_children[-1]
        match parent.type:
            case "binary_expression":  # A stream reads into its right operand.
                return is_constant or not (is_last and operator(parent) in (">>", "&"))
            case "pointer_expression" | "field_expression":
                return is_constant or operator(parent) in ("*", "->")
            case "assignment_expression" | "array_declarator":
                return is_last
            case "conditional_expression":
                is_test = whole == parent.named_children[0]
                return is_test or self._takes_the_value(*around(parent), is_constant)
            case "init_declarator":
                return is_last and (is_constant or self._copies(parent))
            case "argument_list" | "initializer_list":
                return is_constant or self._is_passed_by_value(whole, parent)
            case "lambda_capture_specifier" if whole.prev_sibling is not None:
                return whole.prev_sibling.type != "&"
        return parent.type in TAKE_VALUES

    def _copies(self, declarator: Node) -> bool:
        """Whether a declarator makes a number, a pointer or a vector, which keeps no reference."""
        declared = declared_by(self.syntax, declarator.parent or declarator, self.program.aliases)
        return any(
            each.kind != Kind.UNKNOWN or each.specifiers & {"auto", "vector"}
            for each in declared
            if each.declarator == declarator and not self.program.may_be_reference(each)
        )

    def _is_passed_by_value(self, argument: Node, arguments: Node) -> bool:
        call = arguments.parent or arguments
        if call.type != "call_expression":
            return call.type == "init_declarator" and self._copies(call)
        callee = child(call, "function")
        is_a_launch = any(each.type == "kernel_call_syntax" for each in call.children)
        if is_a_launch or self.syntax.is_faultline(callee):
            return True
        name, position = self.syntax.name(callee), arguments.named_children.index(argument)
        if name not in self._parameters:
            return bool(BY_VALUE.fullmatch(name)) or names_a_number(self.syntax.words(callee))
        taken = [each[position : position + 1] or each[-1:] for each in self._parameters[name]]
        words = {word for found in taken for each in found for word in self.syntax.words(each)}
        is_the_users = callee.type != "field_expression" and "std" not in self.syntax.words(callee)
        is_hidden = name in self.syntax.variable_names
        return (
            is_the_users
            and not is_hidden
            and words.isdisjoint({"&", *self.program.reference_aliases})
        )


def _scope_of(declaration: Node) -> Node | None:
    """None for a global, and for a parameter of a function that is not being defined."""
    for each in ancestors(declaration):
        if each.type in SCOPES:
            return each
        if each.type in ("declaration", "field_declaration", "parameter_declaration", "ERROR"):
            return None
    return None
