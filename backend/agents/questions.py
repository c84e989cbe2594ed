"""An agent's questions to the person. Each is a stored request, and its answer reaches the agent as a message."""

from collections.abc import Callable, Sequence

from pando.backend.agents.messages import send_message
from pando.backend.model.refusal import Refusal
from pando.backend.model.replies.requests import Choice, PersonRequest
from pando.backend.model.text import clip
from pando.backend.store.agents import MESSAGE
from pando.backend.workspace.person_requests import Requests
from pando.backend.workspace.workspace import Workspace

QUESTION = "question"

_DECLINE = Choice("no", "n", "Give no answer")
_SAY = Choice("say", "s", "Answer in your own words", takes_text=True)
_DECLINED = "I give no answer. Decide yourself, and say what you assumed."


def ask_question(fork: Workspace, agent: str, question: str, options: Sequence[str], detail: str) -> PersonRequest:
    """A question that is still open is not asked twice."""
    offered = [Choice(str(number), str(number), " ".join(text.split())) for number, text in enumerate(options, 1)]
    asked = (agent, fork.fork, QUESTION, f"{agent} asks: {question}", [_DECLINE, *offered, _SAY])
    return fork.service(Requests).ask(*asked, subject={"question": question}, detail=detail)


def await_answer(
    workspace: Workspace, agent: str, request_id: str, seconds: float, is_cancelled: Callable[[], bool]
) -> PersonRequest:
    """Any message from the person ends the wait too."""
    requests = workspace.service(Requests)
    request = requests.get(request_id)
    if (request.asker, request.kind) != (agent, QUESTION):
        raise Refusal("not-found", f"Request {request_id} is no question of yours.", "Send the ID that `ask` gave.")
    requests.wait(request_id, seconds, lambda: is_cancelled() or workspace.store.agents.has_unread(agent, MESSAGE))
    return requests.settled(request_id)


def open_questions(workspace: Workspace, agent: str) -> list[PersonRequest]:
    return [each for each in workspace.service(Requests).open() if (each.asker, each.kind) == (agent, QUESTION)]


def pass_answer_on(workspace: Workspace, request: PersonRequest) -> None:
    answer = _DECLINED if request.answer == _DECLINE.name else request.answer_text or request.chosen.label
    question = clip(" ".join(request.subject["question"].split()), 200)
    send_message(workspace, [request.asker], f"{answer}\n\nThat answers: {question}", None)


def close_question(workspace: Workspace, agent: str) -> None:
    """For when the person writes to an agent. If it has asked one question, that message is the answer."""
    if len(asked := open_questions(workspace, agent)) == 1:
        workspace.service(Requests).withdraw(asked[0].request_id)
