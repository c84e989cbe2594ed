"""The sibling's repository keeps what was made in it, judges files as the checkout's does, and stays out of it."""

import os
import subprocess

import pytest

from pando.backend.checkout.sync import sync
from pando.backend.maintenance import drop_fork
from pando.backend.sibling.service import Sibling
from support.projects import tree_of, write_files
from support.siblings import mode, output_of, sibling_of  # noqa: F401

pytestmark = pytest.mark.usefixtures("mode")

BEGIN = "git init -qb main; git config user.name A; git config user.email a@example.invalid"
COMMIT = "git add -A; git commit -qm"


def sh(folder, script):
    return subprocess.run(["bash", "-ec", script], cwd=folder, check=True, capture_output=True, text=True).stdout


def folder_of(workspace):
    return workspace.service(Sibling).extras.ready()[0].path


@pytest.mark.parametrize("can_link", [True, False])
def test_stashes_branches_and_commits_survive_a_sync_and_the_checkouts_gc(project, checkout, monkeypatch, can_link):
    def refuse(*_):
        raise OSError(18, "Invalid cross-device link")

    folder = checkout({"a.txt": "a\n", "b.txt": "b\n"})
    sh(folder, f"{BEGIN}; {COMMIT} First; echo second > b.txt; {COMMIT} Second")
    opened = project(folder)
    if not can_link:
        monkeypatch.setattr(os, "link", refuse)
    forks = [opened.workspace, opened.workspace.new_fork("ash", 1)]
    siblings = [folder_of(fork) for fork in forks]
    # Git would not store a file that it could borrow.
    sh(folder, "echo stashed > staged.txt; git add staged.txt; git rm -qf staged.txt")
    for sibling in siblings:
        sh(sibling, "echo stashed > a.txt; git stash -q; git config alias.mine status; git branch bare")
        sh(sibling, "git checkout -qb topic; git commit -q --allow-empty -m Topic; git checkout -q main")
        sh(sibling, "git commit -q --allow-empty -m Own; git tag mark")
    own = sh(siblings[0], "git rev-parse --short=7 HEAD").strip()
    prune = "git reflog expire --expire=now --all; git gc -q --prune=now"
    sh(folder, f"echo rewritten > b.txt; git commit -qa --amend -m Rewritten; {prune}")
    sync(opened.workspace)

    assert output_of(opened, "git mine -sb; git log --format=%s") == "## main\nRewritten\nFirst\n"
    assert sh(siblings[0], f"git log --format=%s main-sibling-{own}") == "Own\nSecond\nFirst\n"
    for fork in forks:
        shown = sh(
            folder_of(fork),
            "git fsck --no-dangling; git show stash:a.txt topic:b.txt; git log --format=%s mark topic ^bare",
        )
        assert sorted(shown.split()) == ["Own", "Topic", "second", "stashed"]


def test_an_approval_leaves_the_siblings_own_branch_and_index(project, checkout):
    folder = checkout({"a.txt": "a\n"})
    sh(folder, f"{BEGIN}; {COMMIT} First")
    opened = project(folder)
    output_of(opened, f"git checkout -qb topic; echo b > b.txt; {COMMIT} Topic; echo c > c.txt; git add c.txt")
    review = opened.ok("change", action="commit", message="Add two")["reviewId"]
    opened.ok("review-approve", reviewId=review, by=None)
    assert output_of(opened, "git status -sb; git log --format=%s") == "## topic\nA  c.txt\nTopic\nFirst\n"


def test_it_follows_the_checkouts_branch_with_what_is_staged(project, checkout):
    folder = checkout({"a.txt": "a\n"})
    sh(folder, f"{BEGIN}; {COMMIT} First; git branch next")
    opened = project(folder)
    output_of(opened, "echo c > c.txt; git add c.txt")
    sh(folder, f"echo b > b.txt; {COMMIT} Second")
    sync(opened.workspace)
    assert (
        output_of(opened, "git status -sb; git branch --format='%(refname:short)'") == "## main\nA  c.txt\nmain\nnext\n"
    )
    sh(folder, f"git branch -qD next; git checkout -qb next/one; echo d > d.txt; {COMMIT} Third")
    sync(opened.workspace, switch=True)
    assert (
        output_of(opened, "git status -s; git log --format=%s -1 HEAD; git log --format=%s -1 next")
        == "A  c.txt\nThird\nFirst\n"
    )


