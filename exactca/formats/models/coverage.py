"""Which sets of columns interact: own orders, sub-models, helpers, groups and neighbours."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from itertools import combinations
from math import comb

from exactca.formats.models.draft import Model, at, with_remarks
from exactca.formats.spelling import Lookup
from exactca.model.errors import InputError, TooLarge
from exactca.model.problem import MAX_STRENGTH, Group, Problem

Columns = str | Sequence[str | int]  # "A,B,C" or a list: names, places from 1, ranges, patterns
GroupLike = Columns | tuple[Columns, int]  # also "A,B,C@2"

MAX_LISTED_SETS = 200_000


class Chooser:
    """Finds the columns that a user lists."""

    def __init__(self, problem: Problem) -> None:
        self._names = [column.name for column in problem.columns]
        self._lookup = Lookup(self._names)

    def columns(self, given: Columns) -> tuple[int, ...]:
        items = given.split(",") if isinstance(given, str) else given
        return tuple(sorted({column for item in items for column in self._item(item)}))

    def group(self, given: GroupLike) -> Group:
        with at(f"the group {given!r}"):
            strength: int | None = None
            if isinstance(given, str):
                if match := re.fullmatch(r"(.*)@\s*([0-9]{1,9})\s*", given):
                    given, strength = match[1], int(match[2])
            elif len(given) == 2 and isinstance(given[1], int) and self._is_list(given[0]):
                given, strength = given[0], given[1]  # type: ignore[assignment]
            columns = self.columns(given)  # type: ignore[arg-type]
            strength = len(columns) if strength is None else strength
            if not 1 <= strength <= len(columns):
                raise InputError(f"strength {strength} is impossible with {len(columns)} column(s)")
        return Group(columns, strength)

    @staticmethod
    def _is_list(given: object) -> bool:
        return not isinstance(given, str | int) or (isinstance(given, str) and "," in given)

    def _item(self, item: str | int) -> Iterable[int]:
        text = str(item).strip()
        if isinstance(item, int) or not self._lookup.find(text):
            if span := re.fullmatch(r"(-?[0-9]{1,9})(?:\s*(?:-|\.\.)\s*([0-9]{1,9}))?", text):
                low, high = int(span[1]), int(span[2] or span[1])
                if not 1 <= low <= high <= len(self._names):
                    raise InputError(f"{text} is not within the columns 1 to {len(self._names)}")
                return range(low - 1, high)
            if fitting := [i for i, name in enumerate(self._names) if fnmatchcase(name, text)]:
                return fitting
        return [self._lookup.column(text)]


def inputs_of(model: Model) -> list[int]:
    return [column for column in range(model.problem.width) if column not in model.outputs]


def at_strength(model: Model, strength: int) -> Problem:
    """A set of columns is covered when its size is the lowest order among them."""
    problem = model.problem
    orders = [model.orders.get(column, strength) for column in range(problem.width)]
    groups = [*problem.groups, *model.submodels]
    for order in sorted({1, *orders} - {0}) if any(orders) else ():
        columns = tuple(column for column, own in enumerate(orders) if own >= order)
        if len(columns) >= order:
            groups += _outside(Group(columns, order), model.submodels)
        else:
            problem = with_remarks(
                problem, f"fewer than {order} columns have order {order}, so it adds nothing"
            )
    return replace(problem, strength=0, groups=tuple(groups))


def _outside(group: Group, submodels: Sequence[Group]) -> Iterator[Group]:
    """The group, less its sets of columns that lie within a sub-model of a lower order."""
    size = group.strength
    lower = [set(s.columns) for s in submodels if s.strength < size <= len(s.columns)]
    if not lower:
        yield group
    elif size > MAX_STRENGTH or comb(len(group.columns), size) * len(lower) > MAX_LISTED_SETS:
        raise TooLarge(
            f"sub-models below the strength need more than the limit of {MAX_LISTED_SETS:,} sets "
            "of columns to be listed; raise their order"
        )
    else:
        for chosen in combinations(group.columns, size):
            if not any(members.issuperset(chosen) for members in lower):
                yield Group(chosen, size)


def neighbouring(columns: Sequence[int], strength: int) -> Iterator[Group]:
    if strength > MAX_STRENGTH:
        raise TooLarge(f"strength {strength} is above the limit of {MAX_STRENGTH}")
    for start in range(len(columns) - strength + 1):
        yield Group(tuple(columns[start : start + strength]), strength)


def tidied(problem: Problem) -> Problem:
    """The strength is all that the groups give every column, so a plain problem shows as one.

    The order of the groups is fixed too, since `check --model` compares them.
    """
    groups, width = set(problem.groups), problem.width
    strength = max([problem.strength, *(g.strength for g in groups if len(g.columns) == width)])
    if (
        0
        < comb(width, strength + 1)
        == sum(len(g.columns) == g.strength == strength + 1 for g in groups)
    ):
        strength += 1
    kept = sorted((g.strength, g.columns) for g in groups if g.strength > strength)
    return replace(problem, strength=strength, groups=tuple(Group(c, t) for t, c in kept))
