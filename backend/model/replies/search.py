"""The reply of the workstation's search of text."""

from pando.backend.model.replies.base import Reply


class TextHit(Reply):
    document_id: str
    path: str
    line: int
    column: int
    preview: str


class TextHits(Reply):
    places: list[TextHit]
    has_more: bool
