"""A review, printed."""

from pando.app.change_loop import report_build, report_omitted, report_warnings
from pando.app.output import say, say_text
from pando.backend.model.replies.review import DecidedReview, FileDiff, GitOutcome, ReviewEntry, ReviewOverview
from pando.backend.model.text import counted


def entry_line(entry: ReviewEntry) -> str:
    size = f"{counted(entry.file_count, 'file')} +{entry.added} -{entry.removed}"
    state = f"{entry.state}  FORCED" if entry.forced else entry.state
    return f"{entry.review_id}  {state}  {entry.title}  ({entry.author}, {size})"


def report_overview(review: ReviewOverview) -> None:
    say(f"Review {entry_line(review)}")
    if review.message.strip() != review.title:
        say("")
        say_text(review.message.strip(), indent="    ")
    if review.warning:
        say("", f"!!! {review.warning} !!!")
    say("")
    for item in review.summary:
        say(f"  {item.text}  (mechanical)" if item.mechanical else f"  {item.text}")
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
    for comment in review.comments:
        place = f" on {comment.place}" if comment.path else ""
        say(f"Comment{place}{' (old)' if comment.side == 'old' else ''}: {comment.text}")
    report_decision(review)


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
    else:
        say(f"{'Rejected' if review.state == 'rejected' else 'Changes requested'}. The changes stay in the head.")
    if decision.message:
        say_text(f"Message: {decision.message}")


def report_git(git: GitOutcome) -> None:
    if git.error:
        say_text(f"There is no git commit. {git.error}")
        say("`pando git commit` tries again.")
    else:
        say(f"Committed as {git.commit[:12]} on {git.branch or 'a detached HEAD'}.", *git.remarks)


def report_file(file: FileDiff) -> None:
    say("", f"[{file.file_id}] {file.change} {file.path}  ({', '.join(file.authors)})")
    for note in file.notes:
        say(note)
    for hunk in file.hunks:
        if not hunk.continued:
            mechanical = f"  (mechanical: {hunk.mechanical})" if hunk.mechanical else ""
            say(f"@@ [{hunk.hunk_id}] {hunk.within}".rstrip() + mechanical)
        say(*(f"{row.number:5} {row.mark}{''.join(text for text, _ in row.runs)}" for row in hunk.rows))
