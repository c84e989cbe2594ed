"""The tool behind the `tasks` command, and the person's view of every to-do list."""

from typing import Annotated, Literal

from msgspec import Meta

from pando.backend.agents.todo import TodoList, TodoLists
from pando.backend.model.limits import MAX_TODO_CATEGORY_CHARACTERS, MAX_TODO_CHARACTERS, MAX_TODO_ITEMS
from pando.backend.model.refusal import Json
from pando.backend.tools.requests import Request
from pando.backend.tools.tool import Call, Tool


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


def _todo(call: Call, request: TodoRequest) -> Json:
    def changed(todo: TodoList) -> TodoList:
        if request.action == "add":
            return todo.adding(_one_line(request.text), _one_line(request.category) or None)
        if request.action in ("done", "reopen"):
            return todo.marking(request.ids, done=request.action == "done")
        cleared = [item.id for item in todo.items if item.done or request.action == "clear-all"]
        return todo.without(request.ids or cleared)

    lists, agent = call.workspace.service(TodoLists), call.author.name
    return (lists.of(agent) if request.action == "list" else lists.change(agent, changed)).to_wire()


def _lists(call: Call, _: Request) -> Json:
    return {"lists": [each.to_wire() for each in call.workspace.service(TodoLists).latest()]}


TOOLS = [
    Tool("todo", "Read or change your own to-do list.", TodoRequest, _todo, "commands"),
    Tool("todo-lists", "Give every agent's to-do list.", Request, _lists, "person", read_only=True),
]
