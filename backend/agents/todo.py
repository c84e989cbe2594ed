"""To-do lists, one for each agent and one for the person. Use `workspace.service(TodoLists)`.

After each change a `todo` event carries that list, as `TodoList.to_wire` gives it.
"""

import contextlib
import threading
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace

import msgspec

from pando.backend.model.limits import MAX_SHOWN_TODO_LISTS, MAX_TODO_ITEMS
from pando.backend.model.refusal import Json, Refusal
from pando.backend.model.replies.events import TodoChanged
from pando.backend.sibling.dot_pando import TODO, DotPando
from pando.backend.workspace.workspace import Workspace


@dataclass(frozen=True)
class TodoItem:
    id: int
    text: str
    category: str | None = None
    done: bool = False

    def to_wire(self) -> Json:
        category = {"category": self.category} if self.category else {}
        return {"id": self.id, "text": self.text, **category, "done": self.done}


@dataclass(frozen=True)
class TodoList:
    """An item keeps its number, and no other item of the list ever gets it."""

    agent: str
    items: tuple[TodoItem, ...] = ()
    last_id: int = 0

    def adding(self, text: str, category: str | None) -> "TodoList":
        if len(self.items) >= MAX_TODO_ITEMS:
            raise Refusal("limit-exceeded", f"The list has {MAX_TODO_ITEMS} tasks.", "Run `tasks clear --done`.")
        return TodoList(self.agent, (*self.items, TodoItem(self.last_id + 1, text, category)), self.last_id + 1)

    def marking(self, ids: Collection[int], *, done: bool) -> "TodoList":
        self._require(ids)
        return replace(self, items=tuple(replace(item, done=done) if item.id in ids else item for item in self.items))

    def without(self, ids: Collection[int]) -> "TodoList":
        self._require(ids)
        return replace(self, items=tuple(item for item in self.items if item.id not in ids))

    def to_wire(self) -> Json:
        return {"agent": self.agent, "items": [item.to_wire() for item in self.items]}

    def _require(self, ids: Collection[int]) -> None:
        if unknown := set(ids).difference(item.id for item in self.items):
            raise Refusal("not-found", f"{self.agent} has no task {min(unknown)}.", "`tasks list` gives the numbers.")


class TodoLists:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._database = workspace.store.database
        self._lock = threading.RLock()

    def of(self, agent: str) -> TodoList:
        record = self._database.value("SELECT record FROM todo_lists WHERE agent = ?", agent)
        return msgspec.json.decode(record, type=TodoList) if record else TodoList(agent)

    def latest(self) -> list[TodoList]:
        """The lists that were changed last and are not empty, by name."""
        agents = self._database.column("SELECT agent FROM todo_lists ORDER BY changed_at DESC")
        filled = [each for each in map(self.of, agents) if each.items]
        return sorted(filled[:MAX_SHOWN_TODO_LISTS], key=lambda each: each.agent)

    def change(self, agent: str, change: Callable[[TodoList], TodoList]) -> TodoList:
        with self._lock:
            changed = change(self.of(agent))
            row = (agent, self._workspace.now(), msgspec.json.encode(changed))
            self._database.write("INSERT OR REPLACE INTO todo_lists VALUES (?, ?, ?)", *row)
            self._workspace.events.publish(TodoChanged(**changed.to_wire()))
            # The change is made, and must not read as refused.
            with contextlib.suppress(Refusal):
                self.render()
        return changed

    def render(self) -> None:
        """The sibling is shared, so its one file has a section for each list."""
        with self._lock:
            sections = [_section(each) for each in self.latest()] or ['Nothing yet. `tasks add "TEXT"` adds a step.\n']
            self._workspace.service(DotPando).write(TODO, "\n".join(["# To do\n", *sections]))


def _section(todo: TodoList) -> str:
    lines = (
        f"- [{'x' if item.done else ' '}] #{item.id} {item.text}{f' ({item.category})' if item.category else ''}\n"
        for item in todo.items
    )
    return f"## {todo.agent}\n\n{''.join(lines)}"
