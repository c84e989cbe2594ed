"""A machine on which bubblewrap is forbidden its namespaces."""

import os

import pytest

from pando.backend.host.doctor import sandbox
from pando.backend.languages.interface import Surroundings
from pando.backend.model.refusal import Refusal
from pando.backend.review.checkers.sandbox import run_confined
from support.processes import eventually, pando
from support.projects import write_files
from support.siblings import output_of, sibling_of

FILES = {"notes.txt": ""}


@pytest.fixture(autouse=True)
def forbidden(tmp_path, monkeypatch):
    write_files(tmp_path, {"bin/bwrap": "#!/bin/sh\necho 'bwrap: setting up uid map: Permission denied' >&2; exit 1\n"})
    (tmp_path / "bin/bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}/bin:{os.environ['PATH']}")


def waiting_job(opened):
    job_id = opened.ok("shell", action="start", command="touch ran")["jobId"]
    eventually(lambda: "warnings" in opened.ok("shell", action="status", jobId=job_id))
    assert opened.ok("shell", action="run", jobId=job_id, waitMs=0)["warnings"][0]["code"] == "waits-for-person"
    return job_id


def answer(opened, choice):
    (request,) = opened.ok("list-requests", by=None)["requests"]
    assert opened.refused("answer-request", requestId=request["requestId"], answer=choice)["code"] == "not-found"
    opened.ok("answer-request", requestId=request["requestId"], answer=choice, by=None)


def test_an_agents_first_job_waits_for_the_person(project):
    opened = project(FILES)
    assert output_of(opened, "echo mine", by=None) == "mine\n"
    assert opened.ok("shell", action="cancel", jobId=waiting_job(opened))["state"] == "cancelled"
    assert "wait for the person" in opened.ok("shell", action="run", command="touch ran", timeoutMs=1000)["text"]
    refused = waiting_job(opened)
    answer(opened, "no")
    assert "does not allow" in opened.ok("shell", action="run", jobId=refused)["text"]
    assert not (sibling_of(opened) / "ran").exists()

    agreed = waiting_job(opened)
    answer(opened, "yes")
    job = opened.ok("shell", action="run", jobId=agreed)
    assert (job["exitCode"], job["confined"], job["network"], "warnings" in job) == (0, False, True, False)
    opened.reopen()
    assert output_of(opened, "ls ran", by="another") == "ran\n"


def test_the_projects_checkers_wait_too(project, tmp_path):
    opened = project(FILES)
    check = (opened.workspace, ["true"], tmp_path, Surroundings(opened.checkout, opened.checkout), bool)
    with pytest.raises(Refusal, match="pando answer"):
        run_confined(*check)
    answer(opened, "yes")
    assert run_confined(*check).exit_code == 0


def test_nothing_claims_that_the_network_is_off(checkout):
    folder = checkout(FILES)
    for command in (["status"], ["allow"], ["prompt", "instructions"], ["job", "help"]):
        done = pando(folder, *command)
        assert "obs are not confined" in done.stdout + done.stderr and "no network" not in done.stdout, command


def test_doctor_gives_the_cure_for_apparmor(monkeypatch):
    monkeypatch.setattr(sandbox, "read_proc", lambda path: b"1\n")
    finding = sandbox.check(None)
    assert "uid map" in finding.summary and "apparmor_parser -r /etc/apparmor.d/bwrap-userns-restrict" in finding.cure
    monkeypatch.setattr(sandbox, "read_proc", lambda path: b"")
    assert "apparmor" not in sandbox.check(None).cure
