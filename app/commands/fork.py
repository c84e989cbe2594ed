"""pando fork"""

from collections.abc import Callable

import click

from pando.app.change_loop import report_unjudged, report_warnings
from pando.app.invocation import Invocation, pass_invocation
from pando.app.output import json_option, say, say_text, unless_json
from pando.backend.model.refusal import Json
from pando.backend.model.replies.checkout import Merged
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
    listed = unless_json(invocation.require("fork", action="list"), ForkList, as_json)
    width = max(len(fork.name) for fork in listed.forks)
    for fork in listed.forks:
        words = [fork.name.ljust(width), f"head {fork.head}", f"{counted(fork.changed_file_count, 'file')} changed"]
        words += [f"behind by {fork.behind}" if fork.behind else "", fork.agent, fork.path]
        say(f"{'@' if fork.name == listed.current else ' '} {'  '.join(filter(None, words))}")
        if fork.behind_reason:
            say(f"  {' ' * width}  {fork.behind_reason}")


@command.command("new")
@click.argument("name")
@click.option("--snapshot", metavar="ID", help="Start from this snapshot, not from the head.")
@pass_invocation
def new(invocation: Invocation, name: str, snapshot: str | None) -> None:
    """Make a fork, with a folder beside the project."""
    listed = invocation.ask("fork", ForkList, action="new", name=name, snapshotId=snapshot)
    made = next(fork for fork in listed.forks if fork.name == name)
    say(f"Fork {name} starts at snapshot {made.head}, in {made.path}.")


@command.command("drop")
@click.argument("name")
@pass_invocation
def drop(invocation: Invocation, name: str) -> None:
    """Remove a fork and its folder. Its work, drafts included, stays in history, and its git work is kept."""
    dropped = invocation.ask("fork", DroppedFork, action="drop", name=name)
    say(f"Dropped fork {name}. `pando fork new {name} --snapshot {dropped.head}` brings it back.")
    if dropped.kept:
        say(f"Until then, its git work, ignored files and patches are in {dropped.kept}.")


def _merge_options(function: Callable[..., None]) -> Callable[..., None]:
    options: list[Callable[..., Callable[..., None]]] = [
        click.option("--conflicts", is_flag=True, help="Bring conflicts in as marked drafts."),
        click.option("--dry-run", is_flag=True, help="Print the diff, and change nothing."),
        click.option("--no-check", is_flag=True, help="Do not ask the compiler."),
        json_option,
        pass_invocation,
    ]
    for option in reversed(options):
        function = option(function)
    return function


@command.command("merge")
@click.argument("name")
@_merge_options
def merge(invocation: Invocation, name: str, **options: bool) -> None:
    """Merge another fork's head into this one."""
    _merge(invocation, {"action": "merge", "name": name}, **options)


@command.command("pick")
@click.argument("snapshot", metavar="ID")
@_merge_options
def pick(invocation: Invocation, snapshot: str, **options: bool) -> None:
    """Repeat here what one snapshot changed."""
    _merge(invocation, {"action": "pick", "snapshotId": snapshot}, **options)


@command.command("revert")
@click.argument("snapshot", metavar="ID")
@_merge_options
def revert(invocation: Invocation, snapshot: str, **options: bool) -> None:
    """Take back what one snapshot changed, and keep what came after it."""
    _merge(invocation, {"action": "revert", "snapshotId": snapshot}, **options)


@command.command("catch-up")
@_merge_options
def catch_up(invocation: Invocation, **options: bool) -> None:
    """Take in the syncs and approvals that this fork is behind by."""
    _merge(invocation, {"action": "catch-up"}, **options)


def _merge(
    invocation: Invocation, request: Json, conflicts: bool, dry_run: bool, no_check: bool, as_json: bool
) -> None:
    result = invocation.require("fork", **request, conflicts=conflicts, dryRun=dry_run, compilerCheck=not no_check)
    merged = unless_json(result, Merged, as_json)
    paths = counted(merged.changed_file_count, "path")
    if merged.status == "previewed":
        say_text(
            f"{merged.diff or ''}It would change {paths}.{' The diff is cut short.' if merged.diff_truncated else ''}"
        )
    elif merged.snapshot_id == merged.previous_snapshot_id:
        say("There is nothing to change.")
    else:
        say(f"Changed {paths}. The head is {merged.snapshot_id}.")
    report_warnings(merged)
    report_unjudged(merged)
    for conflict in merged.conflicts:
        say(f"conflict: {conflict.path}:{conflict.line}: {conflict.message}")
    if more := merged.conflict_count - len(merged.conflicts):
        say(f"conflict: {more} more")
    if merged.conflicts and merged.status == "applied":
        say("Resolve the marked drafts in the fork's folder, then run `pando keep`.")
