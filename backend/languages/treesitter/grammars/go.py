"""Go. A declaration without parentheses is one node, so `type S struct{}` declares `S` as `func f()` declares `f`."""

import tree_sitter_go

from pando.backend.languages.treesitter.branches import Branch, attach, unwrap
from pando.backend.languages.treesitter.description import (
    C_COMMENT,
    Description,
    Run,
    braced,
    bracketed,
    first_child,
    jumps,
    named,
    words,
)
from pando.backend.languages.treesitter.grammar import Grammar
from pando.backend.model.facts import Declaration
from pando.backend.model.syntax import Node

_FUNCTIONS = words("function_declaration method_declaration func_literal")
_CASES = words("expression_case default_case type_case communication_case")
_SWITCHES = words("expression_switch_statement type_switch_statement select_statement")
_GROUPS = words("import_declaration const_declaration var_declaration type_declaration")
_TYPE_KINDS = {"struct_type": "class", "interface_type": "interface"}
# What may declare several names, as `var a, b int` does.
_NAME_HOLDERS = {
    **dict.fromkeys(words("const_declaration const_spec var_declaration var_spec"), "variable"),
    **dict.fromkeys(words("parameter_declaration variadic_parameter_declaration"), "parameter"),
    "field_declaration": "property",
    "type_parameter_declaration": "type-parameter",
}


def _open(branch: Branch, *kinds: str) -> None:
    branch.children = [each for part in branch.children for each in (part.children if part.kind in kinds else [part])]


def _lines(holder: Branch) -> None:
    """An empty block has no `statement_list`. A written `;` belongs to what it ends."""
    _open(holder, "statement_list")
    attach(holder, lambda first, second: first.kind if second.kind == ";" and first.children else None)


def _group(declaration: Branch) -> None:
    _open(declaration, "import_spec_list", "var_spec_list")
    if any(child.kind == "(" for child in declaration.children):
        _lines(declaration)
    else:
        _open(declaration, "import_spec", "const_spec", "var_spec", "type_spec", "type_alias")


def _signature(function: Branch) -> None:
    """The receiver and the results look like the parameters, but are not the function's own list."""
    for index, child in enumerate(function.children):
        if child.slot in ("receiver", "result") and child.kind == "parameter_list":
            function.children[index] = Branch(child.slot, child.start, child.end, child.slot, children=child.children)
        if child.slot == "result":
            function.children[index].slot = "return_type"


def _type(node: Node) -> Declaration | None:
    written = node.child("type")
    return named(node, _TYPE_KINDS.get(written.kind if written else "", "type"), node.child("name"))


def _name(name: Node) -> Declaration | None:
    """Of several names the first is declared by their holder, and each other by itself, as are those before `:=`."""
    holder = name.owner
    if name.text == "_":
        return None
    if name.field == "name" and holder.kind in _NAME_HOLDERS:
        return None if holder.child("name") == name else named(name, _NAME_HOLDERS[holder.kind], name)
    is_defined = holder.field in ("left", "alias") and any(each.kind == ":=" for each in holder.owner.children)
    return named(name, "variable", name) if holder.kind == "expression_list" and is_defined else None


def _first_name(holder: Node) -> Declaration | None:
    name = holder.child("name")
    return named(holder, _NAME_HOLDERS[holder.kind], name) if name and name.text != "_" else None


def _import(node: Node) -> Declaration | None:
    name = node.child("name")
    return named(node, "alias", name) if name and name.kind == "package_identifier" else None


DESCRIPTION = Description(
    title="Go",
    reader=Grammar(tree_sitter_go.language),
    lists={
        "source_file": Run("statements"),
        "block": braced("statements"),
        **dict.fromkeys(_CASES, Run("statements", ":")),
        **dict.fromkeys(_SWITCHES, braced("clauses")),
        **dict.fromkeys(_GROUPS, Run("declarations", "(", ")")),
        "field_declaration_list": braced("members", inline=True),
        "interface_type": braced("members"),
        "parameter_list": bracketed("parameters", "()", inline=True),
        "argument_list": bracketed("arguments", "()", inline=True),
        "type_parameter_list": bracketed("type-parameters", "[]", inline=True),
        "type_arguments": bracketed("type-arguments", "[]", inline=True),
        "literal_value": bracketed("elements", "{}"),
        "expression_list": Run("elements", separator=","),
    },
    regroup={
        **dict.fromkeys(words("source_file block field_declaration_list interface_type") | _CASES, _lines),
        **dict.fromkeys(_GROUPS, _group),
        **dict.fromkeys(words("method_elem function_type") | _FUNCTIONS, _signature),
        "literal_element": unwrap,
    },
    added_kinds=words("receiver result"),
    declarations={
        "function_declaration": "function",
        **dict.fromkeys(words("method_declaration method_elem"), "method"),
        **dict.fromkeys(words("type_declaration type_spec type_alias"), _type),
        **dict.fromkeys(_NAME_HOLDERS, _first_name),
        **dict.fromkeys(words("identifier field_identifier"), _name),
        **dict.fromkeys(words("import_declaration import_spec"), _import),
    },
    names=words("identifier type_identifier field_identifier package_identifier label_name"),
    strings=words("interpreted_string_literal raw_string_literal rune_literal"),
    callables=_FUNCTIONS,
    imports=words("import_declaration import_spec"),
    orderless=words("const_declaration type_declaration"),
    comment=C_COMMENT,
    context_keywords={
        **jumps(_FUNCTIONS, words("for_statement"), *_SWITCHES),
        "defer_keyword": _FUNCTIONS,
        "fallthrough_keyword": _CASES,
    },
    receiver=lambda node: first_child(node, "receiver"),
    is_prologue=lambda node: node.kind == "package_clause",
    indent=b"\t",
)
