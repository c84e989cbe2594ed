"""Three-way merges of whole trees."""

import random

import pytest

from pando.backend.diff.merge_lines import conflict_marker_line, merge_lines
from pando.backend.diff.merge_trees import conflict_drafts, merge_trees
from pando.backend.model.manifest import folders_of
from pando.backend.workspace.drafts import Draft
from pando.backend.workspace.file_trees import FileTree
from support.projects import Project, write_files

TEXT = b"one two\nthree four\nfive six\nseven eight\nnine ten\neleven twelve\n"
TOP, BOTTOM = TEXT.replace(b"one", b"ONE"), TEXT.replace(b"twelve", b"TWELVE")
BOTH = TOP.replace(b"twelve", b"TWELVE")
MARKED = "marked"


def crlf(text):
    return text.replace(b"\n", b"\r\n")


# Base, ours, theirs, then the result with its drafts laid over it, and the kinds of its conflicts.
# A value is a file's bytes, (mode, bytes), or ("link", target).
CASES = {
    "apart": ({"a": TEXT}, {"a": TOP}, {"a": BOTTOM}, {"a": BOTH}, []),
    "the same change": ({"a": TEXT, "b": b""}, {"a": TOP}, {"a": TOP}, {"a": TOP}, []),
    "same lines": ({"a": TEXT}, {"a": TOP}, {"a": b"1" + TEXT}, {"a": MARKED}, ["content"]),
    "crlf": ({"a": crlf(TEXT)}, {"a": crlf(TOP)}, {"a": crlf(BOTTOM)}, {"a": crlf(BOTH)}, []),
    "line ends converted": ({"a": TEXT}, {"a": TOP}, {"a": crlf(BOTTOM)}, {"a": crlf(BOTH)}, []),
    "latin-1, no final newline": ({"a": TEXT}, {"a": b"\xe9" + TEXT}, {"a": TEXT[:-1]}, {"a": b"\xe9" + TEXT[:-1]}, []),
    "mode and text": ({"a": TEXT}, {"a": (0o755, TEXT)}, {"a": TOP}, {"a": (0o755, TOP)}, []),
    "mode and binary": ({"a": b"\0"}, {"a": b"\0\1"}, {"a": (0o600, b"\0")}, {"a": (0o600, b"\0\1")}, []),
    "binary": (
        {"a": b"\0"},
        {"a": b"\0\1"},
        {"a": b"\0\2"},
        {"a": b"\0\2", "a.pando": b"\0\1", "a.conflict": MARKED},
        ["binary"],
    ),
    "links": (
        {"a": ("link", b"x"), "a.pando": b""},
        {"a": ("link", b"y"), "a.pando": b""},
        {"a": ("link", b"z"), "a.pando": b""},
        {"a": ("link", b"z"), "a.pando": b"", "a.2.pando": ("link", b"y"), "a.conflict": MARKED},
        ["binary"],
    ),
    "add and add": ({}, {"a": TOP, "b": TEXT}, {"a": BOTTOM, "b": TEXT}, {"a": MARKED, "b": TEXT}, ["add-add"]),
    "changed and deleted": ({"d/a": TEXT}, {"d/a": TOP}, {}, {"d/a": MARKED}, ["modify-delete"]),
    "deleted and changed": ({"a": b"\0"}, {}, {"a": b"\0\1"}, {"a": b"\0\1", "a.conflict": MARKED}, ["delete-modify"]),
    "added to a deleted folder": ({"d/a": TEXT}, {"d/a": TEXT, "d/b": b"b"}, {}, {"d/b": b"b"}, []),
    "file and folder": (
        {},
        {"a": TEXT},
        {"a/b": b"b"},
        {"a/b": b"b", "a.pando": TEXT, "a.conflict": MARKED},
        ["file-folder"],
    ),
    "folder and file": (
        {"a/b": b"b"},
        {"a/b": b"b", "a/c": b"c"},
        {"a": TEXT},
        {"a/c": b"c", "a.checkout": TEXT, "a.conflict": MARKED},
        ["file-folder"],
    ),
    "renamed there": ({"a": TEXT}, {"a": TOP}, {"d/b": BOTTOM}, {"d/b": BOTH}, []),
    "renamed here": ({"a": TEXT}, {"b": TOP}, {"a": BOTTOM}, {"b": BOTH}, []),
    "renamed alike": ({"a": TEXT}, {"b": TOP}, {"b": BOTTOM}, {"b": BOTH}, []),
    "renamed apart": ({"a": TEXT}, {"b": TOP}, {"c": TEXT}, {"c": TOP, "c.conflict": MARKED}, ["rename-rename"]),
    "renamed onto an addition": ({"a": TEXT}, {"b": TEXT}, {"a": TEXT, "b": b"b\n"}, {"b": MARKED}, ["add-add"]),
    "renamed and deleted": ({"a": TEXT}, {"b": TEXT}, {}, {"b": MARKED}, ["modify-delete"]),
}


