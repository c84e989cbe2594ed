import json
import re

from pando.backend.edits.pipeline import Edit, run_edit
from pando.backend.model.snapshots import PERSON
from pando.backend.model.splices import Missing, Rewrite, Splice

CART = """import { tax } from "./tax";
/** A cart. */
export class Cart {
  private items: { price: number }[] = [];
  // Taxed.
  total(rate /* percent */: number): number {
    const sum = this.items.reduce((all, item) => all + item.price, 0);
    return tax(sum, rate);
  }
}
export const make = (options: { empty: boolean }) => {
  return new Cart();
};
namespace Shop { export enum Size { Small } }
describe("cart", () => {
  it("sums", () => { check(); });
});
"""
FILES = {"cart.ts": CART, "tax.ts": "export function tax(a: number, b: number) { return a * b; }\n"}


def size(result):
    return len(json.dumps(result, ensure_ascii=False, separators=(",", ":")).encode())


def read(p, node, **fields):
    return p.ok("read-node", nodeIds=[str(node.id)], **fields)["nodes"][0]


def outline(p, node, **fields):
    return re.sub(r"#\d+ ", "", read(p, node, detail="outline", **fields)["outline"]).splitlines()


def test_code_is_exact_and_a_root_is_the_whole_file(project):
    odd = {
        "odd.ts": '\ufeff#!/usr/bin/env node\r\n// é\r\n\tlet a = "😀" // end\r\n\r\n',
        "empty.ts": "",
        "c.ts": "// c",
    }
    p = project(FILES | odd)
    for path, text in odd.items():
        assert read(p, p.source(path).root)["code"] == text
        assert outline(p, p.source(path).root, includeNavigation=True)[0].endswith(path)
    nodes = [p.node("odd.ts", "StringLiteral"), p.node("cart.ts", "ReturnStatement")] * 2
    result = p.ok("read-node", nodeIds=[str(node.id) for node in nodes], detail="full")
    assert [each["code"] for each in result["nodes"]] == ['"😀"', "return tax(sum, rate);"] * 2
    assert result["nodes"][1].items() >= {"kind": "ReturnStatement", "path": "cart.ts", "line": 8}.items()
    assert "navigation" not in result["nodes"][1] and "nextRequest" not in result


def test_an_outline_shows_declarations_without_bodies_and_leads_into_them(project):
    p = project(FILES)
    assert outline(p, p.source("cart.ts").root) == [
        "L1-17 cart.ts",
        '  L1 import { tax } from "./tax";',
        "  L3-10 export class Cart { … }",
        "    L4 private items: { price: number }[] = [];",
        "    L6-9 total(rate : number): number { … }",
        "  L11-13 export const make = (options: { empty: boolean }) => { … };",
        "  L14 namespace Shop { … }",
        "    L14 export enum Size { … }",
        "      L14 Small",
        '  L15-17 describe("cart", () => { … });',
        '    L16 it("sums", () => { … });',
    ]
    method = re.search(r"#(\d+) L6-9", read(p, p.source("cart.ts").root, detail="outline")["outline"])[1]
    assert outline(p, p.view.node(int(method)))[2] == "  L8 return tax(sum, rate);"
    call = p.node("cart.ts", "CallExpression", "tax")
    assert outline(p, call)[1:] == ["  L8 tax", "  L8 sum", "  L8 rate"]
    assert outline(p, call.child("arguments")) == ["L8 sum, rate", "  L8 sum", "  L8 rate"]


def test_every_budget_holds_and_every_node_arrives_once(project):
    body = "".join(f'  "é\\n".repeat({n});\n' for n in range(20))
    p = project({"a.ts": "".join(f"function f{n}() {{\n{body * (n % 3)}}}\n" for n in range(12))})
    nodes = [p.source("a.ts").root, *p.source("a.ts").root.descendants("FunctionDeclaration")]
    wanted = [str(node.id) for node in nodes]
    for detail in ("auto", "outline"):
        for budget in (*range(400, 1700, 37), 10**30):
            request, items = {"nodeIds": wanted, "maxBytes": budget, "detail": detail}, []
            while request:
                page = p.ok("read-node", request)
                assert size(page) <= budget
                items, request = items + page["nodes"], page.get("nextRequest")
            assert [item["nodeId"] for item in items] == wanted
            for item, node in zip(items, nodes, strict=True):
                assert item.get("code", node.text) == node.text and ("code" in item) != ("outline" in item)
                if detail == "outline" or len(node.code) > budget:
                    assert "outline" in item
                elif size(node.text) + 300 < budget:
                    assert "code" in item
    cut = read(p, nodes[0], maxBytes=400)
    assert cut["outline"].count("\n") + cut["outlineOmittedCount"] == 12 and cut["outlineOmittedCount"]


