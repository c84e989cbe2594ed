"""Python's facts, diagnostics and checks, through the tools."""

from pando.backend.model.facts import RELATIONSHIP_KINDS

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
