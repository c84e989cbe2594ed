"""How the checkout differs from what Pando last took in."""

from pando.backend.model.replies.base import Reply


class Divergence(Reply):
    """What a sync would take in. `baseBranch` is the git branch that the base was recorded on."""

    diverged: bool
    base_snapshot_id: str
    changed_file_count: int
    changed_paths: list[str]
    dependencies_changed: bool
    branch_switched: bool
    branch: str | None
    base_branch: str | None
    message: str
