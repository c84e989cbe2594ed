"""What the person can do to a doc, whether it is a card on the board or open."""

import os
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path
from typing import get_args

from textual.message import Message

from pando.app.pano_files import file_to_send
from pando.app.workstation.host_link import attempted, host_of, tell
from pando.app.workstation.pano.calls import act, pick, pick_workspace, tell_assigned
from pando.app.workstation.pano.doc_editor import Editing
from pando.app.workstation.pano.hand_over import cancel_hand_out, compare_rivals, give_to_agent, hand_out
from pando.app.workstation.pano.links import Followed
from pando.backend.model.refusal import Refusal
from pando.backend.model.replies.base import R, Reply
from pando.backend.model.replies.pano import (
    AssignedDoc,
    Block,
    Color,
    CommentedDoc,
    Doc,
    PanoState,
    ReadDoc,
    Task,
)
from pando.backend.pano.item_order import without_order
from pando.widgets.dialogs import Prompt
from pando.widgets.keys import key
from pando.widgets.line_list import LineList
from pando.widgets.question import Answer, Question
from pando.widgets.row_list import Row
from pando.widgets.text_dialogs import Composer, DocText


@dataclass
class Changed(Message):
    """The person changed the board, which need not wait for the host's event. A new doc comes with its ID."""

    new_doc_id: str | None = None


def _which(doc: Doc, item: Block) -> dict[str, object]:
    return {"id": doc.id, "version": doc.version, "index": item.index, "key": item.key}


