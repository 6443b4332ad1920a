"""Finds each access in a device function, and wraps its pointer in a check."""

from __future__ import annotations

import re
from dataclasses import dataclass

from tree_sitter import Node

from faultline_cuda.frontend.evaluation import UNEVALUATED, is_constant_context
from faultline_cuda.frontend.library_calls import NO_ACCESS, Touched, touched_by_call
from faultline_cuda.frontend.scopes import Call
from faultline_cuda.frontend.skip_list import DID_NOT_COMPILE, SkipList
from faultline_cuda.frontend.source import literal
from faultline_cuda.frontend.symbols import Function, Kind
from faultline_cuda.frontend.syntax import (
    Cast,
    bare,
    child,
    descendants,
    is_address_of,
    is_element,
    is_indirect,
    operator,
    statement_around,
)
from faultline_cuda.run.pointer_tracking.members import MemberSelectors
from faultline_cuda.run.pointer_tracking.provenance import FROM_MEMORY, Bounds, Origin, Provenance
from faultline_cuda.run.rules.generated_code import RUN, code_location

UNPARSED = "the statement could not be parsed"
PTX_ADDRESS = re.compile(r"\[\s*%\d")


@dataclass(frozen=True)
class Use:
    """What the code around an expression does with it."""

    access: str = "read"  # Or write, unknown, or none where it only takes the address.
    is_subscripted: bool = False
    member: str = ""  # The only one that is used.


READ, WRITE, UNKNOWN, ADDRESS = Use(), Use("write"), Use("unknown"), Use("none")


@dataclass(frozen=True)
class Site:
    node: Node
    function: Function
    origins: tuple[Origin, ...]  # Of its bounds, if its operand turns out to be a pointer.
    is_ported: bool


