"""The forms of insert, its batches and its receipts, and those of transform-nodes."""

import json
import re

import pytest

from pando.backend.edits.pipeline import Edit, run_edit
from pando.backend.model.refusal import Refusal
from pando.backend.model.requests import read_request
from pando.backend.model.snapshots import PERSON
from pando.backend.model.splices import Missing, Rewrite, Splice
from pando.backend.tools.catalog.transform_nodes import TransformRequest
from pando.backend.tools.insert_request import InsertRequest
from support.guide_project import FILES
from support.invariants import assert_facts_match_fresh_ones, assert_trees_match_a_fresh_parse

MAIN = "export function run(a: number) {\n  const b = a + 1;\n  return b;\n}\n"


def at(node, position, code, **fields):
    return {"nodeId": str(node.id), "position": position, "code": code, **fields}


def statuses(reply):
    return [each.get("refusal", {}).get("code", each.get("snapshotId")) for each in reply["outcomes"]]


def pages(project, **page):
    items = []
    while True:
        reply = project.ok("history", resultPage=page)
        reply = reply.get("resultPage", reply)
        items += reply["items"]
        if reply["exhausted"]:
            return items
        page |= {"offset": reply["nextOffset"]} if "nextOffset" in reply else {"continuation": reply["continuation"]}


def test_a_receipt_is_bounded_and_its_lists_are_paged(project):
    opened = project({"main.ts": MAIN})
    old, source = opened.node("main.ts", "ReturnStatement"), opened.source("main.ts")
    receipt = opened.ok("insert", at(old, "replace", f"return [{', '.join('b' * 30)}];"))
    new = opened.node("main.ts", "ReturnStatement")
    assert (receipt["status"], receipt["semanticStatus"], receipt["previousSnapshotId"]) == ("applied", "checked", "1")
    assert len(json.dumps(receipt, separators=(",", ":"))) < 450 and new.id != old.id

    def whole(field):
        return pages(opened, operation="insert", snapshotId="2", transactionId=receipt["transactionId"], field=field)

    assert whole("createdNodeIds") == [str(key) for key in new.source.table.ids[new.row : new.row + new.size]]
    assert receipt["edits"] == whole("edits")
    assert whole("changedNodeIds") == [str(old.parent.id)]
    assert whole("removedSelectionRootNodeIds") == [str(old.id)]
    assert whole("affectedDocumentIds") == [str(source.document_id)]
    assert whole("documents")[0]["documentVersionId"] == str(opened.entry("main.ts").version_id)
    assert whole("edits")[0]["insertedNodeIds"] == [str(new.id)]
    assert whole("exactCompilerVersions") == receipt["exactCompilerVersions"] and whole("movedNodeIds") == []
    assert opened.workspace.snapshot(2).type == "node"
    assert opened.refused("insert", at(old, "after", "b;"))["removedInSnapshotId"] == "2"


def test_the_check_can_be_skipped_and_the_edit_previewed(project):
    opened = project({"main.ts": "const a = 1;\nexport function run() {\n  return a;\n}\n"})
    anchor = opened.node("main.ts", "ReturnStatement")
    assert opened.refused("insert", at(anchor, "before", "nowhere();"))["code"] == "new-diagnostics"
    assert opened.refused("insert", at(anchor, "before", "const a = 2;"))["code"] == "binding-changed"
    assert opened.refused("insert", at(anchor, "before", "a;", expectedSnapshotId="7"))["code"] == "stale"
    assert opened.refused("insert", at(anchor, "before", "a;" + " " * 2**22))["code"] == "limit-exceeded"
    for stray in ({"role": "body"}, {"predecessorNodeId": "2"}, {"createNewFile": True}, {"position": "fill-child"}):
        assert opened.refused("insert", at(anchor, "before", "a;") | stray)["code"] == "invalid-request"
    preview = opened.ok("insert", at(anchor, "before", "a;", dryRun=True))
    assert preview["status"] == "previewed" and "+  a;" in preview["diff"] and opened.workspace.head == 1
    assert "edits" not in preview
    assert opened.ok("insert", at(anchor, "before", "nowhere();"), compilerCheck=False)["semanticStatus"] == "unchecked"


