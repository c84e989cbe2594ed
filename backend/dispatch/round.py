"""One look at every followed task: report how it stands, start what may start, and forget what is finished.

The doc is read anew for an item that has not started, and its chip tells it from the others:

    its text was edited     its agent gets the new text
    it was ticked           its task is completed, and those that wait for it go on
    it or its chip is gone  it is withdrawn, and those that wait for it are blocked

Once an item has started its box no longer counts, since agents can tick boxes too.
"""

import contextlib
from collections import defaultdict
from collections.abc import Callable, Iterator
from sqlite3 import Row

from pando.backend.dispatch import attempts
from pando.backend.dispatch.progress import AT_WORK, Progress, are_rivals_left, progress_of, status_of
from pando.backend.model.limits import MAX_FAILED_ITEMS
from pando.backend.model.refusal import Refusal
from pando.backend.model.replies.pano import TaskStatus
from pando.backend.model.text import clip
from pando.backend.pano import checklists
from pando.backend.pano.board import Board, task_words
from pando.backend.pano.markdown import parse_doc
from pando.backend.pano.members import Writer
from pando.backend.pano.session import WorkspaceBoardSession
from pando.backend.store.dispatches import Attempt, Dispatch, DispatchTable
from pando.backend.workspace.workspace import Workspace


