"""pando sync"""

import sys
from collections.abc import Sequence

import click

from pando.app.change_loop import report_unjudged
from pando.app.invocation import Invocation, pass_invocation
from pando.app.output import json_option, report_refusal, say, unless_json
from pando.backend.host.client import HostClient
from pando.backend.model.refusal import Json, Refusal
from pando.backend.model.replies.checkout import Divergence, Synced
from pando.backend.model.replies.receipts import ReportedPlace
from pando.backend.model.text import counted

_QUESTIONS = {
    "branch-switched": (
        ("yes", "Carry the unapproved work over?"),
        ("park", "Park it as a fork, and sync without it?"),
    ),
    "conflict": (("conflicts", "Bring the conflicts in as marked drafts?"),),
}


@click.command("sync")
@click.option("--conflicts", is_flag=True, help="Bring conflicts in as marked drafts.")
@click.option("--yes", is_flag=True, help="Go on after a switch of git branch.")
@click.option("--park", is_flag=True, help="After a switch of git branch, leave the unapproved work in a new fork.")
@click.option("--check", is_flag=True, help="Only say whether the checkout has moved on.")
@json_option
@pass_invocation
def command(invocation: Invocation, conflicts: bool, yes: bool, park: bool, check: bool, as_json: bool) -> None:
    """Take the checkout's changes in, merged with the unapproved work. It never writes the checkout."""
    if check and (conflicts or yes or park):
        raise click.UsageError("--check changes nothing, so it takes none of --conflicts, --yes and --park.")
    if yes and park:
        raise click.UsageError("--yes carries the unapproved work over, and --park leaves it. Give one of them.")
    if check:
        say(unless_json(invocation.require("divergence"), Divergence, as_json).message)
        return
    with invocation.client() as client:
        request = {"conflicts": conflicts, "yes": yes, "park": park}
        result = _sync(client, request, asking=sys.stdin.isatty() and not as_json)
    _report(unless_json(result, Synced, as_json))


def _sync(client: HostClient, request: Json, *, asking: bool) -> Json:
    try:
        return client.require("sync", request)
    except Refusal as refusal:
        if not asking or refusal.code not in _QUESTIONS:
            raise
        report_refusal(refusal)
        questions = _QUESTIONS[refusal.code]
    for field, question in questions:
        if click.confirm(question, err=True):
            return _sync(client, request | {field: True}, asking=True)
    sys.exit(1)


def _report(result: Synced) -> None:
    if result.synced:
        dependencies = ", with new dependencies" if result.dependencies_changed else ""
        paths = f" {counted(result.changed_file_count, 'path')}" if result.changed_file_count else ""
        say(f"Synced{paths}{dependencies}. The head is {result.snapshot_id}.")
    else:
        say("The checkout has nothing new.")
    if result.parked_fork:
        say(f"The unapproved work is parked as fork {result.parked_fork}.")
    _list(result.warnings, result.warning_count, "warning")
    report_unjudged(result)
    if result.conflict_count:
        _list(result.conflicts or [], result.conflict_count, "conflict")
        say("Resolve the marked drafts in the sibling, then run `pando keep`.")
    for file in result.skipped:
        say(f"Left out {file.path}: {file.reason}")


def _list(places: Sequence[ReportedPlace], count: int, noun: str) -> None:
    if count:
        say(f"{counted(count, noun)}:")
    for place in places:
        say(f"  {place.path}:{place.line}: {place.message}")
    if more := count - len(places):
        say(f"  and {more} more")
