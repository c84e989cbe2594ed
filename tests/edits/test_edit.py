"""The edit tool: text by path, through the pipeline."""

import json
import os
import random

import pytest

from pando.backend.model.content import decode_text
from support.invariants import assert_facts_match_fresh_ones, assert_trees_match_a_fresh_parse
from support.projects import write_files
from support.siblings import sibling_of

CART = """\
const limit = 3;

export function total(prices: number[]) {
  const sum = prices.reduce((a, b) => a + b, 0);
  return Math.min(sum, limit);
}
"""
MAIN = 'import { total } from "./cart";\n\nconsole.log(total([1]).toFixed());\n'
SHOP = {"cart.ts": CART, "main.ts": MAIN}


def swap(path, old, new, **fields):
    return {"file_path": path, "old_string": old, "new_string": new, **fields}


def write(path, content):
    return {"file_path": path, "content": content}


def delete(path):
    return {"file_path": path, "delete": True}


def content(opened, path):
    return opened.view.content(opened.entry(path))


def test_a_replacement_is_checked_keeps_ids_and_has_a_small_receipt(project):
    opened = project(SHOP)
    ids = [opened.symbol_id(name) for name in ("limit", "sum", "prices")]
    receipt = opened.ok("edit", swap("cart.ts", "Math.min(sum, limit)", "Math.max(sum, limit) + 1"))
    assert (receipt["semanticStatus"], receipt["changedPaths"]) == ("checked", ["cart.ts"])
    assert len(json.dumps(receipt)) < 200
    assert opened.text("cart.ts") == CART.replace("min(sum, limit)", "max(sum, limit) + 1")
    assert [opened.symbol_id(name) for name in ("limit", "sum", "prices")] == ids
    assert opened.ok("history")["entries"][0]["summary"] == "edit cart.ts"
    assert_trees_match_a_fresh_parse(opened.view)
    assert_facts_match_fresh_ones(opened.view)


@pytest.mark.parametrize(
    ("path", "text", "old", "new"),
    [
        ("a.ts", "function f() { return 1; }\n", "function", "export function"),
        ("a.ts", "function f() { return 1; }\n", "function f()", "async function f(): Promise<number>"),
        ("a.ts", "export class A { f() {} }\n", "f()", "private static f(): void"),
        ("a.ts", "const f = 1;\n", "const f", "export const f: number"),
        ("a.py", "def f():\n    return 1\n", "def f()", "async def f() -> int"),
        ("a.py", "class A:\n    def f():\n        return 1\n", "def f", "@staticmethod\n    def f"),
    ],
)
def test_a_first_modifier_or_return_type_keeps_the_symbols_id(project, path, text, old, new):
    opened = project({path: text})
    before = opened.symbol_id("f")
    opened.ok("edit", swap(path, old, new))
    assert opened.symbol_id("f") == before


def test_a_batch_creates_changes_and_deletes_in_one_snapshot(project):
    opened = project(SHOP | {"old.md": "gone\n", "run.sh": "echo 1\n"})
    limit = opened.symbol_id("limit")
    edits = [
        write("rules/deep/limit.ts", "export const limit = 3;\n"),
        swap("cart.ts", "const limit = 3;", 'import { limit } from "./rules/deep/limit";'),
        write("notes.md", "a a\n"),
        swap("notes.md", "a", "bb", replace_all=True),
        delete("old.md"),
    ]
    receipt = opened.ok("edit", edits=edits)
    assert (receipt["snapshotId"], receipt["semanticStatus"]) == ("2", "checked")
    assert opened.text("notes.md") == "bb bb\n" and "old.md" not in opened.view.manifest.by_path
    assert opened.symbol_id("limit", "rules/deep/limit.ts") == limit
    assert_facts_match_fresh_ones(opened.view)


@pytest.mark.parametrize(
    ("saved", "expected"),
    [
        ("é = 1\r\nb = 2\r\n".encode(), "é = 3\r\nü\r\nb = 2\r\n".encode()),
        ("é = 1\rb = 2\r".encode(), "é = 3\rü\rb = 2\r".encode()),
        ("\ufeffé = 1\nb = 2".encode(), "\ufeffé = 3\nü\nb = 2".encode()),
        ("\ufeffé = 1\r\nb = 2\r\n".encode("utf-16-le"), "\ufeffé = 3\r\nü\r\nb = 2\r\n".encode("utf-16-le")),
        ("\ufeffé = 1\nb = 2\n".encode("utf-16-be"), "\ufeffé = 3\nü\nb = 2\n".encode("utf-16-be")),
        ("é = 1\nb = 2 €\n".encode("cp1252"), "é = 3\nü\nb = 2 €\n".encode("cp1252")),
        ("x\né = 1\r\nb = 2\ny\n".encode(), "x\né = 3\r\nü\r\nb = 2\ny\n".encode()),
    ],
)
def test_line_ends_mark_and_encoding_are_the_files_own(project, saved, expected):
    opened = project({"a.txt": saved})
    opened.ok("edit", swap("a.txt", "é = 1\nb", "é = 3\nü\nb"))
    assert content(opened, "a.txt") == expected
    shown = decode_text(expected).replace("\r\n", "\n").replace("\r", "\n")
    opened.ok("edit", write("a.txt", shown))
    assert content(opened, "a.txt") == expected


