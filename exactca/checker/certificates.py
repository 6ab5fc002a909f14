"""Checks a whole certificate, step by step as it is read."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from exactca.certificate import steps
from exactca.certificate.reader import Reader, blamed
from exactca.certificate.schema import kind_of
from exactca.certificate.steps import Bound, Extension, Step
from exactca.checker import bounds, extensions
from exactca.checker.arrays import gaps
from exactca.checker.bounds import require
from exactca.checker.cases import Effort
from exactca.checker.filling import check_filling
from exactca.checker.gluing import check_gluing
from exactca.checker.lrat import check_refutation
from exactca.checker.weights import check_weights
from exactca.model.array import Array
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
    proved = Proved(reader.problem, reader.array)
    if reader.array is not None:
        with blamed("the array"):
            _check_array(reader.array, effort)
    for number, step in enumerate(reader.steps(), 1):
        effort.clock.tick()
        with blamed(f"step {number} ({kind_of(step)})"):
            require(step.problem == step.problem.normal, "its problem is not in normal form")
            require(0 <= step.rows < 1 << 320, "its number of rows is out of range")
            _RULES[type(step)](step, effort)
        proved.steps.append(step)
    require(proved.steps or proved.array is not None, "it has neither an array nor a step")
    if proved.steps:
        last = proved.steps[-1]
        with blamed(f"step {len(proved.steps)} ({kind_of(last)})"):
            require(last.problem == reader.problem.normal, "it is not about the stated problem")
            if isinstance(last, Extension):
                extensions.require_whole_list(last)
                extensions.require_covering(last, effort)
    return proved


def _check_array(array: Array, effort: Effort) -> None:
    legal = (array.cells >= 0) & (array.cells < array.problem.levels)
    require(legal.all(), "it holds a symbol that its column does not have")
    missing = gaps(array, clock=effort.clock).missing
    require(missing == 0, f"it misses {missing:,} tuples")
