"""Constraints as clauses.

A *point* is a symbol of a column; points are numbered from 0, column by column. Variable p + 1
says that a row holds point p. Each later variable is a *gate*, which is true exactly when one of
its inputs is; inputs are earlier literals, so a row alone settles every variable.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, combinations, pairwise

Clause = tuple[int, ...]
Partial = tuple[int, ...]  # some cells of a row: rising points, at most one of a column

PAIRWISE = 32


@dataclass(frozen=True)
class Logic:
    """A row is legal when every clause holds."""

    gates: tuple[Clause, ...] = ()
    clauses: tuple[Clause, ...] = ()
    places: tuple[str, ...] = field(default=(), compare=False)  # of each clause's rule, if known

    def place(self, clause: int) -> str:
        return self.places[clause] if clause < len(self.places) else f"clause {clause + 1}"

    def definitions(
        self, levels: Sequence[int], fresh: Iterator[int] | None = None
    ) -> Iterator[Clause]:
        """Clauses that say: each column holds one symbol, and each gate has its meaning."""
        for start, end in pairwise(accumulate(levels, initial=1)):
            yield from exactly_one(range(start, end), fresh)
        yield from self.gate_clauses(sum(levels))

    def gate_clauses(self, points: int) -> Iterator[Clause]:
        for gate, inputs in enumerate(self.gates, points + 1):
            yield (-gate, *inputs)
            yield from ((gate, -literal) for literal in inputs)

    def renumbered(self, points: int, added: int) -> "Logic":
        """The same logic, once more points follow the `points` that it knows."""

        def moved(literals: Clause) -> Clause:
            return tuple(x + added * ((x > points) - (x < -points)) for x in literals)

        return Logic(tuple(map(moved, self.gates)), tuple(map(moved, self.clauses)), self.places)


def exactly_one(variables: Sequence[int], fresh: Iterator[int] | None) -> Iterator[Clause]:
    """With `fresh` variables, a long list takes few clauses. Certificates rely on this form."""
    yield tuple(variables)
    if fresh is None or len(variables) <= PAIRWISE:
        yield from ((-a, -b) for a, b in combinations(variables, 2))
        return
    earlier = variables[0]  # true if any variable before this one is
    for variable in variables[1:]:
        so_far = next(fresh)
        yield from ((-earlier, -variable), (-earlier, so_far), (-variable, so_far))
        earlier = so_far
