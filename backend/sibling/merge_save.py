"""Laying a save over a file that has changed since the text on which the save was made."""

from dataclasses import replace

from pando.backend.diff.merge_lines import CHECKOUT, Labels, merge_lines
from pando.backend.model.content import is_binary
from pando.backend.workspace.drafts import Draft


def merge_save(base: Draft, changed: Draft, saved: Draft, markers: Labels | None = None) -> Draft | None:
    """None if they conflict. With `markers`, that is only where one of them is no text."""
    if saved.same_as(base) or saved.same_as(changed):
        return changed
    if changed.same_as(base):
        return saved
    if any(each.kind != "file" or is_binary(each.content) for each in (changed, saved)):
        return None
    result = replace(saved, mode=changed.mode if saved.mode == base.mode else saved.mode)
    # Lines that were appended follow whatever the file now ends with, where a merge by lines could conflict.
    if not markers and base.kind == "file" and _ends_a_line(base.content) and _ends_a_line(changed.content):
        if len(changed.content) >= len(base.content) and saved.content.startswith(changed.content):
            return result
        if saved.content.startswith(base.content):
            return replace(result, content=changed.content + saved.content[len(base.content) :])
    merged = merge_lines(base.content, changed.content, saved.content, labels=markers or CHECKOUT)
    if merged.marked is None:
        return replace(result, content=merged.content)
    return replace(result, content=merged.marked) if markers else None


def _ends_a_line(content: bytes) -> bool:
    return content[-1:] in (b"", b"\n")
