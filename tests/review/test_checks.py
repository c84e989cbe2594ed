"""The project's own checks on reviews, with real jobs."""

import json
import sys

import pytest

from pando.backend.maintenance.verify import verify
from pando.backend.model.refusal import Refusal
from support.processes import eventually
from support.projects import write_files
from support.repositories import repository
from support.reviews import commit, edit, person, refusal

# Each file of values must hold `good`.
TEST = 'for f in values/*; do grep -qx good $f || { echo "not ok - $f"; status=1; }; done; exit ${status:-0}\n'
SHOP = {
    "tsconfig.json": None,
    ".pando.toml": '[checks]\ntest = "sh test.sh"\n',
    ".gitignore": "ignored*\n.env\n",
    "test.sh": TEST,
    "values/a": "good\n",
    "values/b": "good\n",
}


@pytest.fixture
def outside(pando_home, tmp_path):
    """A folder that jobs can write, and that outlasts them."""
    (folder := tmp_path / "outside").mkdir()
    (pando_home / "config.toml").write_text(f'[jobs]\nwritable = ["{folder}"]\n')
    return folder


def checks(shop, review):
    def ended():
        shown = person(shop, "show", review)["checks"]
        return all(check["state"] != "running" for check in shown) and {check["name"]: check for check in shown}

    return eventually(ended, 240)


def verdict(shop, review):
    return checks(shop, review)["test"]


def edits(shop, *changes):
    """The ID of each one's snapshot."""
    return [edit(shop, files) or str(shop.workspace.head) for files in changes]


def jobs(shop):
    return shop.ok("list-jobs", by=None)["jobs"]


def test_a_project_without_checks_says_so(project):
    shop = project({"a.txt": "a\n"})
    edit(shop, {"a.txt": "b\n"})
    shown = person(shop, "show", review := commit(shop))
    assert shown["checks"] == [] and "no checks" in shown["checksNote"]
    assert person(shop, "approve", review)["state"] == "approved"


def test_the_edit_that_broke_it_is_named_to_both_and_reverted(project):
    shop = project(SHOP)
    made = edits(shop, {"1": "x"}, {"2": "x"}, {"values/a": "bad\n"}, {"4": "x"}, {"5": "x"})
    review = commit(shop)
    refused = refusal(shop, review)
    assert refused["code"] == "checks-failed" and f"review revert {review} {made[2]}" in refused["hint"]
    assert (shop.checkout / "values/a").read_text() == "good\n"
    check = person(shop, "show", review)["checks"][0]
    assert (check["state"], check["command"], check["firstFailingSnapshotId"]) == ("failed", "sh test.sh", made[2])
    assert check["culprit"]["mends"] and check["failures"] == ["values/a"]
    told = shop.ok("change", action="review")
    (notice,) = (each["message"] for each in told["notices"] if each["kind"] == "check-failed")
    assert f'snapshotId "{made[2]}"' in notice and "not ok - values/a" in notice
    assert told["checks"] == [check]
    assert shop.ok("shell", action="read", jobId=check["jobId"])["text"] == "not ok - values/a\n"
    count, rest = len(jobs(shop)), person(shop, "revert", review)["reviewId"]
    assert person(shop, "approve", rest)["state"] == "approved"
    assert len(jobs(shop)) == count, "The bisection has run on these very files"
    assert (shop.checkout / "5").exists() and (shop.checkout / "values/a").read_text() == "good\n"
    assert person(shop, "show", rest)["checks"][0]["state"] == "passed"


def test_only_what_approval_writes_is_there_and_the_result_is_reused(project, checkout):
    script = "ls values/c && ! ls ignored* && ! ls draft && ! ls unstaged"
    shop = project(repository(checkout(SHOP | {"test.sh": script})))
    edit(shop, {"values/c": "good\n", "unstaged": "x"})
    job = shop.ok("shell", action="run", command="touch draft; echo 'export {}' > ignored.ts", waitMs=200_000)
    assert job["exitCode"] == 0
    first = verdict(shop, commit(shop, paths=["values"]))
    assert first["state"] == "passed", first
    shop.reopen()
    review = commit(shop, paths=["values"])
    assert verdict(shop, review) == first
    assert len(jobs(shop)) == 2
    person(shop, "check", review)
    assert verdict(shop, review)["jobId"] != first["jobId"]
    shop.close()
    assert verify(shop.workspace.locations).sound


