"""Declaring a key, and spelling one for the person."""

from collections.abc import Iterable
from typing import Protocol, cast

from textual.binding import Binding
from textual.dom import DOMNode
from textual.keys import format_key

# Textual cannot leave an action without a key. This before its ID makes one that only a click on a bar can press.
UNBOUND = "unbound-"
_NAMES = {"escape": "esc", "enter": "enter", "pageup": "pgup", "pagedown": "pgdn"}


class _Remapped(Protocol):
    user_keys: dict[str, str]


def key(name: str, keys: str, action: str, label: str, tooltip: str, *, show: bool = False) -> Binding:
    """`name` is the ID by which the person remaps it. With `show` its `label` stands in the key bar."""
    return Binding(keys, action, label, show=show, tooltip=tooltip, id=name)


def spelled(keys: Iterable[str]) -> str:
    return " ".join(map(_spelled, dict.fromkeys(keys)))


def _spelled(key: str) -> str:
    if key.startswith(UNBOUND):
        return "(no key)"
    held, plus, name = key.rpartition("+")
    return f"{held}{plus}".replace("ctrl+", "^") + (_NAMES.get(name) or format_key(name))


def first_key(node: DOMNode, name: str, default: str) -> str:
    """The first key of an action as the person has it."""
    return cast(_Remapped, node.app).user_keys.get(name, default).split(",")[0].strip()


def key_for(node: DOMNode, name: str, default: str) -> str:
    """The same, for a sentence that names it."""
    return spelled([first_key(node, name, default)])
