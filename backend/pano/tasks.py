"""Tasks: work that the person or an agent hands to a workspace, or to some of its agents."""

from collections.abc import Sequence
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

_BRIEF = "id, assignee_id, title, status, worker, created_at, updated_at, workspace_id, agent, is_followed, note"
# Of a row of `tasks`, for the agent whose name is the first parameter.
_IS_OWN = "(id, ?1) IN (SELECT task_id, agent FROM task_agents)"
_IS_FREE = "(NOT is_followed AND id NOT IN (SELECT task_id FROM task_agents))"


class Tasks:
    def __init__(self, database: BoardDatabase, members: Members, docs: Docs, notices: Notices) -> None:
        self._database, self._members, self._docs, self._notices = database, members, docs, notices
        self._replies = Thread(database, members, "replies", "task_id", Post)

    def find(self, task_id: int) -> Row | None:
        task: Row | None = self._database.row("SELECT * FROM tasks WHERE id = ?", task_id)
        return task

    def get(self, task_id: int) -> Row:
        task = self.find(task_id)
        if task is None:
            raise Refusal("not-found", f"There is no task {task_id}.", "List the tasks.")
        return task

    def next_for(self, member: Member, agent: str | None) -> int | None:
        """Its own come before those that are for anybody."""
        query = f"""SELECT id FROM tasks WHERE assignee_id = ?2 AND status = 'notstarted' AND ({_IS_OWN} OR {_IS_FREE})
            ORDER BY {_IS_FREE}, id LIMIT 1"""
        task_id: int | None = self._database.value(query, agent, member.id)
        return task_id

    def newest_for(self, member: Member, agent: str, status: str, limit: int) -> list[Row]:
        """Without those of other agents."""
        query = f"""SELECT {_BRIEF} FROM tasks WHERE assignee_id = ?2 AND status = ?3 AND ({_IS_OWN} OR {_IS_FREE})
            ORDER BY id DESC LIMIT ?4"""
        return self._database.rows(query, agent, member.id, status, limit)

    def agents_of(self, task_id: int) -> list[str]:
        return self._database.column("SELECT agent FROM task_agents WHERE task_id = ? ORDER BY rowid", task_id)

    def unfinished_of(self, member: Member, agent: str) -> list[int]:
        query = """SELECT id FROM tasks JOIN task_agents ON task_id = id
            WHERE assignee_id = ? AND task_agents.agent = ? AND status != 'completed'"""
        return self._database.column(query, member.id, agent)

    def count(self, status: TaskStatus) -> int:
        return int(self._database.value("SELECT count(*) FROM tasks WHERE status = ?", status))

    def newest(self, member: Member | None, status: str | None, before: int | None, limit: int) -> list[Row]:
        query = f"""SELECT {_BRIEF} FROM tasks WHERE (?1 IS NULL OR assignee_id = ?1) AND (?2 IS NULL OR status = ?2)
            AND (?3 IS NULL OR id < ?3) ORDER BY id DESC LIMIT ?4"""
        return self._database.rows(query, member and member.id, status, before, limit)

    def create(self, by: Writer, member: Member, title: str, body: str) -> int:
        database, now = self._database, self._database.now()
        with database.changing():
            query = """INSERT INTO tasks (assignee_id, title, status, created_at, updated_at, workspace_id, agent, body)
                VALUES (?, ?, 'notstarted', ?, ?, ?, ?, ?)"""
            task_id = database.write(query, member.id, title_of(title), now, now, *by.columns, body)
            self.announce(by, task_id)
        return task_id

    def announce(self, by: Writer, task_id: int) -> None:
        task, whom = self.get(task_id), "you" if self.agents_of(task_id) else "this workspace"
        message = f"{by} gave {whom} task {task_id}: {task['title']}. Read it with the task tool's get."
        with self._database.changing():
            self._notices.tell(task["assignee_id"], by, NEW_TASK, message, task_id=task_id)

    def give(self, task_id: int, agents: Sequence[str], *, followed: bool) -> None:
        """In the place of those that had it. It is news to nobody until it is announced."""
        database = self._database
        with database.changing():
            database.write("DELETE FROM news WHERE task_id = ? AND kind = ?", task_id, NEW_TASK)
            database.write("DELETE FROM task_agents WHERE task_id = ?", task_id)
            database.write_many("INSERT INTO task_agents VALUES (?, ?)", ((task_id, agent) for agent in agents))
            database.write("UPDATE tasks SET is_followed = ?, worker = NULL WHERE id = ?", followed, task_id)

    def stop_following(self, task_id: int) -> None:
        with self._database.changing():
            self._database.write("UPDATE tasks SET is_followed = FALSE, note = '' WHERE id = ?", task_id)

    def reword(self, task_id: int, title: str, body: str) -> None:
        with self._database.changing():
            self._database.write("UPDATE tasks SET title = ?, body = ? WHERE id = ?", title_of(title), body, task_id)

    def report(self, task_id: int, status: TaskStatus, note: str = "") -> None:
        """What the host has found of a task that it follows. One that the person has completed meanwhile stays so."""
        with self._database.changing():
            task = self.get(task_id)
            if task["status"] == "completed" != status:
                return
            query = "UPDATE tasks SET status = ?, note = ?, updated_at = ? WHERE id = ?"
            self._database.write(query, status, note, self._database.now(), task_id)
            if status != task["status"]:
                self._docs.follow(task_id)
                if task["workspace_id"] is not None:
                    message = f"Task {task_id} ({task['title']}) is now {status}. {note}".strip()
                    self._notices.tell(task["workspace_id"], Writer(), "task-status", message, task_id=task_id)

    def delete(self, task_id: int) -> None:
        with self._database.changing():
            for table in ("replies", "task_docs", "task_work", "task_agents", "news"):
                self._database.write(f"DELETE FROM {table} WHERE task_id = ?", task_id)
            self._database.write("DELETE FROM tasks WHERE id = ?", task_id)

    def link_doc(self, task_id: int, doc_id: int, relation: str) -> None:
        self._database.write("INSERT INTO task_docs VALUES (?, ?, ?)", task_id, doc_id, relation)

    def link_work(self, member: Member, author: str, kind: str, target: str, summary: str) -> None:
        """Note a snapshot or a review on the workspace's ongoing tasks, but not on those of other agents."""
        ongoing = f"""FROM tasks WHERE assignee_id = ?2 AND status != 'completed'
            AND (status = 'ongoing' AND {_IS_FREE} OR (status = 'ongoing' OR is_followed) AND {_IS_OWN})"""
        if self._database.value(f"SELECT 1 {ongoing}", author, member.id):
            with self._database.changing():
                query = f"INSERT OR IGNORE INTO task_work SELECT id, ?3, ?4, ?5 {ongoing}"
                self._database.write(query, author, member.id, kind, target, clip(summary, MAX_TITLE_CHARACTERS))

    def set_status(self, by: Writer, task_id: int, status: TaskStatus) -> None:
        with self._database.changing():
            task = self.get(task_id)
            if by.workspace and by.workspace.name != validation.SUPERVISOR and by.workspace.id not in _parties(task):
                message = f"Task {task_id} was neither given to this workspace nor made by it."
                raise Refusal("not-allowed", message, "Reply to it, and leave its status to its workspace.")
            self._require_say(by, task, status)
            if status != task["status"]:
                worker = by.agent if by.columns[0] == task["assignee_id"] else task["worker"]
                query = "UPDATE tasks SET status = ?, worker = ?, updated_at = ?, note = '' WHERE id = ?"
                self._database.write(query, status, worker, self._database.now(), task_id)
                self._docs.follow(task_id)
                self._tell(by, task, "task-status", f"{by} set task {task_id} ({task['title']}) to {status}.")

    def _require_say(self, by: Writer, task: Row, status: TaskStatus) -> None:
        if by.workspace is None or status == task["status"]:
            return
        if task["is_followed"] and "completed" in (status, task["status"]):
            message = f"Task {task['id']} is completed when the person approves its work."
            hint = "Commit the work, and end your turn. If it needs no change, say so in a reply."
            raise Refusal("not-allowed", message, hint)
        agents, is_maker = self.agents_of(task["id"]), by.columns == (task["workspace_id"], task["agent"])
        is_taken = bool(agents or task["is_followed"]) and by.agent not in agents
        if is_taken and by.workspace.id == task["assignee_id"] and not is_maker:
            message = f"Task {task['id']} is for {' and '.join(agents) or 'an agent that Pando will start'}."
            raise Refusal("not-allowed", message, "Reply to it, and leave its status to them.")

    def reply(self, by: Writer, task_id: int, text: str) -> int:
        with self._database.changing():
            task = self.get(task_id)
            self._database.write("UPDATE tasks SET updated_at = ? WHERE id = ?", self._database.now(), task_id)
            self._tell(by, task, "task-reply", f"{by} replied to task {task_id}: {clip(text, 300)}")
            return self._replies.add(by, task_id, validation.checked_comment(text, "reply"))

    def last_reply(self, task_id: int) -> Post | None:
        return self._replies.last(task_id)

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
            given_to=self.agents_of(task["id"]),
            followed=bool(task["is_followed"]),
            note=task["note"],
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


def title_of(text: str) -> str:
    return clip(" ".join(text.split()), MAX_TITLE_CHARACTERS)


def _parties(task: Row) -> set[int]:
    return {task["assignee_id"], task["workspace_id"]} - {None}
