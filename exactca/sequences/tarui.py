"""Tarui's construction for strength 3. docs/sequences.md proves that it covers."""

from itertools import combinations, count, islice
from math import comb

import numpy as np

from exactca.model.events import Events, Orders


def tarui(events: Events) -> Orders:
    """2r rows, where r points have enough subsets of half their number to give each event one."""
    points = next(r for r in count(3) if comb(r, r // 2) >= events.count)
    subsets = list(islice(combinations(range(points), points // 2), events.count))
    rows = []
    for point in range(points):
        inside = [event for event, subset in enumerate(subsets) if point in subset]
        outside = [event for event, subset in enumerate(subsets) if point not in subset]
        rows += [inside + outside[::-1], inside[::-1] + outside]
    return Orders(events, np.array(rows), "Tarui's construction")
