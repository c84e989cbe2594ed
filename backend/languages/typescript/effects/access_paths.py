"""NameUses an object by the way to it from an expression: `(a, ("b", CALLED))` is what `a.b()` gives."""

from collections.abc import Iterable, Iterator

from pando.backend.languages.typescript.effects.call_syntax import ANY_KEY
from pando.backend.model.syntax import Node

Path = tuple[str, ...]
Lead = tuple[Node, Path]

CALLED = "()"
# The value itself, or anything that can be had from it. It ends a path.
WITHIN: Path = ("**",)
_LONGEST = 4


def joined(keys: Path, path: Path) -> Path:
    whole = (*keys, *path)
    return whole if len(whole) <= _LONGEST else (*whole[: _LONGEST - 1], *WITHIN)


def beyond(path: Path, keys: Path) -> Path | None:
    """What is left of a path after these keys; None if it ends sooner or goes another way."""
    for key in keys:
        if path == WITHIN:
            break
        if not path or not (path[0] == key or (ANY_KEY in (path[0], key) and CALLED not in (path[0], key))):
            return None
        path = path[1:]
    return path


def leads(nodes: Iterable[Node | None], path: Path | None) -> Iterator[Lead]:
    return ((node, path) for node in nodes if node and path is not None)
