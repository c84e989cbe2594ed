"""Which of a project's scripts and servers the person has agreed to run."""

import os
import tempfile

import msgspec

from pando.backend.model.durable import make_durable
from pando.backend.model.refusal import Json, Refusal
from pando.backend.workspace.locations import Locations


class Trust:
    """Items are `{script: path}` and `{server: name, ...its settings}`.

    Each is trusted by itself, so a new or changed one waits for the person while the filters in force stay in force.
    """

    def __init__(self, locations: Locations) -> None:
        self.path = locations.folder / "trusted.json"

    def read(self) -> list[Json]:
        try:
            return msgspec.json.decode(self.path.read_bytes(), type=list[Json])
        except (FileNotFoundError, NotADirectoryError):
            return []
        except (OSError, msgspec.DecodeError) as error:
            hint = "Delete it, and run `pando trust` again."
            raise Refusal("invalid-settings", f"{self.path} cannot be read: {error}.", hint) from error

    def write(self, items: list[Json]) -> None:
        try:
            with tempfile.NamedTemporaryFile(dir=self.path.parent, delete=False) as partial:
                partial.write(msgspec.json.encode(items))
                partial.flush()
                make_durable(partial.fileno())
            os.replace(partial.name, self.path)
        except OSError as error:
            hint = "Check that its disk has room and that its folder is writable."
            raise Refusal("store-unavailable", f"{self.path} cannot be written: {error.strerror}.", hint) from error
