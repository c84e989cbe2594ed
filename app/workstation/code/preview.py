"""The preview of an edit: what its dry run would change, or why it is refused."""

from collections.abc import Iterator

from textual.app import ComposeResult

from pando.app.workstation.code.diff_list import DiffList, KeyedDialog
from pando.app.workstation.code.proposals import EditText, Proposal
from pando.app.workstation.host_link import Loader, attempt, host_of
from pando.backend.model.limits import PAGE_SIZE
from pando.backend.model.refusal import Json, Refusal
from pando.backend.model.text import counted
from pando.widgets.bars import KeyBar
from pando.widgets.diff_rows import diff_rows, wrapped_rows
from pando.widgets.keys import key
from pando.widgets.question import Answer, Question
from pando.widgets.row_list import Row
from pando.widgets.styled_text import from_wire, set_titles

_FROM_THE_CHECK = ("new-diagnostics", "binding-changed", "unsafe-invocation", "matched-by-shape", "load-order")
_WITHOUT_A_HOST = ("host-lost", "host-stopped", "host-unavailable")
# These hints speak of requests, which the person does not write.
_AGENTS_WORDS = ("compilerCheck", "transaction", "browse-code", "pando-guide", "write-entry")


class Preview(KeyedDialog):
    """It applies only what it shows: if the head has moved since, it shows the edit on the new head instead.

    It is dismissed with `applied` and the receipt, or with the wish to `revise`, `discard` or `visit` a place.
    """

    BINDING_GROUP_TITLE = "Preview of an edit"
    BINDINGS = [
        key("preview-apply", "a", "apply", "apply", "Apply the edit as it is shown", show=True),
        key("preview-revise", "e", "revise", "revise", "Go on with what you entered", show=True),
        key("preview-overwrite", "O", "overwrite", "overwrite", "Preview your text over the newer one", show=True),
        key("preview-uncheck", "exclamation_mark", "uncheck", "unchecked", "Preview it without the check", show=True),
        key("preview-discard", "D", "discard", "discard", "Discard what you entered", show=True),
    ]

    def __init__(self, proposal: Proposal) -> None:
        super().__init__(proposal.title)
        self._proposal = proposal
        self.diff = DiffList(None, "Checking…")
        self._receipt: Json | None = None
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
            "apply": bool(self._receipt and self._receipt["changedFileCount"]),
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

    async def _call(self, **terms: object) -> Json:
        tool, arguments = self._proposal.request()
        return await host_of(self).call(tool, **arguments, **terms, compilerCheck=self._checked)

    async def _try(self) -> None:
        host, receipt, refusal = host_of(self), None, None
        self._wait("Checking…")
        try:
            await host.call("pane-forget-trial")
            receipt = await self._call(dryRun=True)
        except Refusal as error:
            refusal = error
        places = refusal.details.get("places", []) if refusal else _remarks(receipt or {})
        trial: Json = {"rows": [], "places": [], "nextOffset": None}
        if not (refusal and refusal.code in _WITHOUT_A_HOST):
            trial = await host.call("pane-trial", places=[{"path": p["path"], "line": p["line"]} for p in places])
        self._receipt, self._refusal, self.diff.next_offset = receipt, refusal, trial["nextOffset"]
        self._head = trial.get("snapshotId")
        placed = [place | found for place, found in zip(places, trial["places"], strict=False)]
        self.diff.show_rows([*self._verdict(), *self._place_rows(placed), *diff_rows(trial["rows"])])
        if refusal:
            self.diff.cursor = next((n for n, row in enumerate(self.diff.rows) if "path" in (row.target or ())), 0)
        kept_in = self._proposal.kept_in
        set_titles(self.frame, subtitle=f"your text is in {kept_in}" if kept_in else "")
        self.refresh_bindings()

    def _verdict(self) -> Iterator[Row]:
        width = self.diff.size.width
        if self._news:
            yield Row([(f" ! {self._news}", "warning strong")])
        if refusal := self._refusal:
            yield Row([(" ✗ Refused", "refused strong"), (" · nothing was changed", "muted")])
            message, first = refusal.message, next(iter(refusal.details.get("places", ())), None)
            yield from wrapped_rows(
                message.partition(f" {first['path']}:{first['line']}: ")[0] if first else message, "", width
            )
            sentences = refusal.hint.replace("invocationArgument", "argument for the calls").split(". ")
            yield from wrapped_rows(
                ". ".join(s for s in sentences if not any(w in s for w in _AGENTS_WORDS)), "muted", width
            )
        elif (receipt := self._receipt) and receipt["changedFileCount"]:
            holes = receipt.get("missingChildCount", 0)
            mark = (
                (" ✓ Checked", "checked strong")
                if receipt["semanticStatus"] == "checked"
                else (" ! Not checked", "warning strong")
            )
            yield Row(
                [mark, (f" · {counted(receipt['changedFileCount'], 'file')} · on snapshot {self._head}", "muted")]
            )
            for each in receipt.get("unjudged", ()):
                yield from wrapped_rows(f"Not judged: {each['path']}. {each['reason']}", "warning", width)
            if holes:
                text = f"It leaves {counted(holes, 'gap')} in the code. Nothing builds until each is filled."
                yield from wrapped_rows(text, "warning", width)
        else:
            yield Row([(" This would change nothing.", "strong")])
        yield Row([])

    def _place_rows(self, places: list[Json]) -> Iterator[Row]:
        mark = (" ✗ ", "refused") if self._refusal else (" ! ", "warning")
        for place in places:
            target = {**place.get("target", {}), "path": place["path"], "triedLine": place["line"]}
            yield Row([mark, (f"{place['path']}:{place['line']}", "strong")], target=target, is_heading=True)
            yield from wrapped_rows(place["message"], "", self.diff.size.width, target)
            if "runs" in place:
                yield Row(from_wire(place["runs"]), [(f"{place['line']:>5}   ", "muted")], target=target)
        counts = self._refusal.details if self._refusal else self._receipt or {}
        total = counts.get("placeCount", 0) + counts.get("warningCount", 0) + counts.get("missingChildCount", 0)
        if total > len(places):
            yield Row([(f"   and {total - len(places)} more", "muted")])
        if places:
            yield Row([])

    def on_diff_list_chosen(self, message: DiffList.Chosen) -> None:
        async def visit(target: Json) -> None:
            if "path" not in target:
                asked = [{"documentId": target["documentId"], "line": target["line"]}]
                target = (await host_of(self).call("pane-trial", places=asked))["places"][0].get("target", {})
            if "documentId" in target:
                self.dismiss({"visit": target, "snapshotId": int(self._head or 0)})
            else:
                raise Refusal("not-found", "That file is not there yet.", "The edit would make it.")

        attempt(self, lambda: visit(message.target))

    def action_apply(self) -> None:
        async def apply() -> None:
            try:
                receipt = await self._call(expectedSnapshotId=self._head)
            except Refusal as refusal:
                moved = (
                    f"The head moved to {refusal.details.get('head')}, so nothing was applied. This is the edit there."
                )
                self._news = moved if "head" in refusal.details else refusal.message
                self._loader.request()
            else:
                self.dismiss({"applied": receipt})
            finally:
                self._is_applying = False

        self._is_applying = True
        self._wait("Applying…")
        self.run_worker(apply())

    def action_revise(self) -> None:
        target = self.diff.target or {}
        line = target.get("triedLine")
        self.dismiss({"revise": {"path": target["path"], "line": line} if line else None})

    def action_overwrite(self) -> None:
        if isinstance(self._proposal, EditText):
            self._proposal.read_in = self._head
            self._loader.request()

    def action_uncheck(self) -> None:
        self._checked = False
        self._loader.request()

    def action_discard(self) -> None:
        def discard(answer: str | None) -> None:
            if answer == "d":
                self.dismiss({"discard": True})

        if self._proposal.kept_in:
            answers = [Answer("k", "Keep it"), Answer("d", "Discard it")]
            self.app.push_screen(Question("Discard?", ["What you wrote has not been applied."], answers), discard)
        else:
            discard("d")


def _remarks(receipt: Json) -> list[Json]:
    gaps = [each | {"message": f"The {each['role']} will be missing."} for each in receipt.get("missingChildren", ())]
    return [*receipt.get("warnings", ()), *gaps][:PAGE_SIZE]
