"""To-do lists, one for each agent and one for the person. Use `workspace.service(TodoLists)`."""

import contextlib
import threading
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

import msgspec

from pando.backend.model.limits import MAX_SHOWN_TODO_LISTS, MAX_TODO_ITEMS
from pando.backend.model.refusal import Refusal
from pando.backend.model.replies.agents import TodoItem
from pando.backend.model.replies.events import TodoChanged
from pando.backend.sibling.dot_pando import TODO, DotPando
from pando.backend.workspace.workspace import Workspace


@dataclass
class TodoList:
    """An item keeps its number, and no other item of the list ever gets it."""

    agent: str
    items: list[TodoItem] = field(default_factory=list)
    last_id: int = 0

    def add(self, text: str, category: str | None) -> None:
        if len(self.items) >= MAX_TODO_ITEMS:
            raise Refusal("limit-exceeded", f"The list has {MAX_TODO_ITEMS} tasks.", "Run `tasks clear --done`.")
        self.last_id += 1
        self.items.append(TodoItem(id=self.last_id, text=text, category=category, done=False))

    def numbered(self, ids: Collection[int]) -> list[TodoItem]:
        if unknown := set(ids).difference(item.id for item in self.items):
            raise Refusal("not-found", f"{self.agent} has no task {min(unknown)}.", "`tasks list` gives the numbers.")
        return [item for item in self.items if item.id in ids]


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
        filled = [todo for todo in map(self.of, agents) if todo.items]
        return sorted(filled[:MAX_SHOWN_TODO_LISTS], key=lambda todo: todo.agent)

    @contextlib.contextmanager
    def changing(self, agent: str) -> Iterator[TodoList]:
        """The list is saved at the end of the block, unless that raises."""
        with self._lock:
            todo = self.of(agent)
            yield todo
            row = (agent, self._workspace.now(), msgspec.json.encode(todo))
            self._database.write("INSERT OR REPLACE INTO todo_lists VALUES (?, ?, ?)", *row)
            self._workspace.events.publish(TodoChanged(agent, todo.items))
            # The change is made, and must not read as refused.
            with contextlib.suppress(Refusal):
                self.render()

    def render(self) -> None:
        """The sibling is shared, so its one file has a section for each list."""
        with self._lock:
            sections = [_section(todo) for todo in self.latest()] or ['Nothing yet. `tasks add "TEXT"` adds a step.\n']
            self._workspace.service(DotPando).write(TODO, "\n".join(["# To do\n", *sections]))


def _section(todo: TodoList) -> str:
    lines = (
        f"- [{'x' if item.done else ' '}] #{item.id} {item.text}{f' ({item.category})' if item.category else ''}\n"
        for item in todo.items
    )
    return f"## {todo.agent}\n\n{''.join(lines)}"
