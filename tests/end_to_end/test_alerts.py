"""The bell, the title and the notification, as they leave a real tmux."""

import re
import shutil

import pytest

from pando.backend.host.client import HostClient
from pando.backend.workspace.locations import Locations
from support.processes import PANDO, eventually
from support.pty_session import in_terminal
from support.terminal import NEEDS_TMUX, terminal_on

FILES = {"tsconfig.json": None, "a.txt": "a\n"}
FORGED = "\x07\x1b\\\x9c\x1b]2;forged\x07"


def ask(project, name, question):
    with HostClient(Locations.of(project), name) as agent:
        agent.require("task", {"action": "ask", "payload": {"question": question, "waitMs": 0}})


@NEEDS_TMUX
def test_the_person_is_called_from_another_window_and_the_title_comes_back(checkout):
    made = checkout(FILES)
    project = made.rename(made.with_name("a;\x07\x1b]2;b"))
    name = r"a,\x07\x1b]2,b"
    with terminal_on(project) as person:

        def shown(form):
            return person.tmux("display", "-p", "-t", ":0", form).strip()

        def says(form, wanted):
            # Some versions of tmux double a title's backslashes.
            eventually(lambda: shown(form).replace(r"\\x", r"\x") == wanted, 90)

        person.tmux("set", "-g", "remain-on-exit", "on", ";", "set", "-gq", "allow-passthrough", "on")
        person.sees("head 1")
        says("#{pane_title}", f"pando {name}")
        with in_terminal(shutil.which("tmux"), "-u", "-S", person.socket, "attach", TMUX="") as outside:
            outside.sees("History")
            ask(project, "ash", f"First{FORGED}?")
            outside.sees(f"\x1b]9;Pando {name}: ash has a question\x1b\\")
            outside.sees("First")
            assert b"\x1b]2;forged" not in outside.shown

            person.tmux("new-window", "cat")
            says("#{window_bell_flag}", "0")
            ask(project, "elm", "Second?")
            outside.until(lambda: shown("#{window_bell_flag}") == "1")
            says("#{pane_title}", f"(2) needs you - pando {name}")
        person.tmux("send-keys", "-t", ":0", "q")
        says("#{pane_dead} #{pane_title}", f"1 {shown('#{host}')}")


@pytest.mark.parametrize(
    ("setting", "escapes"),
    [
        ("", [b"]2;pando project0", b"]2;(1) needs you", b"]2;(2) needs you", b"]9;Pando project0: elm has", b"]2;"]),
        ('alerts = ["osc777"]', [b"]777;notify;Pando project0;elm has a question"]),
    ],
)
def test_only_what_is_new_calls_and_only_in_the_ways_that_are_set(checkout, pando_home, setting, escapes):
    (pando_home / "config.toml").write_text(f"[workstation]\n{setting}\n")
    ask(project := checkout(FILES), "ash", "Old?")
    with in_terminal(str(PANDO), str(project), TMUX="") as terminal:
        terminal.sees("ash asks: Old?")
        ask(project, "elm", "New?")
        terminal.sees("1 of 2")
        terminal.type("q")
        assert terminal.status() == 0
    sent = re.findall(rb"\x1b(\](?:2|9|777);[^\x1b]*)\x1b\\", terminal.shown)
    assert len(sent) == len(escapes) and all(map(bytes.startswith, sent, escapes)), sent
    assert (b"\x1b\\\x07" in terminal.shown) == (not setting)
