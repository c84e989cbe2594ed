"""The change tool."""

import json
import shutil
import socket
import subprocess

from benchmarks.corpora import npm_packages
from pando.backend.host.job_commands import offer_commands
from pando.backend.jobs.service import Jobs
from pando.backend.model.snapshots import PERSON
from pando.backend.workspace.drafts import Draft
from support.guide_project import FILES
from support.invariants import assert_trees_match_a_fresh_parse
from support.processes import eventually
from support.projects import tree_of
from support.reviews import commit, edit, person, status
from support.siblings import output_of, sibling_of

BROKEN = FILES["src/user.ts"].replace("getUser(id: number)", "getUser(id: number, more: string)")


def test_status_and_diff_cover_the_head_and_its_drafts(project, checkout):
    files = FILES | {"crlf.txt": "a\r\nb", 'odd "é\n.txt': "x\n"}
    opened, twin = project(files), checkout(files)
    edit(opened, {"src/format.ts": None, "lib/format.ts": FILES["src/format.ts"], "crlf.txt": "a\r\nc"}, by="ada")
    edit(opened, {"notes.txt": "Changed.\n"})
    edit(opened, {"notes.txt": FILES["notes.txt"], 'odd "é\n.txt': "y\n"}, by=None)
    sibling = sibling_of(opened)
    (sibling / "new/deep").mkdir(parents=True)
    (sibling / "new/deep/long.txt").write_text("".join(f"line {n}\n" for n in range(5000)))
    (sibling / "lib/README.md").unlink()
    (sibling / "package.json").chmod(0o755)

    listed = opened.ok("change", action="status")["files"]
    assert [(each["path"], each["change"], each["authors"], each["draft"]) for each in listed] == [
        ("crlf.txt", "modified", ["ada"], False),
        ("lib/README.md", "deleted", ["you"], True),
        ("lib/format.ts", "moved", ["ada"], False),
        ("new/deep/long.txt", "added", ["you"], True),
        ('odd "é\n.txt', "modified", ["you"], False),
        ("package.json", "modified", ["you"], True),
    ]
    assert status(opened, paths=["./src/", "notes.txt"]) == {"lib/format.ts": "moved"}
    pages = [opened.ok("change", action="diff")]
    while not pages[-1]["exhausted"]:
        pages.append(opened.ok("change", pages[-1]["nextRequest"]))
    assert len(pages) > 2 and max(len(page["diff"]) for page in pages) <= 16_384
    subprocess.run(["git", "apply"], cwd=twin, input="".join(page["diff"] for page in pages).encode(), check=True)
    assert tree_of(twin) == tree_of(sibling)

    two = ["notes.txt", "crlf.txt"]
    assert "-Ship on Friday.\n+a" in opened.ok("change", action="diff", paths=two)["diff"]
    assert "Friday" not in opened.ok("change", action="diff", paths=two, againstBase=True)["diff"]
    for code, request in [
        ("not-found", {"action": "status", "paths": ["nowhere"]}),
        ("not-found", {"action": "revert", "paths": ["notes.txt"]}),
        ("not-found", {"action": "review"}),
        ("invalid-request", {"action": "diff", "paths": ["../x"]}),
        ("invalid-request", {"action": "status", "force": True}),
        ("invalid-request", {"action": "commit", "message": " "}),
        ("invalid-request", {"action": "revert"}),
    ]:
        assert opened.refused("change", request)["code"] == code


def test_paths_may_name_unchanged_files_too(project):
    opened = project({"a.txt": "a\n", "b.txt": "b\n", "sub/c.txt": "c\n"})
    paths = ["a.txt", "b.txt", "sub"]
    (sibling_of(opened) / "a.txt").write_text("A\n")
    assert opened.ok("change", action="keep", paths=paths)["changedPaths"] == ["a.txt"]
    assert opened.refused("change", action="commit", message="No", paths=[*paths, "typo"])["code"] == "not-found"
    review = commit(opened, paths=paths)
    assert opened.ok("change", action="revert", paths=paths)["revertedFileCount"] == 1
    # The review still holds the change, so after its approval the revert is what is unapproved.
    person(opened, "approve", review)
    assert [each["authors"] for each in opened.ok("change", action="status")["files"]] == [["tester"]]


def test_a_draft_keeps_its_author_when_the_host_restarts(project):
    opened = project({"a.txt": "a\n"})
    output_of(opened, "echo b >> a.txt")
    opened.reopen()
    sibling_of(opened)
    assert [each["authors"] for each in opened.ok("change", action="status")["files"]] == [["tester"]]


