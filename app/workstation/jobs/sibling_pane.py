"""Where jobs run, and the switches that say what they and agents may do."""

import textwrap
from collections.abc import Iterator

from pando.app.workstation.host_link import HostEvent, Loader, attempt, host_of, tell
from pando.backend.model.refusal import Json
from pando.backend.model.text import counted
from pando.widgets.keys import key
from pando.widgets.row_list import Row, RowList
from pando.widgets.runs import Run, set_titles

_RIGHTS = {"network": "Network", "changes": "Allow changes"}
_MODES = {"fuse": "FUSE mount", "folder": "real folder"}
_EVENTS = ("connected", "rights", "head", "job", "drafts-set-aside", "dependencies-differ", "sibling-behind")


class SiblingPane(RowList):
    BINDING_GROUP_TITLE = "Sibling and switches"
    BINDINGS = [
        key("switch-toggle", "space,enter", "choose", "switch", "Turn this switch on or off", show=True),
        key("switch-default", "d", "default", "default", "Let this agent follow the workspace again", show=True),
        key("sibling-copy", "y", "copy", "copy path", "Copy the sibling's path", show=True),
    ]

    def __init__(self) -> None:
        super().__init__(id="sibling", classes="pane")
        self.border_title = "Sibling"
        self._rights: Json | None = None
        self._sibling: Json | None = None
        self._trouble = "Getting the sibling ready…"
        # The sibling may take long over its dependencies, and the switches do not wait for it.
        self._loaders = [Loader(self, load, self._say) for load in (self._load_rights, self._load_sibling)]

    def hear(self, event: HostEvent) -> None:
        if event.kind in _EVENTS:
            self.reload()

    def reload(self) -> None:
        for loader in self._loaders if self.screen.is_current else ():
            loader.request()

    def on_resize(self) -> None:
        self._draw()

    async def _load_rights(self) -> None:
        self._rights = await host_of(self).call("allow")
        self._draw()

    async def _load_sibling(self) -> None:
        self._sibling = await host_of(self).call("sibling")
        self._say("")

    def _say(self, trouble: str) -> None:
        self._trouble = trouble
        self._draw()

    def _draw(self) -> None:
        target = self.target
        self.rows = [*self._sibling_rows(), *(_switch_rows(self._rights) if self._rights else ()), *self._note_rows()]
        self.set_count(len(self.rows))
        stops = [index for index, row in enumerate(self.rows) if row.target]
        self.cursor = next((index for index in stops if self.rows[index].target == target), stops[0] if stops else 0)
        set_titles(self, subtitle=_MODES[self._sibling["mode"]] if self._sibling else "")
        self.refresh()

    def _sibling_rows(self) -> Iterator[Row]:
        if self._sibling:
            path, room = self._sibling["path"], max(self.size.width - 2, 10)
            yield Row([(f" {path if len(path) <= room else '…' + path[1 - room :]}", "folder")])
            if drafts := self._sibling["draftCount"]:
                yield Row([(f" {counted(drafts, 'draft')}: ", "warning"), (", ".join(self._sibling["drafts"]), "")])

    def _note_rows(self) -> Iterator[Row]:
        sibling = self._sibling or {}
        locks = [f"{path} differs from what is installed." for path in sibling.get("differingLockFiles", ())]
        for note in (self._trouble, *locks, sibling.get("whyElsewhere", ""), sibling.get("whyUnmounted", "")):
            for line in textwrap.wrap(note, max(self.size.width - 3, 10)):
                yield Row([(f" {line}", "muted")], target={})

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

    def action_copy(self) -> None:
        if self._sibling:
            self.app.copy_to_clipboard(self._sibling["path"])
            tell(self, f"Copied {self._sibling['path']}.")


def _switch_rows(rights: Json) -> Iterator[Row]:
    for right, label in _RIGHTS.items():
        yield Row(
            [(f" {label}", "")], aside=_switch(rights["workspace"][right]), target={"right": right, "agent": None}
        )
        for agent in rights["agents"]:
            name = [(f"   {agent['name']}", "agent"), (" (own)" if right in agent["ownSettings"] else "", "muted")]
            yield Row(name, aside=_switch(agent[right]), target={"right": right, "agent": agent["name"]})


def _switch(is_on: bool) -> list[Run]:
    return [(" ● on  ", "checked") if is_on else (" ○ off ", "muted")]
