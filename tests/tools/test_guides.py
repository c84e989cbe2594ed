"""Every example in the guides runs."""

import json
import re

import pytest

from pando.backend.tools.catalog.guide import guides
from pando.backend.tools.registry import all_tools
from support import outside_server
from support.guide_project import FILES, filled

EXAMPLES = [
    pytest.param(tool or topic, request, id=f"{topic}-{number}")
    for topic, text in guides().items()
    for number, (tool, request) in enumerate(re.findall(r"```json *(\S*)\n(.*?)```", text, re.DOTALL))
]


@pytest.mark.parametrize(("tool", "request_text"), EXAMPLES)
def test_example(project, tool, request_text, pando_home):
    if all_tools()[tool].needs_servers:
        (pando_home / "config.toml").write_text(outside_server.settings())
    if tool == "cache_read":
        (pando_home / "config.toml").write_text("[cache]\nmax_lines = 5\n")
    opened = project(FILES, in_session=True)

    result = opened.ok(tool, filled(opened, json.loads(request_text)))

    for query in result.get("results", ()) if tool == "browse-code" else ():
        assert query["outcome"] == "ok", query


def test_every_tool_for_agents_has_a_guide_with_an_example(project):
    opened = project({})
    for name, tool in all_tools().items():
        if tool.audience == "everyone" and name != "pando-guide":
            assert "```json" in opened.ok("pando-guide", topic=name)["text"], name
            assert f"`{name}`" in opened.ok("pando-guide", topic="start")["text"], name


def test_an_unknown_topic_lists_the_topics(project):
    assert "browse-code" in project({}).refused("pando-guide", topic="export")["hint"]
