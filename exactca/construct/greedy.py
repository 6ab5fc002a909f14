"""A first array, grown one column at a time in the manner of IPOG."""

from math import comb

import numpy as np
from numpy.typing import NDArray

from exactca.construct.tuples import Ints, numbering, unrank
from exactca.model.array import FREE, Array
from exactca.model.problem import Problem
from exactca.runtime.clock import Clock, Flag
from exactca.runtime.jit import halted, helper

Needed = NDArray[np.uint8]  # [rank of a tuple of earlier columns, symbol of the new column]


def greedy(problem: Problem, clock: Clock) -> Array:
    """Holds only the tuples that end in one column at a time."""
    levels, strength = problem.levels, problem.strength
    first, column_of, term, sets = numbering(levels, strength - 1)
    rows = problem.block
    points = np.full((2 * rows, problem.width), FREE, np.int32)
    points[:rows, :strength] = np.indices(levels[:strength]).reshape(strength, -1).T
    points[:rows, :strength] += first[:strength]
    for column in range(strength, problem.width):
        heads = term[-1, first[column]] if strength > 1 else 1
        needed = np.ones((heads, levels[column]), np.uint8)
        earlier = sets[: comb(column, strength - 1)]
        ranks, gains = np.empty(len(earlier), np.int32), np.empty(levels[column], np.int32)
        base = int(first[column])
        _widen(points[:rows], column, base, term, earlier, needed, ranks, gains, clock.flag)
        wanted = np.empty(strength, np.int32)
        while True:
            rows = _lengthen(points, rows, base, term, column_of, needed, wanted, clock.flag)
            clock.tick()
            if rows < len(points):
                break
            points = np.vstack([points, np.full_like(points, FREE)])
    return Array(problem, np.maximum(points[:rows] - first[:-1], 0), "greedy")


@helper
def _widen(
    points: Ints,
    column: int,
    base: int,
    term: Ints,
    sets: Ints,
    needed: Needed,
    ranks: Ints,
    gains: Ints,
    stop: Flag,
) -> None:
    """Gives each row the symbol that covers the most. A cell that would cover none stays free."""
    level = len(gains)
    for row in range(len(points)):
        if halted(stop):
            return
        held = 0
        for chosen in range(len(sets)):
            rank = signs = 0
            for place in range(len(term)):
                point = points[row, sets[chosen, place]]
                rank += term[place, point]
                signs |= point
            ranks[held] = rank
            held += signs >= 0  # no cell of the set is free
        for symbol in range(level):
            gains[symbol] = 0
        for i in range(held):
            for symbol in range(level):
                gains[symbol] += needed[ranks[i], symbol]
        best = row % level
        for symbol in range(level):
            if gains[symbol] > gains[best]:
                best = symbol
        if gains[best]:
            points[row, column] = base + best
            for i in range(held):
                needed[ranks[i], best] = 0


@helper
def _lengthen(
    points: Ints,
    rows: int,
    base: int,
    term: Ints,
    column_of: Ints,
    needed: Needed,
    wanted: Ints,
    stop: Flag,
) -> int:
    """Writes each tuple still needed into a row that can take it, or into a new one.

    Returns the number of rows in use, early if `points` is full.
    """
    for rank in range(len(needed)):
        for symbol in range(needed.shape[1]):
            if not needed[rank, symbol]:
                continue
            if rows == len(points) or halted(stop):
                return rows
            unrank(term, rank, wanted)
            wanted[-1] = base + symbol
            row = _host(points, rows, column_of, wanted)
            for point in wanted:
                points[row, column_of[point]] = point
            rows = max(rows, row + 1)
            needed[rank, symbol] = 0
    return rows


@helper
def _host(points: Ints, rows: int, column_of: Ints, wanted: Ints) -> int:
    """The row that can take the tuple with the fewest free cells; `rows` if there is none."""
    best, fewest = rows, len(wanted) + 1
    for row in range(rows):
        spent = 0
        for point in wanted:
            cell = points[row, column_of[point]]
            if cell != point:
                spent += 1 if cell == FREE else fewest
                if spent >= fewest:
                    break
        if spent < fewest:
            best, fewest = row, spent
    return best
