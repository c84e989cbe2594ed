"""The Pano screen: the board, or the doc or task that was opened from it, beside the list of tasks."""

import re

from textual.app import ComposeResult
from textual.containers import Container
from textual.widget import Widget

from pando.app.workstation.host_link import attempted, clock_of
from pando.app.workstation.pano.board_pane import BoardPane
from pando.app.workstation.pano.calls import act, pick_workspace, tell_assigned
from pando.app.workstation.pano.doc_actions import Changed
from pando.app.workstation.pano.doc_editor import Editing
from pando.app.workstation.pano.doc_pane import DocPane
from pando.app.workstation.pano.links import Followed, jump, open_outside
from pando.app.workstation.pano.task_panes import TaskList, TaskPane
from pando.app.workstation.screen import WorkstationScreen
from pando.app.workstation.screens import PANO
from pando.backend.model.refusal import Json
from pando.backend.model.replies.events import Connected, Event, PanoChanged
from pando.backend.model.replies.pano import (
    Doc,
    Task,
)
from pando.widgets.dialogs import Prompt
from pando.widgets.keys import key
from pando.widgets.text_dialogs import DocText

_LINK = re.compile(r"pando://(doc|task|snapshot|node|symbol|review)/([1-9][0-9]{0,17})/?")
_CHIP = re.compile(r"/workspaces/[0-9]+/(task)s/([1-9][0-9]{0,17})")


class PanoScreen(WorkstationScreen):
    NUMBER = PANO.number
    AUTO_FOCUS = "#board"
    DEFAULT_CSS = """
    PanoScreen {
        #body { height: 1fr; layout: horizontal; }
        #body > .pane { width: 1fr; }
        #body > #tasks { width: 34; }
        &.-narrow #body { layout: vertical; }
        &.-narrow #body > #tasks { width: 1fr; height: 4; }
        &.-narrow #body > #tasks:focus { height: 50%; }
    }
    """
    BINDING_GROUP_TITLE = "Pano screen"
    BINDINGS = [
        key("pano-new", "n", "new(False)", "new", "Write a new doc in place", show=True),
        key("pano-new-in-editor", "N", "new(True)", "new", "Write a new doc in $EDITOR"),
        key("pano-new-task", "t", "new_task", "task", "Give a workspace a new task"),
        key("pano-back", "escape", "back", "back", "Go back: from a doc, a task or a filter", show=True),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.board, self.tasks = BoardPane(clock_of(self)), TaskList()
        self.doc, self.open_task = DocPane(id="doc"), TaskPane(id="task")
        self.doc.display = self.open_task.display = False
        self._trail: list[tuple[DocPane | TaskPane, str]] = []
        self._is_behind = False

    def compose_body(self) -> ComposeResult:
        yield Container(self.board, self.doc, self.open_task, self.tasks, id="body")

    def hear(self, event: Event) -> None:
        if isinstance(event, Connected | PanoChanged):
            self._reload()

    def place(self) -> Json:
        return {"docId": card.id} if (card := self.board.current) else {}

    def return_to(self, place: Json) -> None:
        self.board.wanted = str(place.get("docId"))

    def on_screen_resume(self) -> None:
        if self._is_behind:
            self._reload()

    def on_changed(self, message: Changed) -> None:
        if message.new_doc_id:
            self.board.wanted, self.board.filter = message.new_doc_id, ""
        self._reload()

    def _reload(self) -> None:
        self._is_behind = self not in self.app.screen_stack
        if not self._is_behind:
            (self._trail[-1][0] if self._trail else self.board).loader.request()
            self.tasks.loader.request()

    def on_followed(self, message: Followed) -> None:

        link = _LINK.fullmatch(message.link) or _CHIP.fullmatch(message.link)
        if link and link[1] in ("doc", "task"):
            place = (self.doc if link[1] == "doc" else self.open_task, link[2])
            self._trail = [*(each for each in self._trail if each != place), place]
            self._show()
        else:
            self._leave(link, message)

    @attempted
    async def _leave(self, link: re.Match[str] | None, message: Followed) -> None:
        if link:
            await jump(self, link[1], link[2], message.origin)
        else:
            open_outside(self, message.link)

    def _show(self) -> None:
        front: Widget = self.board
        if self._trail:
            front, wanted = self._trail[-1]
            front.open(wanted)
        else:
            self.board.loader.request()
        for pane in (self.board, self.doc, self.open_task):
            pane.display = pane is front
        self.set_focus(front)

    def bring_forward(self, pane: Widget) -> None:
        """An action on a doc or a task that is out of sight would surprise, so its pane is shown first."""
        if pane is self.board:
            self._trail.clear()
        elif isinstance(pane, DocPane | TaskPane) and pane.wanted and not pane.display:
            self._trail.append((pane, pane.wanted))
        self._show()
        if pane.display:
            self.set_focus(pane)

    def action_back(self) -> None:
        if self.focused is not self.tasks:
            if self._trail:
                self._trail.pop()
            else:
                self.board.set_filter("")
        self._show()

    @attempted
    async def action_new(self, in_editor: bool) -> None:
        def saved(doc: Doc) -> None:
            self.bring_forward(self.board)
            self.post_message(Changed(doc.id))

        if not in_editor:
            Editing(self, DocText(""), saved).in_place()
        elif title := await self.app.push_screen_wait(Prompt("New doc", "Its title.")):
            Editing(self, DocText(title), saved).in_editor()

    @attempted
    async def action_new_task(self) -> None:
        name = await pick_workspace(self, "New task for")
        if name and (title := await self.app.push_screen_wait(Prompt(f"New task for @{name}", "What to do."))):
            tell_assigned(self, [await act(self, "task", "create", Task, title=title, workspace=name)])
