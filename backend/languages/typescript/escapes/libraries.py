"""Whose code a call runs."""

from typing import Literal

from pando.backend.languages.typescript.compiler.sessions import Session
from pando.backend.languages.typescript.syntax.uses import unwrapped
from pando.backend.model.syntax import Node

Origin = Literal["project", "library", "standard"]


def origin_of(session: Session, value: Node) -> Origin:
    """Who declares a name or a member. One without a type is as much a library's as what it was picked from."""
    value = unwrapped(value)
    checker, name = session.checker_at(value), value.child("name") or value
    meaning = session.meaning_at(name) if name.kind == "Identifier" else None
    [target] = checker.targets([meaning])
    if target:
        return "project" if target.declarations else "standard" if target.is_standard else "library"
    if inner := value.child("expression"):
        return origin_of(session, inner)
    # A name that nothing declares, or an import of a package without types.
    return "library" if value.kind == "Identifier" else "project"


def origin_of_callee(session: Session, call: Node) -> Origin:
    return origin_of(session, call.child("expression") or call)
