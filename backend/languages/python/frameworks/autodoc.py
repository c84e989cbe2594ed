"""The names in documentation that Sphinx or mkdocstrings imports, so that a wrong one breaks the build.

    .. currentmodule:: shop
    .. autoclass:: Cart
       :members: add, total

Here `Cart`, `add` and `total` are each an `Import`, with the dotted paths `shop.Cart`, `shop.Cart.add` and so on.
"""

import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass

from pando.backend.languages.python.project.modules import Module
from pando.backend.languages.python.semantics.analysis import Analysis
from pando.backend.languages.python.semantics.targets import ClassValue, Target
from pando.backend.languages.python.syntax.scopes import Variable
from pando.backend.model.ids import DocumentId
from pando.backend.model.limits import MAX_SOURCE_BYTES
from pando.backend.model.manifest import Entry
from pando.backend.model.refusal import Place

_LINE = re.compile(
    rb"^[ \t]*(?:(?:\.\. +(?:py:)?|`{3,}\{)(?P<directive>auto[a-z]+|(?:current)?module)(?:::|\})|:::)"
    rb"[ \t]+(?P<name>[\w.]+)"
    rb"|^[ \t]+:(?:exclude-)?members:(?P<members>.*)",
    re.M,
)
_OF_MODULES = (b"automodule", b"module", b"currentmodule")


@dataclass(frozen=True, slots=True)
class Import:
    """`written` is at `start`, and is the end of the dotted `path`. `targets` has what each part of that stands for."""

    entry: Entry
    start: int
    line: int
    written: str
    path: str
    targets: list[list[Target]]

    def place(self, message: str) -> Place:
        return Place(self.entry.path, self.line, message)


def imports_in_docs(analysis: Analysis, word: str) -> Iterator[Import]:
    """Those of the files that spell this word."""
    for entry in analysis.program.manifest:
        if entry.kind == "file" and entry.name.endswith((".rst", ".md")) and entry.size <= MAX_SOURCE_BYTES:
            content = analysis.program.content(entry)
            if word.encode(errors="replace") in content:
                yield from _imports(analysis, entry, content)


def _imports(analysis: Analysis, entry: Entry, content: bytes) -> Iterator[Import]:
    module = holder = last = ""
    for found in _LINE.finditer(content):
        line = content.count(b"\n", 0, found.start()) + 1
        for word in re.finditer(rb"[\w.]+", found["name"] or found["members"]):
            written, start = word[0].decode(), found.start("name" if found["name"] else "members") + word.start()
            is_module = found["directive"] in _OF_MODULES
            prefixes = [last] if found["name"] is None else [""] if is_module else ["", module, holder]
            paths = [f"{prefix}.{written}".lstrip(".") for prefix in prefixes]
            path = next((each for each in paths if _resolve(analysis, entry, each)[-1]), paths[0])
            yield Import(entry, start, line, written, path, _resolve(analysis, entry, path))
            if found["name"]:
                last, module = path, path if is_module else module
                holder = path if found["directive"] in (b"autoclass", b"autoexception") else holder


def _resolve(analysis: Analysis, entry: Entry, path: str) -> list[list[Target]]:
    first, *rest = path.split(".")
    module = analysis.modules.find(first, entry.path)
    found: list[list[Target]] = [[module] if module else []]
    for name in rest:
        found.append([])
        for value in analysis.values.held_by(found[-2]):
            if isinstance(value, ClassValue):
                found[-1] += analysis.values.members(value.node, name)[:1]
            elif isinstance(value, Module):
                source = analysis.names.source_of(value)
                submodule = analysis.modules.submodule(value, name, entry.path)
                found[-1] += analysis.names.member(value, name, source) if source else filter(None, [submodule])
    return found


def respelled_docs(analysis: Analysis, word: str, respell: Callable[[Import], str | None]) -> dict[DocumentId, bytes]:
    """The new content of each file in which `respell` gives an import another text."""
    contents: dict[DocumentId, bytes] = {}
    for each in reversed(list(imports_in_docs(analysis, word))):
        if (new := respell(each)) and new != each.written:
            text = contents.get(each.entry.document_id) or analysis.program.content(each.entry)
            contents[each.entry.document_id] = (
                text[: each.start] + new.encode() + text[each.start + len(each.written) :]
            )
    return contents


def renamed_in_docs(analysis: Analysis, variables: Collection[Variable], old: str, new: str) -> dict[DocumentId, bytes]:
    def respell(found: Import) -> str:
        parts = found.written.split(".")
        pairs = zip(parts, found.targets[-len(parts) :], strict=True)
        return ".".join(
            new if part == old and any(each in variables for each in meant) else part for part, meant in pairs
        )

    return respelled_docs(analysis, old, respell) if any(each.is_global or each.is_member for each in variables) else {}
