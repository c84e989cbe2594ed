"""What the linker would say of a change, worked out from the keys that clangd gives to names.

    delete the body of `int clamp(int)`, which is still called     an error
    call `int clamp(int);`, which no source file defines           unjudged, since a library may define it
    define `clamp` in a second file                                unjudged, since that may be another program's

Pando does not know which files and libraries the build links together, so only the first is certain.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from pando.backend.languages.checkers.compilers.c_flags import HEADERS
from pando.backend.languages.served.analysis import Analysis
from pando.backend.languages.served.changes import Change
from pando.backend.languages.served.names import Mention
from pando.backend.languages.served.servers.c_declarations import is_function
from pando.backend.languages.served.servers.c_macros import DEFINITIONS
from pando.backend.languages.treesitter.description import Flaw
from pando.backend.languages.treesitter.language import diagnostic_at
from pando.backend.model.facts import Declaration, Diagnostic
from pando.backend.model.syntax import Source

_FUNCTIONS = ("function", "method", "constructor")
_WORD = re.compile(r"\w+")
_NEEDS_NO_BODY = re.compile(rb"=\s*(?:0|default|delete)\s*;\Z")
_VIRTUAL = re.compile(rb"\b(?:virtual|override|final)\b")
# Also as part of a macro's name.
_MAY_BE_REPEATED = re.compile(rb"(?i)static|inline|constexpr|consteval|weak")


@dataclass(frozen=True)
class _Linked:
    """A function or a variable, which has this `key` in every file."""

    analysis: Analysis
    prototype: Declaration
    key: str

    def is_defined(self) -> bool:
        for mention in self._mentions():
            declared = self.analysis.engine.declared_by(mention.token)
            # To clangd, C's `int count;` is no definition.
            if declared and not is_prototype(declared):
                return True
            if any(each.key == self.key and each.is_defined for each in self.analysis.targets(mention)):
                return True
        return False

    def uses(self) -> list[Mention]:
        return [each for each in self._mentions() if not self.analysis.engine.declared_by(each.token)]

    def is_needed(self) -> bool:
        """C++ uses constructors, destructors, operators and virtual methods without spelling their names."""
        prototype = self.prototype
        is_unspelled = prototype.kind == "constructor" or not prototype.name.isidentifier()
        return any(self._mentions()) if is_unspelled or _VIRTUAL.search(prototype.node.owner.code) else any(self.uses())

    def _mentions(self) -> Iterator[Mention]:
        """File by file, and first from those that seem to define it, since the server has to read each."""
        analysis, name = self.analysis, self.prototype.name
        sources = _spelling(analysis, name)
        sources.sort(key=lambda source: all(map(is_prototype, _declared(analysis, source, name))))
        for source in sources:
            mentions = _mentions_in(analysis, source, name)
            analysis.prefetch(mentions)
            yield from (each for each in mentions if any(own.key == self.key for own in analysis.targets(each)))


def lost_definitions(before: Analysis, after: Analysis) -> Iterator[Diagnostic]:
    """At the uses of what has lost its definition and kept its prototype."""
    for linked in _undefined(before, after):
        if (uses := linked.uses()) and _in_earlier(before, linked).is_defined():
            for use in uses:
                flaw = Flaw(use.start, use.end, f"`{use.name}` is declared, but would no longer be defined")
                yield diagnostic_at(use.source, flaw, "undefined-reference", "error")


def may_not_link(before: Analysis, after: Analysis) -> dict[str, str]:
    """By path, with the reason."""
    found = dict(_defined_twice(before, after))
    for linked in filter(_Linked.is_needed, _undefined(before, after)):
        earlier, prototype = _in_earlier(before, linked), linked.prototype
        if earlier.is_defined() or not earlier.is_needed():
            reason = f"No source file defines `{prototype.name}`, so it links only if a library does."
            found.setdefault(prototype.node.source.path, reason)
    return found


def is_prototype(declaration: Declaration) -> bool:
    """Whether it leaves the definition to another declaration."""
    node = declaration.node
    if node.kind in (*DEFINITIONS, "function_definition", "init_declarator"):
        return False
    if declaration.kind in _FUNCTIONS:
        return not _NEEDS_NO_BODY.search(node.owner.code)
    if declaration.kind == "property":
        return bool(node.owner.descendants("static_keyword")) and not re.search(rb"[={]|\binline\b", node.owner.code)
    return declaration.kind == "variable" and bool(node.owner.descendants("extern_keyword"))


def exported(analysis: Analysis, source: Source) -> list[Declaration]:
    """The definitions of which a program may have only one."""
    return [each for each in analysis.engine.public_declarations(source) if _is_exported(each)]


def _is_exported(declaration: Declaration) -> bool:
    node, name = declaration.node, declaration.name_node
    whole = node if declaration.kind in _FUNCTIONS else node.owner
    if not name or whole.kind not in ("function_definition", "declaration") or is_prototype(declaration):
        return False
    is_in_class = declaration.kind not in ("function", "variable") and name.owner.kind != "qualified_identifier"
    if is_in_class or whole.owner.kind in ("template_declaration", "friend_declaration"):
        return False
    return declaration.name != "main" and not _MAY_BE_REPEATED.search(node.source.text[whole.start : name.start])


def _undefined(before: Analysis, after: Analysis) -> list[_Linked]:
    """Those that have no definition, of the functions and variables that a change concerns."""
    found: dict[str, _Linked] = {}
    mentions = list(_concerned(before, after))
    after.prefetch(mentions)
    for target in (each for mention in mentions for each in after.targets(mention)):
        if target.key and target.homes and not (target.is_defined or target.outside):
            path, offset = target.homes[0]
            declared = after.engine.declared_by(after.source(path).token_at(offset))
            if declared and is_prototype(declared):
                found.setdefault(target.key, _Linked(after, declared, target.key))
    return [each for each in found.values() if not each.is_defined()]


def _concerned(before: Analysis, after: Analysis) -> Iterator[Mention]:
    """The prototypes of what it may have ceased to define, and the names that its files declare or spell anew."""
    change = Change(after.engine, before.program, after.program)
    altered = change.altered_names()
    for old, new in change.pairs():
        then, now = (Counter(_WORD.findall(each.text.decode() if each else "")) for each in (old, new))
        for name in sorted(altered | (then - now).keys()):
            if old and not all(map(_is_in_function, _mentions_in(before, old, name))):
                declared = (each for source in _spelling(after, name) for each in _declared(after, source, name))
                yield from (Mention.of(each.name_node) for each in declared if each.name_node and is_prototype(each))
        for name in sorted(altered | (now - then).keys()):
            yield from _mentions_in(after, new, name) if new else ()


def _is_in_function(mention: Mention) -> bool:
    return any(each.field == "body" and is_function(each.owner) for each in mention.token.ancestors())


def _in_earlier(before: Analysis, linked: _Linked) -> _Linked:
    """It had another key if it has been renamed, or a type in its signature has."""
    node = linked.prototype.node
    entry = before.program.manifest.entries.get(node.source.document_id)
    old = before.source(entry.path).node(node.id) if entry and entry.path in before.files.sources else None
    declared = before.engine.declaration_at(old) if old else None
    if declared and declared.name_node and (targets := before.targets(Mention.of(declared.name_node))):
        return _Linked(before, declared, targets[0].key)
    return _Linked(before, linked.prototype, linked.key)


def _defined_twice(before: Analysis, after: Analysis) -> Iterator[tuple[str, str]]:
    pairs = list(Change(after.engine, before.program, after.program).pairs())
    old_names = {each.node.id: each.name for old, _ in pairs if old for each in exported(before, old)}
    for old, new in pairs:
        known = {each.name for each in exported(before, old)} if old else set()
        for own in (each for each in exported(after, new) if each.name not in known) if new else ():
            path, old_name = own.node.source.path, old_names.get(own.node.id)
            if not (key := _link_key(after, own)):
                continue
            units = [each for each in after.files.with_users([path]) if not each.endswith(HEADERS)]
            if len(units) > 1 and not old_name:
                yield path, f"Each file that includes it defines `{own.name}`, so no two of them link."
            for other in (each for source in _spelling(after, own.name) for each in exported(after, source)):
                is_renamed_too = old_name and old_names.get(other.node.id) == old_name
                is_namesake = other.name == own.name and other.node.source.path != path
                if is_namesake and not is_renamed_too and _link_key(after, other) == key:
                    yield path, f"{other.node.source.path} defines `{own.name}` too, so the two do not link."


def _link_key(analysis: Analysis, definition: Declaration) -> str:
    """Empty unless other files can link to it. To the linker, a function of C's is no different from a variable."""
    assert definition.name_node
    keys = (each.key for each in analysis.targets(Mention.of(definition.name_node)))
    return next((key.replace("c:@F@", "c:@") for key in keys if key.startswith("c:@") and "@macro@" not in key), "")


def _spelling(analysis: Analysis, name: str) -> list[Source]:
    """A destructor is spelled with its class, and an operator with that word."""
    word = _WORD.search(name)
    return analysis.program.sources(analysis.files.spelling(word[0] if word else name))


def _declared(analysis: Analysis, source: Source, name: str) -> list[Declaration]:
    """`operator ==` is `operator==`."""
    by_name, plain = analysis.engine.declared_in(source), name.replace(" ", "")
    spellings = [name] if name.isidentifier() else [each for each in by_name if each.replace(" ", "") == plain]
    return [each for spelling in spellings for each in by_name.get(spelling, ())]


def _mentions_in(analysis: Analysis, source: Source, name: str) -> list[Mention]:
    if not name.isidentifier():
        return [Mention.of(each.name_node) for each in _declared(analysis, source, name) if each.name_node]
    kinds = analysis.engine.grammar(source).description.names
    return [each for each in analysis.engine.mentions(source, name) if each.token.kind in kinds]
