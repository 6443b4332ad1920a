"""Finds how many elements a pointer of the host's was allocated with, where that is certain."""

from __future__ import annotations

import re
from collections import Counter

from faultline_cuda.patching.changes import Changes
from faultline_cuda.patching.host_code import HostCode
from faultline_cuda.porting.limits import Limits
from faultline_cuda.porting.notes import ALLOCATORS, calls_of
from faultline_cuda.porting.scopes import REASSIGNING
from faultline_cuda.porting.tokens import Span

CHANGES_A_VALUE = re.compile(r"[-+*/%&|^]?=|<<=|\+\+|--")
HARMLESS_CALLS = ("sizeof", "size", "numel", "static_cast", "size_t")


class Sizes:
    def __init__(self, host: HostCode, changes: Changes) -> None:
        self.host, self.tokens, self.changes = host, host.tokens, changes
        allocators = [name for name in ALLOCATORS if name != "cudaMallocPitch"]
        self._allocations = [
            (self.tokens.without_casts(arguments[0]), arguments[1])
            for _, _, arguments in calls_of(
                self.tokens, Limits(self.tokens.source, Counter()), *allocators
            )
            if len(arguments) > 1
        ]

    def spelling(self, span: Span) -> str:
        return self.changes.spelling(self.tokens.positions(span))

    def declaration_of(self, at: int) -> int | None:
        """The token that declares the variable named at `at`, in the same function."""
        tokens = self.tokens
        for mention in reversed(self.host.mentions(tokens[at], self.host.body_around(at))):
            follows_a_type = tokens[mention - 1] in (
                "*",
                "auto",
                ">",
                "__restrict__",
                "const",
            ) or tokens.is_identifier(mention - 1)
            is_declared = follows_a_type and tokens[mention - 2] not in (
                "(",
                "=",
                ";",
                "{",
                "}",
            ) * (tokens[mention - 1] == "*")
            if (
                mention < at
                and is_declared
                and tokens[mention + 1] in ("=", ",", ";", ")")
                and self._is_visible(mention, at)
            ):
                return mention
        return None

    def _is_visible(self, declared: int, at: int) -> bool:
        return all(first <= at < end for first, end in self.host.blocks_around(declared)[:1])

    def count_of(self, pointer: Span) -> str:
        """Empty unless one allocation in the same function gives it, and still holds."""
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
        is_same_variable = self.declaration_of(target.end - 1) == self.declaration_of(at)
        if not (is_same_variable and self._always_runs_before(target.first, at)):
            return ""
        later = Span(size.end, self._end_of_effect(at, size))
        if self._may_change(words[0], later) or not self._holds_at(size, at, later):
            return ""
        return self._in_elements(size, at)

    def _end_of_effect(self, at: int, size: Span) -> int:
        """A block that holds the launch and not the allocation may be a loop, whose end comes
        before its next launch."""
        blocks = [each for each in self.host.blocks_around(at) if each.first > size.first]
        return blocks[-1].end if blocks else at

    def _always_runs_before(self, allocation: int, launch: int) -> bool:
        tokens = self.tokens
        blocks = [each.first for each in self.host.blocks_around(allocation) if each.end <= launch]
        if any(tokens[opener - 1] not in ("do", ";", "{", "}") for opener in blocks):
            return False
        for at in (allocation, *blocks):
            first = tokens.start_of_statement(at)
            ends_a_head = ")" in (tokens[each] for each in self.outside_brackets(Span(first, at)))
            is_in_a_branch = tokens[first] in ("if", "while") and tokens.after(first + 1) <= at
            if ends_a_head or is_in_a_branch or tokens[first] in ("else", "case", "default"):
                return False
        return True

    def _may_change(self, name: str, span: Span) -> bool:
        return any(map(self._may_change_at, self.host.mentions(name, span)))

    def _may_change_at(self, at: int) -> bool:
        tokens = self.tokens
        before, after = tokens[at - 1], tokens[at + 1]
        if before == "&" and tokens[at - 2] in ("(", ",", ")", "="):
            return after != "["
        if after in (".", "->"):
            is_call = tokens[at + 3] == "(" and tokens[at + 2] not in (*HARMLESS_CALLS, "data")
            return is_call or bool(CHANGES_A_VALUE.fullmatch(tokens[at + 3]))
        if before in ("(", ",") and after in (",", ")"):
            return self._is_taken_by_reference(at)
        return before in ("++", "--") or (before != "*" and bool(CHANGES_A_VALUE.fullmatch(after)))

    def _is_taken_by_reference(self, argument: int) -> bool:
        """By swap, or by a function whose declaration is in the user's files."""
        tokens = self.tokens
        around = (at for at in tokens.find("(") if at < argument < tokens.partner.get(at, at))
        opener = max(around, default=None)
        if opener is None:
            return False
        callee = tokens[tokens.before_template_arguments(opener - 1)]
        position = sum(each.end <= argument for each in tokens.items(opener))
        parameters = [
            tokens.words(each)
            for at in tokens.find(callee)
            if tokens[at + 1] == "(" and at + 1 in tokens.partner
            for each in tokens.items(at + 1)[position : position + 1]
        ]
        return callee in REASSIGNING or any(
            "&" in words[1:] and words[0] != "(" and ("const" not in words or "*" in words)
            for words in parameters
        )

    def _holds_at(self, size: Span, at: int, later: Span) -> bool:
        """Whether the size's expression can be written at the launch, and has the same value."""
        tokens = self.tokens
        for index in filter(tokens.is_identifier, range(*size)):
            is_call = tokens[index + 1] == "(" and not tokens[index].isupper()
            if is_call and tokens[index] not in HARMLESS_CALLS:
                return False
            declared = self.declaration_of(index)
            is_hidden = declared is not None and not self._is_visible(declared, at)
            if is_hidden or self._may_change(tokens[index], later):
                return False
        return not any(map(CHANGES_A_VALUE.fullmatch, tokens.words(size)))

    def _in_elements(self, size: Span, at: int) -> str:
        """n * sizeof(float)  ->  n, for a pointer to float"""
        tokens, name = self.tokens, self.tokens[at]
        declared = self.declaration_of(at)
        head = tokens.words(Span(tokens.start_of_statement(declared), declared)) if declared else []
        element = head[: head.index("*")] if "*" in head else []
        outside = [tokens[index] for index in self.outside_brackets(size)]
        is_product = not {"+", "-", "?", "<<", ">", "|", "&"} & set(outside)
        for spelled in (element, ["*", name]):
            unit = ["sizeof", "(", *spelled, ")"]
            words, length = tokens.words(size), len(unit)
            if words == unit:
                return "1"
            if is_product and words[-length - 1 :] == ["*", *unit]:
                return self.spelling(Span(size.first, size.end - length - 1))
            # With more factors, the product without it might overflow an int.
            if (
                is_product
                and words[: length + 1] == [*unit, "*"]
                and outside.count("*") == 1
                and "/" not in outside
            ):
                return self.spelling(Span(size.first + length + 1, size.end))
        is_plain = is_product and not self.changes.hides_formula(tokens.positions(size))
        text = self.spelling(size) if is_plain else f"({self.spelling(size)})"
        return text if element == ["void"] else f"{text} / sizeof(*{name})"

    def outside_brackets(self, span: Span) -> list[int]:
        found, at = [], span.first
        while at < span.end:
            found.append(at)
            at = self.tokens.after(at)
        return found
