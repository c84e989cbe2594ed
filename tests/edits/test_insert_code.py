"""Where new code goes, how it is laid out, and what it may not do to the code around it."""

import pytest

from support.editing import bench_in

SHAPE, SYNTAX, INVALID, BINDING = "!shape-changed", "!syntax-error", "!invalid-request", "!binding-changed"


@pytest.fixture(scope="module")
def bench(tmp_path_factory):
    with pytest.MonkeyPatch.context() as monkeypatch:
        opened = bench_in(tmp_path_factory, monkeypatch)
    yield opened
    opened.project.close()


def check(bench, text, position, code, expected, suffix="ts"):
    [node] = bench.open(text, suffix)
    bench.check("insert", {"nodeId": str(node.id), "position": position, "code": code}, expected)


LISTS = [
    ("a;\n// b\n«b;» // c\n", "before", "z", "a;\nz;\n// b\nb; // c\n"),
    ("a;\n// b\n«b;» // c\n", "after", "z;", "a;\n// b\nb; // c\nz;\n"),
    ("a;\n\n«b;»\n", "before", "z;", "a;\n\nz;\nb;\n"),
    ("«a;»\n\nb;\n", "after", "z;", "a;\nz;\n\nb;\n"),
    ("«a;»\nb;", "after", "function f() {\n  c;\n}", "a;\n\nfunction f() {\n  c;\n}\n\nb;"),
    ("«a;»\n", "after", "// 1\n\nb;\n\n// 2\n\nc; // 3\n// 4", "a;\n// 1\n\nb;\n\n// 2\n\nc; // 3\n// 4\n"),
    ("{\r\n\t«a;»\r\n}", "after", "if (b) {\n  c(`\n x`);\n}", "{\r\n\ta;\r\n\tif (b) {\r\n\t\tc(`\n x`);\r\n\t}\r\n}"),
    ("{\n  «a;»\n}", "after", "if (b) {\n        c;\n      }", "{\n  a;\n  if (b) {\n    c;\n  }\n}"),
    ("{\n  «a;»\n}", "after", "\n    b\n      .c();\n    d;\n", "{\n  a;\n  b\n    .c();\n  d;\n}"),
    ("«function f() {}»;", "body-end", "return 1", "function f() {\n  return 1\n};"),
    ("«function f() { a; }»\n", "body-end", "b; // c", "function f() {\n  a;\n  b; // c\n}\n"),
    ("«if (a &&\n    b) {}»\n", "body-start", "c;", "if (a &&\n    b) {\n    c;\n}\n"),
    ("#!/x\n'use strict';\na;\n", "body-start", "z;", "#!/x\n'use strict';\nz;\na;\n"),
    ("\ufeff// Mine.\n\na;\n", "body-start", "z;", "\ufeff// Mine.\n\nz;\na;\n"),
    ("// Mine.\n", "body-end", "z;", "// Mine.\n\nz;\n"),
    ("a;\n// end\n", "body-end", "z;", "a;\nz;\n// end\n"),
    ("«class A {\n  a = 1;\n}»\n", "body-end", "m() {\n  b;\n}", "class A {\n  a = 1;\n\n  m() {\n    b;\n  }\n}\n"),
    ("«interface A {\n  a: 1,\n}»\n", "body-start", "b: 2", "interface A {\n  b: 2,\n  a: 1,\n}\n"),
    ("«type A = { a: 1 };»\n", "body-end", "b: 2;", "type A = { a: 1; b: 2 };\n"),
    ("«enum A {}»\n", "body-end", "B, C", "enum A {\n  B,\n  C,\n}\n"),
    ("«const a = {\n  b: 1 // c\n} as const;»\n", "body-end", "d,", "const a = {\n  b: 1, // c\n  d\n} as const;\n"),
    ("f(«»);", "body-end", "1, 2", "f(1, 2);"),
    ("function f(«») {}", "body-start", "a = 1", "function f(a = 1) {}"),
    (
        "declare namespace A { «const a: 1;» }",
        "after",
        "const b: 2;",
        "declare namespace A { const a: 1; const b: 2; }",
    ),
    ("const a;\n«b;»\n", "after", "c;", "const a;\nb;\nc;\n"),
    ("«import 'a';»\nc;\n", "after", "import 'b';", "import 'a';\nimport 'b';\nc;\n"),
    ("«'é';»\n", "after", "import('a',);", "'é';\nimport('a',);\n"),
    ("function f() { const a; «b;» }", "after", "c;", "function f() { const a; b; c; }"),
    ("a = «[1]»;", "body-start", "0", "a = [0, 1];"),
    ("«switch (a) {}»\n", "body-end", "case 1:\n  b;", "switch (a) {\n  case 1:\n    b;\n}\n"),
    ("«namespace A.B {}»\n", "body-end", "let c;", "namespace A.B {\n  let c;\n}\n"),
    ("f(«a»);", "after", "() => {\n  b;\n}, ...c", "f(a, () => {\n  b;\n}, ...c);"),
    ("f(«a» => 1);", "after", "b = 2", "f((a, b = 2) => 1);"),
    ("class A { constructor(«a») {} }", "before", "private b", "class A { constructor(private b, a) {} }"),
    ("import { «a» } from 'm';", "after", "type B as C", "import { a, type B as C } from 'm';"),
    ("let { «a» } = b, [c] = d;", "after", "e: f = 1", "let { a, e: f = 1 } = b, [c] = d;"),
    ("let «a = 1»;", "after", "b = 2", "let a = 1, b = 2;"),
    ("type A = «B» | C;", "after", "D | E", "type A = B | D | E | C;"),
    ("type A = «B» & C;", "before", "D | E", "type A = (D | E) & B & C;"),
    ("type A<«B»> = C<D>;", "after", "const E", "type A<B, const E> = C<D>;"),
    ("«export» function f() {}", "after", "async", "export async function f() {}"),
    ("class A implements «B» {}", "after", "C<D>", "class A implements B, C<D> {}"),
    ("class A «extends B» {}", "after", "implements C", "class A extends B implements C {}"),
    ("async function* f() { «a;» }", "after", "yield (await (b));", "async function* f() { a; yield (await (b)); }"),
    ("/** d */\n«a;» // e\n", "replace", "b;\nc;", "/** d */\nb;\nc; // e\n"),
    ("/** d */\n«a;»\n", "replace", "/** e */\nb;", "/** e */\nb;\n"),
    ("f(\n  // d\n  «a», // e\n  b\n);", "replace", "c", "f(\n  // d\n  c, // e\n  b\n);"),
    ("a;\n/** d */\n«b;» // e\nc;\n", "replace", "", "a;\nc;\n"),
    ("f(a, «b»);", "replace", " ", "f(a);"),
    ("type A = (B | «C»)[];", "replace", "", "type A = (B)[];"),
    ("type A =\n  // b\n  | «B»\n  // c\n  | C;", "replace", "", "type A =\n  // c\n  C;"),
    ("f<«A»>();", "replace", "", "f();"),
    ("let «a = 1»;", "replace", "", SHAPE),
    ("«a»\nb\n", "after", "[c] = d", "a\n;[c] = d\nb\n"),
    ("«a;»\n(b)\nc\nd\n", "replace", "z", "z\n;(b)\nc\nd\n"),
    ("class A {\n  «a = 1»\n}", "after", "[b] = 2", "class A {\n  a = 1\n  ;[b] = 2\n}"),
]

