"""The described languages as a user meets them, alone and beside TypeScript."""

import random
import subprocess
import sys

import pytest

from pando.backend.host.doctor import programs
from pando.backend.languages.capabilities.colours import Colouring
from pando.backend.languages.interface import Unparsed
from pando.backend.languages.registry import LISTINGS, Languages
from pando.backend.model.snapshots import PERSON
from pando.backend.model.syntax import VOCABULARY
from pando.backend.workspace.locations import Locations
from support.browsing import browse, column, refusal_of, result_of
from support.invariants import assert_trees_match_a_fresh_parse
from support.projects import Project, tree_of, write_files
from support.reviews import commit, edit, person
from support.samples import SAMPLES

JAVA = SAMPLES["java"]
TYPESCRIPT = {"a.ts": "export function wave() {}\nwave();\n"}
each_language = pytest.mark.parametrize("language", SAMPLES)


def as_windows_saves(text):
    return "\ufeff" + text.replace("\n", "\r\n").rstrip()


@pytest.fixture(scope="module")
def _everything(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PANDO_HOME", str(tmp_path_factory.mktemp("home")))
        files = {sample.path: as_windows_saves(sample.text) for sample in SAMPLES.values()}
        opened = Project(write_files(tmp_path_factory.mktemp("mixed"), files | TYPESCRIPT | {"Empty.java": ""}))
        yield opened
        opened.close()


@pytest.fixture
def mixed(_everything):
    _everything.workspace.select(1, PERSON)
    return _everything


def greet_in(project, path):
    """The declaration of `greet`, and its two statements."""
    source = project.source(path)
    declaration = next(each.node for each in project.view.language(source).declarations(source) if each.name == "greet")
    return declaration, *next(
        each for each in declaration.descendants("SyntaxList") if each.role == "statements"
    ).values


def ids_in(project, path):
    return set(project.source(path).table.ids.tolist())


def test_every_language_is_tried_and_round_trips(mixed, tmp_path):
    assert set(SAMPLES) == set(LISTINGS) - {"ts", "js", "vue", "svelte"}
    assert set(column("language", mixed, "files")) == {*SAMPLES, "ts"}
    mixed.ok("export", {"folder": str(tmp_path / "out")}, by=None)
    assert tree_of(tmp_path / "out") == tree_of(mixed.checkout)


@each_language
def test_declarations_outline_and_colours(mixed, language):
    sample = SAMPLES[language]
    source = mixed.source(sample.path)
    described = mixed.view.language(source)
    assert described.flaws(source) == []
    assert {VOCABULARY.names[code] for code in source.table.kinds.tolist()} <= described.node_kinds
    declared = [f"{each.kind} {each.name}" for each in described.declarations(source)]
    assert declared == [each.strip() for each in sample.symbols.split(",")]

    declaration, first, _ = greet_in(mixed, sample.path)
    (read,) = mixed.ok("read-node", nodeIds=[str(first.id)])["nodes"]
    assert read["code"] == first.text and "é" in first.text
    outline = str(mixed.ok("read-node", nodeIds=[str(source.root.id)], detail="outline")["nodes"][0]["outline"])
    assert "greet" in outline and str(declaration.id) in outline
    assert "one" not in outline and "Doc." not in outline

    spans = described.capability(Colouring).spans(source, 0, len(source.text))
    meaning_of = {source.text[start:end].decode().strip("\ufeff\r\n\t "): meaning for start, end, meaning in spans}
    assert meaning_of["greet"] == "function" and "keyword" in meaning_of.values()
    assert [meaning for text, meaning in meaning_of.items() if "🌍" in text or "é" in text] == ["comment", "string"]


@each_language
def test_insert_wrap_and_reorder_keep_ids_and_the_files_manner(mixed, language):
    sample = SAMPLES[language]
    path, before = sample.path, ids_in(mixed, sample.path)
    declaration, first, second = greet_in(mixed, path)
    unchecked = {"compilerCheck": False} if LISTINGS[language].semantic else {}

    receipt = mixed.ok("insert", nodeId=str(declaration.id), position="body-end", code=sample.statement, **unchecked)
    assert receipt["semanticStatus"] == "unchecked" and "typescript" not in str(receipt["exactCompilerVersions"])
    *_, third = greet_in(mixed, path)
    order = [str(each.id) for each in (third, second, first)]
    permute = {"action": "permute-child-sequence", "nodeId": str(first.parent.id), "childNodeIds": order}
    mixed.ok("transform-nodes", actions=[permute], **unchecked)
    adopt = [{"nodeIds": order[1:], "destination": {"rootIndex": 0, "childIndexPath": sample.hole}}]
    mixed.ok("insert", nodeId=order[1], position="replace", code=sample.wrapper, adopt=adopt, **unchecked)

    _, now_first, wrapper = greet_in(mixed, path)
    assert now_first.id == third.id and wrapper.text.index(second.text) < wrapper.text.index(first.text)
    assert before <= ids_in(mixed, path)
    text = mixed.text(path)
    assert text.startswith("\ufeff") and text.count("\n") == text.count("\r\n") and not text.endswith("\n")
    assert "\n " not in text
    assert_trees_match_a_fresh_parse(mixed.view)
    broken = mixed.refused("insert", nodeId=order[0], position="after", code="three(", **unchecked)
    assert broken["code"] == "syntax-error"


@each_language
def test_any_text_gets_a_whole_tree(language):
    described, text, chance = Languages()[language], SAMPLES[language].text, random.Random(7)
    damaged = ["", "\ufeff", "a\0b", "(" * 3000, "".join(" " * depth + "if a:\n" for depth in range(600))]
    for _ in range(40):
        start, end = sorted(chance.sample(range(len(text)), 2))
        damaged.append(text[:start] + chance.choice("\"'({[}#\\,") + text[min(end, start + 20) :])
    for table in described.parse([Unparsed("a", language, each.encode()) for each in damaged]):
        starts, ends, parents = table.starts, table.ends, table.parents[1:]
        assert (starts[table.tokens[1:]] >= ends[table.tokens[:-1]]).all()
        assert (starts[1:] >= starts[parents]).all() and (ends[1:] <= ends[parents]).all()
        assert VOCABULARY.names[table.roles[1]] == "statements"


def test_what_needs_references_is_refused_or_partial(mixed):
    symbol_id, declaration = mixed.symbol_id("greet", JAVA.path), greet_in(mixed, JAVA.path)[0]
    document_id, root_id = (str(each) for each in (mixed.entry(JAVA.path).document_id, declaration.source.root.id))
    other_id = str(mixed.entry("Empty.java").document_id)
    for tool, request in {
        "rename-symbol-and-refs": {"symbolId": symbol_id, "newName": "hail"},
        "move-symbol": {"symbolId": symbol_id, "targetDocumentId": other_id},
        "move-entry": {"documentId": document_id, "parentDirectoryId": "root", "name": "Other.java"},
    }.items():
        assert mixed.refused(tool, request)["code"] == "incomplete-coverage", tool
    assert "incomplete-coverage" in str(mixed.call("delete-symbol-and-refs", symbolIds=[symbol_id]))
    assert mixed.workspace.head == 1

    for select, query in (
        ("nodes", {"where": {"references": {"symbolId": symbol_id}}}),
        ("symbols", {"where": {"calls": {"nodeId": root_id, "direction": "outgoing"}}}),
        ("relationships", {"scope": {"symbolIds": [symbol_id]}}),
    ):
        assert refusal_of(mixed, select, **query)["code"] == "incomplete-coverage"
    in_java = {"languages": ["java"]}
    calls = result_of(mixed, "relationships", scope=in_java, where={"kind": ["call"]})
    assert (calls["outcome"], calls["items"]) == ("partial", []) and "Java" in calls["reason"]
    assert result_of(mixed, "relationships", scope=in_java, where={"kind": ["declaration"]})["outcome"] == "ok"
    assert "Java" in result_of(mixed, "diagnostics", scope=in_java)["warnings"][0]
    assert "Java" in result_of(mixed, "constructs", scope=in_java)["warnings"][0]
    assert "Java" in mixed.ok("graph-neighbors", name=symbol_id)["warnings"][0]

    waves = result_of(mixed, "relationships", where={"calls": {"symbolId": mixed.symbol_id("wave")}})
    assert waves["outcome"] == "ok" and len(waves["items"]) == 1
    receipt = mixed.rename("wave", "nod")
    assert (receipt["semanticStatus"], len(receipt["exactCompilerVersions"])) == ("checked", 1)


def test_signatures_can_be_searched(mixed):
    scope = {"languages": ["go", "rust", "java", "csharp", "c", "cpp", "dart", "clojure"]}
    where = {"signature": {"parameters": {"any": {"name": {"exact": "name"}}}, "parameterCount": {"min": 2, "max": 2}}}
    assert column("name", mixed, "symbols", scope=scope, where=where) == ["greet"] * 8


def test_a_new_file_takes_its_language_from_its_name_or_the_request(mixed):
    request = {"createNewFile": True, "parentDirectoryId": "root"}
    mixed.ok("insert", request, name="build.boot", language="clojure", code="(def a 1)\n")
    assert mixed.ok("insert", request, name="B.java", code="class B {}\n")["semanticStatus"] == "unchecked"
    assert [mixed.entry(path).language for path in ("build.boot", "B.java")] == ["clojure", "java"]
    assert mixed.refused("insert", request, name="C.java", code="class C {")["code"] == "syntax-error"


@pytest.mark.usefixtures("no_compilers")
def test_a_draft_keeps_ids_and_is_reviewed_by_meaning(project):
    opened = project({"tsconfig.json": None, JAVA.path: JAVA.text})
    symbol_id, before = opened.symbol_id("greet"), ids_in(opened, JAVA.path)
    text = JAVA.text.replace("greet(String name", "hail(long when, String name").replace("Mood", "Temper")
    edit(opened, {JAVA.path: text.replace("Shape {}", "Shape { void draw(); }").replace("\t", "    ")})
    assert opened.symbol_id("hail") == symbol_id and before <= ids_in(opened, JAVA.path)
    assert opened.workspace.snapshot(opened.workspace.head).semantic_status == "unchecked"

    assert "no javac command" in opened.ok("change", action="build")["unjudged"][0]["reason"]
    assert {(each["text"], each["mechanical"]) for each in person(opened, "show", commit(opened))["summary"]} >= {
        ("added a parameter to Greeter.hail: when", False),
        ("added method Greeter.Shape.draw", False),
        ("renamed greet → hail, 0 references", False),
        ("renamed Mood → Temper, 0 references", True),
    }
    edit(opened, {JAVA.path: text.replace("one(", "one((")})
    assert opened.call("change", action="build")["status"] == "failed"


@pytest.mark.parametrize("language", ["go", "rust"])
@pytest.mark.usefixtures("no_compilers")
def test_a_summary_names_a_method_by_a_type_that_is_declared_elsewhere(project, language):
    sample = SAMPLES[language]
    opened = project({"tsconfig.json": None, sample.path: sample.text})
    edit(opened, {sample.path: sample.text.replace("é", "e")})
    summary = person(opened, "show", commit(opened))["summary"]
    assert [each["text"] for each in summary] == [f"changed Greeter.greet in {sample.path}"]


@pytest.mark.parametrize("language", ["csharp", "dart", "clojure"])
def test_a_build_says_that_it_sees_only_the_syntax(project, language):
    sample = SAMPLES[language]
    opened = project({"tsconfig.json": None, sample.path: sample.text})
    edit(opened, {sample.path: sample.text.replace("two", "undefined")})
    built = opened.ok("change", action="build")
    assert built["status"] == "unchecked" and "Only the syntax" in built["unjudged"][0]["reason"]


def test_indentation_is_layout_only_while_the_blocks_stay(project):
    text = "if True:\n    a = 1\n    b = 2\n"
    opened = project({"tsconfig.json": None, "narrow.py": text, "out.py": text})
    edit(opened, {"narrow.py": text.replace("    ", "  "), "out.py": text.replace("    b", "b")})
    files = person(opened, "show", commit(opened))["files"]
    assert {each["path"]: each["mechanical"] for each in files} == {"narrow.py": True, "out.py": False}


@pytest.mark.usefixtures("no_compilers")
def test_a_misparsed_file_stays_readable_and_editable(project):
    text = "API int EXPORT(first)(void) NOTHROW {{\n\nint second(void) { return 1; }\n"
    opened = project({"tsconfig.json": None, "a.c": text})
    assert {each["severity"] for each in browse(opened, "diagnostics")} == {"warning"}
    root_id = str(opened.source("a.c").root.id)
    assert opened.ok("read-node", nodeIds=[root_id])["nodes"][0]["code"] == text
    edit(opened, {"a.c": text.replace("1", "2") + "MORE MACROS (\n"})
    assert str(opened.source("a.c").root.id) == root_id and commit(opened)


def test_an_unused_language_is_not_even_imported(tmp_path):
    script = """if True:
        import pathlib, sys
        from support.projects import Project
        opened = Project(pathlib.Path(sys.argv[1]))
        opened.workspace.indexer.index_head()
        opened.ok("insert", nodeId=str(opened.symbol("greet").declarations[0].node.id), position="after", code="int a;")
        opened.ok("change", action="build")
        opened.close()
        parts = ("tree_sitter_", "languages.typescript", "languages.python", "grammars.python")
        print(*(name for name in sys.modules if any(part in name for part in parts)))
    """
    folder = write_files(tmp_path / "java", {JAVA.path: JAVA.text, "package.json": "{}"})
    done = subprocess.run(
        [sys.executable, "-c", script, folder], cwd="tests", capture_output=True, text=True, check=True
    )
    assert {name.partition(".")[0] for name in done.stdout.split()} == {"tree_sitter_java"}


def test_doctor_and_the_guide_state_the_levels(mixed, tmp_path, monkeypatch):
    locations = Locations.of(write_files(tmp_path / "java", {JAVA.path: JAVA.text}))
    monkeypatch.setenv("PANDO_TSC", str(tmp_path / "absent"))
    assert programs.check_compiler(locations).summary.startswith("Not needed")
    finding = programs.check_languages(locations)
    assert finding.summary == "This project has Java"
    assert "TypeScript" in finding.details[0] and "Go" in finding.details[1] and "Dart" in finding.details[2]
    guide = str(mixed.ok("pando-guide", topic="start"))
    assert all(line in guide for line in finding.details)
