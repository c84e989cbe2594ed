"""view, grep and the response cache."""

import functools
import os
import random
import re
import shutil
import subprocess

import pytest

from benchmarks.corpora import corpus
from pando.backend.context.grep.candidates import Candidates
from pando.backend.context.grep.patterns import compiled
from pando.backend.sibling.service import Sibling
from support.guide_project import FILES
from support.processes import eventually
from support.projects import write_files
from support.siblings import sibling_of

LONG = "".join(f"line {number}\n" for number in range(1, 1001))


@pytest.fixture
def project(project):
    return functools.partial(project, in_session=True)


def grep(opened, pattern, **fields):
    return opened.ok("grep", pattern=pattern, **fields)["text"].split("\n")


def test_view_lists_a_folder_as_deep_as_stays_short(project):
    many = {f"src/pages/{number:03}.md": "" for number in range(250)}
    opened = project({"a.md": "", "src/b.md": "", "src/lib/deep/c.md": "", "tsconfig.json": None} | many)
    write_files(sibling_of(opened), {"src/draft.md": ""})
    inside = ["b.md", "draft.md", "lib/deep/c.md", "pages/ (250 files)"]
    assert opened.ok("view", file_path="src/")["text"].split("\n") == inside
    assert opened.ok("view", file_path=".")["text"].split("\n") == ["a.md", *(f"src/{path}" for path in inside)]
    page = opened.ok("view", file_path="src/pages", offset=10, limit=2)["text"]
    assert page == "010.md\n011.md\n\n(238 more lines. Continue with offset 12.)"


def test_view_numbers_pages_and_stays_inside(checkout, project, tmp_path):
    files = {"a.txt": LONG, "dos.txt": b"\xef\xbb\xbfone\r\ntwo", "wide.txt": "é\n".encode("utf-16"), "x.bin": b"a\0"}
    folder = checkout(files | {"empty": "", "long.txt": "x" * 2005})
    (tmp_path / "outside.txt").write_text("private")
    (folder / "out").symlink_to(tmp_path / "outside.txt")
    (folder / "in").symlink_to("dos.txt")
    opened = project(folder)

    page = opened.ok("view", file_path="a.txt", offset=9, limit=2)
    assert page["text"] == "    10|line 10\n    11|line 11\n\n(989 more lines. Continue with offset 11.)"
    assert (page["documentId"], page["snapshotId"]) == (str(opened.entry("a.txt").document_id), "1")
    for path in ("dos.txt", "in", str(folder / "dos.txt")):
        assert opened.ok("view", file_path=path)["text"] == "     1|one\n     2|two"
    assert [opened.ok("view", file_path=path)["text"] for path in ("wide.txt", "empty")] == ["     1|é", ""]
    assert opened.ok("view", file_path="long.txt")["text"].endswith("x… (5 more characters)")
    for path in ("out", "../outside.txt", str(tmp_path / "outside.txt"), ".."):
        assert opened.refused("view", file_path=path)["code"] == "invalid-request"
    assert opened.refused("view", file_path="x.bin")["code"] == "invalid-encoding"
    assert opened.refused("view", file_path="gone")["code"] == "not-found"
    assert "1000 lines" in opened.refused("view", file_path="a.txt", offset=1000)["message"]


def test_a_hit_names_its_declaration_and_leads_to_an_edit(project):
    opened = project(FILES | {"dos.ts": "\ufeffconst a = 1;\r\nclass C {\r\n  m() { return 'é marker'; }\r\n}\r\n"})

    def home(pattern):
        return re.search(r"\[node (\d+) (.*)\]$", grep(opened, pattern)[0]).groups()

    function = opened.node("src/user.ts", "FunctionDeclaration")
    assert home("users.find") == (str(function.id), "getUser")
    assert [home(each)[1] for each in ("marker", "const a", "No longer", "^import")] == [
        *("C.m", "a", "legacyLookup", "ImportDeclaration")
    ]
    assert opened.ok("read-node", nodeIds=[home("marker")[0]])["nodes"][0]["code"].startswith("m()")
    assert grep(opened, "Friday") == ["notes.txt:1:Ship on Friday."]


