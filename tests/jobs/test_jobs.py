"""The shell tool, and the person's view of jobs."""

import contextlib
import json
import os
import resource
import socket
import subprocess
from pathlib import Path

import pytest

from pando.backend.jobs.environment import pnpm_store
from pando.backend.jobs.sandbox import why_bubblewrap_fails
from pando.backend.jobs.service import Jobs
from pando.backend.model.limits import MAX_JOB_OUTPUT_BYTES
from pando.backend.model.replies.base import to_wire
from support.processes import eventually, pando
from support.projects import tree_of, write_files
from support.siblings import output_of, run, sibling_of, skip_without

FILES = {"a.ts": "export const one = 1;\n"}
NO_JOB = "00000000-0000-0000-0000-000000000000"


@pytest.fixture(params=[True, False], ids=["confined", "unconfined"])
def confined(request, pando_home):
    if request.param:
        skip_without(why_bubblewrap_fails())
    (pando_home / "config.toml").write_text(f"[jobs]\nconfine = {json.dumps(request.param)}\n")
    return request.param


def processes_named(word):
    found = []
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        with contextlib.suppress(OSError):
            found += [path] if path.read_bytes().startswith(word.encode()) else []
    return found


def test_jobs_run_end_and_leave_no_process(project, confined, monkeypatch):
    opened, events = project(FILES), []
    opened.workspace.events.subscribe(lambda event: events.append(to_wire(event)))
    job = run(opened, "cat a.ts; cat; echo oops >&2; pwd; exit 3")
    assert (job["state"], job["exitCode"], job["snapshotId"], job["confined"]) == ("exited", 3, "1", confined)
    assert (job["stdout"], job["stderr"]) == (f"{FILES['a.ts']}{sibling_of(opened)}\n", "oops\n")
    assert "warnings" not in job
    assert [event["job"]["state"] for event in events if event["kind"] == "job"] == ["running", "exited"]
    assert run(opened, "kill -KILL $$")["exitCode"] == 137
    assert output_of(opened, "echo long #" + "😀" * 60_000) == "long\n"

    name = f"sleeper-{os.getpid()}"
    sleeper = f"(exec -a {name} sleep 600) &"
    assert output_of(opened, f"{sleeper} echo done") == "done\n"
    stubborn = opened.ok("shell", action="start", command=f"trap '' TERM; {sleeper} wait", timeoutMs=1000)["jobId"]
    assert opened.ok("shell", action="status", jobId=stubborn, waitMs=30_000)["state"] == "timed-out"
    eventually(lambda: not processes_named(name))
    monkeypatch.setattr("pando.backend.jobs.process.JOB_GRACE_SECONDS", 600)
    polite = opened.ok("shell", action="start", command=f"trap 'echo bye; exit' TERM; {sleeper} echo up; wait")["jobId"]
    eventually(lambda: opened.ok("shell", action="read", jobId=polite)["text"] and processes_named(name))
    assert opened.workspace.busy
    for _ in range(2):
        cancelled = opened.ok("shell", action="cancel", jobId=polite)
        assert cancelled["state"] == "cancelled" and "exitCode" not in cancelled
    assert opened.ok("shell", action="read", jobId=polite)["text"] == "up\nbye\n"
    eventually(lambda: not processes_named(name))


def test_requests_and_offsets(project):
    opened = project(FILES)
    for request in (
        {"action": "start"},
        {"action": "start", "command": "true", "waitMs": 0},
        {"action": "start", "command": "true", "timeoutMs": 999},
        {"action": "start", "command": "a\0b"},
        {"action": "status", "jobId": NO_JOB, "offset": 0},
        {"action": "read", "jobId": NO_JOB, "maxBytes": 3},
        {"action": "cancel", "jobId": "1"},
    ):
        assert opened.refused("shell", request)["code"] == "invalid-request"
    assert opened.refused("shell", action="cancel", jobId=NO_JOB)["code"] == "not-found"

    job = run(opened, r"printf 'aé€😀\xff\x80z\xe2\x82'")["jobId"]
    for size in range(4, 9):
        pieces = [{"nextOffset": 0, "exhausted": False, "text": ""}]
        while not pieces[-1]["exhausted"]:
            pieces.append(opened.ok("shell", action="read", jobId=job, offset=pieces[-1]["nextOffset"], maxBytes=size))
        assert "".join(piece["text"] for piece in pieces) == "aé€😀��z�"
    for offset in (2, 4, 5, 7, 9, 16):
        assert opened.refused("shell", action="read", jobId=job, offset=offset)["code"] == "invalid-request"

    half = opened.ok("shell", action="start", command=r"printf 'a\xe2\x82'; sleep 600")["jobId"]
    eventually(lambda: opened.ok("shell", action="status", jobId=half)["stdoutBytes"] == 3)
    read = opened.ok("shell", action="read", jobId=half)
    assert (read["text"], read["nextOffset"]) == ("a", 1)
    opened.reopen()
    assert opened.ok("shell", action="status", jobId=half)["state"] == "cancelled"


