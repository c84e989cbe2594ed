"""The random edits of the Python soaks. None of them is meant to change what the program does."""

import itertools
import posixpath
import random
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from pando.backend.languages.python.syntax.signatures import signature_of
from pando.backend.model.facts import Symbol
from pando.backend.model.manifest import Entry
from pando.backend.model.refusal import Json
from pando.backend.workspace.index.symbols import symbol_declared_by
from pando.backend.workspace.view import View

NAMES = ("functions", "classes", "variables")
KINDS = (*NAMES, "methods", "attributes", "parameters", "signatures", "deletions", "symbol-moves", "file-moves")
_DECLARED = {
    "functions": ("function",),
    "classes": ("class",),
    "variables": ("variable",),
    "methods": ("method", "accessor"),
    "attributes": ("property", "enum-member"),
    "parameters": ("parameter",),
    "signatures": ("function", "method"),
    "deletions": ("function", "class", "variable", "method", "accessor", "property"),
    "symbol-moves": ("function", "class", "variable"),
}


@dataclass(frozen=True)
class Edit:
    """The tests that spell its `words` are the likeliest to notice it."""

    kind: str
    title: str
    tool: str
    request: Json
    words: tuple[str, ...] = ()


class RandomEdits:
    """The kinds take turns, with the renames of `NAMES` twice as often. Each draws from all `edited` code."""

    def __init__(self, view: View, edited: str, kinds: Sequence[str], seed: int) -> None:
        self._random, self._numbers = random.Random(seed), itertools.count(1)
        self._turns = [*kinds, *(each for each in kinds if each in NAMES)]
        self._next_turn = itertools.cycle(self._turns)
        sources = view.sources([entry for entry in view.manifest.managed if entry.language == "python"])
        self._spelled = Counter(each.text for source in sources for each in source.root.descendants("identifier"))
        own = [source for source in sources if re.match(edited, source.path)]
        self._documents = [source.document_id for source in own]
        declared = [each for source in own for each in view.language(source).declarations(source)]
        self._pools = {kind: [e.node.id for e in declared if e.kind in kinds] for kind, kinds in _DECLARED.items()}
        self._files = list(self._documents)
        for pool in self._pools.values():
            self._random.shuffle(pool)
        self._random.shuffle(self._files)

    def next(self, view: View) -> Edit | None:
        """None once all are used up."""
        for kind in itertools.islice(self._next_turn, len(self._turns)):
            while kind == "file-moves" and self._files:
                if edit := self._file_move(view, view.entry(self._files.pop())):
                    return edit
            while self._pools.get(kind):
                node = view.find_node(self._pools[kind].pop())
                symbol = symbol_declared_by(view, node) if node else None
                if symbol and (edit := self._edit(view, kind, symbol)):
                    return replace(edit, words=(symbol.name, _stem(symbol.source.path)))
        return None

    def _edit(self, view: View, kind: str, symbol: Symbol) -> Edit | None:
        node, key = symbol.declarations[0].node, str(symbol.id)
        what = f"{symbol.name} ({symbol.source.path}:{node.line})"
        if kind == "signatures":
            return (
                Edit(
                    kind,
                    f"reorder the parameters of {what}",
                    "change-callable-parameters-and-invocations",
                    self._signature(symbol),
                )
                if node.kind == "function_definition"
                else None
            )
        if kind == "deletions":
            # Deleting what is in use changes the program on purpose.
            is_unused = self._spelled[symbol.name] == 1
            return Edit(kind, f"delete {what}", "delete-symbol-and-refs", {"symbolIds": [key]}) if is_unused else None
        if kind == "symbol-moves":
            statement = node.owner if node.kind == "assignment" else node
            neighbours = [each for each in map(view.entry, self._documents) if each.path != symbol.source.path]
            neighbours = [each for each in neighbours if each.folder == posixpath.dirname(symbol.source.path)]
            if statement.owner.row or not neighbours:
                return None
            target = self._random.choice(neighbours)
            request = {"symbolId": key, "targetDocumentId": str(target.document_id)}
            return Edit(kind, f"move {what} to {target.name}", "move-symbol", request)
        return Edit(
            kind,
            f"rename {symbol.kind} {what}",
            "rename-symbol-and-refs",
            {"symbolId": key, "newName": self._name_like(symbol.name)},
        )

    def _name_like(self, name: str) -> str:
        """Nothing of the old name is left in it for a test to find."""
        word = f"soak{next(self._numbers)}"
        word = word.upper() if name.isupper() else word.title() if name.lstrip("_")[:1].isupper() else word
        return f"_{word}" if name.startswith("_") else word

    def _signature(self, symbol: Symbol) -> Json:
        """The first two trade places, or else a new one comes first."""
        function = symbol.declarations[0].node
        signature = signature_of(function)
        final: list[Json] = [{"parameterNodeId": str(each.id)} for each in signature.nodes]
        required = [each.node for each in signature.positional if not each.node.child("value")]
        if len(required) > 1 and required[:2] == list(signature.nodes[:2]):
            final[:2] = final[1::-1]
        else:
            final.insert(0, {"newParameter": self._name_like("a"), "invocationArgument": "None"})
        return {"callableSymbolId": str(symbol.id), "signatureAnchorNodeId": str(function.id), "finalParameters": final}

    def _file_move(self, view: View, entry: Entry) -> Edit | None:
        """It gets another name, in its own folder or the one above."""
        if entry.name == "__init__.py":
            return None
        above = posixpath.dirname(entry.folder)
        folder = (
            self._random.choice([entry.folder, above])
            if f"{above}/__init__.py" in view.manifest.by_path
            else entry.folder
        )
        parent, name = view.manifest.by_path[folder], f"{self._name_like('a')}.py"
        request = {"documentId": str(entry.document_id), "parentDirectoryId": str(parent.document_id), "name": name}
        return Edit("file-moves", f"move {entry.path} to {folder}/{name}", "move-entry", request, (_stem(entry.path),))


def _stem(path: str) -> str:
    return posixpath.basename(path).removesuffix(".py")
