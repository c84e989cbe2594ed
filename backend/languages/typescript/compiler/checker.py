"""Questions to one project's type checker, asked and answered in Pando's nodes."""

from __future__ import annotations

import contextlib
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, cast

import msgspec

from pando.backend.languages.interface import Program
from pando.backend.languages.typescript.compiler.layout import Project
from pando.backend.languages.typescript.compiler.paths import is_component
from pando.backend.languages.typescript.compiler.snapshot import CompilerSnapshot
from pando.backend.languages.typescript.components.generated_code import GeneratedCode
from pando.backend.languages.typescript.syntax.handles import NOWHERE, CommentName, Handles, is_respelling
from pando.backend.languages.typescript.syntax.padding import stored_raw_tree
from pando.backend.languages.typescript.syntax.raw_tree import Encoded
from pando.backend.languages.typescript.syntax.repeated_names import FEW_NAMES, firsts
from pando.backend.model.refusal import Json
from pando.backend.model.syntax import Node, Source

IN_COMMENT = "comment#"
# Few enough that an edit does not wait long behind the indexing of a large file.
_NAMES_PER_CALL = 2000

ALIAS = 0x200000
TRANSIENT = 0x2000000
MEMBER = 0x4 | 0x2000 | 0x8000 | 0x10000
# Classes, interfaces, enums and namespaces.
_AUGMENTABLE = 0x20 | 0x40 | 0x180 | 0x600

ANY_TYPE = 0x1
OBJECT_TYPE = 0x100000
INSTANTIABLE_TYPE = 0x80000 | 0x1000000 | 0x2000000 | 0x4000000
UNION_TYPE = 0x8000000
INTERSECTION_TYPE = 0x10000000
_REFERENCE = 0x4


class CompilerSymbol(msgspec.Struct, gc=False):
    reference: msgspec.Raw
    name: str
    flags: int
    declarations: tuple[str, ...] = ()


class CompilerType(msgspec.Struct, frozen=True, gc=False, rename="camel"):
    id: int
    flags: int
    object_flags: int = 0
    target: int = 0
    origin: int = 0

    @property
    def is_reference(self) -> bool:
        """Whether it is a generic class, interface, array or tuple, whose `target` was given type arguments."""
        return bool(self.flags & OBJECT_TYPE and self.object_flags & _REFERENCE)

    def __hash__(self) -> int:
        return self.id

    def __eq__(self, other: object) -> bool:
        return isinstance(other, CompilerType) and self.id == other.id


@dataclass(frozen=True, eq=False, slots=True)
class Meaning:
    """A symbol of the compiler. `keys` has the ID of each of its `declarations`, and a string for each in `outside`."""

    symbol: CompilerSymbol
    declarations: tuple[Node, ...]
    outside: tuple[str, ...]
    keys: frozenset[int | str]

    @property
    def is_alias(self) -> bool:
        return bool(self.symbol.flags & ALIAS)

    @property
    def is_standard(self) -> bool:
        """Whether the language's own library declares it."""
        return any("/lib." in place for place in self.outside)


_ONE_SYMBOL = CompilerSymbol | None
_SYMBOLS = list[CompilerSymbol | None] | None
_ONE_TYPE = CompilerType | None
_TYPES = list[CompilerType] | None


