import re
import threading

import pytest

from pando.backend.jobs.excerpt import excerpt
from pando.backend.mcp.text_form import text_form
from pando.backend.model.replies.events import JobPrinted
from pando.backend.model.snapshots import PERSON
from pando.backend.tools.registry import call_tool
from pando.backend.tools.tool import Call, Connection


@pytest.fixture
def shell(project):
    workspace = project({"a.txt": "a\n"}).workspace

    def call(cancelled=None, **arguments):
        return call_tool(Call(workspace, Connection(PERSON), cancelled or threading.Event()), "shell", arguments)

    call.workspace = workspace
    return call


def test_one_call_gives_the_exit_code_and_both_streams_in_order(shell):
    reply = shell(action="run", command="for n in {1..200}; do echo out $n; echo err $n >&2; done; exit 3")
    assert (reply["state"], reply["exitCode"]) == ("exited", 3)
    assert reply["text"] == "".join(f"out {n}\nerr {n}\n" for n in range(1, 201))
    output, _, status = text_form("shell", reply).rpartition("\n")
    assert output + "\n" == reply["text"] and '"exitCode":3' in status and len(status) < 120


@pytest.mark.parametrize("count", [5000, 200_000])
def test_the_middle_of_a_long_output_is_where_the_reply_says(shell, count):
    reply = shell(action="run", command=f"seq {count}")
    head, size, offset, tail = re.split(r"\[(\d+) bytes left out.* offset (\d+)\]\n", reply["text"])
    whole = "".join(f"{n}\n" for n in range(1, count + 1))
    assert (head, tail) == (whole[: int(offset)], whole[int(offset) + int(size) :]) and len(reply["text"]) < 16_100
    middle = shell(action="read", jobId=reply["jobId"], stream="both", offset=int(offset), maxBytes=100)
    assert middle["text"] == whole[int(offset) :][:100]


def test_a_job_that_outlasts_the_wait_is_handed_over(shell):
    first = shell(action="run", command="until [ -e go ]; do sleep 0.02; done; echo done", waitMs=0)
    assert first["state"] == "running"
    shell(action="run", command="touch go")
    last = shell(**first["nextRequest"])
    assert (last["jobId"], last["exitCode"], last["text"]) == (first["jobId"], 0, "done\n")
    assert shell(action="run", command="true", jobId=first["jobId"])["refusal"]["code"] == "invalid-request"


def test_cancelling_ends_only_a_job_that_the_call_started(shell):
    cancelled = threading.Event()
    shell.workspace.events.subscribe(lambda event: isinstance(event, JobPrinted) and cancelled.set())
    assert shell(cancelled, action="run", command="echo begun; sleep 600")["state"] == "cancelled"
    job = shell(action="start", command="sleep 600")
    assert shell(cancelled, action="run", jobId=job["jobId"])["state"] == "running"


@pytest.mark.parametrize(
    ("raw", "shown"),
    [
        (b"", ""),
        (b"\x1b[31mred\x1b[0m\r\n\n\tend", "red\n\n\tend"),
        (b"10%\r50%\r\x1b[2K100%\nok\n", "100%\nok\n"),
        (b"kept\na 1\nb 1\n\x1b[2K\x1b[1A\x1b[2K\x1b[1A\x1b[Ga 2\nb 2\n", "kept\na 2\nb 2\n"),
        (b"\x1b]8;;file:///a\x1b\\link\x1b]8;;\x07 \xff\n", "link \ufffd\n"),
    ],
)
def test_an_excerpt_shows_what_a_terminal_would(tmp_path, raw, shown):
    (tmp_path / "out").write_bytes(raw)
    with open(tmp_path / "out", "rb") as file:
        assert excerpt(file) == shown


@pytest.mark.parametrize("size", [10_000, 2_000_000])
def test_one_enormous_line_keeps_its_ends(tmp_path, size):
    (tmp_path / "out").write_text("first" + "é" * size + "last")
    with open(tmp_path / "out", "rb") as file:
        text = excerpt(file)
    assert text.startswith("first") and text.endswith("last") and "offset 0" in text and len(text) < 5000
