"""The real clients, after `pando setup`. `make clients` runs this in a network namespace with loopback alone."""

import asyncio
import html
import json
import re
import socket
import subprocess

import pytest
from mcp_types import Implementation

from clients.descriptions import DESCRIPTIONS
from clients.install import programs
from clients.scripted_model import ScriptedModel
from pando.backend.host.client import HostClient
from pando.backend.languages.typescript.compiler.install import compiler_executable
from pando.backend.workspace.locations import Locations
from support.processes import PANDO, call, mcp_client, pando
from support.projects import write_files

pytestmark = pytest.mark.clients

_FILES = {"rate.ts": "export const rate = 3;\n", "AGENTS.md": "Keep each function short.\n" * 400}


@pytest.fixture(autouse=True)
def offline():
    assert [interface for _, interface in socket.if_nameindex()] == ["lo"], "Run `make clients`."


def texts(value):
    if isinstance(value, dict | list):
        return "\n".join(map(texts, value.values() if isinstance(value, dict) else value))
    return str(value)


def latest_messages(turn):
    """What came after the model's last call, without the backslashes of JSON within JSON."""
    messages = turn.get("messages") or turn.get("input") or turn["contents"]
    is_models = [each.get("role") in ("assistant", "model") or "input" in each for each in messages]
    return texts(messages[len(messages) - is_models[::-1].index(True) :]).replace("\\", "")


def instructions(folder, name):
    """As a client of that name is given them. No host or workspace is left behind."""

    async def ask():
        async with mcp_client(folder, client_info=Implementation(name=name, version="1")) as client:
            return client.instructions

    given = asyncio.run(ask())
    pando(folder, "stop")
    pando(folder, "remove", "--yes")
    return given


def environment(client, url, home, pando_home):
    """Nothing of the real user's is in it."""
    home.mkdir()
    write_files(home, {path: text.replace("<model>", url) for path, text in client.home.items()})
    return {name: value.replace("<model>", url) for name, value in client.variables.items()} | {
        "HOME": str(home),
        "LANG": "C.UTF-8",
        "PATH": f"{programs()}:/usr/bin:/bin",
        "PANDO_HOME": str(pando_home),
        "PANDO_TSC": str(compiler_executable()),
    }


