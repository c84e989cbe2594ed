"""The questions that take types to answer, put to ty."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import compress
from pathlib import Path

from pando.backend.languages.interface import Program
from pando.backend.languages.lsp.client import Client, Location, Problem
from pando.backend.languages.python.inference.annotated import AnnotatedProgram
from pando.backend.languages.python.project.layout import Layout
from pando.backend.languages.python.project.server import Server
from pando.backend.languages.python.semantics.targets import External, Target
from pando.backend.languages.python.semantics.ty_reader import TyReader
from pando.backend.languages.python.syntax.mentions import Mention
from pando.backend.languages.python.syntax.nodes import last_name, spelling, unwrapped
from pando.backend.languages.python.syntax.padding import ExtendedText, padded_text
from pando.backend.languages.python.syntax.scopes import Variable, scopes_of
from pando.backend.languages.shared.memo import memoized
from pando.backend.languages.shared.padding import PLACEHOLDER_NAME
from pando.backend.model.ids import DocumentId
from pando.backend.model.manifest import Entry
from pando.backend.model.refusal import Refusal
from pando.backend.model.syntax import Node, Source

_BRACKETED = re.compile(r"\[[^][]*\]")
_VAGUE = re.compile(r"\b(?:Unknown|Any|Never|object|Divergent|ModuleType)\b|@Todo|<Protocol| omitted ")
_NEVER = "Never"
# The question that meets a panic says so. Those that waited for it are cancelled.
_PANIC = re.compile("panicked|content modified|server cancelled")
_GAVE_UP = Problem(0, 0, "panic", "warning", "ty gave up on this file, so it is not checked")


@dataclass(frozen=True, slots=True)
class Type:
    """The project's classes that a value may be, or be an instance of. If `vague`, it may be anything else too.

    With `is_module` it is some module, and no more is known.
    """

    classes: tuple[Node, ...]
    vague: bool
    is_module: bool = False


class TyQueries:
    """Diagnostics are of the code as it is written. What names mean is read from its annotated copy.

    Where ty panics on that copy, the file is read as it is written. Where it panics there too, nothing is known.
    Either way the file's path is added to `given_up`.
    """

    def __init__(
        self,
        server: Server,
        annotated_server: Server,
        program: Program,
        layout: Layout,
        annotated: AnnotatedProgram,
        given_up: set[str],
    ) -> None:
        self._given_up = given_up
        self._as_written = TyReader(server, program, layout, None)
        self._readers = (TyReader(annotated_server, program, layout, annotated), self._as_written)
        # The documents whose annotated copy ty cannot handle.
        self._read_as_written: set[DocumentId] = set()
        self._server = server
        self._program = program
        self._layout = layout
        self._definitions: dict[tuple[int, int], list[Target]] = {}

    def definitions(self, mention: Mention) -> list[Target]:
        """Imports are followed to their end."""
        self.prefetch([mention])
        return self._definitions.setdefault((mention.token.id, mention.start), [])

    def prefetch(self, mentions: Iterable[Mention]) -> None:
        """Ask about many at once."""
        by_source = defaultdict(list)
        for mention in mentions:
            if (mention.token.id, mention.start) not in self._definitions:
                by_source[mention.source].append(mention)
        for source, asked in by_source.items():
            for reader in self._readers_of(source):
                with self._unless_it_panics(source):
                    asked = self._define(reader, source, asked)
                if not asked:
                    break

    def _define(self, reader: TyReader, source: Source, asked: list[Mention]) -> list[Mention]:
        """Returns those that another reader may know."""
        offsets = [reader.text_of(source).shown_offset(mention.start) for mention in asked]
        answers = dict(zip(asked, reader.located("definition", source, offsets), strict=True))
        for mention, found in answers.items():
            targets = filter(None, (_target(each, mention) for each in found))
            self._definitions[mention.token.id, mention.start] = list(dict.fromkeys(targets))
        return [each for each, found in answers.items() if not found and self._is_unreachable(reader, each)]

    def _readers_of(self, source: Source) -> Sequence[TyReader]:
        return [self._as_written] if source.document_id in self._read_as_written else self._readers

    @contextmanager
    def _unless_it_panics(self, source: Source) -> Iterator[None]:
        try:
            yield
        except Refusal as refusal:
            if not _PANIC.search(refusal.message):
                raise
            self._given_up.add(source.path)
            self._read_as_written.add(source.document_id)

    def type_of(self, expression: Node) -> Type:
        """ty tells only that of a receiver, or of an expression which ends in a name or begins with a brace."""
        node = (None if expression.kind == "dictionary" else last_name(expression)) or unwrapped(expression)
        return self._type_at(node)

    @memoized
    def _type_at(self, node: Node) -> Type:
        for reader in self._readers_of(node.source):
            with self._unless_it_panics(node.source):
                offset = reader.offset_of(node)
                if offset is not None and (said := reader.type_at(node.source, offset)) != _NEVER:
                    return _type(said, reader.located("typeDefinition", node.source, [offset])[0])
        return Type((), True)

    def _is_unreachable(self, reader: TyReader, mention: Mention) -> bool:
        """An inferred type can make a condition certain, and ty knows nothing of a branch that is never taken."""
        call = mention.token.owner.owner
        subject = mention.receiver or (call.children[0] if mention.role == "keyword" else None)
        first = next(iter(subject.descendants("identifier")), None) if subject else None
        offset = reader.offset_of(first) if first else None
        return offset is not None and reader.type_at(mention.source, offset) == _NEVER

    @memoized
    def has_member(self, owner: External, name: str) -> bool:
        """Whether a library's module, or an instance of its class, has this attribute."""
        return owner.is_importable and self._probe(owner.name.split("."), name)

    def hover(self, node: Node) -> str:
        """What ty says of a name in the code as it is written."""
        with self._unless_it_panics(node.source):
            return self._as_written.hover(node.source, self._as_written.text_of(node.source).shown_offset(node.start))
        return ""

    def problems(self, entries: Sequence[Entry]) -> list[list[Problem]]:
        try:
            found = self._problems(entries)
        except Refusal as refusal:
            if not _PANIC.search(refusal.message):
                raise
            found = [self.problems([each])[0] for each in entries] if len(entries) > 1 else [[_GAVE_UP]]
        failed = [any(each.code == _GAVE_UP.code for each in some) for some in found]
        self._given_up.update(entry.path for entry in compress(entries, failed))
        return [[_GAVE_UP] if has_failed else some for some, has_failed in zip(found, failed, strict=True)]

    def _problems(self, entries: Sequence[Entry]) -> list[list[Problem]]:
        program = self._program
        padded = {entry: padded_text(program.source(entry)) for entry in program.incomplete if entry in entries}

        def question(client: Client, root: Path) -> list[list[Problem]]:
            paths = [root / self._layout.place_of(entry.path) for entry in entries]
            for entry, path in zip(entries, paths, strict=True):
                client.open(path, "python", padded[entry].text if entry in padded else program.content(entry))
            return client.problems(paths)

        found = self._server.ask(program, self._layout, question) if entries else []
        return [_stored(padded[e], some) if e in padded else some for e, some in zip(entries, found, strict=True)]

    def library_locations(self, token: Node) -> list[Location]:
        """Where a name is defined, outside the project."""
        reader, source = self._as_written, token.source
        with self._unless_it_panics(source):
            found = reader.located("definition", source, [reader.text_of(source).shown_offset(token.start)])[0]
            return [each for each in found if isinstance(each, Location)]
        return []

    def _probe(self, parts: list[str], name: str) -> bool:
        """Any of the dots may be the one between the module and what is in it."""
        text, offsets = b"", []
        for cut in range(1, len(parts) + 1):
            inside = ".".join([f"m{cut}", *parts[cut:]])
            use = f"def f{cut}(x: {inside}): x." if parts[cut:] else f"{inside}."
            text += f"import {'.'.join(parts[:cut])} as m{cut}\n{use}".encode()
            offsets.append(len(text))
            text += f"{name}\n".encode()

        def question(client: Client, root: Path) -> bool:
            path = root / "-probe.py"
            client.open(path, "python", text)
            found = [each for some in client.locations("definition", path, offsets) for each in some]
            return any(not Path(each.path).is_relative_to(root) for each in found)

        return self._server.ask(self._program, self._layout, question)


