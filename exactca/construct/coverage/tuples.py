"""Numbers the tuples of sets of columns of any sizes, and marks the required ones.

Here a row holds one *point* for each column. Columns have an `order`, hardest first. A set lists
its columns in that order, and sets are sorted by their last column, so the sets of the first
columns come first. The tuples of one set have consecutive *ranks*; its last column counts fastest.
"""

from collections import Counter
from itertools import groupby
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from exactca.construct.tuples import column_sets
from exactca.model.problem import Problem
from exactca.runtime.jit import helper, inlined

Ints = NDArray[np.int32]
Longs = NDArray[np.int64]
Flags = NDArray[np.bool_]


class Tuples(NamedTuple):
    """Nothing changes these tables, so threads may share them."""

    first: Ints  # [column]: its first point; one more entry ends the last column
    column: Ints  # [point]
    order: Ints  # of the columns
    sets: Ints  # [set, place]: columns, and then -1 up to the largest size
    sizes: Ints  # [set]: how many columns it has
    ranks: Ints  # [set]: its first rank; one more entry ends the last set
    within: Ints  # [n]: how many sets lie within the first n columns of `order`
    starts: Ints  # [column]: where its sets begin in `through`; one more entry ends them
    through: Ints  # the sets that hold each column, rising
    required: Flags  # [rank]


def numbered(problem: Problem) -> Tuples:
    """The tuples of an analysed problem."""
    order = np.array(hardest_first(problem), np.int32)
    places = _sets_as_places(problem, np.argsort(order).astype(np.int32))
    lasts = places.max(axis=1)
    sets = np.append(order, np.int32(-1))[places[np.argsort(lasts, kind="stable")]]
    counts = np.array([*problem.levels, 1])[sets].prod(axis=1)
    members = sets.ravel().astype(np.int16)
    entries = np.argsort(members, kind="stable")[np.count_nonzero(members < 0) :]
    tuples = Tuples(
        first=np.array(problem.first, np.int32),
        column=np.array(problem.column_of, np.int32),
        order=order,
        sets=sets,
        sizes=(sets >= 0).sum(axis=1, dtype=np.int32),
        ranks=starts_of(counts),
        within=starts_of(np.bincount(lasts, minlength=problem.width)),
        starts=starts_of(np.bincount(members[members >= 0], minlength=problem.width)),
        through=(entries // sets.shape[1]).astype(np.int32),
        required=np.ones(counts.sum(), np.bool_),
    )
    held = np.full(problem.width, -1, np.int32)
    for _, excuses in groupby(problem.excuses, len):
        _excuse(tuples, np.array(list(excuses), np.int32), held)
    return tuples


def hardest_first(problem: Problem) -> list[int]:
    """A clean column, and then the others by their levels and their impossible tuples."""
    named = Counter(problem.column_of[point] for each in problem.excuses for point in each)
    columns = sorted(range(problem.covered_width), key=lambda c: (-problem.levels[c], -named[c]))
    return [*range(problem.covered_width, problem.width), *columns]


def starts_of(lengths: NDArray[np.integer] | list[int]) -> Ints:
    """Where each run begins when runs of these lengths are joined, and where the last one ends."""
    return np.append(0, np.cumsum(lengths)).astype(np.int32)


def _sets_as_places(problem: Problem, place_of: Ints) -> Ints:
    """`problem.column_sets()`, with each column as its place in the order."""
    clean = int(problem.has_clean_column)
    parts = [np.sort(place_of[np.array(list(s))]) for _, s in groupby(problem.group_sets, len)]
    if problem.strength:
        parts.append(column_sets(problem.covered_width, problem.strength).astype(np.int32) + clean)
    parts += [np.insert(part, 0, 0, axis=1) for part in parts if clean]
    parts.sort(key=lambda part: -part.shape[1])
    pads = [((0, 0), (0, parts[0].shape[1] - part.shape[1])) for part in parts]
    return np.vstack([np.pad(*each, constant_values=-1) for each in zip(parts, pads, strict=True)])


@helper
def _excuse(tuples: Tuples, excuses: Ints, held: Ints) -> None:
    """Unmarks each tuple that contains one of these partial rows. `held` is all -1."""
    first = tuples.first
    for excuse in excuses:
        for point in excuse:
            held[tuples.column[point]] = point
        pivot = tuples.column[excuse[0]]
        for chosen in tuples.through[tuples.starts[pivot] : tuples.starts[pivot + 1]]:
            columns = tuples.sets[chosen, : tuples.sizes[chosen]]
            named, ways = 0, 1
            for column in columns:
                named += held[column] >= 0
                ways *= 1 if held[column] >= 0 else first[column + 1] - first[column]
            for way in range(ways if named == len(excuse) else 0):
                code, rest = 0, way
                for column in columns:
                    level, symbol = first[column + 1] - first[column], held[column] - first[column]
                    if held[column] < 0:
                        rest, symbol = divmod(rest, level)
                    code = code * level + symbol
                tuples.required[tuples.ranks[chosen] + code] = False
        for point in excuse:
            held[tuples.column[point]] = -1


@inlined
def rank_of(tuples: Tuples, chosen: int, row: Ints) -> int:
    """The rank of the tuple that a row holds in one set."""
    code = 0
    for place in range(tuples.sizes[chosen]):
        column = np.uint32(tuples.sets[chosen, place])
        first = tuples.first[column]
        code = code * (tuples.first[column + 1] - first) + row[column] - first
    rank: int = tuples.ranks[chosen] + code
    return rank


@inlined
def spell(tuples: Tuples, chosen: int, rank: int, points: Ints) -> None:
    """Writes the points of a tuple of one set to the start of `points`."""
    code = rank - tuples.ranks[chosen]
    for place in range(tuples.sizes[chosen] - 1, -1, -1):
        column = tuples.sets[chosen, place]
        code, symbol = divmod(code, tuples.first[column + 1] - tuples.first[column])
        points[place] = tuples.first[column] + symbol
