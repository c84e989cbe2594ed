"""Finding a file, a symbol, a script or a route by the name that someone types."""

import posixpath
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import IntEnum

from pando.backend.browse.constructs import Construct, derived_id, held_in_manifest, routes_in
from pando.backend.browse.file_outline import outline_of
from pando.backend.browse.packages import Packages
from pando.backend.model.facts import Declaration, Symbol
from pando.backend.model.ids import parse_id
from pando.backend.model.manifest import Entry
from pando.backend.model.refusal import Place, Refusal
from pando.backend.model.replies.code import SymbolSummary
from pando.backend.model.replies.graph import Identified
from pando.backend.model.snapshots import agent_named
from pando.backend.model.syntax import Node
from pando.backend.model.text import clip, printable
from pando.backend.workspace.index.symbols import documents_declaring, require_symbol, symbol_declared_by
from pando.backend.workspace.view import View

Check = Callable[[], None]


class Rank(IntEnum):
    """A name means the declarations of the first rank that has any."""

    TOP_LEVEL = 0
    IMPORTED = 1
    MEMBER = 2
    LOCAL = 3


@dataclass(frozen=True, slots=True)
class Name:
    """`[HOME#]first.second`, where HOME is a file or a module. A word may begin with `#`, as a private member does."""

    home: str
    words: tuple[str, ...]

    @staticmethod
    def read(view: View, text: str) -> "Name":
        marks = [at for at, character in enumerate(text) if character == "#" and at and text[at - 1] not in ".#"]
        at = next((at for at in marks if file_at(view, text[:at])), marks[0] if marks else -1)
        return Name(text[: max(at, 0)], tuple(text[at + 1 :].split(".")))


def file_at(view: View, path: str) -> Entry | None:
    path = posixpath.normpath(path)
    by_path = view.manifest.by_path
    return by_path.get(path) or next((e for e in view.manifest if "\\x" in path and printable(e.path) == path), None)


def declarations_named(view: View, name: Name, check: Check) -> list[list[Node]]:
    """By rank: the declarations of the last word that lie within ones of the words before it."""
    home = file_at(view, name.home) if name.home else None
    ranked: list[list[Node]] = [[] for _ in Rank]
    for entry in documents_declaring(view, name.words[-1], lambda entry: not name.home or entry == home):
        check()
        declared, source = view.workspace.trees.declared(entry), view.source(entry)
        for at in declared.positions.get(name.words[-1], ()):
            declaration = view.language(source).declaration_at(Node(source, declared.rows.item(at)))
            if declaration and (rank := _rank(view, declaration, name.words[:-1])) is not None:
                ranked[rank].append(declaration.node)
    return ranked


def _rank(view: View, declaration: Declaration, qualifiers: tuple[str, ...]) -> Rank | None:
    node = declaration.node
    language = view.language(node.source)
    around = [found.name for each in node.ancestors() if each.row and (found := language.declaration_at(each))]
    if tuple(around[: len(qualifiers)][::-1]) != qualifiers:
        return None
    if declaration.kind == "alias":
        return Rank.IMPORTED
    if declaration not in outline_of(view, node.source).around(node)[-1:]:
        return Rank.LOCAL
    return Rank.MEMBER if len(around) > len(qualifiers) else Rank.TOP_LEVEL


def one_symbol(view: View, text: str, check: Check) -> Symbol:
    if text.isascii() and text.isdigit():
        return require_symbol(view, parse_id(text), "ID")
    found = {}
    for node in next(filter(None, declarations_named(view, Name.read(view, text), check)), []):
        check()
        if symbol := symbol_declared_by(view, node):
            found[symbol.id] = symbol
    symbols = list(found.values())
    places = [Place(each.source.path, each.declarations[0].line, f"{each.kind} {each.id}") for each in symbols]
    _require_one(view, "symbol", text, places, "Name one as NAME, Class.member or FILE#NAME, or by its ID.")
    return symbols[0]


def identify(view: View, kind: str, text: str, check: Check) -> Identified:
    """The ID of a `file`, `symbol`, `script`, `endpoint` or `agent`, with its name and place."""
    if kind == "agent":
        name = agent_named(text).name
        number, path = derived_id(kind, name), ""
    elif kind == "symbol":
        symbol = one_symbol(view, text, check)
        number, name, path = int(symbol.id), symbol.name, symbol.source.path
    elif kind == "file":
        entry = _one_file(view, text)
        number, name, path = entry.document_id, entry.name, entry.path
    else:
        entry, construct = _one_script(view, text) if kind == "script" else _one_route(view, text, check)
        number, name, path = construct.id, construct.name, entry.path
    return Identified(str(view.snapshot_id), str(number), kind, clip(printable(name), 256), printable(path))


def summary_of(symbol: Symbol) -> SymbolSummary:
    name, path = clip(printable(symbol.name), 512), printable(symbol.source.path)
    node_ids = [str(declaration.node.id) for declaration in symbol.declarations]
    return SymbolSummary(str(symbol.id), name, symbol.kind, path, symbol.declarations[0].line, node_ids)


def _one_file(view: View, path: str) -> Entry:
    if entry := file_at(view, path):
        return entry
    hint = "A new file gets its ID when it is kept."
    raise Refusal("not-found", f"Snapshot {view.snapshot_id} has no file {clip(path, 200)!r}.", hint)


def _one_script(view: View, text: str) -> tuple[Entry, Construct]:
    """`[PACKAGE#]NAME`, the package by its name or folder. Of several, a bare name means the root package's."""
    packages = Packages.of(view)
    found = [
        (entry, script)
        for entry, package in packages.by_manifest.items()
        for script in held_in_manifest(packages, package).constructs
        if script.kind == "package-script"
        and text in (script.name, f"{package.name}#{script.name}", f"{package.path}#{script.name}")
    ]
    found = [(entry, script) for entry, script in found if not entry.folder] or found
    places = [Place(entry.path, 1, f"script {script.id}") for entry, script in found]
    _require_one(view, "script", text, places, "Name a script of a package.json as NAME or PACKAGE#NAME.")
    return found[0]


def _one_route(view: View, text: str, check: Check) -> tuple[Entry, Construct]:
    """`[FILE#][METHOD ]PATH`."""
    home, _, wanted = text.rpartition("#")
    method, _, path = wanted.strip().partition(" ") if not wanted.startswith("/") else ("", "", wanted)
    found, only = [], file_at(view, home)
    for entry, each in routes_in(view, lambda entry: not home or entry == only, check):
        methods, _, own = each.name.partition(" ")
        is_method = not path or not method or methods == "ALL" or method.upper() in re.split("[|,]", methods)
        if is_method and own.rstrip("/") == (path or method).strip().rstrip("/"):
            found.append((entry, each))
    places = [each.node.place(f"{each.name} is {each.id}") for _, each in found if each.node]
    _require_one(view, "endpoint", text, places, 'Name an HTTP route as /path, "GET /path" or "FILE#GET /path".')
    return found[0]


def _require_one(view: View, noun: str, text: str, places: Sequence[Place], hint: str) -> None:
    if not places:
        raise Refusal("not-found", f"Snapshot {view.snapshot_id} has no {noun} {clip(text, 200)!r}.", hint)
    if len(places) > 1:
        raise Refusal("ambiguous", f"{clip(text, 200)!r} names {len(places)} {noun}s.", hint, places=places)
