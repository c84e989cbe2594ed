"""Making a file's imports, and its dotted uses of modules, lead where they led."""

from pando.backend.languages.python.edit.changes import draft
from pando.backend.languages.python.edit.imports import is_free
from pando.backend.languages.python.edit.modules import (
    IMPORTS,
    bound_by,
    joined_name,
    module_import,
    root_behind,
    split_name,
    taken_by,
)
from pando.backend.languages.python.move_file.module_names import Shift
from pando.backend.languages.python.project.modules import Module
from pando.backend.languages.python.syntax.mentions import Mention, mention_at, mentions_of, module_named_by
from pando.backend.languages.python.syntax.nodes import dotted
from pando.backend.languages.python.syntax.scopes import Variable, scopes_of
from pando.backend.model.syntax import Node, Source


def follow_imports(shift: Shift, source: Source) -> None:
    for statement in source.root.descendants(*IMPORTS):
        if written := statement.child("module_name"):
            _from_import(shift, statement, written)
        else:
            for element in statement.listed("elements"):
                _plain_import(shift, element)
    _dotted_uses(shift, source)


def _find(shift: Shift, name: str, at: Node) -> Module | None:
    """What was not the project's must not become so."""
    module, path = shift.old.modules.find(name, at.source.path), shift.entry_of(at.source).path
    top = name if name.startswith(".") else name.partition(".")[0]
    captor = shift.new.modules.find(top, path) if not shift.old.modules.find(top, at.source.path) else None
    if captor and captor.entry and not name.startswith("."):
        is_sibling = shift.new.layout.is_package(captor.entry.folder) and captor.entry.name != "__init__.py"
        if not is_sibling:
            shift.obstruct(at, f"`{top}` would lead to {captor.entry.path} instead of the library")
    return module


def _from_import(shift: Shift, statement: Node, written: Node) -> None:
    name, source = module_named_by(statement), statement.source
    module = _find(shift, name, written)
    if module is None:
        return
    elements, leaving = statement.listed("elements"), dict[Node, str]()
    for element in (each for each in elements if each.kind != "wildcard_import"):
        for member in shift.old.names.member(module, taken_by(element), source, but=element):
            if isinstance(member, Module) and _parts_from(shift, member, module):
                leaving[element] = shift.name_of(member, joined_name(name, taken_by(element)), source, element)
        _check_submodule(shift, module, element, element in leaving)
    if len(leaving) < len(elements) and (new := shift.name_of(module, name, source, written)) != name:
        shift.replace(written, new)
    for element, full in leaving.items():
        _rebind(shift, element, full, is_in_place=len(elements) == 1 or split_name(full)[0] == name)
    _drop_if_empty(shift, statement)


def _check_submodule(shift: Shift, package: Module, element: Node, is_leaving: bool) -> None:
    """A package's own import of a submodule makes that an attribute, which others may import in turn."""
    if is_leaving or (successor := shift.successor(package)) is None:
        return
    name, path = taken_by(element), shift.entry_of(element.source).path
    arrived = shift.new.modules.submodule(successor, name, path)
    if arrived and not shift.old.modules.submodule(package, name, element.source.path):
        shift.obstruct(element, f"`{name}` would also be a submodule, which replaces it once it is imported")


def _parts_from(shift: Shift, member: Module, package: Module) -> bool:
    """Whether it will no longer be this package's submodule of the same name."""
    name = (member.folder or member.place).rpartition("/")[2].partition(".")[0]
    successor = shift.successor(package)
    return not successor or shift.new.modules.submodule(successor, name, "") != shift.successor(member)


def _plain_import(shift: Shift, element: Node) -> None:
    name, source = taken_by(element), element.source
    module = _find(shift, name, element)
    if module is None or (new := shift.name_of(module, name, source, element)) == name:
        return
    if element.child("alias"):
        shift.replace(element.children[0], new)
        return
    old_top, top = name.partition(".")[0], new.partition(".")[0]
    if old_top == top or _may_bind(source, top):
        shift.replace(element, new)
        if old_top != top and "." in name and _still_needs(shift, element, old_top):
            shift.changes.add_after(element.owner, draft(f"import {old_top}", "statements"))
    elif "." not in name:
        shift.replace(element, f"{new} as {name}")
    else:
        shift.obstruct(element, f"`import {new}` would bind `{top}`, which means something else here")


def _may_bind(source: Source, name: str) -> bool:
    declarations = Variable(source.root, name).declarations
    plain = [e for e in declarations if e.node.owner.kind == "import_statement" and e.node.kind == "dotted_name"]
    return is_free(source, name) or bool(plain and plain == declarations)


