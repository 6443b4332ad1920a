"""Makes small expressions on checked integers and pointers, each with its right outcome.

Every operand is a variable of its own, so no expression depends on an order of evaluation.
"""

import random
from fractions import Fraction
from typing import NamedTuple

import arithmetic
from arithmetic import (
    BOOL,
    COMPARISONS,
    EXACT,
    FLOAT,
    INT,
    LONG,
    TYPES,
    UNSIGNED,
    UNSIGNED_LONG,
    Fault,
    Number,
    Undefined,
)

# The other operands that expressions.hpp declares, and the numbers that they convert to.
CHECKED = {"fl::i32": INT, "fl::u32": UNSIGNED}
CONVERTING = {"small_enum": INT, "wide_enum": UNSIGNED_LONG, "whole": LONG, "half_like": FLOAT}
WITH_OPERATORS = {"own_enum": INT, "own_class": INT, "own_template": INT}
BUILT_IN = {kind.name: kind for kind in TYPES}
OPERANDS = CHECKED | BUILT_IN | CONVERTING | WITH_OPERATORS

ASSIGNMENTS = [f"{op}=" for op in EXACT]
OPERATORS = [*EXACT, *COMPARISONS, *ASSIGNMENTS]
ELEMENTS = 64  # `middle` points to element 32, and element n holds 3 * n + 1.


class Term(NamedTuple):
    text: str
    declarations: str
    outcome: object  # A Number or a Fault. For a pointer, its position.
    variable_type: str = ""  # Empty unless it is one variable.


def literal(value, kind):
    if kind.is_real:
        return float(value).hex()
    high, low = divmod(value % 2**128, 2**64)
    return f"{value}" if abs(value) < 2**31 else f"wide({high}U, {low}U)"


def outcome_of(function, *arguments):
    try:
        return function(*arguments)
    except Fault as fault:
        return fault


def own_operator(op, a, b):
    """What `mixed` in expressions.hpp gives."""
    own, other = (a, b) if a.variable_type in WITH_OPERATORS else (b, a)
    if other.outcome.type not in (INT, UNSIGNED) or other.variable_type in CONVERTING:
        raise Undefined
    if other.variable_type in WITH_OPERATORS or (op in ASSIGNMENTS and own is a):
        raise Undefined
    value = other.outcome.value % 1000 + own.outcome.value % 1000 * 1000 + (own is a) * 10**6
    return other.outcome._replace(value=value) if op in ASSIGNMENTS else Number(LONG, value)


