"""What the top bar and the banner say, as it follows from the host's events."""

from dataclasses import dataclass, field
from datetime import datetime

from textual.message import Message

from pando.backend.model.replies.agents import AgentState
from pando.backend.model.replies.checkout import Divergence
from pando.backend.model.replies.events import CallEnded, Progress
from pando.backend.model.replies.forks import ForkConflict, ForkHead
from pando.backend.model.replies.history import SnapshotSummary
from pando.backend.model.replies.started import BUSY_STATES
from pando.backend.model.replies.work import ForkWork
from pando.backend.model.text import counted
from pando.widgets.agent_rows import is_present, state_of
from pando.widgets.bars import WIDE_COLUMNS, progress_runs
from pando.widgets.history_graph import author_run
from pando.widgets.styled_text import Run

_STAGES = {"capture": "capturing", "parse": "parsing", "index": "indexing"}
# Every edit has a few files indexed again, and a bar for those would only flicker.
_FEW_FILES = 20


class StatusLoaded(Message, bubble=False):
    """Tells open dialogs that a part of the status is new."""


@dataclass
class Status:
    """`lost` is why there is no host, while there is none."""

    progress: Progress = field(default_factory=lambda: Progress("capture", 0, 0))
    head: SnapshotSummary | None = None
    agents: list[AgentState] = field(default_factory=list)
    forks: list[ForkHead] = field(default_factory=list)
    conflicts: list[ForkConflict] = field(default_factory=list)
    divergence: Divergence | None = None
    branch: str = ""
    lost: str = ""
    failure: str = ""
    script_problem: str = ""

    @property
    def trouble(self) -> str:
        return self.lost or self.failure or self.script_problem

    @property
    def news(self) -> str:
        return self.divergence.message if self.divergence and self.divergence.diverged else ""

    def is_busy(self, name: str) -> bool:
        """Whether that is a started agent in a turn."""
        return any(each.name == name and each.started and each.started.state in BUSY_STATES for each in self.agents)

    def note_progress(self, progress: Progress) -> bool:
        """Whether a failure has just been overcome. A mere new attempt does not count."""
        self.progress, stage, failed = progress, progress.stage, bool(self.failure)
        if stage == "failed":
            self.failure = progress.failure
        elif stage in ("index", "ready") or (stage == "parse" and progress.done):
            self.failure = ""
        return failed and not self.failure

    def note_call(self, call: CallEnded) -> None:
        for agent in self.agents:
            if agent.name == call.author:
                agent.last_call_at = call.at
                if call.status == "applied":
                    agent.last_edit_at = call.at

    def states(self, work: ForkWork | None, width: int) -> list[list[Run]]:
        """Those that the top bar always has room for."""
        states = []
        is_brief = self.progress.stage == "index" and self.progress.total <= _FEW_FILES
        if (label := _STAGES.get(self.progress.stage)) and not (self.lost or is_brief):
            states.append(progress_runs(label, self.progress.done, self.progress.total, width))
        if head := self.head:
            verdict = _verdict(head, work)
            if not (states and verdict and width < WIDE_COLUMNS):
                states.append([("head ", "muted"), (head.snapshot_id, "head")])
            if verdict:
                states.append([verdict])
        return states

    def agent_states(self, now: datetime) -> list[list[Run]]:
        present = [agent for agent in self.agents if is_present(agent) and not self.lost]
        present.sort(key=lambda agent: agent.last_call_at or "", reverse=True)
        return [[author_run(agent.name, 20), (" ", ""), state_of(agent, now)] for agent in present]


def _verdict(head: SnapshotSummary, work: ForkWork | None) -> Run | None:
    """Nothing has checked the drafts, so the head's verdict does not stand for a fork that has some."""
    if work and work.conflict_count:
        return counted(work.conflict_count, "conflict"), "refused"
    if work and work.draft_count:
        return counted(work.draft_count, "draft"), "warning"
    verdict = head.semantic_status
    return (verdict, "checked" if verdict == "checked" else "warning") if head.parent_id else None
