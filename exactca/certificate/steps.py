"""The steps of a proof. docs/certificates.md states and proves the rule of each.

Every step is about a problem in normal form. A `Bound` says that the problem has no array of at
most `rows` rows. An `Extension` lists all arrays of exactly `rows` rows on the first columns.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from exactca.model.problem import Problem

MAX_MASK_ROWS = 63  # a set of rows is a non-negative int64
MAX_FILLED_CELLS = 2000  # rows times columns, in a Filling or a Gluing
MAX_BLOCKS = 200_000  # tuples of any size up to the strength, in the steps that use masks


class Blob(Protocol):
    """Bytes that may be too many for memory."""

    @property
    def size(self) -> int: ...

    def chunks(self) -> Iterator[bytes]: ...


@dataclass(frozen=True, eq=False)
class Step:
    problem: Problem
    rows: int


@dataclass(frozen=True, eq=False)
class Bound(Step):
    @property
    def lower(self) -> int:
        return self.rows + 1


@dataclass(frozen=True, eq=False)
class Product(Bound):
    """The tuples of one set of columns exclude each other."""


@dataclass(frozen=True, eq=False)
class Theorem(Bound):
    """A theorem from the checker's closed list."""

    name: str


@dataclass(frozen=True, eq=False)
class Relaxation(Bound):
    """The premise has fewer columns, fewer symbols or a lower strength."""

    premise: Bound


@dataclass(frozen=True, eq=False)
class Derivation(Bound):
    """Each symbol of `column` stands in as many rows as the premise needs."""

    column: int
    premise: Bound


@dataclass(frozen=True, eq=False)
class Weights(Bound):
    """A dual of the set-cover programme: a whole weight for each tuple.

    No row holds more weight than the heaviest, so the total over that bounds the rows. Tuples are
    ordered by column set, then by symbols.
    """

    weights: NDArray[np.int64]


@dataclass(frozen=True, eq=False)
class Refutation(Bound):
    """A binary LRAT proof that the proof encoding of this version is unsatisfiable."""

    encoding: int
    proof: Blob | None  # None when no certificate was asked for


@dataclass(frozen=True, eq=False)
class Extension(Step):
    """Every array on the first `width` columns that meets the demands is in one of the classes.

    A class is a row of masks, one for each symbol of each column. Link i says that class
    `targets[i]`, with its row j moved to `orders[i, j]`, extends class `parents[i]` of the source.
    Symmetry i is an automorphism of class `owners[i]` of the source.
    """

    source: "Extension | None"  # None stands for the one array with no columns
    width: int
    demands: tuple[Bound, ...]  # the jth bounds the rows that hold any one tuple of j columns
    spread: int
    classes: NDArray[np.int64]
    parents: NDArray[np.int32]
    targets: NDArray[np.int32]
    orders: NDArray[np.uint8]
    owners: NDArray[np.int32]
    symmetries: NDArray[np.uint8]


@dataclass(frozen=True, eq=False)
class Exhaustion(Bound):
    """No class of the source can be completed."""

    source: Extension
    spread: int


@dataclass(frozen=True, eq=False)
class Gluing(Bound):
    """No slices fit together. There is a list for each size from the premise's bound upward."""

    premise: Bound
    slices: tuple[Extension, ...]
    owners: NDArray[np.int32]  # classes are numbered through all the lists
    symmetries: NDArray[np.uint8]


@dataclass(frozen=True, eq=False)
class Filling(Bound):
    """The cells cannot be filled in, one by one."""


@dataclass(frozen=True, eq=False)
class Searched(Bound):
    """An engine finished its search of a problem that is not plain. No certificate holds this."""

    method: str


def premises(step: Step) -> list[Step]:
    values = [value if isinstance(value, tuple) else (value,) for value in vars(step).values()]
    return [item for items in values for item in items if isinstance(item, Step)]


def in_order(*conclusions: Step) -> list[Step]:
    """Every step that the conclusions rest on, once, each after its premises."""
    ordered: dict[Step, None] = {}

    def visit(step: Step) -> None:
        if step not in ordered:
            for premise in premises(step):
                visit(premise)
            ordered[step] = None

    for conclusion in conclusions:
        visit(conclusion)
    return list(ordered)