def test_a_rejection_and_a_new_base_are_checked_anew(project):
    shop = project(SHOP | {"test.sh": "sh -e needs.sh", "needs.sh": "true\n", "kept": "x"})
    _, removal = edits(shop, {"added": "x", "needs.sh": "ls added\n"}, {"kept": None})
    review = commit(shop)
    assert verdict(shop, review)["state"] == "passed"
    assert refusal(shop, review, reject=["1"])["code"] == "checks-failed"
    assert person(shop, "mark", review, parts=["1"], rejected=True)["checks"][0]["state"] == "running"
    check = verdict(shop, review)
    assert check["state"] == "failed" and "culprit" not in check and "rejected parts" in check["reason"]
    person(shop, "mark", review, rejected=False)
    assert verdict(shop, review)["state"] == "passed"
    (shop.checkout / "test.sh").write_text("ls kept && sh -e needs.sh")
    assert refusal(shop, review)["checks"][0]["firstFailingSnapshotId"] == removal
    shop.ok("sync", by=None)
    assert verdict(shop, review)["firstFailingSnapshotId"] == removal
    assert person(shop, "approve", review, force=True)["state"] == "approved"


def test_an_old_failure_is_not_blamed_and_hides_no_new_one(project):
    shop = project(SHOP | {"values/a": "bad\n"})
    edit(shop, {"note": "x"})
    assert verdict(shop, review := commit(shop))["state"] == "failed-before"
    assert person(shop, "approve", review)["state"] == "approved"
    _, broke = edits(shop, {"values/a": "good\n"}, {"values/b": "bad\n"})
    check = verdict(shop, commit(shop))
    assert (check["state"], check["failures"], check["firstFailingSnapshotId"]) == ("failed", ["values/b"], broke)


def test_output_in_no_known_form_hides_no_new_failure_either(project):
    shop = project(SHOP | {"test.sh": "echo user: not found; date +%N; grep -L good values/*; exit 1"})
    (broke,) = edits(shop, {"values/b": "bad\n"})
    assert verdict(shop, commit(shop))["firstFailingSnapshotId"] == broke


@pytest.mark.parametrize(
    "settings",
    [
        {".pando.toml": """[checks]\ntest = "sh -c 'echo old && false' && export A=1 && test $A && sh test.sh"\n"""},
        {".pando.toml": "", "package.json": json.dumps({"scripts": {"pretest": "false", "test": "sh test.sh"}})},
    ],
)
def test_an_old_failure_of_an_early_step_hides_no_new_one_of_a_later(project, settings):
    shop = project(SHOP | settings)
    edit(shop, {"1": "x"})
    assert verdict(shop, commit(shop))["state"] == "failed-before"
    made = edits(shop, {"values/a": "bad\n"}, {"2": "x"})
    check = verdict(shop, commit(shop))
    assert (check["state"], check["firstFailingSnapshotId"], check["failures"]) == ("failed", made[0], ["values/a"])


@pytest.mark.parametrize("later_line", ["sh test.sh", "grep -q good values/a"])
def test_an_old_failure_in_a_recipe_hides_no_new_one_of_a_later_line(project, later_line):
    shop = project(SHOP | {".pando.toml": "", "Makefile": f"test:\n\t@echo not ok 1 - old; false\n\t@{later_line}\n"})
    (broke,) = edits(shop, {"values/a": "bad\n"})
    check = checks(shop, commit(shop))["make test"]
    assert (check["state"], check["firstFailingSnapshotId"]) == ("failed", broke)


def test_a_flaky_failure_blocks_nothing(project, outside):
    shop = project(SHOP | {"test.sh": f"! mkdir {outside}/ran"})
    edit(shop, {"note": "x"})
    check = verdict(shop, commit(shop))
    assert check["state"] == "passed" and "flaky" in check["reason"]


def test_snapshots_that_do_not_build_are_not_blamed(project):
    shop = project(
        SHOP | {"test.sh": f"grep -q whole code || {{ echo SyntaxError; exit 1; }}\n{TEST}", "code": "whole"}
    )
    made = edits(shop, {"1": "x"}, {"code": "half"}, {"values/a": "bad\n"}, {"code": "whole again"}, {"5": "x"})
    assert verdict(shop, commit(shop))["firstFailingSnapshotId"] == made[2]


def test_any_command_is_bisected_past_a_mended_failure_and_into_a_merge(project):
    shop = project(SHOP)
    assert shop.refused("bisect", command="false", by=None)["code"] == "invalid-request"
    shop.ok("fork", action="new", name="ash")
    broke = shop.ok("edit", file_path="values/a", content="worse\n", fork="ash", by="ash")["snapshotId"]
    shop.ok("edit", file_path="later", content="x", fork="ash", by="ash")
    edits(shop, {"values/a": "bad\n"}, {"1": "x"}, {"2": "x"}, {"values/a": "good\n"})
    shop.ok("fork", action="merge", name="ash")
    head, found = shop.workspace.head, shop.ok("bisect", command="grep good values/a", by=None)
    assert (found["firstFailingSnapshotId"], found["culprit"]["author"], shop.workspace.head) == (broke, "ash", head)
    assert "passes" in shop.ok("bisect", command="true", by=None)["reason"]
    assert shop.refused("bisect", command="false")["code"] == "not-found"


