"""What the workspace tells its front ends as it happens. On the wire, `kind` tells the events apart."""

from typing import Literal

import msgspec

from pando.backend.model.refusal import Json
from pando.backend.model.replies.agents import ActivityEntry, TodoItem
from pando.backend.model.replies.base import Reply
from pando.backend.model.replies.checkout import Divergence
from pando.backend.model.replies.jobs import JobRecord
from pando.backend.model.replies.requests import RequestState
from pando.backend.model.replies.started import StartedAgent
from pando.backend.model.snapshots import MAIN, SemanticStatus, Snapshot


class Event(Reply, tag_field="kind", kw_only=True):
    """One that concerns the whole workspace names `main`."""

    fork: str = MAIN


Stage = Literal["capture", "parse", "index", "ready", "failed"]


class Progress(Event, tag="progress"):
    """Of opening and indexing the workspace. `failure` says why it could not be opened."""

    stage: Stage
    done: int
    total: int
    failure: str = ""


class SnapshotAdded(Event, tag="snapshot"):
    snapshot_id: str
    author: str
    summary: str
    semantic_status: SemanticStatus

    @classmethod
    def of(cls, snapshot: Snapshot) -> "SnapshotAdded":
        return cls(str(snapshot.id), snapshot.author, snapshot.summary, snapshot.semantic_status)


class HeadMoved(Event, tag="head"):
    snapshot_id: str
    author: str


class ForksChanged(Event, tag="forks"):
    """Its fork was made or dropped."""


class Annotated(Event, tag="annotation"):
    """A snapshot's whole annotation, after a change of it."""

    snapshot_id: str
    author: str
    title: str = ""
    label: str = ""
    tags: list[str] = []


class CallEnded(Event, tag="call"):
    """An agent's call. The last three fields are its reply's, to which an output filter may have given any shape."""

    author: str
    tool: str
    at: str
    subject: str
    reply_bytes: int
    milliseconds: int
    status: object = None
    refusal: object = None
    snapshot_id: object = None


class PresenceChanged(Event, tag="presence"):
    """An agent came (1), went (-1), or began or ceased to wait (0)."""

    agent: str
    session_change: int


class ActivityChanged(Event, tag="activity"):
    entry: ActivityEntry


class MessageSent(Event, tag="message"):
    agent: str
    text: str
    attachments: list[str] = []


class StartedAgentChanged(Event, tag="started-agent"):
    agent: StartedAgent


class ConversationChanged(Event, tag="conversation"):
    """Entries from the number `first` on are new or changed. While an agent speaks, it comes ten times a second."""

    agent: str
    first: int
    total: int


class NoticesRead(Event, tag="notices-read"):
    """A reply with notices has reached an agent, or turned out not to."""

    agent: str


class TodoChanged(Event, tag="todo"):
    agent: str
    items: list[TodoItem]


class RightsChanged(Event, tag="rights"):
    pass


class RequestChanged(Event, tag="request"):
    """The person was asked something, or it was answered or withdrawn."""

    request_id: str
    state: RequestState


class JobChanged(Event, tag="job"):
    """A job started or ended."""

    job: JobRecord


class JobPrinted(Event, tag="job-output"):
    """There is more to read. It comes at most ten times a second, or 25 for a job with a terminal."""

    job_id: str
    total_bytes: int


SiblingNews = Literal[
    "drafts-set-aside",
    "drafts-destroyed",
    "commits-set-aside",
    "files-rescued",
    "dependencies-differ",
    "sibling-behind",
]


class SiblingChanged(Event, tag="sibling"):
    """As the agents' notice of that name. While the sibling is behind, as on a full disk, jobs are refused."""

    what: SiblingNews
    message: str


class ReviewChanged(Event, tag="review"):
    what: str
    review_id: str
    title: str
    author: str = ""


class Diverged(Event, tag="diverged"):
    """The difference between the checkout and the base has changed."""

    divergence: Divergence


class PanoChanged(Event, tag="pano"):
    pass


class ScriptFailed(Event, tag="script-failed"):
    message: str


class ScriptsReloaded(Event, tag="scripts-reloaded"):
    pass


class HostStopped(Event, tag="stopped"):
    """By `pando stop`, so front ends must not start it again unasked."""


class Connected(Event, tag="connected"):
    """Made by the front end itself, as is `Disconnected`. Events may have been missed."""


class Disconnected(Event, tag="disconnected"):
    pass


_BY_KIND = {kind.__struct_config__.tag: kind for kind in Event.__subclasses__()}


def read_event(wire: Json) -> Event:
    return msgspec.convert(wire, _BY_KIND[wire["kind"]])
