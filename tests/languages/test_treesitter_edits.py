"""Structural edits in the described languages, as data: marked text, a request, and the text or refusal to expect."""

# A case is one line.
# ruff: noqa: E501

import pytest

from support.editing import Bench

SYNTAX, SHAPE = "!syntax-error", "!shape-changed"

INSERTS = [
    # Python: indentation follows the place, and strings stay as they are.
    ("py", "def f():\n    «a()»\n", "after", "if b:\n    c()", "def f():\n    a()\n    if b:\n        c()\n"),
    ("py", "def f():\n\t«a()»\n", "after", "if b:\n    c()", "def f():\n\ta()\n\tif b:\n\t\tc()\n"),
    ("py", "if a:\n  «b»\n", "before", 'x = """1\n  2\n"""', 'if a:\n  x = """1\n  2\n"""\n  b\n'),
    ("py", "if a:\n  «b»\n", "after", 'x = f"""{\n1}\n2"""', 'if a:\n  b\n  x = f"""{\n1}\n2"""\n'),
    ("py", "if a:\n    «b»\n", "replace", "if c:\n        d\n    else:\n        e", "if a:\n    if c:\n        d\n    else:\n        e\n"),
    ("py", "if a:\n    «b»\n", "replace", "        c\n        d\n", "if a:\n    c\n    d\n"),
    ("py", "if a: «b»\nc\n", "after", "d", "if a:\n    b\n    d\nc\n"),
    ("py", "if a: «b»  # why\n", "replace", "c", "if a: c  # why\n"),
    ("py", "«a»; b\n", "after", "if c:\n    d", "a\nif c:\n    d\nb\n"),
    ("py", "a; «b»\n", "replace", "", "a\n"),
    ("py", "def f():\n    «a»\nb\n", "replace", "", "def f():\n    pass\nb\n"),
    ("py", '«def f():\n    """Doc."""\n    a»\n', "body-start", "b", 'def f():\n    """Doc."""\n    b\n    a\n'),
    ("py", "«class A:\n    x = 1»\n", "body-end", "def f(self):\n    pass", "class A:\n    x = 1\n\n    def f(self):\n        pass\n"),
    ("py", "import a", "body-end", "@b\ndef f():\n    pass\n", "import a\n\n\n@b\ndef f():\n    pass"),
    ("py", "", "body-end", "a = 1", "a = 1\n"),
    ("py", "# note", "body-end", "a = 1", "# note\na = 1\n"),
    ("py", "#!/bin/python\n«a»\n", "before", "b", "#!/bin/python\nb\na\n"),
    ("py", "# of a\n«a»  # after a\nb\n", "before", "# of c\nc  # after c", "# of c\nc  # after c\n# of a\na  # after a\nb\n"),
    ("py", "a\n\n# section\n\n«b»\nc\n", "replace", "", "a\n\n# section\n\nc\n"),
    ("py", "«if a:\n    b»\n    # foot\n", "after", "c", "if a:\n    b\n    # foot\nc\n"),
    ("py", "«@a»\ndef f(): pass\n", "after", "@b(1)", "@a\n@b(1)\ndef f(): pass\n"),
    ("py", "class A:\n    «@a»\n    def f(): pass\n", "replace", "", "class A:\n    def f(): pass\n"),
    ("py", "match a:\n    «case 1:\n        b»\n", "after", "case _:\n    c", "match a:\n    case 1:\n        b\n    case _:\n        c\n"),
    ("py", "f(«a»)\n", "after", "b, c=1", "f(a, b, c=1)\n"),
    ("py", "f(\n    «a»,  # one\n)\n", "after", "b  # two", "f(\n    a,  # one\n    b,  # two\n)\n"),
    ("py", "x = (a, «b»)\n", "replace", "", "x = (a,)\n"),
    ("py", "x = («a»,)\n", "after", "b", "x = (a, b)\n"),
    ("py", "x = «{}»\n", "body-end", "1: 2", "x = {1: 2}\n"),
    ("py", "from a import «b»  # c\n", "after", "d as e", "from a import b, d as e  # c\n"),
    ("py", "x = a * «b»\n", "replace", "c + d", "x = a * (c + d)\n"),
    ("py", "if a:\n    b\n«else:\n    c»\n", "replace", "elif d:\n    e", "if a:\n    b\nelif d:\n    e\n"),
    ("py", "«a»\n", "after", "type X[T] = list[T]", "a\ntype X[T] = list[T]\n"),
    ("py", "«a»\n", "after", "def f(:", SYNTAX),
    ("py", "«a»\n", "after", "def f():", SYNTAX),
    ("py", "«a»\n", "after", "b\n  c", SYNTAX),
    ("py", "f(«a=1»)\n", "after", "b", SYNTAX),
    ("py", "f(«a»)\n", "after", "b); g(c", SHAPE),
    ("py", "«a»\n", "after", "# only", "!invalid-request"),
    # Go
    ("go", "package a\n\n«func f() {}»\n", "body-end", "if b {\n    c()\n}", "package a\n\nfunc f() {\n\tif b {\n\t\tc()\n\t}\n}\n"),
    ("go", "package a\n\nfunc f() { «a()» }\n", "after", "b()", "package a\n\nfunc f() {\n\ta()\n\tb()\n}\n"),
    ("go", "package a\n\nfunc f() { «a();» b() }\n", "replace", "", "package a\n\nfunc f() { b() }\n"),
    ("go", "package a\n\n«type S struct {\n\ta int\n}»\n", "body-end", 'b string `json:"b"`', 'package a\n\ntype S struct {\n\ta int\n\tb string `json:"b"`\n}\n'),
    ("go", "package a\n\n«var v int»\n", "after", "type I interface {\n\tM()\n}", "package a\n\nvar v int\n\ntype I interface {\n\tM()\n}\n"),
    ("go", 'package a\n\nimport (\n\t«"fmt"»\n)\n', "after", '"os"', 'package a\n\nimport (\n\t"fmt"\n\t"os"\n)\n'),
    ("go", "package a\n\nfunc (s S) f(«a int») (b int) {}\n", "after", "c ...int", "package a\n\nfunc (s S) f(a int, c ...int) (b int) {}\n"),
    ("go", "package a\n\nvar v = S{\n\t«a: 1»,\n}\n", "after", "b: 2", "package a\n\nvar v = S{\n\ta: 1,\n\tb: 2,\n}\n"),
    ("go", "package a\n\nfunc f() {\n\tswitch {\n\t«default:»\n\t}\n}\n", "body-end", "return", "package a\n\nfunc f() {\n\tswitch {\n\tdefault:\n\t\treturn\n\t}\n}\n"),
    ("go", "package a\n\nvar v = a * «b»\n", "replace", "c + d", "package a\n\nvar v = a * (c + d)\n"),
    ("go", "package a\n\nfunc f() { «a()» }\n", "after", "}\nfunc g() {", SHAPE),
    # Rust
    ("rs", "/// Doc.\n«#[test]\nfn f() {}»\n", "before", "#[derive(Clone)]\nstruct S {}", "#[derive(Clone)]\nstruct S {}\n\n/// Doc.\n#[test]\nfn f() {}\n"),
    ("rs", "«#[test]»\nfn f() {}\n", "after", "#[ignore]", "#[test]\n#[ignore]\nfn f() {}\n"),
    ("rs", "//! Crate.\n«use a::b;»\n", "before", "use c::d;", "//! Crate.\nuse c::d;\nuse a::b;\n"),
    ("rs", "«impl S {}»\n", "body-end", "fn f(&self) {}", "impl S {\n    fn f(&self) {}\n}\n"),
    ("rs", "impl S {\n    «fn f() {}»\n}\n", "after", "fn g() {}", "impl S {\n    fn f() {}\n\n    fn g() {}\n}\n"),
    ("rs", "«struct S {\n    a: u8,\n}»\n", "body-end", "#[x]\npub b: u8", "struct S {\n    a: u8,\n    #[x]\n    pub b: u8,\n}\n"),
    ("rs", "fn f() {\n    «a»\n}\n", "before", "let a = 1;", "fn f() {\n    let a = 1;\n    a\n}\n"),
    ("rs", "fn f() { g(|«a»| a); }\n", "after", "b: u8", "fn f() { g(|a, b: u8| a); }\n"),
    ("rs", "fn f() {\n    match a {\n        «1 => b,»\n    }\n}\n", "after", "_ => c,", "fn f() {\n    match a {\n        1 => b,\n        _ => c,\n    }\n}\n"),
    ("rs", "use a::{«b»};\n", "after", "c as d", "use a::{b, c as d};\n"),
    ("rs", "fn f() { «a» }\n", "after", "let b = 1;", SHAPE),
    # Java
    ("java", "«class A {}»\n", "body-end", "int x;", "class A {\n    int x;\n}\n"),
    ("java", "class A {\n  /** Doc. */\n  «void f() {}»\n}\n", "before", "void g() {\n    h();\n}", "class A {\n  void g() {\n    h();\n  }\n\n  /** Doc. */\n  void f() {}\n}\n"),
    ("java", "class A { void f() { «a();» } }", "after", "b();", "class A { void f() { a(); b(); } }"),
    ("java", "class A { void f() { «a();» } }", "after", "b(); // why", "class A { void f() { a(); b(); // why\n} }"),
    ("java", "class A { «void f() {\n  a();\n}» }", "body-end", 's("""\n  x\n""");', 'class A { void f() {\n  a();\n  s("""\n  x\n""");\n} }'),
    ("java", "«enum E { A, B; int x; }»", "body-end", "C(1)", "enum E { A, B, C(1); int x; }"),
    ("java", "class A { «public» void f() {} }", "after", "static", "class A { public static void f() {} }"),
    ("java", "class A { void f(«int a») {} }", "replace", "", "class A { void f() {} }"),
    ("java", "package a;\n\nclass A {}\n", "body-start", "import b.C;", "package a;\nimport b.C;\n\nclass A {}\n"),
    ("java", "class A { void f() { «a();» } }", "after", "b()", SYNTAX),
    ("java", "class A { void f() { «a();» } }", "after", "} void g() {", SHAPE),
    # C#
    ("cs", "«class A\n{\n}»\n", "body-end", "int X { get; }", "class A\n{\n    int X { get; }\n}\n"),
    ("cs", "class A {\n#region r\n  «int a;»\n#endregion\n}", "after", "int b;", "class A {\n#region r\n  int a;\n  int b;\n#endregion\n}"),
    ("cs", "class A { void F(«int a») {} }", "after", "params int[] b", "class A { void F(int a, params int[] b) {} }"),
    ("cs", "class A { void F() {\n  «G();»\n} }", "after", 'H($@"{a}\n b");', 'class A { void F() {\n  G();\n  H($@"{a}\n b");\n} }'),
    # C and C++
    ("c", "«#include <a.h>»\nint x;\n", "after", "#define A \\\n  1", "#include <a.h>\n#define A \\\n  1\nint x;\n"),
    ("c", "«struct S { int a; };»\n", "after", "enum E { A };", "struct S { int a; };\n\nenum E { A };\n"),
    ("c", "void f() { «a();» }\n", "after", "#define A 1", "void f() {\n    a();\n    #define A 1\n}\n"),
    ("c", "void f() {\n  switch (a) {\n  «case 1:»\n  }\n}\n", "body-end", "b();", "void f() {\n  switch (a) {\n  case 1:\n    b();\n  }\n}\n"),
    ("h", "#ifndef A\n«int f(void);»\n#endif\n", "after", "int g(void);", "#ifndef A\nint f(void);\nint g(void);\n#endif\n"),
    ("cpp", "class A {\n  «int a;»\n};\n", "before", "public:", "class A {\n  public:\n  int a;\n};\n"),
    ("cpp", "namespace n {\n«int a;»\n}\n", "after", 'auto s = R"(1\n 2)";', 'namespace n {\nint a;\nauto s = R"(1\n 2)";\n}\n'),
    # Dart
    ("dart", "«class A {\n  int a = 1;\n}»\n", "body-end", "@override\nint f() => 1;", "class A {\n  int a = 1;\n\n  @override\n  int f() => 1;\n}\n"),
    ("dart", "var x = [«a.b(1)»];\n", "after", "c.d", "var x = [a.b(1), c.d];\n"),
    ("dart", "var x = «a»;\n", "replace", "b.c(1)", "var x = b.c(1);\n"),
    ("dart", "void f({«int a = 1»}) {}\n", "after", "required int b", "void f({int a = 1, required int b}) {}\n"),
    # Clojure
    ("clj", "(ns a)\n\n(def b 1)\n", "body-start", "(defn f [x]\n  x)", "(ns a)\n\n(defn f [x]\n  x)\n\n(def b 1)\n"),
    ("clj", "(defn f [x]\n  «(g x)»)\n", "after", '(when x\n  "a\nb")', '(defn f [x]\n  (g x)\n  (when x\n    "a\nb"))\n'),
    ("clj", "(defn f [«x»] x)\n", "after", "& more", "(defn f [x & more] x)\n"),
    ("clj", "(f «a»)\n", "after", "b ; why", "(f a b ; why\n)\n"),
    ("cljs", "{«:a 1»\n :b 2}\n", "after", ":c #js [3]", "{:a 1\n :c #js [3]\n :b 2}\n"),
    ("clj", "{«:a 1»}\n", "after", ":c", SYNTAX),
    ("clj", "(f «a»)\n", "after", "(b", SYNTAX),
]  # fmt: skip

