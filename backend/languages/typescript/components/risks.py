"""Where a component reaches a name in a way that its generated code does not show.

Vue passes on an attribute that is no prop, and listens for any event, so a use that a rename misses is seldom an error.
"""

import re
from collections.abc import Iterator

from pando.backend.languages.capabilities.unjudged import any_word
from pando.backend.languages.typescript.compiler.paths import is_component
from pando.backend.languages.typescript.compiler.sessions import Session
from pando.backend.languages.typescript.components.forwarding import (
    holds_as_value,
    name_of_file,
    tags_named_after,
    tags_passing_to,
)
from pando.backend.languages.typescript.components.markup.names import is_element, opening_name, option_around, tag_name
from pando.backend.languages.typescript.components.markup.parts import UNREAD
from pando.backend.languages.typescript.components.markup_values import keys_read_by_markup
from pando.backend.languages.typescript.components.ties import component_of, mounted_with
from pando.backend.languages.typescript.escapes.holding import Holding
from pando.backend.languages.typescript.rename.coverage import refuse_at
from pando.backend.languages.typescript.rename.linked_symbols import LinkedSymbols
from pando.backend.languages.typescript.semantics.occurrences import Occurrence
from pando.backend.languages.typescript.syntax.declarations import is_svelte_prop
from pando.backend.languages.typescript.syntax.names import (
    MARKUP_NAME,
    STRINGS,
    kebab_case,
    spellings,
    tokens_spelling,
)
from pando.backend.languages.typescript.unjudged.implicit_names import is_imported_automatically
from pando.backend.model.ids import DocumentId
from pando.backend.model.manifest import Entry
from pando.backend.model.risks import Risk
from pando.backend.model.syntax import Node, Source

# The calls that say what a component takes and gives.
_MACROS = (b"defineProps", b"defineEmits", b"defineSlots", b"defineComponent", b"$props", b"createEventDispatcher")
# Markup uses each without spelling it.
_IMPLIED = {"modelValue": "`v-model`", "children": "the content of a tag", "default": "the content of a tag"}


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
    yield from keys_read_by_markup(Holding(linked))
    for each in linked.occurrences if linked.members else ():
        if each.holder and option_around(each.holder) == b"watch" and each.token.source.document_id in seeing:
            yield Risk("found-by-name", each.token.place(f"Vue finds what to watch by the name `{name}`"))
    if linked.members and (offering := _components_offering(linked)):
        for token in dict.fromkeys((*_untied_uses(linked, seeing, offering), *_untied_keys(linked, seeing, offering))):
            yield Risk("untied-mention", token.place(f"`{token.owner.preview}` was left as it is, and may mean it"))
        yield from _derived_names(linked, seeing)
        for implied in {name, new_name} & _IMPLIED.keys():
            yield Risk("found-by-name", linked.members[0].place(f"`{implied}` is what {_IMPLIED[implied]} stands for"))


def refuse_foreign_names(linked: LinkedSymbols) -> None:
    """Names that only look like the project's own, since no type says whose they are.

    An attribute that nothing declares is for an element, a style sheet or a library, unless it is a `<slot>`'s.
    """
    name, places = linked.name, []
    for node in linked.members:
        described = node.owner.owner if node.owner.kind == "ObjectLiteralExpression" else None
        if described and described.kind == "PropertyAssignment" and option_around(described) == b"props":
            places.append(node.place(f"Vue reads the `{name}` of a prop"))
    if all(node.kind == "Attribute" for node in linked.declarations):
        given = (node for node in linked.declarations if not _is_given_to_slot(node))
        places += [node.place(f"`<{tag_name(node.owner).decode()}>` is given `{name}`") for node in given]
    hint = "Change it with `edit`, together with whatever reads it."
    refuse_at(places, "external-symbol", f"`{name}` is not a name that the project declares.", hint)


