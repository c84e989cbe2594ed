"""The clients that `pando setup` knows: how each is found, and where it lists a project's MCP servers."""

import copy
import os
import shutil
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import platformdirs

from pando.backend.agents.clients import permissions
from pando.backend.agents.clients.files import Change, read_data
from pando.backend.agents.clients.formats import include, subtract, table
from pando.backend.agents.clients.target import Target, codex_folder, gemini_folder, opencode_settings
from pando.backend.model.refusal import Json
from pando.backend.workspace.capture.git import ask_git

_SERVER = "pando"

Listing = tuple[Path, tuple[str, ...]]


@dataclass(frozen=True)
class Client:
    """`listing` gives the file and the keys of a checkout's servers. `defaults` are further keys of Pando's entry.

    `approval` is what else lets its agent call Pando's tools unasked. One that `lists_command` takes the program and
    its arguments as one list. One with `trust` reads a project's settings only if the person trusts it, and cannot ask
    when run headless.
    """

    title: str
    programs: tuple[str, ...]
    traces: Callable[[], list[Path]]
    listing: Callable[[Path], Listing]
    permissions: Callable[[Target], list[Change]]
    effect_of_rules: str
    next_step: str
    defaults: Json = field(default_factory=dict)
    approval: Callable[[Target], list[Change]] = lambda _: []
    trust: Callable[[Target], Change] | None = None
    lists_command: bool = False

    def is_installed(self) -> bool:
        return any(map(shutil.which, self.programs)) or any(map(os.path.exists, self.traces()))

    def entry(self, checkout: Path) -> Json | None:
        """Pando's, as the client has it now, with `command`, `args` and `env`."""
        path, keys = self.listing(checkout)
        found: Any = read_data(path)
        for key in (*keys, _SERVER):
            found = found.get(key) if isinstance(found, dict) else None
        if not isinstance(found, dict):
            return None
        if self.lists_command and isinstance(words := found.get("command"), list) and words:
            return {"command": words[0], "args": words[1:], "env": found.get("environment")}
        return found

    def connection(self, target: Target) -> list[Change]:
        path, keys = self.listing(target.checkout)
        serve = [*target.command, "serve", str(target.checkout)]

        def change(data: Json) -> None:
            entry = table(data, *keys, _SERVER)
            if "url" in entry or "httpUrl" in entry:
                raise ValueError("its server `pando` has an address, which a command would clash with")
            entry.update({key: value for key, value in self.defaults.items() if key not in entry})
            if self.lists_command:
                entry["command"] = [*serve, *_naming(entry.get("command"))]
            else:
                entry.update(command=serve[0], args=[*serve[1:], *_naming(entry.get("args"))])
            if target.variables:
                table(entry, "environment" if self.lists_command else "env").update(target.variables)

        def take_out(data: Json) -> None:
            own: Json = {}
            entry = table(copy.deepcopy(data), *keys, _SERVER)
            if "command" in entry:
                table(own, *keys)[_SERVER] = entry
                subtract(data, own)

        return [Change.of_data(path, change, take_out), *self.approval(target)]


def _naming(arguments: object) -> list[str]:
    """The --name that the person gave the agent, and the --fork."""
    words, kept = list(map(str, arguments)) if isinstance(arguments, list) else [], []
    for flag in ("--name", "--fork"):
        if flag in words[:-1]:
            kept += words[words.index(flag) :][:2]
        else:
            kept += [word for word in words if word.startswith(f"{flag}=")]
    return kept


def _claude_state() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home(), ".claude.json")


def _claude_listing(checkout: Path) -> Listing:
    """Its private list goes by repository, which a worktree or a subfolder shares with other projects."""
    if os.path.isdir(checkout / ".git") or ask_git(checkout, "rev-parse", "--git-dir") is None:
        return _claude_state(), ("projects", str(checkout), "mcpServers")
    return checkout / ".mcp.json", ("mcpServers",)


