"""The arguments that a function of the project lists or prints, itself or through others.

    function dump(x: unknown) { return JSON.stringify(x); }
    dump(user);                                                  `user` is printed

A copy does not count, nor a comparison of two parameters: a name that one of them lacks shows at the call.
"""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from pando.backend.languages.typescript.compiler.sessions import Session
from pando.backend.languages.typescript.escapes.listings import listings_in
from pando.backend.languages.typescript.syntax.grammar import FUNCTION_LIKE
from pando.backend.languages.typescript.syntax.names import tokens_spelling
from pando.backend.languages.typescript.syntax.uses import qualified, unwrapped, wrapped
from pando.backend.model.syntax import Node, Source


class Handover(NamedTuple):
    value: Node
    is_printed: bool


class _Parameter(NamedTuple):
    function: Node
    position: int


def handovers(session: Session) -> dict[Source, list[Handover]]:
    pending = [
        Handover(listing.subject, listing.is_printed)
        for source in session.sources_with(bool)
        for listing in source.derived(listings_in)
        if (tables := listing.other_tables()) is None or not all(_parameter_of(session, each) for each in tables)
    ]
    found, seen = defaultdict(list), set()
    calls_of = cache(lambda function: list(_calls_of(session, function)))
    for value, is_printed in pending:
        if (parameter := _parameter_of(session, value)) and (parameter, is_printed) not in seen:
            seen.add((parameter, is_printed))
            for call in calls_of(parameter.function):
                for argument in call.listed("arguments")[parameter.position :][:1]:
                    pending.append(Handover(unwrapped(argument), is_printed))
                    found[argument.source].append(pending[-1])
    return found


def _parameter_of(session: Session, value: Node) -> _Parameter | None:
    for function in (each for each in value.ancestors() if each.kind in FUNCTION_LIKE) if value.size == 1 else ():
        names = [each.child("name") for each in function.listed("parameters")]
        codes = [each.code for each in names if each and each.code != b"this"]
        if value.code in codes:
            return None if _is_hidden(session, value, function) else _Parameter(function, codes.index(value.code))
    return None


def _is_hidden(session: Session, name: Node, function: Node) -> bool:
    """Whether it means a local that is spelled like a parameter of the function."""
    variables = function.descendants("VariableDeclaration", "BindingElement")
    if not any((each.child("name") or each).code == name.code for each in variables):
        return False
    meaning = session.meaning_at(name)
    declarations = meaning.declarations if meaning else ()
    return bool(declarations) and all(each.kind != "Parameter" for each in declarations)


def _calls_of(session: Session, function: Node) -> Iterator[Node]:
    name = function.child("name") or wrapped(function).owner.child("name")
    if name is None or name.size > 1:
        return
    for source in session.sources_spelling(name.text):
        callees = [qualified(each) for each in tokens_spelling(source, [name.text])]
        calls = [each.owner for each in callees if each.field == "expression" and each.owner.kind == "CallExpression"]
        called = session.checker_at(source.root).callees(calls)
        yield from (call for call, callee in zip(calls, called, strict=True) if callee == function)
