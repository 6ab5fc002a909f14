"""Which constructions apply to a problem, and which of them gives the fewest rows."""

from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import count
from math import prod
from typing import NamedTuple

from exactca.construct import algebra, recursive
from exactca.construct.fields import is_prime_power, next_prime_power
from exactca.model.array import Array, Cells
from exactca.model.problem import Problem


class Recipe(NamedTuple):
    """A construction whose size is known before it is built. It may have columns to spare."""

    rows: int
    name: str
    cells: Callable[[], Cells]
    optimal: bool = False  # a hint that a greedy start is not worth its time; never a bound

    def array(self, problem: Problem) -> Array:
        return Array(problem, recursive.collapse(self.cells(), problem.levels), self.name)


def best_recipe(problem: Problem) -> Recipe | None:
    """The smallest construction for a problem in normal form. Nothing is built yet."""
    return _best(problem.levels, problem.strength)


@lru_cache(maxsize=1024)
def _best(levels: tuple[int, ...], strength: int) -> Recipe | None:
    block = prod(levels[:strength])
    if strength == 1:
        return Recipe(block, "listing the symbols", lambda: algebra.every_symbol(levels), True)
    if strength == len(levels):
        return Recipe(block, "listing all rows", lambda: algebra.all_rows(levels), True)
    if strength + 1 == len(levels):
        return Recipe(block, "a check-sum column", lambda: algebra.check_sum(levels), True)
    if levels[0] > levels[-1]:
        recipes = [*_mixed(levels, strength)]
    elif levels[0] == 2:
        recipes = [*_binary(len(levels), strength), *_doubled(len(levels), 2, strength)]
    else:
        shape = len(levels), levels[0], strength
        recipes = [*_over_field(*shape), *_fused(*shape), *_doubled(*shape)]
    best = min(recipes, key=lambda recipe: recipe.rows, default=None)
    return best and best._replace(optimal=best.optimal or best.rows == block)


def _binary(width: int, strength: int) -> Iterator[Recipe]:
    if strength == 2:
        rows = algebra.kleitman_spencer_rows(width)
        name = "the Kleitman-Spencer construction"
        yield Recipe(rows, name, lambda: algebra.kleitman_spencer(width), True)
    if width == strength + 2:
        name = "the Johnson-Entringer construction"
        yield Recipe(2**width // 3, name, lambda: algebra.johnson_entringer(strength), True)
    if strength in (3, 4):
        least = max(11, width + 3 - strength)
        order = next(q for q in count(least) if q % 4 == 3 and is_prime_power(q))
        name = "a Hadamard matrix"
        if strength == 4:
            yield Recipe(2 * order + 2, name, lambda: algebra.hadamard(order))
        else:
            yield Recipe(order + 1, name, lambda: recursive.derive(algebra.hadamard(order)))


def _over_field(width: int, level: int, strength: int) -> Iterator[Recipe]:
    if not is_prime_power(level):
        return
    if width <= algebra.bush_width(strength, level):
        name = f"an orthogonal array over GF({level})"
        yield Recipe(level**strength, name, lambda: algebra.bush(strength, width, level))
    elif strength == 2:
        yield from _product(width, level, inner_width=level, constant_rows=level)
        yield from _product(width, level, inner_width=level + 1, constant_rows=1)


def _product(width: int, level: int, inner_width: int, constant_rows: int) -> Iterator[Recipe]:
    if outer := _best((level,) * -(-width // inner_width), 2):
        yield Recipe(
            outer.rows + level**2 - constant_rows,
            "the Stevens-Mendelsohn product",
            lambda: recursive.product(outer.cells(), algebra.bush(2, inner_width, level), width),
        )


def _fused(width: int, level: int, strength: int) -> Iterator[Recipe]:
    """From the next field up."""
    order = next_prime_power(level + 1)
    for larger in _over_field(width, order, strength):
        yield _fusion(larger, order, level)


def _fusion(larger: Recipe, order: int, level: int) -> Recipe:
    return Recipe(
        larger.rows - 2 * (order - level),
        f"fusion of {larger.name}",
        lambda: recursive.fuse(larger.cells(), order, level),
    )


def _doubled(width: int, level: int, strength: int) -> Iterator[Recipe]:
    half = (level,) * max(3, (width + 1) // 2)
    if strength == 3 and (triples := _best(half, 3)) and (pairs := _best(half, 2)):
        yield Recipe(
            triples.rows + (level - 1) * pairs.rows,
            "Roux doubling",
            lambda: recursive.roux(_cut(triples, half), _cut(pairs, half), level),
        )


def _mixed(levels: tuple[int, ...], strength: int) -> Iterator[Recipe]:
    if uniform := _best(levels[:1] * len(levels), strength):
        yield Recipe(uniform.rows, f"collapse of {uniform.name}", uniform.cells)
    rest, added = levels[1:], range(levels[1], levels[0])
    lowered = (rest[0], *rest)
    if added and (base := _best(lowered, strength)) and (weaker := _best(rest, strength - 1)):
        yield Recipe(
            base.rows + len(added) * weaker.rows,
            f"{base.name}, with symbols added",
            lambda: recursive.add_symbols(_cut(base, lowered), _cut(weaker, rest), added),
        )


def _cut(recipe: Recipe, levels: tuple[int, ...]) -> Cells:
    return recursive.collapse(recipe.cells(), levels)
