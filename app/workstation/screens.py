"""The screens, as the top bar knows them. Each is imported when it is first shown, so that the first paint is early."""

import pkgutil
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from pando.app.workstation.host_link import HostLink
from pando.backend.model.refusal import Refusal
from pando.backend.model.replies.events import Event, JobChanged, PanoChanged, ReviewChanged
from pando.backend.model.replies.jobs import JobPage
from pando.backend.model.replies.pano import PanoState
from pando.backend.model.replies.review import ReviewList

if TYPE_CHECKING:
    from pando.app.workstation.screen import WorkstationScreen


@dataclass(frozen=True)
class Listing:
    """`where` names its class. `badge` gives what follows the label, and is asked after each of `badge_events`."""

    number: int
    label: str
    where: str
    badge: Callable[[HostLink], Awaitable[str]] | None = None
    badge_events: tuple[type[Event], ...] = ()

    def load(self) -> type["WorkstationScreen"]:
        kind: type[WorkstationScreen] = pkgutil.resolve_name(self.where)
        return kind

    def make(self) -> "WorkstationScreen":
        return self.load()()


def _count(mark: str, count: int) -> str:
    return f"{mark}{count}" if count else ""


async def _open_reviews(host: HostLink) -> str:
    return _count("●", (await host.ask("review-list", ReviewList, limit=1)).open_count)


async def _blocked_tasks(host: HostLink) -> str:
    """They wait for the person. Trouble with the board is told on the board."""
    try:
        return _count("!", (await host.ask("pano-state", PanoState)).blocked_count)
    except Refusal:
        return ""


async def _running_jobs(host: HostLink) -> str:
    return _count("●", (await host.ask("list-jobs", JobPage, limit=1)).running_count)


CODE = Listing(1, "Code", f"{__package__}.code.screen:CodeScreen")
REVIEW = Listing(2, "Review", f"{__package__}.review.screen:ReviewScreen", _open_reviews, (ReviewChanged,))
PANO = Listing(3, "Pano", f"{__package__}.pano.screen:PanoScreen", _blocked_tasks, (PanoChanged,))
JOBS = Listing(4, "Jobs", f"{__package__}.jobs.screen:JobsScreen", _running_jobs, (JobChanged,))
AGENTS = Listing(5, "Agents", f"{__package__}.agents.screen:AgentsScreen")
CHANGES = Listing(6, "Changes", f"{__package__}.changes.screen:ChangesScreen")
INBOX = Listing(7, "Inbox", f"{__package__}.inbox.screen:InboxScreen")
SCREENS = [CODE, REVIEW, PANO, JOBS, AGENTS, CHANGES, INBOX]