def test_a_spelled_out_cr_counts_only_where_line_ends_are_mixed(project):
    opened = project({"mixed.md": "a\nb\r\nc\n", "unix.md": "a\nc\n"})
    opened.ok("edit", edits=[swap(path, "a\n", "a\nx\r\n") for path in ("mixed.md", "unix.md")])
    assert (opened.text("mixed.md"), opened.text("unix.md")) == ("a\nx\r\nb\r\nc\n", "a\nx\nc\n")


def test_source_with_a_mark_and_crlf_is_edited_like_clean_source(project):
    opened = project({"cart.ts": "\ufeff" + CART.replace("\n", "\r\n"), "main.ts": MAIN})
    opened.ok("edit", swap("cart.ts", "0);\n  return Math.min(sum, limit)", "0);\n  const limit = 1;\n  return limit"))
    assert content(opened, "cart.ts").startswith(b"\xef\xbb\xbfconst limit = 3;\r\n")
    assert content(opened, "cart.ts").endswith(b"const limit = 1;\r\n  return limit;\r\n}\r\n")


def test_what_an_encoding_cannot_hold_is_refused(project):
    opened = project({"a.txt": "é\n".encode("cp1252"), "cut.txt": b"\xef\xbb\xbfa \xff\n", "b.bin": b"a\0b"})
    assert "'λ'" in opened.refused("edit", swap("a.txt", "é", "λ"))["message"]
    for path in ("cut.txt", "b.bin"):
        assert opened.refused("edit", swap(path, "a", "b"))["code"] == "invalid-encoding"
    assert opened.workspace.head == 1


def test_a_name_in_the_new_text_may_be_shadowed_and_one_elsewhere_may_not(project):
    opened = project(SHOP)
    refusal = opened.refused("edit", swap("cart.ts", "  const sum", "  const limit = 9;\n  const sum"))
    assert (refusal["code"], [place["line"] for place in refusal["places"]]) == ("binding-changed", [6])
    receipt = opened.ok("edit", retry=refusal["retry"], **swap("cart.ts", "sum, limit)", "sum, limit)"))
    assert receipt["semanticStatus"] == "checked" and "const limit = 9" in opened.text("cart.ts")


@pytest.mark.parametrize(
    ("path", "text", "old", "new"),
    [
        ("a.ts", "const a = 1;\nexport function f(b: number) {\n  return a;\n}\n", "(b:", "(a:"),
        ("a.ts", "const a = 1;\nexport function f() {\n  const a = 2;\n  return a;\n}\n", "  const a = 2;\n", ""),
        ("a.js", "function a() {}\nexport const b = () => a();\n", "function a() {}\n", ""),
        ("a.js", "function a() {}\nexport const b = () => a();\n", "function a", "function c"),
        ("a.ts", "const a = 1;\nexport function f() {\n  let a = 2;\n  return a;\n}\n", "let a = 2;", "{ let a = 2; }"),
        ("a.ts", "export function a() {\n  return [a];\n}\n", "a()", "a({ a }: { a: 1 })"),
        ("a.py", "import sys\n\nprint(pow(2, 3))\n", "import sys", "from math import *"),
        ("a.py", "a = 1\n\ndef f(b):\n    return a\n", "(b)", "(a)"),
        ("a.py", "def f(values):\n    return max(values)\n", "def f", "def max(each):\n    return 0\n\ndef f"),
    ],
)
def test_a_change_of_what_other_code_means_is_refused(project, path, text, old, new):
    assert project({path: text}).refused("edit", swap(path, old, new))["code"] == "binding-changed"


