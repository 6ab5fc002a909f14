"""The methods for a problem that is not plain, and their order."""

from functools import cached_property
from random import Random

import numpy as np

from exactca.construct.coverage.descent import descent
from exactca.construct.coverage.grafting import grafting
from exactca.construct.coverage.greedy import greedy
from exactca.construct.coverage.tuples import Ints, Tuples, numbered
from exactca.construct.goal import MAX_BLOCK_CELLS, MAX_LOCAL_TUPLES, TURN, Goal, Method, Searcher
from exactca.construct.graphs import homomorphisms, neighbours
from exactca.construct.patterns import by_colouring, heads
from exactca.construct.turns import Player, in_turns
from exactca.model.array import Array
from exactca.model.errors import TooLarge

MAX_TUPLES = 100_000_000  # of any search


class General:
    def __init__(self, goal: Goal) -> None:
        self._goal, self._problem = goal, goal.problem
        problem = goal.problem
        self._count = problem.listed_count
        self._is_bare = not (problem.logic.clauses or problem.seeds)

    def require_fit(self) -> None:
        problem = self._problem
        cells = problem.block * problem.width
        if self._count > MAX_TUPLES or cells > MAX_BLOCK_CELLS:
            raise TooLarge(
                f"{problem.number_name} has {self._count:,} tuples and may need {cells:,} cells; "
                f"a search stops at {MAX_TUPLES:,} tuples or {MAX_BLOCK_CELLS:,} cells; "
                "lower the strength or drop columns"
            )

    def first_arrays(self, rng: Random) -> Method:
        goal, problem = self._goal, self._problem
        if self._is_bare and problem.strength < 2:
            if recipe := neighbours(problem):
                yield recipe.array(problem)
            pattern = yield from by_colouring(problem)
            pattern.build(min(goal.rows, MAX_BLOCK_CELLS // problem.width))
            if plain := pattern.plain.best:
                origin = f"a colouring with {plain.problem.width} colours and {plain.origin}"
                yield Array(problem, pattern.cells(plain, problem), origin)
            yield from homomorphisms(goal)
        yield from greedy(problem, self._tuples, rng)

    def search(self, job: int, plain_search: Searcher, rng: Random) -> Method:
        """The work of one thread. Every other one gives grafts the larger share."""
        if self._count * (job + 1) > MAX_LOCAL_TUPLES:
            return iter(())
        weights = np.zeros(len(self._tuples.required), np.int32)
        players = [
            Player(descent(self._goal, self._tuples, weights, rng), share=1 if job % 2 else 3)
        ]
        if 2 * self._count * (job + 1) <= MAX_LOCAL_TUPLES:
            delay = 20 * TURN + 300 * self._count
            players.append(Player(self._grafts(weights, plain_search, rng), 1, delay))
        return in_turns(self._goal, players)

    def _grafts(self, weights: Ints, search: Searcher, rng: Random) -> Method:
        patterns = list(heads(self._problem, self._tuples.order.tolist()))
        if self._problem.strength < 2 and not self._problem.has_clean_column:
            patterns.append((yield from by_colouring(self._problem)))
        yield from grafting(self._goal, self._tuples, weights, patterns, search, rng)

    @cached_property
    def _tuples(self) -> Tuples:
        return numbered(self._problem)
