"""What a moved file knows about its own place, and what others make of that place."""

import posixpath
import re
import sys

from pando.backend.languages.python.edit.modules import import_elements, module_name_of, name_for, root_behind, stem_of
from pando.backend.languages.python.effects.timing import is_main_guard, statements_of
from pando.backend.languages.python.escapes.labels import is_label
from pando.backend.languages.python.escapes.name_reads import is_data_somewhere
from pando.backend.languages.python.frameworks.found_by_name import file_conventions, found_by_name
from pando.backend.languages.python.move_file.module_names import MovePlan
from pando.backend.languages.python.project.modules import Module, short_name
from pando.backend.languages.python.rename.reflection import module_reads
from pando.backend.languages.python.semantics.targets import variables_among
from pando.backend.languages.python.syntax.mentions import statement_of
from pando.backend.languages.python.syntax.nodes import DEFINITIONS, callee_name, literal, positional
from pando.backend.languages.python.syntax.scopes import Variable, scopes_of, variable_at
from pando.backend.languages.python.syntax.test_names import conftest_serves, is_conftest, is_test_file
from pando.backend.model.manifest import Entry
from pando.backend.model.paths import is_within
from pando.backend.model.syntax import Node, Source

# They take a module's name only to find its folder, or that module again.
_FIND_DATA = ("files", "get_data", "read_text", "read_binary", "open_text", "resource_filename", "resource_string")
_TAKE_OWN_NAME = ("import_module", *_FIND_DATA)
_TEST_FOLDER = re.compile(r"(?:^|/)tests?/")


def check_circumstances(plan: MovePlan) -> None:
    for source in plan.old.program.sources(plan.moved):
        entry, old = plan.entry_of(source), plan.old.program.manifest.entries[source.document_id]
        if entry.language != "python":
            continue
        _own_place(plan, source)
        if (twin := plan.old.modules.twin(old)) and not plan.move.takes(twin.path):
            plan.risk("file-mismatch", source.root, f"{twin.path} describes the same module, and stays behind")
        _found_by_place(plan, source, entry.path)
        module = plan.new.modules.of(entry)
        folder, name = posixpath.split(stem_of(module))
        is_new_there = plan.move.new in (entry.path, entry.folder) and folder in plan.new.layout.settings.roots
        if is_new_there and name in sys.stdlib_module_names:
            plan.obstruct(source.root, f"As `{name}` it would hide a module of the standard library")
        if plan.new.modules.submodule(Module(folder, None), name, entry.path) not in (module, None) and not twin:
            plan.obstruct(source.root, f"Another module in the same folder is called `{name}` too")
        package = plan.new.layout.files.get(posixpath.join(folder, "__init__.py"))
        if package and package.language and plan.move.new in (entry.path, entry.folder):
            home = plan.new.program.source(package)
            taken = next(iter(variables_among(plan.new.names.starred(name, home))), Variable(home.root, name))
            for declaration in (each for each in taken.declarations[:1] if not _is_itself(plan, taken, old)):
                plan.obstruct(declaration.node, f"Importing the submodule `{name}` would replace this `{name}`")


def _is_itself(plan: MovePlan, taken: Variable, moved: Entry) -> bool:
    """Whether the package's attribute is an import of the module that moves, or comes out of it."""
    source = plan.old.program.source(plan.old.program.manifest.entries[taken.source.document_id])
    ends = plan.old.names.ends([Variable(source.root, taken.name)])
    return all(
        end == plan.old.modules.of(moved) or (isinstance(end, Variable) and end.source.path == moved.path)
        for end in ends
    )


def _found_by_place(plan: MovePlan, source: Source, path: str) -> None:
    is_along = plan.move.old != source.path
    for message in file_conventions(plan.old, source, path):
        # A conftest.py that moves with its folder keeps its tests.
        if not (is_along and is_conftest(path)):
            plan.risk("found-by-name", source.root, message)
    defined = (each for each in statements_of(source).values if each.kind in DEFINITIONS)
    assigned = (
        variable_at(each.children[0].children[0])
        for each in statements_of(source).values
        if each.children[0].kind == "assignment"
    )
    for variable in filter(None, (*map(plan.old.variable_of, defined), *assigned)):
        plan.repairs.warnings += found_by_name(plan.old, variable, path=path, with_its_file=True)
    if is_test_file(path) and b"def test" in source.text and not is_along:
        if _TEST_FOLDER.search(source.path) and not _TEST_FOLDER.search(path):
            plan.risk("found-by-name", source.root, "A test runner that is given the folder would no longer find it")
        conftests = [each.path for each in plan.old.entries if is_conftest(each.path)]
        for other in (e for e in conftests if conftest_serves(e, source.path) != conftest_serves(e, path)):
            plan.risk("found-by-name", source.root, f"{other} serves only one of the two places")


