"""What every mutation shares: previews, expected snapshots, stale edits, notices and transactions."""

import pytest

from pando.backend.model.snapshots import Author
from pando.backend.tools.registry import call_tool
from pando.backend.tools.tool import Call, Connection

FILES = {
    "lib.ts": "export function total() {\n  return 1;\n}\nexport function other() {\n  return 2;\n}\n",
    "main.ts": 'import { total } from "./lib";\nexport const n = total();\n',
}


def node_id(opened, kind, starting="", path="lib.ts"):
    return str(opened.node(path, kind, starting).id)


def replacing(node, code):
    return {"nodeId": node, "position": "replace", "code": code}


def test_a_dry_run_is_checked_and_commits_nothing(project):
    opened = project(FILES)
    preview = opened.rename("total", "sum", dryRun=True)
    assert (preview["status"], preview["snapshotId"], preview["changedFileCount"]) == ("previewed", "1", 2)
    assert "-export function total() {\n+export function sum() {\n" in preview["diff"]
    assert opened.rename("total", "other", dryRun=True)["refusal"]["code"] == "new-diagnostics"
    assert (opened.workspace.store.history.next_id, opened.text("lib.ts")) == (2, FILES["lib.ts"])


def test_a_long_preview_is_cut(project):
    lines = f"total++; // {'long ' * 40}\n" * 200
    preview = project({"a.ts": "export let total = 0;\n" + lines}).rename("total", "sum", dryRun=True)
    assert preview["diffTruncated"] and len(preview["diff"]) <= 16_384


def test_expected_snapshot(project):
    opened = project(FILES)
    assert opened.rename("total", "sum", expectedSnapshotId="1")["snapshotId"] == "2"
    refusal = opened.rename("sum", "all", expectedSnapshotId="1")["refusal"]
    assert (refusal["code"], refusal["head"]) == ("stale", "2")


def test_an_agent_is_told_once_that_someone_else_moved_the_head(project):
    opened = project(FILES)
    assert "notices" not in opened.rename("total", "sum") | opened.ok("history")
    opened.ok("history", select="1", by=None)
    assert "snapshot 1" in opened.call("no-such-tool")["notices"][0]["message"]
    assert "notices" not in opened.ok("history")


def test_replacing_what_another_changed_since_it_was_read_is_stale(project):
    opened = project(FILES)
    function = node_id(opened, "FunctionDeclaration")
    mine = replacing(function, "export function total() { return 10; }")
    opened.ok("read-node", nodeIds=[function])
    opened.ok("insert", replacing(node_id(opened, "NumericLiteral", "1"), "5"), by="rival")

    refusal = opened.refused("insert", mine)
    assert (refusal["code"], refusal["nodeIds"]) == ("stale", [function]) and "rival" in refusal["message"]
    # Listing it again shows no code, and an unchecked edit is no less destructive.
    opened.ok("browse-code", queries=[{"key": "all", "select": "symbols"}])
    assert opened.refused("insert", mine, compilerCheck=False)["code"] == "stale"
    opened.ok("read-node", nodeIds=[function])
    opened.ok("insert", mine)


def test_deleting_or_respelling_what_another_changed_is_stale(project):
    opened = project(FILES)
    literal, symbol = node_id(opened, "NumericLiteral", "2"), opened.symbol_id("other")
    opened.ok("read-entry", documentId=str(opened.entry("lib.ts").document_id))
    opened.ok("transform-nodes", actions=[{"action": "replace-token", "nodeId": literal, "token": "3"}], by=None)
    assert opened.refused("delete-symbol-and-refs", symbolIds=[symbol])["code"] == "stale"
    action = {"action": "replace-token", "nodeId": literal, "token": "4"}
    assert opened.refused("transform-nodes", actions=[action])["code"] == "stale"


def test_two_connections_of_one_name_do_not_overwrite_each_other(project):
    opened = project(FILES)
    function = node_id(opened, "FunctionDeclaration")
    opened.ok("read-node", nodeIds=[function])
    twin = Call(opened.workspace, Connection(Author("tester")))
    assert call_tool(twin, "insert", replacing(node_id(opened, "NumericLiteral", "1"), "5"))["status"] == "applied"
    refusal = opened.refused("insert", replacing(function, "export function total() { return 10; }"))
    assert refusal["code"] == "stale" and "by tester, through another connection," in refusal["message"]


