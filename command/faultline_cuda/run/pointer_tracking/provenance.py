"""Writes, for an expression, a second one that gives the bounds of the memory it points into."""

from __future__ import annotations

from dataclasses import dataclass

from tree_sitter import Node

from faultline_cuda.frontend.edits import Edits
from faultline_cuda.frontend.expressions import Expressions
from faultline_cuda.frontend.library_calls import SAME_POINTER
from faultline_cuda.frontend.source import literal
from faultline_cuda.frontend.symbols import Function, Kind, Variable
from faultline_cuda.frontend.syntax import Cast, bare, child, is_element, operator
from faultline_cuda.run.pointer_tracking.helpers import Overloads
from faultline_cuda.run.pointer_tracking.shadows import Shadows
from faultline_cuda.run.rules.generated_code import RUN

# Where bounds come from: a variable's shadow, a call's result, or a function's launch table.
# A text says why they may be unknown.
Origin = Variable | Overloads | Function | str

FROM_MEMORY = "the pointer is loaded from memory"
UNTRACED = "the pointer's origin cannot be traced"


@dataclass(frozen=True)
class Bounds:
    text: str
    origins: tuple[Origin, ...] = ()
    is_result: bool = False  # It is right only after the expression has been evaluated.


def unknown(reason: str = UNTRACED) -> Bounds:
    return Bounds(f"{RUN}bounds{{}}", (reason,))


def null(name: str) -> Bounds:
    return Bounds(f"{RUN}null_bounds({literal(name)})")


