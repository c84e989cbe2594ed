"""What the person has granted to jobs. Use `workspace.service(Grants)`. The network for good is one of the `Rights`."""

import os
from typing import NamedTuple

from pando.backend.model.paths import is_within
from pando.backend.model.refusal import Refusal
from pando.backend.model.replies.grants import Grant, NeedKind
from pando.backend.model.snapshots import Author
from pando.backend.model.text import clip, printable
from pando.backend.workspace.capture.pandoignore import PandoIgnore
from pando.backend.workspace.rights import Rights
from pando.backend.workspace.workspace import Workspace


class Need(NamedTuple):
    kind: NeedKind
    name: str = ""

    def __str__(self) -> str:
        return {"network": "the network", "file": self.name, "variable": f"${self.name}"}[self.kind]


NETWORK = Need("network")


class Grants:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._database = workspace, workspace.store.database

    def all(self) -> list[Grant]:
        return [Grant(*row) for row in self._database.rows("SELECT kind, name, agent, command FROM grants")]

    def add(self, grant: Grant) -> None:
        if grant.kind == "network" and not grant.command:
            self._workspace.service(Rights).set(grant.agent or None, "network", True)
        else:
            row = (grant.agent, grant.kind, grant.name, grant.command)
            self._database.write("INSERT OR IGNORE INTO grants VALUES (?, ?, ?, ?)", *row)

    def remove(self, grant: Grant) -> None:
        """Jobs that are running keep what they started with."""
        row = (grant.agent, grant.kind, grant.name, grant.command)
        self._database.write("DELETE FROM grants WHERE (agent, kind, name, command) = (?, ?, ?, ?)", *row)

    def of(self, author: Author, command: str, *, use_up: bool = False) -> set[Need]:
        """For a job of this command. As with rights, an agent has what its client was granted."""
        names = ("", author.name, self._workspace.store.agents.client_of(author.name))
        with self._database.transaction():
            held = [grant for grant in self.all() if grant.agent in names and grant.command in ("", command)]
            for grant in held:
                if use_up and grant.command:
                    self.remove(grant)
        has_network = self._workspace.service(Rights).allows(author, "network")
        return {Need(grant.kind, grant.name) for grant in held} | ({NETWORK} if has_network else set())

    def withheld_path(self, name: str) -> str | None:
        """The path of the checkout that is spelled so, if it is withheld or lies in a folder that is."""
        checkout = self._workspace.locations.checkout
        if "\0" in name or not {"", ".", ".."}.isdisjoint(name.split("/")):
            return None
        for withheld in self._workspace.store.withheld.paths():
            if is_within(name, printable(withheld)):
                path = withheld + name.removeprefix(printable(withheld))
                is_listed = PandoIgnore(checkout).lists(path, is_folder=os.path.isdir(checkout / path))
                return path if os.path.exists(checkout / path) and not is_listed else None
        return None

    def require_withheld(self, name: str) -> str:
        if path := self.withheld_path(name):
            return path
        hint = "Give its path from the top of the project. What `.pandoignore` lists cannot be granted."
        raise Refusal("not-found", f"{clip(name, 200)!r} is no withheld file or folder of the checkout.", hint)