SCALARS = [
    ("if («a») {}", "b &&\n  c", "if (b &&\n  c) {}"),
    ("x = «a» * 2;", "b + c", "x = (b + c) * 2;"),
    ("x = 2 - «a»;", "b - c", "x = 2 - (b - c);"),
    ("x = «a» + 2;", "b * c", "x = b * c + 2;"),
    ("x = «a» ?? b;", "c || d", "x = (c || d) ?? b;"),
    ("x = «a» ** 2;", "-b", "x = (-b) ** 2;"),
    ("x = -«a»;", "-b", "x = - -b;"),
    ("x = «a».b;", "1", "x = (1).b;"),
    ("x = new «A»();", "f()", "x = new (f())();"),
    ("x = new «A»();", "a?.B", "x = new (a?.B)();"),
    ("x = typeof«(a)»;", "b", "x = typeof b;"),
    ("x = () => «a»;", "{ b: 1 }", "x = () => ({ b: 1 });"),
    ("x = () => «a»;", "{ return b; }", "x = () => { return b; };"),
    ("x = () => «{}»;", "b", "x = () => b;"),
    ("«a».b();", "function () {}", "(function () {}).b();"),
    ("a\n«b».c()\n", "d as E", "a\n;(d as E).c()\n"),
    ("for (let a = «b»; ; ) {}", "c in d", "for (let a = (c in d); ; ) {}"),
    ("function f() {\n  return «a»;\n}", "// b\nc", "function f() {\n  return (\n    // b\n    c\n  );\n}"),
    ("x = a «+» b * c;", "-", "x = a - b * c;"),
    ("x = a + b «*» c;", "||", "x = a + (b || c);"),
    ("x = a + b «-» c;", "*", "x = (a + b) * c;"),
    ("x = a || b «||» c;", "??", "x = (a || b) ?? c;"),
    ("x = a «+» b;", "instanceof", "x = a instanceof b;"),
    ("let a: «B»[];", "C | D", "let a: (C | D)[];"),
    ("function f(a): «B» {}", "a is C", "function f(a): a is C {}"),
    ("if (a) «b;» else c;", "if (d) e;", "if (a) {\n  if (d) e;\n} else c;"),
    ("if (a) «{}» else c;", "d()", "if (a) d(); else c;"),
    ("{\n  function f() «{}»\n}", "{\n  a;\n}", "{\n  function f() {\n    a;\n  }\n}"),
    ("let «a» = b;", "{ c, d }", "let { c, d } = b;"),
    ("for («let a» of b) {}", "const [c]", "for (const [c] of b) {}"),
    ("try {} «catch {}»", "catch (e) {}", "try {} catch (e) {}"),
    ("import a from «'m'»;", "'n'", "import a from 'n';"),
]

