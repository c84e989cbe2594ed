"""Pairs of independent changes to zod and click, each merged by git and by Pando.

Agents collide where they work on the same thing, so changes are made by topic: a function and its callers. Each topic
gets eight changes, and every two of them are a pair. Topics are drawn from the functions that few test files run, so
that all of those can be run on each merge. A merge is wrong if it has a compiler error or a failed test that its sides
do not account for, or if the index finds a new name bound otherwise than on its own side.

Judging is the cost. So a tree that both tools made is judged once, one that does not compile is not tested, and the
sides are judged only where a merge has a fault that the base has not.
"""

import argparse
import itertools
import json
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks.corpora import cached
from benchmarks.harness import fresh_home
from benchmarks.merge_changes import Change, Changer, Topic, body_of, calls_of, indent_of, name_of
from benchmarks.merge_judges import Click, Judge, Zod
from pando.backend.diff.merge_lines import Labels
from pando.backend.edits.apply.whole_files import apply_text_changes
from pando.backend.edits.candidate import Candidate
from pando.backend.edits.merge.plan import plan_merge
from pando.backend.edits.node_changes import NodeChanges
from pando.backend.languages.shared.memo import memoized
from pando.backend.model.id_arrays import among
from pando.backend.model.syntax import Node
from pando.backend.workspace.drafts import Draft
from pando.backend.workspace.export import export
from pando.backend.workspace.file_trees import FileTree
from pando.backend.workspace.view import View
from pando.backend.workspace.workspace import Workspace

_CHANGES_PER_TOPIC = 8
_MOST_TEST_FILES = 4
_FUNCTIONS = ("FunctionDeclaration", "MethodDeclaration", "ArrowFunction", "function_definition")
_OUTCOMES = ("clean and right", "conflict", "clean but wrong")
_FAULTS = ("compiler error", "failed test", "changed binding")


