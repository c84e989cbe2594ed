"""The tags whose attributes may be passed on to a component.

    Inner.vue    defineProps<{ tone }>()     <b><Badge :tone /></b>      no: it lies below `Inner`
    Outer.vue    <Inner />                                               the root, which gets what `Outer` does not take
    Main.vue     <p><Outer tone="calm" /></p>                            so this one may

A component in Vue can also hand its attributes to what is in its slot, so the tag directly around one counts. The way
goes on from there only if that tag leaves no element of its own, as `<Transition>` does. Once a component is used as a
value or given a spread, any attribute may get to it.
"""

import re
from collections.abc import Iterable, Iterator

from pando.backend.languages.typescript.compiler.sessions import Session
from pando.backend.languages.typescript.components.generated_code import declared_in_script
from pando.backend.languages.typescript.components.markup.names import (
    enclosing_tag,
    is_element,
    is_spread,
    opening_name,
    tag_name,
)
from pando.backend.languages.typescript.components.ties import component_of
from pando.backend.languages.typescript.modules.top_level import NAMESPACE, TopLevel, is_reference, specifier_of
from pando.backend.languages.typescript.semantics.imports import ImportGraph
from pando.backend.languages.typescript.syntax.names import (
    MARKUP_NAME,
    STRINGS,
    camel_case,
    may_spell,
    spelling,
    spellings,
    tokens_spelling,
)
from pando.backend.languages.typescript.syntax.uses import wrapped
from pando.backend.model.syntax import Node, Source

_WRAPPER = re.compile(rb"(?i)transition|keep-?alive|suspense|component")
# How libraries of unstyled components are told to leave out their own element.
_AS_CHILD = re.compile(rb"""(?i):?as-?child|as=["']template""")


class _AnyTag(Exception):
    """The way to a component cannot be followed."""


def tags_passing_to(session: Session, components: Iterable[Source]) -> set[Node] | None:
    """None if any tag may."""
    if session.sources_with(lambda text: b"import.meta.glob" in text or b"require.context" in text):
        return None
    graph, reached, found, parents = ImportGraph(session), set(components), set[Node](), set[Node]()
    try:
        pending = [tag for component in reached for tag in _tags_of(session, graph, component)]
        while pending:
            if (tag := pending.pop()) in found:
                continue
            found.add(tag)
            if any(map(is_spread, tag.listed("attributes"))):
                return None
            if tag.source.language != "vue":
                continue
            around = _around(tag)
            if around and not is_element(around):
                parents.add(around)
                pending += _ways_to_child(session, around)
            elif around is None and tag.source not in reached:
                reached.add(tag.source)
                pending += _tags_of(session, graph, tag.source)
    except _AnyTag:
        return None
    return found | parents


def holds_as_value(session: Session, source: Source, components: set[Source]) -> bool:
    """Whether a file gives one of these components to other code, as a test does to `render`."""
    top, checker = source.derived(TopLevel), session.checker_at(source.root)
    held = [
        alias.node
        for alias in top.imports.values()
        if any(is_reference(use) and _is_value(top, use) for use in tokens_spelling(source, [alias.local]))
    ]
    targets = filter(None, checker.targets(checker.declared_by(held)))
    return any(checker.source_of(each.symbol.declarations[0]) in components for each in targets)


def tags_named_after(session: Session, vue_file: str) -> Iterator[tuple[Node, bool]]:
    """The names of tags that no script declares and that end in the file's name, and whether each is just that name.

    Vue finds a component within itself by its file's name. Nuxt does so anywhere, also with its folder's.
    """
    own = name_of_file(vue_file)
    for source in session.sources_with(lambda text: may_spell(text, own)):
        for tag in source.root.descendants("Tag"):
            name = tag.child("tagName")
            if name and name.kind == MARKUP_NAME and not is_element(tag) and name == opening_name(name):
                names = spellings(name)
                if any(each.endswith(own) for each in names) and not any(declared_in_script(source, n) for n in names):
                    yield name, own in names


