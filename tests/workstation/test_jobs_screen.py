"""The Jobs screen, by keys, on a real host; and the rows that it is drawn from."""

import asyncio
import random
import re
import sys

import pytest

from pando.backend.host.client import HostClient
from pando.backend.jobs.colours import Painter
from pando.backend.jobs.transcript import Transcript
from pando.backend.model.limits import JOB_WINDOW_ROWS
from pando.backend.model.replies.base import to_wire
from pando.backend.model.replies.jobs import SwitchSettings
from pando.backend.workspace.locations import Locations
from pando.widgets.styled_text import meanings_of
from support.workstation import asynchronous, workstation_on

FILES = {"test.sh": "exit 1\n", "lint.sh": "", "a.ts": "export const one = 1;\n"}


async def agent_runs(project, command):
    def work():
        with HostClient(Locations.of(project), "helper") as agent:
            return agent.require("shell", {"action": "start", "command": command})

    return await asyncio.to_thread(work)


@asynchronous
async def test_jobs_are_started_shown_as_text_pinned_cancelled_and_rerun(checkout):
    project = checkout(FILES)
    async with workstation_on(project) as person:
        await person.sees("@ 1", "#history")
        await person.press("$")
        await person.answer("tab", r"printf '\033[31mred\033[0m [/b][bold]x \033]0;title\007 \033[2J\n'; sh test.sh")
        await person.sees("✗ exit 1")
        assert r"red [/b][bold]x \x1b]0;title\x07 \x1b[2J" in person.text() and "\x1b" not in person.text()
        red = next(segment for strip in person.strips() for segment in strip if segment.text == "red")
        assert red.style.color == meanings_of(person.app).style("refused").color
        await person.sees("project0-pando")
        assert re.search("FUSE mount|real folder", person.text())

        await person.press("space")
        await agent_runs(project, "echo wait''ing # [/x] \x1b[2J\nsleep 600")
        await person.sees("waiting")
        await person.sees("4 Jobs ●1")
        assert "✗ exit 1" in person.text() and r"# [/x] \x1b[2J" in person.text() and "\x1b" not in person.text()
        await person.press("c")
        assert "helper started it" in person.text()
        await person.press("y")
        await person.sees("⊘ cancelled")
        await person.press("c")
        assert "has ended" in person.told

        await person.press("1")
        await person.sees("✗", "#history")
        await person.press("4", "j", "r")
        jobs = person.app.screen.list
        assert [job.author for job in jobs.items] == ["you", "helper", "you"]
        assert jobs.pinned == [jobs.current.job_id] == [jobs.items[0].job_id]

        await person.press("shift+tab", "space", "j", "j", "j", "space")
        await person.sees("helper (own)")
        rights = to_wire(await person.app.host.ask("allow", SwitchSettings))
        assert rights["workspace"] == {"changes": True, "network": True} and not rights["agents"][0]["changes"]
        await person.press("d")
        assert (await person.app.host.ask("allow", SwitchSettings)).agents[0].changes


@asynchronous
async def test_long_output_is_followed_scrolled_and_searched_in_a_window_at_80_by_24(checkout):
    async with workstation_on(checkout(FILES), (80, 24)) as person:
        await person.press("4")
        await person.sees("No job has run")
        await person.press("$")
        await person.answer("tab", r"seq 1000000; printf '%200s\033[1mNee\033[0mdle\n'; sh lint.sh && seq -f end%g 500")
        await person.sees("✓ exit 0")
        await person.press("enter")
        pane = person.app.focused
        assert "end500" in person.text() and pane.count <= 2 * JOB_WINDOW_ROWS

        await person.answer("/", "needle")
        assert "Needle" in person.text() and not pane.follows
        await person.answer("/", "77777")
        await person.press("n", "n", "N")
        assert pane.rows[pane.cursor].runs == [("177777", "")]
        for _ in range(3):
            pane.action_step(-90)
            await person.settle()
        assert pane.rows[pane.cursor].runs == [("177507", "")] and pane.count <= 2 * JOB_WINDOW_ROWS
        await person.answer("/", "absent")
        assert "is not in this output" in person.told
        await person.press("g")
        assert "$ seq 1000000" in person.text()
        await person.press("f")
        assert "end500" in person.text()
        await person.press("1")
        await person.sees("✓", "#history")


