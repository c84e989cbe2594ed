"""What a moved file knows about its own place, and what others make of that place."""

import posixpath
import sys

from pando.backend.languages.python.edit.modules import stem_of
from pando.backend.languages.python.effects.timing import is_main_guard
from pando.backend.languages.python.move_file.module_names import Shift
from pando.backend.languages.python.project.modules import Module
from pando.backend.languages.python.syntax.nodes import callee_name
from pando.backend.languages.python.syntax.scopes import scopes_of
from pando.backend.languages.python.syntax.test_names import is_test_file
from pando.backend.model.syntax import Node, Source

# They take a module's name only to find that module again, or to label its messages.
_TAKE_OWN_NAME = ("import_module", "files", "get_data")


def check_circumstances(shift: Shift) -> None:
    for source in shift.old.program.sources(shift.moved):
        entry, old = shift.entry_of(source), shift.old.program.manifest.entries[source.document_id]
        if entry.language != "python":
            continue
        _own_place(shift, source)
        if (twin := shift.old.modules.twin(old)) and not shift.move.takes(twin.path):
            shift.warn(source.root, f"{twin.path} describes the same module, and stays behind", "companion-left")
        if is_test_file(source.path) != is_test_file(entry.path) or (old.name == "conftest.py") != (
            entry.name == "conftest.py"
        ):
            shift.warn(source.root, f"A test runner treats {entry.name} otherwise than {old.name}", "file-mismatch")
        module = shift.new.modules.of(entry)
        folder, name = posixpath.split(stem_of(module))
        is_new_there = shift.move.new in (entry.path, entry.folder) and folder in shift.new.layout.settings.roots
        if is_new_there and name in sys.stdlib_module_names:
            shift.obstruct(source.root, f"As `{name}` it would hide a module of the standard library")
        if shift.new.modules.submodule(Module(folder, None), name, entry.path) not in (module, None) and not twin:
            shift.obstruct(source.root, f"Another module in the same folder is called `{name}` too")


def _own_place(shift: Shift, source: Source) -> None:
    scopes, move = scopes_of(source), shift.move
    keeps_folder = posixpath.dirname(move.old) == posixpath.dirname(move.new)
    for token in (each for each in scopes.spelled("__file__") if each.field != "attribute"):
        if keeps_folder:
            shift.warn(token, "`__file__` will have another name in it", "computed-specifier")
        else:
            shift.obstruct(token, "`__file__` would be in another folder", "file-mismatch")
    is_renamed = shift.is_moved(shift.old.names.module_of(source)) and not any(
        map(move.takes, shift.old.layout.settings.roots)
    )
    for token in (each for each in scopes.spelled("__name__") if is_renamed and _reads_own_name(each)):
        if callee_name(token.owner) in ("getLogger", "get_logger") or token.owner.kind == "interpolation":
            shift.warn(token, f"`{token.owner.preview}` will have the module's new name", "reflected-name")
        else:
            shift.obstruct(token, f"`{token.owner.preview}` would see another module name", "file-mismatch")
    guard = next(filter(is_main_guard, source.root.children[0].values), None)
    if guard and not keeps_folder and source.path == move.old:
        shift.warn(guard, "Run as a script, it will look for its imports in its new folder", "computed-specifier")


def _reads_own_name(token: Node) -> bool:
    owner = token.owner
    if token.field == "attribute" or is_main_guard(owner.owner):
        return False
    return not owner.code.startswith(b"sys.modules") and callee_name(owner) not in _TAKE_OWN_NAME
