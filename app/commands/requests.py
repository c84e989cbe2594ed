"""pando requests"""

import click

from pando.app.invocation import Invocation, pass_invocation
from pando.app.output import json_option, print_json, say
from pando.backend.model.replies.base import to_wire
from pando.backend.model.replies.requests import PersonRequest, PersonRequests


@click.command("requests")
@click.option("--all", "with_closed", is_flag=True, help="Also those that were answered or withdrawn.")
@json_option
@pass_invocation
def command(invocation: Invocation, with_closed: bool, as_json: bool) -> None:
    """List what waits for your answer. `pando answer` gives one."""
    requests: list[PersonRequest] = []
    with invocation.client() as client:
        while True:
            page = client.ask("list-requests", PersonRequests, all=with_closed, offset=len(requests))
            requests += page.requests
            if page.exhausted:
                break
    if as_json:
        print_json(to_wire(PersonRequests(requests, page.open_count, exhausted=True)))
        return
    if not requests:
        say("Nothing waits for you.", to_errors=True)
    for request in requests:
        _print(request)


def _print(request: PersonRequest) -> None:
    closed = "" if request.state == "open" else f" ({request.answer or request.state})"
    say(f"{request.request_id}  {request.text}{closed}")
    if closed:
        return
    for line in request.detail.splitlines():
        say(f"   | {line}")
    typed = [f"{choice.name} TEXT" if choice.takes_text else choice.name for choice in request.choices]
    for words, choice in zip(typed, request.choices, strict=True):
        say(f"   pando answer {request.request_id} {words:{max(map(len, typed))}}  {choice.label}")