def name_of_file(vue_file: str) -> str:
    return camel_case(f"-{vue_file.rpartition('/')[2].partition('.')[0]}")


def _around(tag: Node) -> Node | None:
    """`<template>` and `<slot>` leave nothing of their own around what they hold."""
    above = enclosing_tag(tag)
    return _around(above) if above and tag_name(above) in (b"template", b"slot") else above


def _ways_to_child(session: Session, parent: Node) -> list[Node]:
    """The slots in which its component shows the child, or the tag itself if it may take the child for its root."""
    if component := component_of(session.checker_at(parent), parent):
        slots = [
            each for each in component.root.descendants("Tag") if tag_name(each) == b"slot" and each.code[1:2] != b"/"
        ]
        return slots or [parent]
    attributes = (each.code for each in parent.listed("attributes"))
    return [parent] if _WRAPPER.fullmatch(tag_name(parent)) or any(map(_AS_CHILD.match, attributes)) else []


def _tags_of(session: Session, graph: ImportGraph, component: Source) -> Iterator[Node]:
    # A framework finds one that nothing imports, as Nuxt does a page. The browser finds a custom element.
    if not graph.importers({component.document_id}) or b"customElement" in component.text:
        raise _AnyTag
    yield from _tags_of_export(session, graph, component, "default", set())
    yield from (tag for tag in component.root.descendants("Tag") if _may_be_itself(tag))
    if component.language == "vue":
        yield from (name.owner for name, _ in tags_named_after(session, component.path))


def _may_be_itself(tag: Node) -> bool:
    """Vue finds a component within itself by its option `name`."""
    name = tag.child("tagName")
    if name is None or name.size > 1 or name != opening_name(name):
        return False
    options = (each for each in tokens_spelling(tag.source, spellings(name)) if each.kind in STRINGS)
    return name.code == b"svelte:self" or any(wrapped(each).owner.children[0].code == b"name" for each in options)


def _tags_of_export(
    session: Session, graph: ImportGraph, module: Source, exported: str, followed: set[tuple[Source, str]]
) -> Iterator[Node]:
    if (module, exported) in followed:
        return
    followed.add((module, exported))
    importers = graph.importers({module.document_id})
    sources = session.sources_of(importers)
    if len(sources) < len(importers):
        raise _AnyTag
    for source in sources:
        top = source.derived(TopLevel)
        written = [text for text, found in graph.resolved(source.document_id).items() if module.document_id in found]
        if any(specifier_of(each.owner) != each for each in tokens_spelling(source, written)):
            raise _AnyTag
        stars = [each for each in map(specifier_of, top.stars) if each and spelling(each) in written]
        passed_on = [exported] if stars and exported != "default" else []
        for alias in (*top.imports.values(), *top.reexports.values()):
            if alias.is_type or spelling(alias.specifier) not in written or alias.name not in (exported, NAMESPACE):
                continue
            if alias.name == NAMESPACE:
                raise _AnyTag
            if alias.statement.kind == "ExportDeclaration":
                passed_on.append(alias.local)
            else:
                passed_on += [each.name for each in top.exports.values() if each.local == alias.local]
                yield from _tags_of_import(top, alias.local)
        for name in passed_on:
            yield from _tags_of_export(session, graph, source, name, followed)


def _tags_of_import(top: TopLevel, local: str) -> Iterator[Node]:
    for token in filter(is_reference, tokens_spelling(top.source, [local])):
        if token.field == "tagName" and token.owner.kind == "Tag":
            yield opening_name(token).owner
        elif _is_value(top, token):
            raise _AnyTag


def _is_value(top: TopLevel, use: Node) -> bool:
    is_tag = use.field == "tagName" and use.owner.kind == "Tag"
    return not (is_tag or top.in_types[use.row] or use.owner.kind in ("ExportSpecifier", "ExportAssignment"))
