"""Says whether a struct's pointer can become an fl::ptr, which makes the struct larger."""

from __future__ import annotations

from tree_sitter import Node

from faultline_cuda.frontend.symbols import Kind, Variable
from faultline_cuda.frontend.syntax import ancestors, around
from faultline_cuda.frontend.variables import declared_by
from faultline_cuda.port.host_variables import HostVariables

COMPARISONS = ("==", "!=", "&&", "||", "?")
DECLARATIONS = ("declaration", "parameter_declaration", "field_declaration", "function_definition")
# Where an object of the struct may be named.
USES_OF_AN_OBJECT = (
    *("field_expression", "argument_list", "return_statement", "lambda_capture_specifier"),
    *("assignment_expression", "init_declarator"),
)


def can_port_member(variables: HostVariables, member: Variable) -> bool:
    """Whether host code only assigns and tests it, and no code depends on its struct's layout."""
    tokens, program = variables.tokens, variables.program
    for at in variables.host.member_mentions(member):
        before = tokens.start_of_postfix(at) - 1
        is_condition = tokens[before - 1] == "if" and tokens[at + 1] == ")"
        is_tested = is_condition or tokens[before] == "!" or tokens[at + 1] in COMPARISONS
        is_value_used = tokens[before] in ("(", "=", "return") and tokens[at - 2] not in ("{", ",")
        is_assigned = tokens[at + 1] == "=" and not is_value_used
        if tokens[before] in ("&", "*") or not (is_tested or is_assigned):
            return False
    # The classes that have this one as a base or a member grow too.
    classes = [member.class_name]
    parts = [(m.class_name, m.specifiers) for named in program.members.values() for m in named]
    for name in classes:
        outer = {each for each, words in (*parts, *program.base_clauses) if name in words}
        classes += outer.difference(classes)
    mentions = map(variables.node_at, tokens.find(*classes))
    return all(classes) and all(_hides_the_layout(variables, each) for each in mentions)


def _hides_the_layout(variables: HostVariables, name: Node) -> bool:
    """Whether a mention of a class only defines it, derives from it, or declares plain variables.
    So there is no union, alias, cast, sizeof, array or pointer, and no filling by position."""
    parent = next(
        a for a in ancestors(name) if a.type not in ("template_type", "qualified_identifier")
    )
    if parent.type in ("struct_specifier", "class_specifier") and parent.parent is not None:
        parent = parent.parent
        if parent.type not in (*DECLARATIONS, "type_definition"):
            return parent.type != "type_descriptor"
    if parent.type == "type_definition":  # Only `typedef struct { ... } name;` has no other name.
        words = variables.syntax.words(parent)
        return words[1] == "struct" and words[-3:-1] == ["}", variables.syntax.text(name)]
    if parent.type == "compound_literal_expression":
        return not _fills_by_position(variables, parent.named_children[-1])
    if parent.type not in DECLARATIONS:
        return parent.type == "base_class_clause"
    declared = declared_by(variables.syntax, parent, {})
    return all(_is_plain(variables, each) for each in declared)


def _is_plain(variables: HostVariables, variable: Variable) -> bool:
    """Whether it is one object, whose address, size and parts are never asked for."""
    declarator = variable.declarator
    if variable.kind != Kind.UNKNOWN or declarator is None:
        return False
    if _fills_by_position(variables, declarator.child_by_field_name("value")):
        return False
    scopes = ("function_definition", "translation_unit")
    scope = next((a for a in ancestors(declarator) if a.type in scopes), declarator)
    if declarator.parent and declarator.parent.type == "parameter_declaration" and not scope.parent:
        return True  # A prototype's.
    uses = variables.mentions(variable.name, declarator.end_byte, scope.end_byte)
    return uses is not None and all(_is_used_whole(variables, each) for each in uses)


def _is_used_whole(variables: HostVariables, name: Node) -> bool:
    parent = around(name)[1]
    is_deduced = "auto" in variables.syntax.specifiers(parent.parent or parent).split()
    is_filled = _fills_by_position(variables, parent.child_by_field_name("right"))
    return parent.type in USES_OF_AN_OBJECT and not (is_deduced or is_filled)


def _fills_by_position(variables: HostVariables, value: Node | None) -> bool:
    words = variables.syntax.words(value) if value else []
    return words[:1] == ["{"] and words[1] not in ("}", ".") and words[1:] != ["0", "}"]
