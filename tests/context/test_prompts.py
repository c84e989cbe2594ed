"""The prompt system and all nine hooks, as an MCP client and the person meet them."""

import asyncio
import json
import os
import re
import sys

import pytest
from mcp import Client, StdioServerParameters
from mcp_types import Implementation

from pando.backend.context.prompts import compose
from pando.backend.model.prompts import HOW_TO_WORK
from pando.backend.model.snapshots import Author
from pando.backend.tools.registry import all_tools
from support import outside_server
from support.guide_project import FILES
from support.processes import call, pando
from support.projects import write_files

COMPOSING = """
function hook_provider_select(p) if p.client_name == "terse" then p.template = "plain" return p end end
function hook_capability_check(p) if p.capability == "network" then p.available = true return p end end
function hook_template_section(p) if p.section_name == "project" then p.content = "" return p end end
function hook_prompt_compose(p) table.insert(p.sections, 1, { name = "first", content = "Hello." }) return p end
function hook_system_prompt(p) p.system_prompt = p.system_prompt .. "\\nFor " .. p.agent_name return p end
function hook_session_start(s) s.notice = "start " .. s.agent_name return s end
function hook_session_restore(s) s.notice = "restore " .. s.agent_name return s end
"""
TALKING = """
function hook_user_prompt(p)
  if p.content == "boom" then error("no") end
  p.content = p.content:gsub("hunter2", "***")
  return p
end
function hook_agent_response_finish(f) f.notice = f.finish_reason .. ":" .. f.content return f end
"""
# `pando`, without the limit after which a handshake falls back on the fixed instructions.
PATIENT = """
from pando.app import cli
from pando.backend.mcp import prompts
prompts._HANDSHAKE_SECONDS = 600
cli.main()
"""


def test_a_session_over_mcp(checkout, pando_home):
    settings = '[lua]\nfiles = ["hooks.lua"]\n' + outside_server.settings()
    folder = checkout({"AGENTS.md": "Use tabs.\r\n", "hooks.lua": COMPOSING, ".pando.toml": settings})
    call(folder, "task", {"action": "create", "payload": {"title": "Fix the cart"}})
    plain = pando(folder, "prompt").stdout
    assert "## Project\n" in plain and "have no network" in plain and "(notstarted): Fix the cart" in plain

    assert "Use tabs." in plain and "Use tabs." not in pando(folder, "prompt", "--brief").stdout

    assert "not trusted" in pando(folder, "trust", input="n\n", status=1).stdout
    assert "wait for `pando trust`" in pando(folder, "scripts").stdout
    pando(folder, "trust", input="y\n")
    terse = json.loads(pando(folder, "prompt", "--client", "terse", "--json").stdout)
    assert terse["sections"] == ["first", "how_to_work", "capabilities", "project_rules", "open_tasks"]
    assert terse["text"].startswith("Hello.\n\nPando") and "may use the network" in terse["text"]

    async def connect(mode, greeting):
        server = StdioServerParameters(
            command=sys.executable, args=["-P", "-c", PATIENT, "serve", str(folder)], env=dict(os.environ)
        )
        async with Client(server, mode=mode, client_info=Implementation(name="claude-code", version="1")) as client:
            assert "<project_rules>\nFollow AGENTS.md." in client.instructions and "tabs" not in client.instructions
            whole = (await client.get_prompt("instructions")).messages[0].content.text
            assert "<project_rules>\nUse tabs.\n</project_rules>" in whole
            assert client.instructions.endswith("For claude-code")
            assert "next-task" in [prompt.name for prompt in (await client.list_prompts()).prompts]
            assert "Fix the cart" in (await client.get_prompt("next-task")).messages[0].content.text
            assert "mcp_call_tool" in [tool.name for tool in (await client.list_tools()).tools]

            request = {"server_name": "notes", "tool_name": "picture", "parameters": {"text": "row\n" * 400}}
            reply = await client.call_tool("mcp_call_tool", request)
            assert reply.content[0].data == outside_server.PIXEL["data"]
            summary = json.loads(reply.content[1].text)
            assert {"kind": "hook", "message": greeting} in summary["notices"]
            page = await client.call_tool("cache_read", {"cache_id": summary["cache_id"], "offset": 399})
            assert page.structured_content == {"text": "   400|row"}
            failed = await client.call_tool("mcp_call_tool", request | {"tool_name": "fail"})
            assert failed.is_error and failed.content[0].text == "row\n" * 400

    asyncio.run(connect("legacy", "start claude-code"))
    asyncio.run(connect("auto", "restore claude-code"))


@pytest.mark.parametrize("client", ["claude-code", "codex"])
def test_the_handshake_is_under_2_kb_whatever_the_project(project, tmp_path, pando_home, client):
    (pando_home / "config.toml").write_text(outside_server.settings())
    files = {f"{'語' * 40}{number}/a.py": "a = 1\n" for number in range(30)} | {"AGENTS.md": "Use tabs.\n" * 2000}
    opened = project(write_files(tmp_path / ("語" * 60), files))
    for number in range(30):
        opened.ok("task", action="create", payload={"title": f"{number} {'語' * 100}"}, by=None)
    text = compose(opened.workspace, "instructions", client, Author("tester"), {}, brief=True).text
    assert len(text.encode()) < 2000
    assert text.startswith("Pando reads, edits, tests and commits")
    assert "(notstarted): 29 語" in text and "There are more" in text and "AGENTS.md" in text


def test_the_instructions_name_fields_that_the_tools_have():
    calls = re.findall(r"([a-z-]+) \{([^}]*)\}", HOW_TO_WORK)
    named = {tool: re.findall(r"(?:^|, )(\w+)", fields) for tool, fields in calls if tool in all_tools()}
    assert named.keys() >= {"view", "grep", "edit", "shell", "change", "rename-symbol-and-refs"}
    for tool, fields in named.items():
        assert set(fields) <= all_tools()[tool].describe()["inputSchema"]["properties"].keys(), tool


def test_what_the_person_writes_and_what_an_agent_finishes(project, pando_home):
    (pando_home / "config.toml").write_text('[lua]\nfiles = ["hooks.lua"]')
    (pando_home / "hooks.lua").write_text(TALKING)
    opened = project(FILES)

    def task(action, by="tester", **payload):
        return opened.call("task", action=action, payload=payload, by=by)

    def heard(result):
        return [notice["message"] for notice in result.get("notices", ()) if notice["kind"] == "hook"]

    made = task("create", None, title="Use hunter2", body="It is hunter2")["id"]
    assert task("reply", None, id=made, text="boom")["refusal"]["code"] == "filter-failed"
    stored = task("get", id=made)
    assert (stored["title"], stored["body"], stored["replyCount"]) == ("Use ***", "It is ***", 0)
    assert heard(task("updateStatus", id=made, status="ongoing")) == []
    assert heard(task("reply", id=made, text="hunter2")) == ["reply:hunter2"]
    assert heard(task("updateStatus", id=made, status="completed")) == ["completed:"]

    opened.rename("getUser", "fetchUser")
    committed = opened.ok("change", action="commit", message="Rename")
    assert heard(committed) == ["commit:Rename"]
    opened.ok("review-comment", reviewId=committed["reviewId"], text="Not hunter2", by=None)
    review = json.dumps(opened.ok("change", action="review"))
    assert "Not ***" in review and "hunter2" not in review