def test_new_files(project):
    opened = project({"src/main.ts": MAIN})
    folder = str(opened.entry("src").document_id)

    def new(name, code="export const a = 1;\r\n", **fields):
        return {"createNewFile": True, "parentDirectoryId": folder, "name": name, "code": code, **fields}

    [document] = opened.ok("insert", new("a.ts"))["documents"]
    assert document["rootNodeId"] == str(opened.source("src/a.ts").root.id)
    assert (opened.text("src/a.ts"), opened.entry("src/a.ts").mode) == ("export const a = 1;\r\n", 0o644)
    opened.ok("insert", new("tool", "#!/usr/bin/env node\n", parentDirectoryId="root", mode="0755", language="js"))
    opened.ok("insert", new("b.script", "", language="ts"))
    assert (opened.entry("tool").mode, opened.entry("tool").language) == (0o755, "js")
    opened.ok("insert", at(opened.source("src/b.script").root, "body-end", "export let b: number;"))
    for code, request in (
        ("already-exists", new("a.ts")),
        ("invalid-request", new("c.txt")),
        ("invalid-request", new("x/c.ts")),
        ("invalid-request", new("c.js", language="ts")),
        ("invalid-request", new("c.ts", createNewFile=False)),
        ("not-found", new("c.ts", parentDirectoryId="999998")),
        ("syntax-error", new("c.ts", "let = = 1", compilerCheck=False)),
        ("new-diagnostics", new("c.script", "export let c: string = 1;", language="ts")),
    ):
        assert opened.refused("insert", request)["code"] == code, request


def test_a_node_moves_to_another_file_with_a_report(project):
    uses = ", ".join(["own"] * 25)
    origin = f"import {{ lib }} from './lib';\nconst own = 1;\n// Why.\nlib();\n[{uses}];\nown;\nlate;\nlet late = 1;\n"
    target = "import { lib } from './lib';\r\nexport function f() {\r\n\tlib();\r\n}\r\n"
    opened = project(
        {"a.ts": origin, "b.ts": target, "c.ts": "export const own = 2;\n", "lib.ts": "export function lib() {}"}
    )

    def move(starting, into, index=0):
        node = opened.node("a.ts", "ExpressionStatement", starting)
        return {"existingNodeId": str(node.id), "targetSequenceId": str(into.id), "targetIndex": index}

    body = opened.node("b.ts", "Block").child("statements")
    refused = opened.call("insert", move("[", body))
    blocking = refused["moveBlockingDiagnostics"]
    assert refused["refusal"]["code"] == "new-diagnostics" and (blocking["total"], len(blocking["items"])) == (25, 20)
    page = {"operation": "insert", "resultId": refused["resultId"]}
    for field in ("moveBlockingDiagnostics", "moveDiagnosticDelta"):
        rest = pages(opened, **page, field=field, continuation=refused[field]["continuation"])
        assert [each["code"] for each in rest] == [2304] * 5
    captured = opened.call("insert", move("own", opened.source("c.ts").root.child("statements"), 1))
    assert "would refer instead to" in captured["moveBindingChanges"]["items"][0]["message"]
    assert opened.workspace.head == 1

    assert (
        opened.ok("insert", move("late", opened.source("a.ts").root.child("statements"), 6))["moveDiagnosticDelta"][
            "items"
        ][0]["change"]
        == "resolved"
    )
    node = opened.node("a.ts", "ExpressionStatement", "lib")
    receipt = opened.ok("insert", move("lib", body, 1))
    assert opened.text("b.ts").endswith("\tlib();\r\n\t// Why.\r\n\tlib();\r\n}\r\n")
    assert receipt["changedPaths"] == ["a.ts", "b.ts"] and receipt["edits"][0]["movedNodeIds"] == [str(node.id)]
    opened.reopen()
    assert opened.view.node(node.id).source.path == "b.ts"
    opened.workspace.select(1, PERSON)
    assert opened.view.node(node.id).source.path == "a.ts"


