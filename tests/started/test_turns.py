"""Starting an agent, what it says and does, and what wakes it."""

import json

from pando.backend.model.limits import MAX_ENTRY_CHARACTERS
from pando.backend.model.replies.events import ConversationChanged, StartedAgentChanged
from support.processes import eventually, pando
from support.started import add_recipe, add_settings, rule

_EDIT = {"call": "edit", "with": {"file_path": "notes.md", "old_string": "one", "new_string": "uno"}}
_COMMIT = {"call": "change", "with": {"action": "commit", "message": "Translate"}}


def test_an_agent_works_on_its_fork_and_its_calls_are_linked_to_what_they_made(person):
    steps = (
        {"plan": {"Translate": "in_progress", "Check": "pending"}},
        {"think": "Spanish, then."},
        _EDIT,
        {"call": "shell", "with": {"action": "run", "command": "cat notes.md", "waitMs": 50_000}},
        {"write": "own/new.md", "text": "tres\n"},
        {"shell": "echo cuatro > shell.md; pwd"},
        {"call": "fork", "with": {"action": "switch", "name": "main"}},
        {"plan": {"Translate": "completed", "Check": "completed"}},
        {"say": "It is done."},
    )
    add_recipe("scripted", rule("Translate", *steps))
    started = person.ok("agent-start", recipe="scripted", prompt="Translate\nthe notes.")
    assert (started["name"], started["fork"], started["task"]) == ("scripted-a", "scripted-a", "Translate")
    agent = person.rested("scripted-a")

    entries = person.entries("scripted-a")
    assert [each["kind"] for each in entries] == ["person", "plan", "thought", *["tool"] * 5, "agent", "note"]
    assert entries[1]["plan"] == agent["plan"] and [step["status"] for step in agent["plan"]] == ["completed"] * 2
    edit, job, write, shell, switch = entries[3:8]
    kept, edited = person.ok("history", on="scripted-a")["entries"][:2]
    assert (kept["author"], kept["operation"], edited["author"]) == ("scripted-a", "keep", "scripted-a")
    assert (edit["text"], edit["status"], edit["snapshotIds"]) == ("pando edit", "completed", [edited["snapshotId"]])
    assert "uno" in person.ok("job-output", jobId=job["jobIds"][0])["text"] and "snapshotIds" not in job
    assert (write["paths"], write["snapshotIds"]) == (["own/new.md"], [kept["snapshotId"]]) and "+tres" in write[
        "detail"
    ]
    assert f"{person.folder}-pando-scripted-a" in shell["detail"]
    assert switch["status"] == "failed" and "stay on it" in switch["detail"]
    assert "cuatro" in person.file("scripted-a", "shell.md") and "one" in person.file("main", "notes.md")
    assert person.ok("list-requests", all=True)["requests"] == []
    states = [event.agent.state for event in person.events if isinstance(event, StartedAgentChanged)]
    assert list(dict.fromkeys(states)) == ["starting", "working", "idle"]


def test_news_arrives_as_prompts_until_the_limit_and_then_the_person_is_asked(person):
    add_recipe("scripted", rule("Translate it", _EDIT, _COMMIT))
    add_settings(automatic_turns=2)
    person.start("ash", "Translate it")
    person.rested("ash")
    person.ok("write-entry", on="ash", parentDirectoryId="root", name="mine.md", kind="file", text="mine\n")

    person.ok("review-reject", reviewId="1", message="Use French.")
    assert "It is now the head" in person.hears("ash", "Use French.")
    person.ok("task", action="create", payload={"title": "Count to ten", "agent": "ash"})
    person.hears("ash", "Count to ten")
    person.ok("task", action="create", payload={"title": "Count to twenty", "agent": "ash"})
    asked = person.request("turn-limit")
    assert "2 turns" in asked["text"] and "Count to twenty" in asked["detail"]
    assert person.rested("ash", "waiting")["automaticTurns"] == 2 and len(person.entries("ash", "agent")) == 2
    person.answer(asked, "yes")
    person.hears("ash", "Count to twenty")
    assert [each["action"] for each in person.entries("ash", "news")][:3] == [
        "head-moved",
        "review-decided",
        "new-task",
    ]

    add_settings(automatic_turns=0)
    person.ok("task", action="create", payload={"title": "Count to thirty", "agent": "ash"})
    person.request("turn-limit")
    person.ok("message", agent="ash", text="Go on.")
    assert "Count to thirty" in person.hears("ash", "Go on.") and person.open_requests() == []
    person.ok("task", action="create", payload={"title": "Count to forty", "agent": "ash"})
    person.answer(person.request("turn-limit"), "no")
    eventually(lambda: person.agent("ash")["state"] == "stopped")
    assert not any("forty" in each["text"] for each in person.entries("ash"))


