"""An array with a tally of what it covers, which stays right as cells change.

Only the *tracked* sets of columns are tallied. Most sets of a wide problem are covered many times
over whatever the search does, so a set is tracked only once an `audit` finds it barely covered.
"""

from typing import NamedTuple

import numpy as np

from exactca.construct.coverage.tuples import Flags, Ints, Longs, Tuples, rank_of, spell
from exactca.runtime.jit import inlined, inner

COUNT, OWNER, WEIGHT, SET = range(4)  # the fields of a tally
ROWS, MISSING, SLOTS, STEP, WORK = range(5)  # the fields of `progress`
AMPLE = 1 << 30  # the count with which a tuple starts if it is not required

Slot = int | np.uint32  # unsigned spares a kernel the test for a negative index


class Board(NamedTuple):
    """Each tuple of a tracked set has a *slot* in the tally.

    Its OWNER is the xor of the rows that hold it, and so names the row when there is just one.
    When there is none, it is the tuple's place in `missing`.
    """

    points: Ints  # [row, column]
    holders: Longs  # [word, point]: the rows that hold it, as bits
    fixed: Flags  # [row, column]: cells that must stay, such as those of seeds
    loss: Longs  # [row, column]: the weight of the tuples that need this very cell
    frozen: Longs  # [row, column]: the step from which it may change again
    slots: Ints  # [set]: its first slot, or -1 if it is not tracked
    tally: Ints  # [slot, field]
    weights: Ints  # [rank]: what a tuple's WEIGHT exceeds 1 by when its set is first tracked
    missing: Ints  # [place]: the points of a tuple that no row holds, then its slot
    # A link finds a row's slot in one tracked set through a column. It is a constant, the stride
    # of that column's point, and then each other column with its stride. Sums wrap at 2^32.
    links: Ints  # laid out as `Tuples.through`
    ends: Ints  # [column]: where its links end
    progress: Longs


