"""Code that reaches a member without spelling it: by a computed key, in a list of names, or as outside data.

    handlers[kind]           the key may be its name
    res.json({ user })       a library that takes `any` can only read it by name
    JSON.parse(text) as User  the text still has the old name

Each counts only if its subject holds the member. A key whose type is `keyof` the holder is no risk, since every string
of that type is renamed too. The cast that makes one from any string is.
"""

from collections.abc import Iterator
from functools import cached_property

from pando.backend.languages.typescript.compiler.checker import Checker
from pando.backend.languages.typescript.compiler.paths import is_component
from pando.backend.languages.typescript.components.markup.names import option_around
from pando.backend.languages.typescript.components.markup.tree import is_javascript
from pando.backend.languages.typescript.escapes.conventions import is_test
from pando.backend.languages.typescript.escapes.handovers import Handover, handovers
from pando.backend.languages.typescript.escapes.holding import Holding, are_vague
from pando.backend.languages.typescript.escapes.libraries import origin_of, origin_of_callee
from pando.backend.languages.typescript.escapes.listings import Listing, listings_in
from pando.backend.languages.typescript.escapes.proxies import proxied
from pando.backend.languages.typescript.rename.keyed_strings import keyed_type
from pando.backend.languages.typescript.rename.shapes import dependants_of, namespace_names
from pando.backend.languages.typescript.semantics.flow_sites import CASTS
from pando.backend.languages.typescript.semantics.key_values import ANY_NAME, ANY_NUMBER, key_values
from pando.backend.languages.typescript.syntax.names import STRINGS
from pando.backend.languages.typescript.syntax.uses import unwrapped, uses_of, wrapped
from pando.backend.model.limits import MAX_HOLDING_DEPTH
from pando.backend.model.risks import Risk
from pando.backend.model.syntax import Node, Source

_OBJECTS = (
    *("Identifier", "ThisKeyword", "PropertyAccessExpression", "ElementAccessExpression", "CallExpression"),
    *("NewExpression", "AwaitExpression", "ObjectLiteralExpression", "ArrayLiteralExpression"),
)
_ASSERTIONS = (b"expect", b"assert")
_STANDARD_SOURCES = (b"JSON.parse", b".json", b"Object.fromEntries", b".data", b".groups", b".dataset", b".state")


