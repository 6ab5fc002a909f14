"""The steps of a proof about event orders. docs/sequences.md states and proves each rule."""

from dataclasses import dataclass

from exactca.certificate.steps import Blob, Bound, Step
from exactca.model.events import Events


@dataclass(frozen=True, eq=False)
class OrderBound(Step):
    """The certificate's events have no covering array of at most `rows` rows.

    It is no `Bound`, so no step about columns can cite it.
    """

    problem: Events  # type: ignore[assignment]

    @property
    def lower(self) -> int:
        return self.rows + 1


@dataclass(frozen=True, eq=False)
class OrderCount(OrderBound):
    """The required orders of the chosen events exclude each other."""

    chosen: tuple[int, ...]


@dataclass(frozen=True, eq=False)
class OrderPivot(OrderBound):
    """The sides of one event on which the others stand form a binary array of strength 2."""

    premise: Bound


@dataclass(frozen=True, eq=False)
class OrderInsertion(OrderBound):
    """Adding one event at a time, in every way, never reaches all the events."""


@dataclass(frozen=True, eq=False)
class OrderRefutation(OrderBound):
    """A binary LRAT proof that the event encoding of this version is unsatisfiable."""

    encoding: int
    proof: Blob  # empty when no certificate was asked for
