"""All that needs the person."""

from typing import Literal

from pando.backend.model.replies.base import Reply

ItemKind = Literal["permission", "grant", "question", "crash", "request", "conflict", "review", "reply"]


class InboxItem(Reply):
    """`key` names it for as long as it waits. `text` is anybody's words, and `note` is Pando's.

    A `reply` is the end of a started agent's turn that brought nothing else. An item that `waitsFor` a review's
    checks, or for an agent that is putting it right, does not need the person yet.
    """

    key: str
    kind: ItemKind
    text: str
    agent: str
    fork: str
    at: str = ""
    note: str = ""
    waits_for: Literal["checks", "agent"] | None = None
    request_id: str = ""
    review_id: str = ""
    task_id: str = ""


class Inbox(Reply):
    """What holds an agent up comes first, and of that the oldest. Marked conflicts are not in it, but in `Work`."""

    items: list[InboxItem]
    unlisted_count: int = 0