# The first mark is replaced, and all marks are adopted at the path.
WRAPS = [
    ("py", 'def f():\n    # of a\n    «a = """1\n  2"""»\n    «if b:\n        c»  # of c\n', "try:\n    pass\nfinally:\n    d()", [2],
     'def f():\n    try:\n        # of a\n        a = """1\n  2"""\n        if b:\n            c  # of c\n    finally:\n        d()\n'),
    ("py", "x = «a + b»\n", "c * _", [2], "x = c * (a + b)\n"),
    ("py", "for a in b:\n    «break»\n", "while c:\n    pass", [3], "!binding-changed"),
    ("java", "class A {\n  void f() {\n    «a(1,\n      2);»\n  }\n}\n", "try {} finally { b(); }", [1, 1],
     "class A {\n  void f() {\n    try {\n      a(1,\n        2);\n    } finally { b(); }\n  }\n}\n"),
    ("cs", "class A { int x = F(«a»); }", "G(_)", [2, 0], "class A { int x = F(G(a)); }"),
    ("clj", "(defn f []\n  «(let [a 1]\n    a)»)\n", "(time)", [2], "(defn f []\n  (time (let [a 1]\n          a)))\n"),
]  # fmt: skip

# The first mark moves to this index of the list that holds the second.
MOVES = [
    ("py", 'if a:\n    «x = """1\n    2"""»  # of x\n«b»\n', 2, 'if a:\n    pass\nb\nx = """1\n    2"""  # of x\n'),
    ("py", "«def f():\n    a»\n\n\nclass A:\n    «x = 1»\n", 1, "class A:\n    x = 1\n\n    def f():\n        a\n"),
    ("py", "if a:\n    «b»\n    d\n«c»\n", 0, "b\nif a:\n    d\nc\n"),
    (
        "c",
        "void f() {\n  if (a) {\n    «b();»\n  }\n  «c();»\n}\n",
        0,
        "void f() {\n  b();\n  if (a) {\n  }\n  c();\n}\n",
    ),
    ("py", "f(g(«a»), «b»)\n", 0, "f(a, g(), b)\n"),
    ("py", "f(«a»)\n«b»\n", 0, SHAPE),
]

