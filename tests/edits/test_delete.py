"""The delete-symbol-and-refs tool: components, pages, options and its part in a transaction."""

import json

import pytest

from support.invariants import assert_facts_match_fresh_ones
from support.projects import DEFAULT_CONFIG

TOOL = "delete-symbol-and-refs"
FIELDS = ("appliedComponents", "refusedComponents", "missingChildren", "blockers")
RESULT = "result_" + "0" * 36
MIXED = "export {};\n" + "".join(
    f"export const free{n} = {n};\nexport const user{n} = free{n};\n"
    f"class Stuck{n} {{ static {{ console.log({n}); }} }}\n"
    for n in range(3)
)


def ids(project, *names):
    return [project.symbol_id(name) for name in names]


def test_components_apply_or_are_refused_whole(project):
    opened = project(
        {
            "main.ts": "export function free() {}\nfunction helper() {}\n"
            "export class Stuck { static { console.log(1); } m() { helper(); } }\n"
            "export class A { run() {} }\nexport const a: { run(): void } = new A();\nexport const spare = 1;\n"
        }
    )
    free, helper, stuck, run, spare = ids(opened, "free", "helper", "Stuck", "run", "spare")
    kept = opened.node("main.ts", "ClassDeclaration").id

    result = opened.call(TOOL, symbolIds=[spare, run, stuck, free, helper, free, "999999"])

    assert (result["status"], result["snapshotId"], result["semanticStatus"]) == ("partial", "2", "checked")
    assert [each["symbolIds"] for each in result["appliedComponents"]] == [[free], [spare]]
    assert [(each["symbolIds"], each["code"]) for each in result["refusedComponents"]] == [
        ([helper, stuck], "deletion-blocked"),
        ([run], "new-diagnostics"),
        (["999999"], "not-found"),
    ]
    assert [(each["symbolId"], each["path"], each["line"]) for each in result["blockers"]] == [
        (helper, "main.ts", 3),
        (run, "main.ts", 5),
    ]
    assert opened.text("main.ts").startswith("function helper") and "spare" not in opened.text("main.ts")
    assert opened.node("main.ts", "ClassDeclaration").id == kept
    assert opened.workspace.snapshot(2).summary == "delete free, spare"
    assert opened.refused(TOOL, symbolIds=[free])["removedInSnapshotId"] == "2"
    module = str(opened.source("main.ts").root.id + 1)
    assert opened.call(TOOL, symbolIds=[module])["blockers"][0]["code"] == "not-deletable"
    assert_facts_match_fresh_ones(opened.view)


def test_every_stream_is_paged_without_another_change(project):
    opened = project({"main.ts": MIXED})
    symbols = ids(opened, *(f"{name}{n}" for name in ("free", "Stuck") for n in range(3)))
    whole = opened.call(TOOL, symbolIds=symbols, dryRun=True)
    assert (whole["status"], opened.workspace.head) == ("previewed", 1) and "-export const free0" in whole["diff"]
    for field in FIELDS:
        one = opened.call(TOOL, symbolIds=symbols, dryRun=True, page={"field": field})
        assert [len(one[each]) for each in FIELDS] == [3 * (each == field) for each in FIELDS]

    result = opened.call(TOOL, symbolIds=symbols, page={"limit": 1})

    opened.reopen()
    for field in FIELDS:
        items, page = result[field], result["pages"][field]
        assert (len(items), page["total"]) == (1, 3)
        while not page["exhausted"]:
            page = opened.ok(TOOL, page["nextRequest"])
            assert len(page["items"]) == 1
            items += page["items"]
        assert [each | {"missingNodeId": 0} for each in items] == [each | {"missingNodeId": 0} for each in whole[field]]
    request = result["pages"]["blockers"]["nextRequest"]["page"]
    assert opened.refused(TOOL, page=request | {"field": "missingChildren"})["code"] == "invalid-request"
    assert opened.refused(TOOL, page=request | {"resultId": RESULT})["code"] == "not-found"
    assert opened.refused(TOOL, page=request, expectedSnapshotId="2")["code"] == "not-applicable"
    assert opened.refused(TOOL, symbolIds=symbols, page={"resultId": RESULT})["code"] == "not-applicable"
    assert opened.refused(TOOL, symbolIds=symbols, expectedSnapshotId="1")["code"] == "stale"
    assert opened.workspace.head == 2


def test_requests_that_the_schema_rejects(project):
    opened = project({})
    page = {"resultId": RESULT, "field": "blockers", "continuation": "x"}
    bad_pages = ({"limit": 0}, {"limit": 21}, {"field": "other"}, {"resultId": "result_1"}, {"more": 1}, None, page)
    for request in (
        {},
        *({"symbolIds": each} for each in ([], ["0"], [7], "7")),
        {"symbolIds": ["7"], "compilerCheck": "no"},
        *({"symbolIds": ["7"], "page": each} for each in bad_pages),
        *({"page": {key: page[key] for key in page if key != absent}} for absent in page),
        *({"page": page | {"continuation": each}} for each in ("", "x" * 4097)),
    ):
        assert opened.refused(TOOL, request)["code"] == "invalid-request", request


