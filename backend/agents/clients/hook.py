"""The program that a client runs before one of its own tools writes a file.

    echo '{"tool_name": "Write", "cwd": "/shop", "tool_input": {"file_path": "a.ts"}}' | python -m … /shop SETTINGS

It prints a denial, whose reason the client gives to its model, or nothing. Status 2 stops a write too, but clients show
that as a broken hook. This runs for every write, so it imports almost nothing. The tool's name is tested here as well,
since editors that read Claude Code's hooks may skip the matcher.

Claude Code's own rule may stop a write before this is asked. It then gets the reason after that batch of calls.
"""

import json
import os
import re
import sys

from pando.backend.workspace.capture.worktrees import is_worktree

WRITING_TOOLS = {
    "claude-code": ("Edit", "MultiEdit", "NotebookEdit", "Write"),
    "codex": ("apply_patch",),
    "gemini": ("replace", "write_file"),
    "opencode": ("apply_patch", "edit", "multiedit", "patch", "write"),
}
USE_EDIT = (
    "Only an approved review writes this project's checkout. Make the change with the `edit` tool of the pando MCP "
    "server: {file_path, old_string, new_string} or {file_path, content}, with the path relative to the project."
)
_PATH_FIELDS = ("file_path", "filePath", "notebook_path")
_PATCH_FIELDS = ("command", "patchText")
_PATCH_HEADER = re.compile(r"^[ \t]*\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$", re.MULTILINE)
# Where clients keep plans inside a project. Their settings are not among these, since they hold the rules.
_PLAN_FOLDERS = (".claude/plans", ".gemini/plans", ".opencode/plans")


def _objection(call: dict[str, object], folder: str, checkout: str, settings_file: str) -> str | None:
    if not any(call.get("tool_name") in names for names in WRITING_TOOLS.values()):
        return None
    arguments = call.get("tool_input")
    if not isinstance(arguments, dict):
        return None
    checkout = os.path.realpath(checkout)
    for path in _written_paths(arguments, folder):
        if path == os.path.realpath(settings_file):
            return "Pando's settings are the person's. Ask them to make this change."
        if _is_project_file(path, checkout):
            return f"{os.path.relpath(path, checkout)} was not written. {USE_EDIT}"
    return None


def _written_paths(arguments: dict[str, object], folder: str) -> list[str]:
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


def answer(event: object, checkout: str, settings_file: str) -> dict[str, object] | None:
    """In the form that the event's client reads."""
    if not isinstance(event, dict):
        raise ValueError("it is not an object")
    name, folder = event.get("hook_event_name"), str(event.get("cwd") or os.getcwd())
    if name == "PostToolBatch":
        unexplained = [call for call in event["tool_calls"] if USE_EDIT not in str(call.get("tool_response"))]
        context = "\n".join(filter(None, (_objection(call, folder, checkout, settings_file) for call in unexplained)))
        return {"hookSpecificOutput": {"hookEventName": name, "additionalContext": context}} if context else None
    reason = _objection(event, folder, checkout, settings_file)
    if reason and name == "PreToolUse":
        denial = {"hookEventName": name, "permissionDecision": "deny", "permissionDecisionReason": reason}
        return {"hookSpecificOutput": denial}
    return {"decision": "deny", "reason": reason} if reason else None


def main(checkout: str, settings_file: str) -> int:
    try:
        result = answer(json.load(sys.stdin.buffer), checkout, settings_file)
    except (ValueError, RecursionError) as error:
        print(f"Pando's hook cannot read this call: {error}. {USE_EDIT}", file=sys.stderr)
        return 2
    if result:
        print(json.dumps(result))
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
