"""Kills an approval at each of its steps, in forks of one process, and checks what the next start makes of it."""

import itertools
import os
import signal
import sys
import traceback
from pathlib import Path

from pando.backend.checkout.journal import Journal
from pando.backend.tools.registry import all_tools
from pando.backend.workspace.drafts import Draft
from support.projects import Project, tree_of, write_files
from support.reviews import commit, edit, person, status

OLD = {"a.txt": "a\n", "gone/b.txt": "b\n", "swap": "a file\n", "z.txt": "z\n"}
NEW = {
    "a.txt": "A\n",
    "gone": None,
    "swap/c.txt": "c\n",
    "link": Draft("link", "symlink", 0o777, b"a.txt"),
    "z.txt": "Z\n",
}
STEPS = ("os.mkdir", "os.rename", "os.link", "os.symlink", "os.remove", "os.rmdir", "os.chmod")


def survives(checkout, work, steps, then=lambda: os.kill(os.getpid(), signal.SIGKILL)):
    """Whether the work ended before it came to that many changes of the disk."""
    if (child := os.fork()) == 0:
        try:
            opened, count = Project(checkout), itertools.count(1)
            sys.addaudithook(lambda event, _: event in STEPS and next(count) == steps and then())
            work(opened)
            os._exit(0)
        except BaseException:
            traceback.print_exc()
            os._exit(1)
    ending = os.waitpid(child, 0)[1]
    assert ending in (0, signal.SIGKILL)
    return ending == 0


def staged(folder):
    opened = Project(write_files(folder, OLD))
    edit(opened, NEW)
    commit(opened)
    opened.close()
    return folder


def approve(opened):
    return opened.call("review-approve", reviewId="1", by=None)


def restart(checkout):
    opened = Project(checkout)
    Journal(opened.workspace).finish()
    return opened


def contents(checkout):
    return {path: held[:3] for path, held in tree_of(checkout).items()}


def main(root):
    all_tools()
    old = contents(model := staged(root / "model"))
    assert survives(model, approve, 0)
    new, states = contents(model), []
    for step in itertools.count(1):
        checkout = staged(root / f"killed{step}")
        if survives(checkout, approve, step):
            break
        # The recovery is killed too.
        survives(checkout, lambda opened: Journal(opened.workspace).finish(), step % 7 + 1)
        opened = restart(checkout)
        states.append(person(opened, "show", "1")["state"])
        assert contents(checkout) == (new if states[-1] == "approved" else old), step
        if states[-1] == "open":
            person(opened, "approve", "1")
        assert contents(checkout) == new and status(opened) == {}, step
        opened.close()

        # The person saves a file while the host is dead, or just at this step of a host that lives.
        checkout = staged(root / f"edited{step}")

        def save(checkout=checkout):
            (checkout / "z.txt").write_text("Mine\n")

        if step % 2:
            assert not survives(checkout, approve, step)
            save()
        else:
            assert survives(checkout, approve, step, save)
        opened = restart(checkout)
        wanted = new if person(opened, "show", "1")["state"] == "approved" else old
        found = contents(checkout)
        assert found.pop("z.txt.before-approval", old["z.txt"]) == old["z.txt"]
        assert found.pop("z.txt")[2] == b"Mine\n" and found == {k: v for k, v in wanted.items() if k != "z.txt"}, step
        opened.close()
    print(*states)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
