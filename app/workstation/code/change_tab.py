"""The Change tab."""

from collections.abc import Iterator
from datetime import datetime

from pando.app.workstation.code.messages import Viewpoint
from pando.app.workstation.code.place_tabs import ListTab
from pando.app.workstation.host_link import host_of
from pando.backend.model.replies.code import ChangePage
from pando.backend.model.snapshots import MAIN
from pando.backend.model.text import counted
from pando.widgets.diff_rows import diff_rows, remark_rows
from pando.widgets.history_graph import author_run, badges_of, fork_run
from pando.widgets.row_list import Row
from pando.widgets.styled_text import Run


class ChangeTab(ListTab):
    """More files are loaded as the end of the list comes near."""

    def __init__(self) -> None:
        super().__init__("change", "A snapshot's change will appear here.")
        self._rest: tuple[Viewpoint, int] | None = None

    async def load(self, viewpoint: Viewpoint) -> None:
        result = await self._page(viewpoint, 0)
        remarks = remark_rows(result.remarks or [], self.size.width)
        self.show_rows([*_heading(viewpoint, result), *remarks, *diff_rows(result.rows)])
        self._rest = (viewpoint, result.next_offset) if result.next_offset else None

    @property
    def has_more(self) -> bool:
        return self._rest is not None

    async def extend(self) -> None:
        if rest := self._rest:
            result = await self._page(*rest)
            if rest is self._rest:
                self.add_rows(list(diff_rows(result.rows)))
                self._rest = (rest[0], result.next_offset) if result.next_offset else None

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
        yield Row([(" An agent connects by running ", "muted"), ("pando serve", "key"), (".", "muted")])
        yield Row([])
