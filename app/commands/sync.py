"""pando sync"""

import sys

import click

from pando.app.change_loop import report_unjudged
from pando.app.invocation import Invocation, pass_invocation
from pando.app.output import print_json, report_refusal, say
from pando.backend.host.client import HostClient
from pando.backend.model.refusal import Json, Refusal
from pando.backend.model.text import counted

_QUESTIONS = {
    "branch-switched": ("yes", "Carry the unapproved work over?"),
    "conflict": ("conflicts", "Bring the conflicts in as marked drafts?"),
}


@click.command("sync")
@click.option("--conflicts", is_flag=True, help="Bring conflicts in as marked drafts.")
@click.option("--yes", is_flag=True, help="Go on after a switch of git branch.")
@click.option("--check", is_flag=True, help="Only say whether the checkout has moved on.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@pass_invocation
def command(invocation: Invocation, conflicts: bool, yes: bool, check: bool, as_json: bool) -> None:
    """Take the checkout's changes in, merged with the unapproved work. It never writes the checkout."""
    if check and (conflicts or yes):
        raise click.UsageError("--check changes nothing, so it takes neither --conflicts nor --yes.")
    with invocation.client() as client:
        if check:
            result = client.require("divergence", {})
        else:
            result = _sync(client, {"conflicts": conflicts, "yes": yes}, asking=sys.stdin.isatty() and not as_json)
    if as_json:
        print_json(result)
    elif check:
        say(result["message"])
    else:
        _report(result)


def _sync(client: HostClient, request: Json, *, asking: bool) -> Json:
    try:
        return client.require("sync", request)
    except Refusal as refusal:
        if not asking or refusal.code not in _QUESTIONS:
            raise
        report_refusal(refusal)
        field, question = _QUESTIONS[refusal.code]
    if not click.confirm(question, err=True):
        sys.exit(1)
    return _sync(client, request | {field: True}, asking=True)


def _report(result: Json) -> None:
    if result["synced"]:
        dependencies = ", with new dependencies" * result["dependenciesChanged"]
        paths = f" {counted(result['changedFileCount'], 'path')}" * bool(result["changedFileCount"])
        say(f"Synced{paths}{dependencies}. The head is {result['snapshotId']}.")
    else:
        say("The checkout has nothing new.")
    _list(result, "warnings", "warningCount", "warning")
    report_unjudged(result)
    _list(result, "conflicts", "conflictCount", "conflict")
    if result.get("conflictCount"):
        say("Resolve the marked drafts in the sibling, then run `pando keep`.")
    for each in result["skipped"]:
        say(f"Left out {each['path']}: {each['reason']}")


def _list(result: Json, field: str, count: str, noun: str) -> None:
    if result.get(count):
        say(f"{counted(result[count], noun)}:")
        for each in result[field]:
            say(f"  {each['path']}:{each['line']}: {each['message']}")
        if more := result[count] - len(result[field]):
            say(f"  and {more} more")
