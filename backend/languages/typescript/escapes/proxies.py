"""Members that a `Proxy` supplies. Its handler gets their names and arguments as data, which no type describes."""

from collections.abc import Iterator

from pando.backend.languages.typescript.compiler.sessions import Session
from pando.backend.languages.typescript.rename.linked_symbols import LinkedSymbols
from pando.backend.languages.typescript.syntax.names import spelling, tokens_spelling
from pando.backend.languages.typescript.syntax.uses import qualified, unwrapped, wrapped
from pando.backend.model.risks import Risk
from pando.backend.model.syntax import Node

_FUNCTIONS = ("FunctionDeclaration", "FunctionExpression", "ArrowFunction", "MethodDeclaration")


def proxied(linked: LinkedSymbols) -> list[Risk]:
    """Each proxy, or call of a function that makes one, that is taken as a type with the member."""
    if not linked.members or linked.name.startswith("#"):
        return []
    session = linked.session
    sources = session.sources_spelling("Proxy")
    made = [each for one in sources for token in tokens_spelling(one, ["Proxy"]) if (each := _made_with(token))]
    makers = dict.fromkeys(filter(None, map(_maker_around, made)))
    values = [*made, *(call for maker in makers for call in _calls_of(session, maker))]
    message = f"may give a proxy whose handler supplies `{linked.name}`"
    return [Risk("computed-key", e.place(f"`{e.preview}` {message}")) for e in values if _has_member(linked, e)]


def _made_with(token: Node) -> Node | None:
    """The `new Proxy(…)` or `Proxy.revocable(…)` that the name starts."""
    if token.field != "expression":
        return None
    if token.owner.kind == "NewExpression":
        return token.owner
    if token.owner.code == b"Proxy.revocable" and token.owner.field == "expression":
        return next(iter(token.owner.owner.listed("arguments")), None)
    return None


def _maker_around(value: Node) -> Node | None:
    """The declaration of the nearest function that has a name."""
    for function in (each for each in value.ancestors() if each.kind in _FUNCTIONS):
        outer = wrapped(function)
        declaration = outer.owner if outer.field == "initializer" else function
        if (name := declaration.child("name")) and name.kind == "Identifier":
            return declaration
    return None


def _calls_of(session: Session, maker: Node) -> Iterator[Node]:
    name = spelling(maker.child("name") or maker)
    for source in session.sources_spelling(name):
        checker, tokens = session.checker_of(source.document_id), tokens_spelling(source, [name])
        called = [(each, call) for each in tokens if (call := _call_by(each))]
        meanings = checker.targets(checker.meanings_at(checker.locations([token for token, _ in called])))
        yield from (call for (_, call), each in zip(called, meanings, strict=True) if each and maker.id in each.keys)


def _call_by(token: Node) -> Node | None:
    callee = wrapped(qualified(token))
    return callee.owner if callee.field == "expression" and callee.owner.kind == "CallExpression" else None


def _has_member(linked: LinkedSymbols, value: Node) -> bool:
    checker = linked.session.checker_at(value)
    outer = wrapped(value)
    types = [*checker.types_at([unwrapped(value), outer]), *checker.types_of("getContextualType", [outer])]
    return any(linked.is_member_of(checker, types))
