"""A copy of drafts in words, for the command line and the workstation."""

from pando.backend.model.replies.drafts import DraftCopy
from pando.backend.model.text import clip

_OCCASIONS = {
    "job-start": "before {author} ran `{command}`",
    "job-end": "after {author} ran `{command}`",
    "head-move": "before the head left snapshot {snapshot}",
    "restore": "before {author} restored a copy",
    "discard": "before {author} discarded drafts",
    "resolve": "before {author} resolved a conflict",
    "save": "before {author} saved a file",
    "set-aside": "set aside with snapshot {snapshot}",
}


def occasion_of(copy: DraftCopy) -> str:
    return _OCCASIONS[copy.reason].format(author=copy.author, command=clip(copy.command, 40), snapshot=copy.snapshot_id)


def files_of(copy: DraftCopy) -> str:
    more = copy.file_count - len(copy.paths)
    return ", ".join(copy.paths) + (f" and {more} more" if more else "")
