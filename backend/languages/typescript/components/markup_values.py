"""Objects whose keys the markup takes as data.

:class="{ wide }"   v-bind="options"   <Chart :config />     a style sheet, an element or a library reads the names
{{ user }}   v-for="(value, key) in user"                    Vue prints them
"""

from collections.abc import Iterator

from pando.backend.languages.typescript.compiler.checker import Checker
from pando.backend.languages.typescript.compiler.paths import is_component
from pando.backend.languages.typescript.components.markup.names import is_element, is_shorthand, is_spread, tag_name
from pando.backend.languages.typescript.components.ties import component_of
from pando.backend.languages.typescript.escapes.holding import Holding, are_vague
from pando.backend.languages.typescript.semantics.occurrences import resolve
from pando.backend.model.limits import MAX_HOLDING_DEPTH
from pando.backend.model.risks import Risk
from pando.backend.model.syntax import Node, Source


def keys_read_by_markup(holding: Holding) -> Iterator[Risk]:
    if not (holding.linked.members and holding.is_listed):
        return
    name = holding.linked.name
    for source in filter(is_component, holding.sources):
        for site in _given_away(holding, source):
            yield Risk("outside-data", site.place(f"`{site.preview}` gives `{name}` to what does not declare it"))
        for site in _printed(holding, source) if source.language == "vue" else ():
            yield Risk("reflected-name", site.place(f"`{site.preview}` takes the name `{name}` as data"))


def _given_away(holding: Holding, component: Source) -> Iterator[Node]:
    checker = holding.linked.session.checker_at(component.root)
    tags = (tag for tag in component.root.descendants("Tag") if tag_name(tag) != b"slot")
    sites = {value: each for tag in tags for each in tag.listed("attributes") if (value := _value_of(each))}
    spread = holding.among([value for value, site in sites.items() if is_spread(site)])
    taken = holding.in_types(checker, checker.types_of("getContextualType", spread), 0)
    yield from (sites[value] for value, is_taken in zip(spread, taken, strict=True) if not is_taken)
    whole = holding.among([value for value, site in sites.items() if _may_be_read(site)], MAX_HOLDING_DEPTH)
    wanted = checker.types_of("getContextualType", whole)
    for value, type_, is_vague in zip(whole, wanted, are_vague(checker, wanted), strict=True):
        if (is_vague or type_ is None) and not _goes_to_the_project(checker, sites[value]):
            yield sites[value]


def _value_of(attribute: Node) -> Node | None:
    name = attribute.child("name")
    return name if name and is_shorthand(name) else attribute.child("initializer")


def _may_be_read(attribute: Node) -> bool:
    """An element keeps any other value as it is, or makes a string of it."""
    if name := attribute.child("name"):
        return name.code in (b"class", b"style") if is_element(attribute.owner) else name.code != b"key"
    if attribute.code.startswith(b"v-model"):
        return not is_element(attribute.owner)
    # A directive of Vue's, or an action or transition of Svelte's.
    return bool(attribute.child("directive") or attribute.child("expression")) and not is_spread(attribute)


def _goes_to_the_project(checker: Checker, attribute: Node) -> bool:
    """Its code is then judged by what it reads."""
    if (name := attribute.child("name")) is None:
        return attribute.code.startswith(b"v-model") and component_of(checker, attribute.owner) is not None
    [occurrence] = resolve(checker, [name])
    meanings = [meaning for _, meaning in occurrence.ties] + ([] if occurrence.split else [occurrence.meaning])
    return any(node.kind != "Attribute" for meaning in meanings if meaning for node in meaning.declarations)


def _printed(holding: Holding, component: Source) -> Iterator[Node]:
    shown = [value for each in component.root.descendants("Interpolation") if (value := each.child("expression"))]
    yield from (value.owner for value in holding.among(shown if holding.is_data else [], MAX_HOLDING_DEPTH))
    loops = (each for each in component.root.descendants("Directive") if each.code.startswith(b"v-for"))
    keyed = (each for each in loops if len([one for one in each.descendants("Parameter") if one.owner == each]) > 1)
    listed = [value for each in keyed if (value := each.child("expression"))]
    yield from (value.owner for value in holding.among(listed))
