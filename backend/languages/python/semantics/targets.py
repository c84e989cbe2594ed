"""What a name can stand for."""

from collections.abc import Iterable
from dataclasses import dataclass

from pando.backend.languages.python.project.modules import Module
from pando.backend.languages.python.syntax.scopes import Variable
from pando.backend.model.syntax import Node


@dataclass(frozen=True, slots=True)
class External:
    """Something outside the project: the dotted name by which it is imported or, if ty found it, `file#name`."""

    name: str

    @property
    def is_importable(self) -> bool:
        return "#" not in self.name


@dataclass(frozen=True, slots=True)
class ClassValue:
    """A class of the project or an instance of it. With `past`, what `super()` gives within it."""

    node: Node
    instance: bool = False
    past: bool = False


Target = Variable | Module | External
Value = ClassValue | Module | External


def variables_among(targets: Iterable[Target]) -> list[Variable]:
    return [each for each in targets if isinstance(each, Variable)]


def keys_of(targets: Iterable[Target]) -> frozenset[int | str]:
    """In the terms of a `Binding`."""
    keys: set[int | str] = set()
    for target in targets:
        if isinstance(target, Variable):
            keys.update(each.node.id for each in target.declarations)
        elif isinstance(target, Module):
            keys.add(f"a module#{target.entry.document_id if target.entry else target.place}")
        else:
            keys.add(target.name)
    return frozenset(keys)
