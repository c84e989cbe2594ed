"""The workstation, by keys and mouse, on a real host."""

import asyncio
import os
import re
import signal

import pytest
from textual.widgets import Static

from pando.app.workstation.actions import all_actions
from pando.app.workstation.app import Workstation
from pando.app.workstation.screen import WorkstationScreen
from pando.app.workstation.screens import SCREENS, Listing
from pando.backend.host.launcher import reach_host, stop_host
from pando.backend.model.refusal import Refusal
from pando.backend.model.replies.base import to_wire
from pando.backend.model.replies.events import Connected, SnapshotAdded
from pando.backend.model.replies.history import SnapshotSummary
from pando.backend.workspace.locations import Locations
from support.key_reference import key_reference
from support.paths import REPOSITORY
from support.processes import pando
from support.workstation import asynchronous, rename, workstation_on

SHOP = {
    "src/user.ts": "export interface User {\n  id: number;\n}\n\n"
    "export function getUser(id: number): User {\n  return { id };\n}\n",
    "src/main.ts": 'import { getUser } from "./user.js";\n\nexport function main() {\n  return getUser(1).id;\n}\n'
    + "// filler\n" * 500
    + 'export const wrong: number = "text";\n',
}


@asynchronous
async def test_history_is_followed_undone_compared_tagged_and_filtered(checkout):
    project = checkout(SHOP)
    async with workstation_on(project, (150, 40)) as person:
        await person.sees("@ 1", "#history")
        await rename(project, "getUser", "loadUser")
        await rename(project, "main", "start")
        await person.sees("+ export function start()", "#detail")

        await person.press("f")
        await rename(project, "User", "Account")
        await person.sees("@ 4", "#history")
        assert "Change 3" in person.text() and "following" not in person.text()
        await rename(project, "start", "loadUser")
        await person.sees("✗ refused", "#activity")

        await person.press("u", "u")
        await person.sees("head 2")
        assert "Change 2" in person.text() and "rename main → start" in person.told
        await person.press("U", "U", "U")
        await person.sees("@ 4", "#history")
        assert "nothing to redo" in person.told

        await person.press("G", "space", "@")
        assert "From snapshot 1 to snapshot 4" in person.text("#detail")
        assert "+ export function loadUser(id: number): Account {" in person.text("#detail")
        await person.press("escape", "x")
        assert "@ 4 +2 rename" in person.text("#history") and "○ 3" not in person.text("#history")
        assert "From snapshot 1 to snapshot 4" in person.text("#detail")
        await person.answer("/", "→ ")
        assert "rename main → start" in person.text("#detail")
        await person.press("N", "escape")

        await person.press("x", "J")
        await person.answer("t", "stable")
        await person.sees("3 #stable rename", "#history")
        await person.answer("F", "#stable")
        assert re.findall(r"[@○◆] (\d)", person.text("#history")) == ["3"]
        await person.press("escape", "y")
        assert re.findall(r"[@○◆] (\d)", person.text("#history")) == ["4", "3", "2", "1"]
        assert person.app.clipboard == "3"

        await person.answer("ctrl+t", "pando-light")
        await person.press("escape")
        backgrounds = {segment.style.bgcolor for strip in person.strips() for segment in strip if segment.style}
        assert all(min(colour.get_truecolor()) > 128 for colour in backgrounds if colour)


