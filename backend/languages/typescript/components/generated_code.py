"""The TypeScript that the mapper made of a component, and which of its nodes stand for which of the component's.

    <Row :max-size="count" />      Row({ maxSize: (count.value) })

A *twin* is a generated token that was written for one of the component's: `maxSize` for `max-size`. A token may have
several, or none. Parents are paired upwards from there, for as long as they are of one kind. What Vue wraps around a
name, such as `.value`, stands for that name wherever its type is wanted.

The generated code also declares some of the script's names again, as Svelte does `$store`. Those are *stand-ins*.
"""

import bisect
import struct
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import msgspec
import numpy as np

from pando.backend.languages.typescript.components.markup.parts import NAME
from pando.backend.languages.typescript.modules.top_level import TopLevel
from pando.backend.languages.typescript.syntax.concrete_tree import concrete_tree
from pando.backend.languages.typescript.syntax.declarations import declaration_at, is_member, is_svelte_prop
from pando.backend.languages.typescript.syntax.handles import NOWHERE, CommentName, Handles
from pando.backend.languages.typescript.syntax.names import STRINGS, spelling
from pando.backend.languages.typescript.syntax.padding import Padded
from pando.backend.languages.typescript.syntax.raw_tree import RawTree, byte_offsets
from pando.backend.model.syntax import Node, Source

_SPANS = b"\n//# spans "
_RETURNED = (b"props", b"exports")


class _Spans(msgspec.Struct):
    spans: list[tuple[int, int, int, int, list[int] | None]] = []
    silent: list[tuple[int, int]] = []


@dataclass(frozen=True, slots=True)
class Span:
    """Generated code from `start` to `end`, and its origin in the component, all in bytes.

    `silenced` are the codes of the errors that are not reported there. None means all.
    """

    start: int
    end: int
    origin: int
    origin_end: int
    silenced: list[int] | None

    def origin_of(self, offset: int) -> int:
        return min(self.origin + offset - self.start, self.origin_end)


class GeneratedCode:
    """It answers for a component as `Handles` does for a module. `silent` are the stretches that no error counts in."""

    def __init__(self, encoded: bytes, component: Source) -> None:
        self._encoded, self._component = encoded, component
        self.text = _text_in(encoded)
        _, has_spans, written = self.text.rpartition(_SPANS)
        found = msgspec.json.decode(written, type=_Spans) if has_spans else _Spans()
        padded = Padded.of(component)
        self.offsets: list[int] = byte_offsets(self.text).tolist()
        own, origins = self.offsets, byte_offsets(padded.text).tolist()
        last = len(origins) - 1
        self.spans = [
            Span(own[start], own[start + length], origins[min(origin, last)], origins[min(origin + size, last)], codes)
            for start, length, origin, size, codes in sorted(found.spans, key=lambda span: span[:2])
        ]
        if component.missing:
            self.spans = [part for span in self.spans for part in _without_placeholders(span, padded)]
        self.silent = [(own[start], own[end]) for start, end in found.silent]

    @cached_property
    def _parsed(self) -> tuple[Source, Handles]:
        raw, component = RawTree(self._encoded, self.text), self._component
        table = concrete_tree(raw, self.text)
        # No stored node has a negative ID.
        table = replace(table, ids=-(np.arange(len(table)) + (component.document_id << 24)))
        source = Source(component.document_id, component.path, "ts", self.text, table)
        return source, Handles(raw, source)

    @property
    def source(self) -> Source:
        return self._parsed[0]

    @cached_property
    def _pairs(self) -> "_Pairs":
        return _Pairs(self._component, self.source, self.spans)

    def twins(self, token: Node) -> list[Node]:
        return [Node(self.source, row) for row in self._pairs.twins.get(token.row, ())]

    def locations(self, nodes: Sequence[Node]) -> list[str]:
        """Of nodes of the component, or of the generated code."""
        source, handles = self._parsed
        if nodes and nodes[0].source is source:
            return handles.locations(nodes)
        rows = [self._pairs.counterparts.get(node.row) for node in nodes]
        found = handles.locations([Node(source, row or 0) for row in rows])
        return [NOWHERE if row is None else location for row, location in zip(rows, found, strict=True)]

    def locations_of_names(self, nodes: Sequence[Node]) -> list[str]:
        """Without what is wrapped around them."""
        twins = (self._pairs.twins.get(node.row) for node in nodes)
        names = [Node(self.source, rows[-1]) if rows else node for node, rows in zip(nodes, twins, strict=True)]
        return [self.locations([name])[0] for name in names]

    def node(self, component: Source, raw_row: int) -> Node | None:
        made = self._parsed[1].node(self.source, raw_row)
        row = self._pairs.origins.get(made.row) if made else None
        return None if row is None else Node(component, row)

    def stood_for(self, component: Source, raw_row: int) -> Node | None:
        """The script's declaration, if this is a stand-in."""
        made = self._parsed[1].node(self.source, raw_row)
        name = _name_stood_for(made, component.language) if made and made.row not in self._pairs.origins else None
        found = declared_in_script(component, name) if name else None
        is_prop = made and is_member(made) and component.language == "svelte"
        return None if is_prop and found and not is_svelte_prop(found) else found

    def comment_names(self, component: Source) -> list[CommentName]:
        """Those in the component's own doc comments."""
        found = ((each, self._pairs.origin_of(each.start)) for each in self._parsed[1].comment_names(self.source))
        return [
            replace(each, start=start, end=start + each.end - each.start)
            for each, start in found
            if start is not None and component.text.startswith(self.text[each.start : each.end], start)
            if component.token_at(start).start > start
        ]


