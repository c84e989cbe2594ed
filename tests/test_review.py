"""Reviews as the person reads and decides them."""

from support.guide_project import FILES
from support.projects import tree_of
from support.reviews import commit, edit, person, refusal, status

LINES = "".join(f"line {number}\n" for number in range(1, 41))


def test_a_review_is_summarised_by_meaning_and_approved_exactly(project):
    opened, events = project(FILES), []
    opened.workspace.events.subscribe(lambda event: event["kind"] == "review" and events.append(event["what"]))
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
    assert events == ["staged", "decided"]
