"""Help, which lists the actions that apply where the focus is, and the palette, which lists those of every screen."""

import asyncio
from collections.abc import Iterator
from typing import Any

from textual.app import App
from textual.dom import DOMNode
from textual.screen import ModalScreen
from textual.widget import Widget

from pando.app.workstation.actions import Action, action_rows, actions_of, all_actions
from pando.app.workstation.help_texts import HELP
from pando.app.workstation.host_link import tell
from pando.app.workstation.screen import WorkstationScreen
from pando.app.workstation.screens import SCREENS
from pando.backend.model.refusal import Json
from pando.widgets.dialogs import Picker, among

# An action on a screen that was not open yet waits at most so long for what it acts on.
_LOADING_SECONDS = 2


def show_help(app: App[Any], keymap: dict[str, str]) -> None:
    actions = list(actions_of((app.screen.focused or app.screen).ancestors_with_self))
    about = next((HELP[action.group] for action, _ in actions if action.group in HELP), "")
    _offer(app, Picker("Help", "Type to narrow the list", among(action_rows(actions, keymap)), about=about))


def show_palette(app: App[Any], keymap: dict[str, str]) -> None:
    here = actions_of([*(app.screen.focused or app.screen).ancestors_with_self, *app.screen.query(Widget)])
    elsewhere = [
        (action, screen)
        for screen in SCREENS
        for action in all_actions()
        if not isinstance(app.screen, screen) and _belongs(action.kind, screen)
    ]
    _offer(app, Picker("Commands", "Type to find an action", among(action_rows([*here, *elsewhere], keymap))))


def _belongs(kind: type[DOMNode], screen: type[WorkstationScreen]) -> bool:
    """A screen's panes are in its package, or are bases of those that are."""
    is_own = kind.__module__.startswith(f"{screen.__module__.rpartition('.')[0]}.")
    return not issubclass(kind, ModalScreen) and (
        is_own or any(_belongs(each, screen) for each in kind.__subclasses__())
    )


def _offer(app: App[Any], picker: Picker) -> None:
    def chosen(target: Json | None) -> None:
        if target:
            app.run_worker(_run(app, target["action"], target["owner"]))

    app.push_screen(picker, chosen)


async def _run(app: App[Any], action: Action, owner: DOMNode | type[WorkstationScreen]) -> None:
    node = owner if isinstance(owner, DOMNode) else await _opened(app, action, owner)
    if node is None:
        tell(app, "That action does not apply now.", refused=True)
        return
    if isinstance(node, Widget) and node.can_focus and isinstance(node.screen, WorkstationScreen):
        node.screen.bring_forward(node)
    app.call_next(app.run_action, action.binding.action, node)


async def _opened(app: App[Any], action: Action, kind: type[WorkstationScreen]) -> DOMNode | None:
    await app.switch_mode(str(kind.NUMBER))
    screen = app.screen
    for _ in range(20 * _LOADING_SECONDS):
        await asyncio.sleep(0.05)
        if not any(screen in worker.node.ancestors_with_self for worker in app.workers):
            break
    return next(_having(screen, action), None) if app.screen is screen else None


def _having(screen: Widget, action: Action) -> Iterator[Widget]:
    """Those that show come first."""
    widgets = sorted(screen.walk_children(Widget, with_self=True), key=lambda widget: not widget.display)
    return (widget for widget in widgets if isinstance(widget, action.kind))
