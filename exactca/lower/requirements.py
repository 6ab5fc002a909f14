"""Lists the requirements of an analysed problem, a few sets of columns at a time."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from heapq import nlargest
from itertools import combinations, count, permutations
from math import comb, prod
from random import Random

from exactca.model.logic import Partial
from exactca.model.problem import Problem

Columns = tuple[int, ...]

_CANDIDATE_SETS = 300


class Requirements:
    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.clean = problem.first[-1] - 1 if problem.has_clean_column else None
        self.obstacles: dict[int, list[frozenset[int]]] = defaultdict(list)  # [point]: the rest
        self.links: dict[int, Counter[int]] = defaultdict(Counter)  # columns in one excuse
        for excuse in problem.excuses:
            for point in excuse:
                self.obstacles[point].append(frozenset(excuse) - {point})
            for a, b in permutations(excuse, 2):
                self.links[problem.column_of[a]][problem.column_of[b]] += 1
        self.points = [  # [column]: those that some legal row holds
            [p for p in range(problem.first[c], problem.first[c + 1]) if self.fits(p, set())]
            for c in range(problem.covered_width)
        ]

    def fits(self, point: int, others: set[int]) -> bool:
        """Does the point make no excuse with any of the others?"""
        return not any(rest <= others for rest in self.obstacles.get(point, ()))

    def size(self, columns: Iterable[int]) -> int:
        """At least as many as these columns have required tuples."""
        return prod(len(self.points[column]) for column in columns)

    def on(self, columns: Columns, joined: Partial = ()) -> list[Partial]:
        """The required tuples of one set that hold `joined`; each is clean if it can be."""
        tuples = [joined]
        for column in columns:
            points = self.points[column]
            tuples = [(*t, p) for t in tuples for p in points if self.fits(p, {*t})]
        if (clean := self.clean) is not None and clean not in joined:
            tuples = [(*t, clean) if self.fits(clean, {*t}) else t for t in tuples]
        return [tuple(sorted(each)) for each in tuples]

    def sets_within(self, window: Collection[int]) -> list[Columns]:
        problem, inside = self.problem, set(window)
        base = combinations(sorted(inside), problem.strength) if problem.strength else ()
        return [*base, *filter(inside.issuperset, problem.group_sets)]

    def within(self, window: Collection[int]) -> list[Partial]:
        """The required tuples on these columns, and the parts of the seeds on them."""
        inside, column_of = set(window), self.problem.column_of
        tuples = [each for chosen in self.sets_within(window) for each in self.on(chosen)]
        seeds = [tuple(p for p in s.points if column_of[p] in inside) for s in self.problem.seeds]
        return list(dict.fromkeys([*filter(None, seeds), *tuples]))

    def count_within(self, window: Collection[int]) -> int:
        return sum(map(self.size, self.sets_within(window))) + len(self.problem.seeds)

    def heavy_sets(self, through: int | None = None) -> list[Columns]:
        """The sets with the most tuples, or those through one column, which is then left out."""
        problem, fixed = self.problem, {through} - {None}
        others = sorted(set(range(len(self.points))) - fixed, key=lambda c: -len(self.points[c]))
        sets = [tuple(c for c in s if c != through) for s in problem.group_sets if fixed <= {*s}]
        if problem.strength:
            size = problem.strength - len(fixed)
            width = next(
                n for n in count(size) if comb(n, size) > _CANDIDATE_SETS or n > len(others)
            )
            sets += (tuple(sorted(each)) for each in combinations(others[: width - 1], size))
        return nlargest(_CANDIDATE_SETS, sets, key=self.size)

    def widening(self, window: Collection[int], rng: Random) -> Iterator[int]:
        """The other columns: first those with many values, or tied to the ones before them."""
        noise = {c: rng.uniform(1, 1.5) for c in range(len(self.points)) if c not in window}
        ties = sum((self.links[column] for column in window), Counter[int]())
        meets = Counter[int]()  # in the groups' sets
        sets_through = defaultdict(list)
        for chosen in self.problem.group_sets:
            for column in chosen:
                sets_through[column].append(chosen)

        def weight(c: int) -> float:
            tied = (1 + ties[c]) ** 0.3 * (1 + len(self.links[c])) ** 0.1 * (1 + meets[c])
            return float((len(self.points[c]) - 0.9) * tied * noise[c])

        for column in window:
            meets.update(c for chosen in sets_through[column] for c in chosen)
        while noise:
            yield (column := max(noise, key=weight))
            del noise[column]
            ties.update(self.links[column])
            meets.update(c for chosen in sets_through[column] for c in chosen)