def _still_needs(shift: Shift, element: Node, top: str) -> bool:
    """Whether the package that this import bound is also used for what stays in it."""
    variable = scopes_of(element.source).find(top, element)
    others = [e.node for e in variable.declarations if e.node != element] if variable else []
    if any((module := _find(shift, taken_by(each), each)) and not shift.is_moved(module) for each in others):
        return False
    uses = (each for each in mentions_of(element.source, top) if each.role == "name" and not each.in_string)
    return any(_moved_prefix(shift, each) is None for each in uses)


def _rebind(shift: Shift, element: Node, full: str, *, is_in_place: bool) -> None:
    """A submodule is imported from its new package: under its new name if that is free, and else under the old."""
    statement, bound = element.owner, bound_by(element)
    package, last = split_name(full)
    alias = bound.text
    if not element.child("alias") and last != alias and (uses := _private_uses(shift, bound, last)) is not None:
        alias = last
        for use in uses:
            shift.changes.respell(use.token, last.encode())
    [new] = draft(module_import(full, alias), "statements")
    if is_in_place and package:
        if package != module_named_by(statement) and (written := statement.child("module_name")):
            shift.changes.replace(written, package.encode())
        if (text := new.listed("elements")[0].code) != element.code:
            shift.changes.replace(element, text)
    else:
        shift.changes.add_after(statement, [new])
        shift.changes.drop(element)
    shift.repairs.count += 1


def _private_uses(shift: Shift, bound: Node, new_name: str) -> list[Mention] | None:
    """None if the name must stay: it is passed on or quoted, or the new one is taken."""
    variable = scopes_of(bound.source).find(bound.text, bound)
    if variable is None or len(variable.declarations) > 1 or not is_free(bound.source, new_name):
        return None
    uses = [each for each in shift.old.references([variable], bound.text) if each.token != bound]
    is_own = all(each.role == "name" and not each.in_string and each.source is bound.source for each in uses)
    return uses if is_own and not bound.source.path.endswith("__init__.py") else None


def _drop_if_empty(shift: Shift, statement: Node) -> None:
    elements = statement.child("elements")
    if elements and not shift.changes.values(elements):
        shift.changes.drop(statement)


def _moved_prefix(shift: Shift, root: Mention) -> tuple[Node, Module] | None:
    """The longest beginning of `a.b.c.d` that spells the path of a module, if that module moves."""
    node, found = root.token, None
    modules = shift.old.names.ends(shift.old.meanings.of(root))
    is_spelled = is_bound_by_path(root)
    while len(modules) == 1 and isinstance(modules[0], Module):
        if is_spelled:
            found = (node, modules[0])
        if node.field != "object":
            break
        package, node = modules[0], node.owner
        modules = shift.old.meanings.of(mention_at(node.children[-1]))
        if [each for each in modules if isinstance(each, Module) and _parts_from(shift, each, package)]:
            is_spelled = True
    return found if found and shift.is_moved(found[1]) else None


def is_bound_by_path(root: Mention) -> bool:
    variable = scopes_of(root.source).find(root.name, root.token)
    elements = [each.node for each in variable.declarations] if variable else []
    return any(each.owner.kind == "import_statement" and each.kind == "dotted_name" for each in elements)


def _dotted_uses(shift: Shift, source: Source) -> None:
    elements = (each for statement in source.root.descendants(*IMPORTS) for each in statement.listed("elements"))
    names = {bound_by(each).text for each in elements if each.kind != "wildcard_import"}
    added: set[str] = set()
    for root in (each for name in sorted(names) for each in mentions_of(source, name) if each.role == "name"):
        found = None if root.in_string else _moved_prefix(shift, root)
        if found is None:
            continue
        node, module = found
        is_spelled = is_bound_by_path(root) and root_behind(module, dotted(node))
        new = shift.name_of(module, dotted(node) if is_spelled else module.name or dotted(node), source, node)
        top = new.partition(".")[0]
        if new == dotted(node) or (is_spelled and top != root.name and not _may_bind(source, top)):
            continue
        if not is_spelled and not _may_bind(source, top):
            shift.obstruct(node, f"`{node.preview}` would become `{new}`, and `{top}` means something else here")
        shift.replace(node, new)
        variable = scopes_of(source).find(root.name, root.token)
        imports = [each.node for each in variable.declarations] if variable else []
        is_imported = is_spelled and any(f"{taken_by(each)}.".startswith(f"{dotted(node)}.") for each in imports)
        if not is_imported and new not in added and imports:
            added.add(new)
            shift.changes.add_after(imports[-1].owner, draft(f"import {new}", "statements"))
