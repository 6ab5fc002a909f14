"""Local search that starts from the structured array of a pattern, which it would never find."""

from random import Random

import numpy as np

from exactca.construct.coverage.descent import descend
from exactca.construct.coverage.draft import Draft
from exactca.construct.coverage.tuples import Ints, Tuples
from exactca.construct.goal import TURN, Goal, Method, Searcher
from exactca.construct.patterns import Pattern
from exactca.model.array import Array


def grafting(
    goal: Goal,
    tuples: Tuples,
    weights: Ints,
    patterns: list[Pattern],
    search: Searcher,
    rng: Random,
) -> Method:
    """In each round, each pattern gets some plain search and then one graft. Rounds get longer."""
    draft, patience = Draft(goal.problem, rng), 8 * TURN
    searches = [search(pattern.plain, rng) for pattern in patterns]
    while patterns and goal.best:
        for pattern, method in zip(patterns, searches, strict=True):
            pattern.plain.useful = goal.rows
            pattern.build(goal.rows)
            yield from _improve(pattern.plain, method, 2 * patience)
            if (plain := pattern.plain.best) is None or len(plain) > goal.rows:
                continue
            origin = f"local search from {plain.origin}"
            draft.load(goal.best.cells)
            draft.sow()
            free = np.flatnonzero(~draft.fixed.any(axis=1)).tolist()
            for row, points in zip(free, _shuffled(pattern, plain, draft), strict=False):
                _graft(draft, row, points)
                yield 5000
            # The graft is held while the other cells adapt to it, and then let go.
            yield from descend(goal, tuples, weights, draft, patience, origin)
            draft.fixed[:] = False
            draft.sow()
            yield from descend(goal, tuples, weights, draft, patience, origin)
        yield TURN
        patience += patience // 2


def _improve(plain: Goal, method: Method, work: int) -> Method:
    """Its arrays are only hints, so nobody verifies them."""
    while work > 0 and plain.rows >= plain.problem.block:
        if (outcome := next(method, None)) is None:
            return
        if isinstance(outcome, int):
            work -= outcome
            yield outcome
        elif len(outcome) <= plain.rows:
            plain.best = outcome


def _shuffled(pattern: Pattern, plain: Array, draft: Draft) -> Ints:
    """The pattern's points, with symbols renamed at random: constraints spoil some ways less."""
    draw = np.random.default_rng(draft.rng.getrandbits(64))
    names = [draw.permutation(level) for level in plain.problem.levels]
    cells = np.column_stack([new[old] for new, old in zip(names, plain.cells.T, strict=True)])
    symbols = pattern.cells(Array(plain.problem, cells), draft.problem)
    return np.array(symbols + draft.rules.first[pattern.columns], np.int32, order="C")


def _graft(draft: Draft, row: int, points: Ints) -> None:
    """Fixes as many of the points as the constraints allow."""
    if not draft.put(row, points):
        for point in draft.rng.sample(points.tolist(), len(points)):
            draft.put(row, [point])
