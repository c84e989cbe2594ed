"""Following a link out of the Pano: to the code, to a review, or to the person's browser."""

import shutil
import subprocess
import sys
import threading
from dataclasses import dataclass

from textual.dom import DOMNode
from textual.message import Message

from pando.app.workstation.code.messages import Jump
from pando.app.workstation.code.reach import loaded_code_screen
from pando.app.workstation.code.screen import CodeScreen
from pando.app.workstation.host_link import host_of, tell
from pando.backend.model.refusal import Refusal
from pando.backend.model.replies.code import FoundPlaces
from pando.backend.model.replies.history import SnapshotSummary
from pando.backend.model.replies.pano import PanoState
from pando.backend.model.snapshots import MAIN, PERSON
from pando.backend.pano.validation import SUPERVISOR


@dataclass
class Followed(Message):
    """`origin` is the writer of the text that holds the link."""

    link: str
    origin: str = PERSON.name


async def jump(node: DOMNode, kind: str, number: str, origin: str, seen_in: int = 0) -> None:
    """Snapshots, nodes and reviews count anew in each workspace, so a link means those of the one that wrote it.

    A node is shown at the head: that of the fork which made snapshot `seen_in`, or else the person's.
    """
    app, host = node.app, host_of(node)
    if origin not in (PERSON.name, SUPERVISOR, (await host.ask("pano-state", PanoState)).workspace):
        raise Refusal("not-found", f"That {kind} is in the workspace {origin}.", "Follow the link from there.")
    missing = Refusal("not-found", f"This workspace has no {kind} {number}.", "The link may be for another one.")
    if kind == "review":
        from pando.app.workstation.review.screen import ReviewScreen

        await host.call("review-show", reviewId=number)
        await app.switch_mode(str(ReviewScreen.NUMBER))
        if isinstance(app.screen, ReviewScreen):
            app.screen.queue.go_to(number)
        return
    code = await loaded_code_screen(app)
    if kind == "snapshot":
        if int(number) not in code.history.entries:
            raise missing
        await app.switch_mode(str(CodeScreen.NUMBER))
        code.history.go_to(int(number))
        code.bring_forward(code.history)
    else:
        head = (await host.ask("pane-head", SnapshotSummary)).snapshot_id
        if (seen := code.history.entries.get(seen_in)) and seen.fork not in (MAIN, host.fork):
            head = code.history.forks[seen.fork].head if seen.fork in code.history.forks else seen.snapshot_id
        found = (await host.ask("pane-find", FoundPlaces, snapshotId=head, text=f"#{number}")).places
        if not found or found[0].kind == "directory" or int(head) not in code.history.entries:
            raise missing
        await app.switch_mode(str(CodeScreen.NUMBER))
        code.history.go_to(int(head))
        code.history.post_message(Jump(found[0]))


def open_outside(node: DOMNode, url: str) -> None:
    """Only web addresses are handed on: other schemes can start programs."""
    if not url.lower().startswith(("http://", "https://")):
        raise Refusal("not-found", f"{url[:200]} leads nowhere that Pando knows.", "Check the link.")
    node.app.copy_to_clipboard(url)
    if opener := shutil.which("open" if sys.platform == "darwin" else "xdg-open"):
        quiet = subprocess.DEVNULL
        process = subprocess.Popen([opener, url], stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True)
        threading.Thread(target=process.wait, name="opener", daemon=True).start()
    tell(node, f"{'Opened and copied' if opener else 'Copied'} {url[:200]}")
