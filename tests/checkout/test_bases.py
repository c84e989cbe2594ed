"""One base for all forks: how each takes in a sync or an approval, and who is credited with what."""

import os
import random
import re
import threading

import pytest

from pando.backend.checkout.followers import Followers
from pando.backend.edits.apply.whole_files import apply_text_changes
from pando.backend.edits.candidate import Candidate
from pando.backend.edits.check.report_only import survey
from pando.backend.edits.commit import SnapshotBatch, SnapshotMeta
from pando.backend.model.replies.receipts import Provenance
from pando.backend.model.snapshots import PERSON
from pando.backend.review import approve, commit_and_revert
from pando.backend.workspace.export import export
from pando.backend.workspace.file_trees import FileTree
from support.forks import authors, change, commit, folder_of, forks, lines, text_of
from support.invariants import assert_facts_match_fresh_ones, assert_trees_match_a_fresh_parse
from support.processes import eventually
from support.projects import tree_of, write_files
from support.repositories import git, repository
from support.reviews import LINES, draft, person
from support.siblings import output_of

A = "export function one() {\n  return 1;\n}\n"
FILES = {"tsconfig.json": None, "a.txt": LINES, "b.txt": "b\n"}


def notices(opened, fork):
    return {each["kind"]: each["message"] for each in opened.ok("history", by=fork, fork=fork).get("notices", ())}


def life(opened, path, node=None):
    subject = {"documentId": str(opened.entry(path).document_id)} | ({"nodeId": str(node.id)} if node else {})
    rows = opened.ok("pane-life", of=subject, by=None)["touches"]
    return sorted((int(row["snapshotId"]), row["author"], *row["deeds"]) for row in rows)


def test_a_sync_shows_as_what_came_from_the_checkout(project):
    opened = project({"a.ts": A, "b.txt": "b\n"})
    opened.rename("one", "first")
    write_files(opened.checkout, {"b.txt": "pulled\n"})
    opened.ok("sync", by=None)
    page = opened.ok("history", include=["effects"])
    shown = [
        (each["operation"], each["parentId"], each.get("mergedId"), each["effects"]["changedFileCount"])
        for each in page["entries"][:3]
    ]
    assert shown == [("catch-up", "2", "3", 1), ("sync", "1", None, 1), ("rename-symbol-and-refs", "1", None, 1)]
    assert {each["semanticStatus"] for each in page["entries"][:3]} == {"checked"}
    assert [each["snapshotId"] for each in page["branchTips"]] == ["4"]
    person(opened, "approve", opened.ok("change", action="commit", message="Rename")["reviewId"])
    function = opened.node("a.ts", "FunctionDeclaration")
    assert life(opened, "a.ts", function) == [(1, "you", "added"), (2, "tester", "renamed")]
    assert life(opened, "b.txt") == [(1, "you", "added"), (3, "you", "edited")]
    assert [opened.ok(step, by=None)["head"] for step in ("undo", "undo", "redo", "redo")] == ["4", "2", "4", "5"]


def test_pages_of_history_list_each_ancestor_once(project):
    opened = project(FILES)
    for number in range(9):
        change(opened, "main", {"a.txt": lines(number + 1)})
        write_files(opened.checkout, {"b.txt": f"{number}\n"})
        opened.ok("sync", by=None)
    change(opened, "ash", {"b.txt": "no ancestor\n"})
    pages = [opened.ok("history")]
    while "continuation" in pages[-1]:
        pages.append(opened.ok("history", continuation=pages[-1]["continuation"]))
    assert len(pages) > 1 and [int(each["snapshotId"]) for page in pages for each in page["entries"]] == [
        *range(28, 0, -1)
    ]


def test_every_fork_takes_an_approval_in_and_keeps_its_work_drafts_and_authors(project, tmp_path):
    opened = project(FILES)
    for fork, number in (("ash", 2), ("elm", 10), ("oak", 20)):
        change(opened, fork, {"a.txt": lines(number)})
    first, second = commit(opened, "ash"), commit(opened, "elm")
    change(opened, "elm", {"a.txt": lines(10).replace("LINE 10", "later")})
    (folder_of(opened, "oak") / "a.txt").write_text(lines(20, 30))
    # No folder is open after this.
    opened.reopen()
    person(opened, "approve", first)
    person(opened, "approve", second)
    assert (opened.checkout / "a.txt").read_text() == lines(2, 10)
    assert text_of(opened, "elm") == lines(2, 10).replace("LINE 10", "later")
    assert (folder_of(opened, "oak") / "a.txt").read_text() == lines(2, 10, 20, 30)
    assert [authors(opened, fork) for fork in ("ash", "elm", "oak")] == [
        {},
        {"a.txt": ["elm"]},
        {"a.txt": ["oak", "unknown"]},
    ]
    base = str(opened.workspace.store.history.base_id)
    assert [name for name, fork in forks(opened).items() if fork["head"] == base] == ["main", "ash"]
    assert not any(fork["behind"] for fork in forks(opened).values())
    export(opened.view, tmp_path / "base")
    assert tree_of(tmp_path / "base") == tree_of(opened.checkout)


