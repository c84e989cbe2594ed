"""A slow answer is shown as a wait, never as the answer to something else."""

import asyncio
import re

from textual.app import App

from pando.widgets.dialogs import Picker
from pando.widgets.row_list import Row
from support.workstation import Person, asynchronous


@asynchronous
async def test_a_slow_search_drops_stale_rows_and_counts_its_seconds():
    answered = asyncio.Event()

    async def search(text):
        if text:
            await answered.wait()
        return [Row([(f"found <{text}>", "")], target={"text": text})], ""

    async with App().run_test() as pilot:
        person = Person(pilot)
        await pilot.app.push_screen(picker := Picker("Go to", "", search))
        await person.sees("found <>")
        picker.focused.value = "x"
        await person.painted(" s")
        assert re.search(r"Searching… \d+ s", person.text()) and "found" not in person.text()
        answered.set()
        await person.sees("found <x>")