# The marked values are reversed.
REORDERS = [
    ("py", "# of f\n«def f():\n    a»  # of a\n\n\n«@d\ndef g():\n    b»", "@d\ndef g():\n    b\n\n\n# of f\ndef f():\n    a  # of a"),
    ("py", "x = [\n    «a»,  # one\n    «b»  # two\n]\n", "x = [\n    b,  # two\n    a  # one\n]\n"),
    ("py", "«a»; «b»\n", "b\na\n"),
    ("py", "def f(«a», «b=1»): pass\n", SYNTAX),
    ("java", "// Copyright\n«import a.B;»\n«import c.D;»\n", "// Copyright\nimport c.D;\nimport a.B;\n"),
    ("rs", "/* a /* b */ c */\n«#[test]\nfn f() {}»\n\n«fn g() {}»\n", "fn g() {}\n\n/* a /* b */ c */\n#[test]\nfn f() {}\n"),
    ("clj", "{«:a 1», «:b 2»}", "{:b 2, :a 1}"),
]  # fmt: skip

TRANSFORMS = [
    ("py", "x = «1»\n", {"action": "replace-token", "token": "2"}, "x = 2\n"),
    ("py", "x = «'a'»\n", {"action": "replace-token", "token": '"b\\n"'}, 'x = "b\\n"\n'),
    ("py", "x = «a»\n", {"action": "replace-token", "token": "a.b"}, SHAPE),
    ("py", "if a:\n    «b»\n", {"action": "replace-leading-trivia", "trivia": "\n    # c\n    "}, "if a:\n    # c\n    b\n"),
    ("py", "if a:\n    b\n    «c»\n", {"action": "replace-leading-trivia", "trivia": "\n"}, SHAPE),
    ("java", "«class A {}»", {"action": "replace-leading-trivia", "trivia": "/** A. */\n"}, "/** A. */\nclass A {}"),
    ("java", "«class A {}»", {"action": "replace-leading-trivia", "trivia": "/* a */ int b; /* c */"}, SYNTAX),
]  # fmt: skip