class Generator:
    def __init__(self, seed, without=()):
        self.random = random.Random(seed)
        self.operands = [name for name in OPERANDS if name not in without]
        self.variables = 0

    def retry(self, make, tries=1000):
        for _ in range(tries):
            try:
                return make()
            except Undefined:
                continue
        return None

    def value(self, kind):
        choice = self.random.choice
        if kind.is_real:
            return Fraction(self.random.randint(-99, 99), 8)
        edge = 2 ** choice([7, 15, 16, 31, 31, 32, 63, 64, 100]) + self.random.randint(-2, 1)
        value = choice([-1, 1, 1]) * choice([edge, *self.random.sample(range(20), 2)])
        return value if kind.holds(value) else self.value(kind)

    def declared(self, type_name, initialiser):
        self.variables += 1
        name = f"v{self.variables}"
        return name, f"{type_name} {name}{{{initialiser}}}; "

    def variable(self, type_name):
        kind = OPERANDS[type_name]
        value = self.value(kind)
        initialiser = f"static_cast<{kind.name}>({literal(value, kind)})"
        name, declaration = self.declared(type_name, initialiser)
        return Term(name, declaration, Number(kind, value, type_name in CHECKED), type_name)

    def checked_variable(self):
        return self.variable(self.random.choice(list(CHECKED)))

    def combined(self, op, a, b):
        if op in ASSIGNMENTS and a.variable_type not in CHECKED | BUILT_IN:
            raise Undefined
        if a.variable_type in WITH_OPERATORS or b.variable_type in WITH_OPERATORS:
            outcome = own_operator(op, a, b)
        elif op in ASSIGNMENTS:
            outcome = outcome_of(arithmetic.assignment, op[:-1], a.outcome, b.outcome)
        else:
            outcome = outcome_of(arithmetic.binary, op, a.outcome, b.outcome)
        return Term(f"({a.text} {op} {b.text})", a.declarations + b.declarations, outcome)

    def stepped(self):
        a, op = self.checked_variable(), self.random.choice("+-")
        outcome = outcome_of(arithmetic.assignment, op, a.outcome, Number(INT, 1))
        if self.random.random() < 0.5:
            return Term(f"({op}{op}{a.text})", a.declarations, outcome)
        outcome = outcome if isinstance(outcome, Fault) else a.outcome
        return Term(f"({a.text}{op}{op})", a.declarations, outcome)

    def operand(self, depth):
        """A variable, or an expression that does not fault."""
        if depth == 0 or self.random.random() < 0.2:
            is_checked = self.random.random() < 0.5
            return self.variable(self.random.choice(list(CHECKED) if is_checked else self.operands))
        term = self.retry(lambda: self.nested(depth))
        return self.operand(depth) if isinstance(term.outcome, Fault) else term

    def nested(self, depth):
        draw = self.random.random()
        if draw < 0.05:
            return self.stepped()
        a = self.operand(depth - 1)
        if draw < 0.2:
            op = self.random.choice("+-~!")
            outcome = outcome_of(arithmetic.unary, op, a.outcome)
            return Term(f"({op}{a.text})", a.declarations, outcome)
        op = self.random.choice([*OPERATORS, *"+-*" * 5])
        return self.combined(op, a, self.operand(depth - 1))

    def pair(self, op, type_name, order):
        """A checked integer and another type. None if the operator does not take them."""

        def make():
            return self.combined(op, *[self.checked_variable(), self.variable(type_name)][::order])

        return self.retry(make, tries=30)

    def offset(self):
        while True:
            term = self.operand(1)
            is_integer = not term.outcome.type.is_real and term.variable_type not in WITH_OPERATORS
            if is_integer and abs(term.outcome.value) <= ELEMENTS:
                return term

    def pointer(self, depth):
        """It stays inside its buffer, as a raw one must."""
        if depth == 0:
            return Term(*self.declared("fl::ptr<int>", "middle"), ELEMENTS // 2)
        form = self.random.choice(
            ["{p} + {n}", "{n} + {p}", "{p} - {n}", "{p} += {n}", "{p} -= {n}"]
        )
        p, n = self.pointer(0 if "=" in form else depth - 1), self.offset()
        position = p.outcome + (-1 if "-" in form else 1) * n.outcome.value
        if not 0 <= position <= ELEMENTS:
            return self.pointer(depth)
        return Term(
            f"({form.format(p=p.text, n=n.text)})", p.declarations + n.declarations, position
        )

    def use_of_pointer(self):
        def element(position):
            is_inside = 0 <= position < ELEMENTS
            return Number(INT, 3 * position + 1) if is_inside else Fault("out_of_bounds")

        p, q, n = self.pointer(2), self.pointer(1), self.offset()
        op = self.random.choice(list(COMPARISONS))
        compared = Number(BOOL, int(COMPARISONS[op](p.outcome, q.outcome)))
        index = Term(f"{p.text}[{n.text}]", n.declarations, element(p.outcome + n.outcome.value))
        use = self.random.choice(
            [
                index,
                index,
                Term(f"*{p.text}", "", element(p.outcome)),
                Term(f"{p.text} - {q.text}", q.declarations, Number(LONG, p.outcome - q.outcome)),
                Term(f"{p.text} {op} {q.text}", q.declarations, compared),
            ]
        )
        return use._replace(declarations=p.declarations + use.declarations)

    def cases(self, count):
        """Every operator with every type on each side, and `count` of each random kind."""
        pairs = [
            self.pair(op, type_name, order)
            for op in OPERATORS
            for type_name in self.operands
            for order in (1, -1)
        ]
        nested = [self.retry(lambda: self.nested(3)) for _ in range(count)]
        return [*filter(None, pairs), *nested, *(self.use_of_pointer() for _ in range(count))]
