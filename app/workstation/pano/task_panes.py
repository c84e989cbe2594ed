"""The list of tasks, and an open task with its links and replies."""

from collections.abc import Iterator

from pando.app.workstation.host_link import Loader, attempt
from pando.app.workstation.pano.calls import act, listening_run, pick
from pando.app.workstation.pano.doc_actions import Changed
from pando.app.workstation.pano.links import Followed
from pando.app.workstation.pano.reader import Reader, heading_rows
from pando.backend.model.limits import MAX_LISTED_TASKS
from pando.backend.model.refusal import Json
from pando.widgets.history_graph import author_run
from pando.widgets.keys import key, key_for
from pando.widgets.line_list import LineList
from pando.widgets.markdown_rows import STATUSES, wrapped
from pando.widgets.row_list import Row, RowList
from pando.widgets.styled_text import plain, set_titles
from pando.widgets.text_dialogs import Composer

_MOST_OF_A_STATUS = 500
_ORDER = ("blocked", "ongoing", "notstarted", "completed")
_LINKS = (("pano", "Pano", "doc"), ("snapshots", "Snapshots", "snapshot"), ("reviews", "Reviews", "review"))


class TaskActions(LineList):
    BINDING_GROUP_TITLE = "Tasks"
    BINDINGS = [
        key("task-reply", "r,c", "reply", "reply", "Reply to this task", show=True),
        key("task-status", "s", "status", "status", "Set this task's status", show=True),
    ]

    def subject(self) -> Json | None:
        raise NotImplementedError

    def action_reply(self) -> None:
        async def reply(task: Json) -> None:
            composer = Composer(
                f"Reply to {task['title']}", lambda text: act(self, "task", "reply", id=task["id"], text=text), []
            )
            await self.app.push_screen_wait(composer)
            self.post_message(Changed())

        if task := self.subject():
            attempt(self, lambda: reply(task))

    def action_status(self) -> None:
        async def change(task: Json) -> None:
            rows = [
                Row([(f" {glyph} {words}", meaning)], target={"status": name})
                for name, (glyph, words, meaning) in STATUSES.items()
            ]
            if chosen := await pick(self, "Status", rows):
                await act(self, "task", "updateStatus", id=task["id"], **chosen)
                self.post_message(Changed())

        if task := self.subject():
            attempt(self, lambda: change(task))


class TaskList(RowList, TaskActions):
    """The tasks of every workspace. Those that need the person come first."""

    BINDING_GROUP_TITLE = "Tasks"
    BINDINGS = [key("task-open", "enter", "choose", "open", "Open this task", show=True)]

    def __init__(self) -> None:
        super().__init__(id="tasks", classes="pane")
        self.border_title = "Tasks"
        self.loader = Loader(self, self._load, lambda why: self.show_rows([], why))

    def subject(self) -> Json | None:
        return self.target

    def is_stop(self, index: int) -> bool:
        return self.rows[index].target is not None

    async def _load(self) -> None:
        tasks: list[Json] = []
        for status in _ORDER:
            found: list[Json] = []
            while len(found) < _MOST_OF_A_STATUS:
                before = found[-1]["id"] if found else None
                page = await act(self, "task", "list", status=status, before=before, limit=MAX_LISTED_TASKS)
                found += page["tasks"]
                if page["exhausted"]:
                    break
            tasks += found
        # Out of focus the list shows its top, where the news is.
        current = self.target["id"] if self.target and self.has_focus else None
        self.rows = [row for task in tasks for row in _task_rows(task)]
        self.set_count(len(self.rows), f"None yet. {key_for(self, 'doc-item', 'm')} on a checklist item assigns it.")
        self.place_cursor(
            next((at for at, row in enumerate(self.rows) if row.target and row.target["id"] == current), 0)
        )
        listening = " ".join(f"@{each['workspace']}" for each in page["workspaces"] if each["listening"])
        set_titles(self, subtitle=f"listening: {listening}" if listening else "no agent is listening")

    def action_choose(self) -> None:
        if self.target:
            self.post_message(Followed(f"pando://task/{self.target['id']}"))


def _task_rows(task: Json) -> Iterator[Row]:
    glyph, words, meaning = STATUSES[task["status"]]
    replies = [(f" ↩{task['replyCount']} ", "muted")] if task["replyCount"] else [(" ", "")]
    yield Row([(f" {glyph} ", meaning), (task["title"], "")], aside=replies, target=task)
    yield Row([(f"   @{task['workspace']} ", "agent"), (words, meaning)])
    if task["status"] == "notstarted" and not task["listening"]:
        yield Row([(" ", ""), listening_run(task)])


class TaskPane(Reader, TaskActions):
    def subject(self) -> Json | None:
        return self.shown

    async def fetch(self, wanted: str) -> Json:
        task = await act(self, "task", "get", id=wanted)
        after = task.pop("repliesAfter", None)
        while after:
            page = await act(self, "task", "get", id=wanted, repliesAfter=after)
            task["replies"] += page["replies"]
            after = page.get("repliesAfter")
        return task

    def rows_of(self, shown: Json, width: int) -> Iterator[Row]:
        set_titles(self, title=plain(f"Task {shown['id']}"))
        glyph, words, meaning = STATUSES[shown["status"]]
        for line in wrapped([(shown["title"], "strong", "")], max(width - 2, 8)):
            yield Row([(" ", ""), *(span[:2] for span in line)])
        parties = [
            (" · from ", "muted"),
            author_run(shown["author"]),
            (" to ", "muted"),
            (f"@{shown['workspace']}", "agent"),
        ]
        yield from (Row([(f" {glyph} {words}", meaning), *parties, listening_run(shown)]), Row([]))
        yield from self.text_rows(shown["body"], width, shown["author"])
        for name, heading, kind in _LINKS:
            yield from heading_rows(heading) if shown["links"][name] else ()
            for each in shown["links"][name]:
                target = {"links": [(f"pando://{kind}/{each['id']}", 0, width)], "origin": shown["workspace"]}
                label = each.get("title") or each["summary"]
                yield Row([(f" {each['id']} ", "muted"), (label, "folder underline")], target=target)
        yield from heading_rows("Replies")
        yield from self.thread_rows(shown["replies"], "text", width)
        if not shown["replies"]:
            yield Row([(f" None yet. {key_for(self, 'task-reply', 'r')} writes one.", "muted")])
