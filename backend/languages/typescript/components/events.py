"""Which declared event a listener hears. The types of the generated code have its name, and not its declaration."""

from pando.backend.languages.typescript.compiler.checker import Checker, CompilerSymbol, CompilerType, Meaning
from pando.backend.languages.typescript.syntax.names import spellings
from pando.backend.model.syntax import Node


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
