"""Tiny random models with constraints, seeds, negative values and groups, and their true answers.

A `Model` states each rule twice: as a tree for the product, and as a function for brute force.
"""

import operator
import random
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import combinations, product
from math import prod

from exactca import Factor, Problem

FEATURES = ("rules", "seeds", "negative", "groups", "graph")


@dataclass(frozen=True, eq=False)
class Model:
    problem: Problem
    tests: list  # functions of a row
    sets: list  # of columns
    seeds: list  # each as a set of (column, symbol)
    negative: set  # of (column, symbol)

    def is_legal(self, row):
        return all(test(row) for test in self.tests) and len(self.bad(row)) <= 1

    def bad(self, row):
        return self.negative & set(enumerate(row))

    def met_by(self, row):
        """The requirements that a legal row meets."""
        tuples = {tuple((c, row[c]) for c in chosen) for chosen in self.sets}
        clean = set() if self.bad(row) else {("clean", each) for each in tuples}
        seeds = {("seed", i) for i, seed in enumerate(self.seeds) if seed <= set(enumerate(row))}
        return frozenset(tuples | clean | seeds)

    @cached_property
    def legal_rows(self):
        return [row for row in product(*map(range, self.problem.levels)) if self.is_legal(row)]

    @cached_property
    def required(self):
        return frozenset().union(*map(self.met_by, self.legal_rows))

    def accepts(self, rows):
        rows = [tuple(row) for row in rows]
        met = frozenset().union(*map(self.met_by, rows))
        return all(map(self.is_legal, rows)) and met == self.required

    @cached_property
    def minimum(self):
        return self.fewest(list(map(self.met_by, self.legal_rows)))

    @staticmethod
    def fewest(sets):
        """How many of these sets it takes to cover them all."""
        number = {each: i for i, each in enumerate(frozenset().union(*sets))}
        masks = {sum(1 << number[each] for each in members) for members in sets}
        holding = [[mask for mask in masks if mask >> i & 1] for i in range(len(number))]
        order = sorted(range(len(number)), key=lambda i: len(holding[i]))
        together = [_union(held) for held in holding]

        @cache
        def search(missing, left):
            rest, apart = missing, []
            for i in order:  # requirements of which no row meets two
                if rest >> i & 1:
                    apart.append(i)
                    rest &= ~together[i]
            if not apart or len(apart) > left:
                return not apart
            return any(search(missing & ~mask, left - 1) for mask in holding[apart[0]])

        return next(n for n in range(len(masks) + 1) if search((1 << len(number)) - 1, n))


def _union(masks):
    total = 0
    for mask in masks:
        total |= mask
    return total


def tiny_models(seed, count, features=FEATURES):
    """Models that are not plain and have a legal row, each with some of these features."""
    rng, found = random.Random(seed), []
    while len(found) < count:
        levels = [rng.choice([1, 2, 2, 2, 2, 3, 3]) for _ in range(rng.randint(3, 6))]
        if 4 <= prod(levels) <= 54:
            model = _model(rng, levels, {f for f in features if rng.random() < 0.45})
            if model is not None and not model.problem.is_plain:
                found.append(model)
    return found


def _model(rng, levels, features):
    columns = range(len(levels))
    strength = 1 if "graph" in features else rng.choice([1, 2, 2, 2, 2, 3])
    problem, sets = Problem.of(levels, strength), list(combinations(columns, strength))
    groups = [(rng.sample(columns, 3), rng.randint(2, 3))] if "groups" in features else []
    if "graph" in features:
        groups += [(edge, 2) for edge in combinations(columns, 2) if rng.random() < 0.6]
    for members, size in groups:
        problem = problem.grouped([f"c{c + 1}" for c in members], size)
        sets += combinations(sorted(members), size)
    rules = [random_rule(rng, levels, 2) for _ in range(rng.randint(1, 3) * ("rules" in features))]
    problem = problem.constrained(*(tree for tree, _ in rules))
    chosen = rng.sample(columns, 2) if "negative" in features else []
    negative = {(c, rng.randrange(levels[c])) for c in chosen if levels[c] > 1}
    problem = problem.with_negative({f"c{c + 1}": [symbol] for c, symbol in negative})
    model = Model(problem, [test for _, test in rules], sets, [], negative)
    if not model.legal_rows:
        return None
    rows = rng.choices(model.legal_rows, k=rng.randint(1, 4) * ("seeds" in features))
    seeds = [set(rng.sample(list(enumerate(row)), rng.randint(2, len(row)))) for row in rows]
    problem = problem.seeded(*({f"c{c + 1}": symbol for c, symbol in seed} for seed in seeds))
    return replace(model, problem=problem, seeds=seeds)


def random_rule(rng, levels, depth):
    """A condition as a tree, and as a function of a row."""
    if depth == 0 or rng.random() < 0.15:
        compare = rng.choice([operator.eq, operator.ne, operator.ne, operator.lt, operator.ge])
        (left, f), (right, g) = _number(rng, levels), _number(rng, levels)
        if rng.random() < 0.7:
            right, g = (constant := rng.randrange(3)), lambda _: constant
        return compare(left, right), lambda row: compare(f(row), g(row))
    (a, f), (b, g) = (random_rule(rng, levels, depth - 1) for _ in range(2))
    return rng.choice(
        [
            (a | b, lambda row: f(row) or g(row)),
            (~(a & b), lambda row: not (f(row) and g(row))),
            (a.implies(b), lambda row: not f(row) or g(row)),
            (a.iff(b), lambda row: f(row) == g(row)),
        ]
    )


def _number(rng, levels):
    c, d = rng.sample(range(len(levels)), 2)
    if rng.random() < 0.75:
        return Factor(f"c{c + 1}"), lambda row: row[c]
    combine = rng.choice([operator.add, operator.sub, operator.mul])
    return combine(Factor(f"c{c + 1}"), Factor(f"c{d + 1}")), lambda row: combine(row[c], row[d])
