"""An old line that comes back follows the renames that are accepted, since the old name would be gone.

    - show(formatDate(day))
    + show(formatTime(day ?? 0))      rejected      →      show(formatTime(day))

A line that changes by the rename alone was rejected for that very reason, and comes back as it was.
"""

from collections.abc import Iterator, Mapping

from pando.backend.model.replies.review import SummaryItem
from pando.backend.model.syntax import Node, Source
from pando.backend.review.meanings import declarations_in
from pando.backend.review.records import LeftOut, ReviewFile
from pando.backend.review.versions import Versions


def accepted_renames(
    versions: Versions, items: list[SummaryItem], left_out: Mapping[int, LeftOut]
) -> dict[bytes, bytes]:
    """The new name for each old one whose declaration is written with it."""
    renames = {}
    for item in items if any(left.old for left in left_out.values()) else ():
        ids = [int(key) for key in item.node_ids[:1]] if item.kind == "renamed" else []
        for old, new in zip(declarations_in(versions.base, ids), declarations_in(versions.view, ids), strict=False):
            file = versions.by_path.get(new.node.source.path)
            left = left_out.get(file.number if file else 0, LeftOut())
            if not left.meets(LeftOut(new=frozenset([new.line - 1]))):
                renames[old.name.encode()] = new.name.encode()
    return renames


def restored_lines(
    versions: Versions, file: ReviewFile, left: LeftOut, renames: Mapping[bytes, bytes]
) -> dict[int, bytes]:
    """Those of the old lines that stay whose text changes."""
    lines = versions.lines(file)
    wanted = [line for line in left.old if any(name in lines.old[line] for name in renames)]
    entries = versions.base.manifest.by_path.get(file.old_path), versions.view.manifest.by_path.get(file.path)
    if not (wanted and entries[0] and entries[1] and entries[0].language and entries[1].language):
        return {}
    old, new, partners = versions.base.source(entries[0]), versions.view.source(entries[1]), dict(lines.pairs)
    still_spelled = {name for name in renames if next(_tokens(new, name, 0, len(new.text)), None)}
    restored = {}
    for line in wanted:
        start, text = old.line_starts.item(line), lines.old[line]
        tokens = [token for name in renames for token in _tokens(old, name, start, start + len(text))]
        for token in sorted(tokens, key=lambda token: -token.start):
            now = new.node(token.id)
            if token.code not in still_spelled or (now and now.code == renames[token.code]):
                text = text[: token.start - start] + renames[token.code] + text[token.end - start :]
        if text != lines.old[line] and ((partner := partners[line]) is None or text != lines.new[partner]):
            restored[line] = text
    return restored


def _tokens(source: Source, name: bytes, start: int, end: int) -> Iterator[Node]:
    while (start := source.text.find(name, start, end)) >= 0:
        if (token := source.token_at(start)).code == name and token.start == start:
            yield token
        start += len(name)
