"""Going from a line of a job's output to the code that it names."""

from textual.dom import DOMNode

from pando.app.workstation.code.messages import Jump
from pando.app.workstation.code.reach import loaded_code_screen
from pando.app.workstation.code.screen import CodeScreen
from pando.app.workstation.host_link import host_of, tell
from pando.backend.model.replies.code import Definition
from pando.backend.model.replies.jobs import JobPlaces
from pando.widgets.dialogs import Picker, among
from pando.widgets.row_list import Row


async def go_to_place(node: DOMNode, job_id: str, text: str) -> None:
    app = node.app
    found = await host_of(node).ask("pane-job-places", JobPlaces, jobId=job_id, text=text)
    if not found.places:
        tell(node, f"This row names no file of snapshot {found.snapshot_id}.")
        return
    place: Definition | None = found.places[0]
    if len(found.places) > 1:
        rows = [
            Row([(each.path, ""), (f":{each.line}" if each.line else "", "muted")], target=each)
            for each in found.places
        ]
        place = await app.push_screen_wait(Picker("Which of these?", "Part of a path", among(rows)))
    if not place:
        return
    code = await loaded_code_screen(app)
    if int(found.snapshot_id) not in code.history.entries:
        tell(node, f"History does not show snapshot {found.snapshot_id}, on which this ran.")
    else:
        await app.switch_mode(str(CodeScreen.NUMBER))
        code.history.go_to(int(found.snapshot_id))
        code.history.post_message(Jump(place.spot))
