"""pando bisect"""

import sys

import click

from pando.app.invocation import Invocation, pass_invocation
from pando.app.output import json_option, print_json, say, say_text
from pando.backend.model.limits import MAX_JOB_SECONDS
from pando.backend.model.replies.base import read_reply
from pando.backend.model.replies.checks import Bisected


@click.command("bisect")
@click.argument("text", metavar="COMMAND")
@click.option("--good", metavar="ID", help="A snapshot without the failure. The default is the base.")
@click.option("--bad", metavar="ID", help="A snapshot with it. The default is the head.")
@click.option("--timeout", type=click.IntRange(1, MAX_JOB_SECONDS), metavar="SECONDS", help="For each run.")
@json_option
@pass_invocation
def command(
    invocation: Invocation, text: str, good: str | None, bad: str | None, timeout: int | None, as_json: bool
) -> None:
    """Find the edit at which a bash command began to fail. No head moves."""
    if not as_json:
        say("Bisecting. Each run is a job, which the workstation shows.", to_errors=True)
    raw = invocation.require("bisect", command=text, good=good, bad=bad, timeoutSeconds=timeout)
    result = read_reply(Bisected, raw)
    if as_json:
        print_json(raw)
    else:
        _report(result)
    sys.exit(result.culprit is None)


def _report(result: Bisected) -> None:
    if result.output:
        say_text(result.output, indent="│ ")
    if culprit := result.culprit:
        say(culprit.sentence, f"`pando fork revert {culprit.snapshot_id}` takes just that edit back.")
    else:
        say(result.reason)