@pytest.mark.parametrize("clone", ["", "--depth=1", "--filter=blob:none", "--shared"])
def test_files_that_the_sibling_lacks_are_not_deleted(project, tmp_path, clone):
    files = {
        "in/a.txt": "a\n",
        "out/b.txt": "b\n",
        "private.txt": "p\n",
        "gone.txt": "",
        ".pandoignore": "private.txt\n",
    }
    origin = write_files(tmp_path / "origin", files)
    sh(
        origin,
        f"{BEGIN}; git config uploadpack.allowFilter true; {COMMIT} First; git commit -q --allow-empty -m Second",
    )
    address = origin if clone == "--shared" else origin.as_uri()
    sh(
        tmp_path,
        f"git clone -q --sparse {clone} {address} shop; cd shop; {BEGIN}; git sparse-checkout set in; rm gone.txt",
    )
    opened = project(tmp_path / "shop")
    stash = "echo b > in/a.txt; git stash -q; ls; git gc -q; git stash pop -q; git checkout -q in"
    assert output_of(opened, f"set -e; {stash}; git status -s") == "gone.txt\nin\n D gone.txt\n"
    sh(opened.checkout, "git sparse-checkout add out")
    sync(opened.workspace)
    assert (
        output_of(opened, "echo c > out/b.txt; git status -s; git diff | grep ^-b") == " D gone.txt\n M out/b.txt\n-b\n"
    )


@pytest.mark.parametrize("part", ["", "apps/web"])
def test_filters_and_line_ends_count_without_the_checkouts_commands(project, tmp_path, monkeypatch, part):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "personal"))
    repository, big = tmp_path / "repository", "large\n" * 30_000
    rules = f"*.bin filter=store -text\n{part}/docs/*.txt filter=store\n"
    write_files(repository, {".gitattributes": rules, ".gitignore": f"{part}/*.log\n"})
    folder = write_files(repository / part, {"a.bin": big, "docs/b.txt": "b\r\n", "c.md": "c\r\n", "d.bin": "d"})
    clean = "KEY=decoy-key; id=$(git hash-object -w --stdin); echo pointer $id"
    settings = f"git config filter.store.clean '{clean}'; git config --global core.autocrlf true"
    sh(
        repository,
        f"{BEGIN}; {settings}; git config remote.origin.url https://decoy-key@example.invalid; {COMMIT} First",
    )
    (folder / "d.bin").write_text("changed")
    opened = project(folder)
    assert output_of(opened, "touch x.log; git status -s; grep -rl decoy-key .git .pando/; :") == " M d.bin\n"
    assert output_of(opened, "echo x | tee a.bin > docs/b.txt; git status -s") == " M a.bin\n M d.bin\n M docs/b.txt\n"
    assert output_of(opened, "git checkout -q a.bin docs; git status -s") == " M d.bin\n"
    assert [(sibling_of(opened) / name).read_bytes() for name in ("a.bin", "docs/b.txt")] == [big.encode(), b"b\r\n"]


@pytest.mark.parametrize("rules", ["", "!*-pando*\n"])
def test_the_folders_of_a_project_in_a_repository_are_never_staged(project, tmp_path, rules):
    repository = write_files(tmp_path / "repository", {"apps/[web] */a.txt": "a\n", ".gitignore": rules})
    sh(repository, f"{BEGIN}; {COMMIT} First; printf '*.own' > .git/info/exclude; touch x.own")
    main = project(repository / "apps/[web] *").workspace
    folders = [folder_of(fork) for fork in (main, main.new_fork("ash", 1))]
    assert [folder.parent == repository / "apps" for folder in folders] == [not rules, not rules]
    write_files(repository, {"apps/[web] *-pando-notes/mine.txt": ""})
    assert sh(repository, "git add -A; git status -z") == "A  apps/[web] *-pando-notes/mine.txt\0"


