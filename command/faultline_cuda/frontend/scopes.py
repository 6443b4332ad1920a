"""Finds what each name in device code refers to, and every way that a variable gets a value."""

from __future__ import annotations

from collections import ChainMap
from dataclasses import dataclass

from tree_sitter import Node

from faultline_cuda.frontend.functions import CLASSES, lambda_function, read_parameters
from faultline_cuda.frontend.program import Program
from faultline_cuda.frontend.symbols import Function, Kind, Variable
from faultline_cuda.frontend.syntax import ancestors, bare, child, descendants, operator
from faultline_cuda.frontend.variables import declared_by

BLOCKS = frozenset(
    {
        "compound_statement",
        "for_statement",
        "for_range_loop",
        "if_statement",
        "while_statement",
        "switch_statement",
    }
)
# Library functions that may give a pointer argument a new value.
REASSIGNING = frozenset({"swap", "exchange", "tie", "align", "ref", "forward_as_tuple"})

Scope = ChainMap[str, Variable]


@dataclass(eq=False)
class Call:
    node: Node
    caller: Function
    name: str
    arguments: list[Node]
    candidates: list[Function]  # The user's functions that this may call.


class Scopes:
    def __init__(self, program: Program) -> None:
        self.program, self.syntax = program, program.syntax
        self.functions = [function for function in program.functions if function.body]
        self.calls: dict[int, Call] = {}  # By the node's id.
        self.lambdas: dict[int, Function] = {}  # By the node's id.
        self._variables: dict[int, Variable] = {}  # By the id of an identifier's node.
        self._held_lambdas: dict[Variable, Function] = {}
        self._bodies: dict[int, Function] = {}
        self.locals: list[Variable] = []
        for function in list(self.functions):
            self._enter(function, ChainMap())
        while self._unfollow_reference_arguments():
            pass

    def variable(self, node: Node) -> Variable | None:
        return self._variables.get(bare(node).id)

    def function_at(self, node: Node) -> Function:
        """The innermost function or lambda around a node of device code."""
        return next(self._bodies[each.id] for each in ancestors(node) if each.id in self._bodies)

    def _enter(self, function: Function, outer: Scope) -> None:
        scope = outer.new_child({variable.name: variable for variable in function.parameters})
        if function.body is not None:
            self._bodies[function.body.id] = function
            self._visit(function.body, function, scope)

    def _visit(self, node: Node, function: Function, scope: Scope) -> None:
        kind = node.type
        if kind == "identifier":
            self._resolve(node, function, scope)
        elif kind == "lambda_expression":
            self._visit_lambda(node, function, scope)
        elif kind == "declaration":
            self._declare(node, function, scope)
        elif kind not in (*CLASSES, "qualified_identifier"):
            scope = scope.new_child() if kind in BLOCKS else scope
            for each in node.named_children:
                if kind == "for_range_loop" and each == node.child_by_field_name("body"):
                    self._declare_unfollowed(node, function, scope)
                self._visit(each, function, scope)
            self._note_changes(node, function)

    def _resolve(self, node: Node, function: Function, scope: Scope) -> None:
        name = self.syntax.name(node)
        variable = scope.get(name) or self.program.outside_variable(name, function)
        if variable is not None:
            self._variables[node.id] = variable

    def _declare(self, node: Node, function: Function, scope: Scope) -> None:
        variables = declared_by(self.syntax, node, self.program.aliases)
        declarators = node.children_by_field_name("declarator")
        is_condition = node.child_by_field_name("value") is not None
        for index, variable in enumerate(variables):
            variable.owner = function
            self.locals.append(variable)
            variable.is_followed &= not (node.has_error or is_condition)
            scope[variable.name] = variable
            for each in declarators[index : index + 1] + node.children_by_field_name("value"):
                self._visit(each, function, scope)
            value = variable.initialiser
            if value is not None and value.id in self.lambdas:
                self._held_lambdas[variable] = self.lambdas[value.id]
                self.lambdas[value.id].name = variable.name
            if self.program.may_be_reference(variable):
                variable.is_followed = False  # The variable that it refers to may change.
                if value is not None and self.program.may_refer_to_a_pointer(variable):
                    self._unfollow(value)

    def _declare_unfollowed(self, node: Node, function: Function, scope: Scope) -> None:
        for variable in declared_by(self.syntax, node, self.program.aliases):
            variable.owner, variable.is_followed = function, False
            scope[variable.name] = variable

    def _visit_lambda(self, node: Node, enclosing: Function, scope: Scope) -> None:
        function = lambda_function(self.syntax, node, enclosing)
        read_parameters(self.syntax, function, self.program.aliases)
        self.lambdas[node.id] = function
        self.functions.append(function)
        scope = scope.new_child()
        for capture in child(node, "captures").named_children:
            if capture.type == "lambda_capture_initializer":
                self._visit(child(capture, "right"), enclosing, scope)
                if "&" in self.syntax.between(capture.start_byte, capture.start_byte + 1):
                    self._unfollow(child(capture, "right"))
                name = self.syntax.name(child(capture, "left"))
                scope[name] = Variable(name, Kind.UNKNOWN, owner=function, is_followed=False)
        self._enter(function, scope)

    def _note_changes(self, node: Node, function: Function) -> None:
        kind = node.type
        if kind == "assignment_expression":
            target = self.variable(child(node, "left"))
            if target is not None:
                target.assignments.append(node)
            else:
                self._unfollow(child(node, "left"))
        elif kind == "pointer_expression" and operator(node) == "&":
            self._unfollow(child(node, "argument"))
        elif kind in ("argument_list", "initializer_list") and self._may_make_references(node):
            for each in node.named_children:
                self._unfollow(each)
        elif kind == "gnu_asm_output_operand":
            self._unfollow(child(node, "value"))
        elif kind == "ERROR" or (kind.endswith("_expression") and node.has_error):
            for each in descendants(node):
                self._unfollow(each)
        if kind == "call_expression" and self.syntax.cast(node) is None:
            self._note_call(node, function)

    def _may_make_references(self, arguments: Node) -> bool:
        """Whether the arguments go to a constructor or aggregate that may keep references."""
        made = next(each for each in ancestors(arguments) if each.type != "initializer_list")
        if made.type == "init_declarator" and made.parent is not None:
            made = made.parent
        named = made.child_by_field_name("type") or made.child_by_field_name("function")
        if named is None:  # Braces that are returned or passed may make any class.
            return bool(self.program.referring_classes)
        words = self.syntax.words(named)
        has_reference = "*&" in "".join(words)  # Such as tuple<float*&>.
        return has_reference or not self.program.referring_classes.isdisjoint(words)

    def _unfollow(self, node: Node) -> bool:
        """Marks the variable that `node` names as one that may change unseen. Returns whether it
        was not marked before."""
        node = bare(node)
        cast = self.syntax.cast(node)
        if cast is not None:
            return "&" in self.syntax.words(cast.type) and self._unfollow(cast.operand)
        if node.type == "conditional_expression":
            return sum(self._unfollow(arm) for arm in node.named_children[1:]) > 0
        variable = self.variable(node)
        if variable is None or not variable.is_followed:
            return False
        variable.is_followed = False
        return True

    def _note_call(self, node: Node, caller: Function) -> None:
        callee = bare(child(node, "function"))
        name, arguments = self.syntax.name(callee), child(node, "arguments").named_children
        held = self.variable(callee)
        if held is not None and held.owner is not None:
            named = [self._held_lambdas[held]] if held in self._held_lambdas else []
        else:
            named = self.program.by_name.get(name, []) if name else []
        if callee.type == "field_expression":
            named = [function for function in named if function.class_name]
        elif self.syntax.words(callee)[:2] in (["std", "::"], ["cuda", "::"], ["cub", "::"]):
            named = []
        candidates = [
            function
            for function in named
            if function.required_count <= len(arguments) and not function.is_kernel
            if function.is_variadic or len(arguments) <= len(function.parameters)
        ]
        self.calls[node.id] = Call(node, caller, name, arguments, candidates)

    def _unfollow_reference_arguments(self) -> bool:
        """Marks each variable that a callee may reassign. Returns whether any was newly marked."""
        learned = False
        functors = [each for each in self.functions if each.is_lambda or not each.name]
        for call in self.calls.values():
            is_functor = not call.candidates and self.variable(child(call.node, "function"))
            for position, argument in enumerate(call.arguments):
                taken = [
                    function.parameters[min(position, len(function.parameters) - 1)]
                    for function in (functors if is_functor else call.candidates)
                    if function.parameters
                ]
                if call.name in REASSIGNING or any(map(self._may_reassign, taken)):
                    learned |= self._unfollow(argument)
        return learned

    def _may_reassign(self, parameter: Variable) -> bool:
        """Whether a function may point its caller's pointer at another buffer, as += cannot."""
        owner = parameter.owner
        is_assigned = any(operator(each) == "=" for each in parameter.assignments)
        is_hidden = owner is not None and (owner.body is None or owner.returns_reference)
        may_change = is_assigned or is_hidden or not parameter.is_followed
        return may_change and self.program.may_refer_to_a_pointer(parameter)
