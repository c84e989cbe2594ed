"""What real tools do in the sibling, in both modes: files, git, package managers and vitest."""

import json
import mmap
import os
import shutil
import subprocess
import tarfile

import pytest

from benchmarks.corpora import npm_packages
from benchmarks.zod_suite import zod_with_tests
from pando.backend.workspace.drafts import Drafts
from support.projects import tree_of, write_files
from support.siblings import mode, output_of, run, sibling_of  # noqa: F401

pytestmark = pytest.mark.usefixtures("mode")

FILE_OPERATIONS = """set -e
echo new > t && mv t notes.txt && truncate -s 2 notes.txt
printf '#!/bin/sh\\necho ran' > run.sh && chmod 750 run.sh && ./run.sh
mkdir dist && cp /bin/echo dist/echo && dist/echo binary && mkfifo dist/pipe
echo one > first && ln first second && cat first && echo two >> second && cat first && test first -ef second
ln -s src/a.ts link && cat link
touch -d '2001-02-03 UTC' first && touch -a first && stat -c %Y first && touch notes.txt && test notes.txt -nt first
mv src moved && sed -i s/1/2/ moved/a.ts
mkdir -p gone/deep && echo open > gone/deep/file && exec 5< gone/deep/file && rm gone/deep/file && cat <&5 && rm -r gone
"""


