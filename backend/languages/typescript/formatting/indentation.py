"""Old text at another depth, or in another file."""

import re
from collections.abc import Sequence

from pando.backend.languages.typescript.formatting.style import Style, style_of
from pando.backend.model.splices import Kept, Splice
from pando.backend.model.syntax import Source

_LINE_BREAK = re.compile(rb"(?:\r\n|\r|\n)([ \t]*)")
# White space within these is part of a value.
_LITERALS = ("NoSubstitutionTemplateLiteral", "TemplateHead", "TemplateMiddle", "TemplateTail", "StringLiteral")


def reindented(
    source: Source, start: int, end: int, old: bytes, new: bytes, style: Style, splices: Sequence[Splice] = ()
) -> Kept:
    """This stretch, with its later lines moved from depth `old` to depth `new`, in the line ending and unit of `style`.

    The first line is the caller's to indent. Templates and strings are never altered, and empty lines stay empty.
    `splices` are further changes within the stretch, whose own text is left as it is.
    """
    own = style_of(source)
    unit = own.indent if "indent" in own.shown and "indent" in style.shown else style.indent
    changes = list(splices)
    for found in _LINE_BREAK.finditer(source.text, start, end):
        token = source.token_at(found.start())
        if token.start <= found.start() and token.kind in _LITERALS:
            continue
        if any(each.start < found.end() and found.start() < each.end for each in splices):
            continue
        empty = source.text[found.end() : found.end() + 1] in b"\r\n"
        depth = found[1] if empty else _shifted(found[1], old, new, unit, style.indent)
        if style.newline + depth != found[0]:
            changes.append(Splice(found.start(), found.end(), (style.newline + depth,)))
    return Kept(source, start, end, tuple(changes))


def indented(code: bytes, indent: bytes, style: Style) -> bytes:
    """Unparsed code that was written at depth zero. With a template or a continued string it is left alone."""
    if b"`" in code or re.search(rb"\\[\r\n]", code):
        return code
    first, *rest = re.split(rb"\r\n|\r|\n", code)
    return style.newline.join([first, *(indent + line if line else line for line in rest)])


def _shifted(depth: bytes, old: bytes, new: bytes, old_unit: bytes, new_unit: bytes) -> bytes:
    if not depth.startswith(old):
        return new[: max(0, len(new) - len(old) + len(depth))]
    return new + depth[len(old) :].replace(old_unit, new_unit)
