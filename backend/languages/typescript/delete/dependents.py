"""All that goes with a symbol: its declarations, the aliases that pass it on, tied members, and their uses."""

from collections.abc import Iterable
from weakref import WeakKeyDictionary

from pando.backend.languages.typescript.compiler.checker import Meaning
from pando.backend.languages.typescript.compiler.sessions import Session
from pando.backend.languages.typescript.components.markup.tree import is_javascript
from pando.backend.languages.typescript.modules.top_level import IMPORT_BINDINGS
from pando.backend.languages.typescript.semantics.imports import ImportGraph
from pando.backend.languages.typescript.semantics.occurrences import Occurrence, is_assignment_target, resolve
from pando.backend.languages.typescript.syntax.declarations import (
    SYMBOL_KINDS,
    declaration_at,
    has_modifier,
    is_commonjs_export,
    is_member,
)
from pando.backend.languages.typescript.syntax.names import spelling, tokens_spelling
from pando.backend.languages.typescript.syntax.uses import qualified
from pando.backend.model.ids import DocumentId
from pando.backend.model.syntax import Node, Source

_found: WeakKeyDictionary[Session, dict[tuple[str, DocumentId], list[Occurrence]]] = WeakKeyDictionary()


def occurrences_of(session: Session, source: Source, name: str) -> list[Occurrence]:
    """Remembered, since a request plans its symbols alone and together."""
    known = _found.setdefault(session, {})
    if (name, source.document_id) not in known:
        tokens = tokens_spelling(source, [name])
        checkers = session.checkers_of(source.document_id)
        known[name, source.document_id] = [each for checker in checkers for each in resolve(checker, tokens)]
    return known[name, source.document_id]


class Dependents:
    """`uses` has each token that refers to one of `declarations`.

    `occurrences` are all that spell one of their names, and `searched` the names that each source was searched for.
    """

    def __init__(self, session: Session, declarations: Iterable[Node]) -> None:
        self._session = session
        self._pending: list[Node] = []
        self.keys: set[int | str] = set()
        self.declarations: set[Node] = set()
        self.uses: dict[Node, Occurrence] = {}
        self.occurrences: list[Occurrence] = []
        self.searched: dict[DocumentId, set[str]] = {}
        for node in declarations:
            self._add(node)
        while self._pending:
            while self._pending:
                self._search(self._pending.pop())
            for occurrence in self.occurrences:
                self._visit(occurrence)

    def holds(self, meaning: Meaning | None) -> bool:
        return meaning is not None and not self.keys.isdisjoint(meaning.keys)

    def takes_deleted(self, holder: Node) -> bool:
        """Whether a pattern's element or a literal's member goes because the property that it names does."""
        return any(each.holder == holder and self._follows(each) for each in self.occurrences)

    def _add(self, node: Node) -> None:
        if node in self.declarations:
            return
        self.declarations.add(node)
        self.keys.add(node.id)
        self._pending.append(node)
        name = node.child("name")
        inner = name.listed("elements") if name else node.listed("parameters") if node.kind == "Constructor" else []
        for each in inner:
            if each.size > 1:
                self._add(each)

    def _search(self, node: Node) -> None:
        declaration = declaration_at(node)
        if node.kind in ("ExportAssignment", "BinaryExpression") or has_modifier(node, "DefaultKeyword"):
            self._search_importers(node)
        if declaration is None:
            return
        if declaration.name == "default":
            self._search_importers(node)
        if declaration.name_node is None:
            return
        for source in [node.source] if is_local(node) else self._session.sources_spelling(declaration.name):
            self._search_in(source, declaration.name)

    def _search_importers(self, node: Node) -> None:
        """A default export is imported under any name."""
        for source in self._session.sources_of(ImportGraph(self._session).dependants([node.source.document_id])):
            self._search_in(source, "default")
            bindings = source.root.descendants("ImportClause", "ImportEqualsDeclaration")
            bindings += [each.owner.owner for each in _required(source)]
            for name in filter(None, (each.child("name") for each in bindings)):
                self._search_in(source, spelling(name))

    def _search_in(self, source: Source, name: str) -> None:
        searched = self.searched.setdefault(source.document_id, set())
        if name not in searched:
            searched.add(name)
            self.occurrences += occurrences_of(self._session, source, name)

    def _visit(self, occurrence: Occurrence) -> None:
        token, holder = occurrence.token, occurrence.holder
        owner, held = token.owner, self.holds(occurrence.meaning)
        if holder and self._follows(occurrence):
            self._add(holder)
        elif token.field == "name" and owner.kind in ("ImportClause", "ImportEqualsDeclaration", "VariableDeclaration"):
            if not held and self.holds(self._aliased(occurrence)):
                self._add(owner)
        elif owner.kind == "ShorthandPropertyAssignment" and token.field == "name":
            # Where no type asks for the property, it only passes the value on.
            asked_for = is_assignment_target(owner.owner) or any(tie == "reference" for tie, _ in occurrence.ties)
            if held and asked_for:
                self.uses[token] = occurrence
            elif held:
                self._add(owner)
        elif holder or (token.field == "name" and owner.kind in SYMBOL_KINDS):
            return
        elif held or any(self.holds(meaning) for _, meaning in occurrence.ties):
            self.uses[token] = occurrence
            if passer := _passing_on(token):
                self._add(passer)

    def _follows(self, occurrence: Occurrence) -> bool:
        """Whether a specifier, a pattern's element or a member is there only for something that goes."""
        if occurrence.token.field == "propertyName" and self.holds(occurrence.meaning):
            return True
        filled = [meaning for tie, meaning in occurrence.ties if tie == "reference"]
        taken = [meaning for tie, meaning in occurrence.ties if tie not in ("reference", "declares")]
        return any(map(self.holds, taken)) or (bool(filled) and all(map(self.holds, filled)))

    def _aliased(self, occurrence: Occurrence) -> Meaning | None:
        meaning = occurrence.meaning
        if meaning is None or not meaning.is_alias:
            return None
        for checker in self._session.checkers_of(occurrence.token.source.document_id):
            if checker.meanings_of_names([occurrence.token])[0] is meaning:
                return checker.alias_sources([meaning])[0]
        return None


def _required(source: Source) -> list[Node]:
    """The `require` of each `const name = require(…)`."""
    tokens = tokens_spelling(source, ["require"]) if is_javascript(source) else []
    return [each for each in tokens if each.owner.field == "initializer" and each.owner.kind == "CallExpression"]


def is_local(node: Node) -> bool:
    """Whether only its own file can name it."""
    if is_member(node) or has_modifier(node, "ExportKeyword"):
        return False
    is_inner = any(each.kind in ("Block", "Parameter", "Markup") for each in (node, *node.ancestors()))
    return is_inner or node.kind in (*IMPORT_BINDINGS, "TypeParameter")


def _passing_on(token: Node) -> Node | None:
    """The `export default`, `import a = b.c` or `exports.a =` that does no more than give this name another."""
    name = qualified(token)
    while name.owner.kind == "QualifiedName":
        name = name.owner
    owner = name.owner
    if name.field == "right" and owner.owner.kind == "ExpressionStatement" and is_commonjs_export(owner):
        return owner
    return owner if owner.kind in ("ExportAssignment", "ImportEqualsDeclaration") else None
