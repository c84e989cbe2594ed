"""What a change of a member may break where ty cannot tell, because no annotation gives the receiver's type.

After `def publish` is deleted from a model, ty has nothing to say of `Post.objects.first().publish()`. It may be
another class's `publish`, so this is a warning. It is an error where Pando's own inference says whose it was.
"""

from collections.abc import Iterator

from pando.backend.languages.lsp.client import Problem
from pando.backend.languages.python.diagnostics.before_and_after import Counterparts
from pando.backend.languages.python.diagnostics.certainty import is_plain_function
from pando.backend.languages.python.diagnostics.regressions import outline
from pando.backend.languages.python.diagnostics.report import located
from pando.backend.languages.python.project.modules import is_standard
from pando.backend.languages.python.semantics.analysis import Analysis
from pando.backend.languages.python.semantics.meanings import is_external
from pando.backend.languages.python.semantics.targets import ClassValue
from pando.backend.languages.python.syntax.mentions import Mention, mention_at
from pando.backend.languages.python.syntax.nodes import (
    decorators,
    defined_name,
    has_splat,
    is_dunder,
    keyword_of,
    last_name,
    named_expression,
    positional,
)
from pando.backend.languages.python.syntax.scopes import Variable, declaration_named_by, scopes_of
from pando.backend.languages.python.syntax.signatures import Kind, signature_of
from pando.backend.model.facts import Diagnostic
from pando.backend.model.syntax import Node, Source


def untyped_uses(change: Counterparts) -> list[Diagnostic]:
    found: list[Diagnostic] = []
    for member in (each for source in change.old_sources for each in source.derived(_members)):
        holder = change.later(member.scope)
        # The uses of a class that is gone are reported where they name it.
        if holder is None:
            continue
        now = Variable(holder, member.name)
        if now.declarations:
            found += _unfit_calls(change.after, member, now)
        elif not change.after.values.inherited(now):
            found += _stranded_uses(change, member, now)
    for function in (each for source in change.old_sources for each in source.derived(_decorated)):
        found += _unfit_decorated_calls(change, function)
    return found


def _stranded_uses(change: Counterparts, old: Variable, gone: Variable) -> Iterator[Diagnostic]:
    after = change.after
    uses = [each for each in _uses(after, gone.name) if _is_unknown(after, each)]
    was_override = any(b"super(" in each.node.code for each in old.declarations)
    is_lost = bool(uses) and not was_override and not _may_get_members_elsewhere(after, gone.scope)
    earlier = [change.earlier(each.token) if is_lost else None for each in uses]
    for mention, token in zip(uses, earlier, strict=True):
        if token and change.before.meanings.of(mention_at(token)) == [old]:
            yield _diagnostic(mention, "error", f"This uses {_title(gone)}, which is gone")
        else:
            yield _diagnostic(mention, "warning", f"This may use {_title(gone)}, which is gone")


def _may_get_members_elsewhere(analysis: Analysis, class_node: Node) -> bool:
    """From `__getattr__`, or from a base class that is not installed."""
    lineage = analysis.values.lineage(class_node)
    if analysis.values.members(class_node, "__getattr__"):
        return True
    has_member = analysis.ty.has_member
    bases = (each for each in lineage.externals if not is_standard(each.name))
    return any(not has_member(each, "__init__") or has_member(each, "__getattr__") for each in bases)


def _unfit_calls(after: Analysis, old: Variable, now: Variable) -> Iterator[Diagnostic]:
    before, method = old.declarations[0].node, now.declarations[0].node
    if not before.kind == method.kind == "function_definition" or outline(before) == outline(method):
        return
    for mention in _uses(after, now.name):
        callee = named_expression(mention.token)
        if callee.field != "function" or not _fits(callee.owner, before) or _fits(callee.owner, method):
            continue
        # Where the receiver is plain, ty has judged the call, and it may be one that passes `self` itself.
        if any(isinstance(each, ClassValue) for each in after.values.receivers(mention)):
            continue
        meant = after.meanings.of(mention)
        if meant == [now] and is_plain_function(now):
            yield _diagnostic(mention, "error", f"This call no longer fits the parameters of {_title(now)}")
        elif _is_unknown(after, mention) or (now in meant and is_plain_function(now)):
            yield _diagnostic(mention, "warning", f"This may call {_title(now)}, and no longer fits its parameters")


def _unfit_decorated_calls(change: Counterparts, old: Node) -> Iterator[Diagnostic]:
    """ty takes any call of what most decorators return. If a call fitted the `def`, they probably pass it on."""
    function = change.later(old)
    variable = change.after.variable_of(function) if function and outline(old) != outline(function) else None
    if function is None or variable is None or is_plain_function(variable):
        return
    for mention in change.after.references([variable], variable.name):
        callee = named_expression(mention.token)
        if callee.field == "function" and _fits(callee.owner, old) and not _fits(callee.owner, function):
            yield _diagnostic(mention, "warning", f"This call no longer fits the parameters of `{variable.name}`")


def _decorated(source: Source) -> list[Node]:
    return [each for each in source.root.descendants("function_definition") if decorators(each)]


def _members(source: Source) -> list[Variable]:
    scopes = scopes_of(source)
    definitions = source.root.descendants("function_definition", "assignment")
    names = (each.child("name") or last_name(each.child("left")) for each in definitions)
    declarations = (declaration_named_by(name) for name in names if name and not is_dunder(name.text))
    variables = (scopes.declared_by(each) for each in declarations if each)
    return list(dict.fromkeys(each for each in variables if each and each.is_member))


def _is_unknown(analysis: Analysis, mention: Mention) -> bool:
    """Also on a library's value that may be anything, such as a proxy for the current user."""
    meant = analysis.meanings.of(mention)
    return not meant or (is_external(meant) and not analysis.ty.definitions(mention))


def _uses(analysis: Analysis, name: str) -> list[Mention]:
    return [each for each in analysis.mentions(name) if each.role == "attribute" and not each.in_string]


def _fits(call: Node, function: Node) -> bool:
    """True also if the call has `*values` or `**options`."""
    signature = signature_of(function)
    if has_splat(call):
        return True
    count = len(positional(call))
    keywords = set(filter(None, map(keyword_of, call.listed("arguments"))))
    filled = {each.name for each in signature.positional[:count]}
    named = [each for each in signature.parameters if each.is_named or each.is_positional]
    required = {each.name for each in named if not each.node.child("value")}
    if count > len(signature.positional) and not signature.only(Kind.REST):
        return False
    if not signature.only(Kind.KEYWORDS) and not all(map(signature.named, keywords)):
        return False
    return required <= filled | keywords and filled.isdisjoint(keywords) and "@property" not in outline(function)


def _title(member: Variable) -> str:
    return f"`{defined_name(member.scope)}.{member.name}`"


def _diagnostic(mention: Mention, severity: str, message: str) -> Diagnostic:
    return located(mention.source, Problem(mention.start, mention.end, "untyped-use", severity, message))
