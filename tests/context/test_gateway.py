"""Outside servers: the tests' own, and npm's filesystem server."""

import asyncio
import contextlib
import functools
import json
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import pytest

from benchmarks.corpora import npm_packages
from support import outside_server
from support.processes import eventually


@pytest.fixture
def project(project):
    return functools.partial(project, in_session=True)


def outside(opened, tool, server="notes", **parameters):
    return opened.call("mcp_call_tool", server_name=server, tool_name=tool, parameters=parameters)


def text_of(result):
    return result["content"][0]["text"]


def is_gone(pid):
    try:
        os.kill(int(pid), 0)
    except ProcessLookupError:
        return True
    return False


def test_a_failure_to_list_tools_passes_the_output_filter(project, pando_home):
    (pando_home / "f.lua").write_text("""
        _G["notes-output"] = function(call)
          call.result.refusal.message = call.result.refusal.message:gsub("hunter2", "***")
          return call.result
        end""")
    server = outside_server.settings(args=["-P", outside_server.__file__, "unlisted"])
    (pando_home / "config.toml").write_text('[lua]\nfiles = ["f.lua"]\n' + server)
    assert outside(project({}), "echo", text="x")["refusal"]["message"] == "Key ***"


def test_the_catalogue_calls_and_filters(project, pando_home):
    (pando_home / "f.lua").write_text("""
        _G["notes-input"] = function(call) if call.parameters.text == "spoil" then return { text = 7 } end end
        _G["global-output"] = function(call)
          for _, block in ipairs(call.result.content or {}) do
            if block.text == "tag" then block.text = call.server_name .. " " .. call.tool_name end
          end
          return call.result
        end""")
    dead = outside_server.settings("dead", command="no-such-program")
    (pando_home / "config.toml").write_text('[lua]\nfiles = ["f.lua"]\n' + outside_server.settings() + dead)
    opened = project({})

    first = opened.ok("mcp_query_catalog", query="")
    second = opened.ok("mcp_query_catalog", first["nextRequest"])
    assert [tool["tool_name"] for tool in first["tools"] + second["tools"]] == outside_server.NAMES
    assert [each["server_name"] for each in first["unavailable"]] == ["dead"]
    best = opened.ok("mcp_query_catalog", query="filler 22")["tools"][0]
    assert (best["tool_name"], best["inputSchema"]) == ("filler_22", outside_server.SCHEMA)

    assert text_of(outside(opened, "echo", text="tag", other=None)) == "notes echo"
    assert outside(opened, "echo", text="spoil")["refusal"]["code"] == "invalid-request"
    failed = outside(opened, "fail", text="No such note")
    assert (failed["refusal"]["code"], text_of(failed)) == ("tool-error", "No such note")
    long = outside(opened, "picture", text="row\n" * 500)
    assert long["totalLines"] == 500 and long["content"] == [outside_server.PIXEL]
    assert outside(opened, "ecko")["refusal"]["hint"] == "Did you mean echo?"
    assert outside(opened, "echo", "dead")["refusal"]["code"] == "server-unavailable"


def test_null_parameters_are_none(project, pando_home):
    (pando_home / "config.toml").write_text(outside_server.settings())
    opened, request = project({}), {"server_name": "notes", "tool_name": "echo"}
    assert opened.ok("mcp_call_tool", request | {"parameters": None}) == opened.ok("mcp_call_tool", request)


def test_a_server_that_hangs_or_crashes_affects_nothing_else(project, pando_home, tmp_path, monkeypatch):
    servers = outside_server.settings(timeout_seconds=333) + outside_server.settings("steady")
    (pando_home / "config.toml").write_text(servers)
    opened, expiries, timeout = project({}), [], asyncio.timeout

    def expirable(seconds):
        limit = timeout(seconds)
        if seconds == 333:
            expiries.append(functools.partial(asyncio.get_running_loop().call_soon_threadsafe, limit.reschedule, 0))
        return limit

    @contextlib.contextmanager
    def timing_out(tool):
        """The block runs once the server has the call, whose time is up when the block ends."""
        with ThreadPoolExecutor() as pool:
            call = pool.submit(outside, opened, tool, mark=str(tmp_path / tool))
            try:
                eventually((tmp_path / tool).exists)
                yield call
            finally:
                expiries[-1]()
            assert call.result()["refusal"]["code"] == "timed-out"

    monkeypatch.setattr(asyncio, "timeout", expirable)
    pids = [text_of(outside(opened, "pid"))]
    steady = text_of(outside(opened, "pid", "steady"))

    with mock.patch("pando.backend.context.gateway.outside_server._PROBE_SECONDS", 600), timing_out("hang") as hung:
        assert not hung.done()
    assert text_of(outside(opened, "pid")) == pids[0]
    with timing_out("freeze") as frozen:
        assert text_of(outside(opened, "pid", "steady")) == steady and opened.ok("history") and not frozen.done()
    pids.append(text_of(outside(opened, "pid")))
    assert outside(opened, "crash")["refusal"]["code"] == "server-unavailable"
    pids.append(text_of(outside(opened, "pid")))
    os.kill(int(pids[-1]), signal.SIGKILL)
    eventually(lambda: is_gone(pids[-1]) and opened.ok("history"))
    pids.append(text_of(eventually(lambda: (result := outside(opened, "pid")).get("content") and result)))

    assert len(set(pids)) == 4 and text_of(outside(opened, "pid", "steady")) == steady
    (pando_home / "config.toml").write_text(outside_server.settings("steady"))
    eventually(lambda: all(map(is_gone, pids)))
    assert not is_gone(steady)
    opened.close()
    assert is_gone(steady)


def test_http_with_headers(project, pando_home):
    command = [sys.executable, "-P", outside_server.__file__, "http"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            url = server.stdout.readline().strip()
            (pando_home / "config.toml").write_text(
                f'[mcp.servers.notes]\nurl = "{url}"\nheaders = {{X-Key = "sesame"}}\n'
                f'[mcp.servers.locked]\nurl = "{url}"'
            )
            opened = project({})
            assert text_of(outside(opened, "filler_22", text="hi")) == "hi"
            assert outside(opened, "echo", "locked")["refusal"]["code"] == "server-unavailable"
            assert outside(opened, "crash")["refusal"]["code"] == "server-unavailable"
        finally:
            server.kill()


def test_the_filesystem_server(project, pando_home):
    package = "@modelcontextprotocol/server-filesystem"
    script = npm_packages("mcp-filesystem", package) / "node_modules" / package / "dist/index.js"
    (pando_home / "config.toml").write_text(
        f'[mcp.servers.files]\ncommand = "node"\nargs = {json.dumps([str(script), "."])}'
    )
    opened = project({"a.txt": "row\n" * 400, "dot.png": b"hi"})

    found = opened.ok("mcp_query_catalog", query="read_text_file")
    assert (found["tools"][0]["tool_name"] if "tools" in found else found["preview"]).count("read_text_file")
    assert outside(opened, "read_text_file", "files", path=str(opened.checkout / "a.txt"))["totalLines"] == 400
    picture = outside(opened, "read_media_file", "files", path=str(opened.checkout / "dot.png"))
    assert picture["content"] == [outside_server.PIXEL]
    assert outside(opened, "read_text_file", "files", path="gone.txt")["refusal"]["code"] == "tool-error"
