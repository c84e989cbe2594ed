"""pando gc"""

import click

from pando.app.invocation import Invocation, pass_invocation
from pando.app.output import json_option, print_json, say, size_text
from pando.backend.host.gc import run_gc
from pando.backend.model.replies.base import to_wire

_LABELS = {
    "caches": "Caches",
    "jobOutput": "Old job output",
    "dependencies": "Unused dependencies",
    "derivedOutput": "Derived output",
}


@click.command("gc")
@json_option
@pass_invocation
def command(invocation: Invocation, as_json: bool) -> None:
    """Free caches, old job output, unused dependencies and the sibling's derived output. History and drafts stay."""
    result = run_gc(invocation.locations())
    if as_json:
        print_json(to_wire(result))
        return
    paths = (
        [*result.derived_paths, "…"] if result.derived_path_count > len(result.derived_paths) else result.derived_paths
    )
    for kind, label in _LABELS.items():
        named = f"  {', '.join(paths)}" if kind == "derivedOutput" and paths else ""
        say(f"{label:20}{size_text(result.freed[kind]):>10}{named}")
    for reason in result.skipped:
        say(reason)
    say(f"Freed {size_text(sum(result.freed.values()))}. All history and drafts are kept.")
