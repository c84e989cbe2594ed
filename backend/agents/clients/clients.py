"""The clients that `pando setup` knows: how each is found, and where it lists a project's MCP servers."""

import os
import shutil
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import platformdirs

from pando.backend.agents.clients import permissions
from pando.backend.agents.clients.files import Change, read_data
from pando.backend.agents.clients.formats import table
from pando.backend.agents.clients.target import Target
from pando.backend.model.refusal import Json
from pando.backend.workspace.capture.git import ask_git

_SERVER = "pando"

Listing = tuple[Path, tuple[str, ...]]


@dataclass(frozen=True)
class Client:
    """`listing` gives the file and the keys of a checkout's servers. `defaults` are further keys of Pando's entry."""

    title: str
    programs: tuple[str, ...]
    traces: Callable[[], list[Path]]
    listing: Callable[[Path], Listing]
    permissions: Callable[[Target], list[Change]]
    effect_of_rules: str
    next_step: str
    defaults: Json = field(default_factory=dict)

    def is_installed(self) -> bool:
        return any(map(shutil.which, self.programs)) or any(map(os.path.exists, self.traces()))

    def entry(self, checkout: Path) -> Json | None:
        """Pando's, as the client has it now."""
        path, keys = self.listing(checkout)
        found: Any = read_data(path)
        for key in (*keys, _SERVER):
            found = found.get(key) if isinstance(found, dict) else None
        return found if isinstance(found, dict) else None

    def connection(self, target: Target) -> Change:
        path, keys = self.listing(target.checkout)

        def change(data: Json) -> None:
            entry = table(data, *keys, _SERVER)
            if "url" in entry or "httpUrl" in entry:
                raise ValueError("its server `pando` has an address, which a command would clash with")
            entry.update({key: value for key, value in self.defaults.items() if key not in entry})
            entry["command"] = target.command[0]
            entry["args"] = [*target.command[1:], "serve", str(target.checkout), *_naming(entry.get("args"))]
            if target.variables:
                table(entry, "env").update(target.variables)

        return Change.of_data(path, change)


def _naming(arguments: object) -> list[str]:
    """The --name that the person gave the agent."""
    words = list(map(str, arguments)) if isinstance(arguments, list) else []
    if "--name" in words[:-1]:
        return words[words.index("--name") :][:2]
    return [word for word in words if word.startswith("--name=")]


def _claude_state() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home(), ".claude.json")


def _claude_listing(checkout: Path) -> Listing:
    """Its private list goes by repository, which a worktree or a subfolder shares with other projects."""
    if os.path.isdir(checkout / ".git") or ask_git(checkout, "rev-parse", "--git-dir") is None:
        return _claude_state(), ("projects", str(checkout), "mcpServers")
    return checkout / ".mcp.json", ("mcpServers",)


CLIENTS = {
    "claude-code": Client(
        "Claude Code",
        ("claude",),
        lambda: [_claude_state(), Path.home() / ".claude"],
        _claude_listing,
        permissions.for_claude_code,
        "deny the `pando` command and edits of the checkout, and open the sibling",
        "Start it anew in the project; /mcp lists pando.",
        {"type": "stdio"},
    ),
    "codex": Client(
        "Codex",
        ("codex",),
        lambda: [Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex")],
        lambda checkout: (checkout / ".codex/config.toml", ("mcp_servers",)),
        permissions.for_codex,
        "deny the `pando` command, and make its sandbox read-only, so that it writes through Pando or asks",
        "Start it anew in the project, and trust the project: until then it reads nothing from .codex.",
        {"tool_timeout_sec": 600},
    ),
    "cursor": Client(
        "Cursor",
        ("cursor", "cursor-agent"),
        lambda: [Path.home() / ".cursor"],
        lambda checkout: (checkout / ".cursor/mcp.json", ("mcpServers",)),
        permissions.for_cursor,
        "deny the `pando` command and writes to the checkout, and allow them in the sibling (in its CLI alone)",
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
        lambda: [permissions.gemini_folder()],
        lambda checkout: (checkout / ".gemini/settings.json", ("mcpServers",)),
        permissions.for_gemini,
        "deny the `pando` command everywhere and writes to the checkout's absolute paths, and open the sibling",
        "Start it anew in the project, and trust the folder; /mcp lists pando.",
    ),
}
