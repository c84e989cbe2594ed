"""One ty, asked about places in a program: as it is written, or in its annotated copy."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from pando.backend.languages.interface import Program
from pando.backend.languages.lsp.client import Client, Location
from pando.backend.languages.lsp.positions import Positions
from pando.backend.languages.python.inference.annotated import AnnotatedProgram, receiver_name
from pando.backend.languages.python.project.layout import Layout
from pando.backend.languages.python.project.server import Server
from pando.backend.languages.python.syntax.padding import ExtendedText, padded_text
from pando.backend.languages.shared.memo import memoized
from pando.backend.model.syntax import Node, Source

T = TypeVar("T")


class TyReader:
    """Its questions take offsets in the text that ty is shown."""

    def __init__(self, server: Server, program: Program, layout: Layout, annotated: AnnotatedProgram | None) -> None:
        self._server = server
        self._program = program
        self._layout = layout
        self._annotated = annotated
        self._texts: dict[int, ExtendedText] = {}
        self._homes: dict[str, tuple[Source, Positions] | None] = {}

    def text_of(self, source: Source) -> ExtendedText:
        if source.document_id not in self._texts:
            entry = self._program.manifest.entries[source.document_id]
            self._texts[source.document_id] = self._annotated.text_of(entry) if self._annotated else padded_text(source)
        return self._texts[source.document_id]

    def offset_of(self, node: Node) -> int | None:
        """Where ty tells the type of a name, a dictionary or a receiver. None if it does so nowhere."""
        text = self.text_of(node.source)
        offset = text.shown_offset(node.start)
        if node.kind in ("identifier", "dictionary"):
            return offset
        name = receiver_name(node)
        found = text.text.rfind(name.encode(), 0, offset) if name else -1
        return found if found >= 0 else None

    @memoized
    def hover(self, source: Source, offset: int) -> str:
        return self._about(source, lambda client, path, _: client.hovers(path, [offset]))[0]

    def type_at(self, source: Source, offset: int) -> str:
        return self.hover(source, offset).partition("\n")[0]

    def located(self, method: str, source: Source, offsets: list[int]) -> list[list[Node | Location]]:
        """Tokens of the project, and locations outside it."""

        def question(client: Client, path: Path, root: Path) -> list[list[Node | Location]]:
            answers = client.locations(method, path, offsets)
            for name in {each.path for found in answers for each in found} - self._homes.keys():
                places = self._annotated.places if self._annotated else self._layout.files
                entry = places.get(name.removeprefix(f"{root}/"))
                home = self._program.source(entry) if entry and entry.language == "python" else None
                self._homes[name] = (home, Positions(self.text_of(home).text, client.encoding)) if home else None
            return [list(map(self._token_at, found)) for found in answers]

        return self._about(source, question)

    def _token_at(self, location: Location) -> Node | Location:
        home = self._homes[location.path]
        if home is None:
            return location
        source, positions = home
        return source.token_at(self.text_of(source).stored_offset(location.offset_in(positions)))

    def _about(self, source: Source, question: Callable[[Client, Path, Path], T]) -> T:
        def opened(client: Client, root: Path) -> T:
            path = root / self._layout.place_of(source.path)
            client.open(path, "python", self.text_of(source).text)
            return question(client, path, root)

        return self._server.ask(self._program, self._layout, opened, self._annotated.texts if self._annotated else None)
