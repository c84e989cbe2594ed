"""Taking the checkout's changes in, with the questions that it may raise."""

from textual.dom import DOMNode

from pando.app.workstation.host_link import host_of, tell
from pando.app.workstation.questions import offer
from pando.backend.model.refusal import Json, Refusal
from pando.backend.model.replies.checkout import Synced
from pando.backend.model.text import counted
from pando.widgets.question import Answer

_QUESTIONS = {
    "branch-switched": ("yes", "Sync from another branch?", Answer("c", "Carry the unapproved work over")),
    "conflict": ("conflicts", "Sync with conflicts?", Answer("m", "Bring the conflicts in as marked drafts")),
}


async def sync(node: DOMNode, answers: Json) -> None:
    tell(node, "Syncing…")
    try:
        result = await host_of(node).ask("sync", Synced, **answers)
    except Refusal as refusal:
        if refusal.code not in _QUESTIONS:
            raise
        field, title, answer = _QUESTIONS[refusal.code]
        node.app.clear_notifications()
        offer(node, refusal, title, answer, lambda: sync(node, answers | {field: True}))
        return
    if not result.synced:
        tell(node, "The checkout has nothing new.")
    elif conflicts := result.conflict_count:
        advice = "Resolve the marked drafts in the sibling, or ask an agent to."
        tell(node, f"Synced, with {counted(conflicts, 'conflict')}. {advice}", refused=True)
    else:
        errors = result.new_diagnostic_count
        trouble = f" It adds {counted(errors, 'error')}." if errors else ""
        tell(node, f"Synced. The head is {result.snapshot_id}.{trouble}", refused=bool(errors))
