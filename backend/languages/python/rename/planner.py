"""Turning a component into splices."""

import keyword
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterator

from pando.backend.languages.capabilities.rename import Renaming
from pando.backend.languages.interface import Program
from pando.backend.languages.python.frameworks.autodoc import renamed_in_docs
from pando.backend.languages.python.frameworks.model_strings import model_strings
from pando.backend.languages.python.frameworks.template_modules import renamed_in_templates
from pando.backend.languages.python.language import Python
from pando.backend.languages.python.rename.coverage import coverage_gaps
from pando.backend.languages.python.rename.debug_f_strings import keep_labels
from pando.backend.languages.python.rename.dynamic import dynamic_uses
from pando.backend.languages.python.rename.filled_parameters import filled_by_name
from pando.backend.languages.python.rename.findings import judged
from pando.backend.languages.python.rename.fixtures import fixture_hazards, fixture_strings
from pando.backend.languages.python.rename.keywords import untied_keywords
from pando.backend.languages.python.rename.library_uses import library_uses
from pando.backend.languages.python.rename.linked_symbols import Component
from pando.backend.languages.python.rename.name_conflicts import clashes, outside_ties
from pando.backend.languages.python.rename.records import as_outside_data
from pando.backend.languages.python.rename.reflection import reflections
from pando.backend.languages.python.rename.unknown_receivers import untied_attributes
from pando.backend.languages.python.syntax.docstrings import Docstring, docstrings_of
from pando.backend.languages.python.syntax.mentions import Mention
from pando.backend.languages.python.syntax.nodes import spelling
from pando.backend.languages.python.syntax.scopes import variable_declared_by
from pando.backend.languages.python.syntax.signatures import signature_of
from pando.backend.model.facts import Symbol
from pando.backend.model.ids import DocumentId
from pando.backend.model.refusal import EditWarning, Refusal
from pando.backend.model.splices import Respelled, Rewrite, Splice, respell
from pando.backend.model.syntax import Node

# The grammar reads these as keywords in some places.
_SOFT_KEYWORDS = frozenset({"match", "case", "type", "_", "print", "exec"})


class PythonRenaming(Renaming):
    language: Python

    def plan(self, program: Program, symbol: Symbol, new_name: str, *, checked: bool) -> Rewrite:
        declaration = symbol.declarations[0]
        variable = variable_declared_by(declaration)
        if variable is None or declaration.name_node is None:
            message = f"The {symbol.kind} `{symbol.name}` has no name of its own to change."
            raise Refusal("not-renamable", message, "Move a module with move-entry.")
        _require_valid(new_name)
        if new_name == symbol.name:
            return Rewrite()
        with self.language.analysing(program) as analysis:
            return _rewrite(Component(analysis, variable, spelling(declaration.name_node)), new_name, checked)


def _require_valid(name: str) -> None:
    if not name.isidentifier():
        hint = "Use letters, digits and _, and do not begin with a digit."
        raise Refusal("invalid-name", f"newName {name!r} is not an identifier.", hint)
    if keyword.iskeyword(name) or name == "__debug__":
        raise Refusal("invalid-name", f"newName `{name}` is a reserved word.", "Choose another name.")
    if (normal := unicodedata.normalize("NFKC", name)) != name:
        raise Refusal("invalid-name", f"Python would read newName `{name}` as `{normal}`.", "Write it that way.")


def _hazards(component: Component, new_name: str, templates: dict[DocumentId, bytes]) -> Iterator[EditWarning]:
    """What the check of the result could not see."""
    yield from outside_ties(component)
    yield from clashes(component, new_name)
    yield from library_uses(component, new_name)
    yield from reflections(component)
    yield from as_outside_data(component)
    yield from fixture_hazards(component.analysis, component.variables, component.held, new_name)
    yield from untied_attributes(component, new_name)
    yield from untied_keywords(component)
    yield from filled_by_name(component)
    yield from dynamic_uses(component, new_name)
    yield from coverage_gaps(component, templates)


