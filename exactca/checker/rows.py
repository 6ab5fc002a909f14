"""Which rows of an array hold a partial row, and which break a constraint.

A set of rows is a Python integer, with bit i for row i.
"""

from collections.abc import Iterable

import numpy as np

from exactca.model.array import Array
from exactca.model.errors import TooLarge

MAX_BITS = 4_000_000_000


class Holders:
    """For each variable of the problem's logic, the rows in which it is true."""

    def __init__(self, array: Array) -> None:
        if len(array) * (array.problem.first[-1] + len(array.problem.logic.gates)) > MAX_BITS:
            raise TooLarge(f"rows times values and gates are above the limit of {MAX_BITS:,}")
        self.everyone = (1 << len(array)) - 1
        self._true = [0]  # variables count from 1
        for column, level in zip(array.cells.T.copy(), array.problem.levels, strict=True):
            for symbol in range(level):
                packed = np.packbits(column == symbol, bitorder="little")
                self._true.append(int.from_bytes(packed.tobytes(), "little"))
        for inputs in array.problem.logic.gates:
            self._true.append(self.meeting(inputs))

    def of(self, points: Iterable[int]) -> int:
        rows = self.everyone
        for point in points:
            rows &= self._true[point + 1]
        return rows

    def meeting(self, clause: Iterable[int]) -> int:
        rows = 0
        for literal in clause:
            rows |= self._true[literal] if literal > 0 else self.everyone ^ self._true[-literal]
        return rows


def illegal_rows(array: Array) -> dict[int, int]:
    """The first clause that each illegal row breaks. No cell may be free."""
    if not array.problem.logic.clauses:
        return {}
    holders, broken = Holders(array), {}
    legal = holders.everyone
    for number, clause in enumerate(array.problem.logic.clauses):
        breaking = legal & ~holders.meeting(clause)
        legal ^= breaking
        while breaking:
            broken[row := breaking.bit_length() - 1] = number
            breaking ^= 1 << row
    return dict(sorted(broken.items()))