def test_a_missing_child_is_filled_with_code_that_adopts(project):
    opened = project({"main.ts": "export const list = [7, 8];\nexport const twice = 2 * 21;\n"})
    gone, seven = opened.node("main.ts", "NumericLiteral", "21"), opened.node("main.ts", "NumericLiteral", "7")
    emptying = Rewrite(
        {gone.source.document_id: [Splice(gone.start, gone.end, (Missing(gone),))]}, frozenset({gone.id})
    )
    [slot] = run_edit(opened.workspace, Edit(PERSON, "node", "test"), lambda each: each.rewrite(emptying))[
        "missingChildren"
    ]
    request = {key: slot[key] for key in ("nodeId", "role", "predecessorNodeId")} | {"position": "fill-child"}
    adopt = [{"nodeIds": [str(seven.id)], "destination": {"rootIndex": 0, "childIndexPath": [0]}}]
    assert opened.ok("insert", edits=[request | {"code": "_ + 1", "adopt": adopt}])["semanticStatus"] == "checked"
    assert opened.text("main.ts") == "export const list = [8];\nexport const twice = 2 * (7 + 1);\n"
    assert opened.view.node(seven.id).line == 2


def test_a_batch_isolates_failures_and_groups_what_must_go_together(project):
    opened = project({"main.ts": MAIN})
    root, anchor = opened.source("main.ts").root, opened.node("main.ts", "ReturnStatement")
    edits = [
        at(anchor, "before", "first(b);"),
        at(anchor, "before", "nowhere();"),
        at(root, "body-start", "export let free = 1;"),
        at(anchor, "before", "}"),
        at(root, "body-end", "function first(c: number) { second(c); }"),
        at(root, "body-end", "function second(c: number) {}"),
        at(anchor, "replace", "return a;"),
        at(anchor, "before", "a;"),
    ]
    assert opened.refused("insert", edits=edits, expectedSnapshotId="2")["code"] == "stale"
    preview = opened.call("insert", edits=edits, dryRun=True)
    assert (preview["status"], preview["refusedIndices"], opened.workspace.head) == ("previewed", [1, 3, 7], 1)
    assert "+  first(b);" in preview["diff"] and "nowhere" not in preview["diff"]

    reply = opened.call("insert", edits=edits, expectedSnapshotId="1")
    assert statuses(reply) == ["2", "new-diagnostics", "3", "syntax-error", "2", "2", "4", "not-found"]
    assert [each["index"] for each in reply["outcomes"] if each.get("group") == 0] == [0, 4, 5]
    assert (reply["status"], reply["previousSnapshotId"], reply["snapshotId"]) == ("partial", "1", "4")
    assert_trees_match_a_fresh_parse(opened.view)
    assert_facts_match_fresh_ones(opened.view)
    assert opened.refused("insert", edits=edits[-2:])["code"] == "not-found"
    assert opened.refused("insert", edits=edits[:1], role="body")["code"] == "invalid-request"


def test_a_group_never_puts_code_in_another_order(project):
    opened = project({"main.ts": "export {};\n"})
    codes = ["later();", "1;", "function later() {}", "never();"]
    reply = opened.call("insert", edits=[at(opened.source("main.ts").root, "body-end", code) for code in codes])
    assert statuses(reply) == ["2", "2", "2", "new-diagnostics"]
    assert opened.text("main.ts") == "export {};\nlater();\n1;\nfunction later() {}\n"


def test_two_hundred_edits_all_run_and_their_outcomes_are_paged(project):
    opened = project({"main.ts": "export const list = [];\n"})
    array = opened.node("main.ts", "ArrayLiteralExpression")
    edits = [at(array, "body-end", str(number) if number % 10 == 9 else "(") for number in range(200)]
    reply = opened.call("insert", edits=edits)
    assert (reply["appliedCount"], reply["snapshotCount"], len(reply["outcomes"])) == (20, 20, 20)
    rest = pages(opened, **reply["nextHistoryRequest"]["resultPage"])
    assert [each["index"] for each in rest] == list(range(20, 200)) and rest[-1]["snapshotId"] == "21"
    assert opened.text("main.ts") == f"export const list = {list(range(9, 200, 10))};\n"


