"""Which notebooks, scripts, templates and ignored files can see a Python module.

A file sees what it imports and all that those modules import in turn. A template imports nothing, so it may use any
member or function whose name it spells within its tags.
"""

import posixpath
import re
from collections.abc import Collection, Iterator, Sequence

from pando.backend.languages.capabilities.unjudged import (
    IgnoredImport,
    UnjudgedCode,
    UnjudgedFile,
    any_word,
    lines_matching,
    only_adds_declarations,
)
from pando.backend.languages.interface import Program
from pando.backend.languages.packages.settings_files import text_at
from pando.backend.languages.python.edit.modules import IMPORTS
from pando.backend.languages.python.frameworks.templates import template_code
from pando.backend.languages.python.language import Python
from pando.backend.languages.python.project.layout import is_python
from pando.backend.languages.python.project.modules import short_name
from pando.backend.languages.python.semantics.affected import imported_names, looks_the_same
from pando.backend.languages.python.semantics.analysis import Analysis
from pando.backend.languages.python.semantics.meanings import CONSTRUCTORS
from pando.backend.languages.python.syntax.nodes import FUNCTIONS, class_of, defined_name, enclosing
from pando.backend.model.cache import Cache
from pando.backend.model.facts import Declaration, Diagnostic, Symbol
from pando.backend.model.manifest import Entry, folders_of
from pando.backend.model.syntax import Node

_MEMBERS = ("method", "property", "accessor", "enum-member")
_STAR_IMPORT = re.compile(rb"\bfrom\s+([\w.]+)\s+import\s*\*")
_IN_NOTEBOOK = re.compile(r'\\n|(?<!\\)"')
_COMMENT_LINE = re.compile(r"(?m)(?:^|(?<=\s\s))#.*$")
# What ty, mypy and pyright call an import that is not found, and a name that is not defined.
_NOT_FOUND = (
    *("unresolved-import", "missing-module-member", "import-not-found", "import-untyped", "import", "attr-defined"),
    *("reportMissingImports", "reportAttributeAccessIssue"),
)
_UNDEFINED = ("unresolved-reference", "name-defined", "reportUndefinedVariable")


class PythonUnjudgedCode(UnjudgedCode):
    language: Python
    families = ("python", "template")

    def affected(self, before: Program, after: Program, files: Sequence[UnjudgedFile]) -> list[UnjudgedFile]:
        changes = after.manifest.changes_since(before.manifest)
        changes = [pair for pair in changes if any(each and is_python(each) for each in pair)]
        if not changes:
            return []
        found = set[UnjudgedFile]()
        with self.language.analysing(before) as then, self.language.analysing(after) as now:
            visible = [pair for pair in changes if not self._is_hidden(then, now, *pair)]
            for analysis, side in ((then, 0), (now, 1)):
                changed = [entry for pair in visible if (entry := pair[side])]
                found.update(self._seeing(analysis, changed, files))
        if templates := [file for file in files if file.code.family == "template"]:
            gone = self._headers(before, [old for old, _ in visible]) - self._headers(after, [n for _, n in visible])
            pattern = "|".join({pattern for pattern, _ in gone})
            found.update(file for file in templates if gone and re.search(pattern, _code(file)))
        return [file for file in files if file in found]

    def given_up(self, before: Program, after: Program) -> dict[str, str]:
        paths = self.language.analysers.given_up(before) | self.language.analysers.given_up(after)
        return dict.fromkeys(sorted(paths), "ty gave up on it.")

    def uses(
        self, program: Program, symbol: Symbol, files: Sequence[UnjudgedFile], *, under_aliases: bool
    ) -> dict[UnjudgedFile, list[int]]:
        first, entries = symbol.declarations[0], program.manifest.entries
        homes = [entries[each.node.source.document_id] for each in symbol.declarations]
        if not first.node.row:
            word = any_word([short_name(homes[0].path)])
            return {file: lines_matching(word, _code(file)) or [1] for file in self.importers(program, homes, files)}
        if _is_local(first):
            return {}
        with self.language.analysing(program) as analysis:
            seeing = self._seeing(analysis, homes, files)
        names = {first.name}
        if under_aliases and seeing and first.kind not in _MEMBERS:
            imports = (
                text_at(program, entry.path) for entry in program.manifest.managed if entry.name == "__init__.py"
            )
            names |= {alias for text in imports for alias in re.findall(rf"{any_word(names)}\s+as\s+(\w+)", text)}
        found = {file: _lines_using(first, names, file) for file in seeing}
        if pattern := _in_template(first):
            found |= {file: lines_matching(pattern, _code(file)) for file in files if file.code.family == "template"}
        return {file: lines for file, lines in found.items() if lines}

    def importers(
        self, program: Program, modules: Collection[Entry], files: Sequence[UnjudgedFile]
    ) -> list[UnjudgedFile]:
        with self.language.analysing(program) as analysis:
            wanted = {entry.document_id for entry in modules}
            return [file for file in files if not wanted.isdisjoint(self._modules_of(analysis, file))]

    def ignored_imports(self, program: Program, entry: Entry, ignored: Collection[str]) -> list[IgnoredImport]:
        if entry.language != "python":
            return []
        found = []
        for statement in program.source(entry).root.descendants(*IMPORTS):
            with self.language.analysing(program) as analysis:
                path = _ignored_path(analysis, entry, statement.code, ignored)
            if path:
                lines = range(statement.line, statement.line + statement.code.count(b"\n") + 1)
                bound = re.findall(r"\w+|\*", re.split(r"\bimport\b", statement.text, maxsplit=1)[-1])
                found.append(IgnoredImport(path, lines, frozenset(bound) - {"as"}))
        return found

    def follows_from(self, diagnostic: Diagnostic, imports: Sequence[IgnoredImport]) -> bool:
        if diagnostic.code in _UNDEFINED:
            return any("*" in each.names for each in imports)
        return diagnostic.code in _NOT_FOUND and any(diagnostic.line in each.lines for each in imports)

    def _is_hidden(self, before: Analysis, after: Analysis, old: Entry | None, new: Entry | None) -> bool:
        """Whether no importer can tell."""
        if not (old and new and old.path == new.path and old.language and new.language):
            return False
        sources = before.program.source(old), after.program.source(new)
        return looks_the_same(before, old, after, new) or only_adds_declarations(self.language, *sources)

    def _seeing(self, analysis: Analysis, modules: list[Entry], files: Sequence[UnjudgedFile]) -> list[UnjudgedFile]:
        imported = {file: found for file in files if modules and (found := self._modules_of(analysis, file))}
        if not imported:
            return []
        suppliers = {entry.document_id for entry in modules} | self.language.dependants.of(analysis, modules)
        return [file for file, found in imported.items() if not suppliers.isdisjoint(found)]

    def _modules_of(self, analysis: Analysis, file: UnjudgedFile) -> set[int]:
        """The documents that it imports."""
        if file.code.family != "python":
            return set()
        names, changes_path = _imports(self.language.unjudged_imports, file)
        modules = {name: analysis.modules.find(name, file.entry.path) for name in names}
        found: set[int] = {module.entry.document_id for module in modules.values() if module and module.entry}
        if changes_path:
            unknown = {name.rpartition(".")[2] for name, module in modules.items() if module is None}
            found |= {entry.document_id for entry in analysis.entries if short_name(entry.path) in unknown}
        return found

    def _headers(self, program: Program, entries: Sequence[Entry | None]) -> set[tuple[str, bytes]]:
        """How a template would spell each declaration, with its parameters if it has any."""
        sources = program.sources([entry for entry in entries if entry and entry.language])
        return {
            (pattern, b",".join(parameter.code for parameter in each.node.listed("parameters")))
            for source in sources
            for each in self.language.declarations(source)
            if (pattern := _in_template(each))
        }


