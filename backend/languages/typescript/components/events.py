"""Which declared event a listener hears. Its twin in the generated code is only a key or a string."""

from pando.backend.languages.typescript.compiler.checker import Checker, CompilerSymbol, CompilerType, Meaning
from pando.backend.languages.typescript.syntax.names import spellings
from pando.backend.model.syntax import Node


def events_heard(checker: Checker, token: Node, twin: Node) -> list[Meaning]:
    events = _of_vue(checker, twin) if token.source.language == "vue" else _of_svelte(checker, twin)
    return [event for some in checker.properties([(events, name) for name in spellings(token)]) for event in some]


def _of_vue(checker: Checker, twin: Node) -> CompilerType | None:
    """`const a: __VLS_ResolveEvent<typeof props, typeof events, …> = { onPick: … }`"""
    written = twin.owner.owner.owner.child("type")
    for reference in written.descendants("TypeReference") if written else ():
        if reference.code.startswith(b"__VLS_ResolveEvent<"):
            return checker.type_at(reference.listed("typeArguments")[1])
    return None


def _of_svelte(checker: Checker, twin: Node) -> CompilerType | None:
    """`instance.$on("pick", …)`"""
    callee = twin.owner.children[0]
    if twin.role != "argument" or not callee.code.endswith(b".$on"):
        return None
    instance = checker.type_at(callee.children[0])
    events = (
        checker.call("getPropertyOfType", CompilerSymbol | None, type=instance.id, name="$$events_def")
        if instance
        else None
    )
    return checker.types_of_symbols([events])[0] if events else None
