"""Where a class, its instances, a function or a module can go: forwards, from each place that makes or names one.

    def kind(node): return type(node).__name__
    rows = [Num()]
    kind(rows[0])

The flow of `Num` holds `Num()`, `rows` (one container deep), `rows[0]`, `node` and `type(node)`. So whoever asks can
see that `.__name__` reads this class's name, although nothing there has a type.

It errs on the side of too much: the order of statements is ignored, all the items of a container are one, and the
`self` of a base class counts as an instance. It ends where a value is `handed` to a library, or is `lost` in a call of
something unknown. An annotation starts it anew, which brings back most of what a library returns.
"""

from collections.abc import Iterable

from pando.backend.languages.python.escapes.calls import parameter_filled, reachable_functions, takes_anything
from pando.backend.languages.python.escapes.held import KEY, Held
from pando.backend.languages.python.semantics.analysis import Analysis
from pando.backend.languages.python.semantics.meanings import is_external
from pando.backend.languages.python.semantics.targets import ClassValue, variables_among
from pando.backend.languages.python.syntax.mentions import mention_at
from pando.backend.languages.python.syntax.nodes import (
    FUNCTIONS,
    SEQUENCES,
    callee_name,
    decorator_names,
    decorators,
    enclosing,
    is_only_looked_at,
    keyword_of,
    last_name,
    named_expression,
    parameter_name,
    positional,
    spelling,
    stars_of,
)
from pando.backend.languages.python.syntax.scopes import COMPREHENSIONS, Variable, variable_at
from pando.backend.languages.python.syntax.signatures import Kind, signature_of
from pando.backend.languages.treesitter.description import words
from pando.backend.model.syntax import Node

_DEEPEST = 3
# Past this many expressions, the rest counts as lost.
_MOST = 20_000
_PASSING = ("parenthesized_expression", "await", "boolean_operator", "conditional_expression")
_PATTERNS = ("pattern_list", "tuple_pattern", "list_pattern")
# By how much the depth of a library function's result differs from that of its argument.
_FUNCTIONS = {
    **dict.fromkeys(words("cast copy deepcopy replace evolve partial update_wrapper closing proxy"), 0),
    **dict.fromkeys(words("list tuple set frozenset dict deque sorted reversed iter filter chain islice"), 0),
    **dict.fromkeys(words("next min max choice"), -1),
}
# The same for the methods of a container, from their receiver; and for the receiver, from what is put in it.
_TAKERS = {**dict.fromkeys(words("get pop popleft setdefault get_nowait"), -1), "values": 0, "copy": 0}
_STORERS = {
    **dict.fromkeys(words("append appendleft add insert set setdefault put put_nowait"), 1),
    "extend": 0,
    "update": 0,
}
_ONLY_COUNT = words("len id bool hash any all")
_ITERATORS = words("list tuple set sorted reversed iter enumerate zip map filter min max")
_COPIES = words("copy model_copy _replace")


