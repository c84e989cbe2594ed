"""The places that may use a symbol although the facts do not say so. They are those that stand against its rename."""

from collections.abc import Iterator

from pando.backend.languages.python.frameworks.templates import is_template
from pando.backend.languages.python.rename.coverage import coverage_gaps
from pando.backend.languages.python.rename.dynamic import NO_NAME, dynamic_uses
from pando.backend.languages.python.rename.fixtures import asks_for
from pando.backend.languages.python.rename.keywords import untied_keywords
from pando.backend.languages.python.rename.linked_symbols import Component
from pando.backend.languages.python.rename.unknown_receivers import doubted_attributes, untied_attributes
from pando.backend.languages.python.semantics.analysis import Analysis
from pando.backend.languages.python.semantics.targets import variables_among
from pando.backend.languages.python.syntax.nodes import spelling
from pando.backend.languages.python.syntax.scopes import Variable, variable_declared_by
from pando.backend.languages.python.syntax.test_names import given_name, is_fixture
from pando.backend.model.facts import Symbol
from pando.backend.model.refusal import EditWarning, Place


def unseen_uses(component: Component) -> list[EditWarning]:
    """For the planners other than that of renames."""
    found = (*untied_attributes(component, NO_NAME), *dynamic_uses(component, NO_NAME), *coverage_gaps(component))
    return list(dict.fromkeys(found))


def uncertain_references(analysis: Analysis, symbol: Symbol) -> list[Place]:
    declaration = symbol.declarations[0]
    variable = variable_declared_by(declaration)
    if variable is None or declaration.name_node is None:
        return []
    component = Component(analysis, variable, spelling(declaration.name_node))
    findings = [*untied_keywords(component), *dynamic_uses(component, component.name)]
    # Templates and notebooks are listed as code that nothing judges.
    findings += [each for each in coverage_gaps(component) if not is_template(each.place.path)]
    places = [
        *(finding.place for use, finding in doubted_attributes(component) if variable not in analysis.meanings.of(use)),
        *(finding.place for finding in findings if finding.code != "reflected-name"),
        *_through_heirs(component, variable),
        *_by_pytest(component, variable),
    ]
    return sorted(dict.fromkeys(places), key=lambda place: (place.path, place.line))


def _through_heirs(component: Component, variable: Variable) -> Iterator[Place]:
    """A mixin's use of what only its heirs declare, and a keyword to `cls(…)`."""
    for mention in component.held:
        known = component.analysis.meanings.of(mention)
        guessed = [each for each in variables_among(component.targets(mention)) if each not in known]
        if not component.declares(mention) and any(each == variable or not each.declarations for each in guessed):
            yield mention.place(f"`{component.name}` here is this one if the class is an heir that has it")


def _by_pytest(component: Component, variable: Variable) -> Iterator[Place]:
    """The strings that name a fixture, and the parameters that ask for it under another name than its function's."""
    functions = {each.node.id for each in variable.declarations if is_fixture(each.node)}
    if not functions:
        return
    analysis = component.analysis
    for path, links in analysis.annotated.links.items():
        for request in links.requests:
            if request.name != component.name and any(each.function in functions for each in request.own_fixtures):
                source = analysis.program.source(analysis.program.manifest.by_path[path])
                yield source.place(request.end, f"pytest may fill `{request.name}` from this fixture")
    names = {given_name(each.node) or component.name for each in variable.declarations if is_fixture(each.node)}
    for mention in (each for name in sorted(names) for each in analysis.mentions(name)):
        if asks_for(mention, variable):
            yield mention.place(f"`{mention.token.preview}` may ask pytest for this fixture")
