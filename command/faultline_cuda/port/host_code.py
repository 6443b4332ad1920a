"""Finds what host code does with kernels, device functions and the members of structs.

It is read as tokens, since launches often sit inside a library's macros, which may not parse.
"""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property

from faultline_cuda.frontend.launches import Launch, kernel_name_in
from faultline_cuda.frontend.scopes import Scopes
from faultline_cuda.frontend.symbols import Function, Variable
from faultline_cuda.frontend.tokens import Span, Tokens
from faultline_cuda.port.kernel_uses import KernelUses

# These take a kernel's arguments as void*, so passing a raw pointer for an fl::ptr would compile.
ERASE_TYPES = (
    *("cudaLaunchKernel", "cudaLaunchKernelExC", "cudaLaunchCooperativeKernel"),
    *("cuLaunchKernel", "cuLaunchKernelEx", "cudaKernelNodeParams", "kernelParams"),
)


class HostCode:
    def __init__(self, tokens: Tokens, scopes: Scopes) -> None:
        self.tokens, self.scopes = tokens, scopes
        self.uses = KernelUses(tokens)
        program = scopes.program
        self._device = sorted(each.node.byte_range for each in program.functions if each.body)

    def is_device_code(self, position: int) -> bool:
        before = bisect_right(self._device, (position + 1, 0))
        return before > 0 and position < self._device[before - 1][1]

    def kernels_of(self, launch: Launch) -> set[str]:
        """The kernel that a launch names. If it names a variable, the kernels assigned to that."""
        tokens = self.tokens
        name = tokens[launch.name] if launch.name is not None else ""
        if launch.name is None or name in self.uses.kernels:
            return {name} - {""}
        body = self.body_around(launch.name)
        assigned = [
            self.value_after(at + 1) for at in self.mentions(name, body) if tokens[at + 1] == "="
        ]
        named = {tokens[at] for span in assigned for at in range(*span)}
        return named & self.uses.kernels.keys()

    def launches_with_types(self) -> Iterator[tuple[set[str], list[Span]]]:
        """The kernels and the arguments of each launch that keeps its arguments' types."""
        for launch in self.uses.launches:
            yield self.kernels_of(launch), launch.arguments
        yield from self._launches_by_a_function

    @cached_property
    def _launches_by_a_function(self) -> list[tuple[set[str], list[Span]]]:
        """Launches by a function that is given the kernel. The kernel's arguments are the last of
        the call, as in cudaLaunchKernelEx, or a second call's, as in fl::launch(k, ...)(x, n)."""
        tokens, program, found = self.tokens, self.scopes.program, []
        for opener in filter(tokens.partner.__contains__, tokens.find("(")):
            callee = tokens[tokens.before_template_arguments(opener - 1)]
            if callee.startswith(("cuda", "cuLaunch")) and callee != "cudaLaunchKernelEx":
                continue
            words = tokens.words(Span(opener, tokens.after(opener)))
            if self.uses.kernels.keys().isdisjoint(words):
                continue
            arguments = tokens.items(opener)
            for position, argument in enumerate(arguments):
                at = kernel_name_in(tokens, argument)
                name = tokens[at] if at is not None else ""
                counts = {len(f.parameters) for f in program.by_name.get(name, ()) if f.is_kernel}
                later = arguments[position + 1 :]
                if tokens[tokens.after(opener)] == "(":
                    later = tokens.items(tokens.after(opener))
                found += [({name}, later[-n:]) for n in counts if 0 < n <= len(later)]
        return found

    def launch_arguments(self) -> Iterator[tuple[Span, list[Variable]]]:
        """Each argument of a launch in host code, and the parameters that it may go to."""
        for names, arguments in self.launches_with_types():
            kernels = [
                each
                for name in sorted(names)
                for each in self.scopes.program.by_name.get(name, ())
                if each.is_kernel and each.required_count <= len(arguments) <= len(each.parameters)
            ]
            for position, argument in enumerate(arguments if kernels else ()):
                if not self.is_device_code(self.tokens.starts[argument.first]):
                    yield argument, [each.parameters[position] for each in kernels]

    def why_kernel_stays_raw(self, kernel: Function) -> str:
        """Why the kernel's parameters cannot be ported. Empty if they can."""
        uses = self.uses.of.get(kernel.name)
        if uses is None:
            return "its declaration could not be read"
        if uses.is_cast or (uses.is_address_taken and self.tokens.find(*ERASE_TYPES)):
            return "it may be launched with its arguments as void*, where no type is checked"
        declarations = self.uses.kernels[kernel.name].declarations
        if not uses.launches and any('"C"' in each.prefix for each in declarations):
            return 'it is extern "C", and may be launched by name with raw pointers'
        return ""

    def member_mentions(self, member: Variable) -> list[int]:
        tokens = self.tokens
        found = [at for at in tokens.find(member.name) if tokens[at - 1] in (".", "->")]
        return [at for at in found if not self.is_device_code(tokens.starts[at])]

    def assignments_to(self, member: Variable) -> list[Span]:
        """The values that host code assigns to a member."""
        found = self.member_mentions(member)
        return [self.value_after(at + 1) for at in found if self.tokens[at + 1] == "="]

    def fills_member(self, member: Variable) -> bool:
        kernels = [each for each in self.scopes.functions if each.is_kernel]
        types = {word for each in kernels for p in each.parameters for word in p.specifiers}
        return member.class_name in types or bool(self.assignments_to(member))

    def value_after(self, equals: int) -> Span:
        tokens, end = self.tokens, equals + 1
        while tokens[end] not in ("", ";", ")", "}"):
            end = tokens.after(end)
        return next(iter(tokens.split(Span(equals + 1, end))), Span(end, end))

    def launches_directly(self, argument: Span) -> bool:
        """Whether an argument of a launch goes straight to the kernel. A function of the user's
        that launches it may also do anything else with it."""
        tokens = self.tokens
        opener = max(at for at in tokens.find("(") if at < argument.first < tokens.after(at))
        if tokens.words(Span(opener - 3, opener)) == [">"] * 3:
            return True
        if tokens[opener - 1] == ")":
            opener = tokens.partner[opener - 1]
        name = tokens.before_template_arguments(opener - 1)
        is_ours = tokens[tokens.start_of_qualified(name)] in self.scopes.syntax.library_namespaces
        return is_ours or tokens[name] == "cudaLaunchKernelEx"

    def blocks_around(self, index: int) -> list[Span]:
        """The braced blocks that hold a token, innermost first."""
        tokens = self.tokens
        openers = [at for at in tokens.find("{") if at < index < tokens.partner.get(at, at)]
        return [Span(at, tokens.partner[at] + 1) for at in reversed(openers)]

    def body_around(self, index: int) -> Span:
        """The function that holds a token, with its parameters."""
        tokens = self.tokens
        for block in reversed(self.blocks_around(index)):
            first = tokens.start_of_statement(block.first)
            head = tokens.words(Span(first, block.first))
            if ")" in head and "namespace" not in head:
                return Span(first, block.end)
        return Span(tokens.start_of_statement(index), index + 1)

    def mentions(self, name: str, span: Span) -> list[int]:
        """The tokens of a span that name this variable. A member of the same name is ignored."""
        found = (at for at in self.tokens.find(name) if span.first <= at < span.end)
        return [at for at in found if self.tokens[at - 1] not in (".", "->", "::")]
