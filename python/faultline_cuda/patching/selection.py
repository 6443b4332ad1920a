"""Chooses the declarations that get Faultline's types: each pointer that only ever holds one with
bounds, and each array that is indexed."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator

from tree_sitter import Node

from faultline_cuda.patching.declarators import declarator_of, pointer_alias, read_declarator
from faultline_cuda.patching.host_code import HostCode
from faultline_cuda.patching.pointers import Holder, Pointers, Root
from faultline_cuda.porting.functions import Function, function_declared_by
from faultline_cuda.porting.library_calls import is_known_library_function
from faultline_cuda.porting.syntax import (
    around,
    child,
    is_inside,
    operator,
)
from faultline_cuda.porting.variables import Kind, Variable

MEMBER_ASSIGNMENTS = '(assignment_expression left: (field_expression) operator: "=") @found'
ASKS_FOR_THE_TYPE = ("decltype", "sizeof_expression", "alignof_expression")


class Selection:
    def __init__(self, pointers: Pointers, host: HostCode, left_raw: set[Holder]) -> None:
        self.pointers, self.host, self.left_raw = pointers, host, left_raw
        self.scopes, self.syntax = pointers.scopes, pointers.syntax
        self.functions = [*self.scopes.functions, *self._declarations_without_bodies()]
        self.uses: defaultdict[Variable, list[Node]] = defaultdict(list)
        for node in self.syntax.query("(identifier) @found"):
            variable = self.scopes.variable(node)
            if variable is not None and not _is_being_declared(node):
                self.uses[variable].append(node)
        self._values: defaultdict[Holder, list[Node]] = defaultdict(list)
        self._alike: list[list[Holder]] = []  # Each group is ported whole, or not at all.
        self._gather_values()
        self._group_alike()
        self.ported = self._choose_pointers()
        self.gain_const = self._find_those_that_gain_const()
        self.arrays = set(filter(self._should_be_array, self.scopes.locals))
        self.chosen: set[Holder] = self.ported | self.arrays

    def _declarations_without_bodies(self) -> Iterator[Function]:
        program = self.scopes.program
        yield from (function for function in program.functions if function.body is None)
        for node in self.syntax.query("(template_instantiation) @found"):
            function = function_declared_by(self.syntax, node)
            if function is not None and function.name in program.by_name:
                function.read_parameters(self.syntax, program.aliases)
                yield function

    def has_bounds(self, roots: list[Root] | None) -> bool:
        """Whether an expression with these roots can be an fl::ptr, and is worth making one."""
        if roots is None or all(root.is_trivial for root in roots):
            return False
        return all(root.holder is None or root.holder in self.ported for root in roots)

    def must_match_another(self, holder: Holder) -> bool:
        return any(holder in group and len(set(group)) > 1 for group in self._alike)

    def _gather_values(self) -> None:
        for variable in {*self.scopes.locals, *self.uses}:
            assigned = [child(a, "right") for a in variable.assignments if operator(a) == "="]
            self._values[variable] += [*filter(None, [variable.initialiser]), *assigned]
        for node in self.syntax.query(MEMBER_ASSIGNMENTS):
            if self.host.is_device_code(node.start_byte):
                for member in self.pointers.variables(child(node, "left")):
                    self._values[member].append(child(node, "right"))
        for node in self.syntax.query("(return_statement (_) @found)"):
            if self.host.is_device_code(node.start_byte):
                self._values[self.scopes.function_at(node)].append(node)
        for call in self.scopes.calls.values():
            for position, argument in enumerate(call.arguments):
                is_number = self.pointers.expressions.kind(argument) == Kind.NUMBER
                for parameter in self.parameters_at(call.candidates, position):
                    if not (is_number and parameter.kind == Kind.POINTER):  # Another overload's.
                        self._values[parameter].append(argument)

    def _group_alike(self) -> None:
        for call in self.scopes.calls.values():
            self._alike.append(list(call.candidates))
            for position, argument in enumerate(call.arguments):
                taken = self.parameters_at(call.candidates, position)
                is_referred_to = any(p.is_reference and p.kind == Kind.POINTER for p in taken)
                self._alike.append([*taken, *self.pointers.variables(argument) * is_referred_to])
        signatures = defaultdict(list)
        for function in self.functions:
            signatures[function.name or id(function), len(function.parameters)].append(function)
        for (_, count), functions in signatures.items():
            self._alike.append(list(functions))
            self._alike += [list(self.parameters_at(functions, n)) for n in range(count)]
        for members in self.scopes.program.members.values():
            self._alike.append([member for member in members if member.kind == Kind.POINTER])
        # One block declares a name twice only in the branches of an #if.
        by_name: defaultdict[object, list[Holder]] = defaultdict(list)
        for local in self.scopes.locals:
            by_name[local.declaration and local.declaration.parent, local.name].append(local)
        self._alike += by_name.values()
        # A macro that launches several kernels has one argument, bound or not, for them all.
        by_argument: defaultdict[object, list[Holder]] = defaultdict(list)
        project = self.pointers.changes.project
        for span, parameters in self.host.launch_arguments():
            first = project.tokens[project.indices(*self.host.tokens.positions(span))[0]]
            by_argument[first.lexeme or span] += parameters
        self._alike += by_argument.values()

    @staticmethod
    def parameters_at(functions: Iterable[Function], position: int) -> list[Variable]:
        """Those that could take a pointer. The last of a variadic function takes all the rest."""
        found = (f.parameters[position : position + 1] or f.parameters[-1:] for f in functions)
        return [each for taken in found for each in taken if each.kind != Kind.NUMBER]

    def _choose_pointers(self) -> set[Holder]:
        members = [each for named in self.scopes.program.members.values() for each in named]
        parameters = [each for function in self.functions for each in function.parameters]
        holders: list[Holder] = [*self.scopes.locals, *parameters, *members, *self.functions]
        ported = {each for each in holders if each not in self.left_raw and self._can_port(each)}
        while (kept := self._with_bounds(self._consistent(ported))) != ported:
            ported = kept
        return ported

    def _consistent(self, ported: set[Holder]) -> set[Holder]:
        """Without those that are given a raw pointer, or must agree with one that stays raw."""

        def is_checked(value: Node) -> bool:
            roots = self.pointers.roots(value)
            return roots is not None and all(r.holder is None or r.holder in ported for r in roots)

        kept = {each for each in ported if all(map(is_checked, self._values[each]))}
        for group in self._alike:
            if not all(each in kept or self.pointers.is_checked_already(each) for each in group):
                kept -= set(group)
        return kept

    def _with_bounds(self, ported: set[Holder]) -> set[Holder]:
        """Those that bounds can reach, from a binding or an array."""
        reached = set(filter(self._starts_with_bounds, ported))
        while True:
            found = {
                holder
                for holder in ported - reached
                for root in self._roots_of_values(holder)
                if root.holder in reached or (root.holder is None and not root.is_trivial)
            }
            found |= {
                each for group in self._alike if reached.intersection(group) for each in group
            }
            if not (found := (found & ported) - reached):
                return reached
            reached |= found

    def _roots_of_values(self, holder: Holder) -> list[Root]:
        return [root for value in self._values[holder] for root in self.pointers.roots(value) or ()]

    def arrays_behind(self, roots: Iterable[Root]) -> set[Variable]:
        """Those that a pointer with these roots may point into."""
        pending, seen = list(roots), set[Root]()
        while pending:
            root = pending.pop()
            if root not in seen and root.holder is not None:
                pending += self._roots_of_values(root.holder)
            seen.add(root)
        return {root.array for root in seen if root.array is not None}

    def _starts_with_bounds(self, holder: Holder) -> bool:
        if isinstance(holder, Function):
            return False
        if holder.owner is None:
            return self.host.fills_member(holder)
        is_argument = holder.position is not None and holder.owner.is_kernel
        return holder.is_dynamic_shared or (is_argument and holder.kind == Kind.POINTER)

    def _find_those_that_gain_const(self) -> set[Holder]:
        """fl::cast keeps const, where the cast that it replaces may have dropped it."""
        gained: set[Holder] = set()
        while found := {
            holder
            for holder in self.ported - gained
            for root in self._roots_of_values(holder)
            if root.holder in gained
            or (root.is_const and (root.is_cast or "auto" in holder.specifiers))
        }:
            gained |= found
        return gained

    def _can_port(self, holder: Holder) -> bool:
        function = holder if isinstance(holder, Function) else holder.owner
        is_in_signature = isinstance(holder, Function) or holder.position is not None
        if function is not None and "constexpr" in function.outermost.specifiers:
            return False
        if function and function.class_name in self.scopes.program.dynamic_shared_classes:
            return False  # Its uses are replaced.
        if function is not None and is_in_signature and not self._can_change_signature(function):
            return False
        if isinstance(holder, Function):
            declarator = holder.node.child_by_field_name("declarator")
            found = read_declarator(self.syntax, declarator, True) if declarator else None
            return bool(found and found.stars and self._can_edit_type(holder.node))
        if not holder.is_followed or any(map(_asks_for_its_type, self.uses[holder])):
            return False
        if holder.is_reference and holder.kind != Kind.POINTER:
            return False
        if holder.owner is None and not self.host.can_port_member(holder):
            return False
        return self._is_generic(holder) or self._is_declared_plainly(holder)

    def _can_change_signature(self, function: Function) -> bool:
        if function.is_kernel:
            return not self.host.why_kernel_stays_raw(function)
        is_constructor = function.name == function.class_name
        is_cudas = is_known_library_function(function.name)
        is_special = not function.name or is_constructor or is_cudas or function.is_variadic
        return not (
            is_special or "virtual" in function.specifiers or self.host.has_unseen_callers(function)
        )

    def _is_generic(self, variable: Variable) -> bool:
        """Whether it takes the type of its value, and so needs no edit."""
        if (
            variable.kind != Kind.UNKNOWN
            or variable.owner is None
            or (variable.owner.is_kernel and variable.position is not None)
        ):
            return False
        template = variable.owner.node.parent
        is_template = template is not None and template.type == "template_declaration"
        names = (
            set(self.syntax.words(child(template, "parameters")))
            if template and is_template
            else set()
        )
        is_deduced = variable.position is not None and variable.specifiers - {"const"} <= names - {
            "int"
        }
        return is_deduced or (
            "auto" in variable.specifiers and "decltype" not in variable.specifiers
        )

    def _is_declared_plainly(self, variable: Variable) -> bool:
        found = declarator_of(self.syntax, variable)
        if found is None or not self._can_edit_type(variable.declaration):
            return False
        if variable.is_dynamic_shared:
            assert variable.declaration is not None
            is_alone = len(variable.declaration.children_by_field_name("declarator")) == 1
            return is_alone and variable.owner is not None
        if variable.specifiers & {"static", "constexpr", "extern"} or variable.kind != Kind.POINTER:
            return False
        if found.stars or found.extents or variable.declaration is None:
            return len(found.extents) <= 1
        return pointer_alias(self.syntax, variable.declaration) is not None

    def _can_edit_type(self, declaration: Node | None) -> bool:
        found = declaration.child_by_field_name("type") if declaration else None
        return found is not None and self.pointers.changes.can_edit(found.byte_range)

    def _should_be_array(self, variable: Variable) -> bool:
        found = declarator_of(self.syntax, variable) if variable.kind == Kind.ARRAY else None
        if found is None or None in found.extents or variable in self.left_raw:
            return False
        if self.must_match_another(variable):  # fl::view takes whichever of them is compiled.
            return False
        is_constant = (
            variable.owner is not None and "constexpr" in variable.owner.outermost.specifiers
        )
        is_text = variable.initialiser is not None and variable.initialiser.type == "string_literal"
        if is_constant or is_text or variable.specifiers & {"constexpr", "extern"}:
            return False
        return self._can_edit_type(variable.declaration)

    def is_indexed_by_numbers(self, element: Node) -> bool:
        """As `v[3]` is, unless the array is plainly too short."""
        whole, subscripts = self.pointers.array_of(element)
        extents = self.pointers.extents(self.pointers.variables(whole)[0])
        for subscript, extent in zip(subscripts, extents, strict=False):
            index = self.syntax.text(child(subscript, "indices")).strip("[]() ")
            length = self.syntax.text(extent) if extent else ""
            if not index.isdecimal() or (length.isdecimal() and int(index) >= int(length)):
                return False
        return len(subscripts) >= len(extents)


def _asks_for_its_type(use: Node) -> bool:
    _, parent = around(use)
    is_in_a_sum = parent.type == "binary_expression" and is_inside(parent, "decltype")
    return is_in_a_sum or parent.type in ASKS_FOR_THE_TYPE


def _is_being_declared(name: Node) -> bool:
    return name.parent is not None and name == name.parent.child_by_field_name("declarator")
