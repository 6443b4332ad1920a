"""Rewrites the declarations that were selected."""

from __future__ import annotations

import re
from collections import defaultdict

from tree_sitter import Node

from faultline_cuda.frontend.symbols import Function, Kind, Variable
from faultline_cuda.frontend.syntax import child
from faultline_cuda.port.changes import Span
from faultline_cuda.port.declarators import RESTRICT, Declarator, pointer_alias, read_declarator
from faultline_cuda.port.pointers import QUALIFIERS, Holder
from faultline_cuda.port.selection import Selection

HOLD_DECLARATIONS = ("compound_statement", "field_declaration_list", "case_statement")


class Declarations:
    def __init__(self, selection: Selection, fl: str, cast_arrays: set[Variable]) -> None:
        self.selection, self.fl, self.cast_arrays = selection, fl, cast_arrays
        self.syntax, self.tokens = selection.syntax, selection.host.tokens
        self.changes = selection.pointers.changes
        self.refused: set[Holder] = set()  # Selected, but impossible to rewrite.

    def rewrite(self) -> None:
        by_declaration: defaultdict[Node, dict[Node, Holder]] = defaultdict(dict)
        for holder in self.selection.chosen:
            if isinstance(holder, Function):
                by_declaration[holder.node][child(holder.node, "declarator")] = holder
            elif holder.is_dynamic_shared:
                self._dynamic_shared(holder)
            elif holder.kind != Kind.UNKNOWN and holder.declaration and holder.declarator:
                by_declaration[holder.declaration][holder.declarator] = holder
        for declaration, holders in by_declaration.items():
            self._declaration(declaration, holders)

    def _qualifiers(self, declaration: Node) -> list[Node]:
        first = child(declaration, "declarator")
        before = [each for each in declaration.children if each.end_byte <= first.start_byte]
        return [each for each in before if self.syntax.text(each) in QUALIFIERS]

    def _type_span(self, declaration: Node) -> Span:
        """The span of the type, including a `typename`, which is hidden from the parser."""
        start, end = child(declaration, "type").byte_range
        keyword = re.search(r"\btypename\s*$", self.syntax.source.code[max(start - 12, 0) : start])
        return (start - len(keyword[0]) if keyword else start), end

    def _base_type(self, declaration: Node) -> str:
        words = [self.syntax.text(each) for each in self._qualifiers(declaration)]
        return " ".join([*words, self.changes.spelling(self._type_span(declaration))])

    def _new_type(self, holder: Holder, declaration: Node, found: Declarator) -> str:
        """float* const  ->  const fl::ptr<float>;  float [M][N]  ->  fl::array<float, M, N>"""
        base, stars = self._base_type(declaration), found.stars
        if not (stars or found.extents) and (alias := pointer_alias(self.syntax, declaration)):
            *stars, last = alias[1].stars
            stars.append([*last, *map(self.syntax.text, self._qualifiers(declaration))])
            base = self._base_type(alias[0])
        is_array = holder in self.selection.arrays
        inner, outermost = (stars, []) if found.extents else (stars[:-1], stars[-1])
        element = base + "".join(" ".join(["*", *words]) for words in inner)
        if is_array:
            extents = [self.changes.spelling(each.byte_range) for each in found.extents if each]
            listed = ", ".join(f"({each})" if ">" in each else each for each in extents)
            return f"{self.fl}::array<{element}, {listed}>"
        name = "restrict_ptr" if RESTRICT.intersection(outermost) else "ptr"
        front = "".join(f"{word} " for word in outermost if word in QUALIFIERS)
        return front + ("auto" if "auto" in base.split() else f"{self.fl}::{name}<{element}>")

    def _declaration(self, declaration: Node, holders: dict[Node, Holder]) -> None:
        base, types = self._base_type(declaration), []
        declarators = declaration.children_by_field_name("declarator")
        for declarator in declarators:
            holder = holders.get(declarator)
            found = read_declarator(self.syntax, declarator, isinstance(holder, Function))
            types.append(self._new_type(holder, declaration, found) if holder and found else base)
            if holder and found:
                self._strip(declarator, holder, found)
        needs_alignment = any(map(self._needs_alignment, holders.values()))
        front = "alignas(16) " if needs_alignment and not self._attributes(declaration) else ""
        self.changes.wrap(declaration.byte_range, front, "")
        if types[0] != base:
            for qualifier in self._qualifiers(declaration):
                is_in_front = qualifier.start_byte < child(declaration, "type").start_byte
                self.changes.replace(
                    qualifier.byte_range, "", left=not is_in_front, right=is_in_front
                )
            self.changes.replace(self._type_span(declaration), types[0])
        for declarator, previous, new in zip(declarators[1:], types, types[1:], strict=False):
            if new != previous and not self._split(declaration, declarator, front, new):
                self.refused |= set(holders.values())

    def _strip(self, declarator: Node, holder: Holder, found: Declarator) -> None:
        """Removes a declarator's stars and extents, which move into its new type."""
        if found.stars:
            gap = " " if found.is_named else ""
            self.changes.replace(found.stars_span, gap, left=True, right=True)
        if found.extents:
            self.changes.replace(found.extents_span, "", left=True)
        value = declarator.child_by_field_name("value")
        rows = value.named_children if value and value.type == "initializer_list" else []
        if holder in self.selection.arrays and value and rows and rows[0].type == value.type:
            # An fl::array is a struct around the C array, so nested rows need one more brace.
            self.changes.wrap(value.byte_range, "{", "}")

    def _split(self, declaration: Node, declarator: Node, front: str, new_type: str) -> bool:
        """float *p, sum;  ->  fl::ptr<float> p; float sum;"""
        comma, parent = declarator.prev_sibling, declaration.parent
        is_in_a_block = parent is not None and parent.type in HOLD_DECLARATIONS
        if comma is None or not is_in_a_block or self._attributes(declaration):
            return False
        first = child(declaration, "declarator")
        skipped = [child(declaration, "type"), *self._qualifiers(declaration)]
        others = [
            c for c in declaration.children if c.end_byte <= first.start_byte and c not in skipped
        ]
        head = front + "".join(self.changes.spelling(each.byte_range) + " " for each in others)
        indentation = self.changes.indentation_at(declaration.start_byte)
        starts_line = self.changes.indentation_at(declarator.start_byte) is not None
        if starts_line:
            self.changes.replace(comma.byte_range, ";")
            self.changes.wrap(declarator.byte_range, f"{head}{new_type} ", "")
        else:
            gap = " " if indentation is None else f"\n{indentation}"
            has_star = self.syntax.text(declarator).startswith("*") and f"{self.fl}::" in new_type
            self.changes.replace(
                comma.byte_range,
                f";{gap}{head}{new_type}" + ("" if has_star else " "),
                right=not has_star,
            )
        return True

    def _attributes(self, declaration: Node) -> list[Span]:
        """The spans of a declaration's attributes. They are hidden from the parser, so one may
        come just before the declaration's node."""
        code, (start, end) = self.syntax.source.code, declaration.byte_range
        return [
            (first, last)
            for first, last, _ in self.tokens.attributes
            if start <= first < end or (last <= start and not code[last:start].strip())
        ]

    def _needs_alignment(self, holder: Holder) -> bool:
        """Whether it is a per-thread array that may be cast. A checked build keeps such an array
        in memory and not in registers, so a vector access needs it aligned."""
        is_array = isinstance(holder, Variable) and holder.kind == Kind.ARRAY
        return is_array and holder in self.cast_arrays and not holder.specifiers & {"__shared__"}

    def _dynamic_shared(self, variable: Variable) -> None:
        """extern __shared__ T s[];  ->  FAULTLINE_DYNAMIC_SHARED(T, s);

        The macro cannot take an alignment, more dimensions or a type with a comma, so those get
        fl::dynamic_shared."""
        declaration, fl = variable.declaration, self.fl
        assert declaration is not None and variable.declarator is not None
        found = read_declarator(self.syntax, variable.declarator)
        arguments = [self._base_type(declaration) + "*" * len(found.stars if found else ())]
        attributes = self._attributes(declaration)
        for start, end in attributes[:1]:
            written = self.changes.spelling((start, end))
            amount = re.search(r"(?:aligned|alignas|__align__) ?\((.*?)\)(?:\)\))?$", written)
            arguments += [amount[1]] if amount and amount[1] not in ("4", "8", "16") else []
        start = min([declaration.start_byte, *(first for first, _ in attributes)])
        call = f'{fl}::dynamic_shared<{", ".join(arguments)}>(0, {fl}::rest, "{variable.name}")'
        text = f"const auto {variable.name} = {call};"
        if not attributes and variable.rank == 1 and "," not in arguments[0]:
            text = f"FAULTLINE_DYNAMIC_SHARED({arguments[0]}, {variable.name});"
        self.changes.replace((start, declaration.end_byte), text)
