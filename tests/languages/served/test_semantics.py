"""References, symbols, merges and reviews in served languages."""

import json

import pytest

from support import forks
from support.browsing import browse, column, result_of
from support.projects import write_files
from support.served import with_servers

SOURCES = {
    "go": {
        "lib/lib.go": "package lib\n\nfunc Twice(n int) int { return n * 2 }\n",
        "use/use.go": 'package use\n\nimport "shop/lib"\n\nfunc One() int { return lib.Twice(1) }\n',
    },
    "c": {
        "lib.h": "int Twice(int n);\n",
        "lib.c": '#include "lib.h"\nint Twice(int n) { return n * 2; }\n',
        "use.c": '#include "lib.h"\nint One(void) { return Twice(1); }\n',
    },
}
NEW_CALLS = {
    "go": {"use/two.go": 'package use\n\nimport "shop/lib"\n\nfunc Two() int { return lib.Twice(2) }\n'},
    "c": {"two.c": '#include "lib.h"\nint Two(void) { return Twice(2); }\n'},
}
EXPORTED = """\
#define API(type) type
#define CALL
#ifdef __cplusplus
extern "C" {
#endif
typedef struct node { struct node *next; void *(CALL *allocate)(int size); } node;
API(node *) parse(const char *text);
API(void) release(node *item);
API(const char *) version(void);
API(int) count(const node *items);
node * CALL first(node *items);
#ifdef __cplusplus
}
#endif
"""


def references(project, name, at=None, kind="references"):
    return {"where": {kind: {"symbolId": project.symbol_id(name, at)}}}


@pytest.mark.parametrize("language", SOURCES)
def test_references_and_calls_cross_files(served, language):
    project = served(language, SOURCES[language])
    user = list(SOURCES[language])[-1]

    result = result_of(project, "relationships", **references(project, "Twice"))
    assert (result["outcome"], [each["path"] for each in result["items"]]) == ("ok", [user])
    assert column("path", project, "relationships", **references(project, "Twice", kind="calls")) == [user]


@pytest.mark.parametrize("language", SOURCES)
def test_a_merge_brings_new_code_along_with_a_rename(served, language):
    project = served(language, SOURCES[language])
    ((path, text),) = NEW_CALLS[language].items()
    project.workspace.new_fork("ash", project.workspace.head)
    forks.change(project, "ash", {path: text})
    symbol = project.symbol_id("Twice")
    assert project.rename("Twice", "Double")["exactCompilerVersions"]

    merged = project.ok("fork", action="merge", name="ash")

    assert (merged["semanticStatus"], project.text(path)) == ("checked", text.replace("Twice", "Double"))
    assert project.symbol_id("Double") == symbol
    assert len(browse(project, "relationships", **references(project, "Double"))) == 2


def test_a_review_sums_up_a_rename_and_other_operations_point_to_edit(project):
    opened = with_servers(project({"tsconfig.json": None, **SOURCES["c"]}), "c")
    symbol, target = opened.symbol_id("Twice"), str(opened.entry("use.c").document_id)
    refusals = [
        opened.refused("delete-symbol-and-refs", symbolIds=[symbol]),
        opened.refused("move-symbol", symbolId=symbol, targetDocumentId=target),
    ]
    assert [(each["message"], each["hint"]) for each in refusals] == [
        (f"Pando cannot {purpose} in C.", "Make the change with edit.")
        for purpose in ("delete symbols", "move symbols")
    ]

    opened.rename("Twice", "Double", by="main")
    review = opened.ok("review-show", reviewId=forks.commit(opened, "main"), by=None)
    assert [(each["kind"], each["fileCount"]) for each in review["summary"]] == [("renamed", 3)]


def test_declarations_of_one_function_are_one_symbol_that_outlives_the_first(served):
    project = served("c", SOURCES["c"])
    symbol = project.symbol("Twice")
    assert [each.node.source.path for each in symbol.declarations] == ["lib.c", "lib.h"]

    project.ok("edit", file_path="other.c", content="int Twice(int);\n")
    assert len(project.symbol("Twice", "lib.h").declarations) == 3
    project.ok("edit", edits=[{"file_path": path, "delete": True} for path in ("lib.c", "lib.h", "use.c")])
    assert project.symbol("Twice").id == symbol.id


