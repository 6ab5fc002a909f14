"""Search under symmetry groups: which design to try next, and for how long.

Most designs are hopeless, and a short trial shows it. So three methods take turns: one races the
plainest designs, one draws designs at random, and one follows up the leads, which are the designs
that came close.
"""

import heapq
from collections.abc import Generator, Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import count
from math import sqrt
from random import Random
from typing import TypeVar

from exactca.construct.designs import Action, Design, cyclic_actions, random_action, random_design
from exactca.construct.fields import prime_factors
from exactca.construct.goal import Goal, Method
from exactca.construct.groups import random_group
from exactca.construct.starters import Trial
from exactca.construct.tuples import numbering
from exactca.construct.turns import Player, in_turns
from exactca.model.array import Array

Item = TypeVar("Item")

LARGEST_GROUP = 96
STILLNESS = 0.55  # an element that fixes more of the points than this mostly repeats tuples
PATIENCE = 60_000  # of a first trial
DRAW = 20_000  # the work of drawing a design, or of setting up its trial
MAX_LEADS = 2000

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
    return in_turns(
        goal, [Player(search.race(), 2), Player(search.explore(), 3), Player(search.follow(), 3)]
    )


class _Search:
    def __init__(self, goal: Goal, rng: Random) -> None:
        self._goal, self._rng = goal, rng
        self._tried: set[Design] = set()
        self._leads: list[_Lead] = []  # a heap

    def race(self) -> Method:
        """Tries all plain designs, then the closer half with twice the patience, and so on."""
        while True:
            yield DRAW
            yield from self._race_for(self._goal.rows)

    def explore(self) -> Method:
        """Tries random groups with random actions."""
        rng = self._rng
        for drawn in count():
            yield DRAW
            levels = self._goal.problem.levels
            if rng.random() < 0.3:  # a wider array may have more symmetry
                levels += levels[-1:] * round(max(2, 0.6 * len(levels)) ** rng.random())
            # Large groups come in slowly, since it takes a while to list their subgroups.
            largest = min(rng.choice((12, 32, LARGEST_GROUP, LARGEST_GROUP)), 8 + drawn // 4)
            group = random_group(rng, min(largest, 2 * self._goal.rows))
            if prime_factors(len(group))[-1] <= max(len(levels), levels[0]):
                yield from self._try_new(random_action(group, levels, rng), ())

    def follow(self) -> Method:
        """Gives the best lead a longer trial, other orbits of rows, or other orbits of columns."""
        rng = self._rng
        while True:
            yield DRAW
            if not self._leads:
                continue
            lead, draw = heapq.heappop(self._leads), rng.random()
            action, starters = lead.design
            if lead.design.rows > self._goal.rows:
                yield from self._try_new(action, self._all_but(starters, 0))
                continue
            if draw < 1 / 3:
                lead.patience += lead.patience // 2
                distance, work = yield from self._run(lead.design, lead.patience)
                lead.distance = min(lead.distance, distance)
            elif draw < 2 / 3:
                kept = self._all_but(starters, rng.randint(1, 4))
                work = yield from self._try_new(action, kept, lead)
            else:
                orbits = self._all_but(action.orbits, rng.randint(1, 3))
                other = random_action(action.group, action.levels, rng, orbits)
                work = yield from self._try_new(other, starters, lead)
            self._note(lead.design, lead.distance, lead.patience, lead.spent + work + DRAW)

    def _race_for(self, rows: int) -> Method:
        """Ends early when the goal moves."""
        completed = (self._completed(*plain) for plain in self._plain_designs(rows))
        entrants: Iterable[Design] = filter(None, completed)
        distances: dict[Design, float] = {}
        patience = PATIENCE
        while entrants:
            ran = []
            for design in entrants:
                distance, work = yield from self._run(design, patience)
                if design not in self._tried:
                    self._note(design, distance, patience, work)
                if rows != self._goal.rows:
                    return
                distances[design] = min(distances.get(design, distance), distance)
                ran.append(design)
            entrants = sorted(ran, key=distances.__getitem__)[: len(ran) // 2]
            patience *= 2

    def _plain_designs(self, rows: int) -> Iterator[tuple[Action, tuple[int, ...]]]:
        """Each plain cyclic action, with the few smallest numbers of fixed rows."""
        levels = self._goal.problem.levels
        orders = range(2, min(max(len(levels), levels[0]), rows, LARGEST_GROUP) + 1)
        for order in self._rng.sample(orders, len(orders)):
            for action in dict.fromkeys(cyclic_actions(order, levels)):
                moving, still = 0, len(action.group.kinds) - 1
                for fixed in range(rows % order, max(order, rows // 3 + 1), order)[:4]:
                    yield action, (moving,) * ((rows - fixed) // order) + (still,) * fixed

    def _completed(self, action: Action, starters: tuple[int, ...]) -> Design | None:
        """A design with as many rows as fit, unless it is plainly poor."""
        if action.stillness > STILLNESS:
            return None
        rows = self._goal.rows
        design = random_design(action, rows, self._rng, starters)
        return design if design.rows >= max(self._goal.problem.block, 0.8 * rows) else None

    def _try_new(
        self, action: Action, starters: tuple[int, ...], like: _Lead | None = None
    ) -> Generator[int | Array, None, int]:
        """A first trial, if the design is worth one and has had none. Returns the work."""
        design = self._completed(action, starters)
        if design is None or design in self._tried:
            return 0
        distance, work = yield from self._run(design, PATIENCE)
        # A variant that is no better shares the blame, or one dead end would breed for ever.
        inherited = like.spent if like and distance >= like.distance else 0
        self._note(design, distance, PATIENCE, inherited + work)
        return work

    def _run(
        self, design: Design, patience: int
    ) -> Generator[int | Array, None, tuple[float, int]]:
        """One trial. Returns its distance from a covering array, and its work."""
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
        self._tried.add(design)
        heapq.heappush(self._leads, _Lead(priority, design, distance, patience, spent))
        if len(self._leads) > MAX_LEADS:
            self._leads = sorted(self._leads)[: MAX_LEADS // 2]
            self._tried = {lead.design for lead in self._leads}

    def _all_but(self, items: tuple[Item, ...], dropped: int) -> tuple[Item, ...]:
        return tuple(self._rng.sample(items, max(0, len(items) - dropped)))
