"""Search under symmetry groups: which design to try next, and for how long.

Most designs are hopeless, and a short trial shows it. Those that come close are leads: they get
longer trials, and so do designs like them.
"""

import heapq
from collections.abc import Generator, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from math import sqrt
from random import Random
from typing import TypeVar

from exactca.construct.designs import Action, Design, cyclic_actions, random_action, random_design
from exactca.construct.fields import prime_factors
from exactca.construct.goal import Goal, Method
from exactca.construct.groups import random_group
from exactca.construct.starters import Trial
from exactca.construct.tuples import numbering
from exactca.model.array import Array

Item = TypeVar("Item")

LARGEST_GROUP = 96
STILLNESS = 0.55  # an element that fixes more of the points than this mostly repeats tuples
EXPLORING = 0.5  # the share of the work that goes to new designs
PATIENCE = 60_000  # of a first trial
MAX_LEADS = 2000
DRAW = 20_000  # the work of drawing a design, or of setting up its trial

_numbering = lru_cache(maxsize=16)(numbering)


@dataclass(order=True)
class _Lead:
    priority: float  # least first
    design: Design = field(compare=False)
    distance: float = field(compare=False)  # from a covering array, at best
    patience: int = field(compare=False)  # of its last trial
    spent: int = field(compare=False)  # on it, and on the designs like it


def symmetric_search(goal: Goal, rng: Random) -> Method:
    search = _Search(goal, rng)
    exploring = following = 0
    while True:
        if not search.leads or exploring <= EXPLORING * (exploring + following):
            exploring += yield from search.explore()
        else:
            following += yield from search.follow()


class _Search:
    """Each method yields like a Method, and returns all the work that it did."""

    def __init__(self, goal: Goal, rng: Random) -> None:
        self._goal, self._rng = goal, rng
        self._explored = self._swept = 0
        self._sweep: Iterator[tuple[Action, tuple[int, ...]]] = iter(())
        self._tried: set[Design] = set()
        self.leads: list[_Lead] = []  # a heap

    def explore(self) -> Generator[int | Array, None, int]:
        """Tries the next plain design, or a random one."""
        rng, levels = self._rng, self._goal.problem.levels
        if self._swept != self._goal.rows:
            self._swept = self._goal.rows
            self._sweep = self._plain_designs(self._swept)
        if rng.random() < 0.75 and (plain := next(self._sweep, None)):
            return (yield from self._try(*plain, None))
        if rng.random() < 0.3:  # a wider array may have more symmetry
            levels += levels[-1:] * round(max(2, 0.6 * len(levels)) ** rng.random())
        self._explored += 1
        # Large groups come in slowly, since it takes a while to list their subgroups.
        largest = rng.choice((7, 24, LARGEST_GROUP, LARGEST_GROUP))
        largest = min(largest, 8 + self._explored // 4, 2 * self._goal.rows)
        while True:
            group = random_group(rng, largest)
            if prime_factors(len(group))[-1] <= max(len(levels), levels[0]):
                return (yield from self._try(random_action(group, levels, rng), (), None))

    def follow(self) -> Generator[int | Array, None, int]:
        """Gives the best lead a longer trial, other orbits of rows, or other orbits of columns."""
        rng, lead = self._rng, heapq.heappop(self.leads)
        action, starters = lead.design
        if lead.design.rows > self._goal.rows:
            return (yield from self._try(action, self._all_but(starters, 0), None))
        draw = rng.random()
        if draw < 1 / 3:
            lead.patience = int(lead.patience * 1.5)
            distance, work = yield from self._run(lead.design, lead.patience)
            lead.distance = min(lead.distance, distance)
        elif draw < 2 / 3:
            work = yield from self._try(action, self._all_but(starters, rng.randint(1, 4)), lead)
        else:
            kept = self._all_but(action.orbits, rng.randint(1, 3))
            other = random_action(action.group, action.levels, rng, kept)
            work = yield from self._try(other, starters, lead)
        self._note(lead.design, lead.distance, lead.patience, lead.spent + work)
        return work

    def _plain_designs(self, rows: int) -> Iterator[tuple[Action, tuple[int, ...]]]:
        """Each plain cyclic action, with the few smallest numbers of fixed rows."""
        levels = self._goal.problem.levels
        orders = range(2, min(max(len(levels), levels[0]), rows, LARGEST_GROUP) + 1)
        for order in self._rng.sample(orders, len(orders)):
            for action in dict.fromkeys(cyclic_actions(order, levels)):
                moving, still = 0, len(action.group.kinds) - 1
                for fixed in range(rows % order, max(order, rows // 3 + 1), order)[:4]:
                    yield action, (moving,) * ((rows - fixed) // order) + (still,) * fixed

    def _try(
        self, action: Action, starters: tuple[int, ...], like: _Lead | None
    ) -> Generator[int | Array, None, int]:
        """Completes a design and gives it a short trial, unless it is old or plainly poor."""
        yield DRAW
        rows = self._goal.rows
        if action.stillness > STILLNESS:
            return DRAW
        design = random_design(action, rows, self._rng, starters)
        if design.rows < max(self._goal.problem.block, 0.8 * rows) or design in self._tried:
            return DRAW
        self._tried.add(design)
        distance, work = yield from self._run(design, PATIENCE)
        # A variant that is no better shares the blame, or one dead end would breed for ever.
        inherited = like.spent if like and distance >= like.distance else 0
        self._note(design, distance, PATIENCE, inherited + work)
        return DRAW + work

    def _run(
        self, design: Design, patience: int
    ) -> Generator[int | Array, None, tuple[float, int]]:
        problem = self._goal.problem
        tuples = _numbering(design.action.levels, problem.strength)
        trial = Trial(design, tuples, self._rng.getrandbits(63))
        yield DRAW
        work = yield from trial.run(patience)
        orbits, missing = trial.shortfall
        if not missing:
            origin = f"search under a symmetry group of order {len(design.action.group)}"
            yield Array(problem, trial.developed()[:, : problem.width], origin)
        # By orbits alone large groups would seem closest, and by tuples alone small ones.
        return max(1, sqrt(orbits * missing)), DRAW + work

    def _note(self, design: Design, distance: float, patience: int, spent: int) -> None:
        priority = distance * sqrt(spent + 20 * DRAW)
        heapq.heappush(self.leads, _Lead(priority, design, distance, patience, spent))
        if len(self.leads) > MAX_LEADS:
            self.leads = sorted(self.leads)[: MAX_LEADS // 2]
            self._tried = {lead.design for lead in self.leads}

    def _all_but(self, items: tuple[Item, ...], dropped: int) -> tuple[Item, ...]:
        return tuple(self._rng.sample(items, max(0, len(items) - dropped)))
