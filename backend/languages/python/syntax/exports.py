"""What a module hands to `import *`."""

from pando.backend.languages.python.syntax.mentions import listing_name
from pando.backend.languages.python.syntax.nodes import literal
from pando.backend.languages.python.syntax.scopes import scopes_of
from pando.backend.model.syntax import Node, Source


def star_imports(source: Source) -> list[Node]:
    return [star.owner for star in source.root.descendants("wildcard_import")]


def is_exported(source: Source, name: str) -> bool:
    """An `__all__` that is computed is taken to hold every public name too."""
    listed, is_whole = source.derived(_listed)
    return name in listed or (not is_whole and not name.startswith("_"))


def _listed(source: Source) -> tuple[frozenset[str], bool]:
    uses = [each for each in scopes_of(source).spelled("__all__") if each.field != "attribute"]
    statements = [next((e for e in use.ancestors() if e.role == "statement"), use) for use in uses]
    strings = [each for statement in statements for each in statement.descendants("string")]
    names = frozenset(name for each in strings if listing_name(each) == "__all__" and (name := literal(each)))
    words = {each.text for statement in statements for each in statement.descendants("identifier")}
    return names, bool(uses) and words <= {"__all__", "append", "extend", "list", "tuple", "str"}
