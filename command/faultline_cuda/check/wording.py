"""What `faultline check` says of each kind of gap: what is wrong, and the fix."""

from __future__ import annotations

from typing import NamedTuple

from tree_sitter import Node

from faultline_cuda.check.origins import MadeFrom, Origin
from faultline_cuda.frontend.expressions import Expressions
from faultline_cuda.frontend.syntax import bare, child, is_address_of, is_element


class Gap(NamedTuple):
    node: Node
    kind: str
    message: str
    fix: str


class Wording:
    def __init__(self, expressions: Expressions, packed: set[int]) -> None:
        """`packed` has the end of each mention of a member that may be misaligned."""
        self.expressions, self.syntax, self._packed = expressions, expressions.syntax, packed

    def code(self, node: Node) -> str:
        text = self.syntax.shown(node)
        return text if len(text) <= 60 else text[:57] + "..."

    def _as_sum(self, address: Node) -> str:
        """`&x[i]` and `x[i]` both give `x + i`."""
        element = bare(child(address, "argument") if is_address_of(address) else address)
        if element.type != "subscript_expression":
            return "p + i"
        index = self.syntax.shown(child(element, "indices"))[1:-1].strip()
        offset = index if index.replace("_", "").replace(".", "").isalnum() else f"({index})"
        pointer = self.code(child(element, "argument"))
        return pointer if index == "0" else f"{pointer} + {offset}"

    def access(self, node: Node, origin: Origin) -> Gap:
        """The gap of an access or an argument whose pointer comes from `origin`."""
        lead, source = f"`{self.code(node)}` goes through", self.code(origin.node)
        match origin.made_from:
            case MadeFrom.ARRAY:
                return self._array(node, lead, origin.node)
            case MadeFrom.CHECKED_RANGE:
                message = f"{lead} an offset from `{source}`, which may leave the checked range"
                return Gap(node, "raw_pointer", message, "Keep an fl::ptr, as fl::limit gives.")
            case MadeFrom.ELEMENT:
                message = f"{lead} a raw pointer, made by `{source}`"
                return Gap(node, "raw_pointer", message, "Keep an fl::ptr all the way here.")
            case MadeFrom.VARIABLE:
                message = f"{lead} the address of one object, `{source}`, and may go past it"
                fix = 'Give it bounds with fl::bind(address, count, "name"), and then fl::cast.'
                return Gap(node, "escape", message, fix)
        message = f"{lead} the raw pointer `{source}`"
        return Gap(node, "raw_pointer", message, "Make that an fl::ptr, and fl::bind it.")

    def _array(self, node: Node, lead: str, array: Node) -> Gap:
        while is_element(array := bare(array)):
            array = child(array, "argument")
        members = self.expressions.members(array) if array.type == "field_expression" else []
        if any(member.may_be_flexible for member in members) or array.end_byte in self._packed:
            fix = "It is open-ended or packed, so use fl::cast on the pointer to its struct."
            return Gap(node, "member_array", f"{lead} the member array `{self.code(array)}`", fix)
        name, variable = self.code(array), self.expressions.scopes.variable(array)
        view = f'Write fl::view({name}, "{self.syntax.name(array)}") in its place.'
        if variable is not None and variable.is_dynamic_shared:
            fix = f'Declare it as fl::dynamic_shared<T>(0, fl::rest, "{name}").'
            return Gap(node, "c_array", f"{lead} the extern array `{name}`", fix)
        if array.type == "call_expression":
            return Gap(node, "c_array", f"{lead} `{name}`", "Index the fl::array itself.")
        if array.type == "field_expression" or (variable is not None and variable.class_name):
            return Gap(node, "member_array", f"{lead} the member array `{name}`", view)
        is_local = variable is not None and variable.owner and variable.position is None
        fix = "Declare it as an fl::array." if is_local else view
        return Gap(node, "c_array", f"{lead} the C array `{name}`", fix)

    def escape(self, address: Node) -> Gap:
        message = f"`{self.code(address)}` checks one element, and more are accessed through it"
        fix = f"Write {self._as_sum(address)} and keep it an fl::ptr, with fl::cast for a cast."
        return Gap(address, "escape", message, fix)

    def wide_reference(self, cast: Node, operand: Node, type_text: str) -> Gap:
        wide = type_text.rstrip("& ")
        message = f"`{self.code(operand)}` is read or written as a `{wide}`, which is wider"
        return Gap(cast, "escape", message, f"Write fl::cast<{wide}>({self._as_sum(operand)})[0].")

    def library_argument(self, argument: Node, function: str) -> Gap:
        message = f"`{self.code(argument)}` is a raw pointer, and `{function}` may go out of bounds"
        fix = "Check the range that it touches: fl::checked_raw(p, count), on an fl::ptr."
        if function in ("make_gmem_ptr", "make_smem_ptr", "make_tensor"):
            fix = "Give it an fl::ptr, and include <faultline/interop/cute.hpp>."
        return Gap(argument, "library", message, fix)

    def shared_address(self, call: Node) -> Gap:
        message = f"`{self.code(call)}` does not check all that the PTX will touch"
        fix = "Write fl::shared_address<BYTES>(p), on an fl::ptr."
        return Gap(call, "inline_ptx", message, fix)

    def inline_ptx(self, operand: Node, origins: set[Origin]) -> Gap:
        message = f"inline PTX accesses memory at `{self.code(operand)}`"
        fix = "Give it fl::checked_raw<ALIGNMENT>(p, count), or fl::shared_address<BYTES>(p)."
        if any(origin.made_from == MadeFrom.CHECKED_RANGE for origin in origins):
            fix = "Add the offset before the check, as in fl::cast<char>(p) + offset."
        return Gap(operand, "inline_ptx", message, fix)

    def other_class(self, node: Node, name: str) -> Gap:
        fix = "Use an fl::array." if name == "array" else "Use an fl::ptr or a view."
        if "TensorAccessor" in name:
            fix = "Take an fl::strided<T, Rank>, bound by fl::from_torch."
        if name == "mdspan":
            fix = "Index fl::from_mdspan(m), or give it an fl::accessor."
        return Gap(node, "library", f"`{self.code(node)}` goes through the class `{name}`", fix)

    def unparsed(self, node: Node) -> Gap:
        message = f"`{self.code(node)}` could not be parsed, so its accesses are not known"
        return Gap(node, "unparsed", message, "Write the statement more simply.")
