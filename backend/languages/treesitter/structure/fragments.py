"""Reading new code. It is parsed where it is to go, so that no language needs a frame for each kind of slot.

    slot: the `2` of `total = 2 * rate`        code: `a + b`

`total = a + b * rate` has no node for just the code, so `total = (a + b) * rate` is tried. The `Fragment` is the
`a + b` of that tree, cut out so that only its nodes get IDs.

The traps: only the top-level statement around the slot is parsed, and errors that it had already do not count against
the code; the code is indented for the place, but never within a string; and code that was copied from a file has no
indentation on its first line and all of it on the others.
"""

from codecs import BOM_UTF8
from dataclasses import replace

import numpy as np

from pando.backend.languages.capabilities.structure import Fragment, Numbering, misfit
from pando.backend.languages.treesitter.description import Description
from pando.backend.languages.treesitter.structure.extents import BODY_ROLES, closer_of
from pando.backend.languages.treesitter.structure.indentation import (
    Margin,
    free_lines,
    indent_after,
    indent_of,
    line_before,
    margin_at,
    shifted,
    shifts,
    steps_in,
    with_newline,
)
from pando.backend.languages.treesitter.tables import table_of
from pando.backend.model.refusal import Refusal, invalid
from pando.backend.model.syntax import Node, Source, SyntaxTable


def read_fragment(description: Description, slot: Node, code: bytes, numbering: Numbering) -> Fragment:
    """An expression that would regroup its neighbours is read in parentheses, and is given them again when placed."""
    margin = margin_at(description, slot.source, slot.start)
    alone = _parsed(description, slot, with_newline(code.removeprefix(BOM_UTF8), margin.newline))
    if not len(alone.table.tokens):
        hint = "A comment goes in with transform-nodes, as the leading trivia of a node."
        raise invalid("`code` holds only comments.", hint)
    before, after = _surroundings(slot, margin)
    known = len(description.reader.flaws(_context(slot).code))
    refusals = []
    for opening, closing in _brackets(description, slot):
        line = line_before(before + opening, len(before + opening))
        written = _indented(description, alone, margin.indent, replace(margin, indent=indent_after(description, line)))
        source = _parsed(description, slot, before + opening + written + closing + after)
        start, end = len(before + opening), len(before + opening + written)
        flaws = description.reader.flaws(source.text)
        flaws = [each for each in flaws if len(flaws) > known or start <= each.start < end]
        if not flaws and description.further_flaws and slot.role in BODY_ROLES:
            # Placing gives each root the list's indentation, which would hide that of a root which had its own.
            flaws = [each for each in description.further_flaws(source) if start <= each.start <= end]
        if flaws:
            hint = "Send complete code of the kind that this place takes. If it is valid, use edit, unchecked."
            refusals.append(Refusal("syntax-error", f"`code` would not parse there: {flaws[0].message}.", hint))
            continue
        found = _find(slot, source, start, end + len(closing) if slot.is_list else end)
        if found and _spares_strings(description, found, alone):
            apart = replace(source, table=numbering(_subtable(found)))
            return Fragment(tuple(Node(apart, 1).values if slot.is_list else [Node(apart, 1)]), start, end)
    if refusals:
        raise refusals[0]
    raise misfit(slot.place(f"The code does not fit the {slot.field} of `{slot.owner.preview}`"))


def _parsed(description: Description, slot: Node, text: bytes) -> Source:
    return replace(slot.source, text=text, table=table_of(text, description))


def _context(slot: Node) -> Node:
    """The top-level statement around a slot. The rest of the file has no say in how the code is read."""
    return next((each for each in slot.ancestors() if each.parent and each.parent.row == 1), slot)