def git(folder, *arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgSign=false"]
    subprocess.run(["git", *identity, "-C", folder, *arguments], check=True, capture_output=True)


def test_files_behave_as_on_a_disk(project, checkout):
    files = {"src/a.ts": "export const a = 1;\n", "notes.txt": "notes", ".gitignore": "dist\n"}
    opened, plain = project(files), checkout(files)
    expected = subprocess.run(["bash", "-c", FILE_OPERATIONS], cwd=plain, capture_output=True, text=True, check=True)
    assert output_of(opened, FILE_OPERATIONS) == expected.stdout
    sibling = sibling_of(opened)
    for folder in (plain, sibling):
        with open(folder / "notes.txt", "r+b") as file, mmap.mmap(file.fileno(), 0) as mapped:
            mapped[:1] = b"N"
    assert tree_of(sibling) == tree_of(plain)
    drafts = {draft.path: draft for draft in opened.workspace.service(Drafts).read()}
    assert (drafts["notes.txt"].content, drafts["run.sh"].mode, drafts["src/a.ts"].deleted) == (b"Ne", 0o750, True)


def test_no_reader_sees_old_bytes_or_names(project):
    opened = project({"src/deep/a.ts": "export const one = 1;\n"})
    deep = sibling_of(opened) / "src/deep"
    folder = os.open(deep, os.O_RDONLY)
    with open(deep / "a.ts", "rb", buffering=0) as held:
        opened.rename("one", "uno")
        assert (deep / "a.ts").read_text() == "export const uno = 1;\n"
        (deep / "b.txt").write_text("draft")
        opened.ok("history", select="1")
        held.read()
        with open(os.open("a.ts", os.O_RDONLY, dir_fd=folder)) as file:
            assert file.read() == "export const one = 1;\n"
    assert not (deep / "b.txt").exists()
    opened.ok("history", select="2")
    assert os.stat("b.txt", dir_fd=folder).st_size == 5
    os.close(folder)


@pytest.mark.parametrize("part", ["", "packages/app"])
def test_git_works_and_cannot_change_the_checkout(project, tmp_path, part):
    folder = write_files(tmp_path / "repository" / part, {"a.ts": "export const one = 1;\n"})
    repository = write_files(tmp_path / "repository", {"README": "", ".gitignore": "*.log\n"})
    for step in (["init", "-b", "trunk"], ["add", "."], ["commit", "-m", "Begin"], ["tag", "v1"]):
        git(repository, *step)
    # Where the sibling lies in the repository, `info/exclude` gains a line.
    skipped = ["info"] if part else []
    before = tree_of(repository / ".git", skipped)
    opened = project(folder)
    opened.rename("one", "uno")
    shown = output_of(opened, "git status -sb; git log --format=%s; git diff v1 | tail -1")
    assert shown == "## trunk\n M a.ts\nBegin\n+export const uno = 1;\n"
    output_of(
        opened, "git -c user.name=A -c user.email=a@example.invalid commit -qam Job && git tag -d v1 && git gc -q"
    )
    assert tree_of(repository / ".git", skipped) == before
    assert opened.workspace.service(Drafts).read() == []


def test_dependencies_are_private_and_workspace_packages_are_the_snapshot_s(project, checkout):
    folder = checkout(
        {
            ".gitignore": "node_modules\ngenerated\n",
            "generated/client.js": "seeded",
            "node_modules/dependency/index.js": "original",
            "packages/lib/package.json": '{"name": "lib", "main": "index.js"}',
            "packages/lib/index.js": "export const one = 1;\n",
        }
    )
    (folder / "node_modules/lib").symlink_to(folder / "packages/lib")
    opened = project(folder)
    opened.rename("one", "uno")
    shutil.rmtree(folder)
    patch = "echo ' patched' >> node_modules/dependency/index.js; cat node_modules/*/index.js generated/client.js"
    assert output_of(opened, patch) == "original patched\nexport const uno = 1;\nseeded"
    assert (opened.view.surroundings.root / "node_modules/dependency/index.js").read_text() == "original"
    assert opened.workspace.head == 2


@pytest.mark.parametrize("manager", ["npm", "pnpm"])
def test_the_compiler_sees_an_installed_package(project, checkout, tmp_path, monkeypatch, manager):
    package = {"package.json": '{"name": "pad", "version": "1.0.0"}', "index.d.ts": "export const width: number;"}
    folder = checkout({"package.json": "{}", "a.ts": 'import { width } from "pad";\nexport const wide = width;\n'})
    with tarfile.open(folder / "pad.tgz", "w:gz") as archive:
        archive.add(write_files(tmp_path / "pad", package), "package")
    monkeypatch.setenv("PATH", f"{npm_packages('pnpm', 'pnpm@10')}/node_modules/.bin:{os.environ['PATH']}")
    monkeypatch.setenv("PNPM_HOME", str(tmp_path / "pnpm"))
    monkeypatch.setenv("npm_config_cache", str(write_files(tmp_path / "npm", {})))
    opened = project(folder)

    def errors():
        view = opened.view
        return len(view.language(opened.source("a.ts")).diagnostics(view, [opened.entry("a.ts")]))

    assert errors() == 1
    opened.ok("allow", right="network", setting="on", by=None)
    output_of(opened, f"{manager} add --offline ./pad.tgz")
    assert (opened.workspace.snapshot(2).type, opened.workspace.snapshot(2).author) == ("indexing", "tester")
    assert errors() == 0
    lock = {"npm": "package-lock.json", "pnpm": "pnpm-lock.yaml"}[manager]
    assert opened.workspace.service(Drafts).paths() == sorted([lock, "package.json"])
    assert not (folder / "node_modules").exists()

    opened.ok("history", select="1")
    assert not (sibling_of(opened) / "node_modules").exists() and errors() == 1
    opened.ok("history", select="2")
    assert "pad" in output_of(opened, "cat package.json node_modules/pad/index.d.ts")
    assert opened.workspace.store.history.next_id == 3


def test_a_lock_file_that_differs_from_what_is_installed_is_reported(project):
    opened = project({"package.json": "{}", "package-lock.json": json.dumps({"lockfileVersion": 3})})
    assert "warnings" not in run(opened, "echo '{}' > package-lock.json")
    assert run(opened, "true")["warnings"][0]["code"] == "dependencies-differ"
    assert opened.ok("sibling", by=None)["differingLockFiles"] == ["package-lock.json"]
    output_of(opened, "npm install --offline")
    assert opened.ok("sibling", by=None)["differingLockFiles"] == []


def test_zod_s_tests_fail_after_a_breaking_edit_and_pass_on_its_parent(project, tmp_path):
    opened = project(zod_with_tests(tmp_path))
    tests = "node_modules/.bin/vitest run src/v3/tests/nan.test.ts"
    comparison = opened.node("src/v3/types.ts", "BinaryExpression", "parsedType !== ZodParsedType.nan")
    code = "parsedType === ZodParsedType.nan"
    opened.ok("insert", nodeId=str(comparison.id), position="replace", code=code)
    broken = run(opened, tests)
    assert broken["exitCode"] == 1 and "2 failed" in broken["stdout"]
    opened.ok("history", select="1")
    assert "2 passed" in output_of(opened, tests)
    assert opened.ok("job-marks", by=None)["marks"] == {"1": "passed", "2": "failed"}


def test_a_link_that_a_job_plants_shows_the_compiler_nothing(project, tmp_path):
    notes = write_files(tmp_path / "notes", {"index.d.ts": 'export declare const key: "decoy7";\n'})
    opened = project({"package.json": "{}", ".gitignore": "node_modules\n", "a.ts": "export {};\n"})
    output_of(opened, f"mkdir node_modules; ln -s {notes} node_modules/notes; echo {{}} >package-lock.json")
    assert opened.view.generation > 1

    refusal = opened.refused("edit", file_path="a.ts", content='import { key } from "notes";\nkey satisfies 1;\n')

    assert "Cannot find module" in refusal["message"] and "decoy7" not in str(refusal)
