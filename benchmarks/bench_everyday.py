"""The calls and bytes that ten everyday tasks take with Pando, against an agent's own tools."""

import subprocess
import tempfile
from pathlib import Path

from benchmarks.everyday.agents import Bill, PandoAgent, PlainAgent, ScriptedAgent
from benchmarks.everyday.app import app
from benchmarks.everyday.tasks import TASKS
from benchmarks.harness import PANDO, Report, agent_on, fresh_home

_SHARE = 0.7


async def run(report: Report) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        checkout, frugal, usual = (_copy(Path(scratch, name)) for name in ("pando", "frugal", "usual"))
        with fresh_home(checkout):
            _pando(checkout, "allow", "network", "on")
            async with agent_on(checkout) as agent:
                ours = await _bills(PandoAgent(agent.client))
                _pando(checkout, "export", f"{scratch}/result")
        theirs = await _bills(PlainAgent(frugal, whole_files=False))
        whole = await _bills(PlainAgent(usual, whole_files=True))
        for folder in (frugal, usual):
            subprocess.run(["diff", "-r", "-x", "node_modules", "-x", ".git", f"{scratch}/result", folder], check=True)

    for task, own, plain, more in zip(TASKS, ours, theirs, whole, strict=True):
        report.add(f"{task}: calls", own.calls, "calls", min(plain.calls, more.calls), "plain tools")
        report.add(f"{task}: bytes (plain: {more.total_bytes}; {plain.total_bytes})", own.total_bytes, "B")
    # The second is a floor for plain tools, which an agent reaches only if it knows each line beforehand.
    for work, plain_bills, share in (("whole files", whole, _SHARE), ("only the lines needed", theirs, None)):
        sizes = f"{_total(ours)} bytes of {_total(plain_bills)}"
        report.add(f"All ten, where Read gets {work}: {sizes}", _total(ours) / _total(plain_bills), "×", share)


async def _bills(agent: ScriptedAgent) -> list[Bill]:
    bills = []
    for task in TASKS.values():
        agent.bill = Bill()
        await task(agent)
        bills.append(agent.bill)
    return bills


def _total(bills: list[Bill]) -> int:
    return sum(bill.total_bytes for bill in bills)


def _copy(parent: Path) -> Path:
    parent.mkdir()
    subprocess.run(["cp", "-a", app(), parent / "shop"], check=True)
    subprocess.run(["git", "init", "-q"], cwd=parent / "shop", check=True)
    return parent / "shop"


def _pando(checkout: Path, *arguments: str) -> None:
    subprocess.run([PANDO, "-C", checkout, *arguments], check=True, stdout=subprocess.DEVNULL)
