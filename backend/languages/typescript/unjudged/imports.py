"""The imports of a file that is read as text, and where they may lead.

It may name a module in ways that the compiler does not know: by a bundler's alias, or by a pattern.
"""

import posixpath
import re
import weakref
from collections.abc import Collection, Hashable, Iterator
from dataclasses import dataclass

from pando.backend.languages.capabilities.unjudged import IgnoredImport, UnjudgedFile
from pando.backend.languages.typescript.compiler.layout import Layout
from pando.backend.languages.typescript.compiler.paths import is_managed
from pando.backend.languages.typescript.compiler.sessions import Session
from pando.backend.languages.typescript.modules.endings import files_meant, stem
from pando.backend.languages.typescript.modules.resolve import Resolver, split_query
from pando.backend.languages.typescript.semantics.file_imports import SPECIFIER
from pando.backend.model.content import decode_text
from pando.backend.model.manifest import Entry
from pando.backend.model.paths import is_dotted, reached

# What follows the mark is the end of a path: `@/cart`, `$lib/cart`, `@stores/cart`, `src/cart`.
_ALIAS = re.compile(r"(?:[@~]{1,2}/|[$#~/]|@?(?=[\w-]+/))(.+)")
_LOADED = re.compile(r"""(?:<script\b[^>]*\bsrc\s*=|import\.meta\.glob\w*(?:<[^(]*>)?\(\s*\[?)\s*(["'`])(.+?)\1""")
WORD = re.compile(r"[\w$]+")


@dataclass(frozen=True, slots=True)
class TextImport:
    """It leads to `path`, or to the paths that match `pattern`. `names` is None if it takes the module whole."""

    path: str | None
    pattern: str | None
    names: frozenset[str] | None
    lines: range

    def leads_to(self, paths: Collection[str]) -> bool:
        return any(re.fullmatch(self.pattern, path) for path in paths) if self.pattern else self.path in paths


_known: weakref.WeakKeyDictionary[Layout, dict[Hashable, list[TextImport]]] = weakref.WeakKeyDictionary()


def imports_from(session: Session, file: UnjudgedFile, paths: Collection[str]) -> list[TextImport]:
    return [each for each in imports_of(session, file) if each.leads_to(paths)]


def imports_of(session: Session, file: UnjudgedFile) -> list[TextImport]:
    known = _known.setdefault(session.layout, {})
    if file.key not in known:
        known[file.key] = _read_imports(Resolver(session), file.entry, file.read())
        if file.code.family == "template":
            # As in Angular, where it sees the members of the component beside it.
            known[file.key].append(TextImport(f"{posixpath.splitext(file.entry.path)[0]}.ts", None, None, range(1, 2)))
    return known[file.key]


def _read_imports(resolver: Resolver, entry: Entry, text: str) -> list[TextImport]:
    matches = [*SPECIFIER.finditer(text), *_LOADED.finditer(text)]
    targets = resolver.resolve([(entry, "import", match[2]) for match in matches])
    imports = []
    for match, target in zip(matches, targets, strict=True):
        lines, clause = _statement(text, match)
        names = _names_taken(clause) if match[0].startswith("from") else None
        if target and target.entry:
            imports.append(TextImport(target.entry.path, None, names, lines))
            # Its types may come from a declaration file beside it.
            imports.append(TextImport(f"{stem(target.entry.path)}.d.ts", None, names, lines))
        elif not target and (pattern := _pattern_for(entry, match[2])):
            imports.append(TextImport(None, pattern, names, lines))
    return imports


def _statement(text: str, match: re.Match[str]) -> tuple[range, str]:
    """The lines of an import, and what stands before its specifier."""
    start = text.rfind("\n", 0, match.start()) + 1
    if match[0].startswith("from"):
        keywords = re.finditer(r"\b(?:import|export)\s", text[(window := max(match.start() - 4000, 0)) : match.start()])
        start = max((window + each.end() for each in keywords), default=start)
    first = text.count("\n", 0, start) + 1
    return range(first, first + text.count("\n", start, match.end()) + 1), text[start : match.start()]


def _names_taken(clause: str) -> frozenset[str] | None:
    if "*" in clause:
        return None
    default, _, named = clause.partition("{")
    # The default export of a CommonJS module is all of it.
    return None if set(WORD.findall(default)) - {"type"} else frozenset(WORD.findall(named))


def _pattern_for(entry: Entry, specifier: str) -> str | None:
    """The paths that a specifier may mean, if it is computed or begins with an alias that no tsconfig states."""
    fixed, *computed = re.split(r"\$\{|[*{\[]", split_query(specifier)[0], maxsplit=1)
    if is_dotted(fixed):
        return f"{re.escape(reached(entry.folder, fixed))}.*" if computed else None
    if not (alias := _ALIAS.fullmatch(fixed)):
        return None
    endings = f"{re.escape(alias[1])}.*" if computed else "|".join(map(re.escape, files_meant(alias[1])))
    return f"(?:.*/)?(?:{endings})"


def imports_of_ignored(resolver: Resolver, entry: Entry, ignored: Collection[str]) -> list[IgnoredImport]:
    """Also of a module that passes an ignored one on with `export *`."""
    program, found = resolver.session.program, []
    for path, lines, clause in _paths_imported(resolver, entry, ignored):
        module = program.manifest.by_path.get(path)
        if module and is_managed(module) and b"export *" in program.content(module):
            passed = (each for each, _, how in _paths_imported(resolver, module, ignored) if how.strip() == "*")
            path = next((each for each in passed if each in ignored), path)
        if path in ignored:
            found.append(IgnoredImport(path, lines, frozenset(WORD.findall(clause)) - {"as", "type", "const"}))
    return found


def _paths_imported(resolver: Resolver, entry: Entry, ignored: Collection[str]) -> Iterator[tuple[str, range, str]]:
    """The file that each import means, be it captured or ignored, with the import's lines and clause."""
    program, routes = resolver.session.program, resolver.routes(entry)
    text = decode_text(program.content(entry))
    for match in SPECIFIER.finditer(text):
        specifier = split_query(match[2])[0]
        places = [reached(entry.folder, specifier)] if is_dotted(specifier) else [r.path_for(specifier) for r in routes]
        for path in (path for place in places if place is not None for path in files_meant(place)):
            captured = program.manifest.by_path.get(path)
            if path in ignored or (captured and captured.kind == "file"):
                yield path, *_statement(text, match)
                break
