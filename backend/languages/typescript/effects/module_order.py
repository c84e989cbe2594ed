"""The order in which a program's modules run, and which of them have effects: one rule for all that drops an import.

Code that cannot be read, such as a package or a component, may do anything as it loads. It is known not to only if it
is JSON, a module of Node's, or in a package with `"sideEffects": false`.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import accumulate
from typing import TypeVar

from pando.backend.languages.checkers.node_projects import installed_package
from pando.backend.languages.shared.memo import memoized
from pando.backend.languages.typescript.compiler.paths import is_managed
from pando.backend.languages.typescript.effects.builtins import NODE_MODULES
from pando.backend.languages.typescript.effects.module_effects import EffectAnalysis
from pando.backend.languages.typescript.formatting.style import style_of
from pando.backend.languages.typescript.modules.endings import is_declaration_file
from pando.backend.languages.typescript.modules.graph import ModuleGraph, Origin
from pando.backend.languages.typescript.modules.path_aliases import package_name, package_of
from pando.backend.languages.typescript.modules.resolve import Target
from pando.backend.languages.typescript.modules.top_level import is_erased, specifier_of, units_of
from pando.backend.languages.typescript.syntax.declarations import is_per_instance
from pando.backend.languages.typescript.syntax.names import spelling
from pando.backend.model.ids import DocumentId
from pando.backend.model.paths import is_dotted
from pando.backend.model.syntax import Node

T = TypeVar("T")
# A string is a module outside managed source that may have effects, or that a bare import asks for.
Module = DocumentId | str
# Variables, properties, functions, classes, enums that are not const, and namespaces with values.
_VALUE_FLAGS = 0x1 | 0x2 | 0x4 | 0x10 | 0x20 | 0x100 | 0x200 | 0x2000


class Loading:
    def __init__(self, graph: ModuleGraph) -> None:
        self.graph = graph
        self.analysis = EffectAnalysis(graph)

    @memoized
    def imports(self, module: Module) -> list[Module]:
        """The modules that run before this one's own code, in order."""
        if isinstance(module, str):
            return []
        loaded = map(self.loaded_by, self.graph.loading_statements(module))
        return [*filter(None, loaded), *self.required_by(module)]

    def required_by(self, document_id: DocumentId) -> Iterator[Module]:
        """What the `require` calls outside functions load."""
        for mention, target in self.graph.mentions_in(document_id).items():
            token = mention.token
            is_call = mention.kind == "require" and token and token.owner.kind == "CallExpression"
            is_at_once = token and is_call and all(above.field != "body" for above in token.ancestors())
            if is_at_once and (module := self.module_at(document_id, mention.text, target)):
                yield module

    def loaded_by(self, statement: Node) -> Module | None:
        token = specifier_of(statement)
        if token is None or _is_bare(statement):
            return self.graph.module(token) if token else None
        return self.module_at(statement.source.document_id, spelling(token), self.graph.target(token))

    def module_at(self, importer: DocumentId, specifier: str, target: Target | None) -> Module | None:
        """What runs when names are imported from here. None if that cannot be read and is known to do nothing."""
        if target and target.entry and is_managed(target.entry) and not is_declaration_file(target.path):
            return target.entry.document_id
        path = target.path if target else specifier
        if target and target.entry:
            is_pure = self.is_vouched_for(target.entry.document_id)
        else:
            is_pure = self._is_pure_package(self.graph.entry(importer).folder, specifier)
        return None if is_pure or path.endswith(".json") else path

    @memoized
    def _is_pure_package(self, folder: str, specifier: str) -> bool:
        if NODE_MODULES.fullmatch(specifier):
            return True
        package = installed_package(self.graph.program, folder, package_name(specifier))
        return package is not None and not is_dotted(specifier) and package.description.get("sideEffects") is False

    def imported_for_effects(self, modules: Iterable[Module]) -> set[Module]:
        """The unread modules that these import bare, which says that they do have effects."""
        tops = (self.graph.top(module) for module in modules if not isinstance(module, str))
        loaded = (self.loaded_by(statement) for top in tops for statement in top.loaders if _is_bare(statement))
        return {module for module in loaded if isinstance(module, str)}

    def imports_to_keep(
        self, document_id: DocumentId, gone: Collection[Node], must_stay: Callable[[Node, list[Module]], bool]
    ) -> list[Node]:
        """The imports and re-exports that stop running their module once these nodes are gone, and must not.

        `must_stay` gets each with the modules that it alone had loaded by then.
        """
        surviving = set(self.graph.loading_statements(document_id, gone))
        kept, earlier = [], list[Module]()
        for statement in self.graph.loading_statements(document_id):
            if (module := self.loaded_by(statement)) is None:
                continue
            if statement not in surviving:
                lost = self.order([module], [document_id, *self.order(earlier, [document_id])])
                if not (self._is_emitted(statement) and must_stay(statement, lost)):
                    continue
                kept.append(statement)
            earlier.append(module)
        return kept

    def _is_emitted(self, statement: Node) -> bool:
        """Only the compiler can tell that all that is imported is a `const enum`, or a package's types."""
        document_id = statement.source.document_id
        checker = self.graph.session.checker_of(document_id)
        aliases = checker.declared_by([alias.node for alias in self.graph.top(document_id).aliases_in(statement)])
        has_value = any(not target or target.symbol.flags & _VALUE_FLAGS for target in checker.targets(aliases))
        return has_value or self.graph.keeps_imports(document_id)

    def order(
        self, roots: Iterable[Module], running: Collection[Module] = (), changed: Mapping[Module, list[Module]] = {}
    ) -> list[Module]:
        """Depth first, each module once. Those `running` already are not entered, and `changed` have other imports."""
        seen, order = set(running), []
        stack: list[tuple[Module | None, Iterator[Module]]] = [(None, iter(roots))]
        while stack:
            module, pending = stack[-1]
            following = next((each for each in pending if each not in seen), None)
            if following is not None:
                seen.add(following)
                stack.append((following, iter(changed.get(following, self.imports(following)))))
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
        later = {
            target.identity
            for mention, target in graph.targets.items()
            if target and (mention.kind == "dynamic" or not mention.entry.language)
        }
        imported = {each for document_id in documents for each in self.imports(document_id)}
        roots = {each for each in documents if each not in imported or each in later} | graph.entry_points
        reached = set(self.order(roots))
        return roots | {each for each in documents if each not in reached}

    def units(self, document_id: DocumentId) -> list[Node]:
        statements = (each for each in self.graph.top(document_id).statements if not is_per_instance(each))
        return [unit for statement in statements for unit in units_of(statement)]

    def awaited_by(self, reader: Node | None, origin: Origin) -> Node | None:
        """The declaration that must have run before this code reads a name. A module's own functions are hoisted."""
        units = [unit for unit in self.graph.declarations(origin) if not is_erased(unit)]
        is_own = reader is not None and reader.source.document_id == origin[0]
        is_hoisted = is_own and any(unit.kind == "FunctionDeclaration" for unit in units)
        return units[0] if units and not is_hoisted else None

    def is_vouched_for(self, module: DocumentId) -> bool:
        package = package_of(self.graph.resolver.layout, self.graph.entry(module).path)
        return package is not None and package.description.get("sideEffects") is False

    def has_effects(self, module: Module, is_gone: Callable[[Node], bool] = lambda _: False) -> bool:
        """Whether a module's own code may matter to someone who takes no name from it."""
        if isinstance(module, str):
            return True
        is_vouched_for = self.is_vouched_for(module)
        analysis = (self.analysis.of(unit) for unit in self.units(module) if not is_gone(unit))
        return any(
            each.is_loud or (not is_vouched_for and (each.is_opaque or any(home != module for home, _ in each.writes)))
            for each in analysis
        )


def displaced(before: Sequence[T], after: Sequence[T]) -> list[T]:
    """Those of both sequences that change places with some other, in their old order."""
    position = {item: index for index, item in enumerate(after)}
    staying = [item for item in before if item in position]
    places = [position[item] for item in staying]
    latest, earliest = accumulate(places, max), list(accumulate(places[::-1], min))[::-1]
    return [item for item, high, low in zip(staying, latest, earliest, strict=True) if high != low]


def _is_bare(statement: Node) -> bool:
    return statement.kind == "ImportDeclaration" and statement.child("importClause") is None


def bare_import(statement: Node) -> bytes:
    """`import "./a"` for an import or re-export from there."""
    specifier, attributes = specifier_of(statement), statement.child("attributes")
    assert specifier
    text = statement.source.text[specifier.start : (attributes or specifier).end]
    return b"import " + text + style_of(statement.source).semicolon
