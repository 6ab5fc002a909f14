"""Lays a class of slices over the rows of a partial array that its slice already has.

The parts of the array are given images among the parts of the class, one a step. The known rows
and their images fall into matching *cells*, and each step must cut both in the same way.
"""

from typing import NamedTuple

import numpy as np

from exactca.engines.backtrack.canonical import mix
from exactca.engines.backtrack.layout import Ints, Layout, copy, ints
from exactca.engines.backtrack.symmetry import Group, is_least
from exactca.runtime.clock import Flag
from exactca.runtime.jit import halted, helper, lowest_bit, popcount

MAX_STACK_WORDS = 1 << 24


class Embedding(NamedTuple):
    steps: Ints  # [step, field]
    cuts: Ints  # [step, cell, 2]: the known rows of the cell inside and outside the part
    cells: Ints  # [step, cell]
    wanted: Ints  # [closed column, part]: fingerprints of the known rows of the closed part
    distances: Ints  # [row, row]
    images: Ints  # [part of the array]: a mask of the class
    partner: Ints  # [column of the class]: the column of the array that it stands for, or -1
    owner: Ints  # [part of the class]: its column
    taken: Ints  # [part of the class]: it is an image already
    stack: Ints  # [partial array, part]


PART, COLUMN, OPENS, CELLS, IMAGE = range(5)


def embedding_for(layout: Layout, owner: Ints) -> Embedding:
    parts, rows, width = int(layout.first_part[-1]), layout.rows, len(layout.levels)
    return Embedding(
        ints(len(owner), 5),
        ints(len(owner), rows, 2),
        ints(len(owner) + 1, rows),
        ints(width, parts + 1),
        ints(rows + 1, rows),
        ints(parts),
        ints(width - 1),
        owner,
        np.zeros_like(owner),
        ints(MAX_STACK_WORDS // parts, parts),
    )


@helper
def measure(masks: Ints, rows: int, distances: Ints) -> None:
    """Hashes the number of columns in which each two of these rows differ."""
    while rows:
        row, others = lowest_bit(rows), rows
        rows &= rows - 1
        while others:
            other, differing = lowest_bit(others), 1
            others &= others - 1
            for part in range(len(masks)):
                differing += (masks[part] >> row ^ masks[part] >> other) & 1
            distances[row, other] = distances[other, row] = mix(differing)


@helper
def fingerprint(masks: Ints, rows: int, distances: Ints, prints: Ints) -> None:
    """An invariant of how each part cuts these rows, then one of the rows as a whole."""
    within, rest = distances[-1], rows
    while rest:
        within[lowest_bit(rest)] = mix(_total(distances[lowest_bit(rest)], rows))
        rest &= rest - 1
    prints[-1] = 1
    for part in range(len(masks)):
        prints[part], rest = 0, rows & masks[part]
        while rest:
            row = lowest_bit(rest)
            prints[part] += mix(within[row] + _total(distances[row], rows & masks[part]))
            rest &= rest - 1
        if rows & masks[part] and rows & ~masks[part]:  # a class lacks the slice's own column
            prints[-1] += mix(prints[part])


@helper
def _total(values: Ints, rows: int) -> int:
    total = 0
    while rows:
        total += values[lowest_bit(rows)]
        rows &= rows - 1
    return total


@helper
def plan(layout: Layout, embedding: Embedding, array: Ints, closed: Ints, known: int) -> None:
    """Fixes the steps for the slice of column `len(closed)`. The closed parts go first."""
    steps, step = embedding.steps, len(closed)
    measure(array, known, embedding.distances)
    for column in range(len(closed)):
        shared = known & array[closed[column]]
        fingerprint(array, shared, embedding.distances, embedding.wanted[column])
        steps[column, PART], steps[column, COLUMN], steps[column, OPENS] = closed[column], column, 1
    for column in range(len(layout.levels)):
        for part in range(layout.first_part[column], layout.first_part[column + 1]):
            if column > len(closed) or (column < len(closed) and part != closed[column]):
                steps[step, PART], steps[step, COLUMN] = part, column
                steps[step, OPENS] = column > len(closed) and part == layout.first_part[column]
                step += 1
    cells, count = embedding.cells, 1
    cells[0, 0] = known
    for step in range(len(steps)):
        steps[step, CELLS], count = count, 0
        part = array[steps[step, PART]]
        for i in range(steps[step, CELLS]):
            for side, piece in enumerate((cells[step, i] & part, cells[step, i] & ~part)):
                embedding.cuts[step, i, side] = popcount(piece)
                if piece:
                    cells[step + 1, count] = piece
                    count += 1
    for column in range(len(embedding.partner)):
        embedding.partner[column] = -1


@helper
def embed(
    embedding: Embedding,
    group: Group,
    masks: Ints,
    prints: Ints,
    closed: int,
    step: int,
    top: int,
    stop: Flag,
) -> int:
    """Pushes the images of every embedding. Returns the new top, or -1 if it cannot finish.

    All the rows of a closed part are known, so its image must have the same fingerprints.
    """
    steps, cells, cuts = embedding.steps, embedding.cells, embedding.cuts
    if step == len(steps):
        if top == len(embedding.stack) or halted(stop):
            return -1
        copy(embedding.images, embedding.stack[top], len(embedding.images))
        return top + 1
    column, opens, wanted = steps[step, COLUMN], steps[step, OPENS], embedding.wanted
    for part in range(len(masks)):
        mask, owner = masks[part], embedding.owner[part]
        if embedding.partner[owner] != (-1 if opens else column) or embedding.taken[part]:
            continue
        if step < closed and prints[part, -1] != wanted[step, -1]:
            continue
        i = min(step, closed) - 1
        while i >= 0 and prints[steps[i, IMAGE], part] == wanted[i, steps[step, PART]]:
            i -= 1
        if i >= 0:
            continue
        i = 0
        while i < steps[step, CELLS] and popcount(cells[step, i] & mask) == cuts[step, i, 0]:
            i += 1
        if i < steps[step, CELLS] or not is_least(group, step, mask):
            continue
        count = 0
        for i in range(steps[step, CELLS]):
            for side, piece in enumerate((cells[step, i] & mask, cells[step, i] & ~mask)):
                if cuts[step, i, side]:
                    cells[step + 1, count] = piece
                    count += 1
        embedding.images[steps[step, PART]] = mask
        embedding.partner[owner], steps[step, IMAGE] = column, part
        embedding.taken[part] = 1
        top = embed(embedding, group, masks, prints, closed, step + 1, top, stop)
        embedding.taken[part] = 0
        if opens:
            embedding.partner[owner] = -1
        if top < 0 or halted(stop):
            return -1
    return top
