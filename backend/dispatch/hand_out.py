"""Handing a checklist out, and cancelling that.

Which item waits for which is fixed now, by the IDs of their tasks, so that later edits cannot change what a number
meant. Handing the doc out again reads that anew for the items that have not started, and adds the new items.
"""

from sqlite3 import Row

from pando.backend.dispatch import attempts
from pando.backend.dispatch.progress import progress_of
from pando.backend.dispatch.round import withdraw
from pando.backend.dispatch.service import Dispatcher
from pando.backend.model.limits import MAX_HANDED_OUT_ITEMS
from pando.backend.model.refusal import Refusal, invalid
from pando.backend.model.replies.dispatch import CancelledHandOut, HandOut, PlannedItem
from pando.backend.pano import checklists
from pando.backend.pano.board import Board, task_words
from pando.backend.pano.item_order import waits_of
from pando.backend.pano.markdown import parse_doc
from pando.backend.pano.members import Member, Writer
from pando.backend.pano.session import WorkspaceBoardSession
from pando.backend.pano.tasks import title_of
from pando.backend.store.dispatches import Dispatch
from pando.backend.workspace.workspace import Workspace


class _Plan:
    """Items are known by their indexes. Those that are `open` and not `given` are left to the tasks that they have."""

    def __init__(self, workspace: Workspace, board: Board, member: Member, doc: Row) -> None:
        self._workspace, self._board, self._member, self.doc = workspace, board, member, doc
        self.items = parse_doc(doc["markdown"]).items
        self.open = [index for index, item in enumerate(self.items) if not item.is_done]
        if not self.open:
            raise invalid(f"Doc {doc['id']} has no open checklist item.", "Write each as a line `- [ ] what to do`.")
        if len(self.open) > MAX_HANDED_OUT_ITEMS:
            message = f"Doc {doc['id']} has {len(self.open)} open items, and {MAX_HANDED_OUT_ITEMS} can be handed out."
            raise Refusal("limit-exceeded", message, "Split it.")
        self.task_ids: dict[int, int] = {}
        for index in self.open:
            task_id = next((chip.task_id for chip in reversed(self.items[index].chips) if board.is_open(chip)), None)
            # A line that was copied has the chip of another.
            if task_id and task_id not in self.task_ids.values():
                self.task_ids[index] = task_id
        self.given = [index for index in self.open if index not in self.task_ids or self._is_free(self.task_ids[index])]
        if not self.given:
            raise invalid(f"Each open item of doc {doc['id']} has its agent already.", "Add items, or give one anew.")
        waits = waits_of(self.items, self.given)
        self.waits = {index: [each for each in waits[index] if each in self.open] for index in self.given}

    def _is_free(self, task_id: int) -> bool:
        """Whether it is this workspace's, and no agent has it or has work on it."""
        task, dispatch = self._board.tasks.get(task_id), self._workspace.service(Dispatcher).table.find(task_id)
        if task["assignee_id"] != self._member.id:
            return False
        if dispatch:
            return dispatch.doc_id == self.doc["id"] and _has_no_work(self._workspace, dispatch)
        return bool(task["is_followed"]) or (
            task["status"] == "notstarted" and not self._board.tasks.agents_of(task_id)
        )

    def make_tasks(self, doc: Row) -> str:
        """Returns the markdown with their chips."""
        board, chips = self._board, []
        for index in self.given:
            if index not in self.task_ids:
                chips.append((self.items[index], board.new_chip(doc, self.items[index], self._member)))
                self.task_ids[index] = chips[-1][1].task_id
            board.tasks.give(self.task_ids[index], [], followed=True)
        return checklists.with_chips(doc["markdown"], chips)

    def described(self) -> list[PlannedItem]:
        return [
            PlannedItem(
                number=index + 1,
                title=title_of(task_words(self.doc, self.items[index])[0]),
                after=[each + 1 for each in self.waits.get(index, ())],
                skipped=index not in self.given,
                task=self._board.tasks.brief(self.task_ids[index]) if index in self.task_ids else None,
            )
            for index in self.open
        ]


def hand_out(
    workspace: Workspace, doc_id: int, version: int | None, recipe: str, limit: int, *, dry_run: bool = False
) -> HandOut:
    session, dispatcher = workspace.service(WorkspaceBoardSession), workspace.service(Dispatcher)
    board, table = session.board, dispatcher.table
    attempts.require_recipe(workspace, recipe)
    with dispatcher.changing():
        doc = board.docs.get(doc_id, version)
        plan = _Plan(workspace, board, session.member, doc)
        if not dry_run:
            # The plan holds offsets into the text, which a chip's new status may have moved without a new version.
            with board.database.changing():
                if board.docs.get(doc_id, doc["version"])["markdown"] != doc["markdown"]:
                    raise Refusal("stale", f"Doc {doc_id} changed just now.", "Try again.")
                doc = board.docs.edit(Writer(), doc_id, None, plan.make_tasks)
            with workspace.store.database.transaction():
                for index in plan.given:
                    after = [plan.task_ids[each] for each in plan.waits[index]]
                    table.store(Dispatch(plan.task_ids[index], doc_id=doc_id, recipe=recipe, limit=limit, after=after))
    return HandOut(str(doc_id), doc["version"], recipe, limit, plan.described())


def cancel(workspace: Workspace, doc_id: int) -> CancelledHandOut:
    """A started item is still followed, so it is ticked if the person lands its work after all."""
    board, dispatcher = workspace.service(WorkspaceBoardSession).board, workspace.service(Dispatcher)
    with dispatcher.changing():
        dispatches = [each for each in dispatcher.table.all() if each.doc_id == doc_id]
        if not dispatches:
            raise Refusal("not-found", f"No item of doc {doc_id} is handed out in this workspace.", "Check the ID.")
        waiting = [each for each in dispatches if not each.attempts]
        withdraw(board, dispatcher.table, waiting, "Its checklist was cancelled.")
        started = (attempt for dispatch in dispatches for attempt in dispatch.attempts)
        return CancelledHandOut(len(waiting), [each.agent for each in started if attempts.stop(workspace, each)])


def _has_no_work(workspace: Workspace, dispatch: Dispatch) -> bool:
    return all(each.trouble or progress_of(workspace, each).phase == "dropped" for each in dispatch.attempts)