def test_a_gigabyte_of_output_keeps_its_ends_and_takes_no_memory(project):
    opened = project(FILES)
    run(opened, "true")
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    job = run(opened, "echo first; head -c 1000000000 /dev/zero; echo last")
    assert resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before < 30_000
    assert job["stdout"].startswith("first\n")
    assert job["stdoutBytes"] < MAX_JOB_OUTPUT_BYTES + 100
    assert abs(job["stdoutBytes"] + job["droppedBytes"] - 10**9) < 100
    assert opened.ok("shell", action="read", jobId=job["jobId"], offset=job["stdoutBytes"] - 5)["text"] == "last\n"


def test_what_a_job_says_about_its_snapshot(project):
    opened = project({**FILES, "test.sh": "grep -q one a.ts\n"})
    assert run(opened, "cat test.sh")["exitCode"] == 0 and opened.ok("job-marks", by=None) == {"marks": {}}
    first = run(opened, "echo out; echo err >&2; sh test.sh")
    waiting = opened.ok("shell", action="start", command="until grep -q uno a.ts; do sleep 0.02; done; false")
    opened.rename("one", "uno")
    assert opened.ok("shell", action="status", jobId=waiting["jobId"], waitMs=30_000)["headMoved"]
    again = opened.ok("rerun-job", jobId=first["jobId"], by=None)
    assert opened.ok("shell", action="status", jobId=again["jobId"], waitMs=30_000)["exitCode"] == 1
    assert not run(opened, "echo '// one' >> a.ts")["draftsPresent"]
    assert run(opened, first["command"])["draftsPresent"]

    assert opened.ok("job-marks", by=None) == {"marks": {"1": "passed", "2": "failed"}}
    assert opened.ok("job-output", jobId=first["jobId"], by=None)["text"] == "out\nerr\n"
    page = opened.ok("list-jobs", snapshotId="1", limit=1, by=None)
    rest = opened.ok("list-jobs", snapshotId="1", before=page["jobs"][0]["jobId"], by=None)
    assert [job["jobId"] for job in page["jobs"] + rest["jobs"][:-1]] == [waiting["jobId"], first["jobId"]]
    for tool in ("allow", "list-jobs", "rerun-job"):
        assert opened.refused(tool)["code"] == "not-found"


def test_the_environment_is_the_login_shell_s(project, tmp_path, monkeypatch):
    home = write_files(
        tmp_path / "home", {"bin/curl": "#!/bin/sh\n", "bin/watch": "", "bin/own": "#!/bin/sh\necho own"}
    )
    for tool in (home / "bin").iterdir():
        tool.chmod(0o755)
    (home / ".profile").write_text('echo Welcome; export GREETING="a\nb" PATH="$HOME/bin:$PATH"\n')
    opened = project({"notes.txt": ""})
    for name, value in {"HOME": str(home), "SHELL": "/bin/bash", "AGENT_KEY": "secret"}.items():
        monkeypatch.setenv(name, value)
    greet = 'echo "$GREETING$AGENT_KEY"; own; command -v curl watch; ! type curl'
    assert (output_of(opened, greet, by=None), output_of(opened, greet)) == ("a\nb\nown\n", "\nown\n")
    opened.ok("allow", right="network", setting="on", agent="tester", by=None)
    assert output_of(opened, "curl && ! command -v watch") == ""
    assert run(opened, "curl", by="another")["exitCode"] == 127

    @contextlib.contextmanager
    def greeting(job, folder):
        (folder / "name").write_text(job.author.name)
        yield f"diff() {{ cat {folder}/name; }}"

    opened.workspace.service(Jobs).launcher.startups.append(greeting)
    assert output_of(opened, "diff; bash -c 'type -t diff'") == "testerfile\n"