def test_what_was_rejected_stays_in_a_fork_that_has_gone_on(project):
    opened = project(FILES)
    change(opened, "ash", {"a.txt": lines(2, 30)})
    change(opened, "elm", {"a.txt": lines(15)})
    review = commit(opened, "ash")
    change(opened, "ash", {"a.txt": lines(2, 30).replace("LINE 2\n", "later\n")})
    person(opened, "approve", commit(opened, "elm"))
    person(opened, "approve", review, reject=["1.2"])
    assert (opened.checkout / "a.txt").read_text() == lines(2, 15)
    assert text_of(opened, "ash") == lines(2, 15, 30).replace("LINE 2\n", "later\n")
    person(opened, "approve", commit(opened, "ash"))
    assert (opened.checkout / "a.txt").read_text() == lines(2, 15).replace("LINE 2\n", "later\n")
    person(opened, "mark", last := commit(opened, "ash"), rejected=False)
    person(opened, "approve", last)
    assert (opened.checkout / "a.txt").read_text() == text_of(opened, "ash") == text_of(opened, "elm")


def test_work_that_was_approved_and_then_discarded_in_the_checkout_can_land_again(project):
    opened = project(FILES)
    work = change(opened, "main", {"a.txt": lines(2), "new.txt": "new\n"})["snapshotId"]
    person(opened, "approve", commit(opened, "main"))
    (opened.checkout / "a.txt").write_text(LINES)
    (opened.checkout / "new.txt").unlink()
    opened.ok("history", select=work, by=None)
    person(opened, "approve", commit(opened, "main"))
    assert [(opened.checkout / name).read_text() for name in ("a.txt", "new.txt")] == [lines(2), "new\n"]
    assert authors(opened, "main") == {} and text_of(opened, "main") == lines(2)


def test_a_commit_supersedes_only_its_own_forks_review(project):
    opened = project(FILES)
    reviews = []
    for fork in ("ash", "elm", "ash"):
        change(opened, fork, {f"{fork}.txt": f"{len(reviews)}\n"}, by="one")
        reviews.append(opened.ok("change", action="commit", message="x", by="one", fork=fork))
    assert [(each["fork"], each["superseded"]) for each in reviews] == [("ash", []), ("elm", []), ("ash", ["1"])]


def test_a_fork_that_conflicts_stays_behind_until_it_can_follow_or_is_asked(project):
    opened = project(FILES)
    for fork in ("ash", "elm", "oak"):
        change(opened, fork, {"b.txt": f"{fork}\n"})
    heads, late = forks(opened), commit(opened, "elm")
    person(opened, "approve", commit(opened, "ash"))
    listed = forks(opened)["elm"]
    assert (listed["head"], listed["behind"]) == (heads["elm"]["head"], 1) and "b.txt" in listed["behindReason"]
    assert "b.txt" in notices(opened, "elm")["fork-behind"]
    assert opened.refused("review-approve", reviewId=late, by=None)["code"] == "conflict"
    assert opened.refused("fork", action="catch-up", by="elm", fork="elm")["code"] == "conflict"
    assert opened.ok("fork", action="catch-up", conflicts=True, by="elm", fork="elm")["conflictCount"] == 1
    assert "<<<<<<<" in (folder_of(opened, "elm") / "b.txt").read_text()
    (folder_of(opened, "elm") / "b.txt").write_text("ash\nelm\n")
    person(opened, "approve", commit(opened, "elm"))
    assert (opened.checkout / "b.txt").read_text() == "ash\nelm\n" and forks(opened)["oak"]["behind"] == 2

    change(opened, "oak", {"b.txt": "b\n"})
    opened.workspace.service(Followers).settle()
    assert text_of(opened, "oak", "b.txt") == "ash\nelm\n" and "fork-behind" not in notices(opened, "oak")