def _imports(known: Cache[object, tuple[frozenset[str], bool]], file: UnjudgedFile) -> tuple[frozenset[str], bool]:
    """The dotted names that it imports, and whether it may find them anywhere, by changing `sys.path`."""
    if found := known.get(file.key):
        return found
    text = _code(file)
    return known.put(file.key, (imported_names(text.encode(errors="replace")), "sys.path" in text))


def _code(file: UnjudgedFile) -> str:
    """Its text with what is not code blanked out. Every line keeps its number."""
    text = file.read()
    if file.code.family == "template":
        return template_code(text)
    return _IN_NOTEBOOK.sub(";", text) if file.entry.name.endswith(".ipynb") else _COMMENT_LINE.sub("", text)


def _lines_using(declaration: Declaration, names: set[str], file: UnjudgedFile) -> list[int]:
    text, word = _code(file), any_word(names)
    if declaration.kind == "parameter":
        function = enclosing(declaration.node, *FUNCTIONS) or declaration.node
        is_called = re.search(any_word([_callee(function)]), text)
        return lines_matching(rf"[(,]\s*{word}\s*=(?!=)", text) if is_called else []
    if declaration.kind in _MEMBERS:
        return lines_matching(rf"(?:\.|\bdef\s+){word}|{word}\s*[=:]", text)
    # A file may have a `main` of its own, beside that of a module which it imports.
    is_imported = any(name.rpartition(".")[2] in names for name in imported_names(text.encode(errors="replace")))
    return lines_matching(word if is_imported or re.search(r"import\s*\*", text) else rf"\.{word}", text)


def _in_template(declaration: Declaration) -> str | None:
    """A member is read from an object. A function gets there through a decorator, as a filter, a tag or a route."""
    if declaration.kind in _MEMBERS:
        return rf"\.{any_word([declaration.name])}"
    is_decorated = declaration.kind == "function" and declaration.node.code.startswith(b"@")
    return any_word([declaration.name]) if is_decorated else None


def _is_local(declaration: Declaration) -> bool:
    depth = sum(ancestor.kind in FUNCTIONS for ancestor in declaration.node.ancestors())
    return declaration.kind not in _MEMBERS and depth > (1 if declaration.kind == "parameter" else 0)


def _callee(function: Node) -> str:
    """The name by which a function is called: for a constructor, its class's."""
    holder = class_of(function) if defined_name(function) in CONSTRUCTORS else None
    return defined_name(holder or function)


def _ignored_path(analysis: Analysis, entry: Entry, statement: bytes, ignored: Collection[str]) -> str | None:
    """The ignored file that a statement imports, or that the module which it imports passes on with a star."""
    imports = [(entry, name) for name in sorted(imported_names(statement))]
    for importer, name in imports[:]:
        if (module := analysis.modules.find(name, importer.path)) and module.entry:
            starred = _STAR_IMPORT.findall(analysis.program.content(module.entry))
            imports += [(module.entry, each.decode()) for each in starred]
    for importer, name in imports:
        roots = [*analysis.layout.roots_for(importer.path), *folders_of(importer.path)]
        if path := next((each for each in _files_meant(name, importer, roots) if each in ignored), None):
            return path
    return None


def _files_meant(name: str, importer: Entry, roots: Sequence[str]) -> Iterator[str]:
    bare = name.lstrip(".")
    if level := len(name) - len(bare):
        roots = ["", *folders_of(importer.path)][-level:][:1]
    for root in roots:
        place = posixpath.join(root, *bare.split(".")).rstrip("/")
        yield from (f"{place}.py", f"{place}/__init__.py", f"{place}.pyi")
