"""Jobs with a terminal, as agents use them; and the emulator and the keys behind it."""

import contextlib
import os
import random
import re
import signal
import subprocess
import sys
import threading

import pytest

from pando.backend.host.client import HostClient
from pando.backend.jobs.colours import uncoloured
from pando.backend.jobs.mentioned_places import mentioned_places
from pando.backend.jobs.terminal.emulator import Emulator
from pando.backend.jobs.terminal.keys import key_bytes, paste_bytes
from pando.backend.model.replies.events import JobPrinted
from pando.backend.workspace.locations import Locations
from support.processes import eventually
from support.siblings import run


@pytest.fixture(params=["confined", "unconfined"])
def opened(request, project, pando_home):
    (pando_home / "config.toml").write_text(f"[jobs]\nconfine = {str(request.param == 'confined').lower()}\n")
    return project({"a.py": "x = 6\nprint(x * 7)\n"})


def until(project, job, text=None, **options):
    """The reply of `run` once it holds the text, or once the job has ended."""
    while job["state"] == "running" and not (text and text in job.get("text", "")):
        job = project.ok("shell", action="run", jobId=job["jobId"], waitMs=100, **options)
    assert not text or text in job["text"], job
    return job


def test_a_terminal_has_a_name_a_size_signals_and_an_end_of_input(opened):
    command = "tty -s && tty >/dev/null && stty size; read -sp 'word: ' w </dev/tty; echo ${#w}; wc -c; sleep 600"
    job = opened.ok("shell", action="run", command=command, terminal=True, by=None)
    until(opened, job, "40 120\nword: ", by=None)
    job = opened.ok("shell", action="run", jobId=job["jobId"], input="hidden\n", by=None)
    until(opened, job, "word: 6\n", by=None)
    job = opened.ok("shell", action="run", jobId=job["jobId"], input="abc\n\x04", by=None)
    until(opened, job, "4\n", by=None)
    job = until(opened, opened.ok("shell", action="run", jobId=job["jobId"], input="\x03", by=None), by=None)
    assert (job["exitCode"], job["text"]) == (130, "40 120\nword: 6\nabc\n4\n^C")


def test_cancelling_lets_it_clean_up_and_ends_what_ignores_a_hangup(opened):
    command = "trap '' HUP; sleep 600 & trap 'echo tidied; exit' TERM; echo ready; wait"
    job = until(opened, opened.ok("shell", action="start", command=command, terminal=True, by=None), "ready", by=None)
    assert opened.ok("shell", action="cancel", jobId=job["jobId"], by=None)["state"] == "cancelled"
    assert opened.ok("shell", action="read", jobId=job["jobId"], by=None)["text"] == "ready\ntidied\n"


@pytest.mark.parametrize("confine", ["true", "false"])
def test_a_crash_of_the_host_ends_the_job_and_keeps_its_screen(checkout, pando_home, confine):
    (pando_home / "config.toml").write_text(f"[jobs]\nconfine = {confine}\n")
    locations, sleep = Locations.of(checkout({"a.txt": ""})), f"sleep 600.{os.getpid()}"

    def is_sleeping():
        return sleep in subprocess.check_output(["ps", "-eo", "args"], text=True)

    with HostClient(locations) as person:
        command = f"trap '' HUP; seq 100; {sleep}"
        job = person.require("shell", {"action": "start", "command": command, "terminal": True})
        saved = locations.folder / "jobs/output" / job["jobId"] / "screen"

        def is_saved():
            with contextlib.suppress(FileNotFoundError):
                return "100" in saved.read_text()

        eventually(is_saved)
        assert is_sleeping()
        os.kill(person.host_pid, signal.SIGKILL)
    eventually(lambda: not is_sleeping())
    with HostClient(locations) as person:
        lost = person.require("shell", {"action": "read", "jobId": job["jobId"]})
    assert (lost["state"], lost["text"]) == ("lost", "".join(f"{n}\n" for n in range(1, 101)))