class Reflection:
    def __init__(self, holding: Holding) -> None:
        self._holding = holding
        self._linked, self._session, self._name = holding.linked, holding.linked.session, holding.linked.name

    @cached_property
    def _sources(self) -> list[Source]:
        linked = self._linked
        if not linked.is_held:
            return []
        if linked.members:
            return self._holding.sources
        entries = dependants_of(linked)
        modules, program = namespace_names(self._session, entries), self._session.program
        return program.sources([each for each in entries if any(name in program.content(each) for name in modules)])

    def of_rename(self, new_name: str) -> Iterator[Risk]:
        yield from self.computed_reads()
        for source in self._sources:
            for listing in filter(self._takes_the_name, self._listings(source)):
                message = f"`{listing.site.preview}` takes the names of members as data, `{self._name}` among them"
                yield Risk("reflected-name", listing.site.place(message))
            yield from self._passed_out(source)
            if self._linked.members and self._holding.is_data:
                yield from self._taken_from_outside(source, new_name)

    def of_deletion(self) -> Iterator[Risk]:
        """Whatever goes through all the members uses this one."""
        yield from self.computed_reads()
        for source in self._sources:
            for listing in (each for each in self._listings(source) if each.may_notice(self._name)):
                message = f"`{listing.site.preview}` goes through all the members, `{self._name}` among them"
                yield Risk("reflected-name", listing.site.place(message))
            yield from self._passed_out(source)

    def computed_reads(self) -> Iterator[Risk]:
        """Where the member may be picked by a key that is worked out at run time."""
        yield from proxied(self._linked)
        for entry in self._dictionary_entries():
            message = f"`{self._name}` is a key of a dictionary, which may be looked up by a computed key"
            yield Risk("computed-key", entry.place(message))
        for source in self._sources:
            if self._holding.is_assigned:
                yield from self._assigned_from_vague(source)
            checker, picks = self._session.checker_at(source.root), source.derived(_picks)
            held = set(self._holding.among([subject for _, subject, _ in picks]))
            for site, subject, key in picks:
                if subject in held and self._may_be_name(checker, key):
                    yield Risk("computed-key", site.place(f"`{site.preview}` may reach `{self._name}` by its old name"))

    def _may_be_name(self, checker: Checker, key: Node) -> bool:
        if keyed_type(checker, checker.type_at(unwrapped(key))):
            return False
        values = key_values(checker, unwrapped(key))
        if enum_members := [each for each in self._linked.members if each.kind == "EnumMember"]:
            # An enum gives a member's name for its value.
            own = key_values(self._session.checker_at(enum_members[0]), enum_members[0])
            return not values.isdisjoint({self._name, ANY_NAME, ANY_NUMBER, *own})
        options = checker.project.options
        is_strict = not is_javascript(key.source) and options.get("noImplicitAny", options.get("strict", True))
        # There the compiler objects to a literal key that is no longer a member.
        is_judged = is_strict and key == unwrapped(key) and key.owner.children[0] == unwrapped(key.owner.children[0])
        return ANY_NAME in values or (self._name in values and not is_judged)

    def _dictionary_entries(self) -> Iterator[Node]:
        """Members of literals that are taken as a type with an index signature, where no reader need spell them."""
        for occurrence in self._linked.occurrences if self._linked.members else ():
            holder = occurrence.holder
            if holder and holder.owner.kind == "ObjectLiteralExpression" and self._linked.holds(occurrence.outer_keys):
                if option_around(holder):
                    continue
                checker = self._session.checker_at(holder)
                wanted = checker.expected_type(holder.owner)
                is_declared = any(tie == "reference" and tied.declarations for tie, tied in occurrence.ties)
                if not is_declared and checker.any_part("getIndexInfosOfType", wanted):
                    yield holder

    def _listings(self, source: Source) -> list[Listing]:
        """Those that come upon the member."""
        holding = self._holding
        listings = [each for each in source.derived(listings_in) if holding.is_listed or each.is_of_prototype]
        printed = [each.subject for each in listings if each.is_printed and holding.is_data]
        held = {
            *holding.among(printed, MAX_HOLDING_DEPTH),
            *holding.among([e.subject for e in listings if not e.is_printed]),
        }
        return [each for each in listings if each.subject in held]

    def _takes_the_name(self, listing: Listing) -> bool:
        if listing.takes_values:
            return any(map(_is_mapped_back, self._linked.members))
        tables = listing.other_tables()
        return tables is None or len(self._holding.among(tables)) < len(tables)

    def _passed_out(self, source: Source) -> Iterator[Risk]:
        if self._holding.is_listed:
            yield from self._handed_on(source)
        if self._linked.members and self._holding.is_data:
            yield from self._given_to_libraries(source)

    @cached_property
    def _handovers(self) -> dict[Source, list[Handover]]:
        return handovers(self._session)

    def _handed_on(self, source: Source) -> Iterator[Risk]:
        for is_printed in (False, True) if self._holding.is_data else (False,):
            arguments = [each.value for each in self._handovers.get(source, ()) if each.is_printed == is_printed]
            for argument in self._holding.among(arguments, MAX_HOLDING_DEPTH if is_printed else 0):
                call = wrapped(argument).owner
                message = f"`{call.preview}` hands `{self._name}` to code that takes the names of members as data"
                yield Risk("reflected-name", call.place(message))

    def _given_to_libraries(self, source: Source) -> Iterator[Risk]:
        checker = self._session.checker_at(source.root)
        # What a test gives to its runner or its mocks stays there, and is judged by the names that the test spells.
        calls = [] if is_test(source.path) else source.root.descendants("CallExpression", "NewExpression")
        given = (each for call in calls if not call.code.startswith(_ASSERTIONS) for each in call.listed("arguments"))
        arguments = [each for each in given if unwrapped(each).kind in _OBJECTS and _may_hold(each, self._name)]
        vague = are_vague(checker, checker.types_of("getContextualType", arguments))
        values = [unwrapped(each) for each, is_vague in zip(arguments, vague, strict=True) if is_vague]
        values = [each for each in values if origin_of_callee(self._session, wrapped(each).owner) == "library"]
        for value in self._holding.among(values, MAX_HOLDING_DEPTH):
            call = wrapped(value).owner
            message = (
                f"`{call.preview}` gives `{self._name}` to a library that takes any object, and so reads its names"
            )
            yield Risk("outside-data", call.place(message))

    def _taken_from_outside(self, source: Source, new_name: str) -> Iterator[Risk]:
        checker, holding = self._session.checker_at(source.root), self._holding
        values = [each for each in source.derived(_claimed_values) if not _lacks(each[0], (self._name, new_name))]
        vague = are_vague(checker, checker.types_at([value for value, _ in values]))
        claims = [each for each, is_vague in zip(values, vague, strict=True) if is_vague and self._is_outside(each[0])]
        claimed = [use if use.kind in CASTS else None for _, use in claims]
        wanted = checker.types_of("getContextualType", [use for _, use in claims])
        types = [checker.type_at(cast) if cast else type_ for cast, type_ in zip(claimed, wanted, strict=True)]
        held = holding.in_types(checker, types, MAX_HOLDING_DEPTH)
        sites = [value for (value, _), has_it in zip(claims, held, strict=True) if has_it]
        for site in dict.fromkeys((*sites, *self._fetched(source))):
            message = f"`{site.preview}` is taken to have `{self._name}`, but its data comes from outside the program"
            yield Risk("outside-data", site.place(message))

    def _is_outside(self, value: Node) -> bool:
        inner = value.children[-1] if value.kind == "AwaitExpression" else value
        named = inner.children[0] if inner.kind == "CallExpression" else inner
        if named.code == b"$props" and is_component(value.source):
            return False
        if named.code.endswith(_STANDARD_SOURCES) and not inner.code.startswith(b"JSON.parse(JSON.stringify("):
            return named.code.endswith(b".json") or origin_of(self._session, named) != "project"
        return origin_of(self._session, named) == "library"

    def _fetched(self, source: Source) -> list[Node]:
        """A library that is given text and promises a holder has made it from what it fetched: `api.get<User>(url)`."""
        checker, texts = self._session.checker_at(source.root), (*STRINGS, "TemplateExpression")
        calls = source.root.descendants("CallExpression")
        calls = [each for each in calls if any(first.kind in texts for first in each.listed("arguments")[:1])]
        promised = checker.properties([(type_, "then") for type_ in checker.types_at(calls)])
        calls = [
            each for each, then in zip(calls, promised, strict=True) if then and each.children[0].code != b"import"
        ]
        calls = [each for each in calls if origin_of_callee(self._session, each) == "library"]
        return self._holding.among(calls, MAX_HOLDING_DEPTH)

    def _assigned_from_vague(self, source: Source) -> Iterator[Risk]:
        checker = self._session.checker_at(source.root)
        for call in source.root.descendants("CallExpression") if b"Object.assign" in source.text else ():
            values = list(map(unwrapped, call.listed("arguments"))) if call.children[0].code == b"Object.assign" else []
            given = [each for each in values[1:] if each.kind != "ObjectLiteralExpression"]
            if self._holding.among(values[:1]) and any(are_vague(checker, checker.types_at(given))):
                yield Risk("computed-key", call.place(f"`{call.preview}` may set `{self._name}` by its old name"))