def _own_place(plan: MovePlan, source: Source) -> None:
    scopes, move = scopes_of(source), plan.move
    keeps_folder = posixpath.dirname(move.old) == posixpath.dirname(move.new)
    module, is_alone = plan.old.names.module_of(source), source.path == move.old
    paths = [each for each in scopes.spelled("__file__") if each.field != "attribute"]
    for token in (*paths, *(_read_by_others(plan, module, "__file__") if is_alone else ())):
        if not keeps_folder:
            plan.risk("file-mismatch", token, "`__file__` would be in another folder")
        elif not re.search(rb"dirname|\.parent|with_name", statement_of(token).code):
            plan.risk("file-mismatch", token, "`__file__` would have another name in it")
    if plan.is_moved(module) and not any(map(move.takes, plan.old.layout.settings.roots)):
        _own_name(plan, source, keeps_folder)
    if keeps_folder or not is_alone:
        return
    for token in (*scopes.spelled("__name__"), *scopes.spelled("__package__")):
        if callee_name(token.owner) in _FIND_DATA:
            plan.risk("file-mismatch", token, f"`{token.owner.preview}` would look in another folder")
    if any(map(is_main_guard, statements_of(source).values)):
        _as_script(plan, source)


def _own_name(plan: MovePlan, source: Source, keeps_folder: bool) -> None:
    analysis, module = plan.old, plan.old.names.module_of(source)
    own = list(filter(_reads_own_name, scopes_of(source).spelled("__name__")))
    for token in (*own, *_read_by_others(plan, module, "__name__")):
        finds_folder = keeps_folder and callee_name(token.owner) == "Blueprint" and positional(token.owner)[0] != token
        if not (finds_folder or is_label(analysis, token)):
            plan.risk("file-mismatch", token, f"`{token.owner.preview}` would see another module name")
    if any(callee_name(token.owner) == "getLogger" for token in own):
        _loggers_above(plan, source)
    if is_data_somewhere(analysis, "__module__") or analysis.spelling(["pickle.dump", "dill.dump", "joblib.dump"]):
        definitions = [each for each in statements_of(source).values if each.kind in DEFINITIONS]
        places = [module.place, plan.new.modules.of(plan.entry_of(source)).place]
        plan.repairs.warnings += module_reads(analysis, definitions, short_name(source.path), places)


def _read_by_others(plan: MovePlan, module: Module, attribute: str) -> list[Node]:
    reads = (each for each in plan.old.spelled(attribute) if each.token.field == "attribute")
    return [each.token.owner for each in reads if module in plan.old.values.receivers(each)]


def _loggers_above(plan: MovePlan, source: Source) -> None:
    """A logger takes the level and the handlers of the packages that it is in."""
    old = name_for(plan.old, plan.old.names.module_of(source), source.path) or ""
    new = name_for(plan.new, plan.new.modules.of(plan.entry_of(source)), plan.entry_of(source).path) or ""
    top = old.partition(".")[0]
    # A dotted name that moves is a risk wherever it is written.
    names = {top, old.rpartition(".")[0]} - {""}
    for name in (each for each in sorted(names) if not f"{new}.".startswith(f"{each}.")):
        for string in (each.token for each in plan.old.spelled(name.rpartition(".")[2]) if each.in_string):
            if literal(string) == name and re.search(rb"(?i)logg|caplog|Logs\(", statement_of(string).code):
                plan.risk("file-mismatch", string, f"The logger of {source.path} would no longer be under `{name}`")


def _as_script(plan: MovePlan, source: Source) -> None:
    """A script imports from its own folder, and from what is installed."""
    folder, new_folder = posixpath.dirname(source.path), posixpath.dirname(plan.move.new)
    for element in import_elements(source):
        name = module_name_of(element)
        module = plan.old.modules.find(name, source.path)
        if module and root_behind(module, name) == [folder] and not is_within(module.place, new_folder):
            message = f"Run as a script from {new_folder}/, it would not find `{name}` unless that is on the path"
            plan.risk("computed-specifier", element, message)


def _reads_own_name(token: Node) -> bool:
    owner = token.owner
    if token.field == "attribute" or is_main_guard(owner.owner):
        return False
    return not owner.code.startswith(b"sys.modules") and callee_name(owner) not in _TAKE_OWN_NAME
