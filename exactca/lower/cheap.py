"""The product of levels, Kleitman-Spencer, derivation and monotonicity."""

from collections.abc import Sequence

from exactca.certificate.steps import Bound, Derivation, Product, Relaxation, Theorem
from exactca.checker.theorems import KLEITMAN_SPENCER, THEOREMS
from exactca.model.problem import Problem

_MAX_BRANCHING = 12  # levels times strength, up to which derivation tries every level


def cheap_bound(problem: Problem, known: Sequence[Bound] = ()) -> Bound:
    """The best bound on a normal problem that follows at once, given the bounds already known."""
    best: dict[Problem, Bound] = {}
    thorough = len(set(problem.levels)) * problem.strength <= _MAX_BRANCHING

    def bound(part: Problem) -> Bound:
        if part not in best:
            found: list[Bound] = [Product(part, part.block - 1)]
            if part.strength == 2:
                found.append(relaxed(part, _kleitman_spencer(part.width)))
            if part.strength > 1:
                columns = sorted(map(part.levels.index, set(part.levels))) if thorough else [0]
                found += [derived(part, c, bound(part.without(c))) for c in columns]
            found += [relaxed(part, step) for step in known if step.problem.relaxes(part)]
            best[part] = max(found, key=lambda step: step.rows)
        return best[part]

    return bound(problem)


def derived(problem: Problem, column: int, premise: Bound) -> Bound:
    return Derivation(problem, problem.levels[column] * premise.lower - 1, column, premise)


def relaxed(problem: Problem, premise: Bound) -> Bound:
    return premise if premise.problem == problem else Relaxation(problem, premise.rows, premise)


def _kleitman_spencer(width: int) -> Bound:
    binary, rows = Problem.of([2] * width, 2), 3
    while THEOREMS[KLEITMAN_SPENCER](binary, rows + 1):
        rows += 1
    return Theorem(binary, rows, KLEITMAN_SPENCER)
