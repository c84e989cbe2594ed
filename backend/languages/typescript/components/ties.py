"""Ties that the types of the generated code lose: from a listener to its event, and from a default to its prop."""

from pando.backend.languages.typescript.compiler.checker import Checker, CompilerSymbol, CompilerType, Meaning
from pando.backend.languages.typescript.syntax.names import spellings
from pando.backend.model.syntax import Node


def props_with_default(checker: Checker, meanings: list[Meaning]) -> list[Meaning]:
    """The `size` of `Props`, for the one in `withDefaults(defineProps<Props>(), { size: 1 })`."""
    wanted = []
    for meaning in meanings:
        for call in (node.owner.owner for node in meaning.declarations if node.source.language == "vue"):
            if call.kind == "CallExpression" and call.children[0].code == b"withDefaults":
                types = checker.types_at(call.listed("arguments")[0].listed("typeArguments"))
                wanted += [(type_, meaning.symbol.name) for type_ in types]
    return [prop for some in checker.properties(wanted) for prop in some] if wanted else []


def events_heard(checker: Checker, listener: Node, twins: list[Node]) -> list[Meaning]:
    """`listener` is the name in `@pick` or `on:pick`."""
    types = _of_vue(checker, listener) if listener.source.language == "vue" else _of_svelte(checker, twins)
    wanted = [(type_, name) for type_ in types for name in spellings(listener)]
    return [event for some in checker.properties(wanted) for event in some]


def _of_vue(checker: Checker, listener: Node) -> list[CompilerType | None]:
    """What the tag's component gives to `defineEmits`, or has as its option `emits`."""
    tag = listener.owner.owner.child("tagName")
    component = (
        checker.targets(checker.meanings_of_names([tag.children[-1] if tag.size > 1 else tag]))[0] if tag else None
    )
    source = checker.source_of(component.symbol.declarations[0]) if component else None
    if source is None:
        return []
    calls = [each for each in source.root.descendants("CallExpression") if each.children[0].code == b"defineEmits"]
    given = [each for call in calls for each in (*call.listed("typeArguments"), *call.listed("arguments"))]
    if source.language == "vue":
        options = source.root.descendants("PropertyAssignment")
        given += [each.children[-1] for each in options if each.children[0].code == b"emits"]
    return checker.types_at(given)


def _of_svelte(checker: Checker, twins: list[Node]) -> list[CompilerType | None]:
    """The generated code is `instance.$on("pick", …)`."""
    callees = [each.owner.children[0] for each in twins if each.role == "argument"]
    instances = checker.types_at([each.children[0] for each in callees if each.code.endswith(b".$on")])
    requests = ({"type": each.id, "name": "$$events_def"} for each in instances if each)
    events = checker.each("getPropertyOfType", requests, CompilerSymbol | None)
    return checker.types_of_symbols(list(filter(None, events)))
