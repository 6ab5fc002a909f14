import json
import random
import runpy
import sys
from itertools import combinations, product
from pathlib import Path

import brute
import pytest
from models import tiny_models
from typer.testing import CliRunner

import exactca
from exactca import Array, Factor, InputError, Problem, localize
from exactca.cli.main import app

SHIPPING = Path(__file__).parents[1] / "examples" / "shipping"
SQUARE = Array(
    Problem.of([3] * 4, 2),
    [[a, b, (a + b) % 3, (a + 2 * b) % 3] for a in range(3) for b in range(3)],
)


def records(array):
    return [dict(zip(array.columns, row, strict=True)) for row in array.rows]


def without(*faults):
    return lambda row: not any(fault.items() <= row.items() for fault in faults)


def test_the_walk_through_names_exactly_the_planted_fault():
    done = runpy.run_path(str(SHIPPING / "walkthrough.py"))
    assert done["solution"].status == "optimal" and not done["report"].passed
    assert done["found"].status == "located"
    assert done["faults"] == [{"zone": "overseas", "insured": "true"}]
    saved = exactca.read_array(SHIPPING / "suite.csv", done["model"])
    assert len(saved) == len(done["suite"])
    assert brute.covers(saved.cells.tolist(), done["model"].levels, 2)


def test_one_failing_row_of_four_columns_leaves_six_pairs():
    found = localize(SQUARE, [False] + [True] * 8)
    pairs = [{a: 0, b: 0} for a, b in combinations(SQUARE.columns, 2)]
    assert found.status == "open" and [s.values for s in found.suspects] == pairs
    verdicts = {tuple(map(without(pair), records(found.further))) for pair in pairs}
    assert len(verdicts) == 6


@pytest.mark.parametrize("size", [2, 3])
def test_a_single_fault_is_always_named(size):
    rng = random.Random(size)
    for _ in range(200):
        levels = [rng.choice([1, 2, 2, 2, 3, 3, 4, 6]) for _ in range(rng.randint(3, 14))]
        cells = [[rng.randrange(level) for level in levels] for _ in range(rng.randint(1, 30))]
        suite = Array(Problem.of(levels, rng.choice([2, 3])), cells)
        fault = dict(rng.sample(sorted(rng.choice(records(suite)).items()), size))
        found = localize(suite, test=without(fault))
        [suspect] = found.suspects
        constant = {name: 0 for name, v in zip(suite.columns, levels, strict=True) if v == 1}
        assert found.status == "located" and suspect.implied == constant
        assert suspect.values == {name: v for name, v in fault.items() if name not in constant}
        assert len(found.tested) - len(suite) <= len(levels) + max(4, *levels)


def test_running_the_proposed_rows_by_hand_ends_at_the_fault():
    fault = {"c1": 0, "c2": 1, "c4": 2}
    rows, rounds = SQUARE, 0
    while (found := localize(rows, list(map(without(fault), records(rows))))).status == "open":
        assert not any(row in rows.rows for row in found.further.rows)
        rows, rounds = Array(rows.problem, rows.rows + found.further.rows), rounds + 1
    assert [s.values for s in found.suspects] == [fault] and 1 <= rounds <= 3


def test_two_faults_are_told_apart():
    faults = [{"c1": 0, "c2": 0}, {"c3": 2, "c4": 1}]
    found = localize(SQUARE, test=without(*faults))
    assert sorted((s.values for s in found.suspects), key=str) == faults


def test_limits_and_odd_results_are_never_called_located():
    assert localize(SQUARE, [True] * 9).status == "no failures"
    assert localize(SQUARE, test=without({"c1": 0, "c2": 0}), max_rows=1).status == "open"
    flaky = localize(Array(SQUARE.problem, [[0] * 4] * 2), [True, False])
    assert flaky.status == "open" and "both passed and failed" in flaky.remarks[0]
    with pytest.raises(InputError, match="does not pass"):
        localize(SQUARE, [False] + [True] * 8, test=lambda row: False)
    with pytest.raises(InputError, match="returned None"):
        localize(SQUARE, test=lambda row: None)
    with pytest.raises(InputError, match="True or False"):
        localize(SQUARE, ["fail"] * 9)


def test_an_interrupt_keeps_the_rows_that_ran():
    def test(row):
        if row["c1"] == 1:
            raise KeyboardInterrupt
        return True

    with pytest.raises(exactca.Interrupted) as stop:
        localize(SQUARE, test=test)
    assert (len(stop.value.result.tested), len(stop.value.result.further)) == (3, 6)


