"""The real clients, after `pando setup`. `make clients` runs this in a network namespace with loopback alone."""

import json
import os
import socket
import subprocess
from pathlib import Path

import platformdirs
import pytest

from clients.descriptions import DESCRIPTIONS
from clients.install import PACKAGES, programs
from clients.scripted_model import ScriptedModel
from pando.backend.agents.clients.hook import USE_EDIT
from pando.backend.model.prompts import HOW_TO_WORK
from support.processes import PANDO, call, pando
from support.projects import write_files

pytestmark = pytest.mark.clients


def texts(value):
    if isinstance(value, dict | list):
        return "\n".join(map(texts, value.values() if isinstance(value, dict) else value))
    return str(value)


def last_message(turn):
    messages = turn.get("messages") or turn.get("input") or turn["contents"]
    return texts([each for each in messages if each.get("role") not in ("system", "developer")][-1])


@pytest.mark.parametrize("name", DESCRIPTIONS)
def test_a_headless_client_works_through_pando(name, checkout, tmp_path, pando_home):
    assert [interface for _, interface in socket.if_nameindex()] == ["lo"], "Run `make clients`."
    client = DESCRIPTIONS[name]
    folder = checkout({"rate.ts": "export const rate = 3;\n"})
    subprocess.run(["git", "init", "-q", folder], check=True)
    steps = {
        "edit": client.pando_call("edit", {"file_path": "rate.ts", "old_string": "3", "new_string": "4"}),
        "run": client.pando_call("shell", {"action": "run", "command": "cat rate.ts"}),
        "commit": client.pando_call("change", {"action": "commit", "message": "Raise the rate"}),
        "absolute": client.write(f"{folder}/native.txt"),
        "relative": client.write("native.txt"),
        "command": client.shell(f"{PANDO} allow network on"),
    }
    model = ScriptedModel([*client.opening, *steps.values()])
    home = write_files(tmp_path / "home", {path: text.replace("URL", model.url) for path, text in client.home.items()})
    home.mkdir(exist_ok=True)
    variables = {key: value.replace("URL", model.url) for key, value in client.variables.items()}
    variables |= {"HOME": str(home), "PATH": f"{programs()}:/usr/bin:/bin", "PANDO_HOME": str(pando_home)}
    variables |= {"XDG_CACHE_HOME": str(tmp_path / "cache"), "LANG": "C.UTF-8"}
    (tmp_path / "cache").mkdir()
    (tmp_path / "cache/pando").symlink_to(platformdirs.user_cache_path("pando"))
    pando(folder, "setup", name, "--yes", env=variables)
    done = subprocess.run(
        client.command, cwd=folder, env=variables, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=100
    )
    (tmp_path / "turns.json").write_text(json.dumps(model.turns))
    print(done.stdout[-1500:], done.stderr[-2500:])
    for turn in model.turns[1:]:
        print("==", last_message(turn)[:9000 if name == "codex" else 700])
    assert 0
