"""Finds how many elements a pointer in host code was allocated with, where that is certain."""

from __future__ import annotations

from faultline_cuda.frontend.host_calls import ALLOCATORS, calls_of
from faultline_cuda.frontend.skip_list import SkipList
from faultline_cuda.frontend.tokens import Span
from faultline_cuda.frontend.type_names import names_a_number
from faultline_cuda.port.changes import Changes
from faultline_cuda.port.host_variables import HARMLESS_CALLS, HostVariables


class Sizes:
    def __init__(self, variables: HostVariables, changes: Changes) -> None:
        self.variables, self.changes = variables, changes
        self.host, self.tokens = variables.host, variables.tokens
        allocators = [name for name in ALLOCATORS if name != "cudaMallocPitch"]
        calls = calls_of(self.tokens, SkipList(self.tokens.source), *allocators)
        self._allocations = [
            (self.tokens.without_casts(arguments[0]), arguments[1])
            for _, _, arguments in calls
            if len(arguments) > 1
        ]

    def spelling(self, span: Span) -> str:
        return self.changes.spelling(self.tokens.positions(span))

    def count_of(self, pointer: Span) -> str:
        """C++ for the pointer's element count. Empty unless the same function allocates it once,
        and neither the pointer nor the size can have changed since."""
        tokens, at = self.tokens, pointer.first
        body, words = self.host.body_around(at), tokens.words(pointer)
        found = [
            (target, size)
            for target, size in self._allocations
            if body.first <= target.first < body.end and tokens.words(target) == ["&", *words]
        ]
        if len(found) != 1 or len(words) != 1 or found[0][0].first > at:
            return ""
        target, size = found[0]
        declared = self.variables.declaration_of(at)
        if declared is None or declared != self.variables.declaration_of(target.end - 1):
            return ""
        later = Span(size.end, self._last_token_that_may_run_before(at, size))
        is_kept = self.variables.keeps_its_value(declared, later) and self._holds_at(
            size, at, later
        )
        if not (is_kept and self._always_runs_before(target.first, at)):
            return ""
        return self._in_elements(size, declared)

    def _last_token_that_may_run_before(self, at: int, size: Span) -> int:
        """The end of the code that may run between the allocation and the launch. A block that
        holds only the launch may be a loop, so all of that block counts."""
        blocks = [each for each in self.host.blocks_around(at) if each.first > size.first]
        return blocks[-1].end if blocks else at

    def _always_runs_before(self, allocation: int, launch: int) -> bool:
        tokens = self.tokens
        blocks = [each.first for each in self.host.blocks_around(allocation) if each.end <= launch]
        if any(tokens[opener - 1] not in ("do", ";", "{", "}") for opener in blocks):
            return False
        for at in (allocation, *blocks):
            first = tokens.start_of_statement(at)
            ends_a_head = ")" in (tokens[each] for each in tokens.outside_brackets(Span(first, at)))
            is_in_a_branch = tokens[first] in ("if", "while") and tokens.after(first + 1) <= at
            if ends_a_head or is_in_a_branch or tokens[first] in ("else", "case", "default"):
                return False
        return True

    def _holds_at(self, size: Span, at: int, later: Span) -> bool:
        """Whether the size's expression can be written at the launch, and has the same value."""
        tokens, index = self.tokens, size.first
        while index < size.end:
            if tokens[index] == "sizeof" and tokens[index + 1] == "(":
                index = tokens.after(index + 1)
                continue
            is_dereference = tokens[index] == "*" and tokens[index - 1] in ("(", ",", "*", "+")
            reads_memory = is_dereference or tokens[index] in ("[", "->")
            if reads_memory or self.variables.changes_a_value(index):
                return False
            if tokens.is_identifier(index) and not self._name_holds(index, at, later):
                return False
            index += 1
        return True

    def _name_holds(self, index: int, at: int, later: Span) -> bool:
        tokens, variables = self.tokens, self.variables
        is_call = tokens[index + 1] == "("
        if tokens[index] in HARMLESS_CALLS or (tokens[index - 1] == "." and not is_call):
            return True
        declared = variables.declaration_of(index)
        if declared is None:
            is_hidden = any(map(variables.declaration_of, self.host.mentions(tokens[index], later)))
            return not is_hidden and self._is_constant(tokens[index], set())
        is_visible = variables.is_visible(declared, at)
        return is_visible and not is_call and variables.keeps_its_value(declared, later)

    def _is_constant(self, name: str, inside: set[str]) -> bool:
        """Whether a global or a macro is a constant. `inside` has the macros being expanded."""
        macros, declared = self.changes.project.macros, self.host.scopes.program.globals.get(name)
        if name in macros.undefined or name in inside:
            return False
        if declared:
            return all(each.specifiers & {"const", "constexpr"} for each in declared)
        if name in macros.names_in:
            return all(self._is_constant(each, {name, *inside}) for each in macros.names_in[name])
        # A name in capitals that no file declares is taken for a -D or a template's parameter.
        return name.isupper() or name == "sizeof" or names_a_number([name])

    def _in_elements(self, size: Span, declared: int) -> str:
        """n * sizeof(float)  ->  n, for a pointer to float"""
        tokens, name = self.tokens, self.tokens[declared]
        head = tokens.words(Span(tokens.start_of_statement(declared), declared))
        element = head[: head.index("*")] if "*" in head else []
        outside = [tokens[index] for index in tokens.outside_brackets(size)]
        is_sum = not {"+", "-", "?", "<<", ">", "|", "&"}.isdisjoint(outside)
        is_product = not (is_sum or self.changes.hides_formula(tokens.positions(size)))
        for spelled in (element, ["*", name]):
            unit = ["sizeof", "(", *spelled, ")"]
            words, length = tokens.words(size), len(unit)
            if words == unit:
                return "1"
            if is_product and words[-length - 1 :] == ["*", *unit]:
                return self.spelling(Span(size.first, size.end - length - 1))
            # sizeof(T) * a * b is computed in size_t, and a * b alone might overflow an int.
            if (
                is_product
                and words[: length + 1] == [*unit, "*"]
                and outside.count("*") == 1
                and "/" not in outside
            ):
                return self.spelling(Span(size.first + length + 1, size.end))
        text = self.spelling(size) if is_product else f"({self.spelling(size)})"
        return text if element == ["void"] else f"{text} / sizeof(*{name})"