class Soak:
    """`counts` are by tool, and by outcome or kind of fault."""

    def __init__(self, workspace: Workspace, judge: Judge, folder: Path, seed: int, *, with_judges: bool) -> None:
        self._workspace, self._judge, self._folder, self._with_judges = workspace, judge, folder, with_judges
        self._chance, self._origin = random.Random(seed), workspace.view(1)
        self.counts: Counter[tuple[str, str]] = Counter()
        export(self._origin, folder)
        self._git("init")
        self._git("add", "--all")
        self._base = self._git("commit-tree", self._git("write-tree"), "-m", "base")
        judge.prepare(folder)

    def run(self, count: int) -> None:
        for number, (topic, first, second) in enumerate(itertools.islice(self._pairs(), count), 1):
            started = time.perf_counter()
            views = [self._workspace.view(each.snapshot_id) for each in (first[0], second[0])]
            candidate, commits = Candidate(views[0], checked=True), (first[1], second[1])
            conflicts = plan_merge(candidate, self._origin, views[1], Labels("ours", "theirs"))
            merging = time.perf_counter() - started
            own = "" if conflicts else self._tree_of(candidate.view)
            by_pando = self._faults(own, candidate.view, views, commits, topic) if own else None
            if not (tree := self._git("merge-tree", "--write-tree", *commits, may_fail=True)):
                by_git = None
            elif tree == own:
                by_git = by_pando
            else:
                by_git = self._faults(tree, self._view_of(tree, candidate.view, views[1]), views, commits, topic)
            steps = " against ".join(f"{each.snapshot_id} {'+'.join(each.steps)}" for each in (first[0], second[0]))
            outcomes = f"git: {self._count('git', by_git)}; Pando: {self._count('Pando', by_pando)}"
            why = f" ({conflicts[0].place}: {conflicts[0].place.message[:260]})" if conflicts else ""
            seconds = f"{merging:.1f} s of {time.perf_counter() - started:.1f} s"
            print(f"{self._judge.name} {number}/{count}, {seconds}, {steps}: {outcomes}{why}", flush=True)
            if number % 10 == 0 or number == count:
                print(_summary(self.counts, f"{self._judge.name} after {number}, "), flush=True)

    def _count(self, tool: str, faults: dict[str, list[str]] | None) -> str:
        outcome = "conflict" if faults is None else "clean but wrong" if faults else "clean and right"
        self.counts.update((tool, each) for each in (outcome, *(faults or ())))
        return f"{outcome} {str(faults)[:300]}" if faults else outcome

    def _pairs(self) -> Iterator[tuple[Topic, tuple[Change, str], tuple[Change, str]]]:
        changer = Changer(self._workspace, self._chance)
        for topic in self._topics():
            print(f"-- {name_of(self._origin.node(topic.subject))}, {self._origin.node(topic.subject)}", flush=True)
            made: list[tuple[Change, str]] = []
            for change in filter(None, (changer.make(topic) for _ in range(_CHANGES_PER_TOPIC))):
                tree = self._tree_of(self._workspace.view(change.snapshot_id))
                made.append((change, self._git("commit-tree", tree, "-p", self._base, "-m", "side")))
                for other in made[:-1]:
                    first, second = self._chance.sample([other, made[-1]], 2)
                    yield topic, first, second

    def _topics(self) -> Iterator[Topic]:
        sources = self._origin.sources(
            [e for e in self._origin.manifest.managed if self._judge.library.fullmatch(e.path)]
        )
        functions = [each for source in sources for each in source.root.descendants(*_FUNCTIONS) if body_of(each)]
        folder = cached(f"{self._judge.name}-reach", lambda folder: self._find_reach(functions, folder))
        reach = dict(zip(functions, json.loads((folder / "reach.json").read_text()), strict=True))
        subjects = [each for each in functions if each.owner.row == 0 and name_of(each) and reach[each]]
        for subject in self._chance.sample(subjects, len(subjects)):
            named = [each for each in functions if name_of(subject).encode() in each.code and each != subject]
            callers = [each for each in named if calls_of(each, name_of(subject))]
            tests = frozenset(test for each in (subject, *callers) for test in reach[each])
            if callers and len(tests) <= _MOST_TEST_FILES:
                yield Topic(subject.id, tuple(each.id for each in callers), tests)

    def _find_reach(self, functions: list[Node], result: Path) -> None:
        """Which test files run each function, from one run of them all."""
        texts = {each.source.path: bytearray(each.source.text) for each in functions}
        firsts = sorted(enumerate(body_of(each)[0] for each in functions), key=lambda pair: -pair[1].start)
        for number, first in firsts:
            indent = indent_of(first)
            texts[first.source.path][first.start : first.start] = self._judge.hit.format(number, indent=indent).encode()
        for path, text in texts.items():
            (self._folder / path).write_bytes(text)
        self._judge.failures(self._folder, [])
        tests = defaultdict(set)
        for number_text, _, test in (
            line.partition(" ") for line in (self._folder / "hits.txt").read_text().splitlines()
        ):
            tests[int(number_text)].update([test] if test else [])
        (result / "reach.json").write_text(json.dumps([sorted(tests[number]) for number in range(len(functions))]))

    def _faults(
        self, tree: str, merged: View, sides: list[View], commits: tuple[str, str], topic: Topic
    ) -> dict[str, list[str]]:
        """Those of a clean merge, by kind."""
        faults = {"changed binding": [each for side in sides for each in self._rebound(side, merged)]}
        if self._with_judges:
            changed = self._git("diff", "--name-only", self._base, tree).splitlines()
            others = frozenset(path for path in changed if not self._judge.library.fullmatch(path))
            if errors := self._new(lambda each: self._errors(each, others), tree, commits):
                faults["compiler error"] = errors
            else:
                faults["failed test"] = self._new(lambda each: self._failures(each, topic.tests), tree, commits)
        return {kind: found for kind, found in faults.items() if found}

    def _new(self, faults_of: Callable[[str], Counter[str]], tree: str, sides: tuple[str, str]) -> list[str]:
        found = faults_of(tree)
        known = faults_of(self._base) if found else found
        for side in sides if found - known else ():
            found = found - (faults_of(side) - known)
        return list(found - known)

    @memoized
    def _errors(self, tree: str, others: frozenset[str]) -> Counter[str]:
        self._git("read-tree", "--reset", "-u", tree)
        return self._judge.errors(self._folder, others)

    @memoized
    def _failures(self, tree: str, tests: frozenset[str]) -> Counter[str]:
        self._git("read-tree", "--reset", "-u", tree)
        return self._judge.failures(self._folder, tests)

    def _view_of(self, tree: str, near: View, lender: View) -> View:
        """Git's merge with the IDs of Pando's, so that its bindings can be compared too."""
        paths = self._git("diff", "--name-only", "--no-renames", self._tree_of(near), tree).splitlines()
        self._git("read-tree", "--reset", "-u", tree)
        files, candidate = {path: self._folder / path for path in paths}, Candidate(near, checked=False)
        drafts = [
            Draft(p, "file", 0o644, file.read_bytes()) if file.exists() else Draft(p) for p, file in files.items()
        ]
        apply_text_changes(candidate, drafts, lender)
        return candidate.view

    def _rebound(self, side: View, merged: View) -> Iterator[str]:
        changes = NodeChanges.between(self._origin, side)
        homes = NodeChanges.between(self._origin, merged).new
        for source in (each for each in changes.new if among(each.table.ids, changes.created).any()):
            facts = side.facts(side.entry_of(source))
            new = among(facts.sources, changes.created) & facts.of_kind(["call", "construct", "reference"])
            for node_id, target in zip(facts.sources[new].tolist(), facts.targets[new].tolist(), strict=True):
                if node := next(filter(None, (home.node(node_id) for home in homes)), None):
                    now = merged.facts(merged.entry_of(node.source))
                    if target not in now.targets[now.sources == node_id]:
                        yield f"the binding of {node.preview} at {node.place('')}"

    def _tree_of(self, view: View) -> str:
        self._git("read-tree", "--reset", "-u", self._base)
        drafts = [each for each in FileTree(view).changes_from(FileTree(self._origin)) if each.kind != "directory"]
        for draft in drafts:
            path = self._folder / draft.path
            path.unlink() if draft.deleted else path.write_bytes(draft.content)
        self._git("add", "--all", "--", *(draft.path for draft in drafts))
        return self._git("write-tree")

    def _git(self, *arguments: str, may_fail: bool = False) -> str:
        command = ["git", "-c", "user.name=soak", "-c", "user.email=soak@example.com", *arguments]
        ran = subprocess.run(command, cwd=self._folder, capture_output=True, text=True)
        if ran.returncode > may_fail:
            raise RuntimeError(ran.stderr)
        return "" if ran.returncode else ran.stdout.strip()


