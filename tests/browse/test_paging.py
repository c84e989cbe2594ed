"""Browsing through edits, restarts, small budgets and missing parts."""

import json
import threading

from pando.backend.model.snapshots import PERSON
from pando.backend.tools.catalog import browse_code
from pando.backend.tools.registry import call_tool
from pando.backend.tools.tool import Call, Connection
from support.browsing import browse, column, pages_of, refusal_of, result_of

FILES = {
    "package.json": '{"scripts": {"a": "one", "b": "two"}}',
    "hub.ts": "export function hub(): number { return 1; }\n",
    **{
        f"use{n}.ts": f'import {{ hub }} from "./hub";\nexport const v{n}: string = hub() + hub();\nit("t{n}", hub);\n'
        for n in range(4)
    },
}
EVERYWHERE = {"files": ["**"]}


def write(project, path, text):
    entry = project.entry(path)
    version = {"documentId": str(entry.document_id), "expectedDocumentVersionId": str(entry.version_id)}
    project.ok("write-entry", action="replace", text=text, **version)


def gathered(replies):
    items = {}
    for reply in replies:
        for result in reply["results"]:
            assert result["outcome"] != "refused", result
            items.setdefault(result["key"], []).extend(result["items"])
    return items


def every_select(project, **fields):
    package = column("constructId", project, "constructs", where={"kind": ["package"]})
    queries = {
        **{select: {} for select in ("entities", "files", "symbols", "diagnostics", "constructs")},
        "nodes": {"where": {"name": {"exact": "hub"}, "role": ["expression", "name"]}},
        "relationships": {"where": {"references": {"symbolId": project.symbol_id("hub")}}},
        "text-matches": {"scope": EVERYWHERE, "ftsQuery": "hub"},
        "construct-relationships": {"scope": {"constructIds": package}},
    }
    return [{"key": select, "select": select, **query, **fields} for select, query in queries.items()]


def test_pages_give_each_match_once_through_edits_and_a_restart(project):
    shop = project(FILES)
    hub = shop.symbol_id("hub")
    whole = shop.ok("browse-code", queries=every_select(shop), maxBytes=100_000)
    assert "nextRequest" not in whole and all(result["items"] for result in whole["results"])
    replies = []
    for number, reply in enumerate(pages_of(shop, {"queries": every_select(shop, limit=3)})):
        replies.append(reply)
        shop.ok("rename-symbol-and-refs", symbolId=hub, newName=f"centre{number}", compilerCheck=False, by="other")
        if number == 1:
            shop.reopen()
    assert len(replies) > 3 and {reply["snapshotId"] for reply in replies} == {"1"}
    assert gathered(replies) == gathered([whole])


def test_a_continuation_holds_to_its_query_and_snapshot(project):
    shop = project(FILES)
    continuation = result_of(shop, "files", limit=1)["continuation"]
    write(shop, "package.json", "{}")
    reply = shop.ok("browse-code", queries=[{"key": "other", "select": "files", "continuation": continuation}])
    assert (reply["snapshotId"], len(reply["results"][0]["items"])) == ("1", len(FILES))
    assert "snapshot 1" in refusal_of(shop, "files", snapshot="2", continuation=continuation)["message"]
    assert "not issued" in refusal_of(shop, "files", scope=EVERYWHERE, continuation=continuation)["message"]
    assert "not issued" in refusal_of(project(FILES), "files", continuation=continuation)["message"]


def test_replies_keep_within_max_bytes_and_lose_nothing(project):
    shop = project(FILES)
    queries = every_select(shop)
    whole = gathered(pages_of(shop, {"queries": queries}))
    for budget, asked in ((1024, queries[1:3]), (4000, queries)):
        replies = list(pages_of(shop, {"queries": asked, "maxBytes": budget}))
        sizes = [len(json.dumps(reply, ensure_ascii=False, separators=(",", ":")).encode()) for reply in replies]
        assert len(sizes) > 1 and max(sizes) <= budget
        assert gathered(replies) == {query["key"]: whole[query["key"]] for query in asked}
    refusal = shop.refused("browse-code", queries=queries, maxBytes=1024)
    assert (refusal["code"], refusal["message"].split()[0]) == ("limit-exceeded", "maxBytes")
    shop.ok("browse-code", queries=queries, maxBytes=refusal["requiredBytes"])


