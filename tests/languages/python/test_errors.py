"""Which edits of Python are refused. The interpreter is the judge: an edit is refused if it breaks `main.py`."""

import subprocess
import sys

import pytest

from pando.backend.edits.apply.whole_files import apply_text_changes
from pando.backend.edits.pipeline import Edit, run_edit
from pando.backend.model.refusal import Refusal
from pando.backend.model.snapshots import PERSON
from support import reviews
from support.browsing import browse
from support.projects import write_files

SHOP = {
    ".gitignore": "_version.py\n",
    "shop/__init__.py": "",
    "shop/cart.py": """\
from abc import ABC, abstractmethod
from dataclasses import dataclass

LIMIT = 3


def price(amount: int, unit: str):
    return unit.upper() * amount


def supplying(function):
    return lambda *rest: function(0, *rest)


@supplying
def supplied(first, second): ...


@dataclass
class Line:
    count: int


class Shape(ABC):
    @abstractmethod
    def area(self): ...


class Cart:
    def __init__(self):
        self.items = []

    def total(self, tax=0):
        return self.subtotal() + tax

    def subtotal(self):
        return len(self.items)


class Report:
    def title(self):
        return self.name


class Sales(Report):
    name = "sales"


class Till:
    def open(self, key): ...


def till():
    return Till()


class Options:
    def __init__(self, **given):
        self.__dict__.update(given)


class Registered(type):
    def __init__(cls, *rest):
        cls.table = {}


class Row(metaclass=Registered):
    def key(self): ...
""",
    "shop/colors.py": "for name in ('RED', 'BLUE'):\n    globals()[name] = name\n",
    "shop/lazy.py": "def __getattr__(name):\n    return name\n",
    "shop/startup.py": "import builtins, gettext\ngettext.install('shop')\nbuiltins.DEBUG = True\n",
    "tools.py": "",
    "redis/seed.py": "",
    "plugins/tax.py": "",
    "main.py": """\
import contextlib, os, sys, unittest
from typing import TYPE_CHECKING
import tools, plugins.tax
from shop import cart, colors, lazy, startup
from shop.cart import Cart, Line, Options, Row, Sales, Shape, price, supplied

WINDOWS = os.name == "nt"
print(Cart().total(tax=1), Sales().title(), price(1, "a"), cart.LIMIT, Line(1), Row().key(), cart.till().open(1))
""",
}

