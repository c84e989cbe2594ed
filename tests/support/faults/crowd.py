"""Many agents and the workstation, all starting at once on a project that has no workspace yet."""

import asyncio
import contextlib

from pando.backend.host.client import HostClient
from pando.backend.host.launcher import stop_host
from pando.backend.maintenance.verify import verify
from pando.backend.workspace.locations import Locations
from support.faults.machine import assert_no_traceback, processes_of
from support.processes import eventually, mcp_client
from support.projects import DEFAULT_CONFIG, write_files
from support.workstation import workstation_on


@contextlib.asynccontextmanager
async def over_mcp(checkout, name):
    async with mcp_client(checkout, "--name", name, "--fork", "main") as client:

        async def call(tool, arguments):
            return (await client.call_tool(tool, arguments)).structured_content

        yield call


@contextlib.asynccontextmanager
async def directly(checkout, name):
    with HostClient(Locations.of(checkout), name, fork="main") as client:

        async def call(tool, arguments):
            return await asyncio.wrap_future(await asyncio.to_thread(client.submit, tool, arguments))

        yield call


async def _items(call, select, path, **fields):
    query = {"key": "found", "select": select, "scope": {"files": [path]}, **fields}
    return (await call("browse-code", {"queries": [query]}))["results"][0]["items"]


async def _text(call, path):
    file = (await _items(call, "files", path))[0]
    return file, (await call("read-entry", {"documentId": file["documentId"]}))["text"]


async def _work(connect, checkout, number, rounds):
    """Each renames a symbol of its own in a file that all share, and adds a line to a file that all fight over."""
    async with connect(checkout, f"agent{number}") as call:
        symbol_id = (await _items(call, "symbols", "all.ts", where={"name": {"exact": f"a{number}_0"}}))[0]["symbolId"]
        for turn in range(1, rounds + 1):
            renamed = await call("rename-symbol-and-refs", {"symbolId": symbol_id, "newName": f"a{number}_{turn}"})
            assert renamed["status"] == "applied", renamed
            while True:
                file, text = await _text(call, "log.txt")
                expected = {"documentId": file["documentId"], "expectedDocumentVersionId": file["documentVersionId"]}
                result = await call(
                    "write-entry", {"action": "replace", **expected, "text": f"{text}{number} {turn}\n"}
                )
                if result["status"] == "applied":
                    break
                assert result["refusal"]["code"] == "stale", result


def _hosts(locations):
    running = processes_of(locations.home.parent)
    return [pid for pid, line in running.items() if f"pando.backend.host {locations.checkout} " in line]


def _source(agents, turn):
    return "".join(f"export const a{number}_{turn} = {number};\n" for number in range(agents))


async def crowd(checkout, connect, agents, rounds):
    """The number of snapshots that it ends with."""
    write_files(checkout, {"tsconfig.json": DEFAULT_CONFIG, "all.ts": _source(agents, 0), "log.txt": ""})
    locations, last = Locations.of(checkout), 1 + 2 * agents * rounds
    try:
        work = asyncio.gather(*(_work(connect, checkout, number, rounds) for number in range(agents)))
        async with workstation_on(checkout) as person:
            await work
            await person.sees(f"head {last} ")
            eventually(lambda: _hosts(locations) == [person.app.host.client.host_pid], 20)
        async with directly(checkout, None) as call:
            assert (await call("history", {}))["head"] == str(last)
            assert (await _text(call, "all.ts"))[1] == _source(agents, rounds)
            lines = (await _text(call, "log.txt"))[1].splitlines()
        assert sorted(lines) == sorted(f"{n} {turn}" for n in range(agents) for turn in range(1, rounds + 1))
    finally:
        stop_host(locations)
    assert verify(locations).sound
    assert_no_traceback(locations)
    return last
