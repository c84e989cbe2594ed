"""pando build"""

import sys

import click

from pando.app.change_loop import change_loop, json_option, paths_argument, report_build
from pando.app.invocation import Invocation, pass_invocation
from pando.app.output import print_json


@click.command("build")
@paths_argument
@json_option
@pass_invocation
def command(invocation: Invocation, paths: tuple[str, ...], as_json: bool) -> None:
    """Check the changes and what depends on them. Only the errors that they add count."""
    with change_loop(invocation) as loop:
        result = loop.call("build", paths)
    (print_json if as_json else report_build)(result)
    sys.exit(result["status"] == "failed")