def _is_mapped_back(member: Node) -> bool:
    """An enum has the names of its numbers among its values."""
    value = member.child("initializer")
    return member.kind == "EnumMember" and not (value and value.kind in STRINGS)


def _picks(source: Source) -> list[tuple[Node, Node, Node]]:
    """Each pick by a computed key, with its subject and its key; and each cast to `keyof`, with that type."""
    listed = {key for listing in source.derived(listings_in) for key in listing.keys or ()}
    found: list[tuple[Node, Node, Node]] = []
    for access in source.root.descendants("ElementAccessExpression"):
        key = access.child("argumentExpression")
        if key and key.kind not in STRINGS and unwrapped(key) not in listed:
            found.append((access, unwrapped(access.children[0]), key))
    for operator in source.root.descendants("TypeOperator"):
        cast = operator.owner
        is_key_for_later = cast.kind in CASTS and cast.field != "argumentExpression"
        if is_key_for_later and operator.code.startswith(b"keyof") and unwrapped(cast) not in listed:
            found.append((cast, operator.children[-1], cast))
    return found


def _may_hold(value: Node, name: str) -> bool:
    """A literal of constants does only if it spells the name."""
    if value.kind not in ("ObjectLiteralExpression", "ArrayLiteralExpression") or name.encode() in value.code:
        return True
    tokens = value.descendants("Identifier", "ThisKeyword")
    return any(token.field != "name" or token.owner.kind != "PropertyAssignment" for token in tokens)


def _lacks(value: Node, names: tuple[str, ...]) -> bool:
    """Whether it is JSON that is written out in the call that parses it, with none of the names."""
    arguments = value.listed("arguments") if value.children[0].code == b"JSON.parse" else []
    if len(arguments) != 1 or arguments[0].kind not in STRINGS or b"\\" in arguments[0].code:
        return False
    return not any(name.encode() in arguments[0].code for name in names)


def _claimed_values(source: Source) -> list[tuple[Node, Node]]:
    """Results and members that are cast, returned, passed or put under a written type, each with the place of that."""
    found = []
    for value in source.root.descendants("CallExpression", "PropertyAccessExpression"):
        value = value.owner if value.owner.kind == "AwaitExpression" else value
        is_parsed = value.kind != "PropertyAccessExpression" and (
            b"JSON.parse" in value.code or b".json(" in value.code
        )
        outer = wrapped(value)
        if outer.kind in CASTS or (outer.field == "initializer" and outer.owner.child("type")):
            found.append((value, outer))
        elif outer.owner.kind == "ParenthesizedExpression" or is_parsed:
            found += [(value, use) for use in uses_of(value)]
    return found