ESCAPES = [
    ("function f() { «a;» }", "after", "} function g() {", SHAPE),
    ("{ «a;» }", "after", "b; } { c;", SHAPE),
    ("«a;»\nb;", "after", "c; /* open", SYNTAX),
    ("«a;»\nb; `c`;", "after", "`open", SYNTAX),
    ("«a;»", "after", "const = ;", SYNTAX),
    ("«a;»", "after", "if (b)", SYNTAX),
    ("«a;»", "after", "else b;", SYNTAX),
    ("«a;»", "after", "// only this", INVALID),
    ("«a;»", "after", "", INVALID),
    ("f(«a»);", "after", "b), g(c", SHAPE),
    ("«class A {}»", "body-end", "} class B {", SHAPE),
    ("«a;»", "before", "const b;", SYNTAX),
    ("«a;»", "before", "// @ts-ignore\nconst { b };", SYNTAX),
    ("function f(«...a») {}", "after", "b", SYNTAX),
    ("«function f() {}»", "body-end", "import 'a';", SYNTAX),
    ("«class A {}»", "body-end", "return 1 + 1;", SYNTAX),
    ("x = «a»;", "replace", "b; c", SYNTAX),
    ("x = «a»;", "replace", "b) + (c", SHAPE),
    ("let x = «a»;", "replace", "1, y = 2", SHAPE),
    ("if («a») {}", "replace", "", INVALID),
    ("if (a) «b;»", "replace", "c; d;", SHAPE),
    ("function f() «{}»", "replace", "a;", SHAPE),
    ("x = a «+» b;", "replace", "+ 1 +", SHAPE),
    ("x = a «+» b;", "replace", "as", SHAPE),
    ("let «a» = 1;", "replace", "b; let c", SHAPE),
    ("x = a.«b»;", "replace", "c()", SHAPE),
    ("if («a») {}", "before", "b", INVALID),
    ("f(a«,» b);", "replace", "c", INVALID),
    ("«x = () => [];»", "body-end", "b", INVALID),
    ("a;\n", "replace", "b;", INVALID),
]

