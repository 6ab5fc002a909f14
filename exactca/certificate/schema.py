"""What a certificate holds, and the fields of each kind of record. Released versions are frozen.

Version 2 adds problems that are not plain, event orders, and their steps. Version 1 is part of it.
"""

from dataclasses import dataclass
from typing import NamedTuple

from exactca.certificate import event_steps, shares, steps
from exactca.certificate.event_steps import OrderBound
from exactca.certificate.shares import Facts, Share
from exactca.certificate.steps import Blob, Bound, Extension, Step
from exactca.model.array import Array
from exactca.model.events import Events, Orders
from exactca.model.problem import Problem

MAGIC = b"exactca certificate "
VERSION = 2


@dataclass(frozen=True)
class Certificate:
    """The array is of `problem`; the steps are about its normal form."""

    problem: Problem
    array: Array | None = None
    conclusion: Bound | Extension | None = None
    facts: Facts | None = None  # the first step, if the problem is not plain


@dataclass(frozen=True)
class OrderCertificate:
    problem: Events
    array: Orders | None = None
    conclusion: OrderBound | None = None


class Table(NamedTuple):
    """A field that is a shape in the record, and raw numbers after it."""

    dtype: str
    dimensions: int


class Lists(NamedTuple):
    """A field of tuples of integers: their lengths and then their items, each as a `Table`."""

    single: bool = False  # the field is one tuple


class Cites(NamedTuple):
    """A field that holds the numbers of earlier steps."""

    kind: type[Step]
    many: bool = False
    optional: bool = False


Field = type[int] | type[str] | type[Blob] | Table | Lists | Cites

INDICES, _PERMUTATIONS = Table("<i4", 1), Table("u1", 2)
_ONE, _MANY = Lists(single=True), Lists()
_SHARE: dict[str, Field] = {"context": _ONE, "given": _MANY}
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
            "parents": INDICES,
            "targets": INDICES,
            "orders": _PERMUTATIONS,
            "owners": INDICES,
            "symmetries": _PERMUTATIONS,
        },
    ),
    "exhaustion": (steps.Exhaustion, {"source": Cites(Extension), "spread": int}),
    "gluing": (
        steps.Gluing,
        {
            "premise": Cites(Bound),
            "slices": Cites(Extension, many=True),
            "owners": INDICES,
            "symmetries": _PERMUTATIONS,
        },
    ),
    "filling": (steps.Filling, {}),
    "facts": (Facts, {"witnesses": CELLS, "impossible": _MANY, "proof": Blob}),
    "exclusion": (shares.Exclusion, {**_SHARE, "tuples": _MANY}),
    "core": (
        shares.Core,
        {**_SHARE, "tuples": _MANY, "pinned": int, "clauses": _ONE, "proof": Blob},
    ),
    "projection": (
        shares.Projection,
        {**_SHARE, "joined": _ONE, "points": _ONE, "premise": Cites(Bound)},
    ),
    "sum": (shares.Sum, {**_SHARE, "parts": Cites(Share, many=True)}),
    "order-count": (event_steps.OrderCount, {"chosen": _ONE}),
    "order-pivot": (event_steps.OrderPivot, {"premise": Cites(Bound)}),
    "order-insertion": (event_steps.OrderInsertion, {}),
    "order-refutation": (event_steps.OrderRefutation, {"encoding": int, "proof": Blob}),
}

# What the head adds for a problem that is not plain. A group is its strength, then its columns.
MODEL: dict[str, Field] = dict.fromkeys(("negative", "groups", "gates", "clauses", "seeds"), _MANY)
# A head about event orders has the names under "events" in place of levels, and then these.
EVENTS: dict[str, Field] = {"rules": _MANY}


def kind_of(step: Step) -> str:
    return next(name for name, (kind, _) in KINDS.items() if type(step) is kind)
