"""Says whether a declaration could get one of Faultline's types, whatever values it is given."""

from __future__ import annotations

from tree_sitter import Node

from faultline_cuda.frontend.library_calls import is_known_library_function
from faultline_cuda.frontend.symbols import Function, Kind, Variable
from faultline_cuda.frontend.syntax import around, child, is_inside
from faultline_cuda.port.declarators import declarator_of, pointer_alias, read_declarator
from faultline_cuda.port.host_code import HostCode
from faultline_cuda.port.pointers import Holder, Pointers

ASKS_FOR_THE_TYPE = ("decltype", "sizeof_expression", "alignof_expression")


class Eligibility:
    def __init__(self, pointers: Pointers, host: HostCode) -> None:
        self.host, self.changes = host, pointers.changes
        self.program, self.syntax = pointers.scopes.program, pointers.syntax

    def can_be_ptr(self, holder: Holder, uses: list[Node]) -> bool:
        function = holder if isinstance(holder, Function) else holder.owner
        if function is not None:
            is_in_signature = isinstance(holder, Function) or holder.position is not None
            if function.is_constexpr or (is_in_signature and self._keeps_signature(function)):
                return False
            if function.class_name in self.program.dynamic_shared_classes:
                return False  # Each use of such a class becomes fl::dynamic_shared instead.
        if isinstance(holder, Function):
            declarator = holder.node.child_by_field_name("declarator")
            found = read_declarator(self.syntax, declarator, True) if declarator else None
            return bool(found and found.stars and self._can_edit_type(holder.node))
        if not holder.is_followed or any(map(_asks_for_its_type, uses)):
            return False
        if holder.is_reference and holder.kind != Kind.POINTER:
            return False
        if holder.owner is None and not self.host.can_port_member(holder):
            return False
        return self._is_generic(holder) or self._is_declared_plainly(holder)

    def can_be_array(self, variable: Variable) -> bool:
        found = declarator_of(self.syntax, variable) if variable.kind == Kind.ARRAY else None
        if found is None or None in found.extents or variable.specifiers & {"constexpr", "extern"}:
            return False
        is_text = variable.initialiser is not None and variable.initialiser.type == "string_literal"
        is_constant = variable.owner is not None and variable.owner.is_constexpr
        return not (is_text or is_constant) and self._can_edit_type(variable.declaration)

    def _keeps_signature(self, function: Function) -> bool:
        if function.is_kernel:
            return bool(self.host.why_kernel_stays_raw(function))
        is_operator_or_constructor = function.name in ("", function.class_name)
        is_cuda_function = is_known_library_function(function.name)
        is_special = function.is_variadic or "virtual" in function.specifiers
        if is_operator_or_constructor or is_cuda_function or is_special:
            return True
        return self.host.has_unseen_callers(function)

    def _is_generic(self, variable: Variable) -> bool:
        """Whether its type is deduced from its value, so that its declaration needs no edit."""
        owner, is_parameter = variable.owner, variable.position is not None
        if variable.kind != Kind.UNKNOWN or owner is None or (owner.is_kernel and is_parameter):
            return False
        if "auto" in variable.specifiers:
            return "decltype" not in variable.specifiers
        template = owner.node.parent
        if not is_parameter or template is None or template.type != "template_declaration":
            return False
        type_parameters = set(self.syntax.words(child(template, "parameters"))) - {"int"}
        return variable.specifiers - {"const"} <= type_parameters

    def _is_declared_plainly(self, variable: Variable) -> bool:
        found, declaration = declarator_of(self.syntax, variable), variable.declaration
        if found is None or declaration is None or not self._can_edit_type(declaration):
            return False
        if variable.is_dynamic_shared:
            is_alone = len(declaration.children_by_field_name("declarator")) == 1
            return is_alone and variable.owner is not None
        if variable.specifiers & {"static", "constexpr", "extern"} or variable.kind != Kind.POINTER:
            return False
        if found.stars or found.extents:
            return len(found.extents) <= 1
        return pointer_alias(self.syntax, declaration) is not None

    def _can_edit_type(self, declaration: Node | None) -> bool:
        found = declaration.child_by_field_name("type") if declaration else None
        return found is not None and self.changes.can_edit(found.byte_range)


def _asks_for_its_type(use: Node) -> bool:
    _, parent = around(use)
    is_in_a_sum = parent.type == "binary_expression" and is_inside(parent, "decltype")
    return is_in_a_sum or parent.type in ASKS_FOR_THE_TYPE