def test_the_tree_isolates_the_failures():
    rows = Array(Problem.of([3, 2, 3], 2), list(product(range(3), range(2), range(3))))
    tree = localize(rows, list(map(without({"c1": 2, "c2": 0}), records(rows))), tree=True).tree
    assert (tree.column, tree.value, tree.failing, tree.no.failing) == ("c1", 2, 3, 0)
    leaves = {(leaf.failing, leaf.passing) for leaf in (tree.yes.yes, tree.yes.no)}
    assert tree.yes.column == "c2" and leaves == {(3, 0), (0, 3)}


@pytest.mark.parametrize("words", [["x={x}", "y={y}"], []])
def test_values_reach_a_command_as_they_are(tmp_path, words):
    odd = "$(echo a); b {y} 'c"
    table, saved = tmp_path / "rows.csv", tmp_path / "saved.csv"
    table.write_text(f'x,y,result\n"{odd}",1,FAIL\nplain,2,pass\n')
    script = f"import sys; sys.exit(sys.argv[1] == 'x=' + bytes({list(odd.encode())}).decode())"
    options = ["localize", str(table), "--json", "-o", str(saved)]
    result = CliRunner().invoke(app, [*options, "--", sys.executable, "-Sc", script, *words])
    assert [s["values"] for s in json.loads(result.stdout)["suspects"]] == [{"x": odd}]
    assert result.exit_code == 0 and localize(saved).status == "located"


def test_a_command_that_hangs_has_failed():
    rows = Array(Problem.of([1], 1), [[0]])
    found = localize(
        rows, test=[sys.executable, "-c", "import time; time.sleep(99)"], time_limit=0.1
    )
    assert found.passed == (False,) and "counted as a failure" in found.remarks[0]


def test_proposed_rows_are_saved_with_no_result(tmp_path):
    table = tmp_path / "rows.csv"
    table.write_text("status,y,result\nnew,1,fail\nold,2,pass\n")
    assert (
        "suspect: y=1" in CliRunner().invoke(app, ["localize", str(table), "-o", str(table)]).stdout
    )
    assert sorted(table.read_text().split()[3:]) == ['new,2,""', 'old,1,""']
    table.write_text("x,y,result\na,1,maybe\n")
    with pytest.raises(InputError, match=r"line 2.*pass or fail"):
        localize(table)


def test_under_constraints_every_row_is_legal_and_the_fault_is_as_exact_as_can_be():
    rng, inseparable = random.Random(0), 0
    for model in tiny_models(4, 150, ("rules", "negative", "graph")):
        legal = records(Array(model.problem, model.legal_rows))
        suite = Array(model.problem, rng.choices(model.legal_rows, k=rng.randint(1, 6)))
        fault = dict(rng.sample(sorted(records(suite)[0].items()), rng.randint(1, 3)))
        proposed = localize(suite, list(map(without(fault), records(suite)))).further
        found = localize(suite, test=without(fault))
        assert all(row in legal for row in records(found.tested) + records(proposed))
        [suspect] = found.suspects
        whole = {**suspect.values, **suspect.implied}
        assert found.status == "located" and fault.items() <= whole.items()
        for values in suspect.values, whole:
            assert list(map(without(values), legal)) == list(map(without(fault), legal))
        inseparable += any(model.problem.levels[int(name[1:]) - 1] > 1 for name in suspect.implied)
    assert inseparable > 15


def test_open_suspects_that_no_legal_row_separates_are_listed_once():
    merged = 0
    for model in tiny_models(6, 60, ("rules", "negative")):
        legal = records(Array(model.problem, model.legal_rows))
        found = localize(Array(model.problem, model.legal_rows[:1]), [False])
        holders = [tuple(map(without(s.values), legal)) for s in found.suspects]
        wholes = [tuple(map(without({**s.values, **s.implied}), legal)) for s in found.suspects]
        parts = combinations(legal[0].items(), model.problem.strength)
        assert holders == wholes and len(set(holders)) == len(holders)
        assert {tuple(map(without(dict(part)), legal)) for part in parts} <= set(holders)
        merged += any(s.implied for s in found.suspects)
    assert merged > 20


def test_values_that_change_only_together_are_cleared_together():
    problem = Problem.of([2] * 3, 2).constrained(Factor("c2") == Factor("c3"))
    found = localize(Array(problem, [[1, 1, 1], [0, 1, 1]]), test=without({"c1": 1}))
    assert [(s.values, s.implied) for s in found.suspects] == [({"c1": 1}, {})]
    found = localize(Array(problem, [[1, 1, 1], [0, 1, 1]]), test=without({"c1": 1, "c2": 1}))
    assert [(s.values, s.implied) for s in found.suspects] == [({"c1": 1, "c3": 1}, {"c2": 1})]
    with pytest.raises(InputError, match="row 2 breaks constraint 1"):
        localize(Array(problem, [[1, 1, 1], [0, 0, 1]]), [True, False])
