"""Going to where an item of the inbox is dealt with."""

from typing import Any

from textual.app import App

from pando.app.workstation.host_link import tell
from pando.app.workstation.inbox.feed import InboxChanged, inbox_of
from pando.app.workstation.screen import WorkstationScreen
from pando.app.workstation.screens import AGENTS, CHANGES, INBOX, REVIEW, Listing
from pando.backend.model.replies.inbox import InboxItem


def screen_for(item: InboxItem) -> Listing:
    if item.review_id:
        return REVIEW
    if item.kind == "reply":
        return AGENTS
    return CHANGES if item.key.startswith("marked ") else INBOX


async def go_to_next(app: App[Any]) -> None:
    inbox = inbox_of(app)
    await inbox.refresh()
    if item := inbox.next_item(app.current_mode):
        await go_to_item(app, item)
    else:
        # As a refusal, it drops a key that was typed ahead as the answer.
        tell(app, "Nothing needs you yet." if inbox.items else "Nothing needs you.", refused=True)


async def go_to_item(app: App[Any], item: InboxItem) -> None:
    origin, mode = app.current_mode, str(screen_for(item).number)
    inbox_of(app).visited = item.key, mode
    await app.switch_mode(mode)
    app.post_message(InboxChanged())
    if isinstance(app.screen, WorkstationScreen):
        await app.screen.show_item(item, origin)