class Provenance:
    """For the expressions of one function. bounds.cuh has what they call."""

    def __init__(
        self, function: Function, expressions: Expressions, shadows: Shadows, edits: Edits
    ) -> None:
        self.function, self.expressions = function, expressions
        self.shadows, self.edits = shadows, edits
        self.scopes, self.syntax = expressions.scopes, expressions.syntax
        self.program = expressions.program

    def copy(self, node: Node) -> str:
        return self.edits.copy_of(node.start_byte, node.end_byte)

    def _type_of(self, node: Node) -> str:
        code = self.syntax.source.code[node.start_byte : node.end_byte].replace("\n", " ")
        return f"{RUN}plain<decltype({code})>"

    def _subject(self, node: Node) -> str:
        """The first three arguments of own, member and element."""
        table = self.shadows.table(self.function)
        return f"{self.copy(node)}, {literal(self.syntax.shown(node))}, {table}"

    def at_once(self, node: Node) -> Bounds:
        """Bounds that can be copied before the expression has been evaluated."""
        found = self.of(node)
        return unknown() if found.is_result else found

    def of(self, node: Node, name: str = "") -> Bounds:
        """`name` is that of the variable which is given the value, if any."""
        node = bare(node)
        if self.expressions.is_null(node):
            return null(name)
        if cast := self.syntax.cast(node):
            return self._of_cast(cast, name)
        match node.type:
            case "identifier":
                return self._of_identifier(node)
            case "field_expression":
                return self._of_member(node)
            case "pointer_expression" if operator(node) == "&":
                return self.of_address(child(node, "argument"))
            case "subscript_expression" | "pointer_expression":
                return self._of_element(node)
            case "binary_expression" if operator(node) in ("+", "-"):
                return self._of_sum(node, name)
            case "conditional_expression":
                return self._of_choice(node, name)
            case "update_expression":
                return self.of(child(node, "argument"))
            case "assignment_expression" if operator(node) != "=":
                return self.of(child(node, "left"))
            case "assignment_expression":
                return self.of(child(node, "right"), name)
            case "call_expression" | "compound_literal_expression":
                return self._of_call(node, name)
            case "string_literal":
                return Bounds(unknown().text)
        return unknown()

    def _of_cast(self, cast: Cast, name: str) -> Bounds:
        words = self.syntax.words(cast.type)
        if "&" in words and "*" not in words:
            return self.of_address(cast.operand) if "[" in words else unknown()
        return self.of(cast.operand, name)

    def _of_identifier(self, node: Node) -> Bounds:
        variable = self.scopes.variable(node)
        if variable is None:
            return Bounds(f"{RUN}own({self._subject(node)})", (self._held_or(UNTRACED),))
        named = f"{variable.name}, {literal(variable.name)}"
        if variable.is_dynamic_shared:
            return Bounds(f"{RUN}dynamic_shared({named})")
        if self.holds_dynamic_shared(node):
            return Bounds(f"{RUN}dynamic_shared({literal(variable.name)})")
        if variable.kind == Kind.ARRAY and variable.owner and "extern" not in variable.specifiers:
            return self._whole(variable)
        if variable.kind == Kind.NUMBER:
            return unknown("the pointer is made from an integer")
        may_be_array = variable.kind != Kind.POINTER and not self._is_given_a_value(variable)
        shadow = None if may_be_array else self.shadows.of(variable, self.function)
        if shadow is not None:
            return Bounds(shadow, (variable,))
        is_pointer = not may_be_array
        origins: tuple[Origin, ...] = (
            f"`{variable.name}` may change where it cannot be followed",
        ) * is_pointer
        if is_pointer and variable.owner is None:
            origins = (self._held_or(FROM_MEMORY),)
        return Bounds(f"{RUN}own({self._subject(node)})", origins)

    def _held_or(self, reason: str) -> Origin:
        """What a functor has captured, or has as a member, came to it through the launch."""
        owner = self.shadows.table_owner(self.function)
        return owner if self.shadows.is_functor(owner) else reason

    @staticmethod
    def _is_given_a_value(variable: Variable) -> bool:
        """One that is not, and whose type has only a name, is an array or a class."""
        is_assigned = variable.initialiser is not None or bool(variable.assignments)
        return variable.kind == Kind.UNKNOWN and (is_assigned or variable.position is not None)

    def holds_dynamic_shared(self, node: Node) -> bool:
        variable = self.scopes.variable(node)
        if variable is None or variable.kind != Kind.UNKNOWN:
            return False
        return bool(variable.specifiers & self.program.dynamic_shared_classes)

    def _whole(self, variable: Variable) -> Bounds:
        is_per_thread = "true" if variable.is_per_thread else "false"
        return Bounds(f"{RUN}whole({variable.name}, {literal(variable.name)}, {is_per_thread})")

    def origins_of_member(self, node: Node) -> tuple[Origin, ...]:
        """A pointer in a struct has bounds if it is still as the launch passed it."""
        name = self.syntax.name(node)
        if self.expressions.member_kinds(node) <= {Kind.ARRAY}:
            return ()
        root = node
        while root.type == "field_expression" and operator(root) == ".":
            root = bare(child(root, "argument"))
        variable = self.scopes.variable(root)
        if variable is None or not self.scopes.may_be_launch_argument(variable):
            return (FROM_MEMORY,)
        if name in self.scopes.assigned_members:
            return (f"device code assigns to a member called `{name}`",)
        return (self.shadows.table_owner(self.function),)

    def _of_member(self, node: Node) -> Bounds:
        if not self.expressions.is_repeatable(node):
            return unknown()
        origins = self.origins_of_member(node)
        if self.expressions.kind(node) == Kind.POINTER:
            return Bounds(f"{RUN}own({self._subject(node)})", origins)
        outer = self.of_owner(node)
        if any(member.may_be_flexible for member in self.expressions.members(node)):
            origins += outer.origins
        return Bounds(f"{RUN}member({self._subject(node)}, {outer.text})", origins)

    def of_owner(self, member: Node) -> Bounds:
        owner = child(member, "argument")
        return self.at_once(owner) if operator(member) == "->" else self.of_address(owner)

    def _of_element(self, node: Node) -> Bounds:
        outer = child(node, "argument")
        if self.expressions.rank(node) > 0:
            return self.of(outer)
        if not self.expressions.is_repeatable(node):
            return unknown()
        found = self.at_once(outer)
        origins = (FROM_MEMORY,) if self.expressions.may_hold_pointers(outer) else found.origins
        return Bounds(f"{RUN}element({self._subject(node)}, {found.text})", origins)

    def of_address(self, node: Node) -> Bounds:
        """The bounds of `&node`."""
        node = bare(node)
        if cast := self.syntax.cast(node):
            return self.of_address(cast.operand)
        if is_element(node):
            outer = child(node, "argument")
            if self.expressions.is_address(outer):
                return self.of(outer)
            found = self.at_once(outer)
            return Bounds(f"{RUN}if_indexable<{self._type_of(outer)}>({found.text})", found.origins)
        if node.type == "field_expression":
            members = self.expressions.members(node)
            if any(member.is_reference or "static" in member.specifiers for member in members):
                return unknown()
            return self.of(node) if self.expressions.rank(node) > 0 else self.of_owner(node)
        variable = self.scopes.variable(node)
        if variable is not None and variable.kind == Kind.ARRAY:
            return self.of(node)
        if variable is None or variable.owner is None:
            return unknown("the address is not that of a variable of this function")
        return self._of_referent(variable) if variable.is_reference else self._whole(variable)

    def _of_referent(self, variable: Variable) -> Bounds:
        is_bound = variable.initialiser is not None or variable.position is not None
        shadow = self.shadows.of(variable.referent, self.function) if is_bound else None
        if shadow is None:
            return unknown()
        return Bounds(f"{RUN}of_referent({variable.name}, {shadow})", (variable.referent,))

    def of_value_for(self, variable: Variable, value: Node) -> Bounds:
        """For what a variable or a parameter is given."""
        if not variable.is_referent:
            return self.of(value, variable.name)
        found = self.of_address(value)
        return unknown() if found.is_result else found

    def _of_sum(self, node: Node, name: str) -> Bounds:
        left, right = child(node, "left"), child(node, "right")
        kind = self.expressions.kind
        if operator(node) == "-" or self.expressions.is_address(left):
            return self.of(left, name)
        if self.expressions.is_address(right):
            return self.of(right, name)
        if Kind.NUMBER in (kind(left), kind(right)):
            return self.of(left if kind(right) == Kind.NUMBER else right, name)
        first, second = self.at_once(left), self.at_once(right)
        text = f"{RUN}of_sum<{self._type_of(left)}>({first.text}, {second.text})"
        return Bounds(text, first.origins)

    def _of_choice(self, node: Node, name: str) -> Bounds:
        if len(node.named_children) != 3 or not self.expressions.is_repeatable(node):
            return unknown()
        condition, *arms = node.named_children
        yes, no = (self.of(arm, name) for arm in arms)
        text = f"(({self.copy(condition)}) ? {yes.text} : {no.text})"
        return Bounds(text, yes.origins + no.origins)

    def _of_call(self, node: Node, name: str) -> Bounds:
        callee = bare(node.named_children[0])
        called = self.syntax.name(callee)
        if called in self.program.dynamic_shared_classes:
            return Bounds(f"{RUN}dynamic_shared({literal(name or called)})")
        call = self.scopes.calls.get(node.id)
        if call is None:
            return unknown()
        group = self.shadows.helpers.of_call(call)
        if group is not None:
            return Bounds(self.shadows.result_of(call, group), (group,), is_result=True)
        if called in SAME_POINTER and call.arguments:
            return self.of(call.arguments[0], name)
        if called == "data" and callee.type == "field_expression" and operator(callee) == ".":
            owner = child(callee, "argument")
            found = self.at_once(owner)
            return Bounds(f"{RUN}if_indexable<{self._type_of(owner)}>({found.text})", found.origins)
        return unknown(f"the pointer comes from `{called}`, which is not instrumented")