def _rewrite(component: Component, new_name: str, checked: bool) -> Rewrite:
    component.held += fixture_strings(component.variables, component.mentions)
    component.held += _documented(component)
    component.held += model_strings(component.analysis, component.variables, component.mentions)
    by_token: defaultdict[Node, list[Mention]] = defaultdict(list)
    for mention in sorted(set(component.held), key=lambda each: (each.source.path, each.start)):
        by_token[mention.token].append(mention)
    changes, reshaped = list[tuple[Node, Splice]](), set[Node]()
    removed: list[Node] = []
    for token, mentions in by_token.items():
        if _needs_alias(component, mentions[0]):
            pieces = (token.code + b" as ", Respelled(token, new_name.encode()))
            changes.append((token, Splice(token.start, token.end, pieces)))
            reshaped.add(token.owner)
        elif holder := _needless_alias(token, new_name, by_token):
            *dropped, alias = holder.children
            changes.append((token, Splice(holder.start, alias.end, (Respelled(alias, new_name.encode()),))))
            reshaped.add(holder)
            removed += dropped
        else:
            changes.append((token, respell(token, _respelled(token, mentions, new_name.encode()))))
    labels = keep_labels(list(by_token))
    docs = renamed_in_docs(component.analysis, component.variables, component.name, new_name)
    templates = renamed_in_templates(component.analysis, component.variables, component.name, new_name)
    warnings = judged([*_hazards(component, new_name, templates), *labels.findings], checked=checked)
    splices: defaultdict[DocumentId, list[Splice]] = defaultdict(list)
    for node, change in (*changes, *labels.splices):
        splices[node.source.document_id].append(change)
    return Rewrite(
        dict(splices),
        removed=frozenset(each.id for each in (*removed, *labels.removed)),
        reshaped=frozenset(each.id for each in reshaped),
        same_shape=not (reshaped or labels.splices or {component.name, new_name} & _SOFT_KEYWORDS),
        witnesses=_witnesses(component, new_name),
        warnings=tuple(warnings),
        contents=docs | templates,
    )


def _documented(component: Component) -> Iterator[Mention]:
    """A parameter's entries in docstrings."""
    for function in (each.node.owner for each in component.declarations if each.kind == "parameter"):
        for string in docstrings_of(function):
            offsets = Docstring(string, signature_of(function).names).names
            yield from (each for each in component.mentions if each.token == string and each.start in offsets)


def _witnesses(component: Component, new_name: str) -> frozenset[DocumentId] | None:
    """The name of a member or a keyword is part of a type, which files that never spell it may rely on."""
    if component.members or component.parameters:
        return None
    spelling_it = () if component.is_local else component.analysis.spelling([component.name, new_name])
    return frozenset(source.document_id for source in spelling_it)


def _needs_alias(component: Component, mention: Mention) -> bool:
    """Whether it is an import whose own name changes, while that of what it imports does not."""
    if mention.role not in ("imported", "module") or component.holds(component.targets(mention)):
        return False
    if mention.token.owner.size > 2:
        place = mention.place(f"`import {mention.token.owner.text}` cannot bind its package to another name")
        raise Refusal("not-renamable", f"{place}: {place.message}.", "Import the module with `as`.", places=[place])
    return True


def _needless_alias(token: Node, new_name: str, renamed: Collection[Node]) -> Node | None:
    """The `a as b` that would become `a as a`, which type checkers would read as a re-export."""
    holder = token.owner.owner if token.owner.kind == "dotted_name" else token.owner
    names = holder.descendants("identifier") if holder.kind == "aliased_import" else []
    others = [each for each in names if each not in renamed]
    return holder if len(names) == 2 and [each.text for each in others] == [new_name] else None


def _respelled(token: Node, mentions: list[Mention], name: bytes) -> bytes:
    text, code, reached = token.source.text, b"", token.start
    for mention in mentions:
        code, reached = code + text[reached : mention.start] + name, mention.end
    return code + text[reached : token.end]
