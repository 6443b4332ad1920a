"""Classifies an expression from the declarations in view, without the compiler's types."""

from __future__ import annotations

from tree_sitter import Node

from faultline_cuda.frontend.scopes import Scopes
from faultline_cuda.frontend.symbols import Kind, Variable
from faultline_cuda.frontend.syntax import bare, child, descendants, is_element, operator
from faultline_cuda.frontend.type_names import names_a_number
from faultline_cuda.frontend.variables import kind_of_type

NULLS = frozenset({"nullptr", "__null", "0"})
HARMLESS_CALLS = frozenset({"min", "max", "abs", "size", "stride", "thread_rank", "aligned_size_t"})
BUILT_IN_VECTORS = frozenset({"threadIdx", "blockIdx", "blockDim", "gridDim"})
NUMBERS = frozenset(
    {
        "number_literal",
        "char_literal",
        "true",
        "false",
        "sizeof_expression",
        "unary_expression",
        "qualified_identifier",
    }
)
ADDRESSES = (Kind.POINTER, Kind.ARRAY)


class Expressions:
    def __init__(self, scopes: Scopes) -> None:
        self.scopes, self.program, self.syntax = scopes, scopes.program, scopes.syntax
        self._kinds: dict[int, Kind] = {}

    def is_null(self, node: Node) -> bool:
        return self.syntax.text(bare(node)) in NULLS

    def is_repeatable(self, node: Node) -> bool:
        """Whether evaluating it twice does no harm."""
        return all(
            each.type not in ("assignment_expression", "update_expression", "lambda_expression")
            and each.type not in ("compound_statement", "parameter_pack_expansion", "ERROR")
            and (each.type != "call_expression" or self._is_harmless(each))
            for each in descendants(node)
        )

    def _is_harmless(self, call: Node) -> bool:
        callee = child(call, "function")
        is_conversion = callee.type == "primitive_type" or self.syntax.cast(call) is not None
        return is_conversion or self.syntax.name(callee) in HARMLESS_CALLS

    def is_address(self, node: Node) -> bool:
        return self.kind(node) in ADDRESSES

    def members(self, node: Node) -> list[Variable]:
        """The members that `a.m` may mean: the m of a's class if that is known, or else every m.

        The list is empty for a member that only a library declares."""
        found = self.program.members.get(self.syntax.name(node), [])
        owner = bare(child(node, "argument"))
        while is_element(owner):
            owner = bare(child(owner, "argument"))
        variable = self.scopes.variable(owner)
        if variable is None:
            return found
        if names_a_number(variable.specifiers - {"__shared__", "extern"}):
            return [Variable(self.syntax.name(node), Kind.NUMBER)]
        return [member for member in found if member.class_name in variable.specifiers] or found

    def member_kinds(self, node: Node) -> set[Kind]:
        return {member.kind for member in self.members(node)}

    def rank(self, node: Node) -> int:
        """The number of dimensions of an array or of its row. 0 unless it is known to be one."""
        node = bare(node)
        if node.type == "subscript_expression":
            return max(self.rank(child(node, "argument")) - 1, 0)
        if node.type == "field_expression":
            return min((member.rank for member in self.members(node)), default=0)
        variable = self.scopes.variable(node)
        return variable.rank if variable is not None else 0

    def kind(self, node: Node) -> Kind:
        node = bare(node)
        if node.id not in self._kinds:
            self._kinds[node.id] = Kind.UNKNOWN  # `auto x = x` must not recurse for ever.
            self._kinds[node.id] = self._work_out_kind(node)
        return self._kinds[node.id]

    def _work_out_kind(self, node: Node) -> Kind:
        if node.type in NUMBERS:
            return Kind.NUMBER
        if self.rank(node) > 0:
            return Kind.ARRAY
        if cast := self.syntax.cast(node):
            return kind_of_type(self.syntax, cast.type, self.program.aliases)
        if variable := self.scopes.variable(node):
            is_deduced = variable.kind == Kind.UNKNOWN and "auto" in variable.specifiers
            value = variable.initialiser
            return self.kind(value) if is_deduced and value is not None else variable.kind
        match node.type:
            case "pointer_expression" if operator(node) == "&":
                return Kind.POINTER
            case "binary_expression":
                return self._kind_of_binary(node)
            case "field_expression":
                if self.syntax.text(child(node, "argument")) in BUILT_IN_VECTORS:
                    return Kind.NUMBER
                kinds = self.member_kinds(node)
                return kinds.pop() if len(kinds) == 1 else Kind.UNKNOWN
            case "conditional_expression":
                arms = [self.kind(arm) for arm in node.named_children[1:] if not self.is_null(arm)]
                return next((kind for kind in arms if kind != Kind.UNKNOWN), Kind.UNKNOWN)
            case "update_expression":
                return self.kind(child(node, "argument"))
            case "call_expression" if node.id in self.scopes.calls:
                candidates = self.scopes.calls[node.id].candidates
                if candidates and all(function.returns_pointer for function in candidates):
                    return Kind.POINTER
        return Kind.UNKNOWN

    def _kind_of_binary(self, node: Node) -> Kind:
        left, right = child(node, "left"), child(node, "right")
        sign = operator(node)
        if sign not in ("+", "-") or (sign == "-" and self.is_address(right)):
            return Kind.NUMBER
        if self.kind(left) == Kind.NUMBER and (sign == "-" or self.kind(right) == Kind.NUMBER):
            return Kind.NUMBER
        if self.is_address(left) or self.is_address(right):
            return Kind.POINTER
        return Kind.UNKNOWN
