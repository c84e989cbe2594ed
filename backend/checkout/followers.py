"""Keeping every fork on the newest base. Use `workspace.service(Followers)`.

The transaction that records a base notes for each fork that it has yet to take it in, so a crash loses none. A fork
that cannot is tried again when its jobs end, after each of its edits, and when a host starts. One whose head was
merely moved back has no such note, and stays where it was put.
"""

import logging
from concurrent.futures import ThreadPoolExecutor

from pando.backend.checkout.catch_up import stage_catch_up
from pando.backend.checkout.new_base import git_of, is_switch
from pando.backend.edits.commit import SnapshotBatch
from pando.backend.edits.keep_drafts import stage_drafts
from pando.backend.edits.merge_snapshots import conclude, unchanged
from pando.backend.edits.pipeline import Edit, begin
from pando.backend.jobs.service import Jobs
from pando.backend.model.refusal import Refusal
from pando.backend.model.replies.checkout import Merged
from pando.backend.model.replies.events import Event, JobChanged, SnapshotAdded
from pando.backend.model.replies.receipts import GitPosition, Receipt
from pando.backend.model.snapshots import PERSON
from pando.backend.model.text import clip, counted, printable
from pando.backend.sibling.service import Sibling
from pando.backend.sibling.update import SHOWN_SETTING
from pando.backend.store.forks import ForkSettings
from pando.backend.workspace.descent import split
from pando.backend.workspace.drafts import Drafts
from pando.backend.workspace.workspace import Workspace

_SETTING = "behind"
# The kinds of notices. Only the first asks something of an agent.
_BEHIND, _WAITS = "fork-behind", "fork-waits"
_DUE = "It is about to take the base in."
_OTHER_BRANCH = "Its work is for another git branch."
_CONFLICT = "It conflicts with the base in"
_JOBS = "It takes the base in when its jobs have ended."
_HINT = 'fork, action "catch-up", takes the base in now; with conflicts: true, conflicts come as marked drafts.'
# A fork whose edit takes longer than this catches up afterwards, and the approval does not wait for it.
_PATIENCE_SECONDS = 2


def why_behind(fork: Workspace) -> str:
    """Empty for a fork that is on the newest base."""
    if fork.snapshot(fork.head).base_id == fork.store.history.base_id:
        return ""
    return fork.settings.setting(_SETTING) or "Its head was put on an older snapshot."


def conflict_with_base(workspace: Workspace, fork: str) -> str:
    """Empty unless that is why the fork is behind. It opens no fork."""
    reason = ForkSettings(workspace.store.database, fork).setting(_SETTING) or ""
    return reason if reason.startswith(_CONFLICT) else ""


def tell_of_warnings(fork: Workspace, receipt: Receipt) -> None:
    if warnings := receipt.warnings:
        message = (
            f"The checkout's changes came in, and the head now has {counted(receipt.warning_count, 'warning')}"
            f", first at {warnings[0].path}:{warnings[0].line}: {clip(warnings[0].message, 300)}"
        )
        fork.store.agents.tell_others(PERSON, "sync-warnings", message, fork.fork)


def note_caught_up(fork: Workspace) -> None:
    """In the transaction that moves its head. A newer base may have come while the merge was planned."""
    if fork.snapshot(fork.head).base_id == fork.store.history.base_id:
        fork.settings.set_setting(_SETTING, None)
        for kind in (_BEHIND, _WAITS):
            fork.store.agents.take_back(kind, fork.fork)


def catch_up_now(fork: Workspace, edit: Edit, *, conflicts: bool) -> Merged:
    """On request, so running jobs and another git branch do not hold it back."""
    with fork.writing:
        batch, base = begin(fork, edit), fork.snapshot(fork.store.history.base_id)
        if batch.last.base_id == base.id:
            return unchanged(fork, edit)
        moved = stage_catch_up(batch, base, fork.view(base.id), edit.author, checked=edit.checked)
        merge = (moved.candidate, moved.receipt, moved.conflicts)
        return conclude(batch, edit, *merge, conflicts=conflicts, also=lambda: note_caught_up(fork))