def test_what_cannot_run_says_why_and_runs_once_it_can(project, checkout):
    settings = '[checks]\ntest = "grep -q DECOY .env"\ntool = "no-such-runner"\nnone = "echo Ran 0 tests in 0s"\n'
    folder = repository(checkout(SHOP | {".pando.toml": settings}))
    shop = project(write_files(folder, {".env": "KEY=DECOY\n"}))
    edit(shop, {"note": "x"})
    # The person commits it, and the agent wrote it.
    review = commit(shop, by=None)
    shown = checks(shop, review)
    assert [check["state"] for check in shown.values()] == ["not-run"] * 3
    assert ".env" in shown["test"]["reason"] and "no-such-runner is not installed" in shown["tool"]["reason"]
    assert {job["author"] for job in jobs(shop)} == {"tester"}
    (request,) = shop.ok("list-requests", by=None)["requests"]
    shop.ok("answer-request", requestId=request["requestId"], answer="always", by=None)
    assert verdict(shop, review)["state"] == "passed"
    shop.ok("allow", right="changes", setting="off", by=None)
    assert verdict(shop, review)["reason"] == "Allow changes is off for tester."


@pytest.mark.parametrize("step", ["review.checks.runs.start_on_view", "jobs.job.RunningJob._execute"])
def test_approval_runs_the_checks_that_a_full_disk_had_kept_from_starting(step, project, monkeypatch):
    def full(*_):
        raise Refusal("sibling-unavailable", "No space left on device.", "Make room.")

    shop = project(SHOP | {"test.sh": "! grep -q bad values/a"})
    edit(shop, {"values/a": "bad\n"})
    with monkeypatch.context() as patch:
        patch.setattr(f"pando.backend.{step}", full)
        assert verdict(shop, review := commit(shop))["state"] == "not-run"
        assert refusal(shop, review)["code"] == "sibling-unavailable"
    assert refusal(shop, review)["code"] == "checks-failed"


def test_only_the_person_ends_a_check(project):
    shop = project(SHOP | {"test.sh": "sleep 600"})
    edit(shop, {"note": "x"})
    review = commit(shop)
    eventually(lambda: "jobId" in person(shop, "show", review)["checks"][0], 240)
    job = person(shop, "show", review)["checks"][0]["jobId"]
    assert shop.refused("shell", action="cancel", jobId=job)["code"] == "not-allowed"
    shop.reopen()
    eventually(lambda: person(shop, "show", review)["checks"][0].get("jobId", job) != job, 240)
    shop.ok("shell", action="cancel", jobId=person(shop, "show", review)["checks"][0]["jobId"], by=None)
    assert (verdict(shop, review)["state"], verdict(shop, review)["reason"]) == ("not-run", "It was cancelled.")


def test_a_change_cannot_switch_its_checks_off(project):
    shop = project(SHOP | {".pando.toml": None, "Makefile": "test:\n\t@sh test.sh\n"})
    broke, _ = edits(shop, {"values/a": "bad\n"}, {"Makefile": "test:\n\t@true\n", ".pando.toml": '[checks]\nx = ""\n'})
    shown = checks(shop, review := commit(shop))
    assert (shown["make test"]["state"], shown["make test (as before)"]["firstFailingSnapshotId"]) == ("passed", broke)
    assert ".pando.toml" in json.dumps(person(shop, "show", review)["checkWarnings"])
    assert refusal(shop, review)["code"] == "checks-failed"


def test_settings_that_cannot_be_read_stop_approval(project):
    shop = project(SHOP | {".pando.toml": "[checks]\ntest = 1\n"})
    edit(shop, {"note": "x"})
    assert "cannot be read" in checks(shop, review := commit(shop))["[checks]"]["reason"]
    assert refusal(shop, review)["code"] == "invalid-settings"


def test_pytest_is_found_and_read(project, pando_home, monkeypatch):
    monkeypatch.setenv("PATH", f"{sys.prefix}/bin:/usr/bin:/bin")
    tests = "from cart import total\ndef test_old(): assert 0\ndef test_total(): assert total() == 3\n"
    files = {"pytest.ini": "[pytest]\naddopts = -x\n", "test_cart.py": tests, "cart.py": "def total(): return 3\n"}
    shop = project(files | {"tsconfig.json": None})
    (broke,) = edits(shop, {"cart.py": "def total(): return 4\n"})
    check = checks(shop, commit(shop))["pytest"]
    assert (check.get("failures"), check.get("firstFailingSnapshotId")) == (["test_cart.py::test_total"], broke), check
