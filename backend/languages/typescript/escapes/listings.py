"""From the syntax alone: where the names of an object's members become data.

for (const key in from) to[key] = from[key];      a copy, which works under any names
for (const key in row) print(key);                 here they matter
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from pando.backend.languages.typescript.semantics.occurrences import subject_of_string
from pando.backend.languages.typescript.syntax.grammar import CALLS, FUNCTION_LIKE
from pando.backend.languages.typescript.syntax.names import STRINGS, spelling
from pando.backend.languages.typescript.syntax.uses import key_read_from, qualified, unwrapped, wrapped
from pando.backend.model.syntax import Node, Source

_LISTERS = re.compile(rb"Object\.(?:keys|values|entries|getOwnPropertyNames)|Reflect\.ownKeys")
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
    is_of_prototype: bool = False

    @property
    def takes_values(self) -> bool:
        return self.site.children[0].code == b"Object.values"

    def may_notice(self, name: str) -> bool:
        """Whether it can tell that a member is gone, as `Object.keys(x).includes("other")` cannot."""
        names = wrapped(self.site)
        asked = names.owner.owner.listed("arguments") if key_read_from(names) == "includes" else []
        return self.takes_values or not (asked and asked[0].kind in STRINGS and spelling(asked[0]) != name)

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
    for call in _calls_of(source, _LISTERS, _PRINTERS):
        callee = (call.child("expression") or call).code
        if _LISTERS.fullmatch(callee):
            keys = () if callee == b"Object.values" else _keys_of(wrapped(call), callee == b"Object.entries")
            for subject in map(unwrapped, call.listed("arguments")[:1]):
                instance = _instance_behind(subject)
                found.append(Listing(call, instance or subject, keys=keys, is_of_prototype=instance is not None))
        elif _PRINTERS.fullmatch(callee) and not call.owner.code.startswith(b"JSON.parse("):
            printed = call.listed("arguments")[: None if callee.startswith(b"console") else 1]
            found += [
                Listing(call, unwrapped(each), is_printed=True) for each in printed if each.size > 1 or _is_name(each)
            ]
    return found


def _calls_of(source: Source, *patterns: re.Pattern[bytes]) -> list[Node]:
    """Searching the text is many times quicker than reading every call."""
    ends = (found.end() for pattern in patterns for found in pattern.finditer(source.text))
    callees = dict.fromkeys(qualified(source.token_at(end - 1)) for end in ends)
    return [each.owner for each in callees if each.field == "expression" and each.owner.kind in CALLS]


def _instance_behind(prototype: Node) -> Node | None:
    """What has the type of the instances, if it is a prototype."""
    if prototype.kind == "CallExpression" and prototype.children[0].code.endswith(b".getPrototypeOf"):
        return next(map(unwrapped, prototype.listed("arguments")), None)
    return prototype if prototype.code.endswith(b".prototype") else None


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
