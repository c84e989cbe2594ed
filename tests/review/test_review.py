"""Reviews as the person reads and decides them."""

import pytest

from pando.backend.model.replies.events import ReviewChanged
from pando.backend.workspace.drafts import Draft
from support.guide_project import FILES
from support.projects import tree_of
from support.reviews import LINES, commit, edit, person, refusal, status
from support.siblings import output_of


def test_a_review_is_summarised_by_meaning_and_approved_exactly(project):
    opened, events = project(FILES), []
    opened.workspace.events.subscribe(lambda event: isinstance(event, ReviewChanged) and events.append(event.what))
    before = tree_of(opened.checkout)
    opened.rename("getUser", "fetchProfile")
    user = opened.text("src/user.ts").replace("greeting: string)", "greeting: string, loud?: boolean)")
    edit(
        opened, {"src/user.ts": user[: user.index("\n/** No")], "src/format.ts": 'export const SEPARATOR =\n  ", ";\n'}
    )
    review = commit(opened, "Rename it\n\nAnd more.")
    assert tree_of(opened.checkout) == before

    shown = person(opened, "show", review)
    assert [(each["text"], each["mechanical"]) for each in shown["summary"]] == [
        ("added a parameter to greet: loud", False),
        ("removed function legacyLookup", False),
        ("changed greet in src/user.ts", False),
        ("renamed getUser → fetchProfile, 2 references", True),
        ("changed only the layout in parts of 1 file", True),
    ]
    assert [(each["path"], each["mechanical"]) for each in shown["files"]] == [
        ("src/format.ts", True),
        ("src/main.ts", True),
        ("src/user.ts", False),
    ]
    assert (shown["title"], shown["build"]["status"], shown["warning"]) == ("Rename it", "passed", None)
    (hunk,) = person(opened, "file", review, fileId="2")["hunks"]
    assert (hunk["hunkId"], hunk["mechanical"]) == ("2.1", "rename")
    assert [(row["mark"], row["oldLine"], row["newLine"]) for row in hunk["rows"][:3]] == [
        ("-", 1, None),
        ("+", None, 1),
        (" ", 2, 2),
    ]

    wanted, symbol = {path: opened.text(path) for path in status(opened)}, opened.symbol_id("fetchProfile")
    edit(opened, {"notes.txt": "Later work.\n"})
    person(opened, "approve", review)
    after = tree_of(opened.checkout)
    assert {path: after[path][2].decode() for path in after if after[path] != before.get(path)} == wanted
    assert status(opened) == {"notes.txt": "modified"} and opened.symbol_id("fetchProfile") == symbol
    assert refusal(opened, review)["code"] == "review-closed"
    assert [what for what in events if what != "checked"] == ["staged", "decided"]


@pytest.mark.parametrize(
    ("old", "new", "verdict"),
    [
        ("const a = {b: 1};", "const a = {\n  b: 1\n};", "format"),
        ('const a = "b c";', 'const a = "b  c";', None),
        ("const a = `\n\n\n\n\nb\n`;", "const a = `\n\n\n\n\n  b\n`;", None),
        ("function f() { return 1; }", "function f() { return\n1; }", None),
        ("const a = 1; // one", "const a = 1; // two", None),
        ("let a = 1, b = 2;\nb = a;", "let a = 1, b = 2;\nb = b;", None),
        ("const a = { timeout: 1 };", "const a = { retries: 1 };", None),
        ("let first = 1;\nfirst++;", "let second = 1;\nsecond++;", "rename"),
    ],
)
def test_only_what_cannot_change_meaning_is_mechanical(project, old, new, verdict):
    opened = project({"a.ts": f"{old}\n"})
    edit(opened, {"a.ts": f"{new}\n"})
    assert [hunk["mechanical"] for hunk in person(opened, "file", commit(opened), fileId="1")["hunks"]] == [verdict]


