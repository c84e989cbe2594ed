"""Components as part of the program: their trees, their errors, and what is said when they cannot be read."""

import json
import random
import shutil

import numpy as np
import pytest

from benchmarks.components import own_errors
from pando.backend.host.doctor.programs import check_components, languages_in
from pando.backend.languages import registry
from pando.backend.languages.interface import Unparsed
from pando.backend.languages.typescript.components import frameworks
from pando.backend.languages.typescript.components.mapper import libraries
from pando.backend.languages.typescript.syntax.concrete_tree import TRIVIA
from support.browsing import browse, pages_of
from support.cases import cases_in
from support.components import OPTIONS, SETTINGS, install_above, svelte, vue
from support.invariants import assert_facts_match_fresh_ones, assert_trees_match_a_fresh_parse
from support.projects import write_files

CART = "export function total(prices: number[]): number { return prices.length }\n"
USER = "import { total } from './cart'"


@pytest.fixture(scope="module")
def shelves(tmp_path_factory):
    """For each framework, a folder whose projects have it installed."""
    folders = {framework: tmp_path_factory.mktemp(framework) for framework in ("vue", "svelte")}
    for framework, folder in folders.items():
        install_above(folder, framework)
    return folders


@pytest.fixture
def app(shelves, project, tmp_path):
    return lambda framework, files: project(write_files(shelves[framework] / tmp_path.name, SETTINGS | files))


def errors(opened):
    found = browse(opened, "diagnostics")
    return sorted(((each["path"], each["line"], each["column"], each["code"]) for each in found), key=str)


def uses(opened, name, at):
    query = {"key": "k", "select": "relationships", "where": {"references": {"symbolId": opened.symbol_id(name, at)}}}
    pages = [reply["results"][0] for reply in pages_of(opened, {"queries": [query]})]
    return pages[-1]["outcome"], sorted({(each["path"], each["line"]) for page in pages for each in page["items"]})


def edit(opened, path, old, new, **fields):
    return opened.call("edit", file_path=path, old_string=old, new_string=new, **fields)


def refused_at(result):
    return [(each["path"], each["line"]) for each in result["refusal"]["places"]]


def unjudged(result):
    assert result["semanticStatus"] == "unchecked", result
    return {each["path"]: each["reason"] for each in result["unjudged"]}


@pytest.mark.parametrize("framework", ["vue", "svelte"])
def test_any_text_gets_a_tree_that_holds_all_of_it(project, framework):
    chance, language = random.Random(1), project({}).workspace.languages[framework]
    files = (each for case in cases_in(f"components/{framework}") for each in case["files"].items())
    texts = sorted({text for path, text in files if path.endswith(framework)})
    marks = [*"{}\"'`<>()=/*", "{{", "<!--", "<script>", "</script>", "//", "/*", "😀", "\r\n", "\ufeff"]
    for text in list(texts):
        for _ in range(12):
            at = chance.randrange(len(text))
            texts.append(text[:at] + chance.choice(marks) + text[at + chance.choice((0, 1, 9, 999)) :])
    texts += ["", "\ufeff", "<script></script>", "<script>// a</script><script>b</script>"]

    for text, table in zip(
        texts, language.parse([Unparsed("A", framework, each.encode()) for each in texts]), strict=True
    ):
        data, starts, ends = text.encode(), table.starts[table.tokens], table.ends[table.tokens]
        gaps = zip([0, *ends.tolist()], [*starts.tolist(), len(data)], strict=True)
        assert all(start <= end and TRIVIA.fullmatch(data, start, end) for start, end in gaps), text
        parents, filled = table.parents[1:], (table.ends > table.starts)[1:]
        assert np.array_equal(np.bincount(parents, table.sizes[1:], len(table)) + 1, table.sizes), text
        assert ((table.starts[parents] <= table.starts[1:]) & (table.ends[1:] <= table.ends[parents]))[filled].all(), (
            text
        )