@pytest.mark.parametrize(
    ("line", "runs"),
    [
        ("\x1b[1;32mok\x1b[22m!\x1b[m.\r\n", [("ok", "bold ink-2"), ("!", "ink-2"), (".", "")]),
        ("\x1b[38;5;999;48;2;1;2;3mx", [("x", "ink-255 paper-#010203")]),
        ("\x1b[38:2::1:2:3;4:3mx\x1b[K", [("x", "ink-#010203 underline")]),
        ("10%\r\x1b[91m99%\r", [("99%", "ink-9")]),
        ("\x1b[8mseen\x1b[1A\x9b2J", [("seen\x1b[1A\x9b2J", "")]),
    ],
)
def test_only_colours_are_obeyed(line, runs):
    assert Painter().runs_of(line) == runs


def test_every_window_cuts_the_output_into_the_same_rows(tmp_path):
    chance = random.Random(1)
    lines = ["".join(chance.choices("aé€😀", k=chance.choice([0, 3, 400, 410, 3000]))) for _ in range(300)]
    (tmp_path / "output").write_text("\n".join(lines))
    with open(tmp_path / "output", "rb") as file:
        transcript, rows = Transcript(file), {}
        for offset in [*range(0, transcript.size, 30_011), None]:
            for begins, runs in transcript.window(offset).rows:
                assert rows.setdefault(begins, runs) == runs
        assert "".join(text for begins in sorted(rows) for text, _ in rows[begins]) == "".join(lines)
        holding = [begins for begins in sorted(rows) if rows[begins] and "aaaaaa" in rows[begins][0][0]]
        for earlier, later in zip(holding, [*holding[1:], holding[0]], strict=True):
            assert transcript.find("aaaaaa", earlier, backward=False) == later
            assert transcript.find("aaaaaa", later, backward=True) == earlier


FULL_SCREEN = """import curses
def main(screen):
    key = "none"
    while key != "q":
        screen.erase()
        screen.addstr(0, 0, f"top {key} {screen.getmaxyx()[1]} wide")
        screen.addstr(screen.getmaxyx()[0] - 1, 0, "bottom")
        key = screen.getkey()
curses.wrapper(main)
"""


@asynchronous
async def test_keys_go_to_a_terminal_that_is_resized_and_outlasts_the_workstation(checkout):
    project = checkout({"full.py": FULL_SCREEN})
    async with workstation_on(project, (80, 24)) as person:
        await person.answer("$", f"seq -f line%g 100; read -p 'name? ' n; echo hello $n; {sys.executable} full.py; cat")
        await person.sees("name?")
        await person.press("i", "q", "1", "$", "é", "backspace", "enter")
        await person.sees("top none 77 wide")
        await person.press("up")
        await person.sees("top KEY_UP")
        assert "bottom" in person.text() and "^] stop typing" in person.text() and "help" not in person.text()
        await person.press("ctrl+right_square_bracket", "1")
        assert person.app.screen is person.code

    async with workstation_on(project, (120, 35)) as person:
        await person.press("4")
        await person.sees("top KEY_RESIZE 79 wide")
        await person.press("i", "q")
        await person.sees("hello q1$")
        await person.press("ctrl+right_square_bracket")
        await person.answer("/", "line7")
        assert person.app.focused.rows[person.app.focused.cursor].runs == [("line7", "")]
        await person.press("i", "ctrl+c")
        await person.sees("✗ exit 130")
        assert "Your keys are Pando's again" in person.told and "hello q1$" in person.text()


@asynchronous
async def test_enter_goes_to_a_place_and_commands_are_remembered(checkout):
    project = checkout({"web/a.py": "x = 1\nraise SystemError\n", "api/a.py": "\n\n\n"})
    failing = f"cd web; {sys.executable} a.py"
    async with workstation_on(project) as person:
        await person.sees("@ 1", "#history")
        await person.answer("$", failing)
        await person.sees("✗ exit 1")
        await person.press("enter", "enter")
        assert "names no file" in person.told
        await person.answer("/", "line 2")
        await person.press("enter")
        assert person.reading == "web/a.py:2"
        await person.press("$", "tab")
        person.app.focused.value = "tty -s || echo a.py:3"
        await person.press("enter")
        await person.sees("✓ exit 0")
        await person.press("enter", "k", "enter", "enter")
        assert person.reading == "api/a.py:3"
        await person.answer("$", " echo private")

    async with workstation_on(project) as person:
        await person.press("$", "up")
        assert person.app.focused.value == "tty -s || echo a.py:3" and "Without a terminal" in person.text()
        await person.press("up", "up", "down", "down", "c", "d", "up")
        assert person.app.focused.value == failing and "In a terminal" in person.text()
