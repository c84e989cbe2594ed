"""Jobs, runs, the sibling and the person's switches."""

from typing import Literal

from pando.backend.model.replies.base import Reply
from pando.backend.model.replies.code import Definition
from pando.backend.model.snapshots import MAIN

JobState = Literal["running", "exited", "cancelled", "timed-out", "lost"]
JobMark = Literal["passed", "failed"]
Right = Literal["changes", "network"]
UNCONFINED_JOBS = "Jobs are not confined: they can use the network, read your files and write the checkout."


class JobWarning(Reply):
    code: str
    message: str


class JobPort(Reply):
    """A port on which a job listens, and where the person reaches it."""

    port: int
    url: str


class JobRecord(Reply, kw_only=True):
    """`network` says whether it could reach one. With `whyNotCounted`, its result says nothing about the snapshot.

    `fork` is empty if it was started on a snapshot.
    """

    job_id: str
    state: JobState
    exit_code: int | None = None
    snapshot_id: str
    command: str
    author: str
    fork: str = MAIN
    started_at: str
    ended_at: str = ""
    head_moved: bool
    drafts_present: bool
    why_not_counted: str = ""
    confined: bool
    network: bool
    terminal: bool = False
    dropped_bytes: int = 0
    warnings: list[JobWarning] = []
    ports: list[JobPort] = []


class JobPage(Reply):
    """Newest first."""

    jobs: list[JobRecord]
    exhausted: bool
    running_count: int


class JobMarks(Reply):
    """By snapshot ID, whether the checks that ran there passed."""

    marks: dict[str, JobMark]


class OutputWindow(Reply):
    """A stretch of a job's output. Each row is its offset, and its runs of text with their meanings."""

    rows: list[tuple[int, list[tuple[str, str]]]]
    at_start: bool
    at_end: bool
    total_bytes: int


class TerminalScreen(Reply):
    """Each row's runs of text with their meanings. The rows in `wrapping` go on in the next.

    `cursor` is its column and row, or null if it is hidden.
    """

    rows: list[list[tuple[str, str]]]
    wrapping: list[int]
    cursor: tuple[int, int] | None
    is_full_screen: bool


class JobWindow(OutputWindow):
    """At the end, a running terminal's `screen` follows the rows. Its rows' offsets count on from `totalBytes`."""

    job: JobRecord
    screen: TerminalScreen | None = None


class JobPlaces(Reply):
    """The places that a line of output may mean, and the snapshot in which its numbers hold."""

    snapshot_id: str
    places: list[Definition]


class TypedCommand(Reply):
    command: str
    terminal: bool


class TypedCommands(Reply):
    """Newest first."""

    commands: list[TypedCommand]


class JobMatch(Reply):
    """The offset of the row that was found, or null."""

    offset: int | None


class RunState(JobRecord):
    """A run with its job. `runStatus` is the job's state, with `succeeded` or `failed` for `exited`."""

    run_id: str
    kind: str
    target: str
    run_status: str
    folder: str


class RunList(Reply):
    runs: list[RunState]


class Reindexed(Reply):
    snapshot_id: str
    file_count: int
    relationship_count: int


class EndpointCall(Reply):
    """Put `files` into a folder. At the top of the sibling, run `command` with that folder's `script` and a descriptor.

    It reads the argument as JSON from its input, where nothing means none, and writes the result to the descriptor.
    """

    command: list[str]
    script: str
    files: dict[str, str]


class SiblingState(Reply):
    """`whyElsewhere` says why it is not beside the checkout, and `whyUnmounted` why it is a real folder."""

    path: str
    mode: Literal["fuse", "folder"]
    draft_count: int
    drafts: list[str]
    differing_lock_files: list[str]
    why_elsewhere: str = ""
    why_unmounted: str = ""


class Allowed(Reply):
    changes: bool
    network: bool

    def allows(self, right: Right) -> bool:
        return self.changes if right == "changes" else self.network


class AgentAllowed(Allowed):
    """`ownSettings` are the switches in which it does not follow the workspace."""

    name: str
    own_settings: list[Right]


class SwitchSettings(Reply):
    """With `whyUnconfined`, jobs reach the network whatever the switches say."""

    workspace: Allowed
    agents: list[AgentAllowed]
    why_unconfined: str = ""


class ShellCommand(Reply):
    name: str
    operands: str
    summary: str
    available: bool


class ShellHelp(Reply):
    """`layout` says what each folder of the sibling is for, and `text` is what `help` prints."""

    layout: dict[str, str]
    commands: list[ShellCommand]
    text: str
