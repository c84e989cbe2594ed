"""What each field of a query does, on one project that no test changes."""

import pytest

from pando.backend.workspace.index.symbols import documents_declaring
from support.browsing import browse, column, refusal_of, result_of
from support.projects import DEFAULT_CONFIG, Project, write_files

FILES = {
    "tsconfig.json": DEFAULT_CONFIG,
    "package.json": """{
  "name": "shop",
  "scripts": {
    "build": "tsc",
    "test": "npm run build && vitest"
  },
  "dependencies": {"kit": "*"},
  "devDependencies": {
    "build": "1",
    "vitest": "^3"
  }
}
""",
    "kit/package.json": '{"name": "kit", "version": "1.2.0"}',
    "kit/index.cjs": 'exports.price = function (net) { return net; };\nconst own = require("./other.cjs");\n',
    "kit/other.cjs": "module.exports = { tax() {} };\n",
    "py/pyproject.toml": '[project]\nname = "tools"\ndependencies = [\n  "rich>=14",\n]\n',
    "notes.txt": "Ship on Friday.\r\nÉcole: user.name, user.name\r\naaaaaa\r\n",
    "logo.bin": b"\x00\x01Friday",
    "src/[id].ts": "export {};\n",
    "src/shapes.ts": """export interface Shape { area(): number }
export abstract class Base implements Shape {
  constructor(public size = 1) {}
  area() { return this.size; }
  protected abstract grow(by?: number): void;
  private static async load(...paths: string[]) {}
  public *corners() {}
}
export class Square extends Base {
  area() { return super.area() * scale(2); }
  protected grow() {}
}
export function scale(factor: number): number;
export function scale(factor: number, offset: number): Promise<number>;
export function scale(factor: number, offset = 0): any { return factor + offset; }
export const double = async (value: number) => scale(value);
""",
    "src/main.ts": """import { Square, scale as resize } from "./shapes";
export * from "./shapes";
export function run(limit = resize(1)) {
  const square = new Square();
  if (square) { resize(square.area()); } else { limit++; }
}
const wrong: string = 1;
/** See {@link resize}. */
""",
    "src/syntax.ts": """export enum Colour { Red }
export type Box<T> = Array<T>;
export namespace Space { export const list = [{ key: 1 }]; }
export class Gauge { get level() { return 1; } }
export function bound(this: Gauge) { return this.level; }
""",
    "src/globals1.d.ts": "interface Merged { one: 1 }\n",
    "src/globals2.d.ts": "interface Merged { two: 2 }\n",
    "web/cart.test.js": """describe("cart", () => {
  it("adds", () => { /x/.test("x"); });
  describe.each([1])("of %s", () => { test.skip(`empties`, run); });
  it.todo("sorts");
  test.beforeEach("not a test", () => {});
});
test.describe("page", () => { xit("opens", () => {}); });
""",
    "web/server.js": """app.get("/users/:id", auth, show);
api.route("/carts").get(list).post(create);
fastify.route({ method: ["PUT", "PATCH"], url: "/items", handler });
axios.post("/users", body); cache.get("/users", fallback); // app.get("/old", show)
@Controller("cats") class Cats { @Get(":id") one() {} }
""",
    "web/app/(shop)/orders/route.js": "export async function GET() {}\nfunction POST() {}\n",
}
MAIN, SHAPES = {"files": ["src/main.ts"]}, {"files": ["src/shapes.ts"]}
COUNT = {"measures": [{"op": "count"}]}


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PANDO_HOME", str(tmp_path_factory.mktemp("home")))
        folder = write_files(tmp_path_factory.mktemp("shop"), FILES)
        (folder / "link").symlink_to("notes.txt")
        opened = Project(folder)
    yield opened
    opened.close()


def node_id(shop, path, kind, starting=""):
    return str(shop.node(f"src/{path}.ts", kind, starting).id)


def places(items):
    return [f"{item['path'].rpartition('/')[2]}:{item['line']}" for item in items]


