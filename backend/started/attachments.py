"""What the person attaches to a message, as a label for them and as words for the agent."""

from typing import Annotated

from msgspec import Meta
from msgspec.structs import asdict

from pando.backend.agents.messages import Quote, quote_of_place
from pando.backend.jobs.service import Jobs
from pando.backend.model.ids import parse_id
from pando.backend.model.limits import MAX_PROMPT_CHARACTERS
from pando.backend.model.refusal import Refusal
from pando.backend.model.replies.agents import Attachment
from pando.backend.model.requests import Id, Request, optional_id
from pando.backend.model.text import clip
from pando.backend.panes.find import place_with_id
from pando.backend.workspace.view import View
from pando.backend.workspace.workspace import Workspace


class Attached(Request, frozen=True):
    """One of: a node, symbol or document by its `id`; a job; or a hunk, as a `path` with its `diff`."""

    id: Id | None = None
    snapshot_id: Id | None = None
    job_id: Annotated[str, Meta(max_length=80)] | None = None
    path: Annotated[str, Meta(min_length=1, max_length=4096)] | None = None
    diff: Annotated[str, Meta(min_length=1, max_length=MAX_PROMPT_CHARACTERS)] | None = None

    def __post_init__(self) -> None:
        given = {name for name, value in asdict(self).items() if value is not None}
        if given not in ({"id"}, {"id", "snapshot_id"}, {"job_id"}, {"path", "diff"}):
            raise ValueError("An attachment is an `id` with or without `snapshotId`, a `jobId`, or a `path` and `diff`")


def attached_place(view: View, wanted: str) -> Attachment:
    if place := place_with_id(view, parse_id(wanted)):
        return Attachment(**asdict(place), snapshot_id=str(view.snapshot_id))
    raise Refusal("not-found", f"{wanted} is nothing in snapshot {view.snapshot_id}.", "Attach a node or a document.")


def quote_of(workspace: Workspace, agent: str, attached: Attached) -> Quote:
    if attached.id:
        return quote_of_place(attached_place(workspace.view(optional_id(attached.snapshot_id)), attached.id))
    if attached.job_id:
        return _job(workspace, agent, attached.job_id)
    return Quote(f"a hunk of {attached.path}", f"this hunk of {attached.path}:\n{attached.diff}")


def _job(workspace: Workspace, agent: str, job_id: str) -> Quote:
    jobs = workspace.service(Jobs)
    job = jobs.get(job_id)
    outcome = job.state if job.exit_code is None else f"exit code {job.exit_code}"
    label = f"job `{clip(job.command, 200)}` ({outcome})"
    about = f"{label}, jobId {job.id}, on snapshot {job.snapshot_id}."
    if job.saw_withheld and job.author.name != agent:
        withheld = "It had withheld files or variables, so its output is left out. Run it yourself."
        return Quote(f"{label}, without its output, which may hold secrets", f"{about} {withheld}")
    return Quote(label, f"{about} Its output:\n{jobs.excerpt(job)}")
