"""Where the person was, so that the workstation opens there again. It is a small file in the workspace's data."""

import contextlib
import os
from pathlib import Path

import msgspec

from pando.backend.model.refusal import Json


class _Visit(msgspec.Struct):
    screen: int = 0
    places: dict[int, Json] = {}


class LastVisit:
    """`places` are by screen. A file that cannot be read or written only means starting at the beginning."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / "workstation.json"
        self._saved = _Visit()
        with contextlib.suppress(OSError, msgspec.MsgspecError):
            self._saved = msgspec.json.decode(self._path.read_bytes(), type=_Visit)
        self.screen, self.places = self._saved.screen, self._saved.places

    def save(self, screen: int, places: dict[int, Json]) -> None:
        """Screens that are not among `places` keep theirs."""
        visit = _Visit(screen, self._saved.places | places)
        if visit != self._saved:
            with contextlib.suppress(OSError):
                partial = self._path.with_suffix(f".json.{os.getpid()}")
                partial.write_bytes(msgspec.json.encode(visit))
                partial.replace(self._path)
                self._saved = visit
