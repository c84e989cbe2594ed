"""The `pando` command. A command's module is imported only when it runs, so that each starts quickly."""

import importlib
import os
import pkgutil
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from pando.app import commands
from pando.app.invocation import Invocation
from pando.app.output import report_refusal
from pando.backend.model.refusal import Refusal
from pando.backend.model.snapshots import check_fork_name
from pando.backend.model.version import VERSION

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem

_DEFAULT = "open"


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(module.name.replace("_", "-") for module in pkgutil.iter_modules(commands.__path__))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = importlib.import_module(f"{commands.__name__}.{cmd_name.replace('-', '_')}").command
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        names_project = args[0] not in self.list_commands(ctx) and ("/" in args[0] or os.path.isdir(args[0]))
        return super().resolve_command(ctx, [_DEFAULT, *args] if names_project else args)

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list["CompletionItem"]:
        """By name alone, which imports no command. What begins no command may be a project."""
        from click.shell_completion import CompletionItem

        if incomplete.startswith("-"):
            return click.Command.shell_complete(self, ctx, incomplete)
        names = [CompletionItem(name) for name in self.list_commands(ctx) if name.startswith(incomplete)]
        return names or [CompletionItem(incomplete, type="dir")]


@click.group(
    "pando",
    cls=_Commands,
    invoke_without_command=True,
    subcommand_metavar="[PROJECT | COMMAND [ARGS]...]",
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.option("-C", "project", type=click.Path(path_type=Path), metavar="PROJECT", help="The project's folder.")
@click.option("--fork", metavar="NAME", help="Work on this fork, which is made if there is none.")
@click.version_option(VERSION, prog_name="pando")
@click.pass_context
def pando(context: click.Context, project: Path | None, fork: str | None) -> None:
    """A workstation where you and coding agents work on one program. Without a command, it opens the project."""
    context.obj = Invocation(project, None if fork is None else check_fork_name(fork))
    if context.invoked_subcommand is None and (command := pando.get_command(context, _DEFAULT)):
        context.invoke(command)


def main() -> None:
    try:
        pando(prog_name="pando")
    except Refusal as refusal:
        report_refusal(refusal)
        sys.exit(1)