def tags_by_file_name(session: Session, then: Entry, now: Entry) -> Iterator[Risk]:
    for name, is_whole in tags_named_after(session, then.path) if then.language == "vue" else ():
        if not is_whole or name_of_file(then.path) != name_of_file(now.path):
            yield Risk("found-by-name", name.place(f"`<{name.text}>` may be found by the name of {then.path}"))


def _is_unseen(linked: LinkedSymbols, occurrence: Occurrence) -> bool:
    token = occurrence.token
    if token.kind != "Identifier" or occurrence.meaning or token.field == "label":
        return False
    return not linked.session.checker_at(token).generated_code(token.source).twins(opening_name(token))


def _is_global(occurrence: Occurrence) -> bool:
    token, declarations = occurrence.token, occurrence.meaning.declarations if occurrence.meaning else ()
    is_free = token.field not in ("name", "propertyName", "event", "slot") or occurrence.split
    return is_free and token.kind not in STRINGS and all(each.source.path.endswith(".d.ts") for each in declarations)


def _components_offering(linked: LinkedSymbols) -> set[Source]:
    """Those that have one of the linked members as a prop, an event or a slot."""
    found = {node.source for node in linked.members if is_svelte_prop(node) or _is_given_to_slot(node)}
    found |= {node.source for node in linked.members if option_around(node) in (b"props", b"emits")}
    session = linked.session
    for source in filter(is_component, session.sources_of(linked.dependants())):
        calls = [each for each in source.root.descendants("CallExpression") if each.children[0].code in _MACROS]
        given = [each for call in calls for each in (*call.listed("typeArguments"), *call.listed("arguments"))]
        given += [written for call in calls if (written := call.owner.child("type"))]
        checker = session.checker_at(source.root)
        if given and any(linked.is_member_of(checker, checker.types_at(given))):
            found.add(source)
    for tag in (node.owner for node in linked.members if node.kind == "Attribute" and not _is_given_to_slot(node)):
        # What is given a linked attribute takes it, in whatever way it says so.
        found.add(component_of(session.checker_at(tag), tag) or tag.source)
    return found


def _is_given_to_slot(member: Node) -> bool:
    return member.kind == "Attribute" and tag_name(member.owner) == b"slot"


def _untied_uses(linked: LinkedSymbols, seeing: set[DocumentId], offering: set[Source]) -> Iterator[Node]:
    session = linked.session
    uses = [each.token for each in linked.occurrences if _may_pass_it(linked, each)]
    tags = {each: each.owner.owner for each in uses if each.kind == MARKUP_NAME and each.field in ("name", "event")}
    passing = tags_passing_to(session, offering) if tags else None
    for token in uses:
        tag = tags.get(token)
        # `<component is>` may find one by a name that is worked out.
        if passing is not None and tag and tag_name(tag) != b"component":
            is_at_risk = tag in passing
        else:
            is_at_risk = token.source.document_id in seeing or tag in (passing or ())
        if is_at_risk:
            yield token


def _untied_keys(linked: LinkedSymbols, seeing: set[DocumentId], offering: set[Source]) -> Iterator[Node]:
    """Keys that no declared type asks for, in a file that has the component as a value. They may become its props."""
    for each in linked.occurrences:
        source, is_key = each.token.source, each.holder and each.holder.owner.kind == "ObjectLiteralExpression"
        is_tied = linked.holds(each.outer_keys) or any(tie == "reference" for tie, _ in each.ties)
        if is_key and not is_tied and source.document_id in seeing and holds_as_value(linked.session, source, offering):
            yield each.token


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
    is_for_element = token.owner.code.startswith((b"class:", b"style:")) or (
        is_element(token.owner.owner) and token.field != "slot"
    )
    known = (meaning for tie, meaning in occurrence.ties if tie != "declares")
    declared = [meaning for meaning in (*known, None if occurrence.split else occurrence.meaning) if meaning]
    is_known = any(each.outside or set(each.declarations) - {token.owner} for each in declared)
    return not (is_for_element or is_known or _is_given_to_slot(token.owner))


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
