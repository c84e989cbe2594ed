"""What the standard library and the host do, by name."""

import re

from pando.backend.languages.typescript.effects.call_syntax import arguments_of, callee_of, key_read, method_of
from pando.backend.languages.typescript.syntax.grammar import ACCESSES
from pando.backend.languages.typescript.syntax.uses import unwrapped
from pando.backend.model.syntax import Node

CALLS_LATER = re.compile(
    rb"set(?:Timeout|Interval|Immediate)|queueMicrotask|.*\.(?:then|catch|finally|on|addEventListener)"
)
LOUD_GLOBALS = re.compile(
    r"console|process|fetch|set(?:Timeout|Interval|Immediate)|queueMicrotask|document|customElements|\w+Storage|alert"
)
QUIET_GLOBALS = re.compile(
    r"Object|Symbol|(?:Weak)?(?:Map|Set|Ref)|\w*Array(?:Buffer)?|Math|JSON|Date|RegExp|String|Number|Boolean|BigInt|Intl"
    r"|\w*Error|Promise|Proxy|Reflect|DataView|URL\w*|Text(?:En|De)coder|parse(?:Int|Float)|is(?:NaN|Finite)|require"
)
NODE_MODULES = re.compile(
    r"node:.*|(?:assert|async_hooks|buffer|child_process|cluster|console|crypto|dgram|diagnostics_channel|dns|events|fs"
    r"|http[2s]?|inspector|module|net|os|path|perf_hooks|process|punycode|querystring|readline|repl|stream"
    r"|string_decoder|timers|tls|tty|url|util|v8|vm|worker_threads|zlib)(?:/\w+)?"
)
CONSTANTS = ("undefined", "NaN", "Infinity")
MUTATORS = re.compile(
    r"push|pop|shift|unshift|splice|sort|reverse|fill|copyWithin|set(?:[A-Z]\w*)?|add|append|delete|clear|next"
)
# Each gives a new object, which may hold what its receiver and arguments hold.
COPIERS = re.compile(r"map|flatMap|flat|filter|slice|concat|with|to(?:Sorted|Reversed|Spliced)|keys|values|entries")
# Each gives a value that shares nothing with another.
SCALARS = re.compile(r"split|join|match|replace(?:All)?|trim\w*|to(?:String|\w+Case|Fixed)|includes|has|indexOf")
VISITORS = re.compile(r"forEach|find\w*|some|every|reduce(?:Right)?|get|at|then|catch|finally")
SHARES_NOTHING = re.compile(rb"JSON\.\w+|Math\.\w+|Object\.keys|structuredClone|String|Number|Boolean|Symbol|Date")
RETURNS_ARGUMENT = re.compile(rb"Object\.(?:assign|freeze|seal|preventExtensions|definePropert\w+|set\w+)|Proxy")
RETURNS_PART = re.compile(rb"Reflect\.\w+|Promise\.\w+|Object\.getPrototypeOf|Object|require")
CHANGES_ARGUMENT = re.compile(
    rb"(?:Object|Reflect)\.(?:assign|definePropert\w+|set\w*|deleteProperty|freeze|seal|preventExtensions)"
)


def object_changed(call: Node) -> Node | None:
    """What a call such as `a.push(b)`, `Object.assign(a, b)` or `[].push.call(a, b)` changes."""
    receiver, method = method_of(call)
    borrowed = unwrapped(receiver) if receiver and method in ("call", "apply", "bind") else None
    is_borrowed = borrowed and borrowed.kind in ACCESSES and MUTATORS.fullmatch(key_read(borrowed))
    if is_borrowed or CHANGES_ARGUMENT.fullmatch(callee_of(call).code):
        return next(iter(arguments_of(call)), None)
    return receiver if MUTATORS.fullmatch(method) else None


def only_reads(method: str) -> bool:
    return any(each.fullmatch(method) for each in (COPIERS, SCALARS, VISITORS))