JSX = [
    ("<a>\n  «<b />»\n</a>;", "after", "<c>\n  {d}\n</c>", "<a>\n  <b />\n  <c>\n    {d}\n  </c>\n</a>;"),
    ("<a>\n  «<b />»\n  <c />\n</a>;", "replace", "", "<a>\n  <c />\n</a>;"),
    ("<a>b«<c />»</a>;", "before", "{d}", "<a>b{d}<c /></a>;"),
    ("<a>«<c />»</a>;", "after", " text", "<a><c /> text</a>;"),
    ("<a>\n  «<b />»\n</a>;", "after", "text", "<a>\n  <b />\n  text\n</a>;"),
    ("<a>b «<c />» d</a>;", "replace", "", "<a>b  d</a>;"),
    ("<a>«old»</a>;", "replace", "new", "<a>new</a>;"),
    ("<a «b» />;", "after", "c={1}", "<a b c={1} />;"),
    ("<a b=«'c'» />;", "replace", "{d}", "<a b={d} />;"),
    ("<a>«<b />»</a>;", "after", "</a>", SYNTAX),
]


@pytest.mark.parametrize(("text", "position", "code", "expected"), LISTS + ESCAPES)
def test_code_joins_a_list_or_is_refused(bench, text, position, code, expected):
    check(bench, text, position, code, expected)


@pytest.mark.parametrize(("text", "code", "expected"), SCALARS)
def test_a_slot_takes_one_value_whole(bench, text, code, expected):
    check(bench, text, "replace", code, expected)


@pytest.mark.parametrize(("text", "position", "code", "expected"), JSX)
def test_jsx(bench, text, position, code, expected):
    check(bench, text, position, code, expected, "tsx")


@pytest.mark.parametrize("text", ["function f(a, z) {}", "import { a, z } from 'm';", "x = { a };", "let x: a;"])
def test_a_name_that_is_all_of_its_parent_is_replaced_alone(bench, text):
    [name] = [node for node in bench.open(text)[0].descendants("Identifier") if node.text == "a"]
    bench.check("insert", {"nodeId": str(name.id), "position": "replace", "code": "b"}, text.replace("a", "b"))
    assert bench.project.view.node(name.parent.id).text == "b"


def test_javascript_takes_no_types(bench):
    check(bench, "«a;»", "after", "let b: number;", SYNTAX, "js")


def adoption(bench, text, position, code, places, expected, checked=False):
    """The first mark is the anchor. `places` has, for each path, the marks that go there."""
    nodes = bench.open(text)
    adopt = [
        {
            "nodeIds": [str(nodes[mark].id) for mark in marks],
            "destination": {"rootIndex": path[0], "childIndexPath": list(path[1:])},
        }
        for path, marks in places.items()
    ]
    request = {"nodeId": str(nodes[0].id), "position": position, "code": code, "adopt": adopt}
    if bench.check("insert", request, expected, checked):
        assert all(bench.has_all_of(nodes[mark]) for marks in places.values() for mark in marks)


