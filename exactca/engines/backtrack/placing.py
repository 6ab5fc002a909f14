"""Places requirements in rows, one by one, for a problem that is not plain.

Literal 2x says that variable x of the logic is true, and 2x + 1 that it is false. Variable 0 is
always true. A set of rows is some words of 64 bits.
"""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from exactca.encodings.requirements import Table
from exactca.engines.backtrack.layout import DONE, FOUND, HALTED, Ints, ints
from exactca.model.errors import OutOfTime
from exactca.model.logic import Clause, Partial
from exactca.model.problem import Problem
from exactca.runtime.clock import Flag
from exactca.runtime.jit import halted, helper, inlined, inner, lowest_bit, popcount

NEED, ROW, MARK, USED = range(4)  # a choice, with the trail's length and the rows in use before it
DEPTH, TRAIL, IN_USE, NODES = range(4)
_UNSTARTED = -1
_ALL_MET, _DEAD_END = -1, -2


class Board(NamedTuple):
    """A list i is `items[starts[i] : starts[i + 1]]`."""

    rows: int
    live: Ints  # [word]: all the rows
    pins: int  # the last needs, which go to the first rows
    need_starts: Ints
    needs: Ints  # the literals of each requirement
    family: Ints  # [requirement]
    clause_starts: Ints
    clauses: Ints
    use_starts: Ints
    uses: Ints  # the clauses of each literal
    true: Ints  # [literal, word]
    first_row: Ints  # [requirement]: no row above this one may hold it
    trail: Ints  # the literals that were made true; those of one choice are in one row
    choices: Ints  # [depth, field]
    room: Ints  # [word]: scratch
    state: Ints