@pytest.fixture(scope="module")
def bench(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PANDO_HOME", str(tmp_path_factory.mktemp("home")))
        suffixes = ("py", "go", "rs", "java", "cs", "c", "h", "cpp", "dart", "clj", "cljs")
        opened = Bench(tmp_path_factory.mktemp("bench"), {f"case.{suffix}": "" for suffix in suffixes})
        yield opened
        opened.project.close()


@pytest.mark.parametrize(("suffix", "text", "position", "code", "expected"), INSERTS)
def test_insert(bench, suffix, text, position, code, expected):
    (node,) = bench.open(text, suffix)
    bench.check("insert", {"nodeId": str(node.id), "position": position, "code": code}, expected)
    assert position not in ("before", "after") or bench.has_all_of(node)


@pytest.mark.parametrize(("suffix", "text", "code", "path", "expected"), WRAPS)
def test_wrap(bench, suffix, text, code, path, expected):
    nodes = bench.open(text, suffix)
    adopt = [{"nodeIds": [str(node.id) for node in nodes], "destination": {"rootIndex": 0, "childIndexPath": path}}]
    request = {"nodeId": str(nodes[0].id), "position": "replace", "code": code, "adopt": adopt}
    bench.check("insert", request, expected, checked=expected == "!binding-changed")
    assert all(map(bench.has_all_of, nodes))


@pytest.mark.parametrize(("suffix", "text", "index", "expected"), MOVES)
def test_relocate(bench, suffix, text, index, expected):
    node, neighbour = bench.open(text, suffix)
    request = {"existingNodeId": str(node.id), "targetSequenceId": str(neighbour.parent.id), "targetIndex": index}
    bench.check("insert", request, expected)
    assert bench.has_all_of(node)


@pytest.mark.parametrize(("suffix", "text", "expected"), REORDERS)
def test_reorder(bench, suffix, text, expected):
    nodes = bench.open(text, suffix)
    order = [str(node.id) for node in reversed(nodes)]
    edit = {"action": "permute-child-sequence", "nodeId": str(nodes[0].parent.id), "childNodeIds": order}
    bench.check("transform-nodes", {"actions": [edit]}, expected)
    assert all(map(bench.has_all_of, nodes))


@pytest.mark.parametrize(("suffix", "text", "edit", "expected"), TRANSFORMS)
def test_transform(bench, suffix, text, edit, expected):
    (node,) = bench.open(text, suffix)
    bench.check("transform-nodes", {"actions": [{"nodeId": str(node.id), **edit}]}, expected)
