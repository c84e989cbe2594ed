"""pando agent"""

import sys
import time
from collections.abc import Iterator

import click

from pando.app.invocation import Invocation, pass_invocation
from pando.app.output import json_option, print_json, say, say_text, unless_json
from pando.backend.host.client import HostClient
from pando.backend.model.refusal import Refusal
from pando.backend.model.replies.base import to_wire
from pando.backend.model.replies.started import (
    ConversationEntry,
    ConversationHits,
    ConversationPage,
    RecipeList,
    StartedAgent,
    StartedAgentList,
)

_POLL_SECONDS = 0.1
# Some clients find only at their first prompt that they are not signed in.
_FIRST_WORD_SECONDS = 3
_SPEAKERS = {"person": "you", "news": "pando", "note": "·", "failure": "failed"}
_MARKS = {"pending": "[ ]", "in_progress": "[>]", "completed": "[x]"}

wait_option = click.option("--wait", is_flag=True, help="Print the turn as it goes, until it ends or needs you.")


@click.group("agent")
def command() -> None:
    """Start agents on forks of their own, write to them, and read what they say."""


@command.command("start")
@click.argument("recipe")
@click.argument("prompt")
@click.option("--name", help="The agent's name. By default it is the recipe's, with a letter.")
@click.option("--fork", metavar="NAME", help="Work on this fork. By default it gets a new one.")
@wait_option
@json_option
@pass_invocation
def start(
    invocation: Invocation, recipe: str, prompt: str, name: str | None, fork: str | None, wait: bool, as_json: bool
) -> None:
    """Start an agent with a prompt, or with - for standard input. `pando agent recipes` lists the recipes."""
    prompt, fork = _text(prompt), invocation.fork if fork is None else fork
    with HostClient(invocation.locations()) as client:
        agent = client.ask("agent-start", StartedAgent, recipe=recipe, prompt=prompt, name=name, fork=fork)
        if not as_json:
            say(f"Starting {agent.name} on fork {agent.fork}. `pando agent log {agent.name}` shows what it says.")
        _see_it_begin(client, agent, wait=wait, as_json=as_json)


@command.command("say")
@click.argument("name")
@click.argument("text")
@click.option("--job", "jobs", multiple=True, metavar="ID", help="Attach a job, with its output.")
@click.option("--node", "nodes", multiple=True, metavar="ID", help="Attach a node, a symbol or a document.")
@wait_option
@json_option
@pass_invocation
def say_to(
    invocation: Invocation,
    name: str,
    text: str,
    jobs: tuple[str, ...],
    nodes: tuple[str, ...],
    wait: bool,
    as_json: bool,
) -> None:
    """Give an agent its next prompt. One that is stopped is resumed."""
    attachments = [*({"jobId": job} for job in jobs), *({"id": node} for node in nodes)]
    with invocation.client() as client:
        agent = client.ask("agent-say", StartedAgent, name=name, text=_text(text), attachments=attachments)
        _see_it_begin(client, agent, wait=wait, as_json=as_json)


@command.command("log")
@click.argument("name")
@click.option("-n", "count", type=click.IntRange(1), metavar="COUNT", help="Only the last so many entries.")
@click.option("--details", is_flag=True, help="With its thoughts, and the diffs and output of its tools.")
@wait_option
@json_option
@pass_invocation
def log(invocation: Invocation, name: str, count: int | None, details: bool, wait: bool, as_json: bool) -> None:
    """Print an agent's conversation."""
    with invocation.client() as client:
        first = max(_page(client, name, limit=1).total - count + 1, 1) if count else 1
        entries = _turn(client, name, first) if wait else _entries(client, name, first)
        if as_json:
            found = list(entries)
            print_json(to_wire(ConversationPage(name, found, found[-1].number if found else 0)))
            return
        for entry in entries:
            _print(name, entry, details=details)


@command.command("list")
@json_option
@pass_invocation
def list_agents(invocation: Invocation, as_json: bool) -> None:
    """List the agents that were started here."""
    result = invocation.require("agent-list")
    agents = unless_json(result, StartedAgentList, as_json).agents
    if not agents:
        say("No agent was started here. `pando agent start RECIPE PROMPT` starts one.", to_errors=True)
    names, forks = (max((len(getattr(agent, field)) for agent in agents), default=0) for field in ("name", "fork"))
    for agent in agents:
        say(f"{agent.name:{names}}  {agent.state:8}  fork {agent.fork:{forks}}  {agent.detail or agent.task}")


@command.command("recipes")
@json_option
@pass_invocation
def recipes(invocation: Invocation, as_json: bool) -> None:
    """List the kinds of agent, and how to install those that are missing."""
    result = invocation.require("agent-recipes")
    found = unless_json(result, RecipeList, as_json).recipes
    width = max(len(recipe.name) for recipe in found)
    for recipe in found:
        say(f"{recipe.name:{width}}  {'installed' if recipe.installed else f'not installed. {recipe.hint}'}")


