"""What the cases cannot show of edits in Python: IDs, missing children, and components."""

from support.invariants import assert_facts_match_fresh_ones

MAIN = """from lib import rate
class Cart:
    def size(self): return 2
def total(cart: Cart):
    return rate() * cart.size()
"""


def test_a_missing_child_survives_other_edits_and_its_repair_is_checked(python_project):
    opened = python_project({"lib.py": "def rate(): return 3\n", "main.py": MAIN})

    deleted = opened.call("delete-symbol-and-refs", symbolIds=[opened.symbol_id("rate", "lib.py")])
    assert (deleted["status"], deleted["semanticStatus"]) == ("applied", "unavailable"), deleted
    assert opened.rename("size", "count")["status"] == "applied"
    assert opened.text("main.py").endswith("    return  * cart.count()\n")

    [missing] = deleted["missingChildren"]
    place = {key: missing[key] for key in ("nodeId", "role", "predecessorNodeId")}
    wrong = opened.call("insert", position="fill-child", code="unknown", **place)
    assert wrong["refusal"]["code"] == "new-diagnostics", wrong
    filled = opened.call("insert", position="fill-child", code="1 + 2", **place)
    assert filled.get("semanticStatus") == "checked", filled
    assert opened.text("main.py").endswith("    return (1 + 2) * cart.count()\n")
    assert_facts_match_fresh_ones(opened.view)


def test_moved_code_and_reordered_arguments_keep_their_ids(python_project):
    files = {
        "a.py": "def minus(a, b):\n    return a - b\n",
        "b.py": "",
        "main.py": "from a import minus\nminus(5, 2)\n",
    }
    opened = python_project(files)
    symbol = opened.symbol("minus", "a.py")
    function = symbol.declarations[0].node
    arguments = opened.view.source(opened.entry("main.py")).root.descendants("integer")

    final = [{"parameterNodeId": str(each.id)} for each in reversed(function.listed("parameters"))]
    change = {"callableSymbolId": str(symbol.id), "signatureAnchorNodeId": str(function.id), "finalParameters": final}
    assert opened.call("change-callable-parameters-and-invocations", **change)["invocationCount"] == 1
    moved = opened.call("move-symbol", symbolId=str(symbol.id), targetDocumentId=str(opened.entry("b.py").document_id))

    assert moved["status"] == "applied", moved
    assert opened.text("main.py") == "from b import minus\nminus(2, 5)\n"
    assert opened.symbol("minus", "b.py").id == symbol.id
    for node in (*function.descendants("identifier"), *arguments):
        assert opened.view.node(node.id).text == node.text


def test_a_blocked_component_does_not_hold_back_the_others(python_project):
    opened = python_project({"main.py": "import os\nhome = os.sep\nspare = home\nfor each in (1, 2):\n    print(0)\n"})

    result = opened.call("delete-symbol-and-refs", symbolIds=list(map(opened.symbol_id, ("home", "spare", "each"))))

    assert [each["names"] for each in result["appliedComponents"]] == [["home", "spare"]], result
    assert [each["code"] for each in result["blockers"]] == ["required-here"]
    assert opened.text("main.py") == "for each in (1, 2):\n    print(0)\n"
