"""The tools behind the Changes screen: the list of unapproved work, sides of conflicts, and discarding."""

import base64
import shutil

import pytest

from pando.backend.diff.file_changes import FileChange
from pando.backend.diff.marked_text import new_conflicts, with_sides
from pando.backend.workspace.drafts import Draft
from support.forks import change, folder_of
from support.projects import tree_of, write_files
from support.siblings import sibling_of

MARKED = "a\n<<<<<<< pando\nours\n=======\ntheirs\n>>>>>>> checkout\nz\n"
LONG = "".join(f"line {number}\n" for number in range(20))
PLAIN = {"tsconfig.json": None}


def conflicts_of(content, old=b""):
    return new_conflicts(FileChange(Draft("a", "file", 0, old), Draft("a", "file", 0, content)))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_a_side_is_taken_in_the_files_own_encoding_and_line_ends(encoding, end):
    def saved(text):
        return text.replace("ours", "öurs").replace("\n", end).encode(encoding)

    content = saved(MARKED.removeprefix("a\n"))
    for side, text in {"ours": "ours\nz\n", "theirs": "theirs\nz\n", "both": "ours\ntheirs\nz\n"}.items():
        assert with_sides(content, conflicts_of(content), side) == saved(text)


def test_only_conflicts_that_are_new_and_clear_have_sides():
    with_base = MARKED.replace("=======", "||||||| base\nold\n=======").encode()
    assert with_sides(with_base, conflicts_of(with_base), "both") == b"a\nours\ntheirs\nz\n"
    nested = MARKED.replace("ours\n", MARKED).encode()
    inner_taken = with_sides(nested, conflicts_of(nested), "theirs")
    assert with_sides(inner_taken, conflicts_of(inner_taken), "ours") == b"a\na\ntheirs\nz\nz\n"
    assert conflicts_of(MARKED.replace("ours\n", "Heading\n=======\n").encode()) == []
    second = MARKED.replace("ours", "mine")
    assert [each.whole.start for each in conflicts_of((MARKED + second).encode(), MARKED.encode())] == [8]


def listed(opened, fork="main"):
    (work,) = (each for each in opened.ok("pane-work", by=None, withFiles=True)["forks"] if each["name"] == fork)
    return [(file["part"], file["path"], *file["authors"]) for file in work.get("files", [])]


def take(opened, path, side, **fields):
    digest = opened.ok("pane-marked", by=None, path=path)["digest"]
    return opened.ok("resolve-conflict", by=None, path=path, digest=digest, side=side, **fields)


def lay(folder, files):
    """None deletes."""
    for path in (path for path, content in files.items() if content is None):
        shutil.rmtree(folder / path) if (folder / path).is_dir() else (folder / path).unlink()
    write_files(folder, files)


def contents(folder):
    return {path: entry[2] for path, entry in tree_of(folder).items() if entry[0] == "file"}


@pytest.mark.parametrize("side", ["ours", "theirs"])
def test_taking_one_side_of_every_kind_of_conflict_gives_that_sides_files(project, side):
    base = {"text": LONG, "end": "a\nb", "logo": b"\0a", "gone": "g\n", "lost": b"\0l", "moved": LONG.upper()}
    ours = {"text": LONG.replace("e 1\n", "e O\n").replace("e 18", "e P"), "end": "a\nO", "logo": b"\0o"}
    ours |= {"gone": None, "lost": b"\0o", "both": "o\n", "place": "file\n", "moved": None, "to/ours": LONG.upper()}
    theirs = {"text": LONG.replace("e 1\n", "e T\n").replace("e 18", "e U"), "end": "a\nT", "logo": b"\0t"}
    theirs |= {"gone": "t\n", "lost": None, "both": "t\n", "place/in": "i\n", "moved": None, "theirs": LONG.upper()}
    opened = project(PLAIN | base)
    sibling = sibling_of(opened)
    lay(sibling, ours)
    lay(opened.checkout, theirs)
    wanted = contents(sibling if side == "ours" else opened.checkout)
    opened.ok("sync", by=None, conflicts=True)
    marked = contents(sibling)

    paths = [path for part, path, *_ in listed(opened) if part == "conflicts"]
    assert len(paths) == 8
    written = [take(opened, path, side) for path in paths]
    assert contents(sibling) == wanted
    assert "conflicts" not in {part for part, *_ in listed(opened)}

    for each in reversed(written):
        opened.ok("undo-drafts", by=None, undoId=each["undoId"])
    assert contents(sibling) == marked


def test_a_conflict_is_resolved_alone_as_it_was_read_and_also_once_it_is_kept(project):
    opened = project(PLAIN | {"a.txt": "a\n"})
    sibling = write_files(sibling_of(opened), {"a.txt": MARKED * 2})
    opened.ok("change", action="keep")
    shown = opened.ok("pane-marked", by=None, path="a.txt")
    assert [each["line"] for each in shown["conflicts"]] == [2, 9] and listed(opened)[0][0] == "conflicts"

    assert take(opened, "a.txt", "theirs", line=9)["conflictCount"] == 1
    assert (sibling / "a.txt").read_text() == f"{MARKED}a\ntheirs\nz\n"
    late = opened.refused("resolve-conflict", by=None, path="a.txt", digest=shown["digest"], side="ours", line=2)
    assert late["code"] == "changed-meanwhile"
    assert opened.refused("resolve-conflict", path="a.txt", digest="", side="ours")["code"] == "not-found"


def test_drafts_and_kept_work_are_listed_apart_and_a_discard_is_copied_first(project):
    opened = project(PLAIN | {"a.txt": "a\n", "b.txt": "b\n"})
    change(opened, "ash", {"a.txt": "kept\n"})
    folder = folder_of(opened, "ash")
    lay(folder, {"a.txt": "a\n", "b.txt": None, "new/deep/c.txt": "c\n"})
    drafts = [("drafts", path) for path in ("a.txt", "b.txt", "new/deep/c.txt")]
    assert [row[:2] for row in listed(opened, "ash")] == [*drafts, ("kept", "a.txt")]
    assert listed(opened, "ash")[-1][2] == "ash" and listed(opened) == []
    rows = opened.ok("pane-work-diff", by=None, fork="ash", part="drafts", paths=["a.txt"])["rows"]
    assert [(row["mark"], row["runs"][0][0]) for row in rows if "mark" in row] == [("-", "kept"), ("+", "a")]

    before = tree_of(folder)
    written = opened.ok("discard-drafts", by=None, fork="ash", paths=["."])
    assert sorted(tree_of(folder)) == ["a.txt", "b.txt"] and listed(opened, "ash") == [("kept", "a.txt", "ash")]
    assert "drafts-changed" in [notice["kind"] for notice in opened.ok("history", by="ash", fork="ash")["notices"]]
    opened.ok("change", by=None, fork="ash", action="restore", copyId=written["copyId"])
    assert tree_of(folder) == before
    assert opened.refused("undo-drafts", by=None, fork="ash", undoId=written["undoId"])["code"] == "changed-meanwhile"

    read = opened.ok("pane-draft", by=None, fork="ash", path="a.txt")
    text = base64.b64encode(b"mine\n").decode()
    opened.ok("save-draft", by=None, fork="ash", path="a.txt", digest=read["digest"], contentBase64=text)
    assert (folder / "a.txt").read_text() == "mine\n" and listed(opened, "ash")[0] == ("drafts", "a.txt", "you")
    for path in ("../a.txt", "new", "absent"):
        assert opened.refused("pane-draft", by=None, fork="ash", path=path)["code"] == "invalid-request"
