"""Tasks: work that the person or an agent hands to a workspace."""

from sqlite3 import Row

from msgspec.structs import asdict

from pando.backend.model.limits import MAX_TASK_LINKS, MAX_TITLE_CHARACTERS
from pando.backend.model.refusal import Refusal
from pando.backend.model.replies.pano import (
    LinkedDoc,
    LinkedWork,
    Post,
    Task,
    TaskLinks,
    TaskStatus,
    WholeTask,
)
from pando.backend.model.text import clip
from pando.backend.pano import validation
from pando.backend.pano.database import BoardDatabase
from pando.backend.pano.docs import Docs
from pando.backend.pano.members import Member, Members, Writer
from pando.backend.pano.notices import NEW_TASK, Notices
from pando.backend.pano.threads import Thread

_BRIEF = "id, assignee_id, title, status, worker, created_at, updated_at, workspace_id, agent"


class Tasks:
    def __init__(self, database: BoardDatabase, members: Members, docs: Docs, notices: Notices) -> None:
        self._database, self._members, self._docs, self._notices = database, members, docs, notices
        self._replies = Thread(database, members, "replies", "task_id", Post)

    def get(self, task_id: int) -> Row:
        task: Row | None = self._database.row("SELECT * FROM tasks WHERE id = ?", task_id)
        if task is None:
            raise Refusal("not-found", f"There is no task {task_id}.", "List the tasks.")
        return task

    def next_for(self, member: Member) -> int | None:
        query = "SELECT min(id) FROM tasks WHERE assignee_id = ? AND status = 'notstarted'"
        task_id: int | None = self._database.value(query, member.id)
        return task_id

    def count(self, status: TaskStatus) -> int:
        return int(self._database.value("SELECT count(*) FROM tasks WHERE status = ?", status))

    def newest(self, member: Member | None, status: str | None, before: int | None, limit: int) -> list[Row]:
        query = f"""SELECT {_BRIEF} FROM tasks WHERE (?1 IS NULL OR assignee_id = ?1) AND (?2 IS NULL OR status = ?2)
            AND (?3 IS NULL OR id < ?3) ORDER BY id DESC LIMIT ?4"""
        return self._database.rows(query, member and member.id, status, before, limit)

    def create(self, by: Writer, member: Member, title: str, body: str) -> int:
        database, title = self._database, clip(" ".join(title.split()), MAX_TITLE_CHARACTERS)
        with database.changing():
            query = "INSERT INTO tasks VALUES (NULL, ?, ?, 'notstarted', NULL, ?, ?, ?, ?, ?)"
            task_id = database.write(query, member.id, title, database.now(), database.now(), *by.columns, body)
            message = f"{by} gave this workspace task {task_id}: {title}. Read it with the task tool's get."
            self._notices.tell(member.id, by, NEW_TASK, message, task_id=task_id)
        return task_id

    def link_doc(self, task_id: int, doc_id: int, relation: str) -> None:
        self._database.write("INSERT INTO task_docs VALUES (?, ?, ?)", task_id, doc_id, relation)

    def link_work(self, member: Member, kind: str, target: str, summary: str) -> None:
        """Note a snapshot or a review on the workspace's ongoing tasks."""
        ongoing = "FROM tasks WHERE assignee_id = ? AND status = 'ongoing'"
        if self._database.value(f"SELECT 1 {ongoing}", member.id):
            with self._database.changing():
                query = f"INSERT OR IGNORE INTO task_work SELECT id, ?, ?, ? {ongoing}"
                self._database.write(query, kind, target, clip(summary, MAX_TITLE_CHARACTERS), member.id)

    def set_status(self, by: Writer, task_id: int, status: TaskStatus) -> None:
        with self._database.changing():
            task = self.get(task_id)
            if by.workspace and by.workspace.name != validation.SUPERVISOR and by.workspace.id not in _parties(task):
                message = f"Task {task_id} was neither given to this workspace nor made by it."
                raise Refusal("not-allowed", message, "Reply to it, and leave its status to its workspace.")
            if status != task["status"]:
                worker = by.agent if by.columns[0] == task["assignee_id"] else task["worker"]
                query = "UPDATE tasks SET status = ?, worker = ?, updated_at = ? WHERE id = ?"
                self._database.write(query, status, worker, self._database.now(), task_id)
                self._docs.follow(task_id)
                self._tell(by, task, "task-status", f"{by} set task {task_id} ({task['title']}) to {status}.")

    def reply(self, by: Writer, task_id: int, text: str) -> int:
        with self._database.changing():
            task = self.get(task_id)
            self._database.write("UPDATE tasks SET updated_at = ? WHERE id = ?", self._database.now(), task_id)
            self._tell(by, task, "task-reply", f"{by} replied to task {task_id}: {clip(text, 300)}")
            return self._replies.add(by, task_id, validation.checked_comment(text, "reply"))

    def describe(self, task: Row) -> Task:
        return Task(
            **asdict(self._members.describe(self._members.with_id(task["assignee_id"]))),
            id=str(task["id"]),
            title=task["title"],
            status=task["status"],
            author=self._members.author_of(task),
            agent=task["agent"],
            created_at=task["created_at"],
            updated_at=task["updated_at"],
            reply_count=self._replies.count(task["id"]),
        )

    def brief(self, task_id: int) -> Task:
        return self.describe(self.get(task_id))

    def whole(self, task_id: int, replies_after: int = 0) -> WholeTask:
        with self._database.reading():
            task = self.get(task_id)
            links = TaskLinks(self._docs_of(task_id), self._work(task_id, "snapshot"), self._work(task_id, "review"))
            replies, after = self._replies.page(task_id, replies_after)
            brief = asdict(self.describe(task))
        return WholeTask(**brief, body=task["body"], links=links, replies=replies, replies_after=after)

    def _docs_of(self, task_id: int) -> list[LinkedDoc]:
        query = """SELECT id, title, group_concat(relation) FROM task_docs JOIN docs ON id = doc_id
            WHERE task_id = ? AND expires_at > ? GROUP BY id ORDER BY id DESC LIMIT ?"""
        rows = reversed(self._database.rows(query, task_id, self._database.now(), MAX_TASK_LINKS))
        return [LinkedDoc(str(doc_id), title, sorted(how.split(","))) for doc_id, title, how in rows]

    def _work(self, task_id: int, kind: str) -> list[LinkedWork]:
        query = "SELECT target, summary FROM task_work WHERE task_id = ? AND kind = ? ORDER BY rowid DESC LIMIT ?"
        rows = reversed(self._database.rows(query, task_id, kind, MAX_TASK_LINKS))
        return [LinkedWork(target, summary) for target, summary in rows]

    def _tell(self, by: Writer, task: Row, kind: str, message: str) -> None:
        for workspace_id in _parties(task):
            self._notices.tell(workspace_id, by, kind, message, task_id=task["id"])


def _parties(task: Row) -> set[int]:
    return {task["assignee_id"], task["workspace_id"]} - {None}
