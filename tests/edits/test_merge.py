"""Merging by identity: the cases of tests/cases/merges/, judged by running the program, and seeded properties."""

import itertools
import random
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from pando.backend.diff.merge_lines import Labels, conflict_marker_line
from pando.backend.diff.merge_trees import conflict_drafts
from pando.backend.edits.merge.plan import plan_merge
from pando.backend.edits.pipeline import Edit, run_edit
from pando.backend.languages.typescript.compiler.install import compiler_executable
from pando.backend.model.refusal import Refusal
from pando.backend.model.snapshots import PERSON
from pando.backend.workspace.export import export
from support.cases import BOM
from support.invariants import assert_facts_match_fresh_ones, assert_trees_match_a_fresh_parse
from support.projects import DEFAULT_CONFIG, Project, write_files

SUITES = {path.stem: tomllib.loads(path.read_text()) for path in Path(__file__).parents[1].glob("cases/merges/*.toml")}
CASES = [
    pytest.param(language, windows, case, id=f"{language}-{case['id']}{'-crlf-bom' if windows else ''}")
    for language, suite in sorted(SUITES.items())
    for windows in (False, True)
    for case in suite["case"]
    if case.get("saved") or not windows
]


class Sides(Project):
    """One workspace, in which each side starts again from the first snapshot."""

    def __init__(self, folder, files, windows=False):
        self.line_end = "\r\n" if windows else "\n"
        files = {path: (BOM if windows else "") + self.saved(text) for path, text in files.items()}
        config = {"tsconfig.json": DEFAULT_CONFIG} if "main.ts" in files else {}
        super().__init__(write_files(folder, config | files))

    def saved(self, text):
        return text.replace("\n", self.line_end)

    def side(self, steps, start=1):
        self.workspace.select(start, PERSON)
        for is_tool, some in itertools.groupby(steps, lambda step: isinstance(step, dict)):
            for step in some if is_tool else ():
                request = {key: value for key, value in step.items() if key not in ("tool", "replace")}
                node = {"nodeId": str(self.node(*step["replace"]).id)} if "replace" in step else {}
                self.ok(step["tool"], request | node, by=None)
            if not is_tool:
                self._edit(list(some))
        return self.workspace.head

    def _edit(self, steps):
        texts = {path: self.text(path) for path, *_ in steps if path in self.view.manifest.by_path}
        for path, *change in steps:
            change = [self.saved(each) for each in change]
            assert len(change) < 2 or change[0] in texts[path]
            texts[path] = (
                texts[path].replace(*change) if change[1:] else texts.get(path, "") + change[0] if change else None
            )
        edits = [
            {"file_path": path, **({"content": text} if text else {"delete": True})} for path, text in texts.items()
        ]
        self.ok("edit", edits=edits, by=None)

    def merge(self, ours, theirs, origin=1):
        """The conflicts. The result is committed on ours, and `receipt` is its receipt."""
        workspace, found = self.workspace, []
        workspace.select(ours, PERSON)
        views, labels = (workspace.view(origin), workspace.view(theirs)), Labels("fork ash", "fork elm")
        edit = Edit(PERSON, "history", "merge")
        self.receipt = run_edit(workspace, edit, lambda candidate: found.extend(plan_merge(candidate, *views, labels)))
        assert_trees_match_a_fresh_parse(self.view)
        return found

    def files(self, snapshot_id=None):
        view = self.workspace.view(snapshot_id)
        return {entry.path: view.content(entry) for entry in view.manifest if entry.kind == "file"}

    def ids(self, snapshot_id=None):
        view = self.workspace.view(snapshot_id)
        return {each for source in view.sources(view.manifest.managed) for each in source.table.ids.tolist()}


@pytest.fixture(scope="module")
def sides(tmp_path_factory):
    opened = {}

    def of(language, windows=False):
        if (language, windows) not in opened:
            with pytest.MonkeyPatch.context() as patch:
                patch.setenv("PANDO_HOME", str(tmp_path_factory.mktemp("home")))
                opened[language, windows] = Sides(tmp_path_factory.mktemp(language), SUITES[language]["files"], windows)
        return opened[language, windows]

    yield of
    for each in opened.values():
        each.close()


def printed(view, folder):
    export(view, folder)
    command = [sys.executable, "-BS", "main.py"]
    if (folder / "main.ts").exists():
        built = subprocess.run([compiler_executable(), "--outDir", "out"], cwd=folder, capture_output=True, text=True)
        assert not built.stdout
        command = ["node", "out/main.js"]
    ran = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=60)
    assert not ran.stderr
    return ran.stdout.strip()