def test_what_an_agent_wrote_counts_as_read(project):
    opened = project(FILES)
    opened.ok("insert", replacing(node_id(opened, "ReturnStatement"), "return 7 + 8;"))
    opened.ok("insert", replacing(node_id(opened, "NumericLiteral", "7"), "9"), by="rival")
    assert opened.refused("insert", replacing(node_id(opened, "ReturnStatement"), "return 0;"))["code"] == "stale"


def test_edits_that_overwrite_nothing_of_anothers_are_not_stale(project):
    opened = project(FILES)
    function = node_id(opened, "FunctionDeclaration")
    opened.ok("read-entry", documentId=str(opened.entry("lib.ts").document_id))
    opened.ok("insert", replacing(node_id(opened, "NumericLiteral", "2"), "total()"), by="rival")
    opened.ok("insert", replacing(node_id(opened, "NumericLiteral", "1"), "3"))
    opened.ok("insert", nodeId=node_id(opened, "ReturnStatement", "return total"), position="before", code="total();")
    assert opened.rename("total", "sum")["status"] == "applied"
    opened.ok("insert", replacing(function, "export function sum() { return 0; }"))


@pytest.mark.parametrize("editor", ["tester", "rival"])
@pytest.mark.parametrize("look", ["browse-code", "read-node"])
def test_an_agents_own_select_makes_nothing_stale(project, editor, look):
    opened = project(FILES)
    function = node_id(opened, "FunctionDeclaration")
    assert opened.rename("total", "sum", by=editor)["snapshotId"] == "2"
    opened.ok(
        look, {"nodeIds": [function]} if look == "read-node" else {"queries": [{"key": "s", "select": "symbols"}]}
    )
    opened.ok("history", select="1")
    assert opened.rename("total", "amount")["status"] == "applied"
    opened.ok("history", select="2")
    opened.ok("insert", replacing(function, "export function sum() { return 0; }"))


def test_an_agents_own_revert_makes_nothing_stale(project):
    opened = project(FILES)
    opened.rename("total", "sum")
    opened.ok("read-node", nodeIds=[node_id(opened, "FunctionDeclaration")])
    opened.ok("change", action="revert", all=True)
    assert opened.rename("total", "amount")["status"] == "applied"


def test_a_select_does_not_hide_anothers_change(project):
    opened = project(FILES)
    function = node_id(opened, "FunctionDeclaration")
    mine = replacing(function, "export function total() { return 10; }")
    opened.ok("read-node", nodeIds=[function])
    opened.ok("insert", replacing(node_id(opened, "NumericLiteral", "1"), "5"), by="rival")
    opened.rename("other", "another")
    opened.ok("history", select="2")
    assert "rival" in opened.refused("insert", mine)["message"]
    opened.ok("history", select="1")
    opened.ok("history", select="2", by="rival")
    assert opened.refused("insert", mine)["code"] == "stale"


@pytest.mark.parametrize(("selects", "is_stale"), [(["3"], True), (["1", "2"], False), (["2", "1"], False)])
def test_a_select_does_not_hide_anothers_change_of_a_file(project, selects, is_stale):
    """Going back to what it read, and from there to another's work, is asking for that work."""
    opened = project({"a.md": "first\n"})
    opened.ok("view", file_path="a.md")
    opened.ok("edit", file_path="a.md", content="the rival's\n", by="rival")
    opened.ok("edit", file_path="b.md", content="")
    opened.ok("edit", file_path="c.md", content="")
    for snapshot in selects:
        opened.ok("history", select=snapshot)
    result = opened.call("edit", file_path="a.md", content="mine\n")
    assert ("by rival in snapshot 2" in result.get("refusal", {}).get("message", "")) == is_stale
    assert (opened.text("a.md") == "mine\n") != is_stale


def test_overwriting_a_file_whose_change_another_has_undone_is_stale(project):
    opened = project({"a.md": "first\n"})
    opened.ok("edit", file_path="a.md", content="second\n")
    opened.ok("view", file_path="a.md")
    opened.ok("undo", by=None)
    assert opened.refused("edit", file_path="a.md", content="second\nthird\n")["code"] == "stale"


