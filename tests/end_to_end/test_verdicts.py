"""`checked`, "builds" and `ok` claim only what was judged, and name the rest."""

import json

import pytest

from pando.backend.languages.code_files import code_in
from support.browsing import pages_of, result_of
from support.projects import DEFAULT_CONFIG
from support.reviews import commit, edit, person
from support.siblings import sibling_of

CART = """\
export function total(prices: number[]): number { return prices.length; }
export class Cart { clear(): void {} }
"""
ALONE = "export function alone(): number { return 1; }\n"
SHOP = """\
def total(prices):
    return len(prices)


class Cart:
    def clear(self, keep=0):
        return keep
"""
SECRET = "decoy-7f3a"


def component(script):
    return f'<script setup lang="ts">\n{script}\n</script>\n<template><p /></template>\n'


def unjudged(result):
    assert result.get("unjudgedCount", 0) >= len(result.get("unjudged", ()))
    return [each["path"] for each in result.get("unjudged", ())]


def verdict(receipt):
    assert receipt["semanticStatus"] == ("unchecked" if unjudged(receipt) else "checked"), receipt
    return unjudged(receipt)


def kept(opened, files):
    folder = sibling_of(opened)
    for path, text in files.items():
        (folder / path).write_text(text)
    return opened.ok("change", action="keep")


def insert(opened, node, position, code, **fields):
    return opened.ok("insert", nodeId=str(node.id), position=position, code=code, **fields)


def references(opened, name, **query):
    return result_of(opened, "relationships", where={"references": {"symbolId": opened.symbol_id(name)}}, **query)


def uncertain(result):
    assert result["outcome"] == ("partial" if "uncertain" in result else "ok"), result
    return [(each["path"], each.get("line")) for each in result.get("uncertain", ())]


@pytest.mark.parametrize(
    ("name", "content", "is_code"),
    [
        *((name, b"x", True) for name in ("a.go", "a.rs", "A.vue", "A.svelte", "a.astro", "a.mdx", "a.ipynb", "a.rb")),
        *((name, b"x", True) for name in ("a.sh", "a.sql", "a.kt", "a.proto", "Makefile", "Dockerfile.dev", "a.tf")),
        *((name, b"x", False) for name in ("a.md", "a.txt", "a.json", "a.yml", "a.toml", "a.css", "a.scss", "a.svg")),
        *((name, b"x", False) for name in ("LICENSE", ".gitignore", "a.png", "a.csv", "a.xml", "a.po", "uv.lock")),
        *((name, b"x", False) for name in ("go.sum", "go.mod", "a.snap", "a.tsv", ".npmrc", "a.log", "a.map")),
        ("CMakeLists.txt", b"x", True),
        ("deploy", b"#!/bin/sh\n", True),
        ("django.mo", b"\xde\x12\x04\x95\0\0\0\0", False),
        ("index.html", b'<p>Hello</p><script type="module" src="/main.ts"></script>', False),
        ("index.html", b'<script type="application/ld+json">{}</script>', False),
        ("index.html", b'<script type="module">import "./a.js"</script>', True),
        ("page.html", b"{% for post in posts %}", True),
    ],
)
def test_what_is_code(name, content, is_code):
    assert (code_in(name, lambda: content) is not None) == is_code


def test_every_way_to_change_unjudged_code_is_unchecked(project):
    opened = project({"alone.ts": ALONE, "main.rb": "puts 1\n", "old.ts": b"// caf\xe9\n", "a.md": ""})

    def version(path):
        entry = opened.entry(path)
        return {"documentId": str(entry.document_id), "expectedDocumentVersionId": str(entry.version_id)}

    assert verdict(opened.ok("write-entry", version("a.md"), action="replace", text="Prose")) == []
    assert verdict(opened.ok("write-entry", version("main.rb"), action="replace", text="}{")) == ["main.rb"]
    garbage = [version("old.ts") | {"contentBase64": "Ly8g6Qo="}]
    assert verdict(opened.ok("replace-opaque-values", replacements=garbage)) == ["old.ts"]
    step = {"tool": "write-entry", "arguments": {"parentDirectoryId": "root", "name": "a.kt", "kind": "file"}}
    assert verdict(opened.ok("transaction", steps=[step])) == ["a.kt"]
    assert verdict(opened.ok("write-entry", version("a.kt"), action="delete")) == ["a.kt"]
    assert verdict(opened.ok("change", action="revert", paths=["old.ts"])) == ["old.ts"]
    many = kept(opened, {f"q{number:02}.sql": "}{" for number in range(25)})
    assert (len(verdict(many)), many["unjudgedCount"]) == (20, 25)
    (opened.checkout / "run").write_text("#!/bin/sh\n}{")
    assert verdict(opened.ok("sync", by=None)) == ["run"]
    assert opened.ok("history")["entries"][0]["semanticStatus"] == "unchecked"


