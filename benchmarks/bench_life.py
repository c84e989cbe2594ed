"""The life of a function among 10,000 snapshots, of which 1,000 wrote its file."""

import tempfile
import time
from pathlib import Path

from benchmarks.bench_workstation import add_snapshots
from benchmarks.harness import Report, fresh_home
from pando.backend.edits.candidate import Candidate
from pando.backend.edits.commit import Consequences, SnapshotBatch, SnapshotMeta
from pando.backend.edits.node_changes import NodeChanges
from pando.backend.edits.receipts import receipt_of
from pando.backend.model.snapshots import PERSON
from pando.backend.model.splices import Rewrite, respell
from pando.backend.tools.registry import call_tool
from pando.backend.tools.tool import Call, Connection
from pando.backend.workspace.workspace import Workspace

_FUNCTIONS = 100
_EDITS = 1000


async def run(report: Report) -> None:
    with tempfile.TemporaryDirectory() as folder, fresh_home(project := Path(folder)) as locations:
        code = (f"/** Scales. */\nexport function f{n}(a: number) {{\n  return a * 0;\n}}\n" for n in range(_FUNCTIONS))
        (project / "busy.ts").write_text("\n".join(code))
        add_snapshots(locations)
        with Workspace(locations) as workspace:
            with workspace.writing, workspace.store.database.transaction():
                for number in range(_EDITS):
                    _edit(workspace, number)
            view = workspace.view()
            source = view.source(view.manifest.by_path["busy.ts"])
            of = {"documentId": str(source.document_id), "nodeId": str(source.root.listed("statements")[-1].id)}
            call, page, times = Call(workspace, Connection(PERSON)), {"nextOffset": 0, "waitingCount": 1}, []
            call_tool(call, "pane-head", {})
            started = time.perf_counter()
            while page["waitingCount"]:
                page = call_tool(call, "pane-life", {"of": of, "offset": page["nextOffset"]})
                times.append(time.perf_counter() - started)
            assert page["nextOffset"] == 1 + _EDITS // _FUNCTIONS
        report.add("The first rows of a function's life among 11,000 snapshots", 1000 * times[0], "ms", 150)
        report.add(f"All of that life, where {_EDITS:,} snapshots wrote its file", times[-1], "s")


def _edit(workspace: Workspace, number: int) -> None:
    series = SnapshotBatch(workspace)
    candidate = Candidate(series.view, checked=False)
    source = series.view.source(series.view.manifest.by_path["busy.ts"])
    literal = source.root.descendants("NumericLiteral")[number % _FUNCTIONS]
    candidate.rewrite(Rewrite({source.document_id: [respell(literal, b"%d" % (number + 1))]}, same_shape=True))
    consequences = Consequences(NodeChanges.between(candidate.base, candidate.view), (), {})
    series.add(SnapshotMeta(PERSON, "node", "edit"), candidate, consequences, receipt_of(candidate, "unchecked"))
    series.commit()
