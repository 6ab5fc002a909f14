"""How the searches number tuples.

A *point* is a symbol of a column; points are numbered column by column. The *rank* of a tuple is
the sum of `term[i, point]` over its points in column order. As in the combinatorial number
system, ranks leave no gaps, and the tuples of the first columns come first.
"""

from math import comb
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from exactca.runtime.jit import helper

Ints = NDArray[np.int32]
Dice = NDArray[np.int64]  # the state of a random generator, in one word


class Numbering(NamedTuple):
    first: Ints  # [column]: its first point; one more entry ends the last column
    column: Ints  # [point]
    term: Ints  # [place in the tuple, point]
    sets: Ints  # [set, place]: columns, rising; the sets of the first columns come first


def numbering(levels: tuple[int, ...], strength: int) -> Numbering:
    first = np.cumsum((0, *levels), dtype=np.int32)
    column = np.repeat(np.arange(len(levels), dtype=np.int32), levels)
    symbol = np.arange(len(column)) - first[column]
    term = np.empty((strength, len(column)), np.int32)
    shorter = np.ones(len(levels), np.int64)  # [column]: tuples of `place` points before it
    for place in range(strength):
        ending = shorter * levels
        before = np.cumsum(ending) - ending
        term[place] = before[column] + symbol * shorter[column]
        shorter = before
    return Numbering(first, column, term, column_sets(len(levels), strength))


def column_sets(width: int, size: int) -> Ints:
    """All sets of `size` columns, ordered by their last column, then by the one before."""
    sets = np.zeros((1, 0), np.int32)
    for place in range(size):
        ends = range(place, width - size + place + 1)
        counts = [comb(end, place) for end in ends]
        heads = np.concatenate([sets[:count] for count in counts])
        sets = np.column_stack([heads, np.repeat(np.array(ends, np.int32), counts)])
    return sets


def sets_through(sets: Ints, width: int) -> Ints:
    """For each column, the numbers of the sets that hold it."""
    places = np.argsort(sets.ravel().astype(np.int16), kind="stable")
    return (places // sets.shape[1]).astype(np.int32).reshape(width, -1)


@helper
def unrank(term: Ints, rank: int, points: Ints) -> None:
    """Writes the points of the tuple with this rank."""
    for place in range(len(term) - 1, -1, -1):
        low, high = 0, term.shape[1]
        while high - low > 1:
            middle = (low + high) // 2
            low, high = (middle, high) if term[place, middle] <= rank else (low, middle)
        points[place] = low
        rank -= term[place, low]


@helper
def roll(dice: Dice, sides: int) -> int:
    """A random number below `sides`, from the high bits of a linear congruential generator."""
    dice[0] = dice[0] * 6364136223846793005 + 1442695040888963407
    number: int = ((dice[0] >> 32) & 0xFFFFFFFF) * sides >> 32
    return number
