"""Local search for ever fewer rows: which sets of columns it works on, and when it starts again."""

from collections.abc import Generator
from random import Random

import numpy as np

from exactca.construct.coverage.board import ROWS, WORK, empty_board
from exactca.construct.coverage.draft import Draft
from exactca.construct.coverage.legality import EFFORT
from exactca.construct.coverage.repair import Scratch, repair
from exactca.construct.coverage.tuples import Tuples
from exactca.construct.goal import TURN, Goal, Method

KNOBS = [2, 4, 0, 1000, 50, 0, 2]


def descent(goal: Goal, tuples: Tuples, rng: Random) -> Method:
    draft, patience = Draft(goal.problem, rng), 10 * TURN
    while best := goal.best:
        draft.load(best.cells)
        draft.sow()
        if len(draft) > len(best) or draft.fixed.any(axis=1).all():
            draft.load(np.delete(best.cells, rng.randrange(len(best)), axis=0))
            draft.sow(restless=rng.random())
            yield TURN
            if len(draft) >= len(best):
                continue
        yield from _descend(goal, tuples, draft, len(best) - 1, patience)
        patience += patience // 2


def _descend(goal: Goal, tuples: Tuples, draft: Draft, rows: int, patience: int) -> Method:
    board = empty_board(tuples, draft.points, draft.fixed)
    scratch = Scratch(
        np.empty(len(draft), np.int64),
        np.empty(goal.problem.width, np.int32),
        np.zeros(2, np.int64),
        np.array(KNOBS),
    )
    spent, seeded = 0, np.count_nonzero(draft.fixed.any(axis=1))
    while goal.best and seeded <= rows < len(goal.best) and spent < patience:
        done = repair(board, tuples, draft.rules, scratch, rows, len(tuples.sets))
        yield (work := int(board.progress[WORK] + draft.rules.state[EFFORT]))
        spent += work
        if done:
            yield draft.array("local search", rows)
            rows, spent = rows - 1, 0
