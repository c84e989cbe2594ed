"""What a file imports in one project's program. The same specifier may lead elsewhere in another's."""

import re
import weakref
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from itertools import compress
from posixpath import dirname

from pando.backend.languages.typescript.compiler.checker import Checker
from pando.backend.languages.typescript.compiler.layout import Project
from pando.backend.languages.typescript.compiler.paths import is_component
from pando.backend.languages.typescript.compiler.sessions import Session
from pando.backend.languages.typescript.semantics.jsx import jsx_pragmas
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
# Further on, those words may be in a comment, a string or a namespace.
_BEGINS_AS_MODULE = re.compile(
    r"""(?>(?:[\s\ufeff]+|(?://|#!)[^\n]*|/\*.*?\*/|["'][\w ]*["'];?)*)"""
    r"""(?:import\b(?!\s*[(.]|\s+[\w$]+\s*=)|export\b)""",
    re.DOTALL,
)
_COMMONJS = re.compile(r"\bmodule\.exports\b|\bexports\.\w+\s*=|\brequire\(")
RESOLUTION_MODES = (0, 1, 99)
# The head's, a candidate's and one more.
_KEPT_VERSIONS = 3


@dataclass(frozen=True, slots=True)
class FileImports:
    """Of one version: where each specifier leads, all of those documents, and whether it may declare globals.

    If the project was not loaded, it `may_have_more`: also what only looks like an import, and each mode's target.
    """

    resolved: Mapping[str, frozenset[DocumentId]]
    unresolved: frozenset[str]
    documents: frozenset[DocumentId]
    may_declare_globals: bool
    may_have_more: bool


_known: weakref.WeakKeyDictionary[Project, dict[DocumentId, dict[VersionId, FileImports]]] = weakref.WeakKeyDictionary()


def imports_in(session: Session, checker: Checker, entries: Collection[Entry]) -> dict[DocumentId, FileImports]:
    """It does not load the checker's project."""
    known, is_loaded = _known.setdefault(checker.project, {}), checker.project in session.loaded
    found, unknown = {}, []
    for entry in entries:
        imports = known.get(entry.document_id, {}).get(entry.version_id)
        if imports and not (is_loaded and imports.may_have_more):
            found[entry.document_id] = imports
        else:
            unknown.append(entry)
    for entry, imports in _learn(session, checker, unknown, is_loaded).items() if unknown else ():
        found[entry.document_id] = imports
        versions = [*known.get(entry.document_id, {}).items(), (entry.version_id, imports)]
        known[entry.document_id] = dict(versions[-_KEPT_VERSIONS:])
    return found


def _learn(session: Session, checker: Checker, entries: list[Entry], is_loaded: bool) -> dict[Entry, FileImports]:
    program, path_of = session.program, session.layout.path_of
    learnt = {entry: FileImports({}, frozenset(), frozenset(), False, False) for entry in entries}
    if is_loaded and not checker.project.owns.issuperset(entry.document_id for entry in entries):
        # JavaScript that the project imports but does not allow is not in its program.
        held = set(checker.call("getSourceFileNames"))
        entries = [entry for entry in entries if path_of(entry) in held]
    texts = {entry: decode_text(program.content(entry), is_source=bool(entry.language)) for entry in entries}
    specifiers = {entry: frozenset(match[2] for match in SPECIFIER.finditer(text)) for entry, text in texts.items()}
    asked = [
        (entry, name, mode)
        for entry in entries
        for name in (*specifiers[entry], *_implied(checker.project, entry, program.content(entry)))
        for mode in RESOLUTION_MODES
    ]
    requests = [(path_of(entry), name, mode) for entry, name, mode in asked]
    answers = _as_loaded(checker, requests) if is_loaded else _by_resolver(session, checker.project, requests)
    resolved: dict[Entry, dict[str, frozenset[DocumentId]]] = {entry: {} for entry in entries}
    for (entry, name, _), answer in zip(asked, answers, strict=True):
        if answer and (target := session.entry_at(answer["resolvedFileName"])):
            resolved[entry][name] = resolved[entry].get(name, frozenset()) | {target.document_id}
    modules = {entry for entry, text in texts.items() if is_component(entry) or _BEGINS_AS_MODULE.match(text)}
    doubtful = [each for each in entries if is_loaded and each not in modules and _looks_like_module(each, texts[each])]
    modules.update(compress(doubtful, checker.modules_at(list(map(path_of, doubtful)))))
    for entry, found in resolved.items():
        is_global = entry not in modules or _GLOBAL_DECLARATION.search(texts[entry]) is not None
        documents = frozenset[DocumentId]().union(*found.values())
        learnt[entry] = FileImports(found, specifiers[entry].difference(found), documents, is_global, not is_loaded)
    return learnt


def _looks_like_module(entry: Entry, text: str) -> bool:
    return bool(_MODULE_SYNTAX.search(text) or (entry.language == "js" and _COMMONJS.search(text)))


def _implied(project: Project, entry: Entry, content: bytes) -> list[str]:
    """The modules that the compiler imports into a file by itself."""
    helpers = ["tslib"] if project.options.get("importHelpers") else []
    if entry.path.endswith((".ts", ".mts", ".cts")):
        return helpers
    package = jsx_pragmas(content).get("jsximportsource") or project.options.get("jsxImportSource") or "react"
    return [*helpers, f"{package}/jsx-runtime", f"{package}/jsx-dev-runtime"]


def _as_loaded(checker: Checker, requests: list[tuple[str, str, int]]) -> list[Json | None]:
    asked = ({"file": path, "moduleName": name, "mode": mode} for path, name, mode in requests)
    return checker.each("getResolvedModule", asked)


def _by_resolver(session: Session, project: Project, requests: list[tuple[str, str, int]]) -> list[Json | None]:
    scope = {"snapshot": session.number, "resolver": session.resolver(project.options)}
    keys = [(dirname(path), name, mode) for path, name, mode in requests]
    distinct = list(dict.fromkeys(keys))
    asked = (
        ("resolveModuleName", scope | {"containingDirectory": folder, "moduleName": name, "resolutionMode": mode})
        for folder, name, mode in distinct
    )
    answers = dict(zip(distinct, session.process.batch(asked), strict=True))
    return [answers[key].get("resolvedModule") for key in keys]
