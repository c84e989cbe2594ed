"""The person's side of the requests that wait for them."""

from collections.abc import Callable
from typing import Annotated

from msgspec import Meta

from pando.backend.agents.questions import QUESTION, pass_answer_on
from pando.backend.checkout.secret_questions import SECRET_FILE, note_answer
from pando.backend.jobs.confinement.agreement import UNCONFINED, note_agreement
from pando.backend.jobs.needs import JOB_NEEDS, grant_needs
from pando.backend.model.limits import MAX_PROMPT_CHARACTERS, PAGE_SIZE
from pando.backend.model.replies.requests import PersonRequest, PersonRequests
from pando.backend.model.requests import Count, Id, Request
from pando.backend.started.runner import FAILED
from pando.backend.started.service import start_again
from pando.backend.tools.tool import Call, tool
from pando.backend.workspace.person_requests import Requests
from pando.backend.workspace.workspace import Workspace

# What an answer does, by the request's kind. A kind whose asker only waits for the answer needs no entry.
EFFECTS: dict[str, Callable[[Workspace, PersonRequest], None]] = {
    UNCONFINED: note_agreement,
    JOB_NEEDS: grant_needs,
    SECRET_FILE: note_answer,
    FAILED: start_again,
    QUESTION: pass_answer_on,
}


class ListRequest(Request, frozen=True):
    """The open ones, oldest first. With `all`, also those that were answered or withdrawn."""

    all: bool = False
    offset: Count = 0


class AnswerRequest(Request, frozen=True):
    """`text` goes with a choice that `takesText`."""

    request_id: Id
    answer: Annotated[str, Meta(max_length=200)]
    text: Annotated[str, Meta(max_length=MAX_PROMPT_CHARACTERS)] = ""


@tool("list-requests", "List what waits for the person's answer.", audience="person", read_only=True)
def _list(call: Call, request: ListRequest) -> PersonRequests:
    requests = call.workspace.service(Requests)
    found, end = requests.all() if request.all else requests.open(), request.offset + PAGE_SIZE
    return PersonRequests(found[request.offset : end], sum(each.state == "open" for each in found), end >= len(found))


@tool("answer-request", "Answer a request with one of its choices.", audience="person")
def _answer(call: Call, request: AnswerRequest) -> PersonRequest:
    def effect(answered: PersonRequest) -> None:
        if answered.kind in EFFECTS:
            EFFECTS[answered.kind](call.workspace.main, answered)

    return call.workspace.service(Requests).answer(request.request_id, request.answer, effect, request.text)