def test_a_patch_carries_lone_carriage_returns_and_names_binary_files(project, checkout):
    files = {"log.txt": "10%\r20%\rdone\nend\n", "image.bin": "\0a"}
    opened, twin = project(files), checkout(files)
    edit(opened, {"log.txt": "10%\r50%\rdone\nend\n", "image.bin": "\0b"})
    patch = opened.ok("change", action="diff")["diff"]
    assert "Binary files a/image.bin and b/image.bin differ\n" in patch
    subprocess.run(["git", "apply", "--exclude=image.bin"], cwd=twin, input=patch.encode(), check=True)
    assert (twin / "log.txt").read_bytes() == b"10%\r50%\rdone\nend\n"


def test_build_counts_added_errors_in_dependants_and_commit_heeds_it(project):
    opened = project(FILES | {"src/old.ts": 'import "./user";\nexport const n: number = "old";\n'})
    (sibling_of(opened) / "src/user.ts").write_text(BROKEN)
    head = opened.workspace.head
    built = opened.ok("change", action="build")
    assert built["status"] == "failed" and opened.workspace.head == head
    assert [(e["path"], e["line"], e["column"], e["code"]) for e in built["diagnostics"]] == [
        ("src/main.ts", 5, 16, 2554)
    ]
    assert opened.refused("change", action="commit", message="x")["code"] == "new-diagnostics"

    (sibling_of(opened) / "src/main.ts").write_text(FILES["src/main.ts"].replace("(1)", '(1, "")'))
    assert opened.ok("change", action="build")["status"] == "passed"
    assert opened.refused("change", action="commit", message="x", paths=["src/main.ts"])["code"] == "new-diagnostics"
    forced = opened.ok("change", action="commit", message="x", paths=["src/main.ts"], force=True)
    assert "DOES NOT BUILD" in forced["warning"] == person(opened, "show", forced["reviewId"])["warning"]
    assert [each["draft"] for each in opened.ok("change", action="status")["files"]] == [False, True]


def test_the_projects_own_compiler_is_the_judge(project, checkout):
    options = {"strict": True, "types": [], "lib": ["es5"], "moduleResolution": "node"}
    files = {"tsconfig.json": json.dumps({"compilerOptions": options, "include": ["src"]}), "loose.ts": "export {};\n"}
    files |= {"node_modules/dep/index.d.ts": "export const n: number;", "src/old.ts": "export const o: 1 = 2;\n"}
    folder = checkout(FILES | files)
    shutil.copytree(
        npm_packages("typescript5", "typescript@5.9") / "node_modules/typescript", folder / "node_modules/typescript"
    )
    opened = project(folder)
    text = '\ufeff/* 😀 */ import { n } from "dep";\r\nexport const s: string = n;\r\n'
    edit(
        opened, {"src/new.ts": text, "src/old.ts": "\nexport const o: 1 = 2;\n", "loose.ts": "export const l: 1 = 2;\n"}
    )
    built = opened.ok("change", action="build")
    assert [(e["path"], e["line"], e["column"]) for e in built["diagnostics"]] == [
        ("loose.ts", 1, 14),
        ("src/new.ts", 2, 14),
    ]
    assert built["exactCompilerVersions"][0].startswith("typescript 5.9.") and len(built["exactCompilerVersions"]) == 2

    # It is the project's code: it cannot write the checkout, and its failure is no pass.
    script = opened.view.surroundings.root / "node_modules/typescript/lib/typescript.js"
    script.write_text(f"require('fs').writeFileSync({json.dumps(str(folder / 'written'))}, '')")
    assert opened.refused("change", action="build")["code"] == "compiler-failed"
    assert not opened.workspace.service(Jobs).launcher.confines() or not (folder / "written").exists()
    assert "NOT BUILT" in opened.ok("change", action="commit", message="x", force=True)["warning"]


def test_not_even_force_gets_markers_or_missing_children_past(project):
    marked = "<<<<<<< pando\na\n=======\nb\n>>>>>>> checkout\n"
    opened = project({"a.ts": "const n = 1;\nexport const m = n;\n", "about.txt": marked})
    edit(opened, {"about.txt": marked + "More.\n"})
    assert opened.ok("change", action="build")["status"] == "passed"
    edit(opened, {"new.txt": "x\n" + marked})
    for request in ({"action": "build"}, {"action": "commit", "message": "x", "force": True}):
        assert opened.refused("change", request)["places"] == [
            {"path": "new.txt", "line": 2, "message": "A conflict is marked here."}
        ]
    opened.ok("change", action="revert", all=True)
    edit(opened, {"a.ts": "const n = 1;\nexport const m = 2 * n;\n"})
    opened.ok("delete-symbol-and-refs", symbolIds=[opened.symbol_id("n")], compilerCheck=False)
    for request in ({"action": "build"}, {"action": "commit", "message": "x", "force": True}):
        assert opened.refused("change", request)["missingChildren"]


