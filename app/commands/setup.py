"""pando setup"""

import contextlib
import json
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import click

from pando.app.invocation import Invocation, pass_invocation
from pando.app.output import report_refusal, say, say_text
from pando.backend.agents.clients.clients import CLIENTS, Client
from pando.backend.agents.clients.files import Change, by_file
from pando.backend.agents.clients.git_exclude import exclusions, is_tracked, lifted_exclusions
from pando.backend.agents.clients.target import Target
from pando.backend.host.client import HostClient
from pando.backend.model.refusal import Refusal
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
@click.option("--remove", is_flag=True, help="Take out the server and the rules.")
@pass_invocation
def command(
    invocation: Invocation, names: tuple[str, ...], yes: bool, dry_run: bool, no_rules: bool, remove: bool
) -> None:
    """Connect your agents' clients to this project. It shows each change, and asks.

    A CLIENT is claude-code, codex, cursor, vscode, gemini or opencode. By default it takes those that are installed.
    """
    if yes and dry_run:
        raise click.UsageError("Give --yes or --dry-run, not both.")
    if remove and no_rules:
        raise click.UsageError("Give --remove or --no-rules, not both.")
    locations = invocation.locations()
    check_capturable(locations.checkout)
    target = Target.of(locations, _sibling(locations))
    clients = [CLIENTS[name] for name in dict.fromkeys(names)]
    dialogue = _Dialogue(target, yes, dry_run)
    if remove:
        _exit_after_each(clients or CLIENTS.values(), dialogue.remove)
    clients = clients or [client for client in CLIENTS.values() if client.is_installed()]
    if not clients:
        server = {"command": target.command[0], "args": [*target.command[1:], "serve", str(target.checkout)]}
        server_text = json.dumps(server | ({"env": target.variables} if target.variables else {}))
        hint = f"Name one of {', '.join(CLIENTS)}. Or give any MCP client this server:\n{server_text}"
        raise Refusal("not-found", "No client that Pando knows is installed.", hint)
    say(f"Connecting {', '.join(client.title for client in clients)} to {target.checkout}.")
    _exit_after_each(clients, partial(dialogue.set_up, with_rules=not no_rules))


def _exit_after_each(clients: Iterable[Client], work: Callable[[Client], None]) -> None:
    """One client's broken file does not hold up the others, but fails the command."""
    has_failed = False
    for client in clients:
        try:
            work(client)
        except Refusal as refusal:
            if refusal.code == "no-terminal":
                raise
            report_refusal(refusal)
            has_failed = True
    sys.exit(has_failed)


def _sibling(locations: Locations) -> Path:
    """Where it is, or will be. Setting up captures nothing."""
    if locations.store.exists():
        with HostClient(locations) as client:
            return Path(client.ask("sibling", SiblingState).path)
    return locations.sibling


@dataclass(frozen=True)
class _Dialogue:
    target: Target
    yes: bool
    dry_run: bool

    def set_up(self, client: Client, *, with_rules: bool) -> None:
        say("", client.title, colour="yellow")
        if not self._add(client.connection(self.target), "The server", f"Add Pando to {client.title}?"):
            return
        if with_rules:
            say("The agent's own tools can go round Pando.", f"These rules {client.effect_of_rules}.")
            self._add(client.permissions(self.target), "The rules", "Add these rules?")
        self._offer_trust(client)
        if not self.dry_run:
            say_text(client.next_step)

    def remove(self, client: Client) -> None:
        checkout = self.target.checkout
        added = by_file([*client.connection(self.target), *client.permissions(self.target)])
        removals = [change.reversed() for change in added if change.reversed().diff()]
        say("", client.title, colour="yellow")
        changes = [*lifted_exclusions(checkout, removals), *reversed(removals)]
        self._offer(changes, "Nothing of Pando's is there.", f"Remove Pando from {client.title}?")
        gone = [each.path for each in removals if each.path.is_relative_to(checkout) and not each.path.exists()]
        folders = {checkout / folder for path in gone for folder in path.relative_to(checkout).parents[:-1]}
        for folder in sorted(folders, reverse=True):
            with contextlib.suppress(OSError):
                folder.rmdir()

    def _offer_trust(self, client: Client) -> None:
        """Trust also turns on the settings that came with the repository, which setup has not shown."""
        if client.trust is None or not (change := client.trust(self.target)).diff():
            return
        folder = client.listing(self.target.checkout)[0].parent
        say(f"{client.title} reads {folder.name} only in a project that you trust.")
        if is_tracked(self.target.checkout, folder):
            say(f"The repository has settings of its own there. Read them, and trust the project in {client.title}.")
        else:
            self._add([change], "Trust", "Trust this project?")

    def _add(self, changes: list[Change], subject: str, question: str) -> bool:
        changes = by_file(changes)
        changes += exclusions(self.target.checkout, changes)
        return self._offer(changes, f"{subject}: already in place.", question)

    def _offer(self, changes: list[Change], if_none: str, question: str) -> bool:
        """False if the person declines."""
        due = [(change, lines) for change in changes if (lines := change.diff())]
        if not due:
            say(if_none)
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
            say(f"{'Wrote' if change.path.exists() else 'Deleted'} {change.path}.")
        return True


def _confirm(question: str) -> bool:
    try:
        return click.confirm(question)
    except click.Abort:
        if sys.stdin.isatty():
            raise
    say("")
    raise Refusal("no-terminal", "There is nobody to ask.", "Give --yes to write the changes, or --dry-run to see all.")
