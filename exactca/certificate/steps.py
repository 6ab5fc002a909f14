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
