"""Lists the tuples that no legal row holds, and refuses models that contradict themselves."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, combinations

import numpy as np

from exactca.checker.arrays import gaps, require_verifiable
from exactca.legal.components import components
from exactca.legal.oracle import Oracle, least_clash, new_solver
from exactca.model.array import Array, Cells
from exactca.model.errors import InputError
from exactca.model.logic import Partial
from exactca.model.problem import Group, Problem
from exactca.runtime.clock import Clock

_BATCH = 20_000  # tuples in doubt that are taken from the verifier at a time


def analysed(stated: Problem, clock: Clock | None = None) -> Problem:
    """The normal form, with a list of impossible partial rows that makes `excuses` complete.

    Raises InputError if no row is legal, or if a seed is illegal.
    """
    problem = stated.normal
    if not problem.logic.clauses or problem.impossible is not None:
        return problem
    require_verifiable(problem)
    oracle = Oracle(problem, clock)
    if not oracle.allows(()):
        raise InputError(f"no row is legal, since these clash: {blame(problem, (), oracle.clock)}")
    for seed in problem.seeds:
        if not oracle.allows(seed.points):
            rules = blame(problem, seed.points, oracle.clock)
            raise InputError(f"{seed.place}: no legal row holds this seed; it breaks {rules}")
    return replace(problem, impossible=_impossible(problem, oracle))


def blame(problem: Problem, points: Partial, clock: Clock) -> str:
    """Rules that together forbid an impossible partial row, with none to spare."""
    logic = problem.logic
    places = list(dict.fromkeys(map(logic.place, range(len(logic.clauses)))))
    switch = {p: n for n, p in enumerate(places, problem.first[-1] + len(logic.gates) + 1)}
    switched = ((*clause, -switch[logic.place(i)]) for i, clause in enumerate(logic.clauses))
    held = ((point + 1,) for point in points)
    solver = new_solver(chain(logic.definitions(problem.levels), held, switched))
    needed = least_clash(solver, list(switch.values()), clock) or []
    return "; ".join(place for place in places if switch[place] in needed)


def _impossible(problem: Problem, oracle: Oracle) -> tuple[Partial, ...]:
    """Small ones first. Each legal row that is found shows many more tuples to be possible."""
    rng, found = np.random.default_rng(0), list[Partial]()

    def legal_row(points: Partial) -> Cells | None:
        return oracle.complete(points, rng.integers(problem.levels).astype(np.int16))

    rows = [row for _ in range(64) if (row := legal_row(())) is not None]
    for groups in _doubtful_groups(problem):
        while True:
            part = Problem(problem.columns, 0, groups, impossible=tuple(found))
            doubts = gaps(Array(part, np.array(rows)), _BATCH, oracle.clock).examples
            if not doubts:
                break
            shown: dict[int, int] = {}  # point -> the new rows that hold it, as bits
            for doubt in doubts:
                holders = -1
                for point in doubt:
                    holders &= shown.get(point, 0)
                if holders:
                    continue
                if oracle.allows(doubt) and (row := legal_row(doubt)) is not None:
                    for point in (row + problem.first[:-1]).tolist():
                        shown[point] = shown.get(point, 0) | 1 << len(rows)
                    rows.append(row)
                else:
                    found.append(doubt)
    return tuple(found)


def _doubtful_groups(problem: Problem) -> Iterator[tuple[Group, ...]]:
    """By size, the sets of columns that can hold a least impossible tuple.

    Such a set lies within one component, and within one set of the problem.
    """
    clean = {problem.covered_width} if problem.has_clean_column else set()
    every = Group(tuple(range(problem.covered_width)), problem.strength)
    home = {column: part.columns[0] for part in components(problem) for column in part.columns}
    pieces = set()
    for group in every, *problem.groups:
        parts: dict[int, list[int]] = {}
        for column in sorted({*group.columns, *clean} & home.keys()):
            parts.setdefault(home[column], []).append(column)
        pieces |= {(tuple(columns), group.strength) for columns in parts.values()}
    for size in range(1, problem.top_strength + len(clean) + 1):
        groups = []
        for columns, strength in sorted(pieces):
            if size <= min(strength, len(columns)):
                groups.append(Group(columns, size))
            elif size == strength + 1 and clean & set(columns):
                sets = combinations(columns[:-1], strength)
                groups += [Group((*chosen, *clean), size) for chosen in sets]
        if groups:
            yield tuple(groups)