@asynchronous
async def test_source_is_read_by_definition_and_reference_with_a_way_back(checkout):
    project = checkout(SHOP)
    async with workstation_on(project) as person:
        await person.sees("main.ts", "#nodes")
        await person.press("tab", "j", "l", "j")
        assert person.reading == "src/main.ts:3" and "ƒ main" in person.text("#nodes")

        await person.press("enter", "j", "h")
        assert person.code.detail.source.place.column == 9
        await person.click("id;")
        assert person.code.detail.source.place.column == 20
        await person.press("h", "h")
        await person.press("d")
        assert person.reading == "src/user.ts:5" and person.code.nodes.current.name == "getUser"
        await person.press("c")
        assert "1 call" in person.text("#detail")
        await person.press("escape", "r")
        assert "3 references" in person.text("#detail")
        await person.press("enter")
        assert person.reading == "src/main.ts:1"
        await person.press("escape", "escape", "escape")
        assert person.reading == "src/main.ts:4"

        await rename(project, "getUser", "loadUser")
        await person.sees("return loadUser(1).id", "#detail")
        assert person.reading == "src/main.ts:4"

        await person.answer("/", "WRONG")
        assert "not in this file" in person.told
        await person.answer("/", "wrong")
        assert "export const wrong" in person.text("#detail") and person.code.nodes.current.name == "wrong"
        await person.press("!")
        assert "error 2322 at line 506" in person.text("#detail")
        await person.press("enter")
        assert "✗506" in person.text("#detail")
        assert re.findall(r"(\S+) +✗", person.text("#nodes")) == ["src/", "main.ts", "wrong"]

        await person.press("shift+tab", "x")
        assert person.code.nodes.current.name == "VariableDeclaration"
        await person.press("l", "j")
        assert re.search(r"Identifier wrong +✗ #\d+", person.text("#nodes"))
        await person.press("x")
        assert person.code.nodes.current.name == "wrong"
        await person.click("Change 2")
        assert "rename getUser → loadUser" in person.text("#detail")


@asynchronous
async def test_markup_and_escapes_show_as_text(checkout, tmp_path):
    nasty = "[bold]a[/b]\x1b[2J\x9b\u202e"
    shown = r"[bold]a[/b]\x1b[2J\x9b\u202e"
    folder = checkout({"[red]\x1b]0;x\x07.ts": f"export const text = 1; // {nasty}\r\n", os.fsdecode(b"\xff.txt"): ""})
    project = folder.rename(tmp_path / "[b]\x1b[1m")
    async with workstation_on(project, (200, 30), notifications=True) as person:

        def shows(text, where=None):
            assert not re.search("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]", person.text())
            return text in person.text(where)

        await person.sees(r"\xff.txt", "#nodes")
        assert shows(r"pando  [b]\x1b[1m") and shows(r"[red]\x1b]0;x\x07.ts", "#nodes")
        await rename(project, "text", "words", by="[/agent]")
        await person.sees("[/agent]  rename text", "#activity")
        await person.sees(f"words = 1; // {shown}", "#detail")
        await person.app.host.call("history", annotate="2", title=nasty, addTags=["[/tag]"])
        await person.sees(f"#[/tag] {shown}", "#detail")
        assert shows("#[/tag] [bold]a[/b]", "#history")
        await person.press("T")
        assert shows("The title of snapshot 2")
        await person.press("escape", "t")
        assert shows("removes it: [/tag]")
        await person.press("escape")
        await person.answer("o", "words")
        assert shows(f"// {shown}", "#detail") and shows(r"[red]\x1b]0;x\x07.ts", "#detail")
        await person.answer("/", "[/none]\x1b")
        await person.sees(r"“[/none]\x1b” is not in this file")
        await person.press("r")
        assert shows(f"// {shown}", "#detail")


@asynchronous
async def test_files_and_history_are_read_without_a_compiler_at_80_by_24(checkout, monkeypatch, tmp_path):
    monkeypatch.setenv("PANDO_TSC", str(tmp_path / "absent"))
    project = checkout({"a.ts": "export const a = 1;\n", "old.ts": "// é\n".encode("latin-1"), ".env": "KEY=1"})
    async with workstation_on(project, (80, 24)) as person:
        await person.sees("PANDO_TSC", "Banner")
        await person.sees("@ 1 checkout", "#history")
        assert "? help" in person.text("KeyBar")
        await person.press("enter", "z")
        assert re.search(r"Skipped \(1\).*\.env.*like a secret.*opaque.*old\.ts", person.text(), re.S)
        await person.press("escape", "escape", "tab", "l")
        assert "needs the compiler" in person.text("#nodes") and "export const a = 1;" in person.text("#detail")
        await person.press("j")
        assert "old.ts opaque" in person.text("#nodes")
        assert re.search(r"not valid UTF-8.*// é", person.text("#detail"), re.S)


