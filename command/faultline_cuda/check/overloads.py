"""Finds the calls for which a checked build may choose another function than release does."""

from __future__ import annotations

from enum import Enum, auto
from itertools import groupby

from tree_sitter import Node

from faultline_cuda.frontend.scopes import Call
from faultline_cuda.frontend.symbols import Function
from faultline_cuda.frontend.syntax import Syntax
from faultline_cuda.frontend.type_names import names_a_number


class Takes(Enum):
    """What a parameter takes, as far as the choice of an overload goes."""

    DEDUCED = auto()  # T, or a reference to it.
    RAW_POINTER = auto()
    INTEGER = auto()  # int or unsigned.
    OTHER_NUMBER = auto()
    I32 = auto()
    U32 = auto()
    OTHER = auto()


INTEGERS = frozenset({"int", "unsigned", "int32_t", "uint32_t"})
# Two parameters that compete for an argument, and the trait of probe.cuh that the argument has if
# the builds choose differently.
RIVALS = (
    ({Takes.DEDUCED, Takes.RAW_POINTER}, "is_checked_pointer"),
    ({Takes.DEDUCED, Takes.INTEGER}, "is_checked_integer"),
    ({Takes.I32, Takes.OTHER_NUMBER}, "is_int"),
    ({Takes.U32, Takes.OTHER_NUMBER}, "is_unsigned"),
)
# The names that Faultline overloads, and what its own overload stands in for.
FAULTLINES_OWN = {
    **dict.fromkeys(("min", "max"), Takes.INTEGER),
    **dict.fromkeys(("memcpy", "memset", "memcpy_async"), Takes.DEDUCED),
}


def _template_head(function: Function) -> Node | None:
    parent = function.node.parent
    return parent if parent is not None and parent.type == "template_declaration" else None


def _scope(function: Function) -> int:
    """The id of the namespace or class that declares the function."""
    scope = (_template_head(function) or function.node).parent
    return scope.id if scope is not None else 0


def _takes(syntax: Syntax, function: Function, position: int) -> Takes:
    parameters = function.parameter_list.named_children if function.parameter_list else []
    if position >= len(parameters):
        return Takes.OTHER
    type_node = parameters[position].child_by_field_name("type")
    words = syntax.words(type_node) if type_node is not None else [""]
    head = _template_head(function)
    if "*" in syntax.words(parameters[position]):
        return Takes.RAW_POINTER
    if head is not None and len(words) == 1 and words[0] in syntax.words(head.named_children[0]):
        return Takes.DEDUCED
    if words[-1] in ("i32", "u32"):
        return Takes[words[-1].upper()]
    if INTEGERS.issuperset(words):
        return Takes.INTEGER
    return Takes.OTHER_NUMBER if names_a_number(words) else Takes.OTHER


def traits_that_change_the_choice(syntax: Syntax, call: Call, position: int) -> list[str]:
    """If the argument at `position` has one of these, the two builds may call different functions.

    The candidates of a call only share its name, so those of each scope are compared apart."""
    traits: set[str] = set()
    for _, overloads in groupby(sorted(call.candidates, key=_scope), _scope):
        taken = {_takes(syntax, function, position) for function in overloads}
        if call.name in FAULTLINES_OWN:
            taken.add(FAULTLINES_OWN[call.name])
        traits.update(trait for rivals, trait in RIVALS if rivals <= taken)
    return sorted(traits)
