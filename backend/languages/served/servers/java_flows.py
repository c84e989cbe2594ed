"""Following the values of a Java type to where they are made text, or leave the project.

    Object shown = Mood.GLAD;      the variable holds one, so each of its mentions is followed
    all.add(shown);                so does the list
    System.out.println(all);       text

It follows variables, parameters and results whatever their types, and does not tell one call of a method from
another. Java's core library is taken to keep what it is given and to give it back, unless the call is known to print.
"""

import re
from collections.abc import Iterable, Iterator

from pando.backend.languages.served.analysis import Analysis
from pando.backend.languages.served.meanings import declarations_of
from pando.backend.languages.served.names import Mention
from pando.backend.languages.treesitter.description import first_child, words
from pando.backend.model.facts import Declaration
from pando.backend.model.syntax import Node

TYPES = ("class", "interface", "enum")
_NAMELESS = re.compile(
    r"Override|Deprecated|Suppress\w*|SafeVarargs|FunctionalInterface|Nullable|No[nt][Nn]ull|Check\w+|Generated|\w*Test"
    r"|Before\w*|After\w*|Disabled|Ignore|DisplayName|Nested|Tag|RunWith|ExtendWith|Mock|Rule|TempDir|VisibleForTesting"
)
_CORE = re.compile(r"/(?:java\.base|rt\.jar)/")
_GIVES_TEXT = words("name toString valueOf")
_PRINTS = re.compile(
    r"print\w*|format\w*|append|insert|valueOf|(?:deepT|t)oString|log|getLog\w*|trace|debug|info|warn\w*|error"
)
# What these return is not what they were given. The result of a `map` is followed from its function.
_GIVES_OTHER = re.compile(
    r"ordinal|size|count|hash\w*|equals|compare\w*|contains\w*|\w*[iI]ndexOf|is[A-Z]\w*|\w+Match|get\w*Name|map\w*|flatMap"
)
_PASSING_ON = words(
    "parenthesized_expression cast_expression ternary_expression array_access array_initializer "
    "array_creation_expression array_type generic_type scoped_type_identifier wildcard class_literal lambda_expression"
)
_RETURNING = ("method_declaration", "lambda_expression")
_SHORT_CASE = ("expression_statement", "switch_rule")
_CALLS = words("method_invocation object_creation_expression explicit_constructor_invocation enum_constant")


def framework_annotations(node: Node) -> list[Node]:
    """Those of a declaration that are not known to leave its name alone."""
    named = ((each, each.child("name")) for each in node.listed("modifiers"))
    return [each for each, name in named if name and not _NAMELESS.fullmatch(name.text.rpartition(".")[2])]


