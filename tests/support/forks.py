"""Driving the forks of an in-process project. On each, the agent has the fork's name."""

from pando.backend.sibling.service import Sibling
from support.reviews import LINES


def lines(*numbers):
    return "".join(line.upper() if number in numbers else line for number, line in enumerate(LINES.splitlines(True), 1))


def change(project, fork, files, by=None):
    edits = [{"file_path": path, "content": content} for path, content in files.items()]
    return project.ok("edit", edits=edits, by=by or fork, fork=fork)


def commit(project, fork, **fields):
    return project.ok("change", action="commit", message=f"Work of {fork}", by=fork, fork=fork, **fields)["reviewId"]


def authors(project, fork):
    return {
        each["path"]: each["authors"] for each in project.ok("change", action="status", by=None, fork=fork)["files"]
    }


def forks(project):
    return {fork["name"]: fork for fork in project.ok("fork", action="list", by=None)["forks"]}


def text_of(project, fork, path="a.txt"):
    view = project.workspace.on_fork(fork).view()
    return view.content(view.manifest.by_path[path]).decode()


def folder_of(project, fork):
    return project.workspace.on_fork(fork).service(Sibling).in_step()[0].path
