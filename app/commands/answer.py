"""pando answer"""

import click

from pando.app.invocation import Invocation, pass_invocation
from pando.app.output import json_option, say, unless_json
from pando.backend.model.replies.requests import PersonRequest


@click.command("answer")
@click.argument("request_id", metavar="ID")
@click.argument("answer")
@click.argument("text", default="")
@json_option
@pass_invocation
def command(invocation: Invocation, request_id: str, answer: str, text: str, as_json: bool) -> None:
    """Answer a request. `pando requests` lists them, with their answers.

    An agent's question is answered with an option's number, or with `say TEXT`.
    """
    result = invocation.require("answer-request", requestId=request_id, answer=answer, text=text)
    request = unless_json(result, PersonRequest, as_json)
    say(f"{request.text} {request.answer_text or request.chosen.label + '.'}")