@pytest.mark.parametrize(
    ("files", "edits"),
    [
        ({"a.ts": "const b = 1;\nexport const c = () => a;\n"}, [swap("a.ts", "const b", "const a")]),
        (
            {"a.ts": "function f() {}\nexport const c = () => f();\n"},
            [swap("a.ts", "function f() {}", "const f = () => {};")],
        ),
        (
            {"a.py": "def f():\n    return 1\n\n\nprint(f())\n"},
            [write("b.py", "def f():\n    return 1\n"), swap("a.py", "def f():\n    return 1", "from b import f")],
        ),
        (
            {"a.py": "from b import f\n\nprint(f())\n", "b.py": "def f(): ...\n", "c.py": "def f(): ...\n"},
            [swap("a.py", "from b", "from c")],
        ),
        (
            {"a.ts": "type A = { n: 1 };\nexport function f(a: A) {\n  return a.n;\n}\n"},
            [swap("a.ts", "export function f(a: A)", "type B = { n: 2 };\nexport function f(a: B)")],
        ),
        (
            {"a.ts": "export function f(o: { n: 1 }) {\n  const n = o;\n  return n;\n}\n"},
            [swap("a.ts", "const n", "const { n }")],
        ),
        (
            {"a.ts": "export function f(o: { n: 1 }) {\n  const { n } = o;\n  return n;\n}\n"},
            [swap("a.ts", "const { n }", "const n")],
        ),
        (
            {"a.ts": "export function f(a: string) {\n  return a.length;\n}\n"},
            [swap("a.ts", "(a: string)", "(a: string[], length = 0)")],
        ),
    ],
)
def test_everyday_edits_are_not_taken_for_a_change_of_meaning(project, files, edits):
    receipt = project(files).ok("edit", edits=edits)
    assert (receipt["semanticStatus"], receipt.get("warnings")) == ("checked", None)


def test_advice_is_not_given_on_an_attribute_that_the_project_already_reads(project):
    models = "class Model(type):\n    pass\n\n\nclass Post(metaclass=Model):\n    pass\n"
    opened = project({"models.py": models, "a.py": "from models import Post\n\nprint(Post.objects)\n"})
    receipt = opened.ok("edit", write("b.py", "from models import Post\n\nprint(Post.objects)\nprint(Post.objcts)\n"))
    assert [(each["code"], each["line"]) for each in receipt["warnings"]] == [("advice", 4)]


def test_a_refused_edit_is_repaired_or_forced_by_its_name(project):
    opened = project(SHOP)
    refusal = opened.refused("edit", swap("cart.ts", "export function", "export async function"))
    assert (refusal["code"], opened.workspace.head) == ("new-diagnostics", 1)
    assert opened.refused("edit", retry=refusal["retry"], by="other")["code"] == "not-found"
    repair = swap("main.ts", "console.log(total([1]).toFixed())", "total([1]).then(console.log)")
    assert opened.ok("edit", retry=refusal["retry"], edits=[repair])["changedPaths"] == ["cart.ts", "main.ts"]

    broken = opened.refused("edit", write("next.ts", "nothing(;\n"))
    assert opened.ok("edit", retry=broken["retry"], compilerCheck=False)["semanticStatus"] == "unchecked"
    assert opened.text("next.ts") == "nothing(;\n"


def test_a_batch_with_a_wrong_quotation_needs_only_its_correction(project):
    opened = project(SHOP)
    edits = [write("a.md", "long"), swap("cart.ts", "limit = 4", "limit = 5"), swap("main.ts", "[1]", "[2]")]
    refusal = opened.refused("edit", edits=edits)
    assert (refusal["code"], refusal["failedEdits"], opened.workspace.head) == ("not-found", [1], 1)
    assert opened.refused("edit", retry=refusal["retry"])["code"] == "invalid-request"
    receipt = opened.ok("edit", retry=refusal["retry"], **swap("cart.ts", "limit = 3", "limit = 5"))
    assert receipt["changedPaths"] == ["a.md", "cart.ts", "main.ts"]


@pytest.mark.parametrize(
    ("old", "line", "shown"),
    [
        ("    const sum = prices.reduce((a, b) => a + b, 0);", 4, "  const sum = prices.reduce((a, b) => a + b, 0);"),
        ("return Math.min(sum, limits);", 5, "  return Math.min(sum, limit);"),
        ("Math.min(sum,limit)", 5, "  return Math.min(sum, limit);"),
        ("const limit = 4;\n\nexport function total(prices: number[]) {", 1, "\n".join(CART.split("\n")[:3])),
    ],
)
def test_missing_text_gets_the_nearest(project, old, line, shown):
    refusal = project(SHOP).refused("edit", swap("cart.ts", old, ""))
    assert (refusal["code"], refusal["places"][0]) == ("not-found", {"path": "cart.ts", "line": line, "message": shown})


