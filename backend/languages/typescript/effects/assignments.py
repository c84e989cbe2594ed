"""What is put into a variable after its declaration, or into the object that it holds."""

from collections.abc import Iterable, Iterator

from pando.backend.languages.typescript.effects.access_paths import WITHIN, Lead, Path, beyond, leads
from pando.backend.languages.typescript.effects.builtins import CHANGES_ARGUMENT, MUTATORS, only_reads
from pando.backend.languages.typescript.effects.call_syntax import (
    ANY_KEY,
    INVOCATIONS,
    arguments_of,
    callee_of,
    is_written,
    whole_access,
)
from pando.backend.languages.typescript.effects.name_uses import NameUses
from pando.backend.languages.typescript.semantics.occurrences import is_assignment_target
from pando.backend.model.syntax import Node

_LOOPS = ("ForOfStatement", "ForInStatement")


def stored_through(naming: NameUses, uses: Iterable[Node], path: Path) -> Iterator[Lead]:
    """The values that these uses of a variable may put at a path, also by way of another name for its object."""
    pending = [(use, path, True) for use in uses]
    seen: set[Lead] = set()
    for use, wanted, is_original in pending:
        whole, keys = whole_access(use)
        user, rest = whole.owner, beyond(wanted, keys)
        if user.kind in INVOCATIONS and whole.field == "expression":
            yield from _stored_by_method(user, keys, wanted)
        elif rest is not None and is_written(whole):
            yield from _assigned(whole, rest) if keys or is_original else ()
        elif rest and user.kind in INVOCATIONS and CHANGES_ARGUMENT.fullmatch(callee_of(user).code):
            first, *others = arguments_of(user)
            is_copied = callee_of(user).code == b"Object.assign"
            yield from leads(others if whole == first else (), rest if is_copied else WITHIN)
        elif rest:
            for alias in _aliases(naming, whole, rest):
                if alias not in seen:
                    seen.add(alias)
                    pending += [(each, alias[1], False) for each in naming.uses(alias[0])]


def _stored_by_method(call: Node, keys: Path, path: Path) -> Iterator[Lead]:
    rest = beyond(path, keys[:-1]) if keys and not only_reads(keys[-1]) else None
    if rest:
        is_element = MUTATORS.fullmatch(keys[-1]) and rest[0] == ANY_KEY
        yield from leads(arguments_of(call), rest[1:] if is_element else WITHIN)


def _assigned(target: Node, path: Path) -> Iterator[Lead]:
    if target.field == "left":
        is_kept = target.owner.children[1].code in (b"=", b"??=", b"||=", b"&&=")
        yield from leads([target.owner.child("right")] if is_kept else (), path)
    elif is_assignment_target(target) or target.owner.kind == "ShorthandPropertyAssignment":
        holder = next(each for each in target.ancestors() if each.kind in ("BinaryExpression", *_LOOPS))
        yield from leads([holder.child("right") or holder.child("expression")], WITHIN)


def _aliases(naming: NameUses, value: Node, path: Path) -> Iterator[Lead]:
    """The variables and parameters that are given this value or a part of it, each with what is left of the path."""
    user, binder, rest = value.owner, None, None
    if user.kind == "VariableDeclaration":
        binder, rest = user, path
    elif user.kind == "ForOfStatement" and value.field == "expression":
        binder, rest = next(iter(user.descendants("VariableDeclaration")), None), beyond(path, (ANY_KEY,))
    elif (
        user.kind in INVOCATIONS
        and value in arguments_of(user)
        and (function := naming.function_named(callee_of(user)))
    ):
        binder, rest = next(iter(function.listed("parameters")[arguments_of(user).index(value) :]), None), path
    name = binder.child("name") if binder else None
    if name and rest:
        yield from leads([binder], rest) if name.size == 1 else leads(name.descendants("BindingElement"), WITHIN)
