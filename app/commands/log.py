"""pando log"""

import click

from pando.app.invocation import Invocation, pass_invocation
from pando.app.log_lines import log_lines
from pando.app.output import print_json, say
from pando.backend.host.client import HostClient
from pando.backend.model.replies.base import read_reply, to_wire
from pando.backend.model.replies.history import SnapshotSummary, Timeline


@click.command("log")
@click.option("-n", "--limit", type=click.IntRange(1, 2**31), metavar="N", help="Show only the newest N snapshots.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@pass_invocation
def command(invocation: Invocation, limit: int | None, as_json: bool) -> None:
    """List the snapshots of every branch, newest first. @ marks the head."""
    with invocation.client() as client:
        head, snapshots = _every_branch(client)
    entries = snapshots[::-1][:limit]
    if as_json:
        parents = {parent for entry in entries for parent in (entry.parent_id, entry.merged_id)}
        tips = [to_wire(entry) for entry in entries if entry.snapshot_id not in parents]
        print_json({"head": head, "entries": list(map(to_wire, entries)), "branchTips": tips})
    else:
        say("\n".join(log_lines(entries, head)))


def _every_branch(client: HostClient) -> tuple[str, list[SnapshotSummary]]:
    """The head, and the snapshots from the oldest on."""
    page = read_reply(Timeline, client.require("pane-history", {}))
    snapshots = page.snapshots
    while not page.exhausted:
        page = read_reply(Timeline, client.require("pane-history", {"afterId": snapshots[-1].snapshot_id}))
        snapshots += page.snapshots
    return page.head, snapshots
