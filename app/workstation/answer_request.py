"""Putting a stored request to the person."""

from textual.dom import DOMNode

from pando.app.workstation.host_link import host_of
from pando.app.workstation.questions import ask
from pando.backend.model.replies.requests import PersonRequest
from pando.widgets.dialogs import Prompt
from pando.widgets.question import Answer, Question


def answer_request(node: DOMNode, request: PersonRequest) -> None:
    """Esc leaves it open."""
    choices = {choice.key: choice for choice in request.choices}
    answers = [Answer(choice.key, choice.label) for choice in request.choices]
    title = f"Request {request.request_id} · {request.asker} · fork {request.fork}"
    question = Question(title, [request.text], answers, detail=request.detail)

    async def answer(key: str, text: str = "") -> None:
        if choices[key].takes_text and not text:
            ask(node, Prompt(title, request.text), lambda typed: answer(key, typed))
        else:
            await host_of(node).call(
                "answer-request", requestId=request.request_id, answer=choices[key].name, text=text
            )

    ask(node, question, answer)
