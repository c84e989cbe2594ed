"""pando log"""

import click

from pando.app.invocation import Invocation, pass_invocation
from pando.app.log_lines import log_lines
from pando.app.output import json_option, print_json, say
from pando.backend.host.client import HostClient
from pando.backend.model.replies.base import to_wire
from pando.backend.model.replies.history import Timeline


@click.command("log")
@click.option("-n", "--limit", type=click.IntRange(1, 2**31), metavar="N", help="Show only the newest N snapshots.")
@json_option
@pass_invocation
def command(invocation: Invocation, limit: int | None, as_json: bool) -> None:
    """List the snapshots of every branch, newest first. @ marks the head, ● another fork's, and ◆ the base."""
    with invocation.client() as client:
        timeline = _every_branch(client)
    head, newest_first = timeline.head, timeline.snapshots[::-1]
    if as_json:
        entries = newest_first[:limit]
        parents = {parent for entry in entries for parent in (entry.parent_id, entry.merged_id)}
        tips = [to_wire(entry) for entry in entries if entry.snapshot_id not in parents]
        print_json({"head": head, "entries": list(map(to_wire, entries)), "branchTips": tips})
    else:
        say(*log_lines(newest_first, head, timeline.base_id, timeline.forks, limit))


def _every_branch(client: HostClient) -> Timeline:
    """The first page, with the snapshots of all."""
    page = first = client.ask("pane-history", Timeline)
    while not page.exhausted:
        page = client.ask("pane-history", Timeline, afterId=page.snapshots[-1].snapshot_id)
        first.snapshots += page.snapshots
    return first
