"""The refactoring tools take a path with a name or a line in place of an ID."""

import pytest

from support.guide_project import FILES
from support.invariants import assert_facts_match_fresh_ones

RENAME = "rename-symbol-and-refs"
PARAMETERS = "change-callable-parameters-and-invocations"
CART = """from tax import rate as vat, total


class Cart:
    def __init__(self, owner, *items, limit=3):
        self.size = len(items)

    def add(self, item):
        return total(item) * vat


Cart("ann", limit=1).add(2)
"""
PYTHON = {"cart.py": CART, "tax.py": "rate = 3\n\n\ndef total(item):\n    return item\n"}


def test_a_name_or_a_line_picks_one_symbol(project):
    opened = project(FILES | PYTHON)
    for path, target, old_name, changed in [
        ("src/user.ts", {"name": "getUser"}, "getUser", 2),
        ("src/user.ts", {"line": 8}, "getUser", 2),
        ("src/main.ts", {"name": "getUser"}, "getUser", 2),
        ("./src/main.ts", {"name": "getUser", "line": 5}, "getUser", 2),
        ("src/main.ts", {"name": "getUser", "line": 1}, "getUser", 2),
        ("src/main.ts", {"line": 6}, "user", 1),
        ("src/user.ts", {"name": "User.name"}, "name", 1),
        ("src/user.ts", {"name": "greet.user"}, "user", 1),
        (str(opened.workspace.locations.checkout / "src/user.ts"), {"name": "found"}, "found", 1),
        ("cart.py", {"name": "total"}, "total", 2),
        ("cart.py", {"name": "total", "line": 9}, "total", 2),
        ("cart.py", {"name": "vat", "line": 9}, "vat", 1),
        ("cart.py", {"name": "Cart.size"}, "size", 1),
        ("cart.py", {"name": "add.item"}, "item", 1),
        ("cart.py", {"line": 8}, "add", 1),
    ]:
        receipt = opened.ok(RENAME, target, file_path=path, newName="other", dryRun=True)
        assert (receipt["oldName"], receipt["changedFileCount"]) == (old_name, changed), (path, target)


def test_what_picks_several_or_none_is_refused_with_the_candidates(project):
    opened = project(FILES)
    refusal = opened.refused(RENAME, file_path="src/user.ts", name="user", newName="other")
    assert (refusal["code"], [each["line"] for each in refusal["places"]]) == ("ambiguous", [9, 13])
    opened.ok(RENAME, symbolId=refusal["places"][1]["message"].split()[-1], newName="other")
    assert "greet(other: User" in opened.text("src/user.ts")
    for target, code in [
        ({"file_path": "src/main.ts", "line": 5}, "ambiguous"),
        ({"file_path": "src/main.ts", "line": 10**12}, "not-found"),
        ({"file_path": "src/main.ts", "name": "run", "line": 5}, "not-found"),
        ({"file_path": "src/gone.ts", "name": "run"}, "not-found"),
        ({"file_path": "notes.txt", "name": "run"}, "invalid-request"),
        ({"file_path": "src/main.ts"}, "invalid-request"),
        ({"symbolId": "7", "name": "run"}, "invalid-request"),
    ]:
        assert opened.refused(RENAME, target, newName="other")["code"] == code, target


def test_each_step_of_a_transaction_finds_what_earlier_steps_made(project):
    opened = project(FILES)
    greet = opened.symbol_id("greet")
    final = [{"name": "greeting"}, {"name": "user"}]
    steps = [
        (RENAME, {"file_path": "src/user.ts", "name": "greet", "newName": "hail"}),
        ("move-symbol", {"file_path": "src/main.ts", "name": "hail", "target_path": "src/text/hail.ts"}),
        ("move-entry", {"file_path": "src/text/hail.ts", "target_path": "lib/words/"}),
        (PARAMETERS, {"file_path": "lib/words/hail.ts", "name": "hail", "finalParameters": final}),
        ("insert", {"file_path": "lib/words/hail.ts", "name": "hail", "position": "body-start", "code": "void 0;"}),
        ("delete-symbol-and-refs", {"file_path": "src/user.ts", "name": "legacyLookup"}),
    ]
    opened.ok("transaction", steps=[{"tool": tool, "arguments": arguments} for tool, arguments in steps])
    assert "hail(greeting: string, user: User) {\n  void 0;" in opened.text("lib/words/hail.ts")
    assert 'hail("Hello", user)' in opened.text("src/main.ts") and "legacy" not in opened.text("src/user.ts")
    assert opened.symbol_id("hail", "lib/words/hail.ts") == greet


@pytest.mark.parametrize("target", ["../out.ts", "/elsewhere/out.ts", ".git/out.ts", "notes.txt/out.ts"])
def test_a_target_path_stays_among_the_projects_folders(project, target):
    opened = project(FILES)
    for tool, name in (("move-entry", {}), ("move-symbol", {"name": "greet"})):
        assert opened.refused(tool, name, file_path="src/user.ts", target_path=target)["code"] == "invalid-request"


