"""`run`, `tasks`, `help` and the `.pando` folder, through real jobs."""

import json
import os
import shutil
import subprocess

import pytest

from pando.backend.host.job_commands import offer_commands
from pando.backend.jobs.records import JobTable
from pando.backend.jobs.service import Jobs
from pando.backend.model.replies.base import to_wire
from pando.backend.tools.command_table import JOB_COMMANDS, JOB_TOOLS
from pando.backend.tools.registry import all_tools
from support.processes import eventually
from support.siblings import mode, output_of, run, sibling_of, skip_without  # noqa: F401

SCRIPTS = {"greet": "echo hello", "fail": "echo trying; echo broken >&2; exit 3"}
SETTINGS = '[run.tasks]\n"Nightly refresh" = "echo refreshed"\n[run.migrations]\nslow = "echo begun; sleep 60"\n'
API = """\
import { basename } from "node:path";
import { Shape, Status, twice } from "@/lib";
import data from "./data.json";
export type { Shape };
function logged(method: any, _: unknown) { return method; }
class Desk { constructor(private size: number) {} @logged count() { return twice(this.size); } }
export async function tickets(body: { size: number }) {
  console.log("asked");
  setInterval(() => {}, 1000);
  const { late } = await import("./late.js");
  return { count: new Desk(body.size).count(), status: Status.Open, late, ...data, in: basename("a/b") };
}
export function broken(): never {
  throw new Error("No tickets");
}
"""
SOURCES = {
    "tsconfig.json": '{"compilerOptions": {"module": "esnext", "target": "esnext", "moduleResolution": "node",'
    ' "baseUrl": ".", "paths": {"@/*": ["src/*"]}, "noEmit": true, "jsx": "react", "jsxFactory": "h",'
    ' "resolveJsonModule": true}}',
    "src/api.ts": API,
    "src/lib/index.ts": 'export { Shape, Status, twice } from "./parts";\n',
    "src/lib/parts.ts": "export interface Shape {}\nexport const enum Status { Open = 7 }\n"
    "export const twice = (n: number) => n * 2;\n",
    "src/late.tsx": "const h = (tag: string) => tag;\nexport const late = <yes />;\n",
    "src/data.json": '{"from": "json"}',
}


def finished(opened, **request):
    """The files of a run's folder, once it has ended."""
    folder = sibling_of(opened) / ".pando/proc/runs" / opened.ok("run-start", request)["runId"]
    eventually(lambda: (folder / "status").read_text() != "running\n")
    return {each.name: each.read_text() for each in folder.iterdir() if not each.name.startswith(".")}


def test_the_annex_is_no_draft_and_no_planted_link_is_followed(shell, checkout, mode, tmp_path):  # noqa: F811
    folder = checkout({"a.txt": "a\n", ".pando/theirs": "x"})
    subprocess.run("git init -q && git add a.txt tsconfig.json", shell=True, cwd=folder, check=True)
    opened, outside = shell(folder), tmp_path / "outside"
    outside.mkdir()
    assert not [entry for entry in opened.view.manifest if ".pando" in entry.path]
    listing = output_of(opened, "ls .pando; head -c 11 .pando/docs/start.md; git status --short | grep pando; :")
    assert listing == "docs\nproc\nsession\nstage\nPando holds"

    annex = (sibling_of(opened) / ".pando").resolve()
    output_of(opened, f"rm .pando; ln -s {outside} .pando")
    shutil.rmtree(annex / "session")
    (annex / "session").symlink_to(outside)
    opened.ok("todo", action="add", text="Mine")
    assert "- [ ] #1 Mine" in output_of(opened, "cat .pando/session/todo.md")
    assert not os.listdir(outside) and not opened.ok("change", action="status")["files"]


def test_to_do_lists_belong_to_agents_and_last(shell):
    opened, events = shell({}), []
    opened.workspace.events.subscribe(lambda event: events.append(to_wire(event)))
    for text in ("Second", "Third\n# step"):
        opened.ok("todo", action="add", text=text)
    opened.ok("todo", action="add", text="Theirs", by="other")
    script = "tasks add 'Add the endpoint' -c api; echo 1 | xargs tasks done; tasks delete 2; tasks clear --done"
    assert output_of(opened, f"{{ {script}; }} >/dev/null; tasks list") == "3   [ ] Add the endpoint  (api)\n"
    mine = {"agent": "tester", "items": [{"id": 3, "text": "Add the endpoint", "category": "api", "done": False}]}
    assert [each for each in events if each["kind"] == "todo"][-1] == {"kind": "todo", **mine}
    assert opened.refused("todo", action="done", ids=[3, 9])["code"] == "not-found"
    assert opened.refused("todo", action="add", text=" \n")["code"] == "invalid-request"
    assert opened.refused("todo-lists")["code"] == "not-found"

    opened.reopen()
    assert opened.ok("todo-lists", by=None)["lists"][1:] == [mine]
    assert opened.ok("todo", action="add", text="Next")["items"][-1]["id"] == 4
    text = (sibling_of(opened) / ".pando/session/todo.md").read_text()
    assert text.endswith("- [ ] #1 Theirs\n\n## tester\n\n- [ ] #3 Add the endpoint (api)\n- [ ] #4 Next\n")


