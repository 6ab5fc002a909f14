"""Lists every legal row of a small problem in normal form."""

from collections import defaultdict
from functools import lru_cache, reduce
from operator import or_

import numpy as np
from numpy.typing import NDArray

from exactca.encodings.requirements import Flags
from exactca.model.array import Cells
from exactca.model.errors import TooLarge
from exactca.model.logic import Clause
from exactca.model.problem import Problem

Bits = NDArray[np.uint8]

_MAX_CELLS = 20_000_000  # in the rows that are tried at one time


@lru_cache(maxsize=2)
def legal_rows(problem: Problem, most: int) -> Cells:
    """In lexicographic order. Rows grow a column at a time, and a clause is tested once it can be.

    Raises TooLarge as soon as more than `most` beginnings of rows are left.
    """
    last = [0, *problem.column_of]  # [variable]: the last column that its value depends on
    for inputs in problem.logic.gates:
        last.append(max((last[abs(literal)] for literal in inputs), default=0))
    due = defaultdict(list)
    for clause in problem.logic.clauses:
        due[max((last[abs(literal)] for literal in clause), default=0)].append(clause)
    rows = np.zeros((1, 0), np.int16)
    for column, level in enumerate(problem.levels):
        if fits := len(rows) * level * (column + 1) <= _MAX_CELLS:
            symbols = np.tile(np.arange(level, dtype=np.int16), len(rows))
            rows = np.column_stack([rows.repeat(level, axis=0), symbols])
            rows = rows[_meeting(problem, rows, due[column])]
        if not fits or len(rows) > most:
            raise TooLarge(
                f"{problem.number_name} has too many rows to list: the limit is {most:,}, and its "
                f"first {column + 1} columns are past it"
            )
    rows.flags.writeable = False
    return rows


def _meeting(problem: Problem, rows: Cells, clauses: list[Clause]) -> Flags:
    points, gates = problem.first[-1], problem.logic.gates
    needed = {abs(literal) for clause in clauses for literal in clause}
    for gate in range(max(needed, default=0), points, -1):
        if gate in needed:
            needed.update(map(abs, gates[gate - points - 1]))
    nothing = np.zeros(-(-len(rows) // 8), np.uint8)
    true: dict[int, Bits] = {}  # variable -> its rows, as packed bits

    def any_of(literals: Clause) -> Bits:
        return reduce(or_, (true[x] if x > 0 else ~true[-x] for x in literals), nothing)

    for variable in sorted(needed):
        if variable > points:
            true[variable] = any_of(gates[variable - points - 1])
        else:
            column = problem.column_of[variable - 1]
            true[variable] = np.packbits(rows[:, column] == variable - 1 - problem.first[column])
    legal = ~nothing
    for clause in clauses:
        legal &= any_of(clause)
    return np.unpackbits(legal, count=len(rows)).astype(np.bool_)
