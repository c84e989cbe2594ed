"""pando fork"""

import click

from pando.app.change_loop import json_option, report
from pando.app.invocation import Invocation, pass_invocation
from pando.app.output import say
from pando.backend.model.replies.base import read_reply
from pando.backend.model.replies.forks import DroppedFork, ForkList
from pando.backend.model.text import counted


@click.group("fork")
def command() -> None:
    """Work with forks: heads that have their own drafts, folder and reviews."""


@command.command("list")
@json_option
@pass_invocation
def list_forks(invocation: Invocation, as_json: bool) -> None:
    """List the forks. @ marks the one that commands here work on."""
    with invocation.client() as client:
        report(client.require("fork", {"action": "list"}), ForkList, _print_forks, as_json)


@command.command("new")
@click.argument("name")
@click.option("--snapshot", metavar="ID", help="Start from this snapshot, not from the head.")
@pass_invocation
def new(invocation: Invocation, name: str, snapshot: str | None) -> None:
    """Make a fork, with a folder beside the project."""
    request = {"action": "new", "name": name} | ({} if snapshot is None else {"snapshotId": snapshot})
    with invocation.client() as client:
        listed = read_reply(ForkList, client.require("fork", request))
    made = next(fork for fork in listed.forks if fork.name == name)
    say(f"Fork {name} starts at snapshot {made.head}, in {made.path}.")


@command.command("drop")
@click.argument("name")
@pass_invocation
def drop(invocation: Invocation, name: str) -> None:
    """Remove a fork and its folder. Its work, drafts included, stays in history."""
    with invocation.client() as client:
        dropped = read_reply(DroppedFork, client.require("fork", {"action": "drop", "name": name}))
    say(f"Dropped fork {name}. `pando fork new {name} --snapshot {dropped.head}` brings it back.")


def _print_forks(listed: ForkList) -> None:
    width = max(len(fork.name) for fork in listed.forks)
    for fork in listed.forks:
        words = [fork.name.ljust(width), f"head {fork.head}", f"{counted(fork.changed_file_count, 'file')} changed"]
        words += [f"behind by {fork.behind}" if fork.behind else "", fork.agent, fork.path]
        say(f"{'@' if fork.name == listed.current else ' '} {'  '.join(filter(None, words))}")
