import sys

import numpy as np
import pytest
from brute import covers, minimum, tiny_problems

import exactca
from exactca import InputError, Problem, SelfCheckError
from exactca.certificate.steps import Product
from exactca.engines.protocol import Claim
from exactca.lower.cheap import cheap_bound


@pytest.mark.parametrize(
    ("engine", "count"), [("auto", 60), ("backtrack", 60), ("sat", 12), ("ilp", 8), ("cpsat", 8)]
)
def test_solve_matches_brute_force(engine, count, tmp_path):
    for levels, strength in [*tiny_problems(11, count), ((3, 2, 2, 2, 2, 2), 2)]:
        result = exactca.solve(levels, strength, engine=engine, certificate=tmp_path / "proof")
        least = minimum(levels, strength)
        assert (result.status, result.lower, result.upper) == ("optimal", least, least)
        assert result.evidence == "certified" and covers(result.rows, levels, strength)


@pytest.mark.parametrize("engine", ["auto", "backtrack"])
def test_decide_matches_brute_force(engine):
    for levels, strength in tiny_problems(12, 30):
        least = minimum(levels, strength)
        for rows in (0, least - 1, least, least + 5, 10**12):
            result = exactca.decide(levels, rows, strength, engine=engine, jobs=1)
            assert result.status == ("exists" if rows >= least else "none")
            assert result.rows is None or covers(result.rows, levels, strength)


def test_cheap_bounds_are_sound_and_use_each_rule():
    for levels, strength in tiny_problems(13, 60):
        assert cheap_bound(Problem.of(levels, strength).normal).lower <= minimum(levels, strength)
    assert cheap_bound(Problem.of([2] * 1000, 2)).lower == 14
    assert cheap_bound(Problem.of([3] + [2] * 6, 3)).lower == 18
    known = Product(Problem.of([3] * 5, 2), 10)
    assert cheap_bound(Problem.of([4] + [3] * 6, 3), [known]).lower == 44


@pytest.mark.parametrize(
    ("levels", "strength", "least"),
    [
        ("3^8", 2, 13),
        ("4^6", 2, 19),
        ("2^12", 3, 15),
        ("2^6", 4, 21),
        ("9^2 2^3", 2, 81),
        ("3^4", "max", 81),
    ],
)
def test_known_numbers(levels, strength, least):
    result = exactca.solve(levels, strength)
    assert (result.status, result.upper) == ("optimal", least)


def test_a_time_out_is_unknown_and_keeps_sound_bounds():
    assert exactca.decide("3^11", 14, time_limit=0.3).status == "unknown"
    result = exactca.solve("3^21", time_limit=3)
    assert result.status == "bounded" and result.lower <= 16 and covers(result.rows, [3] * 21, 2)


def test_an_estimate_leaves_the_answer_open():
    result = exactca.decide("4^7", 20, estimate=True, time_limit=0)
    assert result.status == "unknown" and result.estimate > 0


def test_bounds_needs_no_array():
    assert exactca.bounds("2^1000").status == "optimal"
    result = exactca.bounds("5^500", 6)
    assert result.upper is None and result.lower >= 5**6


def test_a_start_array_is_verified_and_used(tmp_path):
    array = exactca.solve("2,3,3,3,3,3").array
    exactca.write_array(array, tmp_path / "start.csv")
    result = exactca.solve("2,3,3,3,3,3", start=tmp_path / "start.csv")
    assert result.upper_reason == "the start array" and result.rows == array.rows
    with pytest.raises(InputError, match="misses"):
        exactca.solve("2,3,3,3,3,3", start=exactca.Array(array.problem, array.cells[1:]))


def stand_in(monkeypatch, outcome):
    """Puts an engine with one fixed answer in the place of CP-SAT."""

    class Engine:
        OPTIONS = ()

        def __init__(self, problem, rows, settings):
            self.statistics, self.outcome = {}, outcome(problem, rows)

        def decide(self, clock):
            return self.outcome

        def minimise(self, clock, hint):
            yield self.outcome

        def close(self):
            pass

    monkeypatch.setitem(sys.modules, "exactca.engines.cpsat", type(sys)("cpsat"))
    sys.modules["exactca.engines.cpsat"].CpSatSearch = Engine


def test_a_false_claim_never_becomes_a_bound(monkeypatch):
    stand_in(monkeypatch, lambda _, rows: Claim("cpsat", rows + 1))
    decided = exactca.decide("2^11", 12, 3, engine="cpsat")
    assert decided.status == "exists" and "shows to be false" in decided.remarks[0]
    solved = exactca.solve("3^7", engine="cpsat")
    assert (solved.status, solved.lower, solved.claim) == ("optimal", 12, None)


def test_a_claim_is_confirmed_or_only_shown(monkeypatch):
    stand_in(monkeypatch, lambda _, rows: Claim("cpsat", rows + 1))
    assert exactca.decide("3^8", 12, engine="cpsat").status == "none"
    result = exactca.decide("3^11", 14, engine="cpsat", time_limit=2)
    assert (result.status, result.claim) == ("unknown", 15) and result.lower < 15


def test_a_false_array_is_never_shown(monkeypatch):
    stand_in(monkeypatch, lambda problem, rows: exactca.Array(problem, np.zeros((rows, 8))))
    with pytest.raises(SelfCheckError):
        exactca.decide("3^8", 12, engine="cpsat")


def test_progress_counts_cases():
    seen = []
    exactca.decide("4^7", 19, progress=seen.append)
    assert any(0 < item.done < item.total and item.seconds_left is not None for item in seen)
