from collections import Counter
from itertools import combinations, combinations_with_replacement, permutations, product
from math import comb, factorial, prod

import pytest
from brute import all_rows, covers, tuples_of
from models import tiny_models

import exactca
from exactca.engines.backtrack.rules import RULES
from exactca.model.errors import TooLarge


def labelled_count(levels, strength, rows):
    """Covering arrays with ordered rows: sets of distinct rows, times the maps onto each."""
    held = [tuples_of(row, strength) for row in all_rows(levels)]
    required = len(frozenset().union(*held))
    total = 0
    for size in range(1, rows + 1):
        sets = sum(len(frozenset().union(*c)) == required for c in combinations(held, size))
        onto = sum((-1) ** j * comb(size, j) * (size - j) ** rows for j in range(size + 1))
        total += sets * onto
    return total


def counted_by_orbits(result):
    levels = result.problem.levels
    group = factorial(result.size) * prod(map(factorial, [*levels, *Counter(levels).values()]))
    assert all(group % item.automorphisms == 0 for item in result.representatives)
    return sum(group // item.automorphisms for item in result.representatives)


TINY = [
    ((2, 2, 2), 2, 6),
    ((2, 2, 2, 2), 2, 7),
    ((2, 2, 2, 2), 3, 10),
    ((2, 3, 2), 2, 8),
    ((3, 3), 2, 11),
    ((2, 4, 2), 2, 9),
    ((2, 3, 2), 1, 4),
    ((2, 2, 2, 2), 1, 4),
    ((1, 2, 1, 3), 2, 7),
    ((1, 1), 2, 3),
    ((2, 2, 2, 2), 2, 4),
]


@pytest.mark.parametrize(("levels", "strength", "rows"), TINY)
def test_orbits_add_up_to_the_brute_force_count(levels, strength, rows):
    expected = labelled_count(levels, strength, rows)
    for engine in ["auto", "backtrack:route=cells", *(f"backtrack:off={rule}" for rule in RULES)]:
        result = exactca.classify(levels, rows, strength, engine=engine, jobs=1)
        assert counted_by_orbits(result) == expected, engine
        assert result.classes == len(result.representatives)
        assert all(covers(item.array.rows, levels, strength) for item in result.representatives)


def extensions(item, level, strength):
    """How many labelled columns fit an array, by trying them all."""
    rows, count = item.array.rows, 0
    blocks = {}
    for chosen in combinations(range(len(rows[0])), strength - 1):
        for r, row in enumerate(rows):
            blocks.setdefault((chosen, *(row[c] for c in chosen)), []).append(r)
    for column in product(range(level), repeat=len(rows)):
        count += all(len({column[r] for r in block}) == level for block in blocks.values())
    return count


@pytest.mark.parametrize(
    ("levels", "strength", "rows"),
    [((3, 3, 3, 3), 2, 10), ((3, 3, 2, 2, 2), 2, 9), ((2,) * 7, 3, 12), ((2,) * 8, 2, 7)],
)
def test_one_more_column_double_counts(levels, strength, rows):
    narrow = exactca.classify(levels[:-1], rows, strength, jobs=1)
    group = factorial(rows) * prod(map(factorial, [*levels[:-1], *Counter(levels[:-1]).values()]))
    expected = sum(
        group // item.automorphisms * extensions(item, levels[-1], strength)
        for item in narrow.representatives
    )
    assert counted_by_orbits(exactca.classify(levels, rows, strength)) == expected > 0


def test_published_counts():
    # Kokkala, Meagher, Naserasr, Nurmela, Östergård and Stevens (2020), for CA(12;2,k,3).
    counts = [exactca.classify([3] * k, 12, count_only=True).classes for k in range(2, 9)]
    assert counts == [7, 134, 987, 891, 13, 1, 0]


def test_more_than_64_rows():
    result = exactca.classify("9^2", 82)
    assert [item.automorphisms for item in result.representatives] == [4 * factorial(8) ** 2]


def test_a_time_out_is_not_a_count():
    assert exactca.classify("3^8", 15, time_limit=0.2).classes is None


def symmetries(model):
    """Every way to move the cells that keeps the legal rows and the requirements."""
    levels, rows = model.problem.levels, {frozenset(enumerate(row)) for row in model.legal_rows}
    needs = {(False, frozenset(seed)) for seed in model.seeds}
    for each in model.required:
        if each[0] == "clean" and model.negative:
            needs.add((True, frozenset(each[1])))
        elif each[0] not in ("clean", "seed"):
            needs.add((False, frozenset(each)))
    needs |= {("row", bool(row & model.negative), row) for row in rows}
    for order in permutations(range(len(levels))):
        if tuple(levels[c] for c in order) == levels:
            for names in product(*(permutations(range(level)) for level in levels)):
                move = {
                    (c, s): (order[c], n) for c, it in enumerate(names) for s, n in enumerate(it)
                }
                if all((*kind, frozenset(map(move.get, it))) in needs for *kind, it in needs):
                    yield move


def test_classes_of_models_are_the_orbits_that_brute_force_finds():
    tried = 0
    for model in tiny_models(3, 70):
        rows = model.minimum + tried % 2
        if comb(len(model.legal_rows) + rows - 1, rows) > 1500 or model.problem.width > 4:
            continue
        tried += 1
        group = list(symmetries(model))

        def images(array, group=group):
            moved = ((sorted(map(g.get, enumerate(row))) for row in array) for g in group)
            return [tuple(sorted(tuple(s for _, s in row) for row in each)) for each in moved]

        arrays = filter(model.accepts, combinations_with_replacement(model.legal_rows, rows))
        expected = {}
        for least in {min(images(array)) for array in arrays}:
            repeats = prod(map(factorial, Counter(least).values()))
            expected[least] = images(least).count(least) * repeats
        result = exactca.classify(model.problem, rows)
        found = {tuple(map(tuple, r.array.rows)): r.automorphisms for r in result.representatives}
        assert found == expected and result.classes == len(expected)
        assert exactca.classify(model.problem, model.minimum - 1).classes == 0
    assert tried > 15


def test_a_plain_problem_stated_as_a_graph_has_the_same_classes():
    graph = exactca.Problem.of([3] * 3, 1).grouped(["c1", "c2", "c3"], 2)
    results = [exactca.classify(problem, 10) for problem in (graph, "3^3")]
    ours, theirs = (sorted(r.automorphisms for r in each.representatives) for each in results)
    assert ours == theirs and len(ours) > 1


def test_models_past_the_limits_are_refused(tmp_path):
    for levels, rows, cause in [
        ([2] * 20, 9, "rows to list"),
        ([12, 12], 144, "symmetries"),
        ([2] * 3, 999, "999 rows"),
        ([60, 60], 9, "120 values"),
    ]:
        with pytest.raises(TooLarge, match=cause):
            exactca.classify(exactca.Problem.of(levels, 2).seeded({"c1": 0}), rows)
    with pytest.raises(exactca.InputError, match="no certificate"):
        seeded = exactca.Problem.of([2] * 3, 2).seeded({"c1": 0})
        exactca.classify(seeded, 4, certificate=tmp_path / "proof")
