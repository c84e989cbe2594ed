"""Carrying a change of one signature to its whole family and their calls."""

from pando.backend.languages.python.edit.changes import Changes, draft, is_draft
from pando.backend.languages.python.effects.expressions import Effects
from pando.backend.languages.python.effects.timing import body_of, running
from pando.backend.languages.python.parameters.calls import Argument, Call, UnsafeError, lost_or_reordered, value_of
from pando.backend.languages.python.parameters.family import Family, Invocation
from pando.backend.languages.python.parameters.forwarded_arguments import forwarding_calls, ignores_arguments
from pando.backend.languages.python.parameters.signatures import Change, followed
from pando.backend.languages.python.semantics.analysis import Analysis
from pando.backend.languages.python.syntax.docstrings import Docstring, docstrings_of
from pando.backend.languages.python.syntax.nodes import callee_name, class_of, keyword_of
from pando.backend.languages.python.syntax.signatures import Kind, Parameter, signature_of
from pando.backend.model.refusal import EditWarning
from pando.backend.model.risks import Risk
from pando.backend.model.syntax import Node


class Rewriting:
    """`obstacles` are the places that cannot follow, and are left as they are. Those that only may not are risks."""

    def __init__(self, analysis: Analysis, family: Family, anchor: Change, changes: Changes) -> None:
        self._family, self._anchor, self._changes = family, anchor, changes
        self._effects = Effects(analysis)
        self.obstacles: list[EditWarning] = []
        self.followers: dict[Node, Change] = {anchor.function: anchor}
        self._forwarding: set[Node] = set()
        # Whether every call that worked before still means the same as it stands.
        self._is_compatible = self._fits_any_call()
        for function in (each for each in family.functions if each != anchor.function):
            self._follow(function)
        self.signature_count = sum(map(self._signature, self.followers.values()))
        self.invocation_count = sum(map(self._call, family.invocations.values()))
        if not self._is_compatible:
            escapes = family.escapes.items()
            changes.warnings += [Risk("indirect-call", e.place(f"`{e.preview}` {reason}")) for e, reason in escapes]
            for each in family.findings:
                (changes.warnings if isinstance(each, Risk) else self.obstacles).append(each)

    def _fits_any_call(self) -> bool:
        try:
            return not Call(self._anchor, [], True, lambda _: True).rewritten(self._effects)
        except UnsafeError:
            return False

    def _refuse(self, node: Node, reason: str, joint: str = " ") -> None:
        self.obstacles.append(EditWarning("unsafe-invocation", node.place(f"`{node.preview}`{joint}{reason}")))

    def _follow(self, function: Node) -> None:
        calls, own = forwarding_calls(function), signature_of(function)
        is_related = all(each in self._family.invocations or callee_name(each) == "__new__" for each in calls)
        if calls and is_related:
            self._forwarding.update(calls)
        elif ignores_arguments(function):
            return
        elif own.only(Kind.REST) and len(own.positional) < len(self._anchor.old.positional):
            if not self._is_compatible:
                self._refuse(function, "takes positions that change through `*`")
        elif change := followed(self._anchor, function):
            self.followers[function] = change
        else:
            self._refuse(function, "has parameters that do not fit the new list")

    def _signature(self, change: Change) -> bool:
        function, changes = change.function, self._changes
        if change.old.nodes == change.new.nodes:
            return False
        old, new = ([e for node in one.nodes if (e := node.child("value"))] for one in (change.old, change.new))
        if problem := lost_or_reordered(self._effects, old, new):
            self._refuse(function, problem, ": ")
        for node in running(body_of(function)):
            if callee_name(node) in ("locals", "vars") and not node.listed("arguments"):
                self._refuse(node, "has the parameters as its keys")
        if sequence := function.child("parameters"):
            changes.arrange(sequence, change.written)
            if function.kind == "lambda" and not change.written:
                changes.removed.add(sequence)
        else:
            end = function.children[0].end
            changes.splice(function, end, end, b" " + b", ".join(each.code for each in change.written))
        is_overload = function != [each for each in self.followers if class_of(each) == class_of(function)][-1]
        for string in docstrings_of(function, with_class=not is_overload):
            if (text := Docstring(string, change.old.names).rearranged(change.new.names)) != string.code:
                changes.respell(string, text)
        return True

    def _is_shared(self, change: Change, parameter: Parameter) -> bool:
        origin = change.origins.get(parameter.node, parameter.node)
        return all(
            each.is_named and each.name == parameter.name
            for other in self.followers.values()
            for each in other.new.parameters
            if other.origins.get(each.node, each.node) == origin
        )

    def _call(self, invocation: Invocation) -> bool:
        call, skipped = invocation.call, invocation.skipped
        sequence = call.child("arguments")
        if call in self._forwarding or sequence is None or self._changes.is_gone(call):
            return False
        change = self.followers.get(invocation.function, self._anchor)
        given = sequence.values if sequence.is_list else [sequence]
        try:
            if len(given) < skipped or any("splat" in e.kind or keyword_of(e) for e in given[:skipped]):
                if self._is_compatible:
                    return False
                raise UnsafeError("its receiver is not passed plainly")
            reading = Call(change, given[skipped:], invocation.is_open, lambda each: self._is_shared(change, each))
            arguments = [*map(Argument, given[:skipped]), *reading.rewritten(self._effects)]
        except UnsafeError as error:
            self._refuse(call, str(error), ": ")
            return False
        if arguments == [Argument(each, keyword_of(each)) for each in given]:
            return False
        self._write(sequence, arguments)
        return True

    def _write(self, sequence: Node, arguments: list[Argument]) -> None:
        changes = self._changes
        if not sequence.is_list:
            # A generator that is the only argument shares the call's parentheses.
            parts: list[bytes | Node] = []
            for each in arguments:
                parts += [b", ", _label(each), each.node.code if is_draft(each.node) else each.node]
            changes.replace(sequence, b"(", *parts[1:], b")")
            return
        values = []
        for each in arguments:
            node = each.node
            if is_draft(node):
                node = draft((_label(each) + node.code).decode(), "arguments")[0]
            elif each.keyword != keyword_of(node):
                brackets = (b"(", b")") if node.kind == "named_expression" else (b"", b"")
                changes.replace(node, _label(each) + brackets[0], value_of(node), brackets[1])
            values.append(node)
        changes.arrange(sequence, values)


def _label(argument: Argument) -> bytes:
    return f"{argument.keyword}=".encode() if argument.keyword else b""
