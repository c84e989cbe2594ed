"""`gc` through the host, and around it when the disk is too full for the store to open."""

from pando.backend.host.client import HostClient
from pando.backend.host.exclusive import exclusive_access
from pando.backend.model.refusal import Refusal
from pando.backend.model.replies.maintenance import Collected
from pando.backend.workspace.locations import Locations, require_workspace
from pando.backend.workspace.moved_checkout import refuse_if_store_is_lost


def run_gc(locations: Locations) -> Collected:
    refuse_if_store_is_lost(locations)
    require_workspace(locations)
    try:
        return _through_host(locations)
    except Refusal as refusal:
        if refusal.code not in ("store-unavailable", "host-unavailable"):
            raise
    from pando.backend.maintenance.gc import collect_closed

    with exclusive_access(locations):
        first = collect_closed(locations)
    result = _through_host(locations)
    result.freed = {kind: size + first.get(kind, 0) for kind, size in result.freed.items()}
    return result


def _through_host(locations: Locations) -> Collected:
    with HostClient(locations) as client:
        return client.ask("gc", Collected)
