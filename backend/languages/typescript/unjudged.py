"""Which components, scripts and ignored files can see a TypeScript or JavaScript module.

A file sees what it imports and all that those modules import in turn. It may also name a module in ways that the
compiler does not know: by a bundler's alias, by a pattern, or not at all where the framework imports for it.
"""

import posixpath
import re
import weakref
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from pando.backend.languages.capabilities.unjudged import (
    IgnoredImport,
    UnjudgedCode,
    UnjudgedFile,
    any_word,
    lines_matching,
    only_adds_declarations,
)
from pando.backend.languages.code_files import code_by_suffix
from pando.backend.languages.interface import Program
from pando.backend.languages.typescript.compiler.layout import Layout
from pando.backend.languages.typescript.compiler.paths import is_code, is_managed, visible_changes
from pando.backend.languages.typescript.compiler.sessions import Session
from pando.backend.languages.typescript.language import TypeScript
from pando.backend.languages.typescript.modules.endings import files_meant, is_declaration_file, stem
from pando.backend.languages.typescript.modules.resolve import Resolver, split_query
from pando.backend.languages.typescript.semantics.affected import MOST_COMPARED, looks_the_same
from pando.backend.languages.typescript.semantics.imports import SPECIFIER, ImportGraph
from pando.backend.languages.typescript.syntax.declarations import has_modifier, is_at_top, is_member
from pando.backend.model.content import decode_text
from pando.backend.model.facts import Diagnostic, Symbol
from pando.backend.model.manifest import Entry
from pando.backend.model.paths import is_dotted, is_within, reached

# What follows the mark is the end of a path: `@/cart`, `$lib/cart`, `@stores/cart`, `src/cart`.
_ALIAS = re.compile(r"(?:[@~]{1,2}/|[$#~/]|@?(?=[\w-]+/))(.+)")
_LOADED = re.compile(r"""(?:<script\b[^>]*\bsrc\s*=|import\.meta\.glob\w*(?:<[^(]*>)?\(\s*\[?)\s*(["'`])(.+?)\1""")
_DECLARED = re.compile(r"\b(?:const|let|var|function\*?|class|interface|type|enum|namespace)\s+([\w$]+)")
_EXPORTED = re.compile(rf"\bexport\s+(?:\w+\s+)*?(?:{_DECLARED.pattern}|(?:const\s*)?\{{([^}}]*)\}})")
_AUGMENTATION = re.compile(rb"declare\s+(?:global|module)\b")
_WORD = re.compile(r"[\w$]+")
# With one of these packages, a component uses exports without importing them.
_AUTO_IMPORTERS = ("nuxt", "unplugin-auto-import", "unimport", "wxt", "astro-auto-import")
# The compiler's codes for a module or export that is not found, and for what then has the type `any` without saying so.
_NOT_FOUND = ("2305", "2307", "2724", "2732", "2792", "2882", "7016")
_IMPLICIT_ANY = ("7006", "7019", "7031", "2347")


@dataclass(frozen=True, slots=True)
class _Import:
    """It leads to `path`, or to the paths that match `pattern`. `names` is None if it takes the module whole."""

    path: str | None
    pattern: str | None
    names: frozenset[str] | None
    lines: range

    def leads_to(self, paths: Collection[str]) -> bool:
        return any(re.fullmatch(self.pattern, path) for path in paths) if self.pattern else self.path in paths


_known: weakref.WeakKeyDictionary[Layout, dict[Hashable, list[_Import]]] = weakref.WeakKeyDictionary()


