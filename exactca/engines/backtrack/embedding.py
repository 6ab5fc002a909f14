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
from exactca.runtime.jit import halted, inner, lowest_bit, popcount

MAX_STACK_WORDS = 1 << 24


class Embedding(NamedTuple):
    steps: Ints  # [step, field]
    cuts: Ints  # [step, cell, 2]: the known rows of the cell inside and outside the part
    cells: Ints  # [step, cell]
    wanted: Ints  # [closed column, part]: fingerprints of the known rows of the closed part
    wanted_unions: Ints  # [closed column, earlier one]: that of the known rows in either part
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
        ints(len(owner) + 1, rows + 1),
        ints(width, parts + 1),
        ints(width, width),
        ints(rows + 1, rows),
        ints(parts),
        ints(width - 1),
        owner,
        np.zeros_like(owner),
        ints(MAX_STACK_WORDS // parts, parts),
    )


@inner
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


@inner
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


@inner
def union_print(one: int, two: int, distances: Ints) -> int:
    """An invariant of two sets of rows together, in either order."""
    total, rest = 0, one | two
    while rest:
        row = distances[lowest_bit(rest)]
        total += mix(mix(_total(row, one)) + mix(_total(row, two)))
        rest &= rest - 1
    return total


@inner
def _total(values: Ints, rows: int) -> int:
    total = 0
    while rows:
        total += values[lowest_bit(rows)]
        rows &= rows - 1
    return total


@inner
def plan(layout: Layout, embedding: Embedding, array: Ints, closed: Ints, known: int) -> None:
    """Fixes the steps for the slice of column `len(closed)`. The closed parts go first."""
    steps, step = embedding.steps, len(closed)
    measure(array, known, embedding.distances)
    for column in range(len(closed)):
        shared = known & array[closed[column]]
        fingerprint(array, shared, embedding.distances, embedding.wanted[column])
        for earlier in range(column):
            embedding.wanted_unions[column, earlier] = union_print(
                shared, known & array[closed[earlier]], embedding.distances
            )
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


@inner
def embed(
    embedding: Embedding,
    group: Group,
    masks: Ints,
    prints: Ints,
    unions: Ints,
    closed: int,
    top: int,
    stop: Flag,
) -> int:
    """Pushes the images of every embedding. Returns the new top, or -1 if it cannot finish.

    The steps before `step` have their images; `step` itself has none, or one that is used up.
    """
    steps, cells, cuts, wanted = embedding.steps, embedding.cells, embedding.cuts, embedding.wanted
    partner, owner, taken = embedding.partner, embedding.owner, embedding.taken
    step, steps[0, IMAGE] = 0, -1
    while step >= 0:
        own, opens, last = steps[step, PART], steps[step, OPENS], steps[step, IMAGE]
        if last >= 0:
            taken[last] = 0
            if opens:
                partner[owner[last]] = -1
        image, column = -1, -1 if opens else steps[step, COLUMN]
        for part in range(last + 1, len(masks)):
            # All the rows of a closed part are known, so its image has the same fingerprints.
            if step < closed:
                i = step - 1
                while i >= 0 and unions[steps[i, IMAGE], part] == embedding.wanted_unions[step, i]:
                    i -= 1
                if i >= 0 or prints[part, -1] != wanted[step, -1]:
                    continue
            i = min(step, closed) - 1
            while i >= 0 and prints[steps[i, IMAGE], part] == wanted[i, own]:
                i -= 1
            if i >= 0 or partner[owner[part]] != column or taken[part]:
                continue
            i = steps[step, CELLS] - 1
            while i >= 0 and popcount(cells[step, i] & masks[part]) == cuts[step, i, 0]:
                i -= 1
            group.alive_count[step + 1] = 0
            if i < 0 and (group.alive_count[step] == 0 or is_least(group, step, masks[part])):
                image = part
                break
        steps[step, IMAGE] = image
        if image < 0:
            step -= 1
            continue
        embedding.images[own], taken[image] = masks[image], 1
        partner[owner[image]] = steps[step, COLUMN]
        if halted(stop) or top == len(embedding.stack):
            return -1
        if step + 1 == len(steps):
            copy(embedding.images, embedding.stack[top], len(embedding.images))
            top += 1
            continue
        count = 0
        for i in range(steps[step, CELLS]):
            cells[step + 1, count] = cells[step, i] & masks[image]
            count += cuts[step, i, 0] > 0
            cells[step + 1, count] = cells[step, i] & ~masks[image]
            count += cuts[step, i, 1] > 0
        step += 1
        steps[step, IMAGE] = -1
    return top
