"""One tree for a whole component, in which the scripts' statements stand where those of any module do.

    SourceFile
      Markup        <script setup>
      SyntaxList    const n = 1          the statements; the markup between two scripts is one of them
      Markup        </script><template><p :id="n + 1" /></template>

So every planner works on a script as on a module. The code in the markup has the compiler's own nodes too: all of it is
parsed as one text, each piece in a frame, and cut out again. The rest is text, a token to a line, so that two changes
of one template merge as they would by lines. Whatever does not come out of its frame as it went in is `UnreadCode`.
"""

import re
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from pando.backend.languages.interface import Unparsed
from pando.backend.languages.typescript.components.markup.parts import NAME, TEXT, UNREAD, Code, Found, Part, Script
from pando.backend.languages.typescript.components.markup.svelte import scan_svelte
from pando.backend.languages.typescript.components.markup.vue import scan_vue
from pando.backend.languages.typescript.syntax.concrete_tree import TRIVIA
from pando.backend.model.syntax import LIST, VOCABULARY, Source, SyntaxTable

_SCANNERS = {"vue": scan_vue, "svelte": scan_svelte}
_LINE = re.compile(rb"\A\xef\xbb\xbf|(\S(?:[^\r\n]*\S)?)")
_ROLES = ("name", "initializer", "expression", "statements")
_VALUE_ROLES = {"statements": "statement", "parts": "element", "attributes": "property"}

Parser = Callable[[Sequence[Unparsed]], list[SyntaxTable]]


def component_trees(texts: Sequence[Unparsed], parse: Parser) -> list[SyntaxTable]:
    builders = [_Builder(each) for each in texts]
    tables = iter(parse([piece for builder in builders for piece in builder.pieces]))
    return [builder.tree([next(tables) for _ in builder.pieces]) for builder in builders]


def is_javascript(source: Source) -> bool:
    """Also a component whose scripts are."""
    return dialect_of(source)[1] == "js"


def dialect_of(source: Source) -> tuple[str, str]:
    """The path and language under which a piece of its code is parsed alone."""
    if source.language not in _SCANNERS:
        return source.path, source.language
    suffix = source.derived(_script_suffix)
    return f"{source.path}.{suffix}", suffix[:2]


def only_scripts(component: Source, text: bytes) -> bytes:
    """Its text, or one like it, with blanks for all but the scripts."""
    kept = bytearray(b" " * len(text))
    for each in _SCANNERS[component.language](text):
        if isinstance(each, Script):
            kept[each.start : each.end + 2] = text[each.start : each.end] + b"\n;"
    return bytes(kept)


def _script_suffix(source: Source) -> str:
    scripts = (each for each in _SCANNERS[source.language](source.text) if isinstance(each, Script))
    return max((each.suffix for each in scripts), default="js")


def _codes(found: Sequence[Found]) -> Iterator[Code]:
    for each in found:
        if isinstance(each, Code):
            yield each
        elif isinstance(each, Part):
            yield from _codes(each.children)


