"""References on real projects, against the compiler's own search."""

import random
import shutil

import pytest

from benchmarks.corpora import corpus
from pando.backend.workspace.index.symbols import symbol_declared_by
from support.browsing import browse


def compilers_references(view, names):
    """The names that it finds, and whether it reached a declaration outside the project.

    It is asked at each declaration, since it keeps a type and a value of one name apart.
    """

    def ask(session):
        found, is_outside = set(), False
        for name in names:
            checker = session.checker_of(name.source.document_id)
            position = len(name.source.text[: name.start].decode().encode("utf-16-le")) // 2
            groups = checker.call("getReferencedSymbolsForNode", node=checker.locations([name])[0], position=position)
            for handle in (handle for group in groups or () for handle in (group["definition"], *group["references"])):
                is_outside |= session.entry_at(handle.split(".", 3)[3]) is None
            found |= {checker.node_at(handle) for group in groups or () for handle in group["references"]}
        return found - {None}, is_outside

    return view.workspace.languages["ts"].within(view, ask)


def names_of(symbol):
    return {declaration.name_node for declaration in symbol.declarations if declaration.name_node}


def browsed_references(project, symbol):
    """With the names that declare it and its aliases, which the compiler counts too."""
    link = {"symbolId": str(symbol.id)}
    found = names_of(symbol)
    for item in browse(project, "relationships", where={"references": link, "aliases": link}):
        node = project.view.node(int(item["sourceNodeId"]))
        if item["kind"] == "alias":
            node = node.child("name")
        if node and not item.get("inComment"):
            found.add(node)
    return found


def sample(view, count):
    chooser, symbols = random.Random(3), {}
    entries = [entry for entry in view.manifest.managed if entry.language == "ts"]
    while len(symbols) < count:
        source = view.source(chooser.choice(entries))
        named = [each for each in view.language(source).declarations(source) if each.name_node and each.kind != "alias"]
        if named:
            symbol = symbol_declared_by(view, chooser.choice(named).node)
            symbols[symbol.id] = symbol
    return symbols.values()


def symbols_at(view, name):
    """What a name refers to, declares, overrides or implements."""
    facts = view.facts(view.entry_of(name.source))
    sources = [name.id, name.owner.id] if name.role == "name" else [name.id]
    return {target for source in sources for target in facts.targets[facts.sources == source].tolist()}


def refers_to(view, name, symbol):
    facts = view.facts(view.entry_of(name.source))
    return (facts.about(symbol.id) & (facts.sources == name.id) & (facts.comment_lines == 0)).any()


def untied(view, symbol, names):
    """The names that no chain of relationships ties to the symbol."""
    family, rest = {symbol.id}, {name: symbols_at(view, name) for name in names}
    while tied := [name for name, symbols in rest.items() if symbols & family]:
        family = family.union(*map(rest.pop, tied))
    return set(rest)


@pytest.mark.parametrize("name", ["rxjs", pytest.param("zod", marks=pytest.mark.sweep)])
def test_references_agree_with_the_compiler(project, tmp_path, name):
    """The compiler answers for a whole family, such as a member with those that override it or fill it in.

    So the two must be equal, or else the rest of its answer must belong to symbols that our relationships tie to this
    one. A family that is joined only by a library's member cannot be followed, since that member is no symbol.
    """
    folder = shutil.copytree(corpus(name), tmp_path / name, ignore=shutil.ignore_patterns("node_modules", "tests"))
    opened = project(folder)
    view, equal = opened.view, 0
    for symbol in sample(view, 100):
        ours = browsed_references(opened, symbol)
        theirs, is_outside = compilers_references(view, names_of(symbol))
        theirs |= names_of(symbol)
        assert ours <= theirs, symbol
        assert not [each for each in theirs - ours if refers_to(view, each, symbol)], symbol
        assert is_outside or not untied(view, symbol, theirs) - ours, symbol
        equal += ours == theirs
    assert equal >= 60
