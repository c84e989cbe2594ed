"""Agents that crash or hang, and hosts and front ends that go."""

import os
import signal
import sqlite3
import sys
from pathlib import Path

import pytest

from pando.backend.jobs.sandbox import why_bubblewrap_fails
from pando.backend.maintenance.verify import verify
from support.processes import PANDO, eventually, pando
from support.pty_session import in_terminal
from support.siblings import skip_without
from support.started import Person, add_recipe, add_settings, processes_naming, rule

_VIEW = {"call": "view", "with": {"file_path": "notes.md"}}


def test_a_crash_loses_no_work_and_asks_the_person(person):
    steps = {"write": "half.md", "text": "half\n"}, {"exit": 7, "text": "Out of memory"}
    add_recipe("scripted", rule("Crash", *steps), resumes=False)
    person.start("elm", "Hello.")
    person.rested("elm")
    person.start("ash", "Crash, please.")
    assert person.rested("ash", "failed")["detail"] == "It ended with status 7."
    asked = person.request("agent-failed")
    assert "Out of memory" in asked["detail"] and "half" in person.file("ash", "half.md")
    assert [entry["kind"] for entry in person.turn("elm", "Still there?")] == ["person", "agent"]

    person.answer(asked, "again")
    heard = person.hears("ash", "Go on.")
    assert "You are ash" in heard and "The person: Crash, please." in heard
    assert any("could not be resumed" in entry["text"] for entry in person.entries("ash", "note"))


def test_a_hung_agent_holds_up_no_other_and_loses_no_work(person):
    steps = {"write": "half.md", "text": "$1\n"}, {"say": "Hanging $1."}, {"sleep": 3600, "deaf": True}
    add_recipe("scripted", rule(r"Hang (\w+)", *steps))
    person.start("ash", "Hang once")
    person.hears("ash", "Hanging once.")
    person.start("elm", "Hello.")
    person.hears("elm", "Hello.")
    assert person.refused("fork", action="drop", name="ash")["code"] == "in-use"

    person.ok("agent-interrupt", name="ash")
    person.rested("ash", "asleep")
    assert "once" in person.file("ash", "half.md")
    person.ok("agent-say", name="ash", text="Hang twice")
    person.hears("ash", "Hanging twice.")
    assert person.ok("agent-stop", name="ash")["state"] == "stopped" and "twice" in person.file("ash", "half.md")

    person.ok("fork", action="drop", name="elm")
    assert person.agent("elm")["state"] == "stopped"


def silence(person, text):
    """Wait for a request about silence that has this text."""
    return eventually(lambda: [each for each in person.open_requests() if text in each["text"]], 180)[0]


def test_silence_is_a_request_until_the_agent_speaks_and_ends_no_command(person):
    long = {"shell": "until test -e go.md; do sleep 0.1; done"}
    add_recipe("scripted", rule("Work", long, {"say": "Through."}, {"shell": ":", "ask": True}))
    add_settings(silent_seconds=1)
    person.start("ash", "Work")
    first = silence(person, "while it runs: until test")
    assert (first["kind"], first["asker"]) == ("agent-silent", "ash")
    person.answer(first, "wait")
    second = silence(person, "while it runs: until test")
    assert second["requestId"] != first["requestId"] and person.agent("ash")["state"] == "working"

    Path(f"{person.folder}-pando-ash/go.md").touch()
    permission = person.request("permission")
    eventually(lambda: person.open_requests() == [permission])
    eventually(lambda: person.entries("ash", "tool")[0]["status"] == "completed")


def test_the_answer_to_silence_restarts_or_stops_the_agent(person):
    add_recipe("scripted", rule("Work|You were silent", {"shell": "echo a >> log.md"}, {"sleep": 3600}))
    add_settings(silent_seconds=1)
    person.start("ash", "Work")
    for turns, answer in enumerate(("again", "stop"), 1):
        ended = ["completed"] * turns
        eventually(lambda: [each["status"] for each in person.entries("ash", "tool")] == ended, 180)  # noqa: B023
        person.answer(eventually(lambda: [each for each in person.open_requests() if "detail" not in each])[0], answer)
    eventually(lambda: person.agent("ash")["state"] == "stopped")
    assert person.file("ash", "log.md").count("|a") == 2 and person.open_requests() == []


@pytest.mark.parametrize("confine", [True, False])
def test_an_agent_is_killed_past_a_jobs_limits_and_loses_no_work(confine, person, pando_home, tmp_path):
    if confine:
        skip_without(why_bubblewrap_fails())
    limits = f"[jobs]\nconfine = {str(confine).lower()}\nprocesses = 20\nmemory_mib = 200\n"
    (pando_home / "config.toml").write_text(limits)
    mark = f"mark-{tmp_path.name}-{os.getpid()}"
    many = f"for n in $(seq 30); do sh -c 'sleep 3600; : {mark}' & done; wait"
    large = f"{sys.executable} -c 'import time; held = b\"a\" * (300 << 20); time.sleep(3600)' {mark}"
    draft = {"write": "half.md", "text": "$1\n"}
    add_recipe("scripted", rule("(Many)", draft, {"shell": many}), rule("(Large)", draft, {"shell": large}))
    for name, reason in (("Many", "more than 20 processes"), ("Large", "more than 200 MiB of memory")):
        person.start(name.lower(), name)
        assert reason in person.rested(name.lower(), "failed")["detail"] and name in person.file(
            name.lower(), "half.md"
        )
    eventually(lambda: not processes_naming(mark))


