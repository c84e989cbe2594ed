"""How the checkout differs from the base, and telling everyone when it does."""

import threading
from dataclasses import dataclass

from pando.backend.checkout.dependencies import dependencies_differ
from pando.backend.checkout.new_base import BaseLock, git_of, git_position, is_switch
from pando.backend.checkout.secret_questions import ask_about_secrets
from pando.backend.model.ids import SnapshotId
from pando.backend.model.limits import PAGE_SIZE
from pando.backend.model.replies.checkout import Divergence
from pando.backend.model.replies.events import Diverged
from pando.backend.model.replies.receipts import GitPosition
from pando.backend.model.text import clip, counted, printable
from pando.backend.sibling.git.repository import note_checkout_commit
from pando.backend.workspace.capture.checkout import Checkout, read_checkout
from pando.backend.workspace.workspace import Workspace

_TOLD = "divergence-told"


@dataclass(frozen=True)
class Difference:
    """`recorded` is the base's git commit and branch."""

    base_id: SnapshotId
    checkout: Checkout
    dependencies: bool
    recorded: GitPosition

    @staticmethod
    def now(workspace: Workspace) -> "Difference":
        base = workspace.view(workspace.store.history.base_id)
        checkout = read_checkout(base)
        ask_about_secrets(workspace, checkout.scan)
        dependencies = dependencies_differ(workspace, base.snapshot_id, checkout.scan)
        return Difference(base.snapshot_id, checkout, dependencies, git_of(workspace, base.snapshot_id))

    @property
    def git(self) -> GitPosition:
        return git_position(self.checkout.scan.git)

    @property
    def branch_switched(self) -> bool:
        return is_switch(self.recorded, self.git)

    @property
    def diverged(self) -> bool:
        return bool(self.checkout.tree.changes) or self.dependencies or self.branch_switched

    @property
    def paths(self) -> list[str]:
        """Folders count only if nothing else differs."""
        tree = self.checkout.tree
        old = tree.view.manifest.by_path
        files = [path for path, draft in tree.changes.items() if (draft.kind or old[path].kind) != "directory"]
        return sorted(files or tree.changes)

    def to_reply(self) -> Divergence:
        paths = self.paths
        return Divergence(
            diverged=self.diverged,
            base_snapshot_id=str(self.base_id),
            changed_file_count=len(paths),
            changed_paths=[printable(path) for path in paths[:PAGE_SIZE]],
            dependencies_changed=self.dependencies,
            branch_switched=self.branch_switched,
            branch=self.git.branch,
            base_branch=self.recorded.branch,
            message=self._message(paths),
        )

    def _message(self, paths: list[str]) -> str:
        parts = []
        if self.branch_switched:
            parts.append(f"it is on {branch_label(self.git)} and not {branch_label(self.recorded)}")
        if paths:
            named = clip(printable(", ".join(paths[:3])), 200) + (", …" if len(paths) > 3 else "")
            parts.append(f"{counted(len(paths), 'file')} changed ({named})")
        if self.dependencies:
            parts.append("its dependencies changed")
        return f"The checkout has moved on: {'; '.join(parts)}." if parts else "The checkout has nothing new."


def branch_label(git: GitPosition) -> str:
    return f"branch {git.branch}" if git.branch else "a detached HEAD"


class DivergenceNotices:
    """A `diverged` event goes out whenever what is known changes, also when the difference is gone.

    Each agent is told once, on its next call, and again only after the checkout has been in step.
    """

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._database = workspace.store.database
        self._lock = threading.Lock()
        self._known: Divergence | None = None

    def look(self) -> Difference:
        workspace = self._workspace
        while True:
            difference = Difference.now(workspace)
            # An approval writes the checkout before it records the base, and holds this lock throughout.
            with workspace.service(BaseLock).held:
                if workspace.store.history.base_id == difference.base_id:
                    if not difference.diverged:
                        note_checkout_commit(workspace, difference.base_id, difference.git.commit)
                    self._announce(difference.to_reply())
                    return difference

    def _announce(self, state: Divergence) -> None:
        with self._lock:
            known, self._known = self._known, state if state.diverged else None
            if not state.diverged and self._database.setting(_TOLD):
                self._database.set_setting(_TOLD, None)
        if self._known != known:
            self._workspace.events.publish(Diverged(state))

    def tell(self, agent: str) -> None:
        """Queue the notice, if one is due."""
        if not self._known:
            return
        workspace = self._workspace
        with self._lock:
            if not (state := self._known):
                return
            base, told = self._database.setting(_TOLD) or (None, [])
            told = told if base == state.base_snapshot_id else []
            if state.base_snapshot_id == str(workspace.store.history.base_id) and agent not in told:
                message = f"{state.message} The head does not have that until the person runs `pando sync`."
                with self._database.transaction():
                    workspace.store.agents.tell(agent, "checkout-diverged", message)
                    self._database.set_setting(_TOLD, [state.base_snapshot_id, [*told, agent]])
