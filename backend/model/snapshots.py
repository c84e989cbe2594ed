"""Snapshots and their authors."""

import re
from dataclasses import dataclass
from typing import Literal

from pando.backend.model.ids import SnapshotId
from pando.backend.model.limits import MAX_AGENT_NAME
from pando.backend.model.refusal import invalid

HistoryType = Literal["semantic", "node", "entry", "opaque", "indexing", "history", "compatibility", "discovery"]
SemanticStatus = Literal["checked", "unchecked", "unavailable"]
# The fork that every workspace has.
MAIN = "main"
# A name ends a folder's name, after `-pando-`, on disks that may ignore case.
_FORK_NAME = re.compile(r"(?!.*pando)[a-z0-9][a-z0-9._-]{0,39}")


def check_fork_name(name: str) -> str:
    if not _FORK_NAME.fullmatch(name):
        hint = "Use up to 40 lower-case letters, digits, dots, dashes and underscores, without the word pando."
        raise invalid(f"{name[:60]!r} cannot be a fork's name.", hint)
    return name


@dataclass(frozen=True, slots=True)
class Author:
    """Who makes a call: the person, or an agent by its durable name."""

    name: str
    is_person: bool = False


PERSON = Author("you", is_person=True)
# The author of the merges by which forks follow the base.
PANDO = Author("pando")
# Of a save that more than one can have made.
UNKNOWN = "unknown"


def agent_named(name: str) -> Author:
    if not name.strip() or len(name) > MAX_AGENT_NAME or not name.isprintable() or name.strip().lower() == PERSON.name:
        hint = f"Use 1 to {MAX_AGENT_NAME} printable characters. {PERSON.name!r} stands for the person."
        raise invalid(f"{name[: MAX_AGENT_NAME + 1]!r} cannot be an agent's name.", hint)
    return Author(name)


@dataclass(frozen=True, slots=True)
class Snapshot:
    """`base_id` is the snapshot that recorded the checkout state which this one builds on.

    It was made on `fork`. A merge has a second parent, `merged_id`.
    """

    id: SnapshotId
    parent_id: SnapshotId | None
    base_id: SnapshotId
    type: HistoryType
    operation: str
    summary: str
    author: str
    created_at: str
    semantic_status: SemanticStatus
    dependency_generation: int
    fork: str = MAIN
    merged_id: SnapshotId | None = None

    @property
    def is_base(self) -> bool:
        return self.base_id == self.id
