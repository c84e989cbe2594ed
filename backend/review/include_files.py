"""Taking omitted files into a fork's history, and so into its review."""

from collections.abc import Callable, Collection

from pando.backend.diff.file_changes import FileChange, project_path
from pando.backend.edits.commit import SnapshotBatch
from pando.backend.edits.keep_drafts import stage_drafts
from pando.backend.model.manifest import folders_of
from pando.backend.model.paths import is_within
from pando.backend.model.refusal import Refusal, invalid
from pando.backend.model.replies.changes import Committed
from pando.backend.model.snapshots import PERSON
from pando.backend.model.text import clip
from pando.backend.review.omitted_files import files_in
from pando.backend.review.restage import restage
from pando.backend.review.reviews import Reviews
from pando.backend.sibling.service import Sibling
from pando.backend.sibling.tree import Tree
from pando.backend.workspace.capture.pandoignore import PandoIgnore
from pando.backend.workspace.drafts import Drafts
from pando.backend.workspace.workspace import Workspace


def include(
    workspace: Workspace, review_id: int, paths: Collection[str] | None, is_cancelled: Callable[[], bool]
) -> Committed:
    """Stage the review again with these ignored files, or with all that it names. The new one has to be read too."""
    reviews = workspace.service(Reviews)
    review = reviews.require_open(review_id)
    fork, staged = reviews.fork_of(review), review.staged
    named = [file.path for file in staged.omitted if file.reason != "pandoignore"]
    wanted = named if paths is None else [project_path(path) for path in paths]
    if not wanted:
        raise Refusal("not-found", f"Review {review_id} omits no file that it can hold.", "Name an ignored path.")
    with fork.writing:
        (root, ignored), private = fork.service(Sibling).ignored(), PandoIgnore(fork.locations.checkout)
        files = []
        for path in wanted:
            tops = [
                path if is_within(path, top) else top for top in ignored if is_within(path, top) or is_within(top, path)
            ]
            found = [file for top in tops if Tree(root).status(top) for file in files_in(root, top)]
            # An earlier try has kept it, if its commit then failed.
            if not found and path not in fork.view().manifest.by_path:
                message = f"{clip(path, 200)} is no ignored file of the sibling."
                raise Refusal("not-found", message, f"`pando review show {review_id}` names them.")
            files += found
        if listed := next(filter(private.lists, files), None):
            raise invalid(f"{listed} is in .pandoignore.", "Take it out there, or copy it by hand.")
        _keep(fork, files)
    return restage(workspace, review_id, is_cancelled, also=wanted)


def _keep(fork: Workspace, files: list[str]) -> None:
    tree, known = Tree(fork.service(Sibling).ignored()[0]), fork.view().manifest.by_path
    paths = sorted({each for path in files for each in (*folders_of(path), path) if each not in known})
    try:
        drafts = [tree.read(path) for path in paths]
    except OSError as error:
        raise Refusal("limit-exceeded", f"An ignored file cannot be kept: {error}.", "Move it out by hand.") from error
    batch = SnapshotBatch(fork)
    stage_drafts(batch, PERSON, given=drafts)
    batch.commit()


def ignored_among(fork: Workspace, changes: Collection[FileChange]) -> list[str]:
    """The added files that capture would leave out, with their folders. Once approved, they must not look deleted."""
    if not isinstance(sibling := fork.service(Drafts).layer, Sibling):
        return []
    added = [change.path for change in changes if change.change in ("added", "moved")]
    return sorted({each for path in sibling.ignored_of(added) for each in (*folders_of(path), path)})
