"""The list of tasks, and an open task with its links and replies."""

from collections.abc import Awaitable, Iterator

from pando.app.workstation.agents.jumps import show_agent
from pando.app.workstation.host_link import Loader, attempt, attempted, host_of
from pando.app.workstation.pano.calls import act, listening_run, pick
from pando.app.workstation.pano.doc_actions import Changed
from pando.app.workstation.pano.hand_over import compare_rivals, give_to_agent
from pando.app.workstation.pano.links import Followed
from pando.app.workstation.pano.reader import Reader, heading_rows
from pando.backend.model.limits import MAX_LISTED_TASKS
from pando.backend.model.refusal import Refusal
from pando.backend.model.replies.pano import (
    PanoState,
    Task,
    TaskPage,
    WholeTask,
)
from pando.widgets.history_graph import author_run
from pando.widgets.keys import key, key_for
from pando.widgets.line_list import LineList
from pando.widgets.markdown_rows import STATUSES, LineTarget, wrapped
from pando.widgets.row_list import Row, RowList
from pando.widgets.styled_text import plain, set_titles
from pando.widgets.text_dialogs import Composer

_MOST_OF_A_STATUS = 500
_NOTE_CELLS = 28
_ORDER = ("blocked", "ongoing", "notstarted", "completed")


class TaskActions(LineList):
    BINDING_GROUP_TITLE = "Tasks"
    BINDINGS = [
        key("task-reply", "r,c", "reply", "reply", "Reply to this task", show=True),
        key("task-status", "s", "status", "status", "Set this task's status", show=True),
        key("task-give", "w", "give", "to agent", "Give this task to an agent, a new one, or several", show=True),
        key("task-agent", "a", "agent", "agent", "Open the conversation of this task's agent"),
        key("task-compare", "v", "compare", "compare", "Compare the agents of this task, and take one", show=True),
    ]

    def subject(self) -> Task | None:
        raise NotImplementedError

    @attempted
    async def action_reply(self) -> None:
        if task := self.subject():

            def post(text: str) -> Awaitable[Task]:
                return act(self, "task", "reply", Task, id=task.id, text=text)

            await self.app.push_screen_wait(Composer(f"Reply to {task.title}", post, []))
            self.post_message(Changed())

    @attempted
    async def action_give(self) -> None:
        if task := self.subject():
            await give_to_agent(self, task.title, taskId=task.id)
            self.post_message(Changed())

    @attempted
    async def action_agent(self) -> None:
        if task := self.subject():
            if not task.given_to or task.workspace != (await host_of(self).ask("pano-state", PanoState)).workspace:
                raise Refusal("not-found", f"No agent of this workspace has task {task.id}.", "")
            rows = [Row([(f" {name}", "agent")], target=name) for name in task.given_to]
            if name := task.given_to[0] if len(rows) == 1 else await pick(self, "Agent", rows):
                await show_agent(self.app, name)

    def action_compare(self) -> None:
        if task := self.subject():
            attempt(self, lambda: compare_rivals(self, task.id))

    @attempted
    async def action_status(self) -> None:
        rows = [Row([(f" {glyph} {words}", look)], target=name) for name, (glyph, words, look) in STATUSES.items()]
        if (task := self.subject()) and (status := await pick(self, "Status", rows)):
            await act(self, "task", "updateStatus", Task, id=task.id, status=status)
            self.post_message(Changed())


