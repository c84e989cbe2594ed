"""Errors in a component's generated code, at the places where the framework's own checker reports them."""

import re
from collections.abc import Iterator

from pando.backend.languages.typescript.components.generated_code import GeneratedCode, declared_in_script
from pando.backend.languages.typescript.syntax.declarations import is_svelte_prop
from pando.backend.languages.typescript.syntax.names import tokens_spelling
from pando.backend.model.refusal import Json
from pando.backend.model.syntax import Node, Source

# The mapper's own codes. `UNREAD` says why a component is not checked, and `MAPPED` only that the mapper answered.
SYNTAX, UNREAD, COMPILE, MAPPED = 1, 2, 3, 4
_NO_LOCATION = "This location is in virtual code"
_STORE = re.compile(rb"__sveltets_2_store_get\(\Z")
_DUPLICATES, _UNUSED_LABEL, _IDLE_COMMA, _UNASSIGNED = (1117, 2300), 7028, 2695, 2454


def is_the_mappers(raw: Json) -> bool:
    """Such a diagnostic has its place in the component, and any other in the generated code."""
    return bool(raw.get("source"))


def placed(code: GeneratedCode, component: Source, raw: Json) -> Iterator[Json]:
    """The error with each `stretch` of the component that it is about. One that is about none does not count."""
    raw = _without_note(raw)
    start, end = (code.offsets[min(max(raw[key], 0), len(code.offsets) - 1)] for key in ("pos", "end"))
    place = _in_vue if component.language == "vue" else _in_svelte
    return (raw | {"stretch": stretch} for stretch in place(code, component, raw["code"], start, end))


def _without_note(raw: Json) -> Json:
    """The compiler adds that it does not know the place, since it is given no spans."""
    chain = [_without_note(each) for each in raw.get("messageChain", ()) if _NO_LOCATION not in each["text"]]
    return raw | {"messageChain": chain}


def _in_vue(code: GeneratedCode, _: Source, number: int, start: int, end: int) -> list[tuple[int, int]]:
    """Both of its ends must lie in code that Vue has checked."""
    spans = [each for each in code.spans if each.silenced is not None and number not in each.silenced]
    firsts, lasts = ([each for each in spans if each.start <= offset <= each.end] for offset in (start, end))
    if not (firsts and lasts):
        return []
    origin = firsts[-1].origin_of(start)
    return [(origin, max(origin, lasts[0].origin_of(end)))]


def _in_svelte(code: GeneratedCode, component: Source, number: int, start: int, end: int) -> list[tuple[int, int]]:
    """One in code that has no origin is put after the last code that has."""
    if _STORE.search(code.text, max(start - 30, 0), start):
        name = f"${code.text[start:end].decode()}"
        return [(each.start, each.end) for each in tokens_spelling(component, [name])]
    if any(first <= start and end <= last for first, last in code.silent):
        return []
    spans = [each for each in code.spans if each.silenced is not None]
    first, last = (next((each for each in reversed(spans) if each.start <= at), None) for at in (start, end - 1))
    origin = first.origin_of(start) if first else 0
    if _is_allowed(component.token_at(origin), number):
        return []
    return [(origin, max(origin, last.origin_of(end) if last else 0))]


def _is_allowed(token: Node, number: int) -> bool:
    """What is wrong in TypeScript, and Svelte gives a meaning."""
    if number in _DUPLICATES:
        tag = token.owner.owner.child("tagName")
        return tag is not None and tag.code[:1].islower()
    if number in (_UNUSED_LABEL, _IDLE_COMMA):
        return any(each.kind == "LabeledStatement" and each.code.startswith(b"$") for each in token.ancestors())
    declared = declared_in_script(token.source, token.text) if number == _UNASSIGNED else None
    return declared is not None and is_svelte_prop(declared)
