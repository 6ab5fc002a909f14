"""What a certificate holds, and the fields of each kind of record. Version 1 is frozen."""

from dataclasses import dataclass
from typing import NamedTuple

from exactca.certificate import steps
from exactca.certificate.steps import Blob, Bound, Extension, Step
from exactca.model.array import Array
from exactca.model.problem import Problem

MAGIC = b"exactca certificate "
VERSION = 1


@dataclass(frozen=True)
class Certificate:
    """The array is of `problem`; the steps are about its normal form."""

    problem: Problem
    array: Array | None = None
    conclusion: Bound | Extension | None = None


class Table(NamedTuple):
    """A field that is a shape in the record, and raw numbers after it."""

    dtype: str
    dimensions: int


class Cites(NamedTuple):
    """A field that holds the numbers of earlier steps."""

    kind: type[Step]
    many: bool = False
    optional: bool = False


Field = type[int] | type[str] | type[Blob] | Table | Cites

_INDICES, _PERMUTATIONS = Table("<i4", 1), Table("u1", 2)
CELLS = Table("<i2", 2)

KINDS: dict[str, tuple[type[Step], dict[str, Field]]] = {
    "product": (steps.Product, {}),
    "theorem": (steps.Theorem, {"name": str}),
    "relaxation": (steps.Relaxation, {"premise": Cites(Bound)}),
    "derivation": (steps.Derivation, {"column": int, "premise": Cites(Bound)}),
    "weights": (steps.Weights, {"weights": Table("<i8", 1)}),
    "refutation": (steps.Refutation, {"encoding": int, "proof": Blob}),
    "extension": (
        Extension,
        {
            "source": Cites(Extension, optional=True),
            "width": int,
            "demands": Cites(Bound, many=True),
            "spread": int,
            "classes": Table("<i8", 2),
            "parents": _INDICES,
            "targets": _INDICES,
            "orders": _PERMUTATIONS,
            "owners": _INDICES,
            "symmetries": _PERMUTATIONS,
        },
    ),
    "exhaustion": (steps.Exhaustion, {"source": Cites(Extension), "spread": int}),
    "gluing": (
        steps.Gluing,
        {
            "premise": Cites(Bound),
            "slices": Cites(Extension, many=True),
            "owners": _INDICES,
            "symmetries": _PERMUTATIONS,
        },
    ),
    "filling": (steps.Filling, {}),
}


def kind_of(step: Step) -> str:
    return next(name for name, (kind, _) in KINDS.items() if type(step) is kind)
