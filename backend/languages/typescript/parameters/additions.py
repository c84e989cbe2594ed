"""New parameters and their arguments, in the form that each signature needs."""

from dataclasses import dataclass

from pando.backend.languages.capabilities.parameters import NewParameter
from pando.backend.languages.interface import Language, Unparsed
from pando.backend.languages.typescript.components.markup.tree import dialect_of, is_javascript
from pando.backend.languages.typescript.parameters.signatures import is_this, is_variadic, name_of
from pando.backend.languages.typescript.syntax.concrete_tree import TRIVIA
from pando.backend.model.refusal import invalid
from pando.backend.model.syntax import Node, Source
from pando.backend.model.text import clip

_LITERAL_TYPES = {
    **dict.fromkeys(("StringLiteral", "NoSubstitutionTemplateLiteral", "TemplateExpression"), b"string"),
    **dict.fromkeys(("TrueKeyword", "FalseKeyword"), b"boolean"),
    "NumericLiteral": b"number",
    "BigIntLiteral": b"bigint",
}


@dataclass(frozen=True, eq=False)
class Addition:
    """`parameter` is `code` parsed by itself."""

    code: bytes
    parameter: Node
    argument: bytes | None

    def written_for(self, signature: Node, anchor: Node, *, before_required: bool) -> bytes:
        """A signature without a body takes no default or modifier, and JavaScript beside TypeScript takes no type."""
        parameter = self.parameter
        name, annotation, default = map(parameter.child, ("name", "type", "initializer"))
        head = (b"..." if is_variadic(parameter) else b"") + (name.code if name else b"")
        if is_javascript(signature.source) and not is_javascript(anchor.source):
            return head + (b" = " + default.code if default else b"")
        if signature.child("body") or not (default or parameter.child("modifiers")):
            return self.code
        written = annotation.code if annotation else default and _literal_type(default)
        if not written:
            raise invalid(
                f"`{parameter.preview}` needs a type, since {signature.place('')} can take no default.",
                "Write it as `name: Type = value`.",
            )
        if default and before_required:
            is_plain = annotation is None or annotation.kind not in (
                "FunctionType",
                "ConstructorType",
                "ConditionalType",
            )
            return head + b": " + (written if is_plain else b"(" + written + b")") + b" | undefined"
        return head + (b"?: " if default or parameter.child("questionToken") else b": ") + written


def _literal_type(value: Node) -> bytes | None:
    return _LITERAL_TYPES.get((value.children[-1] if value.code.startswith(b"-") else value).kind)


def read_addition(language: Language, new: NewParameter, anchor: Node) -> Addition:
    code = new.code.strip().encode()
    parameter = _parsed(language, anchor.source, b"class C { constructor(", code, b") {} }", "parameters")
    if parameter is None or is_this(parameter):
        hint = 'Give one parameter, such as "trace: boolean", without a comma or a line comment after it.'
        raise invalid(f"newParameter {clip(new.code, 80)!r} is not one positional parameter.", hint)
    if new.argument is None:
        return Addition(code, parameter, None)
    given = new.argument.strip().encode()
    argument = _parsed(language, anchor.source, b"f(", given, b")", "arguments")
    if argument is None or (is_variadic(argument) and not is_variadic(parameter)):
        hint = 'Give one expression, such as "false". Only a rest parameter takes a spread.'
        raise invalid(f"invocationArgument {clip(new.argument, 80)!r} is not one argument.", hint)
    return Addition(code, parameter, given)


def _parsed(language: Language, like: Source, before: bytes, code: bytes, after: bytes, field: str) -> Node | None:
    """The one value that the code makes in a list, if it makes that and no more."""
    text = before + code + after
    table = language.parse([Unparsed(*dialect_of(like), text)])[0]
    root = Source(like.document_id, *dialect_of(like), text, table).root
    sequence = next((each for each in root.descendants("SyntaxList") if each.field == field), None)
    if sequence is None or len(sequence.children) != 1 or len(root.listed("statements")) != 1:
        return None
    value, closing = sequence.children[0], len(before) + len(code)
    trailing = TRIVIA.match(text, value.end)
    is_whole = all(
        each.start < each.end and each.kind != "Unknown" for each in value.descendants("Identifier", "Unknown")
    )
    return value if is_whole and value.end <= closing and trailing and trailing.end() == closing else None


def placeholder(missing: Node, signature: Node, *, optional: bool) -> bytes:
    """A parameter for a position that a shorter signature did not name, and must now skip."""
    name = b"_" + (name_of(missing) or b"unused").lstrip(b"_")
    while name in signature.code:
        name += b"_"
    if is_javascript(signature.source):
        return name
    is_overload = signature.child("body") is None and signature.owner == missing.owner.owner
    return name + (b"?" if optional else b"") + (b": undefined" if is_overload else b": unknown")
