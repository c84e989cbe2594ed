"""The checkout's changes come in, merged with unapproved work, and only when the person says so."""

import json
import os
import pty
import random
import shutil
import subprocess

import pytest

from pando.backend.checkout import watcher
from pando.backend.checkout.new_base import base_of, git_of
from pando.backend.diff.merge_lines import conflict_marker_line
from pando.backend.edits.keep_drafts import keep_drafts
from pando.backend.model.replies.base import to_wire
from pando.backend.model.replies.events import Diverged
from pando.backend.model.snapshots import PERSON
from pando.backend.workspace.drafts import Drafts
from pando.backend.workspace.export import export
from pando.backend.workspace.file_trees import FileTree
from support.invariants import assert_facts_match_fresh_ones, assert_trees_match_a_fresh_parse
from support.processes import call, eventually, pando
from support.projects import tree_of, write_files
from support.repositories import git, repository
from support.siblings import mode, sibling_of  # noqa: F401

A = "export function one() {\n  return 1;\n}\n\nexport function two() {\n  return 2;\n}\n"
FILES = {
    "src/a.ts": A,
    "src/b.ts": 'import { one } from "./a.js";\nexport const b = one();\n',
    "notes.txt": "first\nsecond\nthird\n",
    ".gitignore": "dist/\nnode_modules/\n*.log\n",
}


def unapproved(opened):
    return [each.path for each in FileTree(opened.view).changes_from(FileTree(base_of(opened.workspace)))]


def assert_sound(opened, scratch):
    """The base is the checkout exactly, and both it and the head are as a fresh capture would have them."""
    export(base_of(opened.workspace), scratch / "base")
    assert tree_of(scratch / "base") == tree_of(opened.checkout)
    opened.reopen()
    for view in (base_of(opened.workspace), opened.view):
        assert_trees_match_a_fresh_parse(view)
        assert_facts_match_fresh_ones(view)


def test_a_pull_is_merged_with_edits_and_drafts_and_never_reads_as_the_agents_work(project, tmp_path):
    opened = project(FILES)
    assert opened.ok("sync", by=None)["synced"] is False and opened.workspace.head == 1
    assert opened.refused("sync")["code"] == opened.refused("divergence")["code"] == "not-found"
    one, two, document = opened.symbol_id("one"), opened.symbol_id("two"), opened.entry("src/a.ts").document_id
    opened.rename("one", "first")
    sibling = sibling_of(opened)
    write_files(sibling, {"notes.txt": "first!\nsecond\nthird\n"})
    pulled = {"notes.txt": "first\nsecond\nthird!\n", "src/a.ts": A + "\nexport const three: string = 3;\n"}
    write_files(opened.checkout, pulled | {"run.sh": "#!/bin/sh\n"})
    (opened.checkout / "run.sh").chmod(0o755)
    (opened.checkout / "link").symlink_to("notes.txt")
    before = tree_of(opened.checkout)

    result = opened.ok("sync", by=None)

    assert tree_of(opened.checkout) == before
    assert (result["keptSnapshotId"], result["baseSnapshotId"], result["snapshotId"]) == ("3", "4", "5")
    assert result["changedPaths"] == ["link", "notes.txt", "run.sh", "src/a.ts"]
    assert result["semanticStatus"] == "unchecked" and [each["line"] for each in result["warnings"]] == [9]
    assert (sibling / "notes.txt").read_text() == "first!\nsecond\nthird!\n"
    assert opened.workspace.service(Drafts).paths() == []
    assert unapproved(opened) == ["notes.txt", "src/a.ts", "src/b.ts"]
    assert (opened.symbol_id("first"), opened.symbol_id("two")) == (one, two)
    base, first = base_of(opened.workspace), opened.workspace.view(1)
    assert base.manifest.by_path["src/b.ts"] == first.manifest.by_path["src/b.ts"]
    assert base.source(base.entry(document)).table.ids.tolist() == opened.source("src/a.ts").table.ids.tolist()
    assert opened.workspace.snapshot(4).type == "discovery"
    assert_sound(opened, tmp_path)


def test_an_edit_follows_a_renamed_file_and_work_that_arrives_leaves_no_rest(project, tmp_path):
    opened = project(FILES)
    document, two = opened.entry("src/a.ts").document_id, opened.symbol_id("two")
    opened.rename("two", "second")
    (opened.checkout / "src").rename(opened.checkout / "lib")
    opened.ok("sync", by=None)
    assert (opened.entry("lib/a.ts").document_id, opened.symbol_id("second")) == (document, two)
    assert unapproved(opened) == ["lib/a.ts"] and "src" not in opened.view.manifest.by_path

    version = opened.entry("lib/a.ts").version_id
    write_files(opened.checkout, {"lib/a.ts": opened.text("lib/a.ts")})
    result = opened.ok("sync", by=None)
    assert result["snapshotId"] == result["baseSnapshotId"] and opened.entry("lib/a.ts").version_id == version
    assert_sound(opened, tmp_path)


