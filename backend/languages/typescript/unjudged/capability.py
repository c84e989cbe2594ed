"""Which components, scripts and ignored files can see a module, or use one of its symbols.

A file sees what it imports and all that those modules import in turn.
"""

import re
from collections.abc import Collection, Iterable, Sequence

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
from pando.backend.languages.typescript.compiler.paths import COMPONENTS, is_managed, visible_changes
from pando.backend.languages.typescript.compiler.sessions import Session
from pando.backend.languages.typescript.language import TypeScript
from pando.backend.languages.typescript.modules.resolve import Resolver
from pando.backend.languages.typescript.semantics.affected import MOST_COMPARED, looks_the_same
from pando.backend.languages.typescript.semantics.imports import ImportGraph
from pando.backend.languages.typescript.syntax.declarations import has_modifier, is_at_top, is_member
from pando.backend.languages.typescript.unjudged.implicit_names import (
    declares_globals,
    names_without_import,
    spells_any,
)
from pando.backend.languages.typescript.unjudged.imports import imports_from, imports_of, imports_of_ignored
from pando.backend.model.content import decode_text
from pando.backend.model.facts import Diagnostic, Symbol
from pando.backend.model.ids import DocumentId
from pando.backend.model.manifest import Entry

# The compiler's codes for a module or export that is not found, and for what then has the type `any` without saying so.
_NOT_FOUND = ("2305", "2307", "2724", "2732", "2792", "2882", "7016")
_IMPLICIT_ANY = ("7006", "7019", "7031", "2347")


class TypeScriptUnjudgedCode(UnjudgedCode):
    language: TypeScript
    families = ("ts", "template")

    def unread(self, program: Program) -> dict[DocumentId, str]:
        if program.manifest.languages.isdisjoint(COMPONENTS):
            return {}
        return self.language.within(program, lambda session: session.unread)

    def affected(self, before: Program, after: Program, files: Sequence[UnjudgedFile]) -> list[UnjudgedFile]:
        changes = [pair for pair in visible_changes(before, after) if any(e and e.kind == "file" for e in pair)]
        if not changes:
            return []

        def work(then: Session, now: Session) -> list[UnjudgedFile]:
            if _options(then) - _options(now):
                return [file for file in files if file.code.family == "ts" and imports_of(now, file)]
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
        return self.language.within(program, lambda session: [f for f in files if imports_from(session, f, paths)])

    def ignored_imports(self, program: Program, entry: Entry, ignored: Collection[str]) -> list[IgnoredImport]:
        code = code_by_suffix(entry.name)
        if not (is_managed(entry) or (code and code.family == "ts")):
            return []

        return self.language.within(program, lambda session: imports_of_ignored(Resolver(session), entry, ignored))

    def follows_from(self, diagnostic: Diagnostic, imports: Sequence[IgnoredImport]) -> bool:
        code = str(diagnostic.code).removeprefix("TS")
        return code in _IMPLICIT_ANY or (code in _NOT_FOUND and any(diagnostic.line in each.lines for each in imports))

    def _is_hidden(self, before: Session, after: Session, old: Entry | None, new: Entry | None) -> bool:
        """Whether no importer can tell."""
        if not (old and new and old.path == new.path and before.follows(old) and after.follows(new)):
            return False
        sources = before.program.source(old), after.program.source(new)
        adds = not declares_globals(after, new) and only_adds_declarations(self.language, *sources)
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
        if any(declares_globals(session, entry) for entry in changed):
            return [file for file in files if file.code.family == "ts"]
        suppliers = _suppliers(session, changed)
        paths, names = {entry.path for entry in suppliers}, names_without_import(session, suppliers)
        for file in (each for each in files if each not in found):
            if imports_from(session, file, paths) or (names and spells_any(file, names)):
                found.add(file)
    return [file for file in files if file in found]


def _uses(
    session: Session, symbol: Symbol, files: Sequence[UnjudgedFile], under_aliases: bool
) -> dict[UnjudgedFile, list[int]]:
    entries, first = session.program.manifest.entries, symbol.declarations[0]
    homes = [entries[each.node.source.document_id] for each in symbol.declarations]
    if not first.node.row:
        found = {file: imports_from(session, file, {homes[0].path}) for file in files}
        return {file: [each.lines[0] for each in imports] for file, imports in found.items() if imports}
    suppliers = _suppliers(session, homes)
    paths, member = {entry.path for entry in suppliers}, is_member(first.node)
    owner = first.node.owner.child("name")
    name = owner.text if symbol.kind == "constructor" and owner else symbol.name
    names = {name, *(_aliases(session, name, suppliers) if under_aliases and not member else ())}
    is_default = under_aliases and not member and _is_default(symbol)
    unimported = names_without_import(session, suppliers)
    uses = {}
    for file in files:
        imports = imports_from(session, file, paths)
        taken = [each for each in imports if member or each.names is None or each.names & names]
        lines = []
        if taken or (unimported and (spells_any(file, unimported) if member else unimported & names)):
            lines = lines_matching(any_word(names), file.read())
        if is_default:
            lines += [
                each.lines[0]
                for each in imports_from(session, file, {homes[0].path})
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