def test_a_program_that_does_not_speak_the_protocol_fails_clearly(person):
    flood = "import sys; sys.stdout.write('x' * 70_000_000); sys.stdout.flush(); sys.stdin.read()"
    add_settings(
        chatty={"command": "sh", "args": ["-c", "echo Welcome; echo 'No such flag' >&2; exit 2"]},
        flood={"command": sys.executable, "args": ["-c", flood]},
    )
    for name, reason in (("chatty", "It ended with status 2."), ("flood", "It sent a message of more than 64 MiB.")):
        person.start(name, "Go.", recipe=name)
        assert person.rested(name, "failed")["detail"] == reason
    assert person.entries("chatty", "failure")[0]["detail"] == "No such flag"


def test_agents_outlive_front_ends_and_pando_stop_leaves_no_process(person, tmp_path):
    mark = f"mark-{tmp_path.name}-{os.getpid()}"
    background = {"shell": f"sh -c 'sleep 3600; : {mark}' >/dev/null 2>&1 &"}
    waiting = {"write": "half.md", "text": "half\n"}, {"say": "Waiting."}, {"sleep": 3600, "deaf": True}
    add_recipe("scripted", rule("Work", background, _VIEW, {"shell": ":", "ask": True}, *waiting), mark=mark)
    person.start("ash", "Work")
    asked = person.request("permission")
    running = processes_naming(mark)
    person.close()
    with in_terminal(PANDO, person.folder) as terminal:
        terminal.sees("notes.md")
        terminal.type("q")
        assert terminal.status() == 0

    pando(person.folder, "answer", asked["requestId"], "yes")
    person.hears("ash", "Waiting.")
    assert processes_naming(mark) == running and processes_naming(f"serve\0{person.folder}")
    person.close()
    pando(person.folder, "stop")
    eventually(lambda: not processes_naming(mark) and not processes_naming(str(person.folder)))

    assert person.agent("ash")["state"] == "asleep" and "half" in person.file("ash", "half.md")
    entries = person.turn("ash", "Hello again.")
    assert [entry["text"] for entry in entries[1:]] == [
        "Its session was resumed.",
        "Heard: The person says: Hello again.",
    ]


def test_a_host_that_is_killed_takes_its_agents_along_and_the_next_asks(person, tmp_path, pando_home):
    """Without a sandbox, which would end them by itself."""
    (pando_home / "config.toml").write_text("[jobs]\nconfine = false\n")
    mark = f"mark-{tmp_path.name}-{os.getpid()}"
    steps = {"shell": f"sh -c 'sleep 3600; : {mark}' >/dev/null 2>&1 &"}, {"write": "half.md", "text": "half\n"}
    add_recipe("scripted", rule("Work", *steps, {"say": "Waiting."}, {"sleep": 3600}), mark=mark)
    person.start("ash", "Work")
    person.hears("ash", "Waiting.")
    person.close()
    os.kill(person.host_pid, signal.SIGKILL)
    eventually(lambda: not processes_naming(mark))

    with Person(person.folder) as again:
        assert "host ended" in again.request("agent-failed")["text"] and again.hears("ash", "Waiting.")
        assert [file["path"] for file in again.ok("change", on="ash", action="status")["files"]] == ["half.md"]


def test_purge_and_verify_cover_conversations(person, pando_home):
    """The secret is a decoy."""
    (person.folder / "keys.md").write_text("token decoy1x9decoy1x9\n")
    add_recipe("scripted", rule("Read", {"shell": "cat keys.md | tee $TMPDIR/a"}, {"say": "It says $RESULT"}))
    person.start("ash", "Read")
    person.hears("ash", "decoy1x9")
    person.ok("agent-stop", name="ash")
    person.close()
    session = pando_home / "workspaces" / person.locations.folder.name / "started/any/session.jsonl"
    session.parent.mkdir(parents=True)
    session.write_text("token decoy1x9decoy1x9\n")

    pando(person.folder, "purge", "keys.md", "--yes")
    assert not [file for file in pando_home.rglob("*") if file.is_file() and b"decoy1x9" in file.read_bytes()]
    assert "[purged]" in person.hears("ash", "It says") and not verify(person.locations).problems
    person.close()
    pando(person.folder, "stop")
    with sqlite3.connect(person.locations.store) as store:
        store.execute("UPDATE conversation_entries SET record = '{}' WHERE number = 1")
    assert "conversation_entries" in str(verify(person.locations).problems)
    with sqlite3.connect(person.locations.store) as store:
        store.execute("DELETE FROM conversation_entries WHERE number = 1")
    assert "with ash lacks 1 of" in str(verify(person.locations).problems)


def test_a_message_that_the_agent_had_not_answered_when_the_host_died_is_given_again(person):
    add_recipe("scripted", rule(r"Think of (\w+)", {"await": "go.md"}, {"say": "Thought of $1."}))
    person.start("ash", "Think of owls")
    eventually(lambda: person.agent("ash").get("sessionId"), 180)
    person.close()
    os.kill(person.host_pid, signal.SIGKILL)

    with Person(person.folder) as again:
        failure = again.request("agent-failed")
        Path(again.ok("sibling", on="ash")["path"], "go.md").touch()
        again.answer(failure, "again")
        again.rested("ash")
        assert [entry["text"] for entry in again.entries("ash", "agent")] == ["Thought of owls."]