FAULTY = {
    "vue": {
        "Row.vue": vue("defineProps<{ size: number }>()\nconst idle: string = 1"),
        "Main.vue": vue(
            f"import Row from './Row.vue'\n{USER}",
            '\n😀 <Row :size="\'a\'" other="1" />\n<Row />\n😀 {{ total("a") }} {{ gone }}\n'
            '<p v-for="n in 3">{{ n.length }}</p>\n<!-- @vue-ignore -->\n<p>{{ hidden }}</p>\n',
        ),
        "main.ts": "import Row from './Row.vue'\nexport const size: string = new Row().$props.size\n",
    },
    "svelte": {
        "Row.svelte": svelte("export let size: number;\nlet a = 1, b = 2;\n$: a, b, size;\nconst idle: string = 1"),
        "Main.svelte": svelte(
            f"import Row from './Row.svelte'\n{USER}",
            '😀 <Row size="a" />\n<Row />\n<Row size={1} other />\n😀 {total("a")} {gone} {$total}\n'
            "{#each [1] as n}<p on:click={() => n} on:click={() => n.length}></p>{/each}",
        ),
        "Twice.svelte": "<script>\nlet a = $state(1);\n</script>\n<p bind:value={a}></p>\n",
    },
}


@pytest.mark.parametrize("framework", FAULTY)
def test_errors_are_those_of_the_frameworks_own_checker(app, framework):
    opened = app(
        framework, {"cart.ts": CART} | {path: text.replace("\n", "\r\n") for path, text in FAULTY[framework].items()}
    )
    expected = own_errors(framework, opened.checkout)
    assert len(expected) >= 7
    assert errors(opened) == expected


@pytest.mark.parametrize(
    ("framework", "component", "broken"),
    [("vue", vue(USER, "\n<p>{{ total([1]) }}</p>"), "<p"), ("svelte", svelte(USER, "\n<p>{total([1])}</p>"), "{#if}")],
    ids=["vue", "svelte"],
)
def test_edits_are_checked_across_modules_scripts_and_markup(app, framework, component, broken):
    path = f"Main.{framework}"
    opened = app(framework, {"cart.ts": CART, path: component})
    assert uses(opened, "total", "cart.ts") == ("ok", [(path, 2), (path, 5)])
    assert refused_at(edit(opened, "cart.ts", "number[]", "string[]")) == [(path, 5)]
    assert edit(opened, "cart.ts", "number[]", "unknown[]")["semanticStatus"] == "checked"
    assert refused_at(edit(opened, path, "total([1])", "totals([1])")) == [(path, 5)]
    assert edit(opened, path, "</p>", f"</p>{broken}")["refusal"]["code"] == "new-diagnostics"

    call, statement = opened.node(path, "CallExpression"), opened.node(path, "ImportDeclaration")
    added = opened.ok("insert", nodeId=str(statement.id), position="after", code="const prices = [2]")
    argument = str(call.listed("arguments")[0].id)
    replaced = opened.ok("insert", nodeId=argument, position="replace", code="prices")
    assert added["semanticStatus"] == replaced["semanticStatus"] == "checked"
    assert opened.text(path) == component.replace(USER, f"{USER}\n\nconst prices = [2]").replace("[1]", "prices")
    assert opened.node(path, "CallExpression").id == call.id
    tag = str(opened.node(path, "Tag", "<p").id)
    assert opened.refused("insert", nodeId=tag, position="after", code="a")["code"] == "incomplete-coverage"
    assert opened.ok("change", action="build")["status"] == "passed"
    assert_trees_match_a_fresh_parse(opened.view)


