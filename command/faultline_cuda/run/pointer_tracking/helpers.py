"""Decides which device functions can take one more argument, with the bounds of the others."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field

from faultline_cuda.frontend.library_calls import is_known_library_function
from faultline_cuda.frontend.scopes import Call, Scopes
from faultline_cuda.frontend.skip_list import SkipList
from faultline_cuda.frontend.symbols import Function
from faultline_cuda.frontend.tokens import Tokens

# Under separate compilation, another file may call any other function by its old signature.
OWN_COPY_IN_EACH_FILE = frozenset({"static", "inline", "__inline__"})
FIXED_SIGNATURES = frozenset({"__global__", "constexpr", "virtual", "override", "final", "friend"})


@dataclass(eq=False)
class Overloads:
    """Functions that one call may mean. They all get the extra parameter, or none does."""

    functions: list[Function] = field(default_factory=list)
    calls: list[Call] = field(default_factory=list)  # Those that can pass bounds.
    has_other_calls: bool = False


class Helpers:
    def __init__(self, scopes: Scopes, tokens: Tokens, limits: SkipList, is_separate: bool) -> None:
        self._scopes, self._tokens, self._limits = scopes, tokens, limits
        self._is_separate = is_separate
        groups: defaultdict[object, Overloads] = defaultdict(Overloads)
        for function in [*scopes.program.functions, *scopes.lambdas.values()]:
            key = function if function.is_lambda else (function.name, len(function.parameters))
            groups[key].functions.append(function)
        self._of_function = {
            function: group
            for group in groups.values()
            if self._can_be_extended(group)
            for function in group.functions
        }
        self._of_call: dict[Call, Overloads] = {}
        for call in scopes.calls.values():
            self._file(call)

    def of_function(self, function: Function) -> Overloads | None:
        return self._of_function.get(function)

    def of_call(self, call: Call) -> Overloads | None:
        return self._of_call.get(call)

    def is_left_alone(self, function: Function) -> bool:
        """A constexpr function may run in the compiler, where no check can."""
        outermost = function.outermost
        span = outermost.node.start_byte, outermost.node.end_byte
        return outermost.is_constexpr or self._limits.has_function(*span)

    def _file(self, call: Call) -> None:
        groups = {self.of_function(function) for function in call.candidates}
        is_complete = call.omitted_arguments() is not None
        is_plain = not call.node.has_error and all(
            argument.type != "parameter_pack_expansion" for argument in call.arguments
        )
        is_left = self.is_left_alone(call.caller) or self._limits.has_statement(
            call.node.start_byte, call.node.end_byte
        )
        for group in filter(None, groups):
            if len(groups) == 1 and is_complete and is_plain and not is_left:
                group.calls.append(call)
                self._of_call[call] = group
            else:
                group.has_other_calls = True

    def _can_be_extended(self, group: Overloads) -> bool:
        first = group.functions[0]
        if first.is_lambda and "__device__" in first.specifiers:  # See functors.py.
            return False
        if not first.name or is_known_library_function(first.name):
            return False
        if first.name in self._scopes.program.class_names:  # A constructor.
            return False
        definitions = sum(function.body is not None for function in group.functions)
        return (
            definitions >= len(group.functions) - definitions
            and all(map(self._is_extensible, group.functions))
            and (first.is_lambda or not self._is_type_spelled_out(first.name))
        )

    def _is_type_spelled_out(self, name: str) -> bool:
        return self.is_address_taken(name) or self._is_instantiated(name)

    def _is_extensible(self, function: Function) -> bool:
        parameters = function.parameter_list
        if parameters is None or parameters.has_error or function.is_variadic:
            return False
        if self._limits.has_statement(function.node.start_byte, parameters.end_byte):
            return False
        parent = function.node.parent
        is_template = parent is not None and parent.type == "template_declaration"
        is_own = function.specifiers & OWN_COPY_IN_EACH_FILE or function.class_name or is_template
        return (
            not function.specifiers & FIXED_SIGNATURES
            and not self.is_left_alone(function)
            and bool(is_own or function.is_lambda or not self._is_separate)
        )

    def _is_called_at(self, at: int) -> bool:
        return self._tokens[self._tokens.after_template_arguments(at + 1)] == "("

    def is_address_taken(self, name: str) -> bool:
        """Where a variable or a class has the same name, only the compiler can tell."""
        program, tokens = self._scopes.program, self._tokens
        is_ambiguous = name in program.syntax.variable_names or name in program.class_names
        return any(
            not is_ambiguous or self._limits.has_statement(tokens.starts[at], tokens.ends[at])
            for at in tokens.find(name)
            if not self._is_called_at(at)
        )

    def _is_instantiated(self, name: str) -> bool:
        tokens = self._tokens
        for at in tokens.find(name):
            first = tokens.start_of_statement(at)
            first += tokens[first] == "extern"
            if tokens[first] == "template" and tokens[first + 1] != "<":
                return True
        return False
