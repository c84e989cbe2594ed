"""Help, which lists the actions that apply where the focus is, and the palette, which lists those of every screen."""

import asyncio
from collections.abc import Iterable
from typing import Any

from textual.app import App
from textual.dom import DOMNode
from textual.widget import Widget

from pando.app.workstation.actions import Action, action_rows, actions_of, is_part_of, keys_of, screen_actions
from pando.app.workstation.help_texts import HELP
from pando.app.workstation.host_link import tell
from pando.app.workstation.screen import WorkstationScreen
from pando.app.workstation.screens import SCREENS
from pando.widgets.dialogs import Picker, among
from pando.widgets.keys import spelled
from pando.widgets.type_ahead import run_in_turn

# An action on a screen that was not open yet waits at most so long for what it acts on.
_LOADING_SECONDS = 30
_POLL_SECONDS = 0.05
_COLUMNS_FOR_IDS = 100

# An action with the widget that it acts on, or with the class of another screen.
_Choice = tuple[Action, DOMNode | type[WorkstationScreen]]


def show_help(app: App[Any], keymap: dict[str, str]) -> None:
    actions = list(actions_of((app.screen.focused or app.screen).ancestors_with_self))
    about = next((HELP[action.group] for action, _ in actions if action.group in HELP), "")
    _offer(app, "Help", actions, keymap, about)


def show_palette(app: App[Any], keymap: dict[str, str]) -> None:
    here = actions_of([*(app.screen.focused or app.screen).ancestors_with_self, *app.screen.query(Widget)])
    others, actions = [each.load() for each in SCREENS if str(each.number) != app.current_mode], screen_actions()
    elsewhere = [(action, screen) for screen in others for action in actions if is_part_of(action.kind, screen)]
    _offer(app, "Commands", [*here, *elsewhere], keymap)


def _offer(app: App[Any], title: str, actions: Iterable[_Choice], keymap: dict[str, str], about: str = "") -> None:
    def chosen(choice: _Choice | None) -> None:
        match choice:
            case action, DOMNode() as node:
                _run(action, node)
            case action, type() as screen:
                run_in_turn(app, _run_elsewhere(app, action, screen, keymap))

    rows = action_rows(actions, keymap, with_ids=app.size.width >= _COLUMNS_FOR_IDS)
    app.push_screen(Picker(title, "Type to find an action", among(rows), about=about), chosen)


def _run(action: Action, node: DOMNode) -> None:
    _focus(node)
    node.app.call_next(node.app.run_action, action.binding.action, node)


def _focus(node: DOMNode) -> None:
    if isinstance(node, Widget) and node.can_focus and isinstance(node.screen, WorkstationScreen):
        node.screen.bring_forward(node)


async def _run_elsewhere(app: App[Any], action: Action, kind: type[WorkstationScreen], keymap: dict[str, str]) -> None:
    await app.switch_mode(str(kind.NUMBER))
    screen = app.screen
    for _ in range(round(_LOADING_SECONDS / _POLL_SECONDS)):
        await asyncio.sleep(_POLL_SECONDS)
        is_loading = any(screen in worker.node.ancestors_with_self for worker in app.workers)
        # One load may have ended with a message that starts the next.
        if not (is_loading or any(node.message_queue_size for node in (app, screen, *screen.query(Widget)))):
            break
    owners = [widget for widget in screen.walk_children(Widget, with_self=True) if isinstance(widget, action.kind)]
    if app.screen is not screen or not (node := max(owners, key=lambda widget: widget.display, default=None)):
        return
    if " this " in action.binding.tooltip:
        # It acts on what is at a cursor, which the person has not seen yet.
        _focus(node)
        tell(app, f"{action.binding.tooltip}: choose it, and press {spelled(keys_of(action, keymap)[:1])}.")
    else:
        _run(action, node)