def test_a_moved_file_and_its_imports_are_mechanical(project):
    opened = project(FILES)
    where = {"parentDirectoryId": str(opened.entry("lib").document_id), "name": "people.ts"}
    opened.ok("move-entry", where, documentId=str(opened.entry("src/user.ts").document_id))
    output_of(opened, "echo passed")
    shown = person(opened, "show", commit(opened))
    assert [each["text"] for each in shown["summary"]] == [
        "moved src/user.ts → lib/people.ts",
        "updated import paths in 1 file",
    ]
    assert all(each["mechanical"] for each in shown["files"])
    assert [(job["command"], job["exitCode"], job["exact"]) for job in shown["jobs"]] == [("echo passed", 0, True)]


def test_a_partial_choice_is_built_again_and_the_rest_stays_in_the_head(project):
    opened = project(FILES | {"lines.txt": LINES.replace("\n", "\r\n"), "swap": "A file.\n"})
    opened.rename("getUser", "fetchProfile")
    both = opened.text("lines.txt").replace("line 2\r", "two\r\nmore\r").replace("line 30\r\n", "")
    edit(opened, {"lines.txt": both, "new.bin": b"\0\1", "swap/inner": "x\n"})
    review = commit(opened)
    assert [each["path"] for each in person(opened, "files", review)["files"]] == [
        "lines.txt",
        "new.bin",
        "src/main.ts",
        "src/user.ts",
        "swap",
        "swap/inner",
    ]
    assert "Binary" in person(opened, "file", review, fileId="2")["notes"][0]
    before = tree_of(opened.checkout)
    for code, rejected in [
        ("new-diagnostics", "3"),
        ("not-found", "1.3"),
        ("not-found", "7"),
        ("invalid-request", "5"),
    ]:
        assert refusal(opened, review, reject=[rejected])["code"] == code
    assert tree_of(opened.checkout) == before

    decision = person(opened, "approve", review, reject=["1.1", "2"], message="Not those")["decision"]
    assert decision["build"]["status"] == "passed"
    assert (opened.checkout / "lines.txt").read_bytes() == before["lines.txt"][2].replace(b"line 30\r\n", b"")
    result = opened.ok("change", action="review")
    assert "(lines.txt:2, new.bin)" in result["notices"][-1]["message"] and result["decision"] == decision
    assert status(opened) == {"lines.txt": "modified", "new.bin": "added"} and opened.text("lines.txt") == both
    assert not opened.ok("divergence", by=None)["diverged"]


def test_a_long_file_comes_in_pages_and_no_comment_is_lost(project):
    opened = project({"tsconfig.json": None, "a.txt": LINES})
    edit(opened, {"a.txt": "x\n" * 1500, "run": Draft("run", "file", 0o755)})
    review = commit(opened)
    first = person(opened, "file", review, fileId="1")
    second = person(opened, "file", review, fileId="1", offset=first["nextOffset"])
    pages = [
        (hunk["hunkId"], hunk["continued"], len(hunk["rows"])) for page in (first, second) for hunk in page["hunks"]
    ]
    assert pages == [("1.1", False, 1000), ("1.1", True, 540)] and second["nextOffset"] is None
    assert person(opened, "file", review, fileId="2")["notes"] == ["It is executable."]

    assert opened.refused("review-comment", reviewId=review, text="x", path="a.txt", line=41, side="old", by=None)
    for line in range(1, 26):
        person(opened, "comment", review, text=f"About {line}", path="a.txt", line=line, side="old")
    person(opened, "reject", review, requestChanges=True, message="Again")
    opened.reopen()
    pages = [opened.ok("change", action="review", waitMs=600_000)]
    pages.append(opened.ok("change", pages[0]["nextRequest"]))
    assert [each["line"] for page in pages for each in page["comments"]] == list(range(1, 26))
    told = [each["message"].rpartition(": ")[2] for page in pages for each in page["notices"]]
    assert told == [*(f"About {line}" for line in range(1, 26)), "Again"]
    assert pages[0]["state"] == "changes-requested" and list(status(opened)) == ["a.txt", "run"]


def test_a_move_does_not_hide_another_path(project):
    text = f'/*\n{LINES}*/\nexport const api = "./one/api";\n'
    opened = project({"a.ts": text})
    edit(opened, {"a.ts": None, "b.ts": text.replace("one", "two")})
    (file,) = person(opened, "show", commit(opened))["files"]
    assert (file["change"], file["mechanical"]) == ("moved", False)


