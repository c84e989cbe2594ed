"""Files that the person has handed to agents, and the text of documents."""

from pando.backend.model.replies.base import Reply


class StagedFile(Reply):
    """`path` is in the sibling. Only the reply to staging it has `replaced`."""

    name: str
    id: str
    path: str
    bytes: int
    replaced: bool | None = None


class StagedFiles(Reply):
    files: list[StagedFile]


class Extracted(Reply):
    """The text is at `path` in the sibling, and at `file` on the disk."""

    path: str
    file: str
    remembered: bool
