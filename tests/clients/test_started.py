"""The real clients as started agents, by their built-in recipes. `make clients` runs this with loopback alone."""

import base64
import json
import shlex
import socket
import time

import pytest

from clients.descriptions import DESCRIPTIONS, KEY
from clients.install import programs
from clients.scripted_model import ScriptedModel
from pando.backend.host.launcher import stop_host
from support.processes import eventually
from support.projects import write_files
from support.started import Person, add_settings, processes_naming

pytestmark = pytest.mark.clients

# With its default settings.
_ASKS_ABOUT = {
    "claude-code": ["shell.txt"],
    "codex": ["native.txt", "shell.txt"],
    "gemini": ["native.txt", "shell.txt"],
    "opencode": [],
}


@pytest.fixture
def installed():
    """Found before the home changes."""
    return programs()


@pytest.fixture
def home(installed, tmp_path, monkeypatch):
    """The host's, with nothing of the real user's in it."""
    assert [interface for _, interface in socket.if_nameindex()] == ["lo"], "Run `make clients`."
    path = f"{installed}:/usr/bin:/bin"
    folder = write_files(tmp_path / "home", {".profile": f"export PATH={shlex.quote(path)}\n"})
    for name, value in {"HOME": str(folder), "SHELL": "/bin/sh", "PATH": path}.items():
        monkeypatch.setenv(name, value)
    for name in ("CACHE", "CONFIG", "DATA", "STATE"):
        monkeypatch.delenv(f"XDG_{name}_HOME", raising=False)
    return folder


def sign_in(name, home, url):
    client = DESCRIPTIONS[name]
    variables = client.variables | {"GEMINI_MODEL": "gemini-2.5-pro"}
    with (home / ".profile").open("a") as profile:
        profile.writelines(f"export {key}={value.replace('<model>', url)}\n" for key, value in variables.items())
    write_files(home, {path: text.replace("<model>", url) for path, text in client.home.items()})
    add_settings(**{name: {"variables": ["SCRIPTED_KEY", "npm_config_offline"]}})


def holding(secret, folder):
    return [file for file in folder.rglob("*") if file.is_file() and secret.encode() in file.read_bytes()]


def allowing_all(person, name):
    """Until the agent is at rest."""

    def is_at_rest():
        for request in person.open_requests():
            if request["kind"] == "permission":
                person.answer(request, "yes")
        return person.agent(name)["state"] in ("idle", "failed")

    eventually(is_at_rest, 400)
    person.rested(name)


@pytest.mark.parametrize("name", DESCRIPTIONS)
def test_a_client_starts_edits_wakes_and_resumes(name, checkout, home, installed, tmp_path, pando_home):
    client, folder = DESCRIPTIONS[name], checkout({"tsconfig.json": None, "rate.md": "The rate is 3.\n"})
    calls = [
        client.pando_call("edit", {"file_path": "rate.md", "old_string": "3", "new_string": "4"}),
        client.pando_call("change", {"action": "commit", "message": "Raise the rate"}),
        client.write(f"{folder}-pando-ash/native.txt"),
        (client.asking_shell or client.shell)(f"echo own > shell.txt; echo no > {folder}/rate.md"),
    ]
    model = ScriptedModel(calls, bool)
    sign_in(name, home, model.url)
    with Person(folder) as person:
        person.start("ash", "Raise the zebra rate.", recipe=name)
        try:
            allowing_all(person, "ash")
        finally:
            (tmp_path / "entries.json").write_text(json.dumps(person.entries("ash"), indent=1))
            (tmp_path / "turns.json").write_text(json.dumps(model.turns, indent=1))
        assert "rate is 4" in person.file("ash", "rate.md") and "native" in person.file("ash", "native.txt")
        assert "own" in person.file("ash", "shell.txt") and (folder / "rate.md").read_text() == "The rate is 3.\n"
        assert {entry["author"] for entry in person.ok("history", on="ash")["entries"][:-1]} == {"ash"}
        own = [entry for entry in person.entries("ash", "tool") if entry["text"].startswith("pando ")]
        assert [entry["text"] for entry in own] == ["pando edit", "pando change"] and own[0]["snapshotIds"]
        assert not any("requestId" in entry for entry in own) and person.hears("ash", "Done.")
        asked = [each["text"] + each.get("detail", "") for each in person.ok("list-requests", all=True)["requests"]]
        assert all(any(path in each for each in asked) for path in _ASKS_ABOUT[name])

        person.ok("review-reject", reviewId="1", message="Make it a giraffe.")
        eventually(lambda: "giraffe" in json.dumps(model.turns[-1]), 180)
        person.rested("ash")
        said = len(person.entries("ash", "agent"))

    stop_host(person.locations)
    eventually(lambda: not processes_naming(str(installed.parent)))
    assert not holding(KEY, pando_home)
    with Person(folder) as person:
        entries = person.turn("ash", "And an okapi.")
        assert entries[1]["text"] == "Its session was resumed." and len(person.entries("ash", "agent")) == said + 1
        assert all(word in json.dumps(model.turns[-1]) for word in ("zebra", "giraffe", "okapi"))
    model.shutdown()