def test_a_run_that_a_crash_cut_short_is_lost(shell, pando_home):
    (pando_home / "config.toml").write_text('[run.tasks]\nslow = "sleep 60"\n')
    opened = shell({})
    job = opened.workspace.service(Jobs).get(opened.ok("run-start", kind="task", target="slow")["jobId"])
    opened.reopen()
    JobTable(opened.workspace.store.database).save(job)
    opened.workspace.store.database.write("UPDATE runs SET is_settled = 0")
    offer_commands(opened.workspace)
    assert (sibling_of(opened) / ".pando/proc/runs/1/status").read_text() == "lost\n"


def test_help_and_runs_follow_the_agents_rights(shell):
    opened = shell({".pando.toml": SETTINGS})
    assert set(JOB_TOOLS) <= {name for name, tool in all_tools().items() if tool.audience != "person"}
    assert "You may use all of these now." in opened.ok("shell-help")["text"]
    opened.ok("allow", right="changes", setting="off", agent="tester", by=None)
    text = output_of(opened, "help; help cd | head -1; help run | head -1")
    assert all(f"\n  {each.name} " in text for each in JOB_COMMANDS) and ".pando/proc/runs" in text
    assert "all of these but commit, run now" in text and "\ncd: cd" in text and "Usage: pando run" in text
    for tool in ("run-start", "run-work"):
        assert opened.refused(tool, kind="reindex")["code"] == "changes-not-allowed"


def test_scripts_tasks_and_migrations(shell, pando_home):
    skip_without(not shutil.which("npm") and "There is no npm.")
    opened = shell({"package.json": json.dumps({"scripts": SCRIPTS}), ".pando.toml": SETTINGS, "lib/a.txt": ""})
    assert opened.refused("run-start", kind="task", target="Nightly refresh")["code"] == "not-trusted"
    assert "greet, fail" in opened.refused("run-start", kind="script", target="nothing")["hint"]
    opened.ok("trust", grant=opened.ok("trust", by=None)["digest"], by=None)

    job = run(
        opened,
        "cd lib; run script greet -- '$HOME' | tr a-z A-Z; run script fail; echo $?; run task 'Nightly refresh';"
        " cd ../.pando/proc/runs; slow=$(run migration slow --detach); until [ -s $slow/log ]; do sleep 0.02; done;"
        " cat $slow/status $slow/log 1/status 1/output 2/error; run cancel $slow >/dev/null; run list | cut -c1-14",
    )
    assert job["stdout"].splitlines() == [
        *("HELLO $HOME", "trying", "3", "refreshed", "running", "begun", "succeeded", "hello $HOME"),
        *("broken", "It ended with exit code 3.", "1    succeeded", "2    failed   ", "3    succeeded"),
        "4    cancelled",
    ]
    assert "Run 2 failed: .pando/proc/runs/2" in job["stderr"]
    assert opened.ok("runs", action="list", by="other")["runs"] == []

    (opened.checkout / ".pando.toml").write_text(SETTINGS.replace("refreshed", "changed"))
    (pando_home / "config.toml").write_text('[run.tasks]\nmine = "echo"\n')
    assert opened.refused("run-start", kind="task", target="Nightly refresh")["code"] == "not-trusted"
    assert finished(opened, kind="task", target="mine", arguments=["a;b"])["output"] == "a;b\n"


@pytest.mark.parametrize("package", ["{}", '{"type": "module"}'])
def test_an_endpoint_is_called_in_its_source(shell, package):
    skip_without(not shutil.which("node") and "There is no Node.")
    opened = shell(SOURCES | {"package.json": package})
    command = """cd src; sed -i s/yes/draft/ late.tsx; run endpoint api.ts#tickets --body '{"size": 21}'"""
    result = output_of(opened, command)
    assert json.loads(result) == {"count": 42, "status": 7, "late": "draft", "from": "json", "in": "b"}
    folder = sibling_of(opened) / ".pando/proc/runs/1"
    assert (folder / "output").read_text() == result and "asked\n" in (folder / "log").read_text()

    failed = finished(opened, kind="endpoint", target="src/api.ts#broken")
    assert failed["status"] == "failed\n" and "output" not in failed
    assert "Error: No tickets" in failed["error"] and "src/api.ts:14:9" in failed["error"]


def test_reindexing_mends_the_graph_and_bad_targets_leave_no_run(shell):
    opened = shell({"a.ts": "export function f() {}\n", "b.ts": 'import { f } from "./a.js";\nf();\n', "c.ts": "f(;"})
    view, entry = opened.view, opened.entry("b.ts")
    count = len(view.facts(entry))
    key = (entry.document_id, view.manifest.epoch_of(entry.document_id))
    opened.workspace.store.facts.replace(key, view.facts(opened.entry("a.ts")))
    assert len(view.facts(entry)) != count
    assert output_of(opened, "run reindex").startswith("Reindexed 3 files")
    assert len(view.facts(entry)) == count
    assert [opened.ok("run-work", kind="reindex", target=each)["fileCount"] for each in ("Function", "b.ts")] == [1, 1]

    assert opened.refused("run-work", kind="endpoint", target="c.ts#f")["places"][0]["path"] == "c.ts"
    for target, body in (("a.ts", "1"), ("../a.ts#f", "1"), ("none.ts#f", "1"), ("a.ts#f", "{"), ("a.ts#f", "NaN")):
        opened.refused("run-start", kind="endpoint", target=target, body=body)
    opened.refused("run-start", kind="reindex", target="Nothing")
    assert len(opened.ok("runs", action="list")["runs"]) == 1
