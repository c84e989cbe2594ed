"""A deleted Python symbol leaves missing children where a value is needed."""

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