def test_a_build_says_what_it_did_not_judge_and_still_stages(project):
    opened = project({"alone.ts": ALONE, "main.rb": "puts 1\n"})
    edit(opened, {"alone.ts": ALONE.replace("1", "2")})
    assert opened.ok("change", action="build")["status"] == "passed"
    edit(opened, {"main.rb": "}{"})
    built = opened.ok("change", action="build")
    assert (built["status"], built["checkedFileCount"], unjudged(built)) == ("unchecked", 1, ["main.rb"])
    review = person(opened, "show", commit(opened))
    assert (review["forced"], review["build"]["status"], unjudged(review["build"])) == (False, "unchecked", ["main.rb"])
    assert person(opened, "approve", review["reviewId"])["state"] == "approved"


ALIASED = json.dumps(
    {"compilerOptions": json.loads(DEFAULT_CONFIG)["compilerOptions"] | {"paths": {"@/*": ["./src/*"]}}}
)
USERS = {
    "direct": {"src/App.vue": component("import { total } from './cart'\ntotal([])")},
    "re-export": {
        "src/index.ts": "export { total as sum } from './cart.js';\n",
        "src/App.vue": component("import { sum } from '.'\nsum([])"),
    },
    "paths": {"tsconfig.json": ALIASED, "src/App.vue": component("import { total } from '@/cart'\ntotal([])")},
    "bundler's alias": {"src/App.vue": component("import * as cart from '~/cart'\ncart.total([])")},
    "named alias": {"src/App.vue": component("import { total } from '@src/cart'\ntotal([])")},
    "auto-import": {"package.json": '{"dependencies": {"nuxt": "4"}}', "src/App.vue": component("\ntotal([])")},
}


@pytest.mark.parametrize("files", USERS.values(), ids=USERS)
def test_a_component_is_concerned_by_what_it_can_see(project, files):
    opened = project(
        {"src/cart.ts": CART, "src/alone.ts": ALONE, "src/Other.vue": component("const alon = 1"), **files}
    )
    assert ("src/App.vue", 3) in uncertain(references(opened, "total"))
    assert uncertain(references(opened, "alone")) == []
    assert uncertain(references(opened, "prices")) == []

    total = opened.node("src/cart.ts", "FunctionDeclaration")
    assert verdict(insert(opened, total, "body-start", "console.log(prices);")) == []
    assert verdict(insert(opened, total, "after", "export function added(): void {}")) == []
    assert verdict(opened.rename("alone", "single")) == []
    assert verdict(opened.rename("Cart", "Basket")) == []
    assert verdict(kept(opened, {"src/cart.ts": CART.replace("number[]", "string[]")})) == ["src/App.vue"]


def test_a_body_is_hidden_from_a_component_in_javascript_too(project):
    code = "export class Cart { #size = 0; add() { this.#size += 1; return { size: this.#size }; } }\n"
    opened = project({"tsconfig.json": None, "cart.js": code, "App.vue": component("import { Cart } from './cart'")})
    assert verdict(kept(opened, {"cart.js": code.replace("+= 1", "+= 2")})) == []
    assert verdict(kept(opened, {"cart.js": code.replace("{ size", "{ count")})) == ["App.vue"]
    assert "App.vue" in result_of(opened, "diagnostics")["warnings"][0]


