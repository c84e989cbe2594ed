"""pando drafts"""

from datetime import datetime

import click

from pando.app.change_loop import change_loop, paths_argument
from pando.app.draft_words import files_of, occasion_of
from pando.app.invocation import Invocation, pass_invocation
from pando.app.output import json_option, print_json, say, size_text, unless_json
from pando.backend.model.replies.base import to_wire
from pando.backend.model.replies.drafts import CopiedDrafts, DraftCopies, DraftCopy, Restored
from pando.backend.model.text import counted

_copy_argument = click.argument("copy_id", metavar="COPY")


@click.group("drafts", invoke_without_command=True)
@json_option
@click.pass_context
def command(context: click.Context, as_json: bool) -> None:
    """Get back drafts that were destroyed or set aside. By default, list the copies."""
    if context.invoked_subcommand is None:
        context.invoke(_list, as_json=as_json)


@command.command("list")
@json_option
@pass_invocation
def _list(invocation: Invocation, as_json: bool) -> None:
    """List the copies of drafts, newest first."""
    with change_loop(invocation) as loop:
        pages, _ = loop.pages(DraftCopies, loop.call("drafts", ()))
    copies = [copy for page in pages for copy in page.copies]
    if as_json:
        print_json(to_wire(DraftCopies(copies, exhausted=True)))
    elif not copies:
        say("There are no copies of drafts.", to_errors=True)
    else:
        for copy in copies:
            say(_described(copy))


@command.command("show")
@_copy_argument
@json_option
@pass_invocation
def _show(invocation: Invocation, copy_id: str, as_json: bool) -> None:
    """List the files of a copy."""
    with change_loop(invocation) as loop:
        pages, _ = loop.pages(CopiedDrafts, loop.call("drafts", (), copyId=copy_id))
    files = [file for page in pages for file in page.files]
    if as_json:
        print_json(to_wire(CopiedDrafts(copy_id, files, exhausted=True)))
        return
    for file in files:
        size = size_text(file.byte_length) if file.kind == "file" else file.kind
        say(f"{size:>10}  {file.path}")


@command.command("restore")
@_copy_argument
@paths_argument
@json_option
@pass_invocation
def _restore(invocation: Invocation, copy_id: str, paths: tuple[str, ...], as_json: bool) -> None:
    """Put a copy's drafts back in the sibling. Those that make way are copied first."""
    with change_loop(invocation) as loop:
        restored = unless_json(loop.call("restore", paths, copyId=copy_id), Restored, as_json)
    say(f"Restored {counted(restored.file_count, 'draft')}." if restored.file_count else "They are there already.")
    for path in restored.conflicts:
        say(f"conflict: {path} has changed since, and now has markers.")
    if restored.previous_copy_id:
        say(f"The drafts that made way are in copy {restored.previous_copy_id}.")


def _described(copy: DraftCopy) -> str:
    when = f"{datetime.fromisoformat(copy.created_at).astimezone():%b %d %H:%M}, " if copy.created_at else ""
    return f"{copy.copy_id:>8}  {files_of(copy)}  ({when}{occasion_of(copy)})"
