"""Methods that work out each answer once."""

from collections.abc import Callable
from functools import cache, cached_property, partial
from typing import Concatenate, ParamSpec, TypeVar, cast

S = TypeVar("S")
P = ParamSpec("P")
R = TypeVar("R")


def memoized(method: Callable[Concatenate[S, P], R]) -> cached_property[Callable[P, R]]:
    """`functools.cache` with a cache for each instance. A shared one would keep every analysis alive."""
    return cached_property(lambda self: cast(Callable[P, R], cache(partial(method, self))))