def test_transforms_are_checked_grouped_and_paged(project):
    opened = project({"main.ts": MAIN})
    _, _, declared, _, used = opened.source("main.ts").root.descendants("Identifier")
    body = opened.node("main.ts", "Block")

    def token(node, text):
        return {"action": "replace-token", "nodeId": str(node.id), "token": text}

    order = [str(each.id) for each in reversed(body.listed("statements"))]
    swap = {"action": "permute-child-sequence", "nodeId": str(body.id), "childNodeIds": order}
    reply = opened.call("transform-nodes", actions=[token(declared, "c"), swap, token(used, "c")])
    assert statuses(reply) == ["2", "new-diagnostics", "2"] and reply["status"] == "partial"
    opened.ok("transform-nodes", actions=[token(used, "a")])
    assert opened.text("main.ts") == MAIN.replace("const b", "const c").replace("return b", "return a")
    assert_facts_match_fresh_ones(opened.view)
    page = {"operation": "transform-nodes", "resultId": reply["resultId"], "limit": 1}
    assert pages(opened, **page, field="outcomes") == pages(opened, **page, field="steps") == reply["outcomes"]
    assert [each["changedNodeIds"] for each in pages(opened, **page, field="effects")][-1] == [str(used.id)]
    assert opened.refused("transform-nodes", actions=[token(declared, "a")], dryRun=True)["code"] == "new-diagnostics"
    assert opened.ok("transform-nodes", actions=[swap], compilerCheck=False)["semanticStatus"] == "unchecked"


def test_both_tools_are_steps_of_a_transaction(project):
    opened = project(FILES)
    user, literal = opened.node("src/user.ts", "InterfaceDeclaration"), opened.node("src/main.ts", "NumericLiteral")
    new = {"createNewFile": True, "parentDirectoryId": "root", "name": "age.ts", "code": "export type Age = number;\n"}
    steps = [
        {"tool": "insert", "arguments": {"edits": [at(user, "body-end", "age: Age")]}},
        {"tool": "insert", "arguments": at(user, "before", 'import type { Age } from "../age";')},
        {"tool": "insert", "arguments": new},
        {
            "tool": "transform-nodes",
            "arguments": {"actions": [{"action": "replace-token", "nodeId": str(literal.id), "token": "2"}]},
        },
    ]
    assert opened.refused("transaction", steps=steps[:2])["code"] == "new-diagnostics"
    assert opened.ok("transaction", steps=steps)["snapshotId"] == "2"
    assert '"../age";\n\nexport interface' in opened.text("src/user.ts") and "  age: Age;\n}" in opened.text(
        "src/user.ts"
    )


AT = '"nodeId": "2", "position": "after", "code": ""'
MOVE = '"existingNodeId": "2", "targetSequenceId": "4", "targetIndex": 0'
FILE = '"parentDirectoryId": "root", "name": "a", "code": ""'
BATCH = f'"edits": [{{{AT}}}]'
ADOPT = '"adopt": [{"nodeIds": ["2"], "destination": {"rootIndex": 0, "childIndexPath": [1]}}]'
WELL_FORMED = [AT, MOVE, FILE, BATCH, f"{AT}, {ADOPT}", f'{BATCH}, "role": ""', f'{MOVE}, "createNewFile": false']
MALFORMED = [
    *("", '"code": ""', '"edits": []', f'"edits": [{", ".join([f"{{{AT}}}"] * 201)}]'),
    *(f"{one}, {other}" for one, other in ((AT, BATCH), (AT, MOVE), (BATCH, ADOPT), (FILE, ADOPT), (FILE, BATCH))),
    *(f'{AT}, "mode": "0644"', f'{MOVE}, "code": ""', f'{MOVE}, "createNewFile": true', f'{FILE}, "role": ""'),
    *(f'{FILE}, "mode": "644"', f'{FILE}, "language": "cobol"', AT.replace("after", "near"), AT.replace('"2"', '"02"')),
    *(MOVE.replace(": 0", ": -1"), *(f"{AT}, {ADOPT.replace(*pair)}" for pair in (('"2"', '"2", "2"'), ("[1]", "[]")))),
]


def test_requests_have_one_of_four_forms():
    for fields in WELL_FORMED:
        read_request(InsertRequest, json.loads(f"{{{fields}}}"), "insert")
    for fields in MALFORMED:
        with pytest.raises(Refusal):
            read_request(InsertRequest, json.loads(f"{{{fields}}}"), "insert")


