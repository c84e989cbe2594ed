"""The switches that say what agents and their jobs may do."""

import textwrap
from collections.abc import Iterator
from typing import NamedTuple

from pando.app.workstation.host_link import Loader, attempt, host_of, tell
from pando.backend.model.replies.events import Connected, Event, PresenceChanged, RightsChanged
from pando.backend.model.replies.jobs import UNCONFINED_JOBS, Right, SwitchSettings
from pando.widgets.history_graph import author_run
from pando.widgets.keys import key
from pando.widgets.row_list import Row, RowList
from pando.widgets.styled_text import Run

_RIGHTS: dict[Right, str] = {"network": "Network", "changes": "Allow changes"}


class Switch(NamedTuple):
    """Without an `agent` it is the workspace's."""

    right: Right
    agent: str | None
    is_on: bool


class Switches(RowList[Switch]):
    """A subclass may set other rows around them, and load those too upon its `EVENTS`."""

    EVENTS: tuple[type[Event], ...] = (Connected, RightsChanged, PresenceChanged)
    ONLY_TARGETS = True
    BINDING_GROUP_TITLE = "Switches"
    BINDINGS = [
        key("switch-toggle", "space,enter", "choose", "switch", "Turn this switch on or off", show=True),
        key("switch-default", "d", "default", "default", "Let this agent follow the workspace again", show=True),
    ]

    def __init__(self, title: str, *, id: str) -> None:
        super().__init__(title, id=id)
        self.loaders = [Loader(self, self._load_rights, lambda why: self.set_count(0, why))]
        self._rights: SwitchSettings | None = None

    def hear(self, event: Event) -> None:
        if isinstance(event, self.EVENTS):
            self.reload()

    def reload(self) -> None:
        for loader in self.loaders if self.screen.is_current else ():
            loader.request()

    async def _load_rights(self) -> None:
        self._rights = await host_of(self).ask("allow", SwitchSettings)
        self.draw()

    def all_rows(self) -> Iterator[Row]:
        if not (rights := self._rights):
            return
        for right, label in _RIGHTS.items():
            is_enforced = right != "network" or not rights.why_unconfined
            yield _row([(f" {label}", "")], Switch(right, None, rights.workspace.allows(right)), is_enforced)
            for agent in rights.agents:
                name = [("   ", ""), author_run(agent.name), (" (own)" if right in agent.own_settings else "", "muted")]
                yield _row(name, Switch(right, agent.name, agent.allows(right)), is_enforced)
        for line in textwrap.wrap(UNCONFINED_JOBS if rights.why_unconfined else "", max(self.size.width - 3, 10)):
            yield Row([(f" {line}", "warning")])

    def on_resize(self) -> None:
        self.draw()

    def draw(self) -> None:
        old, self.rows = self.target, list(self.all_rows())
        self.set_count(len(self.rows))
        stops = {(row.target.right, row.target.agent): index for index, row in enumerate(self.rows) if row.target}
        first = min(stops.values(), default=0)
        self.cursor = stops.get((old.right, old.agent), first) if old else first
        self.refresh()

    def action_choose(self) -> None:
        if switch := self.target:
            self._set(switch, "off" if switch.is_on else "on")

    def action_default(self) -> None:
        if self.target and self.target.agent:
            self._set(self.target, "default")
        else:
            tell(self, "Only an agent's switch can follow the workspace's.")

    def _set(self, switch: Switch, setting: str) -> None:
        attempt(self, lambda: host_of(self).call("allow", right=switch.right, agent=switch.agent, setting=setting))


def _row(name: list[Run], switch: Switch, is_enforced: bool) -> Row[Switch]:
    off = (" ○ off ", "muted") if is_enforced else (" ! open ", "warning")
    return Row(name, aside=[(" ● on  ", "checked") if switch.is_on else off], target=switch)
