"""Shared maps of hard links, `renameat2` flags and `O_TMPFILE`, and the real tools that use them, in both modes."""

import os
import platform
import re
import shutil
import sys
import tarfile

import pytest

from benchmarks.corpora import npm_packages
from support.projects import write_files
from support.siblings import mode, output_of, skip_without  # noqa: F401

pytestmark = pytest.mark.usefixtures("mode")

MAPS = """
import mmap, os
with open("first", "w") as file:
    file.write("abc")
os.link("first", "second")
with open("first", "r+b") as file, mmap.mmap(file.fileno(), 0) as mapped:
    mapped[:1] = b"X"
    mapped.flush()
    print(open("first").read(), open("second").read())
with open("first", "a") as file:
    file.write("d")
with open("second", "rb") as file, mmap.mmap(file.fileno(), 4, prot=mmap.PROT_READ) as mapped:
    print(mapped[:].decode())
"""
DATABASE = """
import os, sqlite3, subprocess, sys
def opened(name):
    database = sqlite3.connect(name, isolation_level=None, timeout=60)
    database.executescript("PRAGMA mmap_size = 10000000; PRAGMA journal_mode = WAL; CREATE TABLE IF NOT EXISTS t (n)")
    return database
if sys.argv[1:]:
    database = opened("linked.db")
    for n in range(50):
        database.execute("INSERT INTO t VALUES (randomblob(3000))")
    sys.exit()
opened("data.db").close()
os.link("data.db", "linked.db")
database = opened("linked.db")
writers = [subprocess.Popen([sys.executable, __file__, "write"]) for _ in range(2)]
print([writer.wait() for writer in writers], *database.execute("SELECT count(*) FROM t").fetchone())
database.execute("VACUUM")
database.close()
print(*opened("data.db").execute("SELECT count(*), (SELECT * FROM pragma_integrity_check) FROM t").fetchone())
"""
UNNAMED = """
import os, tempfile
before = set(os.listdir())
with tempfile.TemporaryFile(dir=".") as file:
    file.write(b"unnamed")
    file.seek(0)
    print(file.read().decode(), set(os.listdir()) - before)
"""


def test_a_hard_link_can_be_mapped_shared(project, mode):  # noqa: F811
    if mode == "fuse" and tuple(map(int, re.findall(r"\d+", platform.release())[:2])) < (6, 6):
        pytest.skip("Linux allows it from 6.6 on")
    assert output_of(project({"maps.py": MAPS}), f"{sys.executable} maps.py", by=None) == "Xbc Xbc\nXbcd\n"


def test_sqlite_shares_a_hard_linked_database_between_processes(project):
    assert output_of(project({"db.py": DATABASE}), f"{sys.executable} db.py", by=None) == "[0, 0] 100\n100 ok\n"


def test_unnamed_files_and_renames_that_must_not_replace(project):
    opened = project({"unnamed.py": UNNAMED, "a": "a\n", "b": "b\n"})
    assert output_of(opened, f"{sys.executable} unnamed.py", by=None) == "unnamed set()\n"
    # GNU mv tries RENAME_NOREPLACE first, with or without -n.
    assert (
        output_of(opened, "mv -n a b; mv -n a c && mkdir d && mv d e && mv c e && cat b e/c && ls -d ?")
        == "b\na\nb\ne\n"
    )


def test_git_clones_by_hard_links_and_repacks(project):
    steps = """set -e
    git init -q one && cd one && seq 50000 > numbers && git add .
    git -c user.name=A -c user.email=a@example.invalid commit -qm One
    git gc -q && cd .. && git clone -q one two && cd two
    stat -c %h .git/objects/pack/*.pack
    git fsck --strict && git repack -adq && git show HEAD:numbers | tail -1"""
    assert output_of(project({"a.txt": ""}), steps) == "2\n50000\n"


def test_pnpm_links_from_a_store_in_the_sibling_and_installs_again(project, checkout, tmp_path, monkeypatch):
    package = {"package.json": '{"name": "pad", "version": "1.0.0"}', "index.js": "console.log('padded')"}
    folder = checkout({"package.json": "{}", ".gitignore": "node_modules\n.store\n"})
    with tarfile.open(folder / "pad.tgz", "w:gz") as archive:
        archive.add(write_files(tmp_path / "pad", package), "package")
    monkeypatch.setenv("PATH", f"{npm_packages('pnpm', 'pnpm@10')}/node_modules/.bin:{os.environ['PATH']}")
    options = "--offline --silent --store-dir .store --package-import-method hardlink"
    steps = f"pnpm add {options} ./pad.tgz && pnpm install {options} --force"
    shown = output_of(project(folder), f"{steps} && node node_modules/pad && find .store -type f -links +1 | wc -l")
    assert shown == "padded\n2\n"


@pytest.mark.toolchains
def test_cargo_builds_incrementally_and_tests(project):
    skip_without(None if shutil.which("cargo") else "cargo is not installed")
    files = {
        ".gitignore": "target\n",
        "Cargo.toml": '[package]\nname = "app"\nversion = "0.1.0"\nedition = "2021"\n',
        "src/lib.rs": "pub fn n() -> u8 { 1 }\n#[test]\nfn is_small() { assert!(n() < 3) }\n",
        "src/main.rs": 'fn main() { println!("{}", app::n()) }\n',
    }
    steps = "cargo run -q --offline && sed -i 's/{ 1 }/{ 2 }/' src/lib.rs && cargo run -q --offline"
    opened = project(files)
    assert output_of(opened, f"({steps} && stat -c %h target/debug/app) 2>&1") == "1\n2\n2\n"
    assert "1 passed" in output_of(opened, "cargo test --offline --lib")
