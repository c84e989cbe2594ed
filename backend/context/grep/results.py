"""A page of a search, as text for an agent and as places for the workstation."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass

from pando.backend.browse.file_outline import outline_of
from pando.backend.browse.position import has_tree
from pando.backend.context.grep.patterns import Hit
from pando.backend.context.grep.search import FileHits, Page, Search
from pando.backend.context.working_files import is_draft
from pando.backend.model.limits import MAX_FOUND_LINE_BYTES, MAX_TEXT_REPLY_BYTES, MAX_VALUE_BYTES, MIB
from pando.backend.model.refusal import Refusal
from pando.backend.model.replies.code import SearchHit
from pando.backend.model.syntax import Node
from pando.backend.model.text import counted, line_excerpt, printable
from pando.backend.workspace.view import View


@dataclass(frozen=True, slots=True)
class Enclosing:
    node: Node
    name: str


@dataclass(frozen=True)
class Report:
    text: str
    node_ids: set[int]


def enclosing(view: View, found: FileHits, hit: Hit) -> Enclosing | None:
    """The innermost declaration of the file's outline that holds a hit, or else its top-level statement."""
    if not has_tree(view, found.entry):
        return None
    try:
        source = view.source(found.entry)
    except Refusal:
        return None
    line = found.text[hit.start : hit.end]
    column = max(hit.at - hit.start, len(line) - len(line.lstrip()))
    has_bom = hit.line == 1 and source.text.startswith(b"\xef\xbb\xbf")
    token = source.token_at(source.line_starts.item(hit.line - 1) + column + 3 * has_bom)
    outline = outline_of(view, source)
    if around := outline.around(token):
        return Enclosing(around[-1].node, ".".join(each.name for each in around))
    statement = next((each for each in (token, *token.ancestors()) if not each.is_list and not each.owner.row), token)
    # The keywords and the comment of a variable lie outside its declaration.
    inside = outline.first_within(statement)
    return Enclosing(inside.node, inside.name) if inside else Enclosing(statement, statement.kind)


def report(view: View, search: Search, page: Page, before: int, after: int) -> Report:
    rows, node_ids, size, shown = list[str](), set[int](), 0, 0
    if search.mode == "content":
        with contextlib.suppress(Refusal):
            view.sources([found.entry for found in page.files if has_tree(view, found.entry)])
        items = (item for found in page.files for item in _content(view, found, before, after))
    elif search.mode == "count":
        items = ((f"{printable(found.entry.path)}:{found.count}", None) for found in page.files)
    else:
        items = ((printable(found.entry.path), None) for found in page.files)
    for text, node_id in items:
        rows.append(text)
        node_ids.update([node_id] if node_id else ())
        size, shown = size + len(text), shown + 1
        if size > MAX_TEXT_REPLY_BYTES:
            break
    notes = []
    if page.has_more or shown < sum(len(found.hits) for found in page.files):
        notes.append(f"(More remain. Continue with offset {search.offset + shown}.)")
    if page.too_large:
        named = ", ".join(printable(entry.path) for entry in page.too_large[:3])
        notes.append(
            f"(Not searched: {counted(len(page.too_large), 'file')} over {MAX_VALUE_BYTES // MIB} MiB: {named}.)"
        )
    body = "\n".join(rows).removeprefix("--\n") or ("No more matches." if search.offset else "No matches.")
    return Report("\n\n".join([body, *notes]), node_ids)


def places(page: Page) -> list[SearchHit]:
    return [
        SearchHit(
            document_id=str(found.entry.document_id),
            path=printable(found.entry.path),
            line=hit.line,
            column=len(found.text[hit.start : hit.at].decode(errors="ignore")),
            preview=line_excerpt(found.text, hit.start, hit.at),
        )
        for found in page.files
        for hit in found.hits
    ]


def _content(view: View, found: FileHits, before: int, after: int) -> Iterator[tuple[str, int | None]]:
    """For each hit, its row among those of its context."""
    path, reached = printable(found.entry.path), 0
    draft_mark = "  [draft]" if is_draft(found.entry) else ""
    lines = found.text.splitlines() if before or after else []
    following = [hit.line for hit in found.hits[1:]] + [len(lines) + 1]
    for hit, next_line in zip(found.hits, following, strict=True):
        first, last = max(hit.line - before, reached + 1), max(min(hit.line + after, next_line - 1), hit.line)
        rows = ["--"] if lines and (not reached or first > reached + 1) else []
        home = enclosing(view, found, hit)
        mark = f"  [node {home.node.id} {printable(home.name)[:100]}]" if home else draft_mark
        for number in range(first, last + 1):
            if number == hit.line:
                rows.append(f"{path}:{number}:{_shown(found.text[hit.start : hit.end], hit.at - hit.start)}{mark}")
            else:
                rows.append(f"{path}-{number}-{_shown(lines[number - 1], 0)}")
        reached = last
        yield "\n".join(rows), home.node.id if home else None


def _shown(line: bytes, column: int) -> str:
    start = 0 if len(line) <= MAX_FOUND_LINE_BYTES else max(column - MAX_FOUND_LINE_BYTES // 4, 0)
    end = start + MAX_FOUND_LINE_BYTES
    return ("…" if start else "") + line[start:end].decode(errors="ignore") + ("…" if end < len(line) else "")
