"""The preview of an edit: what its dry run would change, or why it is refused."""

from collections.abc import Iterator
from typing import NamedTuple

import msgspec
from textual.app import ComposeResult

from pando.app.workstation.code.diff_list import DiffList, KeyedDialog
from pando.app.workstation.code.proposals import EditText, Merge, Proposal
from pando.app.workstation.host_link import Loader, attempted
from pando.backend.model.limits import PAGE_SIZE
from pando.backend.model.refusal import Place, Refusal
from pando.backend.model.replies.checkout import Merged
from pando.backend.model.replies.code import CodeSpot, Trial, TriedLine
from pando.backend.model.replies.receipts import Receipt, ReportedRisk
from pando.backend.model.risks import MAY_CHANGE_BEHAVIOUR
from pando.backend.model.text import counted
from pando.widgets.bars import KeyBar
from pando.widgets.diff_rows import diff_rows, wrapped_rows
from pando.widgets.keys import key, key_for
from pando.widgets.question import Answer, Question
from pando.widgets.row_list import Row
from pando.widgets.styled_text import set_titles
from pando.widgets.type_ahead import run_in_turn

_FROM_THE_CHECK = ("new-diagnostics", "binding-changed", "unsafe-invocation", "matched-by-shape", "load-order")
_WITHOUT_A_HOST = ("host-lost", "host-stopped", "host-unavailable")


class Revise(NamedTuple):
    refused_at: Place | None


class GoTo(NamedTuple):
    snapshot: int
    place: CodeSpot


class Discard:
    pass


class _TriedSpot(CodeSpot, kw_only=True):
    """What is nearest to a `place` of the dry run in the program as it is. A file that is not there has no ID."""

    place: Place


