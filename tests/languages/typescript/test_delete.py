"""What a deletion leaves, byte for byte. In cases/deletions.txt ‹› marks a missing child."""

import re

import pytest

from pando.backend.model.snapshots import PERSON
from support.invariants import assert_trees_match_a_fresh_parse
from support.paths import TESTS
from support.projects import DEFAULT_CONFIG, Project, write_files

TOOL = "delete-symbol-and-refs"
CASES = re.findall(
    r"^=== (.*?): (\w+)\n(.*?)^--- ?(.*?)\n(.*?)(?=^===|\Z)",
    (TESTS / "cases/deletions.txt").read_text(),
    re.DOTALL | re.MULTILINE,
)
MODULES = {
    "tsconfig.json": DEFAULT_CONFIG,
    "quiet.ts": "export const quiet = 1, other = 2;\n",
    "loud.ts": 'console.log("loaded");\nexport default 1;\nexport type Shape = number;\n',
    "pure/package.json": '{"sideEffects": false}',
    "pure/index.ts": "export default Array.of(1);\n",
    "relay.ts": 'import "./loud";\nexport function relayed(_x: number) {}\n',
}


def path_of(title):
    return re.sub(r"\W+", "-", title) + (".tsx" if title == "JSX" else ".ts")


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PANDO_HOME", str(tmp_path_factory.mktemp("home")))
        files = MODULES | {path_of(title): before for title, _, before, _, _ in CASES}
        opened = Project(write_files(tmp_path_factory.mktemp("project"), files))
    yield opened
    opened.close()


def marked(source):
    text = source.text
    for node in reversed(source.missing):
        text = text[: node.start] + "‹›".encode() + text[node.start :]
    return text.decode()


@pytest.mark.parametrize("case", CASES, ids=lambda case: case[0])
def test_deletion(shared, case):
    title, name, _, blockers, after = case
    shared.workspace.select(1, PERSON)

    result = shared.call(TOOL, symbolIds=[shared.symbol_id(name, path_of(title))])

    assert ", ".join(f"{each['code']} {each['line']}" for each in result["blockers"]) == blockers, result
    if blockers:
        assert (result["status"], shared.workspace.head) == ("refused", 1)
        return
    assert result["status"] == "applied", result
    assert marked(shared.source(path_of(title))) == after
    assert result["semanticStatus"] == ("unavailable" if "‹›" in after else "checked")
    assert len(result["missingChildren"]) == after.count("‹›")


def test_aliases_are_followed_through_every_kind_of_export(project):
    opened = project(
        {
            "lib.ts": "export default function first() {}\nexport const kept = 1;\nexport { first as second };\n",
            "index.ts": 'export { default as third, kept } from "./lib";\nexport { second } from "./lib";\n',
            "bare.ts": 'import { third as fourth } from "./index";\nexport default fourth;\n',
            "main.ts": 'import any, { kept } from "./lib";\nimport * as all from "./index";\n'
            'import last from "./bare";\n'
            "any();\nall.third();\nall['second']();\nlast();\nexport const sum = kept + all.kept;\n",
            "old.js": "function first() {}\nfunction rest() {}\nmodule.exports = { first, rest };\n",
            "user.js": 'const { first, rest } = require("./old");\nfirst();\nrest();\n',
        }
    )

    opened.ok(TOOL, symbolIds=[opened.symbol_id("first", "lib.ts"), opened.symbol_id("first", "old.js:1")])

    assert {entry.path: opened.text(entry.path) for entry in opened.view.manifest.managed} == {
        "lib.ts": "export const kept = 1;\n",
        "index.ts": 'export { kept } from "./lib";\n',
        "bare.ts": "",
        "main.ts": 'import { kept } from "./lib";\nimport * as all from "./index";\n'
        "export const sum = kept + all.kept;\n",
        "old.js": "function rest() {}\nmodule.exports = { rest };\n",
        "user.js": 'const { rest } = require("./old");\nrest();\n',
    }
    assert_trees_match_a_fresh_parse(opened.view)
