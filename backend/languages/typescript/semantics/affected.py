"""Which documents a change can affect, and so must be checked or indexed again.

    export function f(): number { return 1; }   return 2      only this file: the written type hides the body
    export function f() { return 1; }           return "a"    this file and all that import it, however indirectly

Too many only costs time, and too few misses an error, so every doubt widens the answer. A global declaration is seen
without an import. A new import or directive may load a library for everyone. A new file may change where an old
specifier leads. Emitted declarations leave out the types of private members, which other files can still tell.
"""

import re
import weakref

from pando.backend.languages.interface import Reach
from pando.backend.languages.typescript.compiler.checker import Checker
from pando.backend.languages.typescript.compiler.paths import (
    is_code,
    is_component,
    is_json,
    is_managed,
    visible_changes,
)
from pando.backend.languages.typescript.compiler.sessions import Session
from pando.backend.languages.typescript.semantics.body_only_change import is_sealed
from pando.backend.languages.typescript.semantics.file_imports import SPECIFIER
from pando.backend.languages.typescript.semantics.imports import ImportGraph
from pando.backend.model.content import decode_text
from pando.backend.model.ids import DocumentId
from pando.backend.model.manifest import Entry

# Apart, since a pattern that begins with fixed text is found many times faster.
_DIRECTIVES = [re.compile(each) for each in (rb"<reference\s[^>]*>", rb"@jsx\w*\s+\S+", rb"@ts-(?:no)?check")]
_HIDDEN_MEMBER = re.compile(rb"\bprivate\b|(?<![\w\"'`/])#[A-Za-z_$]")
_DOC_COMMENT = re.compile(r"^[ \t]*/\*\*(?:[^*]|\*(?!/))*\*/\r?\n", re.MULTILINE)
# Comparing a file's declarations costs about as much as checking it, so past this many files it gains nothing.
MOST_COMPARED = 8
_known_directives: weakref.WeakKeyDictionary[Session, dict[Entry, set[bytes]]] = weakref.WeakKeyDictionary()


def reach_between(before: Session, after: Session) -> Reach:
    manifest = after.program.manifest
    changes = visible_changes(before.program, after.program)
    if _is_sweeping(before, after, changes):
        everything = frozenset(entry.document_id for entry in manifest if is_code(entry) or is_json(entry))
        return Reach(everything, everything)

    own = {new.document_id for _, new in changes if new}
    few = len(changes) <= MOST_COMPARED
    visible = [(old, new) for old, new in changes if not (few and old and new and _is_sealed(before, after, old, new))]
    seeds = {entry.document_id for pair in visible for entry in pair if entry}
    same_files = all(old and new and old.path == new.path for old, new in changes)
    if same_files and not seeds:
        return Reach(frozenset(own), frozenset(own))
    graphs = ImportGraph(before), ImportGraph(after)
    if not same_files:
        seeds |= _resolved_otherwise(before, after, *graphs)
        # A config is in error if a file that it lists is gone, or lies outside its rootDir.
        own |= {config.entry.document_id for config in after.layout.configs}
    reached = frozenset(own.union(*(graph.dependants(seeds) for graph in graphs)) & manifest.entries.keys())
    comparable = same_files and len(visible) <= MOST_COMPARED and len(reached) > len(own)
    if comparable and all(old and new and _declares_the_same(before, after, old, new) for old, new in visible):
        # The same types may now come from other declarations, which only facts can tell.
        return Reach(frozenset(own), reached)
    return Reach(reached, reached)


def looks_the_same(before: Session, after: Session, old: Entry, new: Entry) -> bool:
    """Whether it offers the files that import it the same as before, private members aside."""
    return _is_sealed(before, after, old, new) or _emits_the_same(before, after, old, new)


def _is_sweeping(before: Session, after: Session, changes: list[tuple[Entry | None, Entry | None]]) -> bool:
    """Whether the options, the packages or the libraries differ."""
    if before.layout.surroundings != after.layout.surroundings:
        return True
    if [each.options for each in before.layout.projects] != [each.options for each in after.layout.projects]:
        return True
    if any(
        (old and before.layout.is_shaped_by(old)) or (new and after.layout.is_shaped_by(new)) for old, new in changes
    ):
        return True
    # With many changes it is quicker to ask what was loaded than to find that nothing new was asked for.
    if len(changes) <= MOST_COMPARED and all(
        old and new and _requests(before, old) == _requests(after, new) and old.path == new.path for old, new in changes
    ):
        return False
    # Of projects that are not loaded, only those are asked that hold a changed file.
    changed, is_anew = {old.document_id for old, _ in changes if old}, before.layout is not after.layout
    return any(
        _loaded_besides_roots(old) != _loaded_besides_roots(new)
        for old, new in zip(before.checkers, after.checkers, strict=True)
        if is_anew or old.project in before.loaded or before.holds_any(old, changed)
    )


def _requests(session: Session, entry: Entry) -> set[str | bytes]:
    """All that a file says about which other files are loaded, and how."""
    text = decode_text(session.program.content(entry), is_source=bool(entry.language))
    return {*(match[2] for match in SPECIFIER.finditer(text)), *_directives(session, entry)}


def _directives(session: Session, entry: Entry) -> set[bytes]:
    known = _known_directives.setdefault(session, {})
    if entry not in known:
        content = session.program.content(entry)
        known[entry] = {found for pattern in _DIRECTIVES for found in pattern.findall(content)}
    return known[entry]


def _loaded_besides_roots(checker: Checker) -> set[str]:
    return set(checker.call("getSourceFileNames")) - set(checker.project.roots)


def _is_sealed(before: Session, after: Session, old: Entry, new: Entry) -> bool:
    return (
        is_managed(old)
        and is_managed(new)
        and old.path == new.path
        and _directives(before, old) == _directives(after, new)
        and is_sealed(before, after, before.program.source(old), after.program.source(new))
    )


def _resolved_otherwise(before: Session, after: Session, old: ImportGraph, new: ImportGraph) -> set[DocumentId]:
    """The documents that a new set of files gives other imports, or other projects."""

    def owners(session: Session, document_id: DocumentId) -> list[bool]:
        return [document_id in project.owns for project in session.layout.projects]

    return {
        document_id
        for document_id in old.documents & new.documents
        if old.imports(document_id) != new.imports(document_id)
        or owners(before, document_id) != owners(after, document_id)
    }


def _declares_the_same(before: Session, after: Session, old: Entry, new: Entry) -> bool:
    # Emitted declarations leave out the types of private members, which decide variance and can be read as `a["x"]`.
    return not (_hides_members(before, old) or _hides_members(after, new)) and _emits_the_same(before, after, old, new)


def _hides_members(session: Session, entry: Entry) -> bool:
    if is_component(entry):
        return bool(session.program.source(entry).root.descendants("PrivateKeyword", "PrivateIdentifier"))
    return _HIDDEN_MEMBER.search(session.program.content(entry)) is not None


def _emits_the_same(before: Session, after: Session, old: Entry, new: Entry) -> bool:
    declared = _declarations(before, old)
    return declared is not None and declared == _declarations(after, new)


def _declarations(session: Session, entry: Entry) -> list[str] | None:
    """The file's emitted declarations in each project, or None if it has none."""
    if not is_managed(entry):
        return None
    texts = []
    for checker in session.checkers_of(entry.document_id):
        emitted = checker.call("getDeclarationEmit", files=[session.layout.path_of(entry)])
        if emitted["emitSkipped"] or emitted["diagnostics"] or not emitted["outputFiles"]:
            return None
        texts.append(_DOC_COMMENT.sub("", emitted["outputFiles"][0]["text"]))
    return texts
