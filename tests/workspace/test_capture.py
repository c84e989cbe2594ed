"""Capture takes what git would, exactly, and says what it left out."""

import os
import random
import resource
import shutil
import socket
import subprocess
from pathlib import Path

import pytest

from benchmarks.corpora import corpus
from pando.app.invocation import Invocation
from pando.backend.model.events import Events
from pando.backend.model.refusal import Refusal
from pando.backend.workspace.capture import scan, stable_read
from pando.backend.workspace.export import export
from pando.backend.workspace.locations import Locations, project_around
from pando.backend.workspace.settings import read_section
from pando.backend.workspace.sibling_marks import MARKER
from pando.backend.workspace.workspace import Workspace
from support.projects import tree_of, write_files

SOURCES = {
    "crlf.ts": b"const a = 1;\r\nconst b = 2;\r\n",
    "mixed.ts": b"const c = 1;\r\nconst d = 2;\nconst e = 3;\rconst f = 4;",
    "bom.ts": b"\xef\xbb\xbfexport const g = '\xf0\x9f\x98\x80';\n",
    "empty.ts": b"",
    "broken.tsx": b"export function ( { <div> '\n@ # \\ `${",
    "shebang.mjs": b"#!/usr/bin/env node\nexport {}",
    "nul.cjs": b"const text = 'a\x00b'; // and then enough text that it is plainly not UTF-16\n",
    "types.d.ts": b"declare const x: number",
    "odd [name] $(x) \\ é\n.mts": b"export const odd = 1;",
    os.fsdecode(b"caf\xe9/na\xefve.cts"): b"export const latin = 1;",
}
OPAQUE = {"utf16.ts": "export const é = 1;".encode("utf-16"), "latin1.js": "// café\nvar a;".encode("latin-1")}


