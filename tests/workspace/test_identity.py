"""What keeps its ID when only the text before and after is known."""

import random

import pytest

from pando.backend.edits.apply.whole_files import apply_text_changes
from pando.backend.edits.candidate import Candidate
from pando.backend.workspace.drafts import Draft
from pando.backend.workspace.file_trees import FileTree
from support.projects import Project, write_files

TOTAL = """export function total(items: Item[], rate = 0.2) {
  const net = items.reduce((sum, item) => sum + item.price, 0);
  return net * (1 + rate);
}
"""
ITEM = "export interface Item { price: number; label: string }\n"
OWN = "total items rate net sum item"

# The files before, the files after, and the declarations that keep their IDs. All others must be new.
CASES = {
    "reformatted": (
        "const o = {'a': 1, b: x => x}\ntype T = 'p' | {q: 1}\nexport default ((y) => (y && (o && {z: 1})))\n",
        'const o = {\n  a: 1,\n  b: (x) => x,\n};\ntype T =\n  | "p"\n  | { q: 1 };\n'
        "export default (y) => y && o && { z: 1 };\n",
        "o a b x T q default y z",
    ),
    "line ends and a BOM": (TOTAL, "\ufeff" + TOTAL.replace("\n", "\r\n"), OWN),
    "edited body": (TOTAL, TOTAL.replace("  return", "  const tax = net * rate;\n  return tax +"), OWN),
    "body replaced": (TOTAL, "export function total() { const other = fetch('x'); }", "total"),
    "wrapped in try": (TOTAL, TOTAL.replace("{\n", "{ try {\n").replace("}\n", "} finally {} }\n"), OWN),
    "wrapped and edited": (TOTAL, TOTAL.replace("{\n", "{ if (items) {\n").replace(", 0)", ", 1)") + "}", OWN),
    "reordered": (ITEM + TOTAL, TOTAL + ITEM, f"{OWN} Item price label"),
    "chain extended": ("const r = a.map(x => x);", "const r = a.map(x => x).filter(y => y);", "r x"),
    "overload added": ("function f(a: 1): void;", "function f(b: 2): void;\nfunction f(a: 1): void;", "f a"),
    "moved between files": (
        {"a.ts": ITEM + TOTAL, "b.ts": ""},
        {"a.ts": ITEM, "b.ts": TOTAL},
        f"{OWN} Item price label",
    ),
    "moved, exported and edited": (
        {"a.ts": ITEM + TOTAL.removeprefix("export ") + "const limit = [5, 6];"},
        {"a.ts": ITEM, "b.ts": TOTAL.replace("0.2", "0.3") + "export const limit = [5, 6, 7];"},
        f"{OWN} Item price label limit",
    ),
    "copied": ({"a.ts": "export const k = 1;"}, {"a.ts": "export const k = 1;", "b.ts": "export const k = 1;"}, "k"),
    "renamed": (
        TOTAL,
        TOTAL.replace("total", "gross").replace("rate", "vat"),
        "total>gross items rate>vat net sum item",
    ),
    "renamed with its import": (
        {"a.ts": "import { f } from './b';\nf();", "b.ts": "export const f = () => f.name + 'f';"},
        {"a.ts": "import { g } from './b';\ng();", "b.ts": "export const g = () => g.name + 'g';"},
        "f>g f>g",
    ),
    "renamed and edited": (
        TOTAL + "total([]);",
        TOTAL.replace("total", "gross").replace("1 + rate", "rate") + "gross([]);",
        OWN.replace("total", "total>gross"),
    ),
    "names swapped in place": (
        "function a() { p(); }\nfunction b() { q(); }",
        "function b() { q(); }\nfunction a() {}",
        "b a",
    ),
    "replaced by another": ("function a() { return 1; }", "function b() { return 2; }", ""),
    "replaced by a lookalike": (
        "function add(a: number, b: number) { const i = 0; return a + b; }",
        "function times(a: number, b: number) { const i = 0; return a * b; }",
        "",
    ),
    "variable replaced": ("const a = load('x');", "const b = 5;", ""),
    "another import": ("import { a } from 'x';\na();", "import { b } from 'x';\nb();", ""),
    "imports merged": ("import { a } from 'x';\nimport { b } from 'x';", "import { b, a } from 'x';", "a b"),
    "a local of another function": (
        "function f() { const i = 0; }\nfunction g() {}",
        "function f() {}\nfunction g() { const i = 0; }",
        "f g",
    ),
    "an outer name is not the inner": (
        "const i = 0;\nfunction f() { p(); }",
        "function f() { const i = 0; p(); }",
        "f",
    ),
    "a member of another type": (
        "type A = { id: string }; type B = {};",
        "type A = {}; type B = { id: string };",
        "A B",
    ),
    "a namesake elsewhere": (
        {"a.ts": "import { x } from 'x';\nfunction run() { x.start(1); }"},
        {"b.ts": "import { x } from 'x';\nclass Other {}\nfunction run(job: Job) { queue.push(job, 'now'); }"},
        "",
    ),
    "moved away, and another took its place": (
        {"a.ts": "function a() {}", "b.ts": ""},
        {"a.ts": "function b() {}", "b.ts": "function a() {}"},
        "a",
    ),
    "broken syntax": (ITEM + TOTAL, ITEM + TOTAL + "function (((", f"Item price label {OWN}"),
}


