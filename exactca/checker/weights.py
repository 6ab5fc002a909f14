"""The rule of a `Weights` step: weak duality for the set-cover programme, in whole numbers.

The rows of a covering array together hold every tuple, and so at least the total weight. Each
holds at most the weight of the heaviest row. So there are at least total / heaviest of them.
"""

from math import comb, prod

import numpy as np
from numpy.typing import NDArray

from exactca.certificate.steps import Weights
from exactca.model.errors import InvalidProof
from exactca.model.problem import Problem

MAX_ROWS = 1 << 22
MAX_ENTRIES = 1 << 27  # rows times sets of columns
MAX_WEIGHT = 1 << 32  # no sum has over MAX_ENTRIES terms, so none overflows 64 bits


def check_weights(step: Weights) -> None:
    lower = least_rows(step.problem, step.weights)
    if lower <= step.rows:
        raise InvalidProof(f"the weights show a need for {lower} rows, not for {step.lower}")


def least_rows(problem: Problem, weights: NDArray[np.int64]) -> int:
    """The lower bound that these weights prove."""
    _require_sound(problem, weights)
    held, start = np.zeros(problem.levels, np.int64), 0  # the weight of each possible row
    for chosen in problem.column_sets():
        shape = [level if c in chosen else 1 for c, level in enumerate(problem.levels)]
        held += weights[start : start + prod(shape)].reshape(shape)
        start += prod(shape)
    total, heaviest = int(weights.sum()), int(held.max())
    return -(-total // heaviest) if heaviest else 0


def _require_sound(problem: Problem, weights: NDArray[np.int64]) -> None:
    if problem.levels != problem.normal.levels:
        raise InvalidProof("the problem of the weights is not in normal form")
    rows = prod(problem.levels)
    if rows > MAX_ROWS or rows * comb(problem.width, problem.strength) > MAX_ENTRIES:
        raise InvalidProof(f"{problem.notation} has too many possible rows to weigh them all")
    if weights.dtype != np.int64 or weights.shape != (problem.tuple_count,):
        raise InvalidProof(
            f"there must be one whole weight for each of {problem.tuple_count} tuples"
        )
    if weights.min() < 0 or weights.max() > MAX_WEIGHT:
        raise InvalidProof(f"every weight must lie between 0 and {MAX_WEIGHT}")
