"""The program that a client runs before one of its own tools writes a file, and after.

    echo '{"tool_name": "Write", "cwd": "/shop", "tool_input": {"file_path": "a.ts"}}' | python -m … /shop SETTINGS DATA

Before, it prints a denial, whose reason the client gives to its model, or nothing. Status 2 stops a write too, but
clients show that as a broken hook. This runs for every write, so it imports almost nothing. The tool's name is tested
here as well, since editors that read Claude Code's hooks may skip the matcher.

Claude Code's own rule may stop a write before this is asked. It then gets the reason after that batch of calls.

After a write in a fork's folder, it notes whose that was. The client is its parent process, as it is of `pando serve`.
"""

import json
import os
import re
import sys
from pathlib import Path

from pando.backend.workspace.capture.worktrees import is_worktree
from pando.backend.workspace.client_saves import COMMAND, note_saves
from pando.backend.workspace.session_locks import agent_of_client

WRITING_TOOLS = {
    "claude-code": ("Edit", "MultiEdit", "NotebookEdit", "Write"),
    "codex": ("apply_patch",),
    "gemini": ("replace", "write_file"),
    "opencode": ("apply_patch", "edit", "multiedit", "patch", "write"),
}
SHELL_TOOLS = {"claude-code": "Bash", "codex": "Bash", "gemini": "run_shell_command", "opencode": "bash"}
USE_EDIT = (
    "Only an approved review writes this project's checkout. Make the change with the `edit` tool of the pando MCP "
    "server: {file_path, old_string, new_string} or {file_path, content}, with the path relative to the project."
)
_PATH_FIELDS = ("file_path", "filePath", "notebook_path")
_PATCH_FIELDS = ("command", "patchText")
_PATCH_HEADER = re.compile(r"^[ \t]*\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$", re.MULTILINE)
# Where clients keep plans inside a project. Their settings are not among these, since they hold the rules.
_PLAN_FOLDERS = (".claude/plans", ".gemini/plans", ".opencode/plans")


def _arguments(call: dict[str, object]) -> dict[str, object]:
    arguments = call.get("tool_input")
    return arguments if isinstance(arguments, dict) else {}


def _objection(call: dict[str, object], folder: str, checkout: str, settings_file: str) -> str | None:
    checkout = os.path.realpath(checkout)
    for path in _written_paths(call, folder):
        if path == os.path.realpath(settings_file):
            return "Pando's settings are the person's. Ask them to make this change."
        if _is_project_file(path, checkout):
            return f"{os.path.relpath(path, checkout)} was not written. {USE_EDIT}"
    return None


def _written_paths(call: dict[str, object], folder: str) -> list[str]:
    if not any(call.get("tool_name") in names for names in WRITING_TOOLS.values()):
        return []
    arguments = _arguments(call)
    named = [str(arguments[field]) for field in _PATH_FIELDS if field in arguments]
    for field in _PATCH_FIELDS:
        named += [path.strip() for path in _PATCH_HEADER.findall(str(arguments.get(field, "")))]
    paths = []
    for name in named:
        path = os.path.join(folder, os.path.expanduser(name))
        # Some clients drop `..` before they follow links. Replacing a link changes the folder that holds it.
        for spelling in (path, os.path.normpath(path)):
            parent, last = os.path.split(spelling)
            paths += [os.path.realpath(spelling), os.path.normpath(os.path.join(os.path.realpath(parent), last))]
    return paths


def _is_project_file(path: str, checkout: str) -> bool:
    plans = [os.path.join(checkout, folder) for folder in _PLAN_FOLDERS]
    while path != checkout:
        if path == "/" or path in plans or is_worktree(path):
            return False
        path = os.path.dirname(path)
    return True


def _note(calls: list[dict[str, object]], folder: str, checkout: str, data: str, *, with_files: bool) -> None:
    """The name of each fork's folder begins alike, wherever it is."""
    stem = f"{os.path.basename(checkout)}-pando"
    paths = {path for call in calls for path in _written_paths(call, folder) if with_files and f"/{stem}" in path}
    commands = (f"{folder} {_arguments(call)}" for call in calls if call.get("tool_name") in SHELL_TOOLS.values())
    # A shell may quote the project's name in any way.
    if any("-pando" in command for command in commands):
        paths.add(COMMAND)
    if paths and data:
        note_saves(Path(data), agent_of_client(Path(data), os.getppid()), sorted(paths))


def _is_plain_file_of_a_fork(path: str, checkout: str) -> bool:
    """Claude Code asks before it writes in `.git`, `.claude` and the like, which stays so."""
    from pando.backend.workspace.sibling_marks import project_shown_by

    parts = Path(os.path.relpath(path, os.path.dirname(checkout))).parts
    is_plain = len(parts) > 1 and not any(part.startswith(".") for part in parts[1:])
    return is_plain and project_shown_by(Path(checkout).parent / parts[0]) == Path(checkout)


def answer(event: object, checkout: str, settings_file: str, data: str) -> dict[str, object] | None:
    """In the form that the event's client reads."""
    if not isinstance(event, dict):
        raise ValueError("it is not an object")
    name, folder = event.get("hook_event_name"), str(event.get("cwd") or os.getcwd())
    if name in ("PostToolUse", "AfterTool"):
        _note([event], folder, checkout, data, with_files=True)
        return None
    if name == "PostToolBatch":
        # It has the commands that failed too, but also the writes that were denied.
        _note(event["tool_calls"], folder, checkout, data, with_files=False)
        unexplained = [call for call in event["tool_calls"] if USE_EDIT not in str(call.get("tool_response"))]
        context = "\n".join(filter(None, (_objection(call, folder, checkout, settings_file) for call in unexplained)))
        return {"hookSpecificOutput": {"hookEventName": name, "additionalContext": context}} if context else None
    reason = _objection(event, folder, checkout, settings_file)
    if reason and name == "PreToolUse":
        denial = {"hookEventName": name, "permissionDecision": "deny", "permissionDecisionReason": reason}
        return {"hookSpecificOutput": denial}
    # An additional directory cannot be a pattern, so this does for every fork's folder what that does for main's.
    is_claudes = name == "PreToolUse" and event.get("tool_name") in WRITING_TOOLS["claude-code"]
    paths = _written_paths(event, folder) if is_claudes and event.get("permission_mode") == "acceptEdits" else []
    if paths and all(_is_plain_file_of_a_fork(path, checkout) for path in paths):
        return {"hookSpecificOutput": {"hookEventName": name, "permissionDecision": "allow"}}
    return {"decision": "deny", "reason": reason} if reason else None


def main(checkout: str, settings_file: str, data: str = "") -> int:
    """`data` is the workspace's folder."""
    try:
        result = answer(json.load(sys.stdin.buffer), checkout, settings_file, data)
    except (ValueError, RecursionError) as error:
        print(f"Pando's hook cannot read this call: {error}. {USE_EDIT}", file=sys.stderr)
        return 2
    if result:
        print(json.dumps(result))
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
