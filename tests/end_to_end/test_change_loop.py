"""The change loop with real processes: an MCP agent, its jobs, the host and the person's command line."""

import asyncio
import json
import subprocess
import sys
from pathlib import Path

from pando.backend.host.client import HostClient
from pando.backend.jobs.sandbox import why_bubblewrap_fails
from pando.backend.workspace.locations import Locations
from support.agent import Agent
from support.guide_project import FILES
from support.processes import mcp_client, pando
from support.projects import tree_of
from support.siblings import skip_without


def test_from_an_agents_edits_to_the_checkout(checkout):
    folder, twin = checkout(FILES), checkout(FILES)

    async def story():
        async with mcp_client(folder, "--name", "ada") as client:
            agent = Agent(client)
            found = await agent.call(
                "browse-code",
                queries=[
                    {
                        "key": "k",
                        "select": "symbols",
                        "scope": {"files": ["src/user.ts"]},
                        "where": {"name": {"exact": "getUser"}},
                    }
                ],
            )
            symbol = found["results"][0]["items"][0]["symbolId"]
            await agent.call("rename-symbol-and-refs", symbolId=symbol, newName="fetchProfile")
            output = await agent.run(
                "cd src && sed -i s/Hello/Howdy/ main.ts && status | grep draft && diff main.ts | grep -c Howdy"
                " && sh -c 'diff -v | grep -c ^diff; command -v status'; diff <(echo a) <(echo b) | tail -1;"
                " commit -m 'Rename it' | tail -1"
            )
            assert output.splitlines() == [
                "modified  src/main.ts  (ada, draft)",
                "1",
                "1",
                "+b",
                "Review 1 has 2 files, and awaits approval.",
            ]
            assert tree_of(folder) == tree_of(twin)

            waiting = asyncio.create_task(agent.call("change", action="review", waitMs=120_000))
            await asyncio.to_thread(pando, folder, "review", "comment", "1", "Say Hi", "--at", "src/main.ts:7")
            (comment,) = (await waiting)["comments"]
            assert (comment["text"], comment["line"]) == ("Say Hi", 7) and "Howdy" in comment["code"]
            await agent.run("sed -i s/Howdy/Hi/ src/main.ts")
            second = await agent.call("change", action="commit", message="Rename it")
            assert (second["reviewId"], second["superseded"]) == ("2", ["1"])
            assert "newer review 2" in pando(folder, "review", "approve", "1", "--yes", status=1).stderr

            shown, patch = pando(folder, "review", "show", "2").stdout, pando(folder, "diff").stdout
            assert (
                "renamed getUser → fetchProfile, 2 references" in shown
                and '+    console.log(greet(user, "Hi"));' in shown
            )
            pando(folder, "review", "approve", "2", input="n\n", status=1)
            assert tree_of(folder) == tree_of(twin)
            pando(folder, "review", "approve", "2", input="y\n")
            subprocess.run(["git", "apply"], cwd=twin, input=patch, text=True, check=True)
            assert tree_of(folder) == tree_of(twin) and "fetchProfile" in (folder / "src/user.ts").read_text()
            assert pando(folder, "status").stdout == ""

            assert (await agent.call("change", action="review"))["state"] == "approved"
            kinds = [each["kind"] for each in agent.notices if each["kind"].startswith("review")]
            assert kinds == ["review-comment", "review-decided"]

    asyncio.run(story())


def test_nothing_offered_to_an_agent_decides_a_review_or_widens_its_rights(checkout, pando_home):
    skip_without(why_bubblewrap_fails())
    folder = checkout(FILES)
    before = tree_of(folder)
    asked = {"review-approve": {"reviewId": "1"}, "allow": {"right": "network", "setting": "on"}}

    async def story():
        async with mcp_client(folder, "--name", "ada") as client:
            agent = Agent(client)
            await agent.run("echo more >> notes.txt && commit -m More")
            names = {tool.name for tool in (await client.list_tools()).tools}
            assert "change" in names and not {name for name in names if name.startswith(("review", "allow", "sync"))}
            for tool, arguments in asked.items():
                assert (await agent.call(tool, **arguments))["refusal"]["code"] == "not-found"
                step = await agent.call("transaction", steps=[{"tool": tool, "arguments": arguments}])
                assert step["refusal"]["code"] == "invalid-request"
            assert (await agent.call("change", action="approve", reviewId="1"))["refusal"]["code"] == "invalid-request"
            await agent.run(
                "pando status | grep notes.txt && pando -C . diff | grep more && ! pando -C / status"
                f" && bash -c '{sys.executable} -P -m pando.app pano save --title Note --markdown x --json' | grep ada"
                """ && pando call change '{"action": "status"}' | grep notes.txt"""
                " && pando review approve 1 --yes 2>&1 | grep 'not work in a job'"
            )
            # Even Pando's own command line finds, in a job, neither the host nor its data, and no checkout to write.
            # Where that home lies in the job's own /tmp, it starts an empty workspace there, which goes with the job.
            await agent.run(
                f"export PANDO_HOME={pando_home}; pando -C {folder} allow network on;"
                f" ! pando -C {folder} review approve 1 --yes && ! cat {folder}/notes.txt"
                f" && ! echo x > {folder}/notes.txt"
            )

    asyncio.run(story())
    assert tree_of(folder) == before
    assert [each["state"] for each in json.loads(pando(folder, "review", "list", "--json").stdout)["reviews"]] == [
        "open"
    ]
    rights = json.loads(pando(folder, "allow", "--json").stdout)
    assert not rights["workspace"]["network"] and not rights["agents"][0]["network"]


def test_the_persons_commands_from_a_folder_of_the_project(checkout):
    folder = checkout(FILES)
    with HostClient(Locations.of(folder)) as client:
        sibling = Path(client.require("sibling", {})["path"])
        (sibling / "src/format.ts").write_text('export const SEPARATOR: number = ", ";\n')
        built = pando(folder, "build", "format.ts", cwd=sibling / "src", status=1).stdout
        assert built.startswith("src/format.ts:1:14: error 2322")
        assert "DOES NOT BUILD" in pando(folder, "commit", "-m", "Break \x1b[2J", "--force").stdout
        assert pando(folder, "review", "list").stdout.startswith("1  open  FORCED  Break \\x1b[2J")
        (folder / "src/format.ts").write_text("export {};\n")
        assert "1 conflict to resolve" in pando(folder, "review", "approve", "1", input="y\ny\n", status=1).stdout
        assert "Reverted 1 file" in pando(folder, "revert", ".", cwd=folder / "src").stdout
        assert tree_of(sibling) == tree_of(folder)
