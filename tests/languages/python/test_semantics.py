"""Python's facts, diagnostics and checks, through the tools."""

import os
import signal
import sys

from pando.backend.languages.capabilities.callables import Callables
from pando.backend.languages.capabilities.constructs import Constructs
from pando.backend.languages.python.project.layout import Layout
from pando.backend.model.facts import RELATIONSHIP_KINDS
from support.invariants import assert_facts_match_fresh_ones
from support.paths import REPOSITORY
from support.projects import tree_of, write_files

SHOP = {
    "src/shop/__init__.py": 'from .cart import Cart\n\n__all__ = ["Cart"]\n',
    "src/shop/cart.py": """\
LIMIT = 3


class Base:
    def total(self, tax=0):
        return tax


class Cart(Base):
    def __init__(self):
        self.items = []

    def total(self, tax=0):
        return len(self.items) + LIMIT + tax
""",
    "main.py": "from shop import Cart as Basket\n\nbasket = Basket()\nprint(basket.total(tax=1), basket.items)\n",
    "other.py": "def alone():\n    return 1\n",
}


def relationships(project, symbol):
    found = set()
    for entry in project.view.manifest.managed:
        facts, source = project.view.facts(entry), project.view.source(entry)
        about = facts.about(symbol.id)
        for kind, node in zip(facts.kinds[about].tolist(), facts.sources[about].tolist(), strict=True):
            found.add((RELATIONSHIP_KINDS[kind], f"{entry.name}:{source.node(node).line}"))
    return found


def errors(project):
    view = project.view
    found = view.workspace.languages["python"].diagnostics(view, view.manifest.managed)
    return [(each.path, each.line, each.code) for each in found if each.severity == "error"]


def test_relationships_cross_modules_aliases_and_types(python_project):
    project = python_project(SHOP)

    assert relationships(project, project.symbol("Cart")) == {
        ("declaration", "cart.py:9"),
        *((kind, place) for kind in ("alias", "import", "reference") for place in ("__init__.py:1", "main.py:1")),
        ("reference", "__init__.py:3"),
        ("export", "__init__.py:3"),
        ("reference", "main.py:3"),
        ("construct", "main.py:3"),
    }
    assert relationships(project, project.symbol("total")) == {
        ("declaration", "cart.py:5"),
        ("overrides", "cart.py:13"),
    }
    assert ("call", "main.py:4") in relationships(project, project.symbol("total", "src/shop/cart.py:13"))
    assert ("reference", "main.py:4") in relationships(project, project.symbol("tax", "src/shop/cart.py:13"))
    assert ("reference", "main.py:4") in relationships(project, project.symbol("items"))
    assert ("extends", "cart.py:9") in relationships(project, project.symbol("Base"))
    assert errors(project) == []


def insert(project, path, kind, starting, position, code):
    return project.call("insert", nodeId=str(project.node(path, kind, starting).id), position=position, code=code)


def test_edits_are_checked_in_the_files_that_they_reach(python_project):
    project, cart = python_project(SHOP), "src/shop/cart.py"
    project.workspace.indexer.index_head()
    language = project.workspace.languages["python"]

    def reached(*edit):
        before = project.view
        receipt = insert(project, cart, *edit)
        assert (receipt["status"], receipt["semanticStatus"]) == ("applied", "checked"), receipt
        assert_facts_match_fresh_ones(project.view)
        return {project.view.entry(each).name for each in language.reach(before, project.view).recheck}

    assert reached("return_statement", "return tax", "before", "tax += 1") == {"cart.py"}
    assert reached("return_statement", "return tax", "before", "self.tax = tax") == {
        "cart.py",
        "__init__.py",
        "main.py",
    }

    def refusal(*edit):
        found = insert(project, cart, *edit)["refusal"]
        return found["code"], found["places"][0]["path"]

    assert refusal("return_statement", "return tax", "before", "print(missing)") == ("new-diagnostics", cart)
    assert refusal("class_definition", "class Base", "after", "class Base: ...") == ("new-diagnostics", cart)
    assert refusal("return_statement", "return len", "before", "for LIMIT in [1]: pass") == ("binding-changed", cart)
    narrowed = "Cart.total\ndel Cart\nclass Cart: ..."
    assert refusal("class_definition", "class Cart", "after", narrowed) == ("new-diagnostics", "main.py")


def test_what_redirects_a_name_without_declaring_it_is_checked(python_project):
    counting = "n = 0\ndef own():\n    n = 1\n    def inner(): n = 2\n    return n\ndef broken(): n += 1\n"
    project = python_project(
        {
            "counting.py": counting,
            "lib.py": "__all__ = ['size']\ndef size(): return 1\ndef abs(x): return x\n",
            "hub.py": "from lib import *\n",
            "main.py": "from hub import *\nprint(size(), abs(-1), pow(2, 3))\n",
            "lost.py": "print(size())\n",
        }
    )
    for *edit, code in [
        ("counting.py", "function_definition", "def own", "body-start", "global n", "binding-changed"),
        ("counting.py", "function_definition", "def inner", "body-start", "nonlocal n", "binding-changed"),
        ("hub.py", "import_from_statement", "", "after", "from math import *", "binding-changed"),
        ("lib.py", "string", "", "after", "'abs'", "binding-changed"),
        ("counting.py", "function_definition", "def broken", "body-start", "global n", None),
        ("lost.py", "expression_statement", "", "before", "from lib import *", None),
        ("main.py", "import_from_statement", "", "after", "from lib import size", None),
    ]:
        assert insert(project, *edit).get("refusal", {}).get("code") == code, edit


