"""What the names in a component's markup are, as far as its tree tells."""

from pando.backend.languages.typescript.syntax.declarations import is_per_instance
from pando.backend.languages.typescript.syntax.names import MARKUP_NAME
from pando.backend.model.syntax import Node, Source

_OPTIONS = (b"props", b"emits", b"computed", b"methods", b"watch", b"components", b"directives")
_OPTIONS_BY_MACRO = {b"defineProps": b"props", b"defineEmits": b"emits"}
_BOUND = {"vue": (b":", b".", b"v-bind:"), "svelte": (b"{", b"bind:", b"class:", b"style:", b"let:")}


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
