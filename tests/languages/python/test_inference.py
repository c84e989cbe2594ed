"""The types of fixtures and of unannotated functions, and the references that stay uncertain.

A line that ends in `# Duck` uses `Duck.speak`, one with `# Duck Dog` either, and `?` says that it may be any other.
"""

import re
import sys

import pytest

from pando.backend.languages.lsp.client import Client, Problem
from pando.backend.model.facts import RELATIONSHIP_KINDS
from pando.backend.model.refusal import Refusal
from support.invariants import assert_facts_match_fresh_ones
from support.projects import write_files

ANIMALS = {"Duck": 2, "Dog": 4, "Cat": 6}
ZOO = {"zoo.py": "".join(f"class {name}:\n    def speak(self): return {name!r}\n" for name in ANIMALS)}
HEAD = "import pytest\nfrom zoo import *\n"


def fixture(name, value, options="", parameters=""):
    return f"@pytest.fixture{options}\ndef {name}({parameters}): return {value}\n"


def references(project, symbol):
    found = set()
    for entry in project.view.manifest.managed:
        facts, source = project.view.facts(entry), project.view.source(entry)
        about = facts.about(symbol.id)
        for kind, node in zip(facts.kinds[about].tolist(), facts.sources[about].tolist(), strict=True):
            if RELATIONSHIP_KINDS[kind] == "reference":
                found.add((entry.path, source.node(node).line))
    return found


def uncertain(project, symbol):
    places = project.workspace.languages["python"].uncertain_references(project.view, symbol)
    return {(place.path, place.line) for place in places}


def check(project):
    """Each use is a reference to the animals that its comment names, and is uncertain for the others if it has `?`."""
    marked = {
        (entry.path, number): found[1].split()
        for entry in project.view.manifest.managed
        for number, line in enumerate(project.text(entry.path).splitlines(), 1)
        if (found := re.search(r"speak\(.*# (.+)", line))
    }
    assert marked
    for animal, line in ANIMALS.items():
        symbol = project.symbol("speak", f"zoo.py:{line}")
        assert references(project, symbol) == {place for place, said in marked.items() if animal in said}, animal
        doubted = {place for place, said in marked.items() if "?" in said and animal not in said}
        assert uncertain(project, symbol) == doubted, animal


RETURNS = {
    "makers.py": """\
import contextlib, functools
from zoo import *
def duck():
    made = Duck()
    return made
def either(flag):
    if flag: return duck()
    return Dog()
def given(value=None):
    if value: return value
    return Duck()
def pair(): return Duck(), Dog()
def countdown(n): return countdown(n - 1) if n else Cat()
async def later(): return Cat()
def dogs():
    yield Dog()
@contextlib.contextmanager
def lent():
    yield Cat()
def factory():
    def make(): return Dog()
    return make
def is_on(): return True
@functools.singledispatch
def chosen(value): return Duck()
class Farm:
    def __init__(self): self.kept = duck()
    @property
    def guard(self): return Dog()
    def again(self): return self
    def replaced(self): return Duck()
    def mixed(self): return Duck()
shared = duck()
""",
    "heirs.py": """\
from makers import Farm as Base, Cat
class Mixin:
    def mixed(self): return Cat()
class Shelter(  # a comment: with (brackets
    Mixin, Base,
):
    def replaced(self): return Cat()
""",
    "main.py": """\
from makers import *
from heirs import Shelter
duck().speak()  # Duck
either(1).speak()  # Duck Dog
given().speak()  # Duck ?
pair()[1].speak()  # Dog
countdown(2).speak()  # Cat
async def wait(): (await later()).speak()  # Cat
for dog in dogs(): dog.speak()  # Dog
with lent() as cat: cat.speak()  # Cat
factory()().speak()  # Dog
chosen(1).speak()  # ?
shared.speak()  # Duck
Farm().kept.speak()  # Duck
print(f"{Farm().again().guard.speak()}")  # Dog
Shelter().again().replaced().speak()  # Cat
def visit(farm: Farm, cat: Cat, anything):
    farm.replaced().speak()  # Duck ?
    farm.mixed().speak()  # Duck ?
    anything.speak()  # ?
    if not is_on():
        cat.speak()  # Cat
""",
}

