"""Each fork's unapproved work, kept up to date for the bars and the screens. Drafts are saved without any event."""

import asyncio
from collections.abc import Callable
from typing import Protocol, cast

from textual.dom import DOMNode
from textual.message import Message

from pando.app.workstation.host_link import HostLink
from pando.backend.model.replies.work import ForkWork, Work
from pando.backend.model.snapshots import MAIN

WORK_POLL_SECONDS = 1.0


class WorkChanged(Message, bubble=False):
    pass


class WorkFeed:
    """Files and their authors take longer to find, so they are asked for only `with_files`."""

    def __init__(self, host: HostLink, changed: Callable[[], object]) -> None:
        self._host, self._changed = host, changed
        self._asking = asyncio.Lock()
        self._digest: str | None = None
        self.forks: list[ForkWork] = []
        self.with_files = self.has_files = False

    @property
    def own(self) -> ForkWork | None:
        return next((work for work in self.forks if work.name == self._host.fork), None)

    async def refresh(self, *, quickly: bool = False) -> None:
        async with self._asking:
            with_files = self.with_files
            asked = {"withFiles": with_files, "quickly": quickly, "heldDigest": self._digest}
            work = await self._host.on(MAIN).ask("pane-work", Work, **asked)
            self._digest, self.has_files = work.digest, with_files
            if work.forks is not None:
                self.forks = work.forks
                self._changed()


class _Fed(Protocol):
    work: WorkFeed


def work_of(node: DOMNode) -> WorkFeed:
    return cast(_Fed, node.app).work
