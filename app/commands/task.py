"""pando task"""

import sys
from collections.abc import Callable
from typing import Any, TypeVar, get_args

import click

from pando.app.invocation import Invocation, pass_invocation
from pando.app.output import json_option, say, say_text, unless_json
from pando.backend.host.client import HostClient, without_nones
from pando.backend.model.limits import ITEMS_AT_ONCE, MAX_LISTED_TASKS
from pando.backend.model.refusal import Json, Refusal
from pando.backend.model.replies.dispatch import CancelledHandOut, Comparison, HandOut, Taken
from pando.backend.model.replies.pano import OpenDoc, Task, TaskPage, TaskStatus, WholeTask
from pando.backend.model.text import counted

F = TypeVar("F", bound=Callable[..., Any])


def _taker_options(function: F) -> F:
    options = (
        click.option("--to", "agent", metavar="AGENT", help="An agent that is here, started or in your terminal."),
        click.option("--start", "recipes", metavar="RECIPE", multiple=True, help="A new agent. Repeat it for rivals."),
        click.option("--name", help="The name of a single new agent."),
    )
    for option in reversed(options):
        function = option(function)
    return function


@click.group("task")
def command() -> None:
    """Give the Pano's tasks and checklists to agents."""


@command.command("list")
@click.option("--status", type=click.Choice(get_args(TaskStatus)))
@json_option
@pass_invocation
def list_tasks(invocation: Invocation, status: str | None, as_json: bool) -> None:
    """List the newest tasks of all workspaces."""
    result = invocation.require("task", action="list", payload=without_nones(status=status, limit=MAX_LISTED_TASKS))
    page = unless_json(result, TaskPage, as_json)
    for task in page.tasks:
        say(_line(task))
    if not page.tasks or not page.exhausted:
        say("There are older ones too." if page.tasks else "There is no task.", to_errors=True)


@command.command("show")
@click.argument("task_id", metavar="ID")
@json_option
@pass_invocation
def show(invocation: Invocation, task_id: str, as_json: bool) -> None:
    """Print a task with its replies."""
    result = invocation.require("task", action="get", payload={"id": task_id})
    while after := result.pop("repliesAfter", None):
        page = invocation.require("task", action="get", payload={"id": task_id, "repliesAfter": after})
        result = page | {"replies": [*result["replies"], *page["replies"]]}
    task = unless_json(result, WholeTask, as_json)
    say(_line(task), *(f"review {review.id}: {review.summary}" for review in task.links.reviews))
    if task.body.strip():
        say_text(task.body.strip(), indent="  ")
    for reply in task.replies:
        say(f"{reply.agent or reply.author}:")
        say_text(reply.text.strip(), indent="  ")


@command.command("new")
@click.argument("title")
@click.option("--body", default="", help="What to do, in markdown, or - for standard input.")
@_taker_options
@json_option
@pass_invocation
def new(invocation: Invocation, /, title: str, body: str, as_json: bool, **takers: Any) -> None:
    """Make a task. Without --to or --start it is for whichever agent in your terminal takes it."""
    body = sys.stdin.buffer.read().decode("utf-8-sig", "replace") if body == "-" else body
    if any(takers.values()):
        _give(invocation, as_json, title=title, body=body, **takers)
    else:
        _print_task(invocation.require("task", action="create", payload={"title": title, "body": body}), as_json)


@command.command("give")
@click.argument("task_id", metavar="[ID]", required=False)
@click.option("--item", nargs=2, type=(str, click.IntRange(1)), metavar="DOC NUMBER", help="A checklist item instead.")
@_taker_options
@click.option("-m", "--message", default="", help="What to tell the agent besides the task.")
@json_option
@pass_invocation
def give(
    invocation: Invocation, /, task_id: str | None, item: tuple[str, int] | None, as_json: bool, **fields: Any
) -> None:
    """Give a task or a checklist item to an agent, to a new one, or to up to three new ones."""
    if (task_id is None) == (item is None):
        raise click.UsageError("Give a task's ID, or --item.")
    _give(invocation, as_json, **({"taskId": task_id} if item is None else _item(invocation, *item)), **fields)


@command.command("status")
@click.argument("task_id", metavar="ID")
@click.argument("status", type=click.Choice(get_args(TaskStatus)))
@json_option
@pass_invocation
def set_status(invocation: Invocation, task_id: str, status: str, as_json: bool) -> None:
    """Set a task's status. Completing one lets the items go on that wait for it."""
    _print_task(invocation.require("task", action="updateStatus", payload={"id": task_id, "status": status}), as_json)


