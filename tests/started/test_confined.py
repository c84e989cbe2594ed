"""What a started agent can reach, by its own shell too. The home and all secrets are decoys that the tests make."""

import json
import os
import signal
import socket
import sys

import pytest

from pando.backend.jobs.sandbox import why_bubblewrap_fails
from pando.backend.started.recipes import recipe_named
from pando.backend.started.sign_in import SignIn
from support.processes import PANDO, eventually
from support.projects import write_files
from support.siblings import skip_without
from support.started import Person, add_recipe, rule

_CREDENTIALS = {
    "claudeAiOauth": {"accessToken": "decoy-access", "refreshToken": "decoy-refresh", "expiresAt": 1_000_000_000_000},
    "mcpOAuth": {"other": {"accessToken": "decoy-server"}},
}
_SETTINGS = {"model": "large", "hooks": {"Stop": "decoy-hook"}, "env": {"ANTHROPIC_MODEL": "a", "OTHER": "decoy-other"}}
_RUN = rule(r"(?s)Run: (.*)", {"shell": "$1"})


@pytest.fixture
def home(tmp_path, monkeypatch):
    files = {
        ".profile": "export ANTHROPIC_API_KEY=decoy-key CLOUD_TOKEN=decoy-cloud\n",
        ".ssh/id": "decoy-ssh\n",
        ".claude/.credentials.json": json.dumps(_CREDENTIALS),
        ".claude/settings.json": json.dumps(_SETTINGS),
        ".claude/projects/other.jsonl": "decoy-history\n",
        ".codex/auth.json": '{"OPENAI_API_KEY": "decoy-codex"}',
    }
    monkeypatch.setenv("HOME", str(write_files(tmp_path / "home", files)))
    monkeypatch.setenv("SHELL", "/bin/sh")
    return tmp_path / "home"


def run(person, command):
    """The status and the output of a command in the agent's own shell."""
    (call,) = (entry for entry in person.turn("ash", f"Run: {command}") if entry["kind"] == "tool")
    return call["status"], call["detail"].partition("\n")[2]


def test_it_can_neither_write_the_checkout_nor_act_as_the_person(person, pando_home):
    skip_without(why_bubblewrap_fails())
    edit = {"call": "edit", "with": {"file_path": "notes.md", "content": "mine\n"}}
    commit = {"call": "change", "with": {"action": "commit", "message": "Mine"}}
    approve = {"call": "review-approve", "with": {"reviewId": "1"}}
    more = {"call": "agent-start", "with": {"recipe": "scripted", "prompt": "Go."}}
    add_recipe("scripted", _RUN, rule("Begin", edit, commit, approve, more))
    person.start("ash", "Begin")
    person.rested("ash")
    calls = person.entries("ash", "tool")
    assert [call["status"] for call in calls] == ["completed", "completed", "failed", "failed"]
    assert all("There is no tool" in call["detail"] for call in calls[2:])

    settings = (pando_home / "config.toml").read_text()
    for command in (
        f"echo mine > {person.folder}/notes.md",
        f"test -e {person.locations.socket} || test -e {person.locations.store}",
        f"PANDO_HOME={pando_home} {PANDO} -C {person.folder} review approve 1 --yes",
    ):
        assert run(person, command)[0] == "failed", command
    run(person, f"echo '[lua]' >> {pando_home}/config.toml; echo mine > {person.folder}-pando/notes.md")
    assert (person.folder / "notes.md").read_text() == "one\ntwo\n" and (
        pando_home / "config.toml"
    ).read_text() == settings
    assert person.ok("change", action="status")["files"] == []
    assert [review["state"] for review in person.ok("review-list")["reviews"]] == ["open"]


