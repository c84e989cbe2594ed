"""The person's messages to agents. Each is stored, and waits as a notice for its agent's next reply."""

import msgspec

from pando.backend.model.replies.agents import AgentMessage, Attachment
from pando.backend.model.replies.base import read_reply
from pando.backend.model.replies.events import MessageSent
from pando.backend.store.agents import MESSAGE
from pando.backend.workspace.workspace import Workspace


def send_message(workspace: Workspace, agents: list[str], text: str, attached: Attachment | None) -> None:
    database, record = workspace.store.database, {"text": text, "sentAt": workspace.now(), "attached": attached}
    notice = f"The person says: {text}" + (f"\nThey attached {_described(attached)}." if attached else "")
    with database.transaction():
        for agent in agents:
            database.write("INSERT INTO messages VALUES (NULL, ?, ?)", agent, msgspec.json.encode(record))
            workspace.store.agents.send(agent, MESSAGE, notice)
    for agent in agents:
        workspace.events.publish(MessageSent(agent, text))


def last_messages(workspace: Workspace, agent: str, limit: int) -> list[AgentMessage]:
    """Oldest first. Notices are handed over in order, so those that still wait are the newest."""
    database = workspace.store.database
    waiting = database.value("SELECT count(*) FROM letters WHERE agent = ? AND kind = ?", agent, MESSAGE)
    records = database.column("SELECT record FROM messages WHERE agent = ? ORDER BY id DESC LIMIT ?", agent, limit)
    stored = (msgspec.json.decode(record) | {"delivered": age >= waiting} for age, record in enumerate(records))
    return [read_reply(AgentMessage, message) for message in stored][::-1]


def _described(place: Attachment) -> str:
    if place.node_id:
        what = f"`{place.name}` at {place.path}:{place.line} (nodeId {place.node_id}"
    else:
        what = f"{place.path} (documentId {place.document_id}"
    return f"{what}, snapshotId {place.snapshot_id})"
