"""The example redactor hides a secret however a reply cuts it. All secrets here are decoys, made by the test."""

import base64
import json
import random
import string

import pytest

from support.paths import REPOSITORY
from support.projects import write_files
from support.siblings import sibling_of


def letters(seed, count):
    return "".join(random.Random(seed).choices(string.ascii_letters + string.digits, k=count))


TOKEN, DRAFTED = f"ghp_{letters(0, 36)}", f"ghp_{letters(1, 36)}"
KEY = [letters(number, 64) for number in range(2, 8)]
ARMOURED = "\n".join(["-----BEGIN PRIVATE KEY-----", *KEY, "-----END PRIVATE KEY-----", ""])
FILES = {
    "key.txt": f"before\n{ARMOURED}after\n",
    "long.txt": f"{'x ' * 992}{TOKEN} end\nneedle{' y' * 240} {TOKEN}\n",
    "src/a.ts": "".join(f'export const {"a" * size} = "{TOKEN}";\n' for size in range(34, 104, 3)),
}


@pytest.fixture
def redacted(project, pando_home):
    script = json.dumps(str(REPOSITORY / "examples/lua/redact-secrets.lua"))
    (pando_home / "config.toml").write_text(f"[lua]\nfiles = [{script}]\n[capture]\nsecrets = true\n")
    return project(FILES, in_session=True)


def assert_hidden(*replies):
    said = json.dumps(replies)
    pieces = (secret[at : at + 6] for secret in (TOKEN, DRAFTED, *KEY) for at in range(len(secret) - 5))
    assert [piece for piece in pieces if piece in said] == [] and "[redacted]" in said


def test_views_searches_and_previews(redacted):
    nodes = {"key": "n", "select": "nodes", "scope": {"files": ["**"]}, "where": {"kind": ["VariableDeclaration"]}}
    matches = {"key": "t", "select": "text-matches", "scope": {"files": ["**"]}, "ftsQuery": "export"}
    calls = [
        ("view", {"file_path": "key.txt", "offset": 3, "limit": 2}),
        ("view", {"file_path": "long.txt", "limit": 1}),
        ("grep", {"pattern": "^[0-9A-Za-z]{64}$", "output_mode": "content"}),
        ("grep", {"pattern": "needle", "output_mode": "content"}),
        ("browse-code", {"queries": [nodes]}),
        ("browse-code", {"queries": [matches]}),
        ("read-node", {"nodeIds": [str(redacted.source("src/a.ts").root.id)], "detail": "outline"}),
    ]
    # Each is a new agent's first call, so nothing has been learned before it.
    for number, (tool, arguments) in enumerate(calls):
        assert_hidden(redacted.ok(tool, arguments, by=f"agent{number}"))
    assert redacted.ok("view", file_path="key.txt", offset=9)["text"].endswith("after")


@pytest.mark.parametrize("encoding", ["utf8", "base64"])
def test_pages_of_a_files_bytes(redacted, encoding):
    request, pages = {"documentId": str(redacted.entry("key.txt").document_id), "maxBytes": 5, "encoding": encoding}, []
    while request:
        page = redacted.ok("read-entry", request)
        pages.append(page.get("text") or base64.b64decode(page["contentBase64"]).decode())
        request = page.get("nextRequest")
    assert "".join(pages).replace("[redacted]", "") == "before\n\nafter\n"


def test_a_jobs_pages_colours_and_long_lines(redacted):
    write_files(sibling_of(redacted), {"out.log": f"a {TOKEN[:9]}\x1b[1m{TOKEN[9:20]}\x1b[0m{TOKEN[20:]} b\n"})
    job = redacted.ok("shell", action="run", command="cat out.log")
    page, pages = {"nextOffset": 0, "exhausted": False}, []
    while not page["exhausted"]:
        page = redacted.ok("shell", action="read", jobId=job["jobId"], offset=page["nextOffset"], maxBytes=4)
        pages.append(page["text"])
    assert "".join(pages).replace("[redacted]", "") == "a  b\n"
    write_files(sibling_of(redacted), {"out.log": f"{'x ' * 493}{DRAFTED}{' y' * 1000}\n"})
    assert_hidden(redacted.ok("shell", action="run", command="cat out.log", by="other"))


def test_diffs_and_cached_replies(redacted):
    changed = FILES["key.txt"].replace(KEY[3], KEY[3][::-1])
    write_files(sibling_of(redacted), {"key.txt": changed, "many.txt": f"{'z ' * 993}{DRAFTED}\n" * 20})
    diff = redacted.ok("change", action="diff", paths=["key.txt"])
    assert_hidden(diff)
    assert KEY[3][::-1][:8] not in json.dumps(diff)
    summary = redacted.ok("view", file_path="many.txt", by="other")
    assert_hidden(summary, redacted.ok("cache_read", cache_id=summary["cache_id"], offset=5, by="other"))