@pytest.mark.parametrize(("language", "windows", "case"), CASES)
def test_case(sides, tmp_path, language, windows, case):
    project, judged = sides(language, windows), []
    start = project.side(case.get("start", []))
    heads = project.side(case["ours"], start), project.side(case["theirs"], start)
    for ours, theirs in (heads, heads[::-1]):
        conflicts = project.merge(ours, theirs, start)
        files = project.files()
        if "conflict" in case:
            assert conflicts, files
            first = conflicts[0].to_reply()
            assert case["conflict"] in first.message and first.node_id and (first.ours or first.theirs)
            for draft in conflict_drafts(conflicts):
                assert conflict_marker_line(draft.content) and files[draft.path] == project.files(ours)[draft.path]
                assert draft.content.startswith(BOM.encode()) == windows
                assert draft.content.count(b"\r\n") == (draft.content.count(b"\n") if windows else 0)
            continue
        assert [conflict.place for conflict in conflicts] == []
        assert project.receipt["semanticStatus"] == "checked"
        if files not in judged:
            judged.append(files)
            assert printed(project.view, tmp_path / str(ours)) == case["prints"], files
            assert_facts_match_fresh_ones(project.view)
        for path, texts in case.get("has", {}).items():
            assert all(project.saved(text) in project.text(path) for text in texts), project.text(path)
        for path, texts in case.get("lacks", {}).items():
            assert not any(project.saved(text) in project.text(path) for text in texts), project.text(path)
        for path in project.files(1).keys() & files.keys() - {"tsconfig.json"} if windows else ():
            assert files[path].startswith(BOM.encode()) and files[path].count(BOM.encode()) == 1
            assert files[path].count(b"\r\n") == files[path].count(b"\n")
        assert project.ids(ours) & project.ids(theirs) <= project.ids() or "move" in case["id"]


@pytest.mark.parametrize("language", SUITES)
@pytest.mark.parametrize("seed", range(3))
def test_properties(sides, language, seed):
    project, chance = sides(language), random.Random(seed)
    changes = [case[side] for case in SUITES[language]["case"] if "start" not in case for side in ("ours", "theirs")]
    for _ in range(4):
        first, second = (project.side(steps) for steps in chance.sample(changes, 2))
        assert not project.merge(first, 1) and project.workspace.head == first
        assert not project.merge(1, first) and project.files() == project.files(first)
        assert project.ids() == project.ids(first)

        conflicts, merged = project.merge(second, first), project.files()
        assert bool(project.merge(first, second)) == bool(conflicts)
        if conflicts:
            continue
        assert words_of(project.files()) == words_of(merged)
        # To revert a pick, here under a later edit, is to merge its parent with it as the origin.
        picked = project.workspace.head
        later = project.side([["notes.txt", "Later.\n"]], start=picked)
        assert not project.merge(later, first, origin=picked)
        assert project.files() == project.files(first) | {"notes.txt": b"Later.\n"}


def words_of(files):
    return {path: sorted(text.replace(b",", b" ").split()) for path, text in files.items()}


@pytest.mark.parametrize("language", SUITES)
def test_reverting_the_picked_snapshot_itself_restores_the_bytes(sides, language):
    project = sides(language)
    for case in (
        each for each in SUITES[language]["case"] if each["id"].startswith(("rename-ag", "two-fun", "two-imp"))
    ):
        ours, theirs = project.side(case["theirs"]), project.side(case["ours"])
        assert not project.merge(ours, theirs)
        assert not project.merge(project.workspace.head, 1, origin=theirs)
        assert project.files() == project.files(ours)


def test_new_nodes_of_both_sides_keep_their_ids(sides):
    project = sides("typescript")
    ours, theirs = (project.side([["math.ts", f"\nexport function {name}() {{}}\n"]]) for name in ("one", "two"))
    assert not project.merge(ours, theirs)
    assert project.ids() == project.ids(ours) | project.ids(theirs)


def test_a_draft_has_what_merges_and_marks_only_what_does_not(sides):
    project = sides("typescript")
    ours = project.side([["math.ts", "n * 2", "n * 3"], ["math.ts", "n / 3", "n / 4"]])
    theirs = project.side([["math.ts", "n * 2", "n + 2"], ["math.ts", "n / 2", "n >> 1"]])
    [conflict] = project.merge(ours, theirs)
    assert (conflict.ours, conflict.theirs, conflict.line) == ("n * 3", "n + 2", 2)
    text = conflict.drafts[0].content.decode()
    assert "{\n<<<<<<< fork ash\n  return n * 3;\n=======\n  return n + 2;\n>>>>>>> fork elm\n}" in text
    assert "n / 4" in text and "n >> 1" in text and text.count("<<<<<<<") == 1


