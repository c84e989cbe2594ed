"""Code that learns the name of a function or a class at run time.

    error.constructor.name === "NotFound"      `error` may be an instance of the class

A read of `.name` counts if it may be of the symbol by its type. From `any` it may be of anything, so there it counts
only together with a string that has the name.
"""

import re
from collections.abc import Iterator

from pando.backend.languages.typescript.compiler.checker import Checker, CompilerType
from pando.backend.languages.typescript.escapes.holding import are_vague
from pando.backend.languages.typescript.escapes.libraries import origin_of
from pando.backend.languages.typescript.escapes.listings import listings_in
from pando.backend.languages.typescript.rename.linked_symbols import LinkedSymbols
from pando.backend.languages.typescript.semantics.own_class import base_classes, self_references
from pando.backend.languages.typescript.syntax.grammar import CLASSES
from pando.backend.languages.typescript.syntax.names import STRINGS, tokens_spelling
from pando.backend.languages.typescript.syntax.uses import (
    ONLY_LOOK,
    is_invoked,
    is_only_looked_at,
    key_read_from,
    qualified,
    unwrapped,
    uses_of,
    wrapped,
)
from pando.backend.model.risks import Risk
from pando.backend.model.syntax import Node

_NAMED_VALUES = (*CLASSES, "FunctionDeclaration", "FunctionExpression", "ArrowFunction", "MethodDeclaration")
_NOT_PASSING = (*ONLY_LOOK, "ImportSpecifier", "ExportSpecifier", "ImportClause", "ExportAssignment", "HeritageClause")
# A library's decorators that make a table, a type or a tag from the name of their class.
_NAMING_DECORATORS = re.compile(rb"@(?:[\w$]+\.)?(?:\w*Entity|Table|Schema|\w+Type)\b")


def name_readers(linked: LinkedSymbols) -> list[Risk]:
    places = []
    for node in linked.declarations:
        message = f"The decorator of `{linked.name}` may depend on its name"
        places += [each.place(message) for each in node.listed("modifiers") if _takes_the_name(linked, node, each)]
        if b"eval(" in node.source.text:
            calls = (call for call in node.source.root.descendants("CallExpression") if call.code.startswith(b"eval("))
            places += [call.place(f"`{call.preview}` may use `{linked.name}`") for call in calls]
        value = unwrapped(node.child("initializer") or node)
        if value.kind in _NAMED_VALUES and (value == node or not value.child("name")):
            reads = dict.fromkeys((*_reads_by_itself(linked, value), *_reads_by_others(linked, node, value)))
            reads |= dict.fromkeys(_logs_of_instances(linked, node) if node.kind in CLASSES else ())
            places += [each.place(f"`{each.preview}` may give the name `{linked.name}`") for each in reads]
    return [Risk("reflected-name", place) for place in places]


def _takes_the_name(linked: LinkedSymbols, node: Node, modifier: Node) -> bool:
    if modifier.kind != "Decorator":
        return False
    if node.kind not in CLASSES or _NAMING_DECORATORS.match(modifier.code):
        return True
    return origin_of(linked.session, modifier.children[-1]) == "project"


def _reads_by_itself(linked: LinkedSymbols, value: Node) -> Iterator[Node]:
    """Where a class or function, or a class that it extends, reads its name without spelling it."""
    if value.kind in CLASSES:
        classes = (value, *base_classes(linked.session, value))
        references = [each for class_ in classes for each in self_references(class_)]
    else:
        references = [each for each in value.descendants("MetaProperty") if each.code.startswith(b"new")]
    yield from (use.owner for each in references for use in uses_of(each) if key_read_from(use) == "name")


def _reads_by_others(linked: LinkedSymbols, declaration: Node, value: Node) -> Iterator[Node]:
    session = linked.session
    tokens = (each.token for each in linked.occurrences if linked.touches(each))
    # A call tells nothing of the name, and most uses are calls.
    others = (each for each in tokens if each.field != "expression" or each.owner.kind != "CallExpression")
    uses = [wrapped(qualified(token)) for token in others]
    is_class = value.kind in CLASSES or any(each.owner.kind == "NewExpression" and is_invoked(each) for each in uses)
    yield from (use.owner for use in uses if key_read_from(use) == "name" and _is_standard(linked, use.owner))
    passing = {use.source for use in uses if _is_passed(use)}
    if not (passing or is_class):
        return
    is_spelled = any(each.token.kind in STRINGS and not linked.touches(each) for each in linked.occurrences)
    for source in session.sources_with(lambda text: b".name" in text):
        reads = [each.owner for each in tokens_spelling(source, ["name"]) if qualified(each) != each]
        for read in reads:
            subject = unwrapped(read.children[0])
            if subject.size > 1 and key_read_from(subject.children[0]) == "constructor":
                instance = unwrapped(subject.children[0])
                if is_class and may_be(linked, declaration, instance, vague=is_spelled, of_instance=True):
                    yield read
                continue
            is_likely = bool(passing) and (is_spelled or _is_handed(linked, uses, read))
            is_near = is_likely or source in passing
            if is_near and _is_standard(linked, read) and may_be(linked, declaration, subject, vague=is_likely):
                yield read


def _logs_of_instances(linked: LinkedSymbols, class_: Node) -> Iterator[Node]:
    """The console prints an instance under the name of its class."""
    for source in linked.session.sources_with(lambda text: b"console." in text):
        logs = [each for each in source.derived(listings_in) if each.site.code.startswith(b"console.")]
        checker = linked.session.checker_at(source.root)
        if logs and class_.source.document_id in checker.project.owns and (own := _own_type(checker, class_, True)):
            types = checker.types_at([each.subject for each in logs])
            yield from (log.site for log, t in zip(logs, types, strict=True) if t and own.id in (t.id, t.target))


def _is_passed(use: Node) -> bool:
    is_declared = use.field == "name" and use.owner.kind != "ShorthandPropertyAssignment"
    is_used_up = is_invoked(use) or key_read_from(use) is not None or is_only_looked_at(use) or use.field == "tagName"
    return not (is_declared or is_used_up or use.owner.kind in _NOT_PASSING)


def _is_handed(linked: LinkedSymbols, uses: list[Node], read: Node) -> bool:
    """Whether the read is in a function that the symbol is an argument of."""
    around = {name.code for each in read.ancestors() if not each.is_list and (name := each.child("name"))}
    callees = (use.owner.child("expression") for use in uses if use.role == "argument")
    return any(callee and (callee.child("name") or callee).code in around for callee in callees)


def _is_standard(linked: LinkedSymbols, read: Node) -> bool:
    meaning = linked.session.meaning_at(read.children[-1])
    return bool(meaning and meaning.is_standard)


def may_be(linked: LinkedSymbols, declaration: Node, subject: Node, *, vague: bool, of_instance: bool = False) -> bool:
    """Whether a value may be the symbol or, `of_instance`, an instance of it. `vague` is the answer for `any`."""
    checker = linked.session.checker_at(subject)
    given = checker.type_at(subject)
    if given is None or are_vague(checker, [given])[0]:
        return vague
    if declaration.source.document_id not in checker.project.owns:
        return False
    own = _own_type(checker, declaration, of_instance)
    return bool(own and checker.call("isTypeAssignableTo", source=own.id, target=given.id))


def _own_type(checker: Checker, declaration: Node, of_instance: bool) -> CompilerType | None:
    [meaning] = checker.declared_by([declaration])
    method = "getDeclaredTypeOfSymbol" if of_instance else "getTypeOfSymbol"
    return checker.call(method, CompilerType | None, symbol=meaning.symbol.reference) if meaning else None
