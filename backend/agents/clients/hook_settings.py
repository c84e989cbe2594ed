"""Telling each client to run `hook.py`."""

import hashlib
import json
import re
import shlex
import sys
from collections.abc import Sequence
from typing import Any

from pando.backend.agents.clients import hook
from pando.backend.agents.clients.files import Change, read_data
from pando.backend.agents.clients.formats import items, table
from pando.backend.agents.clients.target import Target, codex_folder, opencode_settings
from pando.backend.model.refusal import Json
from pando.backend.workspace.settings import user_settings_file

_CODEX_TIMEOUT_SECONDS = 60
_OPENCODE_PLUGIN = """\
// Written by `pando setup`. It asks Pando before one of opencode's own tools writes a file, and tells it after.
import { spawnSync } from "node:child_process";

const [program, ...words] = %s;
const writingTools = %s;
const shellTool = %s;
const deniedCommands = %s;

export const Pando = async ({ directory }) => ({
  // In the project's settings, these rules would take the place of a user's `"bash": "ask"`.
  config: async (config) => {
    const given = (config.permission ??= {}).bash;
    const rules = typeof given === "string" ? { "*": given } : { ...given };
    for (const command of deniedCommands) rules[command] = "deny";
    config.permission.bash = rules;
  },
  "tool.execute.before": async ({ tool }, { args }) => {
    if (!writingTools.includes(tool)) return;
    const input = JSON.stringify({ tool_name: tool, tool_input: args, cwd: directory });
    const answer = spawnSync(program, words, { input, encoding: "utf8" });
    if (answer.status === 2) throw new Error(answer.stderr);
    if (answer.stdout) throw new Error(JSON.parse(answer.stdout).reason);
  },
  "tool.execute.after": async ({ tool, args }) => {
    if (!writingTools.includes(tool) && tool !== shellTool) return;
    const event = { hook_event_name: "PostToolUse", tool_name: tool, tool_input: args, cwd: directory };
    spawnSync(program, words, { input: JSON.stringify(event) });
  },
});
"""


def add_hook(data: Json, event: str, tools: Sequence[str], target: Target, **options: Any) -> int:
    """For these tools, or for all. It takes the place of an earlier one, and returns that place."""
    # With no shell between them, the client is the hook's parent.
    handler = {"type": "command", "command": shlex.join(["exec", *_command(target)]), **options}
    group: Json = {"matcher": f"^({'|'.join(tools)})$"} if tools else {}
    group["hooks"] = [handler]
    groups = items(table(data, "hooks"), event)
    for place, each in enumerate(groups):
        handlers = each.get("hooks") if isinstance(each, dict) else None
        if isinstance(handlers, list) and len(handlers) == 1 and hook.__name__ in str(handlers):
            groups[place] = group
            return place
    groups.append(group)
    return len(groups) - 1


def codex_hook(target: Target) -> list[Change]:
    """Codex runs a hook only if the person's settings hold its digest. They are shown both changes at once."""
    path = target.checkout / ".codex/hooks.json"

    writing = hook.WRITING_TOOLS["codex"]
    events = {
        ("PreToolUse", "pre_tool_use"): writing,
        ("PostToolUse", "post_tool_use"): (*writing, hook.SHELL_TOOLS["codex"]),
    }

    def add(data: Json) -> list[int]:
        timeout = _CODEX_TIMEOUT_SECONDS
        return [add_hook(data, event, tools, target, timeout=timeout) for (event, _), tools in events.items()]

    def trust(settings: Json) -> None:
        hooks = read_data(path)
        for (event, label), place in zip(events, add(hooks), strict=True):
            group = hooks["hooks"][event][place]
            identity = group | {"event_name": label, "hooks": [group["hooks"][0] | {"async": False}]}
            text = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
            state = table(settings, "hooks", "state", f"{path}:{label}:{place}:0")
            state["trusted_hash"] = f"sha256:{hashlib.sha256(text.encode()).hexdigest()}"

    return [Change.of_data(path, add), Change.of_data(codex_folder() / "config.toml", trust)]


def opencode_plugin(target: Target, denied_commands: list[str]) -> list[Change]:
    """Not in .opencode/plugins, since opencode installs packages into any .opencode folder that it finds."""
    path = target.locations.home / f"clients/opencode-{target.locations.folder.name}.js"
    code = _OPENCODE_PLUGIN % tuple(
        map(
            json.dumps,
            (_command(target), hook.WRITING_TOOLS["opencode"], hook.SHELL_TOOLS["opencode"], denied_commands),
        )
    )

    def add(data: Json) -> None:
        plugins = items(data, "plugin")
        if path.as_uri() not in plugins:
            plugins[:] = [*(each for each in plugins if not _is_own_plugin(each)), path.as_uri()]

    return [Change(path, lambda _: code, lambda _: ""), Change.of_data(opencode_settings(target.checkout), add)]


def _is_own_plugin(entry: object) -> bool:
    return isinstance(entry, str) and re.fullmatch(r"file:.*/clients/opencode-.*-[0-9a-f]{16}\.js", entry) is not None


def _command(target: Target) -> list[str]:
    """-I keeps the project's own modules, and the client's variables, out of it."""
    places = (target.checkout, user_settings_file(), target.locations.folder)
    return [sys.executable, "-I", "-m", hook.__name__, *map(str, places)]