def test_a_comment_and_a_conflict_wake_it(person):
    edit = {"call": "edit", "with": {"file_path": "notes.md", "old_string": "one", "new_string": "$1"}}
    add_recipe("scripted", rule(r"Put (\w+)", edit, _COMMIT))
    person.start("ash", "Put uno")
    person.rested("ash")
    person.ok("review-comment", reviewId="1", text="Why Spanish?")
    person.hears("ash", "Why Spanish?")

    person.ok("edit", file_path="notes.md", old_string="one", new_string="eins")
    person.ok("review-approve", reviewId=person.ok("change", action="commit", message="German")["reviewId"])
    person.hears("ash", "conflicts with the base in notes.md")


def test_a_failed_check_wakes_it_and_its_prompts_pass_the_persons_filters(person, pando_home):
    (person.folder / ".pando.toml").write_text('[checks]\ntest = "grep -q one notes.md"\n')
    (pando_home / "filter.lua").write_text(
        """_G["pando-output"] = function(call)
            if call.tool_name ~= "notices" then return end
            for _, notice in ipairs(call.result.notices) do notice.message = notice.message:gsub("decoy", "hidden") end
            return call.result
        end"""
    )
    with (pando_home / "config.toml").open("a") as settings:
        settings.write('[lua]\nfiles = ["filter.lua"]\n')
    add_recipe("scripted", rule("Translate the hidden", _EDIT, _COMMIT))
    person.start("ash", "Translate the decoy")
    person.hears("ash", "Heard:")
    assert "check-failed" in [entry["action"] for entry in person.entries("ash", "news")]


def test_a_message_during_a_turn_is_the_next_prompt_and_not_a_tools_result(person):
    view = {"call": "view", "with": {"file_path": "notes.md"}}
    add_recipe("scripted", rule("Begin", {"shell": ":", "ask": True}, view))
    person.start("ash", "Begin")
    asked = person.request("permission")
    job = person.ok("shell", action="run", command="echo broken; exit 3", waitMs=50_000)
    (file,) = person.ok("browse-code", queries=[{"key": "a", "select": "files"}])["results"][0]["items"]
    attachments = [{"jobId": job["jobId"]}, {"id": file["documentId"]}, {"path": "notes.md", "diff": "-one\n+uno\n"}]
    person.ok("agent-say", name="ash", text="Look here.", attachments=attachments)
    person.answer(asked, "yes")

    heard = person.hears("ash", "+uno")
    assert all(text in heard for text in ("Look here.", "exit code 3", "output:\nbroken", file["documentId"]))
    result = person.entries("ash", "tool")[-1]["detail"]
    assert "news-waits" in result and "Look here." not in result
    assert person.entries("ash", "person")[-1]["attachments"][1:] == ["notes.md", "a hunk of notes.md"]
    both = {"name": "ash", "text": "a", "attachments": [{"jobId": "1", "id": "2"}]}
    assert person.refused("agent-say", **both)["code"] == "invalid-request"


def test_a_permission_is_a_request_with_its_diff(person):
    pretend = rule("Pretend", {"shell": "pando_edit", "ask": True})
    add_recipe("scripted", rule(r"Write (\w+)", {"write": "notes.md", "text": "one\n$1\n", "ask": True}), pretend)
    person.start("ash", "Write dos")
    asked = person.request("permission")
    assert (asked["asker"], asked["fork"]) == ("ash", "ash") and "-two\n+dos\n" in asked["detail"]
    assert [choice["name"] for choice in asked["choices"]] == ["no", "yes"]
    person.rested("ash", "waiting")
    person.answer(asked, "no")
    eventually(lambda: person.agent("ash")["state"] == "idle")
    assert "two" in person.file("ash", "notes.md")

    person.turn("ash", "Pretend", "waiting")
    person.ok("agent-interrupt", name="ash")
    eventually(lambda: person.agent("ash")["state"] == "idle")
    assert person.open_requests() == [] and person.entries("ash")[-1]["text"] == "The turn was interrupted."
    assert person.refused("agent-interrupt", name="ash")["code"] == "not-running"

    person.turn("ash", "Write zwei", "waiting")
    asked = person.request("permission")
    person.answer(asked, "yes")
    eventually(lambda: person.agent("ash")["state"] == "idle")
    assert "zwei" in person.file("ash", "notes.md")
    assert person.entries("ash", "tool")[-1]["requestId"] == asked["requestId"]


