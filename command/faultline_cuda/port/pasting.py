"""Says whether text that is copied to another place, or into a new expression, means the same."""

from __future__ import annotations

import re

from faultline_cuda.frontend.expressions import BUILT_IN_VECTORS
from faultline_cuda.frontend.type_names import names_a_number
from faultline_cuda.port.changes import Changes, Span
from faultline_cuda.port.mentions import Mentions

NAME = re.compile(r"(?<![\w.'])[A-Za-z_]\w*")  # Not a member, or the suffix of a number.


class Pasting:
    def __init__(self, changes: Changes, mentions: Mentions) -> None:
        self.changes, self.project, self.mentions = changes, changes.project, mentions

    def _names_in(self, span: Span) -> set[str]:
        return set(NAME.findall(self.project.source.code[span[0] : span[1]]))

    def may_hide_a_formula(self, span: Span) -> bool:
        """Whether text needs parentheses even if it parses as one term, since some build may expand
        a name in it to N + 1. A name that no file declares may be a macro of any kind."""
        macros, project = self.changes.macros_in(span), self.project
        if any(
            name in project.configurable or project.macros.is_ambiguous(name) for name in macros
        ):
            return True
        unknown = self._names_in(span) - self.mentions.declarations.keys() - BUILT_IN_VECTORS
        return not all(name == "sizeof" or names_a_number([name]) for name in unknown)

    def can_paste(self, span: Span, at: int, is_in_one_function: bool) -> bool:
        """Whether each name in a span means the same at the later position `at`, in every build.
        Whether a variable keeps its value is not considered."""
        project, start = self.project, span[0]
        last = project.position(project.indices(*span)[-1])
        if not self.changes.is_written_out(span) or project.conditionals_in(start, last):
            return False
        if at < start or project.leaves_a_branch(start, at):
            return False
        unread = {word for words in project.unread_in(*span) for word in words}
        if not all(names_a_number([word]) for word in filter(NAME.fullmatch, unread)):
            return False
        names = self._names_in(span)
        if project.defined_in(start, at) & (names | self.changes.macros_in(span)):
            return False
        if any(names.intersection(words) for words in project.unread_in(span[1], at)):
            return False
        declared = [self.mentions.declarations.get(name, []) for name in names]
        if is_in_one_function:
            return not any(start < each < at for positions in declared for each in positions)
        return all(len(set(each)) <= 1 and max(each, default=0) < start for each in declared)