def test_files_as_people_save_them_are_shown_and_written_exactly(project):
    texts = {
        "bom.ts": '\ufeffexport const a = "one";\r\n// \u2028 \x0c one'.encode(),
        "cr.txt": b"a\rone\rb\r",
        "latin.txt": b"caf\xe9\x85\none\n",
        "name\udcff.txt": b"one\n",
        "wide.txt": b"\xff\xfe\x0a\x4e\x0a\x4eone.",
    }
    opened = project(texts)
    edit(opened, {path: text.replace(b"one", b"two") for path, text in texts.items()})
    review = commit(opened, paths=["bom.ts", "cr.txt", "latin.txt", "name\\xff.txt", "wide.txt"])
    for number in range(1, 5):
        rows = [row for hunk in person(opened, "file", review, fileId=str(number))["hunks"] for row in hunk["rows"]]
        added = ["".join(text for text, _ in row["runs"]) for row in rows if row["mark"] == "+"]
        assert added and all("two" in line for line in added)
    assert person(opened, "file", review, fileId="5")["notes"]
    person(opened, "approve", review)
    assert all((opened.checkout / path).read_bytes() == text.replace(b"one", b"two") for path, text in texts.items())


def changed_lines(opened, review):
    hunks = person(opened, "file", review, fileId="1")["hunks"]
    rows = [row for hunk in hunks for row in hunk["rows"] if row["mark"] != " "]
    return [row["mark"] + "".join(text for text, _ in row["runs"]) for row in rows]


@pytest.mark.parametrize(("position", "is_text"), [(7_000, False), (10_500, True), (40_000, True)])
def test_every_tool_agrees_on_whether_a_nul_makes_a_file_binary(project, position, is_text):
    rest = "filler...\n" * (position // 10) + "\0\n"
    opened = project({"a.dat": f"one\n{rest}"})
    edit(opened, {"a.dat": f"two\n{rest}"})
    assert ("-one\n+two\n" in opened.ok("change", action="diff")["diff"]) == is_text
    assert changed_lines(opened, commit(opened)) == (["-one", "+two"] if is_text else [])
    assert ("text" in opened.call("view", file_path="a.dat")) == is_text


@pytest.mark.parametrize(("old", "new"), [("utf-16-le",) * 2, ("utf-16-be",) * 2, ("utf-8", "utf-16-le")])
def test_utf16_is_text_in_a_review_and_can_be_approved_by_hunk(project, old, new):
    text = f"\ufeffone\n{LINES}上 one\n".replace("\n", "\r\n")
    opened = project({"a.txt": text.encode(old)})
    edit(opened, {"a.txt": text.replace("one", "twö").encode(new)})
    review = commit(opened)
    assert changed_lines(opened, review) == ["-one", "+twö", "-上 one", "+上 twö"]
    assert "+上 twö\r\n" in opened.ok("change", action="diff")["diff"]
    assert person(opened, "comment", review, text="Why?", path="a.txt", line=42)["code"] == "上 twö"
    person(opened, "approve", review, reject=["1.1"])
    assert (opened.checkout / "a.txt").read_bytes() == text.replace("上 one", "上 twö").encode(new)


def test_a_review_whose_hunks_an_earlier_version_cut_otherwise_is_read_and_approved(project):
    opened = project({"a.txt": f"one\n{LINES}one\n"})
    edit(opened, {"a.txt": f"two\n{LINES}two\n"})
    review, database = commit(opened), opened.workspace.store.database
    record = database.value("SELECT record FROM review_files")
    database.write("UPDATE review_files SET record = ?", record.replace(b'"hunks":["",""]', b'"hunks":[""]'))
    assert person(opened, "show", review)["files"][0]["hunkCount"] == 1
    assert person(opened, "file", review, fileId="1")["hunkCount"] == 2
    person(opened, "approve", review, reject=["1.2"])
    assert (opened.checkout / "a.txt").read_text() == f"two\n{LINES}one\n"