@pytest.fixture(scope="module")
def empty(tmp_path_factory):
    """Candidates write nothing, so one workspace serves them all."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PANDO_HOME", str(tmp_path_factory.mktemp("home")))
        opened = Project(write_files(tmp_path_factory.mktemp("empty"), {}))
    yield opened.view
    opened.close()


def holding(view, files):
    files = {"a.ts": files} if isinstance(files, str) else files
    encoded = {path: text.encode() if isinstance(text, str) else text for path, text in files.items()}
    drafts = [Draft(path, "file", 0o644, content) for path, content in encoded.items()]
    candidate = Candidate(view, checked=False)
    apply_text_changes(
        candidate,
        [
            *(
                Draft(entry.path)
                for entry in view.manifest
                if not any(path == entry.path or path.startswith(entry.path + "/") for path in files)
            ),
            *drafts,
        ],
    )
    after = candidate.view
    assert {entry.path: after.content(entry) for entry in after.manifest if entry.kind == "file"} == encoded
    old, new = kinds_of(view), kinds_of(after)
    assert len(new) == sum(len(source.table) for source in after.sources(after.manifest.managed)) and 0 not in new
    assert all(old[node_id] == new[node_id] for node_id in old.keys() & new.keys())
    return after


def kinds_of(view):
    tables = [source.table for source in view.sources(view.manifest.managed)]
    return {
        node_id: kind for each in tables for node_id, kind in zip(each.ids.tolist(), each.kinds.tolist(), strict=True)
    }


def names_of(view):
    sources = view.sources(view.manifest.managed)
    return {each.node.id: each.name for source in sources for each in view.language(source).declarations(source)}


@pytest.mark.parametrize("name", CASES)
def test_declarations(empty, name):
    files, changed, expected = CASES[name]
    before = holding(empty, files)
    old, new = names_of(before), names_of(holding(before, changed))
    kept = [old[key] if old[key] == new[key] else f"{old[key]}>{new[key]}" for key in old.keys() & new.keys()]
    assert sorted(kept) == sorted(expected.split())


def test_files_and_folders_keep_their_documents(empty):
    files = {"src/cart.ts": TOTAL, "src/item.ts": ITEM, "logo.png": b"\0\1", "old.txt": "all gone now", "x.js": "x;"}
    moved = {
        "lib/sum.ts": TOTAL.replace("0.2", "0.3"),
        "lib/item.ts": ITEM,
        "art/l.png": b"\0\1",
        "new.txt": "new",
        "x.ts": "x;",
    }
    before = holding(empty, files)
    after = holding(before, moved)
    pairs = after.manifest.changes_since(before.manifest)
    assert {old.path: new.path for old, new in pairs if old and new} == {
        "src": "lib",
        "src/cart.ts": "lib/sum.ts",
        "src/item.ts": "lib/item.ts",
        "logo.png": "art/l.png",
        "x.js": "x.ts",
    }
    assert kinds_of(after) == kinds_of(before) and after.manifest.by_path["x.ts"].language == "ts"
    assert after.manifest.by_path["lib/item.ts"].version_id == before.manifest.by_path["src/item.ts"].version_id


def test_source_turns_opaque_and_back(empty):
    managed = holding(empty, "const a = 'é';")
    opaque = holding(managed, {"a.ts": "const a = 'é';".encode("latin-1")})
    entries = [view.manifest.by_path["a.ts"] for view in (managed, opaque, holding(opaque, "const a = 'e';"))]
    assert [(each.language, bool(each.opaque_reason)) for each in entries] == [
        ("ts", False),
        (None, True),
        ("ts", False),
    ]
    assert len({each.document_id for each in entries}) == 1


def test_a_file_and_a_folder_take_each_others_place(empty):
    candidate = Candidate(holding(empty, {"a/b/c.txt": "c", "d": "d"}), checked=False)
    apply_text_changes(candidate, [Draft("a", "symlink", 0o777, b"d"), Draft("d/e/f.txt", "file", 0o600, b"f")])
    assert FileTree(candidate.view).kinds == {"a": "symlink", "d": "directory", "d/e": "directory", "d/e/f.txt": "file"}


@pytest.mark.parametrize("seed", range(4))
def test_functions_keep_their_ids_wherever_they_are_shuffled_to(empty, seed):
    """Garbage lands among them too, and `holding` proves that no ID is given twice."""
    chance = random.Random(seed)
    functions = {f"f{n}": f"function f{n}(p) {{ const v = g{n}(p, 'k{n}'); return [v, {n}]; }}\n" for n in range(40)}

    def dealt():
        files = {f"{chance.choice('abcdef')}.ts": "" for _ in range(4)}
        for name in chance.sample(sorted(functions), 36):
            text = functions[name].replace("'", chance.choice("'\"")).replace("[v,", chance.choice(["[v,", "[(v), p,"]))
            files[chance.choice(sorted(files))] += chance.choice(["", "export "]) + text
        return files | {"junk.ts": "".join(chance.choices([*"(){}[];,=>", "const ", "v ", "p ", "class "], k=200))}

    view = holding(empty, dealt())
    for _ in range(4):
        old, view = names_of(view), holding(view, dealt())
        old, new = ({name: key for key, name in each.items() if name in functions} for each in (old, names_of(view)))
        assert all(new[name] == old[name] if name in old else new[name] not in old.values() for name in new)