@pytest.mark.parametrize(
    ("files", "code"),
    [
        ({"use.ts": 'import * as all from "./main";\nexport const a: { gone: 1 } = all;\n'}, "new-diagnostics"),
        ({"App.vue": '<script>import { gone } from "./main";</script>\n'}, "incomplete-coverage"),
    ],
)
def test_an_unchecked_deletion_applies_what_the_check_refuses(project, files, code):
    opened = project({"main.ts": "export const gone = 1, kept = 2;\n", **files})
    symbols = [opened.symbol_id("gone", "main.ts")]
    assert [each["code"] for each in opened.call(TOOL, symbolIds=symbols)["blockers"]] == [code]
    assert opened.ok(TOOL, symbolIds=symbols, compilerCheck=False)["semanticStatus"] == "unchecked"
    assert opened.text("main.ts") == "export const kept = 2;\n"


def test_symbols_that_compile_only_when_deleted_together(project):
    config = json.loads(DEFAULT_CONFIG)
    config["compilerOptions"]["noUnusedLocals"] = True
    main = "function helper() {}\nexport function old() { helper(); }\nexport const x = (y: any) => y.size;\n"
    opened = project(
        {"tsconfig.json": json.dumps(config), "main.ts": main + "export class A { size = 1; }\nx(new A());\n"}
    )
    assert "helper" in opened.refused(TOOL, symbolIds=ids(opened, "old"))["message"]
    [risky] = opened.ok(TOOL, symbolIds=ids(opened, "old", "helper", "size"), dryRun=True)["refusedComponents"]
    assert (risky["names"], risky["risks"][0]["code"]) == (["size"], "untied-mention")
    result = opened.ok(TOOL, symbolIds=ids(opened, "old", "helper", "size"), accept=["untied-mention"])
    assert [each["names"] for each in result["appliedComponents"]] == [["helper", "old"], ["size"]]
    assert [each["line"] for each in result["acceptedRisks"][0]["places"]] == [3]


def test_a_step_of_a_transaction_applies_whole(project):
    opened = project({"main.ts": MIXED})

    def step(*names):
        return {"tool": TOOL, "arguments": {"symbolIds": ids(opened, *names)}}

    refusal = opened.refused("transaction", steps=[step("user0"), step("user1", "Stuck1")])
    assert (refusal["code"], refusal["step"]) == ("deletion-blocked", 1)
    result = opened.ok("transaction", steps=[step("free0"), step("free1"), step("user0", "user1")])
    assert result["semanticStatus"] == "checked" and "free0" not in opened.text("main.ts")


def test_missing_children_are_read_carried_and_filled_through_the_tools(project):
    main = (
        "export function gone() { return 1; }\nexport function add(a: number, b: number) { return a - b; }\n"
        "export const sum = add(gone(), 2);\nexport const twice = 2 * gone();\n"
    )
    opened = project({"main.ts": main, "other.ts": "export const other = 1;\n"})
    argument, operand = opened.ok(TOOL, symbolIds=ids(opened, "gone"))["missingChildren"]

    [read] = opened.ok("read-node", nodeIds=[argument["nodeId"]], includeMissingChildHistory=True)["nodes"]
    assert read["code"] == "add(, 2)"
    assert read["missingChildren"] == [argument | {"formerKind": "CallExpression", "formerLabel": "gone()"}]
    add = opened.symbol("add").declarations[0].node
    swapped = [{"parameterNodeId": str(each.id)} for each in reversed(add.listed("parameters"))]
    change = {"callableSymbolId": opened.symbol_id("add"), "signatureAnchorNodeId": str(add.id)}
    opened.ok("change-callable-parameters-and-invocations", change, finalParameters=swapped)
    target = str(opened.entry("other.ts").document_id)
    moved = opened.ok("move-symbol", symbolId=opened.symbol_id("twice"), targetDocumentId=target)
    assert [each["missingNodeId"] for each in moved["missingChildren"]] == [
        argument["missingNodeId"],
        operand["missingNodeId"],
    ]

    for item, code, status in ((argument, "5", "unavailable"), (operand, "1 + 2", "checked")):
        slot = {key: item[key] for key in ("nodeId", "role", "predecessorNodeId")}
        assert opened.refused("insert", slot, position="fill-child", code='"text"')["code"] == "new-diagnostics"
        assert opened.ok("insert", slot, position="fill-child", code=code)["semanticStatus"] == status
    assert "add(2, 5)" in opened.text("main.ts") and "twice = 2 * (1 + 2);" in opened.text("other.ts")
    assert_facts_match_fresh_ones(opened.view)


def test_a_file_that_a_deletion_reaches_without_changing_it_is_indexed_again(project):
    opened = project(
        {
            "shapes.ts": "interface Old { size: 1 }\ninterface New { size: 2 }\nexport type Shape = Old | New;\n",
            "main.ts": 'import type { Shape } from "./shapes";\nexport const sizeOf = (shape: Shape) => shape.size;\n',
        }
    )
    assert_facts_match_fresh_ones(opened.view)

    assert opened.ok(TOOL, symbolIds=ids(opened, "Old"))["changedPaths"] == ["shapes.ts"]

    assert_facts_match_fresh_ones(opened.view)
