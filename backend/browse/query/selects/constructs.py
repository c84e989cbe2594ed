"""The selects `constructs` and `construct-relationships`."""

import re
from collections.abc import Iterable, Iterator, Sequence

from pando.backend.browse.constructs import (
    CODE_KINDS,
    PACKAGE_KINDS,
    RELATIONSHIP_KINDS,
    Construct,
    ConstructLink,
    DocumentConstructs,
    held_in_code,
    held_in_manifest,
)
from pando.backend.browse.packages import Packages
from pando.backend.browse.query.context import Item, Matches, Search, Selection, common_documents
from pando.backend.browse.query.filters.structure import SUBTREE_FILTERS, scoped_subtrees
from pando.backend.browse.query.selects.nodes import parsed_ahead
from pando.backend.languages.capabilities.constructs import Constructs as CodeConstructs
from pando.backend.model.content import decode_text
from pando.backend.model.ids import parse_id
from pando.backend.model.manifest import Entry
from pando.backend.model.refusal import Json, Refusal, invalid
from pando.backend.model.text import clip, printable


class _ConstructSelection(Selection):
    def __init__(self, search: Search) -> None:
        super().__init__(search)
        self._packages = Packages.of(self.view)
        self._held: dict[Entry, DocumentConstructs] = {}
        construct_ids = search.scope.construct_ids
        self._homes = (
            None if construct_ids is None else {each: self._home(each) for each in map(parse_id, construct_ids)}
        )

    def _constructs_in(self, entry: Entry) -> DocumentConstructs:
        if entry not in self._held:
            package = self._packages.by_manifest.get(entry)
            self._held[entry] = held_in_manifest(self._packages, package) if package else held_in_code(self.view, entry)
        return self._held[entry]

    def _home(self, construct_id: int) -> Entry:
        view, node = self.view, self.view.find_node(construct_id)
        for entry in [view.entry_of(node.source)] if node else self._packages.by_manifest:
            if any(construct.id == construct_id for construct in self._constructs_in(entry).constructs):
                return entry
        what, details = f"is no construct of snapshot {view.snapshot_id}", {}
        if node is None and (removed_in := view.removal_of(construct_id)):
            what, details = f"was removed in snapshot {removed_in}", {"removedInSnapshotId": str(removed_in)}
        hint = 'Get construct IDs from select "constructs".'
        raise Refusal("not-found", f"scope.constructIds {construct_id} {what}.", hint, details=details)

    def _place(self, entry: Entry, construct: Construct) -> Json:
        if construct.node:
            return {"path": printable(entry.path), "line": construct.node.line}
        text, offset = decode_text(self.view.content(entry)), 0
        for key in construct.keys:
            written = re.compile(rf"""(?<![\w.-]){re.escape(key)}(?:"\s*:|\s*[]=<>~!;\[]|["']\s*[],])""")
            if match := written.search(text, offset):
                offset = match.start() + len(key)
        return {"path": printable(entry.path), "line": text.count("\n", 0, offset) + 1}


class Constructs(_ConstructSelection):
    accepts = frozenset(
        {"scope.constructIds", "where.kind", "where.name", "aggregate", "kind", "editing", *SUBTREE_FILTERS}
    )

    def __init__(self, search: Search) -> None:
        super().__init__(search)
        self._kinds = set(search.kinds((*PACKAGE_KINDS, *CODE_KINDS)))
        self._name = search.name_test(search.where.name)
        self._subtrees = scoped_subtrees(search)

    def candidates(self) -> Sequence[Entry]:
        manifests = self._packages.by_manifest if self._kinds & set(PACKAGE_KINDS) else ()
        sources = self.view.manifest.managed if self._kinds & set(CODE_KINDS) else ()
        sources = self._searchable(sources)
        homes = None if self._homes is None else self._homes.values()
        return common_documents([], [*manifests, *sources], homes, *(each.roots for each in self._subtrees))

    def _searchable(self, sources: Sequence[Entry]) -> list[Entry]:
        languages, admits = self.view.workspace.languages, self.search.documents.admits
        names = {entry.language for entry in sources if entry.language and admits(entry)}
        lacking = {name for name in names if not languages[name].offers(CodeConstructs)}
        if titles := ", ".join(sorted({languages[name].title for name in lacking})):
            self.search.warnings.add(f"Tests and routes in {titles} are not found.")
        return [entry for entry in sources if entry.language not in lacking]

    def prepared(self, entries: Iterable[Entry]) -> Iterator[Entry]:
        return parsed_ahead(self.view, entries)

    def matches(self, entry: Entry, pass_number: int) -> Matches:
        found = [
            each
            for each in self._constructs_in(entry).constructs
            if each.kind in self._kinds and (self._homes is None or each.id in self._homes)
        ]
        for roots in (subtrees.roots[entry] for subtrees in self._subtrees):
            found = [each for each in found if each.node and any(root.contains(each.node) for root in roots)]
        if self._name:
            named = self._name.mask([each.name for each in found])
            found = [each for each, is_named in zip(found, named, strict=True) if is_named]
        return Matches([each.kind for each in found], lambda at: self._item(entry, found[at]))

    def _item(self, entry: Entry, construct: Construct) -> Item:
        wire = {"constructId": str(construct.id), "kind": construct.kind, "name": _name(construct)}
        node = {"nodeId": str(construct.node.id)} if construct.node else {}
        return Item(wire | self._place(entry, construct) | node | construct.details, construct.node)


class ConstructRelationships(_ConstructSelection):
    accepts = frozenset(
        {
            *("scope.constructIds", "where.constructRelationshipKinds", "where.constructRelationshipDirection"),
            *("aggregate", "kind", "relationship"),
        }
    )

    def __init__(self, search: Search) -> None:
        super().__init__(search)
        if self._homes is None:
            message = 'select "construct-relationships" needs scope.constructIds.'
            raise invalid(message, 'Get construct IDs from select "constructs".')
        self._seeds = self._homes
        self._kinds = search.among(
            search.where.construct_relationship_kinds, RELATIONSHIP_KINDS, "where.constructRelationshipKinds"
        )

    def candidates(self) -> Sequence[Entry]:
        homes, manifests = set(self._seeds.values()), self._packages.by_manifest.keys()
        # Only packages are related across documents.
        return common_documents([], homes | manifests if homes & manifests else homes)

    def matches(self, entry: Entry, pass_number: int) -> Matches:
        direction = self.search.where.construct_relationship_direction
        found = [
            link
            for link in self._constructs_in(entry).links
            if link.kind in self._kinds
            and (
                (direction != "incoming" and link.source.id in self._seeds)
                or (direction != "outgoing" and link.target.id in self._seeds)
            )
        ]
        return Matches([link.kind for link in found], lambda at: self._item(entry, found[at]))

    def _item(self, entry: Entry, link: ConstructLink) -> Item:
        wire = {
            "kind": link.kind,
            "sourceConstructId": str(link.source.id),
            "sourceName": _name(link.source),
            "targetConstructId": str(link.target.id),
            "targetName": _name(link.target),
        }
        kinds = {"sourceKind": link.source.kind, "targetKind": link.target.kind}
        return Item(wire | self._place(entry, link.written), None, kinds)


def _name(construct: Construct) -> str:
    return clip(printable(construct.name), 256)