def test_a_missing_import_can_be_added(python_project):
    project = python_project({**SHOP, "main.py": "print(alone(), os.sep)\n"})

    receipt = insert(
        project, "main.py", "expression_statement", "print", "before", "import os\nfrom other import alone"
    )

    assert (receipt["status"], errors(project)) == ("applied", [])


def test_deleting_a_module_is_refused_while_a_guarded_import_needs_it(python_project):
    project = python_project({"fast.py": "", "spare.py": "", "main.py": "import fast  # type: ignore\n"})

    def delete(path):
        entry = project.entry(path)
        names = {"documentId": str(entry.document_id), "expectedDocumentVersionId": str(entry.version_id)}
        return project.call("write-entry", names, action="delete")

    assert delete("fast.py")["refusal"]["code"] == "binding-changed"
    assert delete("spare.py")["status"] == "applied"


def test_ty_starts_when_needed_reads_the_projects_environment_and_survives_a_kill(project, tmp_path):
    packages = f".venv/lib/python{sys.version_info[0]}.{sys.version_info[1]}/site-packages"
    files = {
        ".venv/pyvenv.cfg": "home = /nowhere\n",
        f"{packages}/engine/__init__.py": "class Engine:\n    def start(self): ...\n",
        f"{packages}/shop.pth": f"{tmp_path / 'shop' / 'code'}\n",
        "pyproject.toml": '[tool.ty.rules]\ndivision-by-zero = "error"\n',
        "code/parts.py": "from engine import Engine\nclass Motor(Engine):\n    def begin(self): return 1 / 0\n",
        "main.py": "import msgspec\nfrom parts import Motor\nMotor().begin()\n",
    }
    opened = project(write_files(tmp_path / "shop", files))
    checkout, server = tree_of(opened.checkout), opened.workspace.languages["python"].analysers.all[0].server
    opened.ok("read-node", nodeIds=[str(opened.source("main.py").root.id)])
    assert server.client is None
    assert not any(entry.path.startswith(".venv") for entry in opened.view.manifest)

    # Pando's own environment has msgspec, and the project's has not.
    assert errors(opened) == [("code/parts.py", 3, "division-by-zero"), ("main.py", 1, "import-not-found")]
    assert opened.rename("begin", "start")["refusal"]["code"] == "binding-changed"
    os.kill(server.client.connection._process.pid, signal.SIGKILL)
    assert opened.rename("begin", "ignite")["status"] == "applied"
    assert "Motor().ignite()" in opened.text("main.py")

    connection, mirror = server.client.connection, server.mirror.folder
    opened.close()
    assert not connection.alive and not mirror.exists()
    assert tree_of(opened.checkout) == checkout


def test_the_environments_of_projects_within_a_repository_are_found(project):
    packages = [f"{folder}/lib/python3.12/site-packages" for folder in ("api/.venv", "jobs/venv")]
    files = {"api/pyproject.toml": "", "jobs/requirements.txt": "", **{f"{each}/lib.py": "" for each in packages}}
    opened = project({"tsconfig.json": None, "api/.venv/pyvenv.cfg": "", "jobs/venv/pyvenv.cfg": "", **files})

    settings = Layout(opened.view).settings

    copy = opened.view.surroundings.root
    assert (settings.version, settings.libraries) == ("3.12", tuple(str(copy / each) for each in packages))


def test_an_unchecked_rename_lists_what_a_checked_one_refuses(python_project):
    project = python_project({"main.py": "class Duck:\n    def speak(self): ...\ndef hear(animal): animal.speak()\n"})
    symbol_id = project.symbol_id("speak")

    receipt = project.rename("speak", "talk", compilerCheck=False)

    assert ("untied-mention", 3) in [(each["code"], each["line"]) for each in receipt["warnings"]]
    assert (receipt["semanticStatus"], project.symbol_id("talk")) == ("unchecked", symbol_id)


def test_signatures_tests_and_routes(python_project):
    code = """\
class TestCart:
    @mark.skip
    async def test_total(self, tax: int = 0, *rest) -> None: yield
@app.route("/carts", methods=["post"])
def create(): ...
"""
    project = python_project({"test_cart.py": code})
    language, source = project.workspace.languages["python"], project.source("test_cart.py")

    shape = language.capability(Callables).shape(project.symbol("test_total").declarations[0].node)
    assert [(each.name, each.optional, each.rest) for each in shape.parameters] == [
        ("tax", True, False),
        ("rest", False, True),
    ]
    assert (shape.flags, shape.return_type.text) == ({"async", "generator"}, "None")
    assert [(each.kind, each.name, each.modifiers) for each in language.capability(Constructs).find(source)] == [
        ("test-suite", "TestCart", ()),
        ("test-case", "test_total", ("skip",)),
        ("http-route", "POST /carts", ()),
    ]


def test_a_rename_in_pandos_own_source(python_project, tmp_path):
    """On its lowest layer, under its own pyproject.toml, whose `package-dir` gives the folders other names."""
    root = REPOSITORY
    paths = ["pyproject.toml", "backend/__init__.py", *(f"backend/model/{n}.py" for n in ("text", "limits", "refusal"))]
    project = python_project({path: (root / path).read_bytes() for path in paths})

    receipt = project.rename("printable", "sendable")

    assert (receipt["status"], receipt["semanticStatus"]) == ("applied", "checked")
    assert "from pando.backend.model.text import clip, sendable" in project.text("backend/model/refusal.py")
    assert "printable(" not in project.text("backend/model/refusal.py")
