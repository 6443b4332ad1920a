"""The user's code as tokens. Host code is read this way, so no parse error can hide a launch."""

from __future__ import annotations

import re
from collections import defaultdict
from typing import NamedTuple

from faultline_cuda.frontend.source import Source

TOKEN = re.compile(
    r"""(?:u8|[uUL])?R"([^(\s]*)\(.*?\)\1"
      | (?:u8|[uUL])?"(?:[^"\\\n]|\\.)*"
      | (?:u8|[uUL])?'(?:[^'\\\n]|\\.)+'
      | \.?\d(?:[eEpP][+-]|'\w|[\w.])*
      | [\w$\x80-\xff]+
      | <\s*<\s*<|<<=?|<=|>=|->|::|\.\.\.|\+\+|--|&&|\|\||[-+*/%&|^!=]=
      | \S""",
    re.VERBOSE | re.DOTALL | re.ASCII,
)
IDENTIFIER = re.compile(r"[A-Za-z_$\x80-\xff][\w$\x80-\xff]*", re.ASCII)
CLOSERS = {"(": ")", "[": "]", "{": "}"}
# The preprocessor turns __global__ into __attribute__((global)). This table turns them back.
CUDA_KEYWORDS = {
    "global": "__global__",
    "device": "__device__",
    "constant": "__device__",
    "managed": "__device__",
    "host": "__host__",
    "shared": "__shared__",
}
# Words after which a parenthesis starts an expression, and not a call's arguments.
STATEMENT_WORDS = frozenset(
    {"return", "else", "do", "if", "while", "for", "switch", "case", "throw", "co_return"}
)
CASTS = frozenset({"static_cast", "reinterpret_cast", "const_cast"})


class Span(NamedTuple):
    """Tokens from `first` up to, but not including, `end`."""

    first: int
    end: int


