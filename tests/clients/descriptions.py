"""How each real client is run without a terminal against the scripted model, and how its model spells a call.

Each may write files unasked, so that only Pando's rules can stop a write. None is told to allow Pando's tools.
"""

import json
from collections.abc import Callable
from dataclasses import dataclass, field

KEY = "made-up-key"


@dataclass(frozen=True)
class Description:
    """In `command`, `variables` and `home`, URL stands for the model's address."""

    command: list[str]
    variables: dict[str, str]
    pando_call: Callable[[str, dict], tuple]
    write: Callable[[str], tuple]
    shell: Callable[[str], tuple]
    home: dict[str, str] = field(default_factory=dict)
    opening: tuple = ()


def _script(tool, arguments):
    return "exec", f"try {{ text(await tools.{tool}({json.dumps(arguments)})) }} catch (error) {{ text(String(error)) }}"


_CODEX_SETTINGS = """\
model_provider = "scripted"

[model_providers.scripted]
name = "scripted"
base_url = "URL/v1"
env_key = "SCRIPTED_KEY"
wire_api = "responses"
"""
_OPENCODE_SETTINGS = {
    "model": "anthropic/claude-sonnet-4-5",
    "provider": {"anthropic": {"options": {"baseURL": "URL/v1", "apiKey": KEY}}},
}

DESCRIPTIONS = {
    "claude-code": Description(
        ["claude", "-p", "Go.", "--permission-mode", "acceptEdits"],
        {"ANTHROPIC_BASE_URL": "URL", "ANTHROPIC_API_KEY": KEY, "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"},
        lambda tool, arguments: (f"mcp__pando__{tool}", arguments),
        lambda path: ("Write", {"file_path": path, "content": "native\n"}),
        lambda command: ("Bash", {"command": command}),
        opening=(("ToolSearch", {"query": "select:mcp__pando__edit,mcp__pando__shell,mcp__pando__change"}),),
    ),
    "codex": Description(
        ["codex", "exec", "Go."],
        {"SCRIPTED_KEY": KEY},
        lambda tool, arguments: _script(f"mcp__pando__{tool}", arguments),
        lambda path: _script("apply_patch", f"*** Begin Patch\n*** Add File: {path}\n+native\n*** End Patch\n"),
        lambda command: _script("exec_command", {"cmd": command}),
        {".codex/config.toml": _CODEX_SETTINGS},
        opening=(("exec", "for (const t of ALL_TOOLS) if (/pando__(edit|shell)$/.test(t.name)) text(t.description)"),),
    ),
    "gemini": Description(
        ["gemini", "-m", "gemini-2.5-pro", "--approval-mode", "auto_edit", "-p", "Go."],
        {"GOOGLE_GEMINI_BASE_URL": "URL", "GEMINI_API_KEY": KEY},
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
