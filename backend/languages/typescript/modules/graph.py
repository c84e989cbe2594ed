"""A program's modules: what each specifier leads to, and where each name comes from."""

from collections import defaultdict
from collections.abc import Collection
from functools import cached_property

import numpy as np

from pando.backend.languages.shared.memo import memoized
from pando.backend.languages.typescript.compiler.paths import is_component, is_managed
from pando.backend.languages.typescript.compiler.sessions import Session
from pando.backend.languages.typescript.components.markup.tree import is_javascript
from pando.backend.languages.typescript.modules.mentions import Mention, all_mentions, mentions_in
from pando.backend.languages.typescript.modules.path_aliases import offered_by
from pando.backend.languages.typescript.modules.resolve import Resolver, Target
from pando.backend.languages.typescript.modules.top_level import NAMESPACE, Alias, TopLevel, specifier_of
from pando.backend.languages.typescript.semantics.jsx import jsx_factories
from pando.backend.languages.typescript.syntax.names import spelling
from pando.backend.model.ids import DocumentId
from pando.backend.model.manifest import Entry
from pando.backend.model.syntax import Node

JSX = ("JsxElement", "JsxSelfClosingElement", "JsxFragment")

# A name declared at the top of a document, or `*` for the module itself. A string stands for a module elsewhere.
Origin = tuple[DocumentId | str, str]


