"""pando tasks"""

from dataclasses import dataclass

import click

from pando.app.change_loop import change_loop
from pando.app.invocation import Invocation, pass_invocation
from pando.app.output import json_option, print_json, say, unless_json
from pando.backend.model.replies.agents import Todo, TodoItem, Todos
from pando.backend.model.replies.base import read_reply, to_wire

_numbers_argument = click.argument("numbers", nargs=-1, required=True, type=int, metavar="NUMBER...")


@dataclass(frozen=True)
class _Owner:
    invocation: Invocation
    agent: str | None

    def ask(self, action: str, **fields: object) -> Todo:
        with change_loop(self.invocation, self.agent) as loop:
            request = {"action": action} | {key: value for key, value in fields.items() if value}
            return read_reply(Todo, loop.require("todo", request))


@click.group("tasks", invoke_without_command=True)
@click.option("--name", help="Act on the list of the agent of this name.")
@pass_invocation
def command(invocation: Invocation, name: str | None) -> None:
    """Keep a to-do list, which lasts between connections and which the person sees. By default, list it."""
    context = click.get_current_context()
    context.obj = _Owner(invocation, name)
    if context.invoked_subcommand is None:
        context.invoke(_list)


@command.command("add")
@click.argument("words", nargs=-1, required=True, metavar="TEXT")
@click.option("-c", "--category", help="A word that groups tasks.")
@json_option
@click.pass_obj
def _add(owner: _Owner, words: tuple[str, ...], category: str | None, as_json: bool) -> None:
    """Add a task."""
    todo = owner.ask("add", text=" ".join(words), category=category)
    _show(todo, as_json, todo.items[-1:])


@command.command("list")
@json_option
@click.pass_obj
def _list(owner: _Owner, as_json: bool) -> None:
    """List the tasks. The person gets everyone's."""
    if owner.agent is not None or owner.invocation.job():
        _show(owner.ask("list"), as_json)
        return
    lists = unless_json(owner.invocation.require("todo-lists"), Todos, as_json).lists
    lines = [line for todo in lists for line in ("", todo.agent, *map(_line, todo.items))]
    say(*lines[1:] or ["No tasks."], to_errors=not lists)


@command.command("done")
@_numbers_argument
@click.option("--undo", is_flag=True, help="Mark them as open again.")
@json_option
@click.pass_obj
def _done(owner: _Owner, numbers: tuple[int, ...], undo: bool, as_json: bool) -> None:
    """Mark tasks as done."""
    todo = owner.ask("reopen" if undo else "done", ids=numbers)
    _show(todo, as_json, [item for item in todo.items if item.id in numbers])


@command.command("delete")
@_numbers_argument
@json_option
@click.pass_obj
def _delete(owner: _Owner, numbers: tuple[int, ...], as_json: bool) -> None:
    """Delete tasks, and list the rest."""
    _show(owner.ask("delete", ids=numbers), as_json)


@command.command("clear")
@click.option("--done", is_flag=True, help="Those that are done.")
@click.option("--all", "everything", is_flag=True, help="The open ones too.")
@json_option
@click.pass_obj
def _clear(owner: _Owner, done: bool, everything: bool, as_json: bool) -> None:
    """Delete the tasks that are done, or all, and list the rest."""
    if done == everything:
        raise click.UsageError("Give either --done or --all.")
    _show(owner.ask("clear-done" if done else "clear-all"), as_json)


def _show(todo: Todo, as_json: bool, only: list[TodoItem] | None = None) -> None:
    if as_json:
        print_json(to_wire(todo))
    else:
        say(*[_line(item) for item in only or todo.items] or ["No tasks."], to_errors=not todo.items)


def _line(item: TodoItem) -> str:
    category = f"  ({item.category})" if item.category else ""
    return f"{item.id:<3} [{'x' if item.done else ' '}] {item.text}{category}"
