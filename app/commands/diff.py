"""pando diff"""

import sys

import click

from pando.app.change_loop import change_loop, paths_argument
from pando.app.invocation import Invocation, pass_invocation
from pando.app.output import json_option, print_json, say
from pando.backend.model.replies.changes import PatchPage


@click.command("diff")
@paths_argument
@click.option("--base", is_flag=True, help="Show the changes of two files, and do not compare them with each other.")
@json_option
@pass_invocation
def command(invocation: Invocation, paths: tuple[str, ...], base: bool, as_json: bool) -> None:
    """Print the changes as a patch. Exactly two files are compared with each other."""
    with change_loop(invocation) as loop:
        pages, last = loop.pages(PatchPage, loop.call("diff", paths, againstBase=base))
    patch = "".join(page.diff for page in pages)
    if as_json:
        print_json(last | {"diff": patch})
    elif sys.stdout.isatty():
        for line in patch.split("\n")[:-1]:
            say(line.removesuffix("\r"))
    else:
        # A patch has to be exact, carriage returns and all.
        click.echo(patch.encode(), nl=False)