@pytest.mark.parametrize("crashes", [False, True])
def test_a_dropped_forks_git_work_and_ignored_files_are_kept_and_come_back(project, checkout, monkeypatch, crashes):
    ignored = {".gitignore": "node_modules\ndist\n*.db\n", "node_modules/a/index.js": "", "dist/a.js": "built"}
    folder = checkout({"src/a.txt": "a\n", "package.json": "{}", **ignored})
    sh(folder, f"{BEGIN}; {COMMIT} First")
    opened = project(folder)
    for name in ("ash", "idle"):
        opened.ok("fork", action="new", name=name, by=None)
    ash, idle = (folder_of(opened.workspace.on_fork(name)) for name in ("ash", "idle"))
    sh(idle, "git status; echo draft > b.txt; mkdir __pycache__; touch __pycache__/a.pyc")
    assert "kept" not in opened.ok("fork", action="drop", name="idle", by=None)
    sh(ash, "echo stashed > src/a.txt; git stash -q; git checkout -qb topic; git commit -q --allow-empty -m Topic")
    sh(ash, "echo rows > src/own.db; echo KEY=decoy > .env")

    kept = opened.workspace.locations.folder / "dropped/ash@1"
    if crashes:
        with monkeypatch.context() as patch:
            patch.setattr(drop_fork, "remove_fork_folder", lambda *_: None)
            opened.ok("fork", action="drop", name="ash", by=None)
        opened.reopen()
        drop_fork.remove_leftovers(opened.workspace)
    else:
        assert opened.ok("fork", action="drop", name="ash", by=None)["kept"] == str(kept)
    work = "git show stash:src/a.txt; git log -1 --format=%s topic; cat src/own.db .env"
    assert not ash.exists() and sorted(tree_of(kept)) == [".env", "src", "src/own.db"]
    assert sh(kept, work).split() == ["stashed", "Topic", "rows", "KEY=decoy"]

    opened.ok("fork", action="new", name="ash", by=None)
    assert sh(folder_of(opened.workspace.on_fork("ash")), "git stash list") == ""
    opened.ok("fork", action="drop", name="ash", by=None)
    opened.ok("fork", action="new", name="ash", snapshotId="1", by=None)
    shown = sh(folder_of(opened.workspace.on_fork("ash")), f"{work}; cat src/a.txt; ls node_modules; git status -s")
    assert shown.split() == ["stashed", "Topic", "rows", "KEY=decoy", "a", "a", "??", ".env"] and not kept.exists()


def test_a_dropped_forks_patches_of_packages_are_kept(project):
    library, patched = ".venv/lib/python3.11/site-packages", {}
    installed = {".venv/pyvenv.cfg": "", "node_modules/.package-lock.json": "", f"{library}/a.pth": ""}
    for path in ("node_modules/a/index.js", f"{library}/a/__init__.py"):
        installed |= {path: "", f"{path}.txt": ""}
        patched[path] = "patched"
    opened = project({".gitignore": "node_modules\n.venv\n", "package.json": "{}", **installed})
    opened.ok("fork", action="new", name="ash", by=None)
    write_files(folder_of(opened.workspace.on_fork("ash")), patched | {"node_modules/.package-lock.json": "{}"})

    kept = opened.ok("fork", action="drop", name="ash", by=None)["kept"]
    found = sh(kept, "cd patched.pando-rescued-*; find . -type f -exec grep -Hc patched {} +")
    assert sorted(found.split()) == sorted(f"./{path}:1" for path in patched)


def test_a_filtered_file_is_clean_in_every_fork_after_a_pull_and_an_approval(project, checkout):
    folder = checkout({".gitattributes": "*.bin filter=store -text\n", "a.bin": "one", "b.bin": "two"})
    store = "git config filter.store.clean 'echo pointer $(git hash-object -w --stdin)'"
    sh(folder, f"{BEGIN}; {store}; git config filter.store.required true; git config filter.store.smudge cat")
    sh(folder, f"{COMMIT} First")
    opened = project(folder)
    forks = [opened.workspace, opened.workspace.new_fork("ash", 1)]

    def statuses():
        return [sh(folder_of(fork), "touch *.bin; git status -s") for fork in forks]

    assert statuses() == ["", ""]
    sh(folder, f"echo pulled > a.bin; echo new > c.bin; {COMMIT} Second")
    sync(opened.workspace)
    assert statuses() == ["", ""]
    output_of(opened, "echo edited > b.bin")
    assert statuses() == [" M b.bin\n", ""]
    opened.ok("review-approve", reviewId=opened.ok("change", action="commit", message="Edit")["reviewId"], by=None)
    assert statuses() == [sh(folder, "git status -s")] * 2 == [" M b.bin\n"] * 2
    sh(folder, f"{COMMIT} Third")
    sync(opened.workspace)
    assert statuses() == ["", ""]
