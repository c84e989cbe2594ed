"""Keeping Python's garbage collector from making a key wait."""

import gc

_YOUNG_COLLECTIONS_BETWEEN_FULL_ONES = 1000


def calm_collector() -> None:
    """What the imports made lives for ever, and a full collection walks every snapshot and every drawn line."""
    gc.freeze()
    gc.set_threshold(*gc.get_threshold()[:2], _YOUNG_COLLECTIONS_BETWEEN_FULL_ONES)
    gc.enable()
