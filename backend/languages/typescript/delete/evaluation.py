"""Whether loading a module does anything, so that an import of it must stay."""

import re
from collections.abc import Callable, Iterable, Iterator, Set

from pando.backend.languages.typescript.compiler.checker import Meaning
from pando.backend.languages.typescript.compiler.paths import join
from pando.backend.languages.typescript.compiler.sessions import Session
from pando.backend.languages.typescript.delete.changes import Changes
from pando.backend.languages.typescript.delete.kept_effects import Remains
from pando.backend.languages.typescript.modules.top_level import specifier_of
from pando.backend.languages.typescript.syntax.names import spelling
from pando.backend.model.syntax import Node, Source

LINKS = ("ImportDeclaration", "ExportDeclaration", "ImportEqualsDeclaration")
_PACKAGE = re.compile(r".*node_modules/(?:@[^/]+/)?[^/]+")
_DECLARED_PURE = re.compile(rb'"sideEffects"\s*:\s*false')
_DECLARATION_FILE = re.compile(r"\.d\.[cm]?ts$")

# A module whose code cannot be read is known by its declarations, or else by its name.
Module = Source | frozenset[int | str]
Loads = Callable[[Node], bool]


def is_type_only(node: Node) -> bool:
    """Of an import or export, or of one of its specifiers."""
    clause = node.child("importClause") or node
    return any(each.kind == "TypeKeyword" and not each.field for each in clause.children)


def module_named(session: Session, specifier: Node) -> Meaning | None:
    checker = session.checker_of(specifier.source.document_id)
    return checker.meanings_at(checker.locations([specifier]))[0]


class Evaluation:
    def __init__(self, session: Session, remains: Remains, changes: Changes) -> None:
        self._session = session
        self._remains = remains
        self._changes = changes
        self._acting: dict[Source, bool] = {}
        self._modules: dict[Node, Module] = {}

    def reached(self, links: Iterable[Node], loads: Loads, skipping: Set[Module]) -> Iterator[tuple[Module, Node]]:
        """Each module that these links load, directly or not, with a specifier that names it."""
        pending, seen = list(links), set(skipping)
        while pending:
            link = pending.pop()
            specifier = specifier_of(link)
            if specifier is None or (module := self._module(specifier)) in seen or not loads(link):
                continue
            seen.add(module)
            yield module, specifier
            if isinstance(module, Source):
                pending += [each for each in module.root.listed("statements") if each.kind in LINKS]

    def acts(self, module: Module, specifier: Node) -> bool:
        """Whether a module may have an effect of its own. Code that cannot be read may."""
        if isinstance(module, Source):
            return not self._is_declared_pure(module) and self._acts_itself(module)
        return not self._is_pure_package(specifier, module_named(self._session, specifier))

    def _module(self, specifier: Node) -> Module:
        if specifier not in self._modules:
            meaning = module_named(self._session, specifier)
            root = next((each for each in meaning.declarations if each.row == 0), None) if meaning else None
            is_code = root and not _DECLARATION_FILE.search(root.source.path)
            unread = meaning.keys if meaning else frozenset([spelling(specifier)])
            self._modules[specifier] = root.source if root and is_code else unread
        return self._modules[specifier]

    def _is_declared_pure(self, source: Source) -> bool:
        around = [each for each in self._session.layout.packages if source.path.startswith(join(each.folder, ""))]
        return bool(around) and max(around, key=lambda each: len(each.folder)).description.get("sideEffects") is False

    def _acts_itself(self, source: Source) -> bool:
        if source not in self._acting:
            effects = self._remains.foreign(source.root)
            self._acting[source] = any(not self._changes.is_gone(each) and not _exports(each) for each in effects)
        return self._acting[source]

    def _is_pure_package(self, specifier: Node, meaning: Meaning | None) -> bool:
        name, place = spelling(specifier), meaning.outside[0] if meaning and meaning.outside else ""
        if name.startswith("node:") or name.endswith(".json") or "@types/node/" in place:
            return True
        folder = _PACKAGE.match(place.partition("#")[0])
        description = self._session.program.surroundings.root / folder[0] / "package.json" if folder else None
        return bool(description and description.is_file() and _DECLARED_PURE.search(description.read_bytes()))


def _exports(effect: Node) -> bool:
    """CommonJS exports by assignment, which nobody notices who takes nothing from the module."""
    plain = not effect.descendants("CallExpression", "NewExpression")
    return plain and effect.kind == "BinaryExpression" and effect.code.startswith((b"exports.", b"module.exports"))