TRY, TRIED, FINALLY = "try {} finally {}", (0, 1, 1), (0, 3, 1)
ADOPTIONS = [
    (
        "{\n  // 1\n  «a(`\n`);»\n\n  «b;» // 2\n  c;\n  «d;»\n}",
        "before",
        TRY,
        {TRIED: [0, 1], FINALLY: [2]},
        "{\n  try {\n    // 1\n    a(`\n`);\n\n    b; // 2\n  } finally {\n    d;\n  }\n  c;\n}",
    ),
    (
        "«while («a») {\n  «b;»\n  «c;»\n}»\n",
        "replace",
        "if (true) {} else {}",
        {(0, 2): [1], (0, 4, 1): [3], (0, 6, 1): [2]},
        "if (a) {\n  c;\n} else {\n  b;\n}\n",
    ),
    (
        "/** 1 */\n«function f(«a», «b») «{\n  c;\n}»»\n",
        "replace",
        "export function f(): void {}",
        {(0, 4): [1, 2], (0, 8): [3]},
        "/** 1 */\nexport function f(a, b): void {\n  c;\n}\n",
    ),
    ("{ «a;» }", "replace", TRY, {TRIED: [0]}, "{\n  try {\n    a;\n  } finally {}\n}"),
    ("x = «a + b»;", "replace", "_ * 2", {(0, 0): [0]}, "x = (a + b) * 2;"),
    ("x = «a + b» - 1;", "replace", "f()", {(0, 2): [0]}, "x = f(a + b) - 1;"),
    ("if («a, b») {}", "replace", "f(1, _)", {(0, 2, 2): [0]}, "if (f(1, (a, b))) {}"),
    ("// 1\n«a;»\n", "replace", "b;\nif (c) _;", {(1, 4): [0]}, "b;\nif (c) {\n  // 1\n  a;\n}\n"),
    ("«a;»\nf(«b», c);", "after", "g();", {(0, 0, 2): [1]}, "a;\ng(b);\nf(c);"),
    ("«a;»\nif («b») {}", "after", "g();", {(0, 0, 2): [1]}, INVALID),
    ("«{ «a;» }»", "before", TRY, {TRIED: [0], FINALLY: [1]}, INVALID),
    ("«a;»", "before", TRY, {TRIED: [0], FINALLY: [0]}, INVALID),
    ("«a;» «b;»", "before", TRY, {TRIED: [0], (0, 1): [1]}, INVALID),
    ("«{ a; }»", "body-end", TRY, {TRIED: [0]}, INVALID),
    ("«a;»", "before", TRY, {(1, 1, 1): [0]}, INVALID),
    ("«a;»", "before", TRY, {(0, 9): [0]}, INVALID),
    ("«a;»", "before", TRY, {(0, 0): [0]}, INVALID),
    ("«a;»", "before", "{ b; }", {(0, 1): [0]}, INVALID),
    ("«a;» «b;»", "before", "if (c) _;", {(0, 4): [0, 1]}, INVALID),
    ("«a;»", "before", "f(_);", {(0, 0, 2, 0): [0]}, SHAPE),
    ("«a;» f(«b»);", "before", TRY, {TRIED: [1]}, SHAPE),
]


@pytest.mark.parametrize(("text", "position", "code", "places", "expected"), ADOPTIONS)
def test_new_code_adopts_old_nodes(bench, text, position, code, places, expected):
    adoption(bench, text, position, code, places, expected)


FUNCTION, ARROW = ("(function () {});", (0, 0, 1, 4, 1)), ("(async () => {});", (0, 0, 1, 5, 1))
MEANINGS = [
    ("let a = 1; «a++;»", ("for (let a of [1]) {}", (0, 6, 1))),
    ("class A { m() { «this;» } }", FUNCTION),
    ("function f() { «arguments;» }", FUNCTION),
    ("function f() { «new.target;» }", FUNCTION),
    ("function f() { «return;» }", ARROW),
    ("async function f() { «await 1;» }", ARROW),
    ("for (;;) { «break;» }", ("switch (1) { default: }", (0, 4, 1, 0, 2))),
    ("for (;;) { «continue;» }", ("for (;;) {}", (0, 5, 1))),
]


