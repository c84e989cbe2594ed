"""Putting a stored request to the person."""

from textual.dom import DOMNode

from pando.app.workstation.host_link import host_of
from pando.app.workstation.questions import ask
from pando.backend.model.replies.requests import PersonRequest
from pando.widgets.question import Answer, Question


def answer_request(node: DOMNode, request: PersonRequest) -> None:
    """Esc leaves it open."""
    names = {choice.key: choice.name for choice in request.choices}
    answers = [Answer(choice.key, choice.label) for choice in request.choices]
    title = f"Request {request.request_id} · {request.asker} · fork {request.fork}"
    question = Question(title, [request.text], answers, detail=request.detail)
    ask(
        node,
        question,
        lambda key: host_of(node).call("answer-request", requestId=request.request_id, answer=names[key]),
    )
