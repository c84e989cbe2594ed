"""One initialised language server, asked in paths and byte offsets.

Servers differ in two ways that give wrong answers silently. Some are asked for diagnostics and others push them, at
times for an older text. And some answer with what they have while they load, so their user waits for `is_working` to
end or for a status of their own in `latest`.
"""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from pathlib import Path
from typing import Any
from urllib.parse import unquote_to_bytes, urlsplit

from pando.backend.languages.lsp.connection import Connection, Launch
from pando.backend.languages.lsp.positions import ENCODINGS, Positions
from pando.backend.model.refusal import Json

_SEVERITIES = {1: "error", 2: "warning", 3: "information", 4: "hint"}
_PUBLISH = "textDocument/publishDiagnostics"
_CAPABILITIES: dict[str, Json] = {
    "general": {"positionEncodings": list(ENCODINGS)},
    "workspace": {"configuration": True, "didChangeWatchedFiles": {"dynamicRegistration": True}},
    "textDocument": {"diagnostic": {}, "publishDiagnostics": {"versionSupport": True, "relatedInformation": True}},
    "window": {"workDoneProgress": True},
}


class FileChange(IntEnum):
    CREATED = 1
    CHANGED = 2
    DELETED = 3


@dataclass(frozen=True, slots=True)
class Location:
    """Where something starts, in the protocol's own terms, since only the caller may know the file's text."""

    path: str
    line: int
    character: int

    @staticmethod
    def of(wire: Json) -> "Location":
        uri, span = (wire["uri"], wire["range"]) if "uri" in wire else (wire["targetUri"], wire["targetSelectionRange"])
        return Location(_path_of(uri), span["start"]["line"], span["start"]["character"])

    def offset_in(self, positions: Positions) -> int:
        return positions.offset({"line": self.line, "character": self.character})


@dataclass(frozen=True, slots=True)
class Problem:
    start: int
    end: int
    code: str
    severity: str
    message: str
    related: tuple[Location, ...] = ()


@dataclass
class _Document:
    """`heard` has the last notification of each method that was about it since it got this text."""

    text: bytes
    positions: Positions
    name: Json
    version: int
    heard: dict[str, Any] = field(default_factory=dict)


