import base64
import os
import random

import pytest

from pando.backend.model.limits import MAX_VALUE_BYTES
from pando.backend.workspace.export import export
from support.invariants import assert_trees_match_a_fresh_parse
from support.projects import tree_of

PLAIN = {"tsconfig.json": None, "notes.txt": "one\n", "docs/guide.md": "# Guide\n"}


def encoded(content):
    return base64.b64encode(content if isinstance(content, bytes) else content.encode()).decode()


def new(p, path, kind="file", **fields):
    folder, _, name = path.rpartition("/")
    return {"parentDirectoryId": id_of(p, folder) if folder else "root", "name": name, "kind": kind, **fields}


def link(p, path, target):
    return new(p, path, "symlink", targetBase64=encoded(target))


def id_of(p, path):
    return str(p.entry(path).document_id)


def at(p, path, **fields):
    return {"documentId": id_of(p, path), "expectedDocumentVersionId": str(p.entry(path).version_id), **fields}


def value(p, path, content):
    return at(p, path, contentBase64=encoded(content))


def test_each_kind_of_entry_is_exported_as_written(project, tmp_path):
    p = project(PLAIN)
    receipt = p.ok("write-entry", new(p, "a.txt", text="\ufeffé\r\n"))
    assert (receipt["documentId"], receipt["documentVersionId"]) == tuple(at(p, "a.txt").values())
    assert (receipt["status"], receipt["changedPaths"], receipt["semanticStatus"]) == ("applied", ["a.txt"], "checked")
    assert p.ok("history")["entries"][0]["type"] == "entry"
    p.ok("write-entry", new(p, "chart.js", "directory", mode="0750", action="create"))
    p.ok("write-entry", new(p, "chart.js/run", contentBase64=encoded(b"\0\xff"), mode="0755"))
    p.ok("write-entry", new(p, "empty", mode="0400"))
    p.ok("write-entry", link(p, "chart.js/up", b"../\xff"))
    p.ok("write-entry", new(p, "twin", "hardlink", targetDocumentId=id_of(p, "chart.js/run")))
    export(p.view, tmp_path / "out")
    tree = tree_of(tmp_path / "out")
    assert tree["a.txt"] == ("file", 0o644, "\ufeffé\r\n".encode(), {"a.txt"})
    assert tree["chart.js"] == ("folder", 0o750)
    assert tree["empty"][1:3] == (0o400, b"")
    assert tree["twin"] == ("file", 0o755, b"\0\xff", {"twin", "chart.js/run"})
    assert tree["chart.js/up"] == ("link", os.fsdecode(b"../\xff"))
    assert not (p.checkout / "a.txt").exists()


def test_replace_and_delete_need_the_current_version(project):
    p = project(PLAIN)
    first = at(p, "notes.txt")
    assert "+two" in p.ok("write-entry", first, action="replace", text="two\n", dryRun=True)["diff"]
    receipt = p.ok("write-entry", first, action="replace", text="two\n", expectedSnapshotId="1")
    assert receipt["documentId"] == first["documentId"] and p.text("notes.txt") == "two\n"
    for fields in ({"action": "replace", "text": "three"}, {"action": "delete"}):
        refusal = p.refused("write-entry", first | fields)
        assert (refusal["code"], refusal["currentDocumentVersionId"]) == ("stale", receipt["documentVersionId"])
    assert p.ok("write-entry", value(p, "notes.txt", "two\n"), action="replace")["changedFileCount"] == 0
    assert p.refused("write-entry", at(p, "docs"), action="delete")["code"] == "not-empty"
    assert "directory" in p.refused("write-entry", at(p, "docs"), action="replace", text="")["message"]
    for path in ("docs/guide.md", "docs", "notes.txt"):
        assert p.ok("write-entry", at(p, path), action="delete")["changedPaths"] == [path]
    assert p.ok("read-entry", documentId="root")["children"] == []
    assert p.ok("read-entry", documentId=first["documentId"], snapshotId="1")["text"] == "one\n"


def test_bad_and_taken_names_are_refused(project):
    p = project({**PLAIN, "café.md": ""})
    bad = ["a/b", "/etc", "a\\b", ".", "..", ".\u200c.", "a\0b", "é" * 128, "x" * 256, ""]
    bad += [".git", ".GIT", ".g\u200dit", "\ufeff.git", ".git. ", "GIT~1", ".git::$INDEX_ALLOCATION"]
    bad += ["node_modules", "Node_Moduleſ", ".pando", ".PANDO"]
    for name in bad:
        for kind in ("file", "directory"):
            refusal = p.refused("write-entry", parentDirectoryId=id_of(p, "docs"), name=name, kind=kind)
            assert refusal["code"] == "invalid-request", name
    for name in ("notes.txt", "NOTES.txt", "Docs", "cafe\u0301.md", "CAFÉ.md"):
        assert p.refused("write-entry", new(p, name))["code"] == "already-exists", name
    for name in (".gitignore", ".github", "...", "x" * 255, "-rf $(x) [b]\n", "docs/NOTES.txt"):
        assert p.ok("write-entry", new(p, name))["path"] == name
    assert "not a directory" in p.refused("write-entry", new(p, "notes.txt/a"))["message"]
    assert p.refused("write-entry", new(p, "a"), parentDirectoryId="999999")["code"] == "not-found"
    path = "docs"
    for _ in range(3):
        p.ok("write-entry", new(p, path := f"{path}/{'d' * 255}", "directory"))
    assert p.refused("write-entry", new(p, f"{path}/{'d' * 255}"))["code"] == "limit-exceeded"