class Checker:
    """`call` and `each` reach any method of the compiler's API; the rest are the common questions.

    The first question loads the project, if it is not loaded yet.
    """

    def __init__(self, snapshot: CompilerSnapshot, project: Project) -> None:
        self.snapshot = snapshot
        self.project = project
        self._handles: dict[str, Handles | GeneratedCode] = {}
        self._sources: dict[str, Source | None] = {}
        self._earlier: dict[str, tuple[Handles, Program]] = {}
        self._meanings: dict[tuple[object, ...], Meaning] = {}
        self._named: dict[str, Meaning | None] = {}
        self._modules: dict[str, CompilerSymbol | None] = {}
        self._alias_sources: dict[Meaning, Meaning | None] = {}
        self._targets: dict[Meaning, Meaning | None] = {}
        self._declared: dict[int, Meaning | None] = {}
        self._constituents: dict[int, list[CompilerType]] = {}

    @property
    def _scope(self) -> Json:
        loaded = self.snapshot.loaded.get(self.project) or self.snapshot.load(self.project)
        return {"snapshot": loaded.snapshot, "project": loaded.number}

    def inherit(self, older: Checker, changed: Iterable[str]) -> None:
        """Keep the handles of the files that the compiler did not parse again."""
        stale = {path.lower() for path in changed}
        for path, handles in older._handles.copy().items():
            if path.lower() not in stale:
                self._handles[path] = handles
            elif isinstance(handles, Handles):
                self._earlier[path] = (handles, older.snapshot.program)

    @contextlib.contextmanager
    def scratch_program(self, request: Json, files: dict[str, str] | None = None) -> Iterator[Checker]:
        """The checker of one more program, which lasts for the block and also sees these files."""
        base = self.snapshot
        changes: Json = {"fileSystem": {"kind": "layer", "files": files}} if files else {}
        changes["createPrograms"] = [request]
        reply = base.process.call("updateSnapshot", {"snapshot": base.number, "changes": changes})
        try:
            snapshot = CompilerSnapshot(base.process, base.program, base.layout, reply["snapshot"])
            snapshot.note_loaded([self.project], reply)
            yield Checker(snapshot, self.project)
        finally:
            base.process.call("release", {"snapshot": reply["snapshot"]})

    def call(self, method: str, shape: Any = Any, /, **parameters: Any) -> Any:
        if parameters.get("location") == NOWHERE:
            return None
        if NOWHERE in (locations := parameters.get("locations", ())):
            known = [each for each in locations if each != NOWHERE]
            answers = iter(self.call(method, shape, locations=known) if known else ())
            return [None if each == NOWHERE else next(answers) for each in locations]
        return self.snapshot.process.call(method, self._scope | parameters, shape)

    def each(self, method: str, requests: Iterable[Json], shape: Any = Any) -> list[Any]:
        asked = [None if each.get("location") == NOWHERE else (method, self._scope | each) for each in requests]
        answers = iter(self.snapshot.process.batch(filter(None, asked), shape))
        return [each and next(answers) for each in asked]

    def path_of(self, source: Source) -> str:
        return self.snapshot.layout.path_of(self.snapshot.program.manifest.entries[source.document_id])

    def handles(self, source: Source, path: str | None = None) -> Handles | GeneratedCode:
        path = path or self.path_of(source)
        if path not in self._handles and is_component(source):
            self._handles[path] = GeneratedCode(self.encoded(path), source)
        elif path not in self._handles:
            self._handles[path] = self._respelled(source, path) or Handles(
                stored_raw_tree(self.encoded(path), source), source
            )
        return self._handles[path]

    def encoded(self, path: str) -> bytes:
        found: Encoded = self.call("getSourceFile", Encoded, file=path)
        return found.data

    def generated_code(self, component: Source) -> GeneratedCode:
        return cast(GeneratedCode, self.handles(component))

    def _respelled(self, source: Source, path: str) -> Handles | None:
        if (earlier := self._earlier.pop(path, None)) is None:
            return None
        handles, program = earlier
        old = program.source(program.manifest.entries[source.document_id])
        module = self.modules_at([path])[0] if is_respelling(old, source) else None
        # A module's own handle is the cheapest way to the number that the compiler gave the new file.
        for row, _, file_id, where in (each.split(".", 3) for each in module.declarations) if module else ():
            if row == "1" and where == path:
                return handles.respelled(old, source, file_id)
        return None

    def locations(self, nodes: Sequence[Node]) -> list[str]:
        """The compiler's handles for nodes of one source."""
        return self.handles(nodes[0].source).locations(nodes) if nodes else []

    def node_at(self, handle: str) -> Node | None:
        """The node that a handle in a reply names; None if it is in a comment or outside managed source."""
        row, _, _, path = handle.split(".", 3)
        source = self._source_at(path)
        return self.handles(source, path).node(source, int(row)) if source else None

    def source_of(self, handle: str) -> Source | None:
        return self._source_at(handle.split(".", 3)[3])

    def _source_at(self, path: str) -> Source | None:
        if path not in self._sources:
            entry = self.snapshot.entry_at(path)
            self._sources[path] = self.snapshot.program.source(entry) if entry and entry.language else None
        return self._sources[path]

    def meaning(self, symbol: CompilerSymbol | None) -> Meaning | None:
        """None for a name that the compiler could not resolve, or that has no declaration."""
        return self._understood([symbol])[0]

    def _understood(self, symbols: Sequence[CompilerSymbol | None]) -> list[Meaning | None]:
        if not symbols:
            return []
        known = self._meanings
        keys = [(each.declarations, each.flags, each.name) if each and each.declarations else () for each in symbols]
        new = {key: each for key, each in zip(keys, symbols, strict=True) if each and key and key not in known}
        # An export that was augmented through a barrel is still handed out without the declarations that it gained.
        doubtful = [key for key, each in new.items() if each.flags & _AUGMENTABLE and not each.flags & TRANSIENT]
        merged = self.each("getMergedSymbol", ({"symbol": new[key].reference} for key in doubtful), CompilerSymbol)
        for key, whole in zip(doubtful, merged, strict=True):
            if whole.flags & TRANSIENT and (meaning := self.meaning(whole)):
                known.setdefault(key, meaning)
        for key, each in new.items():
            if key not in known:
                known.setdefault(key, self._own(each))
        return list(map(known.get, keys))

    def _own(self, symbol: CompilerSymbol) -> Meaning:
        nodes, outside = [], []
        for handle in symbol.declarations:
            row, _, _, path = handle.split(".", 3)
            if (source := self._source_at(path)) is None:
                outside.append(f"{path.removeprefix(self.snapshot.layout.root + '/')}#{row}")
            elif node := (handles := self.handles(source, path)).node(source, int(row)):
                nodes.append(node)
            elif isinstance(handles, GeneratedCode) and (node := handles.stood_for(source, int(row))):
                if len(symbol.declarations) == 1 and (real := self.declared_by([node])[0]):
                    return real
                nodes.append(node)
        # What only a doc comment declares has no node, and is told apart by its handle.
        known: list[int | str] = [*(node.id for node in nodes), *outside]
        keys = frozenset(known or [f"{IN_COMMENT}{handle}" for handle in symbol.declarations])
        symbol.reference = symbol.reference.copy()
        return Meaning(symbol, tuple(dict.fromkeys(nodes)), tuple(outside), keys)

    def meanings_at(self, locations: Sequence[str]) -> list[Meaning | None]:
        unknown = [location for location in locations if location not in self._named]
        for start in range(0, len(unknown), _NAMES_PER_CALL):
            part = unknown[start : start + _NAMES_PER_CALL]
            symbols = self.call("getSymbolsAtLocations", _SYMBOLS, locations=part)
            self._named.update(zip(part, self._understood(symbols), strict=True))
        return [self._named[location] for location in locations]

    def meanings_of_names(self, nodes: Sequence[Node]) -> list[Meaning | None]:
        if nodes and is_component(source := nodes[0].source):
            return self.meanings_at(self.generated_code(source).locations_of_names(nodes))
        positions = firsts(nodes)
        asked = list(dict.fromkeys(positions))
        found = dict(zip(asked, self.meanings_at(self.locations([nodes[each] for each in asked])), strict=True))
        return [found[position] for position in positions]

    def names_in_comments(
        self, source: Source, names: Collection[str] | None = None
    ) -> list[tuple[CommentName, Meaning | None]]:
        """The identifiers in doc comments, or those that spell one of `names`, with what they stand for."""
        found = self.handles(source).comment_names(source)
        found = [
            each
            for each in found
            if names is None or source.text[each.start : each.end].decode(errors="replace") in names
        ]
        return list(zip(found, self.meanings_at([each.location for each in found]), strict=True))

    def meanings(self, method: str, requests: Iterable[Json]) -> list[Meaning | None]:
        return self._understood(self.each(method, requests, _ONE_SYMBOL))

    def meanings_of(self, method: str, nodes: Sequence[Node]) -> list[Meaning | None]:
        """Ask a method that takes a `location` and gives a symbol, about nodes of one source."""
        return self.meanings(method, ({"location": location} for location in self.locations(nodes)))

    def declared_by(self, nodes: Sequence[Node]) -> list[Meaning | None]:
        """The symbols that these declarations, of any sources, belong to."""
        unknown = [node for node in nodes if node.id not in self._declared]
        requests = ({"location": self.locations([node])[0]} for node in unknown)
        found = self.meanings("getSymbolOfDeclarationForChecker", requests)
        self._declared.update(zip((node.id for node in unknown), found, strict=True))
        return [self._declared[node.id] for node in nodes]

    def targets(self, meanings: Sequence[Meaning | None]) -> list[Meaning | None]:
        """Each meaning with its aliases followed to the end."""
        unknown = list({m: None for m in meanings if m and m.is_alias and m not in self._targets})
        found = self.meanings("getAliasedSymbol", ({"symbol": alias.symbol.reference} for alias in unknown))
        self._targets.update(zip(unknown, found, strict=True))
        return [self._targets[meaning] if meaning and meaning.is_alias else meaning for meaning in meanings]

    def alias_sources(self, aliases: Sequence[Meaning]) -> list[Meaning | None]:
        """Each alias followed one step."""
        unknown = [alias for alias in aliases if alias not in self._alias_sources]
        found = self.meanings("getImmediateAliasedSymbol", ({"symbol": alias.symbol.reference} for alias in unknown))
        self._alias_sources.update(zip(unknown, found, strict=True))
        return [self._alias_sources[alias] for alias in aliases]

    def module_of(self, source: Source) -> Meaning | None:
        """None for a script."""
        return self.meaning(self.modules_at([self.path_of(source)])[0])

    def modules_at(self, paths: Sequence[str]) -> list[CompilerSymbol | None]:
        """None for each that is a script."""
        unknown = [path for path in paths if path not in self._modules]
        found = self.each("getSymbolOfSourceFile", ({"file": path} for path in unknown), _ONE_SYMBOL)
        self._modules.update(zip(unknown, found, strict=True))
        return [self._modules[path] for path in paths]

    def ask_ahead(self, names: Mapping[Source, Sequence[Node]]) -> None:
        """Learn in three requests what would take three for each of this project's sources that have few names."""
        own = [each for each in names if each.document_id in self.project.owns and not is_component(each)]
        few = [source for source in own if 0 < len(names[source]) <= FEW_NAMES]
        if len(few) > 1:
            self.modules_at(list(map(self.path_of, few)))
            meanings = self.meanings_at([location for each in few for location in self.locations(names[each])])
            found = zip((token for source in few for token in names[source]), meanings, strict=True)
            imported = (meaning for token, meaning in found if token.owner.kind == "ImportSpecifier")
            self.alias_sources([meaning for meaning in imported if meaning and meaning.is_alias])

    def export_of(self, module: Meaning | None, name: str) -> Meaning | None:
        asked = [{"symbol": module.symbol.reference, "name": name}] if module else []
        return next(iter(self.meanings("getMemberInModuleExports", asked)), None)

    def callees(self, calls: Sequence[Node]) -> list[Node | None]:
        """The declaration of the signature that each call of one source resolves to."""
        found = self.each("getResolvedSignature", ({"location": location} for location in self.locations(calls)))
        return [self.node_at(each["declaration"]) if each and "declaration" in each else None for each in found]

    def type_at(self, node: Node) -> CompilerType | None:
        return self.types_of("getTypeAtLocation", [node])[0]

    def expected_type(self, node: Node) -> CompilerType | None:
        return self.types_of("getContextualType", [node])[0]

    def any_part(self, method: str, type_: CompilerType | None, **parameters: Any) -> bool:
        """Whether a method that takes a `type` finds anything in one of this type's constituents."""
        return any(self.each(method, ({"type": part.id, **parameters} for part in self.constituents([type_])[0])))

    def types_of(self, method: str, nodes: Sequence[Node]) -> list[CompilerType | None]:
        """Ask a method that takes a `location` and gives a type, about nodes of one source."""
        return self.each(method, ({"location": location} for location in self.locations(nodes)), _ONE_TYPE)

    def types_at(self, nodes: Sequence[Node]) -> list[CompilerType | None]:
        """The types of nodes of one source."""
        return list(self.call("getTypeAtLocations", list[_ONE_TYPE], locations=self.locations(nodes))) if nodes else []

    def types_of_symbols(self, symbols: Sequence[CompilerSymbol]) -> list[CompilerType | None]:
        references = [symbol.reference for symbol in symbols]
        return list(self.call("getTypesOfSymbols", list[_ONE_TYPE], symbols=references)) if symbols else []

    def type_arguments(self, types: Sequence[CompilerType | None]) -> list[list[CompilerType]]:
        ids = list({type_.id for type_ in types if type_ and type_.is_reference})
        found = dict(zip(ids, self.each("getTypeArguments", ({"type": each} for each in ids), _TYPES), strict=True))
        return [(found.get(type_.id) if type_ else None) or [] for type_ in types]

    def constituents(self, types: Sequence[CompilerType | None]) -> list[list[CompilerType]]:
        """For each type, the object types that a value of it may have: unions are opened, constraints followed."""
        known = self._constituents
        new = list({type_ for type_ in types if type_ and type_.id not in known})
        unions = [type_ for type_ in new if type_.flags & UNION_TYPE]
        generic = [type_ for type_ in new if type_.flags & INSTANTIABLE_TYPE]
        members = self.each("getTypesOfType", ({"objectId": type_.id} for type_ in unions), _TYPES)
        bounds = self.each("getBaseConstraintOfType", ({"type": type_.id} for type_ in generic), _ONE_TYPE)
        found = {type_.id: [type_] if type_.flags & (OBJECT_TYPE | INTERSECTION_TYPE) else [] for type_ in new}
        for type_, inner in (*zip(unions, members, strict=True), *zip(generic, ([b] for b in bounds), strict=True)):
            parts = self.constituents([part for part in inner or () if part != type_])
            found[type_.id] = [constituent for part in parts for constituent in part]
        known.update(found)
        return [known[type_.id] if type_ else [] for type_ in types]

    def is_outside(self, symbol: CompilerSymbol) -> bool:
        """Whether it is declared, and not in the project."""
        return bool(symbol.declarations) and self.snapshot.entry_at(symbol.declarations[0].split(".", 3)[3]) is None

    def members(self, types: Sequence[CompilerType]) -> list[list[CompilerSymbol]]:
        listed = self.each("getPropertiesOfType", ({"type": each.id} for each in types), list[CompilerSymbol] | None)
        return [each or [] for each in listed]

    def properties(self, wanted: Sequence[tuple[CompilerType | None, str]]) -> list[list[Meaning]]:
        """For each type and name, the property of that name in each of the type's constituents."""
        parts = self.constituents([type_ for type_, _ in wanted])
        pairs = list({(part.id, name): None for (_, name), some in zip(wanted, parts, strict=True) for part in some})
        requests = ({"type": type_id, "name": name} for type_id, name in pairs)
        found = dict(zip(pairs, self.meanings("getPropertyOfType", requests), strict=True))
        return [
            list({meaning: None for part in some if (meaning := found[part.id, name])})
            for (_, name), some in zip(wanted, parts, strict=True)
        ]


def is_any(type_: CompilerType | None) -> bool:
    return type_ is not None and bool(type_.flags & ANY_TYPE)