class Flow:
    """`texts` and `exits` are the places where a value is made text, and where a library or a framework gets it.

    A record's text has its components' texts. An encoder reads the fields of any class, for which `through_fields` is.
    """

    def __init__(self, analysis: Analysis, start: Iterable[Declaration], *, through_fields: bool) -> None:
        self.texts: list[Node] = []
        self.exits: list[Node] = []
        self._analysis = analysis
        self._through_fields = through_fields
        self._holders = list(start)
        self._followed: set[Node] = set()
        self._filled: set[Declaration] = set()
        for holder in self._holders:
            self._follow_holder(holder)

    def _hold(self, declarations: Iterable[Declaration | None]) -> None:
        self._holders += [each for each in dict.fromkeys(declarations) if each and each not in self._holders]

    def _follow_holder(self, holder: Declaration) -> None:
        """A type, a variable or a method."""
        engine, node = self._analysis.engine, holder.node
        for mention in self._analysis.linked_names(holder).mentions:
            if not engine.declared_by(mention.token):
                self._follow(mention.token)
        if holder.kind in TYPES:
            self._follow_itself(holder)
        for callback in self._given_to(holder):
            self._call_back(callback)
        method = node if holder.kind == "method" else node.owner if node.role == "parameter" else None
        if method and method.kind == "method_declaration" and framework_annotations(method):
            self.exits.append(node)
        is_field = holder.kind == "property"
        if (is_field and not _is_static(node.owner)) or _is_component(node):
            around = self._type_around(node)
            if around and (self._through_fields or not is_field or framework_annotations(around.node)):
                self._hold([around])

    def _follow_itself(self, declared: Declaration) -> None:
        """A type's own code has the value as `this`, and so has that of the types above it."""
        types = [declared]
        for each in types:
            for node in each.node.descendants("this", "super", "method_invocation"):
                if self._type_around(node) != each:
                    continue
                if node.kind != "method_invocation":
                    self._follow(node)
                elif not node.child("object") and _callee(node).text in (*_GIVES_TEXT, "values"):
                    self._use(node, _callee(node))
            above = (own for own in each.node.children if own.field in ("superclass", "interfaces"))
            names = (name for own in above for name in own.descendants("type_identifier"))
            types += [own for name in names for own in self._meant(name) if own.kind in TYPES and own not in types]

    def _follow(self, value: Node) -> None:
        """From an expression or a written type, up to what takes it."""
        if value in self._followed:
            return
        self._followed.add(value)
        around, engine = value.owner, self._analysis.engine
        if value.role == "argument" and around.kind in _CALLS:
            self._hand(around, around.listed("arguments").index(value))
        elif value.field == "object" and around.kind == "method_invocation":
            self._use(around, _callee(around))
        elif around.kind == "method_reference" and value != around.children[-1]:
            self._use(around, around.children[-1])
        elif around.kind in ("method_reference", "method_invocation", "object_creation_expression"):
            self._follow(around)
        elif around.kind in _PASSING_ON or (around.kind == "field_access" and value.field == "field"):
            if value.field not in ("condition", "index") and not _qualifies(value):
                self._follow(around)
        elif around.kind in ("binary_expression", "assignment_expression") and first_child(around, "+", "+="):
            self.texts.append(value)
        elif around.kind == "assignment_expression" and value.field == "right":
            self._fill(around.children[0])
            self._follow(around)
        elif around.kind == "return_statement":
            self._return(around)
        elif around.kind == "yield_statement" or (around.kind, around.owner.kind) == _SHORT_CASE:
            self._follow(next((each for each in around.ancestors() if each.kind == "switch_expression"), value))
        elif around.kind == "instanceof_expression" and (name := around.child("name")):
            member = next((each for each in around.ancestors() if each.role == "member"), None)
            for mention in engine.mentions(name.source, name.text, member):
                self._follow(mention.token)
        elif around.kind in ("superclass", "type_list") and around.owner.kind != "permits":
            self._hold([self._type_around(around)])
        elif around.row:
            declarators = [each for each in around.children if each.kind == "variable_declarator"]
            self._hold(map(engine.declaration_at, declarators or [around]))

    def _return(self, statement: Node) -> None:
        function = next((each for each in statement.ancestors() if each.kind in _RETURNING), None)
        if function and function.kind == "lambda_expression":
            self._follow(function)
        elif function:
            self._hold([self._analysis.engine.declaration_at(function)])

    def _use(self, call: Node, name: Node) -> None:
        """A method is called on the value. One of the project's has it as `this`."""
        if self._code_of(name):
            return
        if name.text in _GIVES_TEXT:
            self.texts.append(name)
            return
        for argument in call.listed("arguments"):
            self._call_back(argument)
        if not _GIVES_OTHER.fullmatch(name.text):
            self._follow(call)

    def _hand(self, call: Node, position: int) -> None:
        name, arguments = _callee(call), call.listed("arguments")
        if called := self._code_of(name):
            parameters = [_parameters(each) for each in called]
            self._hold(self._declared(some[min(position, len(some) - 1)]) for some in parameters if some)
        elif _PRINTS.fullmatch(name.text):
            self.texts.append(arguments[position])
        elif not any(_CORE.match(each.outside) for each in self._analysis.targets(Mention.of(name))):
            self.exits.append(arguments[position])
        elif arguments[position].kind in ("lambda_expression", "method_reference"):
            self._follow(call)
        elif not _GIVES_OTHER.fullmatch(name.text):
            self._follow(call)
            for each in arguments:
                self._call_back(each)
            self._fill(call.child("object"))

    def _fill(self, container: Node | None) -> None:
        """A variable gets the value, or the object that it refers to does, which its caller has too."""
        while container and container.kind != "identifier":
            container = container.child("field") or container.child("name") or container.child("array")
        for each in self._meant(container) if container else ():
            if each.kind not in TYPES and each not in self._filled:
                self._filled.add(each)
                self._hold([each])
                for given in self._given_to(each):
                    self._fill(given)

    def _call_back(self, function: Node) -> None:
        """A function may be called with the value."""
        if function.kind == "lambda_expression":
            self._hold(map(self._declared, _parameters(function)))
        elif function.kind == "method_reference":
            name = function.children[-1]
            called = self._code_of(name)
            self._hold(self._declared(each) for own in called for each in _parameters(own))
            if not called and (name.text in _GIVES_TEXT or _PRINTS.fullmatch(name.text)):
                self.texts.append(name)

    def _given_to(self, variable: Declaration) -> Iterator[Node]:
        """Its first value, or for a parameter the arguments."""
        node = variable.node
        if value := node.child("value"):
            yield value
        method = self._analysis.engine.declaration_at(node.owner) if node.role == "parameter" else None
        for mention in self._analysis.linked_names(method).mentions if method else ():
            position = node.owner.listed("parameters").index(node)
            yield from mention.token.owner.listed("arguments")[position : position + 1]

    def _code_of(self, name: Node) -> list[Node]:
        """The project's methods and constructors that a call may run. A record stands for its own constructor."""
        found = []
        for each in self._meant(name):
            if each.kind == "method":
                found += [own.node for own in self._analysis.linked_names(each).declarations]
            elif each.kind in (*TYPES, "enum-member") and name.owner.kind != "method_invocation":
                holder = each.node if each.kind in TYPES else each.node.owner
                found += [holder, *holder.descendants("constructor_declaration")]
            elif each.kind not in TYPES:
                found.append(each.node)
        return found

    def _meant(self, name: Node) -> list[Declaration]:
        return [each for meaning in self._analysis.meanings.of(Mention.of(name)) for each in declarations_of(meaning)]

    def _declared(self, parameter: Node) -> Declaration | None:
        return self._analysis.engine.declaration_at(first_child(parameter, "variable_declarator") or parameter)

    def _type_around(self, node: Node) -> Declaration | None:
        around = map(self._analysis.engine.declaration_at, node.ancestors())
        return next((each for each in around if each and each.kind in TYPES), None)


def _callee(call: Node) -> Node:
    """The name of a method or a class, or `this` or `super`."""
    name = call.child("name") or call.child("type") or call.child("constructor") or call
    while name.size > 1:
        name = name.children[0 if name.kind == "generic_type" else -1]
    return name


def _parameters(function: Node) -> list[Node]:
    listed = function.child("parameters")
    return [] if listed is None else listed.values if listed.is_list else [listed]


def _is_component(variable: Node) -> bool:
    parameter = variable.owner if variable.owner.kind == "spread_parameter" else variable
    return parameter.role == "parameter" and parameter.owner.kind == "record_declaration"


def _qualifies(name: Node) -> bool:
    """As `Outer` does in `Outer.Inner`."""
    return name.owner.kind == "scoped_type_identifier" and name.end < name.owner.end


def _is_static(field: Node) -> bool:
    return any(each.code == b"static" for each in field.listed("modifiers"))
