"""Events whose orders are to be covered, and rows that put them in order."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from operator import index

import numpy as np
from numpy.typing import NDArray

from exactca.model.errors import InputError, TooLarge
from exactca.model.naming import Numbered

MAX_EVENTS = 1000
MAX_STRENGTH = 6

Name = str | int


@dataclass(frozen=True)
class Events(Numbered):
    """Every order of `strength` events that some legal row holds must be held by some row.

    Rows and rules name an event by its position in `names`. A row is legal if it has each event
    once, and a before b for each rule (a, b).
    """

    names: tuple[Name, ...]
    strength: int
    rules: tuple[tuple[int, int], ...] = ()

    def __post_init__(self) -> None:
        require_count(self.count)
        if len(set(map(str, self.names))) < self.count:
            raise InputError("two events have the same name; give each its own")
        require_strength(self.strength)
        if self.strength > self.count:
            raise InputError(
                f"strength {self.strength} is impossible with {self.count} event(s); "
                f"choose a strength from 1 to {self.count}"
            )
        if not all(0 <= a < self.count and 0 <= b < self.count for a, b in self.rules):
            raise InputError("a rule names an event that is not listed")
        self.legal_row()

    @staticmethod
    def of(
        events: int | Iterable[Name], strength: int = 2, rules: Iterable[tuple[Name, Name]] = ()
    ) -> "Events":
        """These events, or so many numbered from 0. A rule is a pair of names, earlier first."""
        if not isinstance(events, Iterable):
            require_count(index(events))
            events = range(events)
        names = tuple(events)
        if isinstance(events, str) or not all(type(name) in (str, int) for name in names):
            raise InputError("give the events as a count, or as a list of texts or whole numbers")
        numbers = {name: number for number, name in enumerate(names)}
        try:
            pairs = {(numbers[earlier], numbers[later]) for earlier, later in rules}
        except KeyError as error:
            raise InputError(f"a rule names {error}, which is not one of the events") from None
        return Events(names, index(strength), tuple(sorted(pairs)))

    @property
    def count(self) -> int:
        return len(self.names)

    def legal_row(self) -> list[int]:
        sorter = TopologicalSorter[int](dict.fromkeys(range(self.count), ()))
        for earlier, later in self.rules:
            sorter.add(later, earlier)
        try:
            return list(sorter.static_order())
        except CycleError as error:
            cycle = " before ".join(str(self.names[event]) for event in error.args[1])
            raise InputError(f"the rules form a cycle: {cycle}; drop one of them") from None

    @cached_property
    def precedes(self) -> NDArray[np.bool_]:
        """`precedes[a, b]`: a chain of rules leads from a to b, so every legal row has a first."""
        table = np.zeros((self.count, self.count), np.bool_)
        for rule in self.rules:
            table[rule] = True
        for event in reversed(self.legal_row()):
            table[event] |= table[table[event]].any(axis=0)
        table.flags.writeable = False
        return table

    def requires(self, order: Sequence[int]) -> bool:
        """Does some legal row hold these distinct events in this order? See docs/sequences.md."""
        return not any(self.precedes[b, a] for i, a in enumerate(order) for b in order[i + 1 :])

    def is_same(self, other: "Events") -> bool:
        """Events are matched by name if both have the same names, and else by position."""
        places = {str(name): place for place, name in enumerate(other.names)}
        matched = [places.get(str(name), -1) for name in self.names]
        if -1 in matched:
            matched = list(range(self.count))
        return (self.count, self.strength) == (other.count, other.strength) and np.array_equal(
            self.precedes, other.precedes[np.ix_(matched, matched)]
        )

    @property
    def number_name(self) -> str:
        """The name of the least number of rows, such as `SCAN(3,9)`."""
        rules = f"; {len(self.rules)} rule{'s' * (len(self.rules) > 1)}" if self.rules else ""
        return f"SCAN({self.strength},{self.count}{rules})"


@dataclass(frozen=True, eq=False)
class Orders:
    """`cells[row, step]` is an event of `problem`. The rows may not be legal or covering yet."""

    problem: Events
    cells: NDArray[np.int16]
    origin: str = "given"  # how they were made, in a few words

    def __post_init__(self) -> None:
        cells = np.array(self.cells, dtype=np.int16, order="C").reshape(-1, self.problem.count)
        cells.flags.writeable = False
        object.__setattr__(self, "cells", cells)

    def __len__(self) -> int:
        return len(self.cells)

    @property
    def columns(self) -> list[str]:
        return step_names(self.problem.count)

    @property
    def rows(self) -> list[list[Name]]:
        return [[self.problem.names[event] for event in row] for row in self.cells.tolist()]


def step_names(count: int) -> list[str]:
    return [f"step{step}" for step in range(1, count + 1)]


def require_count(count: int) -> None:
    if count > MAX_EVENTS:
        raise TooLarge(f"{count:,} events are above the limit of {MAX_EVENTS:,}")
    if count < 1:
        raise InputError("a sequence needs at least one event")


def require_strength(strength: int) -> None:
    if strength < 1:
        raise InputError(f"the strength is {strength}; give a whole number from 1")
    if strength > MAX_STRENGTH:
        raise TooLarge(f"strength {strength} is above the limit of {MAX_STRENGTH} for sequences")
