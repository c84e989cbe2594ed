"""Code outside a class that may construct it without naming it: through an instance, or as a library's base class."""

from collections.abc import Iterator

from pando.backend.languages.typescript.escapes.libraries import origin_of
from pando.backend.languages.typescript.escapes.own_names import may_be
from pando.backend.languages.typescript.rename.linked_symbols import LinkedSymbols
from pando.backend.languages.typescript.semantics.own_class import base_classes, may_construct
from pando.backend.languages.typescript.syntax.declarations import bases_of
from pando.backend.languages.typescript.syntax.grammar import CLASSES
from pando.backend.languages.typescript.syntax.names import tokens_spelling
from pando.backend.languages.typescript.syntax.uses import is_invoked, key_read_from, qualified, unwrapped, wrapped
from pando.backend.model.risks import Risk
from pando.backend.model.syntax import Node

_COPIERS = ("clone", "copy")


def unseen_constructions(linked: LinkedSymbols) -> Iterator[Risk]:
    for class_ in (each for each in linked.declarations if each.kind in CLASSES):
        for site in (*_through_instances(linked, class_), *_by_library(linked, class_)):
            yield Risk("indirect-call", site.place(f"`{site.preview}` may construct `{linked.name}` as before"))


def _through_instances(linked: LinkedSymbols, class_: Node) -> Iterator[Node]:
    for source in linked.session.sources_spelling("constructor"):
        for read in (qualified(each) for each in tokens_spelling(source, ["constructor"]) if qualified(each) != each):
            subject, uses = unwrapped(read.children[0]), list(may_construct(read))
            is_new = any(use.owner.kind == "NewExpression" for use in uses)
            if (
                uses
                and subject.kind != "ThisKeyword"
                and may_be(linked, class_, subject, vague=is_new, of_instance=True)
            ):
                yield from (use.owner for use in uses)


def _by_library(linked: LinkedSymbols, class_: Node) -> Iterator[Node]:
    """A base class makes its heirs if it has a `Symbol.species`, in its static methods, and in those that copy."""
    session = linked.session
    heirs = (class_, *base_classes(session, class_))
    bases = [base for heir in heirs for base in bases_of(heir) if origin_of(session, base) != "project"]
    for base in bases:
        checker = session.checker_at(base)
        statics, instance = checker.types_at([base.children[0], base])
        has_species = statics and any(each.name.startswith("__@species") for each in checker.members([statics])[0])
        if has_species or any(checker.properties([(instance, name) for name in _COPIERS])):
            yield base.owner
    for occurrence in filter(linked.touches, linked.occurrences) if bases else ():
        use = wrapped(qualified(occurrence.token))
        if key_read_from(use) and is_invoked(use.owner) and origin_of(session, use.owner) == "library":
            yield use.owner.owner
