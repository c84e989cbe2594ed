"""Import statements within a text: the code that is given to `exec`, `timeit` or `python -c`, and doctests."""

import re
from collections.abc import Iterator

_START = r"""(?:^|(?<=[;"'])|(?<=\\n)|>>>)[ \t]*"""
_END = r"""(?=[ \t]*(?:$|[;"'#]|\\n))"""
_NAMES = r"[\w.]+(?: as \w+)?(?:, *[\w.]+(?: as \w+)?)*"
_IMPORT = re.compile(rf"{_START}(?:from ([\w.]+) )?import ({_NAMES}|\*){_END}", re.M)


def embedded_imports(text: str) -> Iterator[str]:
    """The dotted path of each thing that they import: `shop.cart.total` for `from shop.cart import total`."""
    for module, names in _IMPORT.findall(text) if "import " in text else ():
        for name in (each.split()[0] for each in names.split(",")):
            yield f"{module}.{name}".removesuffix(".*") if module else name