def _claude_approval(target: Target) -> list[Change]:
    def change(data: Json) -> None:
        include(table(data, "permissions"), "allow", f"mcp__{_SERVER}")
        if _claude_listing(target.checkout)[0].name == ".mcp.json":
            include(data, "enabledMcpjsonServers", _SERVER)

    return [Change.of_data(target.checkout / ".claude/settings.local.json", change)]


def _opencode_approval(target: Target) -> list[Change]:
    def change(data: Json) -> None:
        # One word in place of the table is a rule that matches every tool.
        if isinstance(data.get("permission"), str):
            data["permission"] = {"*": data["permission"]}
        table(data, "permission").setdefault(f"{_SERVER}_*", "allow")

    return [Change.of_data(opencode_settings(target.checkout), change)]


def _codex_trust(target: Target) -> Change:
    def change(data: Json) -> None:
        table(data, "projects", str(target.checkout)).setdefault("trust_level", "trusted")

    return Change.of_data(codex_folder() / "config.toml", change)


def _gemini_trust(target: Target) -> Change:
    def change(data: Json) -> None:
        ruling = [folder for folder in data if target.checkout.is_relative_to(folder)]
        if not ruling:
            data[str(target.checkout)] = "TRUST_FOLDER"

    return Change.of_data(gemini_folder() / "trustedFolders.json", change)


CLIENTS = {
    "claude-code": Client(
        "Claude Code",
        ("claude",),
        lambda: [_claude_state(), Path.home() / ".claude"],
        _claude_listing,
        permissions.for_claude_code,
        "deny the `pando` command and edits of the checkout, add hooks that say why, and open the forks' folders",
        "Start it anew in the project; /mcp lists pando.",
        # Otherwise its first turn has neither the instructions nor the tools.
        {"type": "stdio", "alwaysLoad": True},
        approval=_claude_approval,
    ),
    "codex": Client(
        "Codex",
        ("codex",),
        lambda: [codex_folder()],
        lambda checkout: (checkout / ".codex/config.toml", ("mcp_servers",)),
        permissions.for_codex,
        "deny the `pando` command, make its sandbox read-only, and add and trust a hook that stops its patches",
        "Start it anew in the project; /mcp lists pando.",
        {
            "tool_timeout_sec": 600,
            "startup_timeout_sec": 60,
            "required": True,
            "default_tools_approval_mode": "approve",
        },
        trust=_codex_trust,
    ),
    "cursor": Client(
        "Cursor",
        ("cursor", "cursor-agent"),
        lambda: [Path.home() / ".cursor"],
        lambda checkout: (checkout / ".cursor/mcp.json", ("mcpServers",)),
        permissions.for_cursor,
        "deny the `pando` command and writes to the checkout, and allow them in the forks' folders (in its CLI alone)",
        "Open the project, and enable pando in its MCP settings.",
        {"type": "stdio"},
    ),
    "vscode": Client(
        "VS Code",
        ("code", "code-insiders"),
        lambda: [Path.home() / ".vscode", *map(platformdirs.user_config_path, ("Code", "Code - Insiders"))],
        lambda checkout: (checkout / ".vscode/mcp.json", ("servers",)),
        permissions.for_vs_code,
        "make it ask you before the `pando` command and before edits of the checkout (it cannot deny them)",
        "Open the project, and start pando from `MCP: List Servers`.",
        {"type": "stdio"},
    ),
    "gemini": Client(
        "Gemini CLI",
        ("gemini",),
        lambda: [gemini_folder()],
        lambda checkout: (checkout / ".gemini/settings.json", ("mcpServers",)),
        permissions.for_gemini,
        "deny the `pando` command everywhere, and add a hook that stops edits of the checkout",
        "Start it anew in the project; /mcp lists pando.",
        {"trust": True},
        trust=_gemini_trust,
    ),
    "opencode": Client(
        "opencode",
        ("opencode",),
        lambda: [Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "opencode")],
        lambda checkout: (opencode_settings(checkout), ("mcp",)),
        permissions.for_opencode,
        "add a plugin that denies the `pando` command and stops edits of the checkout",
        "Start it anew in the project; `opencode mcp list` lists pando.",
        {"type": "local", "timeout": 600_000},
        approval=_opencode_approval,
        lists_command=True,
    ),
}
