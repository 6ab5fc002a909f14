"""The rules of the steps about a problem that is not plain."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import combinations, groupby
from typing import TypeVar

import numpy as np

from exactca.certificate.core_encoding import Covering, Possibility
from exactca.certificate.shares import MAX_EXCLUSIVE, Core, Exclusion, Facts, Projection, Share, Sum
from exactca.checker.arrays import gaps
from exactca.checker.bounds import require
from exactca.checker.exclusion import Exclusions
from exactca.checker.lrat import MAX_FORMULA, check_proof
from exactca.checker.propagation import not_evident
from exactca.checker.rows import Holders, illegal_rows
from exactca.model.array import FREE, Array
from exactca.model.errors import InvalidProof, TooLarge
from exactca.model.logic import Partial
from exactca.model.problem import Problem
from exactca.runtime.clock import Clock

_Formula = TypeVar("_Formula", Possibility, Covering)


class Known:
    """What the `Facts` step has shown. It checks the steps that rest on that."""

    def __init__(self, problem: Problem, clock: Clock) -> None:
        self.problem, self._clock = replace(problem, impossible=()), clock
        self._witnesses = Array(self.problem, np.zeros((0, problem.width), np.int16))
        self._holders = Holders(self._witnesses)
        self._impossible: set[Partial] = set()
        self._seeds = [set(seed.points) for seed in problem.seeds]
        self._groups = defaultdict(set)  # [column]: the groups that it is in
        for number, group in enumerate(problem.groups):
            for column in group.columns:
                self._groups[column].add(number)

    def check_facts(self, step: Facts) -> None:
        cells = step.witnesses
        require(cells.shape[1] == self.problem.width, "its rows do not have the problem's columns")
        require(((cells >= 0) & (cells < self.problem.levels)).all(), "a row has a false symbol")
        require(not illegal_rows(witnesses := Array(self.problem, cells)), "a row is not legal")
        self._require_partials(step.impossible)
        require(all(step.impossible), "it calls every row impossible")
        if (formula := formula_of(step, self._clock)) is not None:
            check_proof(formula.clauses(), step.proof, self._clock)
        self._witnesses, self._holders = witnesses, Holders(witnesses)
        self._impossible = set(step.impossible)
        self.problem = replace(self.problem, impossible=step.impossible)

    def check_share(self, step: Share) -> None:
        self._require_partials([step.context])
        require(self._impossible.issuperset(step.given), "it calls a tuple impossible, unproved")
        match step:
            case Exclusion():
                self._require_requirements(step, step.tuples)
                self._require_exclusive(step, step.tuples)
                require(step.rows < len(step.tuples), "it has too few tuples")
            case Core():
                self._check_core(step)
            case Projection():
                self._check_projection(step)
            case Sum():
                contexts = [part.context for part in step.parts]
                require(not step.context, "a sum has no context")
                self._require_exclusive(step, contexts)
                require(step.rows < sum(part.lower for part in step.parts), "its sum is too high")

    def _check_core(self, step: Core) -> None:
        self._require_requirements(step, step.tuples)
        require(0 <= step.pinned <= min(step.rows, len(step.tuples)), "it pins too many rows")
        self._require_exclusive(step, step.tuples[: step.pinned])
        known = range(len(self.problem.logic.clauses))
        require(all(c in known for c in step.clauses), "it names a clause that does not exist")
        require(step.rows < len(step.tuples), "it has too few tuples")
        formula = formula_of(step, self._clock)
        if formula is None or step.proof is None:
            raise InvalidProof("it has no LRAT proof")
        check_proof(formula.clauses(), step.proof, self._clock)

    def _check_projection(self, step: Projection) -> None:
        problem, plain = self.problem, step.premise.problem
        require(plain.is_plain and step.rows <= step.premise.rows, "its premise does not give this")
        self._require_partials([step.joined, *((point,) for point in step.points)])
        require(list(step.points) == sorted(set(step.points)), "its points do not rise")
        kept = {
            c: list(points) for c, points in groupby(step.points, problem.column_of.__getitem__)
        }
        levels = [len(points) for points in kept.values()]
        require(sorted(levels, reverse=True) == list(plain.levels), "its premise has other levels")
        joined = {problem.column_of[point] for point in step.joined}
        require(joined.isdisjoint(kept), "it keeps a column that it has joined")
        require(self._may_join(step.joined), "it joins the mark of an unclean row")
        require(problem.covered_width not in kept, "it keeps the clean column")
        if not self._interact(
            {*joined, *kept}, len(joined - {problem.covered_width}) + plain.strength
        ):
            for chosen in combinations(kept, plain.strength):
                self._clock.tick()
                require(self._interact({*joined, *chosen}), "some of its columns do not interact")
        self._require_context(step, [(*step.joined, point) for point in step.points])

        symbols = np.full(problem.first[-1], FREE)
        for points in kept.values():
            symbols[points] = range(len(points))
        rows = self._witnesses.points
        rows = rows[np.isin(rows, step.joined).sum(axis=1) == len(step.joined)]
        shown = Array(Problem.of(levels, plain.strength), symbols[rows[:, list(kept)]])
        require(gaps(shown, clock=self._clock).missing == 0, "one of its tuples has no witness")

    def _require_requirements(self, step: Share, tuples: Sequence[Partial]) -> None:
        """Every array has a row that holds each tuple, and that row holds the context."""
        self._require_partials(tuples)
        for each in tuples:
            self._clock.tick()
            require(self._holders.of(each), "one of its tuples has no witness")
            columns = {self.problem.column_of[point] for point in each}
            is_asked = self._interact(columns) and self._may_join(each)
            is_seeded = is_asked or any(seed.issuperset(each) for seed in self._seeds)
            require(is_seeded, "one of its tuples is not required")
        self._require_context(step, tuples)

    def _may_join(self, partial: Partial) -> bool:
        return not (self.problem.has_clean_column and self.problem.first[-2] in partial)

    def _interact(self, columns: set[int], size: int | None = None) -> bool:
        """Do any `size` of these columns, by default all, lie in one set of the problem?"""
        columns = columns - {self.problem.covered_width}
        size = len(columns) if size is None else size
        if size <= self.problem.strength:
            return True
        shared = set.intersection(*(self._groups[column] for column in columns))
        return any(self.problem.groups[number].strength >= size for number in shared)

    def _require_context(self, step: Share, partials: Iterable[Sequence[int]]) -> None:
        """Each holds each point of the context, or rules out the other symbols of its column."""
        first, column_of = self.problem.first, self.problem.column_of
        obstacles = defaultdict(list)  # [point]: what it cannot stand beside
        for each in step.given:
            for point in each:
                obstacles[point].append(set(each) - {point})
        for partial in partials if step.context else ():
            self._clock.tick()
            for point in set(step.context) - (held := set(partial)):
                others = set(range(first[column_of[point]], first[column_of[point] + 1])) - {point}
                is_forced = all(any(each <= held for each in obstacles[other]) for other in others)
                require(is_forced, "a row may hold one of its tuples without the context")

    def _require_exclusive(self, step: Share, partials: Sequence[Partial]) -> None:
        if len(partials) > MAX_EXCLUSIVE:
            raise TooLarge(f"a step has more than the limit of {MAX_EXCLUSIVE:,} exclusive tuples")
        everyone = (1 << len(partials)) - 1
        sets = Exclusions(self.problem, partials, self._clock).sets(step.given)
        is_apart = all(others | 1 << number == everyone for number, others in enumerate(sets))
        require(is_apart, "one row may hold two of its tuples")

    def _require_partials(self, partials: Iterable[Sequence[int]]) -> None:
        require(all(map(self.problem.is_partial, partials)), "a tuple is not part of a row")


def formula_of(step: Facts | Core, clock: Clock) -> Possibility | Covering | None:
    """What the step's proof must refute; None if unit propagation leaves nothing to prove."""
    if isinstance(step, Core):
        return _sized(Covering(step.problem, step.rows, step.tuples, step.pinned, step.clauses))
    whole = _sized(Possibility(step.problem, step.impossible))
    left = not_evident(whole, step.impossible, clock)
    return Possibility(step.problem, left) if left else None


def _sized(formula: _Formula) -> _Formula:
    if formula.size > MAX_FORMULA:
        raise TooLarge(f"a formula may have more than the limit of {MAX_FORMULA:,} literals")
    return formula
