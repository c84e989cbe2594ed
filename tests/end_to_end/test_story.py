"""An agent renames by ID in rxjs while a person watches: real processes, the real compiler, and keys."""

import re
import shutil

from benchmarks.corpora import corpus
from support.processes import mcp_client, pando
from support.projects import tree_of
from support.workstation import asynchronous, workstation_on


async def ask(agent, tool, **arguments):
    reply = await agent.call_tool(tool, arguments)
    assert not reply.is_error, reply.content
    return reply.structured_content


async def find(agent, name):
    where = {"name": {"exact": name}, "kind": ["function"]}
    reply = await ask(agent, "browse-code", queries=[{"key": "found", "select": "symbols", "where": where}])
    (symbol,) = reply["results"][0]["items"]
    return symbol, reply


def times_of(folder):
    return {path: path.lstat().st_mtime_ns for path in (folder, *folder.rglob("*"))}


@asynchronous
async def test_an_agent_renames_while_the_person_watches(tmp_path):
    project = shutil.copytree(corpus("rxjs"), tmp_path / "rxjs", symlinks=True)
    captured, times = tree_of(project), times_of(project)
    stages = set()

    def note_stage(message):
        stages.add(getattr(getattr(message, "event", None), "stage", None))

    async with workstation_on(project, (180, 30), message_hook=note_stage) as person:
        await person.sees("@ 1 checkout capture", "#history")
        async with mcp_client(project, "--name", "helper") as agent:
            symbol, _ = await find(agent, "isFunction")
            (node_id,) = symbol["declarationNodeIds"]
            read = await ask(agent, "read-node", nodeIds=[node_id])
            assert "export function isFunction(" in read["nodes"][0]["code"]

            await person.answer("o", node_id)
            assert re.search(rf"ƒ isFunction +#{node_id}  ", person.text("#nodes"))
            await person.press("escape")

            renamed = await ask(agent, "rename-symbol-and-refs", symbolId=symbol["symbolId"], newName="isCallable")
            assert (renamed["changedFileCount"], renamed["semanticStatus"]) == (29, "checked")
            await person.sees("helper · 29 files · ✓ checked", "#detail")
            assert re.search(r"@ 2 rename isFunction → isCallable +helper", person.text("#history"))
            assert "- import { isFunction } from" in person.text("#detail")
            assert "+ import { isCallable } from" in person.text("#detail")
            assert re.search(rf"ƒ isCallable +#{node_id} M", person.text("#nodes"))
            assert "helper  rename isFunction → isCallable  snapshot 2 ✓" in person.text("#activity")

            await person.press("j")
            assert re.search(rf"ƒ isFunction +#{node_id}", person.text("#nodes"))
            _, reply = await find(agent, "isCallable")
            assert "notices" not in reply

            await person.press("s")
            await person.sees("@ 1 checkout", "#history")
            other, reply = await find(agent, "noop")
            assert [notice["kind"] for notice in reply["notices"]] == ["head-moved"]
            await ask(agent, "rename-symbol-and-refs", symbolId=other["symbolId"], newName="doNothing")
            await person.sees("@ 3 rename noop → doNothing", "#history")
            graph = ["@ 3 ren", "│ ○ 2 r", "├─╯    ", "◆ 1 che"]
            assert [line[2:9] for line in person.text("#history").split("\n")[1:5]] == graph
        # The agent has left first, and comes back first.
        await person.press("q")
    assert stages & {"capture", "parse", "index"}
    pando(project, "stop")

    async with mcp_client(project, "--name", "helper") as agent:
        assert (await find(agent, "doNothing"))[0]["symbolId"] == other["symbolId"]
        async with workstation_on(project) as person:
            await person.sees("rename noop → doNothing", "#detail")
            assert [line[2:9] for line in person.text("#history").split("\n")[1:5]] == graph
            await person.press("j")
            await person.answer("o", "isCallable")
            assert f"#{node_id} M" in person.text("#nodes")
            await person.press("q")
        assert (await ask(agent, "history"))["head"] == "3"

    pando(project, "export", tmp_path / "first", "--snapshot", "1")
    assert tree_of(tmp_path / "first") == captured == tree_of(project)
    assert times_of(project) == times
