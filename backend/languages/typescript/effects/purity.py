"""Which calls, property reads and spreads are known to run none of the program's code and to change nothing."""

import re
from functools import cached_property

from pando.backend.languages.typescript.compiler.checker import Meaning
from pando.backend.languages.typescript.compiler.paths import is_managed
from pando.backend.languages.typescript.compiler.sessions import Session
from pando.backend.languages.typescript.syntax.grammar import CALLS
from pando.backend.languages.typescript.syntax.names import STRINGS, spelling
from pando.backend.languages.typescript.syntax.uses import unwrapped
from pando.backend.model.syntax import Node

_GET_ACCESSOR = 0x8000
_GETTER = re.compile(rb"\bget\s+[\"']?(#?[\w$\x80-\xff]+)[\"']?\s*\(|\bdefineProperty\([^,]+,\s*[\"'`]([^\"'`]+)")
_PURE_CALLS = re.compile(
    rb"Symbol(?:\.for)?|String|Number|Boolean|BigInt|RegExp|parseInt|parseFloat|isNaN|isFinite|Math\.\w+|Date(?:\.now)?"
    rb"|Number\.is\w+|Array\.isArray|Object\.(?:is|keys|getPrototypeOf)|(?:Type|Range|Syntax)?Error"
)
_ANNOTATED_PURE = re.compile(rb"[@#]__PURE__")
_PURE_METHODS = frozenset(
    b"at charAt concat endsWith has includes indexOf join padEnd padStart repeat slice split startsWith stringify "
    b"substring toFixed toISOString toLowerCase toString toUpperCase trim".split()
)
# These iterate over their argument or change it, which is harmless only if it is made on the spot.
_PURE_ON_LITERALS = re.compile(rb"(?:Weak)?(?:Map|Set)|Array|Object\.(?:freeze|seal|create)|Promise\.resolve")
_LITERALS = ("ArrayLiteralExpression", "ObjectLiteralExpression", "NumericLiteral", "NullKeyword", *STRINGS)


class Purity:
    """Pass `is_harmless` to `effects_in`. What may be a getter, and any other call, counts as an effect."""

    def __init__(self, session: Session) -> None:
        self._session = session

    def is_harmless(self, node: Node) -> bool:
        if node.kind in CALLS:
            return self._is_pure_call(node)
        if node.kind == "PropertyAccessExpression":
            name = node.children[-1]
            return self._is_plain(spelling(name), [self._session.meaning_at(name)])
        if node.kind == "ElementAccessExpression":
            subject, key = node.children[0], node.child("argumentExpression")
            return self._has_plain(subject, key) if key and key.kind in STRINGS else self._is_plain_data(subject)
        if node.kind == "ObjectBindingPattern":
            return all(self.is_plain_element(element) for element in node.listed("elements"))
        subject = node if node.kind == "ArrayBindingPattern" else node.children[-1]
        return self._is_plain_data(subject) if node.kind == "SpreadAssignment" else self._is_array(subject)

    def is_plain_element(self, element: Node) -> bool:
        """Whether an element of an object pattern reads no getter."""
        if element.child("dotDotDotToken"):
            return self._is_plain_data(element.owner)
        return self._has_plain(element.owner, element.children[0])

    @cached_property
    def _getter_names(self) -> set[str]:
        """A getter anywhere may stand behind a type that shows a plain property of its name."""
        program = self._session.program
        texts = (program.content(entry) for entry in program.manifest if is_managed(entry))
        return {(found[1] or found[2]).decode() for text in texts for found in _GETTER.finditer(text)}

    def _is_plain(self, name: str, meanings: list[Meaning | None]) -> bool:
        known = [each for each in meanings if each]
        if any(each.symbol.flags & _GET_ACCESSOR and not each.is_standard for each in known):
            return False
        if not known:
            return name not in self._getter_names
        return name not in self._getter_names or not any(
            not each.declarations
            or any(node.kind in ("PropertySignature", "PropertyDeclaration", "Parameter") for node in each.declarations)
            for each in known
        )

    def _has_plain(self, subject: Node, key: Node) -> bool:
        checker = self._session.checker_at(subject)
        found = checker.properties([(checker.type_at(subject), spelling(key))])[0]
        return key.size == 1 and self._is_plain(spelling(key), [*found])

    def _is_array(self, subject: Node) -> bool:
        checker = self._session.checker_at(subject)
        type_ = checker.type_at(subject)
        return type_ is not None and bool(checker.call("isArrayLikeType", type=type_.id))

    def _is_plain_data(self, subject: Node) -> bool:
        """Whether the type is known, and none of its properties can be a getter."""
        checker = self._session.checker_at(subject)
        [parts] = checker.constituents(checker.types_of("getTypeAtLocation", [subject]))
        found = checker.each("getPropertiesOfType", ({"type": part.id} for part in parts))
        properties = [each for some in found for each in some or ()]
        plain = not any(each["flags"] & _GET_ACCESSOR or each["name"] in self._getter_names for each in properties)
        return bool(parts) and (plain or self._is_array(subject))

    def _is_pure_call(self, call: Node) -> bool:
        callee = call.child("expression")
        if callee is None:
            return False
        if _ANNOTATED_PURE.search(call.source.text, call.full_start, call.start):
            return True
        if callee.kind == "PropertyAccessExpression" and callee.children[-1].code in _PURE_METHODS:
            return self._is_standard(callee.children[-1])
        on_literals = all(unwrapped(each).kind in _LITERALS for each in call.listed("arguments")[:1])
        if not (_PURE_CALLS.fullmatch(callee.code) or (on_literals and _PURE_ON_LITERALS.fullmatch(callee.code))):
            return False
        return self._is_standard(call.source.token_at(callee.start))

    def _is_standard(self, name: Node) -> bool:
        meaning = self._session.meaning_at(name)
        return meaning is not None and meaning.is_standard