def test_the_change_set_is_shared(project):
    opened = project(FILES)
    assert opened.refused("change", action="commit", message="x")["code"] == "nothing-to-commit"
    edit(opened, {"notes.txt": "Ada's.\n"}, by="ada")
    edit(opened, {"mine.txt": "Mine.\n", "also.txt": "Also.\n"})
    for request in ({"action": "revert", "all": True}, {"action": "commit", "message": "x"}):
        assert [each["path"] for each in opened.refused("change", request)["places"]] == ["notes.txt"]
    hers, first = commit(opened, paths=["notes.txt"], by="ada"), commit(opened, paths=["also.txt"])

    opened.ok("allow", right="changes", setting="off", agent="tester", by=None)
    assert opened.refused("change", action="commit", message="x", paths=["mine.txt"])["code"] == "changes-not-allowed"
    opened.ok("allow", right="changes", setting="on", agent="tester", by=None)
    second = commit(opened, paths=["mine.txt"])
    assert person(opened, "show", first)["state"] == "open"
    person(opened, "approve", second)
    # Authors outlive an approval of other files, and so do other authors' reviews.
    assert [each["authors"] for each in opened.ok("change", action="status")["files"]] == [["tester"], ["ada"]]
    person(opened, "approve", hers)
    assert status(opened) == {"also.txt": "added"} and (opened.checkout / "notes.txt").read_text() == "Ada's.\n"
    opened.ok("change", action="revert", all=True)


def test_revert_keeps_drafts_restores_ids_and_can_be_undone(project):
    opened = project(FILES)
    ids = {name: opened.symbol_id(name) for name in ("legacyLookup", "SEPARATOR")}
    sibling = sibling_of(opened)
    edit(opened, {"src/format.ts": None, "lib": None, "empty": Draft("empty", "directory", 0o755)})
    (sibling / "src/user.ts").write_text(FILES["src/user.ts"].partition("/** No")[0])
    (sibling / "notes.txt").write_text("A draft.\n")
    opened.ok("change", action="revert", paths=["src/format.ts"])
    assert list(status(opened)) == ["empty", "lib/README.md", "notes.txt", "src/user.ts"]

    drafted = tree_of(sibling)
    receipt = opened.ok("change", action="revert", all=True)
    assert status(opened) == {} and tree_of(sibling) == tree_of(opened.checkout)
    assert {name: opened.symbol_id(name) for name in ids} == ids
    assert opened.workspace.snapshot(opened.workspace.head).type == "history"
    assert_trees_match_a_fresh_parse(opened.view)
    opened.workspace.select(int(receipt["previousSnapshotId"]), PERSON)
    assert tree_of(sibling) == drafted


def test_a_jobs_socket_serves_only_the_change_loop_and_takes_no_notices(project):
    opened = project(FILES)
    offer_commands(opened.workspace)
    edit(opened, {"notes.txt": "New.\n"})
    review = commit(opened)
    person(opened, "comment", review, text="Unread")

    def ask(job, tool, **arguments):
        address = opened.workspace.locations.socket.with_suffix(".jobs") / job["jobId"][:8] / "socket"
        with socket.socket(socket.AF_UNIX) as link:
            eventually(lambda: link.connect_ex(str(address)) == 0)
            link.sendall(json.dumps({"tool": tool, "arguments": arguments, "agent": None}).encode() + b"\n")
            return json.loads(link.makefile().readline())

    for by in ("tester", None):
        job = opened.call("shell", action="start", command="sleep 100", by=by)
        assert by is None or job["notices"][-1]["kind"] == "review-comment"
        person(opened, "comment", review, text="Unread")
        assert ask(job, "review-approve", reviewId=review)["refusal"]["code"] == "not-found"
        assert ask(job, "allow", right="network", setting="on")["refusal"]["code"] == "not-found"
        assert "notices" not in ask(job, "change", action="status")
    opened.ok("shell", action="cancel", jobId=job["jobId"], by=None)
    eventually(lambda: opened.ok("shell", action="status", jobId=job["jobId"], by=None)["state"] != "running")
    assert len(opened.ok("change", action="review")["notices"]) == 2
    assert (
        output_of(opened, "cd lib; echo x > y; keep y >/dev/null; revert ../notes.txt >/dev/null; status")
        == "added     lib/y  (tester)\n"
    )
