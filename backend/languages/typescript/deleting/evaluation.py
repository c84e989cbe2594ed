"""Whether loading a module does anything, so that an import of it must stay."""

import re

from pando.backend.languages.typescript.compiler.checker import Meaning
from pando.backend.languages.typescript.compiler.sessions import Session
from pando.backend.languages.typescript.deleting.changes import Changes
from pando.backend.languages.typescript.deleting.remains import Remains
from pando.backend.languages.typescript.syntax.names import spelling
from pando.backend.model.syntax import Node, Source

LINKS = ("ImportDeclaration", "ExportDeclaration", "ImportEqualsDeclaration")
_PACKAGE = re.compile(r".*node_modules/(?:@[^/]+/)?[^/]+")
_DECLARED_PURE = re.compile(rb'"sideEffects"\s*:\s*false')
_DECLARATION_FILE = re.compile(r"\.d\.[cm]?ts$")


def specifier_of(link: Node) -> Node | None:
    reference = link.child("moduleReference")
    if reference and reference.kind == "ExternalModuleReference":
        return reference.child("expression")
    return link.child("moduleSpecifier")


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

    def acts(self, specifier: Node) -> bool:
        """Whether the module, or one that it loads, may have an effect. Code that cannot be read may."""
        pending, seen = [specifier], {specifier.source.document_id}
        while pending:
            current = pending.pop()
            meaning = module_named(self._session, current)
            root = next((each for each in meaning.declarations if each.row == 0), None) if meaning else None
            if root is None or _DECLARATION_FILE.search(root.source.path):
                if not self._is_pure_package(current, meaning):
                    return True
            elif root.source.document_id not in seen:
                seen.add(root.source.document_id)
                if self._acts_itself(root.source):
                    return True
                links = [each for each in root.listed("statements") if each.kind in LINKS and not is_type_only(each)]
                pending += filter(None, map(specifier_of, links))
        return False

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