def test_a_fork_waits_for_its_jobs_unless_they_could_not_tell(project):
    opened = project(FILES)
    change(opened, "ash", {"a.txt": lines(2)})
    change(opened, "elm", {"a.txt": lines(20)})
    command = "echo job > b.txt; sleep 600"
    job = opened.ok("shell", action="start", command=command, by="elm", fork="elm")["jobId"]
    eventually(lambda: (folder_of(opened, "elm") / "b.txt").read_text() == "job\n")
    person(opened, "approve", commit(opened, "elm", paths=["a.txt"]))
    assert not forks(opened)["elm"]["behind"]
    person(opened, "approve", commit(opened, "ash"))
    assert "jobs" in forks(opened)["elm"]["behindReason"] and text_of(opened, "elm") == lines(20)
    opened.ok("shell", action="cancel", jobId=job, by="elm", fork="elm")
    eventually(lambda: not forks(opened)["elm"]["behind"])
    assert text_of(opened, "elm") == lines(2, 20) and authors(opened, "elm") == {"b.txt": ["elm"]}


def test_a_host_that_died_after_an_approval_has_the_forks_follow_when_it_starts(project, monkeypatch):
    opened = project(FILES)
    change(opened, "ash", {"a.txt": lines(2)})
    change(opened, "elm", {"a.txt": lines(20)})
    with monkeypatch.context() as patch:
        patch.setattr(Followers, "follow", lambda *_: None)
        person(opened, "approve", commit(opened, "ash"))
    opened.reopen()
    assert text_of(opened, "elm") == lines(20)
    opened.workspace.service(Followers).settle()
    assert (text_of(opened, "elm"), text_of(opened, "main")) == (lines(2, 20), lines(2))


@pytest.mark.parametrize(("module", "step"), [(commit_and_revert, "build"), (approve, "plan_landing")])
def test_no_build_holds_a_write_lock(project, monkeypatch, module, step):
    opened, real, edits = project(FILES), getattr(module, step), []

    def with_an_edit_meanwhile(*arguments, **options):
        edits.append(threading.Thread(target=change, args=[opened, "main", {"b.txt": f"{len(edits)}\n"}]))
        edits[-1].start()
        edits[-1].join(60)
        assert not edits[-1].is_alive()
        return real(*arguments, **options)

    change(opened, "main", {"a.txt": lines(2)})
    monkeypatch.setattr(module, step, with_an_edit_meanwhile)
    person(opened, "approve", commit(opened, "main"))
    assert (opened.checkout / "a.txt").read_text() == lines(2)
    assert text_of(opened, "main", "b.txt") == f"{len(edits) - 1}\n" != (opened.checkout / "b.txt").read_text()


def test_after_a_switch_of_branch_work_can_be_parked_and_is_there_on_the_way_back(project, checkout):
    opened = project(repository(checkout(FILES)))
    change(opened, "main", {"a.txt": lines(2)})
    review = commit(opened, "main")
    (folder_of(opened, "main") / "draft.txt").write_text("draft\n")
    assert opened.refused("sync", park=True, by=None)["code"] == "invalid-request"
    git(opened.checkout, "switch", "-c", "topic")
    write_files(opened.checkout, {"a.txt": lines(20)})
    assert opened.ok("sync", park=True, by=None)["parkedFork"] == "parked-main"
    assert tree_of(folder_of(opened, "main")) == tree_of(opened.checkout)
    assert (text_of(opened, "parked-main"), text_of(opened, "parked-main", "draft.txt")) == (lines(2), "draft\n")
    assert "branch" in forks(opened)["parked-main"]["behindReason"]

    change(opened, "main", {"b.txt": "on topic\n"})
    person(opened, "approve", commit(opened, "main"))
    git(opened.checkout, "commit", "-am", "Topic")
    git(opened.checkout, "switch", "main")
    assert "parkedFork" not in opened.ok("sync", park=True, by=None)
    assert not forks(opened)["parked-main"]["behind"]
    person(opened, "approve", review)
    assert [(opened.checkout / name).read_text() for name in ("a.txt", "b.txt")] == [lines(2), "b\n"]
    assert authors(opened, "parked-main") == {"draft.txt": ["you"]}


