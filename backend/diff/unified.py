"""Changes as unified diffs in git's form, a page at a time."""

import hashlib
import io
import os
from collections.abc import Iterator, Sequence

from pando.backend.diff.file_changes import FileChange
from pando.backend.diff.lines import find_hunks
from pando.backend.model.content import comparable, is_binary
from pando.backend.model.limits import DIFF_PAGE_CHARACTERS
from pando.backend.model.manifest import Entry
from pando.backend.model.text import printable
from pando.backend.workspace.drafts import Draft
from pando.backend.workspace.view import View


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
    if not (hunks := "".join(_hunk_lines(old.content, new.content))):
        # Without an index line git does not see where such a file's part ends.
        return f"index {_blob_name(old)}..{_blob_name(new)}\nBinary files {names[0]} and {names[1]} differ\n"
    return f"--- {names[0]}\n+++ {names[1]}\n{hunks}"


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


def bounded_diff(before: View, after: View, limit: int) -> tuple[str, bool]:
    """The diff of all that changed, as a dry run gives it, cut to about `limit` bytes; and whether it is whole."""
    text = b""
    for old, new in after.manifest.changes_since(before.manifest):
        text += _entry_diff(before, after, old, new).encode()
        if len(text) > limit:
            return text[:limit].decode(errors="ignore"), False
    return text.decode(), True


def _entry_diff(before: View, after: View, old: Entry | None, new: Entry | None) -> str:
    text = f"--- {_label('a', old)}\n+++ {_label('b', new)}\n"
    if old and new and old.mode != new.mode:
        text += f"mode {old.mode:04o} -> {new.mode:04o}\n"
    left, right = before.content(old) if old else b"", after.content(new) if new else b""
    if left != right:
        text += "".join(_hunk_lines(left, right)) or f"Binary content differs ({len(left)} -> {len(right)} bytes)\n"
    return text


def _hunk_lines(old: bytes, new: bytes) -> Iterator[str]:
    """There are none if a side is binary, or only the encoding differs."""
    if is_binary(old) or is_binary(new):
        return
    # In a patch a carriage return alone ends no line.
    left, right = (io.BytesIO(text).readlines() for text in comparable(old, new))
    for hunk in find_hunks(left, right):
        span = hunk.span
        yield f"@@ -{_range(span.old_start, span.old_end)} +{_range(span.new_start, span.new_end)} @@\n"
        for line in hunk.lines():
            text = right[line.new - 1] if line.mark == "+" else left[line.old - 1]
            yield line.mark + text.decode(errors="backslashreplace")
            if not text.endswith(b"\n"):
                yield "\n" if text.endswith(b"\r") else "\n\\ No newline at end of file\n"


def _range(start: int, end: int) -> str:
    return f"{start + 1 if end > start else start},{end - start}"


def _label(side: str, entry: Entry | None) -> str:
    return f"{side}/{printable(entry.path)}".replace("\n", "\\n") if entry else "/dev/null"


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
