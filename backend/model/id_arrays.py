"""Pairing the rows of two columns by key."""

import numpy as np
from numpy.typing import NDArray

from pando.backend.model.syntax import Ids, Mask


def among(keys: Ids, others: Ids) -> Mask:
    """Which keys are among the others. IDs come in ascending runs, on which this is far quicker than `np.isin`."""
    if not len(others):
        return np.zeros(len(keys), np.bool_)
    ordered = np.sort(others, kind="stable")
    found: Mask = ordered[np.minimum(np.searchsorted(ordered, keys), len(ordered) - 1)] == keys
    return found


def ranks(keys: NDArray[np.integer]) -> Ids:
    """For each row, how many earlier rows hold the same key."""
    order = np.argsort(keys, kind="stable")
    ordered = keys[order]
    result = np.empty(len(keys), np.int64)
    result[order] = np.arange(len(keys)) - np.searchsorted(ordered, ordered)
    return result


def pair_in_order(left: Ids, right: Ids) -> tuple[Ids, Ids]:
    """Positions in each column that pair the first row of a key with the first, the second with the second."""
    if not len(right):
        return right, right
    order = np.argsort(right, kind="stable")
    ordered = right[order]
    positions = np.searchsorted(ordered, left) + ranks(left)
    found = (positions < len(right)) & (ordered[np.minimum(positions, len(right) - 1)] == left)
    return np.flatnonzero(found), order[positions[found]]
