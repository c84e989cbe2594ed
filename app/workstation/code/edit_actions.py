"""The person's own edits, from the key to the snapshot."""

from collections.abc import Callable

from textual.widget import Widget

from pando.app.workstation.code import proposals
from pando.app.workstation.code.messages import Applied, Visit, spot_of
from pando.app.workstation.code.preview import Preview
from pando.app.workstation.code.proposals import Proposal
from pando.app.workstation.host_link import attempt, host_of, tell
from pando.backend.model.refusal import Json, Refusal
from pando.widgets.keys import key_for


class Editing:
    """What was entered and not applied is kept, and the same key on the same subject goes on with it."""

    def __init__(self, owner: Widget) -> None:
        self._owner = owner
        self._kept: dict[tuple[type, str], Proposal] = {}

    def start(self, wish: str, place: Json) -> None:
        attempt(self._owner, lambda: self._start(wish, place))

    def resume(self) -> None:
        if self._kept:
            self.preview(next(reversed(self._kept.values())))
        else:
            tell(self._owner, "No edit is waiting.")

    def preview(self, proposal: Proposal, cancelled: Callable[[], object] = bool) -> None:
        attempt(self._owner, lambda: self._review(proposal, cancelled))

    async def _start(self, wish: str, place: Json) -> None:
        at = {"documentId": place["documentId"]} if wish == "edit-file" else spot_of(place)
        wanted = "node" if wish.startswith("edit") else "symbol"
        subject = await host_of(self._owner).call("pane-subject", snapshotId=place["snapshotId"], at=at, wanted=wanted)
        proposal = _kind_of(wish, subject)(self._owner, subject)
        proposal = self._kept.get(_key_of(proposal), proposal)
        proposal.subject = subject | {"line": place.get("line", 1)}
        if await self._ask(proposal):
            await self._review(proposal)

    async def _ask(self, proposal: Proposal, refused_at: Json | None = None) -> bool:
        try:
            return await proposal.ask(refused_at)
        finally:
            # An editor may fail after it has saved, or bring the text back to what it was.
            if proposal.kept_in:
                self._keep(proposal)
            elif isinstance(proposal, proposals.EditText):
                self._forget(proposal)

    async def _review(self, proposal: Proposal, cancelled: Callable[[], object] = bool) -> None:
        owner = self._owner
        self._keep(proposal)
        outcome = await owner.app.push_screen_wait(Preview(proposal)) or {}
        if "revise" in outcome:
            if await self._ask(proposal, outcome["revise"]):
                self.preview(proposal)
        elif "visit" in outcome:
            owner.post_message(
                Visit(outcome["snapshotId"], outcome["visit"], lambda: self.preview(proposal, cancelled))
            )
        elif "applied" in outcome:
            self._forget(proposal)
            owner.post_message(Applied(outcome["applied"]))
        elif "discard" in outcome:
            self._forget(proposal)
        elif proposal.has_input:
            tell(owner, f"Nothing was changed. {key_for(owner, 'edit-resume', 'ctrl+e')} returns to this edit.")
        else:
            cancelled()

    def _keep(self, proposal: Proposal) -> None:
        if proposal.has_input:
            self._kept.pop(_key_of(proposal), None)
            self._kept[_key_of(proposal)] = proposal

    def _forget(self, proposal: Proposal) -> None:
        self._kept.pop(_key_of(proposal), None)
        proposal.discard()


def _key_of(proposal: Proposal) -> tuple[type, str]:
    return type(proposal), proposal.subject.get("nodeId") or proposal.subject["documentId"]


def _kind_of(wish: str, subject: Json) -> type[Proposal]:
    if wish.startswith("edit"):
        return proposals.EditText
    if wish == "delete":
        return proposals.Delete
    if wish == "parameters":
        if "parameters" not in subject:
            hint = "Put the cursor on a function, a method, or a class with a constructor."
            raise Refusal("not-callable", f"{subject['name']} has no parameters to change.", hint)
        return proposals.ChangeParameters
    if "nodeId" not in subject:
        return proposals.MoveEntry
    if "symbolId" not in subject:
        raise Refusal("not-applicable", f"`{subject['name']}` declares nothing.", f"Choose a name or a file to {wish}.")
    return proposals.Rename if wish == "rename" else proposals.MoveSymbol
