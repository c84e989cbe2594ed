"""A parameter list before and after the change, and how a related function's list follows it."""

import ast
from collections.abc import Sequence
from dataclasses import dataclass, field

from pando.backend.languages.python.edit.changes import draft, is_draft
from pando.backend.languages.python.syntax.nodes import decorator_names, stars_of
from pando.backend.languages.python.syntax.signatures import (
    Kind,
    Parameter,
    Signature,
    parameter_outline,
    receiver_of,
    signature_of,
)
from pando.backend.model.syntax import Node


@dataclass(frozen=True)
class Change:
    """`arguments` has the code that calls pass for each new parameter. `origins` has the anchor's for each node."""

    function: Node
    old: Signature
    new: Signature
    arguments: dict[Node, str]
    origins: dict[Node, Node] = field(default_factory=dict)

    @property
    def written(self) -> list[Node]:
        return [*receiver_of(self.function), *self.new.nodes]


def flaw_in(nodes: Sequence[Node], *, of_lambda: bool = False) -> str | None:
    """Why these cannot be a parameter list. Their annotations and defaults may be newer than this interpreter."""
    outlines = [parameter_outline(each, ": int", "0") for each in nodes]
    try:
        code = f"lambda {', '.join(outlines)}: 0" if of_lambda else f"def f({', '.join(outlines)}): pass"
        compile(ast.parse(code), "", "exec")
    except SyntaxError as error:
        return error.msg
    return None


def followed(anchor: Change, function: Node) -> Change | None:
    """The same change for a related function: by position, and for keyword-only parameters by name."""
    own = signature_of(function)
    theirs = _counterparts(anchor.old, own)
    extras = [each for each in own.parameters if each.node not in theirs.values()]
    nodes: list[Node] = []
    skipped = False
    for node in anchor.new.nodes:
        found, parameter = node if is_draft(node) else theirs.get(node), anchor.new.of(node)
        is_positional = parameter is not None and parameter.is_positional
        if found and is_positional and skipped and not any(each.code == b"*" for each in nodes):
            # Only a keyword can reach it past a position that this list lacks.
            if "overload" not in decorator_names(function):
                return None
            nodes += draft("*", "parameters")
        skipped = skipped or (is_positional and not found)
        if found and not (found.code == b"*" and any(each.code.startswith(b"*") for each in nodes)):
            nodes.append(found)
    nodes = _with_extras(nodes, extras, own, anchor)
    if flaw_in([*receiver_of(function), *nodes], of_lambda=function.kind == "lambda"):
        return None
    return Change(function, own, Signature(tuple(nodes)), anchor.arguments, {v: k for k, v in theirs.items()})


def _counterparts(anchor: Signature, own: Signature) -> dict[Node, Node]:
    found = {one.node: other.node for one, other in zip(anchor.positional, own.positional, strict=False)}
    for each in (each for each in anchor.parameters if each.node not in found):
        other = own.only(each.kind) if each.kind in (Kind.REST, Kind.KEYWORDS) else own.named(each.name)
        found |= {each.node: other} if other and other not in found.values() else {}
    pairs = ((anchor.separator(code), own.separator(code)) for code in "/*")
    return found | {one: other for one, other in pairs if one and other}


def _with_extras(nodes: list[Node], extras: list[Parameter], own: Signature, anchor: Change) -> list[Node]:
    """What only this function has stays last among its kind."""
    first = next((index for index, each in enumerate(nodes) if each.code.startswith(b"*")), len(nodes))
    front, back = nodes[:first], nodes[first:]
    front += [each.node for each in extras if each.is_positional]
    if (slash := own.separator("/")) and not anchor.old.separator("/") and not anchor.new.separator("/"):
        only = {each.node for each in own.parameters if each.kind is Kind.POSITIONAL_ONLY}
        front.insert(max((index + 1 for index, each in enumerate(front) if each in only), default=0), slash)
    last = [each for each in back if stars_of(each) == 2] + [e.node for e in extras if e.kind is Kind.KEYWORDS]
    rest = [each for each in back if stars_of(each) == 1] + [e.node for e in extras if e.kind is Kind.REST]
    named = [each for each in back if not each.code.startswith(b"*")]
    named += [each.node for each in extras if each.kind is Kind.KEYWORD_ONLY]
    star = [own.separator("*") or draft("*", "parameters")[0]] if named and not rest else []
    return [*front, *rest, *star, *named, *last]
