"""The graph and its chains."""

import random

import pytest

from pando.backend.browse.graph.code_graph import CodeGraph
from pando.backend.browse.graph.vertices import EDGE_KINDS, NODE_TYPES
from pando.backend.workspace.index.symbols import enclosing_declaration, symbol_declared_by
from support import graph_project
from support.graph_project import FILES

shop = graph_project.shop


def names(project, chain):
    return [node["name"] for node in project.ok("graph-query", chain=chain)["sections"][-1]["nodes"]]


@pytest.mark.parametrize(
    ("chain", "expected"),
    [
        ('StartAt("Function", "operate").In("Function", "call").Take(10).Emit()', ["map", "filter"]),
        ('StartAt("function", \'operate\') . In("*", "call");', ["map", "filter", "lazy"]),
        ('StartAt("*", "operate").In("*", "call").In(["Property", "Variable"], "call")', ["#hidden", "made"]),
        ('StartAt("Method", "draw").Out("*", ["call", "overrides"])', ["draw", "filter"]),
        ('StartAt("Class", "Base").In("Class", "extends").Out("Constructor")', ["constructor"]),
        ('StartAt("Alias", "run").Out("*", "alias").In("File", "import")', ["src/use.ts"]),
        ('StartAt("File", "src/core.ts").In("File", "module-target")', ["src/a more.ts", "src/use.ts"]),
        ('StartAt("Variable", "Shape").Out("Property", "declaration")', ["extra", "size", "unit"]),
        ('StartAt("Package", "shop").Out("Package", "depends-on").Out()', ["kit/package.json"]),
        ('StartAt("Package").Where("version", "1.2.0")', ["shop"]),
        ('StartSearch("SHA").Where("type", "Interface")', ["Shape"]),
        ('StartSearch("Function", "11").Take(3)', ["f11", "f110", "f111"]),
        ('StartAt("Function").Where("path", "endsWith", "many.ts").Skip(119)', ["f118", "f119"]),
        ('StartAt("Class").Where("name", "!=", ["Base", "x"])', ["Square"]),
        ('StartAt("Class", "\\u0042ase")', ["Base"]),
        ('StartAt("Function", "absent").In()', []),
    ],
)
def test_chains(shop, chain, expected):
    assert names(shop, chain) == expected


def test_edges_are_the_same_from_both_ends_and_start_where_browsing_says(shop):
    view = shop.view
    graph = CodeGraph(view, lambda: None)
    vertices = graph.vertices(NODE_TYPES)

    def edges(groups, direction):
        found = (edge for group in groups for edge in graph.edges(group, direction, EDGE_KINDS))
        return sorted((edge.source.id, edge.kind, edge.target.id) for edge in found)

    every = edges([vertices], "out")
    assert every == edges([vertices], "in") == edges([[each] for each in vertices], "in")
    expected = set()
    for entry in view.manifest.managed:
        facts, source = view.facts(entry), view.source(entry)
        chosen = facts.of_kind(["reference"]) & (facts.comment_lines == 0)
        for node_id, target in zip(facts.sources[chosen].tolist(), facts.targets[chosen].tolist(), strict=True):
            holder = symbol_declared_by(view, enclosing_declaration(view, source.node(node_id)))
            expected.add((graph.numbered(holder.id).id, "reference", graph.numbered(target).id))
    assert {edge for edge in every if edge[1] == "reference"} == expected


def test_no_section_has_more_than_fifty_nodes_and_each_says_what_it_left_out(shop):
    chain = 'StartAt("Function", "hub").EmitWithEdges("hub").In("*", "call").Take(999).Emit().EmitCount().Skip(100)'
    hub, callers, count, rest = shop.ok("graph-query", chain=chain, limit=500)["sections"]
    [node] = hub["nodes"]
    assert (hub["name"], len(node["edges"]), node["edgeCount"], node["edgesTruncated"]) == ("hub", 20, 242, True)
    assert (len(callers["nodes"]), callers["count"], callers["truncated"]) == (50, 120, True)
    assert count == {"count": 120} and (len(rest["nodes"]), rest["truncated"]) == (20, False)


@pytest.mark.parametrize(
    ("chain", "said"),
    [
        ("", "Column 1: expected the name of a method, but found the end"),
        ('StartAt("File"', "Column 15: expected `,` or `)`"),
        ('StartAt("File).Emit()', "Column 9: this string never ends"),
        ('StartAt("File")\n  .Take(1 + 1)', "Line 2, column 11: expected `,` or `)`, but found '+'"),
        ('StartAt("File").Where(n => true)', "Column 23: expected a string in quotes"),
        ('StartAt("File").Delete()', "Column 17: there is no method Delete"),
        ('StartAt("File").__class__()', "Column 17: there is no method __class__"),
        ('StartAt("Token")', "Column 9: 'Token' is no node type"),
        ('StartAt("File").Where("token", "x")', "Column 23: 'token' is no field"),
        ('StartAt("File").Out("*", "calls")', "Column 26: 'calls' is no edge kind"),
        ('StartAt("File").Take(-1)', "Column 22: expected a whole number"),
        ('StartAt("File").Take()', "Column 17: Take has the wrong number"),
        ('StartAt([["File"]])', "Column 10: expected a string in quotes"),
        ('StartAt("File", "\\ud800")', "Column 17: this string holds half"),
        ("Emit()", "Column 1: a chain begins with"),
        ('StartAt("File")' + ".Emit()" * 9, "Column 73: a chain emits at most 8"),
        ('StartAt("File")' + ".Out()" * 40, "at most 40 calls"),
        ("(" * 100_000, "at most 4096 characters"),
        ("StartAt(999999)", "999999 is no node"),
    ],
    ids=lambda value: value[:30],
)
def test_refusals(shop, chain, said):
    assert said in shop.refused("graph-query", chain=chain)["message"]


