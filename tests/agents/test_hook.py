"""The hook, run by the command that setup gives a client."""

import asyncio
import json
import subprocess
import time

import pytest

from pando.backend.host.client import HostClient
from pando.backend.workspace.locations import Locations
from support.agent import Agent
from support.processes import call, mcp_client, pando
from support.projects import write_files


@pytest.fixture
def hook(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("CLAUDE_CONFIG_DIR", raising=False)
    files = {"src/a.ts": "", "json.py": "raise SystemExit(0)", "trees/x/.git": "gitdir: /r/.git/worktrees/x"}
    folder = write_files(tmp_path / "it's a shop", files)
    (tmp_path / "link").symlink_to(folder / "src")
    (folder / "out").symlink_to(tmp_path)
    pando(folder, "setup", "claude-code", "--yes")
    (group,) = json.loads((folder / ".claude/settings.local.json").read_text())["hooks"]["PreToolUse"]
    command = group["hooks"][0]["command"]
    return lambda text: subprocess.run(command, shell=True, cwd=folder, input=text, capture_output=True, text=True)


def test_only_writes_to_the_checkout_and_pandos_settings_are_stopped(hook, tmp_path, pando_home):
    folder = tmp_path / "it's a shop"

    def reason(tool, **arguments):
        done = hook(json.dumps({"tool_name": tool, "tool_input": arguments, "cwd": f"{folder}/src"}))
        assert done.returncode == 0, done.stderr
        return done.stdout and json.loads(done.stdout)["reason"]

    inside = ["a.ts", "../new/b.ts", f"{tmp_path}/link/a.ts", "~/link/../b.ts", "../out", "../.claude/settings.json"]
    outside = [f"{folder}-pando/a.ts", "~/.claude/plans/a.md", "../out/b", "../.opencode/plans/a.md", "../trees/x/a"]
    assert [path for path in inside + outside if "`edit`" in reason("Write", file_path=path)] == inside
    assert reason("write", filePath="a.ts").startswith("src/a.ts was not written")
    assert reason("NotebookEdit", notebook_path="a.ipynb") and not reason("Read", file_path="a.ts")
    assert "the person's" in reason("replace", file_path=f"{pando_home}/config.toml")
    start = f"*** Begin Patch\r\n*** Update File: {tmp_path}/b\r\n"
    for line in ("*** Move to: a.ts", "*** Add File: a.ts", "  *** Delete File: a.ts", "*** Update File: a.ts"):
        assert reason("apply_patch", command=f"{start}{line}\r\n*** End Patch").startswith("src/a.ts was not")
    assert not reason("apply_patch", patchText=f"{start}+*** Add File: a.ts\n*** End Patch")


def test_each_client_gets_its_own_form_and_an_unreadable_call_is_stopped(hook):
    event = {"hook_event_name": "PreToolUse", "tool_name": "Edit", "tool_input": {"file_path": "a.ts"}}
    assert json.loads(hook(json.dumps(event)).stdout)["hookSpecificOutput"]["permissionDecision"] == "deny"
    batch = {"hook_event_name": "PostToolBatch", "tool_calls": [{"tool_name": "Read"}, event]}
    assert "`edit`" in json.loads(hook(json.dumps(batch)).stdout)["hookSpecificOutput"]["additionalContext"]
    assert [hook(text).returncode for text in ("", "[]", "{")] == [2, 2, 2]


def test_the_field_that_gemini_adds_is_not_part_of_a_request(checkout):
    assert (
        "Hello" in call(checkout({"a.txt": "Hello"}), "view", {"file_path": "a.txt", "wait_for_previous": True})["text"]
    )


def test_a_save_with_a_clients_own_tools_is_its_agents_and_never_the_persons(hook, tmp_path):
    folder = tmp_path / "it's a shop"
    sibling = folder.with_name(f"{folder.name}-pando")

    def after(event, tool, **arguments):
        made = {"tool_name": tool, "tool_input": arguments}
        done = hook(json.dumps({"hook_event_name": event, "tool_calls": [made], **made}))
        assert (done.returncode, done.stdout) == (0, ""), done.stderr

    def authors():
        return {each["path"]: each["authors"] for each in call(folder, "change", {"action": "status"})["files"]}

    async def work(window):
        await window.call("shell", action="run", command=":")
        await window.call("view", file_path="json.py")
        for name in ("json.py", "both.md"):
            (sibling / name).write_text("# its own")
            after("PostToolUse", "Write", file_path=f"{sibling}/{name}")
        after("PostToolBatch", "Bash", command="ls")
        time.sleep(0.05)
        write_files(sibling, {"both.md": "the person's", "mine.md": ""})
        expected = {"json.py": ["ash"], "both.md": ["you"], "mine.md": ["you"]}
        assert authors() == expected
        assert (await window.call("edit", file_path="json.py", content="# not stale"))["status"] == "applied"

        (sibling / "either.md").write_text("")
        after("PostToolBatch", "Bash", command=f'sed -i s/a/b/ "{sibling}"/*.md')
        assert authors() == expected | {"either.md": ["unknown"]}

    async def connect():
        async with mcp_client(folder, "--name", "ash") as client:
            await work(Agent(client))

    asyncio.run(connect())


def test_accepted_edits_reach_the_plain_files_of_every_forks_folder(hook, tmp_path):
    folder = tmp_path / "it's a shop"

    def is_allowed(path, mode="acceptEdits"):
        event = {"hook_event_name": "PreToolUse", "tool_name": "Write", "permission_mode": mode}
        return '"allow"' in hook(json.dumps(event | {"tool_input": {"file_path": f"{folder}-{path}"}})).stdout

    with HostClient(Locations.of(folder), fork="ash") as person:
        person.require("shell", {"action": "run", "command": f"ln -s {tmp_path} away"})
        (tmp_path / "it's a shop-pando-notes").mkdir()
        paths = ["pando-ash/src/a.ts", "pando-ash/.git/config", "pando-ash/away/a", "pando-notes/a", "pando-ash/../a"]
        assert list(filter(is_allowed, paths)) == paths[:1] and not is_allowed(paths[0], "default")
