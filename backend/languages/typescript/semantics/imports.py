"""Which documents import which, and so which can be affected by a change."""

import re
import weakref
from collections import defaultdict
from collections.abc import Iterable

from pando.backend.languages.typescript.compiler.layout import Layout
from pando.backend.languages.typescript.compiler.paths import is_code
from pando.backend.languages.typescript.compiler.sessions import Session
from pando.backend.model.ids import DocumentId, VersionId
from pando.backend.model.manifest import Entry
from pando.backend.model.text import decode_loosely

# Read from the text, so that no tree is needed and imports in doc comments count. A false match resolves to nothing.
# Each word is checked for a boundary after it is found, since a pattern that begins with one scans ten times slower.
SPECIFIER = re.compile(
    r"(?:from(?<!\wfrom)|import(?<!\wimport)|require(?<!\wrequire)|module(?<!\wmodule))"
    r"""(?:\s|\(|/\*.*?\*/|//[^\n]*\n)*+(["'`])([^"'`\n]{1,1000})\1""",
    re.DOTALL,
)
_GLOBAL_DECLARATION = re.compile(r"declare\s+(?:global|module)\b|export\s+as\s+namespace\b|<reference\s")
_MODULE_SYNTAX = re.compile(r"^\ufeff?(?:import\b(?!\s*\()|export\b)", re.MULTILINE)
_COMMONJS = re.compile(r"\bmodule\.exports\b|\bexports\.\w+\s*=|\brequire\(")
RESOLUTION_MODES = (0, 1, 99)

# By layout and version: the documents that it imports, and whether it may declare globals.
_Known = dict[VersionId, tuple[frozenset[DocumentId], bool]]
_known: weakref.WeakKeyDictionary[Layout, _Known] = weakref.WeakKeyDictionary()


class ImportGraph:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._known = _known.setdefault(session.layout, {})
        self._code = {entry.document_id: entry for entry in session.program.manifest if is_code(entry)}
        self._learn([entry for entry in self._code.values() if entry.version_id not in self._known])

    @property
    def documents(self) -> set[DocumentId]:
        return set(self._code)

    def imports(self, document_id: DocumentId) -> frozenset[DocumentId]:
        return self._known[self._code[document_id].version_id][0]

    def may_declare_globals(self, document_id: DocumentId) -> bool:
        return document_id in self._code and self._known[self._code[document_id].version_id][1]

    def dependants(self, changed: Iterable[DocumentId]) -> set[DocumentId]:
        """These documents and all that can see them: everything, if a global declaration can."""
        importers = defaultdict(list)
        for document_id in self._code:
            for imported in self.imports(document_id):
                importers[imported].append(document_id)
        reached, pending = set(changed), list(changed)
        while pending:
            fresh = [importer for importer in importers[pending.pop()] if importer not in reached]
            reached.update(fresh)
            pending += fresh
        return reached | set(self._code) if any(map(self.may_declare_globals, reached)) else reached

    def _learn(self, entries: list[Entry]) -> None:
        session = self._session
        texts = {entry: decode_loosely(session.program.content(entry)) for entry in entries}
        imports: dict[Entry, set[DocumentId]] = {entry: set() for entry in entries}
        for checker in session.checkers:
            asked = [
                (entry, {"file": session.layout.path_of(entry), "moduleName": name, "mode": mode})
                for entry in entries
                if entry.document_id in checker.project.owns
                for name in {match[2] for match in SPECIFIER.finditer(texts[entry])}
                for mode in RESOLUTION_MODES
            ]
            answers = checker.each("getResolvedModule", (request for _, request in asked))
            for (entry, _), answer in zip(asked, answers, strict=True):
                if answer and (target := session.entry_at(answer["resolvedFileName"])):
                    imports[entry].add(target.document_id)
        for entry, text in texts.items():
            is_module = _MODULE_SYNTAX.search(text) or (entry.language == "js" and _COMMONJS.search(text))
            is_global = not is_module or _GLOBAL_DECLARATION.search(text) is not None
            self._known[entry.version_id] = (frozenset(imports[entry]), is_global)