def test_a_use_that_the_server_cannot_see_makes_references_partial(served):
    project = served("c", SOURCES["c"] | {"macro.h": "// Twice\n#define FOUR Twice(2)\n"})

    result = result_of(project, "relationships", **references(project, "Twice"))

    assert (result["outcome"], [(each["path"], each["line"]) for each in result["uncertain"]]) == (
        "partial",
        [("macro.h", 2)],
    )


@pytest.mark.parametrize("user", ["use.c", "use.cpp"])
def test_macros_hide_no_symbol_and_cause_no_error(served, user):
    project = served("c", {user: '#include "use.h"\n', "use.h": EXPORTED})
    symbols = {(each["name"], each["kind"]) for each in browse(project, "symbols")}

    assert {name for name, kind in symbols if kind == "function"} == {
        "API",
        "parse",
        "release",
        "version",
        "count",
        "first",
    }
    assert ("allocate", "property") in symbols
    assert len(browse(project, "symbols", where={"name": {"exact": "CALL"}})) == 1
    assert browse(project, "diagnostics") == []


def test_source_that_the_server_is_not_given_counts(project, tmp_path):
    hidden = {".pandoignore": "secret.c\n", "secret.c": "int f(void) { return One(); }\n"}
    latin = {"old.c": b"/* caf\xe9 */ int g(void) { return Twice(1); }\n"}
    opened = with_servers(project(write_files(tmp_path / "shop", SOURCES["c"] | hidden | latin)), "c")

    assert opened.rename("One", "Uno")["refusal"]["ignoredPaths"] == ["secret.c"]
    assert opened.rename("Twice", "Double")["refusal"]["risks"][0]["places"][0]["path"] == "old.c"
    receipt = opened.ok("edit", file_path="use.c", old_string="One(void)", new_string="One(int n)")
    assert [each["path"] for each in receipt["unjudged"]] == ["secret.c"]


def test_new_errors_in_a_file_that_lacks_a_library_leave_it_unjudged(served):
    use = '#include "a.h"\nint main(void) { Size size = 0; return size; }\n#include <absent.h>\n'
    opened = served("c", {"a.h": '#include "b.h"\n', "b.h": "typedef int Size;\n", "use.c": use})
    receipt = opened.ok("edit", file_path="a.h", content="int other(void);\n")
    assert [each["path"] for each in receipt["unjudged"]] == ["use.c"]


def test_no_message_quotes_a_text_that_the_build_passes(project):
    opened = project({"tsconfig.json": None, ".gitignore": "*.json\n", "a.c": "int a;\n"})
    listed = [{"directory": str(opened.checkout), "file": "a.c", "arguments": ["cc", '-DTOKEN="decoy"', "a.c"]}]
    (opened.checkout / "compile_commands.json").write_text(json.dumps(listed))
    refusal = with_servers(opened, "c").refused("edit", file_path="a.c", content="_Static_assert(0, TOKEN);\n")
    assert "assertion failed" in refusal["message"] and "decoy" not in json.dumps(refusal)


def test_references_are_partial_where_options_came_after_the_index(project):
    use = '#include "lib.h"\n#ifdef WIDE\nint One(void) { return Twice(1); }\n#endif\n'
    opened = with_servers(project({"tsconfig.json": None, **SOURCES["c"], "use.c": use}), "c")
    browse(opened, "relationships", **references(opened, "Twice"))
    listed = [{"directory": str(opened.checkout), "file": "use.c", "command": "cc -DWIDE use.c"}]
    (opened.checkout / "compile_commands.json").write_text(json.dumps(listed))
    opened.reopen()

    result = result_of(with_servers(opened, "c"), "relationships", **references(opened, "Twice"))

    assert [(each["path"], "reindex" in each["reason"]) for each in result["uncertain"]] == [("use.c", True)]


def test_a_fallback_for_a_macro_of_the_systems_is_not_that_macro(served):
    project = served("c", {"main.c": "#include <stdio.h>\n#ifndef EOF\n#define EOF 7\n#endif\nint end = EOF;\n"})

    assert column("name", project, "symbols") == ["end"]
