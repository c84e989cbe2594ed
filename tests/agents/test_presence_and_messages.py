"""What the person learns of agents, and messages to them."""

import json
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest

from pando.backend.agents.call_summary import subject_of
from pando.backend.model.replies.events import PresenceChanged
from pando.backend.model.snapshots import PERSON, Author
from pando.backend.tools.middleware.lua_hooks import depart
from pando.backend.tools.registry import call_tool
from pando.backend.tools.tool import Call, Connection

FILES = {"user.ts": "export const limit = 1;\n\nexport function getUser() {\n  return limit;\n}\n"}


class Caller:
    def __init__(self, opened, name=None):
        self.connection = Connection(Author(name) if name else PERSON, is_session=bool(name))
        self._workspace = opened.workspace

    def __call__(self, tool, **arguments):
        return call_tool(Call(self._workspace, self.connection), tool, arguments)

    def find(self, name):
        query = {"key": "found", "select": "symbols", "where": {"name": {"exact": name}}}
        return self("browse-code", queries=[query])["results"][0]["items"][0]


def test_the_person_sees_who_is_there_what_they_read_and_each_call(project):
    opened = project(FILES)
    person, agent, twin = Caller(opened), Caller(opened, "helper"), Caller(opened, "helper")
    symbol = agent.find("getUser")
    read = agent("read-node", nodeIds=symbol["declarationNodeIds"])
    agent("rename-symbol-and-refs", symbolId=symbol["symbolId"], newName="limit")
    agent("rename-symbol-and-refs", symbolId=symbol["symbolId"], newName="loadUser")
    twin("nonsense")

    entries = [each for each in person("pane-activity")["entries"] if each["kind"] != "presence"]
    subjects = [each.get("summary", each.get("subject")) for each in entries]
    assert subjects == ["symbols getUser", "user.ts:3", "limit", "rename getUser → loadUser", ""]
    assert entries[1]["replyBytes"] == len(json.dumps(read, separators=(",", ":")))
    assert ["refusal" in each for each in entries] == [False, False, True, False, True]
    (listed,) = person("pane-agents")["agents"]
    assert (listed["callCount"], listed["refusalCount"]) == (5, 2)
    assert listed["replyBytes"] == sum(each["replyBytes"] for each in entries)
    last_read = person("pane-agents")["agents"][0]["lastRead"]
    assert (last_read["name"], last_read["line"], last_read["snapshotId"]) == ("getUser", 3, "1")
    agent("view", file_path="tsconfig.json")
    assert person("pane-agents")["agents"][0]["lastRead"]["path"] == "tsconfig.json"

    late = Caller(opened, "helper")
    depart(late.connection)
    late("history")
    for caller, is_connected in ((agent, True), (twin, False)):
        depart(caller.connection)
        assert person("pane-agents")["agents"][0]["connected"] is is_connected


def test_a_message_passes_the_hook_waits_over_a_restart_and_ends_a_wait(project, checkout, pando_home):
    (pando_home / "config.toml").write_text('[lua]\nfiles = ["hook.lua"]\n')
    (pando_home / "hook.lua").write_text(
        "function hook_user_prompt(t)\n"
        '  if t.content:find("forbidden") then pando_deny("Not that word") end\n'
        '  t.content = t.content:gsub("hunter2", "***") return t\nend\n'
    )
    opened = project(folder := checkout(FILES))
    person = Caller(opened)
    node_id = Caller(opened, "helper").find("getUser")["declarationNodeIds"][0]
    for wrong in ({"text": " "}, {"text": "forbidden"}, {"agent": "nobody"}, {"attachedId": "999999"}):
        assert person("message", **{"text": "hello", "agent": "helper"} | wrong)["status"] == "refused"
    assert Caller(opened, "other")("message", text="hello")["refusal"]["code"] == "not-found"
    person("message", agent="helper", text="Use hunter2 here", attachedId=node_id)
    opened.close()

    opened = project(folder)
    person, agent = Caller(opened), Caller(opened, "helper")
    assert person("message", text="Anyone?")["refusal"]["message"] == "No agent is connected."
    (stored,) = person("pane-messages", agent="helper")["messages"]
    assert (stored["text"], stored["delivered"]) == ("Use *** here", False)
    said = f"The person says: Use *** here\nThey attached `getUser` at user.ts:3 (nodeId {node_id}, snapshotId 1)."
    assert agent("history")["notices"] == [{"kind": "message", "message": said}]
    assert "notices" not in agent("history") and person("pane-messages", agent="helper")["messages"][0]["delivered"]

    agent("rename-symbol-and-refs", symbolId=agent.find("limit")["symbolId"], newName="most")
    agent("change", action="commit", message="Rename limit")
    waits = Event()
    opened.workspace.all_events.subscribe(lambda event: isinstance(event, PresenceChanged) and waits.set())
    for awaited, tool, request in (
        ("a task", "task", {"action": "wait"}),
        ("your review", "change", {"action": "review", "waitMs": 50_000}),
    ):
        waits.clear()
        with ThreadPoolExecutor() as pool:
            reply = pool.submit(agent, tool, **request)
            assert waits.wait(30) and person("pane-agents")["agents"][0]["waitingFor"] == awaited
            assert person("message", text="Stop waiting") == {"agents": ["helper"]}
            assert reply.result(30)["notices"][0]["message"] == "The person says: Stop waiting"


@pytest.mark.parametrize(
    ("arguments", "subject"),
    [
        (None, ""),
        ({"queries": [1, {"select": "files", "where": 2}]}, "…, files"),
        ({"action": "start", "command": "a\ud800\nb"}, "start a\\x00"),
        ({"action": "save", "payload": {"title": "x" * 1000}}, "save " + "x" * 154 + "…"),
    ],
)
def test_any_request_has_a_short_subject(arguments, subject):
    assert subject_of(arguments, {"nodes": None}) == subject