@pytest.fixture(scope="module")
def tree(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PANDO_HOME", str(tmp_path_factory.mktemp("home")))
        opened = Project(write_files(tmp_path_factory.mktemp("empty"), {}))

    def make(files):
        drafts = [Draft(folder, "directory", 0o755) for path in files for folder in folders_of(path)]
        for path, value in files.items():
            mode, content = value if isinstance(value, tuple) else (0o644, value)
            drafts.append(
                Draft(path, "symlink", 0o777, content) if mode == "link" else Draft(path, "file", mode, content)
            )
        return FileTree(opened.view).changed(drafts)

    yield make
    opened.close()


def files_of(tree):
    assert all(tree.kinds.get(folder) == "directory" for path in tree.kinds for folder in folders_of(path))
    files = {}
    for draft in (tree[path] for path, kind in tree.kinds.items() if kind != "directory"):
        mode = "link" if draft.kind == "symlink" else draft.mode
        value = draft.content if mode == 0o644 else (mode, draft.content)
        files[draft.path] = MARKED if conflict_marker_line(draft.content) else value
    return files


@pytest.mark.parametrize("name", CASES)
def test_trees(tree, name):
    *sides, expected, kinds = CASES[name]
    merge = merge_trees(*map(tree, sides))
    assert [each.kind for each in merge.conflicts] == kinds
    assert files_of(merge.tree.changed(conflict_drafts(merge.conflicts))) == expected
    assert MARKED not in files_of(merge.tree).values()


def test_no_merge_loses_what_a_side_wrote(tree):
    chance = random.Random(1)

    def changed(files, word):
        files = dict(files)
        for number in range(chance.randint(0, 3)):
            path, old = chance.choice(["a", "b", "c", "a/x", "a/y", "b/x/z", "b/x"]), chance.choice([None, *files])
            content = files.pop(old) if old and chance.random() < 0.6 else chance.choice([b"\0", path.encode() + TEXT])
            files = {p: c for p, c in files.items() if path not in folders_of(p) and p not in folders_of(path)}
            if chance.random() < 0.8:
                files[path] = content + b"%s%d\n" % (word, number) * chance.randint(0, 1)
        return files

    for _ in range(300):
        base = changed(changed({}, b"base"), b"base")
        sides = base, changed(base, b"ours"), changed(base, b"theirs")
        merge = merge_trees(*map(tree, sides))
        result = merge.tree.changed(conflict_drafts(merge.conflicts))
        assert (MARKED in files_of(result).values()) == bool(merge.conflicts), sides
        everything = b"".join(result[path].content for path in result.kinds)
        written = [word for side in sides for text in side.values() for word in text.replace(b"\0", b"").split()]
        assert all(word in everything for word in written if word.startswith((b"ours", b"theirs"))), sides


@pytest.mark.parametrize("with_git", [True, False])
def test_lines_merge_with_and_without_git(monkeypatch, tmp_path, with_git):
    if not with_git:
        monkeypatch.setenv("PATH", str(tmp_path))
    assert merge_lines(TEXT, TOP, BOTTOM).content == merge_lines(TEXT, BOTTOM, TOP).content == BOTH
    merged = merge_lines(crlf(b"a\nb\nc\n"), crlf(b"a\nB\nc\n"), crlf(b"a\n2\nc\n"))
    assert merged.content == crlf(b"a\nB\nc\n")
    assert merged.marked == crlf(b"a\n<<<<<<< pando\nB\n=======\n2\n>>>>>>> checkout\nc\n")
    assert (merge_lines(TEXT, BOTH, TEXT.replace(b"five", b"5")).marked is None) == with_git


def test_markers_are_told_from_text_that_resembles_them():
    for text in (b"<<<<<<< HEAD\na\n=======\nb\n>>>>>>> topic", b"a\r\n>>>>>>> checkout\r\n", b"<<<<<<< pando\n"):
        assert conflict_marker_line(text)
    for text in (b"Title\n=======\n", b"'<<<<<<< pando'\n", b">>>>>>> quoted mail\n", b"\0\n<<<<<<< pando\n"):
        assert not conflict_marker_line(text)