class _Builder:
    """`pieces` are the texts to parse: the code in the markup, and then each script."""

    def __init__(self, component: Unparsed) -> None:
        self._text = text = component.text
        found = list(_SCANNERS[component.language](text))
        scripts = [each for each in found if isinstance(each, Script)]
        self._scripts = [each for each in scripts if not TRIVIA.fullmatch(text, each.start, each.end)] or scripts[-1:]
        self._markup = [each for each in found if not isinstance(each, Script)]
        framed, self._shifts = bytearray(b"export {};\n"), dict[Code, int]()
        for code in _codes(self._markup):
            framed += code.frame[0] + b" "
            self._shifts[code] = code.start - len(framed)
            framed += text[code.start : code.end] + b"\n" + code.frame[1] + b";\n"
        self.pieces = [Unparsed("markup.ts", "ts", bytes(framed))]
        self.pieces += [
            Unparsed(f"a.{each.suffix}", each.suffix[:2], text[each.start : each.end]) for each in self._scripts
        ]
        # For each row: its kind, role, field, start, end, parent and size.
        self._rows: list[list[int]] = []

    def tree(self, tables: list[SyntaxTable]) -> SyntaxTable:
        self._framed, end = tables[0], len(self._text)
        root = self._open("SourceFile", "root", "", 0, -1)
        at = self._scripts[0].start if self._scripts else end
        self._add_markup(0, at, root, "child", "markup")
        statements = self._open(LIST, "statements", "statements", at, root)
        for script, table in zip(self._scripts, tables[1:], strict=True):
            self._add_markup(at, script.start, statements, "statement", "")
            # Row 1 is the script's own list, and the last row its end.
            for row in np.flatnonzero((table.parents == 0) | (table.parents == 1))[1:-1].tolist():
                self._graft(table, row, script.start, statements)
            at = script.end
        self._close(statements)
        self._add_markup(at, end, root, "child", "markup")
        self._open("EndOfFile", "child", "endOfFileToken", end, root)
        self._rows[root][4:] = end, -1, len(self._rows)
        kinds, roles, fields, starts, ends, parents, sizes = np.array(self._rows, np.int32).T.copy()
        codes = (kinds.astype(np.uint16), roles.astype(np.uint16), fields.astype(np.uint16))
        return SyntaxTable(*codes, starts, ends, parents, sizes, np.zeros(len(sizes), np.int64))

    def _open(self, kind: str, role: str, slot: str, start: int, parent: int) -> int:
        self._rows.append([*map(VOCABULARY.code, (kind, role, slot)), start, start, parent, 1])
        return len(self._rows) - 1

    def _close(self, row: int) -> None:
        """A node spans its first token to its last."""
        filled = [each for each in self._rows[row + 1 :] if each[4] > each[3]]
        if filled:
            self._rows[row][3:5] = filled[0][3], max(each[4] for each in filled)
        self._rows[row][6] = len(self._rows) - row

    def _add_markup(self, start: int, end: int, parent: int, role: str, slot: str) -> None:
        if self._text[start:end].removeprefix(b"\xef\xbb\xbf").strip():
            row = self._open("Markup", role, slot, start, parent)
            parts = [each for each in self._markup if start <= each.start and each.end <= end]
            self._add(Part(LIST, start, end, parts, "parts"), row, "child")
            self._close(row)

    def _add(self, part: Part, parent: int, role: str) -> None:
        role = part.slot if part.slot in _ROLES else role
        if part.kind in (NAME, UNREAD):
            self._add_lines(part.kind, role, part.slot, part.start, part.end, parent)
            return
        row, at = self._open(part.kind, role, part.slot, part.start, parent), part.start
        role = _VALUE_ROLES[part.slot] if part.kind == LIST else "child"
        for child in part.children:
            self._add_lines(TEXT, role, "", at, child.start, row)
            if isinstance(child, Part):
                self._add(child, row, role)
            elif part.kind == LIST:
                holder = self._open("Interpolation", role, "", child.start, row)
                self._add_code(child, holder)
                self._close(holder)
            else:
                self._add_code(child, row)
            at = child.end
        self._add_lines(TEXT, role, "", at, part.end, row)
        self._close(row)

    def _add_lines(self, kind: str, role: str, slot: str, start: int, end: int, parent: int) -> None:
        for line in _LINE.finditer(self._text, start, end):
            if line[1]:
                self._rows[self._open(kind, role, slot, line.start(), parent)][4] = line.end()

    def _add_code(self, code: Code, parent: int) -> None:
        table, shift = self._framed, self._shifts[code]
        first, stop = table.token_starts.searchsorted(np.array([code.start - shift, code.end - shift], np.int32))
        tokens = table.tokens[first:stop]
        start, end = (int(table.starts[tokens[0]]), int(table.ends[tokens[-1]])) if len(tokens) else (0, 0)
        margins = ((code.start, start + shift), (end + shift, code.end)) if len(tokens) else ((code.start, code.end),)
        if not all(begin <= until and TRIVIA.fullmatch(self._text, begin, until) for begin, until in margins):
            self._add_lines(UNREAD, "child", "", code.start, code.end, parent)
            return
        tops, reached = [], 0
        for row in tokens.tolist():
            if row >= reached:
                while (above := table.parents.item(row)) and start <= table.starts[above] and table.ends[above] <= end:
                    row = above
                tops.append(self._graft(table, row, shift, parent))
                reached = row + table.sizes.item(row)
        if len(tops) == 1 and self._rows[tops[0]][0] != VOCABULARY.code(LIST):
            role = code.slot if code.slot in _ROLES else "child"
            self._rows[tops[0]][1:3] = VOCABULARY.code(role), VOCABULARY.code(code.slot)

    def _graft(self, table: SyntaxTable, row: int, shift: int, parent: int) -> int:
        rows, first = slice(row, row + table.sizes.item(row)), len(self._rows)
        spans = (table.starts[rows] + shift, table.ends[rows] + shift)
        family = (table.parents[rows] + (first - row), table.sizes[rows])
        self._rows += np.stack([table.kinds[rows], table.roles[rows], table.fields[rows], *spans, *family], 1).tolist()
        self._rows[first][5] = parent
        return first
