"""JSX children, among which white space is text and so a value of the list."""

from collections.abc import Sequence

from pando.backend.languages.typescript.editing.style import begins_line, has_break, indent_at, style_of
from pando.backend.languages.typescript.editing.values import Value
from pando.backend.model.syntax import Node


def with_line_breaks(sequence: Node, values: Sequence[Node]) -> list[Value]:
    """These children with one line break between each two elements, where the old ones had a line each."""
    old = sequence.values
    elements = [each for each in old if not _is_break(each)]
    if not any(map(_is_break, old)) or any(_is_text(each) for each in elements):
        return _without_doubled_breaks(values)
    source, style = sequence.source, style_of(sequence.source)
    leaders = [indent_at(source, each.start) for each in elements if begins_line(source, each.start)]
    if len(leaders) < len(elements):
        return _without_doubled_breaks(values)
    line = style.newline + (leaders[0] if leaders else indent_at(source, sequence.end) + style.indent)
    above = dict(zip(old[1:], old, strict=False))
    result: list[Value] = []
    for value in values:
        if not _is_break(value):
            result += [] if _is_text(value) else [above.get(value, (line,))]
            result.append(value)
    ends_in_text = bool(result) and isinstance(result[-1], Node) and _is_text(result[-1])
    return [*result, old[-1]] if _is_break(old[-1]) and not ends_in_text else result


def _without_doubled_breaks(values: Sequence[Node]) -> list[Value]:
    """Two texts side by side would be read as one, and a line break beside text means nothing."""
    kept: list[Node] = []
    for value in values:
        if kept and _is_text(value) and _is_break(kept[-1]) and value.code.lstrip(b" \t")[:1] in b"\r\n":
            kept.pop()
        elif kept and _is_break(value) and _is_text(kept[-1]) and kept[-1].code.rstrip(b" \t")[-1:] in b"\r\n":
            continue
        kept.append(value)
    return list(kept)


def _is_text(node: Node) -> bool:
    return node.kind.startswith("JsxText")


def _is_break(node: Node) -> bool:
    return _is_text(node) and has_break(node.code) and not node.code.strip()