def _type(said: str, definitions: list[Node | Location]) -> Type:
    count = 1
    while count:
        said, count = _BRACKETED.subn("", said)
    owners = [each.owner for each in definitions if isinstance(each, Node) and each.field == "name"]
    classes = tuple(each for each in owners if each.kind == "class_definition")
    # What is only ever seen to be `None` gets its value somewhere else.
    return Type(classes, not definitions or said == "None" or bool(_VAGUE.search(said)), said == "ModuleType")


def _stored(padded: ExtendedText, problems: list[Problem]) -> list[Problem]:
    """At the stored offsets, and without those of the placeholders themselves."""
    stored = padded.stored_offset
    real = (each for each in problems if PLACEHOLDER_NAME not in each.message)
    return [replace(each, start=stored(each.start), end=stored(each.end)) for each in real]


def _target(found: Node | Location, mention: Mention) -> Target | None:
    """For a name that is called, ty also gives the `__init__` or `__call__` that will run. Those are left out."""
    if isinstance(found, Location):
        line = _lines(found.path)[found.line : found.line + 1]
        is_named = any(mention.spelling.encode() in each for each in line) or found.line == found.character == 0
        return External(f"{'/'.join(found.path.split('/')[-2:])}#{mention.spelling}") if is_named else None
    scopes = scopes_of(found.source)
    # It may point at the `self` of `self.name = value`.
    if found.field == "object" and (attribute := found.owner.child("attribute")):
        found = attribute
    if found.kind != "identifier" or (name := scopes.mangled(spelling(found), found)) != mention.name:
        return None
    if found.field != "attribute":
        return scopes.find(name, found)
    holder = scopes.receiver_class(found.owner.children[0])
    return Variable(holder, name) if holder else None


@lru_cache(maxsize=64)
def _lines(path: str) -> list[bytes]:
    try:
        return Path(path).read_bytes().splitlines()
    except OSError:
        return []
