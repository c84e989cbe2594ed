"""Doc comments that name what is deleted: its tags go, and a link to it becomes plain text."""

import re
from collections import defaultdict

from pando.backend.languages.typescript.compiler.sessions import Session
from pando.backend.languages.typescript.delete.changes import Changes
from pando.backend.languages.typescript.delete.dependents import Dependents
from pando.backend.languages.typescript.formatting.extents import comments_between
from pando.backend.model.refusal import EditWarning
from pando.backend.model.splices import Splice
from pando.backend.model.syntax import Source

_LINK = re.compile(rb"\{@link(?:code|plain)?\s+([^\s|}]+)[\s|]*([^}]*?)\s*\}")
_TAG_START = re.compile(rb"(?<=[\s*])@[a-zA-Z]+")
_NAMING_TAG = re.compile(
    rb"@(?:see\s+(?:\{@link\w*\s+)?[\w$.#]*|(?:param|arg|argument|template)\s+(?:\{.*\}\s*)?\[?)", re.DOTALL
)
_FILLER = b" \t\r\n*"


def tidy_comments(session: Session, dependents: Dependents, changes: Changes) -> None:
    for source in session.sources_of(dependents.searched):
        checker = session.checker_of(source.document_id)
        mentions: defaultdict[tuple[int, int], list[int]] = defaultdict(list)
        for name, meaning in checker.names_in_comments(source, dependents.searched[source.document_id]):
            token = source.token_at(name.start)
            if dependents.holds(meaning) and not (token.row and changes.is_gone(token)):
                # After the last token there is only the end of the file.
                following = token if token.row else token.children[-1]
                for start, end in comments_between(source, following.full_start, following.start):
                    if start <= name.start < end:
                        mentions[start, end].append(name.start - start)
        for (start, end), offsets in mentions.items():
            _tidy(source, start, end, offsets, changes)


def _tidy(source: Source, start: int, end: int, offsets: list[int], changes: Changes) -> None:
    comment = text = source.text[start:end]
    limit = len(comment)
    for offset in sorted(offsets, reverse=True):
        if offset >= limit:
            continue
        if edit := _without_tag(text, offset) or _without_link(text, offset):
            limit, text = edit
        else:
            place = source.place(start + offset, "A doc comment still names what was deleted")
            changes.warnings.append(EditWarning("stale-comment", place))
    if not text[2:-2].strip(_FILLER):
        end, text = end + len(source.text[end:]) - len(source.text[end:].lstrip()), b""
    if text != comment:
        changes.splice(source, Splice(start, end, (text,)))


def _without_tag(comment: bytes, offset: int) -> tuple[int, bytes] | None:
    """Where the change begins, and the comment less the tag that is about the name at this offset."""
    starts = [found.start() for found in _TAG_START.finditer(comment)]
    tag = max((each for each in starts if each < offset), default=None)
    if tag is None or not _NAMING_TAG.fullmatch(comment, tag, offset):
        return None
    following = next((each for each in starts if each > offset), None)
    if following is not None:
        return tag, comment[:tag] + comment[following:]
    before = comment[:2] + comment[2:tag].rstrip(_FILLER)
    return tag, (before if len(before) > 2 else b"/**") + comment[len(comment[:-2].rstrip(_FILLER)) :]


def _without_link(comment: bytes, offset: int) -> tuple[int, bytes] | None:
    link = next((each for each in _LINK.finditer(comment) if each.start(1) <= offset < each.end(1)), None)
    if link is None:
        return None
    return link.start(), comment[: link.start()] + (link[2] or b"`" + link[1] + b"`") + comment[link.end() :]
