"""What given names stand for, in a form that can be compared across an edit."""

from collections.abc import Collection, Mapping

from pando.backend.languages.interface import Binding
from pando.backend.languages.python.semantics.analysis import Analysis
from pando.backend.languages.python.semantics.targets import Target, keys_of, variables_among
from pando.backend.languages.python.syntax.mentions import Mention, mentions_of
from pando.backend.languages.python.syntax.scopes import declaration_named_by
from pando.backend.model.ids import DocumentId


def bindings_of(analysis: Analysis, names: Mapping[DocumentId, Collection[str]]) -> dict[int, Binding]:
    """A string that holds several of the names has the declarations of them all."""
    found: dict[int, Binding] = {}
    for entry in (each for each in analysis.entries if each.document_id in names):
        wanted = names[entry.document_id]
        for source in analysis.spelling(wanted, [entry]):
            mentions = [each for name in wanted for each in mentions_of(source, name) if each.role != "text"]
            analysis.meanings.prefetch(mentions)
            for mention in mentions:
                keys, known = keys_of(_ties(analysis, mention)), found.get(mention.token.id)
                found[mention.token.id] = Binding(mention.token, keys | known.declarations if known else keys)
    return found


def _ties(analysis: Analysis, mention: Mention) -> list[Target]:
    """Imports are followed one step, so that one can be added for a name that had none. Each step has its own token."""
    declared = analysis.meanings.declared(mention)
    ties = [declared] if declared else list(analysis.meanings.of(mention))
    for variable in variables_among(ties):
        # An instance has one attribute of a name, whichever class assigns to it.
        if variable.is_member and (declared or all(each.kind == "property" for each in variable.declarations)):
            ties += analysis.values.inherited(variable)
    if declared and declared.is_global:
        ties += analysis.names.starred(declared.name, declared.source)
    declaration = declaration_named_by(mention.token) if declared else None
    return [*ties, *(analysis.names.imported(declaration) if declaration else ())]
