"""Taking the checkout's changes in, and asking whether there are any. When that happens is the person's to decide."""

from pando.backend.checkout.divergence import DivergenceNotices
from pando.backend.checkout.sync import sync
from pando.backend.model.replies.checkout import Divergence, Synced
from pando.backend.model.requests import Request
from pando.backend.tools.tool import Call, tool


class SyncRequest(Request, frozen=True):
    """`conflicts` answers the refusal `conflict`, and `yes` or `park` the refusal `branch-switched`."""

    conflicts: bool = False
    yes: bool = False
    park: bool = False

    def __post_init__(self) -> None:
        if self.yes and self.park:
            raise ValueError("`yes` carries the unapproved work over, and `park` leaves it: give one of them")


@tool("sync", "Take the checkout's changes in as a snapshot.", audience="person")
def _sync(call: Call, request: SyncRequest) -> Synced:
    return sync(
        call.workspace,
        conflicts=request.conflicts,
        switch=request.yes,
        park=request.park,
        is_cancelled=call.cancelled.is_set,
    )


@tool("divergence", "Say what a sync would take in.", audience="person", read_only=True)
def _divergence(call: Call, _: Request) -> Divergence:
    return call.workspace.service(DivergenceNotices).look().to_reply()
