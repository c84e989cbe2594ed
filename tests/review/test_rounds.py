"""What the person decides in one round holds in the next."""

import random

import pytest

from pando.backend.maintenance.purge.run import purge
from pando.backend.maintenance.verify import verify
from support.projects import tree_of
from support.reviews import LINES, commit, edit, person, refusal, status

USER = "export function getUser(id: number) {\n  const user = { id };\n  return user;\n}\n"
MAIN = 'import { getUser } from "./user.js";\n\nexport const first = getUser(1);\n'
LOGGED = USER.replace("  return", '  console.log("found", user, id);\n  return')
EXTRA = "\nexport function extra(n: number) {\n  const twice = n * 2;\n  return twice + 1;\n}\n"


def reject(opened, review, *parts):
    return person(opened, "mark", review, rejected=True, parts=parts)


def written(opened, path):
    return (opened.checkout / path).read_text()


def files(opened, review, field):
    return {each["path"]: each[field] for each in person(opened, "show", review)["files"] if field in each}


def changed_rows(opened, review, file_id, **options):
    hunks = person(opened, "file", review, fileId=file_id, **options)["hunks"]
    rows = (row for hunk in hunks for row in hunk["rows"] if row["mark"] != " ")
    return [row["mark"] + "".join(text for text, _ in row["runs"]) for row in rows]


def item(opened, review, words):
    return next(each["itemId"] for each in person(opened, "show", review)["summary"] if words in each["text"])


def test_a_rejected_file_stays_out_through_restarts_and_approvals_until_it_is_taken(project):
    opened = project({"a.txt": "a\n", "b.txt": "b\n"})
    edit(opened, {"a.txt": "a1\n", "b.txt": "b1\n"})
    reject(opened, commit(opened), "2")
    opened.reopen()
    for number in (2, 3):
        edit(opened, {"a.txt": f"a{number}\n", "b.txt": f"b{number}\n"})
        staged = opened.ok("change", action="commit", message="Again")
        assert staged["rejected"] == [{"fileId": "2", "path": "b.txt"}]
        person(opened, "approve", staged["reviewId"])
        assert (written(opened, "a.txt"), written(opened, "b.txt")) == (f"a{number}\n", "b\n")
    last = commit(opened)
    assert "Everything" in refusal(opened, last)["message"]
    person(opened, "mark", last, rejected=False)
    person(opened, "approve", commit(opened))
    assert written(opened, "b.txt") == "b3\n" and verify(opened.workspace.locations).sound


@pytest.mark.parametrize("way", ["approve", "reject", "other review", "other fork"])
def test_a_rejection_holds_however_it_was_made_and_whichever_review_is_approved(project, way):
    opened = project({"a.txt": "a\n", "b.txt": "b\n", "c.txt": "c\n"})
    edit(opened, {"a.txt": "a1\n", "b.txt": "b1\n"})
    first, head = commit(opened), str(opened.workspace.head)
    edit(opened, {"c.txt": "c1\n"})
    later = commit(opened, by=None) if way == "other review" else None
    if way == "approve":
        person(opened, "approve", first, reject=["2"])
    elif way == "reject":
        person(opened, "reject", first)
    else:
        reject(opened, first, "2.1")
    if way == "other fork":
        opened.ok("fork", action="new", name="ash", snapshotId=head, by=None)
        opened.ok("edit", file_path="c.txt", content="c1\n", fork="ash")
        later = commit(opened, fork="ash")
    person(opened, "approve", later or commit(opened))
    assert (written(opened, "b.txt"), written(opened, "c.txt")) == ("b\n", "c1\n")


def test_a_file_that_was_reverted_is_free_for_other_changes_but_not_for_the_same(project):
    opened = project({"a.txt": LINES, "b.txt": "b\n"})
    bad = LINES.replace("line 5\n", "bad\n")
    edit(opened, {"a.txt": bad})
    reject(opened, commit(opened), "1")
    opened.ok("change", action="revert", all=True)
    edit(opened, {"a.txt": LINES + "good\n"})
    assert files(opened, commit(opened), "rejected") == {}
    edit(opened, {"a.txt": bad + "good\n"})
    person(opened, "approve", commit(opened))
    assert written(opened, "a.txt") == LINES + "good\n"


