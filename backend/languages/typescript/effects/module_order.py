"""The order in which a program's modules run, and which of them have effects."""

from collections.abc import Collection, Iterable, Iterator
from functools import cached_property

from pando.backend.languages.typescript.compiler.paths import is_managed
from pando.backend.languages.typescript.effects.module_effects import Conducts
from pando.backend.languages.typescript.modules.graph import ModuleGraph
from pando.backend.languages.typescript.modules.path_aliases import package_of
from pando.backend.languages.typescript.modules.top_level import specifier_of, units_of
from pando.backend.model.ids import DocumentId
from pando.backend.model.syntax import Node

# A string is a module outside managed source that is imported for its effects alone.
Module = DocumentId | str


class Loading:
    def __init__(self, graph: ModuleGraph) -> None:
        self.graph = graph
        self.conducts = Conducts(graph)
        self._imports: dict[Module, list[Module]] = {}

    def imports(self, module: Module) -> list[Module]:
        """The modules that run before this one's own code, in order."""
        if isinstance(module, str):
            return []
        if module not in self._imports:
            graph = self.graph
            found = [each for statement in graph.loading_statements(module) if (each := self.loaded_by(statement))]
            for mention in graph.mentions_in[module]:
                token = mention.token
                is_call = mention.kind == "require" and token and token.owner.kind == "CallExpression"
                if token and is_call and all(each.field != "body" for each in token.ancestors()):
                    found += [each for each in [graph.module(token)] if not isinstance(each, str)]
            self._imports[module] = found
        return self._imports[module]

    def loaded_by(self, statement: Node) -> Module | None:
        """A dependency that is imported for its names is taken to have no effect that the importer relies on."""
        token = specifier_of(statement)
        module = self.graph.module(token) if token else None
        is_bare = statement.kind == "ImportDeclaration" and statement.child("importClause") is None
        return module if is_bare or not isinstance(module, str) else None

    def order(self, roots: Iterable[Module], running: Collection[Module] = ()) -> list[Module]:
        """Depth first, each module once. Those that are `running` already are not entered again."""
        seen, order = set(running), []
        stack: list[tuple[Module | None, Iterator[Module]]] = [(None, iter(roots))]
        while stack:
            module, pending = stack[-1]
            following = next((each for each in pending if each not in seen), None)
            if following is not None:
                seen.add(following)
                stack.append((following, iter(self.imports(following))))
                continue
            stack.pop()
            if module is not None:
                order.append(module)
        return order

    @cached_property
    def roots(self) -> set[DocumentId]:
        """Where loading may begin: what no module imports statically, entry points, and what `import()` names."""
        graph = self.graph
        documents = [entry.document_id for entry in graph.program.manifest if is_managed(entry)]
        imported = {each for document_id in documents for each in self.imports(document_id)}
        later = {
            target.identity
            for mention, target in graph.targets.items()
            if target and (mention.kind == "dynamic" or not mention.entry.language)
        }
        roots = {each for each in documents if each not in imported or each in later} | graph.entry_points
        reached = set(self.order(roots))
        return roots | {each for each in documents if each not in reached}

    def units(self, document_id: DocumentId) -> list[Node]:
        return [unit for statement in self.graph.top(document_id).statements for unit in units_of(statement)]

    def is_vouched_for(self, module: DocumentId) -> bool:
        package = package_of(self.graph.resolver.layout, self.graph.entry(module).path)
        return package is not None and package.description.get("sideEffects") is False

    def has_effects(self, module: Module, without: Collection[Node] = ()) -> bool:
        """Whether a module's own code may matter to someone who takes no name from it."""
        if isinstance(module, str):
            return True
        is_vouched_for = self.is_vouched_for(module)
        conducts = (self.conducts.of(unit) for unit in self.units(module) if unit not in without)
        return any(
            each.is_loud or (not is_vouched_for and (each.is_opaque or any(home != module for home, _ in each.writes)))
            for each in conducts
        )