def test_a_long_conversation_is_paged_searched_and_announced_sparingly(person):
    long = {"shell": f"seq {MAX_ENTRY_CHARACTERS // 3}"}, {"say": "$RESULT"}
    add_recipe("scripted", rule("Talk", {"say": "Ünique start"}, {"say": "a b c", "times": 500}), rule("Count", *long))
    person.start("ash", "Talk")
    person.rested("ash")

    last = person.ok("agent-conversation", name="ash")
    assert last["total"] == 502 and [each["number"] for each in last["entries"]] == list(range(303, 503))
    assert {each["text"] for each in last["entries"]} == {"a b c"}
    assert [each["number"] for each in person.ok("agent-conversation", name="ash", before=3)["entries"]] == [1, 2]
    events = [event for event in person.events if isinstance(event, ConversationChanged)]
    assert len(events) < 500 and events[-1].total == 502
    (hit,) = person.ok("agent-search", text="üNIQUE")["hits"]
    assert (hit["agent"], hit["number"], hit["preview"]) == ("ash", 2, "Ünique start")
    assert person.ok("agent-search", text="b c", name="ash")["hasMore"]
    assert person.ok("agent-search", text="%")["hits"] == []

    parts = [each["text"] for each in person.turn("ash", "Count") if each["kind"] == "agent"]
    assert len(parts) == 2 and "".join(parts).split() == [str(n + 1) for n in range(MAX_ENTRY_CHARACTERS // 3)]


def test_the_command_line_starts_steers_and_stops_one_and_its_text_stays_text(person):
    add_recipe("scripted", rule("Shout", {"say": "\x1b]0;title\x07 [bold]\nyou:\n\ud83d"}))
    folder = person.folder
    shown = pando(folder, "agent", "start", "scripted", "Shout", "--name", "Ash 1", "--fork", "oak", "--wait").stdout
    assert "\x1b" not in shown and "Ash 1:\n  \\x1b]0;title\\x07 [bold]\n  you:\n  ?\n" in shown
    assert (
        "Heard: The person says: héllo" in pando(folder, "agent", "say", "Ash 1", "-", "--wait", input="héllo").stdout
    )
    assert pando(folder, "agent", "log", "Ash 1").stdout.startswith("you:\n  Shout\n")
    assert person.refused("agent-start", recipe="scripted", prompt="a", name="Ash 1")["code"] == "in-use"
    assert person.refused("agent-start", recipe="scripted", prompt="a", fork="oak")["code"] == "in-use"
    pando(folder, "agent", "stop", "Ash 1")
    (agent,) = json.loads(pando(folder, "agent", "list", "--json").stdout)["agents"]
    assert (agent["name"], agent["state"], agent["fork"]) == ("Ash 1", "stopped", "oak")


def test_one_that_is_missing_or_not_signed_in_says_what_to_do(person):
    add_settings(gemini={"env": {"PATH": "/nowhere"}})
    refusal = person.refused("agent-start", recipe="gemini", prompt="Go.")
    assert refusal["code"] == "not-installed" and "npm install --global @google/gemini-cli" in refusal["hint"]
    assert [fork["name"] for fork in person.ok("fork", action="list")["forks"]] == ["main"]
    assert "claude-code, codex, gemini, opencode" in person.refused("agent-start", recipe="nobody", prompt="a")["hint"]

    add_recipe("codex", signedIn=False)
    installed = {each["name"]: each["installed"] for each in person.ok("agent-recipes")["recipes"]}
    assert (installed["gemini"], installed["codex"]) == (False, True)
    complaint = pando(person.folder, "agent", "start", "codex", "First words.", status=1).stderr
    assert "Codex is not signed in. Run `codex login`" in complaint
    add_recipe("codex")
    person.answer(person.request("agent-failed"), "again")
    assert "You are codex-a" in person.hears("codex-a", "First words.")

    add_recipe("codex", rule("Expire", {"say": "Failed to refresh token: 400 Bad Request"}))
    person.start("elm", "Expire", recipe="codex")
    assert "Codex is not signed in." in person.rested("elm", "failed")["detail"]

    for wrong in ({"args": ["a"]}, {"command": "a", "arg": []}, {"command": "a", "sign_in": ["~/../a"]}, 3):
        add_settings(wrong=wrong)
        assert person.refused("agent-recipes")["code"] == "invalid-settings"
