"""Where a component reaches a name in a way that its generated code does not show.

Vue passes on an attribute that is no prop, and listens for any event, so a use that a rename misses is seldom an error.
"""

import re
from collections.abc import Iterator

from pando.backend.languages.capabilities.unjudged import any_word
from pando.backend.languages.typescript.compiler.paths import is_component
from pando.backend.languages.typescript.compiler.sessions import Session
from pando.backend.languages.typescript.components.generated_code import declared_in_script
from pando.backend.languages.typescript.components.markup.names import opening_name, option_around
from pando.backend.languages.typescript.components.markup.parts import UNREAD
from pando.backend.languages.typescript.components.ties import mounted_with
from pando.backend.languages.typescript.rename.linked_symbols import LinkedSymbols
from pando.backend.languages.typescript.semantics.occurrences import Occurrence
from pando.backend.languages.typescript.syntax.declarations import is_svelte_prop
from pando.backend.languages.typescript.syntax.names import (
    MARKUP_NAME,
    STRINGS,
    camel_case,
    kebab_case,
    may_spell,
    spellings,
    tokens_spelling,
)
from pando.backend.languages.typescript.unjudged.implicit_names import is_imported_automatically
from pando.backend.model.ids import DocumentId
from pando.backend.model.manifest import Entry
from pando.backend.model.risks import Risk
from pando.backend.model.syntax import Node

# The calls that say what a component takes and gives.
_MACROS = (b"defineProps", b"defineEmits", b"defineSlots", b"defineComponent", b"$props", b"createEventDispatcher")
# Markup uses each without spelling it.
_IMPLIED = {"modelValue": "`v-model`", "children": "the content of a tag", "default": "the content of a tag"}
_ELEMENT = re.compile(rb"(?!component$|slot$)[a-z][a-z0-9]*")


def component_risks(linked: LinkedSymbols, new_name: str) -> Iterator[Risk]:
    if not linked.session.layout.frameworks.used:
        return
    name, homes = linked.name, {node.source.document_id for node in linked.declarations}
    seeing = linked.dependants() if linked.is_held else homes
    strangers = [each for each in linked.occurrences if not linked.touches(each)]
    for source in (each for each in linked.sources if each.document_id in seeing and is_component(each)):
        unread = [each for each in source.root.descendants(UNREAD) if re.search(any_word([name]), each.text)]
        unread += [each.token for each in strangers if each.token.source == source and _is_unseen(linked, each)]
        yield from (Risk("unseen-code", each.place(f"What this `{name}` means is not known")) for each in unread)
    if any(is_imported_automatically(linked.session, node) for node in linked.exports):
        for token in (each.token for each in strangers if is_component(each.token.source) and _is_global(each)):
            yield Risk("found-by-name", token.place(f"The framework may import this `{name}` by its name"))
    for each in linked.occurrences if linked.members else ():
        if each.holder and option_around(each.holder) == b"watch" and each.token.source.document_id in seeing:
            yield Risk("found-by-name", each.token.place(f"Vue finds what to watch by the name `{name}`"))
    if linked.members and (offered := _offered_by_component(linked)):
        for each in (each for each in linked.occurrences if each.token.source.document_id in seeing):
            if _may_pass_it(linked, each):
                yield Risk(
                    "untied-mention",
                    each.token.place(f"`{each.token.owner.preview}` was left as it is, and may mean it"),
                )
        yield from _derived_names(linked, seeing)
        for implied in {name, new_name} & _IMPLIED.keys():
            yield Risk("found-by-name", offered.place(f"`{implied}` is what {_IMPLIED[implied]} stands for"))


def tags_by_file_name(session: Session, then: Entry, now: Entry) -> Iterator[Risk]:
    """Vue finds a component within itself by its file's name. Nuxt does so anywhere, also with its folder's."""
    old, new = (camel_case(f"-{entry.name.partition('.')[0]}") for entry in (then, now))
    for source in session.sources_with(lambda text: may_spell(text, old)) if then.language == "vue" else ():
        for tag in filter(None, (each.child("tagName") for each in source.root.descendants("Tag"))):
            names = spellings(tag) if tag.kind == MARKUP_NAME and not _ELEMENT.fullmatch(tag.code) else set()
            is_lost = old != new if old in names else any(name.endswith(old) for name in names)
            if is_lost and tag == opening_name(tag) and not any(declared_in_script(source, name) for name in names):
                yield Risk("found-by-name", tag.place(f"`<{tag.text}>` may be found by the name of {then.path}"))


