"""Rust. Its grammar lays attributes beside an item; here they are the item's `modifiers`, and move with it."""

import tree_sitter_rust

from pando.backend.languages.treesitter.branches import Branch
from pando.backend.languages.treesitter.description import Description, Run, braced, bracketed, jumps, named, words
from pando.backend.languages.treesitter.grammar import Grammar
from pando.backend.model.facts import Declaration
from pando.backend.model.syntax import LIST, Node

_FUNCTIONS = words("function_item closure_expression")
_LOOPS = words("for_expression while_expression loop_expression")
_ATTRIBUTED = words(
    "source_file block declaration_list field_declaration_list enum_variant_list parameters type_parameters"
)
_PATTERNS = words(
    "tuple_pattern slice_pattern tuple_struct_pattern struct_pattern field_pattern ref_pattern mut_pattern"
    " reference_pattern captured_pattern or_pattern match_pattern"
)
# A block comment may hold others.
_COMMENT = rb"//[^\r\n]*|/\*(?>(?:(?>/\*(?s:.*?)\*/)|(?!\*/)(?s:.))*)\*/"


def _attach_attributes(holder: Branch) -> None:
    children, attributes = list[Branch](), list[Branch]()
    for child in holder.children:
        if child.kind == "attribute_item":
            attributes.append(child)
            continue
        if attributes and child.children:
            child.children.insert(0, Branch(LIST, 0, 0, "modifiers", children=attributes))
        else:
            children += attributes
        children.append(child)
        attributes = []
    holder.children = children + attributes


def _mark_opening(parameters: Branch) -> None:
    """Both ends of a closure's parameters are `|`."""
    parameters.children[0].slot = "opening"


def _open_binding(field: Branch) -> None:
    """So that `a: ref b` has the shape of its shorthand `ref b`."""
    while field.children[-1].kind in ("ref_pattern", "mut_pattern"):
        field.children[-1:] = field.children[-1].children


def _is_plain(pattern: Node | None) -> bool:
    return pattern is not None and pattern.kind == "identifier"


def _binder(node: Node) -> Declaration | None:
    """`let a` and the parameter `a: T` declare as a whole. The names of any other pattern declare themselves."""
    pattern = next((child for child in node.children if child.field == "pattern"), None)
    return named(node, "parameter" if node.kind == "parameter" else "variable", pattern) if _is_plain(pattern) else None


def _bound_name(name: Node) -> Declaration | None:
    """Only the compiler can tell a new variable from a constant such as `None`. The convention is a capital."""
    if name.field in ("type", "condition") or name.code[:1].isupper():
        return None
    whole = name
    while whole.owner.kind in _PATTERNS:
        whole = whole.owner
    holder = whole.owner.kind
    if holder == "closure_expression" and whole.role == "parameter":
        return named(name, "parameter", name)
    if whole.field != "pattern" or (whole == name and holder in ("let_declaration", "parameter")):
        return None
    return named(name, "parameter" if holder == "parameter" else "variable", name)


def _alias(node: Node) -> Declaration | None:
    return named(node, "alias", next((child for child in node.children if child.field == "alias"), None))


def _implemented(item: Node) -> Node | None:
    block = item.owner
    return block.child("type") if item.role == "member" and block.kind == "impl_item" else None


DESCRIPTION = Description(
    title="Rust",
    reader=Grammar(tree_sitter_rust.language),
    lists={
        "source_file": Run("statements"),
        "block": braced("statements"),
        "declaration_list": braced("declarations", inline=True),
        **dict.fromkeys(
            words("impl_item/declaration_list trait_item/declaration_list"), braced("members", inline=True)
        ),
        **dict.fromkeys(words("field_declaration_list enum_variant_list"), bracketed("members", "{}")),
        "ordered_field_declaration_list": bracketed("elements", "()"),
        "match_block": braced("clauses"),
        "parameters": bracketed("parameters", "()", inline=True),
        "closure_parameters": Run("parameters", "opening", "|", ",", inline=True),
        "arguments": bracketed("arguments", "()", inline=True),
        "type_parameters": bracketed("type-parameters", "<>", inline=True),
        "type_arguments": bracketed("type-arguments", "<>", inline=True),
        "use_list": bracketed("elements", "{}"),
        "array_expression": bracketed("elements", "[]"),
        "tuple_expression": Run("elements", "(", ")", ",", lone_separator=True),
        "field_initializer_list": bracketed("properties", "{}"),
    },
    regroup={
        **dict.fromkeys(_ATTRIBUTED, _attach_attributes),
        "closure_parameters": _mark_opening,
        "field_pattern": _open_binding,
    },
    declarations={
        **dict.fromkeys(words("function_item function_signature_item macro_definition"), "function"),
        **dict.fromkeys(words("struct_item union_item"), "class"),
        "trait_item": "interface",
        "enum_item": "enum",
        "enum_variant": "enum-member",
        **dict.fromkeys(words("type_item associated_type"), "type"),
        "mod_item": "namespace",
        **dict.fromkeys(words("const_item static_item"), "variable"),
        "field_declaration": "property",
        **dict.fromkeys(words("type_parameter const_parameter"), "type-parameter"),
        **dict.fromkeys(words("let_declaration parameter"), _binder),
        **dict.fromkeys(words("identifier shorthand_field_identifier"), _bound_name),
        **dict.fromkeys(words("use_as_clause extern_crate_declaration"), _alias),
    },
    names=words("identifier type_identifier field_identifier shorthand_field_identifier"),
    strings=words("string_literal raw_string_literal char_literal"),
    callables=_FUNCTIONS,
    imports=words("use_declaration extern_crate_declaration"),
    orderless=words("impl_item const_item static_item mod_item"),
    comment=_COMMENT,
    context_keywords=jumps(_FUNCTIONS | {"async_block"}, _LOOPS),
    receiver=_implemented,
    is_prologue=lambda node: node.kind in ("inner_attribute_item", "shebang"),
    has_macros=True,
)
