"""A review, printed."""

from pando.app.change_loop import report_build, report_omitted, report_warnings
from pando.app.check_text import report_checks, report_risks
from pando.app.output import say, say_text
from pando.backend.model.replies.review import Comment, DecidedReview, FileDiff, GitOutcome, ReviewEntry, ReviewOverview
from pando.backend.model.text import counted


def entry_line(entry: ReviewEntry) -> str:
    size = f"{counted(entry.file_count, 'file')} +{entry.added} -{entry.removed}"
    state = f"{entry.state}  FORCED" if entry.forced else entry.state
    size += f", round {entry.round}" if entry.round > 1 else ""
    return f"{entry.review_id}  {state}  {entry.title}  ({entry.author}, {size})"


def report_overview(review: ReviewOverview) -> None:
    say(f"Review {entry_line(review)}")
    report_risks(review)
    report_checks(review)
    if review.message.strip() != review.title:
        say("")
        say_text(review.message.strip(), indent="    ")
    if review.warning:
        say("", f"!!! {review.warning} !!!")
    for comment in review.comments:
        _report_thread(comment)
    say("")
    for item in review.summary:
        remarks = {"mechanical": item.mechanical, "seen": item.seen, "rejected": item.rejected}
        say(f"  [{item.item_id}] {item.text}{_remarks(remarks)}")
    if review.withdrawn:
        say(f"  no longer changed: {', '.join(review.withdrawn)}")
    if more := review.summary_count - len(review.summary):
        say(f"  and {more} more")
    say("")
    report_omitted(review.omitted)
    if review.omitted and review.state == "open":
        say(f"Approval will not write those. `pando review include {review.review_id} [PATH…]` adds them.")
    report_build(review.build)
    for job in review.jobs:
        ending = job.state if job.exit_code is None else f"exit {job.exit_code}"
        if not job.check:
            ending += ", not a check"
        elif not job.exact:
            ending += ", maybe not on these very files" + (f". {job.why_not_counted}." if job.why_not_counted else "")
        say(f"$ {job.command}: {ending}")
    report_rejected(review)
    report_decision(review)


def report_rejected(review: ReviewOverview) -> None:
    rejected = [file for file in review.files if file.rejected]
    for file in rejected:
        say(f"Rejected{' in part' if file.rejected == 'partly' else ''}: [{file.file_id}] {file.path}")
    if more := review.rejected_file_count - len(rejected):
        say(f"and {more} more")


def _report_thread(comment: Comment) -> None:
    place = f" on {comment.place}" if comment.path else ""
    remarks = {"old": comment.side == "old", "changed since": comment.outdated, "resolved": bool(comment.resolved_in)}
    say("", f"Comment {comment.comment_id}{place}{_remarks(remarks)}")
    for author, text in [("you", comment.text), *((reply.author, reply.text) for reply in comment.replies)]:
        say_text(f"{author}: {text}", indent="    ")


def _remarks(remarks: dict[str, bool]) -> str:
    return f"  ({', '.join(held)})" if (held := [words for words, holds in remarks.items() if holds]) else ""


def report_decision(review: ReviewOverview | DecidedReview) -> None:
    if not (decision := review.decision):
        return
    if review.state == "approved":
        merged = ", merged with its own changes" if decision.merged else ""
        say(f"Approved: {counted(decision.file_count or 0, 'file')} written to the checkout{merged}.")
        if decision.rejected_count:
            say(f"Rejected, and still in the head: {counted(decision.rejected_count, 'change')}.")
        report_warnings(decision)
        if decision.lock_files:
            say(f"It changed {', '.join(decision.lock_files)}, so install the dependencies in the checkout.")
        if decision.git:
            report_git(decision.git)
    elif review.state == "conflicted":
        for conflict in decision.conflicts or ():
            say(f"{conflict.path}:{conflict.line}: {conflict.message}")
        say(f"Synced, with {counted(decision.conflict_count or 0, 'conflict')} to resolve in the sibling and commit.")
    elif review.state == "superseded":
        say(f"It is superseded by review {decision.superseded_by}.")
    elif review.state == "rejected":
        say("Rejected. The changes stay in the head, and out of later approvals until `pando review take`.")
    else:
        say("Changes requested. The changes stay in the head.")
    if decision.message:
        say_text(f"Message: {decision.message}")


def report_git(git: GitOutcome) -> None:
    if git.error:
        say_text(f"There is no git commit. {git.error}")
        say("`pando git commit` tries again.")
    else:
        say(f"Committed as {git.commit[:12]} on {git.branch or 'a detached HEAD'}.", *git.remarks)


def report_file(file: FileDiff) -> None:
    remarks = {
        f"since review {file.since}": file.is_since,
        "viewed": file.viewed,
        "rejected": file.rejected == "wholly",
    }
    say("", f"[{file.file_id}] {file.change} {file.path}  ({', '.join(file.authors)}){_remarks(remarks)}")
    for note in file.notes:
        say(note)
    for hunk in file.hunks:
        if not hunk.continued:
            mechanical = f"  (mechanical: {hunk.mechanical})" if hunk.mechanical else ""
            say(f"@@ [{hunk.hunk_id}] {hunk.within}".rstrip() + mechanical)
        for row in hunk.rows:
            number, choice = (
                "↪" if row.continued else row.number,
                {"wholly": "✗", "partly": "±", None: " "}[row.rejected],
            )
            say(f"{number:>5}{choice}{row.mark}{''.join(text for text, _ in row.runs)}")
            if row.written:
                say(f"writes {row.written}")
