"""Which documents a change can affect."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection

import numpy as np

from pando.backend.languages.interface import Reach
from pando.backend.languages.python.inference.returns import is_inferred, results_of
from pando.backend.languages.python.project.layout import is_python
from pando.backend.languages.python.project.modules import prefixes_of
from pando.backend.languages.python.semantics.analysis import Analysis
from pando.backend.languages.python.syntax.nodes import class_of, defined_name
from pando.backend.languages.python.syntax.test_names import is_fixture
from pando.backend.languages.shared.graphs import reachable
from pando.backend.model.cache import Cache
from pando.backend.model.ids import DocumentId, VersionId
from pando.backend.model.manifest import Entry
from pando.backend.model.syntax import Node, Source

# Read from the text, so that no file need be parsed for it. It finds too much rather than too little.
_NAME = rb"[\w.\x80-\xff]"
_REST = rb"(\([^)]*\)|(?:\\\r?\n|[^\r\n;])*)"
_FROM = re.compile(rb"\bfrom\b((?:%b|[ \t]|\\\r?\n)+?)\bimport\b\s*%b" % (_NAME, _REST))
_IMPORT = re.compile(rb"(?:^|[;:\r]|\xbf)[ \t\f]*import\b%b" % _REST, re.M)
_IN_STRING = re.compile(rb"""["'](%b+[.:]%b+)["']|import\w*\(\s*["'](%b+)""" % (_NAME, _NAME, _NAME))
_COMMENT = re.compile(rb"#[^\r\n]*")
_WORD = re.compile(_NAME + b"+")


class Dependants:
    """Remembers what each version of a file imports."""

    def __init__(self) -> None:
        self._imports: Cache[VersionId, frozenset[str]] = Cache(50_000)

    def reach(self, before: Analysis, after: Analysis) -> Reach:
        changes = after.program.manifest.changes_since(before.program.manifest)
        own = [(old, new) for old, new in changes if any(each and is_python(each) for each in (old, new))]
        if before.layout.settings != after.layout.settings or _places(before) != _places(after):
            everything = frozenset(entry.document_id for entry in after.entries)
            return Reach(everything, everything)
        pairs = [(old, new) for old, new in own if old and new]
        edited = {new.document_id for _, new in own if new and new.language}
        shown = [new for old, new in pairs if not looks_the_same(before, old, after, new)]
        recheck = edited | self.of(after, shown)
        return Reach(frozenset(recheck), frozenset(recheck | self._retyped(before, after, pairs)))

    def _retyped(self, before: Analysis, after: Analysis, pairs: list[tuple[Entry, Entry]]) -> set[DocumentId]:
        """The documents in which inferred types may differ. That changes what names mean, but no diagnostic."""
        shown = [new for old, new in pairs if not _is_sealed(before, old, after, new, _outside_inferred)]
        if not shown and not any(_may_relink(before, old, after, new) for old, new in pairs):
            return set()
        then, now = before.annotated.links, after.annotated.links
        edited = {new.path for _, new in pairs}
        relinked = [entry for entry in after.entries if then.get(entry.path) != now[entry.path]]
        # An edit moves the parameters after it, which no other file can tell.
        shown += [
            entry
            for entry in relinked
            if entry.path not in edited or entry.path not in then or not then[entry.path].is_like(now[entry.path])
        ]
        return {entry.document_id for entry in relinked} | self.of(after, shown, through_fixtures=True)

    def of(self, analysis: Analysis, entries: list[Entry], *, through_fixtures: bool = False) -> set[DocumentId]:
        """The managed documents that import any of these or, if so asked, use their fixtures, however indirectly."""
        importers = defaultdict[DocumentId, set[DocumentId]](set)
        for entry in analysis.entries if entries else ():
            modules = (analysis.modules.find(name, entry.path) for name in self._imported_by(analysis, entry))
            used = [analysis.modules.twin(entry), *(module.entry for module in modules if module)]
            if through_fixtures:
                used += map(analysis.program.manifest.by_path.get, analysis.annotated.links[entry.path].providers)
            for other in filter(None, used):
                importers[other.document_id].add(entry.document_id)
        return reachable((entry.document_id for entry in entries), importers)

    def _imported_by(self, analysis: Analysis, entry: Entry) -> frozenset[str]:
        known = self._imports.get(entry.version_id)
        if known is None:
            known = self._imports.put(entry.version_id, imported_names(analysis.program.content(entry)))
        return known


def imported_names(text: bytes) -> frozenset[str]:
    """The modules that it may name, with their packages."""
    names = [(path or module).replace(b":", b".") for path, module in _IN_STRING.findall(text)]
    # A comment may hold a bracket, and a string may hold what looks like a comment.
    for variant in (text, _COMMENT.sub(b"", text)):
        names += [word for rest in _IMPORT.findall(variant) for word in _WORD.findall(rest)]
        for written, rest in _FROM.findall(variant):
            module = b"".join(_WORD.findall(written))
            joint = b"" if module.endswith(b".") else b"."
            names += [module, *(module + joint + word for word in _WORD.findall(rest))]
    return frozenset(prefix for name in set(names) for prefix in prefixes_of(name.decode(errors="replace")))


def _places(analysis: Analysis) -> dict[str, tuple[int, str | None]]:
    return {place: (entry.document_id, entry.language) for place, entry in analysis.layout.files.items()}


def _may_relink(before: Analysis, old: Entry, after: Analysis, new: Entry) -> bool:
    then, now = before.annotated, after.annotated
    return then.concerns_pytest(old) or now.concerns_pytest(new) or then.outlines(old) != now.outlines(new)


def looks_the_same(before: Analysis, old: Entry, after: Analysis, new: Entry) -> bool:
    """Whether the files that import this one get the same diagnostics as before."""
    return _is_sealed(before, old, after, new, _outside)


def _is_sealed(before: Analysis, old: Entry, after: Analysis, new: Entry, outside: Callable[[Source], object]) -> bool:
    """Whether only bodies of functions differ, and no other file can tell."""
    if not (old.language and new.language):
        return False
    return before.program.source(old).derived(outside) == after.program.source(new).derived(outside)


def _outside_inferred(source: Source) -> object:
    """In the annotated copy, a body may say what its function returns. A missing child voids all such types."""
    typing = {function for function in source.derived(results_of) if is_inferred(function) or is_fixture(function)}
    return _outside(source, typing), bool(source.missing)


def _outside(source: Source, unsealed: Collection[Node] = ()) -> tuple[list[bytes], bytes]:
    """The text and the node IDs that are in no sealed body."""
    pieces, reached, kept = [], 0, np.ones(len(source.table), np.bool_)
    open_until = 0
    for function in source.root.descendants("function_definition"):
        body = function.child("statements")
        if not body or body.start < max(reached, open_until):
            continue
        if function in unsealed:
            open_until = body.end
        elif _seals(function, body):
            pieces += [source.text[reached : body.start], b"yields" if body.descendants("yield") else b""]
            reached, kept[body.row : body.row + body.size] = body.end, False
    return [*pieces, source.text[reached:]], source.table.ids[kept].tobytes()


def _seals(function: Node, body: Node) -> bool:
    """Not if it can declare a global or an attribute, or says what `with` gives."""
    if defined_name(function) in ("__enter__", "__aenter__"):
        return False
    if body.descendants("global_statement", "class_definition", "ERROR"):
        return False
    binders = body.descendants("assignment", "augmented_assignment", "for_statement", "as_pattern")
    targets = filter(None, (each.child("left") or each.child("alias") for each in binders))
    return not (class_of(function) and any(each.descendants("attribute") for each in targets))
