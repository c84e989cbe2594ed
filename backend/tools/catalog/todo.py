"""The tool behind the `tasks` command, and the person's view of every to-do list."""

from typing import Annotated, Literal

from msgspec import Meta

from pando.backend.agents.todo import TodoLists
from pando.backend.model.limits import MAX_TODO_CATEGORY_CHARACTERS, MAX_TODO_CHARACTERS, MAX_TODO_ITEMS
from pando.backend.model.replies.agents import Todo, Todos
from pando.backend.model.requests import Request
from pando.backend.tools.tool import Call, tool


class TodoRequest(Request, frozen=True):
    action: Literal["add", "list", "done", "reopen", "delete", "clear-done", "clear-all"]
    text: str | None = None
    category: str | None = None
    ids: Annotated[tuple[int, ...], Meta(max_length=MAX_TODO_ITEMS)] = ()

    def __post_init__(self) -> None:
        if (self.action in ("done", "reopen", "delete")) != bool(self.ids):
            raise ValueError("`ids` goes with `done`, `reopen` and `delete`, which need it")
        if self.action != "add" and (self.text, self.category) != (None, None):
            raise ValueError("`text` and `category` apply only to `add`")
        if self.action == "add" and not 0 < len(_one_line(self.text)) <= MAX_TODO_CHARACTERS:
            raise ValueError(f"A task needs a text of 1 to {MAX_TODO_CHARACTERS} characters")
        if len(_one_line(self.category)) > MAX_TODO_CATEGORY_CHARACTERS:
            raise ValueError(f"A category has at most {MAX_TODO_CATEGORY_CHARACTERS} characters")


def _one_line(text: str | None) -> str:
    return " ".join((text or "").split())


@tool("todo", "Read or change your own to-do list.", audience="commands")
def _todo(call: Call, request: TodoRequest) -> Todo:
    lists, agent = call.workspace.service(TodoLists), call.author.name
    if request.action == "list":
        return Todo(agent, lists.of(agent).items)
    with lists.changing(agent) as todo:
        if request.action == "add":
            todo.add(_one_line(request.text), _one_line(request.category) or None)
        elif request.action in ("done", "reopen"):
            for item in todo.numbered(request.ids):
                item.done = request.action == "done"
        else:
            cleared = [item for item in todo.items if item.done or request.action == "clear-all"]
            for item in todo.numbered(request.ids) or cleared:
                todo.items.remove(item)
    return Todo(agent, todo.items)


@tool("todo-lists", "Give every agent's to-do list.", audience="person", read_only=True)
def _lists(call: Call, _: Request) -> Todos:
    return Todos([Todo(todo.agent, todo.items) for todo in call.workspace.service(TodoLists).latest()])
