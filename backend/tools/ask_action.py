"""The task tool's action `ask`."""

from typing import Annotated

from msgspec import Meta

from pando.backend.agents.questions import ask_question, await_answer, open_questions
from pando.backend.model import limits
from pando.backend.model.refusal import invalid
from pando.backend.model.replies.requests import AskedQuestion
from pando.backend.model.requests import Id, Request
from pando.backend.started.conversations import Conversations
from pando.backend.started.roster import Roster
from pando.backend.tools.pano_actions import BoardCall
from pando.backend.workspace.workspace import Workspace

_Option = Annotated[str, Meta(pattern=r"\S", max_length=limits.MAX_OPTION_CHARACTERS)]


class Ask(Request, frozen=True):
    question: Annotated[str, Meta(pattern=r"\S", max_length=limits.MAX_QUESTION_CHARACTERS)] | None = None
    options: Annotated[tuple[_Option, ...], Meta(max_length=limits.MAX_QUESTION_OPTIONS)] = ()
    detail: Annotated[str, Meta(max_length=limits.MAX_REQUEST_DETAIL_CHARACTERS)] = ""
    request_id: Id | None = None
    wait_ms: Annotated[int, Meta(ge=0, le=1000 * limits.MAX_TASK_WAIT_SECONDS)] | None = None

    def __post_init__(self) -> None:
        if (self.question is None) == (self.request_id is None):
            raise ValueError("Give a `question`, or the `requestId` of one that you have asked")
        if self.request_id and (self.options or self.detail):
            raise ValueError("`options` and `detail` go with a `question`")


def ask(call: BoardCall, payload: Ask) -> AskedQuestion:
    fork, agent = call.fork, call.author.name
    if fork is None or call.author.is_person:
        raise invalid("Only an agent in a project can ask a question.", "Reply to a task, or comment on a doc.")
    is_started = fork.service(Roster).runs(agent)
    request_id = payload.request_id or _put(fork, agent, payload, is_started)
    usual_seconds = 0 if is_started else limits.TASK_WAIT_SECONDS
    seconds = usual_seconds if payload.wait_ms is None else payload.wait_ms / 1000
    request = await_answer(fork, agent, request_id, seconds, call.cancelled.is_set)
    if is_started:
        step = "End your turn. The answer is your next prompt."
    elif request.state == "open":
        step = "The answer will come as a notice. Do other work, or wait with `ask` and this `requestId`."
    else:
        step = "The person's words come as a notice of kind `message`."
    return AskedQuestion(request_id, request.state, step)


def _put(fork: Workspace, agent: str, payload: Ask, is_started: bool) -> str:
    earlier = open_questions(fork, agent)
    request = ask_question(fork, agent, payload.question or "", payload.options, payload.detail)
    if is_started and request not in earlier:
        fork.service(Conversations).add(agent, "note", request.text, request_id=request.request_id)
    return request.request_id