@pytest.mark.parametrize(
    ("later", "wanted"),
    [
        ("// Above.\n" + LOGGED, "// Above.\n" + USER),
        (LOGGED.replace("user", "found").replace('"found", found', '"found", found'), USER.replace("user", "found")),
        (LOGGED.replace('("found", user, id)', "(\n    'found',\n    user,\n    id,\n  )"), USER),
        (LOGGED.replace("id);", "id); // Needed."), USER),
        (LOGGED.replace("  return", "  user.id++;\n  return"), USER.replace("  return", "  user.id++;\n  return")),
        (LOGGED.replace('log("found", user, id)', "debug(id)"), None),
    ],
)
def test_a_rejected_line_is_followed_until_it_is_rewritten(project, later, wanted):
    opened = project({"user.ts": USER, "z.txt": "z\n"})
    edit(opened, {"user.ts": LOGGED, "z.txt": "z1\n"})
    reject(opened, commit(opened), "1:3")
    edit(opened, {"user.ts": later})
    person(opened, "approve", commit(opened))
    assert written(opened, "user.ts") == (wanted or later)


@pytest.mark.parametrize(
    "later",
    [
        {"user.ts": USER + EXTRA.replace("n * 2", "n * 3")},
        {"user.ts": EXTRA.lstrip() + USER},
        {"user.ts": USER, "main.ts": MAIN + EXTRA.lstrip()},
    ],
)
def test_a_rejected_function_stays_out_when_it_is_reworked_or_moved(project, later):
    opened = project({"user.ts": USER, "main.ts": MAIN, "z.txt": "z\n"})
    edit(opened, {"user.ts": USER + EXTRA, "z.txt": "z1\n"})
    reject(opened, review := commit(opened), item(opened, review, "added function extra"))
    edit(opened, later)
    person(opened, "approve", commit(opened))
    assert [written(opened, path) for path in ("user.ts", "main.ts", "z.txt")] == [USER, MAIN, "z1\n"]


def test_rejected_code_stays_out_when_it_moves_between_approvals(project):
    opened = project({"a.txt": "a\n", "b.txt": "b\n", "z.txt": "z\n"})
    edit(opened, {"a.txt": "a\n" + EXTRA, "z.txt": "z1\n"})
    person(opened, "approve", commit(opened), reject=["1.1"])
    edit(opened, {"a.txt": "a\n", "b.txt": "b\n" + EXTRA.lstrip()})
    for text in ("z2\n", "z3\n"):
        edit(opened, {"z.txt": text})
        person(opened, "approve", commit(opened))
        assert [written(opened, path) for path in ("a.txt", "b.txt", "z.txt")] == ["a\n", "b\n", text]


@pytest.mark.parametrize("parts", [None, ["1.1"]])
def test_taking_frees_no_rejected_line_that_the_review_lacks(project, parts):
    opened = project({"a.txt": LINES, "z.txt": "z\n"})
    one = LINES.replace("line 2\n", "two\n")
    both = one.replace("line 20\n", "twenty\n")
    edit(opened, {"a.txt": both})
    reject(opened, commit(opened), "1.1", "1.2")
    edit(opened, {"a.txt": one})
    person(opened, "mark", commit(opened), rejected=False, **({"parts": parts} if parts else {}))
    edit(opened, {"a.txt": both})
    person(opened, "approve", commit(opened))
    assert written(opened, "a.txt") == one


def test_a_binary_file_of_a_rejected_review_stays_out_under_another_name(project):
    opened = project({"z.txt": "z\n"})
    edit(opened, {"a.bin": "\0\1\2"})
    person(opened, "reject", commit(opened))
    opened.ok("move-to", documentId=str(opened.entry("a.bin").document_id), path="b.bin", by=None)
    edit(opened, {"z.txt": "z1\n"})
    person(opened, "approve", commit(opened, by=None))
    assert written(opened, "z.txt") == "z1\n" and not (opened.checkout / "b.bin").exists()