def test_order_filters_context_and_paging(checkout, project):
    folder = checkout({"old.md": "hit\n", "d/new.rb": "a\nhit\nhit\nb\nc\nd\nhit (x\n", "mid.kt": "hit", "b": b"hit\0"})
    for age, path in enumerate(["d/new.rb", "mid.kt", "old.md"]):
        os.utime(folder / path, (10**9 - age, 10**9 - age))
    opened = project(folder)

    assert grep(opened, "hit", output_mode="count") == ["d/new.rb:3", "mid.kt:1", "old.md:1"]
    assert grep(opened, "hit", type="kotlin") == grep(opened, "hit", include="*.{kt,rs}") == ["mid.kt:1:hit"]
    assert grep(opened, "hit", include="!*.rb", output_mode="files_with_matches") == ["mid.kt", "old.md"]
    assert [row.removeprefix("d/new.rb") for row in grep(opened, "hit", path="d", before=1, after=1)] == [
        *("-1-a", ":2:hit", ":3:hit", "-4-b", "--", "-6-d", ":7:hit (x")
    ]
    assert grep(opened, "hit", offset=2, head_limit=2) == [
        *("d/new.rb:7:hit (x", "mid.kt:1:hit", "", "(More remain. Continue with offset 4.)")
    ]
    assert grep(opened, "hit", offset=4) == ["old.md:1:hit"]
    assert grep(opened, r"b\nc", multiline=True) == ["d/new.rb:4:b", "d/new.rb:5:c"]
    assert grep(opened, r"b\sc") == ["No matches."]
    assert grep(opened, "(x", literal_text=True) == ["d/new.rb:7:hit (x"]
    assert grep(opened, "hit", include="[m[]id.k[!]x]") == ["mid.kt:1:hit"]
    for include in ("*.{kt,rs", "[m.kt", "![a/b]"):
        assert "never closed" in opened.refused("grep", {"pattern": "hit", "include": include})["message"]
    for fields in ({"pattern": "(x"}, {"pattern": r"b\nc"}, {"type": "cobol"}, {"output_mode": "count", "after": 1}):
        assert opened.refused("grep", {"pattern": "hit"} | fields)["code"] == "invalid-request"


def test_drafts_are_read_and_ignore_rules_stack(checkout, project, pando_home):
    (pando_home / "config.toml").write_text('[sibling]\nmode = "folder"\n')
    folder = checkout({"a.txt": "hit\n", "b.txt": "hit\n", "d/e/x.gen": "hit\n", "d/e/keep.gen": "hit\n", "v/y": "hit"})
    opened = project(folder)
    opened.workspace.service(Sibling).in_step()
    sibling = folder.with_name(f"{folder.name}-pando")
    (sibling / "b.txt").unlink()
    for path, text in {
        ".gitignore": "*.gen",
        "d/.gitignore": "!keep.gen",
        ".pandoignore": "v/",
        "a.txt": "hit 2",
    }.items():
        (sibling / path).write_text(text)

    assert grep(opened, "hit") == ["a.txt:1:hit 2  [draft]", "d/e/keep.gen:1:hit"]
    assert grep(opened, "hit", path="d/e") == ["d/e/keep.gen:1:hit"]
    assert grep(opened, "hit", path="v") == ["v/y:1:hit"]
    assert opened.ok("view", file_path="a.txt") == {"text": "     1|hit 2", "path": "a.txt", "draft": True}
    assert opened.refused("view", file_path="b.txt")["code"] == "not-found"


def test_a_pattern_that_would_backtrack_for_ever_ends(project):
    opened = project({"a.txt": "a" * 5000 + "!"})
    assert grep(opened, "^(a+)+$") == ["No matches."]
    assert opened.refused("grep", pattern=".{1000}" * 9)["code"] == "limit-exceeded"


@pytest.mark.skipif(not shutil.which("rg"), reason="needs ripgrep")
def test_the_matches_are_ripgreps_beyond_ascii(project):
    lines = [
        "café",
        "caf",
        "cafés x",
        "un café.",
        "ÉCOLE",
        "décaf",
        "٣٤",
        "a\u00a0b",
        "名前 = 1",
        "→",
        "(caf)",
        "e\u0301",
        "Donaudampfschifffahrtskapitänsmütze",
        "Donaudampfschiff→fahrtsgesellschaft",
    ]
    opened = project({"tsconfig.json": None, "a.tsx.txt": "\n".join(lines)})
    patterns = r"\bcaf\b \bcafé\b (?i)\bécole\b ^\w+$ ^\W ^\d+$ a\sb ^\S+$ ^[\w.]+$ \b(caf|名前)\b caf\u00e9 \bx|caf\b"
    for pattern in [*patterns.split(), r"\b\w\w\b", r"\\w", r"\w{200}", r"^\w{32,}$", r"\w{16}\W\w{16}"]:
        command = ["rg", "--no-config", "-n", "-e", pattern, "a.tsx.txt"]
        theirs = subprocess.run(command, cwd=opened.checkout, capture_output=True, text=True).stdout
        ours = "\n".join(grep(opened, pattern, include="", type=""))
        assert re.findall(r"txt:(\d+):", ours) == re.findall(r"(?m)^(\d+):", theirs), pattern
    assert grep(opened, "caf", type="tsx") == ["No matches."]


