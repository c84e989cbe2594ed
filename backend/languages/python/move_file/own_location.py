"""What a moved file knows about its own place, and what others make of that place."""

import posixpath
import sys

from pando.backend.languages.python.edit.modules import stem_of
from pando.backend.languages.python.effects.timing import is_main_guard, statements_of
from pando.backend.languages.python.move_file.module_names import MovePlan
from pando.backend.languages.python.project.modules import Module
from pando.backend.languages.python.syntax.nodes import callee_name
from pando.backend.languages.python.syntax.scopes import scopes_of
from pando.backend.languages.python.syntax.test_names import is_conftest, is_test_file
from pando.backend.model.syntax import Node, Source

# They take a module's name only to find that module again, or to label its messages.
_TAKE_OWN_NAME = ("import_module", "files", "get_data")


def check_circumstances(plan: MovePlan) -> None:
    for source in plan.old.program.sources(plan.moved):
        entry, old = plan.entry_of(source), plan.old.program.manifest.entries[source.document_id]
        if entry.language != "python":
            continue
        _own_place(plan, source)
        if (twin := plan.old.modules.twin(old)) and not plan.move.takes(twin.path):
            plan.warn(source.root, f"{twin.path} describes the same module, and stays behind", "companion-left")
        if is_test_file(source.path) != is_test_file(entry.path) or is_conftest(old.path) != is_conftest(entry.path):
            plan.warn(source.root, f"A test runner treats {entry.name} otherwise than {old.name}", "file-mismatch")
        module = plan.new.modules.of(entry)
        folder, name = posixpath.split(stem_of(module))
        is_new_there = plan.move.new in (entry.path, entry.folder) and folder in plan.new.layout.settings.roots
        if is_new_there and name in sys.stdlib_module_names:
            plan.obstruct(source.root, f"As `{name}` it would hide a module of the standard library")
        if plan.new.modules.submodule(Module(folder, None), name, entry.path) not in (module, None) and not twin:
            plan.obstruct(source.root, f"Another module in the same folder is called `{name}` too")


def _own_place(plan: MovePlan, source: Source) -> None:
    scopes, move = scopes_of(source), plan.move
    keeps_folder = posixpath.dirname(move.old) == posixpath.dirname(move.new)
    for token in (each for each in scopes.spelled("__file__") if each.field != "attribute"):
        if keeps_folder:
            plan.warn(token, "`__file__` will have another name in it", "computed-specifier")
        else:
            plan.obstruct(token, "`__file__` would be in another folder", "file-mismatch")
    is_renamed = plan.is_moved(plan.old.names.module_of(source)) and not any(
        map(move.takes, plan.old.layout.settings.roots)
    )
    for token in (each for each in scopes.spelled("__name__") if is_renamed and _reads_own_name(each)):
        if callee_name(token.owner) in ("getLogger", "get_logger") or token.owner.kind == "interpolation":
            plan.warn(token, f"`{token.owner.preview}` will have the module's new name", "reflected-name")
        else:
            plan.obstruct(token, f"`{token.owner.preview}` would see another module name", "file-mismatch")
    guard = next(filter(is_main_guard, statements_of(source).values), None)
    if guard and not keeps_folder and source.path == move.old:
        plan.warn(guard, "Run as a script, it will look for its imports in its new folder", "computed-specifier")


def _reads_own_name(token: Node) -> bool:
    owner = token.owner
    if token.field == "attribute" or is_main_guard(owner.owner):
        return False
    return not owner.code.startswith(b"sys.modules") and callee_name(owner) not in _TAKE_OWN_NAME