WORKING = [
    "def f(n: int) -> str:\n    return n\nf('a')",
    "def f(cart: Cart | None):\n    return cart.total()\nf(Cart())",
    "try:\n    import ujson\nexcept ImportError:\n    ujson = None",
    "try:\n    from shop import fast\nexcept Exception:\n    fast = None",
    "with contextlib.suppress(ImportError):\n    from shop.local import *",
    "def later():\n    import boto3",
    "if TYPE_CHECKING:\n    from shop.stubs import Thing",
    "if WINDOWS:\n    from shop import windows",
    "if sys.platform == 'plan9':\n    os.rfork()",
    "try:\n    unicode\nexcept NameError:\n    pass",
    "with unittest.TestCase().assertRaises(TypeError):\n    price()",
    "with unittest.TestCase().assertRaises(AttributeError) as caught:\n    Cart().nothing",
    "unittest.TestCase().assertRaises(TypeError, lambda: price())",
    "from shop.colors import RED\nprint(colors.BLUE)",
    "from shop.colors import *\nprint(RED)",
    "globals().update(extra=1)\nprint(extra)",
    "def setup():\n    global ready\n    ready = 1\nsetup()\nprint(ready)",
    "print(_('hello'), DEBUG)",
    "from shop.lazy import anything\nprint(lazy.other)",
    "def version():\n    from shop._version import version\n    from shop import _version",
    "def shell():\n    return get_ipython()  # noqa: F821",
    "def never():\n    return Cart().extra  # type: ignore[attr-defined]",
    "def f(user: 'User'):\n    local: Unknown = user\nf(1)",
    "supplied(1)",
    "def later():\n    from redis import Redis\n    import redis.asyncio",
    "class Proxy:\n    def unwrap(self): ...\ncurrent: Cart = eval('Proxy()')\ndef f():\n    current.unwrap()\nf()",
    "print(Row.table, Row().table, Options(debug=1).debug)",
    "cart.FLAG = 1\nprint(cart.FLAG)",
    "def mark(anything):\n    anything.marked = 1\n    return anything\nmine = Cart()\nmark(mine)\nprint(mine.marked)",
    "class Plain: ...\ndef map_to(table):\n    setattr(table, 'i' + 'd', 1)\nmap_to(Plain)\nprint(Plain().id)",
    "class OwnerMixin:\n    def owner(self):\n        return self.request.user",
    "class Filtered:\n    def rows(self):\n        return super().rows(self.request)",
    "class First:\n    def go(self):\n        return self.n\nclass Second:\n    n = 1\n"
    "class Both(First, Second): ...\nBoth().go()",
    "class Query(dict):\n    def getlist(self): ...\ndef f(query: dict):\n    query.getlist()\nf(Query())",
]
BROKEN = [
    "print(undefined)",
    "def f():\n    print(late)\n    late = 1\nf()",
    # Later versions evaluate an annotation only on demand.
    *(["def f(user: User): ..."] if sys.version_info < (3, 14) else []),
    "return 1",
    "import shop.carts",
    "import plugins.taxes",
    "from shop.carts import Cart",
    "from shop import carts  # noqa: F401",
    "from shop.cart import Basket",
    "from typing import Lsit",
    "print(cart.LIMTI)",
    "import json\njson.dump_s(1)",
    "Cart().totl()",
    "def f(mine: Cart):\n    mine.totl()\nf(Cart())",
    "class Big(Cart):\n    def double(self):\n        return self.helper()\nBig().double()",
    "class Case(unittest.TestCase):\n    def check(self):\n        self.assertEqaul(1, 1)\nCase().check()",
    "def f():\n    items = []\n    items.apend(1)\nf()",
    "price(1)",
    "cart.price(1, 'a', 2)",
    "price(1, 'a', amount=2)",
    "Cart().total(taxes=1)",
    "def f(mine: Cart):\n    mine.total(1, 2)\nf(Cart())",
    "Cart(1)",
    "Line()",
    "Shape()",
    "len([], [])",
    "class Twice(Cart, Cart): ...",
    "try:\n    price()\nexcept KeyError:\n    pass",
    "try:\n    pass\nexcept NameError:\n    pass\nelse:\n    undefined",
    "with unittest.TestCase().assertRaises(ValueError):\n    prise(1)",
]
# Each takes away what `main.py` relies on.
REGRESSIONS = [
    ("def price(", "def cost("),
    ("def subtotal(", "def sum("),
    ("self.items = []", "self.lines = []"),
    ("LIMIT = 3", "pass"),
    ("tax=0):\n        return self.subtotal() + tax", "rate=0):\n        return rate"),
    ("amount: int, unit: str", "unit: str, amount: int"),
    ("count: int", "count: int\n    size: int"),
    ("def open(", "def unlock("),
    ("def open(self, key)", "def open(self)"),
    ("def key(self)", "def name(self)"),
    ("def key(self)", "def key(self, prefix)"),
    ("class Sales(Report)", "class Sales(Row)"),
]


def edit(project, files, *, dry_run=True):
    """The receipt of a checked edit that gives these files a new text, or its refusal."""

    def plan(candidate):
        apply_text_changes(candidate, [reviews.draft(*each) for each in files.items()])

    try:
        return run_edit(project.workspace, Edit(PERSON, "entry", "write-entry", dry_run=dry_run), plan)
    except Refusal as refusal:
        return {"status": "refused", "code": refusal.code, "message": refusal.message}


def run(files, folder, python=sys.executable):
    write_files(folder, files)
    return subprocess.run([python, "-B", "main.py"], cwd=folder, capture_output=True, text=True, timeout=120)


def errors(project):
    return [(each["path"], each["code"]) for each in browse(project, "diagnostics", where={"kind": ["error"]})]


def advice(receipt):
    return [(each["path"], each["message"]) for each in receipt.get("warnings", ()) if each["code"] == "advice"]