def test_the_index_never_rules_out_a_match():
    chance, checked = random.Random(8), 0
    pieces = [*"ab" * 6, "abb", "bab", *"?*+|.", "{0,2}", "(a|b)", "[ab]", "[]a]", r"\.", r"\w", "(?i)", r"\x61"]
    for _ in range(1500):
        source = "".join(chance.choices(pieces, k=6))
        try:
            pattern = compiled(source)
        except Exception:
            continue
        for text in ("".join(chance.choices("aab.b", k=9)) for _ in range(20 if pattern.index_query else 0)):
            if any(pattern.hits(text.encode())):
                checked += 1
                assert any(term.strip('"') in text for term in pattern.index_query.split(" OR ")), (source, text)
    assert checked > 300


@pytest.mark.skipif(not shutil.which("rg"), reason="needs ripgrep")
@pytest.mark.sweep
def test_the_matches_are_ripgreps_on_effect(project, tmp_path):
    # As text, so that nothing is parsed.
    for path in (corpus("effect") / "src").rglob("*.ts"):
        name = str(path.relative_to(corpus("effect"))).replace("/", "_")
        (tmp_path / "effect").mkdir(exist_ok=True)
        shutil.copy(path, tmp_path / "effect" / f"{name}.txt")
    opened, chance = project(tmp_path / "effect"), random.Random(8)
    words = sorted(set(re.findall(r"\b[a-z]+[A-Z][a-z]+\b", opened.text("src_Stream.ts.txt"))))
    forms = ["{}", r"\b{}\(", "(?i){}", "{}|{}", r"^export const {}\b", r"{}s?\W+[A-Z]", r"\.({}|{})\(.*\)$"]
    cases = [(form.format(*chance.sample(words, 2)), False) for form in forms * 3]
    cases += [("[^\\x00-\\x7f]", False), (r"\d{7,}", False), (r"switch \(\w+\) \{\n +case", True)]
    grep(opened, "index")
    candidates, entries = opened.workspace.service(Candidates), list(opened.view.manifest)
    eventually(lambda: len(candidates.narrowed(opened.view, entries, '"zipLatestAll"')) < 20)

    total = 0
    for pattern, multiline in cases:
        command = ["rg", "--no-config", "-n", *["-U"] * multiline, "-e", pattern, "."]
        theirs = subprocess.run(command, cwd=opened.checkout, capture_output=True, text=True).stdout
        ours = opened.ok("grep", pattern=pattern, multiline=multiline, head_limit=10_000, by=None)["text"]
        places = [sorted(re.findall(r"^(?:\./)?(\S+?:\d+):", text, re.MULTILINE)) for text in (ours, theirs)]
        assert places[0] == places[1], pattern
        total += len(places[0])
    assert total > 500


def test_long_replies_are_cached_paged_and_evicted(project, pando_home):
    opened = project({"a.txt": LONG, "wide.txt": ("é" * 1900 + "\n") * 6})
    summary = opened.ok("view", file_path="a.txt", limit=301)
    assert "text" not in summary and summary["path"] == "a.txt" and summary["totalLines"] == 303
    assert summary["preview"].startswith("     1|line 1\n")
    assert "text" in opened.ok("view", file_path="a.txt", limit=298)
    assert "text" in opened.ok("view", file_path="a.txt", limit=1000, by=None)
    assert LONG in opened.ok("read-entry", documentId=str(opened.entry("a.txt").document_id))["text"]

    def read(**fields):
        return opened.ok("cache_read", cache_id=summary["cache_id"], **fields)["text"].split("\n")

    assert read(offset=299, limit=1) == ["   300|line 300", "", "(3 more lines. Continue with offset 300.)"]
    assert [row[:6].strip() for row in read(pattern="^line (10|20)$", context_lines=1, limit=5)] == [
        *("9", "10", "11", "--", "19", "20", "", "(More")
    ]
    assert opened.refused("cache_read", cache_id=summary["cache_id"], by="other")["code"] == "not-found"

    (pando_home / "config.toml").write_text("[cache]\ncapacity_bytes = 30000\nmax_bytes = 1000\n")
    wide = opened.ok("view", file_path="wide.txt")
    assert len(wide["preview"].encode()) <= 1000 < wide["totalBytes"]
    read()
    opened.ok("view", file_path="a.txt", limit=400)
    assert opened.refused("cache_read", cache_id=wide["cache_id"])["code"] == "evicted"
    assert read(limit=1)[0].endswith("line 1")
