"""Checks a whole certificate, step by step as it is read."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from exactca.certificate import steps
from exactca.certificate.event_steps import OrderBound
from exactca.certificate.reader import Reader, blamed
from exactca.certificate.schema import kind_of
from exactca.certificate.shares import Facts, Share
from exactca.certificate.steps import Bound, Extension, Step, premises
from exactca.checker import bounds, extensions
from exactca.checker.arrays import gaps
from exactca.checker.bounds import require
from exactca.checker.cases import Effort
from exactca.checker.event_bounds import check_order_bound, check_orders
from exactca.checker.filling import check_filling
from exactca.checker.gluing import check_gluing
from exactca.checker.lrat import check_refutation
from exactca.checker.rows import illegal_rows
from exactca.checker.shares import Known
from exactca.checker.weights import check_weights
from exactca.model.array import Array
from exactca.model.errors import InvalidProof
from exactca.model.problem import Problem

_RULES: dict[type[Step], Callable[[Any, Effort], None]] = {
    steps.Product: lambda step, _: bounds.check_product(step),
    steps.Theorem: lambda step, _: bounds.check_theorem(step),
    steps.Relaxation: lambda step, _: bounds.check_relaxation(step),
    steps.Derivation: lambda step, _: bounds.check_derivation(step),
    steps.Weights: lambda step, _: check_weights(step),
    steps.Refutation: lambda step, effort: check_refutation(step, effort.clock),
    steps.Extension: extensions.check_extension,
    steps.Exhaustion: extensions.check_exhaustion,
    steps.Gluing: check_gluing,
    steps.Filling: check_filling,
}


@dataclass(frozen=True)
class Proved:
    """What a certificate that was accepted shows. Its last step is about `problem`."""

    problem: Problem
    array: Array | None
    steps: list[Step] = field(default_factory=list)

    @property
    def bound(self) -> Bound | None:
        return self.steps[-1] if self.steps and isinstance(self.steps[-1], Bound) else None

    @property
    def listing(self) -> Extension | None:
        return self.steps[-1] if self.steps and isinstance(self.steps[-1], Extension) else None


def check_certificate(reader: Reader, effort: Effort) -> Proved:
    """Raises InvalidProof, naming the step, unless everything in the certificate holds."""
    proved, normal = Proved(reader.problem, reader.array), reader.problem.normal
    known = None if normal.is_plain else Known(normal, effort.clock)
    for number, step in enumerate(reader.steps(), 1):
        effort.clock.tick()
        with blamed(f"step {number} ({kind_of(step)})"):
            _check_step(step, known, effort)
        proved.steps.append(step)
    if reader.array is not None:
        with blamed("the array"):
            _check_array(reader.array, known, effort)
    last = proved.steps[-1] if proved.steps and not isinstance(proved.steps[-1], Facts) else None
    require(last is not None or proved.array is not None, "it has neither an array nor a step")
    if last is not None:
        with blamed(f"step {len(proved.steps)} ({kind_of(last)})"):
            require(last.problem == normal, "it is not about the stated problem")
            require(not getattr(last, "context", ()), "it bounds only some of the rows")
            if isinstance(last, Extension):
                extensions.require_whole_list(last)
                extensions.require_covering(last, effort)
    return proved


def check_order_certificate(reader: Reader, effort: Effort) -> list[Step]:
    """The same for a certificate about event orders. Its last step, if any, is an OrderBound."""
    checked: list[Step] = []
    if reader.orders is not None:
        with blamed("the array"):
            check_orders(reader.orders, effort.clock)
    for number, step in enumerate(reader.steps(), 1):
        effort.clock.tick()
        with blamed(f"step {number} ({kind_of(step)})"):
            if isinstance(step, OrderBound):
                check_order_bound(step, effort.clock)
            else:
                _check_step(step, None, effort)
        checked.append(step)
    require(checked or reader.orders is not None, "it has neither an array nor a step")
    is_concluded = not checked or isinstance(checked[-1], OrderBound)
    require(is_concluded, "its last step is not about the stated problem")
    return checked


def _check_step(step: Step, known: Known | None, effort: Effort) -> None:
    require(0 <= step.rows < 1 << 320, "its number of rows is out of range")
    if not isinstance(step, Facts | Share):
        require(step.problem == step.problem.normal, "its problem is not in normal form")
        cited = premises(step)
        require(all(each.problem.is_plain for each in cited), "it cites a step of the wrong kind")
        _RULES[type(step)](step, effort)
    elif known is None:
        raise InvalidProof("its problem is plain")
    elif isinstance(step, Facts):
        known.check_facts(step)
    else:
        known.check_share(step)


def _check_array(array: Array, known: Known | None, effort: Effort) -> None:
    legal = (array.cells >= 0) & (array.cells < array.problem.levels)
    require(legal.all(), "it holds a symbol that its column does not have")
    if known is not None:
        array = array.to_normal(known.problem)
        require(not illegal_rows(array), "a row breaks a constraint")
    missing = gaps(array, clock=effort.clock).missing
    require(missing == 0, f"it misses {missing:,} tuples")
