"""The dialog that searches the conversations."""

from dataclasses import dataclass, replace
from datetime import datetime

from pando.app.workstation.host_link import HostLink
from pando.backend.model.replies.started import ConversationHit, ConversationHits
from pando.widgets.dialogs import Picker
from pando.widgets.history_graph import age, author_run
from pando.widgets.row_list import Row

_SPEAKERS = {"person": " you: ", "news": " Pando: ", "tool": " call: ", "plan": " plan: "}


@dataclass(frozen=True)
class Hits:
    """What a search found, and the one of them that the person is at."""

    text: str
    found: list[ConversationHit]
    index: int

    @property
    def current(self) -> ConversationHit:
        return self.found[self.index]

    @property
    def caption(self) -> str:
        return f"hit {self.index + 1} of {len(self.found)}"

    def step(self, direction: int) -> "Hits":
        return replace(self, index=(self.index + direction) % len(self.found))


def conversation_picker(host: HostLink, agent: str | None, now: datetime) -> Picker[Hits]:
    """The hits in the conversation with `agent` come first."""

    async def search(text: str) -> tuple[list[Row[Hits]], str]:
        if not text.strip():
            return [], ""
        own = (await host.ask("agent-search", ConversationHits, text=text, name=agent)).hits if agent else []
        everyone = await host.ask("agent-search", ConversationHits, text=text)
        found = [*own, *(hit for hit in everyone.hits if hit.agent != agent)]
        rows = [_hit_row(Hits(text.lower(), found, index), now) for index in range(len(found))]
        return rows, "These are the newest. Type more to narrow them." if everyone.has_more else ""

    return Picker("Search the conversations", "Text, in any case", search)


def _hit_row(hits: Hits, now: datetime) -> Row[Hits]:
    hit = hits.current
    runs = [(" ", ""), author_run(hit.agent, 20), (_SPEAKERS.get(hit.kind, " "), "muted"), (hit.preview, "")]
    return Row(runs, aside=[(f" {age(hit.at, now)} ", "muted")], target=hits)
