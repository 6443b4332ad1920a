"""Works out the edits of a port, and fewer of them where some cannot be made or do not compile."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from faultline_cuda.check.findings import Finding
from faultline_cuda.frontend import ambiguities
from faultline_cuda.frontend.expressions import Expressions
from faultline_cuda.frontend.lexemes import Lexeme, line_and_column
from faultline_cuda.frontend.packing import uses_of_packed_members
from faultline_cuda.frontend.program import Program
from faultline_cuda.frontend.scopes import Scopes
from faultline_cuda.frontend.tokens import Span, Tokens
from faultline_cuda.port.bindings import Bindings
from faultline_cuda.port.changes import Changes
from faultline_cuda.port.declarations import Declarations
from faultline_cuda.port.host_code import HostCode
from faultline_cuda.port.host_notes import host_notes
from faultline_cuda.port.pointers import Holder, Pointers
from faultline_cuda.port.preamble import namespace_for, preamble
from faultline_cuda.port.project import Project
from faultline_cuda.port.selection import Selection
from faultline_cuda.port.suspects import nearest_suspects
from faultline_cuda.port.uses import Uses
from faultline_cuda.port.written_edits import EditedFile


@dataclass(frozen=True)
class Plan:
    files: dict[Path, EditedFile]  # Those that change.
    # The same, with a stand-in for each binding that the user must write, so that they compile.
    to_compile: dict[Path, EditedFile]
    requests: list[Finding]
    notes: list[Finding]
    assumed_bound: list[Span]


def _one_request(places: set[Finding]) -> Finding:
    first, *others = sorted(places)
    lines = ", ".join(str(each.line) for each in others)
    ending = f", here and on line{'s' * (len(others) > 1)} {lines}." if others else "."
    return first._replace(mend=first.mend + ending)


class Planner:
    def __init__(self, project: Project) -> None:
        self.project, tokens = project, Tokens(project.source)
        scopes = Scopes(Program(ambiguities.parse(tokens)))
        self._expressions, self._host = Expressions(scopes), HostCode(tokens, scopes)
        self._fl = namespace_for(tokens, scopes.syntax)
        self._packed = {end for _, end in uses_of_packed_members(scopes.program, tokens)}
        self._frozen: set[Lexeme] = set()  # Text that must stay as it is.
        self._left_raw: set[Holder] = set()
        self._found_raw: set[Span] = set()  # Arguments that need a binding after all.
        self._errors: dict[int, Finding] = {}  # Those that made it port less, by position.
        self._unqualified_copies: set[int] = set()
        self._selection: Selection  # That of the last plan.

    def _select(self) -> Selection:
        pointers = Pointers(self._expressions, Changes(self.project, self._frozen), self._packed)
        return Selection(pointers, self._host, self._left_raw)

    def plan(self) -> Plan:
        while True:
            self._selection = selection = self._select()
            uses = Uses(selection, self._fl, self._unqualified_copies)
            bindings = Bindings(selection, self._fl)
            uses.rewrite()
            declarations = Declarations(selection, self._fl, uses.cast_arrays)
            declarations.rewrite()
            bindings.write(self._found_raw)
            changes = selection.pointers.changes
            if unwanted := uses.better_left_raw() or declarations.refused:
                self._left_raw |= unwanted
            elif conflicts := list(changes.conflicts()):
                self._resolve(conflicts)
            else:
                return self._finished(changes, bindings)

    def _resolve(self, conflicts: list[tuple[Lexeme | None, int]]) -> None:
        """Text that could not be edited is first frozen, which spares it the optional edits. Where
        an edit is still needed, its cause is left raw. The last resort is to change nothing."""
        named = self.project.named
        texts = {text for text, _ in conflicts if text and text.file.path in named}
        if not texts <= self._frozen:
            self._frozen |= texts
        elif not self._leave_raw([position for _, position in conflicts]):
            for path in named:
                self._frozen.update(*self.project.files[path].lines)
            self._left_raw |= self._selection.chosen

    def _leave_raw(self, positions: list[int]) -> bool:
        """Says whether there was anything to leave."""
        found = nearest_suspects(self._selection, positions)
        self._left_raw |= found
        return bool(found)

    def back_off(self, errors: Iterable[Finding], plan: Plan) -> bool:
        """Ports less where the ported files have errors. Says whether the next plan will differ."""
        changed = []
        for (file, line), error in {each[:2]: each for each in errors}.items():
            edited = plan.to_compile.get(Path(file))
            indices = self.project.indices_on(Path(file), edited.old_line(line) if edited else line)
            changed.append(self._back_off_at(indices, plan, error))
        return any(changed)

    def _back_off_at(self, indices: list[int], plan: Plan, error: Finding) -> bool:
        """Takes the smallest step that is left to take, for the tokens of one line."""
        tokens, positions = self._host.tokens, list(map(self.project.position, indices))
        if unbound := {
            span for span in plan.assumed_bound if tokens.starts[span.first] in positions
        }:
            self._found_raw |= unbound
            return True
        qualified = [at - 2 for at in tokens.find("memcpy_async") if tokens[at - 2] == "cuda"]
        copies = {tokens.starts[at] for at in qualified}.intersection(positions)
        if not copies <= self._unqualified_copies:
            self._unqualified_copies |= copies
            return True
        touched = self._selection.pointers.changes.edited_among(indices) - self._frozen
        self._frozen |= touched
        if positions:
            self._errors.setdefault(positions[0], error)
        return bool(touched) or self._leave_raw(positions)

    def _edited(self, changes: Changes) -> dict[Path, EditedFile]:
        return {
            file.path: EditedFile(file, [*edits, *preamble(file, edits, self._fl)])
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

        # A function that gives one pointer to many launches is asked for it once.
        asked: defaultdict[tuple[Span, str], set[Finding]] = defaultdict(set)
        for span, function, argument, name in bindings.requests:
            message = f"the size of `{argument}` is not at hand"
            mend = f'Write {self._fl}::bind({argument}, COUNT, "{name}")'
            asked[function, argument].add(finding(span[0], "binding", message, mend))
            # The + makes a pointer of an array, or of a class that converts to one.
            changes.wrap(span, "::faultline::bind(+(", "), 0)")
        requests = set(map(_one_request, asked.values()))
        notes = {
            finding(node.start_byte, "host_code", message, mend)
            for node, message, mend in host_notes(self._selection)
        }
        for position, error in self._errors.items():
            message = f"some edits were left out, since with them {error.message}"
            notes.add(finding(position, error.kind, message, error.mend))
        return Plan(
            files, self._edited(changes), sorted(requests), sorted(notes), bindings.assumed_bound
        )