def test_an_agent_debugs_in_its_own_job_and_types_into_no_other(project):
    opened = project({"a.py": "x = 6\nprint(x * 7)\n"})
    job = opened.ok("shell", action="run", command=f"{sys.executable} -m pdb a.py", terminal=True)
    where = {"action": "run", "jobId": until(opened, job, "(Pdb) ")["jobId"]}
    read = opened.ok("shell", action="read", jobId=job["jobId"])
    for stranger in ("other", None):
        assert opened.refused("shell", **where, input="q\n", by=stranger)["code"] == "not-allowed"
    assert opened.refused("pane-job-input", jobId=job["jobId"], keys=["q"], by="other")["code"] == "not-found"
    until(opened, opened.ok("shell", **where, input="n\n"), "print(x * 7)\n(Pdb) ")
    until(opened, opened.ok("shell", **where, input="p x + 100\n"), "106\n(Pdb) ")
    later = opened.ok("shell", action="read", jobId=job["jobId"], offset=read["nextOffset"])["text"]
    assert later.startswith("n\n") and later.endswith("p x + 100\n106\n(Pdb) ")
    assert until(opened, opened.ok("shell", **where, input="q\n"))["exitCode"] == 0
    assert "has ended" in opened.refused("shell", **where, input="q\n")["message"]


def test_input_is_closed_unless_it_is_asked_for(project):
    opened = project({"a.txt": ""})
    assert run(opened, "cat; tty -s")["exitCode"] == 1
    plain = opened.ok("shell", action="start", command="sleep 600")
    assert "no terminal" in opened.refused("shell", action="run", jobId=plain["jobId"], input="a")["message"]
    lines = "".join(f"{n}\n" for n in range(10_000))
    job = until(opened, opened.ok("shell", action="run", command="wc -l > count", input=f"{lines}\x04"))
    assert job["exitCode"] == 0 and run(opened, "cat count")["stdout"] == "10000\n"
    assert opened.refused("shell", action="run", command="cat", input="x" * 5000)["code"] == "limit-exceeded"
    assert opened.ok("list-jobs", by=None)["runningCount"] == 1


def test_agents_read_plain_text_that_has_passed_the_filters(project, pando_home):
    (pando_home / "redact.lua").write_text("""_G["pando-output"] = function(call)
        if call.result.text then call.result.text = call.result.text:gsub("decoy%-%d+", "[redacted]") end
        return call.result end""")
    (pando_home / "config.toml").write_text(f'[lua]\nfiles = ["{pando_home}/redact.lua"]\n')
    opened = project({"a.txt": ""})
    # One is cut by colours and drawn out of order, and one wraps with its first half scrolled off the screen.
    drawn = r"printf '\e]0;title\a\e[7G\e[1m12\e[m34\e[Gde\e[31mcoy-\e[m\n%115sdecoy-5678\n' .; seq 38"
    job = opened.ok("shell", action="start", command=f"{drawn}; read", terminal=True)
    expected = f"[redacted]\n{'.':>115}[redacted]\n" + "".join(f"{n}\n" for n in range(1, 39))
    assert until(opened, job, "38\n")["text"] == expected
    for _ in ("running", "ended"):
        for stream in ("stdout", "both"):
            assert opened.ok("shell", action="read", jobId=job["jobId"], stream=stream)["text"] == expected
        opened.ok("shell", action="cancel", jobId=job["jobId"])


def test_indexing_does_not_give_way_to_a_call_that_waits(project):
    opened = project({"a.txt": ""})
    indexer, cancelled, calls = opened.workspace.indexer, threading.Event(), []
    opened.ok("shell", action="run", command="true")

    def hear(event):
        if isinstance(event, JobPrinted) and not cancelled.is_set():
            cancelled.set()
            calls.append(indexer._calls)
            (opened.workspace.locations.sibling / "go").touch()

    opened.workspace.events.subscribe(hear)
    opened.ok("shell", action="run", command="echo begun; until [ -e go ]; do sleep 0.02; done")
    assert calls == [0]


def shown(data, columns=10, rows=3):
    emulator = Emulator(columns, rows, lambda _: None)
    return uncoloured(emulator.feed(data.encode()) + emulator.last_text())


@pytest.mark.parametrize(
    ("data", "text"),
    [
        ("one\r\n10%\r99%\r\n> ", "one\n99%\n> "),
        ("a\r\n\r\n\r\n\r\n\r\nb\r\n", "a\n\n\n\n\nb\n"),
        ("1\r\n2\r\n3\r\n4\r\n\x1bcnew", "1\n2\nnew"),
        ("kept\r\n\x1b[?1049hfull\x1b[?1049lafter", "kept\nafter"),
        ("kept\r\n\x1b[?1049h\x1b[Hfull\x1b[3", "kept\nfull"),
        ("\x1b]52;c;YQ==\x07\x1b]8;;http://a\x07link\x1b]8;;\x07\x1bPq\x1b\\\x07\x9b", "link"),
    ],
)
def test_the_output_is_what_the_terminal_showed(data, text):
    assert shown(data) == text


