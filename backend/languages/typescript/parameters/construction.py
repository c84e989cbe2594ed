"""Constructions that do not name the class, and so may serve its subclasses as well."""

from collections.abc import Iterator

from pando.backend.languages.typescript.compiler.sessions import Session
from pando.backend.languages.typescript.semantics.own_class import base_classes, may_construct, self_references
from pando.backend.languages.typescript.syntax.names import spelling, tokens_spelling
from pando.backend.languages.typescript.syntax.uses import scope_of_this, unwrapped
from pando.backend.model.syntax import Node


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
