"""All that is known about one program's Python."""

from collections.abc import Callable, Collection, Iterable, Iterator
from typing import TypeVar, cast
from unicodedata import normalize

from pando.backend.languages.interface import Program
from pando.backend.languages.python.inference.annotated import AnnotatedProgram, Readings
from pando.backend.languages.python.project.layout import Layout
from pando.backend.languages.python.project.modules import Module, Modules
from pando.backend.languages.python.project.server import Server
from pando.backend.languages.python.semantics.meanings import Meanings
from pando.backend.languages.python.semantics.names import Names
from pando.backend.languages.python.semantics.targets import ClassValue, Target
from pando.backend.languages.python.semantics.ty_queries import TyQueries
from pando.backend.languages.python.semantics.values import Values
from pando.backend.languages.python.syntax.mentions import Mention, mentions_of, statement_of
from pando.backend.languages.python.syntax.nodes import defined_name, named_expression, spelling
from pando.backend.languages.python.syntax.scopes import Variable, scopes_of, variable_given
from pando.backend.languages.shared.memo import memoized
from pando.backend.model.facts import Diagnostic
from pando.backend.model.ids import DocumentId
from pando.backend.model.manifest import Entry
from pando.backend.model.syntax import Node, Source

_T = TypeVar("_T")


class Analysis:
    """Its parts remember their answers. Each builds on those before it."""

    def __init__(
        self, program: Program, server: Server, annotated_server: Server, readings: Readings, given_up: set[str]
    ) -> None:
        self.program = program
        self.layout = Layout(program)
        self.modules = Modules(self.layout)
        self.annotated = AnnotatedProgram(program, self.layout, self.modules, readings)
        self.ty = TyQueries(server, annotated_server, program, self.layout, self.annotated, given_up)
        self.names = Names(program, self.modules, self.ty)
        self.values = Values(self.names, self.ty)
        self.meanings = Meanings(self.names, self.values, self.ty, self._has_typed_dictionaries)
        self.entries = [entry for entry in program.manifest.managed if entry.language == "python"]
        self.diagnostics: dict[Entry, list[Diagnostic]] = {}
        self._derived: dict[object, object] = {}

    def derived(self, derive: Callable[["Analysis"], _T]) -> _T:
        """What a function makes of this program, worked out once and kept for as long as the analysis is."""
        if derive not in self._derived:
            self._derived[derive] = derive(self)
        return cast(_T, self._derived[derive])

    def spelling(self, names: Collection[str], among: Iterable[Entry] | None = None) -> list[Source]:
        """The sources whose text has any of these names."""
        spellings = [name.encode(errors="replace") for name in names]
        texts = ((entry, self._searchable(entry.document_id)) for entry in (self.entries if among is None else among))
        return self.program.sources([entry for entry, text in texts if any(name in text for name in spellings)])

    @memoized
    def mentions(self, name: str) -> list[Mention]:
        """Wherever the program spells it."""
        found = self.spelled(name)
        self.meanings.prefetch(found)
        return found

    @memoized
    def spelled(self, name: str) -> list[Mention]:
        """The same, for a caller that will not ask ty what they mean."""
        return [mention for source in self.spelling([name]) for mention in mentions_of(source, name)]

    def references(self, targets: Collection[Target], name: str) -> list[Mention]:
        """The mentions that lead to any of these, which are spelled `name`: also under names that imports give them."""
        found, names = [], [name]
        for spelled in names:
            for mention in self.mentions(spelled):
                if any(each in targets for each in self.names.chain(self.meanings.of(mention))):
                    found.append(mention)
                    names += [each for each in _alias_given(mention) if each not in names]
        return found

    def module_uses(self, module: Module, name: str) -> list[Mention]:
        """Where code names a module. That takes no types, which spares asking ty about every `.text` or `.types`."""
        found, names = [], [name]
        for spelled in names:
            for mention in self.spelled(spelled):
                if mention.role in ("imported", "module"):
                    if module in self.names.chain(self.names.named_in_import(mention)):
                        names += [each for each in _alias_given(mention) if each not in names]
                elif mention.role in ("name", "attribute") and module in self.names.chain(self.values.targets(mention)):
                    found.append(mention)
        return found

    def variable_of(self, definition: Node) -> Variable | None:
        """What a `def` or a `class` binds."""
        name = definition.child("name")
        scopes = scopes_of(definition.source)
        return scopes.find(scopes.mangled(spelling(name), name), name) if name else None

    def references_to(self, definition: Node) -> list[Mention]:
        """Those of a `def` or a `class`."""
        variable = self.variable_of(definition)
        return self.references([variable], defined_name(definition)) if variable else []

    def descendants(self, classes: Iterable[Node]) -> list[Node]:
        """These classes, and all that derive from them."""
        found = list(dict.fromkeys(classes))
        for class_node in found:
            found += [each for each in self._heirs(class_node) if each not in found]
        return found

    def _has_typed_dictionaries(self) -> bool:
        return any(b"TypedDict" in self._searchable(entry.document_id) for entry in self.entries)

    @memoized
    def _heirs(self, class_node: Node) -> list[Node]:
        return list(dict.fromkeys(self._find_heirs(class_node)))

    def _find_heirs(self, class_node: Node) -> Iterator[Node]:
        variables = list(filter(None, [self.variable_of(class_node)]))
        for variable in variables:
            for mention in self.references([variable], variable.declarations[0].name):
                statement, alias = statement_of(mention.token), variable_given(named_expression(mention.token))
                if statement.kind == "class_definition" and class_node in self.values.lineage(statement).classes[1:]:
                    yield statement
                elif alias and alias not in variables and ClassValue(class_node) in self.values.held_by([alias]):
                    variables.append(alias)

    @memoized
    def _searchable(self, document_id: DocumentId) -> bytes:
        """The text, with its identifiers as the interpreter reads them."""
        text = self.program.content(self.program.manifest.entries[document_id])
        return text if text.isascii() else normalize("NFKC", text.decode()).encode()


def _alias_given(mention: Mention) -> list[str]:
    alias = mention.token.owner.owner.child("alias") if mention.role in ("imported", "module") else None
    return [spelling(alias)] if alias else []
