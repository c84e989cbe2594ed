"""The host belongs to no client, and is the same whoever starts it."""

import contextlib
import os
import signal
import subprocess

from pando.backend.host.client import HostClient
from pando.backend.host.launcher import reach_host, stop_host
from pando.backend.workspace.locations import Locations
from support.processes import PANDO, call, eventually, pando


def family(pid):
    children = subprocess.run(["pgrep", "-P", str(pid)], capture_output=True).stdout.split()
    return [pid, *(descendant for child in children for descendant in family(int(child)))]


def test_killing_a_server_s_tree_and_group_spares_the_host_and_its_jobs(checkout):
    folder = checkout({})
    locations = Locations.of(folder)
    with subprocess.Popen([PANDO, "serve", folder], stdin=subprocess.PIPE, start_new_session=True) as server:
        eventually(lambda: reach_host(locations)).close()
        with HostClient(locations, "other") as other:
            command = "until [ -e go ]; do sleep 0.02; done; echo survived"
            job = other.require("shell", {"action": "run", "command": command, "waitMs": 0})
            host, tree = other.host_pid, family(server.pid)
            os.killpg(server.pid, signal.SIGKILL)
            for pid in tree:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
            other.require("shell", {"action": "run", "command": "touch go"})
            assert (other.require("shell", job["nextRequest"])["text"], other.host_pid) == ("survived\n", host)


def test_a_host_that_an_agent_starts_has_the_person_s_variables(checkout, pando_home):
    folder = checkout({})
    show = '{"action": "run", "command": "echo $TZ $LC_TIME ${PATH}"}'
    person = os.environ | {"TZ": "Asia/Tokyo", "PATH": f"{os.environ['PATH']}:/opt/own"}
    filtered = {"PANDO_HOME": str(pando_home), "PATH": os.defpath, "LC_TIME": "POSIX"}
    pando(folder, "status", env=person)
    stop_host(Locations.of(folder))
    shown = pando(folder, "call", "shell", show, "--name", "bot", env=filtered).stdout
    assert "Asia/Tokyo" in shown and "POSIX" not in shown and "/opt/own" in shown


def test_a_retired_variable_is_refused_until_the_settings_agree(checkout, pando_home, monkeypatch):
    folder = checkout({})
    monkeypatch.setenv("PANDO_PANO_MAX_TTL_DAYS", "7")
    assert "`max_ttl_days` under [pano]" in pando(folder, "serve", status=1).stderr
    (pando_home / "config.toml").write_text("[pano]\nmax_ttl_days = 7\n")
    assert call(folder, "pano", {"action": "save", "payload": {"title": "t", "markdown": ""}})["ttlDays"] == 7