@pytest.mark.parametrize(
    ("query", "paths"),
    [
        ({"scope": {"files": ["**/package.json"]}}, ["kit/package.json", "package.json"]),
        ({"scope": {"files": ["./src/", "absent", "notes.txt"]}}, ["notes.txt", "src"]),
        ({"scope": {"files": ["src/[id].ts"]}}, ["src/[id].ts"]),
        ({"scope": {"files": ["*/{main,oth?r}.[tc]*"]}}, ["kit/other.cjs", "src/main.ts"]),
        ({"scope": {"files": []}}, []),
        ({"scope": {"entities": ["kit"], "languages": ["js"]}}, ["kit/index.cjs", "kit/other.cjs"]),
        ({"scope": {"entities": ["py"]}}, ["py", "py/pyproject.toml"]),
        ({"scope": {"directory": "root"}, "where": {"kind": ["directory"]}}, ["kit", "py", "src", "web"]),
        ({"where": {"kind": ["symlink"]}}, ["link"]),
        ({"where": {"name": {"exact": "main.ts"}}}, ["src/main.ts"]),
        ({"where": {"name": {"matches": r"(?<=\p{L})\.TXT$", "flags": "giu"}}}, ["notes.txt"]),
        ({"where": {"name": {"matches": "ink|logo", "flags": "y"}}}, ["logo.bin"]),
    ],
)
def test_files_are_filtered(shop, query, paths):
    assert column("path", shop, "files", **query) == paths


def test_a_file_item_leads_to_its_tree_and_its_folder(shop):
    [item] = browse(shop, "files", scope=MAIN, include=["metadata", "editing"])
    entry = shop.entry("src/main.ts")
    assert (item["documentId"], item["documentVersionId"]) == (str(entry.document_id), str(entry.version_id))
    assert (item["language"], item["byteLength"]) == ("ts", len(FILES["src/main.ts"]))
    assert item["rootNodeId"] == str(shop.source("src/main.ts").root.id)
    assert [each["length"] for each in item["editing"]["childSequences"]] == [4]
    assert "main.ts" in column("name", shop, "files", scope={"directory": item["metadata"]["parentDirectoryId"]})


def test_entities_are_packages(shop):
    found = browse(shop, "entities", include=["metadata"])
    assert [(each["name"], each["path"]) for each in found] == [("kit", "kit"), ("shop", "."), ("tools", "py")]
    assert found[0]["metadata"]["version"] == "1.2.0"
    assert column("name", shop, "entities", where={"name": {"matches": "^s"}}) == ["shop"]
    assert column("name", shop, "entities", scope={"entities": [found[2]["entityId"]]}) == ["tools"]


def test_a_definition_is_found_without_reading_those_who_import_it(project):
    importer = 'import { hub } from "./z"; export const used = hub;'
    opened = project({"a.ts": importer, "b.ts": importer, "z.ts": "export const hub = 1;"})

    def found(**where):
        items = browse(opened, "symbols", where={"name": {"exact": "hub"}, **where}, limit=1)
        return [(each["path"], each["kind"]) for each in items]

    assert found() == [("z.ts", "variable"), ("a.ts", "alias"), ("b.ts", "alias")]
    assert found(kind=["alias"]) == [("a.ts", "alias"), ("b.ts", "alias")]
    view = opened.workspace.view()
    assert [entry.path for entry in documents_declaring(view, "hub", with_aliases=False)] == ["z.ts"]
    [statement] = browse(opened, "nodes", scope={"files": ["b.ts"]}, where={"kind": ["VariableStatement"]})
    opened.ok("insert", nodeId=statement["nodeId"], position="after", code="function f(hub: 1) {}")
    assert found() == [("b.ts", "parameter"), ("z.ts", "variable"), ("a.ts", "alias"), ("b.ts", "alias")]


def test_symbols_come_once_and_before_aliases(shop):
    found = browse(shop, "symbols", where={"name": {"matches": "^(Square|scale|Merged)$"}}, limit=1)
    assert [(each["name"], each["kind"], len(each["declarationNodeIds"])) for each in found] == [
        *(("Merged", "interface", 2), ("Square", "class", 1), ("scale", "function", 3), ("Square", "alias", 1))
    ]
    later = browse(shop, "symbols", scope={"files": ["src/globals2.d.ts"]}, where={"kind": ["interface"]})
    assert later == found[:1]
    assert browse(shop, "symbols", scope={"symbolIds": [found[2]["symbolId"]]}) == [found[2]]
    [scale] = browse(shop, "symbols", where={"name": {"exact": "scale"}}, include=["metadata"])
    assert [each["line"] for each in scale["metadata"]["declarations"]] == [13, 14, 15]


