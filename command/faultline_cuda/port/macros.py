"""Expands the user's macros, and remembers where each token of the result is written."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from itertools import accumulate
from typing import NamedTuple

from faultline_cuda.frontend.lexemes import Lexeme
from faultline_cuda.port.conditionals import Line

MAX_DEPTH = 48
# Only a macro whose body matches this is expanded. Any other is a constant, a type's name or a
# formula, and keeps its name so that an edit can copy it.
HIDES_CODE = re.compile(
    r"^$|[;{\[]|->|<<<|##"  # Nothing at all, a statement, an access, a launch or a pasted name.
    r"|\* *(?:$|[)>])"  # A pointer type.
    r"|(?:^|[(,=]) *[*&]"  # A dereference or an address.
    r"|\b(?:__\w+__|alignas|inline|static|const|constexpr|extern|for|if|_Pragma)\b"
)
ONE_TERM = re.compile(r"(?:_cast<[^<>]*>|[\w.:)])*")
HIDES_A_CALL = re.compile(r"\w \(")


@dataclass(eq=False)
class Expansion:
    """One use of a macro, from its name to the end of its arguments."""

    first: Lexeme
    last: Lexeme
    name: str


class Token(NamedTuple):
    text: str
    lexeme: Lexeme | None  # Where it is written. None if # or ## made it.
    inside: tuple[Expansion, ...] = ()  # The macro calls that produced it, outermost first.
    hidden: frozenset[str] = frozenset()  # The macros whose bodies it comes from.


@dataclass
class Macro:
    parameters: list[str] | None  # None if it takes no parentheses.
    body: Line


@dataclass
class Macros:
    _defined: dict[str, Macro] = field(default_factory=dict)
    formulas: set[str] = field(default_factory=set)  # Macros such as N + 1, with no parentheses.
    names_in: dict[str, set[str]] = field(default_factory=dict)  # The names in each macro's body.
    undefined: set[str] = field(default_factory=set)  # The macros that any #undef names.

    def define(self, line: Line) -> None:
        """Reads a #define. If several branches of an #if define a macro, the first is used."""
        name, *body = line[2:]
        parameters = None
        if body and body[0].text == "(" and body[0].start == name.end:
            closer = [lexeme.text for lexeme in body].index(")")
            words = "".join(lexeme.text for lexeme in body[1:closer]).split(",")
            parameters = [word.removesuffix("...") or "__VA_ARGS__" for word in words if word]
            body = body[closer + 1 :]
        text = " ".join(lexeme.text for lexeme in body)
        names = set(filter(str.isidentifier, text.split())).difference(parameters or ())
        self.names_in.setdefault(name.text, set()).update(names)
        is_alias = text in self._defined
        hides_a_call = parameters is not None and HIDES_A_CALL.search(text)
        if is_alias or hides_a_call or HIDES_CODE.search(text):
            self._defined.setdefault(name.text, Macro(parameters, body))
        elif text in self.formulas or _is_formula(body):
            self.formulas.add(name.text)

    def undefine(self, line: Line) -> None:
        self._defined.pop(line[-1].text, None)
        self.undefined.add(line[-1].text)

    def expanded(self, lexemes: Line) -> list[Token]:
        pending = [Token(lexeme.text, lexeme) for lexeme in reversed(lexemes)]
        done = []
        while pending:
            token = pending.pop()
            macro = self._defined.get(token.text)
            is_blocked = token.text in token.hidden or len(token.inside) > MAX_DEPTH
            lacks_arguments = macro and macro.parameters is not None and not _opens(pending)
            if macro is None or token.lexeme is None or is_blocked or lacks_arguments:
                done.append(token)
                continue
            arguments, last = (
                _take_arguments(pending, macro) if macro.parameters is not None else ({}, token)
            )
            use = Expansion(token.lexeme, last.lexeme or token.lexeme, token.text)
            pending += reversed(_substituted(macro, arguments, token, use))
        return done


def _is_formula(body: Line) -> bool:
    """Whether it has an operator outside all parentheses."""
    depths = accumulate((each.text == "(") - (each.text == ")") for each in body)
    outside = (each.text for each, depth in zip(body, depths, strict=True) if depth == 0)
    return not ONE_TERM.fullmatch("".join(outside))


def _opens(pending: list[Token]) -> bool:
    return bool(pending) and pending[-1].text == "("


def _take_arguments(pending: list[Token], macro: Macro) -> tuple[dict[str, list[Token]], Token]:
    """Removes a macro call's arguments from `pending`. Returns them by parameter name, and the
    closing parenthesis. The last parameter takes all the remaining arguments."""
    names = macro.parameters or []
    values: list[list[Token]] = [[]]
    token, depth = pending.pop(), 1
    while pending:
        token = pending.pop()
        depth += (token.text == "(") - (token.text == ")")
        if depth == 0:
            break
        if token.text == "," and depth == 1 and len(values) < len(names):
            values.append([])
        else:
            values[-1].append(token)
    values += [[]] * len(names)
    return dict(zip(names, values, strict=False)), token


def _substituted(
    macro: Macro, arguments: dict[str, list[Token]], name: Token, use: Expansion
) -> list[Token]:
    inside, hidden = (*name.inside, use), name.hidden | {name.text}
    result: list[Token] = []
    previous = ""
    for lexeme in macro.body:
        given = arguments.get(lexeme.text, [Token(lexeme.text, lexeme, hidden=hidden)])
        tokens = [token._replace(inside=inside) for token in given]
        if previous == "#":
            result.append(Token('""', None, inside))
        elif previous == "##" and result and result[-1].text == ",":
            result[-1:] = [result[-1], *tokens] if tokens else []
        elif previous == "##" and result and tokens:
            result[-1:] = [Token(result[-1].text + tokens[0].text, None, inside), *tokens[1:]]
        elif lexeme.text not in ("#", "##"):
            result += tokens
        previous = lexeme.text
    return result
