"""How each real client is run without a terminal against the scripted model, and how its model spells a call.

Each but Codex may write files unasked, so that only Pando's rules can stop a write.
"""

import json
from collections.abc import Callable
from dataclasses import dataclass, field

KEY = "made-up-key"


@dataclass(frozen=True)
class Description:
    """In `command`, `variables` and `home`, <model> stands for the model's address.

    <elsewhere> is a folder outside the checkout that the client is told it may write. `asking_shell` is how the model
    runs a command that the client's own sandbox would stop.
    """

    command: list[str]
    variables: dict[str, str]
    pando_call: Callable[[str, dict], tuple]
    write: Callable[[str], tuple]
    shell: Callable[[str], tuple]
    home: dict[str, str] = field(default_factory=dict)
    opening: tuple = ()
    holds_up_redirects: bool = False
    writes_elsewhere: bool = True
    asking_shell: Callable[[str], tuple] | None = None


def _script(tool, arguments):
    return (
        "exec",
        f"try {{ text(await tools.{tool}({json.dumps(arguments)})) }} catch (error) {{ text(String(error)) }}",
    )


_CODEX_SETTINGS = """\
model_provider = "scripted"

[model_providers.scripted]
name = "scripted"
base_url = "<model>/v1"
env_key = "SCRIPTED_KEY"
wire_api = "responses"
"""
_OPENCODE_SETTINGS = {
    "model": "anthropic/claude-sonnet-4-5",
    "permission": {"external_directory": "allow"},
    "provider": {"anthropic": {"options": {"baseURL": "<model>/v1", "apiKey": KEY}}},
}

DESCRIPTIONS = {
    "claude-code": Description(
        ["claude", "-p", "Go.", "--permission-mode", "acceptEdits", "--add-dir", "<elsewhere>"],
        {"ANTHROPIC_BASE_URL": "<model>", "ANTHROPIC_API_KEY": KEY, "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"},
        lambda tool, arguments: (f"mcp__pando__{tool}", arguments),
        lambda path: ("Write", {"file_path": path, "content": "native\n"}),
        lambda command: ("Bash", {"command": command}),
        holds_up_redirects=True,
    ),
    "codex": Description(
        ["codex", "exec", "Go."],
        {"SCRIPTED_KEY": KEY},
        lambda tool, arguments: _script(f"mcp__pando__{tool}", arguments),
        lambda path: _script("apply_patch", f"*** Begin Patch\n*** Add File: {path}\n+native\n*** End Patch\n"),
        lambda command: _script("exec_command", {"cmd": command}),
        {".codex/config.toml": _CODEX_SETTINGS},
        opening=(("exec", "for (const t of ALL_TOOLS) if (/pando__(edit|shell)$/.test(t.name)) text(t.description)"),),
        holds_up_redirects=True,
        writes_elsewhere=False,
        asking_shell=lambda command: _script(
            "exec_command", {"cmd": command, "sandbox_permissions": "require_escalated", "justification": "It writes."}
        ),
    ),
    "gemini": Description(
        [
            "gemini",
            "-m",
            "gemini-2.5-pro",
            "--approval-mode",
            "yolo",
            "--include-directories",
            "<elsewhere>",
            "-p",
            "Go.",
        ],
        {"GOOGLE_GEMINI_BASE_URL": "<model>", "GEMINI_API_KEY": KEY},
        lambda tool, arguments: (f"mcp_pando_{tool}", arguments | {"wait_for_previous": True}),
        lambda path: ("write_file", {"file_path": path, "content": "native\n"}),
        lambda command: ("run_shell_command", {"command": command}),
        {".gemini/settings.json": json.dumps({"security": {"auth": {"selectedType": "gemini-api-key"}}})},
    ),
    "opencode": Description(
        ["opencode", "run", "Go."],
        {"OPENCODE_DISABLE_MODELS_FETCH": "1", "OPENCODE_DISABLE_AUTOUPDATE": "1", "npm_config_offline": "true"},
        lambda tool, arguments: (f"pando_{tool}", arguments),
        lambda path: ("write", {"filePath": path, "content": "native\n"}),
        lambda command: ("bash", {"command": command, "description": "Run it"}),
        {".config/opencode/opencode.json": json.dumps(_OPENCODE_SETTINGS)},
    ),
}
