"""A rename that touches 500 files, as a review."""

import asyncio
import tempfile
import time
from pathlib import Path

from benchmarks.harness import Report, agent_on, fresh_home, median_seconds, wait_until_indexed
from pando.backend.host.client import HostClient
from pando.backend.host.launcher import stop_host
from pando.backend.model.refusal import Json

_FILES = 500


async def run(report: Report) -> None:
    with tempfile.TemporaryDirectory() as folder:
        project = Path(folder, "project")
        _write_project(project)
        with fresh_home(project) as locations:
            async with agent_on(project) as agent:
                await asyncio.to_thread(wait_until_indexed, locations)
                symbol = await agent.symbol("shared", "shared.ts")
                await agent.call("rename-symbol-and-refs", symbolId=symbol["symbolId"], newName="common")
                started = time.perf_counter()
                staged = await agent.call("change", action="commit", message="Rename shared")
                report.add(f"Commit {staged['fileCount']} files", time.perf_counter() - started, "s")
            stop_host(locations)
            wait_until_indexed(locations)
            request = {"reviewId": staged["reviewId"]}
            with HostClient(locations) as client:
                client.require("review-list", {})
                seconds = await median_seconds(lambda run: asyncio.to_thread(_open, client, request, run), 5, 0)
                report.add("Open that review and a file of it, in a new host", 1000 * seconds, "ms", 300)
                started = time.perf_counter()
                client.require("review-approve", request)
                report.add("Approve it", time.perf_counter() - started, "s")


def _open(client: HostClient, request: Json, position: int) -> None:
    files = client.require("review-show", request)["files"]
    client.require("review-file", request | {"fileId": files[position]["fileId"]})


def _write_project(project: Path) -> None:
    project.mkdir()
    (project / "shared.ts").write_text("export const shared = 1;\n")
    functions = "".join(f"export function step{n}(x: number) {{\n  return x + {n};\n}}\n" for n in range(20))
    for number in range(1, _FILES):
        text = f'import {{ shared }} from "./shared";\n{functions}export const value = shared + {number};\n'
        (project / f"file{number}.ts").write_text(text)