def test_parameters_are_kept_by_name(project):
    opened = project(
        PYTHON | {"a.ts": "export const f = ({ a, b }: { a: 1; b: 2 }, c: 3) => a;\nf({ a: 1, b: 2 }, 3);\n"}
    )
    opened.ok(PARAMETERS, file_path="a.ts", line=1, finalParameters=[{"name": "c"}, {"name": "b"}])
    assert opened.text("a.ts").endswith("f(3, { a: 1, b: 2 });\n")
    opened.ok(PARAMETERS, file_path="cart.py", name="Cart", finalParameters=[{"name": "*items"}, {"name": "limit"}])
    assert "(self, *items, limit=3)" in opened.text("cart.py") and "Cart(limit=1)" in opened.text("cart.py")
    assert "a, b" in opened.refused(PARAMETERS, file_path="a.ts", name="f", finalParameters=[{"name": "z"}])["hint"]


def test_the_lines_of_a_batch_are_those_before_it(project):
    opened = project({"a.ts": "export let a = 1;\na = 2;\na = 3; a = 4;\n"})
    edits = [
        {"file_path": "a.ts", "name": "a", "position": "after", "code": "a = 5"},
        {"file_path": "a.ts", "line": 2, "position": "replace", "code": "a = 6;"},
        {"file_path": "a.ts", "line": 3, "position": "replace", "code": ""},
        {"file_path": "new/b.ts", "position": "body-end", "code": "export {};"},
    ]
    receipt = opened.call("insert", edits=edits)
    assert receipt["refusedIndices"] == [2] and receipt["outcomes"][2]["refusal"]["code"] == "ambiguous"
    assert opened.text("a.ts").replace(";", "") == "export let a = 1\na = 5\na = 6\na = 3 a = 4\n"
    assert opened.text("new/b.ts") == "export {};\n"


@pytest.mark.parametrize(
    ("path", "text", "position", "code", "expected"),
    [
        ("a.ts", "export const rate = 3;\n", "replace", "export let rate = 4;", "export let rate = 4;\n"),
        ("a.ts", "export const rate = 3;\n", "replace", "rate = 4", "export const rate = 4;\n"),
        ("a.ts", "export const rate = 3;\n", "after", "void rate;", "export const rate = 3;\nvoid rate;\n"),
        ("a.ts", "export const a = 1, rate = 3;\n", "after", "void a;", "export const a = 1, rate = 3;\nvoid a;\n"),
        (
            "a.ts",
            "export const a = 1, rate = 3;\n",
            "replace",
            "export let rate = a;",
            "export const a = 1;\nexport let rate = a;\n",
        ),
        (
            "a.ts",
            "export const rate = 3, a = rate;\n",
            "replace",
            "export let rate = 4;",
            "export let rate = 4;\nexport const a = rate;\n",
        ),
        ("a.py", "rate = 3\n", "replace", "base = 2\nrate: int = base", "base = 2\nrate: int = base\n"),
        ("a.py", "rate = 3\n", "replace", "rate = 4", "rate = 4\n"),
        ("a.py", "rate = 3\n", "after", "print(rate)", "rate = 3\nprint(rate)\n"),
    ],
)
@pytest.mark.parametrize("in_batch", [False, True])
def test_a_variable_takes_statements_and_keeps_its_id(project, path, text, position, code, expected, in_batch):
    opened = project({path: text, "b.ts": 'import { rate } from "./a";\nvoid rate;\n', "b.py": "from a import rate\n"})
    opened.workspace.indexer.index_head()
    symbol = opened.symbol("rate", path)
    by_id = {"nodeId": str(symbol.declarations[0].node.id), "position": position, "code": code}
    by_name = {"file_path": path, "name": "rate", "position": position, "code": code}
    opened.ok("insert", {"edits": [by_id]} if in_batch else by_name)
    opened.reopen()
    assert (opened.text(path), opened.symbol("rate", path).id) == (expected, symbol.id)
    assert_facts_match_fresh_ones(opened.view)


def test_a_variables_value_is_adopted_by_the_statement_that_replaces_it(project):
    opened = project({"a.ts": "export const rate = 3;\n"})
    rate, value = opened.symbol_id("rate"), opened.node("a.ts", "NumericLiteral")
    destination = {"rootIndex": 0, "childIndexPath": [1, 1, 0, 2, 2]}
    edit = {"position": "replace", "code": "export const rate = Number();"}
    opened.ok(
        "insert", edit, file_path="a.ts", name="rate", adopt=[{"nodeIds": [str(value.id)], "destination": destination}]
    )
    assert opened.text("a.ts") == "export const rate = Number(3);\n"
    assert (opened.symbol_id("rate"), opened.node("a.ts", "NumericLiteral").id) == (rate, value.id)


def test_a_refusal_lists_each_error_once(project):
    opened = project({"a.ts": "export {};\n"})
    refusal = opened.refused("insert", file_path="a.ts", position="body-end", code="first();\nsecond();")
    assert [(each["line"], each["column"], each["code"]) for each in refusal["places"]] == [(2, 1, 2304), (3, 1, 2304)]
    assert str(refusal).count("'second'") == 1


def test_a_line_is_stale_once_someone_else_has_changed_the_file(project):
    opened = project({"a.ts": "export const a = 1;\nexport const b = 2;\n"})
    opened.ok("view", file_path="a.ts")
    opened.ok("insert", file_path="a.ts", position="body-start", code="export const c = 3;", by="other")
    assert opened.refused(RENAME, file_path="a.ts", line=2, newName="d")["code"] == "stale"
    assert opened.refused("insert", file_path="a.ts", line=2, position="after", code="void 0;")["code"] == "stale"
    opened.ok("view", file_path="a.ts")
    assert opened.ok(RENAME, file_path="a.ts", line=3, newName="d")["oldName"] == "b"
