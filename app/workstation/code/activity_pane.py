"""The Activity pane: what agents and the person have done since the workstation was opened."""

from collections.abc import Callable
from datetime import datetime

from pando.app.workstation.code.messages import ChangeWanted
from pando.app.workstation.host_link import HostEvent
from pando.backend.model.refusal import Json
from pando.widgets.history_graph import author_run
from pando.widgets.keys import key
from pando.widgets.row_list import Row, RowList
from pando.widgets.runs import Run

_MOST_ROWS = 2000


class ActivityPane(RowList):
    BINDING_GROUP_TITLE = "Activity"
    BINDINGS = [
        key("activity-view", "enter", "choose", "view", "Read the change of this row's snapshot", show=True),
        key("activity-right", "l,right", "shift(16)", "right", "Scroll right"),
        key("activity-left", "h,left", "shift(-16)", "left", "Scroll left"),
    ]

    def __init__(self, clock: Callable[[], datetime]) -> None:
        super().__init__(id="activity", classes="pane")
        self.border_title = "Activity"
        self.placeholder = "Agents' calls appear here. Give yours the MCP command `pando serve PROJECT`."
        self._clock = clock
        self._newest: str | None = None

    def hear(self, event: HostEvent) -> None:
        fields = event.fields
        if event.kind == "snapshot":
            self._newest = fields["snapshotId"]
            verdict = ("✓", "checked") if fields["semanticStatus"] == "checked" else ("! unchecked", "warning")
            self._log(fields, [(fields["summary"], ""), (f"  snapshot {self._newest} ", "muted"), verdict])
        elif event.kind == "head":
            if fields["snapshotId"] != self._newest:
                self._log(fields, [(f"selected snapshot {fields['snapshotId']}", "")])
            self._newest = None
        elif event.kind == "script-failed":
            self._log({"author": "lua"}, [("✗ ", "refused"), (fields["message"], "")])
        elif event.kind == "scripts-reloaded":
            self._log({"author": "lua"}, [("Scripts reloaded", "muted")])
        elif event.kind == "call" and (refusal := fields.get("refusal")):
            places = [
                Row([(f"{'':11}{each['path']}:{each['line']} ", ""), (each["message"], "muted")])
                for each in refusal.get("places", ())[:3]
            ]
            self._log(fields, [(fields["tool"], ""), ("  ✗ refused: ", "refused"), (refusal["message"], "")], places)
        elif event.kind == "call" and fields.get("status") != "applied":
            self._log(fields, [(fields["tool"], "muted"), (f"  {fields.get('status', '')}", "muted")])

    def _log(self, fields: Json, runs: list[Run], below: list[Row] | None = None) -> None:
        at_end = not self.has_focus or self.cursor >= self.count - 1
        start = [(f" {self._clock().astimezone():%H:%M:%S} ", "muted"), author_run(fields["author"]), ("  ", "")]
        self.add_rows([Row([*start, *runs], target=fields if fields.get("snapshotId") else None), *(below or ())])
        if (excess := self.count - _MOST_ROWS) > 0:
            del self.rows[:excess]
            self.cursor -= excess
            self.set_count(_MOST_ROWS)
        if at_end:
            self.place_cursor(self.count - 1)

    def on_resize(self) -> None:
        self.place_cursor(self.cursor if self.has_focus else self.count - 1)

    def action_shift(self, cells: int) -> None:
        self.shift = max(self.shift + cells, 0)
        self.redraw()

    def action_choose(self) -> None:
        if self.target:
            self.post_message(ChangeWanted(int(self.target["snapshotId"])))
