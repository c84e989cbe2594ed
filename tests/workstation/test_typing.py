"""Keys in bursts, pasted lines, and remapped keys that clash."""

import asyncio

import pytest
from textual import events
from textual.keys import _character_to_key

from pando.app.workstation.host_link import attempt
from pando.app.workstation.key_clashes import clashes
from pando.backend.host.client import HostClient
from pando.backend.workspace.locations import Locations
from support.processes import PANDO
from support.pty_session import in_terminal
from support.workstation import asynchronous, rename, workstation_on

FILES = {"a.ts": "export function first() {}\n"}
NAMES = {"\r": "enter", "\t": "tab", "\x0f": "ctrl+o", "\x10": "ctrl+p", "\x1b": "escape"}


def type_ahead(person, text):
    for character in text:
        person.app.post_message(events.Key(NAMES.get(character) or _character_to_key(character), character))


async def burst(person, text):
    type_ahead(person, text)
    await person.settle()


def test_in_a_real_terminal_a_burst_and_a_paste_reach_their_dialogs(checkout):
    project = checkout(FILES)
    with HostClient(Locations.of(project), "helper") as agent:
        agent.require("edit", {"file_path": "b.txt", "content": "b\n"})
        head, heard = agent.require("change", {"action": "status"})["snapshotId"], []

        def hears(text):
            heard.extend(each["message"] for each in agent.require("change", {"action": "status"}).get("notices", ()))
            return any(text in message for message in heard)

        with in_terminal(PANDO, project) as terminal:
            terminal.sees("b.txt")
            terminal.type(">use a guard\r$\x1b[200~cat > made <<END\rone\r\ttwo\rEND\r\x1b[201~\r")
            terminal.until(lambda: hears("use a guard"))
            made = project.with_name(f"{project.name}-pando") / "made"
            terminal.until(lambda: made.exists() and made.read_text() == "one\n\ttwo\n")
            terminal.type("q")
            assert terminal.status() == 0
        assert agent.require("change", {"action": "status"})["snapshotId"] == head


@asynchronous
async def test_every_way_to_a_text_field_takes_what_is_typed_ahead(checkout):
    project = checkout(FILES)
    async with workstation_on(project) as person:
        await person.sees("a.ts")
        # There is no agent to write to, so the text has nowhere to go.
        await burst(person, ">quit")
        assert "No agent" in person.told and person.app.is_running and len(person.app.screen_stack) == 1
        await rename(project, "first", "second")
        await person.sees("head 2")
        for keys in (">", "$", "t", "/", "\x0f", "\x10", "\tjR", "\x10Write to an agent\r", "3n"):
            await burst(person, f"{keys}use a guard")
            field = person.app.focused
            assert (getattr(field, "value", None) or field.text).endswith("use a guard"), keys
            await burst(person, "\x1b" if hasattr(field, "value") else "\x1bd")
        assert person.app.status.head.snapshot_id == "2"


@asynchronous
async def test_escape_drops_what_waits_for_slow_work(checkout):
    async with workstation_on(checkout(FILES), notifications=True) as person:
        await person.sees("a.ts")
        attempt(person.app, asyncio.Event().wait)
        type_ahead(person, "2")
        await person.painted("Still working")
        type_ahead(person, "\x1b$")
        await person.painted("A bash command")
        assert person.app.current_mode == "1"


@pytest.mark.parametrize(
    ("keymap", "other"),
    [
        ({"history-select": "u"}, "history-undo"),
        ({"history-select": "j"}, "down"),
        ({"history-select": ">"}, "message"),
        ({"quit": "a"}, "review-approve"),
        ({"queue-view": "a"}, "review-approve"),
        ({"preview-apply": "j"}, "down"),
        ({"history-select": "u", "history-undo": "s"}, None),
        ({"queue-view": "f"}, None),
        ({"preview-apply": "2"}, None),
    ],
)
def test_a_remapped_key_clashes_only_where_both_actions_apply(keymap, other):
    found = {clash.other.name for clash in clashes(keymap)}
    assert other in found if other else not found


@asynchronous
async def test_a_remapped_key_wins_over_a_default(checkout, pando_home):
    # A default of the same widget, one of a pane within it, and one that has a second key.
    keys = 'screen-jobs = "7"\nscreen-pano = "f"\nhistory-select = "j"\n'
    (pando_home / "config.toml").write_text(f"[workstation.keys]\n{keys}")
    async with workstation_on(checkout({"a.txt": ""})) as person:
        assert all(name in person.told for name in ("screen-inbox", "history-follow")) and "down" not in person.told
        await person.sees("@ 1", "#history")
        assert "(no key) follow" in person.text("KeyBar") and person.app.user_keys["down"] == "down"
        await person.press("j")
        assert "is the head already" in person.told
        await person.press("f")
        assert person.app.current_mode == "3"
        await person.press("7")
        assert person.app.current_mode == "4"
        await person.click("Inbox")
        await person.until(lambda: person.app.current_mode == "7")