def declared_in_script(component: Source, name: str) -> Node | None:
    """The declaration that a name has at the top of a component's scripts."""
    top = component.derived(TopLevel)
    if name in top.imports:
        return top.imports[name].node
    units = top.declared.get(name) or [each for each in top.statements if each.kind == "LabeledStatement"]
    kinds = ("VariableDeclaration", "BindingElement", "FunctionDeclaration", "ClassDeclaration", "EnumDeclaration")
    nodes = (node for unit in units for node in unit.descendants(*kinds, "BinaryExpression"))
    return next((node for node in nodes if (found := declaration_at(node)) and found.name == name), None)


def _without_placeholders(span: Span, padded: Padded) -> Iterator[Span]:
    """The mapper saw a placeholder for each missing child. Each gets a span of its own, whose origin has no width."""
    edges = [edge for start in padded.starts.tolist() for edge in (start, start + len(padded.placeholder))]
    cuts = [span.origin, *(edge for edge in edges if span.origin < edge < span.origin_end), span.origin_end]
    for first, last in pairwise(cuts):
        end = span.end if last == span.origin_end else span.start + last - span.origin
        origin, origin_end = padded.stored(np.array([first, last])).tolist()
        yield Span(span.start + first - span.origin, end, origin, origin_end, span.silenced)


def _text_in(data: bytes) -> bytes:
    """The file's own text is the first of the strings in the compiler's table."""
    offsets, strings = struct.unpack_from("<II", data, 24)
    start, end = struct.unpack_from("<II", data, offsets)
    return data[strings + start : strings + end]


def _name_stood_for(made: Node, framework: str) -> str | None:
    name = made.child("name")
    if name is None:
        return None
    if made.kind == "VariableDeclaration":
        return name.text[1:] if b"__sveltets_2_store_get(" in made.code else None
    if made.kind == "BindingElement":
        return name.text if framework == "vue" else None
    if framework == "vue":
        return name.text if (written := made.child("type")) and written.code == b"typeof " + name.code else None
    # What Svelte's code returns as `props` and `exports`.
    holder = next((each for each in made.ancestors() if is_member(each)), None)
    is_returned = holder and holder.owner.owner.kind == "ReturnStatement" and holder.children[0].code in _RETURNED
    return name.text if is_returned else None


class _Pairs:
    """By row: the `twins` and the `counterparts` of the component's nodes, and the `origins` of the generated ones."""

    def __init__(self, component: Source, generated: Source, spans: list[Span]) -> None:
        self._spans = [each for each in spans if each.end - each.start == each.origin_end - each.origin > 0]
        self._starts = [each.start for each in self._spans]
        self.twins: defaultdict[int, list[int]] = defaultdict(list)
        self.counterparts = {0: 0}
        self.origins = {0: 0}
        pairs = self._token_pairs(component, generated)
        self._mapped = {made.row for _, made, _ in pairs}
        # Of several copies, the last in which errors count is the one that the framework checks.
        for _, made, own in sorted(pairs, key=lambda pair: pair[0]):
            self.twins[own.row].append(made.row)
            self.origins[made.row] = own.row
            if made.field == "name" and (declared := _declared_by(own)) and declaration_at(made.owner):
                self.origins[made.owner.row] = declared.row
                self.counterparts[declared.row] = made.owner.row
            if made.field == "name" and made.owner.kind == "PropertyAssignment" and own.field != "name":
                continue
            self._climb(own, self._with_wrappers(made))

    def origin_of(self, offset: int) -> int | None:
        span = self._span_at(offset)
        return span.origin_of(offset) if span else None

    def _span_at(self, offset: int) -> Span | None:
        at = bisect.bisect_right(self._starts, offset) - 1
        return self._spans[at] if at >= 0 and offset < self._spans[at].end else None

    def _token_pairs(self, component: Source, generated: Source) -> list[tuple[bool, Node, Node]]:
        """Each says first whether errors count there. A name is known by its end, since `@click` becomes `onClick`."""
        table, pairs = generated.table, []
        lasts = table.ends[table.tokens] - 1
        for row, last, is_string in zip(
            table.tokens.tolist(), lasts.tolist(), table.of_kind(*STRINGS)[table.tokens].tolist(), strict=True
        ):
            if span := self._span_at(last - is_string):
                made, own = Node(generated, row), component.token_at(origin := span.origin_of(last - is_string))
                is_name = own.kind == NAME and (is_string or made.kind == "Identifier") and _is_alike(own, made)
                if own.start <= origin and (is_name or own.code == made.code):
                    pairs.append((span.silenced is not None, made, own))
        return pairs

    def _with_wrappers(self, made: Node) -> Node:
        """`__VLS_ctx.a`, `a.value` or `__VLS_unwrap(a, …)[0]`, for the `a` in it."""
        owner = made.owner
        if owner.kind == "PropertyAccessExpression":
            return owner if owner.size == 4 and {owner.row + 1, owner.row + 3} - self._mapped else made
        is_unwrapped = owner.kind == "CallExpression" and owner.code.startswith(b"__VLS_unwrap(")
        return owner.owner if is_unwrapped and owner.owner.kind == "ElementAccessExpression" else made

    def _climb(self, own: Node, made: Node) -> None:
        self.counterparts[own.row] = made.row
        while own.field == made.field and (above := own.parent) and (made_above := made.parent):
            own, made = above, made_above
            if own.kind != made.kind or not own.row or self.counterparts.get(own.row) == made.row:
                return
            self.origins[made.row], self.counterparts[own.row] = own.row, made.row


def _is_alike(name: Node, made: Node) -> bool:
    letters = name.text.replace("-", "").lower()
    return spelling(made).replace("-", "").lower() in (letters, f"on{letters}")


def _declared_by(token: Node) -> Node | None:
    found = declaration_at(token.owner)
    return found.node if found and found.name_node == token else None
