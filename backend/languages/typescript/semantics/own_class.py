"""Where a class is used or constructed without its name: static `this`, `new.target`, `this.constructor`."""

from collections.abc import Iterator

from pando.backend.languages.typescript.compiler.sessions import Session
from pando.backend.languages.typescript.syntax.declarations import bases_of, has_modifier
from pando.backend.languages.typescript.syntax.grammar import CLASSES
from pando.backend.languages.typescript.syntax.names import spelling, tokens_spelling
from pando.backend.languages.typescript.syntax.uses import (
    is_only_looked_at,
    key_read_from,
    scope_of_this,
    unwrapped,
    uses_of,
)
from pando.backend.model.syntax import Node


def self_references(class_: Node) -> Iterator[Node]:
    """Each may stand for a subclass too."""
    for node in class_.descendants("ThisKeyword", "MetaProperty", "PropertyAccessExpression"):
        if node.kind == "PropertyAccessExpression":
            if _is_own_constructor(node) and scope_of_this(node).owner == class_:
                yield node
        elif (scope := scope_of_this(node)).owner == class_ and node.field != "name":
            is_static = scope.kind == "ClassStaticBlockDeclaration" or has_modifier(scope, "StaticKeyword")
            if is_static if node.kind == "ThisKeyword" else node.code.startswith(b"new"):
                yield node


def _is_own_constructor(access: Node) -> bool:
    subject = unwrapped(access.children[0]).code if access.children[-1].code == b"constructor" else None
    return subject in (b"this", b"Object.getPrototypeOf(this)")


def may_construct(reference: Node) -> Iterator[Node]:
    """The uses of a reference that construct the class, or hand it to code that may."""
    for use in uses_of(reference):
        key, user = key_read_from(use), use.owner
        is_for_a_trace = user.kind == "CallExpression" and user.children[0].code.endswith(b".captureStackTrace")
        is_taken_apart = user.kind == "VariableDeclaration" and user.children[0].size > 1
        if key == "bind" or not (key is not None or is_only_looked_at(use) or is_for_a_trace or is_taken_apart):
            yield use


def base_classes(session: Session, class_: Node) -> list[Node]:
    """Those of the project that a class extends, directly or not."""
    found = [class_]
    for heir in found:
        bases = [base.children[0] for base in bases_of(heir)]
        checker = session.checker_at(heir)
        types = (part for parts in checker.constituents(checker.types_at(bases)) for part in parts)
        for meaning in filter(None, checker.meanings("getSymbolOfType", ({"objectId": each.id} for each in types))):
            found += [each for each in meaning.declarations if each.kind in CLASSES and each not in found]
    return found[1:]


def own_constructions(class_: Node) -> Iterator[tuple[Node, bool]]:
    """Each use that may construct it, and whether that is a plain `new this(…)` or `new new.target(…)`."""
    for reference in self_references(class_):
        for use in may_construct(reference):
            is_new = use.owner.kind == "NewExpression" and use.field == "expression"
            is_direct = unwrapped(use) == reference and reference.kind != "PropertyAccessExpression"
            yield use, is_new and is_direct


def inherited_constructions(session: Session, class_: Node) -> Iterator[Node]:
    """The uses in its base classes that may construct it."""
    for base in base_classes(session, class_):
        for use, _ in own_constructions(base):
            if _runs_for_heirs(session, base, scope_of_this(use)):
                yield use


def _runs_for_heirs(session: Session, base: Node, member: Node) -> bool:
    """A static member does so only if it is picked from something other than its own class."""
    name, own = member.child("name"), base.child("name")
    if not any(each.kind == "StaticKeyword" for each in member.listed("modifiers")) or name is None:
        return member.kind != "ClassStaticBlockDeclaration"
    if member.kind == "PropertyDeclaration":
        return False
    sources = session.sources_spelling(spelling(name))
    accesses = (token.owner for source in sources for token in tokens_spelling(source, [spelling(name)]))
    subjects = (each.children[0].code for each in accesses if each.kind.endswith("AccessExpression"))
    return name.size > 1 or any(own is None or subject != own.code for subject in subjects)
