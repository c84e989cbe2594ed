"""Filters, the sandbox, reloading, trust and the examples."""

import contextlib
import functools
import json
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from pando.backend.context.lua.scripts import Scripts
from pando.backend.context.prompts import compose
from pando.backend.host.job_commands import offer_commands
from pando.backend.model.replies.events import ScriptFailed
from pando.backend.model.snapshots import PERSON, Author
from pando.backend.tools.pano_without_host import AccountClient
from support.guide_project import FILES
from support.paths import REPOSITORY
from support.processes import eventually
from support.siblings import output_of

EXAMPLES = REPOSITORY / "examples/lua"
NOTES = {"file_path": "notes.txt"}


@pytest.fixture
def project(project):
    return functools.partial(project, in_session=True)


@pytest.fixture
def scripted(project, pando_home):
    """A project with one script, `opened.script`, and the failures shown to the person in `opened.shown`."""

    def open_scripted(source, settings="", files=FILES):
        (pando_home / "config.toml").write_text(f'[lua]\nfiles = ["f.lua"]\n{settings}')
        (pando_home / "f.lua").write_text(source)
        opened = project(files)
        opened.script, opened.shown = pando_home / "f.lua", []
        opened.workspace.events.subscribe(lambda e: isinstance(e, ScriptFailed) and opened.shown.append(e.message))
        return opened

    return open_scripted


def test_filters_change_validate_and_deny(scripted):
    opened = scripted("""
        _G["global-input"] = function() error("the fallback does not apply") end
        _G["pando-input"] = function(call)
          local given = call.parameters
          if given.newName == "bad" then pcall(pando_deny, "Not that name.") return nil end
          if given.file_path == "alias" then given.file_path = "notes.txt" return given end
          if given.file_path == "invalid" then given.limit = "ten" return given end
        end
        _G["global-output"] = function(call)
          if call.tool_name == "rename-symbol-and-refs" and call.result.status == "applied" then error("s3cret") end
          call.result.seen = { call.server_name, call.tool_name, type(call.session_id), type(call.duration) }
          return call.result
        end""")
    for by in ("tester", None):
        result = opened.ok("view", file_path="alias", by=by)
        assert "Friday" in result["text"] and result["seen"] == ["pando", "view", "string", "number"]
    assert "seen" in opened.call("view", file_path="gone") and "seen" not in opened.ok("allow", by=None)
    assert "after the input filter" in opened.refused("view", file_path="invalid")["message"]
    rename = {"symbolId": opened.symbol_id("getUser"), "newName": "bad"}
    assert opened.refused("rename-symbol-and-refs", rename)["message"] == "Not that name."
    step = {"tool": "rename-symbol-and-refs", "arguments": rename}
    assert opened.refused("transaction", steps=[step])["code"] == "denied"

    withheld = opened.rename("getUser", "good")["refusal"]
    assert withheld["toolRan"] and "f.lua:10" in withheld["message"] and "s3cret" not in json.dumps(withheld)
    assert "s3cret" in opened.shown[-1] and "s3cret" in opened.ok("scripts", by=None)["failures"][-1]["message"]


def test_notices_are_filtered_and_wait_for_a_broken_filter(scripted):
    opened = scripted("""_G["pando-output"] = function(call)
        if call.parameters.file_path == "boom" then error("no") end
        if call.parameters.file_path == "odd" then return { notices = 1 } end
        for _, notice in ipairs(call.result.notices or {}) do
          notice.message = assert(notice.message ~= "fatal") and notice.message:gsub("hunter2", "***")
        end
        return call.result
      end""")
    opened.ok("view", NOTES)
    opened.workspace.store.agents.send("tester", "comment", "Use hunter2")
    assert all("notices" not in opened.call("view", file_path=path) for path in ("boom", "odd"))
    assert opened.ok("view", NOTES)["notices"] == [{"kind": "comment", "message": "Use ***"}]
    opened.workspace.store.agents.send("tester", "comment", "fatal")
    assert [notice["kind"] for notice in opened.ok("view", NOTES)["notices"]] == ["withheld"]


@pytest.mark.parametrize("name", ["pando-output", "global-input", "hook_user_prompt"])
def test_a_filter_that_is_no_function_is_not_passed_over(scripted, name):
    opened = scripted(f'_G["{name}"] = {{}}')
    assert opened.refused("view", NOTES)["code"] == "filter-failed" and "not a function" in opened.shown[-1]