def test_an_error_that_one_side_had_is_no_conflict(sides):
    project = sides("typescript")
    ours = project.side([["math.ts", "n * 2", "n * 3"]])
    theirs = project.side(
        [{"tool": "edit", "file_path": "math.ts", "old_string": "n / 2", "new_string": "m / 2", "compilerCheck": False}]
    )
    for heads in ((theirs, ours), (ours, theirs)):
        assert not project.merge(*heads)
    assert project.receipt["semanticStatus"] == "unchecked"


def test_a_last_parameter_added_by_text_conflicts_with_a_new_call_that_no_compiler_faults(tmp_path):
    code = "export function scale(n) {\n  return n * 2;\n}\n\nscale(1);\n"
    project = Sides(tmp_path / "shop", {"scale.mjs": code})
    try:
        ours = project.side(
            [["scale.mjs", "(n)", "(n, by)"], ["scale.mjs", "* 2", "* by"], ["scale.mjs", "(1)", "(1, 2)"]]
        )
        theirs = project.side([["use.mjs", 'import { scale } from "./scale.mjs";\n\nscale(3);\n']])
        for heads in ((ours, theirs), (theirs, ours)):
            assert [(each.path, each.kind) for each in project.merge(*heads)] == [("use.mjs", "refactoring")]
    finally:
        project.close()


def test_a_language_without_semantics_merges_by_structure_and_other_files_by_lines(tmp_path):
    java = "import a.A;\n\nclass Shop {\n    int one() {\n        return 1;\n    }\n}\n"
    project = Sides(tmp_path / "shop", {"Shop.java": java, "notes.txt": "a\nb\nc\n"})
    heads = [
        project.side(
            [
                ["Shop.java", "a.A;\n", f"a.A;\nimport a.{name};\n"],
                ["Shop.java", "    }\n}", f"    }}\n\n    void make{name}() {{}}\n}}"],
                ["notes.txt", name.lower(), name],
            ]
        )
        for name in ("C", "A")
    ]
    try:
        assert not project.merge(*heads)
        assert project.text("Shop.java").endswith("    }\n\n    void makeC() {}\n\n    void makeA() {}\n}\n")
        assert project.text("Shop.java").startswith("import a.A;\nimport a.C;\nimport a.A;\n")
        assert project.text("notes.txt") == "A\nb\nC\n" and project.receipt["semanticStatus"] == "unchecked"
    finally:
        project.close()


@pytest.mark.parametrize(
    ("path", "text", "added"),
    [
        ("a.go", "package a\n", '\ntype @ struct{}\n\nconst Size@ = 1\n\nfunc (@) String() string { return "" }\n'),
        ("a.rs", "fn main() {}\n", "\n#[derive(Debug)]\nstruct @;\n\nimpl @ {\n    fn name(&self) {}\n}\n"),
    ],
)
def test_types_and_their_methods_that_two_sides_add_at_one_place_both_stay(tmp_path, path, text, added):
    project = Sides(tmp_path / "shop", {path: text})
    additions = [added.replace("@", name) for name in "AB"]
    try:
        assert not project.merge(*(project.side([[path, each]]) for each in additions))
        assert project.text(path) == text + "".join(additions)
    finally:
        project.close()


def test_without_a_compiler_lines_merge_and_nothing_is_called_checked(tmp_path, monkeypatch):
    project = Sides(tmp_path / "shop", SUITES["typescript"]["files"])
    workspace = project.workspace
    ours, theirs = project.side([["math.ts", "n * 2", "n * 3"]]), project.side([["math.ts", "n / 3", "n / 4"]])

    def unavailable(*_):
        raise Refusal("compiler-unavailable", "There is no compiler.", "Install it.")

    monkeypatch.setattr(workspace.languages["ts"], "_process", unavailable)
    try:
        workspace.select(ours, PERSON)
        views = workspace.view(1), workspace.view(theirs)
        receipt = run_edit(
            workspace, Edit(PERSON, "history", "merge"), lambda each: plan_merge(each, *views, Labels("a", "b"))
        )
        assert receipt["semanticStatus"] == "unavailable" and receipt["warnings"][0]["code"] == "compiler-unavailable"
        assert "n * 3" in project.text("math.ts") and "n / 4" in project.text("math.ts")
    finally:
        project.close()
