"""The compiler's kinds and fields, and the roles that the tools show for them."""

from importlib.resources import files

import numpy as np

from pando.backend.model.syntax import LIST, VOCABULARY

_LINES = [line.split() for line in files(__package__).joinpath("kinds.txt").read_text().splitlines()[1:]]
KIND_NAMES = [line[0] for line in _LINES]
KIND = {name: number for number, name in enumerate(KIND_NAMES)}
FIELDS = {line[0]: line[1:] for line in _LINES}
FIRST_INNER_KIND = KIND["QualifiedName"]

FUNCTIONS = ("FunctionDeclaration", "FunctionExpression", "ArrowFunction")
METHODS = ("MethodDeclaration", "GetAccessor", "SetAccessor", "Constructor")
FUNCTION_LIKE = (*FUNCTIONS, *METHODS)
CLASSES = ("ClassDeclaration", "ClassExpression")
CALLS = ("CallExpression", "NewExpression", "TaggedTemplateExpression")
ACCESSES = ("PropertyAccessExpression", "ElementAccessExpression")

KEYWORDS = {name[:-7].lower(): name for name in KIND_NAMES if name.endswith("Keyword")}
RESERVED_WORDS = frozenset(
    {word for word, name in KEYWORDS.items() if KIND[name] <= KIND["YieldKeyword"]} | {"await", "arguments", "eval"}
)

# Operators of binary expressions are nodes of the compiler's own, so only these are found between its nodes.
PUNCTUATION = {
    "{": "OpenBraceToken",
    "}": "CloseBraceToken",
    "(": "OpenParenToken",
    ")": "CloseParenToken",
    "[": "OpenBracketToken",
    "]": "CloseBracketToken",
    ".": "DotToken",
    "...": "DotDotDotToken",
    ";": "SemicolonToken",
    ",": "CommaToken",
    "<": "LessThanToken",
    "</": "LessThanSlashToken",
    ">": "GreaterThanToken",
    "=>": "EqualsGreaterThanToken",
    "+": "PlusToken",
    "-": "MinusToken",
    "*": "AsteriskToken",
    "/": "SlashToken",
    "++": "PlusPlusToken",
    "--": "MinusMinusToken",
    "&": "AmpersandToken",
    "|": "BarToken",
    "!": "ExclamationToken",
    "~": "TildeToken",
    "?": "QuestionToken",
    ":": "ColonToken",
    "@": "AtToken",
    "=": "EqualsToken",
}

_LIST_ROLES = {
    "parameters": ("parameters", "parameter"),
    "typeParameters": ("type-parameters", "type-parameter"),
    "typeArguments": ("type-arguments", "type-argument"),
    "arguments": ("arguments", "argument"),
    "statements": ("statements", "statement"),
    "members": ("members", "member"),
    "modifiers": ("modifiers", "modifier"),
    "elements": ("elements", "element"),
    "properties": ("properties", "property"),
    "clauses": ("clauses", "clause"),
    "heritageClauses": ("clauses", "clause"),
    "declarations": ("declarations", "declaration"),
    "types": ("child", "type"),
}
_SCALAR_ROLES = {
    **{field: field for field in ("name", "body", "type", "initializer", "condition", "expression")},
    **dict.fromkeys(("statement", "tryBlock", "block", "caseBlock"), "body"),
    **dict.fromkeys(("thenStatement", "whenTrue"), "then"),
    **dict.fromkeys(("elseStatement", "whenFalse"), "else"),
    "objectAssignmentInitializer": "initializer",
    "catchClause": "clause",
    "variableDeclaration": "declaration",
    "typeParameter": "type-parameter",
}


def _roles(kind: str, field: str) -> tuple[str, str]:
    """The role of the node in this field, and of its values if it is a list."""
    if field == "expression" and kind in ("IfStatement", "WhileStatement", "DoStatement"):
        return "condition", "child"
    return _LIST_ROLES.get(field) or (_SCALAR_ROLES.get(field, "child"), "child")


MOST_FIELDS = 8
# By the compiler's number for a kind: its code. By that number and a field's position: (field, role, value role).
KIND_CODES = np.array([VOCABULARY.code(name) for name in KIND_NAMES], np.uint16)
SLOT_CODES = np.array(
    [
        [
            [VOCABULARY.code(name) for name in (field, *_roles(kind, field))]
            for field in (FIELDS[kind] + [""] * (MOST_FIELDS + 1))[: MOST_FIELDS + 1]
        ]
        for kind in KIND_NAMES
    ],
    np.uint16,
)
LIST_KIND = KIND[LIST]