def test_a_cancelled_call_is_partial_wherever_it_stops_and_goes_on_without_loss(project):
    shop = project(FILES)

    class AfterSomeChecks(threading.Event):
        left = 0

        def is_set(self):
            self.left -= 1
            return self.left < 0

    queries = every_select(shop, facets=["language"])
    whole = gathered(pages_of(shop, {"queries": queries}))
    for checks in range(0, 70, 3):
        cancelled = AfterSomeChecks()
        cancelled.left = checks
        reply = call_tool(Call(shop.workspace, Connection(PERSON), cancelled), "browse-code", {"queries": queries})
        last = reply["results"][-1]
        assert (last["outcome"], last["exhausted"], last["reason"]) == ("partial", False, "The call was cancelled.")
        replies = [reply, *pages_of(shop, reply["nextRequest"])]
        assert gathered(replies) == whole
        assert sum("facets" in result for each in replies for result in each["results"]) == len(queries)


def test_a_count_that_runs_out_of_time_gives_no_number(project, monkeypatch):
    monkeypatch.setattr(browse_code, "INDEX_WAIT_SECONDS", -1)
    result = result_of(project(FILES), "symbols", aggregate={"measures": [{"op": "count"}]})
    assert (result["outcome"], result["items"], result["exhausted"]) == ("partial", [], False)


def test_a_page_indexes_only_what_it_reaches(project):
    shop = project({**FILES, "apart.ts": "export const apart = 1;\n"})
    result_of(shop, "relationships", where={"references": {"symbolId": shop.symbol_id("hub")}}, limit=2)
    assert [entry.path for entry in shop.view.unindexed()] == ["apart.ts", "use1.ts", "use2.ts", "use3.ts"]


def test_references_under_other_names_are_found_before_indexing(project):
    shop = project(
        {
            "a.ts": 'import { third } from "./x"; third();\n',
            "b.ts": 'import anything from "./w"; anything();\n',
            "w.ts": 'import { other } from "./z"; export default other;\n',
            "x.ts": 'import * as y from "./y"; export import third = y.second;\n',
            "y.ts": 'import { first as second } from "./z"; export { second };\n',
            "z.ts": "export function first() {}\nexport function other() {}\n",
        }
    )
    assert column("path", shop, "relationships", where={"calls": {"symbolId": shop.symbol_id("first")}}) == ["a.ts"]
    assert "b.ts" in [entry.path for entry in shop.view.unindexed()]
    assert column("path", shop, "relationships", where={"calls": {"symbolId": shop.symbol_id("other")}}) == ["b.ts"]


def test_ids_last_and_a_removed_one_says_when_it_went(project):
    shop = project(FILES)
    before = {each["name"]: each["constructId"] for each in browse(shop, "constructs")}
    symbol, node = shop.symbol_id("v3"), str(shop.node("use3.ts", "CallExpression").id)
    write(shop, "package.json", '{"scripts": {"new": "zero", "b": "changed"}}')
    shop.ok("rename-symbol-and-refs", symbolId=shop.symbol_id("hub"), newName="centre", compilerCheck=False)
    entry = shop.entry("use3.ts")
    version = {"documentId": str(entry.document_id), "expectedDocumentVersionId": str(entry.version_id)}
    shop.ok("write-entry", action="delete", **version)
    after = {each["name"]: each["constructId"] for each in browse(shop, "constructs")}
    assert {name for name in after if after[name] == before.get(name)} == {".", "b", "t0", "t1", "t2"}
    for select, scope in [
        ("nodes", {"nodeIds": [node]}),
        ("symbols", {"symbolIds": [symbol]}),
        ("constructs", {"constructIds": [before["t3"]]}),
    ]:
        assert "was removed in snapshot 4" in refusal_of(shop, select, scope=scope)["message"]
        assert browse(shop, select, scope=scope, snapshot="3")


