"""Requests that wait for the person."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from pando.backend.model.limits import MAX_OPEN_REQUESTS
from pando.backend.model.refusal import Refusal
from pando.backend.model.replies.requests import Choice
from pando.backend.workspace.person_requests import NO, Requests

FILES = {"tsconfig.json": None, "a.txt": "a\n"}


def ask(opened, about="x", fork="main", **options):
    choices, requests = [NO, Choice("yes", "g", "Go on")], opened.workspace.service(Requests)
    return requests.ask("ash", fork, "trial", "May I?", choices, subject={"about": about}, **options).request_id


def test_only_the_person_answers_and_the_asker_wakes(project):
    opened = project(FILES)
    number = ask(opened)
    assert ask(opened) == number
    assert opened.refused("answer-request", requestId=number, answer="yes")["code"] == "not-found"
    assert opened.refused("list-requests")["code"] == "not-found"
    assert opened.refused("answer-request", requestId=number, answer="maybe", by=None)["hint"] == "Say no or yes."
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(opened.workspace.service(Requests).wait, number, 60)
        opened.ok("answer-request", requestId=number, answer="yes", by=None)
        assert waiting.result().answer == "yes"
    assert opened.refused("answer-request", requestId=number, answer="no", by=None)["code"] == "request-closed"
    assert opened.ok("list-requests", by=None)["requests"] == []


def test_a_request_lasts_until_its_asker_or_its_fork_is_gone(project):
    opened = project(FILES)
    opened.ok("fork", action="new", name="elm", by=None)
    ask(opened, "lasting"), ask(opened, "brief", ends_with_host=True), ask(opened, "dropped", "elm")
    opened.reopen()
    opened.ok("fork", action="drop", name="elm", by=None)
    listed = opened.ok("list-requests", all=True, by=None)["requests"]
    assert [request["state"] for request in listed] == ["open", "withdrawn", "withdrawn"]


def test_one_asker_cannot_flood_the_person(project):
    opened = project(FILES)
    for number in range(MAX_OPEN_REQUESTS):
        ask(opened, str(number))
    with pytest.raises(Refusal, match="has not answered"):
        ask(opened, "one more")
    page = opened.ok("list-requests", by=None)
    assert (len(page["requests"]), page["openCount"], page["exhausted"]) == (20, MAX_OPEN_REQUESTS, False)
