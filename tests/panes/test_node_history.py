"""The life of a node, its restoration, and the tools behind the person's own edits."""

import base64

from support.invariants import assert_facts_match_fresh_ones, assert_trees_match_a_fresh_parse

TOTAL = "/** Adds up. */\nexport function total(prices: number[]) {\n  return round(prices.length) + FEE;\n}\n"
FILES = {
    "round.ts": "export const round = (n: number) => n;\nexport const FEE = 1;\nexport const OTHER = 2;\n",
    "cart.ts": f'import {{ round, FEE }} from "./round.js";\n\n{TOTAL}\n'
    "export class Cart {\n  size() {\n    return 1;\n  }\n}\n",
    "main.ts": 'import { total, Cart } from "./cart.js";\nexport const sum = total([new Cart().size()]);\n',
}


def subject(opened, name, path):
    at = {"documentId": str(opened.entry(path).document_id), "nodeId": str(opened.symbol(name).declarations[0].node.id)}
    found = opened.ok("pane-subject", by=None, snapshotId=str(opened.workspace.head), at=at, wanted="node")
    return {key: found[key] for key in ("documentId", "nodeId")}


def life(opened, of):
    page, touches = {"nextOffset": 0, "waitingCount": 1}, []
    while page["waitingCount"]:
        page = opened.ok("pane-life", by=None, of=of, offset=page["nextOffset"])
        touches += page["touches"]
    return {int(each["snapshotId"]): f"{each['author']} {' '.join(each['deeds'])} {each['name']}" for each in touches}


def diff(opened, of, snapshot):
    rows = opened.ok("pane-life-change", by=None, of=of, snapshotId=str(snapshot))["rows"]
    return [row["mark"] + "".join(text for text, _ in row["runs"]) for row in rows if row.get("mark", " ") != " "]


def edit(opened, of, old, new, **terms):
    read = opened.ok("pane-text", of, by=None)
    text = base64.b64encode(base64.b64decode(read["contentBase64"]).replace(old.encode(), new.encode())).decode()
    return opened.call("edit-text", of, by=None, contentBase64=text, **terms)


def restore(opened, of, snapshot, **terms):
    receipt = opened.ok("restore", by=None, of=of, snapshotId=str(snapshot), **terms)
    assert receipt["semanticStatus"] == "checked"
    assert_trees_match_a_fresh_parse(opened.view)
    assert_facts_match_fresh_ones(opened.view)


def test_a_life_follows_renames_moves_replacements_and_branches(project):
    opened = project(FILES)
    total, symbol_id = subject(opened, "total", "cart.ts"), opened.symbol_id("total")
    opened.rename("total", "amount", by="ann")
    opened.rename("size", "count")
    edit(opened, total, "Adds up.", "Sums.")
    opened.ok("move-to", by=None, symbolId=symbol_id, path="lib/sums.ts")
    opened.rename("round", "rounded", by="bob")
    opened.ok("insert", nodeId=total["nodeId"], position="replace", code="export const amount = (_: number[]) => 0;")
    heir = subject(opened, "amount", "lib/sums.ts")
    edit(opened, heir, "0", "7")
    opened.ok("history", select="1")
    edit(opened, total, "+ FEE", "- FEE")
    opened.ok("history", select="8")
    expected = {
        1: "you added total",
        2: "ann renamed amount",
        4: "you edited amount",
        5: "you moved amount",
        6: "bob edited amount",
        7: "tester replaced amount",
        8: "you edited amount",
        9: "you edited total",
    }
    assert life(opened, total) == life(opened, heir) == expected
    assert diff(opened, total, 4) == ["-/** Adds up. */", "+/** Sums. */"] and diff(opened, total, 5) == []
    assert life(opened, {"documentId": total["documentId"]}).keys() == {1, 2, 3, 4, 5, 9}

    restore(opened, heir, 9, keepNames=True)
    assert TOTAL.replace("total", "amount").replace("round", "rounded").replace("+", "-") in opened.text("lib/sums.ts")
    restore(opened, heir, 1)
    assert TOTAL.replace("round", "rounded") in opened.text("lib/sums.ts") and opened.symbol_id("total") == symbol_id
    assert "total([new Cart().count()])" in opened.text("main.ts")
    assert opened.ok("restore", by=None, of=heir, snapshotId="1")["changedFileCount"] == 0
    restore(opened, subject(opened, "Cart", "cart.ts"), 1)
    assert "new Cart().size()" in opened.text("main.ts")
    assert "did not touch" in opened.refused("restore", by=None, of=heir, snapshotId="3")["message"]


