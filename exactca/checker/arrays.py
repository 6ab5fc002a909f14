"""The array verifier. Every array passes it before anyone sees it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from math import prod
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from exactca.checker.rows import Holders, illegal_rows
from exactca.model.array import FREE, Array, Cells
from exactca.model.errors import InputError, OutOfTime, SelfCheckError, TooLarge
from exactca.model.logic import Partial
from exactca.model.problem import Problem
from exactca.runtime.clock import Clock, Flag
from exactca.runtime.jit import checked_inner, checked_kernel, halted

MAX_TUPLES = 2_000_000_000
MAX_BLOCK = 10_000_000

Ints = NDArray[np.int64]


@dataclass(frozen=True)
class Gaps:
    missing: int  # tuples and seeds
    examples: list[Partial]  # the first of them


class _Excuses(NamedTuple):
    """Partial rows by their last point: each as its other points, and then -1."""

    first: Ints  # [column]: its first point
    starts: Ints  # [point]: where its partial rows begin in `points`
    points: Ints
    held: NDArray[np.bool_]  # [point]: scratch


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
    """Counts the requirements that no row holds. A problem that is not plain must be normal."""
    problem, clock = array.problem, clock or Clock()
    require_verifiable(problem)
    if ((array.cells < FREE) | (array.cells >= problem.levels)).any():
        raise InputError("the array holds a symbol that its column does not have")
    if problem.has_negative:
        raise SelfCheckError("an array with negative values must be verified in normal form")
    found = _gaps(problem, array.cells, problem.excuses, examples, clock)
    missing, listed = found.missing, found.examples
    if problem.has_clean_column:
        clean = problem.first[-1] - 1
        excuses = [tuple(p for p in each if p != clean) for each in problem.excuses]
        rows = array.cells[array.cells[:, -1] == 1]
        if () not in excuses:  # else no row is clean
            found = _gaps(problem, rows, excuses, examples, clock)
            twice = _gaps(problem, array.cells, excuses, 0, clock).missing if missing else 0
            missing, listed = missing + found.missing - twice, [*listed, *found.examples]
    if problem.seeds:
        holders = Holders(array)
        absent = dict.fromkeys(s.points for s in problem.seeds if not holders.of(s.points))
        missing, listed = missing + len(absent), [*absent, *listed]
    return Gaps(missing, list(dict.fromkeys(listed))[:examples])


def verified(array: Array, clock: Clock | None = None) -> Array:
    """Returns an array that exactca made, unless it fails to cover or has an illegal row."""
    if (array.cells == FREE).any() or gaps(array, clock=clock).missing or illegal_rows(array):
        raise SelfCheckError(f"the array from {array.origin} is not a covering array")
    return array


def _gaps(
    problem: Problem, cells: Cells, excuses: Sequence[Partial], examples: int, clock: Clock
) -> Gaps:
    levels = np.array(problem.levels[: problem.covered_width], np.int64)
    by_column, packed = cells.T.copy(), _packed(problem, excuses)
    missing, listed = 0, []
    for sets in _sets_by_size(problem):
        found = np.zeros((examples, sets.shape[1] + 1), np.int64)
        count = _count_missing(by_column, levels, sets, problem.block, packed, found, clock.flag)
        if count < 0:
            raise OutOfTime
        missing += count
        listed += [_decode(problem, *entry) for entry in found[:count].tolist()]
    return Gaps(missing, listed)


def _sets_by_size(problem: Problem) -> Iterator[Ints]:
    """A table with no rows stands for all sets of that size."""
    if problem.strength:
        yield np.zeros((0, problem.strength), np.int64)
    for _, sets in groupby(problem.group_sets, len):
        yield np.array(list(sets), np.int64)


def _packed(problem: Problem, excuses: Sequence[Partial]) -> _Excuses:
    ordered = sorted(excuses, key=lambda each: (each[-1], len(each)))
    ends = np.array([each[-1] for each in ordered for _ in each], np.int64)
    return _Excuses(
        np.array(problem.first, np.int64),
        np.searchsorted(ends, np.arange(problem.first[-1] + 1)).astype(np.int64),
        np.array([point for each in ordered for point in (*each[:-1], -1)], np.int64),
        np.zeros(problem.first[-1], np.bool_),
    )


def _decode(problem: Problem, code: int, *columns: int) -> Partial:
    sizes = [problem.levels[column] for column in columns]
    symbols = (code // prod(sizes[i + 1 :]) % sizes[i] for i in range(len(sizes)))
    return tuple(problem.first[c] + symbol for c, symbol in zip(columns, symbols, strict=True))


@checked_kernel
def _count_missing(
    by_column: Cells,
    levels: Ints,
    sets: Ints,
    block: int,
    excuses: _Excuses,
    found: Ints,
    stop: Flag,
) -> int:
    """Visits every set of columns. `codes[i, row]` numbers the row's tuple on the first i."""
    rows, strength = by_column.shape[1], sets.shape[1]
    chosen = np.arange(strength)
    codes = np.zeros((strength, rows), np.int64)
    seen = np.zeros(block, np.int64)
    missing = visit = changed = 0
    while changed >= 0:
        if halted(stop):
            return -1
        for i in range(strength if len(sets) else 0):
            chosen[i] = sets[visit, i]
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
        if unseen and (len(excuses.points) or missing < len(found)):
            missing = _note(found, missing, chosen, levels, seen[:size], visit, excuses)
        else:
            missing += unseen
        changed = -(visit == len(sets)) if len(sets) else next_set(chosen, len(levels))
    return missing


@checked_inner
def _append(code: int, level: int, symbol: int) -> int:
    return FREE if code == FREE or symbol == FREE else code * level + symbol


@checked_inner
def _note(
    found: Ints, count: int, chosen: Ints, levels: Ints, seen: Ints, visit: int, excuses: _Excuses
) -> int:
    """Counts the unseen tuples of one set that have no excuse, and lists those that find room."""
    for code in range(len(seen)):
        if seen[code] != visit and not _is_excused(code, chosen, levels, excuses):
            if count < len(found):
                found[count, 0] = code
                for i in range(len(chosen)):
                    found[count, i + 1] = chosen[i]
            count += 1
    return count


@checked_inner
def _is_excused(code: int, chosen: Ints, levels: Ints, excuses: _Excuses) -> bool:
    excused = False
    for step in range(3):  # mark the tuple's points, look for an excuse, clear the marks
        rest = code
        for i in range(len(chosen) - 1, -1, -1):
            point = excuses.first[chosen[i]] + rest % levels[chosen[i]]
            rest //= levels[chosen[i]]
            excuses.held[point] = step < 2
            excused = excused or (step == 1 and _has_excuse_ending(point, excuses))
    return excused


@checked_inner
def _has_excuse_ending(point: int, excuses: _Excuses) -> bool:
    all_held = True
    for at in range(excuses.starts[point], excuses.starts[point + 1]):
        if excuses.points[at] < 0 and all_held:
            return True
        all_held = excuses.points[at] < 0 or (all_held and excuses.held[excuses.points[at]])
    return False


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