@pytest.mark.parametrize(("text", "wrapper"), MEANINGS)
def test_adopted_code_keeps_its_meaning(bench, text, wrapper):
    adoption(bench, text, "before", wrapper[0], {wrapper[1]: [0]}, BINDING, checked=True)


CHAINS = [
    ("«a?.b».c", "(_)", (0, 1), BINDING),
    ("«a?.b.c»()", "(_)", (0, 1), BINDING),
    ("«a?.b».c", "_ as any", (0, 0), BINDING),
    ("«a?.b»?.c", "(_)", (0, 1), "(a?.b)?.c"),
    ("«a?.b.c»", "(_)", (0, 1), "(a?.b.c)"),
    ("«a?.b».c", "_!", (0, 0), "a?.b!.c"),
    ("«a?.b».c", "Object(_)", (0, 2, 0), "Object(a?.b).c"),
]


@pytest.mark.parametrize(("chain", "code", "path", "expected"), CHAINS)
def test_parentheses_may_not_cut_an_optional_chain_short(bench, chain, code, path, expected):
    text = "export const f = (a: any) => {};".format
    adoption(bench, text(chain), "replace", code, {path: [0]}, BINDING if expected == BINDING else text(expected), True)


def test_what_keeps_its_meaning_may_be_adopted(bench):
    expected = "class A {\n  m() {\n    (async () => {\n      this;\n    });\n  }\n}"
    adoption(bench, "class A {\n  m() {\n    «this;»\n  }\n}", "before", ARROW[0], {ARROW[1]: [0]}, expected, True)
    adoption(
        bench, "«for (;;) { «break;» }»", "replace", "while (1) {}", {(0, 4, 1): [1]}, "while (1) {\n  break;\n}", True
    )
    expected = "function f() {\n  (async () => {\n    return;\n  });\n}"
    adoption(bench, "function f() { «return;» }", "before", ARROW[0], {ARROW[1]: [0]}, expected)


# The first mark moves into the list that holds the second, or that the second is.
RELOCATIONS = [
    ("// 1\n«a;»\n«b;»\n\n// part\n\nc;\n", 2, "b;\n\n// part\n\nc;\n// 1\na;\n"),
    ("«a;»\n«b;»\n", 0, "a;\nb;\n"),
    ("/** 1 */\n«function f() {\n  a;\n}»\n\n{«»}\n", 0, "{\n  /** 1 */\n  function f() {\n    a;\n  }\n}\n"),
    ("{\n  «a;» // 1\n}\n«b;»\n", 0, "a; // 1\n{}\nb;\n"),
    ("f(«a», b); x = [«c»];", 1, "f(b); x = [c, a];"),
    ("«a;» «b;»", 2, INVALID),
    ("«{ «a;» }»", 0, INVALID),
    ("if («a») {} f(«b»);", 0, INVALID),
    ("x = { «a: 1» }; class B { «c = 1» }", 0, SHAPE),
]


def relocation(bench, text, index, expected, checked=False):
    node, other = bench.open(text)
    sequence = other if other.is_list else other.parent
    request = {"existingNodeId": str(node.id), "targetSequenceId": str(sequence.id), "targetIndex": index}
    if bench.check("insert", request, expected, checked):
        assert bench.has_all_of(node)


@pytest.mark.parametrize(("text", "index", "expected"), RELOCATIONS)
def test_a_node_is_relocated(bench, text, index, expected):
    relocation(bench, text, index, expected)


def test_this_may_move_between_methods_of_one_side_of_one_class(bench):
    relocation(bench, "class A { m() { «this;» } n() { «1;» } }", 1, "class A { m() {} n() { 1; this; } }", True)
    relocation(bench, "class A { m() { «this;» } static n() { «1;» } }", 1, BINDING, True)
    relocation(bench, "class A { «m() { this; }» } class B { «n() {}» }", 1, BINDING, True)


