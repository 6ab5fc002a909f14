"""The search for small arrays, as the rest of exactca sees it."""

import time

from exactca.checker.arrays import require_verifiable, verified
from exactca.construct.greedy import greedy
from exactca.construct.local import LocalSearch
from exactca.model.array import Array
from exactca.model.problem import Problem
from exactca.runtime.clock import Clock

MAX_SEARCHED_TUPLES = 20_000_000


class ArraySearch:
    """Finds ever smaller arrays for a problem in normal form. Each call goes on from the last."""

    def __init__(
        self, problem: Problem, seed: int = 0, jobs: int = 1, start: Array | None = None
    ) -> None:
        self._problem, self._seed = problem, seed
        self._start = start
        self._local: LocalSearch | None = None
        self.best: Array | None = None

    def begin(self, clock: Clock) -> Array:
        if self.best is None:
            require_verifiable(self._problem)
            self.best = verified(self._start or greedy(self._problem, clock), clock)
        return self.best

    def shrink(self, floor: int, clock: Clock) -> None:
        self.reach(max(floor, self._problem.block), clock)

    def reach(self, rows: int, clock: Clock) -> Array:
        while len(best := self.begin(clock)) > rows:
            clock.tick()
            if self._problem.tuple_count > MAX_SEARCHED_TUPLES or len(best) == self._problem.block:
                time.sleep(0.005)
                continue
            self._local = self._local or LocalSearch(best, self._seed)
            if found := self._local.run(len(best) - 1, 2**62, clock):
                self.best = verified(found, clock)
        return best
