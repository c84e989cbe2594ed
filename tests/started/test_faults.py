"""Agents that crash or hang, and hosts and front ends that go."""

import os
import signal
import sqlite3
import sys

from pando.backend.maintenance.verify import verify
from support.processes import eventually, pando
from support.started import Person, add_recipe, add_settings, processes_naming, rule

_VIEW = {"call": "view", "with": {"file_path": "notes.md"}}


def test_a_crash_loses_no_work_and_asks_the_person(person):
    steps = {"write": "half.md", "text": "half\n"}, {"exit": 7, "text": "Out of memory"}
    add_recipe("scripted", rule("Crash", *steps), resumes=False)
    person.start("ash", "Crash, please.")
    assert person.rested("ash", "failed")["detail"] == "It ended with status 7."
    asked = person.request("agent-failed")
    assert "Out of memory" in asked["detail"] and "half" in person.file("ash", "half.md")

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
