"""Direct constructions. docs/upper-bounds.md says why each one covers."""

from itertools import combinations, count, islice
from math import comb

import numpy as np

from exactca.construct.fields import field
from exactca.model.array import Cells


def all_rows(levels: tuple[int, ...]) -> Cells:
    return np.indices(levels, np.int16).reshape(len(levels), -1).T


def every_symbol(levels: tuple[int, ...]) -> Cells:
    """Strength 1, in as many rows as the largest level."""
    return np.minimum.outer(np.arange(max(levels), dtype=np.int16), np.array(levels, np.int16) - 1)


def check_sum(levels: tuple[int, ...]) -> Cells:
    """Strength t on t + 1 columns: the last, whose level is least, is the sum of the others."""
    rows = all_rows(levels[:-1])
    return np.column_stack([rows, rows.sum(axis=1) % levels[-1]]).astype(np.int16)


def kleitman_spencer_rows(width: int) -> int:
    return next(rows for rows in count(4) if comb(rows - 1, (rows + 1) // 2) >= width)


def kleitman_spencer(width: int) -> Cells:
    """Binary, strength 2: a row of zeros, and different columns that are ones in half the rows."""
    rows = kleitman_spencer_rows(width)
    ones = np.array(list(islice(combinations(range(1, rows), (rows + 1) // 2), width)))
    cells = np.zeros((rows, width), np.int16)
    cells[ones.T, np.arange(width)] = 1
    return cells


def johnson_entringer(strength: int) -> Cells:
    """Binary, on strength + 2 columns: the rows of one weight modulo 3."""
    rows = all_rows((2,) * (strength + 2))
    residues = rows.sum(axis=1) % 3
    cells: Cells = rows[residues == np.bincount(residues).argmin()]
    return cells


def bush_width(strength: int, order: int) -> int:
    return order + 2 if strength == 3 and order % 2 == 0 else order + 1


def bush(strength: int, width: int, order: int) -> Cells:
    """An orthogonal array over a field: the values of each polynomial of degree below t.

    The leading coefficient is one more column, and so is the middle one if `bush_width` has room.
    """
    add, times, _ = field(order)
    coefficients = all_rows((order,) * strength)
    values = np.zeros((len(coefficients), min(width, order)), np.int16)
    for coefficient in coefficients.T:
        values = add[times[values, np.arange(values.shape[1])], coefficient[:, None]]
    return np.hstack([values, coefficients[:, : max(0, width - order)]])


def hadamard(order: int) -> Cells:
    """Binary, strength 4, on order + 1 columns: Paley's Hadamard matrix and its complement.

    `order` is a prime power of the form 4n + 3, and at least 11.
    """
    add, _, powers = field(order)
    matrix = np.zeros((order + 1, order + 1), np.int16)
    matrix[1:, 1:] = ~np.isin(add, powers[::2])
    return np.vstack([matrix, 1 - matrix])
