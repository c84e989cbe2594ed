"""The change loop on one checkout: an agent over MCP, and a person who approves at the command line.

Each step raises if Pando's verdict is wrong, and otherwise returns its cell of the table.
"""

import json
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from fit.descriptions import Edit, Setup
from fit.projects import run
from support.agent import Agent
from support.processes import call, pando

_JOB_MILLISECONDS = 900_000


@dataclass
class Loop:
    setup: Setup
    checkout: Path
    variables: dict[str, str]
    agent: Agent
    review_id: str | None = None

    def steps(self):
        return {
            "No false errors": self.find_no_errors,
            "Correct edits": self.add_feature,
            "Rename": self.rename,
            "Type error": self.refuse_type_errors,
            "Bug": self.fail_on_bugs,
            "Tests and build in jobs": self.pass_in_jobs,
            "Commit, judged by": self.commit,
            "Approved checkout": self.approve,
        }

    async def find_no_errors(self):
        """There are none to find: the last step shows that the project's own tools accept this code and more."""
        errors = await self._query(select="diagnostics", where={"kind": ["error"]})
        assert errors == [], errors
        return "0 errors"

    async def add_feature(self):
        for edit in self.setup.feature:
            if edit.first:
                job, output = await self._job(edit.first)
                assert job["exitCode"] == 0, output[-4000:]
            receipt = await self._insert(edit)
            assert (receipt["status"], receipt.get("semanticStatus")) == ("applied", "checked"), (edit.path, receipt)
        await self.find_no_errors()
        return f"{len(self.setup.feature)} checked"

    async def rename(self):
        for rename in self.setup.rename:
            symbol = await self._symbol(rename.path, rename.symbol)
            receipt = await self.agent.call("rename-symbol-and-refs", symbolId=symbol["symbolId"], newName=rename.to)
            assert (receipt["status"], receipt.get("semanticStatus")) == ("applied", "checked"), receipt
            assert receipt["changedPaths"] == rename.changes, receipt
        return f"checked, files: {sum(len(rename.changes) for rename in self.setup.rename)}"

    async def refuse_type_errors(self):
        refusers = set()
        for mistake in self.setup.type_error:
            refuser, reply = "edit", await self._insert(mistake)
            if reply["status"] == "applied":
                receipt = reply
                refuser, reply = "commit", await self.agent.call("change", action="commit", message="Break the types")
                await self._undo(receipt)
            assert reply.get("refusal", {}).get("code") == "new-diagnostics", (mistake.code, reply)
            assert mistake.says in json.dumps(reply), reply
            refusers.add(refuser)
        return f"refused by {' and '.join(sorted(refusers, reverse=True))}"

    async def fail_on_bugs(self):
        """The checkout has no such bug, so a test that prints it has run the snapshot's code."""
        for bug in self.setup.bug:
            receipt = await self._insert(bug)
            assert receipt["status"] == "applied", receipt
            try:
                job, output = await self._job(self.setup.test)
            finally:
                await self._undo(receipt)
            assert job["exitCode"] != 0 and bug.says in output, output[-4000:]
            assert self._mark(receipt["snapshotId"]) == "failed", job
            assert "no-network" not in json.dumps(job), job
        return "fails its test"

    async def pass_in_jobs(self):
        for command in (self.setup.test, self.setup.build):
            job, output = await self._job(command)
            assert job["exitCode"] == 0, output[-4000:]
            assert self._mark(job["snapshotId"]) == "passed", job
        drafts = [file["path"] for file in await self._changed_files() if file["draft"]]
        assert drafts == [], drafts
        return "passed"

    async def commit(self):
        build = await self.agent.call("change", action="build")
        status = "unchecked" if self.setup.unjudged else "passed"
        assert (build["status"], build.get("errorCount")) == (status, 0), build
        assert [each["path"] for each in build.get("unjudged", ())] == self.setup.unjudged, build
        staged = await self.agent.call("change", action="commit", message="Show prices")
        assert "reviewId" in staged, staged
        self.review_id = staged["reviewId"]
        build = call(self.checkout, "review-show", {"reviewId": self.review_id})["build"]
        judges = ", ".join(build["exactCompilerVersions"])
        assert build["status"] == status and all(name in judges.lower() for name in self.setup.checkers), build
        return "; not judged: ".join([judges, *self.setup.unjudged])

    async def _pass_checks(self):
        """Those that Pando finds by itself."""
        checks = [{"state": "running"}]
        while any(check["state"] == "running" for check in checks):
            progress = await self.agent.call("change", action="review", reviewId=self.review_id, waitMs=2000)
            checks = progress.get("checks", [])
        assert any(check["state"] == "passed" for check in checks), checks
        assert all(check["state"] in ("passed", "failed-before") for check in checks), checks

    async def approve(self):
        assert self.review_id, "There is no review"
        await self._pass_checks()
        assert self._run("git status --short") == ""
        pando(self.checkout, "review", "approve", self.review_id, "--yes", "--git-commit")
        expected = {edit.path for edit in self.setup.feature}.union(*(rename.changes for rename in self.setup.rename))
        assert self._run("git show --name-only --format=").splitlines() == sorted(expected)
        assert await self._changed_files() == []
        self._run(self.setup.test)
        self._run(self.setup.build)
        assert self._run("git status --short") == ""
        return "passes"

    async def _query(self, **query):
        request, items = {"queries": [{"key": "fit", **query}]}, []
        while request:
            reply = await self.agent.call("browse-code", **request)
            assert "results" in reply and reply["results"][0]["outcome"] != "refused", reply
            items += reply["results"][0]["items"]
            request = reply.get("nextRequest")
        return items

    async def _symbol(self, path, name):
        symbols = await self._query(select="symbols", scope={"files": [path]}, where={"name": {"exact": name}})
        assert symbols, f"{path} has no {name}"
        return symbols[0]

    async def _insert(self, edit: Edit):
        if edit.symbol:
            node_id = (await self._symbol(edit.path, edit.symbol))["declarationNodeIds"][0]
        elif files := await self._query(select="files", scope={"files": [edit.path]}):
            node_id = files[0]["rootNodeId"]
        else:
            path, folder_id = PurePosixPath(edit.path), "root"
            if path.parent.name:
                folder_id = (await self._query(select="files", scope={"files": [str(path.parent)]}))[0]["documentId"]
            return await self.agent.call(
                "insert", createNewFile=True, parentDirectoryId=folder_id, name=path.name, code=edit.code
            )
        return await self.agent.call("insert", nodeId=node_id, position=edit.position, code=edit.code)

    async def _undo(self, receipt):
        selected = await self.agent.call("history", select=receipt["previousSnapshotId"])
        assert selected.get("head") == receipt["previousSnapshotId"], selected

    async def _job(self, command):
        job = await self.agent.call("shell", action="start", command=command, timeoutMs=_JOB_MILLISECONDS)
        assert "jobId" in job, job
        while job["state"] == "running":
            job = await self.agent.call("shell", action="status", jobId=job["jobId"], waitMs=30_000)
        output = call(self.checkout, "job-output", {"jobId": job["jobId"]})["text"]
        assert (job["state"], job["confined"], job["network"]) == ("exited", True, False), (job, output[-4000:])
        return job, output

    async def _changed_files(self):
        return (await self.agent.call("change", action="status"))["files"]

    def _mark(self, snapshot_id):
        return call(self.checkout, "job-marks", {})["marks"].get(snapshot_id)

    def _run(self, script):
        return run(self.checkout, script, self.variables)