def test_ambiguous_text_gets_each_line(project):
    opened = project(SHOP | {"a.txt": "aaa"})
    refusal = opened.refused("edit", swap("cart.ts", "limit", "most"))
    assert (refusal["code"], [place["line"] for place in refusal["places"]]) == ("ambiguous", [1, 5])
    assert opened.refused("edit", swap("a.txt", "aa", "b"))["code"] == "ambiguous"
    opened.ok(
        "edit", edits=[swap("cart.ts", "limit", "most", replace_all=True), swap("a.txt", "aa", "b", replace_all=True)]
    )
    assert (opened.text("cart.ts"), opened.text("a.txt")) == (CART.replace("limit", "most"), "ba")


def test_paths_lead_through_links_and_never_out(project, checkout):
    folder = checkout(SHOP | {"docs/a.md": "one\n", "run.sh": "echo 1\n"})
    os.symlink("docs/a.md", folder / "link.md")
    os.symlink("..", folder / "up")
    os.chmod(folder / "run.sh", 0o755)
    opened = project(folder)
    opened.ok("edit", edits=[swap("link.md", "one", "two"), write(str(folder / "run.sh"), "echo 2\n")])
    assert (opened.text("docs/a.md"), opened.entry("run.sh").mode) == ("two\n", 0o755)
    opened.ok("edit", delete("link.md"))
    assert opened.text("docs/a.md") == "two\n"
    outside = ("../x", "up/x", "/etc/x", ".", "docs", ".git/config", "node_modules/x/a.js", "cart.ts/x", "a\0", "a\\b")
    for path in outside:
        assert opened.refused("edit", write(path, "x"))["code"] == "invalid-request", path
    for path in ("Cart.ts", "DOCS/b.md"):
        assert opened.refused("edit", write(path, "x"))["code"] == "already-exists", path
    assert opened.refused("edit", delete("docs"))["code"] == "not-empty"
    assert opened.refused("edit", delete("cart.ts"))["code"] == "new-diagnostics"
    assert opened.refused("edit", delete("absent"))["code"] == "not-found"
    opened.ok("edit", edits=[delete("docs/a.md"), delete("docs")])
    assert "docs" not in opened.view.manifest.by_path


@pytest.mark.parametrize(
    "request_",
    [
        {},
        {"file_path": "a"},
        swap("a", "", "x"),
        {"file_path": "a", "old_string": "x"},
        write("a", "x") | {"delete": True},
        write("a", "x") | {"replace_all": True},
        write("a", "x") | {"edits": [write("b", "x")]},
        {"edits": [{"content": "x"}]},
    ],
)
def test_a_request_has_one_form(project, request_):
    assert project({}).refused("edit", request_)["code"] == "invalid-request"


def test_a_whole_file_does_not_overwrite_what_its_writer_has_not_seen(project):
    opened = project(SHOP | {"a.css": "a { top: 1px }\nb { top: 2px }\n"})
    for path, old, new in (("a.css", "2px", "3px"), ("cart.ts", "= 3", "= 4")):
        opened.ok("view", file_path=path)
        opened.ok("edit", swap(path, old, new), by="other")
        assert "by other" in opened.refused("edit", write(path, opened.text(path) + "\n"))["message"]
        assert opened.refused("edit", delete(path))["code"] == "stale"
        opened.ok("edit", swap(path, new, old))
        opened.ok("view", file_path=path)
        opened.ok("edit", swap(path, old, new))
        opened.ok("edit", write(path, opened.text(path) + "\n"))


def test_it_edits_what_view_shows_of_a_draft_and_is_a_step_of_a_transaction(project):
    opened = project(SHOP)
    write_files(sibling_of(opened), {"notes.md": "from a job\n"})
    steps = [
        {"tool": "edit", "arguments": swap("notes.md", "job", "person")},
        {"tool": "rename-symbol-and-refs", "arguments": {"symbolId": opened.symbol_id("limit"), "newName": "most"}},
    ]
    assert opened.ok("transaction", steps=steps)["changedPaths"] == ["cart.ts", "notes.md"]
    assert opened.text("notes.md") == "from a person\n"


def test_random_replacements_give_what_replacing_strings_gives(project):
    dice, text = random.Random(18), "ab\nba\n\naab\n" * 3
    opened = project({"a.txt": text.replace("\n", "\r\n")})
    for _ in range(20):
        edits = []
        for _ in range(3):
            start = dice.randrange(len(text) - 4)
            old, new = text[start : start + dice.randint(1, 4)], "".join(dice.choices("ab\n", k=dice.randint(3, 4)))
            edits.append(swap("a.txt", old, new, replace_all=True))
            text = text.replace(old, new)
            if len(text) > 300:
                edits.append(write("a.txt", text := text[:40] + "\n"))
        opened.ok("edit", edits=edits)
        assert content(opened, "a.txt") == text.replace("\n", "\r\n").encode()