class Preview(KeyedDialog[Receipt | Revise | GoTo | Discard]):
    """It applies only what it shows: if the head has moved since, it shows the edit on the new head instead."""

    BINDING_GROUP_TITLE = "Preview of an edit"
    BINDINGS = [
        key("preview-apply", "a", "apply", "apply", "Apply the edit as it is shown", show=True),
        key("preview-accept", "A", "accept", "accept the risks", "Apply it, and accept its risks", show=True),
        key("preview-revise", "e", "revise", "revise", "Go on with what you entered", show=True),
        key("preview-overwrite", "O", "overwrite", "overwrite", "Preview your text over the newer one", show=True),
        key("preview-uncheck", "exclamation_mark", "uncheck", "unchecked", "Preview it without the check", show=True),
        key("preview-mark", "m", "mark", "mark conflicts", "Preview it with the conflicts as marked drafts", show=True),
        key("preview-discard", "D", "discard", "discard", "Discard what you entered", show=True),
    ]

    def __init__(self, proposal: Proposal) -> None:
        super().__init__(proposal.title)
        self._proposal = proposal
        self.diff = DiffList(placeholder="Checking…")
        self._receipt: Receipt | None = None
        self._refusal: Refusal | None = None
        self._head: str | None = None
        self._checked = True
        self._is_applying = False
        self._news = ""
        self._loader = Loader(self, self._try, lambda why: self.diff.show_rows([], why))

    def compose(self) -> ComposeResult:
        with self.frame:
            yield from (self.diff, KeyBar())

    def on_mount(self) -> None:
        self._loader.request()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        code = self._refusal.code if self._refusal else ""
        return {
            "apply": bool(self._receipt and (self._receipt.changed_file_count or _conflict_count(self._receipt))),
            "accept": code == MAY_CHANGE_BEHAVIOUR,
            "mark": code == "conflict" and isinstance(self._proposal, Merge),
            "revise": self._proposal.has_input and not self._is_applying,
            "discard": self._proposal.has_input and not self._is_applying,
            "overwrite": code == "changed-meanwhile",
            "uncheck": self._checked and code in _FROM_THE_CHECK,
            "close": not self._is_applying,
        }.get(action, True)

    def _wait(self, doing: str) -> None:
        self._receipt = self._refusal = self.diff.next_offset = None
        self.diff.show_rows([], doing)
        self.refresh_bindings()

    async def _call(self, **options: object) -> Receipt:
        tool, arguments = self._proposal.request()
        return await self._proposal.host.ask(
            tool, self._proposal.reply, **arguments, **options, compilerCheck=self._checked
        )

    async def _try(self) -> None:
        host, receipt, refusal = self._proposal.host, None, None
        self._wait("Checking…")
        try:
            await host.call("pane-forget-trial")
            receipt = await self._call(dryRun=True)
        except Refusal as error:
            refusal = error
        places = _objections(refusal) if refusal else _remarks(receipt) if receipt else []
        trial = Trial(0, [], None, snapshot_id="", places=[])
        if not (refusal and refusal.code in _WITHOUT_A_HOST):
            asked = [{"path": place.path, "line": place.line} for place in places]
            trial = await host.ask("pane-trial", Trial, places=asked)
        self._receipt, self._refusal, self.diff.next_offset = receipt, refusal, trial.next_offset
        self._head = trial.snapshot_id or None
        verdict, placed = list(self._verdict()), self._place_rows(list(zip(places, trial.places, strict=False)))
        self.diff.show_rows([*verdict, *placed, *diff_rows(trial.rows)])
        if refusal and trial.places:
            self.diff.cursor = len(verdict)
        kept_in = self._proposal.kept_in
        set_titles(self.frame, subtitle=f"your text is in {kept_in}" if kept_in else "")
        self.refresh_bindings()

    def _verdict(self) -> Iterator[Row]:
        width = self.diff.size.width
        if self._news:
            yield Row([(f" ! {self._news}", "warning strong")])
        if risks := _risks(self._refusal):
            yield Row([(" ! It may change behaviour", "warning strong"), (" · nothing was changed", "muted")])
            for risk in risks:
                yield from wrapped_rows(risk.message, "", width)
            yield from wrapped_rows(
                f"{key_for(self, 'preview-accept', 'A')} accepts that and applies it.", "muted", width
            )
        elif refusal := self._refusal:
            yield Row([(" ✗ Refused", "refused strong"), (" · nothing was changed", "muted")])
            message = refusal.message.partition(f" {refusal.places[0]}: ")[0] if refusal.places else refusal.message
            if self.check_action("mark", ()):
                mark_key, places = key_for(self, "preview-mark", "m"), counted(refusal.place_count, "place")
                message = f"It conflicts in {places}. {mark_key} previews it with the conflicts as marked drafts."
            yield from wrapped_rows(message, "", width)
            yield from wrapped_rows(refusal.hint, "muted", width)
        elif (receipt := self._receipt) and (receipt.changed_file_count or _conflict_count(receipt)):
            is_checked, files = receipt.semantic_status == "checked", counted(receipt.changed_file_count, "file")
            mark = (" ✓ Checked", "checked strong") if is_checked else (" ! Not checked", "warning strong")
            if count := _conflict_count(receipt):
                mark = (f" ! {counted(count, 'conflict')}", "warning strong")
                files = f"{files} merged"
            yield Row([mark, (f" · {files} · on snapshot {self._head}", "muted")])
            if count:
                text = f"It leaves {counted(count, 'conflict')} in the sibling, to resolve in Changes."
                yield from wrapped_rows(text, "warning", width)
            for file in receipt.unjudged:
                yield from wrapped_rows(f"Not judged: {file.path}. {file.reason}", "warning", width)
            if gaps := receipt.missing_child_count:
                text = f"It leaves {counted(gaps, 'gap')} in the code. Nothing builds until each is filled."
                yield from wrapped_rows(text, "warning", width)
        else:
            yield Row([(" This would change nothing.", "strong")])
        yield Row([])

    def _place_rows(self, places: list[tuple[Place, TriedLine]]) -> Iterator[Row]:
        risks = _risks(self._refusal)
        mark = (" ✗ ", "refused") if self._refusal and not risks else (" ! ", "warning")
        for place, tried in places:
            nearest = tried.target or CodeSpot("")
            target = _TriedSpot(nearest.document_id, line=nearest.line, place=place)
            yield Row([mark, (str(place), "strong")], target=target, is_heading=True)
            yield from wrapped_rows(place.message, "", self.diff.size.width, target)
            if tried.runs is not None:
                yield Row(tried.runs, [(f"{place.line:>5}   ", "muted")], target=target)
        total = sum(risk.place_count for risk in risks) or (self._refusal.place_count if self._refusal else 0)
        if self._receipt:
            total = self._receipt.warning_count + self._receipt.missing_child_count + _conflict_count(self._receipt)
        if total > len(places):
            yield Row([(f"   and {total - len(places)} more", "muted")])
        if places:
            yield Row([])

    @attempted
    async def on_diff_list_chosen(self, message: DiffList.Chosen) -> None:
        target: CodeSpot | None = message.target
        if not isinstance(target, _TriedSpot):
            asked = [{"documentId": message.target.document_id, "line": message.target.line}]
            target = (await self._proposal.host.ask("pane-trial", Trial, places=asked)).places[0].target
        if not (target and target.document_id):
            raise Refusal("not-found", "That file is not there yet.", "The edit would make it.")
        self.dismiss(GoTo(int(self._head or 0), target.spot))

    def action_accept(self) -> None:
        self._apply(accept=[risk.code for risk in _risks(self._refusal)])

    def action_apply(self) -> None:
        self._apply()

    def _apply(self, **options: object) -> None:
        async def apply() -> None:
            try:
                receipt = await self._call(expectedSnapshotId=self._head, **options)
            except Refusal as refusal:
                self._news = refusal.message
                if head := refusal.details.get("head"):
                    self._news = f"The head moved to {head}, so nothing was applied. This is the edit there."
                self._loader.request()
            else:
                self.dismiss(receipt)
            finally:
                self._is_applying = False

        self._is_applying = True
        self._wait("Applying…")
        run_in_turn(self, apply())

    def action_revise(self) -> None:
        target = self.diff.target
        self.dismiss(Revise(target.place if isinstance(target, _TriedSpot) and target.place.line else None))

    @attempted
    async def action_overwrite(self) -> None:
        if isinstance(self._proposal, EditText):
            await self._proposal.overwrite()
            self._loader.request()

    def action_mark(self) -> None:
        if isinstance(self._proposal, Merge):
            self._proposal.marks_conflicts = True
            self._loader.request()

    def action_uncheck(self) -> None:
        self._checked = False
        self._loader.request()

    @attempted
    async def action_discard(self) -> None:
        answers = [Answer("k", "Keep it"), Answer("d", "Discard it")]
        question = Question("Discard?", ["What you wrote has not been applied."], answers)
        if not self._proposal.kept_in or await self.app.push_screen_wait(question) == "d":
            self.dismiss(Discard())


def _conflict_count(receipt: Receipt) -> int:
    return receipt.conflict_count if isinstance(receipt, Merged) else 0


def _risks(refusal: Refusal | None) -> list[ReportedRisk]:
    return msgspec.convert(refusal.details.get("risks", []), list[ReportedRisk]) if refusal else []


def _objections(refusal: Refusal) -> list[Place]:
    risky = [Place(at.path, at.line, at.message) for risk in _risks(refusal) for at in risk.places]
    return risky[:PAGE_SIZE] or list(refusal.places)


def _remarks(receipt: Receipt) -> list[Place]:
    conflicts = receipt.conflicts if isinstance(receipt, Merged) else []
    places = [Place(conflict.path, conflict.line, conflict.message) for conflict in conflicts]
    places += [Place(warning.path, warning.line, warning.message) for warning in receipt.warnings]
    places += [Place(gap.path, gap.line, f"The {gap.role} will be missing.") for gap in receipt.missing_children]
    return places[:PAGE_SIZE]
