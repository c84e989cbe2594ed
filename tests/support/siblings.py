"""Siblings for workspaces that are opened in-process, which have none unless they ask."""

import os

import pytest

from pando.backend.sibling.fuse.control import missing_for_fuse
from pando.backend.sibling.service import Sibling


def skip_without(reason):
    if reason:
        (pytest.fail if os.environ.get("PANDO_TEST_EVERYTHING") else pytest.skip)(reason)


@pytest.fixture(params=["fuse", "folder"])
def mode(request, pando_home):
    if request.param == "fuse":
        skip_without(missing_for_fuse())
    (pando_home / "config.toml").write_text(f'[sibling]\nmode = "{request.param}"\n')
    return request.param


def sibling_of(project):
    """The path of a `Project`'s sibling, which is opened if need be, once it is complete."""
    return project.workspace.service(Sibling).extras.ready()[0].path


def run(project, command, **options):
    """Run a job to its end. The result is its status, with `stdout` and `stderr`."""
    job = project.ok("shell", action="start", command=command, **options)
    own = {"jobId": job["jobId"]} | {key: options[key] for key in ("by", "fork") if key in options}
    while job["state"] == "running":
        job = project.ok("shell", action="status", waitMs=30_000, **own)
    for stream in ("stdout", "stderr"):
        job[stream] = project.ok("shell", action="read", stream=stream, maxBytes=65_536, **own)["text"]
    return job


def output_of(project, command, **options):
    job = run(project, command, **options)
    assert job.get("exitCode") == 0, job["stdout"][-3000:] + job["stderr"][-3000:]
    return job["stdout"]