@command.command("reply")
@click.argument("task_id", metavar="ID")
@click.argument("text")
@json_option
@pass_invocation
def reply(invocation: Invocation, task_id: str, text: str, as_json: bool) -> None:
    """Reply to a task, which reaches its agents."""
    _print_task(invocation.require("task", action="reply", payload={"id": task_id, "text": text}), as_json)


@command.command("hand-out")
@click.argument("doc_id", metavar="DOC")
@click.argument("recipe")
@click.option("--limit", type=int, default=ITEMS_AT_ONCE, show_default=True, help="How many agents work at once.")
@click.option("--dry-run", is_flag=True, help="Print the plan, and start nothing.")
@json_option
@pass_invocation
def hand_out(invocation: Invocation, doc_id: str, recipe: str, limit: int, dry_run: bool, as_json: bool) -> None:
    """Give each open item of a doc to a new agent. An item with `(after 1, 2)` waits until those have landed."""
    result = invocation.require("checklist-hand-out", id=doc_id, recipe=recipe, limit=limit, dryRun=dry_run)
    say(*unless_json(result, HandOut, as_json).lines)


@command.command("cancel")
@click.argument("doc_id", metavar="DOC")
@json_option
@pass_invocation
def cancel(invocation: Invocation, doc_id: str, as_json: bool) -> None:
    """Withdraw a doc's items that have not started, and stop the agents of the others."""
    result = invocation.require("checklist-cancel", id=doc_id)
    say(unless_json(result, CancelledHandOut, as_json).sentence)


@command.command("compare")
@click.argument("task_id", metavar="ID")
@json_option
@pass_invocation
def compare(invocation: Invocation, task_id: str, as_json: bool) -> None:
    """Show how each agent of a task stands, with its checks."""
    result = invocation.require("task-compare", taskId=task_id)
    comparison = unless_json(result, Comparison, as_json)
    say(_line(comparison.task))
    for rival in comparison.rivals:
        say("", f"{rival.agent} ({rival.recipe})  {rival.note or rival.phase}")
        if rival.file_count:
            say(f"  {counted(rival.file_count, 'changed file')}: pando --fork {rival.fork} diff")
        if review := rival.review:
            say(f"  review {review.review_id}: {review.title}  +{review.added} -{review.removed}")
        for check in rival.checks:
            say(f"  {check.name}: {check.state}. {check.reason}".rstrip(". "))
        if rival.last_words:
            say(f"  it says: {rival.last_words}")


@command.command("take")
@click.argument("task_id", metavar="ID")
@click.argument("agent")
@json_option
@pass_invocation
def take(invocation: Invocation, task_id: str, agent: str, as_json: bool) -> None:
    """Keep this agent's work. The others are stopped, their reviews closed and their forks dropped."""
    result = invocation.require("task-take", taskId=task_id, agent=agent)
    taken = unless_json(result, Taken, as_json)
    for fork in taken.dropped:
        kept = f" Its other files are in {fork.kept}." if fork.kept else ""
        say(f"Dropped {fork.name}. `pando fork new {fork.name} --snapshot {fork.head}` brings it back.{kept}")
    say(f"Took {agent}." + (f" `pando review approve {taken.review_id}` lands its work." if taken.review_id else ""))


def _item(invocation: Invocation, doc_id: str, number: int) -> Json:
    doc = invocation.ask("pano-doc", OpenDoc, id=doc_id)
    items = [block for block in doc.blocks if block.kind == "item"]
    if number > len(items):
        raise Refusal("not-found", f"Doc {doc.id} has {counted(len(items), 'item')}.", "They count from 1.")
    item = items[number - 1]
    return {"item": {"id": doc.id, "version": doc.version, "index": item.index, "key": item.key}}


def _give(invocation: Invocation, as_json: bool, **fields: Any) -> None:
    if bool(fields["agent"]) == bool(fields["recipes"]):
        raise click.UsageError("Give either --to or --start.")
    # `--fork` names the new agent's fork, so this call is not made on it.
    with HostClient(invocation.locations()) as client:
        result = client.require("task-give", without_nones(**fields, fork=invocation.fork))
    _print_task(result, as_json)


def _print_task(result: Json, as_json: bool) -> None:
    say(_line(unless_json(result, Task, as_json)))


def _line(task: Task) -> str:
    whom = ", ".join(task.given_to) or f"@{task.workspace}"
    return f"{task.id:>3}  {task.status:10}  {task.title}  → {whom}  {task.note}".rstrip()
