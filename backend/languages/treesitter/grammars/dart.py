"""Dart. Its grammar lays the parts of a member, and of `a.b(c)`, side by side; here each becomes one node."""

import tree_sitter_dart

from pando.backend.languages.treesitter.branches import Branch, attach, joined, unwrap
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
from pando.backend.model.syntax import LIST, Node

_GRAMMAR = Grammar(tree_sitter_dart.language)
# What a member becomes, by the signature in it.
_MEMBERS = {
    **dict.fromkeys(words("function_signature operator_signature"), "function_definition"),
    **dict.fromkeys(words("getter_signature setter_signature"), "accessor_definition"),
    **{kind: "constructor_definition" for kind in _GRAMMAR.kinds if kind.endswith("constructor_signature")},
}
_WHOLE = words(
    "library_name import_or_export part_directive part_of_directive script_tag type_alias class_definition"
    " enum_declaration mixin_declaration extension_declaration extension_type_declaration ERROR"
)
_FUNCTIONS = frozenset({*_MEMBERS.values(), "function_expression", "lambda_expression"})
_LOOPS = words("for_statement while_statement do_statement")


def _chain(branch: Branch) -> None:
    attach(branch, lambda _, second: "selector_chain" if second.kind in ("selector", "cascade_section") else None)


def _argument(branch: Branch) -> None:
    _chain(branch)
    unwrap(branch)


def _group_members(holder: Branch) -> None:
    """A member reaches to its `;` or its body. In an enum, members follow the constants and a `;`."""
    kinds = [child.kind for child in holder.children]
    opener = ";" if holder.kind == "enum_body" else "{"
    first = 0 if holder.kind == "program" else kinds.index(opener) + 1 if opener in kinds else len(kinds)
    grouped, parts = holder.children[:first], list[Branch]()
    for child in holder.children[first:]:
        if child.kind == "}":
            grouped, parts = [*grouped, *parts, child], []
        elif child.kind in _WHOLE or child.kind in (";", "function_body"):
            grouped.append(_member([*parts, child]))
            parts = []
        else:
            parts.append(child)
    holder.children = grouped + parts


def _member(parts: list[Branch]) -> Branch:
    if parts[-1].kind in _WHOLE:
        parts[-1].children[:0] = parts[:-1]
        return parts[-1]
    parts = _opened(parts, words("declaration method_signature"))
    kind = next((_MEMBERS[part.kind] for part in parts if part.kind in _MEMBERS), "variable_definition")
    return joined(kind, _opened(parts, frozenset(_MEMBERS)))


def _opened(parts: list[Branch], kinds: frozenset[str]) -> list[Branch]:
    return [each for part in parts for each in (part.children if part.kind in kinds else [part])]


def _constructor(node: Node) -> Declaration | None:
    """`Point.origin()` is known by its last name."""
    head = node.children[: next((index for index, child in enumerate(node.children) if child.kind == LIST), 0)]
    return named(node, "constructor", next((child for child in reversed(head) if child.kind == "identifier"), None))


def _parameter(node: Node) -> Declaration | None:
    names = [each for each in node.descendants("identifier") if each.owner.kind in (node.kind, "constructor_param")]
    return named(node, "parameter", node.child("name") or next(iter(names), None))


DESCRIPTION = Description(
    title="Dart",
    reader=_GRAMMAR,
    lists={
        "program": Run("statements"),
        "block": braced("statements"),
        **dict.fromkeys(words("class_body extension_body"), braced("members", inline=True)),
        "enum_body": Run("members", "{", "; }", ","),
        "switch_block": braced("clauses"),
        **dict.fromkeys(words("switch_statement_case switch_statement_default"), Run("statements", ":")),
        "formal_parameter_list": bracketed("parameters", "()", inline=True),
        "optional_formal_parameters": Run("parameters", "[ {", "] }", ","),
        "arguments": bracketed("arguments", "()", inline=True),
        "type_parameters": bracketed("type-parameters", "<>", inline=True),
        "type_arguments": bracketed("type-arguments", "<>", inline=True),
        "list_literal": bracketed("elements", "[]"),
        "set_or_map_literal": bracketed("elements", "{}"),
    },
    regroup={
        **dict.fromkeys(_GRAMMAR.kinds, _chain),
        "argument": _argument,
        **dict.fromkeys(words("program class_body extension_body enum_body"), _group_members),
    },
    added_kinds=frozenset({*_MEMBERS.values(), "variable_definition", "selector_chain"}),
    declarations={
        "class_definition": "class",
        "mixin_declaration": named_by("class", "identifier"),
        **dict.fromkeys(words("extension_declaration extension_type_declaration"), "class"),
        "enum_declaration": "enum",
        "enum_constant": "enum-member",
        "type_alias": named_by("type", "type_identifier"),
        "function_definition": "function",
        "function_signature": "function",
        "accessor_definition": "accessor",
        "constructor_definition": _constructor,
        **dict.fromkeys(words("initialized_identifier static_final_declaration"), named_by("variable", "identifier")),
        **dict.fromkeys(words("initialized_variable_definition for_loop_parts"), "variable"),
        "formal_parameter": _parameter,
        "type_parameter": named_by("type-parameter", "type_identifier"),
    },
    names=words("identifier type_identifier identifier_dollar_escaped"),
    strings=words("string_literal"),
    interpolations=words("template_substitution"),
    callables=_FUNCTIONS,
    imports=words("import_or_export"),
    comment=C_COMMENT,
    context_keywords=jumps(_FUNCTIONS, _LOOPS, "switch_statement"),
    is_prologue=lambda node: node.kind in ("script_tag", "library_name", "part_of_directive"),
    indent=b"  ",
)