class ModuleGraph:
    """Only `targets`, and what rests on it, reads the whole project."""

    def __init__(self, session: Session) -> None:
        self.session = session
        self.resolver = Resolver(session)
        self.program = session.program
        self._by_token: dict[Node | None, Target | None] = {}

    @cached_property
    def targets(self) -> dict[Mention, Target | None]:
        """Every mention, with the module that it leads to."""
        return self._resolve(all_mentions(self.program))

    @cached_property
    def mentions_of(self) -> defaultdict[int | str, list[Mention]]:
        found = defaultdict(list)
        for mention, target in self.targets.items():
            if target:
                found[target.identity].append(mention)
        return found

    def mentions_in(self, document_id: DocumentId) -> dict[Mention, Target | None]:
        return self._resolve(mentions_in(self.entry(document_id), self.top(document_id).source))

    def _resolve(self, mentions: list[Mention]) -> dict[Mention, Target | None]:
        modules = [mention for mention in mentions if mention.is_module]
        found = self.resolver.resolve([(mention.entry, mention.kind, mention.text) for mention in modules])
        self._by_token.update(zip((mention.token for mention in modules), found, strict=True))
        return dict.fromkeys(mentions) | dict(zip(modules, found, strict=True))

    def entry(self, document_id: DocumentId) -> Entry:
        return self.program.manifest.entries[document_id]

    @memoized
    def top(self, document_id: DocumentId) -> TopLevel:
        return self.program.source(self.entry(document_id)).derived(TopLevel)

    def target(self, specifier: Node) -> Target | None:
        if specifier not in self._by_token:
            self.mentions_in(specifier.source.document_id)
        return self._by_token.get(specifier)

    def module(self, specifier: Node) -> DocumentId | str:
        """The managed document that a specifier leads to, or a string for anything else."""
        target = self.target(specifier)
        if target and target.entry and is_managed(target.entry):
            return target.entry.document_id
        return target.path if target else spelling(specifier)

    def origin(self, document_id: DocumentId, local: str, seen: frozenset[Origin] = frozenset()) -> Origin | None:
        top = self.top(document_id)
        if local in top.declared:
            return document_id, local
        return self.origin_of(top.imports[local], seen) if local in top.imports else None

    def origin_of(self, alias: Alias, seen: frozenset[Origin] = frozenset()) -> Origin:
        module = self.module(alias.specifier)
        if isinstance(module, str) or alias.name == NAMESPACE:
            return module, alias.name
        return self.exported(module, alias.name, seen) or (self.entry(module).path, alias.name)

    def exported(self, document_id: DocumentId, name: str, seen: frozenset[Origin] = frozenset()) -> Origin | None:
        if (document_id, name) in seen:
            return None
        top, seen = self.top(document_id), seen | {(document_id, name)}
        if name in top.exports:
            return self.origin(document_id, top.exports[name].local, seen)
        if name in top.reexports:
            return self.origin_of(top.reexports[name], seen)
        starred = self.starred_by(document_id) if name != "default" else ()
        offering = (each for each in starred if name in self.top(each).exports or name in self.top(each).reexports)
        return next(filter(None, (self.exported(each, name, seen) for each in offering)), None)

    def starred_by(self, document_id: DocumentId) -> list[DocumentId]:
        """The modules whose exports this one passes on with `export *`, however indirectly."""
        found = [document_id]
        for each in found:
            modules = (self.module(token) for star in self.top(each).stars if (token := specifier_of(star)))
            found += [module for module in modules if not isinstance(module, str) and module not in found]
        return found[1:]

    def barrels_of(self, document_id: DocumentId) -> list[DocumentId]:
        """The modules that pass on this one's exports with `export *`, however indirectly."""
        found = [document_id]
        for each in found:
            for mention in self.mentions_of[each]:
                barrel, token = mention.entry.document_id, mention.token
                if token and barrel not in found and token.owner in self.top(barrel).stars:
                    found.append(barrel)
        return found[1:]

    def declarations(self, origin: Origin | None) -> list[Node]:
        return self.top(origin[0]).declared.get(origin[1], []) if origin and not isinstance(origin[0], str) else []

    def is_type(self, origin: Origin | None) -> bool:
        return origin is not None and not isinstance(origin[0], str) and origin[1] in self.top(origin[0]).types

    def keeps_imports(self, document_id: DocumentId) -> bool:
        """Whether an import runs its module even if none of its names is used as a value."""
        entry = self.entry(document_id)
        is_plain = entry.language == "js" or (is_component(entry) and is_javascript(self.top(document_id).source))
        return is_plain or bool(self.resolver.options(entry).get("verbatimModuleSyntax"))

    def loading_statements(self, document_id: DocumentId, without: Collection[Node] = ()) -> list[Node]:
        """The imports and re-exports that run their module, or would if these nodes were gone."""
        top, gone = self.top(document_id), set(without)
        keeps = self.keeps_imports(document_id)
        used = set(top.imports) if keeps else self._used_values(top, gone)

        def loads(statement: Node) -> bool:
            aliases = top.aliases_in(statement)
            return not aliases or any(
                keeps or (not each.is_inline_type and is_used(each) and not self.is_type(self.origin_of(each)))
                for each in aliases
                if each.node not in gone
            )

        def is_used(alias: Alias) -> bool:
            return alias.statement.kind == "ExportDeclaration" or alias.local in used

        return list(filter(loads, top.loaders))

    def _used_values(self, top: TopLevel, gone: set[Node]) -> set[str]:
        source = top.source
        used = set(self.jsx_names(source.root))
        # With decorator metadata a type annotation reads the class that it names.
        reads_types = self.resolver.options(self.entry(source.document_id)).get("emitDecoratorMetadata")
        reads_types = reads_types and source.root.descendants("Decorator")
        if not (reads_types or gone):
            return used | top.used_values
        rows = np.ones(len(source.table), np.bool_) if reads_types else ~top.in_types
        for node in gone:
            rows[node.row : node.row + node.size] = False
        return used | top.imports_used(rows)

    def jsx_names(self, node: Node) -> list[str]:
        """The names that the JSX in this code calls without spelling them."""
        if not node.descendants(*JSX):
            return []
        options = self.resolver.options(self.entry(node.source.document_id))
        return [name for name, *_ in jsx_factories(options, node.source.text, bool(node.descendants("JsxFragment")))]

    @cached_property
    def entry_points(self) -> set[DocumentId]:
        """The files that a package.json names, and so that code outside the project may import."""
        routes = [route for package in self.resolver.layout.packages for route in offered_by(package)]
        named = (self.resolver.file_meant(route.target) for route in routes if "*" not in route.target)
        return {target.entry.document_id for target in named if target and target.entry and is_managed(target.entry)}