def _surroundings(slot: Node, margin: Margin) -> tuple[bytes, bytes]:
    """The text on each side of the code, which stands in for all that a list holds."""
    text, context = slot.source.text, _context(slot)
    if slot.row == 1:
        return b"", margin.newline
    before, after = text[context.start : slot.start], text[slot.end : context.end] + margin.newline
    if slot.is_list and slot.role in BODY_ROLES:
        inner = indent_of(line_before(text, slot.owner.start)) + margin.unit
        return text[context.start : slot.full_start] + margin.newline + inner, margin.newline + after
    if slot.is_list and (closer_of(slot) or slot.role == "modifiers"):
        return before + b" ", margin.newline + indent_of(line_before(text, slot.start)) + after.lstrip()
    return before + b" " if slot.is_list else before, after


def _brackets(description: Description, slot: Node) -> list[tuple[bytes, bytes]]:
    if slot.is_list:
        run = description.run_behind(slot)
        return [(b"", b""), *([(b"", run.separator.encode())] if run.lone_separator else [])]
    return [(b"", b"")] if description.aligns else [(b"", b""), (b"(", b")")]


def _indented(description: Description, alone: Source, at_slot: bytes, margin: Margin) -> bytes:
    text = alone.text
    start, end = len(text) - len(text.lstrip()), len(text.rstrip())
    end = max(end, int(alone.table.ends[alone.table.tokens[-1]]))
    indent = line_before(text, start) or (at_slot if _was_read_at(description, alone, start, at_slot) else b"")
    steps = [] if description.aligns else steps_in(indent + text[start:]).most_common(1)
    old = Margin(indent, steps[0][0] if steps else margin.unit, margin.newline)
    return shifted(text, start, end, shifts(description, alone, start, end, old, margin))


def _was_read_at(description: Description, alone: Source, start: int, indent: bytes) -> bool:
    """Code that was read from its place has no indentation on its first line, and all of it on the others."""
    lines = [line for line in free_lines(description, alone, start, len(alone.text)) if line[3]]
    if not lines or not all(line[2].startswith(indent) for line in lines):
        return False
    last = alone.table.tokens[alone.table.token_starts.searchsorted(np.int32(lines[0].start())) - 1]
    opens = description.aligns or Node(alone, int(last)).kind in (":", "{", "(", "[")
    return lines[0][2] != indent or not opens


def _find(slot: Node, source: Source, start: int, end: int) -> Node | None:
    """The node in the slot's position that has all the tokens of this stretch, and no other."""
    table = source.table
    first, stop = table.token_starts.searchsorted(np.array([start, end], np.int32)).tolist()
    if first == stop or table.ends[table.tokens[stop - 1]] > end:
        return None
    token, last = Node(source, int(table.tokens[first])), int(table.ends[table.tokens[stop - 1]])
    spanning = [
        each for each in (token, *token.ancestors()) if each.row and (each.start, each.end) == (token.start, last)
    ]
    if slot.is_list:
        return next((each for each in reversed(spanning) if each.is_list and each.role == slot.role), None)
    owners = (slot.owner.kind, "parenthesized_expression")
    fitting = [each for each in spanning if not each.is_list and each.field]
    return next((each for each in reversed(fitting) if each.owner.kind in owners), None)


def _spares_strings(description: Description, found: Node, alone: Source) -> bool:
    """Its strings were found without their context in order to indent the code, which might have missed one."""
    return all(string.code in alone.text for string in found.descendants(*description.strings))


def _subtable(node: Node) -> SyntaxTable:
    """The root and this subtree, so that no ID is spent on the context."""
    table, rows = node.source.table, np.r_[0, node.row : node.row + node.size]
    parents = np.maximum(table.parents[rows] - node.row + 1, 0).astype(np.int32)
    sizes = table.sizes[rows]
    parents[0], sizes[0] = -1, len(rows)
    kinds, roles, fields = table.kinds[rows], table.roles[rows], table.fields[rows]
    return SyntaxTable(kinds, roles, fields, table.starts[rows], table.ends[rows], parents, sizes, table.ids[rows])