def test_a_rename_is_rejected_by_meaning_also_in_mixed_lines_and_later_code(project):
    opened = project({"user.ts": USER, "main.ts": MAIN})
    opened.rename("getUser", "fetchUser")
    edit(opened, {"main.ts": opened.text("main.ts").replace("(1)", "(2)")})
    shown = reject(opened, review := commit(opened), item(opened, review, "renamed"))
    assert [each["text"].split()[0] for each in shown["summary"] if each.get("rejected")] == ["renamed"]
    assert files(opened, review, "rejected") == {"main.ts": "partly", "user.ts": "wholly"}
    rows = person(opened, "file", review, fileId="1")["hunks"][0]["rows"]
    assert rows[-1]["written"] == "export const first = getUser(2);"

    edit(opened, {"main.ts": opened.text("main.ts") + "export const all = { fetchUser };\n"})
    person(opened, "approve", review := commit(opened))
    wanted = MAIN.replace("(1)", "(2)") + "export const all = { fetchUser: getUser };\n"
    assert (written(opened, "user.ts"), written(opened, "main.ts")) == (USER, wanted)
    person(opened, "discard", review)
    assert status(opened) == {}


def test_a_line_that_comes_back_follows_the_renames_that_are_accepted(project):
    main = MAIN + 'export const label = "getUser" + getUser(3).id;\n'
    opened = project({"user.ts": USER, "main.ts": main})
    edit(opened, {"main.ts": MAIN.replace("(1)", "(2)") + EXTRA})
    reject(opened, review := commit(opened), item(opened, review, "changed first"), item(opened, review, "removed"))
    opened.rename("getUser", "fetchUser")
    person(opened, "approve", review := commit(opened))
    wanted = main.replace("getUser", "fetchUser").replace('"fetchUser"', '"getUser"')
    assert written(opened, "main.ts").startswith(wanted) and "function extra" in written(opened, "main.ts")
    rows = person(opened, "file", review, fileId="1")["hunks"][0]["rows"]
    assert [row["written"] for row in rows if "written" in row] == wanted.splitlines()[2:]


def test_choices_stay_with_their_files_when_another_is_purged(project):
    opened = project(dict.fromkeys(("a.txt", "b.txt", "c.txt"), "old\n"))
    edit(opened, {"a.txt": "first\n", "b.txt": "second\n", "c.txt": "third\n"})
    reject(opened, review := commit(opened), "1", "2")
    person(opened, "look", review, fileIds=["3"], viewed=True)
    opened.close()
    purge(opened.workspace.locations, ["a.txt"])
    opened = project(opened.checkout)
    for each in (review, commit(opened)):
        assert files(opened, each, "rejected") == {"b.txt": "wholly"} and files(opened, each, "viewed") == {
            "c.txt": True
        }


def test_a_parameter_and_a_move_are_rejected_with_what_follows_from_them(project):
    opened = project({"user.ts": USER, "main.ts": MAIN.replace("(1)", "(\n  1,\n)"), "z.txt": "z\n"})
    before = tree_of(opened.checkout)
    main = opened.text("main.ts")
    edit(opened, {"user.ts": USER.replace("number", "number, fresh: boolean"), "z.txt": "z1\n"})
    edit(opened, {"main.ts": main.replace("  1,\n", "  1,\n  true,\n")})
    person(opened, "approve", review := commit(opened), reject=[item(opened, review, "parameter")])
    person(opened, "discard", review)
    opened.ok("move-to", documentId=str(opened.entry("user.ts").document_id), path="lib/people.ts", by=None)
    edit(opened, {"z.txt": "z\n"})
    person(opened, "approve", review := commit(opened, by=None), reject=[item(opened, review, "moved user.ts")])
    assert tree_of(opened.checkout) == before