class Tokens:
    """Attributes are not tokens, except CUDA's, which become keywords again. `>>` is two tokens,
    so that each can close a template's arguments."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.texts: list[str] = []
        self.starts: list[int] = []
        self.ends: list[int] = []
        self.attributes: list[tuple[int, int, str]] = []  # The span of each, and its keyword.
        self._read()
        self.partner = self._pair_brackets()
        self._by_text: defaultdict[str, list[int]] = defaultdict(list)
        for index, text in enumerate(self.texts):
            self._by_text[text].append(index)

    def _read(self) -> None:
        matches = TOKEN.finditer(self.source.code)
        for match in matches:
            text, start, end = match.group(), match.start(), match.end()
            if text[0] == "<":  # Visual Studio formats a launch as `<< <`.
                text = "".join(text.split())
            elif text in ("__attribute__", "alignas"):
                words, depth = [], 0
                for inner in matches:
                    words.append(inner.group())
                    depth += (inner.group() == "(") - (inner.group() == ")")
                    if depth == 0:
                        end = inner.end()
                        break
                text = CUDA_KEYWORDS.get("".join(words[2:-2]), "")
                self.attributes.append((start, end, text))
            if text:
                self.texts.append(text)
                self.starts.append(start)
                self.ends.append(end)

    def _pair_brackets(self) -> dict[int, int]:
        partner, open_brackets = {}, []
        for index, text in enumerate(self.texts):
            if text in CLOSERS:
                open_brackets.append(index)
            elif open_brackets and text == CLOSERS[self.texts[open_brackets[-1]]]:
                opener = open_brackets.pop()
                partner[opener], partner[index] = index, opener
        return partner

    def __getitem__(self, index: int) -> str:
        return self.texts[index] if 0 <= index < len(self.texts) else ""

    def find(self, *texts: str) -> list[int]:
        return sorted(index for text in texts for index in self._by_text.get(text, ()))

    def words(self, span: Span) -> list[str]:
        return self.texts[span.first : span.end]

    def positions(self, span: Span) -> tuple[int, int]:
        return self.starts[span.first], self.ends[span.end - 1]

    def name(self, span: Span) -> str:
        return self.source.name(*self.positions(span))

    def is_identifier(self, index: int) -> bool:
        return bool(IDENTIFIER.fullmatch(self[index])) and self[index] not in STATEMENT_WORDS

    def after(self, index: int) -> int:
        """The token after this one, or after the brackets that it opens."""
        return (self.partner.get(index, index) if self[index] in CLOSERS else index) + 1

    def outside_brackets(self, span: Span) -> list[int]:
        """The tokens of a span, with only the opener of each pair of brackets."""
        found, at = [], span.first
        while at < span.end:
            found.append(at)
            at = self.after(at)
        return found

    def after_template_arguments(self, index: int) -> int:
        """The token after the `<...>` that starts at `index`, or `index` if none does."""
        depth, at = 0, index
        while self[index] == "<" and self[at] not in ("", ";", ")", "]", "}", "{", "<<<"):
            depth += (self[at] == "<") - (self[at] == ">")
            at = self.after(at)
            if depth == 0:
                return at
        return index

    def before_template_arguments(self, index: int) -> int:
        """The token before the `<...>` that ends at `index`, or `index` if none ends there."""
        depth, at = 0, index
        while self[index] == ">" and self[at] not in ("", ";", "(", "[", "{", "}"):
            depth += (self[at] == ">") - (self[at] == "<")
            at = (self.partner.get(at, at) if self[at] in (")", "]") else at) - 1
            if depth == 0:
                return at
        return index

    def start_of_statement(self, index: int) -> int:
        while self[index - 1] not in ("", ";", "{", "}"):
            index -= 1
        return index

    def start_of_qualified(self, name: int) -> int:
        """Where `a::b::name` starts."""
        while self[name - 1] == "::":
            name -= 2 if self.is_identifier(name - 2) else 1
        return name

    def start_of_postfix(self, last: int) -> int:
        """Where an expression such as `a.b(c)[d]`, which ends with the token `last`, starts."""
        at = last
        while True:
            if self[at] in (")", "]"):
                at = self.partner[at]
                before = self.before_template_arguments(at - 1)
                is_condition = self[before] == ")" and self[self.partner[before] - 1] in (
                    STATEMENT_WORDS - {"return"}
                )
                is_chained = self[before] == "]" or (self[before] == ")" and self[at] == "[")
                if is_condition or not (self.is_identifier(before) or is_chained):
                    return at
                at = before
            elif self[at - 1] == "template":
                at -= 1
            elif self[at - 1] in (".", "->"):
                at -= 2
            elif self[at - 1] == "::":
                scope = self.before_template_arguments(at - 2)
                if not self.is_identifier(scope):
                    return at - 1
                at = scope
            else:
                return at

    def items(self, opener: int) -> list[Span]:
        """The arguments or parameters between a bracket and its partner."""
        return self.split(Span(opener + 1, self.partner[opener]))

    def split(self, span: Span) -> list[Span]:
        items, first, at = [], span.first, span.first
        while at < span.end:
            if self[at] == ",":
                items.append(Span(first, at))
                first = at + 1
            following = self.after(at)
            at = self._after_likely_template(following) if self.is_identifier(at) else following
        return [*items, Span(first, span.end)] if first < span.end else items

    def _after_likely_template(self, index: int) -> int:
        """Skips a `<...>`, unless a number follows it: `a < b, c > 0` is two comparisons."""
        end = self.after_template_arguments(index)
        return index if self[end][:1].isdigit() else end

    def without_casts(self, span: Span) -> Span:
        """`(float*)(x + 1)` and `reinterpret_cast<float*>(x + 1)` both give `x + 1`."""
        while True:
            first = span.first
            opener = self.after_template_arguments(first + 1) if self[first] in CASTS else first
            closer = self.partner.get(opener, 0) if self[opener] == "(" else 0
            if closer == span.end - 1:
                span = Span(opener + 1, closer)
            elif closer and opener == first and self[closer - 1] == "*":
                span = Span(closer + 1, span.end)
            else:
                return span