def test_a_script_that_does_not_load_is_not_quoted(scripted):
    opened = scripted('local hidden = "s3cret\n', files={})
    message = opened.refused("view", NOTES)["message"]
    assert "f.lua:1" in message and "s3cret" not in message and "s3cret" in opened.shown[-1]


def test_the_board_is_filtered_without_a_workspace(pando_home):
    (pando_home / "config.toml").write_text('[lua]\nfiles = ["f.lua"]')
    (pando_home / "f.lua").write_text("""
        function hook_user_prompt(p) p.content = p.content:gsub("hunter2", "***") return p end
        _G["pando-output"] = function(c) if not c.is_person then return { seen = c.result } end end""")

    def pano(author, action, **payload):
        with contextlib.closing(AccountClient(pando_home, author, serves_links=False)) as client:
            return client.submit("pano", {"action": action, "payload": payload}).result()

    saved = pano(PERSON, "save", title="Keys", markdown="Use hunter2")
    assert "Use ***" in json.dumps(pano(Author("supervisor"), "read", id=saved["id"])["seen"])


def test_a_command_inside_a_job_is_filtered(scripted):
    opened = scripted('_G["pando-input"] = function(c) if c.tool_name == "change" then pando_deny("Not now.") end end')
    offer_commands(opened.workspace)
    assert "Not now." in output_of(opened, "status 2>&1; true")


def test_json_survives_lua(scripted):
    scripts = scripted("function same(fields) return fields end", files={}).workspace.service(Scripts)
    value = {"none": None, "list": [], "record": {}, "holes": [None, False, 0, None], "big": 2**70, "text": "é\0😀"}
    value |= {"float": 1.5, "edge": -(2**63)}
    assert json.dumps(scripts.run("same", value), sort_keys=True) == json.dumps(value, sort_keys=True)


def test_the_sandbox_and_its_helpers(scripted, tmp_path):
    (tmp_path / "outside.txt").write_text("private")
    source = """
        _G["pando-output"] = function()
          local reached = pando_array()
          for _, name in ipairs({ "os", "io", "python", "require", "package", "debug", "load", "dofile" }) do
            if _G[name] then table.insert(reached, name) end
          end
          return {
            reached = reached, helper = type(pando_load_file), strings = getmetatable(""), dump = ("").dump,
            inside = pando_load_file("notes.txt"), outside = pando_load_file("../outside.txt"),
            linked = pando_load_file("link"), servers = pando_list_mcp_servers(), config = pando_get_config(),
            lines = pando_get_config("cache.max_lines"),
          }
        end"""
    opened = scripted(source, '[mcp.servers.web]\ncommand = "x"\nargs = ["s3cret"]\nenv = {KEY = "s3cret"}\n')
    (opened.checkout / "link").symlink_to(tmp_path / "outside.txt")
    result = opened.ok("view", NOTES)
    assert "s3cret" not in json.dumps(result.pop("config"))
    assert result == {
        "reached": [],
        "helper": "function",
        "strings": False,
        "inside": "Ship on Friday.\n",
        "lines": 300,
        "servers": [{"name": "web", "transport": "stdio"}],
    }


def test_every_hang_ends_at_its_limit_while_other_calls_answer(scripted):
    runaways = {
        "loop": "while true do end",
        "coroutine": "coroutine.wrap(function() while true do end end)()",
        "handler": "xpcall(error, function() while true do end end)",
        "finaliser": "setmetatable({}, { __gc = function() while true do end end }) while true do local _ = {} end",
        "find": "string.find(('a'):rep(200), ('a-'):rep(20) .. 'b')",
        "rep": "string.rep('', 1 << 60)",
        "memory": "HOARD = {} while true do HOARD[#HOARD + 1] = ('x'):rep(1 << 20) end",
        "cycle": "local t = {} t.t = t return t",
        "copies": "local t = { ('x'):rep(1 << 20) } for _ = 1, 40 do t = { t, t } end return { t = t }",
        "function": "return { f = print }",
    }
    branches = "\n".join(f"if call.parameters.file_path == '{name}' then {code} end" for name, code in runaways.items())
    source = f'_G["pando-input"] = function(call)\n{branches}\nend'
    opened = scripted(source, "timeout_seconds = 0.5\nmemory_mib = 16\n", {"notes.txt": "here"})
    config = opened.script.with_name("config.toml")
    for name in runaways:
        if name == "memory":
            # The rest end by themselves, however long they take.
            config.write_text(config.read_text().replace("0.5", "3600"))
        assert opened.refused("view", file_path=name)["code"] == "filter-failed", name
    assert ["timed out" in message for message in opened.shown[:7]] == [True] * 6 + [False]
    assert "memory" in opened.shown[6]

    opened.ok("view", NOTES)
    processes = opened.workspace.service(Scripts).loaded().pool
    child = processes._idle._child
    with ThreadPoolExecutor() as pool:
        hanging = pool.submit(opened.refused, "view", file_path="loop")
        try:
            eventually(lambda: processes._idle is None)
            for _ in range(6):
                pool.submit(opened.ok, "view", NOTES).result(60)
            assert not hanging.done()
        finally:
            # As its timer would, after the hour.
            child.send_signal(signal.SIGALRM)
        assert "timed out" in hanging.result()["message"]


