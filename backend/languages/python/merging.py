"""Where order matters in Python, as far as the syntax tells."""

from pando.backend.languages.capabilities.merging import Placing, with_double_quotes
from pando.backend.languages.python.effects.timing import is_typing_guard, running, top_statement
from pando.backend.languages.treesitter.merging import DescribedMerging
from pando.backend.model.syntax import Node

_EFFECTS = ("call", "await", "yield", "named_expression")


class PythonMerging(DescribedMerging):
    def placing(self, value: Node) -> Placing:
        if value.role == "element":
            if value.owner.kind in self.language.description.imports:
                return Placing.IMPORT
            return Placing.FREE if top_statement(value).code.startswith(b"__all__") else Placing.FIXED
        if is_typing_guard(value):
            return Placing.IMPORT
        if value.kind in ("pair", "keyword_argument"):
            return _when_evaluated(value)
        assignment = value.children[0] if value.kind == "expression_statement" else None
        if assignment is None or assignment.kind != "assignment":
            return super().placing(value)
        # The fields of a dataclass, a named tuple or an enum are taken in order.
        is_field = value.role == "member" and (assignment.child("type") or value.owner.listed("arguments"))
        target, assigned = assignment.children[0], assignment.child("right")
        if is_field or assigned is None or target.kind != "identifier":
            return Placing.FIXED
        return _when_evaluated(assigned)

    def spelling(self, token: Node) -> bytes:
        code = super().spelling(token)
        return with_double_quotes(code) if token.kind in ("string", "string_start", "string_end") else code

    def is_layout(self, node: Node) -> bool:
        return super().is_layout(node) or (node.kind in ("(", ")") and node.owner.kind == "import_from_statement")

    def key(self, value: Node) -> bytes | None:
        return self.spelling(value.children[0]) if value.kind in ("pair", "keyword_argument") else None


def _when_evaluated(root: Node) -> Placing:
    kinds = {node.kind for node in running(root)}
    return Placing.FIXED if kinds.intersection(_EFFECTS) else Placing.READS if "identifier" in kinds else Placing.FREE
