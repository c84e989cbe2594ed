"""Giving a snapshot a title, a label and tags."""

from collections.abc import Sequence

from pando.backend.model.limits import MAX_TAGS
from pando.backend.model.refusal import Refusal
from pando.backend.model.replies.events import Annotated
from pando.backend.model.replies.history import WholeAnnotation
from pando.backend.model.snapshots import Author
from pando.backend.model.text import clip
from pando.backend.store.annotations import Fact
from pando.backend.workspace.workspace import Workspace


def annotate(workspace: Workspace, snapshot_id: int, facts: Sequence[Fact], author: Author) -> WholeAnnotation:
    """Record all of the facts or none, and return the whole annotation."""
    snapshot, annotations = workspace.snapshot(snapshot_id, "annotate"), workspace.store.annotations
    with workspace.store.database.transaction():
        annotation = annotations.of([snapshot.id])[snapshot.id]
        for tag in (value for kind, value in facts if kind == "remove-tag"):
            if ("add-tag", tag) in facts:
                message = f"The tag {clip(tag, 80)!r} is in both addTags and removeTags."
                raise Refusal("invalid-request", message, "Leave it in one of them.")
            if tag not in annotation.tags:
                message = f"removeTags names {clip(tag, 80)!r}, which is no tag of snapshot {snapshot.id}."
                raise Refusal("not-found", message, "History entries list their tags.")
        news = []
        for fact in facts:
            if (changed := annotation.after(fact)) != annotation:
                news.append(fact)
                annotation = changed
        if len(annotation.tags) > MAX_TAGS:
            message = f"Snapshot {snapshot.id} would have more than {MAX_TAGS} tags."
            raise Refusal("limit-exceeded", message, "Retire some with removeTags.")
        annotations.add(snapshot.id, news, author.name, workspace.now())
    whole = WholeAnnotation(str(snapshot.id), list(annotation.tags), annotation.title or "", annotation.label or "")
    if news:
        workspace.events.publish(Annotated(whole.snapshot_id, author.name, whole.title, whole.label, whole.tags))
    return whole
