"""Taking the checkout's changes in, with the questions that it may raise."""

from functools import partial

from textual.dom import DOMNode

from pando.app.workstation.host_link import host_of, tell
from pando.app.workstation.questions import offer
from pando.backend.model.refusal import Json, Refusal
from pando.backend.model.replies.checkout import Synced
from pando.backend.model.text import counted
from pando.widgets.keys import key_for
from pando.widgets.question import Answer

# By refusal, the question, and the field that each answer sets.
_QUESTIONS = {
    "branch-switched": (
        "Sync from another branch?",
        {
            Answer("c", "Carry the unapproved work over"): "yes",
            Answer("p", "Park it as a fork, and sync without it"): "park",
        },
    ),
    "conflict": ("Sync with conflicts?", {Answer("m", "Bring the conflicts in as marked drafts"): "conflicts"}),
}


async def sync(node: DOMNode, answers: Json) -> None:
    tell(node, "Syncing…")
    try:
        result = await host_of(node).ask("sync", Synced, **answers)
    except Refusal as refusal:
        if refusal.code not in _QUESTIONS:
            raise
        title, fields = _QUESTIONS[refusal.code]
        node.app.clear_notifications()
        ways = {answer: partial(sync, node, answers | {field: True}) for answer, field in fields.items()}
        offer(node, refusal, title, ways)
        return
    if not result.synced:
        tell(node, "The checkout has nothing new.")
    elif conflicts := result.conflict_count:
        advice = f"{key_for(node, 'screen-changes', '6')} lists them, to resolve."
        tell(node, f"Synced, with {counted(conflicts, 'conflict')}. {advice}", refused=True)
    else:
        errors = result.new_diagnostic_count
        trouble = f" It adds {counted(errors, 'error')}." if errors else ""
        parked = f" The unapproved work is parked as fork {result.parked_fork}." if result.parked_fork else ""
        tell(node, f"Synced. The head is {result.snapshot_id}.{parked}{trouble}", refused=bool(errors))