def test_each_kind_of_symbol(shop):
    first = {
        "function": "run",
        "class": "Base",
        "interface": "Merged",
        "type": "Box",
        "enum": "Colour",
        "enum-member": "Red",
        "namespace": "Space",
        "variable": "square",
        "parameter": "limit",
        "alias": "Square",
        "type-parameter": "T",
        "property": "one",
        "method": "area",
        "accessor": "level",
        "constructor": "constructor",
    }
    scope = {"files": ["src"]}
    assert {kind: column("name", shop, "symbols", scope=scope, where={"kind": [kind]})[0] for kind in first} == first


def test_symbols_by_the_place_of_a_declaration(shop):
    in_square = {"ancestor": {"name": {"exact": "Square"}}}
    assert column("name", shop, "symbols", where=in_square) == ["area", "grow"]
    assert column("name", shop, "symbols", scope=MAIN, where={"depth": {"max": 2}}) == ["run"]
    run = {"nodeIds": [node_id(shop, "main", "FunctionDeclaration")]}
    assert column("name", shop, "symbols", scope=run, where={"region": "whole-node"}) == ["run", "limit", "square"]
    assert column("name", shop, "symbols", scope=run, where={"region": "body"}) == ["square"]


@pytest.mark.parametrize(
    ("signature", "names"),
    [
        ({"parameterCount": {"min": 2}}, ["scale"]),
        ({"parameterCount": {"max": 0}, "hasExplicitReturnType": True}, ["area"]),
        ({"parameterCount": {"min": 1}, "hasExplicitReturnType": False}, ["constructor", "load", "double"]),
        ({"parameters": {"any": {"ordinal": {"min": 1}}}}, ["scale"]),
        ({"parameters": {"any": {"name": {"matches": "^va"}}}}, ["double"]),
        ({"parameters": {"any": {"optional": True}}}, ["constructor", "grow", "scale"]),
        ({"parameters": {"any": {"optional": True, "hasInitializer": False}}}, ["grow"]),
        ({"parameters": {"any": {"rest": True}}}, ["load"]),
        ({"parameterCount": {"max": 1}, "parameters": {"any": {"name": {"exact": "offset"}}}}, []),
        ({"flags": {"async": True}}, ["load", "double"]),
        ({"flags": {"async": True, "static": False}}, ["double"]),
        ({"flags": {"generator": True}}, ["corners"]),
        ({"flags": {"abstract": True}}, ["grow"]),
        ({"flags": {"accessibility": "public"}}, ["corners"]),
        ({"flags": {"accessibility": "protected"}}, ["grow", "grow"]),
        ({"flags": {"accessibility": "private"}}, ["load"]),
        ({"flags": {"accessibility": "none", "async": True}}, ["double"]),
    ],
)
def test_signatures(shop, signature, names):
    assert column("name", shop, "symbols", scope=SHAPES, where={"signature": signature}) == names


def test_signatures_by_type_node(shop):
    returning = {"returnTypeNodeIds": [node_id(shop, "shapes", "VoidKeyword")]}
    taking = {"parameters": {"any": {"typeNodeIds": [node_id(shop, "shapes", "ArrayType")]}}}
    assert column("name", shop, "symbols", where={"signature": returning}) == ["grow"]
    assert column("name", shop, "symbols", where={"signature": taking}) == ["load"]


