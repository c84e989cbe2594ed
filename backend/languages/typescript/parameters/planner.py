"""Turning a change of positions into splices for a whole family."""

from collections import defaultdict
from collections.abc import Sequence

from pando.backend.languages.capabilities.parameters import (
    NewParameter,
    ParameterChange,
    Parameters,
    foreign_anchor,
    not_callable,
)
from pando.backend.languages.interface import Program
from pando.backend.languages.shared.nested_splices import nested
from pando.backend.languages.typescript.compiler.sessions import Session
from pando.backend.languages.typescript.effects.module_order import Loading, bare_import
from pando.backend.languages.typescript.escapes.constructions import unseen_constructions
from pando.backend.languages.typescript.escapes.conventions import found_by_name
from pando.backend.languages.typescript.escapes.holding import Holding
from pando.backend.languages.typescript.escapes.spellings import vague_reads
from pando.backend.languages.typescript.formatting.extents import extent_of
from pando.backend.languages.typescript.formatting.lists import arrange
from pando.backend.languages.typescript.formatting.style import style_of
from pando.backend.languages.typescript.language import TypeScript
from pando.backend.languages.typescript.modules.graph import ModuleGraph
from pando.backend.languages.typescript.parameters.additions import Addition, placeholder, read_addition
from pando.backend.languages.typescript.parameters.callers import callers_through_holders, unseen_callers
from pando.backend.languages.typescript.parameters.family import family_of
from pando.backend.languages.typescript.parameters.positions import Gap, Positions, Slot, parameter_of
from pando.backend.languages.typescript.parameters.safety import ArgumentOrder, signature_hazards
from pando.backend.languages.typescript.parameters.signatures import is_this, may_be_omitted, positional, signatures_of
from pando.backend.languages.typescript.parameters.tags import tag_splices
from pando.backend.languages.typescript.rename.coverage import (
    refuse_at,
    refuse_outside_ties,
    refuse_untraced_importers,
    refuse_untyped_uses,
    unmanaged_mentions,
)
from pando.backend.languages.typescript.syntax.doc_comments import comments_about
from pando.backend.model.facts import Symbol
from pando.backend.model.refusal import EditWarning, invalid
from pando.backend.model.splices import Rewrite, Splice, insertion
from pando.backend.model.syntax import Node, Source
from pando.backend.model.text import counted


class TypeScriptParameters(Parameters):
    language: TypeScript

    def named_parameters(self, anchor: Node) -> list[dict[str, Node]]:
        return [
            {name: each for each in signature.listed("parameters") for name in _names_bound_by(each)}
            for signature in signatures_of(anchor)
        ]

    def plan(
        self, program: Program, symbol: Symbol, anchor: Node, final: Sequence[Node | NewParameter], *, checked: bool
    ) -> ParameterChange:
        declaration, signature = _anchored(symbol, anchor, [each for each in final if isinstance(each, Node)])
        wanted = [each if isinstance(each, Node) else read_addition(self.language, each, signature) for each in final]
        positions = Positions(signature, wanted)
        if positions.is_unchanged:
            return ParameterChange(Rewrite(), 0, 0)
        return self.language.within(program, lambda session: _Plan(session, declaration, positions).finish(checked))


def _names_bound_by(node: Node) -> list[str]:
    name = node.child("name")
    if name is None:
        return []
    return (
        [name.text]
        if name.size == 1
        else [inner for each in name.listed("elements") for inner in _names_bound_by(each)]
    )


def _anchored(symbol: Symbol, anchor: Node, kept: list[Node]) -> tuple[Node, Node]:
    """The declaration and the signature that the anchor selects. Among a class's constructors, `kept` decides."""
    nodes = [each.node for each in symbol.declarations]
    declaration = next(
        (
            node
            for node in nodes
            if anchor in (node, *signatures_of(node)) or (node.kind, node.owner) == ("Constructor", anchor)
        ),
        None,
    )
    if declaration is None:
        raise foreign_anchor(symbol, anchor)
    if not (signatures := signatures_of(anchor)):
        raise not_callable(symbol, anchor, "a constructor")
    signatures.sort(key=lambda each: (not set(kept) <= set(each.listed("parameters")), each.child("body") is None))
    return declaration, signatures[0]


