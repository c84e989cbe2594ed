"""The person's switches. Use `workspace.service(Rights)`."""

from pando.backend.model.replies.events import RightsChanged
from pando.backend.model.replies.jobs import Allowed, Right
from pando.backend.model.snapshots import Author
from pando.backend.workspace.workspace import Workspace

_WORKSPACE = ""


class Rights:
    """An agent has the workspace's rights except where the person has set its own, or its client's."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._database = workspace.store.database

    def allows(self, author: Author, right: Right) -> bool:
        """The person may always make changes. The person's jobs have the workspace's network."""
        if author.is_person:
            return right == "changes" or self.of(None).network
        return self.of(author.name).allows(right)

    def of(self, agent: str | None) -> Allowed:
        """An agent's rights, or with None the workspace's."""
        client = agent and self._workspace.store.agents.client_of(agent)
        settings = self.set_for(None) | self.set_for(client) | self.set_for(agent)
        return Allowed(changes=settings.get("changes", True), network=settings.get("network", False))

    def set_for(self, agent: str | None) -> dict[Right, bool]:
        rows = self._database.rows("SELECT name, allowed FROM rights WHERE agent = ?", agent or _WORKSPACE)
        return {name: bool(allowed) for name, allowed in rows}

    def all(self) -> list[tuple[str, Right, bool]]:
        """Every setting, after the agent that it is for."""
        return [(agent, name, bool(allowed)) for agent, name, allowed in self._database.rows("SELECT * FROM rights")]

    def agents(self, limit: int) -> list[str]:
        """Those with rights of their own first, and then the others that have connected."""
        return self._database.column(
            """SELECT name FROM (SELECT agent AS name, 0 AS rank FROM rights UNION SELECT name, 1 FROM agents)
               WHERE name != '' GROUP BY name ORDER BY min(rank), name LIMIT ?""",
            limit,
        )

    def set(self, agent: str | None, right: Right, allowed: bool | None) -> None:
        """None takes the setting back. Jobs that are running keep what they started with."""
        with self._database.transaction():
            self._database.write("DELETE FROM rights WHERE agent = ? AND name = ?", agent or _WORKSPACE, right)
            if allowed is not None:
                self._database.write("INSERT INTO rights VALUES (?, ?, ?)", agent or _WORKSPACE, right, allowed)
        self._workspace.events.publish(RightsChanged())