def empty_board(tuples: Tuples, points: Ints, fixed: Flags, weights: Ints | None = None) -> Board:
    """It tracks no set yet. Memory that is never written costs nothing."""
    total, size = len(tuples.required), tuples.sets.shape[1]
    rows = np.arange(len(points))[:, None]
    holders = np.zeros((len(points) // 64 + 1, len(tuples.column)), np.int64)
    np.bitwise_or.at(holders, (rows // 64, points), 1 << rows % 64)
    return Board(
        points=points,
        holders=holders,
        fixed=fixed,
        loss=np.zeros(points.shape, np.int64),
        frozen=np.zeros(points.shape, np.int64),
        slots=np.full(len(tuples.sets), -1, np.int32),
        tally=np.empty((total, 4), np.int32),
        weights=np.zeros(total, np.int32) if weights is None else weights,
        missing=np.empty((total, size + 1), np.int32),
        links=np.empty((len(tuples.through), 2 * size), np.int32),
        ends=tuples.starts[:-1].copy(),
        progress=np.array([len(points), 0, 0, 0, 0], np.int64),
    )


def keep_weights(board: Board, tuples: Tuples) -> None:
    """Writes what the search has learnt to `weights`, for another board to start with."""
    tally = board.tally[: board.progress[SLOTS]]
    shifts = (tuples.ranks[:-1] - board.slots)[tally[:, SET]]
    board.weights[np.arange(len(tally)) + shifts] = tally[:, WEIGHT] - 1


@inner
def audit(board: Board, tuples: Tuples, chosen: int) -> None:
    """Tracks an untracked set, unless each of its required tuples stands in two rows."""
    tally, progress = board.tally, board.progress
    start, size = progress[SLOTS], tuples.ranks[chosen + 1] - tuples.ranks[chosen]
    shift, scarce = start - tuples.ranks[chosen], 0
    for slot in range(start, start + size):
        scarce += tuples.required[slot - shift]
        tally[slot, COUNT] = 0 if tuples.required[slot - shift] else AMPLE
        tally[slot, OWNER] = 0
    for row in range(progress[ROWS]):
        slot = rank_of(tuples, chosen, board.points[row]) + shift
        tally[slot, COUNT] += 1
        tally[slot, OWNER] ^= row
        scarce -= tally[slot, COUNT] == 2
        if scarce == 0:
            progress[WORK] += 2 * (size + row)
            return
    progress[WORK] += 2 * (size + progress[ROWS])
    progress[SLOTS] += size
    board.slots[chosen] = start
    _link(board, tuples, chosen)
    for slot in range(start, start + size):
        weight = 1 + board.weights[slot - shift]
        tally[slot, WEIGHT], tally[slot, SET] = weight, chosen
        if tally[slot, COUNT] == 0:
            spell(tuples, chosen, slot - shift, board.missing[progress[MISSING]])
            _list(board, tuples, slot)
        elif tally[slot, COUNT] == 1:
            charge(board, tuples, slot, tally[slot, OWNER], weight)


@inlined
def _link(board: Board, tuples: Tuples, chosen: int) -> None:
    columns, first = tuples.sets[chosen, : tuples.sizes[chosen]], tuples.first
    for column in columns:
        link = board.links[board.ends[column]]
        board.ends[column] += 1
        constant, stride, field = board.slots[chosen], 1, 2
        for other in columns[::-1]:
            if other == column:
                link[1] = stride
            else:
                link[field], link[field + 1] = other, stride
                field += 2
            constant -= stride * first[other]
            stride *= first[other + 1] - first[other]
        link[0] = constant
        for spare in range(field, len(link)):
            link[spare] = 0


@inner
def change(board: Board, tuples: Tuples, row: int, column: int | np.int64, point: int) -> None:
    """Puts a point in a cell."""
    links, cells, old = board.links, board.points[row], board.points[row, column]
    for link in range(np.uint32(tuples.starts[column]), np.uint32(board.ends[column])):
        base = _base(links, link, cells)
        _release(board, tuples, np.uint32(base + old * links[link, 1]), row)
        _hold(board, tuples, np.uint32(base + point * links[link, 1]), row)
    cells[column] = point
    board.holders[row >> 6, old] ^= 1 << (row & 63)
    board.holders[row >> 6, point] ^= 1 << (row & 63)
    board.progress[WORK] += 2 * (board.ends[column] - tuples.starts[column])


@inlined
def stake(board: Board, tuples: Tuples, row: int, column: int) -> int:
    """The loss of a cell, less the tuples that untallied changes to its row have taken already."""
    links, cells, total = board.links, board.points[row], 0
    for link in range(np.uint32(tuples.starts[column]), np.uint32(board.ends[column])):
        tally = board.tally[np.uint32(_base(links, link, cells) + cells[column] * links[link, 1])]
        total += tally[WEIGHT] * ((tally[COUNT] == 1) & (tally[OWNER] == row))
    board.progress[WORK] += board.ends[column] - tuples.starts[column]
    return total


@inlined
def _base(links: Ints, link: int, cells: Ints) -> int:
    base: int = links[link, 0]
    for field in range(2, links.shape[1], 2):
        base += cells[np.uint32(links[link, field])] * links[link, field + 1]
    return base


@inner
def drop(board: Board, tuples: Tuples, row: int) -> None:
    """Takes a row away. The last one moves to its place."""
    points, last = board.points, board.progress[ROWS] - 1
    for column in range(points.shape[1]):
        if points[row, column] != points[last, column]:
            change(board, tuples, row, column, points[last, column])
        board.fixed[row, column] = board.fixed[last, column]
    slot = 0
    while slot < board.progress[SLOTS]:
        chosen = board.tally[slot, SET]
        code = rank_of(tuples, chosen, points[last]) - tuples.ranks[chosen]
        _release(board, tuples, np.uint32(slot + code), last)
        slot += tuples.ranks[chosen + 1] - tuples.ranks[chosen]
    for point in points[last]:
        board.holders[last >> 6, point] ^= 1 << (last & 63)
    board.progress[ROWS] = last


@inlined
def _hold(board: Board, tuples: Tuples, slot: Slot, row: int) -> None:
    tally, missing, progress = board.tally, board.missing, board.progress
    count, owner = tally[slot, COUNT], tally[slot, OWNER]
    if count == 0:
        progress[MISSING] -= 1
        for field in range(missing.shape[1]):
            missing[owner, field] = missing[progress[MISSING], field]
        tally[missing[owner, -1], OWNER] = owner
        owner = 0
        charge(board, tuples, slot, row, tally[slot, WEIGHT])
    elif count == 1:
        charge(board, tuples, slot, owner, -tally[slot, WEIGHT])
    tally[slot, COUNT], tally[slot, OWNER] = count + 1, owner ^ row


@inlined
def _release(board: Board, tuples: Tuples, slot: Slot, row: int) -> None:
    """Undoes `_hold`, while the row still has the tuple's points."""
    tally = board.tally
    count, owner = tally[slot, COUNT] - 1, tally[slot, OWNER] ^ row
    tally[slot, COUNT], tally[slot, OWNER] = count, owner
    if count == 0:
        chosen = tally[slot, SET]
        for place in range(tuples.sizes[chosen]):
            column = tuples.sets[chosen, place]
            board.missing[board.progress[MISSING], place] = board.points[row, column]
        charge(board, tuples, slot, row, -tally[slot, WEIGHT])
        _list(board, tuples, slot)
    elif count == 1:
        charge(board, tuples, slot, owner, tally[slot, WEIGHT])


@inlined
def _list(board: Board, tuples: Tuples, slot: Slot) -> None:
    """Completes the next entry of `missing`. A short tuple repeats its first point."""
    entry = board.missing[board.progress[MISSING]]
    for place in range(tuples.sizes[board.tally[slot, SET]], len(entry) - 1):
        entry[place] = entry[0]
    entry[-1], board.tally[slot, OWNER] = slot, board.progress[MISSING]
    board.progress[MISSING] += 1


@inlined
def charge(board: Board, tuples: Tuples, slot: Slot, row: int, weight: int) -> None:
    """Adds to the loss of the cells in which a row holds a tuple."""
    chosen = np.uint32(board.tally[slot, SET])
    for place in range(tuples.sizes[chosen]):
        board.loss[np.uint32(row), np.uint32(tuples.sets[chosen, place])] += weight
