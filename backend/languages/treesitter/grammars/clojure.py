"""Clojure and ClojureScript. A list is a head and its arguments, unless the head is one that defines something."""

from collections.abc import Callable

from pando.backend.languages.treesitter.branches import Branch, joined
from pando.backend.languages.treesitter.description import Description, Run, named, words
from pando.backend.languages.treesitter.grammars.clojure_reader import ClojureReader
from pando.backend.model.facts import Declaration
from pando.backend.model.syntax import Node

_FORMS = {
    **dict.fromkeys(words("defn defn- defmacro defmethod deftest"), "function_definition"),
    **dict.fromkeys(words("def defonce defmulti"), "variable_definition"),
    **dict.fromkeys(words("defrecord deftype"), "type_definition"),
    **dict.fromkeys(words("defprotocol definterface"), "protocol_definition"),
    "ns": "namespace_definition",
}
_BINDERS = words("let loop for doseq dotimes with-open if-let when-let if-some when-some")


def _form(form: Branch) -> None:
    """Give fields to the children that come before the form's list."""
    inner = form.children[1:-1]
    if not inner:
        return
    inner[0].slot, head = "head", inner[0].word.rpartition("/")[2]
    if head in _FORMS and len(inner) > 1:
        form.kind, inner[1].slot, rest = _FORMS[head], "name", inner[2:]
        if head == "defmethod" and rest:
            rest.pop(0).slot = "dispatch"
        if form.kind in ("function_definition", "type_definition") and head != "deftest":
            _signature(form, rest)


def _signature(form: Branch, rest: list[Branch]) -> None:
    """With several arities there is no vector here, and each arity is a value of the body."""
    for each in rest:
        if each.kind == "vector":
            _, sequence, closer = each.children
            sequence.slot, closer.slot = "parameters", "end_of_parameters"
            index = form.children.index(each)
            form.children[index : index + 1] = each.children
        if each.kind not in ("string", "map"):
            return
        each.slot = "documentation"


def _pair(form: Branch) -> None:
    """Unless a reader macro makes it unclear what pairs with what."""
    opener, *inner, closer = form.children
    if len(inner) % 2 == 0 and not any(each.kind in ("discard", "conditional", "unquote_splicing") for each in inner):
        form.children = [
            opener,
            *(joined("pair", inner[index : index + 2]) for index in range(0, len(inner), 2)),
            closer,
        ]


def _symbol_in(node: Node | None) -> Node | None:
    while node and node.kind == "with_metadata":
        node = node.children[-1]
    return node if node and node.kind == "symbol" else None


def _defines(kind: str, field: str = "name") -> Callable[[Node], Declaration | None]:
    return lambda node: named(node, kind, _symbol_in(node.child(field)))


def _local(node: Node) -> Declaration | None:
    if node.role == "parameter":
        kind = "property" if node.owner.kind == "type_definition" else "parameter"
        return named(node, kind, _symbol_in(node)) if node.code != b"&" else None
    vector = node.owner
    if node.role != "element" or vector.kind != "vector" or not (head := vector.owner.child("head")):
        return None
    binds = head.text in _BINDERS and vector.owner.listed("arguments")[:1] == [vector]
    return named(node, "variable", _symbol_in(node)) if binds and node in vector.listed("elements")[::2] else None


_BODY = "name dispatch documentation end_of_parameters"

DESCRIPTION = Description(
    title="Clojure and ClojureScript",
    reader=ClojureReader(),
    lists={
        "source": Run("statements"),
        **dict.fromkeys(words("list short_function"), Run("arguments", "head", ")")),
        "function_definition": Run("statements", _BODY, ")"),
        **dict.fromkeys(words("type_definition protocol_definition"), Run("members", _BODY, ")")),
        **dict.fromkeys(words("variable_definition namespace_definition"), Run("elements", "name", ")")),
        "vector": Run("elements", "[", "]"),
        "set": Run("elements", "#{", "}"),
        "conditional": Run("elements", "#?(", ")"),
        "map": Run("properties", "{", "}"),
    },
    regroup={"list": _form, "short_function": _form, "map": _pair},
    added_kinds=frozenset({*_FORMS.values(), "pair"}),
    declarations={
        "function_definition": _defines("function"),
        "variable_definition": _defines("variable"),
        "type_definition": _defines("class"),
        "protocol_definition": _defines("interface"),
        "namespace_definition": _defines("namespace"),
        "list": lambda node: _defines("method", "head")(node) if node.role == "member" else None,
        **dict.fromkeys(words("symbol with_metadata"), _local),
    },
    names=words("symbol"),
    strings=words("string regex character"),
    callables=words("function_definition"),
    comment=rb";[^\r\n]*",
    is_prologue=lambda node: node.kind == "namespace_definition",
    indent=b"  ",
    aligns=True,
)
