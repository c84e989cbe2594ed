"""Driving the change loop of an in-process project."""

from pando.backend.edits.apply.whole_files import apply_text_changes
from pando.backend.edits.pipeline import Edit, run_edit
from pando.backend.model.snapshots import PERSON, Author
from pando.backend.workspace.drafts import Draft

LINES = "".join(f"line {number}\n" for number in range(1, 41))


def draft(path, content):
    if content is None or isinstance(content, Draft):
        return content or Draft(path)
    return Draft(path, "file", 0o644, content if isinstance(content, bytes) else content.encode())


def edit(project, files, by="tester"):
    """One unchecked snapshot of whole files: text, bytes, a Draft, or None to delete."""
    drafts = [draft(*each) for each in files.items()]
    deed = Edit(Author(by) if by else PERSON, "entry", "write-entry", checked=False)
    run_edit(project.workspace, deed, lambda candidate: apply_text_changes(candidate, drafts))


def status(project, **fields):
    return {each["path"]: each["change"] for each in project.ok("change", action="status", **fields)["files"]}


def commit(project, message="Change it", **fields):
    return project.ok("change", action="commit", message=message, **fields)["reviewId"]


def person(project, tool, review, **fields):
    return project.ok(f"review-{tool}", reviewId=review, by=None, **fields)


def refusal(project, review, **fields):
    return project.refused("review-approve", reviewId=review, by=None, **fields)


def build(project, **fields):
    return project.ok("change", action="build", **fields)


def errors(result):
    """Of a build, or of a refusal."""
    listed = result["places"] if "hint" in result and "status" not in result else result["diagnostics"]
    return sorted(((each["path"], each["line"], each["code"]) for each in listed), key=str)
