"""Choosing one of the recoverable copies of a fork's drafts, and restoring it."""

from textual.dom import DOMNode

from pando.app.draft_words import files_of, occasion_of
from pando.app.workstation.host_link import HostLink, clock_of, tell
from pando.backend.model.replies.drafts import DraftCopies, DraftCopy, Restored
from pando.backend.model.snapshots import MAIN
from pando.backend.model.text import counted
from pando.widgets.dialogs import Picker, among
from pando.widgets.history_graph import age
from pando.widgets.question import Answer, Question
from pando.widgets.row_list import Row
from pando.widgets.styled_text import clipped

_FILES_CELLS = 30


async def choose_copy(node: DOMNode, host: HostLink) -> None:
    page = await host.ask("change", DraftCopies, action="drafts")
    copies = page.copies
    while page.next_request:
        page = await host.ask("change", DraftCopies, **page.next_request)
        copies += page.copies
    where = "" if host.fork == MAIN else f" on {host.fork}"
    if not copies:
        tell(node, f"There are no copies of drafts{where}. They are made around jobs, and before the head moves.")
        return
    rows = [_row(node, copy) for copy in copies]
    picker = Picker(f"Copies of drafts{where}", "Type to find a file or a command", among(rows))
    if copy := await node.app.push_screen_wait(picker):
        await _restore(node, host, copy)


def _row(node: DOMNode, copy: DraftCopy) -> Row[DraftCopy]:
    files = clipped([(f" {files_of(copy)}", "")], _FILES_CELLS)
    when = age(copy.created_at, clock_of(node)()) if copy.created_at else ""
    return Row([*files, (f"  {occasion_of(copy)}", "muted")], aside=[(f" {when} ", "muted")], target=copy)


async def _restore(node: DOMNode, host: HostLink, copy: DraftCopy) -> None:
    lines = [
        files_of(copy),
        f"As they were {occasion_of(copy)}.",
        "No head moves. Drafts that make way are copied first.",
    ]
    answers = [Answer("y", "Restore"), Answer("n", "Leave everything as it is")]
    if (
        await node.app.push_screen_wait(Question(f"Restore {counted(copy.file_count, 'draft')}?", lines, answers))
        != "y"
    ):
        return
    restored = await host.ask("change", Restored, action="restore", copyId=copy.copy_id)
    done = f"Restored {counted(restored.file_count, 'draft')}." if restored.file_count else "They are there already."
    if restored.conflicts:
        done += f" Changed since, and now marked: {', '.join(restored.conflicts[:3])}."
    tell(node, done, refused=bool(restored.conflicts))
