"""The rules that are plain arithmetic."""

from exactca.certificate.steps import Bound, Derivation, Product, Relaxation, Theorem
from exactca.checker.theorems import THEOREMS
from exactca.model.errors import InvalidProof
from exactca.model.problem import Problem


def require(condition: object, failure: str) -> None:
    if not condition:
        raise InvalidProof(failure)


def check_product(step: Product) -> None:
    require(step.rows < step.problem.block, "that many rows hold all tuples of any column set")


def check_theorem(step: Theorem) -> None:
    require(step.name in THEOREMS, "it cites a theorem that is not on the list")
    require(THEOREMS[step.name](step.problem, step.rows), "the theorem does not give this bound")


def check_relaxation(step: Relaxation) -> None:
    require(step.premise.problem.relaxes(step.problem), "its premise is not an easier problem")
    require(step.rows <= step.premise.rows, "it claims more than its premise")


def check_derivation(step: Derivation) -> None:
    require(0 <= step.column < step.problem.width, "it names no column of the problem")
    require_slice_bound(step.problem, step.premise, step.column)
    most = step.problem.levels[step.column] * step.premise.lower - 1
    require(step.rows <= most, "it claims more than its slices need")


def require_slice_bound(problem: Problem, premise: Bound, *columns: int) -> None:
    """The premise must bound the rows that hold one tuple of these columns."""
    require(len(columns) < problem.strength, "the strength is too low for such a slice")
    require(premise.problem == problem.without(*columns), "its premise is not about its slices")
