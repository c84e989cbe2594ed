"""pando help"""

import click

from pando.app.change_loop import change_loop
from pando.app.invocation import Invocation, pass_invocation
from pando.app.output import json_option, say_text, unless_json
from pando.backend.model.refusal import Refusal
from pando.backend.model.replies.base import to_wire
from pando.backend.model.replies.jobs import ShellHelp


@click.command("help")
@click.argument("topic", metavar="[COMMAND]", required=False)
@click.option("--name", help="Say what the agent of this name may use.")
@json_option
@pass_invocation
def command(invocation: Invocation, topic: str | None, name: str | None, as_json: bool) -> None:
    """Print the sibling's layout, a job's commands and which of them may be used now; or all about one command."""
    if topic is not None:
        if name is not None or as_json:
            raise click.UsageError("--name and --json do not apply to the help of one command.")
        say_text(_about(topic))
        return
    if name is not None or invocation.has_workspace():
        with change_loop(invocation, name) as loop:
            result = loop.require("shell-help", {})
    else:
        from pando.backend.tools.shell_help import shell_help

        result = to_wire(shell_help(None))
    text = unless_json(result, ShellHelp, as_json).text
    say_text(text if invocation.job() else f"{text}\n`pando --help` lists your own commands.")


def _about(topic: str) -> str:
    root = click.get_current_context().find_root()
    assert isinstance(root.command, click.Group)
    if topic == root.info_name:
        return root.get_help()
    if (found := root.command.get_command(root, topic)) is None:
        raise Refusal("not-found", f"There is no command {topic[:80]!r}.", "`help` lists them.")
    return found.get_help(click.Context(found, root, topic))
