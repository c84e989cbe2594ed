"""A fork's private loopback, the links to its ports, and the limits on an agent's job."""

import socket
import subprocess
import sys
from urllib.parse import urlsplit

import pytest

from pando.backend.jobs.sandbox import why_bubblewrap_fails
from support.processes import eventually
from support.siblings import output_of, run, skip_without

# It answers with its name and what it was sent, once the client has ended its half.
SERVER = """
const [name, host, port] = process.argv.slice(2);
const answer = (link) => { link.write(name); link.pipe(link); link.on("error", () => {}); };
require("net").createServer({ allowHalfOpen: true }, answer).listen(+port, host);
"""
FILES = {"serve.cjs": SERVER}
PYTHON = f"{sys.executable} -c"


@pytest.fixture(autouse=True)
def bubblewrap():
    skip_without(why_bubblewrap_fails())


def serve(opened, name, host="127.0.0.1", port=5173, **who):
    job_id = opened.ok("shell", action="start", command=f"node serve.cjs {name} {host} {port}", **who)["jobId"]
    eventually(lambda: "ports" in opened.ok("shell", action="status", jobId=job_id))
    (linked,) = opened.ok("shell", action="run", jobId=job_id, waitMs=0, **who)["ports"]
    assert port in (0, linked["port"])
    return job_id, linked["url"]


def answer_of(url, sent=b""):
    with socket.create_connection((urlsplit(url).hostname, urlsplit(url).port), 30) as link:
        link.sendall(sent)
        link.shutdown(socket.SHUT_WR)
        return link.makefile("rb").read()


def test_two_forks_serve_on_one_port(project):
    opened = project(FILES)
    job_id, url = serve(opened, "main", by=None)
    _, other_url = serve(opened, "ash", "::1", by="ash", fork="ash")
    ask = "head -c 3 </dev/tcp/{}/5173"

    assert (answer_of(url, b"x" * 100_000), answer_of(other_url)) == (b"main" + b"x" * 100_000, b"ash")
    assert output_of(opened, ask.format("127.0.0.1")) == "mai"
    assert output_of(opened, ask.format("::1"), by="ash", fork="ash") == "ash"
    assert run(opened, ask.format("127.0.0.1"), by="ash", fork="ash")["exitCode"] == 1
    assert "ports" not in opened.ok("shell", action="run", command="sleep 1")

    assert "ports" not in opened.ok("shell", action="cancel", jobId=job_id)
    with pytest.raises(ConnectionError):
        answer_of(url)
    assert serve(opened, "again", "0.0.0.0")[1] == url and answer_of(url) == b"again"


@pytest.mark.parametrize("confine", ["true", "false"])
def test_a_job_on_the_machines_network_is_linked_directly(project, pando_home, confine):
    (pando_home / "config.toml").write_text(f"[jobs]\nconfine = {confine}\n")
    opened = project(FILES)
    opened.ok("allow", right="network", setting="on", by=None)
    assert answer_of(serve(opened, "direct", port=0)[1]) == b"direct"


def test_the_job_command_prints_the_link(checkout):
    command = [sys.executable, "-m", "pando.app", "-C", checkout(FILES), "job", "node serve.cjs shop :: 5173"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as job:
        try:
            line = next(line for line in job.stderr if line.startswith("Port 5173 is at "))
            assert answer_of(line.split()[-1]) == b"shop"
        finally:
            job.terminate()


@pytest.mark.parametrize("confine", ["true", "false"])
def test_a_job_past_a_limit_is_killed_and_told_why(project, pando_home, confine):
    (pando_home / "config.toml").write_text(f"[jobs]\nconfine = {confine}\nmemory_mib = 150\nprocesses = 20\n")
    opened = project(FILES)
    hold = f"{PYTHON} 'import sys, time; held = b\"x\" * 10**8; time.sleep(int(sys.argv[1]))'"
    runaways = {
        f"trap '' TERM; {hold} 600 & {hold} 600": ("memory-limit", "150 MiB"),
        "for _ in {1..30}; do sleep 600 & done; wait": ("process-limit", "20 processes"),
    }
    for command, (code, words) in runaways.items():
        job = run(opened, command)
        assert (job["exitCode"], [each["code"] for each in job["warnings"]]) == (137, [code])
        assert words in job["warnings"][0]["message"]
    output_of(opened, f"{hold} 1 & {hold} 1", by=None)


def test_reserved_and_shared_memory_and_threads_do_not_count(project, pando_home):
    (pando_home / "config.toml").write_text("[jobs]\nmemory_mib = 150\nprocesses = 10\n")
    opened = project(FILES)
    output_of(opened, "node -e 'new WebAssembly.Memory({initial: 60000}); setTimeout(() => {}, 500)'")
    output_of(opened, f"{PYTHON} 'import os, time; held = b\"x\" * 10**8; os.fork(); os.fork(); time.sleep(1)'")
    threads = "[threading.Thread(target=time.sleep, args=[1]).start() for _ in range(50)]"
    output_of(opened, f"{PYTHON} 'import threading, time; {threads}'")
    filled = run(opened, "head -c 200M /dev/zero >/dev/shm/big; sleep 600")
    assert filled["warnings"][0]["code"] == "memory-limit"
