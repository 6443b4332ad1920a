"""Lists the names that a header declares, and whether each has a doc comment.

A comment counts if it is directly above the declaration, or ends the line of a declaration that
has only one. Overloads that follow one another may share a comment, and so may operators with no
blank line between them. The #else of a conditional may rely on the comments of its #if.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

import tree_sitter_cuda
from tree_sitter import Language, Node, Parser

# What the grammar cannot parse. Each is removed or simplified first, and keeps its lines.
ATTRIBUTES = re.compile(r"\b(FAULTLINE_(INLINE|HIDDEN|VISIBLE|HOST_DEVICE)|__forceinline__)\b")
PROTECTED_NAME = re.compile(r"(?<=\bvoid)\((\w+)\)(?=\()")  # As in void(check)(...).
HAS_INCLUDE = re.compile(r"__has_include\(<.*?>\)")
MACRO_CALL = re.compile(r"(?<!\\\n)^ *FAULTLINE_DETAIL_\w+\(.*\)$", re.MULTILINE)
NVCC_PRAGMA = re.compile(r"^#ifdef __NVCC__\n#pragma .*\n#endif$", re.MULTILINE)

CLASSES = ("class_specifier", "struct_specifier", "union_specifier", "enum_specifier")
CONDITIONALS = ("preproc_if", "preproc_ifdef", "preproc_elif", "preproc_else")
NAMES = ("identifier", "field_identifier", "type_identifier", "operator_name", "destructor_name")
DECLARATIONS = (
    *CLASSES,
    "alias_declaration",
    "declaration",
    "enumerator",
    "field_declaration",
    "function_definition",
    "preproc_def",
    "preproc_function_def",
    "template_declaration",
    "type_definition",
    "using_declaration",
)


@dataclass(frozen=True)
class Declaration:
    name: str  # With its namespaces and classes.
    line: int
    is_documented: bool


def text_of(node: Node | None) -> str:
    assert node is not None and node.text is not None
    return node.text.decode()


def last_row(node: Node) -> int:
    """A directive's node includes its newline, which is not counted."""
    return node.start_point.row + text_of(node).rstrip().count("\n")


def without_template(node: Node) -> Node:
    while node.type == "template_declaration":
        node = node.named_children[-1]
    return node


def name_of(node: Node) -> str:
    """The name that a declaration, or a part of one, declares."""
    if node.type in NAMES:
        return "".join(text_of(node).split())
    if node.type == "operator_cast":
        return f"operator {text_of(node.child_by_field_name('type'))}"
    inner = node.child_by_field_name("declarator") or node.child_by_field_name("name")
    return name_of(inner or node.child_by_field_name("type") or node.named_children[-1])


def is_doc_comment(line: str) -> bool:
    return re.match(r"\s*// +(?!NOLINT|clang-format)\S", line) is not None


class Header:
    def __init__(self, source: str) -> None:
        source = NVCC_PRAGMA.sub("#pragma\n#pragma\n#pragma", source)
        source = ATTRIBUTES.sub("", MACRO_CALL.sub("", source))
        source = PROTECTED_NAME.sub(r" \1", HAS_INCLUDE.sub("1", source))
        self.lines = source.splitlines()
        self.tree = Parser(Language(tree_sitter_cuda.language())).parse(source.encode())

    def declarations(self) -> list[Declaration]:
        """Those at namespace scope, macros, enumerators and public members."""
        return list(self._in_scope(self.tree.root_node, "", is_public=True))

    def _has_comment(self, node: Node) -> bool:
        row = node.start_point.row
        if row == last_row(node) and is_doc_comment("".join(self.lines[row].partition("//")[1:])):
            return True
        above = row - 1
        while above > 0 and re.match(r"\s*(#if|#pragma$|// NOLINT)", self.lines[above]):
            above -= 1
        # An enumerator that shares a line with its enum does not share that one's comment.
        starts_line = not self.lines[row][: node.start_point.column].strip()
        return starts_line and above >= 0 and is_doc_comment(self.lines[above])

    def _children(self, scope: Node) -> Iterator[Node]:
        """The nodes of a scope, with those of every branch of its conditionals."""
        condition = scope.child_by_field_name("condition") or scope.child_by_field_name("name")
        for node in scope.named_children:
            if node.type in CONDITIONALS:
                yield from self._children(node)
            elif node != condition:
                assert node.type != "ERROR", f"line {node.start_point.row + 1} does not parse"
                yield node

    def _in_scope(self, scope: Node, prefix: str, *, is_public: bool) -> Iterator[Declaration]:
        documented: set[str] = set()
        previous_name, previous_row = "", 0
        for node in self._children(scope):
            if node.type == "access_specifier":
                is_public = text_of(node) == "public"
            elif node.type == "namespace_definition":
                name_node, body = map(node.child_by_field_name, ("name", "body"))
                assert body is not None
                inner = f"{prefix}{text_of(name_node)}::"
                yield from self._in_scope(body, inner, is_public=True)
            elif is_public and is_declaration(node):
                declared, row = without_template(node), node.start_point.row
                name = name_of(declared)
                are_operators = name.startswith("operator") and previous_name.startswith("operator")
                is_overload = name == previous_name or (are_operators and row == previous_row + 1)
                is_alternative = node.parent is not None and node.parent.type == "preproc_else"
                is_documented = (
                    self._has_comment(node)
                    or (is_overload and previous_name in documented)
                    or (is_alternative and name in documented)
                )
                if is_documented:
                    documented.add(name)
                previous_name, previous_row = name, last_row(node)
                qualified = name if node.type.startswith("preproc") else prefix + name
                yield Declaration(qualified, row + 1, is_documented)
                yield from self._members(declared, f"{qualified}::")

    def _members(self, declared: Node, prefix: str) -> Iterator[Declaration]:
        if declared.type == "field_declaration":  # A nested class is the type of a field.
            declared = declared.child_by_field_name("type") or declared
        body = declared.child_by_field_name("body")
        if declared.type in CLASSES and body is not None:
            yield from self._in_scope(body, prefix, is_public=declared.type != "class_specifier")


def is_declaration(node: Node) -> bool:
    """False for what adds no name: `struct __half;`, `using ::memcpy;` or a specialisation."""
    if text_of(node).startswith("template <>"):
        return False
    declared = without_template(node)
    if declared.type in CLASSES:
        return declared.child_by_field_name("body") is not None
    if declared.type == "using_declaration":
        return not re.match(r"using (namespace |::)", text_of(declared))
    return declared.type in DECLARATIONS
