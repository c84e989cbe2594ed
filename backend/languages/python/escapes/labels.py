"""Where a name is turned into text, and whether that text is data or only a label for people to read.

    HANDLERS[type(node).__name__]                      # data: the program goes another way
    raise TypeError(f"not a {type(node).__name__}")    # a label: it should follow a rename

A label matters only where some code expects its old text, as a test of that message does.
"""

import re
from collections.abc import Iterator

from pando.backend.languages.python.escapes.calls import parameter_filled, reachable_functions
from pando.backend.languages.python.escapes.flow import Flow
from pando.backend.languages.python.escapes.held import Held
from pando.backend.languages.python.semantics.analysis import Analysis
from pando.backend.languages.python.syntax.mentions import Mention, statement_of
from pando.backend.languages.python.syntax.nodes import (
    FUNCTIONS,
    SEQUENCES,
    callee_name,
    defined_name,
    enclosing,
    is_docstring,
    keyword_of,
    literal,
    positional,
)
from pando.backend.languages.python.syntax.scopes import Variable, variable_at
from pando.backend.languages.treesitter.description import words
from pando.backend.model.syntax import Node

_REPORTS = words("debug info warning warn error exception critical log getLogger get_logger warn_explicit")
_SHOWS = words("print str format pprint pformat echo")
_SHOWS_REPR = words("repr ascii pprint pformat")
_EXPECTS = re.compile(r"assert\w*|raises|warns|match|startswith|endswith|parametrize|fnmatch_lines")
_DEFAULT_REPR = re.compile(r"<(?:class '(?=[\w.]+')|(?=[\w.]+ object\b))(\w+(?:\.\w+)+)")
# How many assignments and calls a text is followed through.
_DEPTH = 4


def attribute_reads(flow: Flow, *names: str, of_instances: bool = False) -> Iterator[Node]:
    """Such as `.__name__`, also through `getattr`."""
    for held in flow.held:
        node, owner = held.node, held.node.owner
        if held.depth or held.is_instance != of_instances:
            continue
        is_read = node.field == "object" and owner.children[-1].text in names and owner.field != "left"
        if is_read or (callee_name(owner) == "getattr" and any(literal(each) in names for each in positional(owner))):
            yield owner


def showings(flow: Flow) -> Iterator[tuple[Held, Node, bool]]:
    """Each value that is made into text, the expression that does it, and whether it does so by `repr`."""
    for held in flow.held:
        node, owner = held.node, held.node.owner
        call = owner.owner if owner.kind == "keyword_argument" and callee_name(owner.owner) == "format" else owner
        if owner.kind == "interpolation":
            yield held, owner, bool(held.depth) or b"!r" in owner.code or owner.code.endswith(b"=}")
        elif node.field != "function" and callee_name(call) in (*_SHOWS, *_SHOWS_REPR):
            yield held, call, bool(held.depth) or callee_name(call) in _SHOWS_REPR or b"!r" in call.children[0].code
        elif owner.kind == "binary_operator" and owner.children[0].kind == "string" and node.field == "right":
            yield held, owner, held.depth > 1 or b"%r" in owner.children[0].code


def is_label(analysis: Analysis, text: Node, depth: int = _DEPTH) -> bool:
    """Whether it ends only in errors, warnings, logs and `__repr__`."""
    statement = statement_of(text)
    for node in (text, *text.ancestors()):
        if node == statement:
            break
        owner = node.owner
        if node.field == "subscript" or owner.kind == "comparison_operator" or node.field == "condition":
            return False
        if node.role == "argument" and owner.kind == "call":
            if callee_name(owner) in ("getattr", "hasattr", "get"):
                return False
            if callee_name(owner) in _REPORTS or callee_name(owner).endswith(("Error", "Exception", "Warning")):
                return True
            if functions := reachable_functions(analysis, owner.children[0]):
                filled = [(each, parameter_filled(analysis, each, node)) for each in functions]
                variables = [Variable(function, given.name) if given else None for function, given in filled]
                return statement.kind == "raise_statement" or _are_labels(analysis, variables, depth)
    if statement.kind == "return_statement":
        return defined_name(enclosing(text, *FUNCTIONS) or statement) in ("__repr__", "__str__")
    if statement.kind == "assert_statement":
        return not statement.children[1].contains(text)
    assignment = statement.children[0]
    if assignment.kind in ("assignment", "augmented_assignment"):
        target = assignment.children[0]
        is_copied = target.kind == "attribute" and target.children[-1].code in (
            b"__name__",
            b"__qualname__",
            b"__module__",
            b"__doc__",
        )
        return is_copied or _are_labels(analysis, [variable_at(target)], depth)
    return statement.kind == "raise_statement"


def _are_labels(analysis: Analysis, variables: list[Variable | None], depth: int) -> bool:
    local = [each for each in variables if each and not (each.is_global or each.is_member)]
    if depth == 0 or len(local) < len(variables):
        return False
    uses = (use for each in local for use in each.reads if use.field != "left")
    return all(is_label(analysis, use, depth - 1) for use in uses)


def fails_its_test(text: Node, values: list[str]) -> bool:
    """Whether it is only compared with strings that none of its values fits, as in `text.startswith("numpy.")`."""
    owner = text.owner
    if owner.kind == "comparison_operator" and len(owner.children) == 3 and text == owner.children[0]:
        other, is_listed = owner.children[2], owner.children[1].code.endswith(b"in")
        if owner.children[1].code not in (b"==", b"!=") and not (is_listed and other.kind in SEQUENCES):
            return False
        test = "__eq__"
    elif text.field == "object" and owner.field == "function" and len(owner.owner.listed("arguments")) == 1:
        other, test = owner.owner.listed("arguments")[0], owner.children[-1].text
    else:
        return False
    strings = [literal(each) for each in (other.listed("elements") if other.kind in SEQUENCES else [other])]
    if test not in ("__eq__", "startswith", "endswith") or any(each is None or "\\" in each for each in strings):
        return False
    return not any(getattr(value, test)(each) for value in values for each in strings)


def paths_in_reprs(string: Node) -> list[str]:
    """The `shop.Cart` of a text or a pattern such as `<shop.Cart object at` and `<class 'shop.Cart'>`."""
    return [] if is_docstring(string) else _DEFAULT_REPR.findall(string.text.replace("\\", ""))


def is_expected(string: Mention) -> bool:
    """Whether code looks for this word in some text. A common word must be set off as a name."""
    token, text = string.token, string.source.text
    if not string.in_string or is_docstring(token):
        return False
    before, after = text[string.start - 1 : string.start], text[string.end : string.end + 1]
    is_quoted = before in b"'\"`" and after in b"'\"`" and string.end < token.end - 1
    if not (is_quoted or after in b"(=\\" or before in b".<" or re.search(r"\w[A-Z_]", string.spelling)):
        return False
    statement = statement_of(token)
    around = [each for each in token.ancestors() if statement.contains(each)]
    names = [callee_name(each) or keyword_of(each) or "" for each in around]
    return any(each.kind == "comparison_operator" for each in around) or any(map(_EXPECTS.fullmatch, names))
