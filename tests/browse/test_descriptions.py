"""What `type` says about a symbol."""

import pytest

from support import graph_project
from support.graph_project import FILES
from support.workstation import asynchronous, workstation_on

shop = graph_project.shop


def text_of(result):
    return "\n".join(text for text, _ in result["lines"])


@pytest.mark.parametrize(
    ("name", "pieces"),
    [
        ("operate", ["function operate<T extends object>(work: () => T): T\nsrc/core.ts:5", "Runs the", "@param work"]),
        ("run", ["function operate<"]),
        ("pick", ["function pick(a: string): string\nfunction pick(a: number): number\nsrc"]),
        ("Shape", ["interface Shape\nconst Shape:", "readonly size?:", "In metres.", "extra: Colour", "Shape.unit:"]),
        ("Shape.pick", ["function pick(a: string)"]),
        ("Colour", ['  Red = 0\n  Blue = "b"']),
        ("Pair", ["type Pair<A = string> = { left: A; right: A; }"]),
        ("Square", ["class Square extends Base implements Iterable<number>", "private side", "static count: number"]),
        ("Square.tag", ["protected tag: string\nsrc/core.ts"]),
        ("Square.constructor", ["constructor(side: number): Square"]),
        ("src/use.ts#lazy", ["const lazy: () => Clock"]),
        ("inner", ["const inner: () => {}"]),
        ("a", ["a: string\n", "---", "a: number\n"]),
        ("src/many.ts", ["function hub(): void", "… and 21 more members"]),
        ("Clock", ["class Clock\nnode_modules/clock/index.d.ts\n\nTells the time.", "static utc(): Clock"]),
        ("Clock.now", ["now(): number"]),
        ("unused", ["function unused(): void"]),
        ("@far/away#distance", ["const distance: 7", "Nobody imports it."]),
        ("@far/away", ["  const distance: 7"]),
        ("Promise.race", ["race<T", "Creates a Promise"]),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_descriptions(shop, name, pieces):
    text = text_of(shop.ok("type", name=name))
    assert [piece for piece in pieces if piece not in text] == [], text


def test_unknown_names_are_refused_and_primitives_have_no_members(shop):
    for name in ("absent", "Clock.absent", "clock#absent", "absent#x", "src/core.ts#map", "#", "..", '"\n\0', "999999"):
        assert shop.refused("type", name=name)["code"] == "not-found", name
    assert shop.ok("type", name=shop.symbol_id("Mode"))["symbols"][0]["members"] == []


CARTS = '''\
"""Carts."""
from pathlib import Path
class Base(dict):
    def draw(self): "Draws."
class Cart(Base):
    """Holds things."""
    def __init__(self, count: int):
        self.count = count
    @property
    def size(self) -> int:
        """How many."""
carts = [Cart(1)]
'''


def test_python_is_described_with_inferred_types_documentation_and_libraries(project):
    carts = project({"shop/__init__.py": "from .carts import Cart\n", "shop/carts.py": CARTS.replace("\n", "\r\n")})

    def described(name):
        [symbol] = carts.ok("type", name=name)["symbols"]
        members = {each["name"]: each["signatures"][0] for each in symbol["members"]}
        return symbol["signatures"][0], symbol["documentation"], members

    members = {
        "__init__": "def __init__(self, count: int)",
        "count": "count: int",
        "size": "@property def size(self) -> int",
        "draw": "def draw(self)",
    }
    assert described("Cart") == described("shop#Cart") == ("class Cart(Base)", "Holds things.", members)
    assert described("Cart.draw") == ("def draw(self)", "Draws.", {})
    assert described("carts")[0] == "carts: list[Cart]"
    _, documentation, offered = described("shop/carts.py")
    assert (documentation, list(offered)) == ("Carts.", ["Base", "Cart", "carts"])
    assert "read_text" in described("Path")[2] and "remove and return" in described("Cart.popitem")[1]
    assert described("len")[0].startswith("def len(") and described("json.dumps") == described("json#dumps")
    for name in ("Cart.absent", "json.absent", "class", "a-b"):
        assert carts.refused("type", name=name)["code"] == "not-found"


def test_without_a_compiler_the_outline_describes(project):
    shapes = project({"shapes.cpp": "class Box {\n  int area(int scale) { return scale; }\n};\n"})
    [box] = shapes.ok("type", name="Box")["symbols"]
    assert box["signatures"][0].startswith("class Box") and box["members"][0]["name"] == "area"
    assert text_of(shapes.ok("type", name="Box.area")).startswith("int area(int scale)")
    assert shapes.ok("graph-count", types=["Class"])["total"] == 1


@asynchronous
async def test_the_workstation_shows_the_same_text(checkout, shop):
    async with workstation_on(checkout({"core.ts": FILES["src/core.ts"]}), (200, 40)) as person:
        await person.sees("core.ts", "#nodes")
        await person.press("tab", "l", "j", "i")
        await person.sees("@param work what to run", "#detail")
        lines = text_of(shop.ok("type", name="operate")).splitlines()
        assert all(line in person.text("#detail") for line in lines if not line.startswith("src/"))
        await person.press("j")
        await person.sees("function pick(a: number): number", "#detail")
        await person.press("enter", "g", "i")
        await person.sees("function operate<", "#detail")
