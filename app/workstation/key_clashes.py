"""Finding a remapped key that would shadow another action's, or be shadowed by it.

A key goes to the focused pane, then to its screen, then to the app. A dialog keeps keys from the screen and the app.
So two panes may share a key, but not a pane and what lies around it.
"""

import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from textual.app import App
from textual.keys import _normalize_key_list
from textual.screen import ModalScreen, Screen
from textual.widget import Widget

from pando.app.workstation.actions import Action, all_actions, is_part_of, keys_of
from pando.widgets.keys import UNBOUND


@dataclass(frozen=True)
class Clash:
    key: str
    remapped: Action
    other: Action


def clashes(keymap: dict[str, str]) -> Iterator[Clash]:
    """Actions that share a key by default are made to, and may go on sharing one."""
    actions = all_actions()
    for remapped in (action for action in actions if action.name in keymap):
        for other in actions:
            shared = _keys(remapped, keymap) & _keys(other, keymap)
            is_by_design = other.name == remapped.name or _keys(remapped, {}) & _keys(other, {})
            if shared and not is_by_design and (_meets(remapped.kind, other.kind) or _meets(other.kind, remapped.kind)):
                yield from (Clash(key, remapped, other) for key in sorted(shared))


def without_lost_keys(found: Iterable[Clash]) -> dict[str, str]:
    """A keymap in which the `other` action of each clash has only the rest of its default keys."""
    left: dict[str, list[str]] = {}
    for clash in found:
        keys = left.get(clash.other.name, keys_of(clash.other, {}))
        left[clash.other.name] = [key for key in keys if key != clash.key]
    return {name: ",".join(keys) or f"{UNBOUND}{name}" for name, keys in left.items()}


def _keys(action: Action, keymap: dict[str, str]) -> set[str]:
    return set(_normalize_key_list(",".join(keys_of(action, keymap))).split(","))


def _meets(outer: type, inner: type) -> bool:
    """Whether one key can reach both, as one widget or with `inner` inside `outer`."""
    kinds = _family(outer)
    if kinds & _family(inner):
        return True
    if issubclass(outer, App):
        return not issubclass(inner, ModalScreen) and not _is_only_in_a_dialog(inner)
    if issubclass(inner, Screen | App):
        return False
    if issubclass(outer, ModalScreen):
        named = (each for kind in kinds for each in vars(sys.modules[kind.__module__]).values())
        return not _family(inner).isdisjoint(each for each in named if isinstance(each, type))
    is_container = issubclass(outer, Widget) and not outer.can_focus
    return is_container and not _is_only_in_a_dialog(inner) and any(is_part_of(inner, kind) for kind in kinds)


def _family(kind: type) -> set[type]:
    return {kind}.union(*map(_family, kind.__subclasses__()))


def _is_only_in_a_dialog(kind: type) -> bool:
    """A dialog's own pane has its keys listed under the dialog's title."""
    title = getattr(kind, "BINDING_GROUP_TITLE", None)
    return any(getattr(dialog, "BINDING_GROUP_TITLE", None) == title for dialog in _family(ModalScreen))
