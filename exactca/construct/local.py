"""Local search with a fixed number of rows: tabu moves, and weights on stubborn tuples."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from exactca.construct.tuples import Dice, Ints, Numbering, numbering, roll, sets_through
from exactca.model.array import Array
from exactca.runtime.clock import Clock, Flag
from exactca.runtime.jit import halted, helper

Longs = NDArray[np.int64]

COUNT, OWNER, WEIGHT = range(3)  # the fields of a tally
ROWS, COUNTED, MISSING, STEP = range(4)  # the fields of `progress`
TENURE = 3
HEAVIEST = 1 << 30


class Board(NamedTuple):
    """An array and what it covers.

    A tuple's OWNER is the xor of the rows that hold it, and so names the row when there is just
    one. When there is none, it is the tuple's place in `missing`.
    """

    points: Ints  # [row, column]
    tally: Ints  # [rank, field]; WEIGHT is stored less one, so that fresh memory is ready
    loss: Longs  # [row, column]: the weight of the tuples that need this very cell
    changed: Longs  # [row, column]: the step of the last change
    missing: Ints  # [place]: the points of a tuple that no row holds, then its rank
    progress: Longs


class LocalSearch:
    """Starts from a covering array, and drops a row whenever nothing is missing."""

    def __init__(self, start: Array, seed: int) -> None:
        self._problem = problem = start.problem
        self._tuples = numbering(problem.levels, problem.strength)
        self._through = sets_through(self._tuples.sets, problem.width)
        self._dice = np.array([seed], np.int64)
        self._board = Board(
            points=start.cells + self._tuples.first[:-1],
            tally=np.zeros((problem.tuple_count, 3), np.int32),
            loss=np.zeros(start.cells.shape, np.int64),
            changed=np.full(start.cells.shape, -2 * TENURE, np.int64),
            missing=np.zeros((problem.tuple_count, problem.strength + 1), np.int32),
            progress=np.array([len(start), 0, 0, 0], np.int64),
        )

    @property
    def steps(self) -> int:
        return int(self._board.progress[STEP])

    def run(self, rows: int, last_step: int, clock: Clock) -> Array | None:
        """A covering array of at most `rows` rows, unless `last_step` or the clock comes first."""
        board = self._board
        if not _search(board, self._tuples, self._through, self._dice, rows, last_step, clock.flag):
            return None
        cells = board.points[: board.progress[ROWS]] - self._tuples.first[:-1]
        return Array(self._problem, cells, "local search")


@helper
def _search(
    board: Board, tuples: Numbering, through: Ints, dice: Dice, rows: int, last: int, stop: Flag
) -> bool:
    progress = board.progress
    while not halted(stop):
        if progress[COUNTED] < progress[ROWS]:
            _count_row(board, tuples, progress[COUNTED])
            progress[COUNTED] += 1
        elif progress[ROWS] > rows:
            _drop_row(board, tuples)
        elif progress[MISSING] == 0:
            return True
        elif progress[STEP] >= last:
            break
        else:
            row, point = _choose(board, tuples.column, dice)
            _move(board, tuples, through, row, point)
    return False


@helper
def _choose(board: Board, column_of: Ints, dice: Dice) -> tuple[int, int]:
    """The best change of one cell that covers a random missing tuple, as a row and a point."""
    points, missing, progress = board.points, board.missing, board.progress
    strength = missing.shape[1] - 1
    wanted = roll(dice, progress[MISSING])
    best_row, best_point, best, oldest = -1, 0, 0, 0
    for row in range(progress[ROWS]):
        wrong = point = 0
        for place in range(strength):
            differs = points[row, column_of[missing[wanted, place]]] != missing[wanted, place]
            wrong += differs
            point += differs * missing[wanted, place]
        if wrong != 1:
            continue
        changed = board.changed[row, column_of[point]]
        if progress[STEP] - changed < TENURE:
            continue
        score = _gain(board, column_of, row, point) - board.loss[row, column_of[point]]
        if best_row < 0 or score > best or (score == best and changed < oldest):
            best_row, best_point, best, oldest = row, point, score, changed
    if best_row < 0:
        return roll(dice, progress[ROWS]), missing[wanted, roll(dice, strength)]
    if best <= 0 and board.tally[missing[wanted, strength], WEIGHT] < HEAVIEST:
        board.tally[missing[wanted, strength], WEIGHT] += 1
    return best_row, best_point


@helper
def _gain(board: Board, column_of: Ints, row: int, point: int) -> int:
    """The weight of the missing tuples that the row would hold if it took this point."""
    missing = board.missing
    strength = missing.shape[1] - 1
    gain = 0
    for i in range(board.progress[MISSING]):
        for place in range(strength):
            other = missing[i, place]
            if other != point and board.points[row, column_of[other]] != other:
                break
        else:
            gain += board.tally[missing[i, strength], WEIGHT] + 1
    return gain


@helper
def _move(board: Board, tuples: Numbering, through: Ints, row: int, point: int) -> None:
    column = tuples.column[point]
    for i in range(through.shape[1]):
        _uncover(board, tuples, row, through[column, i])
    board.points[row, column] = point
    for i in range(through.shape[1]):
        _cover(board, tuples, row, through[column, i])
    board.progress[STEP] += 1
    board.changed[row, column] = board.progress[STEP]


@helper
def _count_row(board: Board, tuples: Numbering, row: int) -> None:
    for chosen in range(len(tuples.sets)):
        _cover(board, tuples, row, chosen)


@helper
def _drop_row(board: Board, tuples: Numbering) -> None:
    """Drops the row that is needed least; the last row takes its place."""
    last = board.progress[ROWS] - 1
    dropped, least = 0, -1
    for row in range(last + 1):
        loss = 0
        for column in range(board.loss.shape[1]):
            loss += board.loss[row, column]
        if least < 0 or loss < least:
            dropped, least = row, loss
    for chosen in range(len(tuples.sets)):
        _uncover(board, tuples, dropped, chosen)
    if dropped != last:
        for chosen in range(len(tuples.sets)):
            board.tally[_rank(board.points, tuples, last, chosen), OWNER] ^= last ^ dropped
        for column in range(board.loss.shape[1]):
            board.points[dropped, column] = board.points[last, column]
            board.loss[dropped, column] = board.loss[last, column]
    board.progress[ROWS] = board.progress[COUNTED] = last


@helper
def _cover(board: Board, tuples: Numbering, row: int, chosen: int) -> None:
    tally, missing = board.tally, board.missing
    rank = _rank(board.points, tuples, row, chosen)
    count, owner = tally[rank, COUNT], tally[rank, OWNER]
    if count == 0:
        if board.progress[MISSING]:  # nothing is listed while the first array is counted
            board.progress[MISSING] -= 1
            for field in range(missing.shape[1]):
                missing[owner, field] = missing[board.progress[MISSING], field]
            tally[missing[owner, -1], OWNER] = owner
        owner = 0
        _charge(board.loss, tuples.sets, row, chosen, tally[rank, WEIGHT] + 1)
    elif count == 1:
        _charge(board.loss, tuples.sets, owner, chosen, -tally[rank, WEIGHT] - 1)
    tally[rank, COUNT], tally[rank, OWNER] = count + 1, owner ^ row


@helper
def _uncover(board: Board, tuples: Numbering, row: int, chosen: int) -> None:
    tally, missing = board.tally, board.missing
    rank = _rank(board.points, tuples, row, chosen)
    count, owner = tally[rank, COUNT] - 1, tally[rank, OWNER] ^ row
    if count == 0:
        owner = board.progress[MISSING]
        board.progress[MISSING] += 1
        for place in range(tuples.sets.shape[1]):
            missing[owner, place] = board.points[row, tuples.sets[chosen, place]]
        missing[owner, -1] = rank
        _charge(board.loss, tuples.sets, row, chosen, -tally[rank, WEIGHT] - 1)
    elif count == 1:
        _charge(board.loss, tuples.sets, owner, chosen, tally[rank, WEIGHT] + 1)
    tally[rank, COUNT], tally[rank, OWNER] = count, owner


@helper
def _rank(points: Ints, tuples: Numbering, row: int, chosen: int) -> int:
    rank = 0
    for place in range(len(tuples.term)):
        rank += tuples.term[place, points[row, tuples.sets[chosen, place]]]
    return rank


@helper
def _charge(loss: Longs, sets: Ints, row: int, chosen: int, weight: int) -> None:
    for place in range(sets.shape[1]):
        loss[row, sets[chosen, place]] += weight
