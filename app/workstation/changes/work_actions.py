"""What the keys of the Changes screen do to a fork's work. Each can be undone, or changes no file."""

import base64
from collections.abc import Awaitable, Callable, Sequence
from typing import NamedTuple

from textual.dom import DOMNode

from pando.app.workstation.editor import EditorFile
from pando.app.workstation.host_link import HostLink, host_of, tell
from pando.backend.model.refusal import Json, Refusal
from pando.backend.model.replies.changes import Committed, Reverted
from pando.backend.model.replies.receipts import Receipt
from pando.backend.model.replies.work import ConflictSide, DraftsWritten, DraftText, ForkWork, Work, WorkFile
from pando.backend.model.text import counted
from pando.widgets.dialogs import Prompt
from pando.widgets.keys import key_for
from pando.widgets.question import Answer, Question
from pando.widgets.work_rows import Scope

_FILES_NAMED = 3


class _Done(NamedTuple):
    words: str
    at: Scope
    undo: Callable[[], Awaitable[object]]


class WorkActions:
    def __init__(self, node: DOMNode) -> None:
        self._node = node
        self._done: list[_Done] = []
        self._unstaged_message = ""

    def _on(self, fork: str) -> HostLink:
        return host_of(self._node).on(fork)

    async def _ask(self, question: Question) -> str | None:
        answer: str | None = await self._node.app.push_screen_wait(question)
        return answer

    async def keep(self, work: ForkWork, files: Sequence[WorkFile]) -> None:
        if not (drafts := [file for file in files if file.part == "drafts"]):
            is_marked = any(file.conflict_count for file in files)
            raise Refusal("not-found", "Resolve the conflicts first." if is_marked else "There is no draft here.", "")
        kept = await self._on(work.name).ask("change", Receipt, action="keep", paths=_paths_of(drafts))
        errors = f" It adds {counted(kept.new_diagnostic_count, 'error')}." if kept.new_diagnostic_count else ""
        tell(self._node, f"Kept {_named(drafts)} as snapshot {kept.snapshot_id}.{errors}", refused=bool(errors))

    async def discard(self, work: ForkWork, files: Sequence[WorkFile]) -> None:
        if not files:
            raise Refusal("not-found", "There is nothing here to discard.", "")
        drafts = [file for file in files if file.part != "kept"]
        answers = [Answer("n", "Leave everything as it is")]
        if drafts:
            answers.append(Answer("d", f"Discard {counted(len(drafts), 'draft')}: back to the head"))
        if any(file.part != "drafts" for file in files):
            answers.append(Answer("a", "Discard all their changes, drafts too: back to the checkout"))
        authors = ", ".join(sorted({name for file in files for name in file.authors}))
        lines = [_named(files) + (f", by {authors}" if authors else ""), f"{self._undo_key} brings it back."]
        answer = await self._ask(Question(f"Discard from {work.name}?", lines, answers))
        host, at = self._on(work.name), Scope(work.name, files[0].part, files[0].path)
        if answer == "d":
            written = await host.ask("discard-drafts", DraftsWritten, paths=_paths_of(drafts))
            self._note_written(at, written, f"Discarded the draft of {_named(drafts)}.")
        elif answer == "a":
            reverted = await host.ask("change", Reverted, action="revert", paths=_paths_of(files))
            self._note_done(_Done(f"Discarded {_named(files)}.", at, lambda: _take_back(host, reverted)))

    async def resolve(self, fork: str, path: str, digest: str, side: ConflictSide, line: int | None) -> None:
        host = self._on(fork)
        written = await host.ask("resolve-conflict", DraftsWritten, path=path, digest=digest, side=side, line=line)
        left = f"Took {side}. {path} has {counted(written.conflict_count, 'conflict')} left."
        done = left if written.conflict_count else f"Resolved {path}."
        self._note_written(Scope(fork, "conflicts", path), written, done)

    async def edit(self, fork: str, path: str, line: int, *, was_marked: bool) -> None:
        """The text stays in its temporary file until it is saved."""
        host = self._on(fork)
        read = await host.ask("pane-draft", DraftText, path=path)
        file = EditorFile(path.rpartition("/")[2][-100:], base64.b64decode(read.content_base64))
        try:
            text = file.edit(self._node.app, line)
        finally:
            if not (is_changed := file.is_changed):
                file.discard()
        if not is_changed:
            tell(self._node, "Nothing was changed.")
            return
        try:
            written = await self._save(host, path, read.digest, text)
        except Refusal as refusal:
            lines = [refusal.explanation, f"Your text is in {file.path}"]
            await self._ask(Question(f"{path} was not saved", lines, [Answer("n", "Close")]))
            return
        file.discard()
        left = f" It has {counted(written.conflict_count, 'conflict')} left." if written.conflict_count else ""
        done = f"Resolved {path}." if was_marked and not left else f"Saved {path} as a draft.{left}"
        self._note_written(Scope(fork, "conflicts" if was_marked else "drafts", path), written, done)

    async def _save(self, host: HostLink, path: str, digest: str, text: bytes) -> DraftsWritten:
        content = base64.b64encode(text).decode()
        try:
            return await host.ask("save-draft", DraftsWritten, path=path, digest=digest, contentBase64=content)
        except Refusal as refusal:
            if refusal.code != "changed-meanwhile":
                raise
            answers = [Answer("n", "Leave the newer text"), Answer("O", "Overwrite it. A copy is kept")]
            if await self._ask(Question("Overwrite?", [f"{path} was changed while you edited it."], answers)) != "O":
                raise
        return await self._save(host, path, (await host.ask("pane-draft", DraftText, path=path)).digest, text)

    async def stage(self, work: ForkWork, files: Sequence[WorkFile]) -> None:
        if not files:
            raise Refusal("nothing-to-commit", "There is nothing here to stage.", "")
        if marked := [file for file in files if file.conflict_count]:
            raise Refusal("conflict-markers", f"Resolve the conflicts in {_named(marked)} first.", "")
        is_all = {file.path for file in files} == {file.path for file in work.files}
        what = f"all of {work.name}" if is_all else _named(files)
        prompt = Prompt(f"Stage {what} for review", "Say what it does.", self._unstaged_message)
        if not (message := (await self._node.app.push_screen_wait(prompt) or "").strip()):
            return
        self._unstaged_message = message
        request = {"action": "commit", "message": message, "paths": None if is_all else _paths_of(files)}
        if staged := await self._commit(self._on(work.name), request):
            self._unstaged_message = ""
            tell(self._node, f"Staged review {staged.review_id}. {key_for(self._node, 'screen-review', '2')} opens it.")

    async def _commit(self, host: HostLink, request: Json) -> Committed | None:
        tell(self._node, "Building it…")
        try:
            return await host.ask("change", Committed, **request)
        except Refusal as refusal:
            self._node.app.clear_notifications()
            answers = [Answer("n", "Leave it unstaged")]
            if refusal.code == "new-diagnostics":
                answers.append(Answer("f", "Stage it anyway, marked as broken"))
            detail = "\n".join(f"{place} {place.message}" for place in refusal.places)
            lines = [refusal.message.partition(f" {refusal.places[0]}: ")[0] if detail else refusal.message]
            answer = await self._ask(Question("It was not staged", [*lines, refusal.hint], answers, detail=detail))
        return await self._commit(host, request | {"force": True}) if answer == "f" else None

    async def undo(self) -> Scope:
        """The result is where it was done."""
        if not self._done:
            copies = key_for(self._node, "drafts", "C")
            raise Refusal("not-found", "There is nothing to undo here.", f"{copies} lists the copies of drafts.")
        done = self._done.pop()
        await done.undo()
        tell(self._node, f"Undid “{done.words.removesuffix('.')}”.")
        return done.at

    @property
    def _undo_key(self) -> str:
        return key_for(self._node, "changes-undo", "u")

    def _note_written(self, at: Scope, written: DraftsWritten, words: str) -> None:
        self._note_done(_Done(words, at, lambda: self._on(at.fork).call("undo-drafts", undoId=written.undo_id)))

    def _note_done(self, done: _Done) -> None:
        self._done.append(done)
        tell(self._node, f"{done.words} {self._undo_key} undoes it.")


async def _take_back(host: HostLink, reverted: Reverted) -> None:
    """Moving the head back keeps the work's authors, but would set newer work aside."""
    forks = (await host.ask("pane-work", Work)).forks or []
    if any((work.name, work.head, work.draft_count) == (host.fork, reverted.snapshot_id, 0) for work in forks):
        await host.call("history", select=reverted.previous_snapshot_id)
    else:
        await host.call("fork", action="revert", snapshotId=reverted.snapshot_id, conflicts=True)


def _paths_of(files: Sequence[WorkFile]) -> list[str]:
    return sorted({path for file in files for path in (file.path, file.old_path) if path})


def _named(files: Sequence[WorkFile]) -> str:
    paths = list(dict.fromkeys(file.path for file in files))
    return ", ".join(paths) if len(paths) <= _FILES_NAMED else counted(len(paths), "file")