def test_a_prop_is_found_under_its_hyphenated_name_and_in_another_package(app):
    options = OPTIONS | {"module": "nodenext", "moduleResolution": "nodenext"}
    package = {"name": "@shop/ui", "type": "module", "exports": {"./row": "./Row.vue"}}
    row = "const props = withDefaults(defineProps<{\nmaxSize?: number }>(), {\nmaxSize: 1 })"
    opened = app(
        "vue",
        {
            "tsconfig.json": None,
            "package.json": '{"workspaces": ["ui", "app"]}',
            "ui/package.json": json.dumps(package),
            "ui/Row.vue": vue(row, "{{ maxSize }}"),
            "app/package.json": '{"name": "app", "type": "module"}',
            "app/tsconfig.json": json.dumps({"compilerOptions": options, "include": ["**/*.vue"]}),
            "app/Main.vue": vue("import Row from '@shop/ui/row'", '<Row :max-size="2" />'),
        },
    )
    assert errors(opened) == []
    assert uses(opened, "maxSize", "ui/Row.vue:3") == (
        "ok",
        [("app/Main.vue", 4), ("ui/Row.vue", 4), ("ui/Row.vue", 6)],
    )
    assert opened.rename("maxSize", "most", "ui/Row.vue:3")["semanticStatus"] == "checked"
    assert ':most="2"' in opened.text("app/Main.vue")


def test_a_rename_on_one_fork_follows_into_the_markup_of_another(app):
    markup = "\n<p>\none\n</p>\n<hr />\n<p>\ntwo {{ total([]) }}\n</p>\n"
    opened = app("vue", {"cart.ts": CART, "Main.vue": vue(USER, markup)})
    assert edit(opened, "Main.vue", "one", "first {{ total([1]) }}", by="other", fork="side")["status"] == "applied"
    assert edit(opened, "Main.vue", "two", "second")["status"] == "applied"
    assert opened.rename("total", "sum", "cart.ts")["status"] == "applied"
    assert opened.ok("fork", action="merge", name="side")["semanticStatus"] == "checked"
    merged = markup.replace("one", "first {{ total([1]) }}").replace("two", "second")
    assert opened.text("Main.vue") == vue(USER, merged).replace("total", "sum")


def test_a_component_that_is_not_read_is_not_judged(app):
    pug = vue(USER, "\np {{ total([]) }}\n").replace("<template>", '<template lang="pug">')
    opened = app("vue", {"cart.ts": CART, "Pug.vue": pug, "Open.vue": vue("const open = 1", "<p>{{ open }}")})
    assert unjudged(edit(opened, "Pug.vue", "p {{", "b {{")) == {"Pug.vue": "Pando does not check pug in a component."}
    assert unjudged(edit(opened, "Open.vue", "= 1", "= 2")) == {"Open.vue": "It does not parse."}
    assert list(unjudged(edit(opened, "cart.ts", "number[]", "string[]"))) == ["Pug.vue"]
    assert opened.rename("total", "sum", "cart.ts")["refusal"]["code"] == "incomplete-coverage"
    assert uses(opened, "total", "cart.ts")[0] == "partial"


def test_without_node_nothing_is_judged_until_it_is_there(app, monkeypatch):
    with monkeypatch.context() as patch:
        which = shutil.which
        patch.setattr(libraries.shutil, "which", lambda name, **more: None if name == "node" else which(name, **more))
        opened = app("vue", {"cart.ts": CART, "Main.vue": vue(USER, "{{ total([]) }}")})
        reason = "Components are not checked, since there is no node command."
        assert unjudged(edit(opened, "Main.vue", "[]", "[1]")) == {"Main.vue": reason}
        opened.workspace.indexer.index_head()
        assert uses(opened, "total", "cart.ts") == ("partial", [])
        languages_in.cache_clear()
        finding = check_components(opened.workspace.locations)
        assert (finding.state, finding.summary) == ("limited", reason)
    opened.reopen()
    assert uses(opened, "total", "cart.ts") == ("ok", [("Main.vue", 2), ("Main.vue", 4)])
    assert check_components(opened.workspace.locations).state == "ok"


# The real mapper, which fails on a component that says so.
FAILING_MAPPER = """
const { Script } = require("vm"), run = Script.prototype.runInContext;
let asked = "";
process.stdin.on("data", (data) => (asked += data));
Script.prototype.runInContext = function (context, options) {
  if (asked.includes("DIE")) process.exit(1);
  if (asked.includes("HANG")) run.call(new Script("for (;;);"), context, { timeout: 10 });
  return run.call(this, context, options);
};
require(%s);
"""


