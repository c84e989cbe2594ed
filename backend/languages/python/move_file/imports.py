"""Making a file's imports, and its dotted uses of modules, lead where they led."""

from pando.backend.languages.python.edit.changes import draft
from pando.backend.languages.python.edit.imports import Imports, is_free
from pando.backend.languages.python.edit.modules import (
    IMPORTS,
    import_elements,
    joined_name,
    module_import,
    root_behind,
    split_name,
)
from pando.backend.languages.python.move_file.module_names import MovePlan
from pando.backend.languages.python.project.modules import Module, short_name
from pando.backend.languages.python.syntax.mentions import Mention, mention_at, mentions_of, module_named_by
from pando.backend.languages.python.syntax.nodes import bound_by, dotted, taken_by
from pando.backend.languages.python.syntax.scopes import Variable, scopes_of, variable_at
from pando.backend.model.syntax import Node, Source


def follow_imports(plan: MovePlan, source: Source) -> None:
    for statement in source.root.descendants(*IMPORTS):
        if written := statement.child("module_name"):
            _from_import(plan, statement, written)
        else:
            for element in statement.listed("elements"):
                _plain_import(plan, element)
    _dotted_uses(plan, source)
    _keep_order(plan, source)


def _keep_order(plan: MovePlan, source: Source) -> None:
    """The imports of a module that has another name take their place among the others."""
    respelled = plan.respelled_imports[source]
    if respelled and not plan.move.takes(source.path):
        imports, home = Imports(plan.new, plan.changes), plan.new.program.source(plan.entry_of(source))
        imports.readings |= {statement: draft(text, "statements")[0] for statement, text in respelled}
        for statement, _ in respelled:
            if statement.parent:
                imports.sort_in(home, statement.parent, statement)


def _find(plan: MovePlan, name: str, at: Node) -> Module | None:
    """What was not the project's must not become so."""
    module, path = plan.old.modules.find(name, at.source.path), plan.entry_of(at.source).path
    top = name if name.startswith(".") else name.partition(".")[0]
    captor = plan.new.modules.find(top, path) if not plan.old.modules.find(top, at.source.path) else None
    if captor and captor.entry and not name.startswith("."):
        is_sibling = plan.new.layout.is_package(captor.entry.folder) and captor.entry.name != "__init__.py"
        if not is_sibling:
            plan.obstruct(at, f"`{top}` would lead to {captor.entry.path} instead of the library")
    return module


def _from_import(plan: MovePlan, statement: Node, written: Node) -> None:
    name, source = module_named_by(statement), statement.source
    module = _find(plan, name, written)
    if module is None:
        return
    elements, leaving = statement.listed("elements"), dict[Node, str]()
    for element in (each for each in elements if each.kind != "wildcard_import"):
        for member in plan.old.names.member(module, taken_by(element), source, but=element):
            if isinstance(member, Module) and _parts_from(plan, member, module):
                leaving[element] = plan.name_of(member, joined_name(name, taken_by(element)), source, element)
        _check_submodule(plan, module, element, element in leaving)
    if len(leaving) < len(elements) and (new := plan.name_of(module, name, source, written)) != name:
        plan.replace(written, new)
        plan.respelled_imports[source].append((statement, f"from {new} import {elements[0].text}"))
    for element, full in leaving.items():
        _rebind(plan, element, full, is_in_place=len(elements) == 1 or split_name(full)[0] == name)


def _check_submodule(plan: MovePlan, package: Module, element: Node, is_leaving: bool) -> None:
    """A package's own import of a submodule makes that an attribute, which others may import in turn."""
    if is_leaving or (successor := plan.successor(package)) is None:
        return
    name, path = taken_by(element), plan.entry_of(element.source).path
    arrived = plan.new.modules.submodule(successor, name, path)
    if arrived and not plan.old.modules.submodule(package, name, element.source.path):
        plan.obstruct(element, f"`{name}` would also be a submodule, which replaces it once it is imported")


def _parts_from(plan: MovePlan, member: Module, package: Module) -> bool:
    """Whether it will no longer be this package's submodule of the same name."""
    name = short_name(member.place)
    successor = plan.successor(package)
    return not successor or plan.new.modules.submodule(successor, name, "") != plan.successor(member)


def _plain_import(plan: MovePlan, element: Node) -> None:
    name, source = taken_by(element), element.source
    module = _find(plan, name, element)
    if module is None or (new := plan.name_of(module, name, source, element)) == name:
        return
    if element.child("alias"):
        plan.replace(element.children[0], new)
        return
    old_top, top = name.partition(".")[0], new.partition(".")[0]
    if "." not in name and "." in new and not plan.is_moved(module):
        # A script's import of its sibling keeps the name that the code uses.
        plan.replace(element, f"{new} as {name}")
    elif old_top == top or _may_bind(source, top):
        plan.replace(element, new)
        if old_top != top and "." in name and _still_needs(plan, element, old_top):
            plan.changes.add_after(element.owner, draft(f"import {old_top}", "statements"))
    elif "." not in name:
        plan.replace(element, f"{new} as {name}")
    else:
        plan.obstruct(element, f"`import {new}` would bind `{top}`, which means something else here")


