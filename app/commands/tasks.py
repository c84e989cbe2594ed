"""pando tasks"""

from dataclasses import dataclass

import click

from pando.app.change_loop import change_loop, json_option
from pando.app.invocation import Invocation, pass_invocation
from pando.app.output import print_json, say
from pando.backend.model.refusal import Json

_numbers_argument = click.argument("numbers", nargs=-1, required=True, type=int, metavar="NUMBER...")


@dataclass(frozen=True)
class _Owner:
    invocation: Invocation
    agent: str | None

    def ask(self, action: str, **fields: object) -> Json:
        with change_loop(self.invocation, self.agent) as loop:
            return loop.require("todo", {"action": action} | {key: each for key, each in fields.items() if each})

    def lists(self) -> Json:
        with change_loop(self.invocation) as loop:
            return loop.require("todo-lists", {})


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
    _show(todo, as_json, todo["items"][-1:])


@command.command("list")
@json_option
@click.pass_obj
def _list(owner: _Owner, as_json: bool) -> None:
    """List the tasks. The person gets everyone's."""
    if owner.agent is not None or owner.invocation.job():
        _show(owner.ask("list"), as_json)
    elif as_json:
        print_json(owner.lists())
    elif lists := owner.lists()["lists"]:
        say("\n\n".join("\n".join([each["agent"], *map(_line, each["items"])]) for each in lists))
    else:
        say("No tasks.", to_errors=True)


@command.command("done")
@_numbers_argument
@click.option("--undo", is_flag=True, help="Mark them as open again.")
@json_option
@click.pass_obj
def _done(owner: _Owner, numbers: tuple[int, ...], undo: bool, as_json: bool) -> None:
    """Mark tasks as done."""
    todo = owner.ask("reopen" if undo else "done", ids=numbers)
    _show(todo, as_json, [item for item in todo["items"] if item["id"] in numbers])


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


def _show(todo: Json, as_json: bool, only: list[Json] | None = None) -> None:
    if as_json:
        print_json(todo)
    else:
        say("\n".join(map(_line, only or todo["items"])) or "No tasks.", to_errors=not todo["items"])


def _line(item: Json) -> str:
    category = f"  ({item['category']})" if "category" in item else ""
    return f"{item['id']:<3} [{'x' if item['done'] else ' '}] {item['text']}{category}"