def test_half_of_a_move_in_the_checkout_puts_no_id_in_two_places(project, tmp_path):
    opened = project(FILES)
    two = opened.symbol_id("two")
    opened.ok("move-symbol", symbolId=two, targetDocumentId=str(opened.entry("src/b.ts").document_id))
    write_files(opened.checkout, {"src/b.ts": opened.text("src/b.ts")})
    opened.ok("sync", by=None)
    assert unapproved(opened) == ["src/a.ts"] and opened.symbol_id("two") == two
    assert_sound(opened, tmp_path)


@pytest.mark.usefixtures("mode")
def test_conflicts_change_nothing_until_they_are_asked_in_as_drafts(project, tmp_path):
    opened = project(FILES)
    sibling, one = sibling_of(opened), opened.symbol_id("one")
    write_files(sibling, {"src/a.ts": A.replace("1", "10")})
    write_files(opened.checkout, {"src/a.ts": A.replace("1", "11").replace("2", "22")})
    opened.ok("history")

    refusal = opened.refused("sync", by=None)
    assert (refusal["code"], refusal["conflicts"][0]["path"], refusal["places"][0]["line"]) == (
        "conflict",
        "src/a.ts",
        2,
    )
    assert (sibling / "src/a.ts").read_text() == A.replace("1", "10")

    assert opened.ok("sync", by=None, conflicts=True)["conflictCount"] == 1
    assert "conflicts" in [notice["kind"] for notice in opened.ok("history")["notices"]]
    marked = (sibling / "src/a.ts").read_text()
    assert "<<<<<<< pando\n  return 10;\n=======\n  return 11;\n>>>>>>> checkout\n" in marked
    assert conflict_marker_line(marked.encode()) and "return 22" in marked
    assert opened.text("src/a.ts") == A.replace("1", "10")

    write_files(sibling, {"src/a.ts": A.replace("1", "12").replace("2;\n}\n\n", "1;\n}\n\n").replace("n 2", "n 22")})
    keep_drafts(opened.workspace, PERSON)
    assert unapproved(opened) == [] and opened.symbol_id("one") == one
    assert opened.ok("sync", by=None)["synced"] is False
    assert_sound(opened, tmp_path)


@pytest.mark.parametrize("seed", range(2))
def test_any_run_of_edits_and_syncs_leaves_a_sound_base(project, tmp_path, seed):
    """Both sides move functions and files about, and sometimes the checkout copies a file from the head."""
    chance = random.Random(seed)
    opened = project({f"{name}.ts": "".join(f"export const {name}{n} = {n};\n" for n in range(4)) for name in "abc"})
    sibling = sibling_of(opened)

    def disturb(folder):
        source, target = (
            chance.choice(sorted(folder.rglob("*.ts"))),
            f"{chance.choice(['', 'd/'])}{chance.choice('abce')}.ts",
        )
        lines = source.read_text().splitlines(keepends=True)
        moved = lines if chance.random() < 0.3 else lines[:1]
        source.unlink() if moved == lines else source.write_text("".join(lines[1:]))
        held = (folder / target).read_text() if (folder / target).exists() else ""
        write_files(folder, {target: held + "".join(moved)})

    for number in range(6):
        disturb(sibling)
        if chance.random() < 0.5:
            copied = chance.choice(sorted(sibling.rglob("*.ts")))
            write_files(opened.checkout, {str(copied.relative_to(sibling)): copied.read_text()})
        else:
            disturb(opened.checkout)
        opened.ok("sync", by=None, conflicts=True)
        export(base_of(opened.workspace), tmp_path / str(number))
        assert tree_of(tmp_path / str(number)) == tree_of(opened.checkout)
    opened.reopen()
    for view in map(opened.workspace.view, range(1, opened.workspace.head + 1)):
        assert_trees_match_a_fresh_parse(view)
        assert all(view.find_node(each.table.ids.item(-2)) for each in view.sources(view.manifest.managed))
    assert_facts_match_fresh_ones(opened.view)


def test_a_sync_is_stale_only_for_what_it_changed(project):
    opened = project(FILES)
    first, second = (str(opened.node("src/a.ts", "ReturnStatement", f"return {n}").id) for n in (1, 2))
    opened.ok("read-node", nodeIds=[first, second])
    literal = str(opened.node("src/a.ts", "NumericLiteral", "1").id)
    opened.ok("transform-nodes", actions=[{"action": "replace-token", "nodeId": literal, "token": "5"}])
    write_files(opened.checkout, {"src/a.ts": A.replace("2", "3")})
    opened.ok("sync", by=None)
    refusal = opened.refused("insert", nodeId=second, position="replace", code="return 0;")
    assert refusal["code"] == "stale" and "by a sync or an approval in snapshot 4" in refusal["message"]
    opened.ok("insert", nodeId=first, position="replace", code="return 0;")


