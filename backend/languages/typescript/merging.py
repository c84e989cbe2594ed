"""Where order matters in TypeScript and JavaScript, as far as the syntax tells."""

from pando.backend.languages.capabilities.merging import Merging, Placing, with_double_quotes
from pando.backend.languages.typescript.effects.order_of_tests import declared_test, must_keep_order
from pando.backend.languages.typescript.syntax.grammar import FUNCTION_LIKE
from pando.backend.languages.typescript.syntax.names import STRINGS
from pando.backend.model.syntax import Node

_IMPORTS = ("ImportDeclaration", "ImportEqualsDeclaration", "ImportSpecifier", "ExportDeclaration", "ExportSpecifier")
_DECLARATIONS = (
    *("FunctionDeclaration", "MethodDeclaration", "GetAccessor", "SetAccessor", "Constructor", "EnumDeclaration"),
    *("InterfaceDeclaration", "TypeAliasDeclaration", "PropertySignature", "MethodSignature"),
)
_HOLDERS = ("VariableStatement", "PropertyDeclaration", "PropertyAssignment", "EnumMember", "JsxAttribute")
_EFFECTS = (
    *("CallExpression", "NewExpression", "TaggedTemplateExpression", "AwaitExpression", "YieldExpression"),
    *("DeleteExpression", "PlusPlusToken", "MinusMinusToken", "ClassStaticBlockDeclaration"),
)
_COMPARISONS = (b"==", b"===", b"!=", b"!==", b"<=", b">=")


class TypeScriptMerging(Merging):
    def placing(self, value: Node) -> Placing:
        kind = value.kind
        if kind in _IMPORTS:
            is_for_effect = kind == "ImportDeclaration" and value.child("importClause") is None
            return Placing.FIXED if is_for_effect else Placing.IMPORT
        if kind in _DECLARATIONS or value.owner.kind == "UnionType" or declared_test(value):
            return Placing.FREE
        if kind == "ExpressionStatement" and value.children[0].kind in STRINGS:
            return Placing.PROLOGUE
        if kind == "ShorthandPropertyAssignment":
            return Placing.READS
        if kind == "ClassDeclaration":
            static = (each.owner for each in value.descendants("StaticKeyword"))
            return max((_when_evaluated(each) for each in static), default=Placing.FREE)
        # A member of an enum that has no value is numbered by its place.
        if kind not in _HOLDERS or (kind == "EnumMember" and value.child("initializer") is None):
            return Placing.FIXED
        return _when_evaluated(value)

    def must_keep_order(self, one: Node, other: Node) -> bool:
        return bool(declared_test(one) or declared_test(other)) and must_keep_order(one, other)

    def key(self, value: Node) -> bytes | None:
        test = declared_test(value)
        return test.name.encode(errors="replace") if test and test.kind == "test-case" and not test.modifiers else None

    def is_grouping(self, node: Node) -> bool:
        return node.kind in ("ParenthesizedExpression", "ParenthesizedType")

    def spelling(self, token: Node) -> bytes:
        code = super().spelling(token)
        return with_double_quotes(code) if token.kind == "StringLiteral" else code

    def is_layout(self, node: Node) -> bool:
        is_bracket = node.kind in ("OpenParenToken", "CloseParenToken")
        return super().is_layout(node) or (is_bracket and node.owner.kind == "ArrowFunction")

    def separator(self, sequence: Node) -> bytes:
        kind = sequence.owner.kind
        return b"" if kind == "JsxAttributes" else b"," if kind == "EnumDeclaration" else super().separator(sequence)


def _when_evaluated(root: Node) -> Placing:
    placing, row = Placing.FREE, root.row
    while row < root.row + root.size:
        node = Node(root.source, row)
        assigns = node.field == "operatorToken" and node.code.endswith(b"=") and node.code not in _COMPARISONS
        if assigns or node.kind in _EFFECTS:
            return Placing.FIXED
        is_name = node.kind == "Identifier" and (node.field != "name" or node.owner.kind.startswith("Shorthand"))
        if is_name or node.kind == "ThisKeyword":
            placing = Placing.READS
        row += node.size if node.kind in FUNCTION_LIKE or node.role == "type" else 1
    return placing
