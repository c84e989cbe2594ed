"""Drafts become snapshots: on request, and before every structural edit."""

import shutil
import subprocess

import pytest

from benchmarks.corpora import corpus, npm_packages
from pando.backend.edits.keep_drafts import keep_drafts
from pando.backend.model.refusal import Refusal
from pando.backend.model.replies.base import to_wire
from pando.backend.model.snapshots import PERSON, Author
from pando.backend.workspace.drafts import Drafts
from support.invariants import assert_facts_match_fresh_ones, assert_trees_match_a_fresh_parse
from support.processes import eventually
from support.projects import write_files
from support.siblings import sibling_of

FILES = {
    "src/a.ts": "export function one() {\n  return 1;\n}\n",
    "src/b.ts": 'import { one } from "./a.js";\nexport const two = one() + 1;\n',
    "notes.txt": "notes\n",
}
TESTER = Author("tester")


@pytest.fixture(autouse=True)
def _plain_folder(pando_home):
    (pando_home / "config.toml").write_text('[sibling]\nmode = "folder"\n')


def waiting(opened):
    return opened.workspace.service(Drafts).paths()


def operations(opened):
    return [entry["operation"] for entry in opened.ok("history")["entries"]][::-1]


def test_keep_records_what_it_breaks_and_leaves_secrets_out(project):
    opened = project(FILES)
    one, sibling = opened.symbol_id("one"), sibling_of(opened)
    assert to_wire(keep_drafts(opened.workspace, PERSON))["changedFileCount"] == 0 and opened.workspace.head == 1
    broken = "export function one(n: number) {\n  return n;\n}\n"
    write_files(sibling, {"src/a.ts": broken, "lib/c.ts": "export {};\n", ".env": "KEY=1", "lib/id_rsa": "key"})
    (sibling / "notes.txt").unlink()

    with pytest.raises(Refusal, match="has no draft"):
        keep_drafts(opened.workspace, TESTER, ["lib", ".env"])
    receipt = to_wire(keep_drafts(opened.workspace, TESTER, ["./lib/c.ts"]))
    assert (receipt["changedPaths"], receipt["semanticStatus"]) == (["lib", "lib/c.ts"], "checked")
    assert waiting(opened) == ["notes.txt", "src/a.ts"]

    receipt = to_wire(keep_drafts(opened.workspace, TESTER))
    assert (receipt["snapshotId"], receipt["semanticStatus"], receipt["newDiagnosticCount"]) == ("3", "unchecked", 1)
    assert [(each["code"], each["path"], each["line"]) for each in receipt["warnings"]] == [
        ("new-diagnostics", "src/b.ts", 2)
    ]
    assert opened.workspace.snapshot(3).type == "compatibility" and waiting(opened) == []
    opened.reopen()
    assert set(opened.view.manifest.by_path) == {"lib", "lib/c.ts", "src", "src/a.ts", "src/b.ts", "tsconfig.json"}
    assert opened.symbol_id("one") == one and opened.text("src/a.ts") == broken
    assert_trees_match_a_fresh_parse(opened.view)
    assert_facts_match_fresh_ones(opened.view)


def test_a_file_in_place_of_a_folder_is_named_once(project):
    opened = project({**FILES, "doc/x.txt": "x"})
    sibling = sibling_of(opened)
    shutil.rmtree(sibling / "doc")
    (sibling / "doc").write_text("file")
    refusal = opened.refused("rename-symbol-and-refs", symbolId=opened.symbol_id("one"), newName="not a name")
    assert "on top of the drafts (doc, doc/x.txt)" in refusal["hint"]


def test_an_edit_and_its_drafts_both_happen_or_neither(project):
    opened = project(FILES)
    sibling = sibling_of(opened)
    write_files(
        sibling, {"src/c.ts": 'import { one } from "./a.js";\nconst taken = 1;\nexport const c = one() + taken;\n'}
    )

    assert "src/c.ts" in opened.rename("one", "first", dryRun=True)["changedPaths"]
    refusal = opened.refused("rename-symbol-and-refs", symbolId=opened.symbol_id("one"), newName="taken")
    assert "on top of the drafts (src/c.ts)" in refusal["hint"]
    assert opened.rename("one", "first", expectedSnapshotId="2")["refusal"]["code"] == "stale"
    assert (opened.workspace.head, waiting(opened)) == (1, ["src/c.ts"])

    receipt = opened.rename("one", "first", expectedSnapshotId="1")
    assert (receipt["snapshotId"], receipt["previousSnapshotId"], receipt["keptDrafts"]["snapshotId"]) == (
        "3",
        "2",
        "2",
    )
    assert operations(opened) == ["capture", "keep", "rename-symbol-and-refs"] and waiting(opened) == []
    assert "first() + taken" in (sibling / "src/c.ts").read_text()
    opened.reopen()
    for snapshot_id in (2, 3):
        assert_trees_match_a_fresh_parse(opened.workspace.view(snapshot_id))
        assert_facts_match_fresh_ones(opened.workspace.view(snapshot_id))


def test_a_batch_keeps_drafts_once_and_only_with_an_edit_that_applies(project):
    opened = project(FILES)
    anchor = str(opened.node("src/a.ts", "FunctionDeclaration").id)
    write_files(sibling_of(opened), {"src/a.ts": FILES["src/a.ts"] + "const drafted = 1;\n"})
    codes = ("absent();", "export const x = () => drafted;", "export const y = 2;")
    bad, *good = ({"nodeId": anchor, "position": "after", "code": code} for code in codes)
    opened.refused("insert", edits=[bad, bad])
    assert opened.ok("insert", edits=good, dryRun=True)["status"] == "previewed" and opened.workspace.head == 1

    result = opened.call("insert", edits=[bad, *good], expectedSnapshotId="1")
    assert (result["status"], result["previousSnapshotId"], result["keptDrafts"]["snapshotId"]) == ("partial", "2", "2")
    assert operations(opened) == ["capture", "keep", "insert", "insert"] and waiting(opened) == []


