"""The steps about a problem that is not plain. docs/certificates.md states and proves each rule.

All of them are about the normal form of the certificate's own problem.
"""

from dataclasses import dataclass

from exactca.certificate.steps import Blob, Bound, Step
from exactca.model.array import Cells
from exactca.model.logic import Partial

MAX_EXCLUSIVE = 30_000  # partial rows that one step compares in pairs


@dataclass(frozen=True, eq=False)
class Facts(Step):
    """These rows are legal, and no legal row holds any of those partial rows."""

    witnesses: Cells
    impossible: tuple[Partial, ...]
    proof: Blob  # in LRAT; for those that unit propagation does not show


@dataclass(frozen=True, eq=False)
class Share(Bound):
    """In every array, more than `rows` rows hold the context. With none, it bounds the array."""

    context: Partial
    given: tuple[Partial, ...]  # the impossible partial rows that the rule needs


@dataclass(frozen=True, eq=False)
class Exclusion(Share):
    """No legal row holds two of these requirements."""

    tuples: tuple[Partial, ...]


@dataclass(frozen=True, eq=False)
class Core(Share):
    """So few rows cannot hold these requirements, of which the first `pinned` are exclusive."""

    tuples: tuple[Partial, ...]
    pinned: int
    clauses: tuple[int, ...]  # the constraints that the formula keeps
    proof: Blob | None  # in LRAT; None when no certificate was asked for


@dataclass(frozen=True, eq=False)
class Projection(Share):
    """The rows that hold `joined` show every tuple of `points`, and so form a plain array."""

    joined: Partial
    points: tuple[int, ...]  # rising
    premise: Bound


@dataclass(frozen=True, eq=False)
class Sum(Share):
    """No legal row holds the contexts of two parts."""

    parts: tuple[Share, ...]
