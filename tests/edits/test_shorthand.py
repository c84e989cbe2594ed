"""A rename writes a key and a value that it has made equal as shorthand."""

import pytest

from pando.backend.workspace.index.symbols import require_symbol
from support.invariants import assert_facts_match_fresh_ones, assert_trees_match_a_fresh_parse

LIBRARY = {"lib.ts": "export const old = 1, now2 = 2;\n", "lib.py": "old = 1\nfirst = 2\n"}
CASES = [
    ("a.ts", "export const f = ({ now: old = 1 }) => old;", "old", "export const f = ({ now = 1 }) => now;"),
    ("a.ts", "const old = 1, k = 2;\nexport default { now: old, k: k };", "old", "export default { now, k: k };"),
    ("a.ts", "const now = 1;\nexport const o = { old: now };", "o.old", "o = { now };"),
    ("a.ts", "export let old = 1;\n({ now: old } = { now: 2 });", "old", "({ now } = { now: 2 });"),
    ("a.ts", "export let old = 1;\n({ now: old = 3 } = { now: 2 });", "old", "({ now = 3 } = { now: 2 });"),
    ("a.ts", "export let old = 1;\nexport const o = { now: old = 3 };", "old", "{ now: now = 3 }"),
    ("a.ts", "const old = 1;\nexport const o = { now: /* why */ old };", "old", "{ now: /* why */ now }"),
    ("a.ts", "const old = 1;\nexport { old as now };", "old", "export { now };"),
    ("a.ts", 'import { old as now } from "./lib";\nexport const b = now;', "lib.ts#old", "import { now } from"),
    ("a.ts", 'export { old as now } from "./lib";', "lib.ts#old", "export { now } from"),
    ("a.py", "from lib import old as now\nprint(now)", "lib.py#old", "from lib import now\n"),
    ("a.py", "from lib import old as old\nprint(old)", "lib.py#old", "from lib import now as "),
    ("a.py", "import now as old\nprint(old.x)", "old", "import now\nprint(now.x)"),
]


@pytest.mark.parametrize(("path", "code", "name", "expected"), CASES)
def test_equal_sides_collapse(project, path, code, name, expected):
    opened = project(LIBRARY | {path: code + "\n", "now.py": "x = 1\n"})
    opened.workspace.indexer.index_head()
    home, _, name = name.rpartition("#")
    receipt = opened.ok("rename-symbol-and-refs", file_path=home or path, name=name, newName="now")
    assert expected in opened.text(path) and receipt["semanticStatus"] == "checked"
    assert require_symbol(opened.view, int(receipt["symbolId"])).name == "now"
    assert_trees_match_a_fresh_parse(opened.view)
    assert_facts_match_fresh_ones(opened.view)


def test_renaming_a_prop_and_then_its_local_restores_the_shorthand(project):
    text = "interface Props { done: boolean }\nexport const Row = ({ done }: Props) => done;\n"
    opened = project({"a.ts": text})
    ids = [
        opened.ok("rename-symbol-and-refs", file_path="a.ts", name=name, newName="isFinished")["symbolId"]
        for name in ("Props.done", "Row.done")
    ]
    assert opened.text("a.ts") == text.replace("done", "isFinished")
    assert [opened.symbol_id("isFinished", f"a.ts:{line}") for line in (1, 2)] == ids
