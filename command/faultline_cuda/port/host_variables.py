"""Where a variable in host code is declared, and whether its value may change."""

from __future__ import annotations

import re

from faultline_cuda.frontend.scopes import REASSIGNING
from faultline_cuda.frontend.tokens import Span
from faultline_cuda.port.host_code import HostCode

CHANGES_A_VALUE = re.compile(r"[-+*/%&|^]?=|<<=|\+\+|--")
HARMLESS_CALLS = ("sizeof", "size", "numel", "static_cast", "size_t")


class HostVariables:
    def __init__(self, host: HostCode) -> None:
        self.host, self.tokens = host, host.tokens

    def declaration_of(self, at: int) -> int | None:
        """The token that declares the variable named at `at`. None if it is a reference, or is not
        declared in the same function."""
        body = self.host.body_around(at)
        for mention in reversed(self.host.mentions(self.tokens[at], Span(body.first, at))):
            if self._is_declaration(mention, body) and self.is_visible(mention, at):
                return mention
        return None

    def _is_declaration(self, at: int, body: Span) -> bool:
        tokens, first, before = self.tokens, self.tokens.start_of_statement(at), at - 1
        if tokens[at + 1] not in ("=", ",", ";", ")", "(", "{"):
            return False
        while tokens[before] in ("*", "const", "__restrict__"):
            before -= 1
        is_outside = at in tokens.outside_brackets(Span(first, at + 1))
        if tokens[before] == ",":
            is_named_next = tokens.is_identifier(first + 1) or tokens[first + 1] in ("*", "::")
            return is_outside and tokens.is_identifier(first) and is_named_next
        follows_a_name = tokens.is_identifier(before)
        if follows_a_name and tokens[at - 1] != "*":
            return True
        # `a * b` and `a > b` may be expressions.
        starts_statement = is_outside and "=" not in tokens.words(Span(first, at))
        may_be_type = follows_a_name or tokens[before] == ">"
        return may_be_type and (starts_statement or first == body.first)

    def is_visible(self, declared: int, at: int) -> bool:
        return all(first <= at < end for first, end in self.host.blocks_around(declared)[:1])

    def keeps_its_value(self, declared: int, span: Span) -> bool:
        """Whether nothing changes the variable in a span, not even an earlier alias or lambda."""
        tokens = self.tokens
        for at in self.host.mentions(tokens[declared], Span(declared + 1, span.end)):
            has_alias = tokens.words(Span(at - 2, at)) == ["=", "&"] or (
                tokens[at - 1] == "=" and tokens[at - 3] == "&"
            )
            may_run_in_span = at >= span.first or self._is_in_a_lambda(at, declared)
            if has_alias or (may_run_in_span and self._may_change_at(at)):
                return False
        return True

    def _is_in_a_lambda(self, at: int, declared: int) -> bool:
        tokens = self.tokens
        openers = [block.first for block in self.host.blocks_around(at) if block.first > declared]
        heads = (tokens.words(Span(tokens.start_of_statement(each), each)) for each in openers)
        return any("[&" in "".join(head) for head in heads)

    def _may_change_at(self, at: int) -> bool:
        tokens = self.tokens
        before, after = tokens[at - 1], tokens[at + 1]
        if before == "&" and tokens[at - 2] in ("(", ",", ")", "="):
            return after != "["
        if after in (".", "->"):
            is_call = tokens[at + 3] == "(" and tokens[at + 2] not in (*HARMLESS_CALLS, "data")
            return is_call or self.changes_a_value(at + 3)
        if tokens.words(Span(at - 2, at)) == [">", ">"]:  # It may be read from a stream.
            return True
        if before in ("(", ",") and after in (",", ")"):
            return self._is_taken_by_reference(at)
        return before in ("++", "--") or (before != "*" and self.changes_a_value(at + 1))

    def changes_a_value(self, operator: int) -> bool:
        """Whether the token starts an assignment, ++ or --. `>>=` is the tokens `>` and `>=`."""
        is_shift = self.tokens.words(Span(operator, operator + 2)) == [">", ">="]
        return is_shift or bool(CHANGES_A_VALUE.fullmatch(self.tokens[operator]))

    def _is_taken_by_reference(self, argument: int) -> bool:
        """Whether the argument goes to a non-const reference: in swap, or in a user's function."""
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
