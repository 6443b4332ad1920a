"""What `faultline check` says of each kind of gap: what is wrong, and the mend."""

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
    mend: str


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
        return self.code(child(element, "argument")) + f" + {offset}" * (index != "0")

    def access(self, node: Node, origin: Origin) -> Gap:
        """For an access, or an argument, whose pointer comes from `origin`."""
        lead, source = f"`{self.code(node)}` goes through", self.code(origin.node)
        match origin.made_from:
            case MadeFrom.ARRAY:
                return self._array(node, lead, origin.node)
            case MadeFrom.CLAIM:
                message = f"{lead} an offset from `{source}`, which nothing holds to that range"
                return Gap(node, "raw_pointer", message, "Keep an fl::ptr, as fl::limit gives.")
            case MadeFrom.ELEMENT:
                message = f"{lead} a raw pointer, made by `{source}`"
                return Gap(node, "raw_pointer", message, "Keep an fl::ptr all the way here.")
            case MadeFrom.VARIABLE:
                message = f"{lead} the address of one object, `{source}`, and may reach past it"
                mend = 'Give it bounds with fl::bind(address, count, "name"), and then fl::cast.'
                return Gap(node, "escape", message, mend)
        message = f"{lead} the raw pointer `{source}`"
        return Gap(node, "raw_pointer", message, "Make that an fl::ptr, and fl::bind it.")

    def _array(self, node: Node, lead: str, array: Node) -> Gap:
        while is_element(array := bare(array)):
            array = child(array, "argument")
        members = self.expressions.members(array) if array.type == "field_expression" else []
        if any(member.may_be_flexible for member in members) or array.end_byte in self._packed:
            mend = (
                "It is open-ended or packed, so reach it by fl::cast of the pointer to its struct."
            )
            return Gap(node, "member_array", f"{lead} the member array `{self.code(array)}`", mend)
        name, variable = self.code(array), self.expressions.scopes.variable(array)
        view = f'Write fl::view({name}, "{self.syntax.name(array)}") in its place.'
        if variable is not None and variable.is_dynamic_shared:
            mend = f'Declare it as fl::dynamic_shared<T>(0, fl::rest, "{name}").'
            return Gap(node, "c_array", f"{lead} the extern array `{name}`", mend)
        if array.type == "call_expression":
            return Gap(node, "c_array", f"{lead} `{name}`", "Index the fl::array itself.")
        if array.type == "field_expression" or (variable is not None and variable.class_name):
            return Gap(node, "member_array", f"{lead} the member array `{name}`", view)
        is_local = variable is not None and variable.owner and variable.position is None
        mend = "Declare it as an fl::array." if is_local else view
        return Gap(node, "c_array", f"{lead} the C array `{name}`", mend)

    def escape(self, address: Node) -> Gap:
        message = f"`{self.code(address)}` checks one element, and more are reached through it"
        mend = f"Write {self._as_sum(address)} and keep it an fl::ptr, with fl::cast for a cast."
        return Gap(address, "escape", message, mend)

    def wide_reference(self, cast: Node, operand: Node, type_text: str) -> Gap:
        wide = type_text.rstrip("& ")
        message = f"`{self.code(operand)}` is read or written as a `{wide}`, which is wider"
        return Gap(cast, "escape", message, f"Write fl::cast<{wide}>({self._as_sum(operand)})[0].")

    def handed(self, argument: Node, function: str) -> Gap:
        message = f"`{self.code(argument)}` is a raw pointer, and `{function}` may reach past it"
        mend = "Check the range that it touches: fl::checked_raw(p, count), on an fl::ptr."
        return Gap(argument, "library", message, mend)

    def shared_address(self, call: Node) -> Gap:
        message = f"`{self.code(call)}` does not check all that the PTX will touch"
        mend = "Write fl::shared_address<BYTES>(p), on an fl::ptr."
        return Gap(call, "inline_ptx", message, mend)

    def inline_ptx(self, operand: Node, origins: set[Origin]) -> Gap:
        message = f"inline PTX accesses memory at `{self.code(operand)}`"
        mend = "Give it fl::checked_raw<ALIGNMENT>(p, count), or fl::shared_address<BYTES>(p)."
        if any(origin.made_from == MadeFrom.CLAIM for origin in origins):
            mend = "Add the offset before the check, as in fl::cast<char>(p) + offset."
        return Gap(operand, "inline_ptx", message, mend)

    def other_class(self, node: Node, name: str) -> Gap:
        mend = "Use an fl::array." if name == "array" else "Use an fl::ptr or a view."
        if "TensorAccessor" in name:
            mend = "Take an fl::strided<T, Rank>, bound by fl::from_torch."
        if name == "mdspan":
            mend = "Index fl::from_mdspan(m), or give it an fl::accessor."
        return Gap(node, "library", f"`{self.code(node)}` goes through the class `{name}`", mend)

    def unparsed(self, node: Node) -> Gap:
        message = f"`{self.code(node)}` could not be parsed, so its accesses are not known"
        return Gap(node, "unparsed", message, "Write the statement more simply.")
