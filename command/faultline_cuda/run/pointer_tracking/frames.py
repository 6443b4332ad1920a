"""The variables that the rewriter adds to a function, and how its lambdas come to see them."""

from __future__ import annotations

from collections import defaultdict
from itertools import count

from faultline_cuda.frontend.edits import Edits
from faultline_cuda.frontend.symbols import Function
from faultline_cuda.frontend.syntax import Syntax, child


class Frames:
    """Each is declared at the top of its function, where no jump can pass it."""

    def __init__(self, syntax: Syntax) -> None:
        self._syntax = syntax
        self._numbers = count()
        self._declarations: defaultdict[Function, list[str]] = defaultdict(list)
        self._captures: defaultdict[Function, dict[str, str]] = defaultdict(dict)

    def new_name(self, stem: str) -> str:
        return f"faultline_{stem}_{next(self._numbers)}"

    def declare(self, function: Function, declaration: str) -> None:
        self._declarations[function].append(declaration)

    def _capture_list(self, function: Function) -> list[str]:
        text = self._syntax.text(child(function.node, "captures")).replace(" ", "")
        return [capture for capture in text[1:-1].split(",") if capture]

    def sees_enclosing(self, function: Function) -> bool:
        """`[]` must stay convertible to a function pointer. A lambda marked __device__ may be
        compiled for the host too, where it must have the same captures."""
        if function.enclosing is None or not self._capture_list(function):
            return False
        is_extended = "__device__" in function.specifiers
        return not (is_extended and "__host__" in function.outermost.specifiers)

    def can_see(self, user: Function, owner: Function) -> bool:
        while user is not owner and user.enclosing is not None and self.sees_enclosing(user):
            user = user.enclosing
        return user is owner

    def capture(self, user: Function, owner: Function, added: str, beside: str = "") -> None:
        """Each lambda in between captures `added` in the way that it captures `beside`."""
        while user is not owner and user.enclosing is not None:
            captures = self._capture_list(user)
            if f"&{beside}" in captures and beside:
                self._captures[user][added] = f"&{added}"
            elif beside in captures or captures[0] not in ("=", "&"):
                self._captures[user][added] = added
            user = user.enclosing

    def write(self, edits: Edits) -> None:
        for function, declarations in self._declarations.items():
            if function.body is not None:
                edits.insert(function.body.start_byte + 1, " ".join(declarations))
        for function, captures in self._captures.items():
            closer = child(function.node, "captures").end_byte - 1
            edits.insert(closer, "".join(f", {capture}" for capture in captures.values()))
