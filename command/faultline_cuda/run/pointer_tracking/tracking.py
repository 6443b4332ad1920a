"""Writes the code that carries bounds through assignments, calls and returns."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator

from tree_sitter import Node

from faultline_cuda.frontend.edits import Edits
from faultline_cuda.frontend.expressions import Expressions
from faultline_cuda.frontend.scopes import Call
from faultline_cuda.frontend.symbols import Function, Kind, Variable
from faultline_cuda.frontend.syntax import child, descendants, operator
from faultline_cuda.run.pointer_tracking.helpers import Overloads
from faultline_cuda.run.pointer_tracking.provenance import Bounds, Origin, Provenance, null, unknown
from faultline_cuda.run.pointer_tracking.shadows import NO_TABLE, Shadows
from faultline_cuda.run.rules.generated_code import RUN


class Tracking:
    def __init__(
        self,
        expressions: Expressions,
        shadows: Shadows,
        edits: Edits,
        provenance: Callable[[Function], Provenance],
    ) -> None:
        self.expressions, self.shadows, self.edits = expressions, shadows, edits
        self.scopes, self.provenance = expressions.scopes, provenance
        # Where each variable's and each result's bounds come from, and in which function.
        self.flows: defaultdict[Origin, list[tuple[Function, Bounds]]] = defaultdict(list)
        self.arguments: dict[tuple[Call, int], Bounds] = {}
        self.functor_calls: list[Call] = []
        self._tables: dict[Call, str] = {}
        self._done: set[Variable | Overloads] = set()

    def write(self) -> None:
        """Each value may need the shadows of others, so this goes on until none is new."""
        self._offer_tables()
        progress = None
        while progress != (progress := (len(self._done), len(self.arguments), len(self._tables))):
            for variable in [each for each in self.shadows.names if each not in self._done]:
                self._done.add(variable)
                self._track(variable)
            for group, demand in list(self.shadows.demands.items()):
                if demand.result and group not in self._done:
                    self._done.add(group)
                    self._track_returns(group)
                for call in group.calls:
                    self._gather_arguments(call, group)
        for group in self.shadows.demands:
            for call in group.calls:
                self._pass_bounds(call, group)
        self.shadows.write_signatures(self.edits)
        self.shadows.frames.write(self.edits)

    def _offer_tables(self) -> None:
        """f(i)  ->  with_table(f, table)(i), where f is a parameter"""
        functors = filter(self.shadows.is_functor, self.scopes.functions)
        counts = {len(functor.parameters) for functor in functors}
        for call in self.scopes.calls.values():
            callee = child(call.node, "function")
            variable = self.scopes.variable(callee)
            is_parameter = variable is not None and variable.position is not None
            is_typed = not any(
                each.type == "initializer_list" or self.expressions.is_null(each)
                for each in call.arguments
            )
            is_left = self.shadows.helpers.is_left_alone(call.caller)
            if is_parameter and is_typed and len(call.arguments) in counts and not is_left:
                self.functor_calls.append(call)
                self._wrap(callee, f" {RUN}with_table(", f", {self.shadows.table(call.caller)})")

    def _track(self, variable: Variable) -> None:
        """p = e  ->  p = track(bounds_of_p, bounds_of_e, e)"""
        assigned = [each for each in variable.assignments if operator(each) == "="]
        if variable.initialiser is not None:
            self._track_value(variable, variable.initialiser, variable.initialiser)
        for assignment in assigned:
            self._track_value(variable, assignment, child(assignment, "right"))

    def _track_value(self, variable: Variable, whole: Node, value: Node) -> None:
        function = self.scopes.function_at(value)
        shadow = self.shadows.of(variable, function)
        found = self.provenance(function).of_value_for(variable, value)
        if shadow is None or found.text == shadow:
            return
        self.flows[variable].append((function, found))
        is_declaration = whole == value
        if is_declaration and self.expressions.is_null(value):
            # NULL converts to a pointer only where it stands alone.
            typed = f"({RUN}plain<decltype({variable.name})>)"
            typed = "" if "auto" in variable.specifiers else typed
            self._wrap(value, f"((void)({shadow} = {found.text}), {typed}", ")")
        elif self.expressions.is_null(value) or value.type == "initializer_list":
            self._wrap(whole, f"((void)({shadow} = {found.text}), ", ")")
        elif is_declaration and not found.is_result:
            # A comma keeps a class's value from being moved, and its temporary alive.
            self._wrap(value, f"((void)({shadow} = {found.text}), ", ")")
        elif not (is_declaration and variable.is_reference):
            self._wrap(value, f" {RUN}track({shadow}, {found.text}, ", ")")

    def _wrap(self, node: Node, before: str, after: str) -> None:
        self.edits.wrap(node.start_byte, node.end_byte, before, after)

    def _returned_values(self, function: Function) -> Iterator[Node]:
        for node in descendants(function.body) if function.body else ():
            if node.type == "return_statement" and self.scopes.function_at(node) is function:
                yield from node.named_children

    def _track_returns(self, group: Overloads) -> None:
        """return e  ->  return returned(call, bounds_of_e, e)"""
        for function in group.functions:
            values = list(self._returned_values(function))
            is_deduced = function.is_lambda or "auto" in function.specifiers
            is_deduced &= not function.returns_reference
            kinds = set(map(self.expressions.kind, values))
            if not (function.returns_pointer or (is_deduced and Kind.POINTER in kinds)):
                self.flows[group] += [(function, unknown())] * bool(values)
                continue
            call = self.shadows.call_parameter(function)
            for value in values:
                if value.type != "initializer_list" and not self.expressions.is_null(value):
                    found = self.provenance(function).of(value)
                    self.flows[group].append((function, found))
                    self._wrap(value, f" {RUN}returned({call}, {found.text}, ", ")")

    def _gather_arguments(self, call: Call, group: Overloads) -> None:
        demand = self.shadows.demands[group]
        if demand.table and call not in self._tables:
            self._tables[call] = self.shadows.table(call.caller)
        for index, parameter in enumerate(list(demand.parameters)):
            if (call, index) not in self.arguments and parameter.position is not None:
                found = null(parameter.name)  # The only literal default that a pointer can have.
                if parameter.position < len(call.arguments):
                    argument = call.arguments[parameter.position]
                    found = self.provenance(call.caller).of_value_for(parameter, argument)
                self.arguments[call, index] = unknown() if found.is_result else found

    def _pass_bounds(self, call: Call, group: Overloads) -> None:
        """f(p + 1)  ->  f(p + 1, call_bounds<1>{table, &result, {bounds_of_p}})"""
        count = len(self.shadows.demands[group].parameters)
        each = ", ".join(self.arguments[call, index].text for index in range(count))
        result = f"&{self.shadows.results[call]}" if call in self.shadows.results else "nullptr"
        table = self._tables.get(call, NO_TABLE)
        text = f"{self.shadows.call_type(group)}{{{table}, {result}, {{{each}}}}}"
        added = ", ".join([*(call.omitted_arguments() or ()), text])
        self.edits.insert(call.node.end_byte - 1, ", " * bool(call.arguments) + added)