class Followers:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._later = ThreadPoolExecutor(1, "catch-up")
        self._stop_listening = workspace.all_events.subscribe(self._hear)
        for name in workspace.store.forks.names():
            if self._settings(name).setting(_SETTING) not in (None, _OTHER_BRANCH):
                self._later.submit(self._follow_later, workspace.on_fork(name))

    def close(self) -> None:
        self._stop_listening()
        self._later.shutdown(cancel_futures=True)

    def settle(self) -> None:
        """Wait for the attempts that are under way in the background."""
        self._later.submit(bool).result()

    def note_new_base(self, previous: GitPosition, now: GitPosition, *, carry: bool) -> None:
        """In the transaction that records it. With `carry`, work follows the checkout to another git branch."""
        workspace = self._workspace
        for name in workspace.store.forks.names():
            own = git_of(workspace, workspace.snapshot(workspace.store.history.head(name) or 0).base_id)
            follows = not is_switch(own, now) or (carry and not is_switch(own, previous))
            self._settings(name).set_setting(_SETTING, _DUE if follows else _OTHER_BRANCH)

    def follow_all(self) -> None:
        """Hold no fork's lock."""
        for name in self._workspace.store.forks.names():
            if self._settings(name).setting(_SETTING):
                try:
                    fork = self._workspace.on_fork(name)
                except Refusal:
                    # It was dropped meanwhile.
                    continue
                if not fork.writing.acquire(timeout=_PATIENCE_SECONDS):
                    self._later.submit(self._follow_later, fork)
                    continue
                try:
                    self.follow(fork)
                finally:
                    fork.writing.release()

    def follow(self, fork: Workspace) -> None:
        """Take the base in if that is due and possible, or else tell the fork's agents why not."""
        with fork.writing:
            noted = fork.settings.setting(_SETTING)
            if not noted or fork.store.history.head(fork.fork) is None or fork not in fork.open_forks:
                return
            try:
                reason = _try_catching_up(fork, is_for_other_branch=noted == _OTHER_BRANCH)
            except Refusal as refusal:
                reason = refusal.message
            with fork.store.database.transaction():
                # A newer base may have been noted meanwhile.
                if reason and reason != noted == fork.settings.setting(_SETTING):
                    fork.settings.set_setting(_SETTING, reason)
                if reason and (reason != noted or reason == _OTHER_BRANCH):
                    message = f"Fork {fork.fork} is behind the checkout. {reason} {_HINT}"
                    kind = _WAITS if reason in (_OTHER_BRANCH, _JOBS, _DUE) else _BEHIND
                    fork.store.agents.tell_others(PERSON, kind, message, fork.fork)

    def _settings(self, name: str) -> ForkSettings:
        return ForkSettings(self._workspace.store.database, name)

    def _hear(self, event: Event) -> None:
        has_job_ended = isinstance(event, JobChanged) and event.job.state != "running"
        # An attempt that is under way may just have seen that job running.
        waiting_for_more = (None, _OTHER_BRANCH) if has_job_ended else (None, _OTHER_BRANCH, _DUE, _JOBS)
        if has_job_ended or isinstance(event, SnapshotAdded):
            for fork in self._workspace.open_forks:
                if fork.fork == event.fork and fork.settings.setting(_SETTING) not in waiting_for_more:
                    self._later.submit(self._follow_later, fork)

    def _follow_later(self, fork: Workspace) -> None:
        try:
            self.follow(fork)
        except Exception:
            logging.getLogger(__name__).exception("Fork %s could not take the base in", fork.fork)


def _try_catching_up(fork: Workspace, *, is_for_other_branch: bool) -> str:
    """The reason why it stays behind, if it does."""
    history = fork.store.history
    base, has_jobs = fork.snapshot(history.base_id), False
    if fork.snapshot(fork.head).base_id == base.id:
        with fork.store.database.transaction():
            note_caught_up(fork)
        return ""
    if fork.settings.setting(SHOWN_SETTING):
        # A folder that nobody has opened since the host started may hold drafts too.
        fork.service(Sibling)
        has_jobs = fork.service(Jobs).busy
    if is_for_other_branch and (has_jobs or fork.service(Drafts).paths() or split(fork, [fork.head], [base.id]).ours):
        return _OTHER_BRANCH
    batch = SnapshotBatch(fork)
    if not has_jobs:
        stage_drafts(batch, None)
    moved = stage_catch_up(batch, base, fork.view(base.id))
    if moved.conflicts:
        named = ", ".join(dict.fromkeys(printable(conflict.path) for conflict in moved.conflicts))
        return f"{_CONFLICT} {clip(named, 300)}."
    # Jobs cannot tell a move that changes nothing, such as the approval of the fork's own work.
    if has_jobs and (moved.candidate.changes or batch.view.generation != moved.candidate.base.generation):
        return _JOBS

    def record() -> None:
        note_caught_up(fork)
        tell_of_warnings(fork, moved.receipt)

    batch.commit(record)
    return ""
