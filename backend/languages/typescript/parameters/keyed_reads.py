"""Where the callable is taken from its holder without being named: by a computed key, or with all the others."""

from collections.abc import Iterator

from pando.backend.languages.typescript.compiler.checker import Checker
from pando.backend.languages.typescript.parameters.dictionaries import Reach, can_be_called
from pando.backend.languages.typescript.parameters.holders import Holders
from pando.backend.languages.typescript.semantics.key_values import ANY_NAME, key_values
from pando.backend.languages.typescript.syntax.names import STRINGS
from pando.backend.languages.typescript.syntax.uses import (
    is_invoked,
    is_only_looked_at,
    key_read_from,
    unwrapped,
    uses_of,
)
from pando.backend.model.syntax import Node, Source

_LISTERS = (b"Object.values", b"Object.entries")


def keyed_reads(holders: Holders) -> Iterator[Reach]:
    name = holders.linked.name
    for source in holders.sources:
        checker, reads = holders.linked.session.checker_at(source.root), list(_reads(source))
        held = set(holders.among([subject for _, subject, _ in reads]))
        for read, _, key in (each for each in reads if each[1] in held):
            if key is None:
                if holders.is_listed and any(key_read_from(use) != "length" for use in uses_of(read)):
                    yield Reach(read, f"lists `{name}` among the values, and whatever calls it keeps its arguments")
            elif not key_values(checker, key).isdisjoint((name, ANY_NAME)):
                yield from _judge(checker, read, name)


def _reads(source: Source) -> Iterator[tuple[Node, Node, Node | None]]:
    """Each read with its object and its key. One that takes every member has no key."""
    for access in source.root.descendants("ElementAccessExpression"):
        key = access.child("argumentExpression")
        if key and key.kind not in (*STRINGS, "NumericLiteral"):
            yield access, access.children[0], unwrapped(key)
    for computed in source.root.descendants("ComputedPropertyName"):
        element, key = computed.owner, computed.child("expression")
        if element.kind == "BindingElement" and key and key.kind not in STRINGS:
            yield element.child("name") or element, element.owner.owner.child("initializer") or element.owner, key
    is_worth_it = any(each in source.text for each in (*_LISTERS, b"Reflect.get"))
    for call in source.root.descendants("CallExpression") if is_worth_it else ():
        callee = Node(source, call.row + 1).code
        if callee in _LISTERS:
            yield from ((call, subject, None) for subject in call.listed("arguments")[:1])
        elif callee == b"Reflect.get" and len(arguments := call.listed("arguments")) > 1:
            yield call, arguments[0], unwrapped(arguments[1])


def _judge(checker: Checker, read: Node, name: str) -> Iterator[Reach]:
    """A value that is neither called nor known to be a function may be another member's."""
    uses = [use for use in uses_of(read) if not is_only_looked_at(use)]
    if not uses:
        return
    if any(map(is_invoked, uses)) or can_be_called(checker, checker.types_at([read])[0]):
        is_written = read.field == "left" and read.owner.children[1].code == b"="
        yield Reach(read, f"may {'replace' if is_written else 'call'} `{name}` by a computed key")
    else:
        yield Reach(read, f"may reach `{name}` by a computed key", is_evident=False)