def _is_unseen(linked: LinkedSymbols, occurrence: Occurrence) -> bool:
    token = occurrence.token
    if token.kind != "Identifier" or occurrence.meaning or token.field == "label":
        return False
    return not linked.session.checker_at(token).generated_code(token.source).twins(opening_name(token))


def _is_global(occurrence: Occurrence) -> bool:
    token, declarations = occurrence.token, occurrence.meaning.declarations if occurrence.meaning else ()
    is_free = token.field not in ("name", "propertyName", "event", "slot") or occurrence.split
    return is_free and token.kind not in STRINGS and all(each.source.path.endswith(".d.ts") for each in declarations)


def _offered_by_component(linked: LinkedSymbols) -> Node | None:
    """One of the linked members, if it is a prop, an event or a slot of some component."""
    for node in linked.members:
        if is_svelte_prop(node) or node.kind == "Attribute" or option_around(node) in (b"props", b"emits"):
            return node
    session = linked.session
    for source in filter(is_component, session.sources_of(linked.dependants())):
        calls = [each for each in source.root.descendants("CallExpression") if each.children[0].code in _MACROS]
        given = [each for call in calls for each in (*call.listed("typeArguments"), *call.listed("arguments"))]
        given += [written for call in calls if (written := call.owner.child("type"))]
        checker = session.checker_at(source.root)
        if given and any(linked.is_member_of(checker, checker.types_at(given))):
            return linked.members[0]
    return None


def _may_pass_it(linked: LinkedSymbols, occurrence: Occurrence) -> bool:
    """Whether it gives some component a prop, a listener or a slot, and no declaration says whose."""
    token = occurrence.token
    if linked.holds(occurrence.outer_keys):
        return False
    if occurrence.holder and mounted_with(token):
        return all(tie != "reference" for tie, _ in occurrence.ties)
    if token.kind in STRINGS:
        callee = token.owner.children[0].code if token.owner.kind == "CallExpression" else b""
        return (
            not occurrence.outer_keys
            and re.search(rb"(?i)(?:emit\w*|dispatch|props|\$on|\$watch)$", callee) is not None
        )
    if token.kind != MARKUP_NAME or token.field not in ("name", "propertyName", "event", "slot"):
        return False
    tag = token.owner.owner.child("tagName")
    is_element = tag is not None and _ELEMENT.fullmatch(tag.code) is not None and token.field != "slot"
    known = (meaning for tie, meaning in occurrence.ties if tie != "declares")
    declared = [meaning for meaning in (*known, None if occurrence.split else occurrence.meaning) if meaning]
    is_known = any(each.outside or set(each.declarations) - {token.owner} for each in declared)
    return not (is_element or is_known or (tag is not None and tag.code == b"slot" and token.field == "name"))


def _derived_names(linked: LinkedSymbols, seeing: set[DocumentId]) -> Iterator[Risk]:
    """Vue makes `update:size` of a prop for `v-model`, and `onPick` of an event. Its scripts may hyphenate either."""
    name, session = linked.name, linked.session
    if not any(each.name == "vue" for each in session.layout.frameworks.used):
        return
    is_event = any(_is_event(node) for node in linked.members)
    derived = (
        {f"on{name[:1].upper()}{name[1:]}", kebab_case(name)}
        if is_event
        else {f"update:{name}", f"onUpdate:{name}", f"update:{kebab_case(name)}", f"{name}Modifiers"}
    )
    for source in session.sources_of(seeing):
        for token in tokens_spelling(source, derived - {name}):
            if token.kind != MARKUP_NAME or name not in spellings(token):
                yield Risk("found-by-name", token.place(f"Vue makes `{token.preview}` of the name `{name}`"))


def _is_event(member: Node) -> bool:
    calls = (each for each in member.ancestors() if each.kind == "CallExpression")
    written = member.child("type")
    is_option = option_around(member) == b"emits"
    return (
        is_option
        or (written is not None and written.kind == "TupleType")
        or any(each.children[0].code == b"defineEmits" for each in calls)
    )
