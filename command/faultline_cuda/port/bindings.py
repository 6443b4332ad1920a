"""Binds the pointers that the host passes to what was ported, or says which binding to write."""

from __future__ import annotations

import re
from collections.abc import Callable, Container, Iterator
from functools import partial
from typing import NamedTuple

from faultline_cuda.frontend.host_calls import DATA_POINTERS, tensor_before, tensor_name
from faultline_cuda.frontend.symbols import Variable
from faultline_cuda.frontend.tokens import CASTS, Span
from faultline_cuda.port.host_variables import HostVariables
from faultline_cuda.port.selection import Selection
from faultline_cuda.port.sizes import Sizes

NULLS = ("0", "NULL", "nullptr")
VECTOR_DATA = re.compile(
    r"thrust::raw_pointer_cast\(([\w$]+)\.data\(\)\)|([\w$]+)\.data\(\)\.get\(\)"
)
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
        self.variables = HostVariables(self.host)
        self.sizes = Sizes(self.variables, self.changes)
        self.requests: list[Request] = []
        self.assumed_bound: list[Span] = []  # Arguments of parameters that were already ported.
        self._places = dict(self._places_that_need_bounds())
        self._bound_variables: set[int] = set()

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
            is_new = parameter in self.selection.ported
            if edits is None and not (is_new or span in found_raw or self._is_plainly_raw(span)):
                self.assumed_bound.append(span)
            elif edits is None:
                text = self.sizes.spelling(span)
                name = text if text.isidentifier() else parameter.name
                function = self.host.body_around(span.first)
                self.requests.append(Request(self.tokens.positions(span), function, text, name))
            for edit in edits or ():
                edit()

    def _is_plainly_raw(self, span: Span) -> bool:
        tokens = self.tokens
        first = tokens.without_casts(span).first
        declared = self.variables.declaration_of(first)
        is_declared_raw = declared is not None and "*" in tokens.words(Span(declared - 3, declared))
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
        declared = self.variables.declaration_of(span.first) if span.end - span.first == 1 else None
        if declared is None:
            return False
        opener = tokens.start_of_qualified(tokens.before_template_arguments(declared - 1))
        is_deduced = tokens.words(Span(declared - 1, declared + 2))[::2] == ["auto", "="]
        value = self.host.value_after(declared + 1)
        return tokens[opener] in namespaces or (is_deduced and self._edits_for(value) == [])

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
        if not inner:
            return None
        element = self.sizes.spelling(Span(span.first + 1 + is_named, end - 2))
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
        """x.data_ptr<float>()  ->  fl::from_torch<fl::ptr<float>>(x, "x", fl::allow_strides)"""
        tokens, fl = self.tokens, self.fl
        getter = tokens.before_template_arguments(span.end - 3)
        tensor = tensor_before(tokens, getter) if "accessor" not in tokens[getter] else None
        if tensor is None or tensor.first != span.first:
            return None
        is_typed = tokens[getter + 1] == "<"
        element = self.sizes.spelling(Span(getter + 2, span.end - 3)) if is_typed else "void"
        if tokens[getter].startswith("const"):
            element = f"const {element}"
        star = "*" if tokens[tensor.end] == "->" else ""
        option = "" if tokens[tensor.end - 3] == "contiguous" else f", {fl}::allow_strides"
        name = "".join(tensor_name(tokens, tensor).split())
        name = name if '"' not in name else "tensor"
        return [
            self._wrapping(span, f"{fl}::from_torch<{fl}::ptr<{element}>>({star}", ""),
            self._replacing(Span(tensor.end, span.end), f', "{name}"{option})'),
        ]

    def _for_vector(self, span: Span) -> list[Edit] | None:
        """v.data().get()  ->  fl::bind(v.data().get(), v.size(), "v"), and raw_pointer_cast too"""
        found = VECTOR_DATA.fullmatch("".join(self.tokens.words(span)))
        if found is None:
            return None
        name = found[1] or found[2]
        return [self._wrapping(span, f"{self.fl}::bind(", f', {name}.size(), "{name}")')]

    def _for_variable(self, span: Span) -> list[Edit] | None:
        name = self.tokens[span.first]
        if span.end - span.first != 1:
            return None
        if count := self.sizes.count_of(span):
            return [self._wrapping(span, f"{self.fl}::bind(", f', {count}, "{name}")')]
        declared = self.variables.declaration_of(span.first)
        return self._for_local(declared) if declared is not None else None

    def _for_local(self, declared: int) -> list[Edit] | None:
        """Binds a local at its declaration, if it is used only as an argument of launches."""
        tokens = self.tokens
        head = Span(tokens.start_of_statement(declared), declared)
        value = self.host.value_after(declared + 1)
        words = tokens.words(head)
        if (
            tokens[declared + 1] != "="
            or tokens[value.end] != ";"
            or {",", "(", "static"} & set(words)
        ):
            return None
        block = self.host.blocks_around(declared)[0]
        uses = self.host.mentions(tokens[declared], Span(value.end, block.end))
        starts = {
            place.first for place in self._places if tokens[place.first + 1] in (",", ")", ";", "+")
        }
        edits = self._edits_for(value) if starts.issuperset(uses) else None
        if not edits or not self.changes.can_edit(tokens.positions(head)):
            return None

        def bind_once() -> None:
            if declared not in self._bound_variables:
                self._bound_variables.add(declared)
                if words[-1] != "auto":
                    self.changes.replace(tokens.positions(head), "const auto ", right=True)
                for edit in edits:
                    edit()

        return [bind_once]
