"""Where a rename may go wrong unseen. Nearly all is one rule: a spelling that the server cannot account for.

It covers macros' bodies, branches and files that this build leaves out, and templates whose types are not known. The
new name counts as the old one does, since such code may capture it or collide with it.
"""

import re
from collections.abc import Iterator

from pando.backend.languages.capabilities.unjudged import any_word, lines_matching
from pando.backend.languages.registry import language_of
from pando.backend.languages.served.linked_names import LinkedNames
from pando.backend.languages.served.names import offsets_of
from pando.backend.model.content import decode_text
from pando.backend.model.refusal import Place
from pando.backend.model.risks import Risk


def risks_of(linked: LinkedNames, new_name: str) -> Iterator[Risk]:
    yield from uncertain_uses(linked)
    for mention in linked.unaccounted(new_name):
        yield Risk(
            "unseen-code", mention.place(f"`{new_name}` is already spelled here, where its meaning is not known")
        )
    for declaration, place in linked.outside:
        message = f"`{linked.name}` is tied to the one in {outside_name(place)}, which keeps its name"
        yield Risk("found-by-name", declaration.node.place(message))
    yield from linked.analysis.description.risks(linked, new_name)


def uncertain_uses(linked: LinkedNames) -> Iterator[Risk]:
    """The places that may use the symbols, though the server does not say so."""
    analysis, name = linked.analysis, linked.name
    for mention in linked.unaccounted(name):
        reason = analysis.left_out.get(mention.source.path) or "The server cannot tell what it stands for."
        yield Risk("unseen-code", mention.place(f"`{name}` is spelled here. {reason.removesuffix('.')}"))
    if linked.scope:
        return
    if any(map(analysis.description.is_reflected, linked.declarations)):
        yield from strings_naming(linked)
    for entry in analysis.program.manifest:
        is_unread = entry.kind == "file" and entry.path not in analysis.files.sources
        is_opaque_source = entry.opaque_reason and language_of(entry.path) in analysis.engine.languages
        if is_opaque_source or (is_unread and analysis.description.is_companion(entry, linked.start)):
            for line in lines_matching(any_word([name]), decode_text(analysis.program.content(entry))):
                yield Risk("unmanaged-mention", Place(entry.path, line, f"`{name}` is spelled here"))


def outside_name(place: str) -> str:
    path, _, line = place.partition("#")
    return "/".join(path.split("/")[-2:]) + (f":{line}" if line else "")


def strings_naming(linked: LinkedNames) -> Iterator[Risk]:
    """Those that are the name and no more, or that select it in a template. Any file can be handed the value."""
    analysis, name = linked.analysis, linked.name
    spelled = re.escape(name.encode())
    naming = re.compile(rb"""\A\W?["`]%b["`]\Z|\{\{[^}]*\.%b\b""" % (spelled, spelled))
    for source in analysis.program.sources(analysis.files.spelling(name)):
        strings = analysis.engine.grammar(source).description.strings
        for offset in offsets_of(name, source.text):
            token = source.token_at(offset)
            if token.start <= offset and token.kind in strings and naming.search(token.code):
                yield Risk("reflected-name", source.place(offset, f"A string names `{name}`"))