class Counting(WorkstationScreen):
    NUMBER = 8
    heard = "heard"

    @staticmethod
    async def badge(host):
        return f"●{(await host.ask('pane-head', SnapshotSummary)).snapshot_id}"

    def compose_body(self):
        yield Static()

    def hear(self, event):
        if isinstance(event, Connected | SnapshotAdded):
            self.heard += f" {to_wire(event)['kind']}"
            self.query(Static).last().update(self.heard)


@asynchronous
async def test_a_lost_host_is_replaced_and_every_screen_hears_of_it(checkout, monkeypatch):
    listing = Listing(8, "Counting", f"{__name__}:Counting", Counting.badge, (SnapshotAdded,))
    monkeypatch.setattr("pando.app.workstation.app.SCREENS", [*SCREENS, listing])
    project = checkout(SHOP)
    async with workstation_on(project) as person:
        await person.sees("8 Counting ●1")
        person.app.action_open(8)
        await person.sees("heard connected")
        await rename(project, "main", "start")
        await person.sees("heard connected snapshot")
        await person.sees("8 Counting ●2")

        os.kill(person.app.host.client.host_pid, signal.SIGKILL)
        await person.sees("The host is gone")
        await rename(project, "start", "begin")
        await person.sees("heard connected snapshot connected")
        await person.press("1")
        await person.sees("@ 3 rename start → begin", "#history")
        assert "The host is gone" not in person.text()

        assert await asyncio.to_thread(stop_host, person.app.locations)
        await person.sees("The host was stopped")
        await person.press("j", "ctrl+s")
        assert reach_host(person.app.locations) is None
        await person.press("ctrl+r")
        await rename(project, "begin", "again")
        await person.sees("@ 4 rename begin → again", "#history")
        assert "The host was stopped" not in person.text()


@asynchronous
async def test_keys_are_remapped_listed_and_run_by_name_without_colour(checkout, pando_home, monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    (pando_home / "config.toml").write_text('[workstation.keys]\nhistory-select = "S"\n')
    async with workstation_on(checkout(SHOP), (80, 24)) as person:
        await person.sees("main.ts", "#nodes")
        styles = [segment.style for strip in person.strips() for segment in strip if segment.style]
        assert all(colour is None or colour.is_default for each in styles for colour in (each.color, each.bgcolor))
        assert any(style.reverse for style in styles)
        assert "S select" in person.text("KeyBar")
        await person.press("s")
        assert not person.app._notifications
        await person.press("S")
        assert "is the head already" in person.told

        await person.press("?")
        assert re.search(r"S +Make this snapshot the head", person.text())
        assert "Go to this name's definition" not in str(person.app.screen.choices.rows)
        await person.press("escape")
        await person.answer("ctrl+p", "full tree")
        assert person.app.focused is person.code.nodes and "full tree" in person.text("#nodes")


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ('[workstation]\ntheme = "pando-lite"', "pando-light"),
        ('[workstation.keys]\nhistory-selct = "S"', "history-select"),
        ('[workstation.keys]\nquit = ""', "comma"),
        ('[workstation.keys]\nhistory-select = "S"\nhistory-undo = "S"', "history-undo"),
    ],
)
def test_wrong_settings_are_refused(pando_home, tmp_path, settings, words):
    (pando_home / "config.toml").write_text(settings)
    with pytest.raises(Refusal) as raised:
        Workstation(Locations.of(tmp_path))
    assert words in raised.value.hint


def test_without_a_terminal_it_says_so(checkout, pando_home):
    assert "needs a terminal" in pando(checkout({}), status=1).stderr
    assert not list(pando_home.glob("workspaces/*"))


def test_every_action_has_its_own_id_and_stands_in_the_manual():
    names = [action.name for action in all_actions()]
    assert len(names) == len(set(names))
    manual = (REPOSITORY / "docs/keys.md").read_text("utf-8")
    cure = "Run: PYTHONPATH=tests python -m support.key_reference"
    assert manual == key_reference(), cure