class Client:
    """Questions are about open documents. Its user keeps two threads from changing documents under each other.

    `offers` are the server's capabilities. `latest` has its last notification of each method, if about no document.
    """

    def __init__(self, launch: Launch) -> None:
        self.connection = Connection(launch, self._hear)
        self.latest: dict[str, Any] = {}
        self._open: dict[Path, _Document] = {}
        self._under_way: set[int | str] = set()
        self._version = 0
        self._has_versions = False
        folders = [{"uri": launch.folder.as_uri(), "name": launch.folder.name}]
        sections = {*_CAPABILITIES, *launch.capabilities}
        greeting = {
            # A confined server cannot see this process, and would end for that.
            "processId": None,
            "rootUri": folders[0]["uri"],
            "workspaceFolders": folders,
            "capabilities": {key: _CAPABILITIES.get(key, {}) | launch.capabilities.get(key, {}) for key in sections},
            "initializationOptions": launch.options,
        }
        try:
            self.offers: Json = self.connection.request("initialize", greeting)["capabilities"]
        except BaseException:
            self.connection.close()
            raise
        self.encoding: str = self.offers.get("positionEncoding", "utf-16")
        self.connection.notify("initialized", {})

    @property
    def is_working(self) -> bool:
        """Whether it has reported the beginning of some work, and not its end."""
        return bool(self._under_way)

    def open(self, path: Path, language: str, text: bytes) -> None:
        """Make this the text of a document, whether or not it is open."""
        known = self._open.get(path)
        if known and known.text == text:
            return
        self._version += 1
        name = {"uri": path.as_uri()}
        self._open[path] = _Document(text, Positions(text, self.encoding), name, self._version)
        versioned = name | {"version": self._version}
        if known:
            changes = [{"text": text.decode()}]
            self.connection.notify("textDocument/didChange", {"textDocument": versioned, "contentChanges": changes})
        else:
            document = versioned | {"languageId": language, "text": text.decode()}
            self.connection.notify("textDocument/didOpen", {"textDocument": document})

    def close(self, path: Path) -> None:
        if known := self._open.pop(path, None):
            self.connection.notify("textDocument/didClose", {"textDocument": known.name})

    def files_changed(self, changes: Mapping[Path, FileChange]) -> None:
        """Tell of changes on disk. Those documents that were open are closed, so that the disk counts."""
        for path in changes:
            self.close(path)
        if changes:
            events = [{"uri": path.as_uri(), "type": int(change)} for path, change in changes.items()]
            self.connection.notify("workspace/didChangeWatchedFiles", {"changes": events})

    def text(self, path: Path) -> bytes:
        return self._open[path].text

    def positions(self, path: Path) -> Positions:
        return self._open[path].positions

    def at(self, method: str, path: Path, offsets: Iterable[int], *, lenient: bool = False) -> list[Any]:
        """The raw answers of a `textDocument/` request that takes a position."""
        document = self._open[path]
        requests = [{"textDocument": document.name, "position": document.positions.position(each)} for each in offsets]
        return self.connection.requests(f"textDocument/{method}", requests, lenient=lenient) if requests else []

    def locations(
        self, method: str, path: Path, offsets: Iterable[int], *, lenient: bool = False
    ) -> list[list[Location]]:
        """For `definition`, `declaration`, `typeDefinition` and `implementation`."""
        answers = self.at(method, path, offsets, lenient=lenient)
        return [list(map(Location.of, [each] if isinstance(each, dict) else each or ())) for each in answers]

    def hovers(self, path: Path, offsets: Iterable[int]) -> list[str]:
        return [_plain(answer["contents"]) if answer else "" for answer in self.at("hover", path, offsets)]

    def problems(self, paths: Sequence[Path]) -> list[list[Problem]]:
        """Where a server pushes them with no version, they may be of an earlier text, so it should be no judge."""
        documents = [self._open[path] for path in paths]
        if self.offers.get("diagnosticProvider"):
            requests = [{"textDocument": each.name} for each in documents]
            found = [report["items"] for report in self.connection.requests("textDocument/diagnostic", requests)]
        else:
            found = [self.pushed(_PUBLISH, path)["diagnostics"] for path in paths]
        return [
            [_problem(each, document.positions) for each in items or ()]
            for document, items in zip(documents, found, strict=True)
        ]

    def pushed(self, method: str, path: Path) -> Any:
        """Wait for a notification about an open document's present text."""
        heard = self._open[path].heard
        self.connection.wait_until(lambda: method in heard, method)
        return heard[method]

    def _hear(self, method: str, parameters: Any) -> None:
        subject = parameters.get("textDocument", parameters) if isinstance(parameters, dict) else {}
        if method == "$/progress":
            if parameters["value"].get("kind") == "begin":
                self._under_way.add(parameters["token"])
            elif parameters["value"].get("kind") == "end":
                self._under_way.discard(parameters["token"])
        elif "uri" not in subject:
            self.latest[method] = parameters
        elif document := self._open.get(Path(_path_of(subject["uri"]))):
            version = subject.get("version")
            if method == _PUBLISH and version is not None:
                self._has_versions = True
                # What came before these was about an earlier text.
                document.heard.clear()
            # A server that gives versions leaves it out only to withdraw the diagnostics of a closed document.
            if version == document.version or (version is None and not (method == _PUBLISH and self._has_versions)):
                document.heard[method] = parameters


def _path_of(uri: str) -> str:
    return os.fsdecode(unquote_to_bytes(urlsplit(uri).path))


def _plain(contents: Any) -> str:
    if isinstance(contents, list):
        return "\n".join(map(_plain, contents))
    return str(contents["value"] if isinstance(contents, dict) else contents)


def _problem(wire: Json, positions: Positions) -> Problem:
    start, end = (positions.offset(wire["range"][side]) for side in ("start", "end"))
    related = tuple(Location.of(each["location"]) for each in wire.get("relatedInformation") or ())
    return Problem(
        start, end, str(wire.get("code", "")), _SEVERITIES[wire.get("severity", 1)], wire["message"], related
    )