@command.command("search")
@click.argument("text")
@click.option("--name", help="Only in this agent's conversation.")
@json_option
@pass_invocation
def search(invocation: Invocation, text: str, name: str | None, as_json: bool) -> None:
    """Find a text in the conversations, newest first."""
    result = invocation.require("agent-search", text=text, name=name)
    found = unless_json(result, ConversationHits, as_json)
    for hit in found.hits:
        say(f"{hit.agent} {hit.number} {hit.kind}: {hit.preview}")
    if found.has_more or not found.hits:
        say("There are older matches too." if found.hits else "Nothing matches.", to_errors=True)


@command.command("interrupt")
@click.argument("name")
@pass_invocation
def interrupt(invocation: Invocation, name: str) -> None:
    """End an agent's turn. It stays ready for your next message."""
    invocation.require("agent-interrupt", name=name)
    say(f"Interrupting {name}.")


@command.command("stop")
@click.argument("name")
@pass_invocation
def stop(invocation: Invocation, name: str) -> None:
    """End an agent's process. Its work stays on its fork, and `say` resumes it."""
    agent = invocation.ask("agent-stop", StartedAgent, name=name)
    say(f"Stopped {name}. Its work is on fork {agent.fork}.")


def _text(given: str) -> str:
    return sys.stdin.buffer.read().decode("utf-8-sig", "replace") if given == "-" else given


def _see_it_begin(client: HostClient, agent: StartedAgent, *, wait: bool, as_json: bool) -> None:
    """A start that fails is this command's failure."""
    client.starts_host = False
    name, is_starting = agent.name, agent.state == "starting"
    if wait:
        last = _page(client, name).entries
        first = max((entry.number for entry in last if entry.kind == "person"), default=0) + 1
        for entry in _turn(client, name, first):
            if not as_json and entry.kind != "failure":
                _print(name, entry, details=False)
    deadline = None
    while (agent := _agent(client, name)).state == "starting" or (is_starting and agent.state == "working"):
        if agent.state == "working":
            deadline = deadline or time.monotonic() + _FIRST_WORD_SECONDS
            has_spoken = _page(client, name, limit=1).entries[0].kind in ("agent", "thought", "plan", "tool")
            if has_spoken or time.monotonic() > deadline:
                break
        time.sleep(_POLL_SECONDS)
    if agent.state == "failed" and (wait or not _has_answered(client, name)):
        hint = f"`pando agent log {name}` has what it printed, and `pando agent say {name} TEXT` tries again."
        raise Refusal("agent-failed", f"{name} has failed. {agent.detail}", hint)
    if as_json:
        print_json(to_wire(agent))
    elif agent.state == "waiting":
        say(agent.detail, "`pando requests` lists what waits for you.")


def _has_answered(client: HostClient, name: str) -> bool:
    kinds = [entry.kind for entry in _page(client, name).entries if entry.kind not in ("note", "news", "failure")]
    return kinds[-1:] != ["person"]


def _agent(client: HostClient, name: str) -> StartedAgent:
    agents = client.ask("agent-list", StartedAgentList).agents
    return next(agent for agent in agents if agent.name == name)


def _page(client: HostClient, name: str, **fields: int) -> ConversationPage:
    return client.ask("agent-conversation", ConversationPage, name=name, **fields)


def _entries(client: HostClient, name: str, first: int) -> Iterator[ConversationEntry]:
    while entries := _page(client, name, first=first).entries:
        yield from entries
        first = entries[-1].number + 1


def _turn(client: HostClient, name: str, first: int) -> Iterator[ConversationEntry]:
    """Each entry once it is complete, until the agent rests or waits."""
    client.starts_host = False
    while _agent(client, name).state in ("starting", "working"):
        page = _page(client, name, first=first)
        for entry in page.entries:
            if entry.number == page.total or entry.status in ("pending", "running"):
                break
            yield entry
            first = entry.number + 1
        time.sleep(_POLL_SECONDS)
    yield from _entries(client, name, first)


def _print(name: str, entry: ConversationEntry, *, details: bool) -> None:
    """Every line of anybody's text is indented, so that none can pass for a heading."""
    if entry.kind == "thought" and not details:
        return
    links = [*(f"snapshot {each}" for each in entry.snapshot_ids), *(f"job {each}" for each in entry.job_ids)]
    if entry.kind == "tool":
        say(f"· {entry.text} ({', '.join([entry.status or '', *links])})")
    elif entry.kind == "note":
        say(f"· {entry.text}")
    else:
        say(f"{_SPEAKERS.get(entry.kind, name)}{f' ({entry.kind})' if entry.kind in ('plan', 'thought') else ''}:")
        lines = [f"{_MARKS[step.status]} {step.text}" for step in entry.plan] or [entry.text.rstrip("\n")]
        say_text("\n".join([*lines, *(f"attached: {label}" for label in entry.attachments)]), indent="  ")
    if entry.detail and (details or entry.kind == "failure"):
        say_text(entry.detail.rstrip("\n"), indent="  | ")
