"""Gives a pointer variable a shadow, which holds its bounds, once some access needs them."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field

from tree_sitter import Node

from faultline_cuda.frontend.edits import Edits
from faultline_cuda.frontend.scopes import Call
from faultline_cuda.frontend.skip_list import SkipList
from faultline_cuda.frontend.source import literal
from faultline_cuda.frontend.symbols import Function, Variable
from faultline_cuda.frontend.syntax import operator
from faultline_cuda.run.pointer_tracking.frames import Frames
from faultline_cuda.run.pointer_tracking.functors import FUNCTOR_PARAMETER
from faultline_cuda.run.pointer_tracking.helpers import Helpers, Overloads
from faultline_cuda.run.pointer_tracking.twins import TABLE_PARAMETER
from faultline_cuda.run.rules.generated_code import RUN

NO_TABLE = f"(const {RUN}launch_table*)nullptr"
SHARED_BETWEEN_CALLS = frozenset({"static", "extern", "__shared__", "constexpr", "decltype"})


@dataclass
class Demand:
    """What a group of overloads needs of its callers."""

    parameters: list[Variable] = field(default_factory=list)  # Of any of the overloads.
    table: bool = False
    result: bool = False

    def index_of(self, parameter: Variable) -> int:
        """In the call's bounds. The first to ask for a position gets it an entry."""
        keys = [(each.position, each.is_referent) for each in self.parameters]
        key = parameter.position, parameter.is_referent
        if key not in keys:
            self.parameters.append(parameter)
        return [*keys, key].index(key)


class Shadows:
    """Hands out names. tracking.py then writes the code that keeps each up to date."""

    def __init__(
        self,
        frames: Frames,
        helpers: Helpers,
        limits: SkipList,
        twins: frozenset[str],
        functors: set[int],
    ) -> None:
        self.frames, self.helpers, self._limits, self._twins = frames, helpers, limits, twins
        self._functors = functors
        self.names: dict[Variable, str] = {}
        self.demands: defaultdict[Overloads, Demand] = defaultdict(Demand)
        self.results: dict[Call, str] = {}
        self._call_parameters: dict[Function, str] = {}
        self._tables: dict[Function, str] = {}

    def is_twin(self, function: Function) -> bool:
        return function.is_kernel and function.name in self._twins

    def is_functor(self, function: Function) -> bool:
        parameters = function.parameter_list
        return parameters is not None and parameters.start_byte in self._functors

    def call_parameter(self, function: Function) -> str:
        if function not in self._call_parameters:
            self._call_parameters[function] = self.frames.new_name("call")
        return self._call_parameters[function]

    def table_owner(self, function: Function) -> Function:
        while function.enclosing is not None and self.frames.sees_enclosing(function):
            function = function.enclosing
        return function

    def table(self, user: Function) -> str:
        """The launch's table of bounds, as `user` can name it."""
        owner = self.table_owner(user)
        if owner not in self._tables:
            value = self._table_given_to(owner)
            if value == NO_TABLE:
                return value
            self._tables[owner] = self.frames.new_name("table")
            self.frames.declare(owner, f"const auto* const {self._tables[owner]} = {value};")
        self.frames.capture(user, owner, self._tables[owner])
        return self._tables[owner]

    def _table_given_to(self, function: Function) -> str:
        if self.is_twin(function):
            return f"&{TABLE_PARAMETER}"
        if self.is_functor(function):
            return f"{FUNCTOR_PARAMETER}.table"
        group = self.helpers.of_function(function)
        if group is None:
            return NO_TABLE
        self.demands[group].table = True
        return f"{self.call_parameter(function)}.table"

    def _is_skipped(self, node: Node) -> bool:
        return self._limits.has_statement(node.start_byte, node.end_byte)

    def of(self, variable: Variable, user: Function) -> str | None:
        """None where a shadow could go stale, or `user` could not see it."""
        owner = variable.owner
        if owner is None or not variable.is_followed or variable.specifiers & SHARED_BETWEEN_CALLS:
            return None
        values = [each for each in variable.assignments if operator(each) == "="]
        if any(map(self._is_skipped, [*values, *filter(None, [variable.initialiser])])):
            return None
        if not self.frames.can_see(user, owner):
            return None
        if variable not in self.names:
            value = self._first_value(variable, owner)
            self.names[variable] = self.frames.new_name("bounds")
            self.frames.declare(owner, f"{RUN}bounds {self.names[variable]} = {value};")
        self.frames.capture(user, owner, self.names[variable], variable.name)
        return self.names[variable]

    def _first_value(self, variable: Variable, owner: Function) -> str:
        position, named = variable.position, f"{variable.name}, {literal(variable.name)}"
        if position is None:
            return "{}"
        if self.is_twin(owner):
            return f"{RUN}kernel_parameter({named}, {self.table(owner)}, {position})"
        group = self.helpers.of_function(owner)
        if group is None:
            return "{}" if variable.is_referent else f"{RUN}own({named}, {self.table(owner)})"
        return f"{self.call_parameter(owner)}.of[{self.demands[group].index_of(variable)}]"

    def result_of(self, call: Call, group: Overloads) -> str:
        """A variable that has the bounds of the call's result, once it has returned."""
        if call not in self.results:
            self.results[call] = self.frames.new_name("result")
            self.frames.declare(call.caller, f"{RUN}bounds {self.results[call]};")
            self.demands[group].result = True
        return self.results[call]

    def write_signatures(self, edits: Edits) -> None:
        """void f(float* p)  ->  void f(float* p, call_bounds<1> call = {})"""
        for group in self.demands:
            prototypes = []
            for function in group.functions:
                assert function.parameter_list is not None
                shape = [(each.kind, each.specifiers) for each in function.parameters]
                is_first = not function.is_redeclaration and shape not in prototypes
                if function.body is None:
                    prototypes.append(shape)
                start, end = function.parameter_list.start_byte, function.parameter_list.end_byte
                for void in function.parameter_list.named_children[len(function.parameters) :]:
                    edits.replace(void.start_byte, void.end_byte, "")
                text = f"{self.call_type(group)} {self.call_parameter(function)}"
                text = ", " * bool(function.parameters) + text + " = {}" * is_first
                edits.wrap(start, end - 1, "", text)

    def call_type(self, group: Overloads) -> str:
        return f"{RUN}call_bounds<{max(len(self.demands[group].parameters), 1)}>"
