"""What is to be covered."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, groupby
from math import prod
from operator import index

from exactca.model.errors import InputError, TooLarge

MAX_COLUMNS = 10_000
MAX_LEVEL = 10_000
MAX_STRENGTH = 20

Value = str | int


@dataclass(frozen=True)
class Column:
    """A factor. Arrays hold symbols, which are positions in `values`."""

    name: str
    values: Sequence[Value]


@dataclass(frozen=True)
class Problem:
    """Columns, of which every `strength` must show all their tuples of symbols in some row."""

    columns: tuple[Column, ...]
    strength: int

    def __post_init__(self) -> None:
        require_width(len(self.columns))
        if len({column.name for column in self.columns}) < len(self.columns):
            raise InputError("two columns have the same name; give each its own")
        for column in self.columns:
            _require_level(len(column.values), column.name)
        if not 1 <= self.strength <= len(self.columns):
            raise InputError(
                f"strength {self.strength} is impossible with {len(self.columns)} column(s); "
                f"choose a strength from 1 to {len(self.columns)}"
            )
        if self.strength > MAX_STRENGTH:
            raise TooLarge(f"strength {self.strength} is above the limit of {MAX_STRENGTH}")

    @staticmethod
    def of(levels: Iterable[int], strength: int) -> "Problem":
        """The problem whose columns c1, c2, ... take the values 0 to level - 1."""
        columns = []
        for place, level in enumerate(levels, 1):
            _require_level(index(level), f"c{place}")
            columns.append(Column(f"c{place}", range(level)))
        return Problem(tuple(columns), index(strength))

    @staticmethod
    def named(values: Mapping[str, Sequence[Value]], strength: int = 2) -> "Problem":
        """The problem with these column names and values."""
        for name, listed in values.items():
            if isinstance(listed, str) or len(set(listed)) < len(listed):
                raise InputError(f"column {name}: give a list of values that all differ")
        return Problem(tuple(Column(name, tuple(v)) for name, v in values.items()), strength)

    @cached_property
    def levels(self) -> tuple[int, ...]:
        return tuple(len(column.values) for column in self.columns)

    @property
    def width(self) -> int:
        return len(self.columns)

    @cached_property
    def block(self) -> int:
        """The most tuples that one set of columns has. No array has fewer rows."""
        return prod(sorted(self.levels)[-self.strength :])

    @cached_property
    def tuple_counts(self) -> tuple[int, ...]:
        """How many tuples there are of each size, from 0 to the strength."""
        by_size = [1] + [0] * self.strength
        for level in self.levels:
            for size in range(self.strength, 0, -1):
                by_size[size] += level * by_size[size - 1]
        return tuple(by_size)

    @property
    def tuple_count(self) -> int:
        return self.tuple_counts[-1]

    def column_sets(self) -> Iterator[tuple[int, ...]]:
        """The sets of columns whose tuples are required, in lexicographic order."""
        return combinations(range(self.width), self.strength)

    @cached_property
    def normal_columns(self) -> tuple[int, ...]:
        """Where each column of `normal` stands in this problem."""
        order = sorted(range(self.width), key=lambda column: -self.levels[column])
        return tuple(column for column in order if self.levels[column] > 1) or (0,)

    @cached_property
    def normal(self) -> "Problem":
        """The same problem with no names, no one-valued columns, and levels that never rise.

        Engines, constructions and certificate steps all work on this form. If every column
        is one-valued, one is kept.
        """
        levels = [self.levels[column] for column in self.normal_columns]
        return Problem.of(levels, min(self.strength, len(levels)))

    def without(self, *dropped: int) -> "Problem":
        """What the rows that share one tuple of these columns must cover on the others."""
        kept = (level for column, level in enumerate(self.levels) if column not in dropped)
        return Problem.of(kept, self.strength - len(dropped))

    def relaxes(self, other: "Problem") -> bool:
        """Can every array of `other` be cut down to one of this problem? Both are normal."""
        return (
            self.strength <= other.strength
            and self.width <= other.width
            and all(mine <= theirs for mine, theirs in zip(self.levels, other.levels, strict=False))
        )

    @property
    def notation(self) -> str:
        """The levels as the field writes them, such as `3^1 2^6`."""
        return " ".join(f"{level}^{len(list(run))}" for level, run in groupby(self.levels))

    @property
    def number_name(self) -> str:
        """The name of the least number of rows, such as `CAN(2,8,3)`."""
        if len(set(self.levels)) == 1:
            return f"CAN({self.strength},{self.width},{self.levels[0]})"
        return f"MCAN({self.strength}; {self.notation})"

    def between(self, lower: int | None, upper: int | None) -> str:
        """What two bounds say of the least number of rows. One of them may be missing."""
        if lower is None or upper is None:
            return f"{self.number_name} " + (f"<= {upper}" if lower is None else f">= {lower}")
        name = self.number_name
        return f"{name} = {lower}" if lower == upper else f"{lower} <= {name} <= {upper}"

    def array_name(self, rows: int) -> str:
        """The name of an array with this many rows, such as `CA(13;2,8,3)`."""
        return self.number_name.replace("N(", f"({rows};")


def require_width(count: int) -> None:
    if count > MAX_COLUMNS:
        raise TooLarge(f"{count:,} columns are above the limit of {MAX_COLUMNS:,}")
    if count < 1:
        raise InputError("a problem needs at least one column")


def _require_level(level: int, name: str) -> None:
    if level < 1:
        raise InputError(f"column {name} has level {level}; every column needs at least one value")
    if level > MAX_LEVEL:
        raise TooLarge(f"column {name} has {level:,} values, above the limit of {MAX_LEVEL:,}")