@pytest.mark.parametrize(
    "action",
    [
        {"action": "replace-token", "nodeId": "2", "trivia": ""},
        {"nodeId": "2", "token": ""},
        {"action": "permute-child-sequence", "nodeId": "2", "childNodeIds": []},
        {"action": "permute-child-sequence", "nodeId": "2", "childNodeIds": ["2"] * 1001},
    ],
)
def test_an_action_has_exactly_its_own_fields(action):
    with pytest.raises(Refusal, match=re.escape("actions[0]")):
        read_request(TransformRequest, {"actions": [action]}, "transform-nodes")


def test_a_file_that_opts_out_of_checks_still_has_a_grammar(project):
    opened = project({"main.ts": "// @ts-nocheck\nexport {};\n"})
    root = opened.source("main.ts").root
    assert opened.refused("insert", at(root, "body-end", "const a;"))["code"] == "syntax-error"
    opened.ok("insert", at(root, "body-end", "const a: string = 1;"))


def test_an_override_can_be_added_and_removed_but_no_variable_hidden(project):
    code = "class A { f() { return 1; } }\nclass B extends A {}\nexport const n = 1, m = () => { new B().f() + n; };\n"
    opened = project({"main.ts": code})
    heir, use = opened.node("main.ts", "ClassDeclaration", "class B"), opened.node("main.ts", "ExpressionStatement")
    edits = [at(heir, "body-end", "f() { return 2; }"), at(use, "before", "const n = 2;"), at(use, "before", "0;")]
    reply = opened.call("insert", edits=edits)
    assert statuses(reply) == ["2", "binding-changed", "3"]
    removal = opened.ok("insert", at(opened.node("main.ts", "MethodDeclaration", "f() { return 2"), "replace", ""))
    assert [each["code"] for each in reply["warnings"] + removal["warnings"]] == ["override", "override"]
    assert_facts_match_fresh_ones(opened.view)


def test_trivia_is_put_as_sent_with_a_warning_if_the_indentation_goes(project):
    opened = project({"main.ts": MAIN})
    action = {"action": "replace-leading-trivia", "nodeId": str(opened.node("main.ts", "ReturnStatement").id)}
    assert "warnings" not in opened.ok("transform-nodes", actions=[action | {"trivia": "\n  // Done.\n  "}])
    [warning] = opened.ok("transform-nodes", actions=[action | {"trivia": "\n// Done.\n"}])["warnings"]
    assert (warning["code"], warning["line"]) == ("unindented", 4) and "\n// Done.\nreturn" in opened.text("main.ts")


def test_edits_that_nothing_can_repair_do_not_use_up_the_search(project, monkeypatch):
    monkeypatch.setattr("pando.backend.edits.batches.MAX_GROUP_TRIALS", 12)
    opened = project({"main.ts": "const n = 1;\nexport function f() {\n  return n;\n}\n"})
    root, use = opened.source("main.ts").root, opened.node("main.ts", "ReturnStatement")
    edits = [at(use, "before", "nowhere();"), at(use, "before", "const n = 2;")]
    edits += [at(root, "body-start", f"{number};") for number in range(10)]
    edits += [at(use, "before", "later();"), at(root, "body-end", "function later() {}")]
    assert opened.call("insert", edits=edits)["refusedIndices"] == [0, 1]


@pytest.mark.parametrize(
    ("position", "code", "expected"),
    [
        ("after", "export const b = 2;", "export const a = 1;\nexport const b = 2;\n"),
        ("before", "export const b = 2;", "export const b = 2;\nexport const a = 1;\n"),
        ("replace", "export const a = 2;", "export const a = 2;\n"),
        ("after", "b = 2", "export const a = 1, b = 2;\n"),
    ],
)
def test_statements_at_a_variable_go_beside_its_statement(project, position, code, expected):
    opened = project({"a.ts": "export const a = 1;\n"})
    opened.ok("insert", **at(opened.symbol("a").declarations[0].node, position, code))
    assert opened.text("a.ts") == expected