class TypeScriptUnjudgedCode(UnjudgedCode):
    language: TypeScript
    families = ("ts", "template")

    def affected(self, before: Program, after: Program, files: Sequence[UnjudgedFile]) -> list[UnjudgedFile]:
        changes = [pair for pair in visible_changes(before, after) if any(e and e.kind == "file" for e in pair)]
        if not changes:
            return []

        def work(then: Session, now: Session) -> list[UnjudgedFile]:
            if _options(then) - _options(now):
                return [file for file in files if file.code.family == "ts" and _imports(now, file)]
            found = _seeing(then, now, changes, files)
            # Comparing costs as much as a check, so it waits until some file could tell the difference.
            if found and len(changes) <= MOST_COMPARED:
                visible = [pair for pair in changes if not self._is_hidden(then, now, *pair)]
                return found if visible == changes else _seeing(then, now, visible, found)
            return found

        return self.language.within_both(before, after, work)

    def uses(
        self, program: Program, symbol: Symbol, files: Sequence[UnjudgedFile], *, under_aliases: bool
    ) -> dict[UnjudgedFile, list[int]]:
        nodes = [each.node for each in symbol.declarations]
        if symbol.name.startswith("#") or not any(not node.row or is_member(node) or is_at_top(node) for node in nodes):
            return {}
        return self.language.within(program, lambda session: _uses(session, symbol, files, under_aliases))

    def importers(
        self, program: Program, modules: Collection[Entry], files: Sequence[UnjudgedFile]
    ) -> list[UnjudgedFile]:
        paths = {entry.path for entry in modules}
        return self.language.within(program, lambda session: [f for f in files if _imports_from(session, f, paths)])

    def ignored_imports(self, program: Program, entry: Entry, ignored: Collection[str]) -> list[IgnoredImport]:
        code = code_by_suffix(entry.name)
        if not (is_managed(entry) or (code and code.family == "ts")):
            return []

        return self.language.within(program, lambda session: _ignored_imports(Resolver(session), entry, ignored))

    def follows_from(self, diagnostic: Diagnostic, imports: Sequence[IgnoredImport]) -> bool:
        code = str(diagnostic.code).removeprefix("TS")
        return code in _IMPLICIT_ANY or (code in _NOT_FOUND and any(diagnostic.line in each.lines for each in imports))

    def _is_hidden(self, before: Session, after: Session, old: Entry | None, new: Entry | None) -> bool:
        """Whether no importer can tell."""
        if not (old and new and old.path == new.path and is_managed(old) and is_managed(new)):
            return False
        sources = before.program.source(old), after.program.source(new)
        adds = not _declares_globals(after, new) and only_adds_declarations(self.language, *sources)
        return adds or looks_the_same(before, after, old, new)


def _options(session: Session) -> set[str]:
    return {repr(config.options) for config in session.layout.configs}


def _seeing(
    before: Session,
    after: Session,
    changes: Sequence[tuple[Entry | None, Entry | None]],
    files: Sequence[UnjudgedFile],
) -> list[UnjudgedFile]:
    found = set[UnjudgedFile]()
    for session, side in ((before, 0), (after, 1)):
        changed = [entry for pair in changes if (entry := pair[side])]
        if not changed:
            continue
        if any(_declares_globals(session, entry) for entry in changed):
            return [file for file in files if file.code.family == "ts"]
        suppliers = _suppliers(session, changed)
        paths, names = {entry.path for entry in suppliers}, _names_without_import(session, suppliers)
        for file in (each for each in files if each not in found):
            if _imports_from(session, file, paths) or (names and _spells(file, names)):
                found.add(file)
    return [file for file in files if file in found]


def _uses(
    session: Session, symbol: Symbol, files: Sequence[UnjudgedFile], under_aliases: bool
) -> dict[UnjudgedFile, list[int]]:
    entries, first = session.program.manifest.entries, symbol.declarations[0]
    homes = [entries[each.node.source.document_id] for each in symbol.declarations]
    if not first.node.row:
        found = {file: _imports_from(session, file, {homes[0].path}) for file in files}
        return {file: [each.lines[0] for each in imports] for file, imports in found.items() if imports}
    suppliers = _suppliers(session, homes)
    paths, member = {entry.path for entry in suppliers}, is_member(first.node)
    owner = first.node.owner.child("name")
    name = owner.text if symbol.kind == "constructor" and owner else symbol.name
    names = {name, *(_aliases(session, name, suppliers) if under_aliases and not member else ())}
    is_default = under_aliases and not member and _is_default(symbol)
    unimported = _names_without_import(session, suppliers)
    uses = {}
    for file in files:
        imports = _imports_from(session, file, paths)
        taken = [each for each in imports if member or each.names is None or each.names & names]
        lines = []
        if taken or (unimported and (_spells(file, unimported) if member else unimported & names)):
            lines = lines_matching(any_word(names), file.read())
        if is_default:
            lines += [
                each.lines[0]
                for each in _imports_from(session, file, {homes[0].path})
                if each.names is None or "default" in each.names
            ]
        if lines:
            uses[file] = sorted(set(lines))
    return uses


def _is_default(symbol: Symbol) -> bool:
    exported = rf"(?:export\s+default|module\.exports\s*=|export\s*=)\s*{any_word([symbol.name])}"
    is_marked = any(has_modifier(each.node, "DefaultKeyword") for each in symbol.declarations)
    return is_marked or symbol.name == "default" or re.search(exported, symbol.source.text.decode()) is not None


def _aliases(session: Session, name: str, suppliers: Iterable[Entry]) -> set[str]:
    contents = (session.program.content(entry) for entry in suppliers)
    texts = (decode_text(content) for content in contents if name.encode() in content)
    return {alias for text in texts for alias in re.findall(rf"{any_word([name])}\s+as\s+([\w$]+)\s*[,}}]", text)}


