"""Code that finds modules without naming them: by listing a folder, or by a name that it puts together."""

import posixpath
import re
from collections.abc import Iterator

from pando.backend.languages.python.edit.modules import name_for
from pando.backend.languages.python.escapes.calls import arguments_for
from pando.backend.languages.python.escapes.keys import ANY, Keys, may_be
from pando.backend.languages.python.move_file.module_names import MovePlan
from pando.backend.languages.python.project.modules import Module, short_name
from pando.backend.languages.python.syntax.nodes import assigned_value, callee_name, keyword, literal, positional
from pando.backend.languages.python.syntax.scopes import Variable, variable_at
from pando.backend.model.paths import is_within
from pando.backend.model.syntax import Node

LOADERS = ("import_module", "importorskip", "run_module", "find_spec", "__import__")
_LIST_MODULES = ("iter_modules", "walk_packages")
_LIST_FILES = ("glob", "iglob", "rglob", "listdir", "scandir", "iterdir", "walk")
_LOAD_FILES = ("spec_from_file_location", "run_path", "exec(")


def check_discovery(plan: MovePlan) -> None:
    for source in plan.old.spelling([*LOADERS, *_LIST_MODULES, *_LOAD_FILES]):
        for call in source.root.descendants("call"):
            name = callee_name(call)
            if name in (*_LIST_MODULES, *_LIST_FILES) and _lists_either_end(plan, call):
                plan.risk("computed-specifier", call, f"`{call.preview}` would find other modules")
            elif name in LOADERS and _may_name_it(plan, call):
                plan.risk("computed-specifier", call, f"`{call.preview}` may name a module that moves")


def _lists_either_end(plan: MovePlan, call: Node) -> bool:
    """A folder that moves whole is listed as before, unless it is found by its name."""
    move = plan.move
    for folder in _folders_in(plan, call, 3):
        if not move.takes(folder):
            is_deep = callee_name(call) in ("walk_packages", "rglob", "walk") or b"**" in call.code
            ends = (move.old, move.new)
            if any(is_within(end, folder) if is_deep else posixpath.dirname(end) == folder for end in ends):
                return True
    return False


def _folders_in(plan: MovePlan, code: Node, depth: int) -> Iterator[str]:
    """Those that an expression may stand for: of `package.__path__`, of `__file__`, or by a name in a string."""
    analysis, own = plan.old, posixpath.dirname(code.source.path)
    words = [each for string in code.descendants("string") for each in re.findall(r"\w+", literal(string) or "")]
    if named := [folder for folder in analysis.layout.folders if posixpath.basename(folder) in words]:
        yield from named
        return
    for token in code.descendants("identifier"):
        if token.code in (b"__path__", b"__file__") and token.field != "attribute":
            yield own
        elif token.code in (b"__path__", b"__file__"):
            receiver = token.owner.children[0]
            yield from _packages(plan, receiver, depth)
        elif depth and token.field != "attribute" and (variable := variable_at(token)):
            for value in _values_of(plan, variable):
                yield from _folders_in(plan, value, depth - 1)


def _packages(plan: MovePlan, receiver: Node, depth: int) -> Iterator[str]:
    modules = [each for each in plan.old.values.of(receiver) if isinstance(each, Module)]
    yield from (each.folder or posixpath.dirname(each.place) for each in modules)
    variable = variable_at(receiver)
    for value in _values_of(plan, variable) if variable and depth and not modules else ():
        yield from _packages(plan, value, depth - 1)
        yield from _folders_in(plan, value, depth - 1)


def _values_of(plan: MovePlan, variable: Variable) -> Iterator[Node]:
    for node in (each.node for each in variable.declarations):
        yield from (
            (arguments_for(plan.old, node) or ()) if node.role == "parameter" else filter(None, [assigned_value(node)])
        )


def _may_name_it(plan: MovePlan, call: Node) -> bool:
    """A name of which nothing is known counts only beside a string that could be it."""
    given = positional(call)[:1]
    if not given or literal(given[0]) is not None:
        return False
    keys = Keys(plan.old).texts(given[0])
    if package := keyword(call, "package") or next(iter(positional(call)[1:]), None):
        packages = Keys(plan.old).texts(package) if callee_name(call) == "import_module" else []
        keys += [f"(?:{start})(?=\\.)(?:{key})" for start in packages for key in keys]
    telling = [each for each in keys if re.search(r"(?<!\\)\w\w", each)]
    for module in (each for each in map(plan.old.modules.of, plan.moved) if plan.is_moved(each)):
        full, last = name_for(plan.old, module, call.source.path) or "", short_name(module.place)
        if any(may_be(telling, each) for each in (full, f".{last}")):
            return True
        # Where all of it is unknown, a string must be the whole name.
        part = last if any(ANY in each and each != ANY for each in keys) else full
        if any(ANY in each for each in keys) and may_be(keys, full, f".{last}"):
            strings = (each for source in plan.old.spelling([last]) for each in source.root.descendants("string"))
            if any(literal(each) == part and each.field != "subscript" for each in strings):
                return True
    return False