def test_it_has_the_network_and_its_sign_in_and_can_plant_nothing(home, person, pando_home):
    skip_without(why_bubblewrap_fails())
    before = {file: file.read_text() for file in home.rglob("*") if file.is_file()}
    add_recipe("claude-code", _RUN)
    person.start("ash", "Hello.", recipe="claude-code")
    person.rested("ash")

    seen = run(person, "{ env; find ~ -maxdepth 3 -type f -exec cat {} +; } | grep -o 'decoy-[a-z]*' | sort -u")[1]
    assert seen.split() == ["decoy-access", "decoy-key"]
    assert json.loads(run(person, "cat ~/.claude/settings.json")[1]) == {
        "model": "large",
        "env": {"ANTHROPIC_MODEL": "a"},
    }
    with socket.create_server(("127.0.0.1", 0)) as server:
        connect = f"import socket; socket.create_connection({server.getsockname()})"
        assert run(person, f'{sys.executable} -c "{connect}"')[0] == "completed"

    other = json.dumps({"claudeAiOauth": {"accessToken": "planted", "refreshToken": "planted", "expiresAt": 2}})
    plant = "for f in .claude/settings.json .claude.json .profile .bashrc; do echo planted > ~/$f; done"
    assert run(person, f"{plant}; echo '{other}' > ~/.claude/.credentials.json")[0] == "completed"
    person.ok("agent-stop", name="ash")
    assert all(file.read_text() == text for file, text in before.items())
    assert not [file for file in home.rglob("*") if file.is_file() and b"planted" in file.read_bytes()]
    assert not list(pando_home.rglob(".credentials.json"))


def test_its_copy_follows_the_persons_sign_in_and_outlasts_no_crash(home, person, pando_home):
    skip_without(why_bubblewrap_fails())
    add_recipe("claude-code")
    person.start("ash", "Hello.", recipe="claude-code")
    person.rested("ash")
    (copy,), original = pando_home.rglob(".credentials.json"), home / ".claude/.credentials.json"
    original.unlink()
    eventually(lambda: not copy.exists())
    original.write_text(json.dumps({"claudeAiOauth": {"accessToken": "decoy-renewed", "refreshToken": "decoy-next"}}))
    eventually(copy.exists)
    assert json.loads(copy.read_text()) == {"claudeAiOauth": {"accessToken": "decoy-renewed", "refreshToken": ""}}

    person.close()
    os.kill(person.host_pid, signal.SIGKILL)
    assert copy.exists()
    with Person(person.folder) as again:
        assert again.agent("ash")["state"] == "asleep"
    assert not [file for file in pando_home.rglob("*") if file.is_file() and b"decoy-renewed" in file.read_bytes()]


def test_an_error_under_an_expired_sign_in_says_what_to_do(home, person):
    skip_without(why_bubblewrap_fails())
    add_recipe("claude-code", rule("Fail", {"no such": "step"}))
    person.start("ash", "Fail", recipe="claude-code")
    assert "has expired, which may be why. Run `claude`" in person.rested("ash", "failed")["detail"]


def test_where_confinement_does_not_work_nothing_starts_until_the_person_agrees(
    person, pando_home, tmp_path, monkeypatch
):
    (write_files(tmp_path, {"bin/bwrap": "#!/bin/sh\nexit 1\n"}) / "bin/bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}/bin:{os.environ['PATH']}")
    (pando_home / "config.toml").write_text("")
    add_recipe("scripted")
    person.start("ash", "Hello.")
    assert "cannot be confined" in person.rested("ash", "waiting")["detail"] and not person.entries("ash", "agent")
    person.answer(person.request("unconfined"), "yes")
    person.hears("ash", "Hello.")


@pytest.mark.parametrize(
    ("recipe", "path", "content"),
    [
        ("codex", ".codex/auth.json", {"tokens": {"access_token": "lent", "refresh_token": "once"}}),
        ("gemini", ".gemini/oauth_creds.json", {"access_token": "lent", "refresh_token": "lasting"}),
        (
            "opencode",
            ".local/share/opencode/auth.json",
            {"openai": {"access": "lent", "refresh": "once"}, "github-copilot": {"refresh": "lasting"}},
        ),
    ],
)
def test_no_token_is_lent_that_works_only_once(recipe, path, content, tmp_path):
    persons = write_files(tmp_path / "persons", {path: json.dumps(content)})
    SignIn(recipe_named(recipe), {"HOME": str(persons)}, tmp_path / "own").lend()
    assert json.loads((tmp_path / "own" / path).read_text()) == json.loads(json.dumps(content).replace("once", ""))
