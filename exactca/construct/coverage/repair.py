"""Local search that covers the missing tuples of a board, and keeps every row legal."""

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
)
from exactca.construct.coverage.legality import EFFORT, NO, Rules, impose, roll, undo
from exactca.construct.coverage.tuples import Ints, Longs, Tuples
from exactca.construct.goal import TURN
from exactca.runtime.jit import helper, inlined, inner

UNIT = 16  # the first weight of a tuple
NEVER = 1 << 60  # the cost of a move that is not allowed
GLANCE = 200  # missing tuples that count towards the gain of a move
TRIES = 8  # rows in which one step tries to mend the constraints

AUDITED, CLEAN = range(2)


class Scratch(NamedTuple):
    costs: Longs  # [row]
    move: Ints  # the points of the best move
    cursor: Longs
    knobs: Longs


@helper
def repair(
    board: Board, tuples: Tuples, rules: Rules, scratch: Scratch, rows: int, sets: int
) -> bool:
    """Whether one turn made the board cover the first sets with so many rows."""
    progress, cursor = board.progress, scratch.cursor
    progress[WORK] = rules.state[EFFORT] = 0
    while progress[WORK] + rules.state[EFFORT] < TURN:
        if cursor[AUDITED] < sets:
            if board.slots[cursor[AUDITED]] < 0:
                audit(board, tuples, cursor[AUDITED], UNIT)
            cursor[AUDITED] += 1
            cursor[CLEAN] = 1
        elif progress[ROWS] > rows:
            drop(board, tuples, _idlest_row(board))
            cursor[CLEAN] = 0
        elif progress[MISSING]:
            _step(board, tuples, rules, scratch)
            cursor[CLEAN] = 0
            if progress[STEP] % scratch.knobs[3] == 0:
                _forget(board, tuples, scratch.knobs[4])
        elif cursor[CLEAN]:
            return True
        else:
            cursor[AUDITED] = 0
    return False


@inner
def _forget(board: Board, tuples: Tuples, keep: int) -> None:
    tally = board.tally
    for slot in range(board.progress[SLOTS]):
        excess = tally[slot, WEIGHT] - UNIT
        if excess:
            less = excess - excess * keep // 100
            tally[slot, WEIGHT] -= less
            if tally[slot, COUNT] == 1:
                charge(board, tuples, slot, tally[slot, OWNER], -less)
    board.progress[WORK] += board.progress[SLOTS] // 4


@inlined
def _idlest_row(board: Board) -> int:
    """Among those with no seed."""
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
    """Puts a random missing tuple in the row where that costs least."""
    progress, costs, knobs = board.progress, scratch.costs, scratch.knobs
    progress[STEP] += 1
    entry = board.missing[roll(rules.state, progress[MISSING])]
    slot = entry[-1]
    wanted = entry[: tuples.sizes[board.tally[slot, SET]]]
    _estimate(
        board,
        tuples,
        wanted,
        board.tally[slot, WEIGHT],
        costs,
        knobs[0] + roll(rules.state, knobs[6]),
    )
    best_row, best, size = -1, NEVER, 0
    for _ in range(TRIES):
        row = 0
        for other in range(progress[ROWS]):
            if costs[other] < costs[row]:
                row = other
        if costs[row] >> 20 >= best or costs[row] == NEVER:
            break
        cells, cost = board.points[row], costs[row] >> 20
        costs[row] = NEVER
        direct = 0
        for point in wanted:
            direct += cells[tuples.column[point]] != point
        count = impose(rules, cells, board.fixed[row], wanted, board.loss[row])
        if count == NO:
            continue
        for i in range(direct, count):
            cost += board.loss[row, rules.changes[i, 0]]
        if cost < best:
            best_row, best, size = row, cost, count
            for i in range(count):
                scratch.move[i] = cells[rules.changes[i, 0]]
        undo(rules, cells, count)
        if count == direct:
            break
    if best > 0:
        board.tally[slot, WEIGHT] += knobs[1]
        for i in range(progress[MISSING] if knobs[5] else 0):
            board.tally[board.missing[i, -1], WEIGHT] += knobs[5]
    if (
        best > 0
        and knobs[2]
        and np.exp(-best * knobs[2] / (10 * UNIT)) * (1 << 30) <= roll(rules.state, 1 << 30)
    ):
        return
    for point in scratch.move[:size]:
        change(board, tuples, best_row, tuples.column[point], point)
        board.changed[best_row, tuples.column[point]] = progress[STEP]


@inlined
def _estimate(
    board: Board, tuples: Tuples, wanted: Ints, weight: int, costs: Longs, tenure: int
) -> None:
    points, missing, progress, column_of = (
        board.points,
        board.missing,
        board.progress,
        tuples.column,
    )
    glance = min(progress[MISSING], GLANCE)
    for row in range(progress[ROWS]):
        wrong = new = loss = latest = 0
        for point in wanted:
            column = np.uint32(column_of[np.uint32(point)])
            differs = points[row, column] != point
            wrong += differs
            new += differs * point
            loss += differs * board.loss[row, column]
            latest = max(latest, differs * board.changed[row, column])
        age = progress[STEP] - latest
        if age <= tenure:
            costs[row] = NEVER
            continue
        gain = 0
        if wrong == 1:
            for i in range(glance):
                held = True
                for place in range(missing.shape[1] - 1):
                    other = np.uint32(missing[i, place])
                    held &= (other == new) | (points[row, np.uint32(column_of[other])] == other)
                if held:
                    gain += board.tally[missing[i, -1], WEIGHT]
            progress[WORK] += glance
        costs[row] = ((loss - max(gain, weight)) << 20) + (1 << 20) - min(age, 1 << 20)
    progress[WORK] += 2 * progress[ROWS] + 20
