"""What the names in a component's markup are, as far as its tree tells."""

import re

from pando.backend.languages.typescript.syntax.declarations import is_per_instance
from pando.backend.languages.typescript.syntax.names import MARKUP_NAME
from pando.backend.model.syntax import Node, Source

_OPTIONS = (b"props", b"emits", b"computed", b"methods", b"watch", b"components", b"directives")
_OPTIONS_BY_MACRO = {b"defineProps": b"props", b"defineEmits": b"emits"}
_BOUND = {"vue": (b":", b".", b"v-bind:"), "svelte": (b"{", b"bind:", b"class:", b"style:", b"let:")}
_SPREADS = (b"v-bind", b"v-on=", b"v-on:[", b":[", b"@[", b"{")
_ELEMENT = re.compile(rb"(?!component$|slot$|transition$|teleport$|suspense$)[a-z][a-z0-9]*")


def tag_name(tag: Node) -> bytes:
    return name.code if (name := tag.child("tagName")) else b""


def is_element(tag: Node) -> bool:
    """Whether its name can only be that of a plain element."""
    return _ELEMENT.fullmatch(tag_name(tag)) is not None


def is_spread(attribute: Node) -> bool:
    """Whether its names are worked out: `v-bind="all"`, `v-on="all"`, `:[key]="one"` or `{...all}`."""
    return attribute.kind != "Attribute" and attribute.code.startswith(_SPREADS) and not attribute.child("event")


def is_shorthand(token: Node) -> bool:
    """Whether it is a key and a value at once, as in `{ size }`, Vue's `:size` and Svelte's `{size}`."""
    owner = token.owner
    if token.kind != MARKUP_NAME or token.field != "name":
        return token.field == "name" and owner.kind == "ShorthandPropertyAssignment"
    return owner.code.startswith(_BOUND[token.source.language]) and b"=" not in owner.code


def opening_name(token: Node) -> Node:
    """For a name in a closing tag, the same name in the tag that it closes. Any other token stands for itself."""
    row = token.source.derived(_closed_tags).get(token.row)
    return token if row is None else Node(token.source, row)


def _closed_tags(source: Source) -> dict[int, int]:
    opened: dict[bytes, list[Node]] = {}
    rows: dict[int, int] = {}
    for tag in source.root.descendants("Tag"):
        if (name := tag.child("tagName")) is None or tag.code.endswith(b"/>"):
            continue
        namesakes = opened.setdefault(name.code, [])
        if not tag.code.startswith(b"</"):
            namesakes.append(name)
        elif namesakes:
            first = namesakes.pop().row
            rows |= {name.row + offset: first + offset for offset in range(name.size)}
    return rows


def enclosing_tag(tag: Node) -> Node | None:
    """The opening tag of the nearest element around an opening tag."""
    source = tag.source
    around = (opening for closing, opening in source.derived(_closed_tags).items() if opening < tag.row < closing)
    names = (Node(source, row) for row in sorted(around, reverse=True))
    return next((name.owner for name in names if name.field == "tagName"), None)


def option_around(member: Node) -> bytes | None:
    """The option of a Vue component that has this member, such as `props` or `methods`. Vue reads those by name."""
    literal = member.owner
    if member.source.language != "vue" or literal.kind != "ObjectLiteralExpression":
        return None
    if literal.role == "argument":
        return _OPTIONS_BY_MACRO.get(literal.owner.children[0].code)
    name = literal.owner.children[0].code if literal.owner.kind == "PropertyAssignment" else None
    return name if name in _OPTIONS else None


def names_a_variable(token: Node) -> bool:
    """Whether it means a variable of the script, though the generated code does not say so.

    Vue's `ref="box"` does, unless `useTemplateRef("box")` claims it. So does the `a` of Svelte's `export { a as b }`.
    """
    if token.field == "reference":
        calls = token.source.root.descendants("CallExpression")
        keys = (each.listed("arguments")[:1] for each in calls if each.children[0].code.endswith(b"emplateRef"))
        return all(key.code[1:-1] != token.code for some in keys for key in some)
    is_offered = token.owner.kind == "ExportSpecifier" and token == token.owner.children[0]
    return is_offered and token.source.language == "svelte" and is_per_instance(token)