def test_a_draft_is_credited_to_whoever_wrote_it_and_not_to_whose_edit_kept_it(project):
    opened = project(FILES)
    (folder_of(opened, "main") / "b.txt").write_text("saved by hand\n")
    kept = change(opened, "main", {"c.txt": "c\n"}, by="ada")["keptDrafts"]["snapshotId"]
    output_of(opened, "echo more >> a.txt")
    by_job = change(opened, "main", {"c.txt": "C\n"}, by="ada")["keptDrafts"]["snapshotId"]
    assert [opened.workspace.snapshot(int(key)).author for key in (kept, by_job)] == ["you", "tester"]
    write_files(opened.checkout, {"d.txt": "pulled\n"})
    opened.ok("sync", by=None)
    expected = {"a.txt": ["tester"], "b.txt": ["you"], "c.txt": ["ada"]}
    assert authors(opened, "main") == expected
    files = person(opened, "show", commit(opened, "main", paths=["."]))["files"]
    assert {each["path"]: each["authors"] for each in files} == expected
    assert life(opened, "b.txt")[1:] == [(int(kept), "you", "edited")]

    change(opened, "ash", {"e.txt": "e\n"})
    (folder_of(opened, "ash") / "f.txt").write_text("saved by either\n")
    opened.ok("change", action="keep", by=None, fork="ash")
    assert authors(opened, "ash") == {"e.txt": ["ash"], "f.txt": ["unknown"]}
    merges = [each for each in opened.ok("history", by=None)["entries"] if each["operation"] == "catch-up"]
    assert {each["author"] for each in merges} == {"pando"}


def test_ones_own_approved_edit_is_not_stale(project):
    opened = project({"a.ts": A})
    statement = str(opened.node("a.ts", "ReturnStatement").id)
    opened.ok("read-node", nodeIds=[statement])
    literal = str(opened.node("a.ts", "NumericLiteral").id)
    opened.ok("transform-nodes", actions=[{"action": "replace-token", "nodeId": literal, "token": "5"}])
    person(opened, "approve", opened.ok("change", action="commit", message="Five")["reviewId"])
    opened.ok("insert", nodeId=statement, position="replace", code="return 0;")
    opened.reopen()
    for view in map(opened.workspace.view, range(1, opened.workspace.head + 1)):
        assert_trees_match_a_fresh_parse(view)
        assert_facts_match_fresh_ones(view)


@pytest.mark.parametrize("order", [("ash", "elm"), ("elm", "ash")])
@pytest.mark.parametrize("has_gone_on", [False, True])
def test_a_rename_and_a_new_call_land_as_a_working_program_and_in_git(
    project, checkout, monkeypatch, order, has_gone_on
):
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "Test")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "test@example.invalid")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    opened = project(repository(checkout({"a.ts": A})))
    opened.rename("one", "first", by="ash", fork="ash")
    change(opened, "elm", {"b.ts": 'import { one } from "./a.js";\nexport const b = one();\n'})
    reviews = {fork: commit(opened, fork) for fork in order}
    for fork in order if has_gone_on else ():
        change(opened, fork, {f"{fork}.txt": "more\n"})
    for fork in order:
        assert "commit" in person(opened, "approve", reviews[fork], gitCommit=True)["decision"]["git"]
    landed = 'import { first } from "./a.js";\nexport const b = first();\n'
    assert (opened.checkout / "b.ts").read_text() == landed and git(opened.checkout, "status", "--short") == ""
    for fork in order:
        assert text_of(opened, fork, "b.ts") == landed
        assert authors(opened, fork) == ({f"{fork}.txt": [fork]} if has_gone_on else {})
    opened.reopen()
    assert_trees_match_a_fresh_parse(opened.view)
    assert_facts_match_fresh_ones(opened.view)


def test_a_use_of_what_another_review_deleted_comes_back_to_its_author(project):
    opened = project({"a.ts": A + "export const two = 2;\n"})
    change(opened, "ash", {"a.ts": A})
    change(opened, "elm", {"b.ts": 'import { two } from "./a.js";\nexport const b = two;\n'})
    late = commit(opened, "elm")
    person(opened, "approve", commit(opened, "ash"))
    assert "b.ts" in forks(opened)["elm"]["behindReason"]
    assert opened.refused("review-approve", reviewId=late, by=None)["code"] == "new-diagnostics"
    assert person(opened, "conflicts", late)["state"] == "conflicted"
    assert "<<<<<<<" in (folder_of(opened, "elm") / "b.ts").read_text() and not (opened.checkout / "b.ts").exists()


