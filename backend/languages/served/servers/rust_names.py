"""Where Rust spells a name in a way that its grammar does not show.

println!("{total:>width$}")      `total` and `width` are names, unless the call has `total = …`
Point { x }                      `x` is a field and a variable, and becomes `across: x` or `x: across`
"""

import re
from collections.abc import Iterator

from pando.backend.languages.served.names import Mention
from pando.backend.languages.treesitter.description import words
from pando.backend.model.splices import Kept, Splice, insertion, respell
from pando.backend.model.syntax import Node

STRINGS = ("string_literal", "raw_string_literal")
# The compiler's and the usual tools'. What they take is no name of the program's, but for `derive`.
BUILT_IN_ATTRIBUTES = words(
    "allow bench cfg cfg_attr clippy cold default deny deprecated derive doc expect feature forbid ignore inline "
    "macro_export macro_use must_use no_std non_exhaustive path repr rustfmt should_panic test track_caller warn"
)
_NAME = rb"[A-Za-z_\x80-\xff][\w\x80-\xff]*"
_PLACEHOLDER = re.compile(rb"\\u\{\w*\}|\{\{|\{(%b)?\d*(:[^{}]*)?\}" % _NAME)
_COUNT = re.compile(rb"(%b)\$" % _NAME)


def names_in_format(string: Node) -> Iterator[Mention]:
    if string.owner.kind != "token_tree" or _attribute_around(string) in BUILT_IN_ATTRIBUTES:
        return
    given = {each.text for each in string.owner.children if _is_given(each)}
    for match in _PLACEHOLDER.finditer(string.code):
        counts = _COUNT.finditer(string.code, *match.span(2)) if match[2] else ()
        for each in (match, *counts):
            if each[1] and each[1].decode() not in given:
                yield Mention(string, string.start + each.start(1), each[1].decode())


def is_name(token: Node) -> bool:
    if token.source.text[token.start - 1 : token.start] == b"'":
        return False
    if _is_given(token) and any(each.kind in STRINGS and each.row < token.row for each in token.owner.children):
        return False
    attribute = _attribute_around(token)
    return attribute not in BUILT_IN_ATTRIBUTES or (attribute == "derive" and token.owner.kind != "attribute")


def written_out(mention: Mention, new_name: str, *, is_field: bool) -> Splice | None:
    """Among a macro's tokens, a shorthand is known only by what stands around it."""
    token, first = mention.token, mention.token
    if token.owner.kind not in ("shorthand_field_initializer", "field_pattern", "token_tree") or token.kind in STRINGS:
        return None
    while _before(first).text in ("ref", "mut"):
        first = _before(first)
    is_alone = _before(first).text in ("{", ",", "]") and _after(token).text in (",", "}")
    if not is_alone or (token.owner.kind == "token_tree" and not token.owner.code.startswith(b"{")):
        return None
    label = f"{new_name if is_field else mention.name}: ".encode()
    if is_field:
        return insertion(first.start, label)
    between = token.source.text[first.start : token.start]
    kept = (Kept(token.source, first.start, token.start),) if between else ()
    return Splice(first.start, token.end, (label, *kept, *respell(token, new_name.encode()).pieces))


def attributes(item: Node) -> list[bytes]:
    return [each.code for each in item.listed("modifiers")]


def has_file_modules(module: Node) -> bool:
    return any(not each.child("declarations") for each in module.descendants("mod_item"))


def _is_given(token: Node) -> bool:
    """Whether it is the name of a macro's argument, as in `, width = 3`."""
    return token.owner.kind == "token_tree" and _after(token).text == "=" and _before(token).text == ","


def _attribute_around(token: Node) -> str | None:
    around = token.owner
    while around.kind in ("token_tree", "scoped_identifier"):
        around = around.owner
    return around.source.token_at(around.start).text if around.kind == "attribute" else None


def _before(token: Node) -> Node:
    return token.source.token_at(max(token.full_start - 1, 0))


def _after(token: Node) -> Node:
    return token.source.token_at(token.end)