class TaskList(RowList[Task], TaskActions):
    """The tasks of every workspace. Those that need the person come first."""

    ONLY_TARGETS = True
    BINDING_GROUP_TITLE = "Tasks"
    BINDINGS = [key("task-open", "enter", "choose", "open", "Open this task", show=True)]

    def __init__(self) -> None:
        super().__init__("Tasks", id="tasks")
        self.loader = Loader(self, self._load, lambda why: self.show_rows([], why))

    def subject(self) -> Task | None:
        return self.target

    async def _load(self) -> None:
        tasks: list[Task] = []
        for status in _ORDER:
            found: list[Task] = []
            while len(found) < _MOST_OF_A_STATUS:
                before = found[-1].id if found else None
                page = await act(self, "task", "list", TaskPage, status=status, before=before, limit=MAX_LISTED_TASKS)
                found += page.tasks
                if page.exhausted:
                    break
            tasks += found
        # Out of focus the list shows its top, where the news is.
        current = self.target.id if self.target and self.has_focus else None
        self.rows = [row for task in tasks for row in _task_rows(task)]
        self.set_count(len(self.rows), f"None yet. {key_for(self, 'doc-item', 'm')} on a checklist item assigns it.")
        self.place_cursor(next((at for at, row in enumerate(self.rows) if row.target and row.target.id == current), 0))
        listening = " ".join(f"@{each.workspace}" for each in page.workspaces if each.listening)
        # Started agents do not listen for the tasks of a workspace, and should not seem absent for that.
        nobody = "" if any(task.given_to for task in tasks) else "no agent is listening"
        set_titles(self, subtitle=f"listening: {listening}" if listening else nobody)

    def action_choose(self) -> None:
        if self.target:
            self.post_message(Followed(f"pando://task/{self.target.id}"))


def _task_rows(task: Task) -> Iterator[Row[Task]]:
    glyph, words, meaning = STATUSES[task.status]
    replies = [(f" ↩{task.reply_count} ", "muted")] if task.reply_count else [(" ", "")]
    yield Row([(f" {glyph} ", meaning), (task.title, "")], aside=replies, target=task)
    whom = ", ".join(task.given_to) if len(task.given_to) < 2 else f"{len(task.given_to)} agents"
    yield Row([(f"   {whom or f'@{task.workspace}'} ", "agent"), (words, meaning)])
    for line in wrapped([(task.note, "muted", "")], _NOTE_CELLS) if task.note else ():
        yield Row([("   ", ""), *(span[:2] for span in line)])
    if task.status == "notstarted" and not (task.listening or task.given_to or task.followed):
        yield Row([(" ", ""), listening_run(task)])


class TaskPane(Reader[WholeTask], TaskActions):
    def subject(self) -> Task | None:
        return self.shown

    async def fetch(self, wanted: str) -> WholeTask:
        task = await act(self, "task", "get", WholeTask, id=wanted)
        while task.replies_after:
            page = await act(self, "task", "get", WholeTask, id=wanted, repliesAfter=task.replies_after)
            task.replies += page.replies
            task.replies_after = page.replies_after
        return task

    def rows_of(self, shown: WholeTask, width: int) -> Iterator[Row[LineTarget]]:
        set_titles(self, title=plain(f"Task {shown.id}"))
        glyph, words, meaning = STATUSES[shown.status]
        for line in wrapped([(shown.title, "strong", "")], max(width - 2, 8)):
            yield Row([(" ", ""), *(span[:2] for span in line)])
        parties = [author_run(shown.author), (" to ", "muted"), (f"@{shown.workspace}", "agent")]
        if shown.given_to:
            parties += [(": ", "muted"), (", ".join(shown.given_to), "agent")]
        elif not shown.followed:
            parties.append(listening_run(shown))
        yield Row([(f" {glyph} {words}", meaning), (" · from ", "muted"), *parties])
        for line in wrapped([(shown.note, meaning, "")], max(width - 2, 8)) if shown.note else ():
            yield Row([(" ", ""), *(span[:2] for span in line)])
        yield Row([])
        yield from self.text_rows(shown.body, width, shown.author)
        for heading, kind, links in (
            ("Pano", "doc", [(doc.id, doc.title) for doc in shown.links.pano]),
            ("Snapshots", "snapshot", [(work.id, work.summary) for work in shown.links.snapshots]),
            ("Reviews", "review", [(work.id, work.summary) for work in shown.links.reviews]),
        ):
            yield from heading_rows(heading) if links else ()
            for number, label in links:
                target = LineTarget([(f"pando://{kind}/{number}", 0, width)], shown.workspace)
                yield Row([(f" {number} ", "muted"), (label, "folder underline")], target=target)
        yield from heading_rows("Replies")
        yield from self.thread_rows(shown.replies, width)
        if not shown.replies:
            yield Row([(f" None yet. {key_for(self, 'task-reply', 'r')} writes one.", "muted")])
