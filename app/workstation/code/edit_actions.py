"""The person's own edits, from the key to the snapshot."""

from collections.abc import Callable

from textual.widget import Widget

from pando.app.workstation.code import proposals
from pando.app.workstation.code.messages import Applied, Pointed, Visit
from pando.app.workstation.code.preview import Discard, GoTo, Preview, Revise
from pando.app.workstation.code.proposals import CodeProposal, Proposal
from pando.app.workstation.host_link import attempt, host_of, tell
from pando.backend.model.refusal import Place, Refusal
from pando.backend.model.replies.base import to_wire
from pando.backend.model.replies.code import CodeSpot, Subject
from pando.backend.model.replies.receipts import Receipt
from pando.widgets.keys import key_for


class EditFlow:
    """What was entered and not applied is kept, and the same key on the same subject goes on with it."""

    def __init__(self, owner: Widget, fork: str = "") -> None:
        self._owner, self._fork = owner, fork
        self._kept: dict[tuple[type, str], CodeProposal] = {}

    def start(self, pointed: Pointed) -> None:
        attempt(self._owner, lambda: self._start(pointed))

    def resume(self) -> None:
        if self._kept:
            self.preview(next(reversed(self._kept.values())))
        else:
            tell(self._owner, "No edit is waiting.")

    def preview(self, proposal: Proposal, cancelled: Callable[[], object] = bool) -> None:
        attempt(self._owner, lambda: self._review(proposal, cancelled))

    async def _start(self, pointed: Pointed) -> None:
        action, place, host = pointed.action, pointed.place, host_of(self._owner)
        at = to_wire(CodeSpot(place.document_id) if action == "edit-file" else place)
        wanted = "node" if action.startswith("edit") else "symbol"
        subject = await host.ask("pane-subject", Subject, snapshotId=pointed.snapshot_id, at=at, wanted=wanted)
        proposal = _kind_of(action, subject)(self._owner, subject)
        proposal = self._kept.get(_key_of(proposal), proposal)
        proposal.subject, proposal.line, proposal.fork = subject, place.line or 1, self._fork
        if await self._ask(proposal):
            await self._review(proposal)

    async def _ask(self, proposal: Proposal, refused_at: Place | None = None) -> bool:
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
        match await owner.app.push_screen_wait(Preview(proposal)):
            case Revise(refused_at):
                if await self._ask(proposal, refused_at):
                    self.preview(proposal)
            case GoTo(snapshot, place):
                owner.post_message(Visit(snapshot, place, lambda: self.preview(proposal, cancelled)))
            case Receipt() as receipt:
                self._forget(proposal)
                owner.post_message(Applied(receipt))
            case Discard():
                self._forget(proposal)
            case None if proposal.has_input:
                tell(owner, f"Nothing was changed. {key_for(owner, 'edit-resume', 'ctrl+e')} returns to this edit.")
            case None:
                cancelled()

    def _keep(self, proposal: Proposal) -> None:
        if isinstance(proposal, CodeProposal) and proposal.has_input:
            self._kept.pop(_key_of(proposal), None)
            self._kept[_key_of(proposal)] = proposal

    def _forget(self, proposal: Proposal) -> None:
        if isinstance(proposal, CodeProposal):
            self._kept.pop(_key_of(proposal), None)
        proposal.discard()


def _key_of(proposal: CodeProposal) -> tuple[type, str]:
    return type(proposal), proposal.subject.node_id or proposal.subject.document_id


def _kind_of(action: str, subject: Subject) -> type[CodeProposal]:
    if action.startswith("edit"):
        return proposals.EditText
    if action == "delete":
        return proposals.Delete
    if action == "parameters":
        if subject.parameters is None:
            hint = "Put the cursor on a function, a method, or a class with a constructor."
            raise Refusal("not-callable", f"{subject.name} has no parameters to change.", hint)
        return proposals.ChangeParameters
    if not subject.node_id:
        return proposals.MoveEntry
    if not subject.symbol_id:
        raise Refusal("not-applicable", f"`{subject.name}` declares nothing.", f"Choose a name or a file to {action}.")
    return proposals.Rename if action == "rename" else proposals.MoveSymbol