LOOKUP = {
    "conftest.py": HEAD + 'pytest_plugins = ["support.plugin"]\n' + fixture("pet", "Duck()"),
    "support/plugin.py": HEAD + fixture("plugged", "Cat()") + fixture("pet", "Cat()"),
    "support/unused.py": HEAD + fixture("plugged", "Dog()"),
    "support/__init__.py": "from .lent import borrowed\n",
    "support/lent.py": HEAD + fixture("borrowed", "Dog()"),
    "tests/conftest.py": HEAD
    + fixture("make_stray", "Cat()", '(name="stray")')
    + """\
from collections.abc import Iterator
@pytest.fixture
def kept():
    with open(__file__):
        yield Dog()
@pytest.fixture
async def awaited(): return Cat()
@pytest.fixture
def promised() -> "Iterator[Duck]":
    yield eval("Duck()")
@pytest.fixture
def passed_on(kept): return kept
@pytest.fixture
def owner(pet):
    pet.speak()  # Duck Dog Cat
""",
    "tests/test_plain.py": """\
from support import borrowed as loaned
def test_it(pet, plugged, loaned, stray, make_stray, kept, awaited, promised, passed_on):
    pet.speak()  # Duck
    plugged.speak()  # Cat
    loaned.speak()  # Dog
    stray.speak()  # Cat
    make_stray.speak()  # ?
    kept.speak()  # Dog
    awaited.speak()  # Cat
    promised.speak()  # Duck
    passed_on.speak()  # Dog
def helper(pet): pet.speak()  # ?
def test_default(pet=None): pet.speak()  # ?
def test_rebound(pet, anything):
    pet = anything
    pet.speak()  # ?
""",
    "tests/inner/conftest.py": HEAD + "@pytest.fixture\ndef pet(pet):\n    pet.speak()  # Duck\n    return Dog()\n",
    "tests/inner/test_inner.py": HEAD
    + """\
def test_it(pet): pet.speak()  # Dog
class TestOwn:
    @pytest.fixture
    def pet(self): return Cat()
    def test_it(self, pet): pet.speak()  # Cat
class TestHeir(TestOwn):
    def test_more(self, pet): pet.speak()  # Cat
class TestBase:
    def test_it(self, stray): stray.speak()  # Cat Duck
class TestOther(TestBase):
    @pytest.fixture
    def stray(self): return Duck()
""",
    "web-a/pyproject.toml": "",
    "web-a/tests/conftest.py": HEAD + fixture("local", "Dog()"),
    "web-a/tests/test_a.py": "def test_it(local): local.speak()  # Dog\n",
    "web-b/pyproject.toml": "",
    "web-b/tests/conftest.py": HEAD + fixture("local", "Cat()"),
    "web-b/tests/test_b.py": "def test_it(local): local.speak()  # Cat\n",
}

OVERRIDES = {
    "base.py": """\
from typing import Generic, TypeVar, overload
from zoo import *
T = TypeVar("T")
class Keeper:
    def feed(self, duck: Duck, other: Dog | Cat, size: int = 0): ...
    def wash(self, anything, maybe=None): ...
    def carry(self, anything: T) -> T: ...
    @overload
    def call(self, animal: Duck) -> int: ...
    @overload
    def call(self, animal: Dog) -> str: ...
    def call(self, animal): ...
""",
    "main.py": """\
import base
def make():
    class Helper(base.Keeper):
        def feed(self, duck, other, size=0):
            duck.speak()  # Duck
            other.speak()  # Dog Cat
        def wash(self, anything, maybe):
            anything.speak()  # ?
            maybe.speak()  # ?
        def carry(self, anything): anything.speak()  # ?
        def call(self, animal): animal.speak()  # ?
        def own(self, anything): anything.speak()  # ?
""",
}