def test_a_transaction_is_checked_once_at_the_end(project):
    opened = project({"a.ts": "export interface Point { x: number }\nexport const origin: Point = { x: 0 };\n"})
    member = {
        "nodeId": node_id(opened, "InterfaceDeclaration", path="a.ts"),
        "position": "body-end",
        "code": "y: number",
    }
    value = {"nodeId": node_id(opened, "ObjectLiteralExpression", path="a.ts"), "position": "body-end", "code": "y: 0"}
    steps = [{"tool": "insert", "arguments": arguments} for arguments in (member, value)]
    assert opened.refused("transaction", steps=steps[:1])["code"] == "new-diagnostics"
    assert opened.ok("transaction", steps=steps, dryRun=True)["status"] == "previewed"

    receipt = opened.ok("transaction", steps=steps)

    assert (receipt["snapshotId"], receipt["semanticStatus"], receipt["stepCount"]) == ("2", "checked", 2)
    assert "{ x: 0, y: 0 }" in opened.text("a.ts") and opened.workspace.snapshot(2).type == "semantic"


def test_a_transaction_still_guards_bindings(project):
    opened = project({"a.ts": "export const max = 9;\nexport function f(limit: number) { return max > limit; }\n"})
    rename = {"symbolId": opened.symbol_id("limit")}
    steps = [{"tool": "rename-symbol-and-refs", "arguments": rename | {"newName": name}} for name in ("mid", "max")]
    assert opened.refused("transaction", steps=steps)["code"] == "binding-changed"


def test_a_failed_step_is_named_and_undoes_the_rest(project):
    opened = project(FILES)
    good = {"tool": "rename-symbol-and-refs", "arguments": {"symbolId": opened.symbol_id("total"), "newName": "sum"}}
    for tool, arguments, code in [
        ("rename-symbol-and-refs", {"symbolId": "999999", "newName": "x"}, "not-found"),
        ("rename-symbol-and-refs", good["arguments"] | {"dryRun": True}, "invalid-request"),
        ("rename-symbol-and-refs", {}, "invalid-request"),
        ("history", {"select": "1"}, "invalid-request"),
        ("transaction", {"steps": [good]}, "invalid-request"),
    ]:
        refusal = opened.refused("transaction", steps=[good, {"tool": tool, "arguments": arguments}])
        assert (refusal["code"], refusal["step"]) == (code, 1)


def test_an_outline_counts_as_a_reading_only_of_what_no_ordinary_reply_holds(project):
    opened = project(FILES | {"big.ts": f"export function big() {{\n  return [1, '{'x' * 20_000}'];\n}}\n"})
    for path, outcome in (("lib.ts", "refused"), ("big.ts", "previewed")):
        function = node_id(opened, "FunctionDeclaration", path=path)
        opened.ok("read-node", nodeIds=[function])
        opened.ok("insert", replacing(node_id(opened, "NumericLiteral", "1", path), "5"), by="rival")
        opened.ok("read-node", nodeIds=[function], detail="outline")
        mine = replacing(function, "export function total() { return 0; }")
        assert opened.call("insert", mine, dryRun=True)["status"] == outcome


def test_a_previewed_transaction_names_no_node_that_it_made_up(project):
    opened = project(FILES)
    step = {"tool": "insert", "arguments": replacing(node_id(opened, "NumericLiteral"), "5")}
    assert "edits" not in opened.ok("transaction", steps=[step], dryRun=True)["steps"][0]
    assert "edits" in opened.ok("transaction", steps=[step])["steps"][0]


def test_a_later_rename_does_not_capture_what_an_earlier_step_wrote(project):
    opened = project({"lib.ts": "export const outer = 1;\nexport function f(inner: number) {\n  return 0;\n}\n"})

    def steps(code, name, to):
        renaming = {"symbolId": opened.symbol_id(name), "newName": to}
        writing = replacing(node_id(opened, "NumericLiteral", "0"), code)
        return [{"tool": "insert", "arguments": writing}, {"tool": "rename-symbol-and-refs", "arguments": renaming}]

    for name, to in (("outer", "inner"), ("inner", "outer")):
        assert opened.refused("transaction", steps=steps("outer", name, to))["code"] == "binding-changed"
    opened.ok("transaction", steps=steps("{ outer, later }.outer", "outer", "later"))
    assert "return { outer: later, later }.outer;" in opened.text("lib.ts")
