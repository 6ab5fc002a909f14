"""What passing and failing rows say about a fault, and which row to try next.

The one assumption, after Xu et al., is that every row that holds a faulty interaction fails.
docs/localize.md shows that the result is exact when there is one fault.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, combinations
from math import comb

from pysat.solvers import Minisat22

from exactca.model.errors import TooLarge
from exactca.model.problem import Problem

Cell = tuple[int, int]  # a column and a symbol
Interaction = frozenset[Cell]  # a row is the interaction of all the columns

# A few failing rows may agree by chance. So a fault needs this many of its own, and more, up to
# the second figure, until it has failed beside every value of the other columns.
CONFIRMATIONS = 4
MOST_CONFIRMATIONS = 30
MAX_CANDIDATES = 5_000_000


def further_row(
    problem: Problem, hold: Interaction, avoid: Iterable[Interaction], cost: Mapping[Cell, int]
) -> Interaction | None:
    """A legal row that holds `hold` and nothing in `avoid`, of cheap cells; None if there is none.

    This alone decides which rows may be proposed. Every row of a Problem is legal.
    """
    fixed = dict(hold)
    choices = [
        [(c, fixed[c])] if c in fixed else [(c, s) for s in range(level)]
        for c, level in enumerate(problem.levels)
    ]
    choices = [sorted(cells, key=lambda cell: cost.get(cell, 0)) for cells in choices]
    number = {cell: i for i, cell in enumerate(chain(*choices), 1)}
    with Minisat22() as solver:
        for cells in choices:
            solver.add_clause([number[cell] for cell in cells])
        for interaction in avoid:
            if interaction <= number.keys():
                solver.add_clause([-number[cell] for cell in interaction])
        if not solver.solve():
            return None
        row: list[Cell] = []
        for cells in choices:
            taken = [number[cell] for cell in row]
            row.append(next(cell for cell in cells if solver.solve([*taken, number[cell]])))
    return frozenset(row)


@dataclass(frozen=True)
class Lead:
    """A group of failing rows, and what they have in common."""

    core: Interaction  # no passing row holds it
    rows: tuple[Interaction, ...]


class Evidence:
    def __init__(self, problem: Problem, results: Sequence[tuple[Interaction, bool]]) -> None:
        self.problem = problem
        verdicts = dict.fromkeys(results)
        self.tested = list(dict.fromkeys(row for row, _ in results))
        self.passing = [row for row in self.tested if (row, False) not in verdicts]
        self.failing = [row for row in self.tested if (row, True) not in verdicts]
        self._passing_with: dict[Cell, int] = defaultdict(int)
        for i, row in enumerate(self.passing):
            for cell in row:
                self._passing_with[cell] |= 1 << i
        self.leads = list(self._leads())

    def cleared(self, interaction: Iterable[Cell]) -> bool:
        """Does a passing row hold it?"""
        rows = (1 << len(self.passing)) - 1
        for cell in interaction:
            rows &= self._passing_with[cell]
        return rows != 0

    def questions(self, lead: Lead) -> Iterator[Interaction]:
        """The untried rows that could change this lead. With none left, its core is a fault."""
        core = lead.core
        others = [other.core for other in self.leads if other is not lead]
        for cell in sorted(core):  # is each of its values needed?
            if not self.cleared(rest := core - {cell}):
                nearest = max(self.passing, key=lambda row: len(row & rest), default=frozenset())
                safe = dict.fromkeys(nearest, -1)
                avoid = [core, *self.tested]
                row = further_row(self.problem, rest, avoid + others, safe)
                if row := row or further_row(self.problem, rest, avoid, safe):
                    yield row
        own = [row for row in lead.rows if not any(other <= row for other in others)]
        if len(own) < MOST_CONFIRMATIONS:  # is the core enough, among quite other values?
            seen = Counter(chain(*own))
            row = further_row(self.problem, core, [*others, *self.tested], seen)
            if row and (len(own) < CONFIRMATIONS or not row <= seen.keys()):
                yield row

    def implied(self, core: Interaction) -> Interaction:
        """The values of `core` that every legal row with its other values has as well."""
        kept = core
        for cell in sorted(core):
            rest = kept - {cell}
            if not self.cleared(rest) and not further_row(self.problem, rest, [kept], {}):
                kept = rest
        return core - kept

    def candidates(self, leads: Sequence[Lead], strength: int) -> set[Interaction]:
        """The interactions of these failing rows, up to `strength`, that no passing row holds."""
        rows, sizes = [row for lead in leads for row in lead.rows], range(1, strength + 1)
        if len(rows) * sum(comb(self.problem.width, size) for size in sizes) > MAX_CANDIDATES:
            raise TooLarge(
                f"the failing rows hold more than {MAX_CANDIDATES:,} interactions of up to "
                f"{strength} columns; lower the strength, or give a test command"
            )
        parts = (part for row in rows for size in sizes for part in combinations(row, size))
        return {frozenset(part) for part in parts if not self.cleared(part)}

    def _leads(self) -> Iterator[Lead]:
        left = self.failing
        while left:
            core = left[0]
            for row in sorted(left, key=lambda row: -len(row & left[0])):
                if not self.cleared(core & row):
                    core &= row
            for row in self.failing:  # a row of an earlier lead may show a needless value too
                if len(core - row) == 1 and not self.cleared(core & row):
                    core &= row
            yield Lead(core, tuple(row for row in left if core <= row))
            left = [row for row in left if not core <= row]