def test_discarding_takes_only_the_rejected_lines_out_of_the_fork(project):
    opened = project({"user.ts": USER, "gone.txt": "here\n"})
    edit(opened, {"user.ts": LOGGED + EXTRA, "gone.txt": None, "new.txt": "new\n"})
    review = commit(opened)
    assert opened.refused("review-discard", reviewId=review, by=None)["code"] == "invalid-request"
    reject(opened, review, "1", "2", "3:3")
    edit(opened, {"user.ts": "// Later.\n" + LOGGED + EXTRA})
    assert person(opened, "discard", review)["changedFileCount"] == 3
    assert status(opened) == {"user.ts": "modified"} and opened.text("user.ts") == "// Later.\n" + USER + EXTRA
    assert person(opened, "discard", review)["changedPaths"] == []
    person(opened, "approve", review)
    assert written(opened, "user.ts") == USER + EXTRA and opened.text("user.ts") == "// Later.\n" + USER + EXTRA


def test_any_choice_of_lines_is_written_as_it_is_shown(project):
    chance, lines = random.Random(21), LINES.splitlines(keepends=True)
    opened = project({"a.txt": LINES, "z.txt": "z\n"})
    for turn in range(6):
        base, new = written(opened, "a.txt"), []
        for number, line in enumerate(lines := base.splitlines(keepends=True)):
            fresh = f"new{turn}x{number}\n"
            new += chance.choice([[line]] * 6 + [[], [line, fresh], [f"{line[:-1]} too{turn}\n"], [fresh]])
        edit(opened, {"a.txt": "".join(new), "z.txt": f"{turn}\n"})
        review = commit(opened)

        def rows(review=review):
            hunks = person(opened, "file", review, fileId="1", context=1000)["hunks"]
            return [row for hunk in hunks for row in hunk["rows"]]

        parts = [row["part"] for row in rows() if "part" in row]
        reject(opened, review, *chance.choice([["1"], chance.sample(parts, len(parts) // 2)]))
        person(opened, "mark", review, rejected=False, parts=chance.sample(parts, 3))
        kept = [row["runs"][0][0] for row in rows() if (row["mark"] == "-") == ("rejected" in row)]
        person(opened, "approve", review)
        assert sorted(written(opened, "a.txt").splitlines()) == sorted(kept) != sorted(line[:-1] for line in lines)
        person(opened, "discard", review)
        assert status(opened) == {}


def test_a_round_shows_what_changed_since_the_last_look_and_not_what_was_pulled(project):
    opened = project(dict.fromkeys(("a.txt", "b.txt", "c.txt", "d.txt"), LINES))
    first = LINES.replace("line 2\n", "two\n").replace("line 20\n", "twenty\n")
    edit(opened, dict.fromkeys(("a.txt", "b.txt", "c.txt", "d.txt"), first))
    one = commit(opened)
    person(opened, "look", one, fileIds=["1", "2"], viewed=True)
    edit(opened, {"a.txt": first.replace("twenty", "20"), "c.txt": first.replace("twenty", "20"), "d.txt": LINES})
    for path in ("a.txt", "b.txt"):
        (opened.checkout / path).write_text(LINES.replace("line 35\n", "pulled\n"))
    opened.ok("sync", by=None)
    two = commit(opened)
    opened.reopen()
    shown = person(opened, "show", two)
    assert (shown["round"], shown["withdrawn"]) == (2, ["d.txt"])
    assert files(opened, two, "since") == {"a.txt": one, "b.txt": one}
    assert files(opened, two, "viewed") == files(opened, two, "unchanged") == {"b.txt": True}
    assert [each["text"] for each in shown["summary"] if each.get("seen")] == ["changed b.txt"]
    assert changed_rows(opened, two, "1", since=True) == ["-twenty", "+20"]
    assert (
        changed_rows(opened, two, "3", since=True)
        == changed_rows(opened, two, "1")
        == ["-line 2", "+two", "-line 20", "+20"]
    )

    reject(opened, two, "1.n1")
    person(opened, "reject", two, requestChanges=True)
    three = commit(opened)
    assert len(files(opened, three, "unchanged")) == 3 and files(opened, three, "viewed") == {"b.txt": True}
    person(opened, "approve", three)
    assert written(opened, "a.txt") == LINES.replace("line 2\n", "two\n").replace("line 35\n", "pulled\n")


def test_a_thread_is_answered_follows_its_line_and_ends_when_resolved(project):
    opened = project({"a.txt": LINES})
    edit(opened, {"a.txt": LINES.replace("line 9\n", "limit is 1000\n")})
    one = commit(opened)
    key = person(opened, "comment", one, text="Too high", path="a.txt", line=9)["commentId"]
    assert f'commentId "{key}"' in opened.ok("change", action="status")["notices"][0]["message"]
    edit(opened, {"a.txt": "top\n" + LINES.replace("line 9\n", "limit is 50\n")})
    opened.ok("change", action="reply", commentId=key, message="It is 50 now.")
    assert opened.refused("change", action="reply", commentId="99", message="x")["code"] == "not-found"
    assert opened.refused("review-resolve", reviewId=one, commentId=key)
    two = commit(opened)
    opened.ok("review-reply", commentId=key, text="Thanks", by=None)
    (thread,) = opened.ok("change", action="review")["comments"]
    assert (thread["line"], thread["outdated"], thread["code"]) == (10, True, "limit is 1000")
    assert [(each["author"], each["text"]) for each in thread["replies"]] == [
        ("tester", "It is 50 now."),
        ("you", "Thanks"),
    ]
    person(opened, "resolve", two, commentId=key)
    assert person(opened, "show", two)["comments"][0]["resolvedIn"] == two
    assert person(opened, "show", commit(opened))["comments"] == []


def test_finished_tasks_queue_and_a_commit_supersedes_only_where_paths_overlap(project):
    opened, reviews = project({"z.txt": "z\n"}), []
    for paths in (["a.txt"], ["b.txt", "c.txt"], ["c.txt", "d.txt"]):
        edit(opened, dict.fromkeys(paths, f"{len(reviews)}\n"))
        reviews.append(opened.ok("change", action="commit", message="Task", paths=paths))
    assert [(each["superseded"], each.get("unstaged")) for each in reviews] == [
        ([], None),
        ([], None),
        (["2"], ["b.txt"]),
    ]
    for review in ("3", "1"):
        person(opened, "approve", review)
    assert status(opened) == {"b.txt": "added"}


def test_every_change_in_a_long_line_is_shown(project):
    line = " ".join(f"é{number}" for number in range(3000))
    opened = project({"a.txt": f"{line}\n"})
    edit(opened, {"a.txt": line.replace("é1500 ", "middle ").replace("é2999", "last") + "\n", "b.txt": f"{line}\n"})
    review = commit(opened)
    rows = person(opened, "file", review, fileId="1")["hunks"][0]["rows"]
    texts = [(row, "".join(text for text, _ in row["runs"])) for row in rows]
    stressed = [text[start:end] for row, text in texts for start, end in row.get("stressed", ())]
    assert stressed == ["é1500", "é2999", "middle", "last"] and sum(len(text) for _, text in texts) < 2000
    assert "".join(text[1:] for text in changed_rows(opened, review, "2")) == line
    change = opened.ok("pane-change", snapshotId=str(opened.workspace.head), by=None)
    assert "middle" in str(change["rows"])


@pytest.mark.parametrize("changed", ["", "  if (!user.active) return 0;\n  debugger;\n"], ids=["deleted", "short"])
def test_a_rejected_line_follows_its_function_to_another_file(project, changed):
    def pay(middle):
        return f"export function pay(user: any, sum: number) {{\n{middle}  return user.balance - sum;\n}}\n"

    guard, rest = "  if (!user.active) return 0;\n", "export const fee = 1;\n"
    opened = project({"a.ts": pay(guard) + rest, "b.ts": "export const tax = 2;\n"})
    opened.ok("edit", file_path="a.ts", content=pay(changed) + rest)
    reject(opened, commit(opened), "1.1")

    opened.ok("move-symbol", file_path="a.ts", name="pay", target_path="b.ts")
    person(opened, "approve", commit(opened))

    assert written(opened, "a.ts") == rest and pay(guard) in written(opened, "b.ts")