def test_what_has_moved_to_another_file_gets_its_imports_and_exports_there(project):
    own = "const BASE = 2;\nfunction half(n: number) {\n  return round(n) / BASE;\n}\nexport const one = half(2);\n"
    members = "export class Box {\n  fee() {\n    return FEE;\n  }\n}\n"
    old = f'import {{ round, FEE }} from "./round.js";\n{own}{members}'
    opened = project({**FILES, "old.ts": old, "lib/new.ts": "const TWO = 2;\nexport const four = TWO * 2;\n"})
    half, fee = subject(opened, "half", "old.ts"), subject(opened, "fee", "old.ts")
    opened.ok("edit-text", fee, by=None, contentBase64="")
    edit(opened, half, "round(n) / BASE", "n")
    for name in ("half", "Box"):
        opened.ok("move-to", by=None, symbolId=opened.symbol_id(name), path="lib/new.ts")
    half = subject(opened, "half", "lib/new.ts")
    edit(opened, half, "return n", "return n / TWO")
    opened.rename("round", "rounded")
    restore(opened, half, 1)
    restore(opened, fee, 1)
    text = opened.text("lib/new.ts")
    assert 'import { rounded, FEE } from "../round.js";' in text and 'import { BASE } from "../old.js";' in text
    assert "export function half(n: number) {\n  return rounded(n) / BASE;" in text and text.endswith(members)
    assert "\nconst TWO" in text and "export const BASE" in opened.text("old.ts")
    assert subject(opened, "half", "lib/new.ts") == half

    opened = project({"a.py": "import math\n\n\ndef area(r):\n    return math.pi * r\n", "tsconfig.json": None})
    area = subject(opened, "area", "a.py")
    opened.ok("edit-text", area, by=None, contentBase64=base64.b64encode(b"def area(r):\n    return r\n").decode())
    opened.ok("move-to", by=None, symbolId=opened.symbol_id("area"), path="b.py")
    opened.ok("restore", by=None, of=area, snapshotId="1")
    assert opened.text("b.py").split() == ["import", "math", "def", "area(r):", "return", "math.pi", "*", "r"]


def test_what_was_deleted_comes_back_with_its_ids_imports_and_line_ends(project):
    opened = project({**FILES, "cart.ts": FILES["cart.ts"].replace("\n", "\r\n"), "main.ts": None})
    first, ids = opened.text("cart.ts"), set(opened.source("cart.ts").table.ids.tolist())
    total, size = subject(opened, "total", "cart.ts"), subject(opened, "size", "cart.ts")
    file = {"documentId": total["documentId"]}
    opened.ok("delete-symbol-and-refs", symbolIds=[opened.symbol_id("total")])
    assert "import" not in opened.text("cart.ts") and life(opened, total)[2] == "tester deleted total"
    rows = opened.ok("pane-nodes", by=None, snapshotId="2", opened=[file["documentId"]])["rows"]
    assert [(row["name"], row["snapshotId"]) for row in rows if row["change"] == "deleted"] == [("total", "1")]
    restore(opened, total, 2)
    assert opened.text("cart.ts") == first and set(opened.source("cart.ts").table.ids.tolist()) == ids

    edit(opened, size, "return 1;", "const one = 1;\n    return one;")
    assert "const one = 1;\r\n" in opened.text("cart.ts")
    opened.ok("delete-symbol-and-refs", symbolIds=[opened.symbol_id("Cart")])
    assert "Restore `Cart` instead" in opened.refused("restore", by=None, of=size, snapshotId="1")["hint"]
    version = str(opened.entry("cart.ts").version_id)
    opened.ok("write-entry", file, action="delete", expectedDocumentVersionId=version)
    restore(opened, file, 1)
    assert opened.text("cart.ts") == first and life(opened, size)[7] == "you added size"

    opened.ok("delete-symbol-and-refs", symbolIds=[opened.symbol_id("total")])
    opened.rename("FEE", "TIP")
    restore(opened, total, 1)
    assert opened.text("cart.ts") == first.replace("FEE", "TIP")
    opened.ok("delete-symbol-and-refs", symbolIds=[opened.symbol_id("total"), opened.symbol_id("TIP")])
    assert opened.refused("restore", by=None, of=total, snapshotId="1")["code"] == "new-diagnostics"


