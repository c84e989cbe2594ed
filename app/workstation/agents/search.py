"""The dialog that searches the conversations."""

from datetime import datetime

from pando.app.workstation.hits import Hits
from pando.app.workstation.host_link import HostLink
from pando.backend.model.replies.started import ConversationHit, ConversationHits
from pando.widgets.dialogs import Picker
from pando.widgets.history_graph import age, author_run
from pando.widgets.row_list import Row

_SPEAKERS = {"person": " you: ", "news": " Pando: ", "tool": " call: ", "plan": " plan: "}


def conversation_picker(host: HostLink, agent: str | None, now: datetime) -> Picker[Hits[ConversationHit]]:
    """The hits in the conversation with `agent` come first."""

    async def search(text: str) -> tuple[list[Row[Hits[ConversationHit]]], str]:
        if not text.strip():
            return [], ""
        own = (await host.ask("agent-search", ConversationHits, text=text, name=agent)).hits if agent else []
        everyone = await host.ask("agent-search", ConversationHits, text=text)
        found = [*own, *(hit for hit in everyone.hits if hit.agent != agent)]
        rows = [_hit_row(Hits(text.lower(), found, index), now) for index in range(len(found))]
        return rows, "These are the newest. Type more to narrow them." if everyone.has_more else ""

    return Picker("Search the conversations", "Text, in any case", search)


def _hit_row(hits: Hits[ConversationHit], now: datetime) -> Row[Hits[ConversationHit]]:
    hit = hits.current
    runs = [(" ", ""), author_run(hit.agent, 20), (_SPEAKERS.get(hit.kind, " "), "muted"), (hit.preview, "")]
    return Row(runs, aside=[(f" {age(hit.at, now)} ", "muted")], target=hits)
