"""The Change tab."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime

from pando.app.workstation.code.messages import Viewpoint
from pando.app.workstation.code.place_tabs import ListTab
from pando.app.workstation.host_link import host_of
from pando.backend.model.replies.code import ChangePage, CodeSpot
from pando.backend.model.replies.diffs import ChangeRows
from pando.backend.model.replies.work import ForkWork
from pando.backend.model.snapshots import MAIN
from pando.backend.model.text import counted
from pando.widgets.diff_rows import diff_rows, remark_rows
from pando.widgets.history_graph import author_run, badges_of, fork_run
from pando.widgets.keys import key_for
from pando.widgets.row_list import Row
from pando.widgets.styled_text import Run


class ChangeTab(ListTab):
    """More files are loaded as the end of the list comes near."""

    def __init__(self) -> None:
        super().__init__("change", "A snapshot's change will appear here.")
        self._shown: Viewpoint | None = None
        self._drafted: list[ForkWork] = []
        self.start_at = 0

    def show_drafts(self, forks: list[ForkWork]) -> None:
        """Those whose drafts wait on the snapshot in view."""
        earlier, self._drafted = self._drafted, forks
        if self.viewpoint and [work.stamp for work in forks] != [work.stamp for work in earlier]:
            self.view(self.viewpoint)

    async def load(self, viewpoint: Viewpoint) -> None:
        drafts = [row for work in self._drafted for row in await self._draft_rows(work)]
        result = await self._page(viewpoint, 0)
        remarks = remark_rows(result.remarks or [], self.size.width)
        rows = [*drafts, *_heading(viewpoint, result), *remarks, *diff_rows(result.rows)]
        if viewpoint == self._shown and self.cursor < len(rows):
            self.replace_rows(rows)
        else:
            self.show_rows(rows)
        if self.start_at:
            self.place_cursor(self.start_at, centre=True)
        self._shown, self.start_at, self.next_offset = viewpoint, 0, result.next_offset

    async def _draft_rows(self, work: ForkWork) -> list[Row[CodeSpot]]:
        """A draft's lines are in no snapshot, so its rows lead to its file as a whole."""
        page = await host_of(self).on(work.name).ask("pane-work-diff", ChangeRows, part="drafts")
        where = "" if work.name == host_of(self).fork else f" of {work.name}"
        title = [(f" ✎ {counted(work.draft_count, 'draft')}{where}", "warning strong"), (" on this snapshot", "")]
        advice = [(" · ", "muted"), (key_for(self, "screen-changes", "6"), "key"), (" keeps or discards", "muted")]
        rows = [replace(row, target=row.target and CodeSpot(row.target.document_id)) for row in diff_rows(page.rows)]
        if page.next_offset:
            rows.append(Row([(f" and {counted(page.file_count - page.next_offset, 'more file')}", "muted")]))
        return [Row([*title, *advice]), *rows, Row([])]

    async def page_at(self, offset: int) -> tuple[list[Row[CodeSpot]], int | None]:
        assert self._shown
        page = await self._page(self._shown, offset)
        return list(diff_rows(page.rows)), page.next_offset

    async def _page(self, viewpoint: Viewpoint, offset: int) -> ChangePage:
        snapshots = {"snapshotId": viewpoint.snapshot_id, "againstId": viewpoint.against_id}
        return await host_of(self).ask("pane-change", ChangePage, **snapshots, offset=offset)


def _heading(viewpoint: Viewpoint, result: ChangePage) -> Iterator[Row]:
    entry, files = viewpoint.entry, counted(result.file_count or 0, "file")
    if viewpoint.against:
        yield Row([(f" From snapshot {viewpoint.against} to snapshot {entry.id}", "strong")])
        yield Row([(f" {files}" if result.file_count else " They hold the same files.", "muted")])
        return
    yield Row([(" ", ""), *badges_of(entry), (entry.title or entry.summary, "strong")])
    if entry.title:
        yield Row([(f" {entry.summary}", "")])
    facts: list[Run] = [author_run(entry.author)]
    if entry.fork not in (MAIN, entry.author):
        facts.append(fork_run(entry.fork, entry.author))
    if entry.merged_id and entry.base_id != entry.snapshot_id:
        facts.append((f"merges {entry.merged_id} into {entry.parent_id}", "muted"))
    if entry.parent:
        status = entry.semantic_status
        facts += [(files, "muted"), ("✓ checked", "checked") if status == "checked" else (f"! {status}", "warning")]
    if (git := result.git) and git.commit:
        facts.append((f"git {git.branch or 'detached'} {git.commit[:8]}", "muted"))
    facts.append((f"{datetime.fromisoformat(entry.created_at).astimezone():%d %b %H:%M}", "muted"))
    yield Row([(" ", ""), *[run for fact in facts for run in ((" · ", "muted"), fact)][1:]])
    if not entry.parent:
        yield Row([])
        yield Row([(" This is the checkout as it was captured.", "muted")])
        yield Row([(" Each edit will be a snapshot above it.", "muted")])
        yield Row([(" To connect your agent, run ", "muted"), ("pando setup", "key"), (".", "muted")])
        yield Row([])
