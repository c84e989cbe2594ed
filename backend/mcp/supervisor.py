"""The supervisor's MCP server, which has the account's Pano and no project."""

from pando.backend.mcp.server import Backend, Bridge
from pando.backend.model.snapshots import agent_named
from pando.backend.tools.account import AccountClient


class SupervisorBridge(Bridge):
    INSTRUCTIONS = (
        "You supervise all of this person's Pando workspaces. Share docs with pano, and hand out and follow work with "
        'task. Begin with task {"action": "list"}, which also names the workspaces.'
    )

    def _connect(self, name: str) -> Backend:
        return AccountClient(self._locations.folder.parent, agent_named(name))