def test_full_refuses_what_does_not_fit_and_pages_stay_on_their_snapshot(project):
    p = project(FILES)
    small, root = str(p.source("tax.ts").root.id), str(p.source("cart.ts").root.id)
    first = p.ok("read-node", nodeIds=[small, root], detail="full", maxBytes=400)
    assert [each["nodeId"] for each in first["nodes"]] == [small]
    p.rename("Cart", "Basket")
    refusal = p.refused("read-node", first["nextRequest"])
    assert (refusal["code"], refusal["nodeId"]) == ("limit-exceeded", root)
    assert p.ok("read-node", first["nextRequest"], maxBytes=refusal["requiredBytes"])["nodes"][0]["code"] == CART
    assert "Basket" in read(p, p.source("cart.ts").root)["code"]
    assert p.refused("read-node", nodeIds=[small], maxBytes=0)["code"] == "limit-exceeded"
    assert "nodeIds[1]" in p.refused("read-node", nodeIds=[small, p.symbol_id("tax")])["message"]


def test_navigation(project):
    p = project(FILES)

    def around(kind, starting=""):
        return read(p, p.node("cart.ts", kind, starting), includeNavigation=True)["navigation"]

    statement, signature = around("ReturnStatement"), "total(rate : number): number { … }"
    assert statement["containingCallable"].items() >= {"signature": signature, "symbolId": p.symbol_id("total")}.items()
    assert statement["containingDeclaration"]["nodeId"] == statement["containingCallable"]["nodeId"]
    assert "signature" not in statement["containingDeclaration"]
    assert statement["parentNodeId"] == str(p.node("cart.ts", "ReturnStatement").parent.id)
    inner = around("BinaryExpression")
    assert (inner["containingDeclaration"]["name"], inner["containingCallable"]["kind"]) == ("sum", "ArrowFunction")
    method = around("MethodDeclaration")
    assert method.items() >= {"signature": signature, "leadingComments": "// Taxed."}.items()
    assert method["symbolId"] == p.symbol_id("total") and "containingCallable" not in method
    assert method["containingDeclaration"]["signature"] == "export class Cart { … }"
    uses = {each["name"]: each for each in method["uses"]}
    assert uses["tax"]["nodeId"] == str(p.node("tax.ts", "FunctionDeclaration").id)
    assert "items" in uses and not {"sum", "rate"} & set(uses)


def test_missing_children_and_what_stood_there(project):
    p = project(FILES)
    gone = p.node("tax.ts", "BinaryExpression").children[2]
    splices = {gone.source.document_id: [Splice(gone.start, gone.end, (Missing(gone),))]}
    rewrite = Rewrite(splices, removed=frozenset([gone.id]))
    run_edit(p.workspace, Edit(PERSON, "node", "test"), lambda candidate: candidate.rewrite(rewrite))
    function = p.node("tax.ts", "FunctionDeclaration")
    for detail in ("full", "outline"):
        (plain,) = read(p, function, detail=detail, includeNavigation=True)["missingChildren"]
        assert (plain["nodeId"], plain["predecessorNodeId"]) == (str(gone.parent.id), str(gone.id))
    told = read(p, function, includeMissingChildHistory=True)
    assert told["missingChildren"] == [plain | {"formerKind": "Identifier", "formerLabel": "b"}]
    assert "formerKind" not in plain and "return a * ;" in told["code"]
    assert "missingChildren" not in read(p, p.node("tax.ts", "Parameter"))
    assert p.refused("read-node", nodeIds=[str(gone.id)])["removedInSnapshotId"] == "2"
    assert read(p, gone, snapshotId="1")["code"] == "b"
