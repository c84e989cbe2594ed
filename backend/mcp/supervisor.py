"""The supervisor's MCP server, which has the account's Pano and no project."""

import os
from pathlib import Path

from pando.backend.mcp.server import Backend, Bridge
from pando.backend.model.snapshots import agent_named
from pando.backend.pano.database import BoardDatabase
from pando.backend.tools.pano_without_host import AccountClient
from pando.backend.workspace.locations import Locations
from pando.backend.workspace.pano_settings import refuse_retired_variables
from pando.backend.workspace.workspace import system_clock


def supervisor_locations(home: Path) -> Locations:
    """The board's own folder. Raises a refusal if the board cannot be used."""
    refuse_retired_variables()
    # This process is the board's host, and boto3 is to go by the settings here too.
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        del os.environ[name]
    database = BoardDatabase(home, system_clock)
    database.close()
    return Locations(database.path.parent, database.path.parent)


class SupervisorBridge(Bridge):
    INSTRUCTIONS = (
        "You supervise all of this person's Pando workspaces. Share docs with pano, and hand out and follow work with "
        'task. Begin with task {"action": "list"}, which also names the workspaces.'
    )

    def _connect(self, name: str, key: str | None, *, may_rename: bool) -> Backend:
        return AccountClient(self._locations.folder.parent, agent_named(name))