def test_lines_come_back_whole_however_they_wrap_and_arrive():
    chance = random.Random(1)
    for _ in range(100):
        words = ["a", "é", "界", " ", "\x1b[1m", "\x1b[m"]
        lines = ["".join(chance.choices(words, k=chance.choice([0, 3, 10, 40]))) for _ in range(12)]
        data, emulator = "".join(f"{line}.\r\n" for line in lines).encode(), Emulator(10, 3, print)
        step, text = chance.choice([1, 7, 5000]), ""
        for start in range(0, len(data), step):
            text += emulator.feed(data[start : start + step])
        text += emulator.resize(chance.randint(4, 20), chance.randint(2, 5)) + emulator.last_text()
        assert uncoloured(text) == "".join(f"{uncoloured(line)}.\n" for line in lines)


def test_no_escape_but_a_colour_comes_out():
    chance = random.Random(2)
    parts = [*"\x1b\x1b\x1b[[]P_\\;?0123459mHJhl\r\n\x07\x9b\x00é", "\x1b[38;2;1;2;3m", "\x1b]8;;u\x07", "\x1b[4:3m"]
    for _ in range(300):
        assert not re.search(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", shown("".join(chance.choices(parts, k=200))))


def test_keys_and_pastes_follow_the_program_s_modes():
    emulator = Emulator(10, 3, print)
    sent = {"é": "é", "+": "+", "enter": "\r", "tab": "\t", "shift+tab": "\x1b[Z", "escape": "\x1b", "up": "\x1b[A"}
    sent |= {"backspace": "\x7f", "ctrl+c": "\x03", "ctrl+\\": "\x1c", "ctrl+@": "\x00", "alt+b": "\x1bb"}
    sent |= {"ctrl+left": "\x1b[1;5D", "f1": "\x1bOP", "pageup": "\x1b[5~", "delete": "\x1b[3~", "ctrl+j": "\n"}
    sent |= {"nonsense": "", "hyper+a": "", "max_value": ""}
    assert {key: key_bytes(emulator, key).decode() for key in sent} == sent
    assert paste_bytes(emulator, "a\nb") == b"a\rb"
    emulator.feed(b"\x1b[?1h\x1b[?2004h")
    assert key_bytes(emulator, "up") == b"\x1bOA"
    assert paste_bytes(emulator, "a\x1b[201~") == b"\x1b[200~a[201~\x1b[201~"


PATHS = [
    "src/a.ts",
    "web/src/a.ts",
    "web/app/(shop)/[id]/my page.tsx",
    "tests/test_a.py",
    "pkg/db/db_test.go",
    "Makefile",
]


@pytest.mark.parametrize(
    ("line", "folder", "places"),
    [
        ("src/a.ts(3,7): error TS2322: Type 'string'", ".", [("src/a.ts", 3, 7)]),
        ("src/a.ts:3:7 - error TS2322", "web", [("web/src/a.ts", 3, 7)]),
        (" ❯ Object.f ../src/a.ts:3:7", "web", [("src/a.ts", 3, 7)]),
        ("app/(shop)/[id]/my page.tsx(1,2): error", ".", [("web/app/(shop)/[id]/my page.tsx", 1, 2)]),
        ("    at f (file:///w/shop-pando/web/app/(shop)/%5Bid%5D/my%20page.tsx:9:1)", ".", [(PATHS[2], 9, 1)]),
        ("tests/test_a.py:12: AssertionError", ".", [("tests/test_a.py", 12, 0)]),
        ('  File "/w/shop-pando/tests/test_a.py", line 4, in f', ".", [("tests/test_a.py", 4, 0)]),
        ("> /w/shop-pando/tests/test_a.py(5)<module>()", ".", [("tests/test_a.py", 5, 0)]),
        ("FAILED tests/test_a.py::test_b - assert 1", ".", [("tests/test_a.py", 0, 0)]),
        ("    db_test.go:31: got 2", ".", [("pkg/db/db_test.go", 31, 0)]),
        ("\t/w/shop-pando/pkg/db/db_test.go:8 +0x1d", ".", [("pkg/db/db_test.go", 8, 0)]),
        ("  --> ./src/a.ts:2:5", ".", [("src/a.ts", 2, 5)]),
        ("make: *** [Makefile:7: test] Error 1", ".", [("Makefile", 7, 0)]),
        ("a.ts:1", ".", [("src/a.ts", 1, 0), ("web/src/a.ts", 1, 0)]),
        ("at node_modules/x/src/a.ts:1:1 /usr/lib/tests/test_a.py:2 12:30", ".", []),
    ],
)
def test_places_in_output(line, folder, places):
    assert mentioned_places(line, PATHS, ["/w/shop-pando"], [folder]) == places
