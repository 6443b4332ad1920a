"""The edits that give one expression its ported spelling. They do not edit its operands."""

from __future__ import annotations

from tree_sitter import Node

from faultline_cuda.frontend.symbols import Variable
from faultline_cuda.frontend.syntax import Cast, child, operator
from faultline_cuda.port.changes import Span
from faultline_cuda.port.pointers import Pointers

PRIMARY = (
    *("identifier", "number_literal", "field_expression", "call_expression"),
    *("subscript_expression", "parenthesized_expression", "qualified_identifier"),
    *("sizeof_expression", "update_expression"),
)
# A sum needs parentheses where it is the operand of one of these.
BIND_TIGHTER = (
    *("subscript_expression", "field_expression", "pointer_expression"),
    *("unary_expression", "cast_expression"),
)


def is_factor(node: Node) -> bool:
    """Whether the expression can follow a + without parentheses."""
    is_product = node.type == "binary_expression" and operator(node) in ("*", "/", "%")
    return is_product or node.type in PRIMARY


class Spellings:
    def __init__(self, pointers: Pointers, fl: str) -> None:
        self.pointers, self.fl = pointers, fl
        self.syntax, self.changes = pointers.syntax, pointers.changes
        self._in_parentheses: set[Node] = set()  # Operands that have become a call's argument.

    def call(self, node: Node, function: str, *more_arguments: str) -> None:
        """e  ->  fl::function(e, more)"""
        after = "".join(f", {each}" for each in more_arguments)
        self.changes.wrap(node.byte_range, f"{self.fl}::{function}(", f"{after})")
        self._in_parentheses.add(node)

    def method(self, node: Node, name: str) -> None:
        self.changes.wrap(node.byte_range, "", f".{name}()")

    def cast(self, node: Node, cast: Cast) -> None:
        """(U*)p  ->  fl::cast<U>(p);  (U&)e  ->  fl::cast<U>(e)[0]"""
        changes, operand = self.changes, self.syntax.operand_of(cast)
        star = self.pointers.pointee_of(cast)
        assert star is not None
        is_reference = "&" in self.syntax.words(cast.type)
        end = node.end_byte if cast.keyword else operand.end_byte
        if is_reference:
            changes.wrap((node.start_byte, end), "", "[0]")
        self._drop_parentheses_around(node)
        changes.replace(star, "", left=True, right=True)
        if cast.keyword:
            changes.replace(child(child(node, "function"), "name").byte_range, f"{self.fl}::cast")
            return
        changes.replace(node.children[0].byte_range, f"{self.fl}::cast<", right=True)
        changes.replace(node.children[2].byte_range, ">", right=True)
        if operand.type != "parenthesized_expression" or self._is_from_a_macro(operand):
            changes.wrap(operand.byte_range, "(", ")")
            self._in_parentheses.add(operand)

    def _is_from_a_macro(self, parentheses: Node) -> bool:
        return any(self.changes.macros_in(parentheses.children[n].byte_range) for n in (0, -1))

    def _drop_parentheses_around(self, cast: Node) -> None:
        """((U*)p)[i]  ->  fl::cast<U>(p)[i], with no parentheses around the call"""
        outer = cast.parent
        if outer is None or outer.type != "parenthesized_expression" or outer.parent is None:
            return
        is_operand = outer.parent.type in BIND_TIGHTER[:3] and cast.type == "cast_expression"
        if is_operand and not self._is_from_a_macro(outer):
            self.changes.replace(outer.children[0].byte_range, "", right=True)
            self.changes.replace(outer.children[-1].byte_range, "", left=True)

    def as_sum(self, node: Node, subscripts: list[Node], strides: list[list[str]]) -> bool:
        """&p[i]  ->  p + i;  &a[i][j]  ->  a + i * N + j

        `node` is the whole expression, and `strides` has the factors for each subscript. An index
        of 0 is dropped. Returns whether any term is left."""
        changes, has_terms = self.changes, False
        edits: list[tuple[Span, str]] = []
        for subscript, factors in zip(subscripts, strides, strict=True):
            brackets = child(subscript, "indices")
            index = brackets.named_children[0]
            if self.syntax.text(index) == "0" and not changes.macros_in(brackets.byte_range):
                changes.replace(brackets.byte_range, "")
                continue
            before, after = self._around_term(index, factors)
            edits += [(brackets.children[0].byte_range, f" + {before}")]
            edits += [(brackets.children[-1].byte_range, after)]
            has_terms = True
        if has_terms and self._needs_parentheses(node):
            changes.wrap(node.byte_range, "(", ")")
        for number, (span, text) in enumerate(edits):
            changes.replace(span, text, left=True, right=number % 2 == 0)
        return has_terms

    def as_one_subscript(self, subscripts: list[Node], strides: list[list[str]]) -> None:
        """a[i][j]  ->  a[i * N + j]"""
        for subscript, factors in zip(subscripts, strides, strict=True):
            brackets = child(subscript, "indices")
            before, after = self._around_term(brackets.named_children[0], factors)
            opener = "[" if subscript == subscripts[0] else " + "
            closer = "]" if subscript == subscripts[-1] else ""
            self.changes.replace(brackets.children[0].byte_range, opener + before)
            self.changes.replace(brackets.children[-1].byte_range, after + closer)

    def _around_term(self, index: Node, factors: list[str]) -> tuple[str, str]:
        """What goes before and after an index, to multiply it and make it a term of a sum."""
        is_product = is_factor(index) and (not factors or operator(index) == "*")
        is_plain = index.type in PRIMARY or is_product
        product = "".join(f" * {factor}" for factor in factors)
        if is_plain and not self.pointers.pasting.may_hide_a_formula(index.byte_range):
            return "", product
        return "(", f"){product}"

    def strides(self, array: Variable, count: int) -> list[list[str]]:
        """For each of an array's first `count` subscripts, the extents that multiply it."""
        factors = [self.factor(each) for each in self.pointers.extents(array)[1:] if each]
        return [factors[n:] for n in range(count)]

    def _needs_parentheses(self, node: Node) -> bool:
        parent = node.parent
        is_enclosed = "parenthesized_expression" in (node.type, node.children[-1].type)
        if parent is None or is_enclosed or node in self._in_parentheses:
            return False
        is_right = parent.type == "binary_expression" and node == child(parent, "right")
        return parent.type in BIND_TIGHTER or (is_right and operator(parent) in ("+", "-"))

    def factor(self, node: Node) -> str:
        """The expression's text, in parentheses if it needs them to be multiplied."""
        text = self.changes.spelling(node.byte_range)
        is_one_term = node.type in (*PRIMARY, "type_descriptor")
        is_plain = is_one_term and not self.pointers.pasting.may_hide_a_formula(node.byte_range)
        return text if is_plain else f"({text})"
