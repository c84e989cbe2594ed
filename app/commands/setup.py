"""pando setup"""

import json
import sys
from dataclasses import dataclass
from pathlib import Path

import click

from pando.app.invocation import Invocation, pass_invocation
from pando.app.output import report_refusal, say
from pando.backend.agents.clients.clients import CLIENTS, Client
from pando.backend.agents.clients.files import Change
from pando.backend.agents.clients.git_exclude import exclusions, is_tracked
from pando.backend.agents.clients.target import Target
from pando.backend.host.client import HostClient
from pando.backend.model.refusal import Refusal
from pando.backend.model.replies.base import read_reply
from pando.backend.model.replies.jobs import SiblingState
from pando.backend.model.text import clip
from pando.backend.workspace.locations import Locations, check_capturable

_COLOURS = {"+": "green", "-": "red", "@": "cyan"}
_SHOWN_CHARACTERS = 2000


@click.command("setup")
@click.argument("names", nargs=-1, type=click.Choice(list(CLIENTS)), metavar="[CLIENT]...")
@click.option("-y", "--yes", is_flag=True, help="Do not ask.")
@click.option("--dry-run", is_flag=True, help="Only show the changes.")
@click.option("--no-rules", is_flag=True, help="Add the server, and offer no rules for the agent's own tools.")
@pass_invocation
def command(invocation: Invocation, names: tuple[str, ...], yes: bool, dry_run: bool, no_rules: bool) -> None:
    """Connect your agents' clients to this project. It shows each change, and asks.

    A CLIENT is claude-code, codex, cursor, vscode or gemini. By default it takes those that are installed.
    """
    if yes and dry_run:
        raise click.UsageError("Give --yes or --dry-run, not both.")
    locations = invocation.locations()
    check_capturable(locations.checkout)
    target = Target.of(locations, _sibling(locations))
    clients = [CLIENTS[name] for name in dict.fromkeys(names)]
    clients = clients or [client for client in CLIENTS.values() if client.is_installed()]
    if not clients:
        server = {"command": target.command[0], "args": [*target.command[1:], "serve", str(target.checkout)]}
        server_text = json.dumps(server | ({"env": target.variables} if target.variables else {}))
        hint = f"Name one of {', '.join(CLIENTS)}. Or give any MCP client this server:\n{server_text}"
        raise Refusal("not-found", "No client that Pando knows is installed.", hint)
    say(f"Connecting {', '.join(client.title for client in clients)} to {target.checkout}.")
    dialogue = _Dialogue(target, yes, dry_run)
    succeeded = [dialogue.set_up(client, with_rules=not no_rules) for client in clients]
    sys.exit(not all(succeeded))


def _sibling(locations: Locations) -> Path:
    """Where it is, or will be. Setting up captures nothing."""
    if locations.store.exists():
        with HostClient(locations) as client:
            return Path(read_reply(SiblingState, client.require("sibling", {})).path)
    return locations.sibling


@dataclass(frozen=True)
class _Dialogue:
    target: Target
    yes: bool
    dry_run: bool

    def set_up(self, client: Client, *, with_rules: bool) -> bool:
        """One client's broken file does not hold up the others."""
        say(f"\n{client.title}", colour="yellow")
        try:
            if not self._offer([client.connection(self.target)], "The server", f"Add Pando to {client.title}?"):
                return True
            if with_rules:
                say(f"The agent's own tools can go round Pando.\nThese rules {client.effect_of_rules}.")
                self._offer(client.permissions(self.target), "The rules", "Add these rules?")
        except Refusal as refusal:
            if refusal.code == "no-terminal":
                raise
            report_refusal(refusal)
            return False
        if not self.dry_run:
            say(client.next_step)
        return True

    def _offer(self, changes: list[Change], subject: str, question: str) -> bool:
        """False if the person declines."""
        changes = [*changes, *exclusions(self.target.checkout, changes)]
        due = [(change, lines) for change in changes if (lines := change.diff())]
        if not due:
            say(f"{subject}: already in place.")
            return True
        for change, lines in due:
            for line in lines:
                say(clip(line, _SHOWN_CHARACTERS), colour=_COLOURS.get(line[0]))
            if is_tracked(self.target.checkout, change.path):
                say("Git tracks this file. What is added fits this machine alone, so leave it out of your commits.")
        if self.dry_run:
            return True
        if not self.yes and not _confirm(question):
            return False
        for change, _ in due:
            change.write()
            say(f"Wrote {change.path}.")
        return True


def _confirm(question: str) -> bool:
    try:
        return click.confirm(question)
    except click.Abort:
        if sys.stdin.isatty():
            raise
    say("")
    raise Refusal("no-terminal", "There is nobody to ask.", "Give --yes to write the changes, or --dry-run to see all.")