def test_captured_reserved_folders_are_not_writable(project):
    p = project({**PLAIN, "lib/.pando/state": "x"})
    assert "reserved" in p.refused("write-entry", new(p, "lib/.pando/more"))["message"]
    assert "reserved" in p.refused("write-entry", at(p, "lib/.pando/state"), action="delete")["message"]
    assert "reserved" in p.refused("replace-opaque-values", replacements=[value(p, "lib/.pando/state", "y")])["message"]


def test_fields_that_do_not_apply_are_refused(project):
    p = project(PLAIN)
    notes = id_of(p, "notes.txt")
    for request, word in [
        (new(p, "a", text="", contentBase64=""), "Both"),
        (new(p, "a", "directory", text=""), "text"),
        (new(p, "a", targetBase64="YQ=="), "targetBase64"),
        (new(p, "a", targetDocumentId=notes), "targetDocumentId"),
        (new(p, "a", "symlink"), "targetBase64"),
        (new(p, "a", "hardlink"), "targetDocumentId"),
        (new(p, "a", "hardlink", targetDocumentId=notes, mode="0700"), "mode"),
        (new(p, "a", "hardlink", targetDocumentId=id_of(p, "docs")), "regular file"),
        (new(p, "a", mode="4755"), "rights"),
        (new(p, "a", mode="755"), "mode"),
        (new(p, "a", documentId=notes), "documentId"),
        (link(p, "a", "b") | {"mode": "0644"}, "0777"),
        *((link(p, "a", target), "1023") for target in ("", "a\0b", "a" * 1024)),
        *((new(p, "a", contentBase64=text), "canonical") for text in ("YQ", "YR==", "YQ==\n", "-_-_", "é", "=")),
        (at(p, "notes.txt", action="replace"), "exactly one"),
        (at(p, "notes.txt", action="replace", text="", mode="0644"), "mode"),
        (at(p, "notes.txt", action="delete", text=""), "text"),
        (at(p, "notes.txt", text=""), "parentDirectoryId"),
    ]:
        refusal = p.refused("write-entry", request)
        assert refusal["code"] == "invalid-request" and word in refusal["message"], (request, refusal)


def test_a_value_may_have_16_mib_and_no_more(project):
    p = project(PLAIN)
    p.ok("write-entry", new(p, "big", contentBase64=encoded(bytes(MAX_VALUE_BYTES))))
    assert p.entry("big").size == MAX_VALUE_BYTES
    for fields in ({"contentBase64": encoded(bytes(MAX_VALUE_BYTES + 1))}, {"text": "é" + "a" * (MAX_VALUE_BYTES - 1)}):
        assert p.refused("write-entry", new(p, "bigger", **fields))["code"] == "limit-exceeded"


def test_no_link_may_lead_out(project, checkout, tmp_path):
    folder = checkout({**PLAIN, "docs/deep/keep": "", "node_modules/dep/index.txt": "", ".gitignore": "out\n"})
    (folder / "captured").symlink_to(tmp_path)
    (folder / "out").symlink_to(tmp_path)
    p = project(folder)
    p.ok("write-entry", link(p, "docs/top", ".."))
    p.ok("write-entry", link(p, "docs/dep", "../node_modules/dep/index.txt"))
    for target in (
        *(str(tmp_path), "../..", "top/..", "TOP/..", "gone/../../..", "a", "../.git/config", "top/.PANDO"),
        *("../captured/file", "../out/file", "../node_modules/dep/../.."),
    ):
        assert p.refused("write-entry", link(p, "docs/a", target))["code"] == "link-escapes", target
    # Each of these stays inside by itself, and would take the earlier one out.
    p.ok("write-entry", link(p, "waiting", "later/.."))
    assert "waiting" in p.refused("write-entry", link(p, "later", "."))["message"]
    p.ok("write-entry", link(p, "down", "docs/deep"))
    p.ok("write-entry", link(p, "back", "down/../.."))
    assert p.refused("write-entry", at(p, "down"), action="delete")["code"] == "link-escapes"
    assert p.refused("write-entry", new(p, "down/file"))["code"] == "invalid-request"
    assert p.ok("read-entry", documentId=id_of(p, "captured"))["text"] == str(tmp_path)
    p.ok("write-entry", at(p, "captured"), action="delete")


