"""pando relocate"""

from pathlib import Path

import click

from pando.app.invocation import Invocation, pass_invocation
from pando.app.output import say
from pando.backend.host.exclusive import exclusive_access
from pando.backend.model.refusal import Refusal
from pando.backend.workspace.locations import check_capturable
from pando.backend.workspace.moved_checkout import former_place, start_afresh


@click.command("relocate")
@click.argument("former", metavar="[OLD_PATH]", required=False, type=click.Path(path_type=Path))
@click.option("--fresh", is_flag=True, help="Give this checkout a new workspace, and leave the old one as it is.")
@pass_invocation
def command(invocation: Invocation, former: Path | None, fresh: bool) -> None:
    """Carry a workspace over to this checkout, which was moved here from OLD_PATH."""
    from pando.backend.maintenance.relocate import check_relocatable, relocate

    if fresh and former:
        raise click.UsageError("Give OLD_PATH or --fresh, not both.")
    new = invocation.locations()
    check_capturable(new.checkout)
    if fresh:
        if new.store.exists():
            raise Refusal("invalid-request", f"{new.checkout} has a workspace.", "Delete it with `pando remove`.")
        start_afresh(new)
        say(f"{new.checkout} gets a new workspace when it is next opened.")
        return
    old = invocation.locations(former) if former else former_place(new)
    if old is None:
        message = f"No workspace seems to belong to a former place of {new.checkout}."
        raise Refusal("not-found", message, "Name the path that it had: `pando relocate OLD_PATH`.")
    check_relocatable(old, new)
    with exclusive_access(old):
        relocate(old, new)
    say(f"The workspace of {old.checkout} now belongs to {new.checkout}.")
