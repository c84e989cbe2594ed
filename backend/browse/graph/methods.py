"""The methods that a chain may call. A whole chain is checked against this list before any of it runs."""

import difflib
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import partial

from pando.backend.browse.graph.chain import Argument, ChainFault, MethodCall, parse_chain
from pando.backend.browse.graph.code_graph import CodeGraph, is_graph_id
from pando.backend.browse.graph.vertices import EDGE_KINDS, NODE_TYPES
from pando.backend.browse.graph.walk import COMPARISONS, FIELDS, Walk
from pando.backend.model.limits import MAX_CHAIN_SECTIONS, MAX_EMITTED_EDGES
from pando.backend.model.replies.graph import GraphVocabulary, QueryAnswer, QueryMethod
from pando.backend.model.text import clip


@dataclass(frozen=True, slots=True)
class _Form:
    """`parameters` are keys of `_READERS`, and those that end in `?` may be left out."""

    name: str
    parameters: tuple[str, ...]
    run: Callable[..., None]
    description: str

    @property
    def usage(self) -> str:
        return f"{self.name}({', '.join(self.parameters)})"

    def fits(self, arguments: Sequence[Argument]) -> bool:
        if self.parameters == ("ids",):
            return len(arguments) == 1 and any(is_graph_id(str(each.value)) for each in _items(arguments[0]))
        return sum(not each.endswith("?") for each in self.parameters) <= len(arguments) <= len(self.parameters)


_FORMS = (
    _Form("StartAt", ("ids",), Walk.start_at_ids, "Start at the nodes that have these IDs."),
    _Form("StartAt", ("types", "name?"), Walk.start_at, "Start at the nodes of a type, or at those with this name."),
    _Form("StartSearch", ("text",), Walk.start_search, "Start at the names that hold the text, in any case."),
    _Form("StartSearch", ("types", "text"), Walk.start_search, "The same, among the nodes of a type."),
    _Form("Out", ("types?", "kinds?"), Walk.out, "Go to the nodes that these point at."),
    _Form("In", ("types?", "kinds?"), Walk.into, "Go to the nodes that point at these."),
    _Form("Where", ("field", "values"), Walk.where, "Keep the nodes whose field is one of the values."),
    _Form("Where", ("field", "operator", "values"), Walk.where, "Keep the nodes whose field passes a comparison."),
    _Form("Skip", ("count",), Walk.skip, "Drop the first nodes."),
    _Form("Take", ("count",), Walk.take, "Keep only the first nodes."),
    _Form("Emit", ("section?",), Walk.emit, "Give the nodes as a section. The chain may go on."),
    _Form("EmitCount", ("section?",), Walk.emit_count, "Give only their number."),
    _Form("EmitWithEdges", ("section?",), Walk.emit_with_edges, f"Give each with up to {MAX_EMITTED_EDGES} edges."),
)


def vocabulary() -> GraphVocabulary:
    methods = [QueryMethod(form.name, form.usage, form.description) for form in _FORMS]
    return GraphVocabulary(methods, list(NODE_TYPES), list(EDGE_KINDS), list(FIELDS), list(COMPARISONS))


def run_chain(graph: CodeGraph, chain: str, limit: int) -> QueryAnswer:
    """A chain that does not end by emitting has `Emit()` added."""
    try:
        calls = parse_chain(chain)
        if not calls[-1].name.startswith("Emit"):
            calls.append(MethodCall("Emit", (), calls[-1].offset))
        steps = [_step(call, is_first=call is calls[0]) for call in calls]
        for call in [call for call in calls if call.name.startswith("Emit")][MAX_CHAIN_SECTIONS:]:
            raise ChainFault(call.offset, f"a chain emits at most {MAX_CHAIN_SECTIONS} sections.", "Split it.")
    except ChainFault as fault:
        raise fault.refusal(chain) from None
    walk = Walk(graph, limit)
    for step in steps:
        step(walk)
    return QueryAnswer(str(graph.view.snapshot_id), walk.sections)


def known_word(word: str, known: Collection[str], noun: str) -> str:
    """A word of a fixed list, in any case and with or without hyphens. Any other raises LookupError(message, hint)."""
    folded = {each.replace("-", "").lower(): each for each in known}
    if found := folded.get(word.replace("-", "").lower()):
        return found
    close = [f"Did you mean {folded[each]}? " for each in difflib.get_close_matches(word[:80].lower(), folded, 1)]
    raise LookupError(f"{clip(word, 80)!r} is no {noun}.", f"{''.join(close)}The {noun}s are {', '.join(known)}.")


def _step(call: MethodCall, is_first: bool) -> Callable[[Walk], None]:
    forms = [form for form in _FORMS if form.name == call.name]
    if not forms:
        names = list(dict.fromkeys(form.name for form in _FORMS))
        close = [f"Did you mean {each}? " for each in difflib.get_close_matches(call.name[:80], names, 1)]
        hint = f"{''.join(close)}A chain only reads, with {', '.join(names)}."
        raise ChainFault(call.offset, f"there is no method {clip(call.name, 80)}.", hint)
    if call.name.startswith("Start") != is_first:
        why = "a chain begins with StartAt or StartSearch." if is_first else f"{call.name} can only begin a chain."
        raise ChainFault(call.offset, why)
    form = next((form for form in forms if form.fits(call.arguments)), None)
    if form is None:
        hint = f"Write {' or '.join(form.usage for form in forms)}."
        raise ChainFault(call.offset, f"{call.name} has the wrong number of arguments.", hint)
    given = (parameter.rstrip("?") for parameter in form.parameters)
    return partial(form.run, **{name: _READERS[name](each) for name, each in zip(given, call.arguments, strict=False)})


def _items(argument: Argument) -> tuple[Argument, ...]:
    if argument.value == ():
        raise ChainFault(argument.offset, "this list is empty.")
    return argument.value if isinstance(argument.value, tuple) else (argument,)


def _text(argument: Argument) -> str:
    if not isinstance(argument.value, str) or not argument.value:
        raise ChainFault(argument.offset, "expected a string that is not empty.")
    return argument.value


def _count(argument: Argument) -> int:
    if not isinstance(argument.value, int) or argument.value < 0:
        raise ChainFault(argument.offset, "expected a whole number, 0 or more.")
    return argument.value


def _values(argument: Argument) -> list[str]:
    return [str(each.value) for each in _items(argument)]


def _word(known: Collection[str], noun: str, argument: Argument) -> str:
    try:
        return known_word(_text(argument), known, noun)
    except LookupError as error:
        raise ChainFault(argument.offset, *error.args) from None


def _words(known: Collection[str], noun: str, argument: Argument) -> Collection[str]:
    return known if argument.value == "*" else {_word(known, noun, each) for each in _items(argument)}


_READERS: dict[str, Callable[[Argument], object]] = {
    "types": partial(_words, NODE_TYPES, "node type"),
    "kinds": partial(_words, EDGE_KINDS, "edge kind"),
    "field": partial(_word, FIELDS, "field"),
    "operator": partial(_word, COMPARISONS, "operator"),
    "count": _count,
    **dict.fromkeys(("ids", "values"), _values),
    **dict.fromkeys(("name", "text", "section"), _text),
}
