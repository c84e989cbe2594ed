"""pando build"""

import sys

import click

from pando.app.change_loop import change_loop, paths_argument, report_build
from pando.app.invocation import Invocation, pass_invocation
from pando.app.output import json_option, print_json
from pando.backend.model.replies.base import read_reply
from pando.backend.model.replies.changes import Built


@click.command("build")
@paths_argument
@json_option
@pass_invocation
def command(invocation: Invocation, paths: tuple[str, ...], as_json: bool) -> None:
    """Check the changes and what depends on them. Only the errors that they add count."""
    with change_loop(invocation) as loop:
        result = loop.call("build", paths)
    built = read_reply(Built, result)
    if as_json:
        print_json(result)
    else:
        report_build(built)
    sys.exit(built.status == "failed")
