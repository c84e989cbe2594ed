"""Names that a library fixes, and names that are already taken where no single reference would show it."""

import re
from collections.abc import Iterator

from pando.backend.languages.python.rename.findings import hazard
from pando.backend.languages.python.rename.linked_symbols import Component
from pando.backend.languages.python.semantics.targets import ClassValue, External
from pando.backend.languages.python.syntax.mentions import Mention
from pando.backend.languages.python.syntax.nodes import defined_name, is_dunder
from pando.backend.languages.python.syntax.scopes import Variable, scopes_of
from pando.backend.model.refusal import EditWarning
from pando.backend.model.syntax import Node

# They give a class no members by which they would call it.
_INERT_BASES = re.compile(r"builtins\.object|abc\.ABC|typing(?:_extensions)?\.(?:Generic|Protocol|TypedDict)")


def library_bases(component: Component, class_node: Node) -> list[External]:
    return [e for e in component.analysis.values.lineage(class_node).externals if not _INERT_BASES.fullmatch(e.name)]


def outside_ties(component: Component) -> Iterator[EditWarning]:
    analysis, name = component.analysis, component.name
    for mention in component.held:
        outside = [each for each in component.targets(mention) if isinstance(each, External)]
        if outside and mention.role not in ("imported", "module"):
            yield hazard("external-symbol", mention, f"`{name}` here may also be {_said(outside[0])}")
        elif base := _base_behind_super(component, mention):
            yield hazard("external-symbol", mention, f"Only the base {base.name} can have this `{name}`")
    for class_node in component.classes:
        for base in library_bases(component, class_node):
            if analysis.ty.has_member(base, name):
                yield hazard("external-symbol", class_node, f"`{name}` is also a member of the base {base.name}")
    for declaration in component.declarations:
        entry = analysis.program.manifest.entries[declaration.node.source.document_id]
        is_described = entry.path.endswith(".pyi") and declaration.kind not in ("alias", "type-parameter", "type")
        if is_described and not analysis.modules.twin(entry) and not name.startswith("_"):
            message = f"A stub only describes `{name}`, and its module is not in the project"
            yield hazard("external-symbol", declaration.node, message)


def _base_behind_super(component: Component, mention: Mention) -> External | None:
    """`super().name` shows that a library's class has the member, also where that class is made at run time."""
    values = component.analysis.values
    for asked in (each for each in values.receivers(mention) if isinstance(each, ClassValue) and each.past):
        for heir in component.analysis.descendants([asked.node]):
            order = values.lineage(heir).classes
            later = order[order.index(asked.node) + 1 :] if asked.node in order else ()
            if not any(Variable(each, mention.name).declarations for each in later):
                for base in library_bases(component, heir):
                    return base
    return None


def clashes(component: Component, new: str) -> Iterator[EditWarning]:
    analysis = component.analysis
    for class_node in component.classes:
        for taken in Variable(class_node, new).declarations[:1]:
            yield hazard("binding-changed", taken.node, f"`{new}` is already a member of the same instances")
        for base in library_bases(component, class_node):
            if analysis.ty.has_member(base, new):
                yield hazard("binding-changed", class_node, f"`{new}` would override a member of {base.name}")
    for variable in component.globals:
        module = analysis.names.module_of(variable.source)
        # Importing a submodule sets the package's attribute of its name.
        submodule = analysis.modules.submodule(module, new, variable.source.path)
        if submodule and submodule not in analysis.names.chain([variable]):
            yield hazard("binding-changed", variable.declarations[0].node, f"`{new}` is also a submodule")
    yield from _mangled_names(component, new)


def _mangled_names(component: Component, new: str) -> Iterator[EditWarning]:
    """The interpreter spells `__name` in class `C` as `_C__name`, and code may do so too."""
    analysis, old = component.analysis, component.name
    spellings = {re.escape(each.name) + r"\b" for each in component.variables if each.name != old}
    classes = [each.node for each in component.declarations if each.kind == "class"]
    spellings |= {re.escape(f"_{name.lstrip('_')}__") for name in (old, new) if classes}
    for pattern in spellings:
        for source in analysis.spelling([pattern.removesuffix(r"\b")]):
            for found in re.finditer(rb"(?<!\w)" + pattern.encode(), source.text):
                yield EditWarning(
                    "runtime-name", source.place(found.start(), "The name is spelled here in mangled form")
                )
    for class_node in classes:
        private = [
            name for name in scopes_of(class_node.source).identifiers if name[:2] == "__" and not is_dunder(name)
        ]
        for other in component.family(class_node) if private else ():
            name = defined_name(other)
            if other not in classes and name.lstrip("_") in (old.lstrip("_"), new.lstrip("_")):
                yield hazard("binding-changed", other, f"The classes share private names if both are `{name}`")


def _said(outside: External) -> str:
    return outside.name if outside.is_importable else f"that of {outside.name.partition('#')[0]}"
