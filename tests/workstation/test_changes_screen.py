"""Unapproved work, live: drafts, conflicts and the keys that deal with them, on a real host."""

import asyncio
import sys

import pytest

from pando.app.workstation.hints import for_the_person
from pando.backend.host.client import HostClient
from pando.backend.workspace.locations import Locations
from support.projects import write_files
from support.workstation import asynchronous, workstation_on

CART = "export function one() {\n  return 1;\n}\n\nexport function two() {\n  return 2;\n}\n"
FILES = {"cart.ts": CART, "notes.txt": "a\n"}
EDITOR = """
import pathlib, re, sys
old, new, path = sys.argv[1:]
pathlib.Path(path).write_text(re.sub(old, new, pathlib.Path(path).read_text(), flags=re.DOTALL))
"""


@pytest.fixture
def editor_replaces(tmp_path, monkeypatch):
    (tmp_path / "editor.py").write_text(EDITOR)
    return lambda old, new: monkeypatch.setenv("VISUAL", f"{sys.executable} -S {tmp_path}/editor.py '{old}' '{new}'")


async def call(project, tool, by=None, fork=None, **arguments):
    def work():
        with HostClient(Locations.of(project), by, fork=fork) as client:
            return client.require(tool, arguments)

    return await asyncio.to_thread(work)


async def sibling_of(project):
    await call(project, "shell", action="run", command="true")
    return project.with_name(f"{project.name}-pando")


@asynchronous
async def test_conflicts_stay_in_sight_until_they_are_resolved_by_side_or_in_the_editor(checkout, editor_replaces):
    project = checkout(FILES)
    async with workstation_on(project, (80, 24)) as person:
        await person.sees("@ 1", "#history")
        sibling = write_files(await sibling_of(project), {"notes.txt": "ours\n"})
        await call(project, "edit", "helper", file_path="cart.ts", content=CART.replace("1", "10").replace("2", "20"))
        write_files(project, {"cart.ts": CART.replace("1", "11").replace("2", "21"), "notes.txt": "theirs\n"})
        await person.press("ctrl+s", "m")
        await person.sees("3 conflicts to resolve, in cart.ts and elsewhere")
        assert "6 Changes ≠3" in person.text("TopBar") and "checked" not in person.text("TopBar")

        await person.press("6")
        await person.sees("Conflict 1 of 2")
        assert "ours · pando" in person.text() and "theirs · checkout" in person.text()
        await person.press("c")
        assert "Resolve the conflicts in cart.ts first" in person.told
        await person.press("right_square_bracket", "t")
        assert "1 conflict left" in person.told and "▶ Conflict 1 of 1" in person.text()
        await person.press("b", "u", "o")
        assert (sibling / "cart.ts").read_text() == CART.replace("1", "10").replace("2", "21")
        assert "≠1" in person.text("TopBar")
        editor_replaces("<<<.*", "by hand\\n")
        await person.press("e")
        assert person.told.startswith("Resolved notes.txt") and "≠" not in person.text("TopBar")

        await person.press("g")
        await person.answer("c", "Resolve them")
        assert "Staged review 1" in person.told
        await person.press("2")
        await person.sees("Resolve them")
        await person.press("enter", "J")

    async with workstation_on(project, (80, 24)) as person:
        await person.sees("+ by hand")
        await person.press("a", "y")
        await person.press("6")
        await person.sees("Nothing differs from your checkout")
        assert (project / "notes.txt").read_text() == "by hand\n" and "10" in (project / "cart.ts").read_text()


