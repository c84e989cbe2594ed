"""One move while it is planned: what travels, between which files, and what has been decided so far."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection
from functools import cached_property

from pando.backend.languages.typescript.compiler.paths import is_managed
from pando.backend.languages.typescript.components.markup.tree import is_javascript
from pando.backend.languages.typescript.formatting.extents import extent_of
from pando.backend.languages.typescript.modules.graph import ModuleGraph, Origin
from pando.backend.languages.typescript.modules.mentions import Mention
from pando.backend.languages.typescript.modules.resolve import Target
from pando.backend.languages.typescript.modules.specifiers import Manner, spell
from pando.backend.languages.typescript.modules.top_level import TopLevel, is_reference, statement_of
from pando.backend.languages.typescript.move_symbol.file_edit import FileEdit
from pando.backend.languages.typescript.semantics.occurrences import resolve
from pando.backend.languages.typescript.syntax.declarations import outside_patterns
from pando.backend.languages.typescript.syntax.names import spelling, tokens_spelling
from pando.backend.model.ids import DocumentId
from pando.backend.model.paths import is_dotted
from pando.backend.model.refusal import EditWarning, Place, Refusal
from pando.backend.model.splices import Splice
from pando.backend.model.syntax import Node

_DOC_TYPE = re.compile(rb"/\*\*.*?\*/", re.DOTALL)
_BRACED = re.compile(rb"@\w+\s*(\{[^\n]*\})")
_DECLARING = ("VariableDeclaration", "BindingElement", "Parameter", "TypeParameter", "EnumMember")


class Move:
    """`units` are the statements and declarators that travel, and `inner` the splices within them.

    `offered` are the names under which the old file exports the symbol; the target exports it as `exported_as`.
    """

    def __init__(self, graph: ModuleGraph, home: DocumentId, target: DocumentId, name: str, units: list[Node]) -> None:
        self.graph = graph
        self.home = home
        self.target = target
        self.name = name
        self.units = units
        self.origin: Origin = (home, name)
        self.old, self.new = graph.top(home), graph.top(target)
        self.offered = [each.name for each in self.old.exports.values() if each.local == name]
        stays_default = self.offered == ["default"] and graph.exported(target, "default") is None
        is_specified = stays_default and self.old.exports["default"].node.kind == "ExportSpecifier"
        self.exported_as = "default" if stays_default and not is_specified else name
        self.inner: list[Splice] = []
        self.edits: dict[DocumentId, FileEdit] = {}
        self.obstacles: list[EditWarning] = []
        self.warnings: list[EditWarning] = []

    def edit(self, document_id: DocumentId) -> FileEdit:
        if document_id not in self.edits:
            self.edits[document_id] = FileEdit(self.graph.top(document_id), self.old.source)
        return self.edits[document_id]

    @cached_property
    def spans(self) -> list[tuple[int, int]]:
        """Where the travelling code lies, with its comments."""
        extents = [
            extent_of(each) for unit in self.units for each in (unit, statement_of(unit)) if is_whole(unit, each)
        ]
        return [(extent.start, extent.end) for extent in extents]

    def travels(self, document_id: DocumentId, offset: int) -> bool:
        return document_id == self.home and any(start <= offset < end for start, end in self.spans)

    def splice(self, document_id: DocumentId, splices: list[Splice]) -> None:
        for each in splices:
            (self.inner if self.travels(document_id, each.start) else self.edit(document_id).splices).append(each)

    def uses(self, top: TopLevel, names: Collection[str]) -> defaultdict[str, list[Node]]:
        """The identifiers of a file that stand for these names of its top level, or for globals of those names."""
        source = top.source
        tokens = [each for each in tokens_spelling(source, names) if each.kind == "Identifier" and is_reference(each)]
        found = defaultdict(list)
        for occurrence in resolve(self.graph.session.checker_of(source.document_id), tokens):
            name, meaning = spelling(occurrence.token), occurrence.meaning
            inner = [each for each in (meaning.declarations if meaning else ()) if source.root.contains(each)]
            is_specifier = occurrence.token.owner.kind == "ExportSpecifier"
            if is_specifier or not inner or any(_is_outermost(top, name, each) for each in inner):
                found[name].append(occurrence.token)
        return found

    def documented(self, *, travelling: bool) -> set[str]:
        """The words in the types of doc comments, which are code in JavaScript."""
        source = self.old.source
        comments = _DOC_TYPE.finditer(source.text) if is_javascript(source) else ()
        types = (b" ".join(_BRACED.findall(c[0])) for c in comments if self.travels(self.home, c.start()) == travelling)
        return {word for text in types for word in re.findall(r"(?<![\w$.])[\w$]+", text.decode())}

    def specifier(self, importer: DocumentId, module: DocumentId, like: Mention | None = None) -> str | None:
        """How one file should name another: as it does already, like a given specifier, or as is its habit."""
        entry = self.graph.entry(module)
        return self.specifier_for(importer, Target(entry.path, entry, True), like)

    def specifier_for(self, importer: DocumentId, target: Target, like: Mention | None = None) -> str | None:
        graph = self.graph
        for mention in graph.mentions_of[target.identity]:
            if mention.entry.document_id == importer and mention.kind == "import" and "?" not in mention.text:
                return mention.text
        model = graph.targets.get(like) if like else None
        manner = Manner.of(like.text, model, may_cross=False) if like and model else self._habit(importer)
        return spell(graph.resolver, graph.entry(importer), like.kind if like else "import", target, manner)

    def _habit(self, importer: DocumentId) -> Manner:
        graph = self.graph
        for mentions in (graph.mentions_in(importer), graph.mentions_in(self.home), graph.targets):
            manners = [
                Manner.of(mention.text, target, may_cross=False)
                for mention, target in mentions.items()
                if mention.kind == "import" and target and target.entry and is_managed(target.entry)
            ]
            if manners:
                votes = Counter((is_dotted(each.model), each.ending) for each in manners)
                return max(manners, key=lambda each: votes[is_dotted(each.model), each.ending])
        return Manner(".", "emitted" if graph.entry(importer).language == "js" else "folder", may_cross=False)

    def require_specifier(self, importer: DocumentId, module: DocumentId) -> str:
        if specifier := self.specifier(importer, module):
            return specifier
        here, there = self.graph.entry(importer).path, self.graph.entry(module).path
        raise self.refusal("unresolvable-specifier", [Place(here, 1, f"No specifier leads from this file to {there}")])

    def refusal(self, code: str, places: list[Place], hint: str = "Choose another file.") -> Refusal:
        message = f"`{self.name}` cannot move to {self.new.source.path}. {places[0]}: {places[0].message}."
        return Refusal(code, message, hint, places=places)

    def clash(self, node: Node, message: str) -> Refusal:
        return self.refusal("name-clash", [node.place(message)], "Rename one of the two first, or choose another file.")

    def require_unshadowed(self, name: str, token: Node) -> None:
        """Refuse to write a name at this token if the statement around it declares that name for itself."""
        statement = statement_of(token)
        for each in statement.descendants("Identifier"):
            declares = each.owner.kind in _DECLARING or each.owner.kind.endswith(("Declaration", "ionExpression"))
            if each.field == "name" and declares and each.text == name and each.owner not in self.units:
                raise self.clash(each, f"This `{name}` would hide the one that line {token.line} needs")


def is_whole(unit: Node, holder: Node) -> bool:
    """Whether a unit is all that this node declares."""
    return unit == holder or len(unit.owner.listed("declarations")) == 1


def _is_outermost(top: TopLevel, name: str, declaration: Node) -> bool:
    declaration = outside_patterns(declaration)
    alias = top.imports.get(name)
    return (
        declaration.row == 0 or declaration in top.declared.get(name, ()) or bool(alias and alias.node == declaration)
    )
