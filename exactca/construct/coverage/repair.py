"""Local search that covers the missing tuples of a board, and keeps every row legal.

A step picks a missing tuple and puts it in the row where that costs least, unless the weight lost
would exceed the weight gained. A tuple that finds no gainful move gets heavier, so in the end it
pushes lighter ones out.
"""

from typing import NamedTuple

import numpy as np

from exactca.construct.coverage.board import (
    COUNT,
    MISSING,
    OWNER,
    ROWS,
    SET,
    SLOTS,
    STEP,
    WEIGHT,
    WORK,
    Board,
    audit,
    change,
    charge,
    drop,
    stake,
)
from exactca.construct.coverage.legality import EFFORT, NO, Rules, clashes, impose, roll, undo
from exactca.construct.coverage.tuples import Ints, Longs, Tuples
from exactca.construct.goal import TURN
from exactca.runtime.jit import helper, inlined, inner, lowest_bit, popcount

TENURE = 3  # a changed cell stays as it is for up to so many steps
GROWTH = 2  # of the weight of a tuple that finds no gainful move
MEMORY = 1 << 18  # steps after which all weights are halved
GLANCE = 200  # missing tuples that count towards the gain of a move
TRIES = 8  # rows that one step tries against the constraints
# Dear kinds of move are tried in one step out of so many.
MEND = 2  # those that change more cells, to meet the constraints
FAR = 6  # those in rows that lack more than one point of the tuple
WILD = 50_000  # one in a random row, whatever it costs

NEVER = 1 << 60  # the cost of a move that is not allowed
ROW, COST, THAW = range(3)  # the fields of an offer
AUDITED, STALE = range(2)  # the fields of `review`


class Scratch(NamedTuple):
    offers: Longs  # [n, field]: rows that could take the wanted tuple
    wanted: Longs  # [point]: -1 if it is in the wanted tuple, else 0
    kin: Ints  # the places of missing tuples that a move may cover
    gains: Longs  # [bit]: all 0 between steps
    trial: Ints  # the new points of a move
    move: Ints  # those of the best move so far
    review: Longs  # how many sets the audit has passed, and whether rows changed since it began


def scratch_for(board: Board) -> Scratch:
    rows, width = board.points.shape
    return Scratch(
        offers=np.empty((rows + 1, 3), np.int64),
        wanted=np.zeros(board.holders.shape[1], np.int64),
        kin=np.empty(GLANCE, np.int32),
        gains=np.zeros(64, np.int64),
        trial=np.empty(width, np.int32),
        move=np.empty(width, np.int32),
        review=np.zeros(2, np.int64),
    )


@helper
def repair(board: Board, tuples: Tuples, rules: Rules, scratch: Scratch, rows: int) -> bool:
    """Whether one turn made the board a covering array of so many rows."""
    progress, review = board.progress, scratch.review
    progress[WORK] = rules.state[EFFORT] = 0
    while progress[WORK] + rules.state[EFFORT] < TURN:
        if review[AUDITED] < len(board.slots):
            if board.slots[review[AUDITED]] < 0:
                audit(board, tuples, review[AUDITED])
            review[AUDITED] += 1
        elif progress[MISSING]:
            _step(board, tuples, rules, scratch)
            review[STALE] = True
            if progress[STEP] % MEMORY == 0:
                _forget(board, tuples)
        elif progress[ROWS] > rows:
            drop(board, tuples, _idlest_row(board))
            review[STALE] = True
        elif review[STALE]:
            review[AUDITED] = review[STALE] = 0
        else:
            return True
    return False


@inner
def _forget(board: Board, tuples: Tuples) -> None:
    for slot in range(board.progress[SLOTS]):
        less = board.tally[slot, WEIGHT] // 2
        board.tally[slot, WEIGHT] -= less
        if less and board.tally[slot, COUNT] == 1:
            charge(board, tuples, slot, board.tally[slot, OWNER], -less)


@inner
def _idlest_row(board: Board) -> int:
    """Among those with no fixed cell."""
    idlest, least = 0, NEVER
    for row in range(board.progress[ROWS]):
        total = 0
        for column in range(board.loss.shape[1]):
            total = NEVER if board.fixed[row, column] else total + board.loss[row, column]
        if total < least:
            idlest, least = row, total
    board.progress[WORK] += board.loss.size // 4
    return idlest


@inlined
def _step(board: Board, tuples: Tuples, rules: Rules, scratch: Scratch) -> None:
    progress, offers, dice = board.progress, scratch.offers, rules.state
    progress[STEP] += 1
    entry = board.missing[roll(dice, progress[MISSING])]
    slot = entry[-1]
    wanted = entry[: tuples.sizes[board.tally[slot, SET]]]
    if roll(dice, WILD):
        count = _make_offers(board, tuples, scratch, wanted, roll(dice, FAR) == 0)
        bar, mending = 1, roll(dice, MEND) == 0
    else:
        offers[0, ROW], offers[0, COST] = roll(dice, progress[ROWS]), 0
        count, bar, mending = 1, NEVER, True
    row, cost, size = _choose(board, tuples, rules, scratch, wanted, count, bar, mending)
    board.tally[slot, WEIGHT] += GROWTH * (cost >= 0)
    for point in scratch.move[:size]:
        column = np.int64(tuples.column[point])
        change(board, tuples, row, column, point)
        board.frozen[row, column] = progress[STEP] + 2 + roll(dice, TENURE)