@asynchronous
async def test_a_save_shows_at_once_and_is_edited_kept_discarded_and_brought_back(checkout, editor_replaces):
    project = checkout(FILES)
    async with workstation_on(project, (120, 35)) as person:
        await person.sees("cart.ts", "#nodes")
        sibling = write_files(await sibling_of(project), {"cart.ts": CART.replace("1", "100")})
        await person.sees("+   return 100;", "#detail")
        assert "✎1" in person.text("#history") and "✎" in person.text("#nodes") and "1 draft" in person.text("TopBar")
        await person.answer("o", "two")
        assert "It has a draft" in person.text("#detail")
        editor_replaces("return 100", "return 101")
        await person.press("E")
        assert "✓ Checked" in person.text() and "+   return 101;" in person.text()
        await person.press("a")
        await person.sees("@ 3 edit cart.ts", "#history")

        await call(project, "edit", "ash", "ash", file_path="notes.txt", content="ash\n")
        write_files(sibling, {"notes.txt": "draft\n"})
        await person.press("6")
        await person.sees("Drafts 1")
        assert "[ash] 1 file" in person.text("#work")
        await person.press("j", "j")
        write_files(sibling, {"notes.txt": "newer\n"})
        await person.sees("+ newer", "#work-diff")
        await person.press("d", "d")
        assert (sibling / "notes.txt").read_text() == "a\n" and "Drafts" not in person.text("#work")
        await person.press("u", "g", "s")
        assert "Kept notes.txt as snapshot" in person.told and "Kept 2" in person.text("#work")

        await person.press("G", "d", "a")
        assert "[ash] no changes" in person.text("#work")
        await person.press("u", "G")
        assert person.app.screen.files.current.file.authors == ["ash"] and "+ ash" in person.text("#work-diff")

        write_files(sibling, {"bad.ts": "export const bad: number = 'text';\n"})
        await person.sees("bad.ts", "#work")
        await person.press("g", "j", "j", "space")
        await person.answer("c", "Break it")
        assert "It was not staged" in person.text() and "bad.ts:1" in person.text()
        await person.press("f")
        assert [file["path"] for file in (await call(project, "review-show", reviewId="1"))["files"]] == ["bad.ts"]
        await person.press("G")

    async with workstation_on(project, (120, 35)) as person:
        await person.sees("+ ash")
        assert person.app.screen.files.current.scope == ("ash", "kept", "notes.txt")
        await person.press("1")
        await person.sees("return 2;", "#detail")
        assert person.reading == "cart.ts:5" and person.app.focused is person.code.detail.source


@asynchronous
async def test_long_lines_wrap_and_the_next_match_goes_through_the_hits_of_a_search(checkout):
    long = " ".join(f"word{number}" for number in range(200))
    project = checkout({"tsconfig.json": None, "a.txt": f"needle\n{long}\nlast\n", "b.txt": "x\nneedle\nneedle\n"})
    async with workstation_on(project, (80, 24)) as person:
        await person.sees("@ 1", "#history")
        await call(project, "edit", "helper", file_path="a.txt", old_string="word199", new_string="changed")
        await person.sees("@ 2 edit a.txt", "#history")
        await person.press("enter")
        seen = ""
        while "last" not in seen:
            seen += person.text("#detail")
            await person.press("j")
        assert all(word in seen for word in (*long.split(), "changed")) and "›" not in seen

        await person.answer("ctrl+f", "needle")
        visited = []
        for _ in range(4):
            visited.append(person.reading)
            await person.press("n")
        assert sorted(visited[:3]) == ["a.txt:1", "b.txt:2", "b.txt:3"] and visited[3] == visited[0]
        await person.press("N")
        assert "hit 1 of 3" in person.text() and person.reading == visited[0]


@pytest.mark.parametrize(
    ("hint", "shown"),
    [
        ("Keep it and add another, or change both sides with compilerCheck false.", "Keep it and add another."),
        ('Tried on drafts. To read them, keep them: change, action "keep".', "Tried on drafts. <6> shows them."),
        ("Get node IDs from browse-code. Change it with shell.", "Change it with a command (<dollar_sign>)."),
        ("Rename `getUser` in src/myFile.ts first.", "Rename `getUser` in src/myFile.ts first."),
    ],
)
def test_hints_name_keys_and_no_tool_calls(hint, shown):
    assert for_the_person(hint, lambda _, default: f"<{default}>") == shown
