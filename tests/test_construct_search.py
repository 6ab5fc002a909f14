from contextlib import suppress

import pytest
from brute import all_rows, covers, minimum, tiny_problems

from exactca.construct import search as module
from exactca.construct.search import ArraySearch
from exactca.formats.levels import as_problem
from exactca.model.array import Array
from exactca.model.errors import OutOfTime, SelfCheckError, TooLarge
from exactca.model.problem import Problem
from exactca.runtime.clock import Clock


class Ticks(Clock):
    """Ends after so many looks at it, so that no test depends on the speed of the machine."""

    def __init__(self, ticks=100_000):
        super().__init__()
        self.left = ticks

    def tick(self):
        self.left -= 1
        if self.left < 0:
            raise OutOfTime


def covering(array):
    return covers(array.cells.tolist(), array.problem.levels, array.problem.strength)


@pytest.mark.parametrize(("levels", "strength"), [((1,), 1), *tiny_problems(seed=5, count=25)])
def test_tiny_problems_reach_the_minimum_and_no_less(levels, strength):
    search, rows = ArraySearch(Problem.of(levels, strength).normal), minimum(levels, strength)
    assert len(search.reach(rows, Ticks())) == rows
    with pytest.raises(OutOfTime):
        search.reach(rows - 1, Ticks(20))
    assert len(search.best) == rows and covering(search.best)


@pytest.mark.parametrize(
    ("levels", "strength", "rows"),
    [
        ("3^10", 2, 14),
        ("4^6", 2, 19),
        ("2^14", 3, 16),
        ("3^6", 3, 33),
        ("3^7", 3, 39),
        ("5^7", 2, 29),
        ("3^20", 2, 15),
        ("2^8", 5, 52),
        ("5^2 4^2 3^2", 3, 100),
    ],
)
def test_known_sizes_are_found(levels, strength, rows):
    search = ArraySearch(as_problem(levels, strength))
    search.shrink(rows, Ticks())
    assert len(search.best) == rows and covering(search.best)


def test_two_threads_find_an_array():
    array = ArraySearch(as_problem("3^6", 3), jobs=2).reach(33, Ticks())
    assert len(array) == 33 and covering(array)


def test_a_seed_gives_the_same_array_however_the_calls_are_cut():
    def found(seed, ticks):
        search = ArraySearch(as_problem("2^16", 3), seed)
        while search.best is None or len(search.best) > 17:
            with suppress(OutOfTime):
                search.shrink(17, Ticks(ticks))
        return search.best.cells.tolist()

    assert found(1, 7) == found(1, 100_000) != found(2, 100_000)


def test_a_start_is_verified_and_then_improved():
    problem = as_problem("3^5")
    search = ArraySearch(problem, start=Array(problem, all_rows(problem.levels)))
    assert len(search.reach(11, Ticks())) == 11
    kept = ArraySearch(problem, start=Array(problem, search.best.cells)).begin(Ticks())
    assert (len(kept), kept.origin) == (11, "given")
    with pytest.raises(SelfCheckError):
        ArraySearch(problem, start=Array(problem, search.best.cells[1:])).begin(Ticks())


def test_an_ended_clock_gives_no_array_and_loses_nothing():
    search = ArraySearch(as_problem("3^5"))
    with Clock(0) as clock, pytest.raises(OutOfTime):
        search.begin(clock)
    assert search.best is None and covering(search.begin(Ticks()))


def test_a_short_clock_gets_a_larger_array_and_a_longer_one_improves_it(monkeypatch):
    monkeypatch.setattr(module, "QUICK_GREEDY", 0)
    search = ArraySearch(as_problem("2^12", 5))
    hasty = search.begin(Ticks(3))
    assert hasty.origin == "random rows" and covering(hasty)
    assert len(search.begin(Ticks())) < len(hasty) / 5


@pytest.mark.parametrize(
    ("levels", "strength", "rows"), [("2^1000", 2, 14), ("5^40", 3, 600), ("4^100", 3, 450)]
)
def test_large_problems_begin_well(levels, strength, rows):
    assert len(ArraySearch(as_problem(levels, strength)).begin(Ticks())) <= rows


@pytest.mark.parametrize(("levels", "strength"), [("3^100", 4), ("1000^2 2^5000", 2), ("3^500", 6)])
def test_too_large_is_said_at_once_and_every_time(levels, strength):
    search = ArraySearch(as_problem(levels, strength))
    for _ in range(2):
        with pytest.raises(TooLarge):
            search.begin(Ticks(0))