@inlined
def _make_offers(board: Board, tuples: Tuples, scratch: Scratch, wanted: Ints, far: bool) -> int:
    """Lists the rows where the points seem to pay, constraints aside. Returns how many."""
    offers, gains, progress = scratch.offers, scratch.gains, board.progress
    for point in wanted:
        scratch.wanted[np.uint32(point)] = -1
    kin, count = scratch.kin[: _find_kin(board, tuples, scratch, wanted)], 0
    for word in range((progress[ROWS] + 63) >> 6):
        holders = board.holders[word]
        near = exact = -1 if progress[ROWS] >> 6 > word else (1 << (progress[ROWS] & 63)) - 1
        for point in wanted[: 0 if far else len(wanted)]:
            near = exact | near & holders[np.uint32(point)]
            exact &= holders[np.uint32(point)]
        for place in kin:
            entry, gainers = board.missing[np.uint32(place)], near
            for point in entry[:-1]:
                gainers &= holders[np.uint32(point)] | scratch.wanted[np.uint32(point)]
            while gainers:
                gains[np.uint32(lowest_bit(gainers))] += board.tally[np.uint32(entry[-1]), WEIGHT]
                gainers &= gainers - 1
        progress[WORK] += len(kin) + 4 * popcount(near)
        while near:
            bit = np.uint32(lowest_bit(near))
            near &= near - 1
            row, cost, thaw, is_fixed = np.uint32(64 * word + bit), -gains[bit], 0, False
            gains[bit] = 0
            for point in wanted:
                column = np.uint32(tuples.column[np.uint32(point)])
                differs = board.points[row, column] != point
                cost += differs * board.loss[row, column]
                thaw = max(thaw, differs * board.frozen[row, column])
                is_fixed |= differs & board.fixed[row, column]
            offers[count, ROW], offers[count, COST], offers[count, THAW] = row, cost, thaw
            count += (thaw <= progress[STEP]) & ~is_fixed & (cost <= 0)
    for point in wanted:
        scratch.wanted[np.uint32(point)] = 0
    return count


@inlined
def _find_kin(board: Board, tuples: Tuples, scratch: Scratch, wanted: Ints) -> int:
    """Lists the missing tuples that share a wanted point and contradict none. Returns how many."""
    missing, count = board.missing, 0
    glance = min(board.progress[MISSING], GLANCE)
    start = board.progress[STEP] % (board.progress[MISSING] - glance + 1)
    for place in range(np.uint32(start), np.uint32(start + glance)):
        shares = 0
        for field in range(missing.shape[1] - 1):
            shares |= scratch.wanted[np.uint32(missing[place, field])]
        if shares:
            agrees = True
            for point in missing[place, :-1]:
                column = tuples.column[np.uint32(point)]
                for other in wanted:
                    agrees &= (point == other) | (tuples.column[np.uint32(other)] != column)
            scratch.kin[count] = place
            count += agrees
    board.progress[WORK] += 2 * glance + 30
    return count


@inlined
def _choose(
    board: Board,
    tuples: Tuples,
    rules: Rules,
    scratch: Scratch,
    wanted: Ints,
    count: int,
    bar: int,
    mending: bool,
) -> tuple[int, int, int]:
    """The cheapest legal move that costs less than `bar`: its row, cost and number of points."""
    offers, best_row, size = scratch.offers, 0, 0
    for _ in range(min(TRIES, count)):
        least = 0
        for other in range(1, count):
            if (offers[other, COST], offers[other, THAW]) < (
                offers[least, COST],
                offers[least, THAW],
            ):
                least = other
        row, cost, is_blocked = offers[least, ROW], offers[least, COST], False
        if cost >= bar:
            break
        offers[least, COST] = NEVER
        for point in wanted[: 0 if mending else len(wanted)]:
            is_blocked = is_blocked or clashes(rules, board.points[row], point)
        if is_blocked:
            continue
        changes = impose(rules, board.points[row], board.fixed[row], wanted, board.loss[row])
        for i in range(changes):
            scratch.trial[i] = board.points[row, rules.changes[i, 0]]
        if changes > 1:
            cost = _price(board, tuples, rules, row, scratch.trial[:changes], bar)
        undo(rules, board.points[row], changes)
        if changes != NO and cost < bar:
            best_row, bar, size = row, cost, changes
            for i in range(size):
                scratch.move[i] = scratch.trial[i]
    return best_row, bar, size


@inlined
def _price(board: Board, tuples: Tuples, rules: Rules, row: int, points: Ints, bar: int) -> int:
    """The cost of the points that `impose` has just put in a row; exact if it is below `bar`."""
    cells, cost = board.points[row], 0
    for entry in board.missing[: min(board.progress[MISSING], 4 * GLANCE)]:
        is_held = True
        for point in entry[:-1]:
            is_held &= cells[np.uint32(tuples.column[np.uint32(point)])] == point
        cost -= is_held * board.tally[np.uint32(entry[-1]), WEIGHT]
        board.progress[WORK] += 2
    undo(rules, cells, len(points))
    for i, point in enumerate(points):
        column = tuples.column[point]
        loss = board.loss[row, column]
        cost += stake(board, tuples, row, column) if i and loss and cost < bar else loss
        cells[column] = point
    return cost
