"""Scripted agents under a real host. `pando.app.demo.scripted_agent` describes the scripts."""

import os
from pathlib import Path

import tomlkit

from pando.app.demo.scripted_agent import recipe
from pando.backend.host.client import HostClient
from pando.backend.jobs.sandbox import why_bubblewrap_fails
from pando.backend.workspace.locations import Locations
from pando.backend.workspace.settings import user_settings_file
from support.processes import eventually

# It repeats its prompt.
ECHO = {"steps": [{"say": "Heard: $0"}]}
AT_REST = ("idle", "asleep", "waiting", "stopped", "failed")


def add_settings(**agents):
    """Keys of `[agents]`."""
    file = user_settings_file()
    settings = tomlkit.parse(file.read_text() if file.exists() else "").unwrap()
    settings["agents"] = settings.get("agents", {}) | agents
    file.write_text(tomlkit.dumps(settings))


def add_recipe(name, *rules, settings=None, **script):
    """A prompt that no rule matches is repeated."""
    add_settings(**{name: recipe({"rules": [*rules, ECHO], **script}) | (settings or {})})


def rule(when, *steps):
    return {"when": when, "steps": list(steps)}


def run_unconfined_if_need_be():
    if why_bubblewrap_fails():
        user_settings_file().write_text("[jobs]\nconfine = false\n")


def processes_naming(text):
    """The IDs of those whose command line has this text."""
    found = []
    for name in filter(str.isdigit, os.listdir("/proc")):
        try:
            if os.fsencode(text) in Path(f"/proc/{name}/cmdline").read_bytes():
                found.append(int(name))
        except OSError:
            continue
    return found


class Person(HostClient):
    """The person's front end. `events` are all that it has heard."""

    def __init__(self, folder):
        self.folder, self.events = folder, []
        super().__init__(Locations.of(folder), on_event=self.events.append)

    def ok(self, tool, /, on=None, **arguments):
        return self.require(tool, arguments, fork=on)

    def refused(self, tool, /, **arguments):
        return self.call(tool, arguments)["refusal"]

    def start(self, name, prompt, recipe="scripted", **fields):
        return self.ok("agent-start", recipe=recipe, prompt=prompt, name=name, **fields)

    def agent(self, name):
        return next(agent for agent in self.ok("agent-list")["agents"] if agent["name"] == name)

    def rested(self, name, state="idle"):
        """Wait until it is in this state. A request or an answer is seen a moment before the state that it leads to."""
        try:
            return eventually(lambda: (agent := self.agent(name))["state"] == state and agent, 180)
        except AssertionError:
            raise AssertionError(self.agent(name), self.entries(name)) from None

    def turn(self, name, text, state="idle", **fields):
        """What is added to the conversation by this message."""
        first = self.ok("agent-conversation", name=name, limit=1)["total"] + 1
        self.ok("agent-say", name=name, text=text, **fields)
        self.rested(name, state)
        return self.ok("agent-conversation", name=name, first=first)["entries"]

    def entries(self, name, kind=None):
        entries = self.ok("agent-conversation", name=name)["entries"]
        return [entry for entry in entries if kind in (None, entry["kind"])]

    def hears(self, name, text):
        """Wait until the agent has said this, and give the whole entry's text."""
        said = eventually(lambda: [each for each in self.entries(name, "agent") if text in each["text"]], 180)
        return said[-1]["text"]

    def request(self, kind):
        """Wait for the one open request of this kind."""
        (found,) = eventually(lambda: [each for each in self.open_requests() if each["kind"] == kind], 180)
        return found

    def open_requests(self):
        return self.ok("list-requests")["requests"]

    def answer(self, request, answer):
        return self.ok("answer-request", requestId=request["requestId"], answer=answer)

    def file(self, fork, path):
        """As the fork's head has it."""
        return self.ok("view", on=fork, file_path=path)["text"]
