"""Changes as unified diffs in git's form, a page at a time."""

import hashlib
import os
from collections.abc import Sequence

from pando.backend.diff.file_changes import FileChange
from pando.backend.diff.lines import hunks
from pando.backend.model.limits import DIFF_PAGE_CHARACTERS
from pando.backend.model.text import printable
from pando.backend.workspace.drafts import Draft


def git_mode(draft: Draft) -> str:
    if draft.kind == "file":
        return "100755" if draft.mode & 0o100 else "100644"
    return "120000" if draft.kind == "symlink" else "040000"


def patch_of(change: FileChange) -> str:
    old, new = change.old, change.new
    lines = [f"diff --git {_quoted('a/' + old.path)} {_quoted('b/' + new.path)}"]
    if old.deleted or new.deleted:
        lines.append(f"new file mode {git_mode(new)}" if old.deleted else f"deleted file mode {git_mode(old)}")
    elif (old.kind, old.mode) != (new.kind, new.mode):
        lines += [f"old mode {_whole_mode(old)}", f"new mode {_whole_mode(new)}"]
    if change.change == "moved":
        lines += [f"rename from {_quoted(old.path)}", f"rename to {_quoted(new.path)}"]
    return "".join(f"{line}\n" for line in lines) + comparison(old, new)


def comparison(old: Draft, new: Draft) -> str:
    if old.content == new.content:
        return ""
    names = ["/dev/null" if side.deleted else _quoted(mark + side.path) for mark, side in (("a/", old), ("b/", new))]
    lines = list(hunks(old.content, new.content))
    if not lines[0].startswith("@@"):
        # Without an index line git does not see where such a file's part ends.
        return f"index {_blob_name(old)}..{_blob_name(new)}\nBinary files {names[0]} and {names[1]} differ\n"
    return "".join([f"--- {names[0]}\n+++ {names[1]}\n", *lines])


def page_of(changes: Sequence[FileChange], cursor: str | None, *, bare: bool = False) -> tuple[str, str | None]:
    """The text from a cursor on, and the cursor of the rest. A page ends with a whole line where it can."""
    first, _, skipped = (cursor or "0").partition(":")
    text, offset = "", int(skipped or 0)
    for position in range(int(first), len(changes)):
        change, room = changes[position], DIFF_PAGE_CHARACTERS - len(text)
        rest = (comparison(change.old, change.new) if bare else patch_of(change))[offset:]
        if len(rest) > room:
            cut = rest.rfind("\n", 0, room) + 1 or (0 if text else room)
            return text + rest[:cut], f"{position}:{offset + cut}"
        text, offset = text + rest, 0
    return text, None


def _blob_name(draft: Draft) -> str:
    blob = b"blob %d\0%b" % (len(draft.content), draft.content)
    return "0" * 7 if draft.deleted else hashlib.sha1(blob, usedforsecurity=False).hexdigest()[:7]


def _whole_mode(draft: Draft) -> str:
    return f"{git_mode(draft)[:2]}{0 if draft.kind == 'symlink' else draft.mode:04o}"


def _quoted(path: str) -> str:
    if printable(path).isprintable() and printable(path) == path and not {'"', "\\"} & set(path):
        return path
    spelled = (chr(byte) if 32 <= byte < 127 and byte not in b'"\\' else f"\\{byte:03o}" for byte in os.fsencode(path))
    return f'"{"".join(spelled)}"'
