"""From the syntax alone: where the names of an object's members become data.

for (const key in from) to[key] = from[key];      a copy, which works under any names
for (const key in row) print(key);                 here they matter
function dump(x) { return JSON.stringify(x); }     and so they do for whatever `dump` is given
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from pando.backend.languages.typescript.semantics.occurrences import subject_of_string
from pando.backend.languages.typescript.syntax.grammar import FUNCTION_LIKE
from pando.backend.languages.typescript.syntax.names import spelling
from pando.backend.languages.typescript.syntax.uses import key_read_from, unwrapped, wrapped
from pando.backend.model.syntax import Node, Source

_LISTERS = (b"Object.keys", b"Object.entries", b"Object.getOwnPropertyNames", b"Reflect.ownKeys")
_PRINTERS = re.compile(rb"JSON\.stringify|console\.\w+|URLSearchParams|Response\.json")
# The methods of a list that hand each item to a callback and keep none, with the position that they hand it in.
_VISITORS = {"forEach": 0, "map": 0, "flatMap": 0, "every": 0, "some": 0, "reduce": 1}


@dataclass(frozen=True, slots=True)
class Listing:
    """`site` takes the names of `subject`, and those of all within it if it `is_printed`.

    `keys` are the uses of the variable that gets each name. They are None if the names go anywhere else.
    """

    site: Node
    subject: Node
    is_printed: bool = False
    keys: tuple[Node, ...] | None = None

    def other_tables(self) -> list[Node] | None:
        """The other objects that are read by its keys. None if a key serves as anything but an index."""
        tables = [_indexed_by(wrapped(key)) for key in self.keys or ()]
        if self.keys is None or None in tables:
            return None
        read = (table for table in tables if table and not _is_assigned(table.owner))
        return [unwrapped(table) for table in read if unwrapped(table).code != self.subject.code]


def listings_in(source: Source) -> list[Listing]:
    found = []
    for loop in source.root.descendants("ForInStatement"):
        found.append(Listing(loop, unwrapped(loop.child("expression") or loop), keys=_uses_in_loop(loop, False)))
    for call in source.root.descendants("CallExpression", "NewExpression"):
        callee = (call.child("expression") or call).code
        if callee in _LISTERS:
            keys = _keys_of(wrapped(call), callee == b"Object.entries")
            found += [Listing(call, unwrapped(each), keys=keys) for each in call.listed("arguments")[:1]]
        elif _PRINTERS.fullmatch(callee) and not call.owner.code.startswith(b"JSON.parse("):
            printed = call.listed("arguments")[: None if callee.startswith(b"console") else 1]
            found += [
                Listing(call, unwrapped(each), is_printed=True) for each in printed if each.size > 1 or _is_name(each)
            ]
    return found


def _is_name(value: Node) -> bool:
    return value.kind in ("Identifier", "ThisKeyword")


def _keys_of(names: Node, in_pairs: bool) -> tuple[Node, ...] | None:
    method = key_read_from(names)
    if method == "length":
        return ()
    if names.owner.kind == "ForOfStatement":
        return _uses_in_loop(names.owner, in_pairs)
    callback = next(iter(names.owner.owner.listed("arguments")), None) if method in _VISITORS else None
    if callback is None or callback.kind not in FUNCTION_LIKE:
        return None
    taking = callback.listed("parameters")[_VISITORS[method or ""] :]
    return _uses(taking[0], callback, in_pairs) if taking else ()


def _uses_in_loop(loop: Node, in_pairs: bool) -> tuple[Node, ...] | None:
    variables = (loop.child("initializer") or loop).listed("declarations")
    return _uses(variables[0], loop, in_pairs) if variables else None


def _uses(declaration: Node, scope: Node, in_pairs: bool) -> tuple[Node, ...] | None:
    name = declaration.child("name")
    if in_pairs:
        if name is None or name.kind != "ArrayBindingPattern":
            return None
        name = next((each.child("name") for each in name.listed("elements")), None)
    return tuple(each for each in _reads(scope, name)) if name else ()


def _reads(scope: Node, name: Node) -> Iterator[Node]:
    for token in scope.descendants("Identifier"):
        is_read = token.field not in ("name", "propertyName") or token.owner.kind == "ShorthandPropertyAssignment"
        if is_read and token.code == name.code:
            yield token


def _indexed_by(key: Node) -> Node | None:
    return key.owner.children[0] if key.field == "argumentExpression" else subject_of_string(key)


def _is_assigned(access: Node) -> bool:
    return access.field == "left" and access.owner.children[1].code == b"="


@dataclass(frozen=True, slots=True)
class Handover:
    """A function's parameter that it lists or prints, or hands to a function of the name `to` at that `position`."""

    function: Node
    name: str
    index: int
    to: str | None = None
    position: int = 0
    is_printed: bool = False


def handovers_in(source: Source) -> list[Handover]:
    """A copy does not count, nor a comparison of two parameters: a name that one of them lacks shows at the call."""
    found = []
    for listing in source.derived(listings_in):
        tables = listing.other_tables()
        if (tables is None or not all(map(_parameter_of, tables))) and (own := _parameter_of(listing.subject)):
            found.append(Handover(*own, is_printed=listing.is_printed))
    for call in source.root.descendants("CallExpression"):
        for position, argument in enumerate(call.listed("arguments")):
            if (to := callee_name(call)) and (own := _parameter_of(unwrapped(argument))):
                found.append(Handover(*own, to, position))
    return found


def callee_name(call: Node) -> str | None:
    callee = call.children[0]
    name = callee.child("name") or callee
    return spelling(name) if name.kind == "Identifier" else None


def _parameter_of(value: Node) -> tuple[Node, str, int] | None:
    """The function that has a parameter of this name, the function's own name, and the parameter's position."""
    for function in (each for each in value.ancestors() if each.kind in FUNCTION_LIKE) if value.size == 1 else ():
        names = [each.child("name") for each in function.listed("parameters")]
        codes = [each.code for each in names if each and each.code != b"this"]
        if value.code in codes:
            name = function.child("name") or wrapped(function).owner.child("name")
            return function, name.text if name else "", codes.index(value.code)
    return None
