"""The declarations that macros hide from the grammar.

    API(item *) parse(const char *);    the grammar may see a call of `API`, and an error
    class API Reader { int read(); };   it sees a function `Reader`, which declares a local

Outside functions, a name that follows a type and precedes `(`, `;`, `=` or `[` may be declared there. The server says
whether it is, and only then is it a symbol.
"""

from dataclasses import replace

from pando.backend.languages.treesitter.branches import ERROR
from pando.backend.languages.treesitter.description import first_child, words
from pando.backend.languages.treesitter.language import DescribedLanguage
from pando.backend.model.facts import Declaration
from pando.backend.model.syntax import Node, Source

_NAMES = words("identifier field_identifier type_identifier namespace_identifier")
_ENDS_OF_TYPES = _NAMES | words("primitive_type ) * & > const_keyword unsigned_keyword long_keyword short_keyword")
_TAGS = words("class_specifier struct_specifier union_specifier")
_NO_DECLARATIONS = words("preproc_def preproc_function_def preproc_call preproc_include initializer_list")
_AS_MEMBER = {"function": "method", "variable": "property"}


def is_function(node: Node) -> bool:
    """A definition that has parameters, as the class or namespace that is mistaken for one has not."""
    declarator = node.child("declarator") if node.kind == "function_definition" else None
    return node.kind == "lambda_expression" or bool(
        declarator and declarator.descendants("function_declarator", "operator_cast")
    )


def declaration_at(grammar: DescribedLanguage, node: Node) -> Declaration | None:
    found = grammar.declaration_at(node)
    if found is None:
        found = node.source.derived(_hidden).get(node.row) if node.kind in _NAMES else None
        found = None if found is None or _is_named_by_grammar(grammar, node) else found
    elif _is_mistaken_class(node) and (name := _skipped_name(node)):
        found = replace(found, name=name.text, name_node=name)
    if found and found.name_node and node.source.language == "cpp":
        return replace(found, kind=_kind(found, found.name_node))
    return found


def declarations(grammar: DescribedLanguage, source: Source) -> list[Declaration]:
    rows = {*(each.node.row for each in grammar.declarations(source)), *source.derived(_hidden)}
    return [found for row in sorted(rows) if (found := declaration_at(grammar, Node(source, row)))]


def _kind(declaration: Declaration, name: Node) -> str:
    node, kind = declaration.node, declaration.kind
    if _is_mistaken_class(node):
        return "class"
    if kind == "function" and name.owner.kind == "qualified_identifier":
        scope = name.owner.child("scope")
        return "constructor" if scope and scope.text.partition("<")[0] == name.text else "method"
    around = next((each for each in node.ancestors() if each.kind in _TAGS or each.kind == "function_definition"), None)
    if around and not is_function(around) and (around.kind in _TAGS or _is_mistaken_class(around)):
        owner = around.child("name") or _skipped_name(around) or around.child("declarator")
        is_constructor = kind in ("function", "method") and owner and owner.text == name.text
        return (
            "constructor" if is_constructor else kind if node.kind.startswith("preproc") else _AS_MEMBER.get(kind, kind)
        )
    return kind


def _is_mistaken_class(node: Node) -> bool:
    written = node.child("type") if node.kind == "function_definition" else None
    return written is not None and written.kind in _TAGS and not is_function(node)


def _skipped_name(mistaken: Node) -> Node | None:
    """Of `class API Reader : Base`, the grammar takes the longer name for the declarator, and skips the other."""
    declarator, error = mistaken.child("declarator"), first_child(mistaken, ERROR)
    if declarator and error and error.start < declarator.start and first_child(error, ":"):
        return first_child(error, *_NAMES)
    return None


def _is_named_by_grammar(grammar: DescribedLanguage, name: Node) -> bool:
    return any((found := grammar.declaration_at(each)) and found.name_node == name for each in name.ancestors())


def _hidden(source: Source) -> dict[int, Declaration]:
    """By row. Those that the grammar has found too are among them."""
    found, row, tokens = {}, 1, []
    while row < len(source.table):
        node = Node(source, row)
        is_code = node.field == "body" and is_function(node.owner)
        is_skipped = is_code or node.kind in _NO_DECLARATIONS or node.field in ("condition", "default_value")
        if is_skipped or (node.size == 1 and node.end > node.start):
            tokens.append(node)
        row += node.size if is_skipped else 1
    is_value = False
    for before, token, after in zip(tokens, tokens[1:], tokens[2:], strict=False):
        is_value = before.kind == "=" or (is_value and before.kind not in (";", "}", "compound_statement"))
        if token.kind in _NAMES and before.kind in _ENDS_OF_TYPES and not is_value and not _is_directive(before, token):
            kind = {"(": "function", ";": "variable", "=": "variable", "[": "variable"}.get(after.kind)
            is_pointer = before.kind == "*" and source.text.startswith(b")(", token.end)
            if kind or is_pointer:
                found[token.row] = Declaration(token, token.text, kind or "variable", token)
    return found


def _is_directive(before: Node, name: Node) -> bool:
    """Or a macro in capitals, which such a place mostly holds: `void stop() NO_RETURN;`."""
    return before.owner.kind.startswith("preproc") or (name.text.isupper() and before.kind in (")", "const_keyword"))
