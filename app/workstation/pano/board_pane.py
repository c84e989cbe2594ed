"""The board of the Pano screen."""

from collections.abc import Callable
from datetime import datetime

from pando.app.workstation.host_link import Loader, host_of
from pando.app.workstation.pano.doc_actions import DocActions
from pando.app.workstation.pano.links import Followed
from pando.backend.model.limits import MAX_TITLE_CHARACTERS
from pando.backend.model.replies.pano import (
    Block,
    Card,
    Cards,
    Doc,
)
from pando.backend.model.text import counted
from pando.widgets.dialogs import Prompt
from pando.widgets.keys import key, key_for
from pando.widgets.post_its import PostIts
from pando.widgets.styled_text import set_titles

# Enough for any terminal, so that the first paint waits for no more.
_FIRST_CARDS = 60


class BoardPane(DocActions, PostIts):
    BINDING_GROUP_TITLE = "Board"
    BINDINGS = [
        key("board-open", "enter", "choose", "open", "Open this doc", show=True),
        key("board-filter", "slash", "filter", "filter", "Filter the board by title", show=True),
    ]

    def __init__(self, clock: Callable[[], datetime]) -> None:
        super().__init__(clock, id="board")
        self.filter = ""
        self.wanted: str | None = None
        self.loader = Loader(self, self._load, lambda why: self.show([], why))

    def on_mount(self) -> None:
        self.set_interval(20, self.redraw)

    def subject(self) -> tuple[Doc | None, Block | None]:
        return self.current, self.item

    async def _load(self) -> None:
        wanted, self.wanted = self.wanted, None
        cards: list[Card] = []
        while True:
            limit = None if cards or self.cards else _FIRST_CARDS
            page = await host_of(self).ask("pano-cards", Cards, title=self.filter, offset=len(cards), limit=limit)
            cards = [*cards, *page.cards]
            is_whole = len(cards) >= page.count or not page.cards
            # The first pages show at once, unless that would take the cursor off its card.
            if is_whole or len(cards) >= len(self.cards):
                empty = f"No docs yet. {key_for(self, 'pano-new', 'n')} writes one, and agents post theirs here."
                self.show(cards, "No title matches." if page.total else empty, wanted)
                wanted, total = None, counted(page.total, "doc")
                set_titles(self, subtitle=f"/{self.filter} · {page.count} of {total}" if self.filter else total)
            if is_whole:
                return

    def set_filter(self, text: str | None) -> None:
        self.filter = (text or "").strip()[:MAX_TITLE_CHARACTERS]
        self.loader.request()

    def action_filter(self) -> None:
        self.app.push_screen(Prompt("Filter", "Words of a title.", self.filter, self.set_filter), self.set_filter)

    def action_choose(self) -> None:
        if self.current:
            self.post_message(Followed(f"pando://doc/{self.current.id}"))
