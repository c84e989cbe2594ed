"""Small readings of Python's tree that many parts need."""

import re
import unicodedata
from keyword import iskeyword

from pando.backend.model.syntax import Node

FUNCTIONS = ("function_definition", "lambda")
DEFINITIONS = ("function_definition", "class_definition")
ASSIGNMENTS = ("assignment", "augmented_assignment")
SEQUENCES = ("list", "tuple", "set", "expression_list")
_LITERAL = re.compile(rb"([rRuU]?)(\"\"\"|'''|\"|')(.*)\2", re.S)


def spelling(token: Node) -> str:
    """Python takes identifiers that normalise alike to be the same."""
    text = token.text
    return text if text.isascii() else unicodedata.normalize("NFKC", text)


def is_name(word: str) -> bool:
    return word.isidentifier() and not iskeyword(word)


def is_dunder(name: str) -> bool:
    return len(name) > 4 and name.startswith("__") and name.endswith("__")


def defined_name(definition: Node) -> str:
    """That of a `def` or a `class`. A lambda has none."""
    name = definition.child("name")
    return spelling(name) if name else ""


def enclosing(node: Node, *kinds: str) -> Node | None:
    return next((ancestor for ancestor in node.ancestors() if ancestor.kind in kinds), None)


def is_annotation(node: Node) -> bool:
    return enclosing(node, "type") is not None


def unwrapped(node: Node) -> Node:
    """The expression within any parentheses."""
    while node.kind in ("parenthesized_expression", "type") and (inner := node.child("child")):
        node = inner
    return node


def wrapped(node: Node) -> Node:
    """The expression with all its parentheses."""
    while node.owner.kind in ("parenthesized_expression", "type"):
        node = node.owner
    return node


def last_name(node: Node | None) -> Node | None:
    """The `c` of `c` or `a.b.c`."""
    node = node and unwrapped(node)
    if node and node.kind in ("attribute", "dotted_name", "member_type"):
        node = node.children[-1]
    return node if node and node.kind == "identifier" else None


def named_expression(token: Node) -> Node:
    """The whole of `a.b.c` for its `c`, with any parentheses."""
    return wrapped(token.owner if token.field == "attribute" else token)


def callee_name(call: Node) -> str:
    """The last name of what a call calls; empty if it has none, or the node is no call."""
    name = last_name(call.child("function")) if call.kind == "call" else None
    return name.text if name else ""


def positional(call: Node) -> list[Node]:
    """Of a call, or the bases of a class."""
    return [each for each in call.listed("arguments") if each.kind not in ("keyword_argument", "dictionary_splat")]


def is_only_looked_at(argument: Node) -> bool:
    """Whether a call neither runs nor keeps it, as `raises(Error, function)` does not with its first argument."""
    called = callee_name(argument.owner)
    if called in ("raises", "warns", "cast"):
        return positional(argument.owner)[:1] == [argument]
    return called in ("isinstance", "issubclass", "super", "callable", "TypeVar", "suppress")


def has_splat(call: Node) -> bool:
    return any(argument.kind in ("list_splat", "dictionary_splat") for argument in call.listed("arguments"))


def keyword(call: Node, name: str) -> Node | None:
    """The value of a keyword argument."""
    given = (each for each in call.listed("arguments") if each.kind == "keyword_argument")
    return next((each.child("value") for each in given if each.children[0].text == name), None)


def keyword_of(argument: Node) -> str | None:
    return spelling(argument.children[0]) if argument.kind == "keyword_argument" else None


def literal_span(node: Node) -> tuple[int, int] | None:
    """Where the text of a plain string is, between its quotes."""
    found = _LITERAL.fullmatch(node.source.text, node.start, node.end) if node.kind == "string" else None
    return found.span(3) if found else None


def literal(node: Node | None) -> str | None:
    """The text of a plain string, with its escapes as they are written."""
    span = node and literal_span(node)
    return node.source.text[span[0] : span[1]].decode() if node and span else None


def is_docstring(string: Node) -> bool:
    """Or any other string that stands alone, and so does nothing."""
    return string.owner.kind == "expression_statement" and string.owner.size == string.size + 1


def decorators(definition: Node) -> list[Node]:
    """The expressions after each `@`."""
    return [each.children[-1] for each in definition.listed("modifiers")]


def decorator_names(definition: Node) -> list[str]:
    """The last name of each, called or not."""
    return [name.text if (name := last_name(each)) else callee_name(each) for each in decorators(definition)]


def parameter_name(parameter: Node) -> Node | None:
    """None for the `/` and the `*` that only part parameters."""
    return next(iter(parameter.descendants("identifier")), None)


def stars_of(parameter: Node) -> int:
    """1 for `*args`, 2 for `**kwargs`."""
    code = parameter.code
    return len(code) - len(code.lstrip(b"*")) if parameter.kind != "keyword_separator" else 0


def keyword_parameters(function: Node) -> list[Node]:
    """The names of the parameters that a keyword argument can fill."""
    parameters = function.listed("parameters")
    first = max((index for index, each in enumerate(parameters) if each.kind == "positional_separator"), default=0)
    return [name for each in parameters[first:] if not stars_of(each) and (name := parameter_name(each))]


def assigned_value(declaration: Node) -> Node | None:
    """The value of `name = value` or `name = other = value`."""
    value = declaration.child("right") if declaration.kind == "assignment" else None
    return assigned_value(value) if value and value.kind == "assignment" else value and unwrapped(value)


def function_of(declaration: Node) -> Node | None:
    """A `def`, or the lambda that is assigned."""
    value = assigned_value(declaration) or declaration
    return value if value.kind in FUNCTIONS else None


def class_of(function: Node) -> Node | None:
    """The class of a method."""
    holder = enclosing(function, *FUNCTIONS, "class_definition")
    return holder if holder and holder.kind == "class_definition" else None


def dotted(node: Node) -> str:
    """A module's name as an import writes it, without blanks."""
    return "".join(spelling(each) for each in node.descendants("identifier", "."))


def taken_by(element: Node) -> str:
    """What an element of an import names, before any `as`."""
    return dotted(element.child("name") or element)


def bound_by(element: Node) -> Node:
    return element.child("alias") or element.children[0]


def is_assignment_target(node: Node) -> bool:
    while node.owner.kind in ("pattern_list", "tuple_pattern", "list_pattern", "tuple", "list"):
        node = node.owner
    is_left = node.field == "left" and node.owner.kind in ("assignment", "for_statement")
    return is_left or node.owner.kind == "as_pattern_target"
