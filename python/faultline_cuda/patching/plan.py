"""Works out the edits of a port, and fewer of them where some cannot be made or do not compile."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from tree_sitter import Node

from faultline_cuda.findings import Finding
from faultline_cuda.patching.bindings import Bindings
from faultline_cuda.patching.changes import Changes
from faultline_cuda.patching.declarations import Declarations
from faultline_cuda.patching.host_code import HostCode
from faultline_cuda.patching.pointers import Holder, Pointers
from faultline_cuda.patching.preamble import namespace_for, preamble
from faultline_cuda.patching.project import Project
from faultline_cuda.patching.selection import Selection
from faultline_cuda.patching.uses import Uses
from faultline_cuda.patching.written_edits import EditedFile
from faultline_cuda.porting import ambiguities
from faultline_cuda.porting.expressions import Expressions
from faultline_cuda.porting.functions import Function
from faultline_cuda.porting.lexemes import Lexeme, line_and_column
from faultline_cuda.porting.packing import uses_of_packed_members
from faultline_cuda.porting.program import Program
from faultline_cuda.porting.scopes import Scopes
from faultline_cuda.porting.source import Place
from faultline_cuda.porting.syntax import descendants, statement_around
from faultline_cuda.porting.tokens import Tokens
from faultline_cuda.porting.variables import Kind, Variable


@dataclass(frozen=True)
class Plan:
    files: dict[Path, EditedFile]  # Those that change.
    # The same, with a stand-in for each binding that the user must write, so that they compile.
    to_compile: dict[Path, EditedFile]
    requests: list[Finding]
    notes: list[Finding]


class Planner:
    def __init__(self, project: Project) -> None:
        self.project, self.tokens = project, Tokens(project.source)
        self.scopes = Scopes(Program(ambiguities.parse(self.tokens)))
        self.expressions, self.syntax = Expressions(self.scopes), self.scopes.syntax
        self.host = HostCode(self.tokens, self.scopes)
        self.fl = namespace_for(self.tokens, self.syntax)
        self._packed = {end for _, end in uses_of_packed_members(self.scopes.program, self.tokens)}
        self._frozen: set[Lexeme] = set()  # Text that must stay as it is.
        self._left_raw: set[Holder] = set()
        self._selection = self._select()

    def _select(self) -> Selection:
        changes = Changes(self.project, self._frozen)
        return Selection(
            Pointers(self.expressions, changes, self._packed), self.host, self._left_raw
        )

    def plan(self) -> Plan:
        while True:
            self._selection = selection = self._select()
            uses, bindings = Uses(selection, self.fl), Bindings(selection, self.fl)
            uses.rewrite()
            declarations = Declarations(selection, self.fl, uses.cast_arrays)
            declarations.rewrite()
            bindings.write()
            changes = selection.pointers.changes
            conflicts = list(changes.conflicts())
            pointless = selection.arrays - uses.checked_arrays
            if not (conflicts or declarations.refused or pointless):
                return self._finished(changes, bindings)
            self._left_raw |= pointless or declarations.refused
            self._resolve([] if pointless else conflicts)

    def _resolve(self, conflicts: list[tuple[Lexeme | None, int]]) -> None:
        """Text that could not be edited is first frozen, which spares it the optional edits. Where
        an edit is still needed, its cause is left raw."""
        files = self.project.files
        fresh = {
            x
            for x, _ in conflicts
            if x and x not in self._frozen and x.file.path in self.project.named
        }
        self._frozen |= fresh
        if conflicts and not fresh and not self._leave_raw(position for _, position in conflicts):
            self._frozen |= {
                x for path in self.project.named for line in files[path].lines for x in line
            }
            self._left_raw |= self._chosen()

    def _chosen(self) -> set[Holder]:
        return self._selection.ported | self._selection.arrays

    def _holders_in(self, node: Node) -> set[Holder]:
        found: set[Holder] = set()
        for each in descendants(node):
            if each.type in ("identifier", "field_expression"):
                found.update(self._selection.pointers.variables(each))
        start, end = node.byte_range
        for holder in self._chosen():
            declared = holder.node if isinstance(holder, Function) else holder.declaration
            if declared is not None and start <= declared.start_byte < end:
                found.add(holder)
        return found

    def _statement_at(self, position: int) -> Node:
        node = (
            self.syntax.root.descendant_for_byte_range(position, position + 1) or self.syntax.root
        )
        while node.parent is not None and not node.type.endswith(
            ("declaration", "_expression", "_statement", "_definition")
        ):
            node = node.parent
        is_expression = node.type.endswith("_expression")
        return statement_around(node) if is_expression else node

    def _suspects(self, positions: list[int]) -> Iterable[set[Holder]]:
        """Ever wider circles around some tokens."""
        statements = {self._statement_at(position) for position in positions}
        small = {
            each
            for each in statements
            if each.type not in ("compound_statement", "translation_unit", "function_definition")
            and not each.type.endswith(("for_statement", "if_statement", "while_statement"))
        }
        yield {holder for node in small for holder in self._holders_in(node)}
        words = {word for node in small for word in self.syntax.words(node)}
        called = [each for each in self._selection.functions if each.name in words]
        yield {holder for each in called for holder in (each, *each.parameters)}
        around = [
            f
            for f in self._selection.functions
            for at in positions
            if f.node.start_byte <= at < f.node.end_byte
        ]
        yield {holder for function in set(around) for holder in self._holders_in(function.node)}
        yield {each for each in self._chosen() if isinstance(each, Variable) and each.owner is None}

    def _leave_raw(self, positions: Iterable[int]) -> bool:
        """Says whether there was anything to leave."""
        for suspects in self._suspects(list(positions)):
            if found := suspects & self._chosen():
                self._left_raw |= found
                return True
        return False

    def back_off(self, places: Iterable[Place], plan: Plan) -> bool:
        """Ports less at some lines of the ported files. Says whether the next plan will differ."""
        is_changed = False
        for file, line in set(places):
            written, edited = self.project.files.get(Path(file)), plan.to_compile.get(Path(file))
            lexemes = (
                set(written.by_line_number.get(edited.old_line(line) if edited else line, ()))
                if written
                else set()
            )
            indices = [
                index
                for index, token in enumerate(self.project.tokens)
                if token.lexeme in lexemes or (token.inside and token.inside[0].first in lexemes)
            ]
            touched = self._selection.pointers.changes.edited_among(indices) - self._frozen
            self._frozen |= touched
            positions = [self.project.position(index) for index in indices]
            is_changed |= bool(touched) or self._leave_raw(positions)
        return is_changed

    def _edited(self, changes: Changes) -> dict[Path, EditedFile]:
        return {
            file.path: EditedFile(file, [*edits, *preamble(file, edits, self.fl)])
            for file, edits in changes.written().items()
            if file.path in self.project.files
        }

    def _finished(self, changes: Changes, bindings: Bindings) -> Plan:
        files = self._edited(changes)

        def finding(position: int, kind: str, message: str, mend: str) -> Finding:
            file, start = self.project.written_at(position)
            edited = files.get(file.path) or EditedFile(file, [])
            place = line_and_column(edited.text(), edited.new_position(start))
            return Finding(str(file.path), *place, kind, message, mend)

        requests = []
        for span, argument, name in bindings.requests:
            mend = f'Write {self.fl}::bind({argument}, COUNT, "{name}").'
            requests.append(
                finding(span[0], "binding", f"the size of `{argument}` is not at hand", mend)
            )
            changes.wrap(span, "::faultline::bind(", ", 0)")
        notes = [
            finding(kernel.node.start_byte, "kernel", *text)
            for kernel, *text in self._kernel_notes()
        ]
        return Plan(files, self._edited(changes), sorted(set(requests)), sorted(set(notes)))

    def _kernel_notes(self) -> Iterable[tuple[Function, str, str]]:
        launched = {name for names, _ in self.host.launches_with_types() for name in names}
        for kernel in (each for each in self.scopes.functions if each.is_kernel):
            if self.project.written_at(kernel.node.start_byte)[0].path not in self.project.named:
                continue
            pointers = [each for each in kernel.parameters if each.kind == Kind.POINTER]
            declared = [
                self.project.written_at(each.node.start_byte)[0].path
                for each in self.scopes.program.by_name[kernel.name]
            ]
            elsewhere = [path.name for path in declared if path not in self.project.named]
            if pointers and (reason := self.host.why_kernel_stays_raw(kernel)):
                yield (
                    kernel,
                    f"`{kernel.name}` keeps its raw pointers: {reason}",
                    "Port it by hand, with its launch.",
                )
            elif pointers and elsewhere:
                yield (
                    kernel,
                    f"`{kernel.name}` keeps its raw pointers: it is also declared in {elsewhere[0]}",
                    "Name that file too.",
                )
            elif kernel.name not in launched and self._selection.ported.intersection(pointers):
                yield (
                    kernel,
                    f"no launch of `{kernel.name}` was found",
                    "Name the file that launches it too, or bind its arguments there.",
                )
