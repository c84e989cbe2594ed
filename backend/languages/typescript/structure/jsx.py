"""JSX children, among which white space is text and so a value of the list."""

from collections.abc import Sequence
from itertools import groupby, pairwise

from pando.backend.languages.typescript.formatting.style import begins_line, has_break, indent_at, style_of
from pando.backend.model.splices import Respelled
from pando.backend.model.syntax import Node

Child = Node | bytes | Respelled


def jsx_children(sequence: Node, values: Sequence[Node]) -> list[Child]:
    """These children with the line breaks that the old ones had. Texts that meet become one, as they would be read."""
    children: list[Child] = []
    for is_text, some in groupby(_on_own_lines(sequence, values), _is_text):
        run = list(some)
        children += [_joined(run, sequence)] if is_text and len(run) > 1 else run
    return children


def _on_own_lines(sequence: Node, values: Sequence[Node]) -> Sequence[Node | bytes]:
    source, old, style = sequence.source, sequence.values, style_of(sequence.source)
    elements = [each for each in old if not _is_break(each)]
    if not (old and _is_break(old[-1])) or any(_is_text(e) or not begins_line(source, e.start) for e in elements):
        return values
    depth = indent_at(source, elements[0].start) if elements else indent_at(source, sequence.end) + style.indent
    above = {element: text for text, element in pairwise(old)}
    lines: list[Node | bytes] = []
    for value in values:
        if not _is_break(value):
            # A line break would swallow the space that a text begins with.
            lines += [value] if value.code[:1].isspace() else [above.get(value, style.newline + depth), value]
    return [*lines, old[-1]]


def _joined(run: list[Node | bytes], sequence: Node) -> Child:
    """The text that arrives keeps its ID, or else the first that says something."""
    if all(map(_is_break, run)):
        return run[-1]
    texts = [each for each in run if isinstance(each, Node) and not _is_break(each)]
    keeper = next((each for each in texts if each.parent != sequence), texts[0])
    return Respelled(keeper, b"".join(each.code if isinstance(each, Node) else each for each in run))


def _is_text(child: Node | bytes) -> bool:
    return isinstance(child, bytes) or child.kind.startswith("JsxText")


def _is_break(child: Node | bytes) -> bool:
    return isinstance(child, bytes) or (_is_text(child) and has_break(child.code) and not child.code.strip())
