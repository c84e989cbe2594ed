"""From a key to the paint of a board of 1,000 docs, and of a doc of 256 KiB. No terminal is written to."""

import gc
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from textual import events

from benchmarks.harness import Report, fresh_home, wait_until_indexed
from benchmarks.watched import Watched
from pando.app.workstation.pano.screen import PanoScreen
from pando.backend.model.limits import MAX_MARKDOWN_BYTES
from pando.backend.pano.board import Board
from pando.backend.pano.docs import DocContent
from pando.backend.pano.members import Writer
from pando.backend.workspace.workspace import system_clock

_DOCS = 1000
_RUNS = 3
_SECTION = """\
## Step {0}

Move **part {0}** behind the `gateway`, as [the design](pando://doc/1) says, and keep its callers working meanwhile.

- [x] Write the migration for part {0}
- [ ] Switch the readers of part {0} over
  - [ ] Watch the *error rate* for a day

```sh
npm test -- part-{0}
```

"""


async def run(report: Report) -> None:
    with tempfile.TemporaryDirectory() as folder, fresh_home(Path(folder)) as locations:
        _fill(Board(locations.home, system_clock))
        wait_until_indexed(locations)
        boards, docs = [], []
        for _ in range(_RUNS):
            app = Watched(locations)
            # As `pando open` does.
            gc.collect()
            gc.freeze()
            async with app.run_test(size=(160, 48)) as pilot:
                while not app.status.head:
                    await pilot.pause()
                await pilot.pause(0.5)
                boards.append(await _milliseconds(app, "3", lambda screen: screen.board.cards))
                while isinstance(app.screen, PanoScreen) and len(app.screen.board.cards) < _DOCS:
                    await pilot.pause()
                docs.append(await _milliseconds(app, "enter", lambda screen: screen.doc.rows))
        report.add(f"Key to first paint of a board of {_DOCS:,} docs, median", statistics.median(boards), "ms", 300)
        report.add("Key to first paint of a doc of 256 KiB, median", statistics.median(docs), "ms", 300)


async def _milliseconds(app: Watched, key: str, is_shown: Callable[[PanoScreen], object]) -> float:
    started = time.perf_counter()
    app.post_message(events.Key(key, None))
    await app.painted_when(lambda: isinstance(app.screen, PanoScreen) and is_shown(app.screen))
    return 1000 * (time.perf_counter() - started)


def _fill(board: Board) -> None:
    """The large doc is the newest, and so the first card."""
    with board.database.transaction():
        for number in range(1, _DOCS):
            board.docs.save(Writer(), DocContent(f"Plan {number}", _SECTION.format(number)))
        large = "".join(_SECTION.format(number) for number in range(_DOCS))[:MAX_MARKDOWN_BYTES]
        assert len(large) == MAX_MARKDOWN_BYTES
        board.docs.save(Writer(), DocContent("Everything", large))
    board.database.close()