class Round:
    """`retire` gets each landed item's attempt, once its agent has heard of the approval."""

    def __init__(self, workspace: Workspace, table: DispatchTable, retire: Callable[[Attempt], None]) -> None:
        session = workspace.service(WorkspaceBoardSession)
        self._workspace, self._table, self._board, self._member = workspace, table, session.board, session.member
        self._retire, self._is_settled = retire, True

    def run(self) -> bool:
        """False if something was refused, and is to be tried again."""
        waiting: dict[int, list[Dispatch]] = defaultdict(list)
        started: dict[int, list[list[Progress]]] = defaultdict(list)
        for dispatch in self._table.all():
            task = self._board.tasks.find(dispatch.task_id)
            if not task or not task["is_followed"] or task["assignee_id"] != self._member.id:
                self._table.remove(dispatch.task_id)
            elif not dispatch.attempts:
                waiting[dispatch.doc_id].append(dispatch)
            else:
                # Until it is known to be otherwise, it takes a place.
                started[dispatch.doc_id].append([Progress("working")])
                with self._by_itself():
                    started[dispatch.doc_id][-1] = self._follow(dispatch, task)
        for doc_id, dispatches in waiting.items():
            with self._by_itself():
                self._advance(doc_id, dispatches, started[doc_id])
        return self._is_settled

    @contextlib.contextmanager
    def _by_itself(self) -> Iterator[None]:
        """Trouble with one task holds up no other."""
        try:
            yield
        except Refusal:
            self._is_settled = False

    def _follow(self, dispatch: Dispatch, task: Row) -> list[Progress]:
        workspace = self._workspace
        prompt = attempts.prompt_for(task, self._board.members.author_of(task), dispatch.message)
        names = [attempt.agent for attempt in dispatch.attempts]
        if names != self._board.tasks.agents_of(task["id"]):
            self._board.tasks.give(task["id"], names, followed=True)
        for attempt in dispatch.attempts:
            attempts.start_if_due(workspace, attempt, prompt)
            attempt.is_in_turn = attempts.is_in_turn(workspace, attempt)
        self._table.store(dispatch)
        rivals = [progress_of(workspace, attempt) for attempt in dispatch.attempts]
        status, note = status_of(rivals)
        if status != "completed" and task["status"] == "completed":
            # The person has said so. Its agent and its fork are theirs to deal with.
            self._finish(dispatch)
            return []
        self._report(dispatch, status, note)
        if status != "completed":
            return rivals
        retiring = [attempt for attempt in dispatch.attempts if dispatch.doc_id and attempt.recipe]
        if not are_rivals_left(rivals) and all(attempts.is_at_rest(workspace, each) for each in retiring):
            self._finish(dispatch)
            for attempt in retiring:
                self._retire(attempt)
        return []

    def _advance(self, doc_id: int, waiting: list[Dispatch], started: list[list[Progress]]) -> None:
        doc = self._board.docs.find(doc_id)
        items = parse_doc(doc["markdown"]).items if doc else []
        listed = {chip.task_id: item for item in reversed(items) for chip in item.chips}
        gone = [each for each in waiting if each.task_id not in listed]
        withdraw(self._board, self._table, gone, "It is no longer on its checklist.")
        due = []
        for dispatch in sorted((each for each in waiting if each not in gone), key=lambda it: listed[it.task_id].mark):
            if listed[dispatch.task_id].is_done or self._board.tasks.get(dispatch.task_id)["status"] == "completed":
                self._board.tasks.report(dispatch.task_id, "completed")
                self._finish(dispatch)
            else:
                due.append(dispatch)
        at_work = sum(each.phase in AT_WORK for rivals in started for each in rivals)
        failed = sum(each.phase == "failed" for rivals in started for each in rivals)
        for dispatch in due:
            if obstacle := self._obstacle(dispatch, at_work, failed):
                self._report(dispatch, *obstacle)
            elif doc:
                self._board.tasks.reword(dispatch.task_id, *task_words(doc, listed[dispatch.task_id]))
                dispatch.attempts = [attempts.new_attempt(self._workspace, dispatch.recipe)]
                self._table.store(dispatch)
                phases = [each.phase for each in self._follow(dispatch, self._board.tasks.get(dispatch.task_id))]
                at_work += sum(phase in AT_WORK for phase in phases)
                failed += phases.count("failed")

    def _obstacle(self, dispatch: Dispatch, at_work: int, failed: int) -> tuple[TaskStatus, str] | None:
        earlier = [self._board.tasks.find(task_id) for task_id in dispatch.after]
        if not all(earlier):
            return "blocked", "An item that it waited for is gone. Hand the checklist out again."
        if titles := [task["title"] for task in earlier if task and task["status"] != "completed"]:
            more = f" and {len(titles) - 1} more" if len(titles) > 1 else ""
            return "notstarted", f"It waits for “{clip(titles[0], 40)}”{more}."
        if failed >= MAX_FAILED_ITEMS:
            return "notstarted", "It waits until you have dealt with the agents that failed."
        if at_work >= dispatch.limit or attempts.room_for_agents(self._workspace) < 1:
            return "notstarted", "It waits for its turn."
        return None

    def _report(self, dispatch: Dispatch, status: TaskStatus, note: str) -> None:
        if (status, note) != dispatch.reported:
            self._board.tasks.report(dispatch.task_id, status, note)
            dispatch.reported = status, note
            self._table.store(dispatch)

    def _finish(self, dispatch: Dispatch) -> None:
        self._board.tasks.stop_following(dispatch.task_id)
        self._table.remove(dispatch.task_id)


def withdraw(board: Board, table: DispatchTable, dispatches: list[Dispatch], reason: str) -> None:
    """Items of one doc become as they were before. A task in which somebody has written or worked stays, blocked."""
    if not dispatches:
        return
    with board.database.changing():
        deleted = set()
        for dispatch in dispatches:
            if dispatch.attempts or board.tasks.brief(dispatch.task_id).reply_count:
                board.tasks.report(dispatch.task_id, "blocked", reason)
            else:
                deleted.add(dispatch.task_id)
        doc = board.docs.find(dispatches[0].doc_id)
        if doc and (markdown := checklists.without_chips(doc["markdown"], deleted)) != doc["markdown"]:
            board.docs.edit(Writer(), doc["id"], None, lambda _: markdown)
        for task_id in deleted:
            board.tasks.delete(task_id)
    for dispatch in dispatches:
        table.remove(dispatch.task_id)
