"""Which members meet, by shape alone, where a value of one type is taken for another.

    interface Box { size: number }
    const own = { size: 1 }; const box: Box = own;      a Meeting of the two `size` members, at the second `own`

No reference ties the two, so renaming one would part them, and without an error if the member is optional. The walk
goes on into properties, type arguments, results, parameters (the other way) and index signatures. Generic types can
unfold without end, so it has limits, and says where it met one.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import msgspec

from pando.backend.languages.typescript.compiler.checker import Checker, CompilerSymbol, CompilerType
from pando.backend.languages.typescript.semantics.flow_sites import Flow, FlowKind, Signature
from pando.backend.model.limits import MAX_FLOW_DEPTH
from pando.backend.model.refusal import Json
from pando.backend.model.syntax import Node

# The members through which one of the library's containers gives its contents to another.
_CONTENTS = ("then", "next", "value", "__@iterator", "__@asyncIterator")
_CALL, _CONSTRUCT = 0, 1
_STRING = 0x20
_NUMBER_OR_SYMBOL = 0x40 | 0x200
_EXPANSION_DEPTH = 4
_MOST_REPEATS = 4


@dataclass(frozen=True, slots=True)
class Member:
    """It has no keys if a mapped type made it from a string."""

    name: str
    keys: frozenset[int | str]


@dataclass(frozen=True, slots=True)
class Meeting:
    site: Node
    given: Member
    wanted: Member


@dataclass(frozen=True, slots=True)
class DictionaryEntry:
    """A member that is taken as the value of an index signature, or of a key that a mapped type made up."""

    site: Node
    member: Member
    between: tuple[CompilerType, CompilerType]
    taken_as: CompilerType | None


@dataclass(frozen=True, slots=True)
class _Pair:
    site: Node
    given: CompilerType
    wanted: CompilerType
    kind: FlowKind


class IndexInfo(msgspec.Struct, rename="camel"):
    key_type: CompilerType
    value_type: CompilerType


class FlowWalk:
    """Compares types level by level, so that each level costs a few round trips. `unfinished` is where it gave up."""

    def __init__(self, checker: Checker, names: Sequence[str], most_pairs: int, *, with_entries: bool = False) -> None:
        self._checker = checker
        self._names = names
        self._most_pairs = most_pairs
        self._seen: set[tuple[int, int, FlowKind]] = set()
        self._answers: dict[tuple[object, ...], Any] = {}
        self._varying: dict[tuple[str, ...], bool] = {}
        self._repeats: Counter[tuple[Node, int, int]] = Counter()
        self.meetings: list[Meeting] = []
        self._with_entries = with_entries
        self.entries: list[DictionaryEntry] = []
        self.unfinished: Node | None = None

    def follow(self, flows: Iterable[Flow]) -> None:
        for depth in range(MAX_FLOW_DEPTH):
            pairs = self._object_pairs(flows)
            self._meet(pairs)
            pairs = [pair for pair in pairs if pair.kind == "value"]
            if pairs and depth and len(self._seen) > self._most_pairs:
                self.unfinished = pairs[0].site
                return
            pairs = pairs if depth < _EXPANSION_DEPTH else list(filter(self._is_unrepeated, pairs))
            alike = self._alike(pairs)
            others = [pair for pair in pairs if pair not in alike]
            flows = [
                *self._arguments([pair for pair in pairs if pair in alike]),
                *self._properties(others),
                *self._signatures(others),
                *self._indexes(others),
            ]
        if deeper := self._object_pairs(flows):
            self.unfinished = deeper[0].site

    def _ask(self, method: str, requests: Iterable[Json], shape: Any) -> Callable[..., Any]:
        """Ask what is not yet known, and return a look-up by the values of a request."""
        new = {key: each for each in requests if (key := (method, *each.values())) not in self._answers}
        self._answers.update(zip(new, self._checker.each(method, new.values(), shape), strict=True))
        return lambda *values: self._answers[method, *values]

    def _alike(self, pairs: list[_Pair]) -> set[_Pair]:
        """Those that differ only by their type arguments. All promises do, and their `then` would unfold for ever."""
        generic = [pair for pair in pairs if pair.given.is_reference and pair.wanted.is_reference]
        unlike = [pair for pair in generic if pair.given.target != pair.wanted.target]
        asked = ({"type": type_id, "name": "then"} for type_id in _type_ids(unlike))
        then = self._ask("getPropertyOfType", asked, CompilerSymbol | None)

        def is_promise(type_: CompilerType) -> bool:
            return bool((found := then(type_.id, "then")) and self._checker.is_outside(found))

        return set(generic) - {pair for pair in unlike if not (is_promise(pair.given) and is_promise(pair.wanted))}

    def _is_unrepeated(self, pair: _Pair) -> bool:
        """A generic type can unfold without end. Like the compiler, stop where the same two keep coming back."""
        key = (pair.site, pair.given.target or pair.given.id, pair.wanted.target or pair.wanted.id)
        self._repeats[key] += 1
        return self._repeats[key] <= _MOST_REPEATS

    def _is_new(self, given: CompilerType, wanted: CompilerType, kind: FlowKind) -> bool:
        key = (given.id, wanted.id, kind)
        if given.id == wanted.id or key in self._seen:
            return False
        self._seen.add(key)
        return True

    def _object_pairs(self, flows: Iterable[Flow]) -> list[_Pair]:
        """Of the alternatives of a union, only those that fit each other are compared."""
        distinct: dict[tuple[CompilerType, CompilerType, FlowKind], Flow] = {}
        for flow in flows:
            if flow.given and flow.wanted and flow.given != flow.wanted:
                distinct.setdefault((flow.given, flow.wanted, flow.kind), flow)
        givens = self._checker.constituents([flow.given for flow in distinct.values()])
        wanteds = self._checker.constituents([flow.wanted for flow in distinct.values()])
        choices = []
        for flow, some, others in zip(distinct.values(), givens, wanteds, strict=True):
            shared = set(some) & set(others)
            combinations = [(given, wanted) for given in some if given not in shared for wanted in others]
            choices.append((flow, combinations, flow.kind != "spread" and len(some) * len(others) > 1, bool(shared)))
        asked = ({"source": a.id, "target": b.id} for _, some, choose, _ in choices if choose for a, b in some)
        fits = self._ask("isTypeAssignableTo", asked, bool)
        pairs = []
        for flow, combinations, choose, any_shared in choices:
            if choose:
                fitting = [(given, wanted) for given, wanted in combinations if fits(given.id, wanted.id)]
                combinations = fitting if fitting or any_shared else combinations
            pairs += [_Pair(flow.site, *each, flow.kind) for each in combinations if self._is_new(*each, flow.kind)]
        return pairs

    def _meet(self, pairs: list[_Pair]) -> None:
        def look_up(holders: set[int]) -> Callable[..., Any]:
            asked = ({"type": type_id, "name": name} for type_id in holders for name in self._names)
            return self._ask("getPropertyOfType", asked, CompilerSymbol | None)

        symbol = look_up({pair.given.id for pair in pairs})
        pairs = [p for p in pairs if p.kind == "spread" or any(symbol(p.given.id, name) for name in self._names)]
        look_up({pair.wanted.id for pair in pairs})

        def members(holder: CompilerType) -> Iterator[Member]:
            for name in self._names:
                if found := symbol(holder.id, name):
                    meaning = self._checker.meaning(found)
                    yield Member(name, meaning.keys if meaning else frozenset())

        # A spread of a union is a union again, and a member that survives meets none of the other alternatives.
        survivors = {(pair.site, each) for pair in pairs if pair.kind == "spread" for each in members(pair.wanted)}
        for pair in pairs:
            for given, wanted in product(members(pair.given), members(pair.wanted)):
                survives = pair.kind == "spread" and given.name == wanted.name and (pair.site, given) in survivors
                if given != wanted and not survives:
                    self.meetings.append(Meeting(pair.site, given, wanted))
        for pair in pairs if self._with_entries else ():
            for member in members(pair.given):
                if named := symbol(pair.wanted.id, member.name):
                    taken = [] if named.declarations else self._checker.types_of_symbols([named])
                else:
                    taken = [*self._dictionary_values(pair.wanted)]
                self.entries += [DictionaryEntry(pair.site, member, (pair.given, pair.wanted), each) for each in taken]

    def _dictionary_values(self, holder: CompilerType) -> list[CompilerType]:
        indexes = self._ask("getIndexInfosOfType", [{"type": holder.id}], list[IndexInfo] | None)(holder.id)
        return [index.value_type for index in indexes or () if not index.key_type.flags & _NUMBER_OR_SYMBOL]

    def _arguments(self, pairs: list[_Pair]) -> Iterator[Flow]:
        givens = self._checker.type_arguments([pair.given for pair in pairs])
        wanteds = self._checker.type_arguments([pair.wanted for pair in pairs])
        for pair, some, others in zip(pairs, givens, wanteds, strict=True):
            yield from (Flow(pair.site, *both) for both in zip(some, others, strict=False))

    def _members_of(self, type_ids: Iterable[int]) -> Callable[[int], list[CompilerSymbol] | None]:
        return self._ask("getPropertiesOfType", ({"type": each} for each in type_ids), list[CompilerSymbol] | None)

    def _properties(self, pairs: list[_Pair]) -> Iterator[Flow]:
        members = self._members_of(pair.wanted.id for pair in pairs)
        pairs = [pair for pair in pairs if members(pair.wanted.id)]
        self._members_of(pair.given.id for pair in pairs)
        common = []
        for pair in pairs:
            offered = {symbol.name: symbol for symbol in members(pair.given.id) or ()}
            for wanted in members(pair.wanted.id) or ():
                if (given := offered.get(wanted.name)) and self._may_differ(given, wanted):
                    common.append((pair.site, given, wanted))
        givens = self._checker.types_of_symbols([given for _, given, _ in common])
        wanteds = self._checker.types_of_symbols([wanted for _, _, wanted in common])
        return map(Flow, [site for site, _, _ in common], givens, wanteds)

    def _may_differ(self, given: CompilerSymbol, wanted: CompilerSymbol) -> bool:
        if not given.declarations or not wanted.declarations:
            return True
        if self._checker.is_outside(given) and self._checker.is_outside(wanted):
            return wanted.name in _CONTENTS or wanted.name.rpartition("@")[0] in _CONTENTS
        if given.declarations != wanted.declarations:
            return True
        if given.declarations not in self._varying:
            nodes = map(self._checker.node_at, given.declarations)
            self._varying[given.declarations] = any(node is None or _varies(node) for node in nodes)
        return self._varying[given.declarations]

    def _signatures(self, pairs: list[_Pair]) -> Iterator[Flow]:
        """Results flow along, and arguments the other way. Of overloads, the last is the most general."""
        shape = list[Signature] | None
        kinds = list(product(pairs, (_CALL, _CONSTRUCT)))
        signatures = self._ask("getSignaturesOfType", ({"type": p.wanted.id, "kind": k} for p, k in kinds), shape)
        kinds = [(pair, kind) for pair, kind in kinds if signatures(pair.wanted.id, kind)]
        self._ask("getSignaturesOfType", ({"type": pair.given.id, "kind": kind} for pair, kind in kinds), shape)
        matched: list[tuple[Node, Signature, Signature]] = []
        for pair, kind in kinds:
            some, others = signatures(pair.given.id, kind) or [], signatures(pair.wanted.id, kind)
            if len(some) != len(others):
                some, others = some[-1:], others[-1:]
            matched += [(pair.site, given, wanted) for given, wanted in zip(some, others, strict=False)]
        shared = [
            (site, given.id, wanted.id, index)
            for site, given, wanted in matched
            for index in range(min(len(given.parameters), len(wanted.parameters)))
        ]
        results = ({"objectId": each.id} for _, *both in matched for each in both)
        result = self._ask("getReturnTypeOfSignature", results, CompilerType | None)
        positions = ({"signature": each, "index": index} for _, *both, index in shared for each in both)
        parameter = self._ask("getParameterType", positions, CompilerType | None)
        yield from (Flow(site, result(given.id), result(wanted.id)) for site, given, wanted in matched)
        yield from (Flow(site, parameter(wanted, at), parameter(given, at)) for site, given, wanted, at in shared)

    def _indexes(self, pairs: list[_Pair]) -> Iterator[Flow]:
        shape = list[IndexInfo] | None
        indexes = self._ask("getIndexInfosOfType", ({"type": pair.wanted.id} for pair in pairs), shape)
        pairs = [pair for pair in pairs if indexes(pair.wanted.id)]
        self._ask("getIndexInfosOfType", ({"type": pair.given.id} for pair in pairs), shape)
        for pair in pairs:
            for wanted in indexes(pair.wanted.id):
                offered = [index.value_type for index in indexes(pair.given.id) or ()]
                if (
                    not offered
                    and wanted.key_type.flags & _STRING
                    and self._checker.constituents([wanted.value_type])[0]
                ):
                    offered = self._checker.types_of_symbols(self._members_of([pair.given.id])(pair.given.id) or [])
                yield from (Flow(pair.site, given, wanted.value_type) for given in offered)


def _type_ids(pairs: list[_Pair]) -> set[int]:
    return {each.id for pair in pairs for each in (pair.given, pair.wanted)}


def _varies(member: Node) -> bool:
    """Whether one declaration can have two types. A generic method only repeats what the plain members show."""
    around = (each for above in member.ancestors() if not above.is_list for each in above.listed("typeParameters"))
    names = {name.code for each in around if (name := each.child("name"))}
    if not names or member.child("typeParameters"):
        return False
    annotation = member.child("type")
    written = [*member.listed("parameters"), annotation] if annotation else None
    return written is None or any(token.code in names for each in written for token in each.descendants("Identifier"))
