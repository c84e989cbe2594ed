"""Siblings for workspaces that are opened in-process, which have none unless they ask."""

import os

import pytest

from pando.backend.shell.mount.control import missing_for_fuse
from pando.backend.shell.sibling.service import Sibling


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
    return project.workspace.service(Sibling).furnisher.ready()[0].path