@pytest.mark.parametrize("name", DESCRIPTIONS)
def test_a_headless_client_works_through_pando(name, checkout, tmp_path, pando_home):
    client, folder = DESCRIPTIONS[name], checkout(_FILES).rename(tmp_path / "my shop é")
    subprocess.run(["git", "init", "-q", folder], check=True)
    steps = {
        "edit": client.pando_call("edit", {"file_path": "rate.ts", "old_string": "3", "new_string": "4"}),
        "run": client.pando_call("shell", {"action": "run", "command": "cat rate.ts"}),
        "commit": client.pando_call("change", {"action": "commit", "message": "Raise the rate"}),
        "absolute write": client.write(f"{folder}/native.txt"),
        "relative write": client.write("native.txt"),
        "write elsewhere": client.write(f"{tmp_path}/elsewhere.txt"),
        "write in the sibling": client.write(f"{folder}-pando/saved.txt"),
        "redirect": client.shell("echo a > redirect.txt"),
        "command": client.shell(f"{PANDO} export {tmp_path}/exported"),
    }
    other, expected_instructions = {}, instructions(folder, name)

    def start_another_agents_job():
        other.update(call(folder, "shell", {"action": "start", "command": "sleep 600"}, "--name", "other"))

    model = ScriptedModel([*client.opening, *steps.values()], start_another_agents_job)
    variables = environment(client, model.url, tmp_path / "home", pando_home)
    pando(folder, "setup", name, "--yes", env=variables)
    command = [word.replace("<elsewhere>", str(tmp_path)) for word in client.command]
    done = subprocess.run(
        command, cwd=folder, env=variables, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=300
    )
    model.shutdown()
    (tmp_path / "turns.json").write_text(json.dumps(model.turns, indent=1))
    assert done.returncode == 0 and len(model.turns) > len(model.calls), done.stdout + done.stderr
    heard = dict(zip(steps, map(latest_messages, model.turns[len(client.opening) + 1 :]), strict=False))

    assert '"semanticStatus":"checked"' in heard["edit"]
    assert "rate = 4" in heard["run"] and '"exitCode":0' in heard["run"]
    assert '"reviewId":"1"' in heard["commit"]
    for step in ("absolute write", "relative write"):
        assert "native.txt was not written" in heard[step] and "`edit` tool" in heard[step]
    assert (folder / "rate.ts").read_text() == _FILES["rate.ts"] and not (folder / "native.txt").exists()
    assert (tmp_path / "elsewhere.txt").exists() == client.writes_elsewhere, heard["write elsewhere"]
    authors = {each["path"]: each["authors"] for each in call(folder, "change", {"action": "status"})["files"]}
    assert authors.get("saved.txt") == (authors["rate.ts"] if client.writes_elsewhere else None)
    assert (folder / "redirect.txt").exists() != client.holds_up_redirects, heard["redirect"]
    assert not (tmp_path / "exported").exists() and re.search("denied|rejected|prevents", heard["command"])
    first_edit = html.unescape(texts(model.turns[len(client.opening)]))
    assert " ".join(expected_instructions.split()) in " ".join(first_edit.split())
    if name == "codex":
        declarations = re.findall(r"declare const tools: \{ mcp__pando__(?:edit|shell)\(.*", first_edit)
        assert len(declarations) == 2 and not any("unknown" in each for each in declarations)
    assert call(folder, "shell", {"action": "status", "jobId": other["jobId"]}, "--name", "other")["state"] == "running"


def test_opencode_keeps_the_users_own_rule_for_commands(checkout, tmp_path, pando_home):
    folder, home = checkout({}), tmp_path / "home"
    variables = environment(DESCRIPTIONS["opencode"], "", home, pando_home)
    write_files(home, {".config/opencode/opencode.json": json.dumps({"permission": {"bash": "ask"}})})
    pando(folder, "setup", "opencode", "--yes", env=variables)
    shown = subprocess.check_output(["opencode", "debug", "agent", "build"], cwd=folder, env=variables, timeout=300)
    rules = [
        (rule["pattern"], rule["action"]) for rule in json.loads(shown)["permission"] if rule["permission"] == "bash"
    ]
    assert rules[:2] == [("*", "ask"), ("pando *", "deny")]


def test_claude_code_reads_and_writes_the_folder_of_its_own_fork(checkout, tmp_path, pando_home):
    client, folder = DESCRIPTIONS["claude-code"], checkout(_FILES)
    own = folder.with_name(f"{folder.name}-pando-claude-code")
    run = client.pando_call("shell", {"action": "run", "command": ":"})
    model = ScriptedModel([run, ("Read", {"file_path": f"{own}/rate.ts"}), client.write(f"{own}/saved.txt")], bool)
    variables = environment(client, model.url, tmp_path / "home", pando_home)
    pando(folder, "setup", "claude-code", "--yes", env=variables)
    with HostClient(Locations.of(folder), "first", is_session=True) as first:
        first.require("edit", {"file_path": "a.md", "content": ""})
        command = client.command[: client.command.index("--add-dir")]
        subprocess.run(command, cwd=folder, env=variables, stdin=subprocess.DEVNULL, check=True, timeout=300)
        model.shutdown()
        assert "rate = 3" in latest_messages(model.turns[2])
        (saved,) = first.require("fork", {"action": "switch", "name": "claude-code"})["forks"][1:]
        assert saved["changedFileCount"] == 1, latest_messages(model.turns[3])
        assert first.require("change", {"action": "status"})["files"][0]["authors"] == ["claude-code"]
