"""Each client's rules that keep an agent's own tools off the checkout and off Pando's command line.

The command is denied whole. It acts as the person, `review` and `allow` are also reached through `call`, `-C` and the
workstation, and an agent has all that it needs over MCP.
"""

import json
import re
import shlex
import sys
from pathlib import Path

from pando.backend.agents.clients.files import Change
from pando.backend.agents.clients.formats import include, items, subtract, table
from pando.backend.agents.clients.hook import SHELL_TOOLS, USE_EDIT, WRITING_TOOLS
from pando.backend.agents.clients.hook_settings import add_hook, codex_hook, opencode_plugin
from pando.backend.agents.clients.target import MODULE, Target, gemini_folder
from pando.backend.model.refusal import Json
from pando.backend.workspace.settings import user_settings_file

_USE_THE_TOOLS = "The pando command is the person's. Use the tools of the pando MCP server."
_GEMINI_PRIORITY = 990


def for_claude_code(target: Target) -> list[Change]:
    def change(data: Json) -> None:
        permissions = table(data, "permissions")
        commands = [f"Bash({shlex.quote(name)}{rest})" for name in target.programs for rest in ("", " *")]
        # One slash would start from the project, and Edit stands for every tool that writes.
        files = [f"Edit(/{pattern})" for pattern in _guarded(target)]
        include(permissions, "deny", *files, *commands, "Bash(*/bin/pando *)", f"Bash(* -m {MODULE}*)")
        include(permissions, "additionalDirectories", str(target.sibling))
        include(permissions, "allow", f"Read(/{_other_forks(target)})")
        for event in ("PreToolUse", "PostToolUse"):
            add_hook(data, event, WRITING_TOOLS["claude-code"], target)
        # The rule above also stops a shell's `>` and `sed -i`. But it answers before that hook, with no reason.
        add_hook(data, "PostToolBatch", (), target)

    return [Change.of_data(target.checkout / ".claude/settings.local.json", change)]


def for_codex(target: Target) -> list[Change]:
    patterns = ([target.programs], [["python", "python3", sys.executable], "-m", MODULE])
    rules = "".join(
        f"prefix_rule(\n    pattern = {json.dumps(pattern, ensure_ascii=False)},\n"
        f'    decision = "forbidden",\n    justification = "{_USE_THE_TOOLS}",\n)\n'
        for pattern in patterns
    )
    return [
        Change.of_data(target.checkout / ".codex/config.toml", lambda data: data.update(sandbox_mode="read-only")),
        Change.of_block(target.checkout / ".codex/rules/pando.rules", rules),
        *codex_hook(target),
    ]


def for_cursor(target: Target) -> list[Change]:
    def change(data: Json) -> None:
        permissions = table(data, "permissions")
        include(permissions, "allow", f"Write({_glob(target.sibling)}/**)", f"Write({_other_forks(target)})")
        files = [f"Write({pattern})" for pattern in _guarded(target)]
        include(permissions, "deny", *files, *(f"Shell({name})" for name in target.programs))

    return [Change.of_data(target.checkout / ".cursor/cli.json", change)]


def for_vs_code(target: Target) -> list[Change]:
    def change(data: Json) -> None:
        table(data, "chat.tools.terminal.autoApprove")[r"/(^|[\s\/])pando(\.app)?(\s|$)/"] = False
        table(data, "chat.tools.edits.autoApprove")[f"{_glob(target.checkout)}/**"] = False

    return [Change.of_data(target.checkout / ".vscode/settings.json", change)]


def for_gemini(target: Target) -> list[Change]:
    """It reads no policies from a project, so they go in the user's folder and hold wherever it runs."""
    # Patterns are matched against the arguments as JSON.
    checkout = re.escape(json.dumps(f"{target.checkout}/", ensure_ascii=False)[:-1])
    rules = (
        ("run_shell_command", {"commandPrefix": [shlex.quote(name) for name in target.programs]}, _USE_THE_TOOLS),
        ("run_shell_command", {"commandRegex": rf".*(/bin/pando| -m {re.escape(MODULE)})[ \x22]"}, _USE_THE_TOOLS),
        (["write_file", "replace"], {"argsPattern": f'"file_path":{checkout}'}, USE_EDIT),
    )
    policy = [
        {"toolName": tool, **condition, "decision": "deny", "priority": _GEMINI_PRIORITY, "denyMessage": message}
        for tool, condition, message in rules
    ]

    def change_settings(data: Json) -> None:
        # Gemini exits if an included folder is missing, as the sibling is while no host runs.
        subtract(data, {"context": {"includeDirectories": [str(target.sibling)]}})
        add_hook(data, "BeforeTool", WRITING_TOOLS["gemini"], target)
        add_hook(data, "AfterTool", (*WRITING_TOOLS["gemini"], SHELL_TOOLS["gemini"]), target)

    def change_policy(data: Json) -> None:
        present = items(data, "rule")
        theirs = [rule for rule in present if "of the pando MCP server" not in str(rule)]
        if [rule for rule in present if rule not in theirs] != policy:
            data["rule"] = [*policy, *theirs]

    return [
        Change.of_data(target.checkout / ".gemini/settings.json", change_settings),
        Change.of_data(gemini_folder() / f"policies/pando-{target.locations.folder.name}.toml", change_policy),
    ]


def for_opencode(target: Target) -> list[Change]:
    commands = [f"{shlex.quote(name)} *" for name in target.programs] + ["*/bin/pando *", f"* -m {MODULE}*"]
    return opencode_plugin(target, commands)


def _guarded(target: Target) -> list[str]:
    return [f"{_glob(target.checkout)}/**", _glob(user_settings_file())]


def _other_forks(target: Target) -> str:
    return f"{_glob(target.locations.sibling)}-*/**"


def _glob(path: Path) -> str:
    """The clients escape differently, but all let ? stand for one character."""
    return re.sub(r"[][{}()*!\\]", "?", str(path))
