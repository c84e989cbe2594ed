"""Arranging a callable's parameters."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from textual.app import ComposeResult

from pando.widgets.bars import KeyBar
from pando.widgets.dialogs import Dialog, Prompt
from pando.widgets.keys import key, key_for
from pando.widgets.row_list import Row, RowList
from pando.widgets.type_ahead import run_in_turn


@dataclass(frozen=True, slots=True)
class Parameter:
    """One without a `node_id` is new, and its `argument` is what the calls will pass."""

    code: str
    node_id: str | None = None
    argument: str = ""
    is_removed: bool = False

    @property
    def row(self) -> Row:
        if self.is_removed:
            return Row([(" - ", "removed"), (self.code, "removed strike")])
        passed = f"  calls pass {self.argument}" if self.argument else ""
        return Row([("   ", "") if self.node_id else (" + ", "added"), (self.code, ""), (passed, "muted")])


class ParameterDialog(Dialog[list[Parameter]]):
    BINDING_GROUP_TITLE = "Parameters"
    BINDINGS = [
        key("parameters-accept", "enter", "accept", "preview", "Preview the change", show=True),
        key("parameters-add", "a", "add", "add", "Add a parameter after this one", show=True),
        key("parameters-remove", "x,d", "remove", "remove", "Remove this parameter, or bring it back", show=True),
        key("parameters-down", "J", "move(1)", "down", "Move this parameter down", show=True),
        key("parameters-up", "K", "move(-1)", "up", "Move this parameter up", show=True),
        key("parameters-edit", "e", "edit", "edit", "Correct a parameter that you added", show=True),
    ]

    def __init__(self, title: str, parameters: Sequence[Parameter]) -> None:
        super().__init__(title, "esc cancels")
        self._parameters, self._list = list(parameters), RowList()

    def compose(self) -> ComposeResult:
        with self.frame:
            yield from (self._list, KeyBar())

    def on_mount(self) -> None:
        self._show(len(self._parameters) - 1)

    def _show(self, cursor: int) -> None:
        self._list.styles.height = min(len(self._parameters), 14) + 2
        empty = f"It has none. Press {key_for(self, 'parameters-add', 'a')} to add one."
        self._list.show_rows([each.row for each in self._parameters], empty)
        self._list.place_cursor(cursor)

    def action_accept(self) -> None:
        self.dismiss(self._parameters)

    def action_move(self, direction: int) -> None:
        at, parameters = self._list.cursor, self._parameters
        if 0 <= at + direction < len(parameters):
            parameters.insert(at + direction, parameters.pop(at))
            self._show(at + direction)

    def action_remove(self) -> None:
        at = self._list.cursor
        chosen = self._parameters[at : at + 1]
        self._parameters[at : at + 1] = [
            replace(each, is_removed=not each.is_removed) for each in chosen if each.node_id
        ]
        self._show(at)

    def action_add(self) -> None:
        at = min(self._list.cursor + 1, len(self._parameters))
        run_in_turn(self, self._ask(at, at, Parameter("")))

    def action_edit(self) -> None:
        at = self._list.cursor
        if self._parameters and not self._parameters[at].node_id:
            run_in_turn(self, self._ask(at, at + 1, self._parameters[at]))
        else:
            self.notify("Only a new parameter is edited here. Rename or edit the others in Source.")

    async def _ask(self, start: int, end: int, old: Parameter) -> None:
        prompt = Prompt("New parameter", "As it will be written, with its type or its default.", old.code)
        if code := (await self.app.push_screen_wait(prompt) or "").strip():
            advice = "An expression for every call. Leave it empty if the parameter may be left out."
            argument = await self.app.push_screen_wait(Prompt(f"The argument for {code}", advice, old.argument))
            if argument is not None:
                self._parameters[start:end] = [Parameter(code, argument=argument.strip())]
                self._show(start)
