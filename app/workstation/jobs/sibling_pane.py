"""Where jobs run, above the switches that say what they and agents may do."""

import textwrap
from collections.abc import Iterator

from pando.app.workstation.host_link import Loader, host_of, tell
from pando.app.workstation.switches import Switches
from pando.backend.model.replies.events import Event, HeadMoved, JobChanged, SiblingChanged
from pando.backend.model.replies.jobs import SiblingState
from pando.backend.model.snapshots import MAIN
from pando.backend.model.text import counted
from pando.widgets.keys import key
from pando.widgets.row_list import Row
from pando.widgets.styled_text import plain, set_titles

_MODES = {"fuse": "FUSE mount", "folder": "real folder"}


class SiblingPane(Switches):
    EVENTS = (*Switches.EVENTS, HeadMoved, JobChanged, SiblingChanged)
    BINDING_GROUP_TITLE = "Sibling"
    BINDINGS = [key("sibling-copy", "y", "copy", "copy path", "Copy the sibling's path", show=True)]

    def __init__(self) -> None:
        super().__init__("Sibling", id="sibling")
        self._sibling: SiblingState | None = None
        self._first_note = 0
        self._trouble = "Getting the sibling ready…"
        # The sibling may take long over its dependencies, and the switches do not wait for it.
        self.loaders.append(Loader(self, self._load_sibling, self._say))

    def hear(self, event: Event) -> None:
        if not isinstance(event, HeadMoved | JobChanged | SiblingChanged) or event.fork == host_of(self).fork:
            super().hear(event)

    async def _load_sibling(self) -> None:
        fork = host_of(self).fork
        self._sibling = sibling = await host_of(self).ask("sibling", SiblingState)
        set_titles(
            self, title=plain("Sibling" if fork == MAIN else f"Sibling of {fork}"), subtitle=_MODES[sibling.mode]
        )
        self._say("")

    def _say(self, trouble: str) -> None:
        self._trouble = trouble
        self.draw()

    def all_rows(self) -> Iterator[Row]:
        above = [*self._sibling_rows(), *super().all_rows()]
        self._first_note = len(above)
        yield from (*above, *self._note_rows())

    def is_stop(self, index: int) -> bool:
        """The cursor goes through the notes too, or a small pane could not show them."""
        return index >= self._first_note or super().is_stop(index)

    def _sibling_rows(self) -> Iterator[Row]:
        if self._sibling:
            path, room = host_of(self).brief_path(self._sibling.path), max(self.size.width - 2, 10)
            yield Row([(f" {path if len(path) <= room else '…' + path[1 - room :]}", "folder")])
            if drafts := self._sibling.draft_count:
                yield Row([(f" {counted(drafts, 'draft')}: ", "warning"), (", ".join(self._sibling.drafts), "")])

    def _note_rows(self) -> Iterator[Row]:
        notes = [self._trouble]
        if sibling := self._sibling:
            notes += [f"{path} differs from what is installed." for path in sibling.differing_lock_files]
            notes += [sibling.why_elsewhere, sibling.why_unmounted]
        for note in notes:
            for line in textwrap.wrap(note, max(self.size.width - 3, 10)):
                yield Row([(f" {line}", "muted")])

    def action_copy(self) -> None:
        if self._sibling:
            self.app.copy_to_clipboard(self._sibling.path)
            tell(self, f"Copied {self._sibling.path}.")
