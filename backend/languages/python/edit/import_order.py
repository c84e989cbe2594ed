"""Where a new import belongs among those of a file: in the group of its kind, and in that group's order.

In a group that keeps no order, it stays where it was put. Nothing that is already there is sorted.
"""

from collections.abc import Callable, Sequence
from itertools import pairwise

from pando.backend.languages.python.project.modules import is_standard
from pando.backend.languages.python.semantics.analysis import Analysis
from pando.backend.languages.python.syntax.mentions import module_named_by
from pando.backend.languages.python.syntax.nodes import taken_by
from pando.backend.model.syntax import Node

Key = tuple[object, ...]


def module_of(statement: Node) -> str:
    is_plain = statement.kind == "import_statement"
    return taken_by(statement.listed("elements")[0]) if is_plain else module_named_by(statement)


def section_of(analysis: Analysis, statement: Node, importer: str) -> int:
    """As isort orders them: the future, the standard library, other libraries, the project, and relative imports."""
    name = module_of(statement)
    if name == "__future__":
        return 0
    if name.startswith("."):
        return 4
    return 1 if is_standard(name) else 3 if analysis.modules.find(name.partition(".")[0], importer) else 2


def has_gap(one: Node, other: Node) -> bool:
    """Whether a blank line parts two statements."""
    between = one.source.text[one.end : other.start].splitlines(keepends=True)[1:]
    return any(not line.strip() and line.endswith(b"\n") for line in between)


def is_one_a_line(statements: Sequence[Node], model: Sequence[Node] = ()) -> bool:
    """Whether the file repeats `from module import` for each name."""
    taking = [each for each in statements if each.kind == "import_from_statement"]
    if any(len(each.listed("elements")) > 1 for each in taking):
        return False
    is_repeated = any(module_of(one) == module_of(other) for one, other in pairwise(taking))
    return is_repeated or (bool(model) and is_one_a_line(model))


def place_among_statements(group: Sequence[Node], new: Node) -> int | None:
    """None if they are in no order."""
    return _place(group, new, (_plain_first, _by_module, lambda each: _plain_first(each)[:3]))


def place_among_names(names: Sequence[Node], new: Node) -> int:
    place = _place(names, new, (_by_case, lambda each: (each.text.lower(),), lambda each: (each.text,)))
    return len(names) if place is None else place


def _place(present: Sequence[Node], new: Node, orders: Sequence[Callable[[Node], Key]]) -> int | None:
    for order in orders:
        keys = list(map(order, present))
        if all(one <= other for one, other in pairwise(keys)):
            return sum(each <= order(new) for each in keys)
    return None


def _by_module(statement: Node) -> Key:
    name = module_of(statement)
    bare = name.lstrip(".")
    first = statement.listed("elements")[:1]
    return (
        len(bare) - len(name),
        bare.lower(),
        statement.kind != "import_statement",
        [taken_by(e).lower() for e in first],
    )


def _plain_first(statement: Node) -> Key:
    return statement.kind != "import_statement", *_by_module(statement)


def _by_case(element: Node) -> Key:
    """Constants, then classes, then the rest."""
    name = taken_by(element)
    return 0 if name.isupper() and len(name) > 1 else 1 if name[:1].isupper() else 2, name.lower()
