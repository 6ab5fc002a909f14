"""Slow, obvious answers to compare with. Nothing here shares code with the product."""

import random
from functools import cache
from itertools import combinations, product
from math import prod


def tuples_of(row, strength):
    return frozenset(combinations(enumerate(row), strength))


def all_rows(levels):
    return list(product(*map(range, levels)))


def covers(rows, levels, strength):
    return all(
        {tuple(row[c] for c in chosen) for row in rows}
        == set(all_rows([levels[c] for c in chosen]))
        for chosen in combinations(range(len(levels)), strength)
    )


@cache
def exists(levels, strength, rows):
    """Is there an array of at most this many rows? Tries every row that holds a missing tuple."""
    held = [tuples_of(row, strength) for row in all_rows(levels)]
    number = {item: i for i, item in enumerate(sorted(frozenset().union(*held)))}
    masks = [sum(1 << number[item] for item in items) for items in held]
    by_set = {}
    for item, i in number.items():
        columns = tuple(column for column, _ in item)
        by_set[columns] = by_set.get(columns, 0) | 1 << i

    @cache
    def search(missing, left):
        if not missing:
            return True
        if any((missing & mask).bit_count() > left for mask in by_set.values()):
            return False
        first = missing & -missing
        return any(search(missing & ~mask, left - 1) for mask in masks if mask & first)

    return search((1 << len(number)) - 1, rows)


def minimum(levels, strength):
    return next(n for n in range(1, prod(levels) + 1) if exists(tuple(levels), strength, n))


def tiny_problems(seed, count):
    """(levels, strength) pairs that `minimum` solves at once; levels come in any order."""
    rng = random.Random(seed)
    found = []
    while len(found) < count:
        levels = tuple(rng.choice([1, 2, 2, 2, 2, 2, 3, 3]) for _ in range(rng.randint(2, 6)))
        strength = min(len(levels), rng.choice([1, 2, 2, 2, 2, 3, 3]))
        if prod(levels) <= (72 if strength < 3 else 36):
            found.append((levels, strength))
    return found