def disagreements(project, files, changes, folder, *, works, python=sys.executable):
    """The changes of which the interpreter or Pando says otherwise."""
    found = []
    for index, changed in enumerate(changes):
        ran, receipt = run(files | changed, folder / str(index), python), edit(project, changed)
        is_refused = receipt.get("code") == "new-diagnostics"
        if (ran.returncode == 0) != works or (receipt["status"] != "previewed" if works else not is_refused):
            found.append((index, ran.stderr[-200:], receipt.get("message") or advice(receipt)))
    return found


def appended(files, path, snippets):
    return [{path: f"{files[path]}{each}\n"} for each in snippets]


def replaced(files, path, pairs):
    assert all(old in files[path] for old, _ in pairs)
    return [{path: files[path].replace(old, new, 1)} for old, new in pairs]


def test_code_that_works_is_not_refused(python_project, tmp_path):
    project = python_project(SHOP)

    assert errors(project) == []
    assert disagreements(project, SHOP, appended(SHOP, "main.py", WORKING), tmp_path / "run", works=True) == []


def test_code_that_is_sure_to_fail_is_refused(python_project, tmp_path):
    changes = [*appended(SHOP, "main.py", BROKEN), *replaced(SHOP, "shop/cart.py", REGRESSIONS), {"tools.py": None}]

    assert disagreements(python_project(SHOP), SHOP, changes, tmp_path / "run", works=False) == []


def test_advice_is_only_what_the_edit_added_and_little(python_project):
    old = "def f(n: int): ...\nf('old')\n"
    project = python_project({"main.py": old})

    assert "warnings" not in edit(project, {"main.py": f"f = 1\ndel f\n{old}f('old')\n"})
    receipt = edit(project, {"main.py": old + "".join(f"f('{n}')\n" for n in range(9))}, dry_run=False)

    assert (receipt["semanticStatus"], receipt["warningCount"]) == ("checked", 9)
    assert [(each["code"], each["line"]) for each in receipt["warnings"]] == [("advice", n) for n in range(3, 8)]
    assert errors(project) == []


def test_a_use_on_a_value_of_unknown_type_is_named_when_its_member_goes_or_changes(python_project):
    duck = "class Duck:\n    def speak(self, loud=False): ...\n    def swim(self): ...\n    count = 1\n"
    main = "def hear(animal):\n    animal.speak(loud=True)\n    [].count(1)\n"
    project = python_project({"duck.py": duck, "main.py": main, "pond.py": "from zoo import current\ncurrent.swim()\n"})

    def said(old, new):
        return advice(edit(project, {"duck.py": duck.replace(old, new)}))

    assert said("speak", "quack") == [("main.py", "This may use `Duck.speak`, which is gone")]
    assert said("loud", "volume") == [("main.py", "This may call `Duck.speak`, and no longer fits its parameters")]
    assert said("swim", "dive") == [("pond.py", "This may use `Duck.swim`, which is gone")]
    assert said("False", "False, times=1") == said("count", "number") == []


def test_a_call_through_a_decorator_is_named_when_it_no_longer_fits(python_project):
    code = "from functools import cache\n@cache\ndef split(name): ...\nsplit('a')\n"

    receipt = edit(python_project({"main.py": code}), {"main.py": code.replace("(name)", "(name, sign)")})

    assert advice(receipt) == [("main.py", "This call no longer fits the parameters of `split`")]


def test_a_member_that_goes_is_missed_unless_it_overrode_an_unknown_one(python_project):
    code = """\
from orm import Model, make_base
class User(make_base(), object):
    def count(self): ...
    def save(self): super().save()
    def use(self): return self.count(), self.save()
class Post(Model):
    def clean(self): ...
    def use(self): return self.clean()
"""
    project = python_project({"main.py": code})

    def status(name):
        return edit(project, {"main.py": code.replace(f"def {name}", "def other")})["status"]

    assert list(map(status, ("count", "save", "clean"))) == ["refused", "previewed", "previewed"]