class Placing:
    """Row i begins with pin i. No two pins may fit in one legal row."""

    def __init__(
        self,
        problem: Problem,
        rows: int,
        tables: Sequence[Table],
        pins: Sequence[Partial],
        clauses: Iterable[Clause],
    ) -> None:
        self._points, self._status = problem.first[-1], HALTED
        variables, words = self._points + len(problem.logic.gates) + 1, rows // 64 + 1
        blocks = [*(table.points for table in tables), *(np.array([pin]) for pin in pins)]
        sizes = np.concatenate([np.full(*block.shape) for block in blocks])
        # A unit clause also holds "variable 0 is false", so that it fires when a row is opened.
        coded = [[2 * abs(x) + (x < 0) for x in c] + [1] * (len(c) < 2) for c in clauses]
        literals, lengths = np.fromiter(chain(*coded), np.int64), list(map(len, coded))
        self._board = Board(
            rows,
            np.packbits(np.arange(64 * words) < rows, bitorder="little").view("<i8"),
            len(pins),
            np.append(0, sizes.cumsum()),
            2 * np.concatenate([block.ravel() for block in blocks]) + 2,
            np.concatenate([table.family for table in tables]),
            np.append(0, np.cumsum(lengths)),
            literals,
            np.append(0, np.bincount(literals, minlength=2 * variables).cumsum()),
            np.arange(len(coded)).repeat(lengths)[np.argsort(literals, kind="stable")],
            np.zeros((2 * variables, words), np.int64),
            np.zeros(len(sizes), np.int64),
            ints(rows * variables),
            ints(len(sizes), 4),
            ints(words),
            np.array([_UNSTARTED, 0, 0, 0], np.int64),
        )

    @property
    def nodes(self) -> int:
        return int(self._board.state[NODES])

    def search(self, stop: Flag) -> list[Partial] | None:
        """Partial rows that hold every requirement, and that propagation finds no fault with.

        None if there are none. After OutOfTime, a new call goes on.
        """
        if self._status == HALTED:
            self._status = _search(self._board, stop)
        if self._status == HALTED:
            raise OutOfTime
        if self._status == DONE:
            return None
        held = self._board.true[2 : 2 * self._points + 2 : 2]
        in_use = max(1, self._board.state[IN_USE])  # the constraints alone may fill a row
        rows = (held[:, row // 64] >> row % 64 & 1 for row in range(in_use))
        return [tuple(np.flatnonzero(row).tolist()) for row in rows]


@helper
def _search(board: Board, stop: Flag) -> int:
    """Between rounds, every choice is in force, and the rows that are not in use are all alike."""
    state = board.state
    if state[DEPTH] == _UNSTARTED and not _open_rows(board):
        return DONE
    while not halted(stop):
        state[NODES] += 1
        need = _tightest(board)
        if need == _ALL_MET:
            return FOUND
        if need != _DEAD_END:
            choice = board.choices[state[DEPTH]]
            choice[NEED], choice[ROW] = need, -1
            choice[MARK], choice[USED] = state[TRAIL], state[IN_USE]
            state[DEPTH] += 1
        while state[DEPTH] and not _move_on(board, board.choices[state[DEPTH] - 1]):
            state[DEPTH] -= 1
        if state[DEPTH] == 0:
            return DONE
    return HALTED


@inner
def _open_rows(board: Board) -> bool:
    board.state[DEPTH], board.state[IN_USE] = 0, board.pins
    for row in range(board.rows):
        mark = board.state[TRAIL]
        _set(board, 0, row)
        if not _propagate(board, mark, row):
            return False
        if row < board.pins and not _place(board, len(board.family) + row, row):
            return False
    return board.pins <= board.rows


@inner
def _tightest(board: Board) -> int:
    """The unmet requirement that fits in the fewest rows."""
    best, fewest, unmet = _ALL_MET, board.rows + 1, 0
    for need in range(len(board.family)):
        if need == 0 or board.family[need] != board.family[need - 1]:
            unmet = 0
            for word in range(len(board.room)):
                board.room[word] = 0
        holder = _first_holder(board, need)
        if holder < board.first_row[need]:
            return _DEAD_END
        if holder == board.rows:
            unmet += 1
            fitting = _widen_room(board, need)
            room = 0
            for rows in board.room:
                room += popcount(rows)
            if fitting == 0 or room < unmet:  # those of one family need a row each
                return _DEAD_END
            if fitting < fewest:
                best, fewest = need, fitting
    return best


@inlined
def _first_holder(board: Board, need: int) -> int:
    for word in range(len(board.live)):
        rows = board.live[word]
        for at in range(board.need_starts[need], board.need_starts[need + 1]):
            rows &= board.true[board.needs[at], word]
        if rows:
            return 64 * word + lowest_bit(rows)
    return board.rows


@inlined
def _widen_room(board: Board, need: int) -> int:
    """Adds the rows that deny no part of the requirement to `room`, and returns their number."""
    fitting = 0
    for word in range(len(board.live)):
        rows = board.live[word]
        for at in range(board.need_starts[need], board.need_starts[need + 1]):
            rows &= ~board.true[board.needs[at] ^ 1, word]
        board.room[word] |= rows
        fitting += popcount(rows)
    return fitting


@inner
def _move_on(board: Board, choice: Ints) -> bool:
    """Moves a requirement to the next row that takes it. Of the unused rows, one is tried."""
    need = choice[NEED]
    while True:
        _undo(board, choice[MARK], choice[ROW])
        choice[ROW] += 1
        row = choice[ROW]
        if row == min(choice[USED] + 1, board.rows):
            board.first_row[need] = 0
            return False
        if _place(board, need, row):
            board.first_row[need], board.state[IN_USE] = row, max(choice[USED], row + 1)
            return True


@inner
def _place(board: Board, need: int, row: int) -> bool:
    mark = board.state[TRAIL]
    for literal in board.needs[board.need_starts[need] : board.need_starts[need + 1]]:
        if _is_true(board, literal ^ 1, row):
            return False
        if not _is_true(board, literal, row):
            _set(board, literal, row)
    return _propagate(board, mark, row)


@inner
def _propagate(board: Board, mark: int, row: int) -> bool:
    """Draws the consequences of the trail from `mark` on. False if they break a clause."""
    while mark < board.state[TRAIL]:
        false = board.trail[mark] ^ 1
        mark += 1
        for clause in board.uses[board.use_starts[false] : board.use_starts[false + 1]]:
            left, last = 0, 0
            for at in range(board.clause_starts[clause], board.clause_starts[clause + 1]):
                if not _is_true(board, board.clauses[at] ^ 1, row):
                    left, last = left + 1, board.clauses[at]
            if left == 0:
                return False
            if left == 1 and not _is_true(board, last, row):
                _set(board, last, row)
    return True


@inlined
def _is_true(board: Board, literal: int, row: int) -> bool:
    return bool(board.true[literal, row >> 6] >> (row & 63) & 1)


@inlined
def _set(board: Board, literal: int, row: int) -> None:
    board.true[literal, row >> 6] |= 1 << (row & 63)
    board.trail[board.state[TRAIL]] = literal
    board.state[TRAIL] += 1


@inlined
def _undo(board: Board, mark: int, row: int) -> None:
    for literal in board.trail[mark : board.state[TRAIL]]:
        board.true[literal, row >> 6] &= ~(1 << (row & 63))
    board.state[TRAIL] = mark