def _suppliers(session: Session, modules: Iterable[Entry]) -> list[Entry]:
    found = ImportGraph(session).with_importers(entry.document_id for entry in modules)
    return [session.program.manifest.entries[each] for each in found]


def _declares_globals(session: Session, entry: Entry) -> bool:
    content = session.program.content(entry)
    is_script = is_declaration_file(entry.path) and not re.search(rb"(?m)^(?:import|export)\b", content)
    return is_script or (is_code(entry) and _AUGMENTATION.search(content) is not None)


def _names_without_import(session: Session, suppliers: Sequence[Entry]) -> set[str]:
    """What of these modules a file can use by spelling it: globals, and exports that a framework imports for it."""
    graph, names = ImportGraph(session), set[str]()
    automatic = [
        package.folder
        for package in session.layout.packages
        for field in ("dependencies", "devDependencies")
        if isinstance(listed := package.description.get(field), dict) and listed.keys() & _AUTO_IMPORTERS
    ]
    for entry in filter(is_code, suppliers):
        if graph.may_declare_globals(entry.document_id):
            pattern = _DECLARED.pattern if _declares_globals(session, entry) else f"(?m)^{_DECLARED.pattern}"
            names.update(re.findall(pattern, decode_text(session.program.content(entry))))
        elif any(is_within(entry.path, folder) for folder in automatic):
            text = decode_text(session.program.content(entry))
            names.update(word for groups in _EXPORTED.findall(text) for word in _WORD.findall(" ".join(groups)))
            # A default export goes by its file's name: `use-cart.ts` gives `useCart`.
            if "export default" in text:
                names.add(re.sub(r"[-_.](\w)", lambda match: match[1].upper(), stem(entry.name)))
    return names - {"as", "type", "default"}


def _spells(file: UnjudgedFile, names: set[str]) -> bool:
    return file.code.family == "ts" and not names.isdisjoint(_WORD.findall(file.read()))


def _imports_from(session: Session, file: UnjudgedFile, paths: Collection[str]) -> list[_Import]:
    return [each for each in _imports(session, file) if each.leads_to(paths)]


def _imports(session: Session, file: UnjudgedFile) -> list[_Import]:
    known = _known.setdefault(session.layout, {})
    if file.key not in known:
        known[file.key] = _read_imports(Resolver(session), file.entry, file.read())
        if file.code.family == "template":
            # As in Angular, where it sees the members of the component beside it.
            known[file.key].append(_Import(f"{posixpath.splitext(file.entry.path)[0]}.ts", None, None, range(1, 2)))
    return known[file.key]


def _read_imports(resolver: Resolver, entry: Entry, text: str) -> list[_Import]:
    matches = [*SPECIFIER.finditer(text), *_LOADED.finditer(text)]
    targets = resolver.resolve([(entry, "import", match[2]) for match in matches])
    imports = []
    for match, target in zip(matches, targets, strict=True):
        lines, clause = _statement(text, match)
        names = _names_taken(clause) if match[0].startswith("from") else None
        if target and target.entry:
            imports.append(_Import(target.entry.path, None, names, lines))
            # Its types may come from a declaration file beside it.
            imports.append(_Import(f"{stem(target.entry.path)}.d.ts", None, names, lines))
        elif not target and (pattern := _pattern_for(entry, match[2])):
            imports.append(_Import(None, pattern, names, lines))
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
    return None if set(_WORD.findall(default)) - {"type"} else frozenset(_WORD.findall(named))


def _pattern_for(entry: Entry, specifier: str) -> str | None:
    """The paths that a specifier may mean, if it is computed or begins with an alias that no tsconfig states."""
    fixed, *computed = re.split(r"\$\{|[*{\[]", split_query(specifier)[0], maxsplit=1)
    if is_dotted(fixed):
        return f"{re.escape(reached(entry.folder, fixed))}.*" if computed else None
    if not (alias := _ALIAS.fullmatch(fixed)):
        return None
    endings = f"{re.escape(alias[1])}.*" if computed else "|".join(map(re.escape, files_meant(alias[1])))
    return f"(?:.*/)?(?:{endings})"


def _ignored_imports(resolver: Resolver, entry: Entry, ignored: Collection[str]) -> list[IgnoredImport]:
    """Also of a module that passes an ignored one on with `export *`."""
    program, found = resolver.session.program, []
    for path, lines, clause in _paths_imported(resolver, entry, ignored):
        module = program.manifest.by_path.get(path)
        if module and is_managed(module) and b"export *" in program.content(module):
            passed = (each for each, _, how in _paths_imported(resolver, module, ignored) if how.strip() == "*")
            path = next((each for each in passed if each in ignored), path)
        if path in ignored:
            found.append(IgnoredImport(path, lines, frozenset(_WORD.findall(clause)) - {"as", "type", "const"}))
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
