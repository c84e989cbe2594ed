"""Ties that the types of the generated code lose: from a listener to its event, and from a key to its prop."""

from pando.backend.languages.typescript.compiler.checker import Checker, CompilerSymbol, CompilerType, Meaning
from pando.backend.languages.typescript.components.generated_code import declared_in_script
from pando.backend.languages.typescript.components.markup.names import is_element
from pando.backend.languages.typescript.syntax.declarations import is_per_instance
from pando.backend.languages.typescript.syntax.names import spellings
from pando.backend.model.syntax import Node, Source

_CONSTRUCT = 1


def props_with_default(checker: Checker, meanings: list[Meaning]) -> list[Meaning]:
    """The `size` of `Props`, for the one in `withDefaults(defineProps<Props>(), { size: 1 })`."""
    wanted = []
    for meaning in meanings:
        for call in (node.owner.owner for node in meaning.declarations if node.source.language == "vue"):
            if call.kind == "CallExpression" and call.children[0].code == b"withDefaults":
                types = checker.types_at(call.listed("arguments")[0].listed("typeArguments"))
                wanted += [(type_, meaning.symbol.name) for type_ in types]
    return [prop for some in checker.properties(wanted) for prop in some] if wanted else []


def mounted_with(key: Node) -> Node | None:
    """The `Row` of `mount(Row, { props: { size: 1 } })`, for its `size`."""
    literal = key.owner.owner
    option = literal.owner
    if key.field != "name" or option.kind != "PropertyAssignment" or option.children[0].code != b"props":
        return None
    arguments = option.owner.owner.listed("arguments")
    return arguments[0] if arguments[1:2] == [option.owner] else None


def props_named(checker: Checker, component: Node, name: str) -> list[Meaning]:
    """Vue's test utilities infer the type of their `props` from the literal, which is then tied to nothing."""
    parts = checker.constituents([checker.type_at(component)])[0]
    found = checker.each("getSignaturesOfType", ({"type": each.id, "kind": _CONSTRUCT} for each in parts))
    signatures = ({"objectId": each["id"]} for some in found for each in some or ())
    instances = checker.each("getReturnTypeOfSignature", signatures, CompilerType | None)
    props = _types_of_member(checker, instances, "$props")
    named = [prop for some in checker.properties([(type_, name) for type_ in props]) for prop in some]
    return named + props_with_default(checker, named)


def variable_shown(checker: Checker, name: Node, meaning: Meaning | None) -> Meaning | None:
    """What a tag's name stands for, where the generated code gave it this `meaning`.

    Unless it is the import of a `.vue` file, that code finds a script's component through types that forget its name.
    """
    is_settled = meaning and (meaning.declarations or is_element(name.owner))
    # Without `<script setup>`, the markup sees only what the option `components` lists.
    if (
        name.source.language != "vue"
        or is_settled
        or not any(map(is_per_instance, name.source.root.listed("statements")))
    ):
        return meaning
    declared = [each for spelled in sorted(spellings(name)) if (each := declared_in_script(name.source, spelled))]
    return checker.declared_by(declared)[0] if declared else meaning


def component_of(checker: Checker, tag: Node) -> Source | None:
    """The project's file that declares what a tag shows."""
    if (name := tag.child("tagName")) is None:
        return None
    [meaning] = checker.meanings_of_names([name.children[-1] if name.size > 1 else name])
    [target] = checker.targets([meaning if name.size > 1 else variable_shown(checker, name, meaning)])
    return checker.source_of(target.symbol.declarations[0]) if target else None


def events_heard(checker: Checker, listener: Node, twins: list[Node]) -> list[Meaning]:
    """`listener` is the name in `@pick` or `on:pick`."""
    types = _of_vue(checker, listener) if listener.source.language == "vue" else _of_svelte(checker, twins)
    wanted = [(type_, name) for type_ in types for name in spellings(listener)]
    return [event for some in checker.properties(wanted) for event in some]


def _of_vue(checker: Checker, listener: Node) -> list[CompilerType | None]:
    """What the tag's component gives to `defineEmits`, or has as its option `emits`."""
    source = component_of(checker, listener.owner.owner)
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
    return _types_of_member(checker, instances, "$$events_def")


def _types_of_member(checker: Checker, holders: list[CompilerType | None], name: str) -> list[CompilerType | None]:
    requests = ({"type": each.id, "name": name} for each in holders if each)
    members = checker.each("getPropertyOfType", requests, CompilerSymbol | None)
    return checker.types_of_symbols(list(filter(None, members)))
