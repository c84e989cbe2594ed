"""The History pane."""

from collections import Counter
from collections.abc import Callable
from datetime import datetime

from msgspec.structs import replace

from pando.app.workstation.code.messages import ChangeWanted, HistoryGrew, MergeWanted, Viewed, Viewpoint
from pando.app.workstation.host_link import Loader, attempt, attempted, host_of, tell
from pando.backend.model.replies.events import (
    Annotated,
    Connected,
    Event,
    ForksChanged,
    HeadMoved,
    JobChanged,
    SnapshotAdded,
)
from pando.backend.model.replies.history import HeadStep, LargeSnapshots, Timeline
from pando.backend.model.replies.jobs import JobMarks
from pando.backend.model.replies.work import ForkWork
from pando.widgets.dialogs import Prompt
from pando.widgets.find_in_list import FindInList, find_keys
from pando.widgets.history_graph import HistoryGraph, matches
from pando.widgets.keys import key
from pando.widgets.styled_text import set_titles


class HistoryPane(HistoryGraph, FindInList):
    """While it follows and the cursor is on the head, the cursor goes wherever the head does.

    The same holds for the head of the fork that the person has chosen to view.
    """

    FIND_IN = "summaries, authors, labels, tags and IDs"
    BINDING_GROUP_TITLE = "History"
    BINDINGS = [
        key("history-view", "enter,l,right", "choose", "view", "Read this snapshot's change", show=True),
        key("history-select", "s", "select", "select", "Make this snapshot the head", show=True),
        key("history-undo", "u", "travel('undo')", "undo", "Undo: select the head's parent", show=True),
        key("history-redo", "U", "travel('redo')", "redo", "Redo: select the child that was undone"),
        key("history-compare", "space", "compare", "compare", "Compare other snapshots with this one", show=True),
        key("history-tag", "t", "tag", "tag", "Add or remove a tag", show=True),
        key("history-title", "T", "annotate('title')", "title", "Give this snapshot a title"),
        key("history-label", "L", "annotate('label')", "label", "Give this snapshot a label"),
        key("history-follow", "f", "follow", "follow", "Follow the head, or stay put", show=True),
        *find_keys("history", "Find by summary, author, label, tag or ID", show=True),
        key("history-filter", "F", "filter", "filter", "Show only the snapshots that match", show=True),
        key("history-fold", "x", "fold", "fold", "Fold or unfold runs of small edits by one author", show=True),
        key("history-parent", "J", "parent", "parent", "Go to the parent"),
        key("history-child", "K", "child", "child", "Go to the newest child"),
        key("history-head", "at", "head", "head", "Go to the head"),
        key("history-merge", "m", "merge", "merge", "Merge this snapshot's fork into yours"),
        key("history-pick", "p", "apply('pick')", "pick", "Repeat this snapshot's change on the head"),
        key("history-revert", "R", "apply('revert')", "revert", "Take this snapshot's change back, on the head"),
        key("history-copy", "y", "copy", "copy ID", "Copy the snapshot's ID"),
    ]

    def __init__(self, clock: Callable[[], datetime]) -> None:
        super().__init__(clock, id="history")
        self.placeholder = "Capturing the project. Its first snapshot will appear here."
        self._follows = True
        self._from_start = True
        self._settled = self._large_settled = 0
        self._own_fork = self._viewed_fork = ""
        self._awaited: int | None = None
        self.start_on = 0
        self._loader = Loader(self, self._load, lambda why: self.set_count(self.count, why))
        self._marks_loader = Loader(self, self._load_marks, lambda _: None)

    def on_mount(self) -> None:
        self.set_interval(20, self.redraw)

    def hear(self, event: Event) -> None:
        self._from_start |= isinstance(event, Connected)
        if isinstance(event, Connected) or (isinstance(event, JobChanged) and event.job.state != "running"):
            self._marks_loader.request()
        if isinstance(event, Connected | SnapshotAdded | HeadMoved | ForksChanged):
            self._loader.request()
        elif isinstance(event, Annotated) and (entry := self.entries.get(int(event.snapshot_id))):
            self.entries[entry.id] = replace(entry, title=event.title, label=event.label, tags=event.tags)
            self._rearrange()

    @property
    def _followed_fork(self) -> str | None:
        if not self._follows or self.filter:
            return None
        if not self.current:
            return None if self.entries else self._own_fork
        names = (self._viewed_fork, self._own_fork)
        return next((name for name in names if name in self.forks and self._head_of(name) == self.current.id), None)

    def _head_of(self, fork: str) -> int:
        return int(self.forks[fork].head) if fork in self.forks else self.head

    def show_drafts(self, forks: list[ForkWork]) -> None:
        self.draft_counts = Counter()
        for work in forks:
            self.draft_counts[int(work.head)] += work.draft_count
        self.redraw()

    def view_fork(self, name: str) -> None:
        """Go to its head, and follow that."""
        self._viewed_fork, self._follows, self.filter = name, True, ""
        self._rearrange(self._head_of(name))

    async def _load(self) -> None:
        # After a lost connection even old snapshots are read again, since their annotations may have changed.
        is_first, self._from_start, own = self._from_start, False, host_of(self).fork
        host, after = host_of(self).on(own), None if is_first or not self._settled else str(self._settled)
        page = first = await host.ask("pane-history", Timeline, afterId=after)
        while not page.exhausted:
            page = await host.ask("pane-history", Timeline, afterId=page.snapshots[-1].snapshot_id)
            first.snapshots += page.snapshots
        snapshots = [entry for entry in first.snapshots if is_first or entry.id not in self.entries]
        if snapshots and self.folding:
            await self._load_large()
        forks = {fork.name: fork for fork in first.forks}
        if snapshots or forks != self.forks or own != self._own_fork:
            followed = self._followed_fork if own == self._own_fork else own
            if own != self._own_fork or self._viewed_fork not in forks:
                self._own_fork = self._viewed_fork = own
            self.forks, self.checkout = forks, int(first.base_id)
            self.head = int(forks[own].head if own in forks else first.head)
            self.add(snapshots)
            start, self.start_on = self.start_on if self.start_on in self.entries else None, 0
            self._rearrange(start or (None if followed is None else self._head_of(followed)))
            self.post_message(HistoryGrew(is_first))
        self._settled = int(first.settled_id)
        if self._awaited:
            self.go_when_listed(self._awaited)

    def go_when_listed(self, snapshot: int) -> None:
        """A receipt can come before the event that announces its snapshot."""
        self._awaited = None if snapshot in self.entries else snapshot
        if not self._awaited:
            self.go_to(snapshot)

    async def _load_large(self) -> None:
        page, after, settled = LargeSnapshots([], exhausted=False), self._large_settled, self._settled
        while not page.exhausted:
            page = await host_of(self).ask("pane-large", LargeSnapshots, afterId=str(after) if after else None)
            self.large.update(map(int, page.snapshot_ids))
            after = max(map(int, page.snapshot_ids), default=after)
        self._large_settled = settled

    async def _load_marks(self) -> None:
        self.job_marks = (await host_of(self).ask("job-marks", JobMarks)).marks
        self.redraw()

    def _rearrange(self, cursor_on: int | None = None) -> None:
        self.lay_out_again(cursor_on)
        self.moved()

    def moved(self) -> None:
        notes = [
            f"only {self.filter}" if self.filter else "",
            f"/{self.sought}" if self.sought else "",
            f"comparing with {self.compared}" if self.compared else "",
            "folded" if self.folding else "",
            self._following_words(),
        ]
        set_titles(self, subtitle=" · ".join(filter(None, notes)))
        if entry := self.current:
            against = self.compared if self.compared not in (None, entry.id) else self.before_run(entry)
            self.post_message(Viewed(Viewpoint(entry, against)))

    def _following_words(self) -> str:
        followed = self._followed_fork
        return "" if followed is None else "following" if followed == self._own_fork else f"following {followed}"

    def back(self) -> bool:
        """Drop the search, or else the filter, or else the comparison, if there is one."""
        if super().back():
            self._rearrange()
        elif self.filter:
            self._set_filter("")
        elif self.compared:
            self.compared = None
            self._rearrange()
        else:
            return False
        return True

    def action_choose(self) -> None:
        self.post_message(ChangeWanted())

    def action_select(self) -> None:
        async def select(snapshot: int) -> None:
            await host_of(self).call("history", select=str(snapshot))
            tell(self, f"Snapshot {snapshot} is the head. The next edit builds on it.")

        if (entry := self.current) and entry.id == self.head:
            tell(self, f"Snapshot {entry.id} is the head already.")
        elif entry:
            attempt(self, lambda: select(entry.id))

    @attempted
    async def action_travel(self, tool: str) -> None:
        result = await host_of(self).ask(tool, HeadStep)
        tell(self, f"{'Undid' if tool == 'undo' else 'Redid'} “{result.summary}”. The head is {result.head}.")
        if int(result.head) in self.entries:
            self.go_to(int(result.head))

    def action_compare(self) -> None:
        if entry := self.current:
            self.compared = None if self.compared == entry.id else entry.id
            self._rearrange(entry.id)

    def action_follow(self) -> None:
        self._follows = self._followed_fork is None
        if self._follows:
            self.filter = ""
        self._rearrange(self._head_of(self._viewed_fork) if self._follows else None)

    def go_to_match(self, direction: int) -> None:
        words, here = f"{self.sought} {self.filter}".lower().split(), self.current.id if self.current else 0
        found = [entry.id for entry in self.entries.values() if matches(entry, words)][::-direction]
        beyond = (each for each in found if (here - each) * direction > 0)
        self._go_or_tell(next(beyond, found[0] if found else None), f"No snapshot matches “{self.sought}”.")

    def action_filter(self) -> None:
        before = self.filter
        prompt = Prompt(
            "Filter the history", "Words of a summary, title, author, label, #tag or ID.", before, self._set_filter
        )
        self.app.push_screen(prompt, lambda text: self._set_filter(before if text is None else text))

    def _set_filter(self, text: str) -> None:
        self.filter = text.strip()
        self._rearrange()

    @attempted
    async def action_fold(self) -> None:
        await self._load_large()
        self.folding = not self.folding
        self._rearrange()

    def action_parent(self) -> None:
        if entry := self.current:
            self._go_or_tell(entry.parent, "The first snapshot has no parent.")

    def action_child(self) -> None:
        if entry := self.current:
            children = (
                each.id for each in self.entries.values() if entry.snapshot_id in (each.parent_id, each.merged_id)
            )
            self._go_or_tell(max(children, default=None), f"No snapshot builds on {entry.id}.")

    def action_merge(self) -> None:
        if not (entry := self.current):
            return
        heads = [name for name, fork in self.forks.items() if fork.head == entry.snapshot_id]
        if others := [name for name in (entry.fork, *heads) if name in self.forks and name != self._own_fork]:
            self.post_message(MergeWanted("merge", others[0]))
        else:
            tell(self, f"Snapshot {entry.id} is on no other fork.")

    def action_apply(self, action: str) -> None:
        if entry := self.current:
            self.post_message(MergeWanted(action, entry.snapshot_id, entry.title or entry.summary))

    def action_head(self) -> None:
        self._viewed_fork = self._own_fork
        self._go_or_tell(self.head, "There is no snapshot yet.")

    def _go_or_tell(self, snapshot: int | None, why_not: str) -> None:
        if snapshot:
            self.go_to(snapshot)
        else:
            tell(self, why_not)

    def action_copy(self) -> None:
        if entry := self.current:
            self.app.copy_to_clipboard(str(entry.id))
            tell(self, f"Copied {entry.id}.")

    @attempted
    async def action_tag(self) -> None:
        if entry := self.current:
            tags = ", ".join(entry.tags)
            advice = f"Naming one that it has removes it: {tags}" if tags else "It has no tags yet."
            if tag := (await self.app.push_screen_wait(Prompt(f"Tag snapshot {entry.id}", advice)) or "").strip():
                change = {"removeTags" if tag in entry.tags else "addTags": [tag]}
                await host_of(self).call("history", annotate=entry.snapshot_id, **change)

    @attempted
    async def action_annotate(self, field: str) -> None:
        if entry := self.current:
            advice = "It stands in place of the summary." if field == "title" else "A short name, such as before-api."
            prompt = Prompt(f"The {field} of snapshot {entry.id}", advice, getattr(entry, field))
            if text := (await self.app.push_screen_wait(prompt) or "").strip():
                await host_of(self).call("history", annotate=entry.snapshot_id, **{field: text})