TOKEN, TRIVIA = ("replace-token", "token"), ("replace-leading-trivia", "trivia")
TRANSFORMS = [
    ("x = «1»;", TOKEN, "0xff", "x = 0xff;"),
    ("x = a.«b»;", TOKEN, "class", "x = a.class;"),
    ("x = «`a${»b}`;", TOKEN, "`c\n${", "x = `c\n${b}`;"),
    ("x = «a»;", TOKEN, "this", SHAPE),
    ("x = «a»;", TOKEN, "b.c", SHAPE),
    ("x = «a»;", TOKEN, "b /**/", SHAPE),
    ("x = «a»;", TOKEN, "", SHAPE),
    ("x = «1»;", TOKEN, "'1'", SHAPE),
    ("x = «'a'»\n", TOKEN, "'open", SYNTAX),
    ("x = «a.b»;", TOKEN, "c", INVALID),
    ("a; // 1\r\n«b;»\r\n", TRIVIA, "\n// 2\n", "a;\r\n// 2\r\nb;\r\n"),
    ("\ufeff// 1\n«a;»", TRIVIA, "", "\ufeffa;"),
    ("#!/x\n// 1\na;\n", TRIVIA, "// 2\n", "#!/x\n// 2\na;\n"),
    ("#!/x\n«a;»", TRIVIA, "#!/y\n", "#!/y\na;"),
    ("{ a; «}»", TRIVIA, " /* é */ ", "{ a; /* é */ }"),
    ("a; «b;»", TRIVIA, " c; ", SYNTAX),
    ("a; «b;» /**/", TRIVIA, "/* open", SYNTAX),
    ("a; «b;»", TRIVIA, "#!/x\n", SYNTAX),
    ("a; «b;»\nc;", TRIVIA, "// swallows", SHAPE),
    ("function f() { return «a»; }", TRIVIA, "\n", SHAPE),
    ("function f() { return «a»; }", TRIVIA, "/*\n*/", SHAPE),
    ("function f() { return «a»; }", TRIVIA, "", SHAPE),
    ("function f() { return\n«a» }", TRIVIA, " ", SHAPE),
    ("a\n«b»", TRIVIA, " ", SYNTAX),
    ("x = <a>«<b />»</a>;", TRIVIA, "/* text */", SHAPE),
    ("f(«»);", TRIVIA, " ", INVALID),
]


@pytest.mark.parametrize(("text", "action", "value", "expected"), TRANSFORMS)
def test_a_token_or_trivia_changes_and_no_node_does(bench, text, action, value, expected):
    [node] = bench.open(text, "tsx")
    request = {"actions": [{"action": action[0], "nodeId": str(node.id), action[1]: value}]}
    if bench.check("transform-nodes", request, expected):
        assert bench.has_all_of(node.source.root)


PERMUTATIONS = [
    ("x = {\n  // 1\n  «a», // 2\n\n  «b»\n};", [1, 0], "x = {\n  b,\n\n  // 1\n  a // 2\n};"),
    ("«a;»\n«b;» // 1", [1, 0], "b; // 1\na;"),
    ("{ «a;» «b;» }", [0, 1], "{ a; b; }"),
    ("«export» «declare» class A {}", [1, 0], "declare export class A {}"),
    ("f(«a», «b»);", [0], INVALID),
    ("f(«a», «b»);", [0, 0], INVALID),
    ("f(«a», b); g(«c»);", [1, 0], INVALID),
]


@pytest.mark.parametrize(("text", "order", "expected"), PERMUTATIONS)
def test_a_list_is_permuted(bench, text, order, expected):
    nodes = bench.open(text)
    ids = [str(nodes[mark].id) for mark in order]
    action = {"action": "permute-child-sequence", "nodeId": str(nodes[0].parent.id), "childNodeIds": ids}
    if bench.check("transform-nodes", {"actions": [action]}, expected):
        assert bench.has_all_of(nodes[0].source.root)
