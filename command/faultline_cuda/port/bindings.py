"""Binds the pointers that the host passes to what was ported, or says which binding to write."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Callable, Container, Iterator
from functools import partial
from typing import NamedTuple

from tree_sitter import Node

from faultline_cuda.frontend.host_calls import DATA_POINTERS, tensor_before, tensor_name
from faultline_cuda.frontend.symbols import Kind, Variable
from faultline_cuda.frontend.tokens import CASTS, Span
from faultline_cuda.port.declarators import faultline_type
from faultline_cuda.port.host_variables import Local
from faultline_cuda.port.selection import Selection
from faultline_cuda.port.sizes import NULLS, Sizes

VECTOR_DATA = re.compile(
    r"thrust::raw_pointer_cast\(([\w$]+)\.data\(\)\)|([\w$]+)\.data\(\)\.get\(\)"
)
THRUST_VECTORS = frozenset({"device_vector", "universal_vector"})
Edit = Callable[[], None]


class Request(NamedTuple):
    """A binding that the user must write."""

    span: tuple[int, int]
    function: Span
    argument: str
    name: str


class Bindings:
    def __init__(self, selection: Selection, fl: str) -> None:
        self.selection, self.fl = selection, fl
        self.host, self.tokens = selection.host, selection.host.tokens
        self.changes = selection.pointers.changes
        self.variables = selection.host_variables
        self.sizes = Sizes(self.variables, selection.pointers.pasting)
        self.requests: list[Request] = []
        self.assumed_bound: list[Span] = []  # Arguments of parameters that were already ported.
        self._places = dict(self._places_that_need_bounds())
        self._bound_variables: set[Local] = set()

    def _places_that_need_bounds(self) -> Iterator[tuple[Span, Variable]]:
        for argument, parameters in self.host.launch_arguments():
            if all(map(self.selection.takes_checked, parameters)):
                yield argument, parameters[-1]
        for members in self.selection.scopes.program.members.values():
            for member in filter(self.selection.takes_checked, members):
                yield from ((value, member) for value in self.host.assignments_to(member))

    def write(self, found_raw: Container[Span]) -> None:
        """Binds each argument, or adds a request. `found_raw` has the arguments that a compile
        error has shown to be raw pointers."""
        for span, parameter in self._places.items():
            edits = self._edits_for(span)
            if edits and not self._is_direct(span, parameter):
                edits = None
            is_new = parameter in self.selection.ported
            if edits is None and not (is_new or span in found_raw or self._is_plainly_raw(span)):
                self.assumed_bound.append(span)
            elif edits is None:
                text = self._spelling(span)
                name = text if text.isidentifier() else parameter.name
                function = self.host.body_around(span.first)
                self.requests.append(Request(self.tokens.positions(span), function, text, name))
            for edit in edits or ():
                edit()

    def _is_direct(self, span: Span, holder: Variable) -> bool:
        """Whether a bound pointer would reach only this parameter or member."""
        return holder.owner is None or self.host.launches_directly(span)

    def _is_plainly_raw(self, span: Span) -> bool:
        tokens = self.tokens
        first = tokens.without_casts(span).first
        is_declared_raw = any(
            x.variable.kind == Kind.POINTER for x in self.variables.in_scope(first)
        )
        return (
            is_declared_raw or first != span.first or bool({*DATA_POINTERS} & {*tokens.words(span)})
        )

    def _is_bound(self, span: Span) -> bool:
        tokens, namespaces = self.tokens, self.selection.syntax.library_namespaces
        if tokens[span.first] in namespaces or tokens.words(span) in ([null] for null in NULLS):
            return True
        if tokens[span.end - 2] in (".", "->"):
            members = self.selection.scopes.program.members.get(tokens[span.end - 1], [])
            return any(map(self.selection.takes_checked, members))
        local = self.variables.local(span.first) if span.end - span.first == 1 else None
        if local is None:
            return False
        value = self._value_of(local) if "auto" in local.variable.specifiers else None
        is_ours = faultline_type(self.selection.syntax, local.declaration)[0]
        return bool(is_ours) or (value is not None and self._edits_for(value) == [])

    def _span_of(self, node: Node) -> Span:
        return Span(*(bisect_left(self.tokens.starts, each) for each in node.byte_range))

    def _value_of(self, local: Local) -> Span | None:
        """The value of a local that is declared alone, with an `=`."""
        value = local.variable.initialiser
        span = self._span_of(value) if value else None
        is_alone = len(local.declaration.children_by_field_name("declarator")) == 1
        is_plain = span and self.tokens[span.first - 1] == "=" and self.tokens[span.end] == ";"
        return span if is_alone and is_plain else None

    def _edits_for(self, span: Span) -> list[Edit] | None:
        """The edits that bind an argument: none if it is bound, and None if its size is unknown."""
        tokens = self.tokens
        if span.first >= span.end or self._is_bound(span):
            return []
        outside = tokens.outside_brackets(span)
        words = [tokens[at] for at in outside]
        if "?" in words and ":" in words:
            question, colon = outside[words.index("?")], outside[words.index(":")]
            arms = [
                self._edits_for(Span(question + 1, colon)),
                self._edits_for(Span(colon + 1, span.end)),
            ]
            return None if None in arms else [edit for arm in arms for edit in arm or ()]
        if sign := next((at for at in outside[1:] if tokens[at] in ("+", "-")), None):
            return self._edits_for(Span(span.first, sign))
        if not self.changes.can_edit(tokens.positions(span)):
            return None
        if words == ["("]:
            return self._edits_for(Span(span.first + 1, span.end - 1))
        if tokens.without_casts(span) != span:
            return self._for_cast(span)
        return self._for_tensor(span) or self._for_vector(span) or self._for_variable(span)

    def _spelling(self, span: Span) -> str:
        return self.changes.spelling(self.tokens.positions(span))

    def _replacing(self, span: Span, text: str) -> Edit:
        return partial(self.changes.replace, self.tokens.positions(span), text)

    def _wrapping(self, span: Span, before: str, after: str) -> Edit:
        return partial(self.changes.wrap, self.tokens.positions(span), before, after)

    def _for_cast(self, span: Span) -> list[Edit] | None:
        """(half*)p  ->  fl::cast<half>(p), with p bound"""
        tokens = self.tokens
        is_named = tokens[span.first] in CASTS
        end = (
            tokens.after_template_arguments(span.first + 1)
            if is_named
            else tokens.after(span.first)
        )
        inner = self._edits_for(Span(end, span.end)) if tokens[end - 2] == "*" else None
        words = tokens.words(Span(span.first + 1 + is_named, end - 2))
        # fl::cast keeps a const that another cast drops, and never moves a pointer to a base.
        operand = range(end, span.end)
        may_be_const = any(tokens[at].startswith("const") for at in operand) or any(
            "const" in each.variable.specifiers
            for at in operand
            for each in self.variables.in_scope(at)
        )
        may_differ = self.selection.pointers.may_move(words) or (
            may_be_const and "const" not in words
        )
        if not inner or may_differ:
            return None
        element = self._spelling(Span(span.first + 1 + is_named, end - 2))
        head = partial(
            self.changes.replace,
            tokens.positions(Span(span.first, end)),
            f"{self.fl}::cast<{element}>",
            right=True,
        )
        is_enclosed = tokens[end] == "(" and tokens.after(end) == span.end
        if is_enclosed:
            return [head, *inner]
        return [head, self._wrapping(Span(end, span.end), "(", ")"), *inner]

    def _for_tensor(self, span: Span) -> list[Edit] | None:
        """x.data_ptr<float>()  ->  fl::from_torch<fl::ptr<float>>(x, "x", fl::like_data_ptr)"""
        tokens, fl = self.tokens, self.fl
        getter = tokens.before_template_arguments(span.end - 3)
        tensor = tensor_before(tokens, getter) if "accessor" not in tokens[getter] else None
        if tensor is None or tensor.first != span.first:
            return None
        is_typed = tokens[getter + 1] == "<"
        element = self._spelling(Span(getter + 2, span.end - 3)) if is_typed else "void"
        if tokens[getter].startswith("const"):
            element = f"const {element}"
        star = "*" if tokens[tensor.end] == "->" else ""
        name = "".join(tensor_name(tokens, tensor).split())
        name = name if '"' not in name else "tensor"
        return [
            self._wrapping(span, f"{fl}::from_torch<{fl}::ptr<{element}>>({star}", ""),
            self._replacing(Span(tensor.end, span.end), f', "{name}", {fl}::like_data_ptr)'),
        ]

    def _for_vector(self, span: Span) -> list[Edit] | None:
        """v.data().get()  ->  fl::bind(v.data().get(), v.capacity(), "v"), or raw_pointer_cast"""
        found = VECTOR_DATA.fullmatch("".join(self.tokens.words(span)))
        if found is None:
            return None
        name = found[1] or found[2]
        local = self.variables.local(self.host.mentions(name, span)[0])
        if local is None or THRUST_VECTORS.isdisjoint(local.variable.specifiers):
            return None
        return [self._wrapping(span, f"{self.fl}::bind(", f', {name}.capacity(), "{name}")')]

    def _for_variable(self, span: Span) -> list[Edit] | None:
        name = self.tokens[span.first]
        if span.end - span.first != 1:
            return None
        if count := self.sizes.count_of(span.first):
            return [self._wrapping(span, f"{self.fl}::bind(", f', {count}, "{name}")')]
        local = self.variables.local(span.first)
        return self._for_local(local) if local is not None else None

    def _for_local(self, local: Local) -> list[Edit] | None:
        """Binds a local at its declaration, if it is used only as an argument of launches.

        T* p = e;  ->  fl::ptr<T> p = e;  with e bound"""
        tokens, value, uses = self.tokens, self._value_of(local), self.variables.uses(local)
        if value is None or uses is None:
            return None
        head = Span(self._span_of(local.declaration).first, value.first - 2)
        words = tokens.words(head)
        is_deduced = words in (["auto"], ["const", "auto"])
        is_starred = words[-1] == "*" and ("auto" not in words or len(words) == 2)
        starts = {
            tokens.starts[place.first]
            for place, holder in self._places.items()
            if tokens[place.first + 1] in (",", ")", ";", "+") and self._is_direct(place, holder)
        }
        is_only_passed = all(each.start_byte in starts for each in uses)
        if "static" in words or not ((is_deduced or is_starred) and is_only_passed):
            return None
        edits = self._edits_for(value)
        if not edits or not self.changes.can_edit(tokens.positions(head)):
            return None

        def bind_once() -> None:
            if local not in self._bound_variables:
                self._bound_variables.add(local)
                if is_starred:
                    element = self._spelling(Span(head.first, head.end - 1))
                    new = "auto " if element == "auto" else f"{self.fl}::ptr<{element}> "
                    self.changes.replace(tokens.positions(head), new, right=True)
                for edit in edits:
                    edit()

        return [bind_once]
