"""The switches that say what agents and their jobs may do."""

from collections.abc import Iterator

from pando.app.workstation.host_link import Loader, attempt, host_of, tell
from pando.backend.model.refusal import Json
from pando.backend.model.replies.events import Connected, Event, PresenceChanged, RightsChanged
from pando.widgets.keys import key
from pando.widgets.row_list import Row, RowList
from pando.widgets.styled_text import Run

_RIGHTS = {"network": "Network", "changes": "Allow changes"}


class Switches(RowList):
    """A subclass may set other rows around them, and load those too upon its `EVENTS`."""

    EVENTS: tuple[type[Event], ...] = (Connected, RightsChanged, PresenceChanged)
    BINDING_GROUP_TITLE = "Switches"
    BINDINGS = [
        key("switch-toggle", "space,enter", "choose", "switch", "Turn this switch on or off", show=True),
        key("switch-default", "d", "default", "default", "Let this agent follow the workspace again", show=True),
    ]

    def __init__(self, title: str, *, id: str) -> None:
        super().__init__(id=id, classes="pane")
        self.border_title = title
        self.loaders = [Loader(self, self._load_rights, lambda why: self.set_count(0, why))]
        self._rights: Json | None = None

    def hear(self, event: Event) -> None:
        if isinstance(event, self.EVENTS):
            self.reload()

    def reload(self) -> None:
        for loader in self.loaders if self.screen.is_current else ():
            loader.request()

    async def _load_rights(self) -> None:
        self._rights = await host_of(self).call("allow")
        self.draw()

    def all_rows(self) -> Iterator[Row]:
        if not (rights := self._rights):
            return
        for right, label in _RIGHTS.items():
            target = {"right": right, "agent": None}
            yield Row([(f" {label}", "")], aside=_switch(rights["workspace"][right]), target=target)
            for agent in rights["agents"]:
                name = [(f"   {agent['name']}", "agent"), (" (own)" if right in agent["ownSettings"] else "", "muted")]
                yield Row(name, aside=_switch(agent[right]), target=target | {"agent": agent["name"]})

    def draw(self) -> None:
        target, self.rows = self.target, list(self.all_rows())
        self.set_count(len(self.rows))
        stops = [index for index, row in enumerate(self.rows) if row.target]
        self.cursor = next((index for index in stops if self.rows[index].target == target), stops[0] if stops else 0)
        self.refresh()

    def is_stop(self, index: int) -> bool:
        return self.rows[index].target is not None

    def action_choose(self) -> None:
        if (target := self.target) and self._rights:
            own = (each for each in self._rights["agents"] if each["name"] == target["agent"])
            self._set(target, "off" if next(own, self._rights["workspace"])[target["right"]] else "on")

    def action_default(self) -> None:
        if (target := self.target) and target["agent"]:
            self._set(target, "default")
        else:
            tell(self, "Only an agent's switch can follow the workspace's.")

    def _set(self, target: Json, setting: str) -> None:
        attempt(self, lambda: host_of(self).call("allow", setting=setting, **target))


def _switch(is_on: bool) -> list[Run]:
    return [(" ● on  ", "checked") if is_on else (" ○ off ", "muted")]
