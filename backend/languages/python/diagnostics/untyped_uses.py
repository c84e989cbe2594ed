"""What a change of a member may break where ty cannot tell, because the receiver's type is unknown.

After `def publish` is deleted from a model, ty has nothing to say of `Post.objects.first().publish()`. It may be
another class's `publish`, so this is a warning.
"""

from collections.abc import Iterator

from pando.backend.languages.lsp.client import Problem
from pando.backend.languages.python.diagnostics.counterparts import Counterparts
from pando.backend.languages.python.diagnostics.regressions import outline
from pando.backend.languages.python.diagnostics.report import located
from pando.backend.languages.python.semantics.analysis import Analysis
from pando.backend.languages.python.syntax.mentions import Mention
from pando.backend.languages.python.syntax.reading import is_dunder, last_name, named_expression, positional, spelling
from pando.backend.languages.python.syntax.scopes import Variable, declaration_named_by, scopes_of
from pando.backend.languages.python.syntax.signatures import Kind, signature_of
from pando.backend.model.facts import Diagnostic
from pando.backend.model.syntax import Node, Source


def untyped_uses(change: Counterparts) -> list[Diagnostic]:
    found = []
    for member in (each for source in change.old_sources for each in source.derived(_members)):
        holder = change.later(member.scope)
        # The uses of a class that is gone are reported where they name it.
        if holder is None:
            continue
        title = f"`{(holder.child('name') or holder).text}.{member.name}`"
        now = Variable(holder, member.name)
        if not now.declarations:
            values = change.after.values
            if not values.inherited(now):
                message = f"This may use {title}, which is gone"
                found += [_warning(each, message) for each in _unresolved(change.after, member.name)]
            continue
        old, new = member.declarations[0].node, now.declarations[0].node
        if old.kind == new.kind == "function_definition" and outline(old) != outline(new):
            for mention in _unresolved(change.after, member.name):
                used = named_expression(mention.token)
                if used.field == "function" and _fits(used.owner, old) and not _fits(used.owner, new):
                    found.append(_warning(mention, f"This may call {title}, and no longer fits its parameters"))
    return found


def _members(source: Source) -> list[Variable]:
    scopes = scopes_of(source)
    definitions = source.root.descendants("function_definition", "assignment")
    names = (each.child("name") or last_name(each.child("left")) for each in definitions)
    declarations = (declaration_named_by(name) for name in names if name and not is_dunder(name.text))
    variables = (scopes.declared_by(each) for each in declarations if each)
    return list(dict.fromkeys(each for each in variables if each and each.is_member))


def _unresolved(analysis: Analysis, name: str) -> Iterator[Mention]:
    for mention in analysis.mentions(name):
        if mention.role == "attribute" and not mention.in_string and not analysis.meanings.of(mention):
            yield mention


def _fits(call: Node, method: Node) -> bool:
    """True also if the call has `*values` or `**options`."""
    arguments, signature = call.listed("arguments"), signature_of(method)
    if any(each.kind in ("list_splat", "dictionary_splat") for each in arguments):
        return True
    count = len(positional(call))
    keywords = {spelling(each.children[0]) for each in arguments if each.kind == "keyword_argument"}
    filled = {each.name for each in signature.positional[:count]}
    named = [each for each in signature.parameters if each.is_named or each.is_positional]
    required = {each.name for each in named if not each.node.child("value")}
    if count > len(signature.positional) and not signature.only(Kind.REST):
        return False
    if not signature.only(Kind.KEYWORDS) and not all(map(signature.named, keywords)):
        return False
    return required <= filled | keywords and filled.isdisjoint(keywords) and "@property" not in outline(method)


def _warning(mention: Mention, message: str) -> Diagnostic:
    return located(mention.source, Problem(mention.start, mention.end, "untyped-use", "warning", message))
