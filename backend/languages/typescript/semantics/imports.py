"""Which documents import which, and so which can be affected by a change."""

import re
import weakref
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Set
from dataclasses import dataclass
from posixpath import dirname

from pando.backend.languages.shared.graphs import reachable
from pando.backend.languages.typescript.compiler.checker import Checker
from pando.backend.languages.typescript.compiler.layout import Layout
from pando.backend.languages.typescript.compiler.paths import is_code, is_component
from pando.backend.languages.typescript.compiler.sessions import Session
from pando.backend.model.content import decode_text
from pando.backend.model.ids import DocumentId, VersionId
from pando.backend.model.manifest import Entry
from pando.backend.model.refusal import Json

# Read from the text, so that no tree is needed and imports in doc comments count. A false match resolves to nothing.
# Each word is checked for a boundary after it is found, since a pattern that begins with one scans ten times slower.
SPECIFIER = re.compile(
    r"(?:from(?<!\wfrom)|import(?<!\wimport)|require(?<!\wrequire)|module(?<!\wmodule))"
    r"""(?>(?:\s|\(|/\*.*?\*/|//[^\n]*\n)*)(["'`])([^"'`\n]{1,1000})\1""",
    re.DOTALL,
)
_GLOBAL_DECLARATION = re.compile(r"declare\s+(?:global|module)\b|export\s+as\s+namespace\b|<reference\s")
_MODULE_SYNTAX = re.compile(r"^\ufeff?(?:import\b(?!\s*\()|export\b)", re.MULTILINE)
_COMMONJS = re.compile(r"\bmodule\.exports\b|\bexports\.\w+\s*=|\brequire\(")
RESOLUTION_MODES = (0, 1, 99)

# The head's, a candidate's and one more.
_KEPT_VERSIONS = 3


@dataclass(frozen=True, slots=True)
class _Imports:
    """Of one version: where each specifier leads, all of those documents, and whether it may declare globals.

    If its project was not loaded, it `may_have_more`: also what only looks like an import, and each mode's target.
    """

    resolved: Mapping[str, frozenset[DocumentId]]
    unresolved: frozenset[str]
    documents: frozenset[DocumentId]
    may_declare_globals: bool
    may_have_more: bool


_known: weakref.WeakKeyDictionary[Layout, dict[DocumentId, dict[VersionId, _Imports]]] = weakref.WeakKeyDictionary()


class ImportGraph:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._code: dict[DocumentId, _Imports] = {}
        known, unknown = _known.setdefault(session.layout, {}), []
        self._unloaded = {each for each in session.layout.projects if each not in session.loaded}
        self._in_unloaded = frozenset[DocumentId]().union(*(project.owns for project in self._unloaded))
        for entry in filter(is_code, session.program.manifest):
            found = known.get(entry.document_id, {}).get(entry.version_id)
            if found and (not found.may_have_more or entry.document_id in self._in_unloaded):
                self._code[entry.document_id] = found
            else:
                unknown.append(entry)
        for entry, learnt in self._learn(unknown):
            self._code[entry.document_id] = learnt
            versions = [*known.get(entry.document_id, {}).items(), (entry.version_id, learnt)]
            known[entry.document_id] = dict(versions[-_KEPT_VERSIONS:])

    @property
    def documents(self) -> set[DocumentId]:
        return set(self._code)

    def imports(self, document_id: DocumentId) -> frozenset[DocumentId]:
        return self._code[document_id].documents

    def resolved(self, document_id: DocumentId) -> Mapping[str, frozenset[DocumentId]]:
        """The documents that each of its specifiers leads to."""
        return self._code[document_id].resolved

    def unresolved(self, document_id: DocumentId) -> frozenset[str]:
        """What looks like a specifier, and leads to no document."""
        return self._code[document_id].unresolved

    def importers(self, imported: Set[DocumentId]) -> list[DocumentId]:
        return [document_id for document_id, each in self._code.items() if not each.documents.isdisjoint(imported)]

    def may_declare_globals(self, document_id: DocumentId) -> bool:
        return document_id in self._code and self._code[document_id].may_declare_globals

    def dependants(self, changed: Iterable[DocumentId]) -> set[DocumentId]:
        """These documents and all that can see them: all of a project, if a global declaration in it can."""
        reached, session = self.with_importers(changed), self._session
        declaring = set(filter(self.may_declare_globals, reached))
        checkers = (each for each in session.checkers if declaring and session.holds_any(each, declaring))
        return reached.union(*(self._code.keys() & checker.project.owns for checker in checkers))

    def with_importers(self, changed: Iterable[DocumentId]) -> set[DocumentId]:
        """These documents, and all that import them however indirectly."""
        reached, importers = set(changed), defaultdict(set)
        for document_id in self._code if reached else ():
            for imported in self.imports(document_id):
                importers[imported].add(document_id)
        return reached | reachable(reached, importers)

    def _learn(self, entries: list[Entry]) -> Iterator[tuple[Entry, _Imports]]:
        session = self._session
        texts = {
            entry: decode_text(session.program.content(entry), is_source=bool(entry.language)) for entry in entries
        }
        specifiers = {entry: frozenset(match[2] for match in SPECIFIER.finditer(text)) for entry, text in texts.items()}
        resolved: dict[Entry, dict[str, frozenset[DocumentId]]] = {entry: {} for entry in entries}
        for checker in session.checkers:
            asked = [
                (entry, {"file": session.layout.path_of(entry), "moduleName": name, "mode": mode})
                for entry in entries
                if entry.document_id in checker.project.owns
                for name in specifiers[entry]
                for mode in RESOLUTION_MODES
            ]
            answers = self._resolve(checker, [request for _, request in asked])
            for (entry, request), answer in zip(asked, answers, strict=True):
                if answer and (target := session.entry_at(answer["resolvedFileName"])):
                    name = str(request["moduleName"])
                    resolved[entry][name] = resolved[entry].get(name, frozenset()) | {target.document_id}
        for entry, text in texts.items():
            is_module = _MODULE_SYNTAX.search(text) or (entry.language == "js" and _COMMONJS.search(text))
            is_global = not (is_module or is_component(entry)) or _GLOBAL_DECLARATION.search(text) is not None
            found, may_have_more = resolved[entry], entry.document_id in self._in_unloaded
            documents = frozenset[DocumentId]().union(*found.values())
            yield entry, _Imports(found, specifiers[entry].difference(found), documents, is_global, may_have_more)

    def _resolve(self, checker: Checker, requests: list[Json]) -> list[Json | None]:
        if checker.project not in self._unloaded or not requests:
            return checker.each("getResolvedModule", requests)
        scope = {"snapshot": self._session.number, "resolver": self._session.resolver(checker.project.options)}
        keys = [(dirname(each["file"]), each["moduleName"], each["mode"]) for each in requests]
        distinct = list(dict.fromkeys(keys))
        asked = (
            ("resolveModuleName", scope | {"containingDirectory": folder, "moduleName": name, "resolutionMode": mode})
            for folder, name, mode in distinct
        )
        answers = dict(zip(distinct, self._session.process.batch(asked), strict=True))
        return [answers[key].get("resolvedModule") for key in keys]
