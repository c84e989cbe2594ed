"""A review, printed."""

from pando.app.change_loop import report_build, report_warnings
from pando.app.output import say
from pando.backend.model.refusal import Json
from pando.backend.model.text import counted


def entry_line(entry: Json) -> str:
    size = f"{counted(entry['fileCount'], 'file')} +{entry['added']} -{entry['removed']}"
    state = entry["state"] + "  FORCED" * entry["forced"]
    return f"{entry['reviewId']}  {state}  {entry['title']}  ({entry['author']}, {size})"


def report_overview(review: Json) -> None:
    say(f"Review {entry_line(review)}")
    if review["message"].strip() != review["title"]:
        say("\n" + "\n".join(f"    {line}" for line in review["message"].strip().splitlines()))
    if review["warning"]:
        say(f"\n!!! {review['warning']} !!!")
    say("")
    for item in review["summary"]:
        say(f"  {item['text']}{'  (mechanical)' * item['mechanical']}")
    if more := review["summaryCount"] - len(review["summary"]):
        say(f"  and {more} more")
    say("")
    report_build(review["build"])
    for job in review["jobs"]:
        ending = f"exit {job['exitCode']}" if "exitCode" in job else job["state"]
        caveat = ""
        if not job["check"]:
            caveat = ", not a check"
        elif not job["exact"]:
            why = f". {job['whyNotCounted']}." if "whyNotCounted" in job else ""
            caveat = f", maybe not on these very files{why}"
        say(f"$ {job['command']}: {ending}{caveat}")
    for comment in review["comments"]:
        place = ":".join(str(comment[key]) for key in ("path", "line") if key in comment)
        say(f"Comment{f' on {place}' * bool(place)}{' (old)' * (comment.get('side') == 'old')}: {comment['text']}")
    if review["decision"]:
        report_decision(review)


def report_decision(review: Json) -> None:
    decision, state = review["decision"], review["state"]
    if state == "approved":
        merged = ", merged with its own changes" * decision["merged"]
        say(f"Approved: {counted(decision['fileCount'], 'file')} written to the checkout{merged}.")
        if decision["rejectedCount"]:
            say(f"Rejected, and still in the head: {counted(decision['rejectedCount'], 'change')}.")
        report_warnings(decision)
        if locks := decision.get("lockFiles"):
            say(f"It changed {', '.join(locks)}, so install the dependencies in the checkout.")
        if git := decision.get("git"):
            say(
                f"There is no git commit. {git['error']}"
                if "error" in git
                else f"Committed as {git['commit'][:12]} on {git['branch'] or 'a detached HEAD'}."
            )
    elif state == "conflicted":
        for each in decision["conflicts"]:
            say(f"{each['path']}:{each['line']}: {each['message']}")
        say(f"Synced, with {counted(decision['conflictCount'], 'conflict')} to resolve in the sibling and commit.")
    elif state == "superseded":
        say(f"It is superseded by review {decision['supersededBy']}.")
    else:
        say(f"{'Rejected' if state == 'rejected' else 'Changes requested'}. The changes stay in the head.")
    if decision.get("message"):
        say(f"Message: {decision['message']}")


def report_file(page: Json, *, is_first: bool) -> None:
    if is_first:
        say(f"\n[{page['fileId']}] {page['change']} {page['path']}  ({', '.join(page['authors'])})")
        for note in page["notes"]:
            say(note)
    for hunk in page["hunks"]:
        if not hunk["continued"]:
            mechanical = f"  (mechanical: {hunk['mechanical']})" if hunk["mechanical"] else ""
            say(f"@@ [{hunk['hunkId']}] {hunk['within']}".rstrip() + mechanical)
        say(
            "\n".join(
                f"{row['number']:5} {row['mark']}{''.join(text for text, _ in row['runs'])}" for row in hunk["rows"]
            )
        )
