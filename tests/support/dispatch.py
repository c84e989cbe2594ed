"""Scripted agents that work on tasks. A task's title tells its agent what to do."""

from support.processes import eventually
from support.started import Person, add_recipe, rule

COMMIT = {"call": "change", "with": {"action": "commit", "message": "Done"}}


def write(name, text):
    return {"call": "edit", "with": {"file_path": name, "content": text}}


def add_worker(*rules, name="scripted"):
    """`Write a` commits a.md, which lists the files that its fork began with. The turn of `Hold` never ends."""
    listing = {"shell": "ls > /tmp/seen; mv /tmp/seen $1.md"}
    add_recipe(
        name,
        *rules,
        rule(r"Task \d+: Write (\w+)", listing, COMMIT),
        rule(r"Task \d+: Hold", {"say": "Holding."}, {"sleep": 600}),
        rule(r"Task \d+: Crash", {"say": "Falling."}, {"exit": 3}),
        rule(r"Task \d+: Idle", {"say": "Nothing to do."}),
        rule(r"Now write (\w+)", listing, COMMIT),
    )


class Planner(Person):
    def task(self, action, **payload):
        return self.ok("task", action=action, payload=payload)

    def save(self, markdown, doc_id=None):
        earlier = {"id": doc_id, "version": self.read(doc_id)["version"]} if doc_id else {}
        return self.ok("pano", action="save", payload={"title": "Plan", "markdown": markdown, **earlier})["id"]

    def read(self, doc_id="1"):
        return self.ok("pano", action="read", payload={"id": doc_id})

    def hand_out(self, markdown, **fields):
        return self.ok("checklist-hand-out", id=self.save(markdown), **{"recipe": "scripted", **fields})

    def reaches(self, task_id, status, note=""):
        """Wait until the task has this status and a note with these words, and give it."""

        def reached():
            task = self.task("get", id=str(task_id))
            return task["status"] == status and note in task.get("note", "") and task

        try:
            return eventually(reached, 180)
        except AssertionError as error:
            raise AssertionError((self.task("list"), self.ok("agent-list"))) from error

    def land(self, task_id, **fields):
        """Approve the task's review, once there is one."""
        review = self.reaches(task_id, "ongoing", "awaits you")["links"]["reviews"][-1]
        return self.ok("review-approve", reviewId=review["id"], **fields)

    def names(self):
        return [agent["name"] for agent in self.ok("agent-list")["agents"]]

    def forks(self):
        return [fork["name"] for fork in self.ok("fork", action="list")["forks"]]
