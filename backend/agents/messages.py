"""The person's messages to agents. Each is stored, and waits as a notice for its agent's next reply."""

from collections.abc import Sequence
from typing import NamedTuple

import msgspec

from pando.backend.model.replies.agents import AgentMessage, Attachment
from pando.backend.model.replies.base import read_reply
from pando.backend.model.replies.events import MessageSent
from pando.backend.store.agents import MESSAGE
from pando.backend.workspace.workspace import Workspace


class Quote(NamedTuple):
    """Something attached: its `label` for the person, and the `words` that follow "They attached"."""

    label: str
    words: str


def quote_of_place(place: Attachment) -> Quote:
    label = f"{place.name} at {place.path}:{place.line}" if place.node_id else place.path
    return Quote(label, f"{_described(place)}.")


def send_message(
    workspace: Workspace, agents: list[str], text: str, attached: Attachment | None, quotes: Sequence[Quote] = ()
) -> None:
    database, labels = workspace.store.database, [quote.label for quote in quotes]
    record = {"text": text, "sentAt": workspace.now(), "attached": attached, "quoted": labels}
    quotes = [quote_of_place(attached), *quotes] if attached else quotes
    notice = f"The person says: {text}" + "".join(f"\nThey attached {quote.words}" for quote in quotes)
    with database.transaction():
        for agent in agents:
            database.write("INSERT INTO messages VALUES (NULL, ?, ?)", agent, msgspec.json.encode(record))
            workspace.store.agents.send(agent, MESSAGE, notice)
    for agent in agents:
        workspace.events.publish(MessageSent(agent, text, [quote.label for quote in quotes]))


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
