"""One initialised language server, asked in paths and byte offsets."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path
from typing import Any
from urllib.parse import unquote_to_bytes, urlsplit

from pando.backend.languages.lsp.connection import Connection, Launch
from pando.backend.languages.lsp.positions import ENCODINGS, Positions
from pando.backend.model.refusal import Json

_SEVERITIES = {1: "error", 2: "warning", 3: "information", 4: "hint"}
_CAPABILITIES = {
    "general": {"positionEncodings": list(ENCODINGS)},
    "workspace": {"configuration": True, "didChangeWatchedFiles": {"dynamicRegistration": True}},
    "textDocument": {"diagnostic": {}, "hover": {"contentFormat": ["plaintext"]}},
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

    def offset_in(self, positions: Positions) -> int:
        return positions.offset({"line": self.line, "character": self.character})


@dataclass(frozen=True, slots=True)
class Problem:
    start: int
    end: int
    code: str
    severity: str
    message: str


class Client:
    """Questions are about open documents. Its user keeps two threads from changing documents under each other."""

    def __init__(self, launch: Launch) -> None:
        self.connection = Connection(launch)
        self._open: dict[Path, tuple[bytes, Positions, Json]] = {}
        self._version = 0
        folders = [{"uri": launch.folder.as_uri(), "name": launch.folder.name}]
        greeting = {"processId": os.getpid(), "rootUri": folders[0]["uri"], "workspaceFolders": folders}
        try:
            answer = self.connection.request("initialize", greeting | {"capabilities": _CAPABILITIES})
        except BaseException:
            self.connection.close()
            raise
        self.encoding: str = answer["capabilities"].get("positionEncoding", "utf-16")
        self.connection.notify("initialized", {})

    def open(self, path: Path, language: str, text: bytes) -> None:
        """Make this the text of a document, whether or not it is open."""
        known = self._open.get(path)
        if known and known[0] == text:
            return
        self._version += 1
        name = {"uri": path.as_uri()}
        self._open[path] = (text, Positions(text, self.encoding), name)
        versioned = name | {"version": self._version}
        if known:
            changes = [{"text": text.decode()}]
            self.connection.notify("textDocument/didChange", {"textDocument": versioned, "contentChanges": changes})
        else:
            document = versioned | {"languageId": language, "text": text.decode()}
            self.connection.notify("textDocument/didOpen", {"textDocument": document})

    def files_changed(self, changes: Mapping[Path, FileChange]) -> None:
        """Tell of changes on disk. Those documents that were open are closed, so that the disk counts."""
        for path in changes:
            if known := self._open.pop(path, None):
                self.connection.notify("textDocument/didClose", {"textDocument": known[2]})
        if changes:
            events = [{"uri": path.as_uri(), "type": int(change)} for path, change in changes.items()]
            self.connection.notify("workspace/didChangeWatchedFiles", {"changes": events})

    def at(self, method: str, path: Path, offsets: Iterable[int]) -> list[Any]:
        """The raw answers of a `textDocument/` request that takes a position."""
        _, positions, name = self._open[path]
        requests = [{"textDocument": name, "position": positions.position(offset)} for offset in offsets]
        return self.connection.requests(f"textDocument/{method}", requests) if requests else []

    def locations(self, method: str, path: Path, offsets: Iterable[int]) -> list[list[Location]]:
        """For `definition`, `declaration`, `typeDefinition` and `implementation`."""
        answers = self.at(method, path, offsets)
        return [list(map(_location, [each] if isinstance(each, dict) else each or ())) for each in answers]

    def hovers(self, path: Path, offsets: Iterable[int]) -> list[str]:
        return [_plain(answer["contents"]) if answer else "" for answer in self.at("hover", path, offsets)]

    def problems(self, paths: Sequence[Path]) -> list[list[Problem]]:
        requests = [{"textDocument": self._open[path][2]} for path in paths]
        reports = self.connection.requests("textDocument/diagnostic", requests)
        return [
            [_problem(each, self._open[path][1]) for each in report["items"]]
            for path, report in zip(paths, reports, strict=True)
        ]


def _location(wire: Json) -> Location:
    uri, span = (wire["uri"], wire["range"]) if "uri" in wire else (wire["targetUri"], wire["targetSelectionRange"])
    return Location(
        os.fsdecode(unquote_to_bytes(urlsplit(uri).path)), span["start"]["line"], span["start"]["character"]
    )


def _plain(contents: Any) -> str:
    if isinstance(contents, list):
        return "\n".join(map(_plain, contents))
    return str(contents["value"] if isinstance(contents, dict) else contents)


def _problem(wire: Json, positions: Positions) -> Problem:
    start, end = (positions.offset(wire["range"][side]) for side in ("start", "end"))
    return Problem(start, end, str(wire.get("code", "")), _SEVERITIES[wire.get("severity", 1)], wire["message"])