@pytest.mark.parametrize(
    ("settings", "is_refused"),
    [
        ({"ty.toml": ""}, True),
        ({"api/pyproject.toml": "[tool.ty]\n"}, True),
        ({"pyproject.toml": "[tool.ty.src]\ninclude = ['./api']\n"}, True),
        ({"other/ty.toml": ""}, False),
        ({"pyproject.toml": "[tool.ty.environment]\npython-version = '3.11'\n"}, False),
        ({"ty.toml": "[src]\nexclude = ['api/*.py']\n"}, False),
        ({"api/ty.toml": "[rules]\ninvalid-assignment = 'warn'\n"}, False),
        ({"api/ty.toml": "[rules]\ninvalid-assignment = 'warn'\n[terminal]\nerror-on-warning = true\n"}, True),
        ({"ty.toml": "[[overrides]]\ninclude = ['api']\nrules = {invalid-assignment = 'ignore'}\n"}, False),
    ],
)
def test_a_project_that_runs_ty_is_held_to_its_rules(python_project, settings, is_refused):
    project = python_project({"api/main.py": "", **settings})

    assert (edit(project, {"api/main.py": "n: int = 'a'\n"})["status"] == "refused") == is_refused


SITE = {
    "blog/__init__.py": "",
    "blog/models.py": """\
from django.db import models


class Author(models.Model):
    name = models.CharField(max_length=50)

    def initials(self):
        return self.name[:1]


class Post(models.Model):
    author = models.ForeignKey(Author, models.CASCADE)
    title = models.CharField(max_length=50)
    created = models.DateTimeField(auto_now_add=True)
    state = models.CharField(max_length=1, choices=[("d", "Draft")], default="d")

    def heading(self, width=10):
        return self.title[:width] + self.author.initials()

    def probe(self):
        return self.heading(width=5)
""",
    "main.py": """\
import django
from django.conf import settings
from django.core.management import call_command

DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}}
settings.configure(INSTALLED_APPS=["blog"], DATABASES=DATABASES)
django.setup()
call_command("migrate", run_syncdb=True)
from blog.models import Author, Post

post = Post(author=Author.objects.create(name="n"), title="t")
post.save()
print(post.probe(), post.created)
""",
}
PROBE = "return self.heading(width=5)"
WORKING_IN_A_MODEL = [
    "return self.title.upper()",
    "return type(self).objects.filter(title='t').count()",
    "return self.author.post_set.count() + self.author_id + self.id",
    "return self.created.year, len(self.title), self.title + '!', self.get_state_display()",
    "from django.core import mail; return lambda: mail.outbox",
    "return Post.DoesNotExist, self._meta.db_table",
    "self.title = 'new'; self.save(update_fields=['title'])",
]
BROKEN_IN_A_MODEL = [
    (PROBE, "return timezone.now()"),
    (PROBE, "return self.heading(1, 2)"),
    (PROBE, "from django.db import modles"),
    (PROBE, "from django.shortcuts import render; render(None)"),
    (PROBE, "from .views import index"),
    ("def heading(", "def headline("),
    ("width=10):\n        return self.title[:width]", "):\n        return self.title"),
    ("    created = ", "    made = "),
]


def test_django(python_project, django_environment, tmp_path):
    files = SITE | {"pyproject.toml": f"[tool.ty.environment]\npython = '{django_environment}'\n"}
    project, python = python_project(files), django_environment / "bin/python"
    working = replaced(files, "blog/models.py", [(PROBE, each) for each in WORKING_IN_A_MODEL])
    broken = replaced(files, "blog/models.py", BROKEN_IN_A_MODEL)

    assert errors(project) == []
    assert disagreements(project, files, working, tmp_path / "working", works=True, python=python) == []
    assert disagreements(project, files, broken, tmp_path / "broken", works=False, python=python) == []
    [renamed] = replaced(files, "blog/models.py", [("def initials", "def letters")])
    assert advice(edit(project, renamed)) == [("blog/models.py", "This may use `Author.initials`, which is gone")]

    receipt = edit(project, working[0], dry_run=False)
    assert (receipt["semanticStatus"], len(advice(receipt))) == ("checked", 1)
    assert project.ok("change", action="build")["status"] == "passed"
    reviews.edit(project, broken[-1], by=None)
    assert project.refused("change", action="commit", message="Rename a field", by=None)["code"] == "new-diagnostics"
