"""The fork tool."""

from typing import Annotated, Literal

from msgspec import Meta

from pando.backend.agents.assignments import Assignments
from pando.backend.agents.fork_state import make_fork, read_all_forks
from pando.backend.checkout.followers import catch_up_now, why_behind
from pando.backend.edits.merge_snapshots import apply_snapshot, merge_fork
from pando.backend.maintenance.drop_fork import drop_fork
from pando.backend.model.ids import parse_id
from pando.backend.model.replies.checkout import Merged
from pando.backend.model.replies.forks import DroppedFork, ForkEntry, ForkList
from pando.backend.model.requests import Id, Request, optional_id
from pando.backend.model.text import printable
from pando.backend.review.change_set import Unapproved
from pando.backend.sibling.dropped import ask_back
from pando.backend.sibling.service import Sibling
from pando.backend.tools.forms import require_form
from pando.backend.tools.middleware.fork_choice import switch
from pando.backend.tools.mutation import MutationRequest, edit_for
from pando.backend.tools.tool import Call, tool
from pando.backend.workspace.workspace import Workspace

_GUIDE = """\
A fork is a head with its own drafts, folder, jobs and reviews. Alone, you work on `main` and need not call this tool.
While another agent holds `main` you have a fork of your own, and a `fork` notice says so. Commit there as usual.

```json
{"action": "list"}
```

```json
{"action": "new", "name": "experiment"}
```

- `list` gives your `current` fork, and each fork's `head`, `agent`, `path`, `changedFileCount`, and by how many syncs
  and approvals it is `behind`.
- `new` (`name`, `snapshotId`) makes a fork, by default from your head and without its drafts. You stay where you are.
- `switch` (`name`) moves you there, also if another agent works on it. Drafts and jobs stay on the fork that you leave.
- `drop` (`name`) removes a fork and its folder. Its drafts become a snapshot first, and its snapshots stay in history.
  Git work and ignored files go to the folder `kept`, and come back with a `new` of that name and snapshot.
  It is refused while the fork has a running job, an open review or another agent.
- `merge` (`name`) brings that fork's head into yours, without its drafts. `pick` (`snapshotId`) repeats one snapshot's
  change here, and `revert` (`snapshotId`) takes one back, wherever it is in history.
- Your fork takes in what is approved or synced by itself. If that conflicts, or while your jobs run, it stays behind
  and a notice says so. `catch-up` takes it in now.
- These four are mutations, with `dryRun`, `compilerCheck` and `expectedSnapshotId`. They refuse as `conflict`, unless
  `conflicts: true` brings the conflicts in as marked drafts. Resolve those, then keep or commit.
  New code that is a risk for the other side's refactoring is a conflict too, unless `accept` has the risk's code.
"""

_MERGING = ["conflicts", "dryRun", "compilerCheck", "expectedSnapshotId"]
# By action, the fields that it needs and those that it may have.
_FIELDS: dict[str, tuple[list[str], list[str]]] = {
    "list": ([], []),
    "new": (["name"], ["snapshotId"]),
    "switch": (["name"], []),
    "drop": (["name"], []),
    "merge": (["name"], [*_MERGING, "accept"]),
    "pick": (["snapshotId"], [*_MERGING, "accept"]),
    "revert": (["snapshotId"], [*_MERGING, "accept"]),
    "catch-up": ([], _MERGING),
}


class ForkRequest(Request, frozen=True):
    action: Literal["list", "new", "switch", "drop", "merge", "pick", "revert", "catch-up"]
    name: Annotated[str, Meta(min_length=1, max_length=40)] | None = None
    snapshot_id: Id | None = None
    conflicts: bool | None = None
    dry_run: bool | None = None
    compiler_check: bool | None = None
    expected_snapshot_id: Id | None = None
    accept: tuple[str, ...] | None = None

    def __post_init__(self) -> None:
        require_form(self, f"`{self.action}`", *_FIELDS[self.action])

    @property
    def is_merge(self) -> bool:
        return "conflicts" in _FIELDS[self.action][1]

    @property
    def is_change(self) -> bool:
        return self.is_merge and not self.dry_run


@tool(
    "fork",
    "List, make, join, merge or drop forks: heads with their own folder. Pick or revert one snapshot.",
    guide=_GUIDE,
)
def _fork(call: Call, request: ForkRequest) -> ForkList | DroppedFork | Merged:
    if request.is_merge:
        return _merge(call, request)
    workspace, name = call.workspace, request.name or ""
    if request.action == "drop":
        dropped = drop_fork(workspace, name, call.author)
        if call.connection.fork == name:
            call.connection.fork = None
        return dropped
    if request.action == "new":
        head = workspace.snapshot(optional_id(request.snapshot_id) or workspace.head).id
        if request.snapshot_id:
            ask_back(workspace, name, head)
        make_fork(workspace, name, head)
    elif request.action == "switch":
        call = switch(call, name)
    return ForkList(call.workspace.fork, read_all_forks(workspace, lambda forks: list(map(_entry, forks))))


def _merge(call: Call, request: ForkRequest) -> Merged:
    options = MutationRequest(
        compiler_check=request.compiler_check is not False,
        dry_run=bool(request.dry_run),
        expected_snapshot_id=request.expected_snapshot_id,
        accept=request.accept or (),
    )
    # `revert` is the operation that puts files back to the base.
    operation = "revert-snapshot" if request.action == "revert" else request.action
    edit, conflicts = edit_for(call, options, "history", operation), bool(request.conflicts)
    if request.name:
        return merge_fork(call.workspace, edit, request.name, conflicts=conflicts)
    if request.snapshot_id:
        snapshot_id, backwards = parse_id(request.snapshot_id), request.action == "revert"
        return apply_snapshot(call.workspace, edit, snapshot_id, backwards=backwards, conflicts=conflicts)
    return catch_up_now(call.workspace, edit, conflicts=conflicts)


def _entry(fork: Workspace) -> ForkEntry:
    work, table = Unapproved.of(fork), fork.store.forks
    path = fork.service(Sibling).path
    return ForkEntry(
        name=fork.fork,
        head=str(work.tree.view.snapshot_id),
        agent=fork.service(Assignments).agent_on(fork.fork) or "",
        path=printable(str(path)),
        changed_file_count=len(work.changes),
        behind=table.bases_after(work.base.snapshot_id),
        behind_reason=why_behind(fork),
    )