SUPPLIED = {
    "conftest.py": HEAD
    + "".join(fixture(name, "Duck()") for name in ("pet", "marked", "hooked"))
    + "@pytest.fixture\ndef owner(pet):\n    pet.speak()  # Duck ?\n"
    + "@pytest.fixture\ndef bystander(pet):\n    pet.speak()  # Duck\n",
    "test_given.py": HEAD
    + """\
from unittest import mock
@pytest.mark.parametrize("size, pet", [(1, Dog())])
def test_direct(size, pet, owner): pet.speak()  # ?
@pytest.mark.parametrize("pet", [1], indirect=True)
def test_indirect(pet): pet.speak()  # Duck
@pytest.mark.parametrize(["pet"], [[Dog()]])
class TestAll:
    def test_it(self, pet): pet.speak()  # ?
@mock.patch("zoo.Dog")
def test_patched(pet, marked):
    pet.speak()  # ?
    marked.speak()  # Duck
""",
    "test_marked.py": HEAD
    + 'pytestmark = pytest.mark.parametrize("marked", [Dog()])\ndef test_it(marked): marked.speak()  # Duck ?\n',
    "test_hooked.py": """\
def pytest_generate_tests(metafunc): metafunc.parametrize(metafunc.fixturenames[0], [1])
def test_it(hooked): hooked.speak()  # Duck ?
""",
}


@pytest.mark.parametrize(
    "files", [RETURNS, OVERRIDES, LOOKUP, SUPPLIED], ids=["returns", "overrides", "lookup", "supplied"]
)
def test_whose_member_it_is(files, python_project):
    check(python_project(ZOO | files))


def test_fixtures_of_pytest_and_of_plugins(project, tmp_path):
    packages = f".venv/lib/python3.{sys.version_info.minor}/site-packages"
    library = """\
import pytest
from collections.abc import Generator
class Tool:
    def speak(self): ...
@pytest.fixture
def {0}() -> Generator[Tool, None, None]: yield Tool()
def _made() -> Tool: ...
{0}_made = pytest.fixture(scope="session")(_made)
@pytest.fixture
def {0}_unsaid(): return Tool()
"""
    files = {
        ".venv/pyvenv.cfg": "home = /nowhere\n",
        f"{packages}/_pytest/__init__.py": "",
        f"{packages}/_pytest/tools.py": library.format("own"),
        f"{packages}/extra/__init__.py": "from .fixtures import *\n",
        f"{packages}/extra/fixtures.py": library.format("extra"),
        f"{packages}/extra-1.dist-info/entry_points.txt": "[pytest11]\nextra = extra\n",
        "test_it.py": """\
def test_it(own, extra, extra_made, extra_unsaid):
    own.speak()  # Tool
    extra.speak()  # Tool
    extra_made.speak()  # Tool
    extra_unsaid.speak()  # ?
""",
    }
    check(project(write_files(tmp_path / "zoo", ZOO | files)))


def test_an_edit_reaches_the_files_whose_types_it_changes(python_project):
    project = python_project(
        ZOO
        | {
            "makers.py": "from zoo import *\nclass Farm:\n    def make(self):\n        x = Duck()\n        return x\n",
            "heirs.py": "from makers import *\nclass Shelter(Farm):\n    size = 1\n",
            "conftest.py": HEAD
            + "import makers\n@pytest.fixture\ndef pet():\n    x = makers.Farm().make()\n    return x\n",
            "test_pet.py": "import zoo, pytest\ndef test_it(pet):\n    pet.speak()\n",
            "test_apart.py": "def test_it(): assert True\n",
        }
    )
    language, use = project.workspace.languages["python"], ("test_pet.py", 3)

    def edit(path, kind, starting, code):
        """The animals that the use then refers to."""
        project.workspace.indexer.index_head()
        before, node_id = project.view, str(project.node(path, kind, starting).id)
        project.ok("insert", nodeId=node_id, position="after", code=code)
        assert_facts_match_fresh_ones(project.view)
        reach = language.reach(before, project.view)
        assert project.entry("test_apart.py").document_id not in reach.reindex
        assert path == "test_pet.py" or project.entry("test_pet.py").document_id not in reach.recheck
        symbols = {animal: project.symbol("speak", f"zoo.py:{line}") for animal, line in ANIMALS.items()}
        return [animal for animal, symbol in symbols.items() if use in references(project, symbol)]

    assert edit("makers.py", "expression_statement", "x", "x = Dog()") == ["Dog"]
    assert edit("heirs.py", "expression_statement", "size", "def make(self): return Cat()") == ["Dog"]
    assert uncertain(project, project.symbol("speak", "zoo.py:6")) == {use}
    assert edit("conftest.py", "expression_statement", "x", "x = Cat()") == ["Cat"]
    assert edit("test_pet.py", "function_definition", "", fixture("pet", "zoo.Duck()")) == ["Duck"]


