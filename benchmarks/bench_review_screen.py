"""From a key to the paint of a review of 500 files, with its summary and first diff. No terminal is written to."""

import gc
import statistics
import tempfile
import time
from pathlib import Path

from textual import events

from benchmarks.harness import Report, agent_on, fresh_home, wait_until_indexed
from benchmarks.watched import Watched
from pando.app.workstation.review.screen import ReviewScreen

_FILES = 500
_REVIEWS = 3


async def run(report: Report) -> None:
    with tempfile.TemporaryDirectory() as folder:
        (project := Path(folder) / "project").mkdir()
        for number in range(_FILES):
            functions = (f"export function scale{each}(x: number) {{\n  return x * {each};\n}}\n" for each in range(8))
            (project / f"module{number}.ts").write_text(f"export const limit = {number};\n\n" + "\n".join(functions))
        with fresh_home(project) as locations:
            wait_until_indexed(locations)
            app = Watched(locations)
            async with agent_on(project) as agent:
                for _ in range(_REVIEWS):
                    command = "sed -i 's/limit = /limit = 1 + /; s/x [*] 6/x * 6 + 1/' *.ts"
                    job = await agent.call("shell", action="start", command=command)
                    await agent.call("shell", action="status", jobId=job["jobId"], waitMs=30_000)
                    await agent.call("change", action="commit", message="Change every module")
                wait_until_indexed(locations)
                await _measure(report, app)


async def _measure(report: Report, app: Watched) -> None:
    async def opening(key: str, review: int) -> float:
        def is_open() -> bool:
            screen = app.screen
            if not (isinstance(screen, ReviewScreen) and screen.reading and screen.reading.id == str(review)):
                return False
            assert screen.reading.review.file_count == _FILES
            return screen.diff.is_loaded

        started = time.perf_counter()
        app.post_message(events.Key(key, key))
        await app.painted_when(is_open)
        return 1000 * (time.perf_counter() - started)

    gc.freeze()
    async with app.run_test(size=(160, 48)) as pilot:
        while not app.status.divergence or any(worker.group != "connect" for worker in app.workers):
            await pilot.pause()
        report.add(f"Open the Review screen on a review of {_FILES} files", await opening("2", _REVIEWS), "ms", 300)
        times = []
        for review in range(_REVIEWS - 1, 0, -1):
            await pilot.pause()
            times.append(await opening("j", review))
        report.add(f"Open another review of {_FILES} files, median", statistics.median(times), "ms", 300)
        await pilot.press("enter")
        await pilot.pause()
        screen = app.screen
        assert isinstance(screen, ReviewScreen)

        def place() -> object:
            return screen.diff.is_loaded and (screen.diff.place.get("path"), screen.diff.cursor)

        for key, label in (("j", "Move down in its diff"), ("J", "Go to its next file")):
            times = []
            for _ in range(9):
                before, started = place(), time.perf_counter()
                app.post_message(events.Key(key, key))
                await app.painted_when(lambda before=before: place() not in (False, before))  # type: ignore[misc]
                times.append(1000 * (time.perf_counter() - started))
                await pilot.pause()
            report.add(f"{label}, median", statistics.median(times), "ms", 33)
