"""C#."""

import tree_sitter_c_sharp

from pando.backend.languages.treesitter.branches import unwrap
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

_FUNCTIONS = words(
    "method_declaration constructor_declaration destructor_declaration operator_declaration accessor_declaration"
    " conversion_operator_declaration local_function_statement lambda_expression anonymous_method_expression"
)
_LOOPS = words("for_statement foreach_statement while_statement do_statement")
_MODIFIED = words(
    "class_declaration struct_declaration interface_declaration record_declaration enum_declaration field_declaration"
    " method_declaration constructor_declaration property_declaration event_declaration event_field_declaration"
)


def _parameter_array(node: Node) -> Declaration | None:
    return named(node, "parameter", node.child("name")) if node.role == "parameter" else None


def _loop_variable(node: Node) -> Declaration | None:
    left = node.child("left")
    return named(node, "variable", left) if left and left.kind == "identifier" else None


DESCRIPTION = Description(
    title="C#",
    # A directive may stand between any two tokens.
    reader=Grammar(tree_sitter_c_sharp.language, trivia=lambda kind: kind.startswith(("#", "preproc_"))),
    lists={
        "compilation_unit": Run("statements"),
        "block": braced("statements"),
        "declaration_list": braced("members", inline=True),
        "namespace_declaration/declaration_list": braced("declarations", inline=True),
        "enum_member_declaration_list": bracketed("members", "{}"),
        **dict.fromkeys(words("accessor_list switch_body"), braced("clauses")),
        "switch_section": Run("statements", ":"),
        **dict.fromkeys(_MODIFIED, Run("modifiers", only="attribute_list modifier")),
        "parameter_list": bracketed("parameters", "()", inline=True),
        "bracketed_parameter_list": bracketed("parameters", "[]", inline=True),
        **dict.fromkeys(words("argument_list attribute_argument_list"), bracketed("arguments", "()", inline=True)),
        "type_parameter_list": bracketed("type-parameters", "<>", inline=True),
        "type_argument_list": bracketed("type-arguments", "<>", inline=True),
        "initializer_expression": bracketed("elements", "{}"),
        "collection_expression": bracketed("elements", "[]"),
        "switch_expression": bracketed("clauses", "{}"),
    },
    regroup=dict.fromkeys(words("argument collection_element expression_element"), unwrap),
    declarations={
        **dict.fromkeys(words("class_declaration struct_declaration record_declaration"), "class"),
        **dict.fromkeys(words("namespace_declaration file_scoped_namespace_declaration"), "namespace"),
        "interface_declaration": "interface",
        "enum_declaration": "enum",
        "enum_member_declaration": "enum-member",
        "delegate_declaration": "type",
        "method_declaration": "method",
        "local_function_statement": "function",
        "constructor_declaration": "constructor",
        **dict.fromkeys(words("property_declaration event_declaration"), "property"),
        **dict.fromkeys(words("variable_declarator catch_declaration declaration_pattern"), "variable"),
        "declaration_expression": "variable",
        "foreach_statement": _loop_variable,
        "parameter": "parameter",
        "list_value": _parameter_array,
        "implicit_parameter": lambda node: named(node, "parameter", node),
        "type_parameter": "type-parameter",
        "using_directive": "alias",
    },
    names=words("identifier implicit_parameter"),
    strings=words(
        "string_literal verbatim_string_literal raw_string_literal character_literal interpolated_string_expression"
        " string_content interpolation_format_clause"
    ),
    interpolations=words("interpolation"),
    callables=_FUNCTIONS,
    imports=words("using_directive"),
    comment=C_COMMENT,
    context_keywords=jumps(_FUNCTIONS, _LOOPS, "switch_statement"),
    has_macros=True,
)
