"""What names a moved path in no language's terms: symbolic links, and plain text."""

import os
import posixpath
import re

from pando.backend.model.content import ascii_compatible, is_binary
from pando.backend.model.ids import DocumentId
from pando.backend.model.limits import MAX_SOURCE_BYTES
from pando.backend.model.manifest import Entry
from pando.backend.model.paths import Relocation, is_within, reached, way, written_like
from pando.backend.model.refusal import EditWarning, Place
from pando.backend.model.risks import Risk
from pando.backend.model.text import clip, printable
from pando.backend.workspace.view import View

_PATH_BEFORE = re.compile(rb"[\w@./-]*\Z")
_PROSE = re.compile(r".*\.(md|rst|adoc|txt)(?<!CMakeLists.txt)|[A-Z]+|\.gitignore")
_IMPORT = re.compile(rb"\b(?:from|import|require)\W*[\w./-]*\Z")
_LONGEST_PREFIX = 300
_MENTIONS_PER_FILE = 5


def _links(view: View) -> list[Entry]:
    return [entry for entry in view.manifest if entry.kind == "symlink"]


def retargeted_links(view: View, move: Relocation) -> dict[DocumentId, bytes]:
    """A new target for each relative link that moves, or whose target does."""
    targets = {}
    for link in _links(view):
        target = os.fsdecode(view.content(link))
        if target.startswith("/"):
            continue
        folder, goal = posixpath.dirname(move.of(link.path)), move.of(reached(link.folder, target))
        if reached(folder, target) != goal:
            targets[link.document_id] = os.fsencode(written_like(target, way(folder, goal)))
    return targets


def strayed_links(before: View, after: View, move: Relocation) -> list[EditWarning]:
    """The links that end elsewhere than they did, as one can that passes through another."""
    strayed = []
    for link in _links(before):
        then = before.manifest.resolve(link.path, before.content)
        now = after.manifest.resolve(move.of(link.path), after.content)
        is_repaired = then is not None and then not in before.manifest.by_path and now in after.manifest.by_path
        if now != (then and move.of(then)) and not is_repaired:
            where = "out of the workspace, or in a circle" if now is None else f"to {printable(now) or 'the root'}"
            strayed.append(EditWarning("link-changed", Place(link.path, 1, f"This link would lead {where}")))
    return strayed


def leftover_mentions(view: View, move: Relocation) -> list[EditWarning]:
    """Text that still spells the old path, from the root or from a folder above it. Only in prose is that harmless."""
    name = os.fsencode(posixpath.basename(move.old))
    pattern = re.compile(rb"(?<![\w-])" + re.escape(name) + rb"(?![\w-]|\.\w)")
    warnings = []
    for entry in view.manifest:
        if entry.kind != "file" or entry.size > MAX_SOURCE_BYTES:
            continue
        content = ascii_compatible(view.content(entry))
        if name not in content or is_binary(content):
            continue
        found = (match for match in pattern.finditer(content) if _names(entry, match, move))
        for _, match in zip(range(_MENTIONS_PER_FILE), found, strict=False):
            message = f"This still names {clip(printable(move.old), 200)}, and was left as it is"
            place = Place(entry.path, content.count(b"\n", 0, match.end()) + 1, message)
            warnings.append((EditWarning if _is_prose(view, entry, match) else Risk)("path-mention", place))
    return warnings


def _is_prose(view: View, entry: Entry, match: re.Match[bytes]) -> bool:
    if not entry.language:
        return bool(_PROSE.fullmatch(entry.name)) or _line_before(match).lstrip().startswith((b"#", b"//"))
    token = view.source(entry).token_at(match.start())
    is_doc_string = token.code.startswith((b'"""', b"'''")) or match.string.endswith(b'"""', 0, token.start)
    return token.row == 0 or token.start > match.start() or is_doc_string


def _line_before(match: re.Match[bytes]) -> bytes:
    return match.string[match.string.rfind(b"\n", 0, match.start()) + 1 : match.start()]


def _names(entry: Entry, match: re.Match[bytes], move: Relocation) -> bool:
    content = match.string
    prefix = _PATH_BEFORE.search(content, max(match.start() - _LONGEST_PREFIX, 0), match.start())
    word = os.fsdecode((prefix[0] if prefix else b"") + match[0])
    is_plain_word = "/" not in word and "." not in word and content[match.end() : match.end() + 1] != b"/"
    if is_plain_word and (entry.language or entry.name.endswith((".md", ".txt"))):
        return False
    if is_within(reached(entry.folder, word), move.new):
        return False
    parts = entry.folder.split("/")
    folders = ["/".join(parts[:length]) for length in range(len(parts) + 1)]
    if entry.language and word.startswith("."):
        # An import may go on saying `./a.js` of a file that has become `a.ts`.
        if posixpath.splitext(move.old)[0] == posixpath.splitext(move.new)[0] and _IMPORT.search(_line_before(match)):
            return False
        folders = [entry.folder, ""]
    return any(reached(folder, word.lstrip("/")) == move.old for folder in folders)
