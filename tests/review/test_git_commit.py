"""The git commit of an approval, and the push after it, with real git, hooks, signing and terminals."""

import os
import signal
import subprocess

import pytest

from pando.backend.host.client import HostClient
from pando.backend.workspace.locations import Locations
from support.processes import PANDO, eventually, pando
from support.pty_session import in_terminal
from support.reviews import LINES, commit, edit, person, refusal

FILES = {"tsconfig.json": None, "a.txt": LINES, "b.txt": "b\n"}
# It writes what ends in `?` in capitals, without the mark.
FORMAT = r"sed -i -E 's/(.*)\?$/\U\1/'"


def with_lines(**texts):
    """`at2="x"` puts x on line 2."""
    return "".join(f"{texts.get(f'at{number}', f'line {number}')}\n" for number in range(1, 41))


def git(folder, *arguments):
    done = subprocess.run(["git", *arguments], cwd=folder, check=True, capture_output=True, text=True)
    return done.stdout.removesuffix("\n")


def script(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)


def hook(folder, name, text):
    script(folder / ".git/hooks" / name, text)


def shown(folder, name):
    return git(folder, "show", name) + "\n"


@pytest.fixture
def repository(checkout, monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    folder = checkout(FILES)
    git(folder, "init", "-qb", "main")
    git(folder, "config", "user.name", "Test")
    git(folder, "config", "user.email", "test@example.invalid")
    git(folder, "add", ".")
    git(folder, "commit", "-qm", "First")
    return folder


def approved(opened, files, **fields):
    edit(opened, files)
    return person(opened, "approve", commit(opened), gitCommit=True, **fields)["decision"]["git"]


def staged_by_an_agent(folder):
    with HostClient(Locations.of(folder), "helper") as agent:
        agent.require("edit", {"file_path": "b.txt", "content": "new\n"})
        return agent.require("change", {"action": "commit", "message": "Renew b"})["reviewId"]


def test_the_persons_untracked_and_new_files_stay_out(project, repository):
    for name in ("private.txt", "moved.txt", "staged.txt"):
        (repository / name).write_text(f"{name}\n{LINES}")
    git(repository, "add", "staged.txt")
    opened = project(repository)
    edit(opened, {"private.txt": "renamed\n"})
    assert "does not track private.txt" in refusal(opened, commit(opened), gitCommit=True)["message"]
    files = {"staged.txt": "s\n", "moved.txt": None, "to.txt": f"moved.txt\n{LINES}", "new.txt": "n\n", "b.txt": "c\n"}
    assert approved(opened, files)["untracked"] == ["private.txt", "staged.txt", "to.txt"]
    assert git(repository, "show", "--format=", "--name-only").split() == ["b.txt", "new.txt"]
    assert git(repository, "status", "-s").splitlines() == ["A  staged.txt", "?? private.txt", "?? to.txt"]


@pytest.mark.parametrize("adding", ["git add a.txt", "git add -A"])
def test_a_hook_that_formats_and_adds_commits_none_of_the_persons_work(project, repository, adding):
    (repository / "a.txt").write_text(with_lines(at30="mine?", at35="mine too"))
    (repository / "b.txt").unlink()
    (repository / "notes.txt").write_text("private\n")
    hook(repository, "pre-commit", f"{FORMAT} a.txt; {adding}; echo made > made.txt; git add made.txt")
    made = approved(project(repository), {"a.txt": with_lines(at2="theirs?", at30="mine?", at35="mine too")})
    assert shown(repository, "HEAD:a.txt") == with_lines(at2="THEIRS") and "a.txt" in made["guarded"]
    assert git(repository, "show", "--format=", "--name-only").split() == ["a.txt", "made.txt"]
    assert (repository / "a.txt").read_text() == with_lines(at2="THEIRS", at30="MINE", at35="mine too")
    assert git(repository, "status", "-s").splitlines() == [" M a.txt", " D b.txt", "?? notes.txt"]


def test_a_line_of_the_persons_that_a_hook_moves_stays_out_too(project, repository):
    (repository / "a.txt").write_text(with_lines(at30="line 30\nmine"))
    hook(repository, "pre-commit", "sed -i '/mine/d; 10i mine' a.txt; git add a.txt")
    approved(project(repository), {"a.txt": with_lines(at2="theirs", at30="line 30\nmine")})
    assert shown(repository, "HEAD:a.txt") == with_lines(at2="theirs")


def test_after_a_hook_that_puts_work_aside_the_index_holds_no_revert(project, repository):
    (repository / "a.txt").write_text(with_lines(at20="staged"))
    git(repository, "add", "a.txt")
    (repository / "a.txt").write_text(with_lines(at20="staged", at30="typed"))
    aside = "git diff -U1 > .git/aside; git checkout -q a.txt"
    hook(repository, "pre-commit", f"{aside}; {FORMAT} a.txt; git add a.txt; git apply .git/aside")
    made = approved(project(repository), {"a.txt": with_lines(at2="theirs?", at20="staged", at30="typed")})
    assert "guarded" not in made and shown(repository, "HEAD:a.txt") == with_lines(at2="THEIRS")
    assert shown(repository, ":a.txt") == with_lines(at2="THEIRS", at20="staged")
    assert (repository / "a.txt").read_text() == with_lines(at2="THEIRS", at20="staged", at30="typed")


def test_marks_in_the_index_stay_and_untouched_files_are_not_filtered(project, repository, tmp_path):
    (repository / "large.bin").write_text("large\n")
    os.utime(repository / "large.bin", (1, 1))
    git(repository, "add", ".")
    git(repository, "commit", "-qm", "Second")
    git(repository, "update-index", "--skip-worktree", "a.txt")
    git(repository, "update-index", "--assume-unchanged", "b.txt")
    (repository / "a.txt").write_text(with_lines(at30="local"))
    (repository / ".git/info/attributes").write_text("* filter=noted\n")
    git(repository, "config", "filter.noted.clean", f"echo %f >> {tmp_path}/filtered; cat")
    hook(repository, "pre-commit", "git add -u")
    approved(project(repository), {"a.txt": with_lines(at2="theirs", at30="local"), "b.txt": "c\n"})
    assert set((tmp_path / "filtered").read_text().split()) == {"a.txt", "b.txt"}
    assert git(repository, "ls-files", "-v").splitlines() == ["S a.txt", "h b.txt", "H large.bin"]
    assert shown(repository, "HEAD:a.txt") == with_lines(at2="theirs")


def test_the_agent_hears_of_a_failed_hook_and_its_next_review_completes_the_commit(project, repository):
    hook(repository, "pre-commit", "! git diff --cached | grep debugger")
    opened = project(repository)
    assert "pre-commit hook" in approved(opened, {"a.txt": with_lines(at2="debugger"), "b.txt": "c\n"})["error"]
    notices = opened.ok("change", action="status")["notices"]
    assert any("no git commit" in each["message"] and "+debugger" in each["message"] for each in notices)
    assert git(repository, "status", "-s").splitlines() == [" M a.txt", " M b.txt"]
    made = approved(opened, {"a.txt": with_lines(at2="mended")}, commitMessage="Both\n\nIn one.")
    assert made["reviewIds"] == ["1", "2"] and person(opened, "show", "1")["decision"]["git"] == made
    assert git(repository, "log", "-1", "--format=%B") == "Both\n\nIn one.\n" and not git(repository, "status", "-s")
    assert opened.refused("git-commit", by=None)["code"] == "nothing-to-commit"


def test_trying_again_takes_what_a_hook_mended_but_not_what_was_discarded(project, repository):
    hook(repository, "pre-commit", f"grep -q '?' a.txt || exit 0; {FORMAT} a.txt; exit 1")
    (repository / "a.txt").write_text(with_lines(at30="mine"))
    opened = project(repository)
    assert "error" in approved(opened, {"a.txt": with_lines(at2="theirs?", at30="mine"), "b.txt": "c\n"})
    git(repository, "checkout", "b.txt")
    assert opened.ok("git-status", by=None)["waitingReviewIds"] == ["1"]
    assert opened.refused("git-commit")["code"] == "not-found"
    assert "commit" in opened.ok("git-commit", by=None)["decision"]["git"]
    assert shown(repository, "HEAD:a.txt") == with_lines(at2="THEIRS") and git(repository, "status", "-s") == " M a.txt"


def test_a_hooks_background_child_is_not_waited_for(project, repository, tmp_path):
    (running := tmp_path / "running").touch()
    for name in ("post-checkout", "post-commit"):
        hook(repository, name, f"(while [ -e {running} ]; do sleep 0.1; done) &")
    try:
        opened = project(repository)
        assert "commit" in approved(opened, {"b.txt": "c\n"}, newBranch="topic")
        assert "commit" in approved(opened, {"b.txt": "d\n"})
    finally:
        running.unlink()


@pytest.mark.parametrize(
    ("during", "git_dies", "exists"),
    [("pre-commit", True, False), ("pre-commit", False, True), ("post-commit", True, True)],
)
def test_after_a_crash_it_says_whether_the_commit_exists(repository, tmp_path, during, git_dies, exists):
    request, reached = {"reviewId": staged_by_an_agent(repository)}, tmp_path / "reached"
    hook(
        repository,
        during,
        f"echo $$ > {reached}.new; mv {reached}.new {reached}; while [ -e {reached} ]; do sleep 0.1; done",
    )
    with HostClient(Locations.of(repository)) as client:
        approving = client.submit("review-approve", request | {"gitCommit": True})
        try:
            eventually(reached.exists)
            os.kill(client.host_pid, signal.SIGKILL)
            assert approving.result()["refusal"]["code"] == "host-lost"
            if git_dies:
                os.killpg(os.getpgid(int(reached.read_text())), signal.SIGKILL)
            else:
                assert "not finished yet" in client.require("review-show", request)["decision"]["git"]["error"]
        finally:
            reached.unlink()

        def outcome():
            found = client.require("review-show", request)["decision"]["git"]
            return "yet" not in found.get("error", "") and found

        assert eventually(outcome).get("commit") == (git(repository, "rev-parse", "HEAD") if exists else None)
    assert git(repository, "rev-list", "--count", "HEAD") == ("2" if exists else "1")
    assert git(repository, "status", "-s") == ("" if exists else " M b.txt")


@pytest.fixture
def asking(repository, tmp_path, monkeypatch):
    """Its commits are signed with a passphrase, after a hook's question, and leave a child running."""
    monkeypatch.delenv("SSH_AUTH_SOCK", raising=False)
    key, running = tmp_path / "key", tmp_path / "running"
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-a", "1", "-N", "open sesame", "-f", key], check=True)
    (tmp_path / "signers").write_text(f"test@example.invalid {key.with_suffix('.pub').read_text()}")
    settings = {"gpg.format": "ssh", "user.signingKey": key, "gpg.ssh.allowedSignersFile": tmp_path / "signers"}
    for setting in (*settings.items(), ("commit.gpgSign", "true")):
        git(repository, "config", *setting)
    waiting = f"while [ -e {running} ]; do sleep 0.1; done"
    hook(repository, "commit-msg", '[ -t 1 ] && exec </dev/tty; echo Ticket?; read ticket; echo "$ticket" >> "$1"')
    hook(repository, "post-commit", f"(trap '' HUP; {waiting}; echo late && touch {running}.ended) &")
    running.touch()
    staged_by_an_agent(repository)
    yield repository
    running.unlink(missing_ok=True)


def answer(terminal, passphrase):
    terminal.sees("Ticket?")
    terminal.type("T-7\r")
    terminal.sees("passphrase")
    terminal.type(f"{passphrase}\r")


@pytest.fixture
def remote(repository, tmp_path, monkeypatch):
    """A bare repository, and a `gh` that notes what it was asked."""
    git(tmp_path, "init", "-q", "--bare", "remote.git")
    git(repository, "remote", "add", "origin", tmp_path / "remote.git")
    again = f"[ -e {tmp_path}/asked ] && echo 'a pull request for branch already exists:' >&2 && status=1"
    script(
        tmp_path / "bin/gh", f'{again}\necho "$@" > {tmp_path}/asked; echo https://forge.invalid/pull/7; exit $status'
    )
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}:{os.environ['PATH']}")
    return tmp_path / "remote.git"