def test_new_dependencies_are_a_new_generation(project):
    def package(kind):
        described = json.dumps({"name": "dep", "version": kind, "types": "index.d.ts"})
        return {"node_modules/dep/package.json": described, "node_modules/dep/index.d.ts": f"export const v: {kind};"}

    opened = project(
        FILES | package("number") | {"src/c.ts": 'import { v } from "dep";\nexport const n: number = v;\n'}
    )
    write_files(opened.checkout, {"node_modules/.cache/x": "", "dist/a.js": "", ".env": "KEY=1"})
    assert not opened.ok("divergence", by=None)["diverged"]
    write_files(opened.checkout, package("boolean"))
    result = opened.ok("sync", by=None)
    assert result["dependenciesChanged"] and [each["path"] for each in result["warnings"]] == ["src/c.ts"]
    assert [each["path"] for each in result["skipped"]] == [".env"]
    opened.workspace.dependencies.wait()
    assert not opened.ok("divergence", by=None)["diverged"]
    shutil.rmtree(opened.checkout / "node_modules")
    assert opened.ok("sync", by=None)["synced"] is False
    assert "boolean" in (sibling_of(opened) / "node_modules/dep/index.d.ts").read_text()


def test_what_cannot_be_taken_is_not_deleted_and_a_lost_checkout_is_refused(project):
    opened = project({"notes.txt": "notes", "tsconfig.json": None})
    (opened.checkout / "notes.txt").unlink()
    os.mkfifo(opened.checkout / "notes.txt")
    result = opened.ok("sync", by=None)
    assert not result["synced"] and result["skipped"][0]["path"] == "notes.txt"
    shutil.rmtree(opened.checkout)
    assert opened.refused("sync", by=None)["code"] == "not-found"


@pytest.mark.parametrize("most_watched", [100, 0], ids=["watching", "polling"])
def test_divergence_is_noticed_and_told_once(project, checkout, monkeypatch, most_watched):
    monkeypatch.setattr(watcher, "MAX_WATCHED_FOLDERS", most_watched)
    monkeypatch.setattr(watcher, "CHECKOUT_POLL_SECONDS", 3600 if most_watched else 0.1)
    opened, events = project(repository(checkout({"notes.txt": "", "tsconfig.json": None}))), []
    opened.workspace.events.subscribe(
        lambda event: isinstance(event, Diverged) and events.append(to_wire(event.divergence))
    )

    def reaches(**expected):
        eventually(lambda: events and expected.items() <= events[-1].items())

    def told(agent):
        return [each["kind"] for each in opened.ok("history", by=agent).get("notices", ())].count("checkout-diverged")

    write_files(opened.checkout, {"notes.txt": "before the watcher"})
    opened.workspace.service(watcher.CheckoutWatcher)
    reaches(changedPaths=["notes.txt"])
    assert (told("tester"), told("tester"), told("other")) == (1, 0, 1)
    for name in ("a", "b"):
        shutil.rmtree(opened.checkout / "deep", ignore_errors=True)
        write_files(opened.checkout, {f"deep/er/{name}": ""})
        reaches(changedPaths=[f"deep/er/{name}", "notes.txt"])
    assert told("tester") == 0 and opened.workspace.head == 1

    opened.ok("sync", by=None)
    reaches(diverged=False)
    git(opened.checkout, "switch", "-c", "topic")
    reaches(branchSwitched=True, branch="topic", changedFileCount=0)
    assert told("tester") == 1
    assert opened.refused("sync", by=None)["code"] == "branch-switched"
    opened.ok("sync", by=None, yes=True)
    commit = git(opened.checkout, "rev-parse", "HEAD").strip()
    assert to_wire(git_of(opened.workspace, opened.workspace.head)) == {"commit": commit, "branch": "topic"}


def test_the_command_asks_after_a_branch_switch(checkout):
    folder = repository(checkout({"notes.txt": "", "tsconfig.json": None}))
    assert pando(folder, "sync").stdout == "The checkout has nothing new.\n"
    git(folder, "switch", "-c", "topic")
    write_files(folder, {"notes.txt": "changed"})
    assert "branch topic and not branch main; 1 file changed (notes.txt)" in pando(folder, "sync", "--check").stdout
    assert "pando sync --yes" in pando(folder, "sync", status=1, stdin=subprocess.DEVNULL).stderr
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"y\n")
    assert "Synced 1 path. The head is 2." in pando(folder, "sync", stdin=terminal).stdout
    os.close(keyboard), os.close(terminal)
    assert call(folder, "history", {})["entries"][0]["summary"] == "sync notes.txt from branch topic"
