"""What a call was about, in a few words. Arguments may be malformed, and a filter may make anything of a result."""

from dataclasses import dataclass
from typing import Any

from pando.backend.model.refusal import Json
from pando.backend.model.text import clip, printable

_CHARACTERS = 160
_TELLING = ("newName", "name", "pattern", "file_path", "topic", "command", "message", "tool_name", "query", "title")


@dataclass(frozen=True, slots=True)
class Reading:
    """A node or a document that a reply showed. `more` counts the other nodes in that reply."""

    snapshot_id: str
    read_id: str
    more: int = 0


def subject_of(arguments: Any, result: Json) -> str:
    return clip(printable(" ".join(word for word in _words(arguments, result) if word)), _CHARACTERS)


def _words(arguments: Any, result: Json) -> list[str]:
    match result:
        case {"nodes": [{"path": str(path), "line": int(line)}, *others]}:
            return [f"{path}:{line}", f"and {len(others)} more" if others else ""]
        case {"documentId": _, "path": str(path)}:
            return [path]
    match arguments:
        case {"queries": list(queries)}:
            return [", ".join(map(_query_words, queries[:4]))]
        case {"action": str(action), "payload": dict(fields)}:
            return [action[:_CHARACTERS], _telling(fields)]
        case {"action": str(action)}:
            return [action[:_CHARACTERS], _telling(arguments)]
        case {"select": str(snapshot_id)}:
            return ["select", snapshot_id[:_CHARACTERS]]
        case dict():
            return [_telling(arguments)]
    return []


def _telling(fields: Json) -> str:
    text = next((value for name in _TELLING if isinstance(value := fields.get(name), str)), "")
    return text[: _CHARACTERS + 1].partition("\n")[0]


def _query_words(query: Any) -> str:
    match query:
        case {"select": str(select), "where": {"name": {"exact": str(sought)} | {"matches": str(sought)}}}:
            return f"{select[:30]} {sought[:_CHARACTERS]}"
        case {"select": str(select), "where": {"calls": _}}:
            return f"{select[:30]} by calls"
        case {"select": str(select)}:
            return select[:30]
    return "…"


def reading_in(result: Json) -> Reading | None:
    match result:
        case {"snapshotId": str(snapshot_id), "nodes": [{"nodeId": str(node_id)}, *others]}:
            return Reading(snapshot_id, node_id, len(others))
        case {"snapshotId": str(snapshot_id), "documentId": str(document_id)} if document_id != "root":
            return Reading(snapshot_id, document_id)
    return None


def awaited_by(tool: str, arguments: Any) -> str:
    """What the call waits for, if it is one that only waits."""
    match tool, arguments:
        case "task", {"action": "wait"}:
            return "a task"
        case "task", {"action": "ask"}:
            return "your answer"
        case "change", {"action": "review", "waitMs": int(limit)} if limit:
            return "your review"
    return ""
