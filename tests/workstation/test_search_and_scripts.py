"""The workstation's search, and how it shows what went wrong in a script."""

from support.guide_project import FILES
from support.processes import call
from support.workstation import asynchronous, workstation_on


@asynchronous
async def test_searching_and_a_failing_script(checkout, pando_home):
    (pando_home / "config.toml").write_text('[lua]\nfiles = ["f.lua"]')
    script = pando_home / "f.lua"
    script.write_text('_G["pando-input"] = function(c) if c.tool_name == "view" then error("[b]oops") end end')
    folder = checkout(FILES)
    async with workstation_on(folder) as person:
        await person.sees("notes.txt")
        await person.answer("ctrl+f", "users.find((")
        assert person.reading == "src/user.ts:9"
        await person.answer("ctrl+f", "/log.*hello/")
        assert person.reading == "src/main.ts:7"

        call(folder, "view", {"file_path": "notes.txt"}, "--name", "bot", status=1)
        await person.sees("f.lua:1: [b]oops", "#activity")
        assert "oops" in person.told
        script.write_text("\n\nif")
        await person.sees("f.lua:3", "Banner")
        script.write_text("-- Nothing.")
        await person.sees("Scripts reloaded", "#activity")
        assert not person.app.status.trouble
