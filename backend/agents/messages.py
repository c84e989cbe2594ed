"""The person's messages to agents. Each is stored, and waits as a notice for its agent's next reply."""

import msgspec

from pando.backend.model.refusal import Json
from pando.backend.model.replies.events import MessageSent
from pando.backend.store.agents import MESSAGE
from pando.backend.workspace.workspace import Workspace


def send_message(workspace: Workspace, agents: list[str], text: str, attached: Json | None) -> None:
    """`attached` is a place, as `place_with_id` gives it, with its `snapshotId`."""
    database, record = workspace.store.database, {"text": text, "sentAt": workspace.now(), "attached": attached}
    notice = f"The person says: {text}" + (f"\nThey attached {_described(attached)}." if attached else "")
    with database.transaction():
        for agent in agents:
            database.write("INSERT INTO messages VALUES (NULL, ?, ?)", agent, msgspec.json.encode(record))
            workspace.store.agents.send(agent, MESSAGE, notice)
    for agent in agents:
        workspace.events.publish(MessageSent(agent, text))


def last_messages(workspace: Workspace, agent: str, limit: int) -> list[Json]:
    """Oldest first. Notices are handed over in order, so those that still wait are the newest."""
    database = workspace.store.database
    waiting = database.value("SELECT count(*) FROM letters WHERE agent = ? AND kind = ?", agent, MESSAGE)
    records = database.column("SELECT record FROM messages WHERE agent = ? ORDER BY id DESC LIMIT ?", agent, limit)
    return [msgspec.json.decode(each) | {"delivered": age >= waiting} for age, each in enumerate(records)][::-1]


def _described(place: Json) -> str:
    if "nodeId" in place:
        what = f"`{place['name']}` at {place['path']}:{place['line']} (nodeId {place['nodeId']}"
    else:
        what = f"{place['path']} (documentId {place['documentId']}"
    return f"{what}, snapshotId {place['snapshotId']})"
