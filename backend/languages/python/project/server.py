"""ty, running on a mirror of whichever program was asked about last."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TypeVar

from ty import find_ty_bin

from pando.backend.languages.interface import Program
from pando.backend.languages.json_rpc import retried
from pando.backend.languages.lsp.client import Client
from pando.backend.languages.lsp.connection import Launch
from pando.backend.languages.python.project.layout import Layout
from pando.backend.languages.python.project.mirror import Mirror
from pando.backend.model.refusal import Refusal

T = TypeVar("T")
_INHERITED = ("HOME", "XDG_CACHE_HOME", "TMPDIR")
_PLAIN_HOVERS = {"textDocument": {"hover": {"contentFormat": ["plaintext"]}}}


class Server:
    """It starts with the first question. Its user lets one thread ask at a time, but any may close it."""

    def __init__(self) -> None:
        self.client: Client | None = None
        self.mirror: Mirror | None = None
        self._shown: object = None
        self._closed = False

    def ask(
        self,
        program: Program,
        layout: Layout,
        question: Callable[[Client, Path], T],
        texts: Mapping[str, bytes] | None = None,
    ) -> T:
        """The question gets the client, and the folder in which each file is at its place.

        `texts`, by place, stand in for the program's own. One server is always given the same for one program.
        """
        return retried(lambda: question(*self._showing(program, layout, texts or {})))

    def close(self) -> None:
        self._closed = True
        self._stop()

    def _showing(self, program: Program, layout: Layout, texts: Mapping[str, bytes]) -> tuple[Client, Path]:
        if self._closed:
            raise Refusal("host-stopped", "The workspace is closing.", "Try again.")
        try:
            client, mirror = self.client, self.mirror
            # Whatever tidies the temporary folder may have taken the mirror.
            is_usable = mirror and mirror.settings == layout.settings and (mirror.root / "ty.toml").exists()
            if not (client and mirror and client.connection.alive and is_usable):
                client, mirror = self._start(program, layout, texts)
            elif self._shown is not program.identity:
                client.files_changed(mirror.show(program, layout, texts))
        except OSError as error:
            self._stop()
            hint = "Make room in the temporary folder, or install Pando again if ty is gone."
            raise Refusal("compiler-unavailable", f"ty could not be set up: {error}.", hint) from error
        self._shown = program.identity
        return client, mirror.root

    def _start(self, program: Program, layout: Layout, texts: Mapping[str, bytes]) -> tuple[Client, Mirror]:
        self._stop()
        self.mirror = mirror = Mirror(layout.settings)
        mirror.show(program, layout, texts)
        # No VIRTUAL_ENV, PYTHONPATH or personal ty.toml: they would make the verdict depend on who started Pando.
        environment = {key: os.environ[key] for key in _INHERITED if key in os.environ}
        environment["XDG_CONFIG_HOME"] = str(mirror.folder)
        launch = Launch("ty", [find_ty_bin(), "server"], mirror.root, environment, capabilities=_PLAIN_HOVERS)
        self.client = client = Client(launch)
        if self._closed:
            self._stop()
        return client, mirror

    def _stop(self) -> None:
        client, mirror, self.client, self.mirror = self.client, self.mirror, None, None
        if client:
            client.connection.close()
        if mirror:
            mirror.remove()