def test_a_batch_is_as_unchecked_as_its_least_checked_edit(project):
    opened = project({"cart.ts": CART, "alone.ts": ALONE, "App.vue": component("import { Cart } from './cart'")})
    member = {"nodeId": str(opened.node("cart.ts", "MethodDeclaration").id), "code": "size = 0;"}
    other = {"nodeId": str(opened.node("alone.ts", "FunctionDeclaration").id), "code": "const two = 2;"}
    assert verdict(opened.ok("insert", edits=[each | {"position": "after"} for each in (member, other)])) == ["App.vue"]


def test_a_notebook_and_a_template_are_concerned_by_what_they_can_see(python_project):
    cell = {"cell_type": "code", "source": ["import shop\n", "shop.total([])"]}
    files = {"shop.py": SHOP, "alone.py": "def alone():\n    pass\n", "page.html": "<p>total</p>\n{{ cart.clear }}"}
    opened = python_project(files | {"a.ipynb": json.dumps({"cells": [cell]}, indent=1)})
    assert uncertain(references(opened, "total")) == [("a.ipynb", 7)]
    assert uncertain(references(opened, "clear")) == [("page.html", 2)]
    assert verdict(insert(opened, opened.node("shop.py", "return_statement"), "before", "print(prices)")) == []
    assert verdict(opened.rename("alone", "single")) == []
    assert verdict(opened.rename("total", "count", accept=["unmanaged-mention"])) == ["a.ipynb"]
    assert verdict(opened.rename("clear", "empty", accept=["unmanaged-mention"])) == ["a.ipynb", "page.html"]


def test_every_question_about_uses_names_the_uncertain_places(project):
    uses = "".join(f"export const use{number} = (cart: any) => cart.clear();\n" for number in range(30))
    opened = project(
        {
            "cart.ts": CART + "total([]); new Cart().clear(); new Map().clear();\n",
            "loose.ts": uses,
            "lost.ts": "import { Cart } from '@/cart';\n",
            "App.vue": component("import { total } from './cart'\ntotal([])"),
        }
    )
    loose = references(opened, "clear")
    assert (len(loose["items"]), len(uncertain(loose)), loose["uncertainCount"], loose["exhausted"]) == (
        1,
        20,
        30,
        True,
    )
    assert (loose["uncertain"][0]["line"], loose["uncertain"][0]["preview"]) == (1, uses.splitlines()[0])
    assert uncertain(references(opened, "Cart")) == [("lost.ts", 1)]
    assert uncertain(references(opened, "clear", scope={"files": ["cart.ts"]})) == []
    query = {"key": "k", "select": "relationships", "where": {"calls": {"symbolId": opened.symbol_id("clear")}}}
    [small] = pages_of(opened, {"queries": [query], "maxBytes": 1200})
    assert (len(small["results"][0]["items"]), small["results"][0]["uncertainCount"]) == (1, 30)

    total, places = opened.symbol_id("total"), [("App.vue", 2), ("App.vue", 3)]
    for select, query in (
        ("symbols", {"where": {"calls": {"symbolId": total}}}),
        ("nodes", {"where": {"references": {"symbolId": total}}}),
        ("relationships", {"scope": {"symbolIds": [total]}, "aggregate": {"measures": [{"op": "count"}]}}),
        ("relationships", {"where": {"name": {"exact": "total"}}}),
    ):
        assert uncertain(result_of(opened, select, **query)) == places
    assert uncertain(result_of(opened, "relationships")) == [("App.vue", 1)]
    assert uncertain(result_of(opened, "symbols", where={"calls": {"symbolId": total, "direction": "outgoing"}})) == []
    assert uncertain(opened.ok("graph-neighbors", name="total", direction="in", by=None)) == places
    at = {
        "documentId": str(opened.entry("cart.ts").document_id),
        "nodeId": str(opened.symbol("total").declarations[0].node.id),
    }
    assert opened.ok("pane-uses", snapshotId="1", at=at, by=None)["uncertainCount"] == 2


