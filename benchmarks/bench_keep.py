"""Keeping a draft of a large file, and looking at the checkout."""

import statistics
import time

from benchmarks.corpora import corpus
from benchmarks.harness import Report, fresh_home
from pando.backend.checkout.divergence import Difference
from pando.backend.edits.apply.whole_files import apply_text_changes
from pando.backend.edits.candidate import Candidate
from pando.backend.workspace.drafts import Draft
from pando.backend.workspace.workspace import Workspace


async def run(report: Report) -> None:
    with fresh_home(corpus("effect")) as locations, Workspace(locations) as workspace:
        view = workspace.view()
        entry = view.manifest.by_path["src/Schema.ts"]
        text = view.source(entry).text
        changes = {
            "one edit": text.replace(b"return ", b"return void ", 1),
            "a replace of a common name": text.replace(b"annotations", b"notes"),
        }
        for change, content in changes.items():
            times = []
            for _ in range(3):
                started = time.perf_counter()
                apply_text_changes(Candidate(view, checked=False), [Draft(entry.path, "file", entry.mode, content)])
                times.append(time.perf_counter() - started)
            report.add(f"Parse and match a {len(text) // 1000} KB file after {change}", statistics.median(times), "s")
        workspace.dependencies.wait()
        for which in ("First", "Later"):
            started = time.perf_counter()
            Difference.now(workspace)
            report.add(f"{which} comparison of effect's checkout with its base", time.perf_counter() - started, "s")
