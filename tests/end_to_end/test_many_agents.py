"""Several agents at once with default settings, each through a `pando serve` of its own."""

import asyncio
import contextlib
import json
import subprocess
import sys

from support.processes import mcp_client, pando
from support.workstation import asynchronous

PRICES = '''"""Prices."""


def total(prices):
    return sum(prices)


def rate():
    return 1
'''
FILES = {"tsconfig.json": None, "prices.py": PRICES, "notes.txt": "".join(f"{n}\n\n\n\n" for n in range(8))}


async def ask(agent, tool, **arguments):
    reply = await agent.call_tool(tool, arguments)
    assert not reply.is_error, reply.content
    return reply.structured_content


@contextlib.asynccontextmanager
async def windows(project, count):
    """A failure does not pass through the clients, each of which would wrap it in two exception groups."""
    stack = contextlib.AsyncExitStack()
    try:
        yield [await stack.enter_async_context(mcp_client(project)) for _ in range(count)]
    finally:
        await stack.aclose()


async def work(agent, number):
    """All add a function to one module and a line to one text. One renames what the others come to call."""
    name = "subtotal" if number == 3 else "total"
    if number == 3:
        await ask(agent, "rename-symbol-and-refs", file_path="prices.py", name="total", newName=name)
    added = f"    return 1\n\n\ndef plus_{number}(prices):\n    return {name}(prices) + {number}\n"
    test = f"from prices import plus_{number}, {name}\n\nassert plus_{number}([1]) == {name}([1, {number}])\n"
    edits = [
        {"file_path": "prices.py", "old_string": "    return 1\n", "new_string": added},
        {"file_path": f"test_{number}.py", "content": test},
    ]
    await ask(agent, "edit", edits=edits)
    command = f"python3 -B test_{number}.py && sed 's/^{number}$/done {number}/' notes.txt > new && mv new notes.txt"
    job = await ask(agent, "shell", action="run", command=command, waitMs=60_000)
    assert job["exitCode"] == 0, job
    return await ask(agent, "change", action="commit", message=f"Add plus_{number}")


@asynchronous
async def test_eight_agents_edit_test_and_commit_at_once_and_all_eight_reviews_land(checkout):
    project = checkout(FILES)
    async with windows(project, 8) as agents:
        commits = await asyncio.gather(*map(work, agents, range(8)))
        assert len({each["fork"] for each in commits}) == len({each["author"] for each in commits}) == 8
        for number, each in enumerate(commits):
            files = json.loads(pando(project, "review", "show", each["reviewId"], "--json").stdout)["files"]
            expected = {key: [each["author"]] for key in ["notes.txt", "prices.py", f"test_{number}.py"]}
            assert {file["path"]: file["authors"] for file in files} == expected
        # The rename lands after some of the new calls, and before the others.
        for pair in (commits[:2], commits[2:4], commits[4:6], commits[6:]):
            approvals = [("review", "approve", each["reviewId"], "--yes") for each in pair]
            await asyncio.gather(*(asyncio.to_thread(pando, project, *approval) for approval in approvals))
        for agent in agents:
            assert (await ask(agent, "change", action="review"))["state"] == "approved"
        forks = json.loads(pando(project, "fork", "list", "--json").stdout)["forks"]
    assert len(forks) == 8 and {(fork["behind"], fork["changedFileCount"]) for fork in forks} == {(0, 0)}
    assert (project / "notes.txt").read_text() == "".join(f"done {n}\n\n\n\n" for n in range(8))
    assert "def total" not in (project / "prices.py").read_text()
    for number in range(8):
        subprocess.run([sys.executable, "-B", f"test_{number}.py"], cwd=project, check=True)
    pando(project, "verify")


@asynchronous
async def test_two_windows_of_one_client_commit_and_undo_only_their_own_work(checkout):
    project = checkout(FILES)
    async with windows(project, 2) as (first, second):
        await ask(first, "edit", file_path="first.txt", content="one\n")
        await ask(second, "edit", file_path="second.txt", content="two\n")
        mistake = await ask(first, "edit", file_path="mistake.txt", content="oops\n")
        await ask(second, "edit", file_path="later.txt", content="later\n")
        await ask(first, "history", select=mistake["previousSnapshotId"])
        commits = [await ask(each, "change", action="commit", message="Mine") for each in (second, first)]
        assert [(each["fileCount"], each["superseded"]) for each in commits] == [(2, []), (1, [])]
        for each in commits:
            pando(project, "review", "approve", each["reviewId"], "--yes")
    assert {path.name for path in project.glob("*.txt")} == {"first.txt", "second.txt", "later.txt", "notes.txt"}
