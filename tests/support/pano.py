"""Two workspaces at one board, with a clock that the test moves."""

import base64
from datetime import UTC, datetime, timedelta

import pytest

from support.projects import Project, write_files


class Clock:
    def __init__(self):
        self.now = datetime(2030, 1, 1, tzinfo=UTC)

    def __call__(self):
        return self.now

    def advance(self, **time):
        self.now += timedelta(**time)


class Seated(Project):
    def pano(self, action, by="tester", **payload):
        return self.ok("pano", action=action, payload=payload, by=by)

    def task(self, action, by="tester", **payload):
        return self.ok("task", action=action, payload=payload, by=by)

    def refusal(self, action, tool="pano", **payload):
        return self.refused(tool, action=action, payload=payload)

    def save(self, markdown="text", **payload):
        return self.pano("save", **{"title": "Plan", "markdown": markdown, **payload})

    def markdown(self, doc):
        return self.pano("read", id=doc["id"], by=None)["markdown"]

    def item(self, doc, index, **change):
        """As the person changes the item on the screen."""
        shown = self.ok("pano-doc", id=doc["id"], by=None)
        key = next(block["key"] for block in shown["blocks"] if block.get("index") == index)
        return self.call("pano-item", id=doc["id"], version=shown["version"], index=index, key=key, by=None, **change)


def file(name, content=b"x", **fields):
    return {"filename": name, "data": base64.b64encode(content).decode(), **fields}


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def seated(tmp_path, clock):
    opened = []

    def open_workspace(path, files=None):
        opened.append(Seated(write_files(tmp_path / path, files or {}), clock=clock))
        return opened[-1]

    yield open_workspace
    for each in opened:
        each.close()


@pytest.fixture
def web(seated):
    return seated("web")


@pytest.fixture
def api(seated):
    return seated("api")
