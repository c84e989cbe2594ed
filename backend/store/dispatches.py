"""The Pano's tasks that this workspace follows until their work lands."""

import msgspec

from pando.backend.store.database import StoreDatabase


class Attempt(msgspec.Struct):
    """One agent's work on a task. It is stored before the agent starts, so a crash between the two loses nothing.

    Only an agent that is started for the task has a `recipe` and a `fork`. Its work is in the reviews after
    `last_review_id`. `is_in_turn` tells the next host that the last one ended in the middle of its turn.
    """

    agent: str
    last_review_id: int
    recipe: str = ""
    fork: str = ""
    is_due: bool = False
    is_in_turn: bool = False
    trouble: str = ""


class Dispatch(msgspec.Struct):
    """An item that was handed out has a `doc_id`. It has no `attempts` while it waits for room or for `after`.

    `reported` is the status and note that the Pano was last given. Only a change is written, so the status that an
    agent or the person sets stands until then.
    """

    task_id: int
    attempts: list[Attempt] = []
    message: str = ""
    doc_id: int = 0
    recipe: str = ""
    limit: int = 0
    after: list[int] = []
    reported: tuple[str, str] = ("", "")


class DispatchTable:
    def __init__(self, database: StoreDatabase) -> None:
        self._database = database

    def all(self) -> list[Dispatch]:
        records = self._database.column("SELECT record FROM dispatches ORDER BY task_id")
        return [msgspec.json.decode(record, type=Dispatch) for record in records]

    def find(self, task_id: int) -> Dispatch | None:
        record = self._database.value("SELECT record FROM dispatches WHERE task_id = ?", task_id)
        return msgspec.json.decode(record, type=Dispatch) if record else None

    def store(self, dispatch: Dispatch) -> None:
        if dispatch != self.find(dispatch.task_id):
            record = msgspec.json.encode(dispatch)
            self._database.write("INSERT OR REPLACE INTO dispatches VALUES (?, ?)", dispatch.task_id, record)

    def remove(self, task_id: int) -> None:
        self._database.write("DELETE FROM dispatches WHERE task_id = ?", task_id)
