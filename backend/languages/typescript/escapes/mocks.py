"""A test's stand-in for a whole module, whose keys no type ties to the module's exports."""

from collections.abc import Iterator

from pando.backend.languages.typescript.modules.mentions import loading_calls
from pando.backend.languages.typescript.modules.resolve import Resolver
from pando.backend.languages.typescript.rename.linked_symbols import LinkedSymbols
from pando.backend.languages.typescript.syntax.names import STRINGS, spelling
from pando.backend.model.risks import Risk
from pando.backend.model.syntax import Node


def in_mock_factories(linked: LinkedSymbols) -> Iterator[Risk]:
    """The `load` of `vi.mock("./users", () => ({ load: vi.fn() }))`."""
    for each in linked.occurrences if linked.exports else ():
        is_key = each.holder and each.holder.owner.kind == "ObjectLiteralExpression"
        if is_key and not linked.holds(each.outer_keys):
            for kind, specifier in loading_calls(each.token.source):
                if kind == "mock" and specifier.owner.contains(each.token) and _offers_it(linked, specifier):
                    message = f"The mock of {specifier.preview} would still supply `{linked.name}`"
                    yield Risk("mocked-module", each.token.place(message))


def _offers_it(linked: LinkedSymbols, specifier: Node) -> bool:
    session = linked.session
    text = next((spelling(each) for each in specifier.descendants(*STRINGS)), "")
    entry = session.program.manifest.entries[specifier.source.document_id]
    [found] = Resolver(session).ask_compiler([(entry, "import", text)])
    if not (target := session.entry_at(found) if found else None) or not target.language:
        return False
    checker = session.checker_of(target.document_id)
    offered = checker.export_of(checker.module_of(session.program.source(target)), linked.name)
    return offered is not None and linked.holds(offered.keys)
