"""Runs the change loop on each real set-up. `make fit` runs them all, and `make test` the quick ones."""

import asyncio
import os
import time
import traceback
from unittest import mock

import pytest

from fit.descriptions import SETUPS
from fit.loop import Loop
from fit.projects import make_checkout, user_variables, versions
from pando.backend.jobs.sandbox import why_bubblewrap_fails
from pando.backend.languages.typescript.compiler.install import compiler_executable
from support.agent import Agent
from support.processes import mcp_client
from support.siblings import skip_without


async def run_steps(setup, checkout, variables, row):
    """Goes on after a failed step, so that one run shows all that is wrong."""
    failures = []
    async with mcp_client(checkout, "--name", "ada") as client:
        for title, step in Loop(setup, checkout, variables, Agent(client)).steps().items():
            try:
                row[title] = await step()
            except AssertionError:
                row[title] = "**failed**"
                failures.append(f"{title}: {traceback.format_exc(-2)}")
    return failures


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=() if setup.quick else pytest.mark.fit) for name, setup in SETUPS.items()]
)
def test_loop(name, tmp_path, monkeypatch, record_property):
    skip_without(why_bubblewrap_fails())
    setup = SETUPS[name]
    monkeypatch.setenv("PANDO_TSC", str(compiler_executable()))
    variables = user_variables(setup, tmp_path / "home")
    checkout = make_checkout(name, setup, tmp_path / "shop", variables)
    row = {"Set-up": f"`{name}`", "Versions": versions(setup, tmp_path)}
    started = time.monotonic()
    with mock.patch.dict(os.environ, variables, clear=True):
        failures = asyncio.run(run_steps(setup, checkout, variables, row))
    record_property("row", row | {"Seconds": f"{time.monotonic() - started:.0f}"})
    if failures:
        pytest.fail("\n".join(failures), pytrace=False)
