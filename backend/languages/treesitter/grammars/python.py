"""Python."""

import tree_sitter_python

from pando.backend.languages.treesitter.branches import Branch
from pando.backend.languages.treesitter.description import Description, Run, bracketed, named, words
from pando.backend.languages.treesitter.grammar import Grammar
from pando.backend.languages.treesitter.grammars.python_flaws import python_flaws, too_deep
from pando.backend.model.facts import Declaration
from pando.backend.model.syntax import Node

_PARAMETERS = words("typed_parameter default_parameter typed_default_parameter list_splat_pattern")
_PATTERNS = words(
    "pattern_list tuple_pattern list_pattern list_splat_pattern tuple list list_splat parenthesized_expression"
)
_IMPORTS = words("import_statement import_from_statement future_import_statement")
_FUNCTIONS = words("function_definition lambda")
_LOOPS = words("for_statement while_statement")


def _undecorate(decorated: Branch) -> None:
    """Decorators become the modifiers of what they decorate, so that a function is one statement with them."""
    *decorators, definition = decorated.children
    if definition.slot == "definition":
        decorated.kind, decorated.children = definition.kind, [*decorators, *definition.children]


def _first_name(node: Node) -> Node | None:
    return next(iter(node.descendants("identifier")), None)


def _parameter(node: Node) -> Declaration | None:
    return named(node, "parameter", _first_name(node)) if node.role == "parameter" else None


def _assignment(node: Node) -> Declaration | None:
    left = node.child("left")
    if left and left.kind == "attribute":
        return _own_attribute(node, left)
    return named(node, "variable", left) if left and left.kind == "identifier" else None


def _own_attribute(node: Node, attribute: Node) -> Declaration | None:
    holder = attribute.child("object")
    return named(node, "property", attribute.child("attribute")) if holder and _is_receiver(holder) else None


def _is_receiver(node: Node) -> bool:
    """Whether it is spelled as the first parameter of a method around it."""
    methods = (each for each in node.ancestors() if each.role == "member")
    names = (_first_name(first) for method in methods for first in method.listed("parameters")[:1])
    return node.code in (b"self", b"cls") or any(name and name.code == node.code for name in names)


def _is_target(node: Node) -> bool:
    """Whether something other than a plain assignment binds it: unpacking, a loop, `as` or `:=`."""
    outermost = node
    while outermost.owner.kind in _PATTERNS:
        outermost = outermost.owner
    slot = (outermost.owner.kind, outermost.field)
    if slot == ("assignment", "left"):
        return outermost != node
    binders = (("for_statement", "left"), ("for_in_clause", "left"), ("named_expression", "name"))
    return slot in binders or slot[0] == "as_pattern_target"


def _identifier(node: Node) -> Declaration | None:
    if node.role == "parameter":
        return named(node, "parameter", node)
    owner = node.owner
    is_capture = owner.kind == "splat_pattern" or (owner.kind == "as_pattern" and owner.owner.kind == "case_pattern")
    return named(node, "variable", node) if is_capture or _is_target(node) else None


def _dotted_name(node: Node) -> Declaration | None:
    if node.role == "element" and node.owner.kind in _IMPORTS:
        return named(node, "alias", _first_name(node))
    is_capture = node.size == 2 and node.owner.kind in ("case_pattern", "keyword_pattern", "union_pattern")
    return named(node, "variable", _first_name(node)) if is_capture else None


def _type_alias(node: Node) -> Declaration | None:
    """The grammar takes `type(x).y = value` for one too."""
    name = _first_name(node)
    return named(node, "type", name) if name and name.start == node.children[1].start else None


def _type(node: Node) -> Declaration | None:
    alias = node.owner.owner
    of_alias = node.role == "type-argument" and alias.field == "left" and alias.owner.kind == "type_alias_statement"
    return named(node, "type-parameter", _first_name(node)) if of_alias or node.role == "type-parameter" else None


def _is_prologue(statement: Node) -> bool:
    is_docstring = statement.parent == Node(statement.source, statement.row - 1) and statement.size == 2
    return statement.kind == "future_import_statement" or (is_docstring and statement.children[0].kind == "string")


_DECORATORS = Run("modifiers", only="decorator")
_NAMES = Run("elements", "import_keyword (", ")", ",")
_BARE = Run("elements", separator=",", lone_separator=True)

DESCRIPTION = Description(
    title="Python",
    reader=Grammar(tree_sitter_python.language, hazard=too_deep),
    lists={
        "module": Run("statements", separator=";"),
        "block": Run("statements", separator=";", inline=True),
        "class_definition/block": Run("members", separator=";", inline=True),
        "match_statement/block": Run("clauses", inline=True),
        "function_definition": _DECORATORS,
        "class_definition": _DECORATORS,
        "parameters": bracketed("parameters", "()", inline=True),
        "lambda_parameters": Run("parameters", separator=",", inline=True),
        "argument_list": bracketed("arguments", "()", inline=True),
        "type_parameter": bracketed("type-parameters", "[]", inline=True),
        "generic_type/type_parameter": bracketed("type-arguments", "[]", inline=True),
        "list": bracketed("elements", "[]"),
        "set": bracketed("elements", "{}"),
        "dictionary": bracketed("properties", "{}"),
        "tuple": Run("elements", "(", ")", ",", lone_separator=True),
        "expression_list": _BARE,
        "pattern_list": _BARE,
        **dict.fromkeys(_IMPORTS, _NAMES),
    },
    regroup={"decorated_definition": _undecorate},
    declarations={
        "function_definition": "function",
        "class_definition": "class",
        **dict.fromkeys([*_PARAMETERS, "dictionary_splat_pattern"], _parameter),
        "assignment": _assignment,
        "attribute": lambda node: _own_attribute(node, node) if _is_target(node) else None,
        "identifier": _identifier,
        "dotted_name": _dotted_name,
        "aliased_import": lambda node: named(node, "alias", node.child("alias")),
        "type_alias_statement": _type_alias,
        "type": _type,
    },
    names=words("identifier"),
    strings=words("string string_content format_specifier"),
    interpolations=words("interpolation format_expression"),
    callables=_FUNCTIONS,
    comment=rb"#[^\r\n]*",
    context_keywords={
        **dict.fromkeys(words("return_keyword yield_keyword await_keyword"), _FUNCTIONS),
        **dict.fromkeys(words("global_keyword nonlocal_keyword"), _FUNCTIONS),
        **dict.fromkeys(words("break_keyword continue_keyword"), _LOOPS | _FUNCTIONS),
    },
    further_flaws=python_flaws,
    imports=_IMPORTS,
    is_prologue=_is_prologue,
    blank_lines=2,
    filler=b"pass",
)