def test_fuzzed_chains_give_results_or_clean_refusals(shop):
    chance = random.Random(9)
    starts = ['StartAt("Class")', 'StartAt(["File", "Enum"], "Colour")', 'StartSearch("ap")', 'StartAt("snapshot:1")']
    calls = ['.Out("*", "call")', ".In()", '.Where("name", "contains", ["a", 1])', ".Take(2)", ".Skip(1)", ".Emit('a')"]
    calls += [".EmitCount()", ".Take(1).EmitWithEdges()"]
    noise = [*"()[],.;\"'\\ \n\t\0-*é٣²😀", "9" * 30, '""', "[]", "\\u", "\\ud83d", "null", "Take", "StartAt(2)", "7"]
    answered = 0
    for _ in range(1000):
        chain = chance.choice(starts) + "".join(chance.choices(calls, k=chance.randrange(4)))
        for _ in range(chance.randrange(4)):
            at = chance.randrange(len(chain) + 1)
            chain = chain[:at] + chance.choice(["", *noise]) + chain[at + chance.choice([0, 0, 1, 5]) :]
        result = shop.call("graph-query", chain=chain)
        if refusal := result.get("refusal"):
            assert refusal["hint"] and (refusal["code"] == "not-found" or refusal["column"] <= len(chain) + 1), chain
        else:
            answered += 1
            assert all(len(section.get("nodes", ())) <= 50 for section in result["sections"]), chain
    assert 200 < answered < 800


def test_paths(shop):
    def steps(start, end, **options):
        result = shop.ok("graph-path", start=start, end=end, **options)
        return result["found"] and [(each["direction"], each["node"]["name"]) for each in result["edges"]]

    assert steps("Square.draw", "operate", kinds=["call"]) == [("out", "filter"), ("out", "operate")]
    assert steps("f1", "f2", kinds=["call"]) == [("out", "hub"), ("in", "f2")]
    assert steps("f1", "f2", directed=True) is steps("hub", "operate", kinds=["call"]) is False
    assert steps("snapshot:1", "hub") == [("out", "src/many.ts"), ("out", "hub")]
    assert steps("hub", "hub") == []


def test_the_graph_follows_the_head_and_fresh_ids_are_never_used(project):
    shop = project(FILES)
    chain = f'StartAt({shop.symbol_id("operate")}).Emit().In("Function", "call")'
    assert names(shop, chain) == ["map", "filter"]
    shop.rename("map", "project")
    assert names(shop, chain) == ["project", "filter"]
    assert names(shop, 'StartAt("snapshot:2").Out("File", "changes")') == ["src/use.ts"]
    assert names(shop, 'StartAt("snapshot:1").In("*", "parent")') == ["rename map → project"]
    fresh = shop.ok("uid-fresh", count=3)["ids"]
    shop.reopen()
    assert len(set(fresh)) == 3 and shop.workspace.store.documents.allocate_one() > max(map(int, fresh))


def test_ids_are_those_of_browsing(shop):
    def uid(kind, name):
        result = shop.call("uid", kind=kind, name=name)
        return result.get("id") or result["refusal"]["code"]

    queries = [{"key": "k", "select": "constructs", "where": {"kind": ["package-script", "http-route"]}}]
    items = shop.ok("browse-code", queries=queries)["results"][0]["items"]
    ids = {(each["path"], each["name"]): each["constructId"] for each in items}
    assert uid("script", "test") == ids["package.json", "test"] != uid("script", "kit#test")
    assert uid("script", "lint") == ids["kit/package.json", "lint"]
    assert uid("endpoint", "post /api/tickets") == ids["src/routes.ts", "POST /api/tickets"]
    assert (
        uid("endpoint", "/health")
        == uid("endpoint", "src/routes.ts#GET /health")
        == ids["src/routes.ts", "GET /health"]
    )
    assert uid("symbol", "draw") == uid("symbol", "src/a more.ts#draw") == shop.symbol_id("draw", "src/a more.ts")
    assert uid("symbol", "Square.#hidden") == shop.symbol_id("#hidden")
    assert uid("endpoint", "/api/tickets") == uid("symbol", "a") == "ambiguous"
    assert {uid(kind, "absent") for kind in ("file", "symbol", "script", "endpoint")} == {"not-found"}