def git(folder, *arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
    return subprocess.run(["git", *identity, *arguments], cwd=folder, check=True, capture_output=True, text=True).stdout


def receipt(opened):
    return opened.workspace.store.history.receipt(1)


def files_of(opened):
    return {entry.path for entry in opened.view.manifest if entry.kind != "directory"}


def test_everything_round_trips_exactly(checkout, project, tmp_path):
    folder = checkout({**SOURCES, **OPAQUE, "bin/run": "#!/bin/sh\n", "logo.png": bytes(range(256)) * 9, "ro/a": "a"})
    (folder / "nothing/here").mkdir(parents=True)
    for path, mode in {"bin/run": 0o755, "logo.png": 0o400, "ro": 0o555}.items():
        (folder / path).chmod(mode)
    for link, target in {
        "to-file.ts": "crlf.ts",
        "to-bin": "bin",
        "dangling": "../no",
        "out": "/",
        "loop": "loop",
    }.items():
        (folder / link).symlink_to(target)
    os.link(folder / "bin/run", folder / "again")
    before = tree_of(folder)

    opened = project(folder)
    opened.workspace.indexer.index_head()
    opened.reopen()
    export(opened.view, tmp_path / "out")

    assert tree_of(tmp_path / "out") == before == tree_of(folder)
    assert {entry.path for entry in opened.view.manifest.managed} == set(SOURCES)
    assert "UTF-16" in opened.entry("utf16.ts").opaque_reason and "UTF-8" in opened.entry("latin1.js").opaque_reason
    assert opened.rename("latin", "renamed")["changedPaths"] == ["caf\\xe9/na\\xefve.cts"]
    assert opened.rename("odd", "even")["changedFileCount"] == 1


@pytest.mark.parametrize("name", ["rxjs", "zod", pytest.param("effect", marks=pytest.mark.sweep)])
def test_real_projects_round_trip_and_are_wholly_managed(project, tmp_path, name):
    folder = tmp_path / name
    shutil.copytree(corpus(name), folder, ignore=shutil.ignore_patterns("node_modules"))
    view = project(folder).view
    export(view, tmp_path / "out")
    assert tree_of(tmp_path / "out") == tree_of(folder)
    assert {entry.path for entry in view.manifest.managed} == {
        str(path.relative_to(folder)) for path in folder.rglob("*.[tj]s")
    }
    for source in view.sources(view.manifest.managed):
        assert not source.table.of_kind("Unknown").any(), source.path


def test_it_takes_what_git_would_track_or_offer(checkout, project):
    pick = random.Random(5)
    names = ["a", "b", "dist", "x.log", "keep.log", "y.ts", "sp ace", "#hash", "[z]"]
    rules = [
        "*.log",
        "!keep.log",
        "dist/",
        "/a",
        "b/**",
        "!b/y.ts",
        "**/a/y.ts",
        "!dist",
        "a/*",
        "!a/b",
        "sp ace",
        "\\#hash",
    ]
    rules += ["\\[z]", "!*/", "*", "[", "y.t?", "**/b", "a/**/y.ts", "dist/*", "!/b/"]
    for _ in range(25):
        folders = ["/".join(pick.choices(names[:3], k=pick.randint(0, 3))) for _ in range(12)]
        files = {f"{folder}/{pick.choice(names[3:])}".lstrip("/"): "x" for folder in folders * 2}
        files |= {f"{folder}/.gitignore".lstrip("/"): "\n".join(pick.sample(rules, 4)) for folder in ["", *folders[:2]]}
        folder = checkout(files)
        git(folder, "init", "-q")
        git(folder, "--literal-pathspecs", "add", "-f", *pick.sample(sorted(files), 2))
        (folder / ".git/info/exclude").write_text(pick.choice(rules))
        listed = git(folder, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
        found = {each.path for each in scan.scan_checkout(Locations.of(folder)).found if each.kind == "file"}
        assert found == set(listed.split("\0")[:-1]), files


def test_it_records_the_commit_and_branch_and_leaves_the_repository_alone(checkout, project):
    folder = checkout({"a.ts": "", "private/b.ts": "", ".pandoignore": "private/\r\n"})
    for command in (["init", "-qb", "topic"], ["add", "."], ["commit", "-qm", "first"]):
        git(folder, *command)
    os.utime(folder / "a.ts", (1, 1))
    before = tree_of(folder, skip=())
    opened = project(folder)
    assert tree_of(folder, skip=()) == before
    assert receipt(opened)["git"] == {"commit": git(folder, "rev-parse", "HEAD").strip(), "branch": "topic"}
    assert files_of(opened) == {".pandoignore", "a.ts", "tsconfig.json"}


def test_git_is_optional(checkout, project, monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert files_of(project({".gitignore": "\ufeff*.json\r\n", "a.ts": ""})) == {".gitignore", "a.ts"}


def test_sockets_pipes_and_secrets_are_skipped_and_listed(checkout, project, pando_home, monkeypatch):
    folder = checkout({".env": "KEY=1", ".env.example": "KEY="})
    os.mkfifo(folder / "pipe")
    monkeypatch.chdir(folder)
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind("socket")
        opened = project(folder)
    assert [each["path"] for each in receipt(opened)["skipped"]] == [".env", "pipe", "socket"]
    assert files_of(opened) == {".env.example", "tsconfig.json"}

    (pando_home / "config.toml").write_bytes(b"\xef\xbb\xbf[capture]\r\nsecrets = true\r\n")
    assert ".env" in files_of(project({".env": "KEY=1"}))
    (pando_home / "config.toml").write_text("[capture]\nsecret = true\n")
    with pytest.raises(Refusal, match="secret"):
        project({})


def test_a_file_that_goes_after_the_walk_is_listed(checkout, project):
    folder, events = checkout({"gone.ts": ""}), Events()
    events.subscribe(lambda event: event.total and (folder / "gone.ts").unlink(missing_ok=True))
    assert [each["path"] for each in receipt(project(folder, events=events))["skipped"]] == ["gone.ts"]


def test_a_file_that_changes_while_it_is_read_is_read_again(checkout, monkeypatch):
    folder = checkout({"a.ts": "old"})
    found, lstat, saves = scan.scan_checkout(Locations.of(folder)).found[0], os.lstat, ["newer"]

    def save_then_look(path):
        if saves:
            Path(path).write_text(saves.pop())
        return lstat(path)

    monkeypatch.setattr(os, "lstat", save_then_look)
    assert stable_read.read_found(folder, found)[0] == b"newer"


def test_a_home_folder_or_a_huge_project_is_refused(checkout, monkeypatch):
    folder = checkout({})
    for number in range(9):
        with open(folder / f"video{number}", "wb") as sparse:
            sparse.truncate(250 * 2**20)
    with pytest.raises(Refusal, match="more than") as refused:
        Workspace(Locations.of(folder))
    assert refused.value.code == "limit-exceeded"
    monkeypatch.setenv("HOME", str(folder))
    for broad in (folder, folder.parent, Path("/")):
        with pytest.raises(Refusal, match="home folder"):
            Workspace(Locations.of(broad))


def test_the_workspace_works_after_the_checkout_is_gone(checkout, project):
    files = {
        ".gitignore": "generated/\n",
        "node_modules/dep/index.d.ts": "export declare function count(): number;",
        "generated/api.ts": "export const base = 1;",
        "a.ts": 'import { count } from "dep"; import { base } from "./generated/api"; export const n = count() + base;',
    }
    opened = project(files)
    assert files_of(opened) == {".gitignore", "a.ts", "tsconfig.json"}
    private = opened.view.surroundings.root / "node_modules/dep/index.d.ts"
    assert not private.is_relative_to(opened.checkout) and private.stat().st_nlink == 1
    shutil.rmtree(opened.checkout)
    opened.reopen()
    assert opened.workspace.languages["ts"].diagnostics(opened.view, opened.view.manifest.managed) == []
    assert opened.rename("n", "total")["status"] == "applied"


def test_export_never_writes_over_anything_or_into_the_checkout(project, tmp_path):
    opened = project({"a.ts": ""})
    for folder in (write_files(tmp_path / "full", {"mine": "x"}), tmp_path / "full/mine", opened.checkout / "copy"):
        with pytest.raises(Refusal):
            export(opened.view, folder)
    assert os.listdir(tmp_path / "full") == ["mine"] and not (opened.checkout / "copy").exists()


def test_the_default_project_is_the_one_around_the_folder(checkout, project):
    folder = checkout({"packages/a/package.json": "{}", "packages/a/src/x.ts": ""})
    assert project_around(folder / "packages/a/src") == folder / "packages/a"
    project(folder)
    assert project_around(folder / "packages/a/src") == folder


def test_a_folder_of_a_captured_project_and_its_sibling_stand_for_the_project(checkout, project, monkeypatch):
    folder = checkout({"src/a.ts": "", "nested/.git": "gitdir: elsewhere"})
    assert Invocation(folder / "src").locations().checkout == folder / "src"
    project(folder)
    sibling = write_files(folder.with_name(f"{folder.name}-pando"), {MARKER: "files", "src/a.ts": ""})
    for start in (folder / "src", sibling, sibling / "src"):
        assert Invocation(start).locations().checkout == folder
    assert Invocation(None).locations(sibling).checkout == folder
    shutil.rmtree(sibling)
    assert Invocation(sibling / "src").locations().checkout == folder
    monkeypatch.chdir(write_files(sibling, {"a.ts": ""}))
    monkeypatch.setenv("PWD", str(sibling))
    shutil.rmtree(sibling)
    assert Invocation(None).locations().checkout == folder
    for other in (folder / "nested", folder / "absent"):
        assert Invocation(other).locations().checkout == other
    assert Invocation(None).locations(folder / "src").checkout == folder / "src"


def test_export_fills_an_empty_folder_in_place_or_leaves_it_empty(project, tmp_path):
    opened, folder = project({"a/b.txt": "b", "z.txt": "z" * 5000}), tmp_path / "empty"
    folder.mkdir()
    before, limits = folder.stat(), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
    try:
        with pytest.raises(Refusal, match="could not be written"):
            export(opened.view, folder)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert not os.listdir(folder)
    export(opened.view, folder)
    assert os.path.samestat(folder.stat(), before) and tree_of(folder) == tree_of(opened.checkout)


def test_what_a_submodule_tracks_is_taken_and_what_is_skipped_is_told(checkout, project):
    library, folder = checkout({"dist/a.js": ""}), checkout({".gitignore": "dist", ".env": "KEY=1"})
    for command in (["init", "-q"], ["add", "."], ["commit", "-qm", "first"]):
        git(library, *command)
    git(folder, "init", "-qb", "topic")
    git(folder, "-c", "protocol.file.allow=always", "submodule", "add", "-q", library, "vendor")
    opened = project(folder)
    assert "vendor/dist/a.js" in opened.view.manifest.by_path
    effects = opened.ok("history", include=["effects"])["entries"][0]["effects"]
    assert [each["path"] for each in effects["skipped"]] == [".env"] and effects["git"]["branch"] == "topic"


def test_read_only_folders_do_not_stop_the_private_copy(checkout, project):
    folder = checkout({"node_modules/a/index.js": "", "src/b.ts": ""})
    (folder / "node_modules/a/link").symlink_to(folder / "src")
    (folder / "node_modules/a").chmod(0o555)
    opened = project(folder)
    copy = opened.workspace.dependencies.private_copy(opened.view.generation) / "node_modules/a"
    assert os.readlink(copy / "link") == "../../src" and copy.stat().st_mode & 0o777 == 0o755
    assert (folder / "node_modules/a").stat().st_mode & 0o777 == 0o555


def test_settings_that_cannot_be_meant_are_refused(tmp_path):
    def read(name):
        return read_section("capture", scan.CaptureSettings, tmp_path / name)

    good = "[capture]\r\nsecrets = true"
    write_files(tmp_path, {"windows": "\ufeff" + good, "wide": good.encode("utf-16"), "loose": "secrets = true"})
    os.mkfifo(tmp_path / "pipe")
    assert read("windows").secrets
    for name, reason in (("wide", "UTF-8"), ("loose", "under no"), ("pipe", "not a file")):
        with pytest.raises(Refusal, match=reason):
            read(name)


@pytest.mark.parametrize("name", [".pandoignore", ".gitignore"])
@pytest.mark.parametrize("rules", [b"private/\r*.log\r", "private/\r\n*.log\r\n".encode("utf-16")])
def test_rules_hold_however_their_file_was_saved(name, rules, project):
    opened = project({"tsconfig.json": None, "a.txt": "", "a.log": "", "private/b.txt": "", name: rules})
    assert files_of(opened) == {name, "a.txt"}