IGNORED = {
    "ts": {
        "cart.ts": CART,
        "other.ts": ALONE,
        "private/pay.ts": f"import {{ total, Cart }} from '../cart.js';\ntotal([]); new Cart().clear(); // {SECRET}\n",
    },
    "py": {
        "tsconfig.json": None,
        "cart.py": SHOP,
        "other.py": "def alone():\n    pass\n",
        "private/pay.py": f"from cart import total, Cart\ntotal(prices=[]); Cart().clear() # {SECRET}\n",
    },
}


@pytest.mark.parametrize("suffix", IGNORED)
def test_what_would_break_ignored_source_is_refused_without_quoting_it(project, python_project, suffix):
    opened = (python_project if suffix == "py" else project)({".pandoignore": "private/\n", **IGNORED[suffix]})
    path, cart, total = f"private/pay.{suffix}", opened.entry(f"cart.{suffix}"), opened.symbol("total")
    signature = {"callableSymbolId": str(total.id), "signatureAnchorNodeId": str(total.declarations[0].node.id)}
    prices = {"parameterNodeId": str(opened.symbol("prices").declarations[0].node.id)}
    parameters, document = "change-callable-parameters-and-invocations", {"documentId": str(cart.document_id)}
    other = str(opened.entry(f"other.{suffix}").document_id)
    for tool, request in (
        ("rename-symbol-and-refs", {"symbolId": str(total.id), "newName": "count"}),
        ("rename-symbol-and-refs", {"symbolId": opened.symbol_id("clear"), "newName": "empty"}),
        ("delete-symbol-and-refs", {"symbolIds": [str(total.id)]}),
        ("move-symbol", {"symbolId": str(total.id), "targetDocumentId": other}),
        ("move-entry", document | {"parentDirectoryId": "root", "name": f"basket.{suffix}"}),
        ("write-entry", document | {"action": "delete", "expectedDocumentVersionId": str(cart.version_id)}),
        (parameters, signature | {"finalParameters": [prices, {"newParameter": "tax", "invocationArgument": "0"}]}),
    ):
        said = json.dumps(opened.refused(tool, request))
        assert path in said and ".pandoignore" in said and SECRET not in said and f"{path}:" not in said, said

    assert references(opened, "total")["uncertain"] == [{"path": path, "reason": "It is in .pandoignore."}]
    assert verdict(opened.rename("alone", "single")) == []
    assert opened.rename("prices", "costs")["status"] == ("refused" if suffix == "py" else "applied")
    assert verdict(opened.ok(parameters, signature, finalParameters=[prices, {"newParameter": "tax = 0"}])) == [path]
    assert unjudged(opened.ok("change", action="build")) == [path]
    (opened.checkout / path).write_text("")
    assert verdict(opened.rename("total", "count")) == []


IMPORTING = {
    "ts": {"main.ts": "import { key, each } from './keys.js';\neach((one) => one);\n", "keys.ts": SECRET}
    | {"all.ts": "export * from './keys.js';\n", "user.ts": "import { key } from './all.js';\nconsole.log(key);\n"},
    "py": {"tsconfig.json": None, "main.py": "from keys import *\nprint(key)\n", "keys.py": SECRET}
    | {"all.py": "from keys import *\n", "user.py": "from all import key\n"},
}


@pytest.mark.parametrize("suffix", IMPORTING)
def test_importing_ignored_source_is_no_error(project, python_project, suffix):
    opened = (python_project if suffix == "py" else project)({".pandoignore": "keys.*\n", **IMPORTING[suffix]})
    assert result_of(opened, "diagnostics")["items"] == []
    last = opened.source(f"main.{suffix}").root.listed("statements")[-1]
    good, bad = {
        "ts": ("export * as keys from './keys.js';", "import * as none from './none.js';"),
        "py": ("import keys", "from user import none"),
    }[suffix]
    assert verdict(insert(opened, last, "after", good)) == [f"keys.{suffix}"]
    assert opened.refused("insert", nodeId=str(last.id), position="after", code=bad)["code"] == "new-diagnostics"
    assert opened.ok("change", action="build")["errorCount"] == 0
