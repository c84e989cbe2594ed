"""A diff that is longer than one page of the host's."""

from pando.backend.host.client import HostClient
from pando.backend.model.limits import CHANGE_PAGE_ROWS
from pando.backend.workspace.locations import Locations
from support.workstation import asynchronous, workstation_on


@asynchronous
async def test_the_last_row_of_a_long_diff_is_that_of_its_last_file(checkout):
    project = checkout({"a.txt": ""})
    edits = [
        {"file_path": f"{name}.txt", "content": "line\n" * CHANGE_PAGE_ROWS + f"end of {name}\n"} for name in "xyz"
    ]
    with HostClient(Locations.of(project), "helper") as agent:
        agent.require("edit", {"edits": edits})
    async with workstation_on(project) as person:
        await person.sees("x.txt", "#detail")
        change = person.code.detail.change
        assert change.count < 2 * CHANGE_PAGE_ROWS
        await person.press("enter", "G")
        await person.sees("end of z", "#detail")
        assert sum(row.is_heading for row in change.rows) == 3

        await person.press("6")
        await person.sees("x.txt", "#work-diff")
        await person.press("enter", "G")
        await person.sees("end of z", "#work-diff")
        assert sum(row.is_heading for row in person.app.screen.diff.rows) == 3
