"""The person's own edits and the life of a node, by keys alone, on a real host."""

import re
import sys

from support.workstation import asynchronous, rename, workstation_on

FILES = {
    "cart.ts": "/** Adds up. */\nexport function total(a: number, b: number) {\n  return a + b;\n}\n\n"
    "export const spare = 1;\n",
    "main.ts": 'import { total } from "./cart.js";\n\nexport const sum = total(1, 2);\n',
}
EDITOR = """
import pathlib, sys
old, new, status, path = sys.argv[1:]
pathlib.Path(path).write_text(pathlib.Path(path).read_text().replace(old, new))
sys.exit(int(status))
"""


async def applies(person, snapshot):
    assert "✓ Checked" in person.text()
    await person.press("a")
    await person.sees(f"@ {snapshot} ", "#history")


@asynchronous
async def test_the_person_edits_and_restores_at_80_by_24(checkout, tmp_path, monkeypatch):
    def editor_replaces(old, new, status=0):
        monkeypatch.setenv("VISUAL", f"{sys.executable} -S {tmp_path / 'editor.py'} '{old}' '{new}' {status}")

    (tmp_path / "editor.py").write_text(EDITOR)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    project = checkout(FILES)
    async with workstation_on(project, (80, 24)) as person:
        await person.sees("cart.ts", "#nodes")
        await person.press("tab", "l", "j")
        await person.answer("R", "sum")
        assert "✗ Refused" in person.text() and "a apply" not in person.text()
        await person.press("a", "enter")
        assert person.reading == "main.ts:1"
        await person.press("escape", "e")
        assert person.app.focused.value == "sum"
        person.app.focused.value = "amount"
        await person.press("enter")
        assert "+ export const sum = amount(1, 2);" in person.text()
        await rename(project, "sum", "result")
        await person.press("a")
        assert "The head moved to 2" in person.text() and "result = amount(1, 2)" in person.text()
        await applies(person, 3)

        await person.press("P", "K")
        await person.answer("a", "fee: number")
        await person.press("0", "enter", "enter")
        assert "amount(2, 0, 1)" in person.text()
        await applies(person, 4)

        monkeypatch.setenv("VISUAL", str(tmp_path / "absent"))
        await person.press("e")
        assert "was not found" in person.told and not list(tmp_path.glob("pando-edit-*"))
        editor_replaces("a + b", "a + wrong", status=3)
        await person.press("e")
        assert "status 3" in person.told and "Your text is in" in person.told
        await person.press("ctrl+e")
        assert re.search(r"✗ cart.ts:3.*Cannot find name 'wrong'.*return a \+ wrong", person.text(), re.S)
        await person.press("escape")
        await rename(project, "fee", "tip")
        editor_replaces("wrong", "b + fee")
        await person.press("e")
        assert "amount was changed while you edited it" in person.text()
        await person.press("O")
        await applies(person, 6)
        assert not list(tmp_path.glob("pando-edit-*"))

        await person.answer("m", "lib/sums.ts")
        await applies(person, 7)
        assert person.reading == "lib/sums.ts:2"
        await person.press("H")
        rows = re.findall(r"[@●] (\d) (\w+) .* (you|helper) ", person.text())
        assert [" ".join(row) for row in rows[:3]] == ["7 moved you", "6 edited you", "5 edited helper"]
        await person.press("G", "k")
        assert "total → amount" in person.text() and "result" not in person.text().partition("+1 -1")[2]
        await person.press("enter")
        assert "Change 3" in person.text()
        await person.press("escape", "r")
        assert "✗ Refused" in person.text() and "main.ts:3" in person.text()
        await person.press("escape", "k", "r")
        await applies(person, 8)
        assert "return a + b;" in person.text("#detail")

        await person.answer("o", "spare")
        await person.press("D")
        await applies(person, 9)
        await person.press("shift+tab", "G")
        while person.code.nodes.current.name != "spare":
            assert person.code.nodes.cursor
            await person.press("k")
        assert person.code.nodes.current.change == "deleted"
        await person.press("H", "r")
        assert "+ export const spare = 1;" in person.text()
        await applies(person, 10)


@asynchronous
async def test_one_key_accepts_the_risks_of_a_preview(checkout):
    project = checkout({"main.ts": "export function work() {}\nconsole.log(work.name);\n"})
    async with workstation_on(project, (80, 24)) as person:
        await person.sees("main.ts", "#nodes")
        await person.press("tab", "l", "j")
        await person.answer("R", "task")
        assert "It may change behaviour" in person.text() and "main.ts:2" in person.text()
        assert "a apply" not in person.text() and "+ export function task() {}" in person.text()
        await person.press("A")
        await person.sees("@ 2 ", "#history")
