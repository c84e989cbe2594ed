"""Which values have the linked member, themselves or somewhere inside, and whether one is ever taken without it.

    interface User { name: string }      `user` holds `name` directly, and `{ users: [user] }` two levels down

The search inside goes through the project's own properties, the contents of a library's containers, and dictionaries.
It does not go through functions, since nothing that prints or compares a value calls them.
"""

from collections.abc import Sequence
from functools import cached_property

from pando.backend.languages.shared.graphs import reachable
from pando.backend.languages.typescript.compiler.checker import (
    ANY_TYPE,
    INSTANTIABLE_TYPE,
    OBJECT_TYPE,
    Checker,
    CompilerType,
)
from pando.backend.languages.typescript.components.markup.tree import is_javascript
from pando.backend.languages.typescript.modules.endings import implementations_of
from pando.backend.languages.typescript.rename.affected_files import module_holders
from pando.backend.languages.typescript.rename.linked_symbols import LinkedSymbols
from pando.backend.languages.typescript.rename.shapes import dependants_of, likeliest_first
from pando.backend.languages.typescript.semantics.flow_sites import passed_values
from pando.backend.languages.typescript.semantics.flows import IndexInfo
from pando.backend.languages.typescript.semantics.imports import ImportGraph
from pando.backend.languages.typescript.semantics.member_names import member_names, names_around
from pando.backend.languages.typescript.syntax.grammar import CLASSES
from pando.backend.model.ids import DocumentId
from pando.backend.model.limits import MAX_FLOWS, MAX_HOLDING_DEPTH
from pando.backend.model.syntax import Node, Source

UNKNOWN_TYPE, ANY_OBJECT_TYPE = 0x2, 0x20000
VAGUE_TYPE = ANY_TYPE | UNKNOWN_TYPE | ANY_OBJECT_TYPE | INSTANTIABLE_TYPE
_METHOD = 0x2000
_FUNCTION_VALUES = ("ArrowFunction", "FunctionExpression", "FunctionType")