def sync_as_format_1_did(opened, pulled):
    """The base is a child of the head with the work taken out, and a second snapshot puts the work back."""
    workspace = opened.workspace
    write_files(opened.checkout, pulled)

    def leading_to(view):
        candidate = Candidate(batch.view, checked=False)
        apply_text_changes(candidate, FileTree(view).changed(drafts).changes_from(FileTree(batch.view)), view)
        consequences, receipt = survey(candidate)
        return candidate, consequences, receipt

    with workspace.writing:
        batch, drafts = SnapshotBatch(workspace), [draft(*each) for each in pulled.items()]
        head, meta = batch.last, SnapshotMeta(PERSON, "discovery", "sync")
        base = batch.add_base(meta, *leading_to(workspace.view(head.base_id)), Provenance(), head, None)
        batch.move_to(base.snapshot, base.view, PERSON)
        rest = SnapshotMeta(PERSON, "discovery", "unapproved")
        batch.add(rest, *leading_to(workspace.view(head.id)), Provenance(unapproved_from=str(head.id)))
        batch.commit()


def test_a_history_of_format_1_reads_right_and_its_open_review_lands(project):
    opened = project({"a.ts": A, "b.txt": "b\n"})
    opened.rename("one", "first")
    review = opened.ok("change", action="commit", message="Rename")["reviewId"]
    sync_as_format_1_did(opened, {"b.txt": "pulled\n"})
    assert [opened.workspace.snapshot(key).parent_id for key in (3, 4)] == [2, 3]
    assert authors(opened, "main") == {"a.ts": ["tester"]}
    function = opened.node("a.ts", "FunctionDeclaration")
    assert life(opened, "a.ts", function) == [(1, "you", "added"), (2, "tester", "renamed")]
    person(opened, "approve", review)
    assert "first" in (opened.checkout / "a.ts").read_text() and (opened.checkout / "b.txt").read_text() == "pulled\n"
    assert authors(opened, "main") == {}


@pytest.mark.parametrize("seed", range(3))
def test_any_run_of_work_merges_and_approvals_loses_nothing(project, seed):
    """Each piece of work adds a function that calls a shared one, which `ash` renames now and then."""
    chance, names = random.Random(seed), ("ash", "elm", "oak")
    opened = project({"a.ts": A.replace("one", "shared0"), "b.txt": "", "c.txt": ""})
    added, waiting, renames = [], {}, 0

    def source(fork):
        return text_of(opened, fork, "a.ts")

    def stage(fork, paths):
        if (paths == ["."] and authors(opened, fork)) or set(paths) & authors(opened, fork).keys():
            waiting[fork] = commit(opened, fork, paths=paths)

    for fork in names:
        opened.ok("fork", action="new", name=fork, by=None)
    for step in range(24):
        fork, roll = chance.choice(names), chance.random()
        shared = re.search(r"function (shared\d+)", source(fork))[1]
        if roll < 0.35:
            added.append(f"function f{step}(")
            text = f"{source(fork)}\nexport function f{step}() {{\n  return {shared}() + {step};\n}}\n"
            change(opened, fork, {"a.ts": text, f"{step}.txt": fork})
        elif roll < 0.45 and fork == "ash":
            renames += 1
            opened.ok(
                "rename-symbol-and-refs", file_path="a.ts", name=shared, newName=f"shared{renames}", by=fork, fork=fork
            )
        elif roll < 0.65:
            stage(fork, chance.choice([["."], ["."], ["a.ts"]]))
        elif roll < 0.85 and waiting:
            person(opened, "approve", waiting.pop(chance.choice(sorted(waiting))))
        elif roll < 0.93:
            opened.ok("fork", action="merge", name=chance.choice([n for n in names if n != fork]), by=fork, fork=fork)
        else:
            write_files(opened.checkout, {"b.txt": f"{step}\n"})
            opened.ok("sync", by=None)
        assert not any(each["behind"] for each in forks(opened).values()), forks(opened)
    for fork in names:
        stage(fork, ["."])
    for review in waiting.values():
        person(opened, "approve", review)
    landed = (opened.checkout / "a.ts").read_text()
    assert [landed.count(each) for each in added] == [1] * len(added)
    assert set(re.findall(r"shared\d+", landed)) == {f"shared{renames}"}
    assert [authors(opened, fork) for fork in names] == [{}] * 3
    opened.reopen()
    assert_trees_match_a_fresh_parse(opened.view)
    assert_facts_match_fresh_ones(opened.view)