def test_a_hand_edit_is_checked_keeps_ids_and_overwrites_nobody(project):
    opened = project({**FILES, "notes.txt": b"caf\xe9\n"})
    total, symbol_id = subject(opened, "total", "cart.ts"), opened.symbol_id("total")
    refusal = edit(opened, total, "prices: number[]) {", "prices: string) {\n", dryRun=True)["refusal"]
    places = [
        {"path": each["path"], "line": each["line"]} for each in [*refusal["places"], {"path": "cart.ts", "line": 9}]
    ]
    trial = opened.ok("pane-trial", by=None, places=places)
    assert [each["target"]["line"] for each in trial["places"]] == [2, 8] and places[0]["path"] == "main.ts"
    assert edit(opened, total, "}", "", compilerCheck=False)["refusal"]["code"] == "syntax-error"

    size = subject(opened, "size", "cart.ts")
    total_read, size_read = (opened.ok("pane-text", each, by=None)["digest"] for each in (total, size))
    assert edit(opened, total, "round(prices.length) + FEE", "FEE + round(FEE)")["semanticStatus"] == "checked"
    assert opened.symbol_id("total") == symbol_id
    assert edit(opened, total, "FEE +", "FEE *", readDigest=total_read)["refusal"]["code"] == "changed-meanwhile"
    assert edit(opened, size, "1", "2", readDigest=size_read)["status"] == "applied"

    notes = {"documentId": str(opened.entry("notes.txt").document_id)}
    edit(opened, notes, "\n", "s\n")
    opened.ok("move-to", notes, by=None, path="docs/old/")
    assert opened.view.content(opened.entry("docs/old/notes.txt")) == b"caf\xe9s\n"
    for path in ("/tmp/a.txt", "../a.txt", ".git/a.txt", "cart.ts/a.txt", "cart.ts"):
        opened.refused("move-to", notes, by=None, path=path)
    assert opened.refused("restore", of=total, snapshotId="1")["code"] == "not-found"


def test_each_kind_of_value_returns_to_its_list_as_it_was(project):
    code = "export const a = 1, b = 2\n/** Doc. */\nexport const c = 3 // why\nexport enum E { A, /* b */ B }\n"
    opened = project({"a.ts": code})
    for name in ("a", "b", "c", "A", "B"):
        of = subject(opened, name, "a.ts")
        deletion = opened.ok("edit-text", of, by=None, contentBase64="")
        assert opened.text("a.ts") != code
        restore(opened, of, deletion["snapshotId"])
        assert opened.text("a.ts") == code


def test_lives_and_restoration_name_no_language(project):
    code = "class Cart:\n    limit = 2\n\n    # Counts.\n    def size(self):\n        return 1\n"
    opened = project({"cart.py": code, "tsconfig.json": None})
    size, limit = subject(opened, "size", "cart.py"), subject(opened, "limit", "cart.py")
    edit(opened, size, "Counts", "Adds")
    opened.ok("edit-text", limit, by=None, contentBase64="")
    assert life(opened, size) == {1: "you added size", 2: "you edited size"}
    for of in (size, limit):
        opened.ok("restore", by=None, of=of, snapshotId="1")
    assert opened.text("cart.py").split() == code.split()