def test_filters_of_place_agree_with_walking_the_tree(shop):
    source = shop.source("src/main.ts")
    nodes = [source.node(each) for each in source.table.ids.tolist()]
    branch = shop.node("src/main.ts", "IfStatement")

    def index(node):
        return node.parent.children.index(node) if node.parent else None

    def depth(node):
        return len(list(node.ancestors()))

    for where, holds in [
        ({}, lambda n: True),
        ({"kind": ["Block", "NewExpression"]}, lambda n: n.kind in ("Block", "NewExpression")),
        ({"name": {"exact": "run"}}, lambda n: n.text == "run" or n.kind == "FunctionDeclaration"),
        ({"name": {"matches": "^lim"}}, lambda n: n.text.startswith("limit") and n.kind in ("Identifier", "Parameter")),
        ({"childIndex": [0, 4, 10**30]}, lambda n: index(n) in (0, 4)),
        ({"depth": {"min": 2, "max": 3}}, lambda n: depth(n) in (2, 3)),
        ({"preorder": {"min": 5, "max": 7}}, lambda n: 5 <= n.row <= 7),
        ({"parent": {"nodeIds": [str(branch.id)]}}, lambda n: n.parent == branch),
        ({"parent": {"role": ["arguments"]}}, lambda n: n.role == "argument"),
        ({"parent": {"depth": {"max": 0}}}, lambda n: depth(n) == 1),
        ({"parent": {"childIndex": [4]}}, lambda n: n.parent and index(n.parent) == 4),
        ({"ancestor": {"kind": ["IfStatement"]}}, lambda n: branch in n.ancestors()),
        ({"ancestor": {"preorder": {"min": branch.row, "max": branch.row}}}, lambda n: branch in n.ancestors()),
        ({"child": {"role": ["else"]}}, lambda n: n == branch),
        ({"child": {"name": {"exact": "area"}}}, lambda n: n.text == "square.area"),
    ]:
        expected = [str(node.id) for node in nodes if holds(node)]
        assert expected and column("nodeId", shop, "nodes", scope=MAIN, where=where) == expected, where


def test_each_role(shop):
    first = {
        "root": "SourceFile",
        "child": "ImportKeyword",
        "separator": "CommaToken",
        "name": "Identifier",
        "body": "Block",
        "parameter": "Parameter",
        "type-parameter": "TypeParameter",
        "type": "StringKeyword",
        "type-argument": "NumberKeyword",
        "argument": "NumericLiteral",
        "statement": "ImportDeclaration",
        "member": "MethodSignature",
        "modifier": "ExportKeyword",
        "initializer": "CallExpression",
        "condition": "Identifier",
        "then": "Block",
        "else": "Block",
        "expression": "Identifier",
        "element": "ImportSpecifier",
        "property": "PropertyAssignment",
        "clause": "HeritageClause",
        "declaration": "VariableDeclaration",
    }
    lists = ("parameters", "type-parameters", "type-arguments", "arguments", "statements", "members", "modifiers")
    first |= dict.fromkeys((*lists, "elements", "properties", "clauses", "declarations"), "SyntaxList")
    scope = {"files": ["src/{main,shapes,syntax}.ts"]}
    for role, kind in first.items():
        [item] = result_of(shop, "nodes", scope=scope, where={"role": [role]}, limit=1)["items"]
        assert (item["role"], item["kind"]) == (role, kind)


def test_nodes_within_a_symbol_with_what_edits_need(shop):
    scope, calls = {"symbolIds": [shop.symbol_id("run")]}, {"kind": ["CallExpression"]}
    assert column("line", shop, "nodes", scope=scope, where=calls) == [3, 5, 5]
    assert column("line", shop, "nodes", scope=scope, where=calls | {"region": "body"}) == [5, 5]
    where = {"kind": ["Parameter"], "name": {"exact": "offset"}}
    item = browse(shop, "nodes", where=where, include=["editing", "metadata"])[0]
    sequence = str(shop.node("src/shapes.ts", "Parameter", "offset").parent.id)
    assert item["editing"] == {
        "parentNodeId": sequence,
        "childIndex": 2,
        "sequenceId": sequence,
        "sequenceIndex": 1,
        "childSequences": [],
    }
    extent = item["metadata"]
    assert FILES["src/shapes.ts"][extent["startByte"] : extent["endByte"]] == item["preview"] == "offset: number"


