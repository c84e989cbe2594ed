"""The pane whose tabs show the change, the source, references, problems and a type."""

from textual import events
from textual.app import ComposeResult
from textual.containers import Vertical
from textual.content import Content
from textual.widgets import Static

from pando.app.workstation.code.change_tab import ChangeTab
from pando.app.workstation.code.place_tabs import ListTab, ProblemsTab, ReferencesTab, TypeTab
from pando.app.workstation.code.source_pane import SourcePane
from pando.widgets.cached_widget import Retained
from pando.widgets.styled_text import plain, set_titles

Tab = ListTab | SourcePane

_GAP = " ─ "
_TITLE_INDENT = 3


class Detail(Vertical, Retained):
    DEFAULT_CSS = "Detail > Static { padding: 0 1; color: $warning; }"

    def __init__(self) -> None:
        super().__init__(id="detail", classes="pane")
        self.change, self.source = ChangeTab(), SourcePane()
        self.references, self.problems, self.type = ReferencesTab(), ProblemsTab(), TypeTab()
        self.tabs: list[Tab] = [self.change, self.source, self.references, self.problems, self.type]
        self.tab: Tab = self.change
        self._note, self._noted = Static(), ""
        for widget in (self._note, *self.tabs[1:]):
            widget.display = False

    def compose(self) -> ComposeResult:
        yield from (self._note, *self.tabs)

    def show(self, tab: Tab) -> None:
        if tab is not self.tab:
            previous, self.tab, tab.display = self.tab, tab, True
            if self.screen.focused is previous:
                self.screen.set_focus(tab)
            previous.display = False
        tab.catch_up()
        self.on_retitled()

    def on_retitled(self) -> None:
        if self.tab is self.type:
            self.type.follow(self.change.viewpoint, self.source.place)
        labels = [
            Content.styled(label, "bold underline $primary" if tab is self.tab else "not bold $pando-muted")
            for tab, label in zip(self.tabs, self._labels(), strict=True)
        ]
        caption, room = self.tab.caption, max(self.size.width - 4, 2)
        # The end of a path says more than its beginning.
        if caption.endswith(self.source.path or "/") and len(caption) > room:
            caption = f"…{caption[1 - room :]}"
        set_titles(self, title=Content.styled(_GAP, "not bold $pando-line").join(labels), subtitle=caption)
        note = self.source.note if self.tab is self.source else ""
        if note != self._noted:
            self._noted, self._note.display = note, bool(note)
            self._note.update(plain(note))

    def on_resize(self) -> None:
        self.on_retitled()

    def on_click(self, event: events.Click) -> None:
        edge = self.region.x + _TITLE_INDENT
        for tab, label in zip(self.tabs, self._labels(), strict=True):
            if event.screen_y == self.region.y and edge <= event.screen_x < edge + len(label):
                self.show(tab)
            edge += len(label) + len(_GAP)

    def _labels(self) -> list[str]:
        labels = ["Change", "Source", "References", "Problems", "Type"]
        if viewpoint := self.change.viewpoint:
            labels[0] += f" {viewpoint.against}→{viewpoint.entry.id}" if viewpoint.against else f" {viewpoint.entry.id}"
        for position, short in ((2, "Refs"), (3, "Probs")):
            if len(_GAP.join(labels)) > self.size.width - 4:
                labels[position] = short
        return labels