@pytest.mark.parametrize("seed", range(3))
def test_the_disk_agrees_that_accepted_links_stay_inside(project, tmp_path, seed):
    p, chance = project(PLAIN), random.Random(seed)
    outcomes = set()
    for _ in range(80):
        path = chance.choice(["", "docs/"]) + chance.choice("abcde")
        if path in p.view.manifest.by_path:
            result = p.call("write-entry", at(p, path), action="delete")
        else:
            target = "/".join(chance.choices([*"abcde.", "..", "..", "docs"], k=chance.randint(1, 3)))
            result = p.call("write-entry", link(p, path, target))
        outcomes.add(result["status"])
        export(p.view, out := tmp_path / f"out{len(os.listdir(tmp_path))}")
        assert all((out / entry.path).resolve().is_relative_to(out) for entry in p.view.manifest)
    assert outcomes == {"applied", "refused"}


def test_hard_links_share_their_content_until_deleted(project):
    p = project(PLAIN)
    p.ok("write-entry", new(p, "b", "hardlink", targetDocumentId=id_of(p, "notes.txt")))
    p.ok("write-entry", new(p, "c", "hardlink", targetDocumentId=id_of(p, "b")))
    assert p.ok("write-entry", at(p, "c"), action="replace", text="two")["changedPaths"] == ["b", "c", "notes.txt"]
    assert p.text("b") == p.text("notes.txt") == "two"
    assert p.ok("read-entry", documentId=id_of(p, "b"))["hardLinks"] == ["c", "notes.txt"]
    clash = [value(p, "b", "x"), value(p, "c", "y")]
    assert "hard link" in p.refused("replace-opaque-values", replacements=clash)["message"]
    for path in ("b", "notes.txt"):
        p.ok("write-entry", at(p, path), action="delete")
    assert p.text("c") == "two" and p.entry("c").link_group is None


def test_values_are_replaced_all_or_none(project):
    p = project(PLAIN)
    notes, guide = value(p, "notes.txt", b"\xff"), value(p, "docs/guide.md", "")
    for second, code in [
        (guide | {"expectedDocumentVersionId": "2"}, "stale"),
        (guide | {"contentBase64": "!"}, "invalid-request"),
        (guide | {"documentId": "99999"}, "not-found"),
        (notes, "invalid-request"),
    ]:
        refusal = p.refused("replace-opaque-values", replacements=[notes, second])
        assert refusal["code"] == code and "replacements[1]" in refusal["message"]
    receipt = p.ok("replace-opaque-values", replacements=[notes, guide])
    assert [each["documentVersionId"] for each in receipt["replacements"]] == [
        str(p.entry(path).version_id) for path in ("notes.txt", "docs/guide.md")
    ]
    assert (p.view.content(p.entry("notes.txt")), p.text("docs/guide.md")) == (b"\xff", "")
    assert [entry["type"] for entry in p.ok("history")["entries"]] == ["opaque", "discovery"]


def test_source_is_not_written_as_bytes(project):
    latin = 'export const word = "é";\n'
    p = project({"a.ts": "export const a = 1;\n", "old.ts": latin.encode("latin-1"), "notes.txt": ""})
    for request in (
        new(p, "b.ts", text=""),
        new(p, "b.cjs", contentBase64=""),
        new(p, "b.ts", "hardlink", targetDocumentId=id_of(p, "notes.txt")),
        new(p, "b.txt", "hardlink", targetDocumentId=id_of(p, "a.ts")),
        link(p, "b.ts", "notes.txt"),
        at(p, "a.ts", action="replace", text=""),
        at(p, "old.ts", action="replace", text=""),
    ):
        assert p.refused("write-entry", request)["code"] == "managed-source", request
    assert p.refused("replace-opaque-values", replacements=[value(p, "a.ts", "")])["code"] == "managed-source"
    broken = value(p, "old.ts", "export const word: number = '';")
    assert p.refused("replace-opaque-values", replacements=[broken])["code"] == "new-diagnostics"
    p.ok("replace-opaque-values", replacements=[value(p, "old.ts", latin)])
    assert p.entry("old.ts").opaque_reason is None and p.rename("word", "term")["status"] == "applied"
    assert_trees_match_a_fresh_parse(p.view)


def test_a_source_file_goes_only_when_nothing_needs_it(project):
    files = {"a.js": 'import "./b.js";\n', "b.js": "export {};\n", "g.ts": "var g = 1;\n", "u.ts": "g++;\n"}
    p = project(files | {"tsconfig.json": '{"compilerOptions": {"allowJs": true, "types": []}}'})
    refusal = p.refused("write-entry", at(p, "b.js"), action="delete")
    assert (refusal["code"], refusal["places"][0]["path"]) == ("binding-changed", "a.js")
    assert p.refused("write-entry", at(p, "g.ts"), action="delete")["code"] == "new-diagnostics"
    for path in ("a.js", "b.js"):
        p.ok("write-entry", at(p, path), action="delete")
    assert p.ok("write-entry", at(p, "g.ts"), action="delete", compilerCheck=False)["semanticStatus"] == "unchecked"