def test_a_mapper_that_dies_or_hangs_checks_nothing_and_is_started_again(app, tmp_path, monkeypatch):
    (script := tmp_path / "mapper.cjs").write_text(FAILING_MAPPER % json.dumps(str(frameworks.SCRIPT)))
    monkeypatch.setattr(frameworks, "SCRIPT", script)
    opened = app("svelte", {"Main.svelte": "<p>one</p>\n"})
    for word in ("DIE", "HANG"):
        assert edit(opened, "Main.svelte", "one", word)["refusal"]["code"] == "compiler-failed"
    assert edit(opened, "Main.svelte", "one", "two")["semanticStatus"] == "checked"


def test_the_mapper_runs_none_of_the_projects_code(app, tmp_path):
    ran = tmp_path / "ran"
    plugin = f"require('fs').writeFileSync({json.dumps(str(ran))}, ''); module.exports = () => [];"
    (tmp_path / "plugin.cjs").write_text(plugin)
    named = json.dumps([str(tmp_path / "plugin.cjs")])
    mapper = {"name": "own", "version": "1.0.0", "typescript": {"contentMapper": {"exec": ["node", "-e", plugin]}}}
    config = {
        "compilerOptions": OPTIONS,
        "vueCompilerOptions": {"plugins": json.loads(named), "strictTemplates": True},
        "contentMappers": [{"package": "own", "extensions": [".vue"]}],
    }
    files = {"tsconfig.json": json.dumps(config), "node_modules/own/package.json": json.dumps(mapper)}
    opened = app("vue", files | {"Main.vue": f"<!-- @plugins {named} -->\n{vue('', '<p>first</p>')}"})
    assert edit(opened, "Main.vue", "first", "second")["semanticStatus"] == "checked"
    # The other options hold.
    assert edit(opened, "Main.vue", "second", "<Gone />")["refusal"]["code"] == "new-diagnostics"
    assert not ran.exists()


@pytest.mark.parametrize(
    ("framework", "component"),
    [("vue", vue(USER, "one {{ total([]) }}")), ("svelte", svelte(USER, "one {total([])}"))],
    ids=["vue", "svelte"],
)
def test_components_that_were_stored_as_bytes_are_taken_in(app, monkeypatch, framework, component):
    path = f"Main.{framework}"
    with monkeypatch.context() as patch:
        patch.delitem(registry.LISTINGS, framework)
        patch.delitem(registry._BY_SUFFIX, f".{framework}")
        opened = app(
            framework, {"cart.ts": CART, path: component, "main.ts": f"export {{ default }} from './{path}'\n"}
        )
        stored = opened.entry(path)
        assert edit(opened, path, "one", "two")["status"] == "applied"
        opened.workspace.indexer.index_head()
    opened.reopen()

    first, head = opened.workspace.view(1), opened.view
    assert stored.language is None
    for entry in (first.manifest.by_path[path], head.manifest.by_path[path]):
        assert (entry.language, entry.document_id) == (framework, stored.document_id)
    assert head.source(opened.entry(path)).root.id == first.source(first.manifest.by_path[path]).root.id
    assert_facts_match_fresh_ones(head)
    assert uses(opened, "total", "cart.ts") == ("ok", [(path, 2), (path, 4)])
    assert opened.rename("total", "sum", "cart.ts")["semanticStatus"] == "checked"
    assert opened.text(path) == component.replace("one", "two").replace("total", "sum")


def test_a_deletion_leaves_a_missing_child_in_a_script_that_can_be_filled(app):
    opened = app("vue", {"Main.vue": vue("const rate = 2\nconst price = 3 * rate", "😀 {{ price.toFixed() }}")})
    deleted = opened.ok("delete-symbol-and-refs", symbolIds=[opened.symbol_id("rate")])
    assert deleted["semanticStatus"] == "unavailable"
    slot = {key: deleted["missingChildren"][0][key] for key in ("nodeId", "role", "predecessorNodeId")}
    assert opened.ok("insert", slot, position="fill-child", code="4")["semanticStatus"] == "checked"
    assert opened.text("Main.vue") == vue("const price = 3 * 4", "😀 {{ price.toFixed() }}")
