"""The account's workspaces, who writes on the board, and whether an agent is listening."""

import contextlib
import itertools
import os
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from sqlite3 import Row

from pando.backend.model.limits import PAGE_SIZE, PANO_LISTENING_SECONDS
from pando.backend.model.refusal import Refusal
from pando.backend.model.replies.pano import (
    BoardWorkspace,
)
from pando.backend.model.snapshots import PERSON
from pando.backend.model.text import clip
from pando.backend.pano.database import BoardDatabase
from pando.backend.pano.validation import SUPERVISOR
from pando.backend.workspace.locations import Locations

SUPERVISOR_FOLDER = "pano"
_HEARTBEAT = "listening"


@dataclass(frozen=True, slots=True)
class Member:
    """A workspace. `folder` is relative to the data folder."""

    id: int
    name: str
    folder: str


@dataclass(frozen=True, slots=True)
class Writer:
    """An agent in its workspace, or with neither the person."""

    workspace: Member | None = None
    agent: str | None = None

    @property
    def columns(self) -> tuple[int | None, str | None]:
        return (self.workspace.id if self.workspace else None, self.agent)

    def __str__(self) -> str:
        return f"@{self.workspace.name}" if self.workspace else "The person"


def note_listening(folder: Path, now: datetime) -> None:
    """A file's time and not a row, so that an agent's every call costs the database nothing."""
    with contextlib.suppress(OSError):
        (folder / _HEARTBEAT).touch()
        os.utime(folder / _HEARTBEAT, (now.timestamp(), now.timestamp()))


class Members:
    """A captured project joins when it is first looked for. A removed one keeps its name, for what it wrote."""

    def __init__(self, database: BoardDatabase) -> None:
        self._database = database

    def present(self) -> list[Member]:
        folders = [SUPERVISOR_FOLDER, *self._captured()]
        known = set(self._database.column("SELECT folder FROM workspaces"))
        for folder in folders:
            if folder not in known:
                self._enrol(folder)
        rows = self._database.rows("SELECT id, name, folder FROM workspaces ORDER BY name = ?, name", SUPERVISOR)
        return [Member(*row) for row in rows if row["folder"] in folders]

    def in_folder(self, folder: Path) -> Member:
        relative = folder.relative_to(self._database.home).as_posix()
        return next(member for member in self.present() if member.folder == relative)

    def follow(self, old: Path, new: Path) -> None:
        """A workspace whose folder is renamed keeps its name, docs and tasks. One that was removed gives way."""
        before, after = (folder.relative_to(self._database.home).as_posix() for folder in (old, new))
        with self._database.changing():
            if self._database.value("SELECT 1 FROM workspaces WHERE folder = ?", before):
                self._database.write("UPDATE workspaces SET folder = 'removed/' || id WHERE folder = ?", after)
                self._database.write("UPDATE workspaces SET folder = ? WHERE folder = ?", after, before)

    def with_id(self, member_id: int) -> Member:
        return Member(*self._database.row("SELECT id, name, folder FROM workspaces WHERE id = ?", member_id))

    def named(self, name: str) -> Member:
        members = self.present()
        for member in members:
            if member.name.lower() == name.removeprefix("@").lower():
                return member
        hint = f"The workspaces are {', '.join(member.name for member in members[: 5 * PAGE_SIZE])}."
        raise Refusal("not-found", f"There is no workspace {clip(name, 80)!r}.", hint)

    def is_listening(self, member: Member) -> bool:
        try:
            heard = (self._database.home / member.folder / _HEARTBEAT).stat().st_mtime
        except OSError:
            return False
        return self._database.clock().timestamp() - heard < PANO_LISTENING_SECONDS

    def describe(self, member: Member) -> BoardWorkspace:
        return BoardWorkspace(member.name, str(member.id), self.is_listening(member))

    def describe_present(self) -> list[BoardWorkspace]:
        return [self.describe(member) for member in self.present()]

    def author_of(self, row: Row) -> str:
        return PERSON.name if row["workspace_id"] is None else self.with_id(row["workspace_id"]).name

    def _captured(self) -> list[str]:
        """Oldest first, so that of two projects with one name the earlier keeps it."""
        found = []
        for folder in self._database.home.glob("workspaces/*"):
            with contextlib.suppress(OSError):
                found.append((Locations(folder, folder).store.stat().st_mtime, f"workspaces/{folder.name}"))
        return [folder for _, folder in sorted(found)]

    def _enrol(self, folder: str) -> None:
        stem = Path(folder).name.rpartition("-")[0].strip("._-") or "project"
        with self._database.changing():
            taken = {PERSON.name, *self._database.column("SELECT lower(name) FROM workspaces")}
            names = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
            name = next(name for name in names if name.lower() not in taken)
            self._database.write("INSERT OR IGNORE INTO workspaces (name, folder) VALUES (?, ?)", name, folder)
