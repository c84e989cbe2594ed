"""The hint that a job failed for want of the network. Each job is confined, so what it tries reaches nothing."""

import socket
import sys

import pytest

from pando.backend.jobs.sandbox import why_bubblewrap_fails
from support.projects import write_files
from support.siblings import run, skip_without

PYTHON = f"{sys.executable} -c"
LOOK_UP = "import socket; socket.getaddrinfo('example.invalid', 80)"


def hint_of(opened, command):
    job = run(opened, command)
    assert job["exitCode"], command
    return next((each["message"] for each in job.get("warnings", ()) if each["code"] == "no-network"), None)


def test_the_hint_needs_a_connection_that_failed(project):
    skip_without(why_bubblewrap_fails())
    opened = project({"package.json": '{"scripts": {"test": "echo 1 failed; exit 1"}}'})
    with socket.create_server(("127.0.0.1", 0)) as database, socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        port, unused_port = database.getsockname()[1], unused.getsockname()[1]
        caused = (
            "npm install left-pad --fetch-retries 0 --registry https://example.invalid",
            "git ls-remote https://example.invalid/shop.git",
            f'{PYTHON} "{LOOK_UP}"',
            f'{PYTHON} "{LOOK_UP}" 2>/dev/null',
            f"""{PYTHON} "import socket; socket.create_connection(('localhost', {port}))" """,
            f"""node -e "require('net').connect({port}, '127.0.0.1')" """,
        )
        not_caused = (
            "false",
            "npm test",
            "no-such-program",
            "echo 'expected ECONNREFUSED, got getaddrinfo ENOTFOUND'; false",
            f'{PYTHON} "{LOOK_UP}" 2>/dev/null; echo "assert 1 == 2"; false',
            f"""node -e "require('net').connect({unused_port}, '127.0.0.1')" """,
        )
        assert [each for each in caused if not hint_of(opened, each)] == []
        assert [each for each in not_caused if hint_of(opened, each)] == []


@pytest.mark.parametrize("confine", ["true", "false"])
def test_the_hint_names_a_withheld_command(project, pando_home, tmp_path, monkeypatch, confine):
    home = write_files(tmp_path / "home", {"bin/curl": "#!/bin/sh\nexit 7\n", ".profile": 'PATH="$HOME/bin:$PATH"\n'})
    (home / "bin/curl").chmod(0o755)
    (pando_home / "config.toml").write_text(f"[jobs]\nconfine = {confine}\n")
    opened = project({"notes.txt": ""})
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("SHELL", "/bin/bash")
    for command in ("curl", "sh -c 'curl; exit 1'", f"""{PYTHON} "import subprocess; subprocess.run('curl')" """):
        assert "`curl` is withheld" in hint_of(opened, command)
    assert hint_of(opened, "cat curl") is None
    opened.ok("allow", right="network", setting="on", by=None)
    assert hint_of(opened, "curl") is None