def test_reloading_keeps_the_last_good_script(scripted):
    tagging = '_G["pando-output"] = function() return {{ tag = {} }} end'.format
    opened = scripted("\n\nif then", files={"notes.txt": ""})
    assert "f.lua:3" in opened.refused("view", NOTES)["message"]
    for tag in (1, 2):
        opened.script.write_text(tagging(tag))
        assert opened.ok("view", NOTES) == {"tag": tag}

    opened.script.write_text(tagging(3) + "\nerror('no')")
    eventually(lambda: "f.lua:2: no. Its last good version stays in force." in opened.shown)
    assert opened.ok("view", NOTES) == {"tag": 2}
    opened.script.unlink()
    assert opened.ok("view", NOTES) == {"tag": 2}
    opened.script.with_name("config.toml").write_text("[lua]\nfile = []")
    assert opened.refused("view", NOTES)["code"] == "invalid-settings"


def test_a_projects_settings_wait_for_trust(project):
    script = '_G["pando-output"] = function() return { filtered = true } end'
    opened = project({".pando.toml": '[lua]\nfiles = ["f.lua"]\n', "f.lua": script, "notes.txt": ""})
    settings = opened.checkout / ".pando.toml"
    seen = opened.ok("trust", by=None)
    assert seen["items"] == [{"script": "f.lua", "trusted": False}] and "text" in opened.ok("view", NOTES)
    assert opened.refused("trust", grant=seen["digest"])["code"] == "not-found"
    opened.ok("trust", grant=seen["digest"], by=None)
    opened.reopen()

    settings.write_text(settings.read_text() + '[mcp.servers.new]\ncommand = "true"\n')
    assert opened.ok("view", NOTES) == {"filtered": True}
    assert "No outside servers" in opened.refused("mcp_call_tool", server_name="new", tool_name="x")["message"]
    assert opened.refused("trust", grant=seen["digest"], by=None)["code"] == "stale"
    opened.ok("trust", revoke=True, by=None)
    assert "text" in opened.ok("view", NOTES)


def test_the_examples(project, pando_home):
    (pando_home / "config.toml").write_text(f"[lua]\nfiles = {json.dumps([str(each) for each in EXAMPLES.iterdir()])}")
    key = "AKIA" + "X" * 16
    armoured = "-----{} RSA PRIVATE KEY-----\n".format
    files = {"keys.txt": f"id = {key}\n" * 400, "signing.txt": armoured("BEGIN") + "MIIEow\n" * 9 + armoured("END")}
    opened = project(files | {"deploy/run.sh": "", "CONTRIBUTING.md": f"Use {key}."})
    assert opened.ok("view", file_path="signing.txt", limit=3)["text"].endswith("[redacted]")
    echoed = opened.workspace.service(Scripts).run("global-output", {"result": {key: 1}}, "result")
    assert echoed == {"[redacted]": 1}

    summary = opened.ok("view", file_path="keys.txt", limit=400)
    last = opened.ok("cache_read", cache_id=summary["cache_id"], offset=399)["text"]
    assert last.endswith("id = [redacted]") and key not in summary["preview"]
    assert opened.ok("cache_read", cache_id=summary["cache_id"], pattern="AKIA")["text"].startswith("No match")
    for tool, fields in [("view", {"file_path": "./deploy/run.sh"}), ("grep", {"pattern": "x", "path": "deploy"})]:
        assert opened.refused(tool, fields)["code"] == "denied" and opened.ok(tool, fields, by=None)
    prompt = compose(opened.workspace, "instructions", "", Author("tester"), {})
    assert prompt.text.endswith("## Contributing\n\nUse [redacted].")
