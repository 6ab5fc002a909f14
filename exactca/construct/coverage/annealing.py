"""Simulated annealing on arrays of a given size, for ever smaller sizes. Rows stay legal."""

from random import Random

import numpy as np

from exactca.construct.coverage.board import (
    MISSING,
    ROWS,
    SET,
    WORK,
    Board,
    audit,
    change,
    empty_board,
)
from exactca.construct.coverage.draft import Draft
from exactca.construct.coverage.legality import EFFORT, Rules, impose, roll
from exactca.construct.coverage.tuples import Ints, Longs, Tuples
from exactca.construct.goal import TURN, Goal, Method
from exactca.runtime.jit import helper, inlined

HOT, COLD = 0.3, 0.12  # temperatures, in missing tuples
STAGES = 8  # of the first cooling; each failure makes the next one slower

AUDITED, UNCHANGED = range(2)  # the fields of a cursor


def annealing(goal: Goal, tuples: Tuples, rng: Random) -> Method:
    """Drops a row from the best array, and cools the rest until nothing is missing."""
    draft, stages = Draft(goal.problem, rng), STAGES + len(tuples.required) // 2000
    while best := goal.best:
        draft.load(np.delete(best.cells, rng.randrange(len(best)), axis=0))
        draft.sow(restless=rng.random())
        yield TURN
        if len(draft) >= len(best):  # the seeds did not fit
            continue
        board, cursor = empty_board(tuples, draft.points, draft.fixed), np.array([0, 1])
        for temperature in np.geomspace(HOT, COLD, stages):
            done = _anneal(board, tuples, draft.rules, cursor, temperature)
            yield int(board.progress[WORK] + draft.rules.state[EFFORT])
            if done:
                yield draft.array("simulated annealing")
                break
        else:
            stages *= 2


@helper
def _anneal(board: Board, tuples: Tuples, rules: Rules, cursor: Longs, temperature: float) -> bool:
    """Whether one turn made the board a covering array. The last move is followed by an audit."""
    progress = board.progress
    progress[WORK] = rules.state[EFFORT] = 0
    while progress[WORK] + rules.state[EFFORT] < TURN:
        if cursor[AUDITED] < len(tuples.sets):
            if board.slots[cursor[AUDITED]] < 0:
                audit(board, tuples, cursor[AUDITED])
            cursor[AUDITED] += 1
        elif progress[MISSING]:
            # So a move that loses d tuples is made with the chance exp(-d / temperature).
            bearable = -temperature * np.log((1 + roll(rules.state, 1 << 30)) / (1 << 30))
            _try_move(board, tuples, rules, int(bearable))
            cursor[UNCHANGED] = 0
        elif cursor[UNCHANGED]:
            return True
        else:
            cursor[AUDITED], cursor[UNCHANGED] = 0, 1
    return False


@inlined
def _try_move(board: Board, tuples: Tuples, rules: Rules, bearable: int) -> None:
    """Writes a missing tuple, or now and then any point, to a random row, if little is lost."""
    row, missing = roll(rules.state, board.progress[ROWS]), board.progress[MISSING]
    cells, changes = board.points[row], rules.changes
    entry = board.missing[roll(rules.state, missing)]
    wanted = entry[: tuples.sizes[board.tally[entry[-1], SET]]]
    if roll(rules.state, 8) == 0:
        wanted = rules.points[roll(rules.state, len(rules.points)) :][:1]
    board.progress[WORK] += 10
    for point in wanted:
        column = rules.column[point]
        if cells[column] != point and board.loss[row, column] - missing > bearable:
            return  # even if it covered all that is missing
    count = impose(rules, cells, board.fixed[row], wanted, board.loss[row])
    for i in range(count):  # the board must make the changes itself
        cells[changes[i, 0]], changes[i, 1] = changes[i, 1], cells[changes[i, 0]]
    _swap(board, tuples, row, changes, count)
    if board.progress[MISSING] - missing > bearable:
        _swap(board, tuples, row, changes, count)


@inlined
def _swap(board: Board, tuples: Tuples, row: int, changes: Ints, count: int) -> None:
    """Exchanges cells of a row with the points in a log of changes."""
    for i in range(count):
        column, point = changes[i, 0], changes[i, 1]
        changes[i, 1] = board.points[row, column]
        change(board, tuples, row, column, point)