@pytest.mark.parametrize(
    ("kind", "predicate", "target", "expected"),
    [
        ("declaration", "declaration", "scale", ["shapes.ts:13", "shapes.ts:14", "shapes.ts:15"]),
        ("reference", "references", "scale", [*(f"main.ts:{n}" for n in (1, 3, 5, 8)), "shapes.ts:10", "shapes.ts:16"]),
        ("reference", "references", "resize", ["main.ts:3", "main.ts:5", "main.ts:8"]),
        ("reference", "references", "this", ["syntax.ts:5"]),
        ("call", "calls", "scale", ["main.ts:3", "main.ts:5", "shapes.ts:10", "shapes.ts:16"]),
        ("construct", "calls", "Square", ["main.ts:4"]),
        ("construct", "calls", "constructor", ["main.ts:4"]),
        ("import", "imports", "scale", ["main.ts:1"]),
        ("alias", "aliases", "scale", ["main.ts:1"]),
        ("export", "exports", "double", ["shapes.ts:16"]),
        ("export", "exports", "price", ["index.cjs:1"]),
        ("export", "exports", "tax", ["other.cjs:1"]),
        ("extends", "extends", "Base", ["shapes.ts:9"]),
        ("implements", "implements", "Shape", ["shapes.ts:2"]),
        ("implements-member", "implementsMembers", "area", ["shapes.ts:4"]),
        ("overrides", "overrides", "grow", ["shapes.ts:11"]),
    ],
)
def test_each_relationship_by_kind_and_by_predicate(shop, kind, predicate, target, expected):
    symbol_id = shop.symbol_id(target)
    found = browse(shop, "relationships", where={predicate: {"symbolId": symbol_id}})
    assert places(found) == expected
    assert {each["kind"] for each in found} == {kind}
    assert browse(shop, "relationships", scope={"symbolIds": [symbol_id]}, where={"relationshipKinds": [kind]}) == found


def test_a_root_stands_for_its_module(shop):
    shapes, main = (node_id(shop, name, "SourceFile") for name in ("shapes", "main"))
    found = browse(shop, "relationships", where={"imports": {"nodeId": shapes}})
    assert (places(found), found[0]["targetName"]) == (["main.ts:1", "main.ts:2"], "src/shapes.ts")
    assert browse(shop, "relationships", scope=MAIN, where={"relationshipKinds": ["module-target"]}) == found
    assert column("name", shop, "symbols", where={"imports": {"nodeId": shapes}}) == ["src/main.ts"]
    exports = {"exports": {"nodeId": main, "direction": "outgoing"}}
    assert column("name", shop, "symbols", where=exports) == ["run", "src/shapes.ts"]


def test_directions_and_what_each_select_makes_of_a_predicate(shop):
    area = shop.symbol_id("area", "src/shapes.ts:10")

    def calls(direction):
        return {"calls": {"symbolId": area, "direction": direction}}

    assert column("preview", shop, "nodes", where=calls("incoming")) == ["square.area()"]
    assert column("preview", shop, "nodes", where=calls("outgoing")) == ["super.area()", "scale(2)"]
    assert places(browse(shop, "relationships", where=calls("either"))) == ["main.ts:5", "shapes.ts:10", "shapes.ts:10"]
    assert column("name", shop, "symbols", where=calls("outgoing")) == ["area", "scale"]
    callers = {"calls": {"symbolId": shop.symbol_id("scale")}}
    assert column("name", shop, "symbols", where=callers) == ["run", "area", "double"]
    assert column("name", shop, "symbols", where=callers | {"references": {"symbolId": area}}) == ["run"]
    use = {"references": {"nodeId": node_id(shop, "main", "NewExpression")}}
    assert column("targetName", shop, "relationships", where=use) == ["Square"]
    named = {"calls": {"nodeId": node_id(shop, "shapes", "Identifier", "scale")}}
    assert browse(shop, "relationships", where=named) == []


def test_relationships_by_source_and_target(shop):
    where = {"kind": ["call"], "name": {"exact": "scale"}, "ancestor": {"role": ["then"]}}
    [call] = browse(shop, "relationships", where=where, include=["metadata"])
    assert call["sourceNodeId"] == node_id(shop, "main", "CallExpression", "resize(square")
    assert call["targetSymbolId"] == shop.symbol_id("scale")
    assert call["metadata"]["viaSymbolId"] == shop.symbol_id("resize")
    within = {"nodeIds": [call["sourceNodeId"]]}
    assert column("targetName", shop, "relationships", scope=within, where={"kind": ["call"]}) == ["scale", "area"]
    mention = browse(shop, "relationships", scope=MAIN)[-1]
    assert (mention["inComment"], mention["preview"]) == (True, "/** See {@link resize}. */")


