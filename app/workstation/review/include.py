"""Adding to a review the ignored files that it omits."""

from textual.dom import DOMNode

from pando.app.workstation.host_link import host_of, tell
from pando.app.workstation.review.queue_pane import QueuePane
from pando.backend.model.refusal import Refusal
from pando.backend.model.replies.changes import Committed
from pando.backend.model.replies.review import ReviewOverview
from pando.widgets.dialogs import Picker, among
from pando.widgets.row_list import Row


async def include_omitted(node: DOMNode, review: ReviewOverview) -> None:
    if not (files := [file for file in review.omitted if file.reason != "pandoignore"]):
        raise Refusal("not-found", f"Review {review.review_id} omits no file that it can hold.", "")
    rows = [Row([(f" {file.path}", ""), (f"  {file.why}", "muted")], target=[file.path]) for file in files]
    if len(files) > 1:
        rows.insert(0, Row([(f" All {len(files)} files", "strong")], target=[file.path for file in files]))
    about = "What you include enters history, and a new review shows it."
    if paths := await node.app.push_screen_wait(Picker("Include", "Type to find a file", among(rows), about=about)):
        tell(node, "Building it with those…")
        again = await host_of(node).ask("review-include", Committed, reviewId=review.review_id, paths=paths)
        tell(node, f"Review {again.review_id} replaces it, with what you included.")
        node.screen.query_one(QueuePane).go_to(again.review_id)