class _Plan:
    def __init__(self, session: Session, declaration: Node, positions: Positions) -> None:
        self._session = session
        self._family = family_of(session, declaration)
        self._positions = positions
        self._order = ArgumentOrder(session)
        self._splices: defaultdict[Source, list[Splice]] = defaultdict(list)
        self._commented: set[Node] = set()
        self._dropped: list[Node] = []
        self._blockers = list(self._family.blockers)

    def finish(self, checked: bool) -> ParameterChange:
        warnings = self._coverage(checked)
        for addition in self._positions.additions if self._family.calls else ():
            if addition.argument is None and not may_be_omitted(addition.parameter):
                message = f"`{addition.parameter.preview}` is required, and the calls have no value for it."
                raise invalid(message, "Give an invocationArgument, or make the parameter optional.")
        calls = sum(map(self._call, self._family.calls))
        signatures = sum(map(self._signature, self._family.signatures))
        self._keep_imports()
        blockers = sorted(set(self._blockers), key=lambda place: (place.path, place.line, place.message))
        if checked:
            hint = "Turn each into a plain call, or put its argument in a constant first; then repeat the change."
            refuse_at(
                blockers, "unsafe-invocation", f"{counted(len(blockers), 'place')} cannot follow the change.", hint
            )
        rewrite = Rewrite(
            {source.document_id: nested(source, splices) for source, splices in self._splices.items() if splices},
            removed=frozenset(node.id for node in self._dropped),
            warnings=(
                *(EditWarning("unsafe-invocation", place) for place in blockers),
                *warnings,
            ),
        )
        return ParameterChange(rewrite, signatures, calls)

    def _coverage(self, checked: bool) -> list[EditWarning]:
        warnings = list(self._family.warnings)
        for linked in self._family.names:
            if checked:
                refuse_outside_ties(linked)
                refuse_untraced_importers(linked)
                refuse_untyped_uses(linked)
            evident, conceivable = callers_through_holders(linked)
            self._blockers += [*evident, *unseen_callers(linked)]
            warnings += conceivable
            if not self._positions.keeps_calls:
                warnings += [*found_by_name(linked), *unseen_constructions(linked)]
            if linked.name != "default":
                warnings += unmanaged_mentions(linked, checked=checked)
                warnings += vague_reads(Holding(linked))
        return warnings

    def _keep_imports(self) -> None:
        """The compiler leaves out an import whose last use was a dropped argument, and with it the module's effects."""
        loading = Loading(ModuleGraph(self._session))
        for source in {node.source for node in self._dropped}:
            gone = [node for node in self._dropped if node.source is source]
            for statement in loading.imports_to_keep(
                source.document_id, gone, lambda _, lost: any(map(loading.has_effects, lost))
            ):
                line = style_of(source).newline + bare_import(statement)
                self._splices[source].append(insertion(extent_of(statement).end, line))

    def _slots(self, owner: Node, values: list[Node]) -> list[Slot] | None:
        slots = self._positions.applied_to(values)
        if slots is None:
            self._blockers.append(owner.place(f"`{owner.preview}` spreads over positions that change"))
        else:
            self._blockers += self._order.hazards(values, slots)
            self._dropped += [value for value in values if value not in slots]
        return slots

    def _call(self, call: Node) -> bool:
        slots = self._slots(call, call.listed("arguments"))
        if slots is None:
            return False
        values = [
            slot if isinstance(slot, Node) else None if isinstance(slot, Gap) else slot.argument for slot in slots
        ]
        while values and values[-1] is None:
            values.pop()
        written = [b"undefined" if value is None else value for value in values]
        if sequence := call.child("arguments"):
            splices = arrange(sequence, written)
        else:
            new = b", ".join(value for value in written if isinstance(value, bytes))
            splices = [insertion(call.end, b"(" + new + b")")] if new else []
        self._splices[call.source] += splices
        return bool(splices)

    def _signature(self, signature: Node) -> bool:
        slots, sequence = self._slots(signature, positional(signature)), signature.child("parameters")
        if slots is None or sequence is None:
            return False
        self._blockers += signature_hazards(self._session, signature, slots, self._dropped)
        written = [self._parameter(signature, slots, index) for index in range(len(slots))]
        splices = arrange(sequence, [*filter(is_this, sequence.values), *written])
        self._splices[signature.source] += splices
        comments = [each for each in comments_about(signature) if each.token not in self._commented]
        self._commented.update(each.token for each in comments)
        for comment in comments:
            self._splices[signature.source] += tag_splices(comment, signature, slots)
        return bool(splices)

    def _parameter(self, signature: Node, slots: list[Slot], index: int) -> Node | bytes:
        slot = slots[index]
        if isinstance(slot, Node):
            return slot
        later = (parameter_of(each) for each in slots[index + 1 :] if not isinstance(each, Gap))
        before_required = not all(map(may_be_omitted, later))
        if isinstance(slot, Addition):
            return slot.written_for(signature, self._positions.anchor, before_required=before_required)
        return placeholder(slot.parameter, signature, optional=not before_required)
