"""pando stage"""

import os
from collections.abc import Iterable

import click

from pando.app.invocation import Invocation, pass_invocation
from pando.app.output import json_option, print_json, say
from pando.backend.model.replies.base import to_wire
from pando.backend.model.replies.staged import StagedFile, StagedFiles
from pando.backend.model.text import counted


@click.command("stage")
@click.argument("files", nargs=-1, metavar="[FILE]...")
@click.option("--as", "name", metavar="NAME", help="The name that one file gets.")
@click.option("--remove", is_flag=True, help="Take back the staged files of these names.")
@json_option
@pass_invocation
def command(invocation: Invocation, files: tuple[str, ...], name: str | None, remove: bool, as_json: bool) -> None:
    """Hand files to agents, as copies under .pando/stage in the sibling. Without any, list those that are staged."""
    if (name is not None and (remove or len(files) != 1)) or (remove and not files):
        raise click.UsageError("--as goes with one file to stage, and --remove needs a name.")
    if not remove and len({os.path.basename(each) for each in files}) < len(files):
        raise click.UsageError("Two of these have the same name. Stage one of them with --as.")
    requests = [{"remove": each} if remove else {"path": os.path.abspath(each), "name": name} for each in files]
    results = []
    with invocation.client() as client:
        answers: Iterable[StagedFile] = (client.ask("stage", StagedFile, **request) for request in requests)
        if not files:
            answers = client.ask("stage", StagedFiles).files
        for answer in answers:
            results.append(answer)
            if not as_json:
                say(f"Removed {answer.path}." if remove else _line(answer))
    if as_json:
        print_json(to_wire(StagedFiles(results)))
    elif not results:
        say("Nothing is staged.", to_errors=True)


def _line(file: StagedFile) -> str:
    return f"{file.path}  (ID {file.id}, {counted(file.bytes, 'byte')}{', replaced' if file.replaced else ''})"
