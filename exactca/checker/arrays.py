"""The array verifier. Every array passes it before anyone sees it."""

from dataclasses import dataclass
from math import prod

import numpy as np
from numpy.typing import NDArray

from exactca.model.array import FREE, Array, Cells
from exactca.model.errors import InputError, OutOfTime, SelfCheckError, TooLarge
from exactca.model.problem import Problem
from exactca.runtime.clock import Clock, Flag
from exactca.runtime.jit import checked_inner, checked_kernel, halted

MAX_TUPLES = 2_000_000_000
MAX_BLOCK = 10_000_000

Ints = NDArray[np.int64]


@dataclass(frozen=True)
class Gaps:
    missing: int
    examples: list[dict[int, int]]  # the first missing tuples, each as column -> symbol


def require_verifiable(problem: Problem) -> None:
    if problem.block > MAX_BLOCK:
        raise TooLarge(
            f"{problem.notation} at strength {problem.strength} needs at least "
            f"{problem.block:,} rows, above the limit of {MAX_BLOCK:,}; lower the strength"
        )
    if problem.tuple_count > MAX_TUPLES:
        raise TooLarge(
            f"{problem.notation} at strength {problem.strength} has {problem.tuple_count:,} "
            f"tuples, above the limit of {MAX_TUPLES:,}; lower the strength"
        )


def gaps(array: Array, examples: int = 0, clock: Clock | None = None) -> Gaps:
    """Counts the required tuples that no row holds."""
    problem, clock = array.problem, clock or Clock()
    require_verifiable(problem)
    levels = np.array(problem.levels, np.int64)
    if ((array.cells < FREE) | (array.cells >= levels)).any():
        raise InputError("the array holds a symbol that its column does not have")
    found = np.zeros((examples, problem.strength + 1), np.int64)
    by_column = array.cells.T.copy()
    missing = _count_missing(by_column, levels, problem.strength, problem.block, found, clock.flag)
    if missing < 0:
        raise OutOfTime
    return Gaps(missing, [_decode(problem, *entry) for entry in found[:missing].tolist()])


def verified(array: Array, clock: Clock | None = None) -> Array:
    """Returns an array that exactca made, unless it fails to cover."""
    if (array.cells == FREE).any() or gaps(array, clock=clock).missing:
        raise SelfCheckError(f"the array from {array.origin} is not a covering array")
    return array


def _decode(problem: Problem, code: int, *columns: int) -> dict[int, int]:
    sizes = [problem.levels[column] for column in columns]
    return {c: code // prod(sizes[i + 1 :]) % sizes[i] for i, c in enumerate(columns)}


@checked_kernel
def _count_missing(
    by_column: Cells, levels: Ints, strength: int, block: int, found: Ints, stop: Flag
) -> int:
    """Visits every set of columns. `codes[i, row]` numbers the row's tuple on the first i."""
    rows = by_column.shape[1]
    chosen = np.arange(strength)
    codes = np.zeros((strength, rows), np.int64)
    seen = np.zeros(block, np.int64)
    missing = visit = changed = 0
    while changed >= 0:
        if halted(stop):
            return -1
        for i in range(changed, strength - 1):
            for row in range(rows):
                symbol = by_column[chosen[i], row]
                codes[i + 1, row] = _append(codes[i, row], levels[chosen[i]], symbol)
        size, last = 1, chosen[-1]
        for column in chosen:
            size *= levels[column]
        visit += 1
        unseen = size
        for row in range(rows):
            code = _append(codes[-1, row], levels[last], by_column[last, row])
            if code != FREE:
                unseen -= seen[code] != visit
                seen[code] = visit
                if unseen == 0:
                    break
        if unseen and missing < len(found):
            _note(found, missing, chosen, seen[:size], visit)
        missing += unseen
        changed = next_set(chosen, len(levels))
    return missing


@checked_inner
def _append(code: int, level: int, symbol: int) -> int:
    return FREE if code == FREE or symbol == FREE else code * level + symbol


@checked_inner
def _note(found: Ints, count: int, chosen: Ints, seen: Ints, visit: int) -> None:
    for code in range(len(seen)):
        if seen[code] != visit and count < len(found):
            found[count, 0] = code
            for i in range(len(chosen)):
                found[count, i + 1] = chosen[i]
            count += 1


@checked_inner
def next_set(chosen: Ints, width: int) -> int:
    """Steps to the next set; returns the first place that changed, or -1 after the last set."""
    place = len(chosen) - 1
    while place >= 0 and chosen[place] == width - len(chosen) + place:
        place -= 1
    if place >= 0:
        chosen[place] += 1
        for i in range(place + 1, len(chosen)):
            chosen[i] = chosen[i - 1] + 1
    return place