def test_on_the_command_line_git_has_the_terminal(asking, tmp_path):
    approving = (PANDO, "-C", asking, "review", "approve", "1", "--yes", "--edit")
    with in_terminal(*approving, GIT_EDITOR="sed -i s/Renew/Edited/") as terminal:
        answer(terminal, "wrong")
        assert terminal.status() == 1 and b"There is no git commit" in terminal.shown
    with in_terminal(PANDO, "-C", asking, "git", "commit") as terminal:
        answer(terminal, "open sesame")
        assert terminal.status() == 0 and b"Committed as" in terminal.shown
    assert git(asking, "log", "-1", "--format=%G? %B").splitlines() == ["G Edited b", "T-7"]
    (tmp_path / "running").unlink()
    eventually((tmp_path / "running.ended").exists)


def test_in_the_workstation_git_has_the_terminal_and_the_branch_is_pushed(asking, remote, tmp_path):
    with in_terminal(PANDO, asking) as terminal:
        terminal.sees("main")
        terminal.type("2")
        terminal.sees("no code to check")
        terminal.type("ae, by hand\rbtopic\r")
        answer(terminal, "open sesame")
        terminal.sees("Committed as")
        terminal.type("\x07r")
        terminal.sees("forge.invalid/pull/7")
        terminal.type("nq")
        assert terminal.status() == 0
    assert git(asking, "log", "-1", "--format=%G? %B").splitlines() == ["G Renew b, by hand", "T-7"]
    assert git(remote, "rev-parse", "topic") == git(asking, "rev-parse", "HEAD")
    assert (tmp_path / "asked").read_text() == "pr create --fill\n"


def test_a_push_sets_the_upstream_and_says_why_it_fails(repository, remote):
    for _ in range(2):
        assert "Pull request: https://forge.invalid/pull/7" in pando(repository, "git", "push", "--pr").stdout
    assert git(repository, "rev-parse", "@{upstream}") == git(remote, "rev-parse", "main")
    git(repository, "commit", "-q", "--amend", "-m", "Rewritten")
    assert "rejected" in pando(repository, "git", "push", status=1).stderr
    job = {"PANDO_JOB_SOCKET": "socket", "PANDO_JOB_ROOT": str(repository), "PANDO_HOME": ""}
    assert "does not work in a job" in pando(repository, "git", "push", status=1, env=os.environ | job).stderr
    git(repository, "remote", "remove", "origin")
    assert "no remote" in pando(repository, "git", "push", status=1).stderr
