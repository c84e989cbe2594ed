"""Reading a request to change parameters, and judging its result."""

import keyword
from collections.abc import Sequence

from pando.backend.languages.capabilities.parameters import (
    NewParameter,
    ParameterChange,
    Parameters,
    foreign_anchor,
    listed_twice,
    not_callable,
)
from pando.backend.languages.interface import Program
from pando.backend.languages.python.edit.changes import Changes, draft, is_draft
from pando.backend.languages.python.language import Python
from pando.backend.languages.python.parameters.family import Family
from pando.backend.languages.python.parameters.rewrite import Rewriting
from pando.backend.languages.python.parameters.signatures import Change, flaw_in
from pando.backend.languages.python.semantics.meanings import CONSTRUCTORS
from pando.backend.languages.python.syntax.nodes import function_of, parameter_name, stars_of
from pando.backend.languages.python.syntax.scopes import Variable, variable_declared_by
from pando.backend.languages.python.syntax.signatures import Signature, receiver_of, signature_of
from pando.backend.languages.treesitter.grammars.python import DESCRIPTION
from pando.backend.model.facts import Declaration, Symbol
from pando.backend.model.refusal import Refusal, invalid
from pando.backend.model.splices import Rewrite
from pando.backend.model.syntax import Node
from pando.backend.model.text import clip, counted

_HINTS = {
    "external-symbol": "Keep the signature, or add only parameters that have a default.",
    "incomplete-coverage": "Change that place first, or in the same transaction.",
    "unsafe-invocation": "Turn each into a plain call, or put its argument in a variable first; then try again.",
}
_NO_ARGUMENTS = ("keyword_argument", "list_splat", "dictionary_splat")


class PythonParameters(Parameters):
    language: Python

    def named_parameters(self, anchor: Node) -> list[dict[str, Node]]:
        holders = [anchor]
        if anchor.kind == "class_definition":
            holders = [each.node for name in CONSTRUCTORS[::-1] for each in Variable(anchor, name).declarations]
        return [
            {(parameter_name(each) or each).text: each for each in function.listed("parameters")}
            for function in filter(None, map(function_of, holders))
        ]

    def plan(
        self, program: Program, symbol: Symbol, anchor: Node, final: Sequence[Node | NewParameter], *, checked: bool
    ) -> ParameterChange:
        declaration, function = _anchored(symbol, anchor, [each for each in final if isinstance(each, Node)])
        change = _change(function, final)
        variable = variable_declared_by(declaration)
        if change.new.nodes == change.old.nodes or variable is None:
            return ParameterChange(Rewrite(), 0, 0)
        with self.language.analysing(program) as analysis:
            family, changes = Family(analysis, variable, declaration.name), Changes(program)
            if family.invocations or family.escapes:
                _require_values(change)
            rewriting = Rewriting(analysis, family, change, changes)
        obstacles = sorted(set(rewriting.obstacles), key=lambda e: (e.place.path, e.place.line, e.place.message))
        for code, hint in _HINTS.items() if checked else ():
            if places := [each.place for each in obstacles if each.code == code]:
                message = f"{counted(len(places), 'place')} cannot follow the change. {places[0]}: {places[0].message}."
                raise Refusal(code, message, hint, places=places)
        changes.warnings += obstacles
        return ParameterChange(changes.rewrite(), rewriting.signature_count, rewriting.invocation_count)


def _anchored(symbol: Symbol, anchor: Node, kept: list[Node]) -> tuple[Declaration, Node]:
    """Among a class's constructors, `kept` decides."""
    declarations = list(symbol.declarations)
    for each in (each for each in symbol.declarations if each.kind == "class"):
        declarations += [one for name in CONSTRUCTORS for one in Variable(each.node, name).declarations[::-1]]
    chosen = [each for each in declarations if anchor in (each.node, function_of(each.node))]
    if not chosen:
        raise foreign_anchor(symbol, anchor)
    if anchor.kind == "class_definition":
        chosen = [each for each in declarations if each.node != anchor and anchor.contains(each.node)]
    pairs = [(each, function) for each in chosen if (function := function_of(each.node))]
    if not pairs:
        raise not_callable(symbol, anchor, "an `__init__`")
    return min(pairs, key=lambda pair: not set(kept) <= set(pair[1].listed("parameters")))


def _change(function: Node, final: Sequence[Node | NewParameter]) -> Change:
    old, receiver = signature_of(function), receiver_of(function)
    nodes, arguments = list[Node](), dict[Node, str]()
    for each in final[1:] if receiver and list(final[:1]) == receiver else final:
        if isinstance(each, NewParameter):
            nodes.append(_parameter(each))
            arguments |= {nodes[-1]: each.argument.strip()} if each.argument else {}
        elif each in nodes:
            raise listed_twice(each)
        elif each not in old.nodes:
            known = ", ".join(f"{one.id} (`{one.preview}`)" for one in old.nodes[:20]) or "none"
            message = f"parameterNodeId {each.id} is not one of the anchor's parameters that can move."
            raise invalid(message, f"They are: {known}.")
        else:
            nodes.append(each)
    change = Change(function, old, Signature(tuple(nodes)), arguments)
    if flaw := flaw_in(change.written, of_lambda=function.kind == "lambda"):
        hint = "List them in an order that Python allows. `/` and `*` are entries of the list too."
        raise invalid(f"finalParameters is not a valid parameter list: {flaw}.", hint)
    return change


def _parameter(given: NewParameter) -> Node:
    node = _only(given.code, "parameters")
    name = node and parameter_name(node)
    if node is None or node.kind == "tuple_pattern" or (name and keyword.iskeyword(name.text)):
        hint = "Write it as in a `def`, such as `limit: int = 10`, `*args`, `*` or `/`."
        raise invalid(f"newParameter `{clip(given.code, 80)}` is not one parameter.", hint)
    if given.argument is not None:
        if name is None or stars_of(node):
            raise invalid(f"`{node.preview}` takes no invocationArgument.", "Leave it out.")
        value = _only(given.argument, "arguments")
        if value is None or value.kind in _NO_ARGUMENTS:
            hint = "Write only the value. Pando adds a keyword where one is needed."
            raise invalid(f"invocationArgument `{clip(given.argument, 80)}` is not one expression.", hint)
    return node


def _only(code: str, role: str) -> Node | None:
    values = draft(code.strip(), role)
    is_whole = len(values) == 1 and values[0].text == code.strip()
    return values[0] if is_whole and not DESCRIPTION.reader.flaws(values[0].source.text) else None


def _require_values(change: Change) -> None:
    for each in change.new.parameters:
        if is_draft(each.node) and not (
            stars_of(each.node) or each.node.child("value") or each.node in change.arguments
        ):
            message = f"`{each.node.preview}` is required, and the calls have no value for it."
            raise invalid(message, "Give an invocationArgument, or give the parameter a default.")
