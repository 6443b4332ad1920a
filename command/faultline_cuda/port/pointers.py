"""Says whether an expression can be an fl::ptr, and on which declarations that depends."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from tree_sitter import Node

from faultline_cuda.frontend.expressions import Expressions
from faultline_cuda.frontend.scopes import Call
from faultline_cuda.frontend.symbols import Function, Kind, Variable
from faultline_cuda.frontend.syntax import (
    Cast,
    around,
    bare,
    child,
    is_address_of,
    is_indirect,
    operator,
)
from faultline_cuda.frontend.type_names import names_a_number, names_a_vector
from faultline_cuda.port.declarators import declarator_of, faultline_type
from faultline_cuda.port.pasting import Pasting
from faultline_cuda.port.references import may_be_referred_to

# A declaration whose type may become an fl::ptr. For a function, that is its return type.
Holder = Variable | Function
POINTER_TYPES = ("ptr", "restrict_ptr")
GIVE_A_POINTER = ("bind", "cast", "limit", "dynamic_shared")
QUALIFIERS = frozenset({"const", "volatile"})


class Root(NamedTuple):
    """One of the things that a pointer is made from."""

    holder: Holder | None = None  # None if it has bounds whichever declarations are ported.
    qualifiers: frozenset[str] = frozenset()  # The const and volatile that its element shows.
    may_hide_const: bool = False  # Whether an alias, a deduced type or an object may add const.
    is_trivial: bool = False  # Null or a variable's address, which is no reason to port anything.
    array: Variable | None = None


def _may_exceed_its_length(array: Variable) -> bool:
    """A last member of length 1 may stand for any length, and an extern array declares none."""
    return bool(array.class_name) or "extern" in array.specifiers


class Pointers:
    def __init__(self, expressions: Expressions, pasting: Pasting, packed: set[int]) -> None:
        """`packed` has the end of each mention of a member that may be misaligned."""
        self.expressions, self.pasting, self.changes = expressions, pasting, pasting.changes
        self.scopes, self.syntax = expressions.scopes, expressions.syntax
        self._packed = packed
        self._roots: dict[int, list[Root] | None] = {}
        tokens = pasting.mentions.tokens
        # With several bases or a virtual member, converting a pointer may change its address.
        has_several_bases = any("," in words for _, words in self.scopes.program.base_clauses)
        self._conversions_move = has_several_bases or bool(tokens.find("virtual"))
        # `operator&()` and `operator T&()` change what `&x[i]` and `(T&)x[i]` mean.
        self._overloads_references = any(
            tokens[at + 1] == "(" and tokens[at + 2] in (")", "void")
            for at in tokens.find("&")
            if "operator" in tokens.texts[tokens.start_of_statement(at) : at]
        )

    def may_move(self, words: Iterable[str]) -> bool:
        """Whether converting a pointer to this type may change its address, as to a second base."""
        element = [word for word in words if word not in ("*", "void")]
        return (
            self._conversions_move and bool({*element} - QUALIFIERS) and not names_a_number(element)
        )

    def variables(self, node: Node) -> list[Variable]:
        """The variables that a name, or the m of `a.m`, may mean."""
        if bare(node).type == "field_expression":
            return self.expressions.members(bare(node))
        variable = self.scopes.variable(node)
        return [variable] if variable is not None else []

    def is_checked_already(self, holder: Holder) -> bool:
        declaration = holder.node if isinstance(holder, Function) else holder.declaration
        is_plain = isinstance(holder, Function) or holder.kind == Kind.UNKNOWN
        return is_plain and faultline_type(self.syntax, declaration)[0] in POINTER_TYPES

    def extents(self, variable: Variable) -> list[Node | None]:
        """The extents of a C array or an fl::array. None stands for one that is not written."""
        name, arguments = faultline_type(self.syntax, variable.declaration)
        if name == "array" and variable.kind == Kind.UNKNOWN:
            return list(arguments[1:])
        declared = declarator_of(self.syntax, variable) if variable.kind == Kind.ARRAY else None
        return declared.extents if declared else [None] * variable.rank

    def array_of(self, node: Node) -> tuple[Node, list[Node]]:
        """For `a[i][j]`, a and then the subscripts from the left."""
        node, subscripts = bare(node), list[Node]()
        while node.type == "subscript_expression":
            subscripts.insert(0, node)
            node = bare(child(node, "argument"))
        return node, subscripts

    def rank(self, node: Node) -> int:
        """The dimensions of an array or its row. 0 for a pointer or `extern __shared__ s[]`."""
        whole, subscripts = self.array_of(node)
        found = self.variables(whole)
        ranks = [0 if v.is_dynamic_shared and v.rank <= 1 else len(self.extents(v)) for v in found]
        return max(min(ranks, default=0) - len(subscripts), 0)

    def is_indexed_by_numbers(self, element: Node) -> bool:
        """Whether every index is a literal, as in `v[3]`, and none exceeds a literal extent."""
        whole, subscripts = self.array_of(element)
        extents = self.extents(self.variables(whole)[0])
        for subscript, extent in zip(subscripts, extents, strict=False):
            index = self.syntax.text(child(subscript, "indices")).strip("[]() ")
            length = self.syntax.text(extent) if extent else ""
            is_literal = index.isdecimal() and not self.changes.macros_in(
                child(subscript, "indices").byte_range
            )
            if not is_literal or (length.isdecimal() and int(index) >= int(length)):
                return False
        return len(subscripts) >= len(extents)

    def can_view(self, whole: Node) -> bool:
        """Whether fl::view can take this array here."""
        if whole.end_byte in self._packed or not self.changes.can_edit(whole.byte_range):
            return False
        return not any(
            "constexpr" in each.specifiers
            or (each.may_be_flexible and _may_exceed_its_length(each))
            for each in self.variables(whole)
        )

    def pointee_of(self, cast: Cast) -> tuple[int, int] | None:
        """The span of the last `*` or `&` in its type, if fl::cast can stand for it."""
        star = declarator = cast.type.child_by_field_name("declarator")
        while star is not None and (inner := star.child_by_field_name("declarator")):
            star = inner
        if declarator is None or star is None or self._may_convert(cast):
            return None
        is_simple = not {"(", "["} & set(self.syntax.words(declarator))
        return star.byte_range if is_simple and self.changes.can_edit(star.byte_range) else None

    def _may_convert(self, cast: Cast) -> bool:
        """Whether a cast may do more than reinterpret: `(const double&)x[i]` makes a new value, and
        `(Base*)p` may move the pointer."""
        words = self.syntax.words(cast.type)
        takes_a_temporary = words[-2:] == ["&", "&"] or (words[-1] == "&" and "const" in words)
        may_make_one = takes_a_temporary and not names_a_vector(words)
        may_call_one = words[-1] == "&" and self._overloads_references
        may_differ = may_make_one or may_call_one or self.may_move(words)
        return cast.keyword != "reinterpret_cast" and may_differ

    def may_drop_qualifiers(self, cast: Cast, roots: list[Root]) -> bool:
        """Whether a cast may drop a const or a volatile, which fl::cast would keep."""
        kept = QUALIFIERS.intersection(self.syntax.words(cast.type))
        return cast.keyword in ("", "const_cast") and any(
            not root.qualifiers <= kept or (root.may_hide_const and "const" not in kept)
            for root in roots
        )

    def shows_its_qualifiers(self, element: Node) -> bool:
        """Whether a const on this element could choose another overload, or deduce another type."""
        whole, parent = around(element)
        while parent.type in ("field_expression", "subscript_expression"):
            if whole != child(parent, "argument"):
                return False
            whole, parent = around(parent)
        is_called = parent.type == "call_expression"
        is_address = is_address_of(parent) or self.rank(whole) > 0
        return is_called or is_address or may_be_referred_to(self.scopes, whole)

    def _takes_any_qualifiers(self, pointer: Node, roots: list[Root]) -> bool:
        """Whether a pointer may have a const more. An access through it then gives the same value,
        and a variable keeps its declared type, or else the port does not compile."""
        parent = around(pointer)[1]
        while parent.type == "binary_expression" and operator(parent) == "+":
            parent = around(parent)[1]
        if parent.type == "init_declarator" and parent.parent is not None:
            declared = self.syntax.specifiers(parent.parent).split()
            return "auto" not in declared and all(r.qualifiers <= {*declared} for r in roots)
        return is_indirect(parent) and not self.shows_its_qualifiers(parent)

    def roots(self, node: Node) -> list[Root] | None:
        """What a pointer expression is made from. None if it cannot be an fl::ptr."""
        node = bare(node)
        if node.id not in self._roots:
            self._roots[node.id] = None if node.has_error else self._work_out(node)
        return self._roots[node.id]

    def _work_out(self, node: Node) -> list[Root] | None:
        if self.syntax.text(node) == "NULL" or self.expressions.is_null(node):
            return [Root(is_trivial=True)]
        if cast := self.syntax.cast(node):
            return self._of_cast(node, cast)
        if self.rank(node) > 0:
            return self._of_array(node) if self.rank(node) == 1 else None
        if found := self.variables(node):
            return [self._root(variable) for variable in found]
        if is_address_of(node):
            return self._of_address(node)
        match node.type, operator(node):
            case "binary_expression", "+" | "-":
                pointer = self.pointer_operand(node)
                return self.roots(pointer) if pointer else None
            case "update_expression", _:
                return self.roots(child(node, "argument"))
            case "assignment_expression", _:
                return self.roots(child(node, "left"))
            case "conditional_expression", _:
                arms = [self.roots(arm) for arm in node.named_children[1:]]
                return None if None in arms else [root for arm in arms for root in arm or ()]
            case "call_expression", _ if node.id in self.scopes.calls:
                return self._of_call(self.scopes.calls[node.id])
        return None

    def _root(self, holder: Holder) -> Root:
        declaration = holder.node if isinstance(holder, Function) else holder.declaration
        words, aliases = holder.specifiers, self.scopes.program.aliases
        if arguments := faultline_type(self.syntax, declaration)[1]:
            words = frozenset(self.syntax.words(arguments[0]))
        # The const of `const auto p` or `const pointer_alias p` is not the element's.
        is_opaque = "auto" in words or any(aliases.get(word) == Kind.POINTER for word in words)
        shown = frozenset() if is_opaque else QUALIFIERS & words
        is_hidden = is_opaque or not words.isdisjoint(aliases)
        return Root(None if self.is_checked_already(holder) else holder, shown, is_hidden)

    def is_pointer(self, node: Node) -> bool:
        """Whether the expression is certainly a pointer or an array."""
        variables = self.variables(node)
        if variables and all(map(self.is_checked_already, variables)):
            return True
        return self.expressions.is_address(node) or self.rank(node) > 0

    def pointer_operand(self, node: Node) -> Node | None:
        """The operand of a sum or a difference that may be the pointer."""
        left, right = child(node, "left"), child(node, "right")
        if self.is_pointer(right):
            return right if operator(node) == "+" else None
        return None if self.expressions.kind(left) == Kind.NUMBER else left

    def _of_cast(self, node: Node, cast: Cast) -> list[Root] | None:
        if self.pointee_of(cast) is None or "&" in self.syntax.words(cast.type):
            return None
        operand = cast.operand
        found = self._of_array(operand) if self.rank(operand) > 0 else self.roots(operand)
        is_null = (
            found is not None
            and not is_address_of(bare(operand))
            and all(r.is_trivial for r in found)
        )
        if found is None or is_null:
            return None
        if self.may_drop_qualifiers(cast, found) and not self._takes_any_qualifiers(node, found):
            return None
        words = self.syntax.words(cast.type)
        shown, is_hidden = QUALIFIERS & {*words}, bool(self.scopes.program.aliases.keys() & words)
        return [root._replace(qualifiers=shown, may_hide_const=is_hidden) for root in found]

    def _of_array(self, node: Node) -> list[Root] | None:
        whole = self.array_of(node)[0]
        array = self.variables(whole)[0]
        if not (self.can_flatten(node) and (array.is_dynamic_shared or self.can_view(whole))):
            return None
        root = self._root(array)
        if array.is_dynamic_shared:
            return [root]
        is_hidden = root.may_hide_const or bool(array.class_name)
        return [Root(None, root.qualifiers, is_hidden, array=array)]

    def can_flatten(self, element: Node) -> bool:
        """Whether the subscripts of `a[i][j]` can become the sum i * N + j."""
        whole, subscripts = self.array_of(element)
        if not all(map(self._can_edit_brackets, subscripts)) or self._needs_order(
            whole, subscripts
        ):
            return False
        array = self.variables(whole)[0]
        if not subscripts or len(self.extents(array)) <= 1:
            return True
        program = self.scopes.program
        namesakes = [*program.globals.get(array.name, ()), *program.members.get(array.name, ())]
        is_certain = array.owner is not None or len(namesakes) == 1
        return is_certain and all(
            extent
            and self.pasting.can_paste(extent.byte_range, element.start_byte, bool(array.owner))
            for extent in self.extents(array)[1:]
        )

    def _needs_order(self, base: Node, subscripts: list[Node]) -> bool:
        """Whether the order of evaluation may matter. Subscripts have one, and a sum has none."""
        indices = [each for node in subscripts for each in child(node, "indices").named_children]
        parts = [each for each in indices if each.type != "number_literal"]
        parts += [] if bare(base).type == "identifier" else [base]
        return len(parts) > 1 and not all(map(self.expressions.is_repeatable, parts))

    def _can_edit_brackets(self, subscript: Node) -> bool:
        indices = child(subscript, "indices")
        return len(indices.named_children) == 1 and self.changes.can_edit(indices.byte_range)

    def of_element(self, element: Node) -> list[Root] | None:
        """The roots of `&p[i]`, given `p[i]`."""
        element = bare(element)
        if element.type != "subscript_expression" or not self._can_edit_brackets(element):
            return None
        base = child(element, "argument")
        if self.rank(base) > 0:
            return self._of_array(element)
        return None if self._needs_order(base, [element]) else self.roots(base)

    def _of_address(self, node: Node) -> list[Root] | None:
        target = bare(child(node, "argument"))
        if self._overloads_references or not self.changes.can_edit(node.children[0].byte_range):
            return None
        variable = self.scopes.variable(target)
        if variable is None:
            return self.of_element(target) if self.rank(target) == 0 else None
        # A reference may be to an array's element, so its address cannot be bound to one object.
        is_whole = not (variable.is_reference or self.is_pointer(target))
        root = self._root(variable)._replace(holder=None, is_trivial=True)
        return [root] if is_whole and variable.owner else None

    def _of_call(self, call: Call) -> list[Root] | None:
        callee = bare(child(call.node, "function"))
        if call.candidates:
            return [self._root(function) for function in call.candidates]
        if self.syntax.is_faultline(callee) and call.name in GIVE_A_POINTER:
            return [Root(may_hide_const=True)]
        if call.name == "data" and callee.type == "field_expression":
            owners = self.variables(child(callee, "argument"))
            if owners and all(faultline_type(self.syntax, each.declaration)[0] for each in owners):
                return [Root(may_hide_const=True)]
        return None
