"""Every action that has a key: for help, for the command palette, for the settings and for the manual."""

import importlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TypeVar

from textual.binding import Binding
from textual.dom import DOMNode
from textual.screen import ModalScreen

from pando.app.workstation.screens import SCREENS
from pando.widgets.keys import spelled
from pando.widgets.row_list import Row

Owner = TypeVar("Owner")


@dataclass(frozen=True, slots=True)
class Action:
    group: str
    binding: Binding
    kind: type[DOMNode]

    @property
    def name(self) -> str:
        return self.binding.id or ""


def _declared_by(kind: type) -> Iterator[Action]:
    for binding in vars(kind).get("BINDINGS", ()):
        if isinstance(binding, Binding) and binding.id:
            yield Action(getattr(kind, "BINDING_GROUP_TITLE", None) or kind.__name__, binding, kind)


def _first_node_base(kind: type) -> type:
    return next(base for base in kind.__bases__ if issubclass(base, DOMNode))


def all_actions() -> list[Action]:
    """This imports the whole workstation."""
    for module in ("app", "code.edit_actions", "code.node_history_dialog", "agents.send_message", "forks.dialog"):
        importlib.import_module(f"{__package__}.{module}")
    for listing in SCREENS:
        listing.load()
    return _actions_under(DOMNode)


def _actions_under(kind: type[DOMNode]) -> list[Action]:
    own = list(_declared_by(kind)) if kind.__module__.startswith("pando.") else []
    # A class with several bases is reached through the first alone.
    subclasses = (each for each in kind.__subclasses__() if _first_node_base(each) is kind)
    return own + [action for subclass in subclasses for action in _actions_under(subclass)]


def screen_actions() -> list[Action]:
    """All but those that apply only within a dialog."""
    actions = all_actions()
    of_dialogs = {action.group for action in actions if issubclass(action.kind, ModalScreen)}
    return [action for action in actions if action.group not in of_dialogs]


def is_part_of(kind: type[object], screen: type) -> bool:
    """A screen's panes are in its package, or are bases of those that are."""
    is_own = kind.__module__.startswith(f"{screen.__module__.rpartition('.')[0]}.")
    return is_own or any(is_part_of(each, screen) for each in kind.__subclasses__())


def keys_of(action: Action, keymap: dict[str, str]) -> list[str]:
    return [key.strip() for key in keymap.get(action.name, action.binding.key).split(",")]


def actions_of(nodes: Iterable[DOMNode]) -> Iterator[tuple[Action, DOMNode]]:
    return ((action, node) for node in nodes for kind in type(node).__mro__ for action in _declared_by(kind))


def action_rows(
    actions: Iterable[tuple[Action, Owner]], keymap: dict[str, str], *, with_ids: bool
) -> list[Row[tuple[Action, Owner]]]:
    """Under their groups, each with the first of its owners. A row's target holds the action and that owner."""
    groups: dict[str, dict[str, Row]] = {}
    for action, owner in actions:
        keys = spelled(keys_of(action, keymap))
        row = Row(
            [(f" {keys:<11} ", "key"), (action.binding.tooltip, "")],
            aside=[(f" {action.name} ", "muted")] if with_ids else (),
            target=(action, owner),
        )
        groups.setdefault(action.group, {}).setdefault(action.name, row)
    headed = ([Row([(f" {group}", "strong")], meaning="band"), *rows.values()] for group, rows in groups.items())
    return [row for rows in headed for row in rows]