class DocActions(LineList):
    BINDING_GROUP_TITLE = "Docs"
    BINDINGS = [
        key("doc-tick", "space,x", "tick", "tick", "Tick this item, or untick it", show=True),
        key("doc-item", "m", "menu", "item", "Open this item's menu: assign it, or tick it by hand", show=True),
        key("doc-give", "w", "give", "to agent", "Give this item to an agent, a new one, or several", show=True),
        key("doc-hand-out", "H", "hand_out", "hand out", "Give each open item to a new agent", show=True),
        key("doc-compare", "v", "compare", "compare", "Compare the agents of this item, and take one"),
        key("doc-cancel", "X", "cancel", "cancel", "Cancel the handing out of this checklist"),
        key("doc-write", "i", "write(False)", "write", "Write the doc in place", show=True),
        key("doc-edit", "e", "write(True)", "$EDITOR", "Write the doc in $EDITOR"),
        key("doc-comment", "c", "comment", "comment", "Comment on the doc", show=True),
        key("doc-attach", "a", "attach", "attach", "Attach a file", show=True),
        key("doc-task", "T", "to_task", "to task", "Turn a doc of yours into a task"),
        key("doc-colour", "p", "paint", "colour", "Change the doc's colour"),
        key("doc-life", "L", "life", "life", "Set how many days the doc lives"),
        key("doc-copy", "y", "copy", "copy ID", "Copy the doc's ID"),
        key("doc-delete", "D", "delete", "delete", "Delete the doc"),
    ]

    def subject(self) -> tuple[Doc | None, Block | None]:
        """The doc, and the item at the cursor."""
        raise NotImplementedError

    @attempted
    async def _with_doc(self, work: Callable[[Doc], Awaitable[object]]) -> None:
        if (doc := self.subject()[0]) is None:
            raise Refusal("not-found", "There is no doc here.", "Write a new one.")
        try:
            await work(doc)
        finally:
            self.post_message(Changed())

    def _with_item(self, work: Callable[[Doc, Block], Awaitable[object]]) -> None:
        if item := self.subject()[1]:
            self._with_doc(lambda doc: work(doc, item))
        else:
            tell(self, "Move to a checklist item first.", refused=True)

    async def _change(self, doc: Doc, item: Block, reply: type[R], **change: object) -> R:
        return await host_of(self).ask("pano-item", reply, **_which(doc, item), **change)

    async def _read(self, doc: Doc) -> DocText:
        read = await act(self, "pano", "read", ReadDoc, id=doc.id)
        return DocText(read.title, read.markdown, read.id, read.version)

    async def _save_with(self, doc: Doc, **fields: object) -> None:
        await act(self, "pano", "save", Reply, **(await self._read(doc))._asdict(), **fields)

    def action_tick(self) -> None:
        self._with_item(lambda doc, item: self._change(doc, item, Doc, done=not item.done))

    def action_menu(self) -> None:
        async def offer(doc: Doc, item: Block) -> None:
            answers = [Answer("a", "Assign to a workspace"), Answer("w", "Give to an agent")]
            answers += [Answer("x", "Untick" if item.done else "Tick")]
            chip = item.chips[-1] if item.chips else None
            if chip:
                answers += [Answer("h", "Tick with its task" if chip.manual else "Tick by hand")]
                answers += [Answer("o", f"Open task {chip.task_id}")]
            answer = await self.app.push_screen_wait(Question("Item", [item.text[:300]], answers))
            if answer == "a" and (name := await pick_workspace(self, "Assign to")):
                tell_assigned(self, [await self._change(doc, item, AssignedDoc, assignTo=name)])
            elif answer == "w":
                await self._give(doc, item)
            elif answer == "x":
                await self._change(doc, item, Doc, done=not item.done)
            elif answer == "h" and chip:
                await self._change(doc, item, Doc, manual=not chip.manual)
            elif answer == "o" and chip:
                self.post_message(Followed(f"pando://task/{chip.task_id}"))

        self._with_item(offer)

    async def _give(self, doc: Doc, item: Block) -> None:
        await give_to_agent(self, without_order(item.text), item=_which(doc, item))

    def action_give(self) -> None:
        self._with_item(self._give)

    def action_compare(self) -> None:
        async def compare(_: Doc, item: Block) -> None:
            if not item.chips:
                raise Refusal("invalid-request", "The item follows no task.", "Give it to several agents first.")
            await compare_rivals(self, item.chips[-1].task_id)

        self._with_item(compare)

    def action_hand_out(self) -> None:
        self._with_doc(lambda doc: hand_out(self, doc))

    def action_cancel(self) -> None:
        self._with_doc(lambda doc: cancel_hand_out(self, doc))

    def action_write(self, in_editor: bool) -> None:
        async def write(doc: Doc) -> None:
            editing = Editing(self, await self._read(doc), lambda _: self.post_message(Changed()))
            editing.in_editor() if in_editor else editing.in_place()

        self._with_doc(write)

    def action_comment(self) -> None:
        async def compose(doc: Doc) -> None:
            async def post(text: str) -> None:
                if tasks := (await act(self, "pano", "comment", CommentedDoc, id=doc.id, comment=text)).tasks:
                    tell_assigned(self, tasks)

            workspaces = (await host_of(self).ask("pano-state", PanoState)).workspaces
            await self.app.push_screen_wait(Composer(f"Comment on {doc.title}", post, workspaces))

        self._with_doc(compose)

    def action_attach(self) -> None:
        async def attach(doc: Doc) -> None:
            if typed := await self.app.push_screen_wait(Prompt("Attach", "The path of a file of up to 2 MiB.")):
                path = Path(os.path.expanduser(typed))
                if os.path.exists(path) and not os.path.isfile(path):
                    raise Refusal("invalid-request", f"{path} is not a file.", "Check the path.")
                await act(self, "pano", "attach", Reply, id=doc.id, files=[file_to_send(path)])
                tell(self, f"Attached {path.name}.")

        self._with_doc(attach)

    def action_to_task(self) -> None:
        async def turn(doc: Doc) -> None:
            if name := await pick_workspace(self, "Turn into a task in"):
                tell_assigned(self, [await host_of(self).ask("pano-to-task", Task, id=doc.id, workspace=name)])

        self._with_doc(turn)

    def action_paint(self) -> None:
        async def paint(doc: Doc) -> None:
            rows = [Row([(" ", ""), (f" {name:8}", f"flap-{name}")], target=name) for name in get_args(Color)]
            if color := await pick(self, "Colour", rows):
                await self._save_with(doc, color=color)

        self._with_doc(paint)

    def action_life(self) -> None:
        async def prolong(doc: Doc) -> None:
            prompt = Prompt("Life", "The doc is deleted so many days after its last save.", str(doc.ttl_days))
            if typed := (await self.app.push_screen_wait(prompt) or "").strip():
                await self._save_with(doc, ttlDays=int(typed) if typed.isdecimal() and len(typed) < 10 else typed)

        self._with_doc(prolong)

    def action_copy(self) -> None:
        if doc := self.subject()[0]:
            self.app.copy_to_clipboard(doc.id)
            tell(self, f"Copied {doc.id}.")

    def action_delete(self) -> None:
        async def delete(doc: Doc) -> None:
            lines = [f"“{doc.title}” goes for good, with its comments and files."]
            answers = [Answer("k", "Keep it"), Answer("d", "Delete it")]
            if await self.app.push_screen_wait(Question("Delete?", lines, answers)) == "d":
                await act(self, "pano", "delete", Reply, id=doc.id)

        self._with_doc(delete)