# opencode has models that need no sign-in.
@pytest.mark.parametrize("name", ["claude-code", "codex", "gemini"])
def test_a_client_that_is_not_signed_in_says_how(name, checkout, home):
    with Person(checkout({"tsconfig.json": None})) as person:
        person.start("ash", "Go.", recipe=name)
        assert "is not signed in. Run `" in person.rested("ash", "failed")["detail"]


def subscription(name, url, expiry):
    """The files of a made-up sign-in, and its access token."""
    claims = {"exp": expiry, "https://api.openai.com/auth": {"chatgpt_account_id": "a", "chatgpt_plan_type": "plus"}}
    token = f"e30.{base64.urlsafe_b64encode(json.dumps(claims).encode()).decode().rstrip('=')}.decoy"
    if name == "claude-code":
        tokens = {"accessToken": token, "refreshToken": "decoy-refresh", "expiresAt": 1000 * expiry}
        variables = {"ANTHROPIC_BASE_URL": url, "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}
        return token, {
            ".claude/.credentials.json": json.dumps({"claudeAiOauth": tokens | {"scopes": ["user:inference"]}}),
            ".claude/settings.json": json.dumps({"env": variables}),
        }
    tokens = {"id_token": token, "access_token": token, "refresh_token": "decoy-refresh", "account_id": "a"}
    settings = f'chatgpt_base_url = "{url}"\n' + DESCRIPTIONS[name].home[".codex/config.toml"].replace("<model>", url)
    add_settings(codex={"env": {"CODEX_REFRESH_TOKEN_URL_OVERRIDE": f"{url}/oauth/token"}})
    return token, {
        ".codex/auth.json": json.dumps({"tokens": tokens, "last_refresh": "2026-01-01T00:00:00Z"}),
        ".codex/config.toml": settings.replace('env_key = "SCRIPTED_KEY"', "requires_openai_auth = true"),
    }


@pytest.mark.parametrize("name", ["claude-code", "codex"])
def test_a_subscription_works_without_its_refresh_token_and_says_when_it_has_expired(name, checkout, home, pando_home):
    model, now = ScriptedModel([], bool), int(time.time())
    write_files(home, subscription(name, model.url, now - 3600)[1])
    model.token, renewed = subscription(name, model.url, now + 86400)
    with Person(checkout({"tsconfig.json": None})) as person:
        person.start("ash", "Go.", recipe=name)
        assert "is not signed in. Run `" in person.rested("ash", "failed")["detail"]
        write_files(home, renewed)
        person.answer(person.request("agent-failed"), "again")
        person.hears("ash", "Done.")
        assert holding(model.token, pando_home) and not holding("decoy-refresh", pando_home)
        person.ok("agent-stop", name="ash")
    assert not holding(model.token, pando_home) and all((home / path).read_text() == renewed[path] for path in renewed)
    model.shutdown()