class Holding:
    def __init__(self, linked: LinkedSymbols) -> None:
        self.linked = linked
        self._parts: dict[tuple[Checker, int], list[CompilerType]] = {}
        self._containers: set[tuple[Checker, int]] = set()

    @cached_property
    def sources(self) -> list[Source]:
        """The files that can see a holder's type."""
        linked = self.linked
        return likeliest_first(linked, linked.session.program.sources(dependants_of(linked)))

    @property
    def is_listed(self) -> bool:
        """Whether `Object.keys` may give the name, which it does not for what a class puts on its prototype."""
        members = self.linked.members
        inherited = [each for each in members if each.owner.kind in CLASSES and each.kind != "PropertyDeclaration"]
        return not inherited or any(each not in inherited and "Signature" not in each.kind for each in members)

    @property
    def is_assigned(self) -> bool:
        """Whether `Object.assign` may be meant to set it."""
        members = self.linked.members
        return bool(members) and (self.is_listed or any(each.kind == "SetAccessor" for each in members))

    @property
    def is_data(self) -> bool:
        """Whether it may be in JSON."""
        return self.is_listed and not all(map(_is_function, self.linked.members))

    def among(self, values: Sequence[Node], depth: int = 0) -> list[Node]:
        """Those expressions or types of one source that hold the member, at most `depth` levels down."""
        if not values:
            return []
        checker = self.linked.session.checker_at(values[0])
        held = self.in_types(checker, checker.types_at(values), depth)
        return [value for value, has_it in zip(values, held, strict=True) if has_it]

    def in_types(self, checker: Checker, types: Sequence[CompilerType | None], depth: int) -> list[bool]:
        distinct = list(dict.fromkeys(types))
        held = dict(zip(distinct, self.linked.is_member_of(checker, distinct), strict=True))
        if depth and (others := [each for each in distinct if not held[each]]):
            alternatives = checker.constituents(others)
            self._open(checker, [each for some in alternatives for each in some])
            inner = [[part for each in some for part in self._parts[checker, each.id]] for some in alternatives]
            parts = list({part for some in inner for part in some})
            found = {part for part, has in zip(parts, self.in_types(checker, parts, depth - 1), strict=True) if has}
            held |= {each: not found.isdisjoint(some) for each, some in zip(others, inner, strict=True)}
        return [held[each] for each in types]

    def _open(self, checker: Checker, types: list[CompilerType]) -> None:
        new = list({each for each in types if (checker, each.id) not in self._parts})
        unknown = [each for each in new if (checker, each.target) not in self._containers]
        listed = checker.members(unknown)
        indexes = checker.each("getIndexInfosOfType", ({"type": t.id} for t in unknown), list[IndexInfo] | None)
        own = [[each for each in symbols if not checker.is_outside(each)] for symbols in listed]
        fields = [[each for each in symbols if not each.flags & _METHOD] for symbols in own]
        values = iter(checker.types_of_symbols([each for some in fields for each in some]))
        for type_, symbols, some, infos in zip(unknown, own, fields, indexes, strict=True):
            parts = [*(next(values) for _ in some), *(info.value_type for info in infos or ())]
            self._parts[checker, type_.id] = [part for part in parts if part]
            if type_.is_reference and not symbols:
                self._containers.add((checker, type_.target))
        containers = [each for each in new if (checker, each.target) in self._containers]
        for type_, arguments in zip(containers, checker.type_arguments(containers), strict=True):
            self._parts[checker, type_.id] = arguments

    def meets(self, source: Source) -> bool:
        """Whether some program loads both this file and the member's."""
        return source.document_id in self._loaded_together

    @cached_property
    def _loaded_together(self) -> set[DocumentId]:
        graph, found = ImportGraph(self.linked.session), self.linked.dependants() | self._implementations
        return found.union(reachable(found, {each: set(graph.imports(each)) for each in graph.documents}))

    @cached_property
    def _implementations(self) -> set[DocumentId]:
        """The JavaScript behind each declaration file that can see a holder. It is handed one with no type."""
        manifest = self.linked.session.program.manifest
        paths = (path for each in dependants_of(self.linked) for path in implementations_of(each.path))
        return {entry.document_id for entry in map(manifest.by_path.get, paths) if entry and entry.language == "js"}

    def may_be_held_by(self, value: Node) -> bool:
        """Whether a holder fits the type of a value that is not declared to be one, as it does a base or `unknown`."""
        checker = self.linked.session.checker_at(value)
        type_ = checker.type_at(value)
        if not self.meets(value.source) or checker.properties([(type_, self.linked.name)])[0]:
            return False
        if not (alternatives := member_names(checker, value)):
            return bool(type_ and type_.flags & VAGUE_TYPE)
        own = [
            each for node in self.linked.members for each in names_around(self.linked.session.checker_at(node), node)
        ]
        return any(not wanted.required or any(each.fits(wanted) for each in own) for wanted in alternatives)

    @cached_property
    def escapes(self) -> bool:
        """Whether a holder is ever thrown, or is taken for a type that lacks the member, or such a type for it.

        If not, no value of any other type is a holder.
        """
        linked, budget = self.linked, MAX_FLOWS
        if not linked.members:
            return module_holders(linked) != set()
        if self._implementations:
            return True
        for source in self.sources:
            budget -= len(passed_values(source))
            thrown = [each.children[1] for each in source.root.descendants("ThrowStatement")]
            if budget < 0 or is_javascript(source) or self.among(thrown) or self._is_lost_in(source):
                return True
        return False

    def _is_lost_in(self, source: Source) -> bool:
        checker = self.linked.session.checker_at(source.root)
        flows = [flow for flow in self.linked.flows_in(checker, source) if flow.wanted and flow.given != flow.wanted]
        given = self.in_types(checker, [flow.given for flow in flows], MAX_HOLDING_DEPTH)
        wanted = self.in_types(checker, [flow.wanted for flow in flows], MAX_HOLDING_DEPTH)
        vague = are_vague(checker, [flow.given if flow.kind == "value" else None for flow in flows])
        return any(a != b and (a or is_vague) for a, b, is_vague in zip(given, wanted, vague, strict=True))


def are_vague(checker: Checker, types: Sequence[CompilerType | None]) -> list[bool]:
    """Whether each says nothing of members: `any`, `unknown`, `object`, `{}`, a type parameter or a dictionary."""
    alternatives = checker.constituents(types)
    objects = list({each for some in alternatives for each in some if each.flags & OBJECT_TYPE})
    named = checker.members(objects)
    called, constructed = (
        checker.each("getSignaturesOfType", ({"type": each.id, "kind": kind} for each in objects)) for kind in (0, 1)
    )
    bare = {each for each, *parts in zip(objects, named, called, constructed, strict=True) if not any(parts)}
    return [
        bool(type_ and type_.flags & VAGUE_TYPE and not some) or not bare.isdisjoint(some)
        for type_, some in zip(types, alternatives, strict=True)
    ]


def _is_function(member: Node) -> bool:
    parts = (member.child("type"), member.child("initializer"))
    return member.kind.startswith("Method") or any(part and part.kind in _FUNCTION_VALUES for part in parts)
