"""Sends each launch to its kernel's twin, with its line and the bounds of its arguments."""

from __future__ import annotations

from faultline_cuda.frontend.edits import Edits
from faultline_cuda.frontend.host_calls import tensor_before, tensor_name
from faultline_cuda.frontend.kernel_uses import Launch, kernel_name_in
from faultline_cuda.frontend.kernels import Kernel
from faultline_cuda.frontend.source import literal
from faultline_cuda.frontend.tokens import Span
from faultline_cuda.run.pointer_tracking.twins import TWIN_SUFFIX, TwinChoice, add_twin
from faultline_cuda.run.rules.generated_code import RUN, source_name

NULLS = ("0", "__null", "nullptr")


class Launches:
    def __init__(self, uses: TwinChoice, edits: Edits) -> None:
        self.uses, self.tokens, self.edits = uses, uses.tokens, edits

    def port(self, twins: frozenset[str]) -> None:
        tokens, kernels = self.tokens, self.uses.kernels
        for name in sorted(twins & kernels.keys()):
            add_twin(tokens, kernels[name], self.edits)
            self._redirect(name)
        for launch in self.uses.launches:
            name = tokens[launch.name] if launch.name is not None else ""
            if launch in self.uses.by_pointer:
                site = source_name(tokens, tokens.name(launch.callee), launch.whole.first)
                self.edits.wrap(*tokens.positions(launch.callee), f" {RUN}through(", f", {site})")
                self._note_line(launch)
            elif name in twins:
                self._pass_bounds(launch, kernels[name])
            else:
                self._connect(launch.whole, name)
                self._note_line(launch)
        for launch in self.uses.left_launches:
            self._connect(launch.whole, tokens.name(launch.callee))
            self._note_line(launch)
        for function in self.uses.library_launches:
            self._stand_in_for_library(function)
        for function, whole, kernel in self.uses.erased_launches:
            self._stand_in(function, whole, kernel)
        for _, whole, arguments in self.uses.cooperative_launches:
            self._connect(whole, tokens.name(tokens.without_casts(arguments[0])))

    def _redirect(self, name: str) -> None:
        """cudaFuncSetAttribute(k, ...)  ->  the same for k, and then for its twin
        &k  ->  paired<&k, &k_faultline>()"""
        tokens, edits, uses = self.tokens, self.edits, self.uses.of[name]
        for at, call in uses.setters:
            start, end = tokens.positions(call)
            edits.wrap(start, end, f"((void){edits.copy_of(start, end)}, ", ")")
            edits.insert(tokens.ends[at], TWIN_SUFFIX)
        # A launch through the kernel's address may size its grid by what a query says.
        for at in [] if uses.addresses else uses.queries:
            edits.insert(tokens.ends[at], TWIN_SUFFIX)
        for at in uses.addresses:
            first = tokens.start_of_qualified(at)
            whole = Span(
                first - (tokens[first - 1] == "&"), tokens.after_template_arguments(at + 1)
            )
            start, end = tokens.positions(whole)
            twin = edits.copy_of(start, tokens.ends[at]) + TWIN_SUFFIX
            twin += edits.copy_of(tokens.ends[at], end)
            edits.wrap(start, end, f" {RUN}paired<(", f"), ({twin})>()")

    def _stand_in(self, function: int, whole: Span, kernel: Span) -> None:
        """cudaLaunchKernel(k, ...)  ->  ported_cudaLaunchKernel(site, k, ...)"""
        tokens = self.tokens
        name = kernel_name_in(tokens, kernel)
        shown = tokens[name] if name is not None else tokens.name(kernel)
        prefix = RUN.removeprefix("::") if whole.first < function else f" {RUN}"
        self.edits.insert(tokens.starts[function], f"{prefix}ported_")
        self.edits.insert(tokens.ends[function + 1], f"{source_name(tokens, shown, function)}, ")

    def _stand_in_for_library(self, function: int) -> None:
        """fl::launch(k, ...)  ->  ported_launch(site, k, ...)"""
        tokens = self.tokens
        for at in range(tokens.start_of_qualified(function), function):
            self.edits.replace(tokens.starts[at], tokens.ends[at], "")
        self.edits.insert(tokens.starts[function], f" {RUN}ported_")
        shown = " ".join(tokens.name(kernel) for kernel in tokens.items(function + 1)[:1])
        self.edits.insert(tokens.ends[function + 1], f"{source_name(tokens, shown, function)}, ")

    def _line_of(self, launch: Launch) -> str:
        """An object that tells the kernel's stub where it is launched from, while it lives."""
        return f"{RUN}launch_line({source_name(self.tokens, '', launch.whole.first)})"

    def _note_line(self, launch: Launch) -> None:
        """k<<<g, b>>>(x)  ->  ((void)launch_line(site), k<<<g, b>>>(x))"""
        before = f"((void){self._line_of(launch)}, "
        self.edits.wrap(*self.tokens.positions(launch.whole), before, ")")

    def _connect(self, launch: Span, name: str) -> None:
        """A launch with no bounds still needs a fault channel, for its arrays."""
        source = source_name(self.tokens, name, launch.first)
        call = f"runtime::prepare_launch_without_bounds({source})"
        if name in self.uses.kernels and self.uses.kernels[name].takes_only_numbers:
            call = f"bounds_for({source}, {{}})"
        self.edits.wrap(*self.tokens.positions(launch), f"((void){RUN}{call}, ", ")")

    def _pass_bounds(self, launch: Launch, kernel: Kernel) -> None:
        """k<<<g, b>>>(x, n)  ->
        [&](auto&& a0, auto a1) {
          auto line = launch_line(site); k_faultline<<<g, b>>>(bounds_for(..., a0), a0, a1); }(x, n)

        So each argument is evaluated once, and its temporaries last until the launch."""
        tokens, edits = self.tokens, self.edits
        callee = " ".join(tokens.words(launch.callee))
        parameters, values, described = [], [], []
        for position, argument in enumerate(launch.arguments):
            words, name = tokens.words(argument), f"faultline_argument_{position}"
            parameter = kernel.parameter(position, len(launch.arguments))
            pack = "..." if words[-1] == "..." else ""
            # A reference to a constant such as T::size would need its definition.
            by_value = parameter.is_number or (len(words) > 2 and words[-2] == "::")
            if len(words) == 1 and words[0] in NULLS:  # It converts only where it is written out.
                parameters.append("auto")
                values.append(words[0])
                continue
            if words[0] == "{":
                typed = f" decltype({RUN}parameter_at<{position}>(&{callee}))"
                edits.wrap(*tokens.positions(argument), typed, "")
            parameters.append(f"auto{'' if by_value else '&&'}{pack} {name}")
            # nvcc rejects a static_cast here if the kernel's name is qualified.
            values.append(f"::std::forward<decltype({name})>({name}){pack}")
            if not parameter.is_number:
                source = f"{{{position}, {literal(parameter.name)}, {self._origin(argument)}}}"
                described.append(f"{RUN}passed({name}, {source}){pack}")

        source = source_name(tokens, kernel.name, launch.whole.first)
        passed = ", ".join([f"{RUN}bounds_for({source}, {{{', '.join(described)}}})", *values])
        head = f"[&]({', '.join(parameters)}) {{ auto faultline_line = {self._line_of(launch)}; "
        start = tokens.starts[launch.whole.first]
        assert launch.name is not None
        edits.insert(tokens.ends[launch.name], TWIN_SUFFIX)
        if not kernel.is_defined:
            plain = tokens.source.code[start : tokens.starts[launch.opener]].replace("\n", " ")
            twin = callee + TWIN_SUFFIX
            head += f"if (!{RUN}is_linked({twin})) {{ {RUN}runtime::prepare_launch_without_bounds("
            head += f"{source}); {plain}({', '.join(values)}); }} else "
        edits.insert(start, f" {head}")
        edits.insert(tokens.starts[launch.opener], f"({passed}); }}")

    def _origin(self, argument: Span) -> str:
        """The last three fields of an argument_source: see native/runtime/launch_table.hpp."""
        tokens = self.tokens
        first, end = tokens.without_casts(argument)
        takes_address = tokens[first] == "&"
        first += takes_address
        at = first
        while (
            at < end and tokens[at] not in ("+", "-") and not (takes_address and tokens[at] == "[")
        ):
            at = max(tokens.after(at), tokens.after_template_arguments(at))
        rest = tokens.words(Span(at, end))
        is_element = at < end and tokens.after(at) == end and tokens[at] == "["
        if at == first or "?" in tokens.words(Span(first, end)) or takes_address != is_element:
            return '"", 0, nullptr'
        root = tokens.without_casts(Span(first, at))
        getter = tokens.before_template_arguments(root.end - 3)
        tensor = tensor_before(tokens, getter)
        if tensor is not None and tensor.first == root.first:
            line = tokens.source.place(tokens.starts[getter]).line
            return f"{literal(tensor_name(tokens, tensor))}, {line}, nullptr"
        is_variable = all(tokens.is_identifier(i) or tokens[i] in (".", "->") for i in range(*root))
        value = " ".join(tokens.words(root))
        root_value = f"{RUN}as_data_pointer({value})" if rest and is_variable else "nullptr"
        return f"{literal(tokens.name(root))}, 0, {root_value}"
