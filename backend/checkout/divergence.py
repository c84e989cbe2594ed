"""How the checkout differs from the head's base, and telling everyone when it does."""

import threading
from dataclasses import dataclass

from pando.backend.checkout.dependencies import dependencies_differ
from pando.backend.checkout.new_base import base_of, git_of, git_wire
from pando.backend.model.ids import SnapshotId
from pando.backend.model.limits import PAGE_SIZE
from pando.backend.model.refusal import Json
from pando.backend.model.replies.events import Diverged
from pando.backend.model.text import clip, counted, printable
from pando.backend.workspace.capture.checkout import Checkout, read_checkout
from pando.backend.workspace.workspace import Workspace

_TOLD = "divergence-told"


@dataclass(frozen=True)
class Difference:
    """`recorded` is the base's git commit and branch."""

    base_id: SnapshotId
    checkout: Checkout
    dependencies: bool
    recorded: Json

    @staticmethod
    def now(workspace: Workspace) -> "Difference":
        base = base_of(workspace)
        checkout = read_checkout(base)
        dependencies = dependencies_differ(workspace, base.snapshot_id, checkout.scan)
        return Difference(base.snapshot_id, checkout, dependencies, git_of(workspace, base.snapshot_id))

    @property
    def git(self) -> Json:
        return git_wire(self.checkout.scan.git)

    @property
    def branch_switched(self) -> bool:
        """A repository that was made or removed meanwhile is no switch."""
        return any(self.recorded.values()) and any(self.git.values()) and self.recorded["branch"] != self.git["branch"]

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

    def to_wire(self) -> Json:
        paths = self.paths
        return {
            "diverged": self.diverged,
            "baseSnapshotId": str(self.base_id),
            "changedFileCount": len(paths),
            "changedPaths": [printable(path) for path in paths[:PAGE_SIZE]],
            "dependenciesChanged": self.dependencies,
            "branchSwitched": self.branch_switched,
            "branch": self.git["branch"],
            "baseBranch": self.recorded["branch"],
            "message": self._message(paths),
        }

    def _message(self, paths: list[str]) -> str:
        named = clip(printable(", ".join(paths[:3])), 200) + ", …" * (len(paths) > 3)
        parts = [
            self.branch_switched and f"it is on {branch_label(self.git)} and not {branch_label(self.recorded)}",
            paths and f"{counted(len(paths), 'file')} changed ({named})",
            self.dependencies and "its dependencies changed",
        ]
        said = "; ".join(part for part in parts if isinstance(part, str))
        return f"The checkout has moved on: {said}." if said else "The checkout has nothing new."


def branch_label(git: Json) -> str:
    return f"branch {git['branch']}" if git["branch"] else "a detached HEAD"


class Divergence:
    """A `diverged` event goes out whenever what is known changes, also when the difference is gone.

    Each agent is told once, on its next call, and again only after the checkout has been in step.
    """

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._database = workspace.store.database
        self._lock = threading.Lock()
        self._known: Json = {"diverged": False}

    def look(self) -> Difference:
        workspace = self._workspace
        while True:
            difference = Difference.now(workspace)
            # An approval writes the checkout before it records the base, and holds this lock throughout.
            with workspace.writing:
                if workspace.snapshot(workspace.head).base_id == difference.base_id:
                    self._announce(difference.to_wire())
                    return difference

    def _announce(self, state: Json) -> None:
        with self._lock:
            known, self._known = self._known, state
            if not state["diverged"] and self._database.setting(_TOLD):
                self._database.set_setting(_TOLD, None)
        if state != known and (state["diverged"] or known["diverged"]):
            self._workspace.events.publish(Diverged(state))

    def tell(self, agent: str) -> None:
        """Queue the notice, if one is due."""
        if not self._known["diverged"]:
            return
        workspace = self._workspace
        with self._lock:
            state = self._known
            base, told = self._database.setting(_TOLD) or (None, [])
            told = told if base == state["baseSnapshotId"] else []
            is_current = state["baseSnapshotId"] == str(workspace.snapshot(workspace.head).base_id)
            if state["diverged"] and is_current and agent not in told:
                message = f"{state['message']} The head does not have that until the person runs `pando sync`."
                with self._database.transaction():
                    workspace.store.agents.tell(agent, "checkout-diverged", message)
                    self._database.set_setting(_TOLD, [state["baseSnapshotId"], [*told, agent]])