class Flow:
    """`handed` has each value that a library gets, with the call or the decorator through which it does."""

    def __init__(self, analysis: Analysis, classes: Iterable[Node] = (), *, is_of_a_class: bool = False) -> None:
        """It `is_of_a_class` without any `classes` if no statement declares that class."""
        self._analysis = analysis
        lineages = [analysis.values.lineage(each) for each in classes]
        self._classes = list(dict.fromkeys(each for lineage in lineages for each in lineage.classes))
        self._is_of_a_class = is_of_a_class or bool(self._classes)
        self.bases = {each.name for lineage in lineages for each in lineage.externals}
        self.is_enum = any(each.startswith("enum.") or each.endswith("Choices") for each in self.bases)
        self.held: dict[Held, None] = {}
        self.handed: list[tuple[Held, Node]] = []
        self.lost: list[Held] = []
        # The classes that declare a field of this type.
        self.records: list[Node] = []
        self._waiting: list[Held] = []
        self._stored: set[tuple[Variable, Held]] = set()
        self._is_raised = False

    def add(self, held: Held) -> None:
        if 0 <= held.depth <= _DEEPEST and held not in self.held:
            self.held[held] = None
            self._waiting.append(held)

    def run(self) -> "Flow":
        while self._waiting and len(self.held) < _MOST:
            self._follow(self._waiting.pop())
        self.lost += self._waiting
        return self

    def reaches(self, node: Node) -> bool:
        return Held(node, True) in self.held or Held(node, False) in self.held

    def lacks(self, name: str) -> bool:
        """Whether none of the project's classes declares such a member."""
        return not any(Variable(each, name).declarations for each in self._classes)

    def store(self, variable: Variable, held: Held) -> None:
        """The variable gets such a value, so each use of it may be one."""
        analysis, key = self._analysis, (variable, held.at(variable.scope))
        if key in self._stored or not 0 <= held.depth <= _DEEPEST:
            return
        self._stored.add(key)
        if variable.is_member or variable.is_global:
            uses = analysis.references([variable], variable.name)
            is_attribute = variable.is_member or not variable.declarations
            untyped = (each for each in analysis.mentions(variable.name) if each.role == "attribute" and is_attribute)
            uses += [each for each in untyped if not analysis.meanings.of(each)]
            tokens = [use.token for use in uses if use.role in ("name", "attribute") and not use.in_string]
        else:
            tokens = variable.reads
        for token in tokens:
            self.add(held.at(token.owner if token.field == "attribute" else token))

    def give(self, function: Node, held: Held) -> None:
        """As its first argument."""
        for parameter in signature_of(function).positional[:1]:
            self.store(Variable(function, parameter.name), held)

    def bind(self, target: Node, held: Held) -> None:
        if target.kind in (*_PATTERNS, "tuple", "list"):
            for position, each in enumerate(target.listed("elements")):
                if held.may_be_at(position) or b"*" in target.code:
                    self.bind(each, held.at(each, -1))
        elif target.kind == "subscript":
            self.bind(target.children[0], held.at(target, 1))
        elif token := last_name(target):
            mention, meanings = mention_at(token), self._analysis.meanings
            variables = [meanings.declared(mention) or variable_at(target)]
            for variable in filter(None, variables) if any(variables) else variables_among(meanings.of(mention)):
                self.store(variable, held)
                for setter in (each for each in variable.functions if "setter" in decorator_names(each)):
                    self.give(setter, held)
            if target.kind == "attribute" and not any(variables) and not variables_among(meanings.of(mention)):
                # An attribute that no class declares, such as `g.user`, is known only by its name.
                self.store(Variable(target.source.root, mention.name), held)

    def give_back(self, function: Node, held: Held) -> None:
        """It is the function's result."""
        analysis = self._analysis
        variable = analysis.variable_of(function)
        if variable is None:
            self.lost.append(held)
        elif {"property", "cached_property"} & set(decorator_names(function)):
            self.store(variable, held)
        else:
            self.handed += [(held, each) for each in decorators(function)]
            for use in analysis.mentions(variable.name) if variable.is_member else analysis.references_to(function):
                used = named_expression(use.token)
                if used.field == "function" and function in reachable_functions(analysis, used):
                    self.add(held.at(used.owner))

    def _follow(self, held: Held) -> None:
        node = held.node
        owner = node.owner
        if node.role == "argument" or owner.kind == "keyword_argument":
            self._pass(held, owner if owner.kind == "keyword_argument" else node)
        elif node.field == "function":
            if self._is_of_a_class and not (held.is_instance or held.depth):
                self.add(Held(owner, True))
        elif node.field == "object":
            self._take_attribute(held, owner)
        elif owner.kind == "subscript" and node.field == "value":
            self._take_item(held, owner)
        elif owner.kind == "subscript" and owner.field == "left":
            self.bind(owner.children[0], held.in_tuple(node, KEY))
        elif owner.kind in _PASSING or (owner.kind == "binary_operator" and (held.depth or self.is_enum)):
            if not (owner.kind == "conditional_expression" and node == owner.children[2]):
                self.add(held.at(owner))
        elif owner.kind in ("tuple", "expression_list"):
            self.add(held.in_tuple(owner, owner.listed("elements").index(node)))
        elif owner.kind in SEQUENCES or (owner.kind in COMPREHENSIONS and node.field == "body"):
            self.add(held.at(owner, 1))
        elif owner.kind == "pair":
            self.add(held.at(owner.owner, 1) if node.field == "value" else held.in_tuple(owner.owner, KEY))
        elif owner.kind in ("list_splat", "dictionary_splat"):
            if owner.role == "argument":
                self._spread(held, owner)
            else:
                self.add(held.listed(owner.owner) if owner.kind == "list_splat" else held.at(owner.owner))
        elif owner.kind in ("binary_operator", "subscript"):
            self._operate(held, owner)
        elif owner.kind in ("for_statement", "for_in_clause") and node.field == "right":
            item = Held(node, True) if self.is_enum and not (held.is_instance or held.depth) else held.at(node, -1)
            self.bind(owner.child("left") or owner, item)
        elif owner.kind in ("assignment", "augmented_assignment", "named_expression") and node == owner.children[-1]:
            self.bind(owner.children[0], held)
            self.add(held.at(owner))
            if owner.children[0].kind == "subscript":
                self._operate(held, owner.children[0])
        elif node.role != "parameter" and owner.role == "parameter" and node.field == "value":
            self.bind(parameter_name(owner) or owner, held)
        elif owner.kind == "as_pattern" and node == owner.children[0]:
            self.bind(owner.children[-1].children[0], Held(node, True) if owner.owner.kind == "except_clause" else held)
        elif owner.kind in ("return_statement", "yield") or (owner.kind == "lambda" and node.field == "body"):
            function = enclosing(node, *FUNCTIONS) or owner
            is_entered = {"contextmanager", "asynccontextmanager"} & set(decorator_names(function))
            is_item = owner.kind == "yield" and not (is_entered or owner.children[1].code == b"from")
            self.give_back(function, held.at(node, int(is_item)))
        elif owner.kind == "raise_statement" and self._classes:
            self._raise()

    def _take_attribute(self, held: Held, attribute: Node) -> None:
        name, is_called = spelling(attribute.children[-1]), attribute.field == "function"
        if held.depth:
            if is_called and name == "items":
                self.add(held.at(attribute, -1).in_tuple(attribute, int(not held.is_key)).at(attribute.owner, 1))
            elif is_called and held.is_key and name != "copy":
                if name == "keys":
                    self.add(held.listed(attribute.owner))
            elif is_called and name in _TAKERS:
                self.add(held.at(attribute.owner, _TAKERS[name]))
        elif held.is_instance:
            if name == "__class__":
                self.add(Held(attribute))
            elif is_called and name in _COPIES:
                self.add(held.at(attribute.owner))
        elif name in ("__mro__", "__bases__"):
            self.add(held.at(attribute, 1))
        elif is_called and self._classes and self.lacks(name) and not name.startswith("__"):
            # A library's class methods mostly make instances: `model_validate`, `_make`, `from_dict`.
            self.add(Held(attribute.owner, True))
        elif self.is_enum and not is_called and not name.startswith("__"):
            self.add(Held(attribute, True))

    def _take_item(self, held: Held, item: Node) -> None:
        index = item.children[2]
        if held.depth:
            if not held.is_key and (not index.code.isdigit() or held.may_be_at(int(index.code))):
                self.add(held.at(item, 0 if index.kind == "slice" else -1))
        elif not held.is_instance:
            self.add(Held(item, self.is_enum))

    def _operate(self, held: Held, operation: Node) -> None:
        """An operand that is an object of the project gets the other through a special method."""
        others = (each for each in (operation.children[0], operation.children[-1]) if each != held.node)
        values = (value for each in others for value in self._analysis.values.of(each))
        if any(isinstance(each, ClassValue) and each.instance for each in values):
            self.lost.append(held)

    def _spread(self, held: Held, splat: Node) -> None:
        call, is_list = splat.owner, splat.kind == "list_splat"
        if not held.depth or call.kind != "call" or (held.is_key and not is_list):
            return
        skipped = positional(call).index(splat) if is_list else len(positional(call))
        for function in reachable_functions(self._analysis, call.children[0]):
            signature = signature_of(function)
            for each in (each for each in signature.parameters if takes_anything(each.node)):
                if each.kind is (Kind.REST if is_list else Kind.KEYWORDS):
                    self.store(Variable(function, each.name), held.at(splat, -1).at(splat, 1))
                elif is_list and each in signature.positional[skipped:]:
                    self.store(Variable(function, each.name), held.at(splat, -1))

    def _pass(self, held: Held, argument: Node) -> None:
        analysis, call = self._analysis, argument.owner
        name = callee_name(call)
        if call.kind != "call" or name in _ONLY_COUNT or (is_only_looked_at(argument) and name != "cast"):
            return
        if name in ("wraps", "update_wrapper"):
            self._wrap(held, call)
        callee = call.children[0]
        if functions := reachable_functions(analysis, callee):
            for function in functions:
                if parameter := parameter_filled(analysis, function, argument):
                    self.store(Variable(function, parameter.name), held.at(argument, min(stars_of(parameter.node), 1)))
            if analysis.meanings.ends(callee):
                return
        if name == "type" and len(positional(call)) == 1:
            if held.is_instance and not held.depth:
                self.add(Held(call))
        elif name == "cast" and positional(call)[:1] == [argument]:
            self.add(Held(call, bool(self._classes), held.depth))
        elif name in _ITERATORS and self.is_enum and not (held.is_instance or held.depth):
            self._pass(Held(held.node, True, 1), argument)
        elif name in ("enumerate", "zip") and held.depth and argument in positional(call):
            position = 1 if name == "enumerate" else positional(call).index(argument)
            self.add(held.at(call, -1).in_tuple(call, position).at(call, 1))
        elif name in _STORERS and callee.kind == "attribute":
            self.bind(callee.children[0], held.at(argument, _STORERS[name]))
        elif name in (*_FUNCTIONS, "map") and (
            callee.kind == "identifier" or is_external(analysis.meanings.ends(callee))
        ):
            if name != "map":
                given = held if name in ("dict", "copy", "deepcopy", "cast") else held.listed(argument)
                self.add(given.at(call, 1 if argument != held.node else _FUNCTIONS[name]))
            if name == "partial":
                self._pass_along(held, argument)
            else:
                self._call_back(call, held.at(argument, -1))
        elif any(isinstance(each, ClassValue) and not each.instance for each in analysis.values.of(callee)):
            # A record holds what it is made of.
            self.add(held.at(call, 1))
            self._fill_field(held, argument)
        elif name != "wraps" and is_external(analysis.meanings.ends(callee)):
            self.handed.append((held, call))
            self._pass_along(held, argument)
        elif name != "wraps" and not functions:
            self.lost.append(held)

    def _wrap(self, held: Held, call: Node) -> None:
        """A wrapper takes the name of what it wraps."""
        if call.owner.kind == "decorator" and (wrapper := self._analysis.variable_of(call.owner.owner)):
            self.store(wrapper, held)
        elif positional(call)[1:2] == [held.node]:
            self.bind(positional(call)[0], held)

    def _fill_field(self, held: Held, argument: Node) -> None:
        values, call = self._analysis.values, argument.owner
        for record in (each.node for each in values.of(call.children[0]) if isinstance(each, ClassValue)):
            members = (each for holder in values.lineage(record).classes[::-1] for each in holder.listed("members"))
            fields = [each.children[0] for each in members if each.children[0].child("type")]
            if name := keyword_of(argument):
                fields = [each for each in fields if each.children[0].text == name]
            else:
                fields = fields[positional(call).index(argument) :]
            for field in filter(takes_anything, fields[:1]):
                self.bind(field.children[0], held)

    def _pass_along(self, held: Held, argument: Node) -> None:
        """A library may call a function that it gets with what comes after: `submit(run, job)`, `args=(job,)`."""
        is_packed = keyword_of(argument) in ("args", "kwargs")
        for other in (each for each in argument.owner.listed("arguments") if each.row < argument.row or is_packed):
            given = (other.child("value") if keyword_of(other) else other) or other
            for function in [given] if given.kind == "lambda" else self._analysis.meanings.callees(given):
                for each in (each for each in signature_of(function).parameters if takes_anything(each.node)):
                    self.store(
                        Variable(function, each.name), held.at(argument, min(stars_of(each.node), 1) - is_packed)
                    )

    def _call_back(self, call: Node, item: Held) -> None:
        """`map`, `sorted` and their like run a function on each item."""
        for argument in call.listed("arguments") if item.depth >= 0 else ():
            given = argument.child("value") if argument.kind == "keyword_argument" else argument
            if given and given.kind == "lambda":
                self.give(given, item)
            elif given and given != item.node and (token := last_name(given)):
                for function in self._analysis.meanings.callees(given):
                    self.give(function, item)
                if token.code == b"type" and item.is_instance and not item.depth:
                    self.add(Held(call, depth=1))

    def _raise(self) -> None:
        """Any handler of one of its classes may get it."""
        if self._is_raised:
            return
        self._is_raised = True
        names = {"Exception", "BaseException", *(each.rpartition(".")[2] for each in self.bases)}
        names |= {token.text for each in self._classes if (token := each.child("name"))}
        for mention in (
            each for name in ("__exit__", "__aexit__", "exc_info") for each in self._analysis.spelled(name)
        ):
            used = named_expression(mention.token)
            for position, held in enumerate((Held(used), Held(used, True))):
                if used.field == "function" and mention.spelling == "exc_info":
                    self.add(held.in_tuple(used.owner, position))
                elif used.field == "name" and used.owner.kind == "function_definition":
                    for parameter in signature_of(used.owner).positional[position : position + 1]:
                        self.store(Variable(used.owner, parameter.name), held)
        for source in self._analysis.spelling(["except"]):
            for clause in source.root.descendants("except_clause"):
                pattern = clause.child("value")
                caught = (
                    pattern.children[0].descendants("identifier") if pattern and pattern.kind == "as_pattern" else []
                )
                if pattern and any(each.text in names for each in caught):
                    self.bind(pattern.children[-1].children[0], Held(pattern, True))
