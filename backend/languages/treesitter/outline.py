"""Signatures and outlines, from the roles of lists."""

from pando.backend.languages.capabilities.outline import Outlining
from pando.backend.languages.shared.outlines import bodies, is_spelled_out, signature_line, tokens_and_bodies
from pando.backend.languages.treesitter.language import DescribedLanguage
from pando.backend.model.facts import Declaration
from pando.backend.model.syntax import Node

_BODIES = ("statements", "members", "clauses", "declarations")
_LITERALS = ("elements", "properties")


class DescribedOutlining(Outlining):
    language: DescribedLanguage

    def signature(self, node: Node) -> str:
        walked = tokens_and_bodies(node, _is_body)
        return signature_line((each, is_body) for each, is_body in walked if each.field != "documentation")

    def parts(self, node: Node) -> list[Node]:
        return [part for body in bodies(node, _is_body) for part in body.values]

    def is_container(self, node: Node) -> bool:
        roles = {body.role for body in bodies(node, _is_body)}
        return not self.is_callable(node) and "statements" not in roles and not roles.isdisjoint(_BODIES)

    def is_callable(self, node: Node) -> bool:
        return node.kind in self.language.description.callables

    def full_name(self, declaration: Declaration) -> str:
        if not (receiver := self.language.description.receiver(declaration.node)):
            return declaration.name
        holder = next(iter(receiver.descendants("type_identifier")), receiver)
        return f"{holder.text}.{declaration.name}"


def _is_body(sequence: Node, root: Node) -> bool:
    if sequence.role in _LITERALS:
        return not is_spelled_out(sequence, root)
    return sequence.role in _BODIES
