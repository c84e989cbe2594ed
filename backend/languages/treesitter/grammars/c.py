"""C, and what C++ shares with it."""

import tree_sitter_c

from pando.backend.languages.treesitter.branches import Branch, attach
from pando.backend.languages.treesitter.description import (
    C_COMMENT,
    Description,
    Run,
    braced,
    bracketed,
    jumps,
    named,
    words,
)
from pando.backend.languages.treesitter.grammar import Grammar
from pando.backend.model.facts import Declaration
from pando.backend.model.syntax import Node

_TYPES = words("struct_specifier union_specifier enum_specifier class_specifier")
_CONDITIONALS = words("preproc_if preproc_ifdef preproc_elif preproc_elifdef")
_HOLDERS = words("translation_unit declaration_list field_declaration_list preproc_else") | _CONDITIONALS
_NAMES = words("identifier field_identifier type_identifier namespace_identifier")
_DECLARED = words("operator_name destructor_name operator_cast primitive_type") | _NAMES
_FUNCTIONS = words("function_definition lambda_expression")
_LOOPS = words("for_statement for_range_loop while_statement do_statement")


def _finish(holder: Branch) -> None:
    """The grammar leaves the `;` of `struct S {};` and the `:` of `public:` beside what they end."""

    def kind_of(first: Branch, second: Branch) -> str | None:
        ending = ";" if first.kind in _TYPES else ":" if first.kind == "access_specifier" else None
        return first.kind if second.kind == ending else None

    attach(holder, kind_of)


def _declared(declarator: Node | None) -> tuple[Node | None, bool]:
    """The name at the heart of a declarator, and whether it is that of a function rather than of a pointer to one."""
    is_function = False
    while declarator and declarator.kind not in _DECLARED:
        if declarator.kind in ("function_declarator", "pointer_declarator", "array_declarator", "reference_declarator"):
            is_function = declarator.kind == "function_declarator"
        inner = (
            child for child in declarator.children if child.kind in _DECLARED or child.kind.endswith("_declarator")
        )
        declarator = declarator.child("declarator") or declarator.child("name") or next(inner, None)
    return declarator, is_function


def _definition(node: Node) -> Declaration | None:
    return named(node, "function", _declared(node.child("declarator"))[0])


def _parameter(node: Node) -> Declaration | None:
    kind = "type-parameter" if node.role == "type-parameter" else "parameter"
    return named(node, kind, _declared(node.child("declarator"))[0])


def _declarator(node: Node) -> Declaration | None:
    """`int a, *b, f(void);` declares three things, so each declarator is a declaration."""
    if node.field != "declarator":
        return None
    holder = node.owner.kind
    if holder not in ("declaration", "field_declaration", "type_definition", "for_range_loop"):
        return None
    name, is_function = _declared(node)
    return named(node, "type" if holder == "type_definition" else "function" if is_function else "variable", name)


def _type(node: Node) -> Declaration | None:
    """Without a body, `struct S` only uses the name."""
    has_body = node.child("members") or node.child("body")
    kind = "enum" if node.kind == "enum_specifier" else "class"
    return named(node, kind, _declared(node.child("name"))[0]) if has_body else None


DESCRIPTION = Description(
    title="C",
    reader=Grammar(tree_sitter_c.language),
    lists={
        "translation_unit": Run("statements"),
        "compound_statement": braced("statements"),
        "case_statement": Run("statements", ":"),
        "declaration_list": braced("declarations", inline=True),
        "field_declaration_list": braced("members", inline=True),
        "enumerator_list": bracketed("members", "{}"),
        **dict.fromkeys(_CONDITIONALS, Run("declarations", "name condition", "alternative #endif")),
        "preproc_else": Run("declarations", "#else"),
        "parameter_list": bracketed("parameters", "()", inline=True),
        "argument_list": bracketed("arguments", "()", inline=True),
        "initializer_list": bracketed("elements", "{}"),
    },
    regroup=dict.fromkeys(_HOLDERS, _finish),
    declarations={
        "function_definition": _definition,
        **dict.fromkeys(_TYPES, _type),
        "enumerator": "enum-member",
        **dict.fromkeys(words("parameter_declaration optional_parameter_declaration"), _parameter),
        **dict.fromkeys(words("init_declarator pointer_declarator array_declarator reference_declarator"), _declarator),
        **dict.fromkeys(words("function_declarator parenthesized_declarator primitive_type") | _NAMES, _declarator),
        "preproc_def": "variable",
        "preproc_function_def": "function",
    },
    names=_NAMES,
    strings=words("string_literal char_literal raw_string_literal system_lib_string"),
    callables=_FUNCTIONS,
    imports=words("preproc_include"),
    comment=C_COMMENT,
    context_keywords=jumps(_FUNCTIONS, _LOOPS, "switch_statement"),
    has_macros=True,
)