def _summary(counts: Counter[tuple[str, str]], prefix: str) -> str:
    def listed(tool: str, kinds: tuple[str, ...]) -> str:
        return ", ".join(f"{counts[tool, kind]} {kind}" for kind in kinds)

    return "\n".join(f"== {prefix}{t}: {listed(t, _OUTCOMES)} ({listed(t, _FAULTS)})" for t in ("git", "Pando"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, default=500)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--of", nargs="+", choices=["zod", "click"], default=["zod", "click"])
    parser.add_argument("--zod-percent", type=int, choices=range(101), default=22, metavar="N", help="zod's share")
    parser.add_argument("--no-judges", action="store_true", help="run no compiler and no tests: bindings alone judge")
    given, outcomes = parser.parse_args(), Counter[tuple[str, str]]()
    percent = 0 if "zod" not in given.of else given.zod_percent if "click" in given.of else 100
    of_zod = given.pairs * percent // 100
    for judge, count in ((Zod(), of_zod), (Click(), given.pairs - of_zod)):
        if not count:
            continue
        with fresh_home(judge.checkout()) as locations, Workspace(locations) as workspace:
            workspace.dependencies.wait()
            with tempfile.TemporaryDirectory() as scratch:
                soak = Soak(workspace, judge, Path(scratch, "tree"), given.seed, with_judges=not given.no_judges)
                soak.run(count)
            outcomes += soak.counts
    print(_summary(outcomes, "In all, "))
    if sum(outcomes["Pando", outcome] for outcome in _OUTCOMES) < given.pairs:
        sys.exit("Too few pairs could be made.")
    if outcomes["Pando", "clean but wrong"]:
        sys.exit("Pando called a wrong merge clean.")
    if 3 * outcomes["Pando", "conflict"] > outcomes["git", "conflict"]:
        sys.exit("Pando left more than a third of git's conflicts.")


if __name__ == "__main__":
    main()
