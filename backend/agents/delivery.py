"""Handing notices to an agent, so that none is lost with a reply that never arrives.

Notices stay stored while a reply carries them, and are marked as read only when whoever sends the reply confirms it.
So a crash at any point repeats a notice at worst. One reply at a time carries an agent's notices, which keeps them
single and in order.

    notices = delivery.carry(mailbox, look_up)    # in the call
    delivery.confirm()                            # once the reply is written; otherwise delivery.abandon()
"""

import contextlib
import threading
import time
from collections import defaultdict
from collections.abc import Callable

from pando.backend.model.refusal import Json, Refusal
from pando.backend.model.unread import Unread

# A confirmation can be overtaken by the agent's next call, which waits for it. A client that is stuck holds up no more.
_CONFIRMING_SECONDS = 2


class Mailbox:
    """One agent's. `carrier` is the reply that is on its way with notices."""

    def __init__(self) -> None:
        self.changed = threading.Condition()
        self.carrier: Delivery | None = None
        self.carried_at = 0.0

    def await_confirmation(self) -> bool:
        """Whether no notices are on their way any more."""
        with self.changed:
            left = self.carried_at + _CONFIRMING_SECONDS - time.monotonic()
            return self.changed.wait_for(lambda: self.carrier is None, max(left, 0))


class Mailboxes:
    """A workspace's service."""

    def __init__(self, _: object) -> None:
        self._by_agent: dict[str, Mailbox] = defaultdict(Mailbox)
        self._lock = threading.Lock()

    def of(self, agent: str) -> Mailbox:
        with self._lock:
            return self._by_agent[agent]


class Delivery:
    """The notices of one reply."""

    def __init__(self) -> None:
        self._mailbox: Mailbox | None = None
        self._carried: list[Unread] = []
        self._is_abandoned = False
        self._on_change: Callable[[], None] = lambda: None
        self.is_confirmed = False

    @property
    def has_notices(self) -> bool:
        return bool(self._carried)

    def carry(
        self, mailbox: Mailbox, look_up: Callable[[], list[Unread]], on_change: Callable[[], None] = lambda: None
    ) -> list[Json]:
        """`on_change` is called when they have been marked as read, or as unread again."""
        self._mailbox, self._on_change = mailbox, on_change
        with mailbox.changed:
            if not mailbox.await_confirmation() or self._is_abandoned:
                return []
            self._carried = [unread for unread in look_up() if unread.notices]
            if self._carried:
                mailbox.carrier, mailbox.carried_at = self, time.monotonic()
            return [notice for unread in self._carried for notice in unread.notices]

    def confirm(self) -> None:
        self._settle(is_read=True)

    def abandon(self) -> None:
        """At any time: a client that cancels a call drops its reply, even one that was already written."""
        self._is_abandoned = True
        self._settle(is_read=False)

    def _settle(self, *, is_read: bool) -> None:
        if (mailbox := self._mailbox) is None:
            return
        with mailbox.changed:
            changing = self._carried if is_read != self.is_confirmed else []
            for unread in changing:
                # What a failing store cannot mark is told again.
                with contextlib.suppress(Refusal):
                    (unread.mark_read if is_read else unread.mark_unread)()
            self.is_confirmed = is_read
            if not is_read:
                self._carried = []
            if mailbox.carrier is self:
                mailbox.carrier = None
                mailbox.changed.notify_all()
        if changing:
            self._on_change()
