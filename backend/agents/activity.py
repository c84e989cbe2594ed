"""The latest calls, snapshots and messages, kept for a workstation that opens later. Use `workspace.service`."""

import itertools
import threading
from collections import deque
from typing import Any

from pando.backend.model.limits import MAX_ACTIVITY_ENTRIES
from pando.backend.model.refusal import Json
from pando.backend.model.replies.base import to_wire
from pando.backend.model.replies.events import ActivityChanged, Event
from pando.backend.model.text import clip, printable
from pando.backend.workspace.workspace import Workspace

_KEPT = {
    "snapshot": ("author", "snapshotId", "summary", "semanticStatus"),
    "head": ("author", "snapshotId"),
    "call": ("author", "tool", "subject", "status", "snapshotId", "replyBytes", "milliseconds"),
    "presence": ("agent", "sessionChange"),
    "message": ("agent", "text"),
    "script-failed": ("message",),
    "scripts-reloaded": (),
}
_CHARACTERS = 500
_PLACES = 3
# An edit's snapshot is looked for among so many of the last entries, since others may have come in between.
_LOOKED_BACK = 50


class Activity:
    """Once someone has asked for the entries, each new or changed one is published as an `activity` event."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._lock = threading.RLock()
        self._entries: deque[Json] = deque(maxlen=MAX_ACTIVITY_ENTRIES)
        self._numbers = itertools.count(1)
        self._newest_snapshot: str | None = None
        self._is_watched = False
        workspace.events.subscribe(self._hear)

    def watch(self) -> list[Json]:
        with self._lock:
            self._is_watched = True
            return [dict(entry) for entry in self._entries]

    def _hear(self, event: Event) -> None:
        if event.__struct_config__.tag in _KEPT:
            with self._lock:
                if (entry := self._enter(to_wire(event))) and self._is_watched:
                    self._workspace.events.publish(ActivityChanged(dict(entry)))

    def _enter(self, event: Json) -> Json | None:
        """An edit is one entry: its snapshot, which also stands for the move of the head and for the call."""
        kind, snapshot_id = event["kind"], event.get("snapshotId")
        if kind == "snapshot":
            self._newest_snapshot = snapshot_id
        elif kind == "head":
            is_of_edit, self._newest_snapshot = snapshot_id == self._newest_snapshot, None
            if is_of_edit:
                return None
        elif kind == "presence" and not event["sessionChange"]:
            return None
        elif kind == "call" and event.get("status") == "applied":
            for entry in itertools.islice(reversed(self._entries), _LOOKED_BACK):
                if entry["kind"] == "snapshot" and entry["snapshotId"] == snapshot_id and "replyBytes" not in entry:
                    entry.update(replyBytes=event["replyBytes"], milliseconds=event["milliseconds"])
                    return entry
        entry = {"kind": kind, "number": next(self._numbers), "at": self._workspace.now()}
        entry |= {name: _brief(event[name]) for name in _KEPT[kind] if name in event}
        self._entries.append(entry | _refusal_in(event))
        return self._entries[-1]


def _brief(value: Any) -> int | str:
    return value if isinstance(value, int) else printable(clip(str(value), _CHARACTERS))


def _refusal_in(event: Json) -> Json:
    """An output filter may have given it any shape."""
    if not isinstance(refusal := event.get("refusal"), dict):
        return {}
    places = refusal["places"][:_PLACES] if isinstance(refusal.get("places"), list) else []
    shown = [
        {name: _brief(each.get(name, "")) for name in ("path", "line", "message")}
        for each in places
        if isinstance(each, dict)
    ]
    return {"refusal": str(_brief(refusal.get("message", ""))), "places": shown}
