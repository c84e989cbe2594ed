"""Java."""

import tree_sitter_java

from pando.backend.languages.treesitter.description import (
    C_COMMENT,
    Description,
    Run,
    braced,
    bracketed,
    jumps,
    named,
    named_by,
    words,
)
from pando.backend.languages.treesitter.grammar import Grammar
from pando.backend.model.facts import Declaration
from pando.backend.model.syntax import Node

_FUNCTIONS = words("method_declaration constructor_declaration compact_constructor_declaration lambda_expression")
_LOOPS = words("for_statement enhanced_for_statement while_statement do_statement")


def _variable(node: Node) -> Declaration | None:
    return named(node, "parameter" if node.owner.kind == "spread_parameter" else "variable", node.child("name"))


def _lambda_parameter(node: Node) -> Declaration | None:
    return named(node, "parameter", node) if node.role in ("parameter", "parameters") else None


DESCRIPTION = Description(
    title="Java",
    reader=Grammar(tree_sitter_java.language),
    lists={
        "program": Run("statements"),
        **dict.fromkeys(words("block constructor_body"), braced("statements")),
        **dict.fromkeys(words("class_body interface_body annotation_type_body"), braced("members", inline=True)),
        "enum_body": Run("members", "{", "} enum_body_declarations", ","),
        "enum_body_declarations": Run("members", ";"),
        "switch_block": braced("clauses"),
        "switch_block_statement_group": Run("statements", ":"),
        "modifiers": Run("modifiers", inline=True),
        **dict.fromkeys(words("formal_parameters inferred_parameters"), bracketed("parameters", "()", inline=True)),
        **dict.fromkeys(words("argument_list annotation_argument_list"), bracketed("arguments", "()", inline=True)),
        "type_parameters": bracketed("type-parameters", "<>", inline=True),
        "type_arguments": bracketed("type-arguments", "<>", inline=True),
        **dict.fromkeys(words("array_initializer element_value_array_initializer"), bracketed("elements", "{}")),
        "type_list": Run("elements", separator=","),
    },
    declarations={
        **dict.fromkeys(words("class_declaration record_declaration"), "class"),
        **dict.fromkeys(words("interface_declaration annotation_type_declaration"), "interface"),
        "enum_declaration": "enum",
        "enum_constant": "enum-member",
        **dict.fromkeys(words("method_declaration annotation_type_element_declaration"), "method"),
        **dict.fromkeys(words("constructor_declaration compact_constructor_declaration"), "constructor"),
        "variable_declarator": _variable,
        **dict.fromkeys(words("enhanced_for_statement resource catch_formal_parameter"), "variable"),
        "formal_parameter": "parameter",
        "identifier": _lambda_parameter,
        "type_parameter": named_by("type-parameter", "type_identifier"),
    },
    names=words("identifier type_identifier"),
    strings=words("string_literal character_literal"),
    callables=_FUNCTIONS,
    imports=words("import_declaration"),
    comment=C_COMMENT,
    context_keywords=jumps(_FUNCTIONS, _LOOPS, "switch_expression"),
    is_prologue=lambda node: node.kind in ("package_declaration", "explicit_constructor_invocation"),
)