def test_a_draft_is_stale_to_all_but_the_agent_whose_job_wrote_it(project):
    opened = project(FILES)
    statement = str(opened.node("src/a.ts", "ReturnStatement").id)
    replacing = {"nodeId": statement, "position": "replace", "code": "return 0;"}
    for reader in ("tester", "other"):
        opened.ok("read-node", nodeIds=[statement], by=reader)
    job = opened.ok("shell", action="start", command="sed -i.log s/1/2/ src/a.ts && rm src/a.ts.log")["jobId"]
    eventually(lambda: opened.ok("shell", action="read", jobId=job)["state"] == "exited")
    refusal = opened.refused("insert", replacing, by="other")
    assert refusal["code"] == "stale" and "by tester in a draft" in refusal["message"]
    opened.ok("insert", replacing)

    # Keeping the person's draft, even in one's own name, is not reading it.
    replacing["nodeId"] = str(opened.node("src/a.ts", "ReturnStatement").id)
    write_files(sibling_of(opened), {"src/a.ts": opened.text("src/a.ts").replace("0", "3")})
    assert opened.refused("insert", replacing)["code"] == "stale"
    opened.rename("two", "second")
    assert "in the sibling, in snapshot 4" in opened.refused("insert", replacing)["message"]
    opened.ok("read-node", nodeIds=[replacing["nodeId"]])
    opened.ok("insert", replacing)


def test_drafts_past_the_projects_limit_are_refused_and_stay(project, monkeypatch):
    opened = project(FILES)
    monkeypatch.setattr("pando.backend.edits.keep_drafts.MAX_PROJECT_BYTES", 1000)
    write_files(sibling_of(opened), {"dump.txt": "x" * 1000})
    with pytest.raises(Refusal, match="past"):
        keep_drafts(opened.workspace, PERSON)
    assert (opened.workspace.head, waiting(opened)) == (1, ["dump.txt"])


def test_text_over_a_missing_child_ends_it(project):
    opened = project({"a.ts": "export const gone = 1;\nexport const sum = gone + 2;\n"})
    total = opened.symbol_id("sum")
    assert opened.ok("delete-symbol-and-refs", symbolIds=[opened.symbol_id("gone")])["missingChildren"]
    write_files(sibling_of(opened), {"a.ts": "export const sum = 1 + 2;\n"})
    assert to_wire(keep_drafts(opened.workspace, PERSON))["semanticStatus"] == "checked"
    assert not opened.view.incomplete and opened.symbol_id("sum") == total


def test_a_symbol_outlives_its_oldest_declaration(project):
    second = "export interface Both { b: string; c: 2 }\n"
    opened = project({"a.ts": "export interface Both { a: number }\n" + second})
    both = opened.symbol_id("Both")
    write_files(sibling_of(opened), {"a.ts": second})
    opened.ok("rename-symbol-and-refs", symbolId=both, newName="One")
    assert opened.symbol_id("One") == both


def test_without_a_compiler_drafts_are_kept_and_their_ids_come_back_with_it(project, monkeypatch, tmp_path):
    opened = project(FILES)
    one = opened.symbol_id("one")
    with monkeypatch.context() as patch:
        patch.setenv("PANDO_TSC", str(tmp_path / "absent"))
        opened.reopen()
        for number in "23":
            write_files(sibling_of(opened), {"src/a.ts": FILES["src/a.ts"].replace("1", number), "n.ts": number})
            receipt = to_wire(keep_drafts(opened.workspace, PERSON))
            assert (receipt["semanticStatus"], receipt["warnings"][0]["code"]) == (
                "unavailable",
                "compiler-unavailable",
            )
        write_files(opened.checkout, {"src/b.ts": FILES["src/b.ts"] + "// pulled\n"})
        assert opened.ok("sync", by=None)["semanticStatus"] == "unavailable"
    assert opened.symbol_id("one") == one and "return 3" in opened.text("src/a.ts")
    assert_trees_match_a_fresh_parse(opened.view)
    assert_facts_match_fresh_ones(opened.view)


def symbols_of(view):
    return {
        source.path: [
            (each.name, each.kind, view.manifest.symbol_id([each.node.id]))
            for each in view.language(source).declarations(source)
        ]
        for source in view.sources(view.manifest.managed)
    }


@pytest.mark.sweep
def test_prettier_over_rxjs_preserves_every_symbol_id(project, tmp_path):
    shutil.copytree(corpus("rxjs"), tmp_path / "rxjs", symlinks=True)
    opened = project(tmp_path / "rxjs")
    before, operate = symbols_of(opened.view), opened.symbol_id("operate")
    prettier = npm_packages("prettier", "prettier@3") / "node_modules/.bin/prettier"
    style = ["--no-semi", "--print-width=60", "--arrow-parens=avoid", "--use-tabs", "--log-level=warn"]
    subprocess.run([prettier, "--write", *style, "src"], cwd=sibling_of(opened), check=True, timeout=120)

    receipt = to_wire(keep_drafts(opened.workspace, TESTER))
    assert receipt["changedFileCount"] > 240
    assert symbols_of(opened.view) == before and sum(map(len, before.values())) > 5000
    assert opened.symbol_id("operate") == operate
    assert_trees_match_a_fresh_parse(opened.view)
