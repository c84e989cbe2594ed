"""pando verify"""

import sys

import click

from pando.app.invocation import Invocation, pass_invocation
from pando.app.output import json_option, print_json, say
from pando.backend.model.replies.base import to_wire
from pando.backend.model.text import counted


@click.command("verify")
@json_option
@pass_invocation
def command(invocation: Invocation, as_json: bool) -> None:
    """Check the store for damage, changing nothing. It fails if there is any."""
    from pando.backend.maintenance.verify import verify

    locations = invocation.locations()
    result = verify(locations)
    if as_json:
        print_json(to_wire(result))
        sys.exit(not result.sound)
    for line in (*(f"✗ {damage.message}" for damage in result.problems), *(f"! {gap}" for gap in result.gaps)):
        say(line)
    if result.sound:
        checked = ", ".join(counted(count, noun) for noun, count in result.checked.items())
        say(f"The store is sound: checked {checked or 'its tables, which hold no snapshot yet'}.")
        return
    say(f"Found {counted(result.problem_count, 'problem')}. Restore {locations.folder} from a backup.")
    say("Without one, save what can be read with `pando export`, and start again after `pando remove`.")
    sys.exit(1)
