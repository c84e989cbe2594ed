"""Siblings for workspaces that are opened in-process, which have none unless they ask."""

import pytest

from pando.backend.shell.sibling.service import Sibling


@pytest.fixture(params=["folder"])
def mode(request):
    return request.param


def sibling_of(project):
    """The path of a `Project`'s sibling, which is opened if need be."""
    return project.workspace.service(Sibling).path