def test_related_to_takes_one_hop_from_each_seed(shop):
    def hop(direction, region=None, **seeds):
        where = {"relationshipKinds": ["call"], "relatedTo": {"direction": direction, **seeds}}
        found = browse(shop, "relationships", where=where | ({"region": region} if region else {}), limit=2)
        return [(shop.view.node(int(each["seedNodeId"])).line, *places([each])) for each in found]

    areas = {"kind": ["MethodDeclaration"], "name": {"exact": "area"}}
    assert hop("incoming", **areas) == [(10, "main.ts:5"), (4, "shapes.ts:10")]
    assert hop("outgoing", **areas) == [(10, "shapes.ts:10")] * 2
    assert sorted(hop("either", **areas)) == sorted(hop("incoming", **areas) + hop("outgoing", **areas))
    run = shop.node("src/main.ts", "FunctionDeclaration")
    assert hop("outgoing", nodeIds=[str(run.id)]) == [(3, "main.ts:3"), (3, "main.ts:5"), (3, "main.ts:5")]
    assert hop("outgoing", "body", nodeIds=[str(run.id)]) == [(3, "main.ts:5")] * 2
    assert hop("outgoing", role=["then"]) == [(5, "main.ts:5")] * 2
    assert hop("incoming", role=["member"], childIndex=[1]) == [(4, "shapes.ts:10")]
    assert len(hop("outgoing", kind=["FunctionDeclaration"], preorder={"min": run.row, "max": run.row})) == 3


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("FRIDAY", ["notes.txt:1"]),
        ('"user.name"', ["notes.txt:2"]),
        ("éCOLE OR aaa", ["notes.txt:2", "notes.txt:3"]),
        ("Merged NOT (two OR Friday)", ["globals1.d.ts:1"]),
        ("Friday NOT (aaa AND absent) OR Colour", ["notes.txt:1", "syntax.ts:1"]),
        ("Colour AND Space", ["syntax.ts:1", "syntax.ts:3"]),
        ("text: NEAR(Ship Friday, 9)", ["notes.txt:1"]),
        ("NEAR(Ship aaa, 2)", []),
        ('"from ""./shapes"""', ["main.ts:1", "main.ts:2"]),
    ],
)
def test_text_matches(shop, expression, expected):
    assert places(browse(shop, "text-matches", scope={"files": ["**"]}, ftsQuery=expression, limit=1)) == expected


def test_a_text_match_in_code_names_its_token(shop):
    found = browse(shop, "text-matches", scope={"entities": ["shop"]}, ftsQuery='"wrong" OR "@link"')
    assert [each["preview"] for each in found] == ["const wrong: string = 1;", "/** See {@link resize}. */"]
    assert [each.get("nodeId") for each in found] == [node_id(shop, "main", "Identifier", "wrong"), None]


def test_diagnostics(shop):
    [found] = browse(shop, "diagnostics", scope={"languages": ["ts"]})
    assert [found[key] for key in ("path", "line", "column", "code", "severity")] == [
        "src/main.ts",
        7,
        7,
        2322,
        "error",
    ]
    assert found["nodeId"] == node_id(shop, "main", "Identifier", "wrong")
    assert browse(shop, "diagnostics", scope={"symbolIds": [shop.symbol_id("wrong")]}) == [found]
    assert browse(shop, "diagnostics", scope={"symbolIds": [shop.symbol_id("run")]}) == []
    assert browse(shop, "diagnostics", scope=MAIN, where={"kind": ["warning"]}) == []


def test_constructs(shop):
    def found(kind):
        return [(each["name"], each["line"]) for each in browse(shop, "constructs", where={"kind": [kind]})]

    assert found("package") == [("kit", 1), ("shop", 1), ("tools", 1)]
    assert found("package-script") == [("build", 4), ("test", 5)]
    assert found("package-dependency") == [("kit", 7), ("build", 9), ("vitest", 10), ("rich", 4)]
    assert found("test-suite") == [("cart", 1), ("of %s", 3), ("page", 7)]
    assert found("test-case") == [("adds", 2), ("empties", 3), ("sorts", 4), ("opens", 7)]
    assert sorted(name for name, _ in found("http-route")) == [
        *("GET /carts", "GET /cats/:id", "GET /orders", "GET /users/:id", "POST /carts", "PUT|PATCH /items")
    ]
    [suite] = browse(shop, "constructs", where={"name": {"matches": "^of"}})
    assert column("modifiers", shop, "constructs", scope={"nodeIds": [suite["nodeId"]]}) == [["each"], ["skip"]]
    assert browse(shop, "constructs", scope={"constructIds": [suite["constructId"]]}) == [suite]


