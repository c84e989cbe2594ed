"""What the agents of a workspace have yet to hear from the board. Each agent hears each piece once.

    news of                           an agent in a terminal hears     one that Pando started hears
    a task that was given to agents   if it is one, or made the task   the same
    any other task                    always                           if it took or made the task
    a comment                         always                           if it wrote the doc

News wakes a started agent, which costs the person money. So rivals on one task do not hear each other either.
"""

from sqlite3 import Row

from pando.backend.model.limits import PAGE_SIZE
from pando.backend.model.unread import Unread
from pando.backend.pano.database import BoardDatabase
from pando.backend.pano.members import Writer

NEW_TASK = "new-task"

# The parameters are the listener's workspace and name, and whether Pando started it.
_CONCERNS_LISTENER = """CASE
    WHEN task_id IS NULL THEN NOT ?3 OR (SELECT agent FROM docs WHERE docs.id = doc_id) = ?2
    WHEN tasks.workspace_id = ?1 AND tasks.agent = ?2 AND kind != 'new-task' THEN TRUE
    WHEN assignee_id != ?1 THEN NOT ?3
    WHEN is_followed OR task_id IN (SELECT task_id FROM task_agents) THEN
        (task_id, ?2) IN (SELECT task_id, agent FROM task_agents)
        AND (task_id, coalesce(except_agent, '')) NOT IN (SELECT task_id, agent FROM task_agents)
    ELSE NOT ?3 OR (worker = ?2 AND kind != 'new-task') END"""


class Notices:
    def __init__(self, database: BoardDatabase) -> None:
        self._database = database

    def tell(
        self,
        workspace_id: int,
        by: Writer,
        kind: str,
        message: str,
        *,
        task_id: int | None = None,
        doc_id: int | None = None,
    ) -> None:
        teller = by.agent if by.columns[0] == workspace_id else None
        query = "INSERT INTO news VALUES (NULL, ?, ?, ?, ?, ?, ?)"
        self._database.write(query, workspace_id, kind, message, task_id, doc_id, teller)

    def unheard(self, listener: Writer, *, is_started: bool = False) -> list[Row]:
        """A task that was taken up is news no more, and a newcomer is spared the talk about completed ones."""
        with self._database.reading():
            return self._database.rows(
                f"""SELECT news.id, kind, message FROM news LEFT JOIN tasks ON tasks.id = task_id
                LEFT JOIN heard ON heard.workspace_id = ?1 AND heard.agent = ?2
                WHERE news.workspace_id = ?1 AND news.id > coalesce(news_id, 0) AND except_agent IS NOT ?2
                AND (kind != 'new-task' OR status = 'notstarted' OR is_followed) AND {_CONCERNS_LISTENER}
                AND (status IS NOT 'completed' OR news_id IS NOT NULL OR tasks.agent = ?2 OR worker = ?2)
                ORDER BY news.id LIMIT ?4""",
                *(*listener.columns, is_started, PAGE_SIZE),
            )

    def unread(self, listener: Writer, *, is_started: bool = False) -> Unread:
        database, rows = self._database, self.unheard(listener, is_started=is_started)

        def mark_heard(news_id: int) -> None:
            with database.transaction():
                database.write("INSERT OR REPLACE INTO heard VALUES (?, ?, ?)", *listener.columns, news_id)

        shown = [{"kind": row["kind"], "message": row["message"]} for row in rows]
        return Unread(shown, lambda: mark_heard(rows[-1]["id"]), lambda: mark_heard(rows[0]["id"] - 1))