def test_text_search_reads_any_snapshot_and_outlives_its_index(project):
    shop = project({"a.txt": "old words", "wide.txt": "wide words".encode("utf-16"), "long.txt": "x" * 9000 + " words"})
    write(shop, "a.txt", "\nnew words")

    def found(snapshot):
        return column("preview", shop, "text-matches", scope=EVERYWHERE, ftsQuery="words", snapshot=snapshot)

    rest = ["…" + "x" * 59 + " words", "wide words"]
    assert (found("2"), found("1")) == (["new words", *rest], ["old words", *rest])
    shop.close()
    (shop.workspace.locations.folder / "text-index.sqlite").write_bytes(b"damaged" * 1000)
    shop.reopen()
    assert found("2") == ["new words", *rest]


def test_a_runaway_expression_is_refused_and_the_next_one_runs(project):
    shop = project({"a" * 60 + ".txt": ""})
    refusal = refusal_of(shop, "files", where={"name": {"matches": "^(a|aa)+$"}})
    assert (refusal["code"], refusal["message"].split()[0]) == ("limit-exceeded", "where.name.matches")
    assert column("path", shop, "files", where={"name": {"matches": "^ts"}}) == ["tsconfig.json"]


def test_files_and_text_need_no_compiler(project, monkeypatch, tmp_path):
    monkeypatch.setenv("PANDO_TSC", str(tmp_path / "absent"))
    shop = project(FILES)
    result = result_of(shop, "files", scope={"files": ["hub.ts"]})
    assert result["items"][0]["language"] == "ts" and "rootNodeId" not in result["items"][0]
    assert "PANDO_TSC" in result["warnings"][0]
    assert column("line", shop, "text-matches", scope=EVERYWHERE, ftsQuery="function") == [1]
    assert "PANDO_TSC" in str(refusal_of(shop, "symbols"))


def test_odd_files_are_listed_and_what_is_not_covered_is_named(project):
    shop = project({"old.ts": b"// caf\xe9\n", "caf\udce9.txt": "", "package.json": "[broken", "empty.ts": ""})
    assert "old.ts is not covered" in result_of(shop, "symbols")["warnings"][0]
    assert column("kind", shop, "nodes", where={"name": {"exact": "old"}}) == []
    assert column("path", shop, "files", scope={"files": ["caf\\xe9.txt"]}) == ["caf\\xe9.txt"]
    assert column("name", shop, "entities") == ["."]


def test_an_interface_that_is_augmented_through_a_barrel_is_one_symbol(project):
    shop = project(
        {
            "augment.ts": 'import "./barrel";\ndeclare module "./barrel" { interface Shape { added: 1 } }\n',
            "barrel.ts": 'export * from "./shape";\n',
            "direct.ts": 'import type { Shape } from "./shape";\nexport let direct: Shape;\n',
            "shape.ts": "export interface Shape { next: Shape }\n",
            "through.ts": 'import * as all from "./barrel";\nexport let through: all.Shape;\n',
            "whole.ts": 'import * as all from "./shape";\nexport let whole: all.Shape;\n',
        }
    )
    [shape] = browse(shop, "symbols", where={"kind": ["interface"]})
    paths = column("path", shop, "relationships", where={"references": {"symbolId": shape["symbolId"]}})
    assert paths == ["direct.ts", "direct.ts", "shape.ts", "through.ts", "whole.ts"]
    shop.ok("rename-symbol-and-refs", symbolId=shape["symbolId"], newName="Form")
    assert browse(shop, "text-matches", scope=EVERYWHERE, ftsQuery='" Shape" OR ".Shape"') == []


def test_a_caller_is_the_declaration_that_a_reader_would_name(project):
    shop = project(
        {
            "hub.ts": "export function hub(): any {}\nexport default 1;\n",
            "use.ts": """import one, { hub } from "./hub";
export const api = { get: () => { const local = hub(); } };
class Store { field = hub(); save(given = hub()) {} }
namespace Space { const inner = hub(); }
api.get = hub();
""",
        }
    )
    hub = {"symbolId": shop.symbol_id("hub")}
    assert column("name", shop, "symbols", where={"calls": hub}) == ["use.ts", "api", "field", "save", "inner"]
    assert column("name", shop, "symbols", where={"imports": hub}) == ["hub"]
