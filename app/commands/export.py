"""pando export"""

import os
from pathlib import Path
from urllib.parse import quote_from_bytes

import click

from pando.app.invocation import Invocation, pass_invocation
from pando.app.output import say
from pando.backend.model.replies.history import Exported
from pando.backend.model.text import counted


@click.command("export")
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@click.option("--snapshot", metavar="ID", help="The snapshot to write, if not the head.")
@click.option("--skip-damaged", is_flag=True, help="Leave out the files that a damaged store cannot give.")
@pass_invocation
def command(invocation: Invocation, folder: Path, snapshot: str | None, skip_damaged: bool) -> None:
    """Write a snapshot's files into a new folder."""
    quoted = quote_from_bytes(os.fsencode(folder.absolute()))
    result = invocation.ask("export", Exported, folder=quoted, skipDamaged=skip_damaged, snapshotId=snapshot)
    say(f"Wrote {counted(result.file_count, 'file')} of snapshot {result.snapshot_id} to {folder}.")
    if count := result.skipped_count:
        more = ", …" if count > len(result.skipped_paths) else "."
        say(f"Left out {counted(count, 'damaged file')}: {', '.join(result.skipped_paths)}{more}")
