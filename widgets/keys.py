"""Declaring a key, and spelling one for the person."""

from collections.abc import Iterable

from textual.binding import Binding
from textual.keys import format_key
from textual.widget import Widget

_NAMES = {"escape": "esc", "enter": "enter", "pageup": "pgup", "pagedown": "pgdn"}


def key(name: str, keys: str, action: str, label: str, tooltip: str, *, show: bool = False) -> Binding:
    """`name` is the ID by which the person remaps it. With `show` its `label` stands in the key bar."""
    return Binding(keys, action, label, show=show, tooltip=tooltip, id=name)


def spelled(keys: Iterable[str]) -> str:
    return " ".join(_NAMES.get(each) or format_key(each).replace("ctrl+", "^") for each in dict.fromkeys(keys))


def key_for(widget: Widget, name: str, default: str) -> str:
    """The first key of an action as the person has it, for a sentence that names it."""
    return spelled([widget.app._keymap.get(name, default).split(",")[0]])
