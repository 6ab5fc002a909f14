"""Searches again, cell by cell, for the rest of an array."""

from itertools import combinations, product
from math import comb, prod
from typing import NamedTuple

import numpy as np

from exactca.certificate.steps import MAX_FILLED_CELLS, Filling
from exactca.checker.bounds import require
from exactca.checker.cases import Effort
from exactca.checker.masks import Ints
from exactca.model.problem import Problem
from exactca.runtime.clock import Flag
from exactca.runtime.jit import checked_helper, checked_inner, halted

_MAX_TABLE = 30_000_000


class Sheet(NamedTuple):
    given_rows: int  # the cells in the first so many rows of the first so many columns are given
    given_columns: int
    levels: Ints
    cells: Ints  # [row, column]
    sets: Ints  # [set, place], in order of the last column
    first_set: Ints  # [column]
    first_tuple: Ints  # [set]
    blocks: Ints  # [set, row]: the first tuple that agrees with the row on all but the last column
    held: Ints  # [tuple]: the rows that hold it
    spare: Ints  # [first tuple of a block]: how many more of its rows may repeat a symbol


def check_filling(step: Filling, effort: Effort) -> None:
    problem = step.problem
    require(problem.block <= step.rows, "the first block does not fit in its rows")
    require_fillable(problem, step.rows)
    block = np.array(list(product(*map(range, problem.levels[: problem.strength]))), np.int64)
    effort.for_each(lambda _, stop: require_no_filling(problem, step.rows, block, stop), 1)


def require_fillable(problem: Problem, rows: int) -> None:
    small = max(comb(problem.width, problem.strength) * rows, problem.tuple_count) <= _MAX_TABLE
    require(small and rows * problem.width <= MAX_FILLED_CELLS, "it has too many cells or tuples")


def require_no_filling(problem: Problem, rows: int, given: Ints, stop: Flag) -> None:
    """No array has these cells at its top left."""
    sets = sorted(combinations(range(problem.width), problem.strength), key=max)
    sizes = [prod(problem.levels[column] for column in chosen) for chosen in sets]
    cells = np.zeros((rows, problem.width), np.int64)
    cells[: len(given), : given.shape[1]] = given
    sheet = Sheet(
        len(given),
        given.shape[1],
        np.array(problem.levels, np.int64),
        cells,
        np.array(sets, np.int64),
        np.searchsorted([chosen[-1] for chosen in sets], np.arange(problem.width + 1)),
        np.cumsum([0, *sizes]),
        np.empty((len(sets), rows), np.int64),
        np.empty(problem.tuple_count, np.int64),
        np.empty(problem.tuple_count, np.int64),
    )
    require(not _fills(sheet, 0, 0, stop), "the remaining cells can be filled in")


@checked_helper
def _fills(sheet: Sheet, row: int, column: int, stop: Flag) -> bool:
    """Can the cells from this one on, down each column in turn, be filled?"""
    rows, width = sheet.cells.shape
    if column == width:
        return True
    if halted(stop) or (row == 0 and not _start_column(sheet, column)):
        return False
    for symbol in range(sheet.levels[column]):
        if not _is_in_order(sheet, row, column, symbol):
            continue
        sheet.cells[row, column], possible = symbol, True
        for chosen in range(sheet.first_set[column], sheet.first_set[column + 1]):
            block = sheet.blocks[chosen, row]
            sheet.spare[block] -= sheet.held[block + symbol] > 0
            sheet.held[block + symbol] += 1
            possible &= sheet.spare[block] >= 0
        if possible and _fills(sheet, (row + 1) % rows, column + (row + 1) // rows, stop):
            return True
        for chosen in range(sheet.first_set[column], sheet.first_set[column + 1]):
            block = sheet.blocks[chosen, row]
            sheet.held[block + symbol] -= 1
            sheet.spare[block] += sheet.held[block + symbol] > 0
    return False


@checked_inner
def _start_column(sheet: Sheet, column: int) -> bool:
    level, possible = sheet.levels[column], True
    for chosen in range(sheet.first_set[column], sheet.first_set[column + 1]):
        first, end = sheet.first_tuple[chosen], sheet.first_tuple[chosen + 1]
        for item in range(first, end):
            sheet.held[item], sheet.spare[item] = 0, -level
        for row in range(len(sheet.cells)):
            code = 0
            for place in range(sheet.sets.shape[1] - 1):
                other = sheet.sets[chosen, place]
                code = code * sheet.levels[other] + sheet.cells[row, other]
            sheet.blocks[chosen, row] = first + code * level
            sheet.spare[first + code * level] += 1
        for block in range(first, end, level):
            possible &= sheet.spare[block] >= 0
    return possible


@checked_inner
def _is_in_order(sheet: Sheet, row: int, column: int, symbol: int) -> bool:
    """Given cells stay; free rows, free columns and their symbols are in lexicographic order."""
    cells = sheet.cells
    if row < sheet.given_rows and column < sheet.given_columns:
        return bool(symbol == cells[row, column])
    if row > sheet.given_rows and symbol < cells[row - 1, column]:
        left = 0
        while left < column and cells[row, left] == cells[row - 1, left]:
            left += 1
        if left == column:
            return False
    if column < sheet.given_columns:
        return True
    is_next = symbol == 0
    tied = column > sheet.given_columns and sheet.levels[column - 1] == sheet.levels[column]
    for above in range(row):
        is_next |= cells[above, column] == symbol - 1
        tied &= cells[above, column] == cells[above, column - 1]
    return is_next and not (tied and symbol < cells[row, column - 1])