def test_an_inferred_type_causes_no_diagnostic(python_project):
    code = "def make(): return Duck()\n" + fixture("pet", "make()") + "def test_it(pet):\n    pet.speak()\n"
    project = python_project(ZOO | {"test_it.py": HEAD + code})

    statement = str(project.node("test_it.py", "expression_statement", "pet").id)
    project.ok("insert", nodeId=statement, position="after", code="pet.added_later(make().speak(1, 2))")

    found = project.workspace.languages["python"].diagnostics(project.view, [project.entry("test_it.py")])
    assert [each.line for each in found if each.line > 2] == []


def test_references_to_a_fixture_a_parameter_and_a_mixins_member(python_project):
    project = python_project(
        {
            "conftest.py": "import pytest\n" + fixture("pet", "1") + fixture("make_stray", "2", '(name="stray")'),
            "test_it.py": 'def test_it(pet): ...\ndef test_b(stray): ...\ndef test_c(r): r.getfixturevalue("pet")\n',
            "main.py": """\
class Mixin:
    def show(self): return self.title
class Page(Mixin):
    title = "a"
    def draw(self, width): ...
Page().draw(width=1)
def paint(anything): anything.draw(width=2)
""",
        }
    )

    def answer(name, at):
        symbol = project.symbol(name, at)
        return references(project, symbol), uncertain(project, symbol)

    assert answer("pet", "conftest.py") == ({("test_it.py", 1)}, {("test_it.py", 3)})
    assert answer("make_stray", "conftest.py") == (set(), {("test_it.py", 2)})
    assert answer("title", "main.py") == (set(), {("main.py", 2)})
    assert answer("width", "main.py") == ({("main.py", 6)}, {("main.py", 7)})
    assert answer("Page", "main.py") == ({("main.py", 6)}, set())


def test_a_template_can_name_a_parameter_only_as_a_keyword(python_project):
    files = {
        "a.py": "def join(names, glue):\n    return glue.join(names)\n",
        "a.html": "{{ post.names }}\n{{ join(post.names, glue=',') }}\n",
    }
    opened = python_project(files)
    assert "warnings" not in opened.rename("names", "parts")
    [risk] = opened.rename("glue", "separator", accept=["unmanaged-mention"])["acceptedRisks"]
    assert [each["path"] for each in risk["places"]] == ["a.html"]


def test_code_is_read_as_written_where_ty_gives_up_on_its_inferred_types(python_project, monkeypatch):
    code = "class Cart:\n    def total(self): ...\ndef show(cart: Cart): return cart.total()\n"
    opened = python_project({"shop.py": code})

    def panic(*_):
        raise Refusal("compiler-failed", "ty failed in textDocument/definition: request handler panicked", "")

    monkeypatch.setattr(opened.workspace.languages["python"].analysers.all[0].annotated_server, "ask", panic)
    result = opened.rename("total", "amount")

    assert result["semanticStatus"] == "unchecked"
    assert opened.text("shop.py") == code.replace("total", "amount")


@pytest.mark.parametrize("is_cancelled", [False, True])
def test_an_edit_of_a_file_on_which_ty_panics_applies_unchecked(python_project, monkeypatch, is_cancelled):
    """ty reports a panic as a diagnostic of that file, or cancels a request that was waiting for the same answer."""
    opened = python_project({"shop.py": "x = 1\n", "cart.py": "y = 1\n"})
    problems = Client.problems

    def panicking(client, paths):
        if is_cancelled and any(path.name == "shop.py" for path in paths):
            raise Refusal("compiler-failed", "ty failed in textDocument/diagnostic: server cancelled the request", "")
        panic = [Problem(0, 0, "panic", "error", "Panicked at fetch.rs:167:17")]
        return [panic if e.name == "shop.py" else some for e, some in zip(paths, problems(client, paths), strict=True)]

    monkeypatch.setattr(Client, "problems", panicking)
    in_shop = {"file_path": "shop.py", "content": "x = 2\n"}

    refusal = opened.refused("edit", edits=[in_shop, {"file_path": "cart.py", "content": "y = missing\n"}])
    result = opened.ok("edit", in_shop)

    assert refusal["code"] == "new-diagnostics"
    assert (result["semanticStatus"], opened.text("shop.py")) == ("unchecked", "x = 2\n")
