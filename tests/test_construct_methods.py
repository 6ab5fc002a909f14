from itertools import combinations, islice, product
from random import Random

import numba
import numpy as np
import pytest
from brute import all_rows, covers

from exactca.construct.designs import random_action, random_design
from exactca.construct.families import hash_family
from exactca.construct.goal import Goal
from exactca.construct.greedy import greedy
from exactca.construct.groups import affine, cyclic, metacyclic, random_group, symmetric
from exactca.construct.local import local_search
from exactca.construct.starters import Trial
from exactca.construct.tuples import numbering, rank_of, unrank
from exactca.model.array import Array
from exactca.model.problem import Problem

ranked = numba.njit(lambda *arguments: rank_of(*arguments))  # only compiled code may call it


def random_problems(count):
    rng = Random(count)
    for _ in range(count):
        levels = sorted((rng.randint(2, 4) for _ in range(rng.randint(4, 7))), reverse=True)
        yield Problem.of(levels, rng.randint(2, 3))


def covering(array):
    return covers(array.cells.tolist(), array.problem.levels, array.problem.strength)


def follow(method, goal, turns):
    """Lets a method run, and checks each array that it yields."""
    for outcome in islice(method, turns):
        if isinstance(outcome, Array):
            assert len(outcome) <= goal.rows and covering(outcome)
            goal.best = outcome


@pytest.mark.parametrize("problem", list(random_problems(6)))
def test_ranks_number_the_tuples_without_gaps(problem):
    tuples = numbering(problem.levels, problem.strength)
    ranks, points = [], np.empty(problem.strength, np.int32)
    for columns in tuples.sets:
        for symbols in all_rows([problem.levels[column] for column in columns]):
            row = tuples.first[:-1].copy()
            row[columns] += np.array(symbols, np.int32)
            ranks.append(int(ranked(tuples.term, row, columns)))
            unrank(tuples.term, ranks[-1], points)
            assert (points == row[columns]).all()
    assert sorted(ranks) == list(range(problem.tuple_count)) == list(range(tuples.total))


@pytest.mark.parametrize("problem", list(random_problems(20)))
def test_greedy_and_local_search_yield_only_covering_arrays(problem):
    goal = Goal(problem)
    follow(greedy(problem), goal, None)
    follow(local_search(goal, Random(0)), goal, 30)
    assert len(goal.best) < 2 * problem.block


@pytest.mark.parametrize(
    ("level", "width", "strength", "rows"), [(3, 9, 3, 51), (4, 7, 4, 508), (6, 12, 3, 677)]
)
def test_hash_families_come_down_to_two_layers(level, width, strength, rows):
    goal = Goal(Problem.of([level] * width, strength))
    follow(hash_family(goal, Random(0)), goal, 2000)
    assert len(goal.best) == rows


def test_random_groups_are_groups():
    rng = Random(0)
    for group in {random_group(rng, 40) for _ in range(200)}:
        table, (a, b, c) = group.table, np.ogrid[: len(group), : len(group), : len(group)]
        assert (table[table[a, b], c] == table[a, table[b, c]]).all()
        assert (table[0] == np.arange(len(group))).all() and (np.sort(table) == table[0]).all()


@pytest.mark.parametrize(
    ("group", "subgroups", "kinds"),
    [
        (cyclic(12), 6, 6),
        (metacyclic(4, 2, 3), 10, 8),
        (affine(4, 3), 10, 5),
        (symmetric(4), 30, 11),
    ],
)
def test_subgroups_of_well_known_groups(group, subgroups, kinds):
    assert (len(group.subgroups), len(group.kinds)) == (subgroups, kinds)


@pytest.mark.parametrize("problem", list(random_problems(30)))
def test_actions_keep_columns_whole_and_know_who_fixes_a_row(problem):
    rng = Random(problem.tuple_count)
    action = random_action(random_group(rng, 16), problem.levels, rng)
    tuples, images = numbering(problem.levels, 2), action.images
    assert action.levels == problem.levels
    for g, h in product(range(len(images)), repeat=2):
        assert (images[action.group.table[g, h]] == images[g][images[h]]).all()
    rows = np.array(all_rows(problem.levels)) + tuples.first[:-1]
    moved = np.sort(images[:, rows], axis=2)
    assert (tuples.column[moved] == np.arange(problem.width)).all()
    fixes = (moved == rows).all(axis=2)
    fixers = [i for i, kind in enumerate(action.group.kinds) if fixes[list(kind)].all(axis=0).any()]
    assert action.row_fixers == fixers


@pytest.mark.parametrize("problem", list(random_problems(40)))
def test_a_trial_counts_what_its_orbits_miss(problem):
    rng = Random(problem.tuple_count)
    action = random_action(random_group(rng, 12), problem.levels, rng)
    design = random_design(action, problem.block + 12, rng)
    trial = Trial(design, numbering(problem.levels, problem.strength), seed=1)
    sum(trial.run(patience=rng.choice([0, 50_000])))
    rows = trial.developed().tolist()
    held = {item for row in rows for item in combinations(enumerate(row), problem.strength)}
    orbits, tuples = trial.shortfall
    assert len(rows) <= design.rows <= problem.block + 12
    # The last state is at best as good as the record, and is the record if that is a cover.
    assert orbits <= problem.tuple_count - len(held)
    assert (tuples == 0) == (len(held) == problem.tuple_count)
