"""The latest calls, snapshots and messages, kept for a workstation that opens later. Use `workspace.service`."""

import itertools
import threading
from collections import deque

from msgspec.structs import replace

from pando.backend.model.limits import MAX_ACTIVITY_ENTRIES
from pando.backend.model.replies.agents import ActivityEntry, RefusedAt
from pando.backend.model.replies.base import read_reply, to_wire
from pando.backend.model.replies.events import (
    ActivityChanged,
    CallEnded,
    Event,
    HeadMoved,
    MessageSent,
    PresenceChanged,
    ScriptFailed,
    ScriptsReloaded,
    SnapshotAdded,
)
from pando.backend.model.text import clip, printable
from pando.backend.workspace.workspace import Workspace

_KEPT = (SnapshotAdded, HeadMoved, CallEnded, PresenceChanged, MessageSent, ScriptFailed, ScriptsReloaded)
_CHARACTERS = 500
_PLACES = 3
# An edit's snapshot is looked for among so many of the last entries, since others may have come in between.
_LOOKED_BACK = 50


class Activity:
    """Once someone has asked for the entries, each new or changed one is published as an `activity` event."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._lock = threading.RLock()
        self._entries: deque[ActivityEntry] = deque(maxlen=MAX_ACTIVITY_ENTRIES)
        self._numbers = itertools.count(1)
        self._newest_by_fork: dict[str, str] = {}
        self._is_watched = False
        workspace.all_events.subscribe(self._hear)

    def watch(self) -> list[ActivityEntry]:
        with self._lock:
            self._is_watched = True
            return [replace(entry) for entry in self._entries]

    def _hear(self, event: Event) -> None:
        if isinstance(event, _KEPT):
            with self._lock:
                if (entry := self._enter(event)) and self._is_watched:
                    self._workspace.events.publish(ActivityChanged(replace(entry)))

    def _enter(self, event: Event) -> ActivityEntry | None:
        """An edit is one entry: its snapshot, which also stands for the move of the head and for the call."""
        match event:
            case SnapshotAdded():
                self._newest_by_fork[event.fork] = event.snapshot_id
            case HeadMoved():
                if event.snapshot_id == self._newest_by_fork.pop(event.fork, None):
                    return None
            case PresenceChanged(session_change=0):
                return None
            case CallEnded(status="applied"):
                for entry in itertools.islice(reversed(self._entries), _LOOKED_BACK):
                    if (entry.kind, entry.snapshot_id, entry.reply_bytes) == ("snapshot", event.snapshot_id, None):
                        entry.reply_bytes, entry.milliseconds = event.reply_bytes, event.milliseconds
                        return entry
        fields = {name: _brief(value) for name, value in to_wire(event).items()}
        entry = read_reply(
            ActivityEntry, fields | {"number": next(self._numbers), "at": self._workspace.now(), "refusal": None}
        )
        if isinstance(event, CallEnded) and isinstance(event.refusal, dict):
            entry.refusal, entry.places = _text(event.refusal.get("message", "")), _places(event.refusal.get("places"))
        self._entries.append(entry)
        return entry


def _text(value: object) -> str:
    return printable(clip(str(value), _CHARACTERS))


def _brief(value: object) -> int | str:
    return int(value) if isinstance(value, int) else _text(value)


def _places(places: object) -> list[RefusedAt]:
    """An output filter may have given them any shape."""
    return [
        RefusedAt(_text(place.get("path", "")), _brief(place.get("line", "")), _text(place.get("message", "")))
        for place in (places[:_PLACES] if isinstance(places, list) else ())
        if isinstance(place, dict)
    ]
