"""Covering arrays from other covering arrays. docs/upper-bounds.md says why each one covers."""

import numpy as np

from exactca.model.array import Cells


def product(outer: Cells, inner: Cells, width: int) -> Cells:
    """Stevens and Mendelsohn, strength 2: a column for each pair of columns, up to `width`.

    Columns that share their outer column agree there, so constant inner rows are not needed.
    """
    inner = inner[(inner != inner[:, :1]).any(axis=1)]
    of_outer, of_inner = np.divmod(np.arange(width), inner.shape[1])
    return np.vstack([outer[:, of_outer], inner[:, of_inner]])


def roux(triples: Cells, pairs: Cells, level: int) -> Cells:
    """Strength 3 on twice the columns, from arrays of strength 3 and 2."""
    shifted = [np.hstack([pairs, (pairs + shift) % level]) for shift in range(1, level)]
    return np.vstack([np.hstack([triples, triples]), *shifted])


def collapse(cells: Cells, levels: tuple[int, ...]) -> Cells:
    """Fewer columns and lower levels: a symbol that its column lacks becomes one that it has."""
    return cells[:, : len(levels)] % np.array(levels, np.int16)


def fuse(cells: Cells, level: int, lower: int) -> Cells:
    """From `level` symbols down to `lower`, with two rows fewer for each. Strength 2 and up."""
    for spare in range(level - 1, lower - 1, -1):
        renamed = (cells[1:] + (spare - cells[0])) % (spare + 1)  # the dropped row is all spare
        cells = np.where(renamed[1:] == spare, renamed[0] % spare, renamed[1:])
    return cells


def derive(cells: Cells) -> Cells:
    """One column and one strength fewer: the rows with the rarest symbol of the first column."""
    derived: Cells = cells[cells[:, 0] == np.bincount(cells[:, 0]).argmin(), 1:]
    return derived


def add_symbols(cells: Cells, weaker: Cells, symbols: range) -> Cells:
    """More symbols in the first column, each beside an array of one strength less on the rest."""
    firsts = np.repeat(np.array(symbols, np.int16), len(weaker))
    return np.vstack([cells, np.column_stack([firsts, np.tile(weaker, (len(symbols), 1))])])