class Accesses:
    def __init__(
        self,
        provenance: Provenance,
        limits: SkipList,
        selectors: MemberSelectors,
        sites: list[Site],
    ) -> None:
        self.provenance, self.limits = provenance, limits
        self.selectors, self.sites = selectors, sites
        self.function, self.expressions = provenance.function, provenance.expressions
        self.syntax, self.scopes = provenance.syntax, provenance.scopes
        self.is_left_alone = provenance.shadows.helpers.is_left_alone(self.function)

    def visit_function(self, misread_subscripts: list[Node]) -> None:
        body = self.function.body
        assert body is not None
        self.visit(body)
        for node in misread_subscripts:
            is_inside = body.start_byte <= node.start_byte < body.end_byte
            if is_inside and self.scopes.function_at(node) is self.function:
                self._leave(node, UNPARSED)
        for part in self.function.node.named_children:
            if part.type == "field_initializer_list":  # The shadows are declared after it.
                for node in filter(is_indirect, descendants(part)):
                    self._leave(node, "it is in a constructor's list of initialisers")

    def visit(self, node: Node, use: Use = READ) -> None:
        kind = node.type
        if kind == "lambda_expression":  # Its body is a function of its own.
            self.visit(child(node, "captures"))
        if kind in UNEVALUATED or is_constant_context(node, self.syntax.specifiers(node)):
            return
        if kind == "ERROR":
            for _ in range(self.syntax.text(node).count("[")):
                self._leave(node, UNPARSED)
        elif cast := self.syntax.cast(node):
            self._visit_cast(node, cast, use)
        elif is_address_of(node):
            self.visit(child(node, "argument"), ADDRESS)
        elif kind in ("subscript_expression", "pointer_expression"):
            self._visit_element(node, use)
        elif kind == "field_expression":
            self._visit_member(node, use)
        elif kind == "call_expression" and node.id in self.scopes.calls:
            self._visit_call(self.scopes.calls[node.id])
        else:
            if kind == "gnu_asm_expression" and PTX_ADDRESS.search(self.syntax.text(node)):
                self._leave(node, "it is inline PTX")
            if kind == "new_expression" and node.child_by_field_name("placement"):
                self._leave(node, "it is a placement new")
            for index, each in enumerate(node.named_children):
                self.visit(each, self._use_of_child(node, index, use))

    def _use_of_child(self, node: Node, index: int, use: Use) -> Use:
        match node.type:
            case "parenthesized_expression":
                return use
            case "conditional_expression" if index > 0:
                return Use(use.access)
            case "assignment_expression" | "update_expression" if index == 0:
                return WRITE
            case "gnu_asm_output_operand":
                return WRITE
            case "lambda_capture_initializer" if node.children[0].type == "&":
                return UNKNOWN
            case "init_declarator" if node.named_children[0].type == "reference_declarator":
                return UNKNOWN
        return READ

    def _visit_element(self, node: Node, use: Use) -> None:
        """x[i]  ->  at<Site>(x, bounds_of_x, "x", site)[i], and the same for *x"""
        base = child(node, "argument")
        for index in node.named_children[1:]:
            self.visit(index)
        if use == ADDRESS or (self.expressions.rank(node) > 0 and not use.is_subscripted):
            self.visit(base, ADDRESS if self.expressions.rank(base) > 0 else READ)
            return
        if self._is_written_backwards(node):
            self._leave(node, "it is written as index[pointer]")
        holds_pointers = self.expressions.kind(base) == Kind.POINTER
        self.visit(base, READ if holds_pointers else Use(use.access, is_subscripted=True))
        self._check_operand(node, base, use)

    def _is_written_backwards(self, element: Node) -> bool:
        base, *lists = element.named_children
        indices = [index for each in lists for index in each.named_children]
        is_number = self.expressions.kind(base) == Kind.NUMBER
        return is_number and any(map(self.expressions.is_address, indices))

    def _visit_member(self, node: Node, use: Use) -> None:
        """p->m  ->  at<Site>(p, bounds_of_p, "p", site)->m"""
        owner, name = child(node, "argument"), self.syntax.name(node)
        is_array = Kind.ARRAY in self.expressions.member_kinds(node)
        if is_array and not use.is_subscripted:
            use = ADDRESS  # An array's name is its address.
        elif use != ADDRESS:
            is_plain = child(node, "field").type == "field_identifier" and name.isascii()
            use = Use(use.access, member=name * is_plain)
        if operator(node) != "->" or use == ADDRESS:
            self.visit(owner, use if operator(node) == "." else READ)
        else:
            self.visit(owner)
            self._check_operand(node, owner, use)

    def _check_operand(self, node: Node, operand: Node, use: Use) -> None:
        variable = self.scopes.variable(operand)
        is_number = self.expressions.kind(operand) == Kind.NUMBER
        if bare(operand).type == "this" or (
            is_number and bare(operand).type != "qualified_identifier"
        ):
            return
        if variable is not None and "constexpr" in variable.specifiers and variable.owner is None:
            self._leave(node, "the array is a constant of the host's")
        elif not self._must_leave(node):
            known = self._bounds_or_table(bare(operand))
            name = literal(self._name_of(operand))
            before = f" {RUN}at<{len(self.sites)}, {self._what_follows(use)}>("
            if self.provenance.holds_dynamic_shared(operand):
                before += "+"  # Calls the conversion operator.
            self._wrap(node, operand, known, before, f", {known.text}, {name}, ", use.access)

    def _what_follows(self, use: Use) -> str:
        if use.member:
            return self.selectors.for_member(use.member)
        return f"{RUN}then_subscript" if use.is_subscripted else "void"

    def _bounds_or_table(self, operand: Node) -> Bounds:
        """An array knows its own bounds, and a loaded pointer's are looked up from its value."""
        provenance, expressions = self.provenance, self.expressions
        if operand.type not in ("field_expression", "subscript_expression"):
            return provenance.of(operand)
        table = provenance.shadows.table(self.function)
        if operand.type == "field_expression" and expressions.rank(operand) > 0:
            owner = provenance.of_owner(operand)
            return Bounds(f"{RUN}owner_bounds{{{owner.text}}}", owner.origins)
        if operand.type == "field_expression":
            return Bounds(table, provenance.origins_of_member(operand))
        outer = child(operand, "argument")
        is_loaded = expressions.may_hold_pointers(outer) and expressions.rank(operand) == 0
        return Bounds(table, (FROM_MEMORY,) if is_loaded else self.sites[-1].origins)

    def _name_of(self, operand: Node) -> str:
        return self.syntax.shown(operand)[:120]

    def _visit_cast(self, node: Node, cast: Cast, use: Use) -> None:
        """(V&)x[i]  ->  (V&)seen_as<Site, V&>(x[i], bounds_of_x, site)"""
        if not cast.keyword and cast.operand.type == "assignment_expression":
            # The parser reads `(V&)x[i] = v` as a cast of the assignment.
            self.visit(child(cast.operand, "right"))
            cast, use = cast._replace(operand=child(cast.operand, "left")), WRITE
        words, operand = self.syntax.words(cast.type), bare(cast.operand)
        is_reference = words[-1:] == ["&"] and cast.keyword in ("", "reinterpret_cast")
        if "&" in words and (use == ADDRESS or "[" in words):
            self.visit(cast.operand, ADDRESS)
        elif not (is_reference and is_element(operand)):
            self.visit(cast.operand, Use(use.access) if "&" in words else READ)
        else:
            self.visit(cast.operand, ADDRESS)
            if not self._must_leave(node):
                known = self.provenance.of_address(operand)
                before = f" {RUN}seen_as<{len(self.sites)}, {self.provenance.copy(cast.type)}>("
                self._wrap(node, cast.operand, known, before, f", {known.text}, ", use.access)

    def _visit_call(self, call: Call) -> None:
        callee = bare(child(call.node, "function"))
        self.visit(callee, UNKNOWN)
        touched = touched_by_call(call, self.expressions)
        for position, argument in enumerate(call.arguments):
            if position not in touched:
                self.visit(argument, self._use_of_argument(call, position))
        for position, each in touched.items():
            self._visit_touched(call, call.arguments[position], each)
        if not (touched or call.candidates or NO_ACCESS.fullmatch(call.name)):
            for argument in filter(self._points_out_of_the_thread, call.arguments):
                self._leave(argument, f"it is handed to `{call.name}`, which is not instrumented")

    def _use_of_argument(self, call: Call, position: int) -> Use:
        taken = [each.parameters[position : position + 1] for each in call.candidates]
        by_value = all(parameters and not parameters[0].is_reference for parameters in taken)
        return READ if by_value and (taken or call.name.startswith("__")) else UNKNOWN

    def _points_out_of_the_thread(self, argument: Node) -> bool:
        node = bare(argument)
        is_of_variable = (
            is_address_of(node) and self.scopes.variable(child(node, "argument")) is not None
        )
        return self.expressions.kind(node) == Kind.POINTER and not is_of_variable

    def _visit_touched(self, call: Call, pointer: Node, touched: Touched) -> None:
        """atomicAdd(p + i, v)  ->  atomicAdd(pointee<Site>(p + i, bounds_of_p, 0, site), v)"""
        node = bare(pointer)
        if touched.fragment is not None:
            tile = f"({RUN}plain<decltype({{{touched.fragment}}})>*)0"
            touched = touched._replace(size=f"{RUN}tile_reach({tile}, {touched.size})")
        if not (touched.size or touched.subscript) and is_address_of(node):
            self.visit(child(node, "argument"), Use(touched.access))
            return
        self.visit(pointer)
        used = [
            call.arguments[int(n)]
            for n in re.findall(r"\{(\d)\}", touched.size + touched.subscript)
        ]
        if not all(map(self.expressions.is_repeatable, used)):
            self._leave(pointer, "working out its size again could have side effects")
        elif not self._must_leave(pointer):
            known = self.provenance.of(pointer)
            before, middle = f" {RUN}pointee<{len(self.sites)}>(", f", {known.text}, "
            if touched.size:
                before = f" {RUN}range<{len(self.sites)}, {str(touched.counts_elements).lower()}>("
            amount = touched.size or touched.subscript or "0"
            middle += amount.format(*map(self.provenance.copy, call.arguments)) + ", "
            self._wrap(pointer, pointer, known, before, middle, touched.access)

    def _must_leave(self, node: Node) -> bool:
        reason = self.limits.reason_for(*statement_around(node).byte_range)
        if self.function.is_constexpr:
            reason = "the function is constexpr"
        elif self.is_left_alone:
            reason = DID_NOT_COMPILE
        if reason:
            self._leave(node, reason)
        return bool(reason)

    def _leave(self, node: Node, reason: str) -> None:
        self.sites.append(Site(node, self.function, (reason,), is_ported=False))

    def _wrap(
        self, node: Node, operand: Node, known: Bounds, before: str, middle: str, access: str
    ) -> None:
        where = code_location(self.syntax.source, self.function, node.start_byte)
        site = f"{{{where}, ::faultline::access_kind::{access}}}"
        self.provenance.edits.wrap(*operand.byte_range, before, f"{middle}{site})")
        self.sites.append(Site(node, self.function, known.origins, is_ported=True))