def test_construct_relationships(shop):
    def related(name, kind, **where):
        scope = {
            "constructIds": column("constructId", shop, "constructs", where={"name": {"exact": name}, "kind": [kind]})
        }
        found = browse(shop, "construct-relationships", scope=scope, where=where)
        return [f"{each['sourceName']} {each['kind']} {each['targetName']}" for each in found]

    inward, outward = "cart contains of %s", "of %s contains empties"
    assert related("of %s", "test-suite") == [inward, outward]
    for direction, expected in {"incoming": [inward], "outgoing": [outward], "either": [inward, outward]}.items():
        assert related("of %s", "test-suite", constructRelationshipDirection=direction) == expected
    assert related("kit", "package") == ["shop depends-on kit"]
    assert related("build", "package-script") == ["shop contains build", "test runs build"]
    assert related("build", "package-script", constructRelationshipKinds=["runs"]) == ["test runs build"]


def test_a_count_is_the_length_of_the_listing(shop):
    package = {"constructIds": column("constructId", shop, "constructs", where={"name": {"exact": "shop"}})}
    scopes = {"entities": {}, "files": {}, "constructs": {}, "construct-relationships": package}
    for select, scope in (scopes | dict.fromkeys(("nodes", "symbols", "relationships"), MAIN)).items():
        count = len(browse(shop, select, scope=scope))
        assert count and browse(shop, select, scope=scope, aggregate=COUNT) == [
            {"measures": [{"op": "count", "value": count}]}
        ]


def test_measures_and_groups(shop):
    def groups(select, *dimensions, **query):
        found = browse(shop, select, aggregate=COUNT | {"groupBy": list(dimensions)}, limit=1, **query)
        return [(*each["group"].values(), each["measures"][0]["value"]) for each in found]

    sizes = {"measures": [{"op": op, "field": "byteLength"} for op in ("sum", "avg")]}
    total = len(FILES["kit/index.cjs"]) + len(FILES["kit/other.cjs"])
    [measured] = column("measures", shop, "files", scope={"files": ["kit/*.cjs"]}, aggregate=sizes)
    assert [each["value"] for each in measured] == [total, total / 2]
    [nothing] = column("measures", shop, "files", scope={"files": []}, aggregate=sizes)
    assert [each["value"] for each in nothing] == [0, None]
    kit = {"entities": ["kit"]}
    assert groups("files", "entity", "language", "kind", scope=kit) == [
        *(("kit", "js", "file", 2), ("kit", None, "directory", 1), ("kit", None, "file", 1))
    ]
    where = {"relationshipKinds": ["call", "construct"], "name": {"matches": "^(scale|Square)$"}}
    assert groups("relationships", "module", "relationship", where=where) == [
        *(("src/main.ts", "call", 2), ("src/shapes.ts", "call", 2), ("src/main.ts", "construct", 1))
    ]


def test_facets_count_every_match_and_the_summary_only_the_page(shop):
    dimensions = ["module", "entity", "language", "kind", "relationship"]
    where = {"calls": {"symbolId": shop.symbol_id("scale")}}
    result = result_of(shop, "relationships", where=where, facets=dimensions, includeViewSummary=True, limit=1)
    facets = {
        name: {each["value"]: each["count"] for each in facet["values"]} for name, facet in result["facets"].items()
    }
    assert facets == {
        "module": {"src/main.ts": 2, "src/shapes.ts": 2},
        "entity": {"shop": 4},
        "language": {"ts": 4},
        "kind": {"call": 4},
        "relationship": {"call": 4},
    }
    assert result["viewSummary"] == {
        "itemCount": 1,
        "documentCount": 1,
        "documentBytes": len(FILES["src/main.ts"]),
        "kinds": {"call": 1},
        "languages": {"ts": 1},
    }
    assert not {"facets", "viewSummary"} & set(result_of(shop, "relationships", where=where, includeViewSummary=False))


def text(expression):
    return {"select": "text-matches", "scope": MAIN, "ftsQuery": expression}


