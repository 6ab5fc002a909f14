"""Takes turns between the exhaustive search of `cells` and its greedy dives."""

from contextlib import suppress

from exactca.certificate.steps import MAX_FILLED_CELLS, Bound, Filling
from exactca.engines.backtrack import cells
from exactca.model.array import Cells
from exactca.model.errors import OutOfTime
from exactca.model.problem import Problem
from exactca.runtime.clock import Clock, now


class CellRoute:
    def __init__(self, problem: Problem, rows: int, seed: int) -> None:
        self._problem, self._rows, self._seed = problem, rows, seed << 20
        self._searches: list[cells.CellSearch] = []
        self._turns = 0
        self.too_large = not cells.fits_in_memory(problem, rows)
        self.spent = 0.0

    @property
    def nodes(self) -> int:
        return sum(search.nodes for search in self._searches)

    def turn(self, clock: Clock) -> Cells | Bound | None:
        problem, rows, started = self._problem, self._rows, now()
        if not self._searches:
            given = cells.first_block(problem, rows)
            self._searches = [cells.CellSearch(problem, given), cells.CellSearch(problem, given)]
        self._turns += 1
        try:
            if self._turns % 2 or rows * problem.width > MAX_FILLED_CELLS:
                nodes = 20 * rows * problem.width * self._turns.bit_length() ** 2
                return self._searches[0].dive(self._seed + self._turns, nodes, clock.flag)
            with clock.within(0.02) as limit, suppress(OutOfTime):
                found = self._searches[1].exhaust(limit.flag)
                return Filling(problem, rows) if found is None else found
            return None
        finally:
            self.spent += now() - started
