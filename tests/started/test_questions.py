"""Questions to the person, from a started agent and from one in their own terminal."""

from pando.backend.host.client import HostClient
from pando.backend.host.launcher import stop_host
from support.processes import pando
from support.started import Person, add_recipe, rule


def asking(**payload):
    return {"action": "ask", "payload": payload}


def test_the_answer_to_a_started_agent_is_its_next_prompt(person):
    add_recipe(
        "scripted", rule(r"Ask (\w+)", {"call": "task", "with": asking(question="$1?", options=["Red", "Blue"])})
    )
    person.start("ash", "Ask Colour")
    asked = person.request("question")
    assert (asked["text"], asked["fork"]) == ("ash asks: Colour?", "ash")
    assert [choice["name"] for choice in asked["choices"]] == ["no", "1", "2", "say"]
    person.rested("ash")
    assert person.entries("ash", "note")[-1]["requestId"] == asked["requestId"]
    person.close()
    stop_host(person.locations)

    with Person(person.folder) as again:
        again.answer(asked, "2")
        assert "The person says: Blue\n\nThat answers: Colour?" in again.hears("ash", "Blue")
        again.turn("ash", "Ask Size")
        again.request("question")
        again.turn("ash", "Large.")
        assert again.open_requests() == []
        again.turn("ash", "Ask Shape")
        again.ok("agent-stop", name="ash")
        assert again.open_requests() == []


def test_an_agent_in_its_own_terminal_waits_for_the_answer(person):
    with HostClient(person.locations, agent="elm") as elm, HostClient(person.locations, agent="oak") as oak:
        first = elm.require("task", asking(question="Keep it?", detail="-old\n+new", waitMs=0))
        assert first["state"] == "open" and elm.require("task", asking(question="Keep it?", waitMs=0)) == first
        number = first["requestId"]
        assert oak.call("task", asking(requestId=number))["refusal"]["code"] == "not-found"
        assert oak.call("answer-request", {"requestId": number, "answer": "no"})["refusal"]["code"] == "not-found"
        waiting = elm.submit("task", asking(requestId=number, waitMs=600_000))

        assert f"pando answer {number} say TEXT" in pando(person.folder, "requests").stdout
        for wrong in ({"answer": "say"}, {"answer": "say", "text": " "}, {"answer": "no", "text": "a"}):
            assert person.refused("answer-request", requestId=number, **wrong)["code"] == "invalid-request"
        pando(person.folder, "answer", number, "say", "Only warn.")
        reply = waiting.result(180)
        assert reply["state"] == "answered" and "Only warn." in reply["notices"][-1]["message"]

        for wrong in ({}, {"question": " "}, {"question": "a" * 901}, {"question": "a", "options": ["a"] * 10}):
            assert elm.call("task", asking(**wrong))["refusal"]["code"] == "invalid-request"
    assert person.refused("task", **asking(question="Me?"))["code"] == "invalid-request"