@pytest.mark.parametrize(
    ("query", "code", "words"),
    [
        ({"select": "files", "where": {"role": ["name"]}}, "invalid-request", "where.role does not apply"),
        ({"select": "nodes", "scope": {"directory": "root"}}, "invalid-request", "scope.directory does not apply"),
        ({"select": "nodes", "ftsQuery": "abc"}, "invalid-request", "ftsQuery does not apply"),
        ({"select": "entities", "include": ["editing"]}, "invalid-request", 'include "editing" does not apply'),
        ({"select": "files", "facets": ["relationship"]}, "invalid-request", 'facets "relationship" does not apply'),
        ({"select": "diagnostics", "aggregate": COUNT}, "invalid-request", "aggregate does not apply"),
        ({"select": "nodes", "where": {"region": "body"}}, "invalid-request", "where.region"),
        ({"select": "files", "aggregate": COUNT, "includeViewSummary": True}, "invalid-request", "includeViewSummary"),
        ({"select": "files", "aggregate": {"measures": [{"op": "sum"}]}}, "invalid-request", "byteLength"),
        ({"select": "files", "aggregate": {"measures": [{"op": "count", "field": "x"}]}}, "invalid-request", "field"),
        ({"select": "symbols", "where": {"kind": ["Function"]}}, "invalid-request", "The kinds are function"),
        ({"select": "nodes", "where": {"kind": ["ifstatement"]}}, "invalid-request", "IfStatement"),
        ({"select": "files", "scope": {"languages": ["cobol"]}}, "invalid-request", "scope.languages"),
        ({"select": "files", "scope": {"entities": ["absent"]}}, "not-found", "scope.entities"),
        ({"select": "files", "scope": {"files": ["../x"]}}, "invalid-request", "scope.files"),
        ({"select": "files", "scope": {"files": ["{a,b}" * 40]}}, "limit-exceeded", "scope.files"),
        ({"select": "files", "scope": {"directory": "9" * 30}}, "not-found", "scope.directory"),
        ({"select": "constructs", "scope": {"constructIds": ["99999999"]}}, "not-found", "scope.constructIds"),
        ({"select": "construct-relationships"}, "invalid-request", "scope.constructIds"),
        ({"select": "files", "continuation": "forged"}, "invalid-request", "continuation"),
        ({"select": "files", "where": {"name": {"matches": "("}}}, "invalid-request", "where.name.matches"),
        ({"select": "files", "where": {"name": {"matches": "a", "flags": "x"}}}, "invalid-request", "name.flags"),
        ({"select": "text-matches", "scope": MAIN}, "invalid-request", "ftsQuery"),
        ({"select": "text-matches", "ftsQuery": "abc"}, "invalid-request", "scope.files"),
        (text("user.name"), "invalid-request", "double quotes"),
        (text("run OR id"), "invalid-request", "'id'"),
        (text("*reads"), "invalid-request", "ftsQuery"),
        (text("(" * 5000 + "abc" + ")" * 5000), "invalid-request", "ftsQuery"),
    ],
    ids=lambda value: str(value)[:60],
)
def test_a_bad_query_names_its_field(shop, query, code, words):
    refusal = refusal_of(shop, **query)
    assert refusal["code"] == code
    assert words in f"{refusal['message']} {refusal['hint']}"


def test_an_id_of_the_wrong_kind_says_what_it_is(shop):
    symbol, call = shop.symbol_id("run"), node_id(shop, "main", "CallExpression")
    for select, query, words in [
        ("nodes", {"scope": {"nodeIds": [symbol]}}, f"scope.nodeIds {symbol} is a symbol's ID"),
        ("symbols", {"where": {"calls": {"symbolId": call}}}, f"where.calls.symbolId {call} is a node's ID"),
        ("nodes", {"where": {"calls": {"nodeId": call, "direction": "incoming"}}}, "declares nothing"),
        ("files", {"scope": {"directory": str(shop.entry("link").document_id)}}, "not a directory"),
    ]:
        assert words in refusal_of(shop, select, **query)["message"]


def test_each_query_has_its_own_outcome(shop):
    queries = [{"key": str(number), "select": "entities", "continuation": None} for number in range(12)]
    queries[3]["ftsQuery"], queries[5]["key"], queries[7]["limit"] = "abc", "0", 1
    reply = shop.ok("browse-code", queries=queries)
    assert [at for at, result in enumerate(reply["results"]) if result["outcome"] == "refused"] == [3, 5]
    assert [query["key"] for query in reply["nextRequest"]["queries"]] == ["7"]
    assert "snapshot 99" in shop.refused("browse-code", queries=queries, snapshot="99")["message"]
