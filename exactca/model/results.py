"""What the library's calls return."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Generic, Literal, TypeVar

from exactca.model.array import Array
from exactca.model.problem import Problem, Value

if TYPE_CHECKING:
    from exactca.model.events import Orders

P = TypeVar("P")
A = TypeVar("A", bound="Array | Orders")

Status = Literal["optimal", "bounded", "exists", "none", "unknown"]
Evidence = Literal["certified", "searched"]


@dataclass(frozen=True)
class Provenance:
    """What is needed to cite a result and to run it again."""

    version: str
    engine: str
    seed: int
    cpu_seconds: float  # of this process and its children
    cases: int


@dataclass(frozen=True)
class Bounds(Generic[P, A]):
    """Both bounds on the least number of rows. The array, if there is one, is verified."""

    problem: P
    status: Status
    lower: int
    lower_reason: str
    evidence: Evidence  # of the lower bound
    array: A | None
    provenance: Provenance

    @property
    def upper(self) -> int | None:
        return None if self.array is None else len(self.array)

    @property
    def upper_reason(self) -> str | None:
        return None if self.array is None else self.array.origin


@dataclass(frozen=True)
class Result(Bounds[Problem, Array]):
    """The bounds of a covering array."""

    claim: int | None = None  # a higher lower bound that an untrusted solver states, unconfirmed
    estimate: float | None = None  # sampled CPU seconds of the search that was left unfinished
    remarks: tuple[str, ...] = ()

    @property
    def columns(self) -> list[str]:
        return [column.name for column in self.problem.columns]

    @property
    def rows(self) -> list[list[Value | None]] | None:
        return None if self.array is None else self.array.rows


@dataclass(frozen=True)
class Representative:
    array: Array
    automorphisms: int  # permutations of rows, columns and symbols together that leave it unchanged


@dataclass(frozen=True)
class Classification:
    """The arrays of exactly `size` rows, up to row, column and symbol permutation."""

    problem: Problem
    size: int
    classes: int | None  # None when a limit cut the search short
    representatives: tuple[Representative, ...]
    evidence: Evidence  # that no class is missing
    provenance: Provenance
    remarks: tuple[str, ...] = ()


@dataclass(frozen=True)
class Progress:
    lower: int
    upper: int | None
    task: str
    done: int = 0
    total: int = 0
    seconds_left: float | None = None