def _may_bind(source: Source, name: str) -> bool:
    declarations = Variable(source.root, name).declarations
    return is_free(source, name) or (bool(declarations) and all(_is_path_import(each.node) for each in declarations))


def _still_needs(plan: MovePlan, element: Node, top: str) -> bool:
    """Whether the package that this import bound is also used for what stays in it."""
    variable = scopes_of(element.source).find(top, element)
    others = [e.node for e in variable.declarations if e.node != element] if variable else []
    if any((module := _find(plan, taken_by(each), each)) and not plan.is_moved(module) for each in others):
        return False
    uses = (each for each in mentions_of(element.source, top) if each.role == "name" and not each.in_string)
    return any(_moved_prefix(plan, each) is None for each in uses)


def _rebind(plan: MovePlan, element: Node, full: str, *, is_in_place: bool) -> None:
    """A submodule is imported from its new package: under its new name if that is free, and else under the old."""
    statement, bound = element.owner, bound_by(element)
    package, last = split_name(full)
    alias = bound.text
    if not element.child("alias") and last != alias and (uses := _private_uses(plan, bound, last)) is not None:
        alias = last
        for use in uses:
            plan.changes.respell(use.token, last.encode())
    [new] = draft(module_import(full, alias), "statements")
    if is_in_place and package:
        if package != module_named_by(statement) and (written := statement.child("module_name")):
            plan.changes.replace(written, package.encode())
        if (text := new.listed("elements")[0].code) != element.code:
            plan.changes.replace(element, text)
    else:
        plan.changes.add_after(statement, [new])
        plan.changes.drop(element)
        if element.parent and not plan.changes.values(element.parent):
            plan.changes.drop(statement)
    plan.repairs.count += 1


def _private_uses(plan: MovePlan, bound: Node, new_name: str) -> list[Mention] | None:
    """None if the name must stay: it is passed on or quoted, or the new one is taken."""
    variable = variable_at(bound)
    if variable is None or len(variable.declarations) > 1 or not is_free(bound.source, new_name):
        return None
    uses = [each for each in plan.old.references([variable], bound.text) if each.token != bound]
    is_own = all(each.role == "name" and not each.in_string and each.source is bound.source for each in uses)
    return uses if is_own and not bound.source.path.endswith("__init__.py") else None


def _moved_prefix(plan: MovePlan, root: Mention) -> tuple[Node, Module] | None:
    """The longest beginning of `a.b.c.d` that spells the path of a module, if that module moves."""
    node, found = root.token, None
    modules = plan.old.names.ends(plan.old.meanings.of(root))
    is_spelled = is_bound_by_path(root)
    while len(modules) == 1 and isinstance(modules[0], Module):
        if is_spelled:
            found = (node, modules[0])
        if node.field != "object":
            break
        package, node = modules[0], node.owner
        modules = plan.old.meanings.of(mention_at(node.children[-1]))
        if [each for each in modules if isinstance(each, Module) and _parts_from(plan, each, package)]:
            is_spelled = True
    return found if found and plan.is_moved(found[1]) else None


def is_bound_by_path(root: Mention) -> bool:
    return any(map(_is_path_import, _bindings(root)))


def _bindings(name: Mention) -> list[Node]:
    variable = scopes_of(name.source).find(name.name, name.token)
    return [declaration.node for declaration in variable.declarations] if variable else []


def _is_path_import(element: Node) -> bool:
    """`import a.b`, with no `as`."""
    return element.owner.kind == "import_statement" and element.kind == "dotted_name"


def _dotted_uses(plan: MovePlan, source: Source) -> None:
    names = {bound_by(each).text for each in import_elements(source) if each.kind != "wildcard_import"}
    added: set[str] = set()
    for root in (mention_at(token) for name in sorted(names) for token in scopes_of(source).spelled(name)):
        found = _moved_prefix(plan, root) if root.role == "name" else None
        if found is None:
            continue
        node, module = found
        is_spelled = is_bound_by_path(root) and root_behind(module, dotted(node))
        new = plan.name_of(module, dotted(node) if is_spelled else module.name or dotted(node), source, node)
        top = new.partition(".")[0]
        if new == dotted(node) or (is_spelled and top != root.name and not _may_bind(source, top)):
            continue
        if not is_spelled and not _may_bind(source, top):
            plan.obstruct(node, f"`{node.preview}` would become `{new}`, and `{top}` means something else here")
        plan.replace(node, new)
        imports = _bindings(root)
        is_imported = is_spelled and any(f"{taken_by(each)}.".startswith(f"{dotted(node)}.") for each in imports)
        if not is_imported and new not in added and imports:
            added.add(new)
            plan.changes.add_after(imports[-1].owner, draft(f"import {new}", "statements"))
