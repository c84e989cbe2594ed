"""The person's git repository."""

from typing import Annotated

from msgspec import Meta

from pando.backend.model.limits import MAX_COMMIT_MESSAGE
from pando.backend.model.replies.git import GitStatus
from pando.backend.model.replies.review import ReviewOverview
from pando.backend.model.requests import Request
from pando.backend.review.git_commits import GitCommits
from pando.backend.review.pages import overview
from pando.backend.review.reviews import Reviews
from pando.backend.tools.tool import Call, tool

CommitMessage = Annotated[str, Meta(pattern=r"^\s*[^\s\x00][^\x00]*\Z", max_length=MAX_COMMIT_MESSAGE)]


class CommitRequest(Request, frozen=True):
    commit_message: CommitMessage | None = None
    environment: dict[str, str] | None = None
    in_terminal: bool = False


@tool("git-status", "Give the branch, and what waits for a git commit.", audience="person", read_only=True)
def _status(call: Call, _: Request) -> GitStatus:
    return GitCommits(call.workspace).status()


@tool("git-commit", "Try again the git commit of an approval.", audience="person")
def _commit(call: Call, request: CommitRequest) -> ReviewOverview:
    commits = GitCommits(call.workspace, request.environment)
    review_id = commits.try_again(request.commit_message, in_terminal=request.in_terminal)
    return overview(call.workspace, call.workspace.service(Reviews).get(review_id))