def test_a_project_can_name_only_a_real_pnpm_store(tmp_path):
    for name, expected in (("store", tmp_path / "store"), ("documents", Path("/pnpm/store"))):
        record = f"storeDir: {tmp_path / name}/v10\n"
        write_files(tmp_path, {f"{name}/v10/files/x": "", "node_modules/.modules.yaml": record})
        assert pnpm_store(tmp_path, {"PNPM_HOME": "/pnpm"}) == expected


@pytest.mark.parametrize("by", ["tester", None], ids=["agent", "person"])
def test_confinement(project, checkout, tmp_path, by):
    skip_without(why_bubblewrap_fails())
    connect = "require('net').connect(process.argv[2]).on('connect', () => process.exit(0))"
    opened = project(checkout({**FILES, "connect.cjs": connect}))
    locations, before = opened.workspace.locations, tree_of(opened.checkout)
    with contextlib.ExitStack() as stack:
        database = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        sockets = [locations.socket, tmp_path / "s"]
        for path in sockets:
            stack.enter_context(socket.create_server(str(path), family=socket.AF_UNIX))
            stack.callback(path.unlink)
        reach_database = f"echo > /dev/tcp/127.0.0.1/{database.getsockname()[1]}"
        offline = run(opened, reach_database, by=by)
        assert offline["exitCode"] and offline["warnings"][0]["code"] == "no-network"
        opened.ok("allow", right="network", setting="on", by=None)
        write_and_read = "echo x > /tmp/job-scratch; cat /tmp/job-scratch a.ts"
        assert output_of(opened, f"{reach_database}; {write_and_read}", by=by)[:3] == "x\ne"
        for forbidden in (
            f"echo x > {opened.checkout}/a.ts",
            f"ln -s {opened.checkout} back && touch back/new",
            f"cat {locations.store}",
            f"test -e /proc/{os.getpid()}/cmdline",
            *(f"node connect.cjs {path}" for path in sockets),
        ):
            assert run(opened, forbidden, by=by)["exitCode"] == 1, forbidden
        run(opened, f"touch {tmp_path}/neighbour", by=by)
    assert tree_of(opened.checkout) == before and not (tmp_path / "neighbour").exists()


@pytest.mark.parametrize("place", ["main/app", "worktree/app"])
@pytest.mark.parametrize("by", ["tester", None], ids=["agent", "person"])
def test_the_repository_stays_read_only_inside_a_writable_folder(project, tmp_path, pando_home, place, by):
    skip_without(why_bubblewrap_fails())
    around = write_files(tmp_path / "around", {"main/app/notes.txt": ""})
    git = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgSign=false"]
    for step in (["init"], ["add", "."], ["commit", "-m", "Begin"], ["worktree", "add", "../worktree"]):
        subprocess.run([*git, *step], cwd=around / "main", check=True, capture_output=True)
    (pando_home / "config.toml").write_text(f'[jobs]\nwritable = ["{around}", "{around}/main/.git/refs"]\n')
    paths = f"free main/.git/x main/.git/refs/x {place}/x {place}/../.git"
    touch = f"cd {around}; for p in {paths}; do touch $p && echo $p; done; :"
    assert output_of(project(around / place), touch, by=by) == "free\n"


def test_allow_and_doctor(checkout, pando_home):
    folder = checkout(FILES)
    assert "It will be in" in pando(folder, "doctor").stdout
    assert not (pando_home / "workspaces").exists()
    pando(folder, "allow", "network", status=2)
    pando(folder, "allow", "changes", "off", "--agent", "intern")
    assert json.loads(pando(folder, "allow", "network", "on", "--json").stdout) == {
        "workspace": {"changes": True, "network": True},
        "agents": [{"name": "intern", "changes": False, "network": True, "ownSettings": ["changes"]}],
    }
    (pando_home / "config.toml").write_text("[jobs]\nconfine = false\n")
    report = pando(folder, "doctor").stdout
    assert f"{folder}-pando, in f" in report
    assert "Jobs are not confined" in report and "Cure: Remove" in report
